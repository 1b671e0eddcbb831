/* Opening, locating and saving. */
#include "analyzer/gui/files.h"

#include "analyzer/gui/choosers.h"
#include "analyzer/gui/dialogs.h"
#include "analyzer/gui/job.h"
#include "analyzer/gui/recent.h"
#include "format/foreign/foreign.h"

#define DIALOG_POLL_MS 100
#define MOST_REMEMBERED 4 /* of the files that are opened together */

const char *ppw_files_nearby(const struct ppw_session *session)
{
    const char *run = session->entry ? ppw_run_entry_path(session->entry) : NULL;
    const char *workspace = ppw_workspace_path(session->workspace);

    return workspace ? workspace : run;
}

static bool save_to(GtkWindow *window, struct ppw_session *session, const char *path)
{
    g_autoptr(GError) error = NULL;

    if (!ppw_session_save(session, path, &error))
        ppw_dialog_error(window, "The workspace was not saved", error);
    else
        ppw_recent_add(path);
    return !error;
}

bool ppw_files_save_as(GtkWindow *window, struct ppw_session *session)
{
    g_auto(GStrv) chosen = ppw_dialog_choose(window, PPW_CHOOSE_NEW_WORKSPACE, "Save Workspace",
                                             ppw_files_nearby(session));

    if (!chosen)
        return false;
    /* The suffix is added after the dialog, so the dialog cannot be the one to ask. */
    g_autofree char *path =
        g_strconcat(chosen[0], g_str_has_suffix(chosen[0], ".pbw") ? "" : ".pbw", NULL);

    return ppw_dialog_may_replace(window, path, NULL) && save_to(window, session, path);
}

bool ppw_files_save(GtkWindow *window, struct ppw_session *session)
{
    g_autofree char *path = g_strdup(ppw_workspace_path(session->workspace));

    if (!path)
        return ppw_files_save_as(window, session);
    return (!ppw_workspace_changed_on_disk(session->workspace) ||
            ppw_dialog_may_replace(
                window, path,
                "Another program has changed it since it was read. Save As keeps both.")) &&
           save_to(window, session, path);
}

bool ppw_files_may_discard(GtkWindow *window, struct ppw_session *session)
{
    if (!ppw_session_is_unsaved(session))
        return true;
    int answer = ppw_dialog_ask(window, "Save the changes to the workspace?",
                                "Otherwise your changes to its revisions are lost. "
                                "The runs' files are kept either way.",
                                "_Discard", "_Save");

    return answer == GTK_RESPONSE_REJECT ||
           (answer == GTK_RESPONSE_ACCEPT && ppw_files_save(window, session));
}

void ppw_files_locate(GtkWindow *window, struct ppw_session *session)
{
    g_autofree char *name = g_path_get_basename(ppw_run_entry_path(session->entry));
    g_autofree char *title = g_strdup_printf("Locate %s", name);
    g_auto(GStrv) chosen = ppw_dialog_choose(window, PPW_CHOOSE_ONE_RUN, title,
                                             ppw_workspace_path(session->workspace));

    if (!chosen)
        return;
    g_autofree char *old_folder = g_path_get_dirname(ppw_run_entry_path(session->entry));
    g_autofree char *new_folder = g_path_get_dirname(chosen[0]);
    ppw_run_entry *found = ppw_run_entry_relocate(session->entry, chosen[0]);
    g_autoptr(GPtrArray) entries = ppw_session_entries(session);

    for (unsigned i = 0; i < entries->len; i++) {
        const struct ppw_open_run *run = ppw_session_run(session, entries->pdata[i]);
        g_autofree char *folder = g_path_get_dirname(run->path);
        g_autofree char *moved = g_build_filename(new_folder, run->name, NULL);

        if (entries->pdata[i] != found && ppw_open_run_is_missing(run) &&
            g_str_equal(folder, old_folder) && g_file_test(moved, G_FILE_TEST_IS_REGULAR))
            ppw_run_entry_relocate(entries->pdata[i], moved);
    }
    ppw_session_reload(session, found);
    ppw_session_edited(session, session->revision, found);
}

struct request {
    GtkWindow *window;
    struct ppw_session *session;
    enum ppw_opening opening;
    char **paths;
    char *revision_name;
    /* What the paths turn out to be. */
    GPtrArray *runs;
    ppw_workspace *workspace;
    GError *error;
};

/* So that heat-2 comes before heat-16. */
static int compare_names(const void *left, const void *right)
{
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

static void add_folder(struct request *request, const char *path)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, &request->error);
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);

    for (const char *name; folder && (name = g_dir_read_name(folder));)
        if (g_str_has_suffix(name, ".ppw"))
            g_ptr_array_add(found, g_build_filename(path, name, NULL));
    if (folder && !found->len && ppw_is_foreign(path))
        g_ptr_array_add(found, g_strdup(path));
    if (folder && !found->len)
        g_set_error(&request->error, G_FILE_ERROR, G_FILE_ERROR_NOENT,
                    "%s: the folder holds no .ppw file, and is no other tool's trace", path);
    g_ptr_array_sort(found, compare_names);
    g_ptr_array_extend_and_steal(request->runs, found);
}

static bool is_workspace(const char *path)
{
    return ppw_workspace_recognise(path) ||
           (g_str_has_suffix(path, ".pbw") && !g_file_test(path, G_FILE_TEST_EXISTS));
}

static void sort_out(void *data, G_GNUC_UNUSED GCancellable *cancellable)
{
    struct request *request = data;

    for (char **path = request->paths; *path && !request->error; path++) {
        if (g_file_test(*path, G_FILE_TEST_IS_DIR))
            add_folder(request, *path);
        else if (request->opening != PPW_OPEN_WORKSPACE && !is_workspace(*path))
            g_ptr_array_add(request->runs, g_strdup(*path));
        else if (request->workspace)
            g_set_error(&request->error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
                        "%s: a window holds one workspace at a time", *path);
        else
            request->workspace = ppw_workspace_load(*path, &request->error);
    }
}

static void add_runs(const struct request *request, ppw_revision *revision)
{
    ppw_run_entry *first = NULL;

    for (unsigned i = 0; i < request->runs->len; i++) {
        ppw_run_entry *entry = ppw_revision_add(revision, request->runs->pdata[i]);

        ppw_session_reload(request->session, entry); /* it may have been recorded again */
        first = first ? first : entry;
    }
    ppw_session_edited(request->session, revision, first);
}

static void take(struct request *request)
{
    struct ppw_session *session = request->session;
    ppw_revision *revision = ppw_workspace_find(session->workspace, request->revision_name);

    if (request->workspace) {
        ppw_session_replace(session, g_steal_pointer(&request->workspace));
        revision = ppw_workspace_revision(session->workspace, 0);
    }
    for (unsigned i = 0; request->paths[i] && i < MOST_REMEMBERED; i++)
        ppw_recent_add(request->paths[i]);
    if (request->runs->len)
        add_runs(request, revision ? revision : session->revision);
}

static gboolean apply(void *data)
{
    struct request *request = data;
    struct ppw_session *session = request->session;

    if (ppw_dialog_is_open())
        return G_SOURCE_CONTINUE;
    if (request->error) {
        ppw_dialog_error(request->window, "Nothing was opened", request->error);
        return G_SOURCE_REMOVE;
    }
    if (request->workspace) {
        if (!ppw_files_may_discard(request->window, session))
            return G_SOURCE_REMOVE;
        /* Answering Save may just have rewritten the very file that was read. */
        if (ppw_workspace_changed_on_disk(request->workspace)) {
            ppw_files_open(request->window, session, request->paths, request->opening);
            return G_SOURCE_REMOVE;
        }
    }
    take(request);
    return G_SOURCE_REMOVE;
}

static void free_request(void *data)
{
    struct request *request = data;

    g_strfreev(request->paths);
    g_free(request->revision_name);
    g_ptr_array_unref(request->runs);
    ppw_workspace_free(request->workspace);
    g_clear_error(&request->error);
    g_free(request);
}

static void apply_when_free(void *request)
{
    if (apply(request) == G_SOURCE_CONTINUE)
        g_timeout_add_full(G_PRIORITY_DEFAULT, DIALOG_POLL_MS, apply, request, free_request);
    else
        free_request(request);
}

static struct request *new_request(GtkWindow *window, struct ppw_session *session, char **paths,
                                   enum ppw_opening opening)
{
    struct request *request = g_new(struct request, 1);

    *request = (struct request){ window,
                                 session,
                                 opening,
                                 g_strdupv(paths),
                                 g_strdup(ppw_revision_name(session->revision)),
                                 .runs = g_ptr_array_new_with_free_func(g_free) };
    return request;
}

void ppw_files_open(GtkWindow *window, struct ppw_session *session, char **paths,
                    enum ppw_opening opening)
{
    static const struct ppw_job_kind kind = { sort_out, apply_when_free, NULL };

    ppw_job_start(NULL, &kind, new_request(window, session, paths, opening));
}

bool ppw_files_open_arguments(struct ppw_session *session, char **paths, GError **error)
{
    struct request *request = new_request(NULL, session, paths, PPW_OPEN_ANY);

    sort_out(request, NULL);
    bool done = !request->error;

    if (done)
        take(request);
    else
        g_propagate_error(error, g_steal_pointer(&request->error));
    if (!ppw_workspace_path(session->workspace))
        ppw_session_forget_edits(session);
    free_request(request);
    return done;
}
