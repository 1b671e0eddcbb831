/* Lays out the panels, with a tab for each view of the registry. */
#include "config.h"

#include "analyzer/gui/main_window.h"

#include "analyzer/gui/commands.h"
#include "analyzer/gui/custom_page.h"
#include "analyzer/gui/drops.h"
#include "analyzer/gui/info_panel.h"
#include "analyzer/gui/revision_panel.h"
#include "analyzer/gui/view_page.h"
#include "analyzer/gui/widgets.h"

#define VIEW_KEY "ppw-view"

static const char style[] =
    ".ppw-bar { padding: 6px 8px; }"
    ".ppw-heading-bar { padding: 2px 4px 2px 10px; min-height: 33px; }"
    ".ppw-bar, .ppw-heading-bar { background: @theme_bg_color; border-bottom: 1px solid @borders; }"
    "treeview header button { color: @theme_fg_color; background-color: @theme_bg_color;"
    "    font-weight: normal; }"
    "treeview.view { border-top-color: alpha(@theme_fg_color, 0.08); }"
    ".dim-label { opacity: 0.72; }"
    ".ppw-heading { font-weight: bold; }"
    ".ppw-title { font-weight: bold; font-size: 125%; }"
    ".ppw-notices { padding: 6px 10px; background: alpha(#e69f00, 0.14); font-size: 92%; }"
    ".ppw-notices-frame slider { min-height: 6px; }"
    ".ppw-commands { padding: 14px 20px; margin: 6px 0; border: 1px solid @borders;"
    "    border-radius: 6px; background: @theme_base_color; font-family: monospace; }";

static void add_style(void)
{
    g_autoptr(GtkCssProvider) provider = gtk_css_provider_new();

    /* So that the arrow points down when the values fall. */
    g_object_set(gtk_settings_get_default(), "gtk-alternative-sort-arrows", TRUE, NULL);
    gtk_css_provider_load_from_data(provider, style, -1, NULL);
    gtk_style_context_add_provider_for_screen(gdk_screen_get_default(),
                                              GTK_STYLE_PROVIDER(provider),
                                              GTK_STYLE_PROVIDER_PRIORITY_APPLICATION);
}

static GtkWidget *new_welcome(void)
{
    GtkWidget *welcome = ppw_message_new();
    GtkWidget *commands = gtk_label_new("ppwcc -O2 -o solver solver.c\n"
                                        "ppwrun --output=solver.ppw ./solver\n"
                                        "ppw solver.ppw");
    GtkWidget *buttons = g_object_new(GTK_TYPE_BOX, "spacing", 6, "halign", GTK_ALIGN_CENTER, NULL);

    ppw_message_set(
        welcome, "Record a first run",
        "Build your program with ppwcc, run it with ppwrun, and open the file it writes.");
    g_object_set(commands, "selectable", TRUE, "can-focus", FALSE, "halign", GTK_ALIGN_CENTER,
                 NULL);
    gtk_container_add(
        GTK_CONTAINER(buttons),
        ppw_styled(ppw_action_button("Open Runs…", "app.open"), GTK_STYLE_CLASS_SUGGESTED_ACTION));
    gtk_container_add(GTK_CONTAINER(buttons),
                      ppw_action_button("Load Workspace…", "app.load-workspace"));
    gtk_container_add(GTK_CONTAINER(welcome), ppw_styled(commands, "ppw-commands"));
    gtk_container_add(GTK_CONTAINER(welcome), buttons);
    return welcome;
}

/* The rows of a view across revisions are whole runs, so its charts get the source's room. */
static void on_tab(const struct ppw_main_window *window, GObject *page)
{
    const struct ppw_view *view = g_object_get_data(page, VIEW_KEY);

    gtk_widget_set_visible(ppw_source_panel_widget(window->source),
                           view->input != PPW_INPUT_REVISIONS);
}

static GtkWidget *new_tabs(struct ppw_main_window *window)
{
    window->tabs = g_object_new(GTK_TYPE_NOTEBOOK, "scrollable", TRUE, "show-border", FALSE, NULL);
    for (const struct ppw_view *view = ppw_views; view < ppw_views + ppw_view_count; view++) {
        if (g_str_equal(view->name, PPW_INFO_VIEW))
            continue;
        const struct ppw_custom_page *custom = ppw_custom_page_find(view);
        GtkWidget *page = custom ? custom->create(view, window->session)
                                 : ppw_view_page_new(view, window->session, window->source);
        GtkWidget *label = gtk_label_new(view->title);

        gtk_widget_set_tooltip_text(label, view->help);
        g_object_set_data(G_OBJECT(page), VIEW_KEY, (void *)view);
        gtk_notebook_append_page(window->tabs, page, label);
    }
    g_signal_connect_swapped(window->tabs, "switch-page", G_CALLBACK(on_tab), window);
    return ppw_named(GTK_WIDGET(window->tabs), "Views");
}

static GtkWidget *split(GtkOrientation orientation, GtkWidget *first, bool first_grows,
                        GtkWidget *second, bool second_grows)
{
    GtkWidget *paned = gtk_paned_new(orientation);

    gtk_paned_pack1(GTK_PANED(paned), first, first_grows, FALSE);
    gtk_paned_pack2(GTK_PANED(paned), second, second_grows, FALSE);
    return paned;
}

/* The tab on show stays, so that stepping through runs does not lose it; it says why it is empty.
 */
static void hide_idle_tabs(const struct ppw_main_window *window)
{
    const struct ppw_open_run *run = ppw_session_current_run(window->session);

    for (int i = 0; !(run && run->loading) && i < gtk_notebook_get_n_pages(window->tabs); i++) {
        GtkWidget *page = gtk_notebook_get_nth_page(window->tabs, i);
        const struct ppw_view *view = g_object_get_data(G_OBJECT(page), VIEW_KEY);

        gtk_widget_set_visible(
            page, !view->applies || i == gtk_notebook_get_current_page(window->tabs) ||
                      (run && run->reader && view->applies(ppw_reader_records(run->reader))));
    }
}

static void on_session(void *data, G_GNUC_UNUSED unsigned changes)
{
    const struct ppw_main_window *window = data;
    const char *path = ppw_workspace_path(window->session->workspace);
    g_autofree char *name = path ? g_path_get_basename(path) : g_strdup("Untitled");
    g_autofree char *shown = ppw_shown(name);
    g_autofree char *title = g_strdup_printf(
        "%s%s – " PACKAGE_NAME, ppw_session_is_unsaved(window->session) ? "*" : "", shown);
    g_autoptr(GPtrArray) entries = ppw_session_entries(window->session);

    gtk_window_set_title(window->widget, title);
    hide_idle_tabs(window);
    gtk_stack_set_visible_child(GTK_STACK(window->stack),
                                entries->len ? window->work : window->welcome);
}

/* The window is never destroyed: quitting ends the program while it stands. */
static gboolean on_close(GActionGroup *application)
{
    g_action_group_activate_action(application, "quit", NULL);
    return GDK_EVENT_STOP;
}

static void show_source(void *data, struct ppw_open_run *run, uint32_t file, uint32_t line)
{
    ppw_source_panel_show(((struct ppw_main_window *)data)->source, run, file, line);
}

struct ppw_main_window *ppw_main_window_new(GtkApplication *application)
{
    struct ppw_main_window *window = g_new0(struct ppw_main_window, 1);

    add_style();
    gtk_window_set_default_icon_name(PPW_ICON);
    window->session = ppw_session_new();
    window->session->links = (struct ppw_links){ .show_source = show_source, .data = window };
    ppw_commands_install(application, window);
    window->widget = GTK_WINDOW(gtk_application_window_new(application));
    window->source = ppw_source_panel_new();
    window->welcome = new_welcome();
    window->work = split(GTK_ORIENTATION_VERTICAL, new_tabs(window), true,
                         ppw_source_panel_widget(window->source), true);
    window->stack = g_object_new(GTK_TYPE_STACK, "child", window->welcome, NULL);
    gtk_container_add(GTK_CONTAINER(window->stack), window->work);

    GtkWidget *side = split(GTK_ORIENTATION_VERTICAL, ppw_revision_panel_new(window->session), true,
                            ppw_info_panel_new(window->session), false);
    GtkWidget *all = split(GTK_ORIENTATION_HORIZONTAL, side, false, window->stack, true);

    gtk_paned_set_position(GTK_PANED(all), 250);
    gtk_paned_set_position(GTK_PANED(window->work), 490);
    gtk_container_add(GTK_CONTAINER(window->widget), all);
    gtk_widget_show_all(all);
    gtk_window_set_default_size(window->widget, 1280, 775);
    ppw_drops_on_window(GTK_WIDGET(window->widget), window->session);
    g_signal_connect_swapped(window->widget, "delete-event", G_CALLBACK(on_close), application);
    ppw_session_listen(window->session, on_session, window);
    on_session(window, 0);
    return window;
}

void ppw_main_window_show_info(struct ppw_main_window *window)
{
    if (!window->info_window) {
        const struct ppw_view *view = ppw_view_find(PPW_INFO_VIEW);

        /* A dialog, because Escape closes it. It follows the selection while it is open. */
        window->info_window =
            g_object_new(GTK_TYPE_DIALOG, "title", view->title, "transient-for", window->widget,
                         "default-width", 800, "default-height", 600, NULL);
        gtk_box_pack_start(GTK_BOX(gtk_dialog_get_content_area(GTK_DIALOG(window->info_window))),
                           ppw_view_page_new(view, window->session, NULL), TRUE, TRUE, 0);
        gtk_widget_grab_focus(
            gtk_dialog_add_button(GTK_DIALOG(window->info_window), "_Close", GTK_RESPONSE_CLOSE));
        g_signal_connect(window->info_window, "response", G_CALLBACK(gtk_widget_hide), NULL);
        g_signal_connect(window->info_window, "delete-event", G_CALLBACK(gtk_widget_hide_on_delete),
                         NULL);
    }
    gtk_window_present(GTK_WINDOW(window->info_window));
}

void ppw_main_window_search(struct ppw_main_window *window)
{
    if (gtk_widget_get_mapped(window->work))
        ppw_view_page_focus_search(
            gtk_notebook_get_nth_page(window->tabs, gtk_notebook_get_current_page(window->tabs)));
}

void ppw_main_window_next_view(struct ppw_main_window *window)
{
    gtk_notebook_next_page(window->tabs);
}

void ppw_main_window_previous_view(struct ppw_main_window *window)
{
    gtk_notebook_prev_page(window->tabs);
}
