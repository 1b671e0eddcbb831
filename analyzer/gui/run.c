/* Opens runs on a few threads of their own, so that hundreds of them hold up no other job. */
#include "analyzer/gui/run.h"

#include "format/foreign/foreign.h"

struct opening {
    struct ppw_open_run *run;
    ppw_reader *reader;
    GError *error;
    void (*loaded)(void *data);
    void *data;
};

static gboolean hand_over(void *data)
{
    struct opening *opening = data;

    opening->run->reader = opening->reader;
    opening->run->error = opening->error;
    opening->run->loading = false;
    opening->loaded(opening->data);
    ppw_open_run_unref(opening->run);
    return G_SOURCE_REMOVE;
}

static bool note_progress(void *data, double share)
{
    struct ppw_open_run *run = data;

    g_atomic_int_set(&run->progress, (int)(1000 * share));
    return !g_cancellable_is_cancelled(run->closing);
}

static void open_reader(void *data, G_GNUC_UNUSED void *pool_data)
{
    struct opening *opening = data;

    g_cancellable_push_current(opening->run->closing);
    ppw_import_follow(note_progress, opening->run);
    opening->reader = ppw_open_run(opening->run->path, &opening->error);
    ppw_import_follow(NULL, NULL);
    g_cancellable_pop_current(opening->run->closing);
    g_idle_add_full(G_PRIORITY_DEFAULT, hand_over, opening, g_free);
}

struct ppw_open_run *ppw_open_run_adopt(const char *path, ppw_reader *reader)
{
    static unsigned lineages;
    struct ppw_open_run *run = g_rc_box_new0(struct ppw_open_run);

    run->path = g_strdup(path);
    run->name = g_path_get_basename(path);
    run->lineage = ++lineages;
    run->reader = reader;
    run->closing = g_cancellable_new();
    return run;
}

struct ppw_open_run *ppw_open_run_new(const char *path, void (*loaded)(void *data), void *data)
{
    static GThreadPool *pool;
    struct ppw_open_run *run = ppw_open_run_adopt(path, NULL);
    struct opening *opening = g_new(struct opening, 1);

    run->loading = true;
    *opening = (struct opening){ ppw_open_run_ref(run), .loaded = loaded, .data = data };
    if (!pool)
        pool =
            g_thread_pool_new(open_reader, NULL, MAX(2, (int)g_get_num_processors()), FALSE, NULL);
    g_thread_pool_push(pool, opening, NULL);
    return run;
}

struct ppw_open_run *ppw_open_run_ref(struct ppw_open_run *run)
{
    return g_rc_box_acquire(run);
}

static void clear_run(void *data)
{
    struct ppw_open_run *run = data;

    g_clear_pointer(&run->reader, ppw_reader_close);
    g_clear_error(&run->error);
    g_object_unref(run->closing);
    g_free(run->path);
    g_free(run->name);
}

void ppw_open_run_unref(void *run)
{
    g_rc_box_release_full(run, clear_run);
}

bool ppw_open_run_is_same(const struct ppw_open_run *a, const struct ppw_open_run *b)
{
    return a && b && a->lineage == b->lineage;
}

bool ppw_open_run_is_missing(const struct ppw_open_run *run)
{
    return g_error_matches(run->error, PPW_STORE_ERROR, PPW_STORE_ERROR_MISSING);
}
