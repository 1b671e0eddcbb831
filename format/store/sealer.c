/* A ring of jobs. Taking a draft first writes the oldest job, whose place it needs. */
#include "format/store/sealer.h"

#include "format/wire/outline.h"

#define JOBS 8
#define THREADS 2
#define FEWEST_EVENTS_TO_HAND_OVER 4096
#define TICKS_PER_MS 1000000

struct job {
    uint32_t location;
    int64_t end_ns;
    struct ppw_draft draft;
    struct ppw_draft_column sealed;
    GAsyncQueue *done; /* gets one item as the job is sealed */
    struct ppw_deflater deflater;
    struct ppw_outliner outliner;
};

struct ppw_sealer {
    ppw_writer *writer;
    GThreadPool *pool; /* NULL until a chunk is worth it, or if no thread can be had */
    size_t taken, written;
    struct job jobs[JOBS];
};

void ppw_draft_clear(struct ppw_draft *draft)
{
    for (int i = 0; i < PPW_CHUNK_COLUMNS; i++)
        g_free(draft->columns[i].bytes);
}

ppw_sealer *ppw_sealer_new(ppw_writer *writer)
{
    ppw_sealer *sealer = g_new0(ppw_sealer, 1);

    sealer->writer = writer;
    for (int i = 0; i < JOBS; i++)
        sealer->jobs[i].done = g_async_queue_new();
    return sealer;
}

void ppw_sealer_free(ppw_sealer *sealer)
{
    if (sealer->pool)
        g_thread_pool_free(sealer->pool, true, true);
    for (int i = 0; i < JOBS; i++) {
        ppw_draft_clear(&sealer->jobs[i].draft);
        g_free(sealer->jobs[i].sealed.bytes);
        g_async_queue_unref(sealer->jobs[i].done);
    }
    g_free(sealer);
}

static void seal(void *data, G_GNUC_UNUSED void *unused)
{
    struct job *job = data;
    struct ppw_draft_column *out = &job->sealed;
    struct ppw_chunk_raw raw = { job->draft.start_ns, job->end_ns, job->draft.events,
                                 .depth = job->draft.depth };
    size_t size = 0;

    for (int i = 0; i < PPW_CHUNK_COLUMNS; i++) {
        raw.columns[i].bytes = job->draft.columns[i].bytes;
        size += raw.columns[i].size = job->draft.columns[i].size;
    }
    out->size = 0;
    ppw_draft_reserve(out, PPW_CHUNK_BOUND(size) + PPW_OUTLINE_BOUND);
    out->size = ppw_chunk_seal(&raw, &job->deflater, out->bytes);
    out->size += ppw_outline_seal(&raw, TICKS_PER_MS, &job->outliner, &job->deflater,
                                  out->bytes + out->size);
    g_async_queue_push(job->done, job);
}

static void write_oldest(ppw_sealer *sealer)
{
    const struct job *job = g_async_queue_pop(sealer->jobs[sealer->written++ % JOBS].done);

    ppw_writer_add_chunk(sealer->writer, job->location, job->sealed.bytes, job->sealed.size);
}

void ppw_sealer_take(ppw_sealer *sealer, uint32_t location, struct ppw_draft *draft, int64_t end_ns)
{
    if (sealer->taken - sealer->written == JOBS)
        write_oldest(sealer);

    struct job *job = &sealer->jobs[sealer->taken++ % JOBS];
    struct ppw_draft spent = job->draft;
    bool is_large = draft->events >= FEWEST_EVENTS_TO_HAND_OVER;

    job->location = location;
    job->end_ns = end_ns;
    job->draft = *draft;
    *draft = spent;
    draft->events = 0;
    for (int i = 0; i < PPW_CHUNK_COLUMNS; i++)
        draft->columns[i].size = 0;
    if (is_large && !sealer->pool)
        sealer->pool = g_thread_pool_new(seal, NULL, THREADS, true, NULL);
    if (is_large && sealer->pool && g_thread_pool_get_num_threads(sealer->pool))
        g_thread_pool_push(sealer->pool, job, NULL);
    else
        seal(job, NULL);
}

void ppw_sealer_drain(ppw_sealer *sealer)
{
    while (sealer->written < sealer->taken)
        write_oldest(sealer);
}
