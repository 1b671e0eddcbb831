/* Keeps the open runs in step with the workspace, and tells the panels of each change. */
#include "analyzer/gui/session.h"

/* Hundreds of runs finish loading together, and are reported together. */
#define REPORT_DELAY_MS 15

struct listener {
    ppw_listener *function;
    void *data;
};

static void report(struct ppw_session *session, unsigned changes)
{
    for (unsigned i = 0; i < session->listeners->len; i++) {
        const struct listener *listener = &g_array_index(session->listeners, struct listener, i);

        listener->function(listener->data, changes);
    }
}

static gboolean report_runs(void *data)
{
    struct ppw_session *session = data;

    session->report_timer = 0;
    report(session, PPW_CHANGE_RUNS);
    return G_SOURCE_REMOVE;
}

static void report_runs_soon(void *data)
{
    struct ppw_session *session = data;

    if (!session->report_timer)
        session->report_timer = g_timeout_add(REPORT_DELAY_MS, report_runs, session);
}

static void close_run(void *run)
{
    g_cancellable_cancel(((struct ppw_open_run *)run)->closing);
    ppw_open_run_unref(run);
}

static GHashTable *new_runs(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, close_run);
}

struct ppw_session *ppw_session_new(void)
{
    struct ppw_session *session = g_new0(struct ppw_session, 1);

    session->runs = new_runs();
    session->listeners = g_array_new(FALSE, FALSE, sizeof(struct listener));
    ppw_session_replace(session, NULL);
    return session;
}

void ppw_session_listen(struct ppw_session *session, ppw_listener *listener, void *data)
{
    struct listener added = { listener, data };

    g_array_append_val(session->listeners, added);
}

GPtrArray *ppw_session_entries(const struct ppw_session *session)
{
    GPtrArray *entries = g_ptr_array_new();

    for (unsigned i = 0; i < ppw_workspace_revision_count(session->workspace); i++) {
        const ppw_revision *revision = ppw_workspace_revision(session->workspace, i);

        for (unsigned j = 0; j < ppw_revision_run_count(revision); j++)
            g_ptr_array_add(entries, ppw_revision_run(revision, j));
    }
    return entries;
}

struct ppw_open_run *ppw_session_run(struct ppw_session *session, const ppw_run_entry *entry)
{
    const char *path = ppw_run_entry_path(entry);
    struct ppw_open_run *run = g_hash_table_lookup(session->runs, path);

    if (!run) {
        run = ppw_open_run_new(path, report_runs_soon, session);
        g_hash_table_insert(session->runs, run->path, run);
    }
    return run;
}

struct ppw_open_run *ppw_session_current_run(struct ppw_session *session)
{
    return session->entry ? ppw_session_run(session, session->entry) : NULL;
}

static gboolean has_file(G_GNUC_UNUSED void *path, void *run, G_GNUC_UNUSED void *data)
{
    return !((const struct ppw_open_run *)run)->is_snapshot;
}

void ppw_session_advance(struct ppw_session *session, const char *earlier_path,
                         struct ppw_open_run *run)
{
    const struct ppw_open_run *earlier = g_hash_table_lookup(session->runs, earlier_path);

    if (earlier && earlier->is_snapshot)
        run->lineage = earlier->lineage;
    g_hash_table_replace(session->runs, run->path, run);
    report_runs_soon(session);
}

void ppw_session_reload(struct ppw_session *session, const ppw_run_entry *entry)
{
    if (entry)
        g_hash_table_remove(session->runs, ppw_run_entry_path(entry));
    else
        g_hash_table_foreach_remove(session->runs, has_file, NULL);
    report_runs_soon(session);
}

static gboolean is_kept(void *path, G_GNUC_UNUSED void *run, void *kept)
{
    return g_hash_table_contains(kept, path);
}

static void close_unlisted_runs(struct ppw_session *session)
{
    g_autoptr(GPtrArray) entries = ppw_session_entries(session);
    GHashTable *kept = new_runs();

    for (unsigned i = 0; i < entries->len; i++) {
        struct ppw_open_run *run = ppw_session_run(session, entries->pdata[i]);

        if (!g_hash_table_contains(kept, run->path))
            g_hash_table_insert(kept, run->path, run);
    }
    g_hash_table_foreach_steal(session->runs, is_kept, kept);
    g_hash_table_unref(session->runs);
    session->runs = kept;
}

static void set_selection(struct ppw_session *session, ppw_revision *revision, ppw_run_entry *entry)
{
    ppw_run_entry *shown =
        entry || !ppw_revision_run_count(revision) ? entry : ppw_revision_run(revision, 0);

    if (shown != session->entry || !shown)
        session->from_ns = session->to_ns = PPW_ALL;
    session->revision = revision;
    session->revision_selected = !entry;
    session->entry = shown;
}

void ppw_session_set_range(struct ppw_session *session, int64_t from_ns, int64_t to_ns)
{
    session->from_ns = from_ns;
    session->to_ns = to_ns;
    report(session, PPW_CHANGE_RANGE);
}

bool ppw_session_has_range(const struct ppw_session *session)
{
    return session->from_ns != PPW_ALL || session->to_ns != PPW_ALL;
}

bool ppw_session_select_reader(struct ppw_session *session, const void *reader)
{
    g_autoptr(GPtrArray) entries = ppw_session_entries(session);

    if (reader && session->entry && ppw_session_current_run(session)->reader == reader)
        return true;
    for (unsigned i = 0; reader && i < entries->len; i++) {
        ppw_run_entry *entry = entries->pdata[i];

        if (ppw_session_run(session, entry)->reader == reader) {
            ppw_session_select(session, ppw_run_entry_revision(entry), entry);
            return true;
        }
    }
    return false;
}

void ppw_session_show_moment(struct ppw_session *session, const struct ppw_moment *moment)
{
    struct ppw_moment kept = *moment; /* its table may go when the selection changes */

    if (ppw_session_select_reader(session, kept.origin))
        session->links.show_moment(session->links.data, &kept);
}

void ppw_session_show_function(struct ppw_session *session, const char *name)
{
    session->links.show_function(session->links.data, name);
}

void ppw_session_show_source(struct ppw_session *session, struct ppw_open_run *run, uint32_t file,
                             uint32_t line)
{
    session->links.show_source(session->links.data, run, file, line);
}

void ppw_session_select(struct ppw_session *session, ppw_revision *revision, ppw_run_entry *entry)
{
    set_selection(session, revision, entry);
    report(session, PPW_CHANGE_SELECTION);
}

static void settle(struct ppw_session *session, ppw_revision *revision, ppw_run_entry *entry,
                   unsigned changes)
{
    if (!ppw_workspace_revision_count(session->workspace))
        ppw_workspace_add(session->workspace, PPW_DEFAULT_REVISION, NULL);
    set_selection(session, revision ? revision : ppw_workspace_revision(session->workspace, 0),
                  entry);
    ppw_session_current_run(session); /* it is first to be opened */
    close_unlisted_runs(session);
    report(session, PPW_CHANGE_WORKSPACE | PPW_CHANGE_SELECTION | changes);
}

void ppw_session_edited(struct ppw_session *session, ppw_revision *revision, ppw_run_entry *entry)
{
    session->edited = true;
    settle(session, revision, entry, 0);
}

void ppw_session_replace(struct ppw_session *session, ppw_workspace *workspace)
{
    ppw_workspace_free(session->workspace);
    session->workspace = workspace ? workspace : ppw_workspace_new();
    session->edited = false;
    session->entry = NULL;
    g_hash_table_remove_all(session->runs);

    g_autoptr(GPtrArray) entries = ppw_session_entries(session);
    g_autofree char *kept = ppw_session_layout(session, PPW_LAYOUT_WINDOW, "run");
    guint64 place = kept ? g_ascii_strtoull(kept, NULL, 10) : 0;
    ppw_run_entry *first = entries->len ? entries->pdata[place < entries->len ? place : 0] : NULL;

    settle(session, first ? ppw_run_entry_revision(first) : NULL, first, PPW_CHANGE_LAYOUT);
}

void ppw_session_set_metrics(struct ppw_session *session, const char *const *metrics)
{
    g_auto(GStrv) before = ppw_workspace_metrics(session->workspace);

    session->edited |= !g_strv_equal((const char *const *)before, metrics);
    ppw_workspace_set_metrics(session->workspace, metrics);
    report(session, PPW_CHANGE_METRICS);
}

void ppw_session_add_metric_words(const struct ppw_session *session, GPtrArray *words)
{
    g_auto(GStrv) metrics = ppw_workspace_metrics(session->workspace);

    for (char **metric = metrics; *metric; metric++)
        g_ptr_array_add(words, g_strconcat("--optional-metric=", *metric, NULL));
}

char *ppw_session_layout(const struct ppw_session *session, const char *part, const char *key)
{
    return ppw_workspace_layout(session->workspace, part, key);
}

void ppw_session_set_layout(struct ppw_session *session, const char *part, const char *key,
                            const char *value)
{
    ppw_workspace_set_layout(session->workspace, part, key, value);
}

void ppw_session_forget_edits(struct ppw_session *session)
{
    session->edited = false;
    report(session, 0);
}

bool ppw_session_is_unsaved(const struct ppw_session *session)
{
    return session->edited && ppw_workspace_is_dirty(session->workspace);
}

bool ppw_session_save(struct ppw_session *session, const char *path, GError **error)
{
    g_autoptr(GPtrArray) entries = ppw_session_entries(session);
    unsigned place = 0;

    g_ptr_array_find(entries, session->entry, &place);
    g_autofree char *run = place ? g_strdup_printf("%u", place) : NULL;

    ppw_session_set_layout(session, PPW_LAYOUT_WINDOW, "run", run);
    report(session, PPW_CHANGE_SAVING);
    if (!ppw_workspace_save(session->workspace, path, error))
        return false;
    ppw_session_forget_edits(session);
    return true;
}
