/* Labels, messages and the like. */
#include "analyzer/gui/widgets.h"

#include "viz/cell_text.h"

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
    GtkWidget *button = gtk_button_new_from_icon_name(icon, GTK_ICON_SIZE_MENU);

    g_object_set(button, "relief", GTK_RELIEF_NONE, "tooltip-text", name, "action-name", action,
                 "focus-on-click", FALSE, NULL);
    gtk_container_add(GTK_CONTAINER(bar), ppw_named(button, name));
}
