/* Gathers a view's input on the main thread and runs the view on a worker. */
#include "analyzer/gui/result.h"

#include "analyzer/gui/job.h"
#include "analyzer/views/options.h"

#include <string.h>

struct ppw_result *ppw_result_new(const struct ppw_view *view, const struct ppw_query *query)
{
    struct ppw_result *result = g_rc_box_new0(struct ppw_result);

    result->view = view;
    result->query = *query;
    result->progress = -1;
    result->revision_names = g_ptr_array_new_with_free_func(g_free);
    result->run_counts = g_array_new(FALSE, FALSE, sizeof(unsigned));
    result->runs = g_ptr_array_new_with_free_func(ppw_open_run_unref);
    return result;
}

struct ppw_result *ppw_result_new_from(const struct ppw_view *view, const GPtrArray *options)
{
    struct ppw_result *result = ppw_result_new(view, &(struct ppw_query)PPW_QUERY_INIT);

    result->options = g_new0(char *, options->len + 1);
    for (unsigned i = 0; i < options->len; i++) {
        const char *word = options->pdata[i];
        g_auto(GStrv) parts = g_strsplit(word + strspn(word, "-"), "=", 2);
        const struct ppw_query_option *option = ppw_query_option_find(parts[0]);

        result->options[i] = g_strdup(word);
        if (option && !result->error)
            ppw_query_set(&result->query, option, parts[1], &result->error);
    }
    if (!result->error)
        ppw_query_check(&result->query, &result->error);
    return result;
}

struct ppw_result *ppw_result_ref(struct ppw_result *result)
{
    return g_rc_box_acquire(result);
}

static void clear_result(void *data)
{
    struct ppw_result *result = data;

    g_clear_pointer(&result->table, ppw_table_free);
    g_clear_error(&result->error);
    g_strfreev(result->options);
    g_ptr_array_unref(result->revision_names);
    g_array_unref(result->run_counts);
    g_ptr_array_unref(result->runs);
}

void ppw_result_unref(struct ppw_result *result)
{
    g_rc_box_release_full(result, clear_result);
}

void ppw_result_add(struct ppw_result *result, struct ppw_session *session,
                    const ppw_revision *revision, const ppw_run_entry *only)
{
    unsigned count = only ? 1 : ppw_revision_run_count(revision);

    g_ptr_array_add(result->revision_names, g_strdup(ppw_revision_name(revision)));
    g_array_append_val(result->run_counts, count);
    for (unsigned i = 0; i < count; i++) {
        const ppw_run_entry *entry = only ? only : ppw_revision_run(revision, i);

        g_ptr_array_add(result->runs, ppw_open_run_ref(ppw_session_run(session, entry)));
    }
}

void ppw_result_add_all(struct ppw_result *result, struct ppw_session *session)
{
    for (unsigned i = 0; i < ppw_workspace_revision_count(session->workspace); i++)
        if (ppw_revision_run_count(ppw_workspace_revision(session->workspace, i)))
            ppw_result_add(result, session, ppw_workspace_revision(session->workspace, i), NULL);
}

static struct ppw_open_run *run_at(const struct ppw_result *result, unsigned index)
{
    return result->runs->pdata[index];
}

static unsigned run_count(const struct ppw_result *result, unsigned revision)
{
    return g_array_index(result->run_counts, unsigned, revision);
}

void ppw_result_add_same(struct ppw_result *result, const struct ppw_result *other)
{
    for (unsigned i = 0; i < other->revision_names->len; i++)
        g_ptr_array_add(result->revision_names, g_strdup(other->revision_names->pdata[i]));
    g_array_append_vals(result->run_counts, other->run_counts->data, other->run_counts->len);
    for (unsigned i = 0; i < other->runs->len; i++)
        g_ptr_array_add(result->runs, ppw_open_run_ref(run_at(other, i)));
}

bool ppw_result_is_loading(const struct ppw_result *result)
{
    for (unsigned i = 0; i < result->runs->len; i++)
        if (run_at(result, i)->loading)
            return true;
    return false;
}

int ppw_result_loaded(const struct ppw_result *result)
{
    int64_t sum = 0;

    for (unsigned i = 0; i < result->runs->len; i++)
        sum += run_at(result, i)->loading ? g_atomic_int_get(&run_at(result, i)->progress) : 1000;
    return sum ? (int)(sum / result->runs->len) : -1;
}

bool ppw_result_has_snapshot(const struct ppw_result *result)
{
    for (unsigned i = 0; i < result->runs->len; i++)
        if (run_at(result, i)->is_snapshot)
            return true;
    return false;
}

static bool same_options(const struct ppw_result *a, const struct ppw_result *b)
{
    return a->options && b->options &&
           g_strv_equal((const char *const *)a->options, (const char *const *)b->options);
}

bool ppw_result_same_subject(const struct ppw_result *a, const struct ppw_result *b)
{
    if (!a || !b || a->view != b->view || !same_options(a, b) ||
        a->run_counts->len != b->run_counts->len)
        return false;
    for (unsigned i = 0; i < a->run_counts->len; i++)
        if (run_count(a, i) != run_count(b, i) ||
            !g_str_equal(a->revision_names->pdata[i], b->revision_names->pdata[i]))
            return false;
    for (unsigned i = 0; i < a->runs->len; i++)
        if (!ppw_open_run_is_same(run_at(a, i), run_at(b, i)))
            return false;
    return true;
}

bool ppw_result_same_input(const struct ppw_result *a, const struct ppw_result *b)
{
    return ppw_result_same_subject(a, b) &&
           memcmp(a->runs->pdata, b->runs->pdata, a->runs->len * sizeof *a->runs->pdata) == 0;
}

struct ppw_open_run *ppw_result_source_run(const struct ppw_result *result,
                                           struct ppw_source source)
{
    for (unsigned i = 0; source.origin && i < result->runs->len; i++)
        if (run_at(result, i)->reader == source.origin)
            return run_at(result, i);
    return NULL;
}

struct computing {
    struct ppw_result *result;
    struct ppw_table *table;
    GError *error;
    void (*done)(void *data);
    void *data;
};

static void note_progress(void *result, double fraction)
{
    g_atomic_int_set(&((struct ppw_result *)result)->progress, (int)(1000 * fraction));
}

struct ppw_progress ppw_result_progress(struct ppw_result *result)
{
    return (struct ppw_progress){ .report = note_progress, .data = result };
}

struct ppw_input *ppw_result_input(const struct ppw_result *result)
{
    unsigned count = result->run_counts->len;
    struct ppw_input *input = g_malloc(sizeof *input + count * sizeof(struct ppw_input_revision) +
                                       result->runs->len * sizeof(struct ppw_input_run));
    struct ppw_input_revision *revisions = (struct ppw_input_revision *)(input + 1);
    struct ppw_input_run *runs = (struct ppw_input_run *)(revisions + count);

    for (unsigned i = 0; i < result->runs->len; i++) {
        const struct ppw_open_run *run = run_at(result, i);

        runs[i] = (struct ppw_input_run){ run->name, run->reader,
                                          run->error ? run->error->message : NULL };
    }
    for (unsigned i = 0, first = 0; i < count; first += run_count(result, i++))
        revisions[i] = (struct ppw_input_revision){ result->revision_names->pdata[i], runs + first,
                                                    run_count(result, i) };
    *input = (struct ppw_input){ revisions, count };
    return input;
}

struct ppw_table *ppw_result_run(struct ppw_result *result, GCancellable *cancellable,
                                 GError **error)
{
    struct ppw_progress progress = ppw_result_progress(result);
    g_autofree struct ppw_input *input = ppw_result_input(result);

    return ppw_view_run(result->view, input, &result->query, cancellable, &progress, error);
}

static void run_view(void *data, GCancellable *cancellable)
{
    struct computing *computing = data;

    computing->table = ppw_result_run(computing->result, cancellable, &computing->error);
}

static void hand_over(void *data)
{
    struct computing *computing = data;

    computing->result->table = g_steal_pointer(&computing->table);
    computing->result->error = g_steal_pointer(&computing->error);
    computing->done(computing->data);
}

static void free_computing(void *data)
{
    struct computing *computing = data;

    g_clear_pointer(&computing->table, ppw_table_free);
    g_clear_error(&computing->error);
    ppw_result_unref(computing->result);
    g_free(computing);
}

void ppw_result_compute(struct ppw_result *result, GCancellable **latest, void (*done)(void *data),
                        void *data)
{
    static const struct ppw_job_kind kind = { run_view, hand_over, free_computing };
    struct computing *computing = g_new(struct computing, 1);

    *computing = (struct computing){ ppw_result_ref(result), .done = done, .data = data };
    ppw_job_start(latest, &kind, computing);
}
