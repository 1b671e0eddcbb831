/* An index is the matcher's state at moments through the run, and all that is under way at one of
 * them. A window is swept from the moment before it to the moment after. */
#include "analyzer/sync/sweep.h"

#define MOST_BYTES (128u << 20)
#define MOST_UNMATCHED 100000
#define LEAST_STEPS 8192
#define STEPS_A_LOCATION 128 /* since each one's chunk is decoded for a window anyway */

struct checkpoint {
    int64_t time_ns;
    struct ppw_match_state state;
    struct ppw_bookmark *marks;
    size_t bytes;
};

/* What began before a checkpoint and is visited after it. */
struct crossing {
    int64_t from_ns, visited_ns;
    bool is_call;
    union {
        struct ppw_sync_call call;
        struct ppw_dependency dependency;
    };
};

struct ppw_sync_index {
    PPW_LIST(struct checkpoint) checkpoints;
    PPW_LIST(struct crossing) crossings;
    PPW_LIST(struct ppw_unmatched) unmatched;
    struct ppw_sync_report report;
    int64_t latest_ns; /* of a checkpoint */
    size_t bytes;      /* of the checkpoints */
    unsigned stride, pauses;
};

static void clear_checkpoint(struct checkpoint *checkpoint)
{
    ppw_match_state_clear(&checkpoint->state);
    g_free(checkpoint->marks);
}

/* How many checkpoints lie at or before a time. */
static size_t passed(const ppw_sync_index *index, int64_t time_ns)
{
    size_t low = 0;

    for (size_t high = index->checkpoints.count; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (index->checkpoints.items[middle].time_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void thin_out(ppw_sync_index *index)
{
    size_t kept = 0;

    for (size_t i = 0; i < index->checkpoints.count; i++) {
        struct checkpoint *checkpoint = &index->checkpoints.items[i];

        if (i % 2) {
            index->checkpoints.items[kept++] = *checkpoint;
        } else {
            index->bytes -= checkpoint->bytes;
            clear_checkpoint(checkpoint);
        }
    }
    index->checkpoints.count = kept;
    index->stride *= 2;
    kept = 0;
    for (size_t i = 0; i < index->crossings.count; i++) {
        const struct crossing *crossing = &index->crossings.items[i];

        if (passed(index, crossing->from_ns) < passed(index, crossing->visited_ns))
            index->crossings.items[kept++] = *crossing;
    }
    index->crossings.count = kept;
}

static void take_checkpoint(void *data, const struct ppw_sweep *sweep, int64_t time_ns)
{
    ppw_sync_index *index = data;
    uint32_t count = sweep->matcher.records->location_count;

    if (index->pauses++ == 0 || index->pauses % index->stride)
        return;
    if (index->bytes + index->crossings.count * sizeof(struct crossing) > MOST_BYTES)
        thin_out(index);

    struct checkpoint *checkpoint = PPW_APPEND(index->checkpoints);

    checkpoint->time_ns = index->latest_ns = time_ns;
    checkpoint->marks = g_new(struct ppw_bookmark, count);
    for (uint32_t i = 0; i < count; i++)
        checkpoint->marks[i] = ppw_sweep_bookmark(sweep, i);
    checkpoint->bytes =
        count * sizeof *checkpoint->marks +
        ppw_match_state_copy(&sweep->matcher, &sweep->matcher.state, &checkpoint->state);
    index->bytes += checkpoint->bytes;
}

static void keep_dependency(void *data, const struct ppw_dependency *dependency)
{
    ppw_sync_index *index = data;

    if (ppw_dependency_from_ns(dependency) >= index->latest_ns)
        return;

    struct crossing *crossing = PPW_APPEND(index->crossings);

    *crossing = (struct crossing){ ppw_dependency_from_ns(dependency),
                                   MAX(dependency->waiter.time_ns, dependency->cause.time_ns),
                                   false, .dependency = *dependency };
    crossing->dependency.blames = NULL;
}

static void keep_call(void *data, const struct ppw_sync_call *call)
{
    ppw_sync_index *index = data;

    if (call->start_ns < index->latest_ns)
        *PPW_APPEND(index->crossings) =
            (struct crossing){ call->start_ns, call->end_ns, true, .call = *call };
}

static void keep_unmatched(void *data, const struct ppw_unmatched *end)
{
    ppw_sync_index *index = data;

    if (index->unmatched.count < MOST_UNMATCHED)
        *PPW_APPEND(index->unmatched) = *end;
}

ppw_sync_index *ppw_sync_index_new(const struct ppw_sync_scope *scope, GError **error)
{
    g_autoptr(ppw_sync_index) index = g_new0(ppw_sync_index, 1);
    struct ppw_sync_scope whole = ppw_scope_of_whole_run(scope);
    int64_t locations = ppw_reader_records(scope->reader)->location_count;
    g_auto(ppw_sweep) sweep = {
        .scope = &whole,
        .matcher.visitor = { keep_dependency, keep_call, keep_unmatched, index, false },
        .pause = take_checkpoint,
        .pause_data = index,
        .pause_steps = MAX(LEAST_STEPS, STEPS_A_LOCATION * locations),
    };

    index->latest_ns = PPW_TIME_MIN;
    index->stride = 1;
    return ppw_sweep_run(&sweep, &index->report, error) ? g_steal_pointer(&index) : NULL;
}

void ppw_sync_index_free(ppw_sync_index *index)
{
    if (!index)
        return;
    for (size_t i = 0; i < index->checkpoints.count; i++)
        clear_checkpoint(&index->checkpoints.items[i]);
    g_free(index->checkpoints.items);
    g_free(index->crossings.items);
    g_free(index->unmatched.items);
    g_free(index);
}

const struct ppw_bookmark *ppw_index_resume(struct ppw_sweep *sweep)
{
    const ppw_sync_index *index = sweep->scope->index;
    size_t before = passed(index, sweep->scope->from_ns),
           after = passed(index, sweep->scope->to_ns);
    struct ppw_matcher *matcher = &sweep->matcher;

    sweep->unmatched = matcher->visitor.unmatched;
    matcher->visitor.unmatched = NULL;
    if (after < index->checkpoints.count)
        sweep->stop_ns = index->checkpoints.items[after].time_ns;
    if (!before)
        return NULL;

    const struct checkpoint *checkpoint = &index->checkpoints.items[before - 1];

    sweep->begin_ns = checkpoint->time_ns;
    ppw_match_state_clear(&matcher->state);
    ppw_match_state_copy(matcher, &checkpoint->state, &matcher->state);
    if (index->report.first_break_ns < checkpoint->time_ns)
        matcher->report.broken_nodes = index->report.broken_nodes;
    return checkpoint->marks;
}

static void visit_crossing(struct ppw_matcher *matcher, const struct crossing *crossing)
{
    const struct ppw_dependency *dependency = &crossing->dependency;

    if (crossing->is_call) {
        if (matcher->visitor.call)
            matcher->visitor.call(matcher->visitor.data, &crossing->call);
        return;
    }
    ppw_visit_dependency(matcher, dependency);
    if (matcher->hooks.held_up && dependency->wait_ns)
        matcher->hooks.held_up(matcher->hooks.data, dependency->waiter.location,
                               dependency->start_ns, dependency->cause);
}

void ppw_index_conclude(struct ppw_sweep *sweep)
{
    const ppw_sync_index *index = sweep->scope->index;
    struct ppw_matcher *matcher = &sweep->matcher;

    for (size_t i = 0; i < index->crossings.count; i++)
        if (index->crossings.items[i].visited_ns >= sweep->stop_ns &&
            index->crossings.items[i].from_ns < matcher->to_ns)
            visit_crossing(matcher, &index->crossings.items[i]);
    for (size_t i = 0; sweep->unmatched && i < index->unmatched.count; i++)
        if (index->unmatched.items[i].at.time_ns >= matcher->from_ns &&
            index->unmatched.items[i].at.time_ns < matcher->to_ns)
            sweep->unmatched(matcher->visitor.data, &index->unmatched.items[i]);
    matcher->report = index->report;
}
