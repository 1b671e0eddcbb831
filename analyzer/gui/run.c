/* Opens a run on a worker thread. */
#include "analyzer/gui/run.h"

#include "analyzer/gui/job.h"

struct opening {
    struct ppw_open_run *run;
    ppw_reader *reader;
    GError *error;
    void (*loaded)(void *data);
    void *data;
};

static void open_reader(void *data, G_GNUC_UNUSED GCancellable *cancellable)
{
    struct opening *opening = data;

    opening->reader = ppw_reader_open(opening->run->path, &opening->error);
}

static void hand_over(void *data)
{
    struct opening *opening = data;

    opening->run->reader = opening->reader;
    opening->run->error = opening->error;
    opening->run->loading = false;
    opening->loaded(opening->data);
    ppw_open_run_unref(opening->run);
}

struct ppw_open_run *ppw_open_run_new(const char *path, void (*loaded)(void *data), void *data)
{
    static const struct ppw_job_kind kind = { open_reader, hand_over, g_free };
    struct ppw_open_run *run = g_rc_box_new0(struct ppw_open_run);
    struct opening *opening = g_new(struct opening, 1);

    run->path = g_strdup(path);
    run->name = g_path_get_basename(path);
    run->loading = true;
    *opening = (struct opening){ ppw_open_run_ref(run), .loaded = loaded, .data = data };
    ppw_job_start(NULL, &kind, opening);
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
    g_free(run->path);
    g_free(run->name);
}

void ppw_open_run_unref(void *run)
{
    g_rc_box_release_full(run, clear_run);
}

bool ppw_open_run_is_missing(const struct ppw_open_run *run)
{
    return g_error_matches(run->error, PPW_STORE_ERROR, PPW_STORE_ERROR_MISSING);
}
