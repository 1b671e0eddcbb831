/* One table gives each command its action, its label and its shortcut. */
#include "config.h"

#include "analyzer/gui/commands.h"

#include "analyzer/gui/choosers.h"
#include "analyzer/gui/counter_picker.h"
#include "analyzer/gui/dialogs.h"
#include "analyzer/gui/export.h"
#include "analyzer/gui/files.h"
#include "analyzer/gui/links.h"
#include "analyzer/gui/metric_editor.h"
#include "analyzer/gui/monitor/assistant.h"
#include "analyzer/gui/monitor/watcher.h"
#include "analyzer/gui/run_export.h"
#include "analyzer/gui/shortcuts.h"

#define DARK_SETTING "gtk-application-prefer-dark-theme"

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

static void open_folder(struct ppw_main_window *window)
{
    g_autofree char *path = ppw_dialog_choose_path(
        window->widget, "Open a Folder of Runs, or a Trace's Folder",
        GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER, ppw_files_nearby(window->session), NULL);

    if (path)
        ppw_files_open(window->widget, window->session, (char *[]){ path, NULL }, PPW_OPEN_ANY);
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

static void leave(struct ppw_main_window *window)
{
    if (ppw_files_may_discard(window->widget, window->session))
        g_application_quit(g_application_get_default());
}

static void quit(struct ppw_main_window *window)
{
    ppw_watchers_end(window, leave);
}

static void monitor(struct ppw_main_window *window)
{
    ppw_assistant_open(window, NULL);
}

static void choose_counters(struct ppw_main_window *window)
{
    ppw_counter_picker_run(window->widget);
}

static void about(struct ppw_main_window *window)
{
    gtk_show_about_dialog(window->widget, "program-name", PACKAGE_NAME, "version", PACKAGE_VERSION,
                          "comments", "Shows where a parallel program's time goes.",
                          "logo-icon-name", PPW_ICON, NULL);
}

static void open_path(struct ppw_main_window *window, GVariant *path)
{
    ppw_files_open(window->widget, window->session,
                   (char *[]){ (char *)g_variant_get_bytestring(path), NULL }, PPW_OPEN_ANY);
}

static void show_group(struct ppw_main_window *window, GVariant *group)
{
    ppw_view_tabs_show_group(window->tabs, g_variant_get_uint32(group) % PPW_GROUP_COUNT);
}

static void show_info(struct ppw_main_window *window)
{
    ppw_view_tabs_show(window->tabs, ppw_view_that_shows(PPW_SHOWS_FACTS));
}

static void search(struct ppw_main_window *window)
{
    const struct ppw_tab *tab = ppw_main_window_tab(window);

    if (tab->page)
        ppw_view_page_focus_search(tab->page);
    else if (tab->custom->focus_search)
        tab->custom->focus_search(tab->widget);
}

static void cancel(struct ppw_main_window *window)
{
    ppw_view_page_cancel(ppw_main_window_tab(window)->page);
}

static void resume(struct ppw_main_window *window)
{
    ppw_view_page_resume(ppw_main_window_tab(window)->page);
}

static void whole_run(struct ppw_main_window *window)
{
    ppw_session_set_range(window->session, PPW_ALL, PPW_ALL);
}

static void next_view(struct ppw_main_window *window)
{
    ppw_view_tabs_step(window->tabs, 1);
}

static void previous_view(struct ppw_main_window *window)
{
    ppw_view_tabs_step(window->tabs, -1);
}

static void back(struct ppw_main_window *window)
{
    ppw_view_tabs_go_back(window->tabs);
}

static void next_change(struct ppw_main_window *window)
{
    ppw_source_panel_step(window->source, 1);
}

static void previous_change(struct ppw_main_window *window)
{
    ppw_source_panel_step(window->source, -1);
}

static bool shows_source(const struct ppw_main_window *window)
{
    return !window->source_off;
}

static void switch_source(struct ppw_main_window *window)
{
    ppw_main_window_show_source(window, !shows_source(window));
}

static bool is_dark(G_GNUC_UNUSED const struct ppw_main_window *window)
{
    gboolean dark;

    g_object_get(gtk_settings_get_default(), DARK_SETTING, &dark, NULL);
    return dark;
}

static void switch_theme(struct ppw_main_window *window)
{
    g_object_set(gtk_settings_get_default(), DARK_SETTING, !is_dark(window), NULL);
    ppw_commands_update(window);
}

static void shortcuts(struct ppw_main_window *window)
{
    ppw_shortcuts_show(window->widget);
}

static bool has_run(const struct ppw_main_window *window)
{
    return window->session->entry != NULL;
}

static bool has_tab(const struct ppw_main_window *window)
{
    return ppw_main_window_tab(window) != NULL;
}

static bool has_page(const struct ppw_main_window *window)
{
    return has_tab(window) && ppw_main_window_tab(window)->page;
}

static bool has_range(const struct ppw_main_window *window)
{
    return ppw_session_has_range(window->session);
}

static bool has_sides(const struct ppw_main_window *window)
{
    return has_tab(window) && ppw_source_panel_has_sides(window->source);
}

const struct ppw_command ppw_commands[] = {
    { "open", "_Open…", "<Primary>o", .run = open_runs },
    { "open-folder", "Open _Folder…", NULL, .run = open_folder },
    { "locate-run", "Locate Run…", NULL, locate_run, .possible = has_run },
    { "close-run", "Close R_un", "<Primary>w", close_run, .possible = has_run },
    { "new-revision", "_New Revision…", "<Primary>n", .run = new_revision },
    { "rename-revision", "_Rename Revision…", "F2", .run = rename_revision },
    { "close-revision", "_Close Revision", "<Primary><Shift>w", .run = close_revision },
    { "new-workspace", "New _Workspace", "<Primary><Shift>n", .run = new_workspace },
    { "load-workspace", "_Load Workspace…", "<Primary><Shift>o", .run = load_workspace },
    { "save", "_Save Workspace", "<Primary>s", .run = save },
    { "save-as", "Save Workspace _As…", "<Primary><Shift>s", .run = save_as },
    { "copy-csv", "Copy as CS_V", "<Primary><Shift>c", ppw_export_copy_csv,
      .possible = ppw_export_is_possible },
    { "copy-command", "Copy Co_mmand", "<Primary><Shift>m", ppw_export_copy_command,
      .possible = ppw_export_is_possible },
    { "export", "_Export View…", "<Primary>e", ppw_export_to_file,
      .possible = ppw_export_is_possible },
    { "report", "Export Re_port…", "<Primary><Shift>e", ppw_export_report, .possible = has_tab },
    { "slice", "Save Sl_ice…", NULL, ppw_run_export_slice, .possible = ppw_run_export_is_possible },
    { "quit", "_Quit", "<Primary>q", .run = quit },

    { "search", "_Search", "<Primary>f", search, .possible = has_tab },
    { "reload", "_Reload Runs", "F5", .run = reload },
    { "cancel", "_Cancel Work", "<Primary>k", cancel, .possible = has_page },
    { "resume", NULL, NULL, resume, .possible = has_page },
    { "whole-run", "_Whole Run", "<Primary><Shift>a", whole_run, .possible = has_range },
    { "next-view", "_Next View", "<Primary>Page_Down", next_view, .possible = has_tab },
    { "previous-view", "_Previous View", "<Primary>Page_Up", previous_view, .possible = has_tab },
    { "back", "_Back", "<Alt>Left", back, .possible = has_tab },
    { "experiment-info", "Experiment _Info", "<Primary>i", show_info, .possible = has_run },
    { "source", "S_ource Panel", "F9", switch_source, .is_on = shows_source },
    { "next-change", "Ne_xt Change", "<Primary>j", next_change, .possible = has_sides },
    { "previous-change", "Pre_vious Change", "<Primary><Shift>j", previous_change,
      .possible = has_sides },
    { "dark", "_Dark Theme", "<Primary>d", switch_theme, .is_on = is_dark },

    { "show-moment", "Show in _Timeline", "<Primary>t", ppw_links_show_moment,
      .possible = ppw_links_has_moment },
    { "show-function", "Show in _Profile", "<Primary>p", ppw_links_show_function,
      .possible = ppw_links_has_function },
    { "show-row-view", "_Chart This Row", "<Primary>g", ppw_links_show_row_view,
      .possible = ppw_links_has_row_view },
    { "hot-path", "Unfold _Hot Path", "<Primary>h", ppw_links_show_hot_path,
      .possible = ppw_links_has_hot_path },
    { "copy-name", "Copy _Name", NULL, ppw_links_copy_name, .possible = ppw_links_has_name },

    { "monitor", "M_onitor…", "<Primary>l", .run = monitor },
    { "live-graphs", "Show _Live Graphs", "<Primary><Shift>l", ppw_watchers_present,
      .possible = ppw_watchers_exist },
    { "metrics", "Edit _Metrics…", "<Primary>m", .run = ppw_metric_editor_run },
    { "choose-counters", "Choose _Counters…", "<Primary><Shift>k", .run = choose_counters },

    { "shortcuts", "_Keyboard Shortcuts", "<Primary>question", .run = shortcuts },
    { "about", "_About", NULL, .run = about },
    { 0 },
};

static GSimpleAction *action_named(const char *name)
{
    return G_SIMPLE_ACTION(
        g_action_map_lookup_action(G_ACTION_MAP(g_application_get_default()), name));
}

void ppw_commands_update(const struct ppw_main_window *window)
{
    for (const struct ppw_command *command = ppw_commands; command->name; command++) {
        GSimpleAction *action = action_named(command->name);

        g_simple_action_set_enabled(action, !command->possible || command->possible(window));
        if (command->is_on)
            g_simple_action_set_state(action, g_variant_new_boolean(command->is_on(window)));
    }
    g_simple_action_set_enabled(action_named("export-run"), ppw_run_export_is_possible(window));
}

static void add_action(GtkApplication *application, GSimpleAction *action, GCallback run,
                       struct ppw_main_window *window)
{
    g_signal_connect_swapped(action, "activate", run, window);
    g_action_map_add_action(G_ACTION_MAP(application), G_ACTION(action));
    g_object_unref(action);
}

void ppw_commands_install(GtkApplication *application, struct ppw_main_window *window)
{
    for (const struct ppw_command *command = ppw_commands; command->name; command++) {
        g_autofree char *action = g_strconcat("app.", command->name, NULL);

        add_action(application,
                   command->is_on
                       ? g_simple_action_new_stateful(command->name, NULL, g_variant_new_boolean(0))
                       : g_simple_action_new(command->name, NULL),
                   G_CALLBACK(command->run), window);
        gtk_application_set_accels_for_action(application, action,
                                              (const char *[]){ command->shortcut, NULL });
    }
    add_action(application, g_simple_action_new("move-run", G_VARIANT_TYPE_UINT32),
               G_CALLBACK(move_run), window);
    add_action(application, g_simple_action_new("export-run", G_VARIANT_TYPE_UINT32),
               G_CALLBACK(ppw_run_export), window);
    add_action(application, g_simple_action_new("open-path", G_VARIANT_TYPE_BYTESTRING),
               G_CALLBACK(open_path), window);
    add_action(application, g_simple_action_new("show-group", G_VARIANT_TYPE_UINT32),
               G_CALLBACK(show_group), window);
    for (unsigned group = 0; group < PPW_GROUP_COUNT; group++) {
        g_autofree char *action = g_strdup_printf("app.show-group(uint32 %u)", group);
        g_autofree char *keys = g_strdup_printf("<Alt>%u", group + 1);

        gtk_application_set_accels_for_action(application, action, (const char *[]){ keys, NULL });
    }
}
