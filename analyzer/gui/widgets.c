/* Labels, messages and the like. */
#include "analyzer/gui/widgets.h"

#include "viz/cell_text.h"

#define TOAST_KEY "ppw-toast"
#define TOAST_SECONDS 4

char *ppw_shown(const char *text)
{
    GString *shown = g_string_new("");

    ppw_format_text(shown, text);
    return g_string_free(shown, FALSE);
}

GtkWidget *ppw_label_new(const char *text, const char *style)
{
    GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "xalign", 0.0, "visible", TRUE, NULL);

    ppw_label_set(label, text);
    return style ? ppw_styled(label, style) : label;
}

void ppw_label_set(GtkWidget *label, const char *text)
{
    g_autofree char *shown = ppw_shown(text);

    gtk_label_set_text(GTK_LABEL(label), shown);
}

GtkWidget *ppw_label_wrapped(GtkWidget *label)
{
    g_object_set(label, "wrap", TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR, "max-width-chars", 70,
                 "width-chars", 20, NULL);
    return label;
}

GtkWidget *ppw_label_shortened(GtkWidget *label, PangoEllipsizeMode where)
{
    gtk_label_set_ellipsize(GTK_LABEL(label), where);
    return label;
}

GtkWidget *ppw_styled(GtkWidget *widget, const char *style)
{
    gtk_style_context_add_class(gtk_widget_get_style_context(widget), style);
    return widget;
}

void ppw_set_style(GtkWidget *widget, const char *style, bool is_set)
{
    (is_set ? gtk_style_context_add_class
            : gtk_style_context_remove_class)(gtk_widget_get_style_context(widget), style);
}

GtkWidget *ppw_named(GtkWidget *widget, const char *name)
{
    atk_object_set_name(gtk_widget_get_accessible(widget), name);
    return widget;
}

GtkWidget *ppw_scrolled(GtkWidget *child, GtkPolicyType horizontal)
{
    /* An overlaid scrollbar would cover the last column's digits. */
    return g_object_new(GTK_TYPE_SCROLLED_WINDOW, "hscrollbar-policy", horizontal,
                        "overlay-scrolling", FALSE, "child", child, NULL);
}

GtkWidget *ppw_action_button(const char *label, const char *action)
{
    return g_object_new(GTK_TYPE_BUTTON, "label", label, "action-name", action, NULL);
}

void ppw_destroy_children(GtkWidget *container)
{
    g_list_free_full(gtk_container_get_children(GTK_CONTAINER(container)),
                     (GDestroyNotify)gtk_widget_destroy);
}

enum ppw_theme ppw_widget_theme(GtkWidget *widget)
{
    GdkRGBA ink;

    /* In a window without the focus, themes fade their text towards the middle. */
    GtkStyleContext *style = gtk_widget_get_style_context(widget);
    gtk_style_context_save(style);
    gtk_style_context_set_state(style, GTK_STATE_FLAG_NORMAL);
    gtk_style_context_get_color(style, GTK_STATE_FLAG_NORMAL, &ink);
    gtk_style_context_restore(style);
    return ink.red + ink.green + ink.blue > 1.5 ? PPW_THEME_DARK : PPW_THEME_LIGHT;
}

GdkRGBA ppw_ink_rgba(ppw_ink ink, GtkWidget *widget, double opacity)
{
    uint32_t colour = ppw_ink_colour(ink, ppw_widget_theme(gtk_widget_get_toplevel(widget)));

    return (GdkRGBA){ (colour >> 16) / 255.0, (colour >> 8 & 0xff) / 255.0, (colour & 0xff) / 255.0,
                      opacity };
}

GtkWidget *ppw_icon_button(GType type, const char *icon, const char *name)
{
    return ppw_named(g_object_new(type, "image",
                                  gtk_image_new_from_icon_name(icon, GTK_ICON_SIZE_MENU), "relief",
                                  GTK_RELIEF_NONE, "tooltip-text", name, "focus-on-click", FALSE,
                                  "valign", GTK_ALIGN_CENTER, NULL),
                     name);
}

GtkWidget *ppw_drop_button(GtkWidget *label, const char *name, GtkWidget *popover_content)
{
    GtkWidget *button = gtk_menu_button_new(), *face = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6);

    gtk_container_add(GTK_CONTAINER(face), label);
    gtk_container_add(GTK_CONTAINER(face),
                      gtk_image_new_from_icon_name("pan-down-symbolic", GTK_ICON_SIZE_BUTTON));
    gtk_container_remove(GTK_CONTAINER(button), gtk_bin_get_child(GTK_BIN(button)));
    gtk_container_add(GTK_CONTAINER(button), face);
    gtk_widget_show_all(popover_content);
    gtk_menu_button_set_popover(GTK_MENU_BUTTON(button),
                                g_object_new(GTK_TYPE_POPOVER, "child", popover_content, NULL));
    g_object_bind_property(label, "label", gtk_widget_get_accessible(button),
                           "accessible-description", G_BINDING_SYNC_CREATE);
    return ppw_named(button, name);
}

GtkComboBoxText *ppw_combo_new(const char *name, const char *hint, int most_letters)
{
    GtkWidget *combo = ppw_named(gtk_combo_box_text_new(), name);
    g_autoptr(GList) cells = gtk_cell_layout_get_cells(GTK_CELL_LAYOUT(combo));

    g_object_set(cells->data, "ellipsize", PANGO_ELLIPSIZE_END, "max-width-chars", most_letters,
                 NULL);
    g_object_set(combo, "tooltip-text", hint, "popup-fixed-width", FALSE, NULL);
    return GTK_COMBO_BOX_TEXT(combo);
}

GtkWidget *ppw_switch_new(const char *const *titles, unsigned chosen)
{
    GtkWidget *box = ppw_styled(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 0), "linked");
    GtkWidget *button = NULL;

    for (unsigned i = 0; titles[i]; i++) {
        button = gtk_radio_button_new_with_label_from_widget(GTK_RADIO_BUTTON(button), titles[i]);
        g_object_set(button, "draw-indicator", FALSE, "active", i <= chosen, NULL);
        gtk_container_add(GTK_CONTAINER(box), button);
    }
    return box;
}

GtkWidget *ppw_banner_new(const char *icon, GtkWidget **label)
{
    GtkWidget *banner = ppw_styled(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 10), "ppw-banner");

    *label = ppw_label_wrapped(ppw_label_new("", NULL));
    g_object_set(*label, "selectable", TRUE, "can-focus", FALSE, NULL);
    gtk_container_add(GTK_CONTAINER(banner),
                      gtk_image_new_from_icon_name(icon, GTK_ICON_SIZE_MENU));
    gtk_box_pack_start(GTK_BOX(banner), *label, TRUE, TRUE, 0);
    gtk_widget_show_all(banner);
    g_object_set(banner, "no-show-all", TRUE, "visible", FALSE, NULL);
    return banner;
}

bool ppw_explain_scene(const ppw_scene *scene, int x, int y, bool by_keyboard, GtkTooltip *tooltip)
{
    g_autofree char *text =
        scene && !by_keyboard ? ppw_scene_tooltips(scene, &(struct ppw_point){ x, y }) : NULL;

    gtk_tooltip_set_text(tooltip, text);
    return text != NULL;
}

void ppw_progress_show(GtkWidget *bar, int progress)
{
    if (progress < 0)
        gtk_progress_bar_pulse(GTK_PROGRESS_BAR(bar));
    else
        gtk_progress_bar_set_fraction(GTK_PROGRESS_BAR(bar), progress / 1000.0);
}

GtkWidget *ppw_toast_area_new(GtkWidget *content)
{
    GtkWidget *area = g_object_new(GTK_TYPE_OVERLAY, "child", content, NULL);
    GtkWidget *toast = ppw_label_wrapped(ppw_label_new("", "ppw-toast"));

    g_object_set(toast, "halign", GTK_ALIGN_CENTER, "valign", GTK_ALIGN_END, "no-show-all", TRUE,
                 "visible", FALSE, "width-chars", -1, NULL);
    gtk_overlay_add_overlay(GTK_OVERLAY(area), toast);
    gtk_overlay_set_overlay_pass_through(GTK_OVERLAY(area), toast, TRUE);
    g_object_set_data(G_OBJECT(area), TOAST_KEY, toast);
    return area;
}

static gboolean hide_toast(void *toast)
{
    gtk_widget_hide(toast);
    return G_SOURCE_REMOVE;
}

void ppw_toast(GtkWidget *widget, const char *text)
{
    GtkWidget *toast;

    while (!(toast = g_object_get_data(G_OBJECT(widget), TOAST_KEY)))
        widget = gtk_widget_get_parent(widget);
    ppw_label_set(toast, text);
    gtk_widget_show(toast);
    g_source_remove_by_user_data(toast);
    g_timeout_add_seconds_full(G_PRIORITY_DEFAULT, TOAST_SECONDS, hide_toast, g_object_ref(toast),
                               g_object_unref);
}

char *ppw_menu_label(const char *text)
{
    g_autofree char *shown = ppw_shown(text);
    g_auto(GStrv) parts = g_strsplit(shown, "_", -1);

    return g_strjoinv("__", parts);
}

void ppw_menu_pop_up(GMenuModel *model, GtkWidget *owner, const GdkEvent *event)
{
    GtkWidget *menu = gtk_menu_new_from_model(model);

    g_object_set_data_full(G_OBJECT(owner), "ppw-menu", menu, (GDestroyNotify)gtk_widget_destroy);
    gtk_menu_attach_to_widget(GTK_MENU(menu), owner, NULL);
    /* A tooltip would cover the menu. */
    g_object_bind_property(menu, "visible", owner, "has-tooltip", G_BINDING_INVERT_BOOLEAN);
    if (event)
        gtk_menu_popup_at_pointer(GTK_MENU(menu), event);
    else
        gtk_menu_popup_at_widget(GTK_MENU(menu), owner, GDK_GRAVITY_NORTH, GDK_GRAVITY_NORTH_WEST,
                                 NULL);
}

GtkWidget *ppw_message_new(void)
{
    GtkWidget *box =
        g_object_new(GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "spacing", 10, "halign",
                     GTK_ALIGN_CENTER, "valign", GTK_ALIGN_CENTER, "margin", 12, NULL);
    const char *const styles[] = { "ppw-title", "dim-label" };

    for (size_t i = 0; i < G_N_ELEMENTS(styles); i++) {
        GtkWidget *label = ppw_label_wrapped(ppw_label_new("", styles[i]));

        g_object_set(label, "xalign", 0.5, "justify", GTK_JUSTIFY_CENTER, NULL);
        gtk_container_add(GTK_CONTAINER(box), label);
    }
    return box;
}

void ppw_message_set(GtkWidget *message, const char *heading, const char *text)
{
    g_autoptr(GList) labels = gtk_container_get_children(GTK_CONTAINER(message));

    ppw_label_set(labels->data, heading);
    ppw_label_set(labels->next->data, text);
}

GtkWidget *ppw_heading_bar_new(const char *heading)
{
    GtkWidget *bar = ppw_styled(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 0), "ppw-heading-bar");

    gtk_box_pack_start(GTK_BOX(bar), ppw_label_new(heading, "ppw-heading"), TRUE, TRUE, 0);
    return bar;
}

void ppw_heading_bar_add(GtkWidget *bar, const char *icon, const char *name, const char *action)
{
    GtkWidget *button = ppw_icon_button(GTK_TYPE_BUTTON, icon, name);

    gtk_actionable_set_action_name(GTK_ACTIONABLE(button), action);
    gtk_container_add(GTK_CONTAINER(bar), button);
}

void ppw_append_shell_word(GString *command, const char *word)
{
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+,-./:=@_";
    g_autofree char *quoted = g_shell_quote(word);

    g_string_append_printf(command, " %s", *word && !word[strspn(word, plain)] ? word : quoted);
}
