/* The critical path as segments. */
#include "analyzer/sync/piles.h"
#include "analyzer/sync/sweep.h"
#include "analyzer/sync/walk.h"

struct walk {
    const struct ppw_sync_scope *scope;
    ppw_segment_function *take;
    void *data;
    ppw_piles *waits; /* each its cause's time and location */
    int64_t *idle_ns; /* by location: the start of a call that is open at the window's end */
};

static void note_wait(void *data, uint32_t location, int64_t start_ns, struct ppw_sync_point cause)
{
    struct walk *walk = data;

    if (start_ns < walk->scope->to_ns && cause.time_ns > walk->scope->from_ns)
        ppw_piles_push(
            walk->waits, location,
            (struct ppw_piled){ MIN(cause.time_ns, walk->scope->to_ns), cause.location });
}

static void note_call(void *data, const struct ppw_sync_call *call)
{
    struct walk *walk = data;

    if (call->end_ns > walk->scope->to_ns)
        walk->idle_ns[call->location] = call->start_ns;
}

/* At a window's end many are at work. The one that has been outside calls the latest is taken. */
static uint32_t last_in_window(const struct walk *walk, const struct ppw_records *records)
{
    int64_t to_ns = walk->scope->to_ns, latest_ns = PPW_TIME_MIN;
    uint32_t last = PPW_NO_ID;

    for (uint32_t i = 0; i < records->location_count; i++) {
        const struct ppw_location *location = &records->locations[i];
        int64_t busy_ns = MIN(location->end_ns, walk->idle_ns[i]);

        if (location->start_ns < to_ns && busy_ns > latest_ns &&
            (location->working || location->thread == 0)) {
            latest_ns = busy_ns;
            last = i;
        }
    }
    return last;
}

static void walk_back(struct walk *walk, const struct ppw_matcher *matcher, uint32_t location,
                      int64_t now_ns)
{
    int64_t first_ns = MAX(walk->scope->from_ns, matcher->whole_ns);

    while (location != PPW_NO_ID && now_ns > first_ns) {
        const struct ppw_piled *wait;

        while ((wait = ppw_piles_top(walk->waits, location)) && wait->first > now_ns)
            ppw_piles_pop(walk->waits, location);

        int64_t from_ns = wait ? wait->first : matcher->records->locations[location].start_ns;
        uint32_t cause = wait ? (uint32_t)wait->second : PPW_NO_ID;

        if (wait)
            ppw_piles_pop(walk->waits, location);
        if (MAX(from_ns, first_ns) < now_ns)
            walk->take(walk->data, (struct ppw_path_segment){ location, MAX(from_ns, first_ns),
                                                              now_ns, false });
        location = cause;
        now_ns = from_ns;
    }
}

bool ppw_path_walk(const struct ppw_sync_scope *scope, uint32_t end_location,
                   ppw_segment_function *take, void *data, struct ppw_sync_report *report,
                   GError **error)
{
    const struct ppw_records *records = ppw_reader_records(scope->reader);
    g_autoptr(ppw_piles) waits = ppw_piles_new(records->location_count, PPW_PILES_BYTES);
    g_autofree int64_t *idle_ns = g_new(int64_t, records->location_count);
    struct walk walk = { scope, take, data, waits, idle_ns };
    g_auto(ppw_sweep) sweep = {
        .scope = scope,
        .matcher = { .visitor = { .call = scope->to_ns == PPW_TIME_MAX ? NULL : note_call,
                                  .data = &walk },
                     .hooks = { NULL, note_wait, &walk } },
    };
    bool reaches_end = true;

    for (uint32_t i = 0; i < records->location_count; i++) {
        idle_ns[i] = scope->to_ns;
        reaches_end &= records->locations[i].end_ns < scope->to_ns;
    }
    if (!ppw_sweep_run(&sweep, report, error))
        return false;
    if (end_location >= records->location_count)
        end_location = reaches_end ? ppw_sweep_last_worker(&sweep) : last_in_window(&walk, records);
    if (end_location != PPW_NO_ID && records->summary.has_trace)
        walk_back(&walk, &sweep.matcher, end_location,
                  reaches_end ? sweep.matcher.state.parties[end_location].busy_ns
                              : MIN(scope->to_ns, records->locations[end_location].end_ns));
    return ppw_piles_check(waits, error);
}

struct collection {
    GArray *segments; /* from the last */
    uint32_t limit;
    int64_t short_ns; /* neighbours that are together no longer than this are merged */
};

static bool merge(struct ppw_path_segment *later, struct ppw_path_segment earlier, int64_t short_ns)
{
    if (later->to_ns - earlier.from_ns > short_ns)
        return false;
    later->merged = true;
    later->from_ns = earlier.from_ns;
    return true;
}

static void collect(void *data, struct ppw_path_segment segment)
{
    struct collection *collection = data;
    GArray *all = collection->segments;

    if (!all->len || !merge(&g_array_index(all, struct ppw_path_segment, all->len - 1), segment,
                            collection->short_ns))
        g_array_append_val(all, segment);
    while (all->len > collection->limit) {
        struct ppw_path_segment *segments = (struct ppw_path_segment *)all->data;
        unsigned kept = 1;

        collection->short_ns = 2 * collection->short_ns + 1;
        for (unsigned i = 1; i < all->len; i++)
            if (!merge(&segments[kept - 1], segments[i], collection->short_ns))
                segments[kept++] = segments[i];
        g_array_set_size(all, kept);
    }
}

GArray *ppw_path_segments(const struct ppw_sync_scope *scope, uint32_t end_location, uint32_t limit,
                          struct ppw_sync_report *report, GError **error)
{
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct ppw_path_segment));
    struct collection collection = { all, MAX(limit, 1), 0 };

    if (!ppw_path_walk(scope, end_location, collect, &collection, report, error))
        return NULL;

    struct ppw_path_segment *segments = (struct ppw_path_segment *)all->data;

    for (unsigned i = 0; i < all->len / 2; i++) {
        struct ppw_path_segment later = segments[i];

        segments[i] = segments[all->len - 1 - i];
        segments[all->len - 1 - i] = later;
    }
    return g_steal_pointer(&all);
}
