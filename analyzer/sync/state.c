/* The matcher's state: setting it up, copying it, and what lost events do to it. */
#include "analyzer/sync/matcher.h"

#define MAX_SPARE_NODES (1u << 20) /* numbers beyond the locations, of nodes that are missing */

static bool has_recorders_region(const struct ppw_records *records, const char *name)
{
    for (uint32_t i = 0; i < records->region_count; i++)
        if (records->regions[i].class == PPW_CLASS_RECORDER &&
            g_str_equal(records->regions[i].name, name))
            return true;
    return false;
}

static void break_node(struct ppw_matcher *matcher, uint32_t node)
{
    if (!ppw_node_is_broken(matcher, node)) {
        matcher->state.nodes[node].is_broken = true;
        matcher->state.broken_nodes++;
    }
}

static void note_break(struct ppw_matcher *matcher, const struct ppw_party *party, int64_t time_ns)
{
    struct ppw_sync_report *report = &matcher->report;

    if (!ppw_node_is_broken(matcher, party->node)) {
        report->first_break_ns = report->broken_nodes ? report->first_break_ns : time_ns;
        report->broken_nodes++;
    }
    break_node(matcher, party->node);
    break_node(matcher, party->address);
}

void ppw_matcher_break(struct ppw_matcher *matcher, int64_t time_ns)
{
    note_break(matcher, matcher->party, time_ns);
    matcher->state.processes[matcher->party->process].is_broken = true;
}

bool ppw_group_is_broken(struct ppw_matcher *matcher, uint32_t id)
{
    const struct ppw_group *group = &matcher->records->groups[id];
    uint32_t *check = &matcher->group_checks[id];

    if (*check == PPW_NO_ID || *check == 1 + matcher->state.broken_nodes)
        return *check == PPW_NO_ID;
    *check = 1 + matcher->state.broken_nodes;
    for (uint32_t i = 0; i < (id ? group->node_count : matcher->world_size); i++)
        if (ppw_node_is_broken(matcher, id ? group->nodes[i] : i))
            *check = PPW_NO_ID;
    return *check == PPW_NO_ID;
}

static void place_parties(struct ppw_matcher *matcher)
{
    const struct ppw_records *records = matcher->records;
    struct ppw_match_state *state = &matcher->state;
    uint32_t most = records->location_count + MAX_SPARE_NODES;
    uint32_t ranks = MIN(ppw_reader_number(matcher->decoding->reader, PPW_FACT_WORLD_SIZE), most);

    state->parties = g_new0(struct ppw_party, records->location_count);
    for (uint32_t i = 0; i < records->location_count; i++) {
        const struct ppw_location *location = &records->locations[i];
        int32_t rank = records->processes[location->process].rank;
        struct ppw_party *party = &state->parties[i];

        party->node = MIN(location->node, most);
        party->process = location->process;
        /* In a run of one process its threads are the nodes, but a message still names the rank. */
        party->address =
            records->process_count == 1 && rank >= 0 ? MIN((uint32_t)rank, most) : party->node;
        party->last_poll = PPW_NO_ID;
        matcher->node_count = MAX(matcher->node_count, 1 + MAX(party->node, party->address));
        if (rank >= 0)
            ranks = MAX(ranks, 1 + party->address);
    }
    matcher->world_size = ranks ? ranks : matcher->node_count;
    state->nodes = g_new(struct ppw_node_state, matcher->node_count);
    for (uint32_t i = 0; i < matcher->node_count; i++)
        state->nodes[i] = (struct ppw_node_state){ .is_broken = true };
    for (uint32_t i = 0; i < records->location_count; i++) {
        state->nodes[state->parties[i].node].is_broken = false;
        state->nodes[state->parties[i].address].is_broken = false;
    }
    state->processes = g_new0(struct ppw_process_state, records->process_count);
}

/* What a slice lacks was not lost by the program, and is no fault of its. */
static void heed_slice(struct ppw_matcher *matcher)
{
    const struct ppw_records *records = matcher->records;
    bool lacks_threads = ppw_has_notice(records, PPW_NOTICE_SLICE_OF_THREADS);

    matcher->has_cut_ends = ppw_has_notice(records, PPW_NOTICE_SLICE_OF_TIME);
    matcher->report.broken_nodes +=
        lacks_threads || ppw_has_notice(records, PPW_NOTICE_SLICE_OF_NODES);
    for (uint32_t i = 0; lacks_threads && i < records->process_count; i++)
        matcher->state.processes[i].is_broken = true;
}

/* A ring drops the first events, and a full disk may leave a thread none. Triggers leave gaps,
 * which spoil counting as a ring does, and so do losses whose place an export has not kept. */
static bool find_starts(struct ppw_matcher *matcher, int64_t *first_ns, GError **error)
{
    const struct ppw_records *records = matcher->records;
    bool is_ring = ppw_has_notice(records, "trace_ring") ||
                   ppw_has_notice(records, "exported_losses") ||
                   has_recorders_region(records, PPW_UNTRACED_REGION);

    for (uint32_t i = 0; i < records->location_count; i++) {
        const struct ppw_location *location = &records->locations[i];
        struct ppw_party *party = &matcher->state.parties[i];
        int64_t start_ns = location->start_ns, end_ns = 0;

        if ((is_ring || !records->summary.complete) &&
            !ppw_events_span(matcher->decoding->reader, i, &start_ns, &end_ns, error))
            return false;
        first_ns[i] = party->done_ns = party->busy_ns = MAX(location->start_ns, start_ns);
        if (is_ring)
            matcher->whole_ns =
                MAX(matcher->whole_ns, start_ns > location->start_ns ? start_ns : 0);
        else if (end_ns == PPW_UNKNOWN && location->events)
            matcher->state.processes[party->process].is_broken = true;
        if (is_ring || matcher->state.processes[party->process].is_broken)
            note_break(matcher, party, 0);
    }
    return true;
}

bool ppw_matcher_init(struct ppw_matcher *matcher, const struct ppw_decoding *decoding,
                      int64_t *first_ns, GError **error)
{
    const struct ppw_records *records = matcher->records = decoding->records;

    matcher->decoding = decoding;
    matcher->whole_ns = PPW_TIME_MIN;
    matcher->group_checks = g_new0(uint32_t, records->group_count);
    matcher->gains = g_new0(double, (size_t)records->location_count * matcher->replay_count);
    matcher->ready = g_new0(double, matcher->replay_count);
    matcher->unlocked = g_new0(double, matcher->replay_count);
    matcher->replays_by_region = g_new0(uint64_t, MAX(records->region_count, 1));
    for (uint32_t i = 0; i < matcher->replay_count; i++)
        if (matcher->replays[i].region != PPW_NO_ID)
            matcher->replays_by_region[matcher->replays[i].region] |= UINT64_C(1) << i;
    matcher->report.has_pauses = has_recorders_region(records, "(paused)");
    if (matcher->visitor.blame)
        matcher->histories = ppw_histories_new(records);
    ppw_map3_init(&matcher->state.map);
    *PPW_APPEND(matcher->state.ties) = (struct ppw_tie){ 0 };
    place_parties(matcher);
    heed_slice(matcher);
    return find_starts(matcher, first_ns, error);
}

void ppw_matcher_clear(struct ppw_matcher *matcher)
{
    ppw_match_state_clear(&matcher->state);
    ppw_histories_free(matcher->histories);
    g_free(matcher->group_checks);
    g_free(matcher->replays_by_region);
    g_free(matcher->gains);
    g_free(matcher->clocks);
    g_free(matcher->ready);
    g_free(matcher->unlocked);
    g_free(matcher->found.items);
}

void ppw_ties_grow(struct ppw_matcher *matcher)
{
    struct ppw_match_state *state = &matcher->state;

    state->free_tie = state->ties.count;
    *PPW_APPEND(state->ties) = (struct ppw_tie){ 0 };
    if (matcher->replay_count && matcher->clock_capacity < state->ties.capacity) {
        matcher->clock_capacity = state->ties.capacity;
        matcher->clocks =
            g_renew(double, matcher->clocks, 2 * matcher->clock_capacity * matcher->replay_count);
    }
}

static void *copy(const void *items, size_t count, size_t size, size_t *total)
{
    *total += count * size;
    return g_memdup2(items, count * size);
}

size_t ppw_match_state_copy(const struct ppw_matcher *matcher, const struct ppw_match_state *from,
                            struct ppw_match_state *to)
{
    const struct ppw_records *records = matcher->records;
    size_t total = 0;

    *to = *from;
    to->map.entries = copy(from->map.entries, from->map.mask + 1, sizeof *to->map.entries, &total);
    to->ties.items = copy(from->ties.items, from->ties.count, sizeof *to->ties.items, &total);
    to->ties.capacity = from->ties.count;
    to->parties = copy(from->parties, records->location_count, sizeof *to->parties, &total);
    to->nodes = copy(from->nodes, matcher->node_count, sizeof *to->nodes, &total);
    to->processes = copy(from->processes, records->process_count, sizeof *to->processes, &total);
    return total;
}

void ppw_match_state_clear(struct ppw_match_state *state)
{
    ppw_map3_clear(&state->map);
    g_free(state->ties.items);
    g_free(state->parties);
    g_free(state->nodes);
    g_free(state->processes);
}
