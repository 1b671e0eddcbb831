#include "format/store/cost_feed.h"

#include "format/store/queries.h"

#define ROWS_A_BATCH (1 << 19) /* at most, unless one location has more */
#define LEAST_BATCHES 8

struct batch {
    const ppw_cost_feed *feed;
    uint32_t first, end; /* places in the feed's locations */
    GThread *thread;     /* or NULL once it has been joined, or if there was none */
    GQueue loaded;       /* of GArray */
    GError *error;       /* of the location after those */
};

struct ppw_cost_feed {
    ppw_reader *reader;
    uint32_t *locations;
    uint32_t count, ordered, taken;
    uint32_t batch_size, most_batches;
    unsigned parts;
    GQueue batches;
};

ppw_cost_feed *ppw_cost_feed_new(ppw_reader *reader, const GArray *locations, unsigned parts)
{
    uint32_t most_rows = MAX(ppw_reader_records(reader)->total_cost_count, 1);
    bool is_large = (uint64_t)most_rows * locations->len >= PPW_ROWS_WORTH_THREADS;
    ppw_cost_feed *feed = g_new(ppw_cost_feed, 1);

    *feed = (ppw_cost_feed){
        .reader = reader,
        .locations = g_memdup2(locations->data, locations->len * sizeof(uint32_t)),
        .count = locations->len,
        .batch_size = MAX(MIN(ROWS_A_BATCH / most_rows, locations->len / LEAST_BATCHES), 1),
        .most_batches = is_large ? ppw_queries_most_at_once() : 1,
        .parts = parts,
    };
    return feed;
}

static void *load(void *data)
{
    struct batch *batch = data;
    const ppw_cost_feed *feed = batch->feed;

    for (uint32_t i = batch->first; i < batch->end && !batch->error; i++) {
        uint32_t id = feed->locations[i];
        GArray *costs =
            feed->parts == PPW_WHOLE_COSTS
                ? ppw_reader_load_costs(feed->reader, id, &batch->error)
                : ppw_reader_load_cost_parts(feed->reader, id, feed->parts, &batch->error);

        if (costs)
            g_queue_push_tail(&batch->loaded, costs);
    }
    return NULL;
}

static void order_batches(ppw_cost_feed *feed)
{
    while (feed->batches.length < feed->most_batches && feed->ordered < feed->count) {
        struct batch *batch = g_new(struct batch, 1);

        *batch = (struct batch){ feed, feed->ordered,
                                 .end = MIN(feed->ordered + feed->batch_size, feed->count) };
        feed->ordered = batch->end;
        if (feed->most_batches == 1 ||
            !(batch->thread = g_thread_try_new("costs", load, batch, NULL)))
            load(batch);
        g_queue_push_tail(&feed->batches, batch);
    }
}

static void free_batch(void *data)
{
    struct batch *batch = data;

    g_clear_pointer(&batch->thread, g_thread_join);
    g_queue_clear_full(&batch->loaded, (GDestroyNotify)g_array_unref);
    g_clear_error(&batch->error);
    g_free(batch);
}

GArray *ppw_cost_feed_take(ppw_cost_feed *feed, uint32_t location, GError **error)
{
    g_assert(feed->taken < feed->count && feed->locations[feed->taken] == location);
    order_batches(feed);

    struct batch *batch = g_queue_peek_head(&feed->batches);

    g_clear_pointer(&batch->thread, g_thread_join);

    GArray *costs = g_queue_pop_head(&batch->loaded);

    if (!costs)
        g_propagate_error(error, g_steal_pointer(&batch->error));
    else if (++feed->taken == batch->end)
        free_batch(g_queue_pop_head(&feed->batches));
    return costs;
}

void ppw_cost_feed_free(ppw_cost_feed *feed)
{
    g_queue_clear_full(&feed->batches, free_batch);
    g_free(feed->locations);
    g_free(feed);
}
