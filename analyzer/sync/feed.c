/* A queue of locations whose next block is wanted, and the threads that work it off. */
#include "analyzer/sync/feed.h"

#include "analyzer/sync/far_feed.h"
#include "analyzer/sync/shared_run.h"

enum state {
    UNSTARTED,
    QUEUED,
    BUSY,
    READY
};

struct source {
    GList link; /* in the queue */
    enum state state;
    int64_t from_ns;
    ppw_decoder *decoder;
    struct ppw_block lent, next;
    GError *error;
};

struct ppw_feed {
    ppw_far_feed *far; /* it stands in for all the rest, or is NULL */
    const struct ppw_decoding *decoding;
    struct source *sources;
    struct ppw_work_sums sums; /* the caller's */
    GPtrArray *threads;

    GMutex lock; /* guards the rest, and each source's state */
    GCond queued, ready;
    GQueue queue;
    bool is_closing;
};

/* With the lock, which it lets go meanwhile. */
static void fill(ppw_feed *feed, struct source *source, struct ppw_work_sums *sums)
{
    g_queue_unlink(&feed->queue, &source->link);
    source->state = BUSY;
    g_mutex_unlock(&feed->lock);

    /* A copy, since the reader shares the cache lines of the source. */
    struct ppw_block block = source->next;

    if (!source->decoder)
        source->decoder = ppw_decoder_new(feed->decoding, source - feed->sources, source->from_ns,
                                          &source->error);
    if (source->decoder && ppw_decoder_fill(source->decoder, &block, sums, &source->error) &&
        block.is_last)
        g_clear_pointer(&source->decoder, ppw_decoder_free);
    source->next = block;
    g_mutex_lock(&feed->lock);
    source->state = READY;
    g_cond_signal(&feed->ready);
}

static void *work(void *data)
{
    ppw_feed *feed = data;
    struct ppw_work_sums sums;

    ppw_work_sums_init(&sums, MAX(feed->decoding->records->region_count, 1));
    g_mutex_lock(&feed->lock);
    while (!feed->is_closing)
        if (feed->queue.head)
            fill(feed, feed->queue.head->data, &sums);
        else
            g_cond_wait(&feed->queued, &feed->lock);
    g_mutex_unlock(&feed->lock);
    ppw_work_sums_clear(&sums);
    return NULL;
}

ppw_feed *ppw_feed_new_here(const struct ppw_decoding *decoding, unsigned threads)
{
    ppw_feed *feed = g_new0(ppw_feed, 1);
    uint32_t locations = decoding->records->location_count;
    GThread *thread;

    feed->decoding = decoding;
    feed->sources = g_new0(struct source, locations);
    feed->threads = g_ptr_array_new();
    ppw_work_sums_init(&feed->sums, MAX(decoding->records->region_count, 1));
    g_mutex_init(&feed->lock);
    g_cond_init(&feed->queued);
    g_cond_init(&feed->ready);
    while (feed->threads->len < MIN(threads, locations) &&
           (thread = g_thread_try_new("decode", work, feed, NULL)))
        g_ptr_array_add(feed->threads, thread);
    return feed;
}

ppw_feed *ppw_feed_new(const struct ppw_decoding *decoding, GError **error)
{
    if (!ppw_run_is_shared(decoding->reader))
        return ppw_feed_new_here(decoding, g_get_num_processors() - 1);

    ppw_feed feed = { .far = ppw_far_feed_new(decoding, error) };

    return feed.far ? g_memdup2(&feed, sizeof feed) : NULL;
}

void ppw_feed_free(ppw_feed *feed)
{
    if (feed->far) {
        ppw_far_feed_free(feed->far);
        g_free(feed);
        return;
    }
    g_mutex_lock(&feed->lock);
    feed->is_closing = true;
    g_cond_broadcast(&feed->queued);
    g_mutex_unlock(&feed->lock);
    for (unsigned i = 0; i < feed->threads->len; i++)
        g_thread_join(feed->threads->pdata[i]);
    for (uint32_t i = 0; i < feed->decoding->records->location_count; i++)
        ppw_feed_finish(feed, i);
    g_ptr_array_unref(feed->threads);
    ppw_work_sums_clear(&feed->sums);
    g_mutex_clear(&feed->lock);
    g_cond_clear(&feed->queued);
    g_cond_clear(&feed->ready);
    g_free(feed->sources);
    g_free(feed);
}

static void ask(ppw_feed *feed, struct source *source)
{
    source->link.data = source;
    source->state = QUEUED;
    g_queue_push_tail_link(&feed->queue, &source->link);
    g_cond_signal(&feed->queued);
}

void ppw_feed_start(ppw_feed *feed, uint32_t location, int64_t from_ns)
{
    if (feed->far) {
        ppw_far_feed_start(feed->far, location, from_ns);
        return;
    }

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&feed->lock);
    struct source *source = &feed->sources[location];

    if (source->state == UNSTARTED) {
        source->from_ns = from_ns;
        ask(feed, source);
    }
}

const struct ppw_block *ppw_feed_next(ppw_feed *feed, uint32_t location, GError **error)
{
    if (feed->far)
        return ppw_far_feed_next(feed->far, location, error);

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&feed->lock);
    struct source *source = &feed->sources[location];

    while (source->state != READY)
        if (source->state == QUEUED)
            fill(feed, source, &feed->sums);
        else if (feed->queue.head)
            fill(feed, feed->queue.head->data, &feed->sums);
        else
            g_cond_wait(&feed->ready, &feed->lock);
    if (source->error) {
        g_propagate_error(error, g_steal_pointer(&source->error));
        return NULL;
    }

    struct ppw_block spent = source->lent;

    source->lent = source->next;
    source->next = spent;
    if (!source->lent.is_last) {
        ppw_block_pass_on(&source->lent, &source->next);
        ask(feed, source);
    }
    return &source->lent;
}

void ppw_feed_finish(ppw_feed *feed, uint32_t location)
{
    if (feed->far) {
        ppw_far_feed_finish(feed->far, location);
        return;
    }

    struct source *source = &feed->sources[location];

    g_clear_pointer(&source->decoder, ppw_decoder_free);
    g_clear_error(&source->error);
    ppw_block_clear(&source->lent);
    ppw_block_clear(&source->next);
}
