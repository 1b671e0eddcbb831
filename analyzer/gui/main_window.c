/* Lays out the panels, and keeps their sizes in the workspace. */
#include "config.h"

#include "analyzer/gui/main_window.h"

#include "analyzer/gui/commands.h"
#include "analyzer/gui/drops.h"
#include "analyzer/gui/info_panel.h"
#include "analyzer/gui/links.h"
#include "analyzer/gui/look.h"
#include "analyzer/gui/menus.h"
#include "analyzer/gui/revision_panel.h"
#include "analyzer/gui/welcome.h"
#include "analyzer/gui/widgets.h"
#include "viz/cell_text.h"

#define LARGEST_PX 16000

const struct ppw_tab *ppw_main_window_tab(const struct ppw_main_window *window)
{
    return window->stack && gtk_stack_get_visible_child(GTK_STACK(window->stack)) == window->work
               ? ppw_view_tabs_current(window->tabs)
               : NULL;
}

/* A view leaves the source's room to its charts until a row has a source. From then on the panel
 * stays, as it does while there is no table, so that the window does not jump. */
static void on_page(void *data)
{
    struct ppw_main_window *window = data;
    const struct ppw_tab *tab = ppw_main_window_tab(window);

    if (!tab)
        return;
    if (ppw_links_show_source(window) || tab->custom)
        window->source_owner = tab->view;
    if (ppw_links_table(window) || tab->custom || window->source_off)
        gtk_widget_set_visible(ppw_source_panel_widget(window->source),
                               !window->source_off && window->source_owner == tab->view);
    gtk_widget_set_visible(window->subject, tab->view->input == PPW_INPUT_ONE_RUN);
    ppw_commands_update(window);
}

static bool on_row_activated(void *window)
{
    if (ppw_links_has_moment(window))
        ppw_links_show_moment(window);
    else if (ppw_links_has_row_view(window))
        ppw_links_show_row_view(window);
    else
        return false;
    return true;
}

static void on_row_menu(G_GNUC_UNUSED void *window, GtkWidget *owner, const GdkEvent *event)
{
    g_autoptr(GMenuModel) menu = ppw_menus_for_row();

    ppw_menu_pop_up(menu, owner, event);
}

void ppw_main_window_show_source(struct ppw_main_window *window, bool shown)
{
    window->source_off = !shown;
    window->source_owner = ppw_view_tabs_current(window->tabs)->view;
    gtk_widget_set_visible(ppw_source_panel_widget(window->source), shown);
    on_page(window);
}

static GtkWidget *new_corner(struct ppw_main_window *window)
{
    GtkWidget *corner = ppw_styled(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6), "ppw-corner");
    GtkWidget *share =
        ppw_icon_button(GTK_TYPE_MENU_BUTTON, "document-send-symbolic", "Copy or Export");
    g_autoptr(GMenuModel) menu = ppw_menus_for_export();

    window->subject = ppw_label_shortened(ppw_label_new("", "dim-label"), PANGO_ELLIPSIZE_MIDDLE);
    g_object_set(window->subject, "max-width-chars", 24, NULL);
    window->range = g_object_new(
        GTK_TYPE_BUTTON, "image",
        gtk_image_new_from_icon_name("window-close-symbolic", GTK_ICON_SIZE_MENU), "image-position",
        GTK_POS_RIGHT, "always-show-image", TRUE, "action-name", "app.whole-run", "tooltip-text",
        "The tables cover only this range. Click for the whole run", "valign", GTK_ALIGN_CENTER,
        "no-show-all", TRUE, NULL);
    g_object_set(share, "use-popover", FALSE, "menu-model", menu, NULL);
    gtk_container_add(GTK_CONTAINER(corner), window->subject);
    gtk_container_add(GTK_CONTAINER(corner),
                      ppw_styled(window->range, GTK_STYLE_CLASS_SUGGESTED_ACTION));
    gtk_container_add(GTK_CONTAINER(corner), share);
    gtk_widget_show_all(corner);
    return corner;
}

static void show_range(const struct ppw_main_window *window)
{
    const struct ppw_session *session = window->session;
    g_autoptr(GString) text = g_string_new("");

    if (session->to_ns != PPW_ALL) {
        ppw_format_duration(text, session->to_ns - MAX(session->from_ns, 0));
        g_string_append_c(text, ' ');
    }
    g_string_append(text, "from ");
    ppw_format_duration(text, MAX(session->from_ns, 0));
    g_object_set(window->range, "label", text->str, "visible", ppw_session_has_range(session),
                 NULL);
}

static GtkWidget *split(GtkOrientation orientation, GtkWidget *first, bool first_grows,
                        GtkWidget *second, bool second_grows)
{
    GtkWidget *paned = gtk_paned_new(orientation);

    gtk_paned_pack1(GTK_PANED(paned), first, first_grows, FALSE);
    gtk_paned_pack2(GTK_PANED(paned), second, second_grows, FALSE);
    return paned;
}

/* Writes a size to the layout, or reads it from there. */
static int exchange(const struct ppw_main_window *window, const char *key, int now, bool saving)
{
    g_autofree char *text = saving ? g_strdup_printf("%d", now)
                                   : ppw_session_layout(window->session, PPW_LAYOUT_WINDOW, key);
    gint64 kept;

    if (saving)
        ppw_session_set_layout(window->session, PPW_LAYOUT_WINDOW, key, text);
    return text && g_ascii_string_to_signed(text, 10, 1, LARGEST_PX, &kept, NULL) ? (int)kept : now;
}

static void exchange_layout(struct ppw_main_window *window, bool saving)
{
    GtkPaned *all = GTK_PANED(window->all), *work = GTK_PANED(window->work);
    GdkRectangle screen;
    int width, height;

    gtk_window_get_size(window->widget, &width, &height);
    width = exchange(window, "width", width, saving);
    height = exchange(window, "height", height, saving);
    gtk_paned_set_position(all, exchange(window, "left", gtk_paned_get_position(all), saving));
    gtk_paned_set_position(work, exchange(window, "top", gtk_paned_get_position(work), saving));
    if (saving)
        return;
    /* It may have been saved on a larger screen. */
    gdk_monitor_get_workarea(gdk_display_get_monitor_at_point(gdk_display_get_default(), 0, 0),
                             &screen);
    gtk_window_resize(window->widget, MIN(width, screen.width), MIN(height, screen.height));
}

static void on_session(void *data, unsigned changes)
{
    struct ppw_main_window *window = data;
    const struct ppw_open_run *run = ppw_session_current_run(window->session);
    const char *path = ppw_workspace_path(window->session->workspace);
    g_autofree char *name = path ? g_path_get_basename(path) : g_strdup("Untitled");
    g_autofree char *shown = ppw_shown(name);
    g_autofree char *title = g_strdup_printf(
        "%s%s – " PACKAGE_NAME, ppw_session_is_unsaved(window->session) ? "*" : "", shown);
    g_autoptr(GPtrArray) entries = ppw_session_entries(window->session);

    gtk_window_set_title(window->widget, title);
    ppw_label_set(window->subject, run ? run->name : "");
    show_range(window);
    if (changes & (PPW_CHANGE_LAYOUT | PPW_CHANGE_SAVING))
        exchange_layout(window, changes & PPW_CHANGE_SAVING);
    if (changes & PPW_CHANGE_WORKSPACE)
        gtk_stack_set_visible_child(GTK_STACK(window->stack),
                                    entries->len ? window->work : window->welcome);
    ppw_commands_update(window);
}

/* The window is never destroyed: quitting ends the program while it stands. */
static gboolean on_close(GActionGroup *application)
{
    g_action_group_activate_action(application, "quit", NULL);
    return GDK_EVENT_STOP;
}

struct ppw_main_window *ppw_main_window_new(GtkApplication *application,
                                            struct ppw_session *session, bool tells_editor)
{
    struct ppw_main_window *window = g_new0(struct ppw_main_window, 1);

    ppw_look_install();
    gtk_icon_theme_append_search_path(gtk_icon_theme_get_default(), PPW_DATADIR "/icons");
    gtk_window_set_default_icon_name(PPW_ICON);
    window->session = session;
    window->host = (struct ppw_page_host){ on_page, on_row_activated, on_row_menu, window };
    ppw_links_install(window);
    ppw_commands_install(application, window);
    ppw_menus_install(application);
    window->widget = GTK_WINDOW(gtk_application_window_new(application));
    window->source = ppw_source_panel_new(tells_editor);
    window->tabs = ppw_view_tabs_new(window->session, &window->host, new_corner(window));
    window->welcome = ppw_welcome_new();
    window->work = split(GTK_ORIENTATION_VERTICAL, ppw_view_tabs_widget(window->tabs), true,
                         ppw_source_panel_widget(window->source), false);
    window->stack =
        g_object_new(GTK_TYPE_STACK, "homogeneous", FALSE, "child", window->welcome, NULL);
    gtk_container_add(GTK_CONTAINER(window->stack), window->work);
    window->side = split(GTK_ORIENTATION_VERTICAL, ppw_revision_panel_new(window->session), true,
                         ppw_info_panel_new(window->session), false);
    window->all = split(GTK_ORIENTATION_HORIZONTAL, window->side, false,
                        ppw_toast_area_new(window->stack), true);
    gtk_paned_set_position(GTK_PANED(window->all), 250);
    gtk_paned_set_position(GTK_PANED(window->work), 520);
    gtk_container_add(GTK_CONTAINER(window->widget), window->all);
    gtk_widget_show_all(window->all);
    gtk_window_set_default_size(window->widget, 1280, 775);
    ppw_drops_on_window(GTK_WIDGET(window->widget), window->session);
    g_signal_connect_swapped(window->widget, "delete-event", G_CALLBACK(on_close), application);
    ppw_session_listen(window->session, on_session, window);
    on_session(window, PPW_CHANGE_WORKSPACE | PPW_CHANGE_LAYOUT);
    return window;
}
