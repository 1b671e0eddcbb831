/* A few batches go round between the two threads. */
#include "format/foreign/otf2/ahead.h"

#define BATCHES 8
#define BATCH_RECORDS 4096

struct ppw_otf2_ahead {
    ppw_otf2_stream *stream;
    GThread *thread; /* NULL while the stream may prove short, or if none can be had */
    GAsyncQueue *spent, *filled;
    struct ppw_otf2_batch batches[BATCHES], *lent;
    size_t taken;
    int is_unwanted;
};

ppw_otf2_ahead *ppw_otf2_ahead_new(ppw_otf2_stream *stream)
{
    ppw_otf2_ahead *ahead = g_new(ppw_otf2_ahead, 1);

    *ahead = (ppw_otf2_ahead){ stream, NULL, g_async_queue_new(), .filled = g_async_queue_new() };
    ahead->lent = &ahead->batches[0];
    for (int i = 1; i < BATCHES; i++)
        g_async_queue_push(ahead->spent, &ahead->batches[i]);
    return ahead;
}

void ppw_otf2_ahead_free(ppw_otf2_ahead *ahead)
{
    if (ahead->thread) {
        g_atomic_int_set(&ahead->is_unwanted, true);
        g_async_queue_push(ahead->spent, ahead->lent);
        g_thread_join(ahead->thread);
    }
    for (int i = 0; i < BATCHES; i++)
        g_free(ahead->batches[i].records);
    g_async_queue_unref(ahead->spent);
    g_async_queue_unref(ahead->filled);
    g_free(ahead);
}

static void *read_on(void *data)
{
    ppw_otf2_ahead *ahead = data;

    for (bool has_more = true; has_more && !g_atomic_int_get(&ahead->is_unwanted);) {
        struct ppw_otf2_batch *batch = g_async_queue_pop(ahead->spent);

        has_more = ppw_otf2_stream_fill(ahead->stream, batch, BATCH_RECORDS);
        g_async_queue_push(ahead->filled, batch);
    }
    return NULL;
}

const struct ppw_otf2_batch *ppw_otf2_ahead_next(ppw_otf2_ahead *ahead)
{
    if (ahead->taken++ == BATCHES)
        ahead->thread = g_thread_try_new("otf2", read_on, ahead, NULL);
    if (!ahead->thread) {
        ppw_otf2_stream_fill(ahead->stream, ahead->lent, BATCH_RECORDS);
        return ahead->lent;
    }
    g_async_queue_push(ahead->spent, ahead->lent);
    return ahead->lent = g_async_queue_pop(ahead->filled);
}
