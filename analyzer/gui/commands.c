/* One table gives each command its action, its shortcut and its place in the menus. */
#include "config.h"

#include "analyzer/gui/commands.h"

#include "analyzer/gui/dialogs.h"
#include "analyzer/gui/files.h"
#include "analyzer/gui/widgets.h"

static void choose_and_open(struct ppw_main_window *window, enum ppw_file_choice choice,
                            const char *title, enum ppw_opening opening)
{
    g_auto(GStrv) paths =
        ppw_dialog_choose(window->widget, choice, title, ppw_files_nearby(window->session));

    if (paths)
        ppw_files_open(window->widget, window->session, paths, opening);
}

static void open_runs(struct ppw_main_window *window)
{
    g_autofree char *title =
        g_strdup_printf("Open into %s", ppw_revision_name(window->session->revision));

    choose_and_open(window, PPW_CHOOSE_RUNS, title, PPW_OPEN_ANY);
}

static void load_workspace(struct ppw_main_window *window)
{
    choose_and_open(window, PPW_CHOOSE_WORKSPACE, "Load Workspace", PPW_OPEN_WORKSPACE);
}

static void new_workspace(struct ppw_main_window *window)
{
    if (ppw_files_may_discard(window->widget, window->session))
        ppw_session_replace(window->session, NULL);
}

static void save(struct ppw_main_window *window)
{
    ppw_files_save(window->widget, window->session);
}

static void save_as(struct ppw_main_window *window)
{
    ppw_files_save_as(window->widget, window->session);
}

static void new_revision(struct ppw_main_window *window)
{
    struct ppw_session *session = window->session;
    g_autofree char *name = ppw_dialog_revision_name(window->widget, session->workspace, NULL);

    if (name)
        ppw_session_edited(session, ppw_workspace_add(session->workspace, name, NULL), NULL);
}

static void rename_revision(struct ppw_main_window *window)
{
    struct ppw_session *session = window->session;
    g_autofree char *name =
        ppw_dialog_revision_name(window->widget, session->workspace, session->revision);

    if (name && ppw_revision_rename(session->revision, name, NULL))
        ppw_session_edited(session, session->revision,
                           session->revision_selected ? NULL : session->entry);
}

static void close_revision(struct ppw_main_window *window)
{
    struct ppw_session *session = window->session;
    g_autofree char *question =
        g_strdup_printf("Close “%s”?", ppw_revision_name(session->revision));

    if (session->entry && ppw_dialog_ask(window->widget, question,
                                         "Its runs leave the workspace. Their files are kept.",
                                         NULL, "Close _Revision") != GTK_RESPONSE_ACCEPT)
        return;
    ppw_revision_remove(session->revision);
    ppw_session_edited(session, NULL, NULL);
}

static void locate_run(struct ppw_main_window *window)
{
    ppw_files_locate(window->widget, window->session);
}

static void close_run(struct ppw_main_window *window)
{
    ppw_run_entry_remove(window->session->entry);
    ppw_session_edited(window->session, window->session->revision, NULL);
}

static void move_run(struct ppw_main_window *window, GVariant *index)
{
    struct ppw_session *session = window->session;
    unsigned target = g_variant_get_uint32(index);

    if (!session->entry || target >= ppw_workspace_revision_count(session->workspace))
        return;
    ppw_revision *revision = ppw_workspace_revision(session->workspace, target);

    ppw_session_edited(session, revision, ppw_run_entry_move(session->entry, revision));
}

static void reload(struct ppw_main_window *window)
{
    ppw_session_reload(window->session, NULL);
}

static void quit(struct ppw_main_window *window)
{
    if (ppw_files_may_discard(window->widget, window->session))
        g_application_quit(g_application_get_default());
}

static void about(struct ppw_main_window *window)
{
    gtk_show_about_dialog(window->widget, "program-name", PACKAGE_NAME, "version", PACKAGE_VERSION,
                          "comments", "Shows where a parallel program's time goes.",
                          "logo-icon-name", PPW_ICON, NULL);
}

static const struct command {
    const char *menu; /* the menu that this command starts, or "" for a new section */
    const char *name, *label, *shortcut;
    void (*run)(struct ppw_main_window *window);
    bool needs_run;
} commands[] = {
    { "_File", "open", "_Open…", "<Primary>o", open_runs, false },
    { NULL, "locate-run", "Loca_te Run…", NULL, locate_run, true },
    { NULL, "close-run", "Close R_un", "<Primary>w", close_run, true },
    { "", "new-revision", "_New Revision…", "<Primary>n", new_revision, false },
    { NULL, "rename-revision", "_Rename Revision…", "F2", rename_revision, false },
    { NULL, "close-revision", "_Close Revision", "<Primary><Shift>w", close_revision, false },
    { "", "new-workspace", "New _Workspace", "<Primary><Shift>n", new_workspace, false },
    { NULL, "load-workspace", "_Load Workspace…", "<Primary><Shift>o", load_workspace, false },
    { NULL, "save", "_Save Workspace", "<Primary>s", save, false },
    { NULL, "save-as", "Save Workspace _As…", "<Primary><Shift>s", save_as, false },
    { "", "experiment-info", "Experiment _Info", "<Primary>i", ppw_main_window_show_info, true },
    { "", "quit", "_Quit", "<Primary>q", quit, false },
    { "_View", "search", "_Search", "<Primary>f", ppw_main_window_search, false },
    { NULL, "reload", "_Reload Runs", "F5", reload, false },
    { "", "next-view", "_Next View", "<Primary>Page_Down", ppw_main_window_next_view, false },
    { NULL, "previous-view", "_Previous View", "<Primary>Page_Up", ppw_main_window_previous_view,
      false },
    { "_Help", "about", "_About", NULL, about, false },
};

static void append_command(GMenu *menu, const char *name)
{
    g_autofree char *action = g_strconcat("app.", name, NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (g_str_equal(commands[i].name, name))
            g_menu_append(menu, commands[i].label, action);
}

/* The parent keeps the new menu alive. */
static GMenu *append_menu(GMenu *parent, const char *submenu_label)
{
    GMenu *menu = g_menu_new();

    if (submenu_label)
        g_menu_append_submenu(parent, submenu_label, G_MENU_MODEL(menu));
    else
        g_menu_append_section(parent, NULL, G_MENU_MODEL(menu));
    g_object_unref(menu);
    return menu;
}

static void append_destinations(GMenu *menu, const struct ppw_session *session)
{
    for (unsigned i = 0; i < ppw_workspace_revision_count(session->workspace); i++) {
        const ppw_revision *revision = ppw_workspace_revision(session->workspace, i);
        g_autofree char *name = ppw_shown(ppw_revision_name(revision));
        g_auto(GStrv) parts = g_strsplit(name, "_", -1);
        g_autofree char *label = g_strjoinv("__", parts); /* one alone would mark a mnemonic */
        g_autofree char *action = g_strdup_printf("app.move-run(uint32 %u)", i);

        if (revision != session->revision)
            g_menu_append(menu, label, action);
    }
}

GMenuModel *ppw_commands_context_menu(const struct ppw_session *session)
{
    GMenu *menu = g_menu_new();

    append_command(append_menu(menu, NULL), "open");
    if (!session->revision_selected) {
        GMenu *run = append_menu(menu, NULL);

        append_command(run, "experiment-info");
        if (ppw_workspace_revision_count(session->workspace) > 1)
            append_destinations(append_menu(run, "_Move To"), session);
        append_command(run, "locate-run");
        append_command(run, "close-run");
    }
    GMenu *revision = append_menu(menu, NULL);

    append_command(revision, "new-revision");
    append_command(revision, "rename-revision");
    append_command(revision, "close-revision");
    return G_MENU_MODEL(menu);
}

static void enable_commands(void *data, G_GNUC_UNUSED unsigned changes)
{
    const struct ppw_session *session = data;

    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        GAction *action =
            g_action_map_lookup_action(G_ACTION_MAP(g_application_get_default()), commands[i].name);

        g_simple_action_set_enabled(G_SIMPLE_ACTION(action),
                                    !commands[i].needs_run || session->entry);
    }
}

static void add_action(GtkApplication *application, const char *name, const GVariantType *type,
                       GCallback run, struct ppw_main_window *window)
{
    g_autoptr(GSimpleAction) action = g_simple_action_new(name, type);

    g_signal_connect_swapped(action, "activate", run, window);
    g_action_map_add_action(G_ACTION_MAP(application), G_ACTION(action));
}

void ppw_commands_install(GtkApplication *application, struct ppw_main_window *window)
{
    g_autoptr(GMenu) bar = g_menu_new();
    GMenu *menu = NULL, *section = NULL;

    for (const struct command *command = commands; command < commands + G_N_ELEMENTS(commands);
         command++) {
        g_autofree char *action = g_strconcat("app.", command->name, NULL);

        add_action(application, command->name, NULL, G_CALLBACK(command->run), window);
        gtk_application_set_accels_for_action(application, action,
                                              (const char *[]){ command->shortcut, NULL });
        if (command->menu && *command->menu)
            menu = append_menu(bar, command->menu);
        if (command->menu)
            section = append_menu(menu, NULL);
        g_menu_append(section, command->label, action);
    }
    add_action(application, "move-run", G_VARIANT_TYPE_UINT32, G_CALLBACK(move_run), window);
    gtk_application_set_menubar(application, G_MENU_MODEL(bar));
    ppw_session_listen(window->session, enable_commands, window->session);
    enable_commands(window->session, 0);
}
