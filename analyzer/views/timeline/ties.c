/* Keeps as much of a sweep as a picture can show. */
#include "analyzer/views/timeline/ties.h"

#include "format/wire/compare.h"

#define PATH_SEGMENTS 2000

struct gathering {
    const struct ppw_timeline *timeline;
    struct ppw_ties *ties;
};

bool ppw_timeline_has_ties(const struct ppw_timeline *timeline)
{
    return timeline->records->first_stream.location > 1 &&
           ppw_reader_records(timeline->reader)->summary.has_trace;
}

static int compare_waits(const void *a, const void *b)
{
    const struct ppw_dependency *left = a, *right = b;

    if (left->wait_ns != right->wait_ns)
        return left->wait_ns > right->wait_ns ? -1 : 1;
    /* Equals are shuffled, or those kept would all be the window's first. */
    uint32_t first = (uint32_t)(left->waiter.time_ns + left->waiter.location) * 2654435761u;
    uint32_t second = (uint32_t)(right->waiter.time_ns + right->waiter.location) * 2654435761u;

    return PPW_COMPARE(first, second);
}

static void trim(GArray *kept, unsigned limit)
{
    if (kept->len > limit) {
        g_array_sort(kept, compare_waits);
        g_array_set_size(kept, limit);
    }
}

/* Once trimmed, the last within the limit is the one to beat. */
static void keep(GArray *kept, unsigned limit, int64_t seen, struct ppw_dependency dependency)
{
    if (seen > 2 * limit &&
        compare_waits(&dependency, &g_array_index(kept, struct ppw_dependency, limit - 1)) >= 0)
        return;
    dependency.blames = NULL;
    dependency.blame_count = 0;
    g_array_append_val(kept, dependency);
    if (kept->len == 2 * limit)
        trim(kept, limit);
}

static bool overlaps(struct ppw_stretch window, int64_t a_ns, int64_t b_ns)
{
    return MAX(a_ns, b_ns) >= window.from_ns && MIN(a_ns, b_ns) < window.to_ns;
}

static void take_dependency(void *data, const struct ppw_dependency *dependency)
{
    const struct gathering *gathering = data;
    const uint32_t *lane_of = gathering->timeline->lane_of;
    struct ppw_ties *ties = gathering->ties;

    if (lane_of[dependency->waiter.location] == PPW_NO_ID)
        return;
    if (dependency->kind == PPW_DEPENDS_MESSAGE &&
        lane_of[dependency->cause.location] != PPW_NO_ID &&
        overlaps(ties->window, dependency->cause.time_ns, dependency->waiter.time_ns))
        keep(ties->messages, PPW_TIES_MAX_MESSAGES, ++ties->message_count, *dependency);
    if (dependency->wait_ns > 0 && overlaps(ties->window, dependency->start_ns,
                                            dependency->start_ns + dependency->wait_ns - 1))
        keep(ties->waits, PPW_TIES_MAX_WAITS, ++ties->wait_count, *dependency);
}

GArray *ppw_ties_path(const struct ppw_sync_scope *scope, GError **error)
{
    struct ppw_sync_scope whole = *scope;
    struct ppw_sync_report report = { 0 };

    whole.from_ns = PPW_TIME_MIN;
    whole.to_ns = PPW_TIME_MAX;
    return ppw_path_segments(&whole, PPW_NO_ID, PATH_SEGMENTS, &report, error);
}

/* Looks into the merged segments that the window touches, if they are few of the whole. */
static GArray *refine_path(const struct ppw_sync_scope *scope, GArray *path, GError **error)
{
    const struct ppw_path_segment *last = NULL;
    struct ppw_sync_scope part = *scope;
    struct ppw_sync_report report = { 0 };
    unsigned touched = 0, merged = 0;

    for (unsigned i = 0; i < path->len; i++) {
        const struct ppw_path_segment *segment = &g_array_index(path, struct ppw_path_segment, i);

        if (segment->to_ns > scope->from_ns && segment->from_ns < scope->to_ns) {
            last = segment;
            touched++;
            merged += segment->merged;
        }
    }
    if (merged == 0 || touched > path->len / 4)
        return g_array_ref(path);
    part.to_ns = last->to_ns;
    return ppw_path_segments(&part, last->location, PATH_SEGMENTS, &report, error);
}

struct ppw_ties *ppw_ties_new(const struct ppw_timeline *timeline,
                              const struct ppw_sync_scope *scope, GArray *path, bool sweep,
                              GError **error)
{
    struct ppw_ties *ties = g_new0(struct ppw_ties, 1);
    struct gathering gathering = { timeline, ties };
    struct ppw_sync_visitor visitor = { .dependency = take_dependency, .data = &gathering };

    ties->window = (struct ppw_stretch){ scope->from_ns, scope->to_ns };
    ties->messages = g_array_new(false, false, sizeof(struct ppw_dependency));
    ties->waits = g_array_new(false, false, sizeof(struct ppw_dependency));
    if ((sweep && !ppw_sync_sweep(scope, &visitor, &ties->report, error)) ||
        (path && !(ties->path = sweep ? refine_path(scope, path, error) : g_array_ref(path)))) {
        ppw_ties_free(ties);
        return NULL;
    }
    trim(ties->messages, PPW_TIES_MAX_MESSAGES);
    trim(ties->waits, PPW_TIES_MAX_WAITS);
    return ties;
}

void ppw_ties_free(struct ppw_ties *ties)
{
    if (!ties)
        return;
    g_array_unref(ties->messages);
    g_array_unref(ties->waits);
    g_clear_pointer(&ties->path, g_array_unref);
    g_free(ties);
}
