/* One step at a time: file the next run that has ended, or else take a snapshot of the one on. */
#include "analyzer/gui/monitor/filing.h"

#include "analyzer/gui/dialogs.h"
#include "analyzer/gui/job.h"
#include "analyzer/gui/recent.h"
#include "analyzer/gui/widgets.h"

#define TICK_MS 100
#define LEAST_SNAPSHOT_GAP_US 700000
#define SNAPSHOT_SHARE 4 /* they take at most a fourth of the time */

struct ppw_filing {
    struct ppw_main_window *window;
    ppw_monitor *monitor;
    char *folder;
    void (*settled)(void *data);
    void *data;

    uint32_t filed; /* runs that are dealt with */
    char *stand_in; /* the path that the next run's snapshots go by, or NULL before the first */
    bool is_busy;
    int64_t asked_us, next_snapshot_us;
    ppw_reader *reader; /* of the next run, waiting for the workspace to be free */
    bool is_final;      /* that was read from its file, or could not be */
};

static ppw_run_entry *entry_at(const struct ppw_filing *filing, const char *path)
{
    const ppw_workspace *workspace = filing->window->session->workspace;
    ppw_run_entry *entry = NULL;

    for (unsigned i = 0; path && !entry && i < ppw_workspace_revision_count(workspace); i++)
        entry = ppw_revision_find(ppw_workspace_revision(workspace, i), path);
    return entry;
}

static ppw_run_entry *entry_of(const struct ppw_filing *filing, const struct ppw_live_run *run)
{
    return entry_at(filing, run->index < filing->filed    ? run->file
                            : run->index == filing->filed ? filing->stand_in
                                                          : NULL);
}

bool ppw_filing_has(const struct ppw_filing *filing, const struct ppw_live_run *run)
{
    return entry_of(filing, run) != NULL;
}

void ppw_filing_show(const struct ppw_filing *filing, const struct ppw_live_run *run)
{
    ppw_run_entry *entry = entry_of(filing, run);

    if (!entry)
        return;
    ppw_session_select(filing->window->session, ppw_run_entry_revision(entry), entry);
    if (!run->has_functions)
        ppw_view_tabs_show(filing->window->tabs, ppw_view_find("series"));
    gtk_window_present(filing->window->widget);
}

static void keep_selection(struct ppw_session *session)
{
    ppw_session_edited(session, session->revision,
                       session->revision_selected ? NULL : session->entry);
}

static char *stand_in_for(const struct ppw_filing *filing, const struct ppw_live_run *run)
{
    g_autofree char *word = g_strndup(run->command, strcspn(run->command, " "));
    g_autofree char *program = g_path_get_basename(word);
    g_autofree char *name = g_strdup_printf("%s (%" G_GINT64_FORMAT ")", program, run->pid);

    return g_canonicalize_filename(name, filing->folder);
}

static void file_snapshot(struct ppw_filing *filing, const struct ppw_live_run *run)
{
    struct ppw_session *session = filing->window->session;
    bool is_first = !filing->stand_in;
    bool takes_the_stage =
        is_first &&
        (!run->index || !session->entry ||
         session->entry == entry_of(filing, ppw_monitor_run(filing->monitor, run->index - 1)));

    if (is_first)
        filing->stand_in = stand_in_for(filing, run);
    if (!is_first && !entry_at(filing, filing->stand_in)) {
        g_clear_pointer(&filing->reader, ppw_reader_close);
        return;
    }

    struct ppw_open_run *snapshot =
        ppw_open_run_adopt(filing->stand_in, g_steal_pointer(&filing->reader));

    snapshot->is_snapshot = true;
    ppw_session_advance(session, filing->stand_in, snapshot);
    if (!is_first)
        return;

    ppw_run_entry *entry = ppw_revision_add(session->revision, filing->stand_in);

    if (takes_the_stage)
        ppw_session_edited(session, session->revision, entry);
    else
        keep_selection(session);
}

/* The user is not taken away from another run that they are looking at. */
static void file_run(struct ppw_filing *filing, const struct ppw_live_run *run)
{
    struct ppw_session *session = filing->window->session;
    ppw_run_entry *entry = entry_at(filing, filing->stand_in);
    bool is_on_show = entry == session->entry || !session->entry;
    bool is_first = !session->entry;
    g_autofree char *path = run->file ? g_canonicalize_filename(run->file, NULL) : NULL;

    if (!path && !entry)
        return;
    if (filing->reader)
        ppw_session_advance(session, entry ? filing->stand_in : path,
                            ppw_open_run_adopt(path, g_steal_pointer(&filing->reader)));
    if (path) {
        entry =
            entry ? ppw_run_entry_relocate(entry, path) : ppw_revision_add(session->revision, path);
        ppw_recent_add(path);
    } else {
        ppw_run_entry_remove(g_steal_pointer(&entry));
    }
    if (is_on_show)
        ppw_session_edited(session, session->revision, entry);
    else
        keep_selection(session);
    if (is_first && !run->has_functions)
        ppw_view_tabs_show(filing->window->tabs, ppw_view_find("series"));
}

static void open_file(void *data, G_GNUC_UNUSED GCancellable *cancellable)
{
    struct ppw_filing *filing = data;

    /* If this fails, so does the session's own attempt, which shows the cause. */
    filing->reader = ppw_reader_open(ppw_monitor_run(filing->monitor, filing->filed)->file, NULL);
}

static void take_file(void *data)
{
    struct ppw_filing *filing = data;

    filing->is_busy = false;
    filing->is_final = true;
}

/* A failure is not reported: the program may have recorded nothing yet, or have just ended. */
static void take_snapshot(G_GNUC_UNUSED GObject *source, GAsyncResult *result, void *data)
{
    struct ppw_filing *filing = data;
    int64_t now_us = g_get_monotonic_time();

    filing->reader = ppw_monitor_snapshot_finish(result, NULL);
    filing->is_busy = false;
    filing->next_snapshot_us =
        now_us + MAX(LEAST_SNAPSHOT_GAP_US, (SNAPSHOT_SHARE - 1) * (now_us - filing->asked_us));
}

/* Nobody pays for a snapshot that is not looked at. */
static bool wants_snapshot(const struct ppw_filing *filing, const struct ppw_live_run *run)
{
    const ppw_run_entry *entry = entry_at(filing, filing->stand_in);

    return run->has_functions && (run->state == PPW_RUN_RUNNING || run->state == PPW_RUN_PAUSED) &&
           g_get_monotonic_time() >= filing->next_snapshot_us &&
           (!filing->stand_in || (entry && entry == filing->window->session->entry));
}

/* Returns whether there may be more to do at once. */
static bool step(struct ppw_filing *filing)
{
    static const struct ppw_job_kind opening = { open_file, take_file, NULL };
    const struct ppw_live_run *run = ppw_monitor_run(filing->monitor, filing->filed);
    bool has_ended = run->state >= PPW_RUN_DONE;

    if (has_ended && (filing->is_final || !run->file)) {
        if (!filing->is_final)
            g_clear_pointer(&filing->reader, ppw_reader_close);
        file_run(filing, run);
        g_clear_pointer(&filing->stand_in, g_free);
        filing->is_final = false;
        filing->filed++;
        return true;
    }
    if (has_ended) {
        g_clear_pointer(&filing->reader, ppw_reader_close);
        filing->is_busy = true;
        ppw_job_start(NULL, &opening, filing);
    } else if (filing->reader) {
        file_snapshot(filing, run);
    } else if (wants_snapshot(filing, run)) {
        filing->is_busy = true;
        filing->asked_us = g_get_monotonic_time();
        ppw_monitor_snapshot(filing->monitor, NULL, take_snapshot, filing);
    }
    return false;
}

static gboolean tick(void *data)
{
    struct ppw_filing *filing = data;
    uint32_t count = ppw_monitor_run_count(filing->monitor);

    while (filing->filed < count && !filing->is_busy && !ppw_dialog_is_open() && step(filing))
        continue;
    if (filing->filed < count)
        return G_SOURCE_CONTINUE;
    filing->settled(filing->data);
    return G_SOURCE_REMOVE;
}

struct ppw_filing *ppw_filing_new(struct ppw_main_window *window, ppw_monitor *monitor,
                                  const char *folder, void (*settled)(void *data), void *data)
{
    struct ppw_filing *filing = g_new(struct ppw_filing, 1);

    *filing = (struct ppw_filing){ window, monitor, g_canonicalize_filename(folder, NULL), settled,
                                   .data = data };
    g_timeout_add(TICK_MS, tick, filing);
    return filing;
}

void ppw_filing_free(struct ppw_filing *filing)
{
    g_free(filing->folder);
    g_free(filing);
}
