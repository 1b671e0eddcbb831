/* Counts both ends of all that is matched by counting, and remembers what is still open. */
#include "analyzer/views/slice/edge.h"

#include "analyzer/sync/map.h"

enum key {
    MESSAGES = 1, /* sends less receives */
    WORDS,        /* likewise */
    OWN_TURN,     /* collectives that a member has made in a set */
    LAST_TURN,    /* the most that any member has */
    REQUEST,      /* 1 more than the place among the location's `started` */
};

struct memo {
    uint64_t args[PPW_TRANSFER_ARGS];
    size_t depth;
    uint8_t kind, arg_count;
};

typedef PPW_LIST(struct memo) memos;

struct state {
    PPW_LIST(uint64_t) stack; /* of sites */
    memos held;               /* what the open calls of a runtime have done so far */
    memos started;            /* requests in order; one that has ended is of kind LEAVE */
    size_t ended;
    memos teams;
    PPW_LIST(uint64_t) inherited;
    size_t skipped;
    uint64_t loss; /* 1 more than the cause of a gap, after which counts mean nothing */
};

struct ppw_edge {
    ppw_reader *reader;
    const struct ppw_records *records;
    GCancellable *cancellable;
    struct ppw_map3 counts;
    struct state *states;
    GHashTable *paths; /* of files, by process and number, until the slice has named them */
    char *path;
    uint64_t args[PPW_TRANSFER_ARGS];
};

ppw_edge *ppw_edge_new(ppw_reader *reader, GCancellable *cancellable)
{
    ppw_edge *edge = g_new0(ppw_edge, 1);

    edge->reader = reader;
    edge->records = ppw_reader_records_with_streams(reader);
    edge->cancellable = cancellable;
    edge->states = g_new0(struct state, edge->records->location_count);
    edge->paths = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
    ppw_map3_init(&edge->counts);
    return edge;
}

void ppw_edge_free(ppw_edge *edge)
{
    for (uint32_t i = 0; i < edge->records->location_count; i++) {
        g_free(edge->states[i].stack.items);
        g_free(edge->states[i].held.items);
        g_free(edge->states[i].started.items);
        g_free(edge->states[i].teams.items);
        g_free(edge->states[i].inherited.items);
    }
    g_free(edge->states);
    g_hash_table_unref(edge->paths);
    g_free(edge->path);
    ppw_map3_clear(&edge->counts);
    g_free(edge);
}

static struct memo memo_of(const struct ppw_event *event, size_t depth)
{
    struct memo memo = { .depth = depth,
                         .kind = event->kind,
                         .arg_count = MIN(event->arg_count, PPW_TRANSFER_ARGS) };

    for (unsigned i = 0; i < memo.arg_count; i++)
        memo.args[i] = event->args[i];
    return memo;
}

/* 1 for the end that gives, -1 for the one that takes, and 0 for any other transfer. */
static int direction(uint64_t kind)
{
    return (kind == PPW_TRANSFER_SEND || kind == PPW_TRANSFER_NOTIFY) -
           (kind == PPW_TRANSFER_RECEIVE || kind == PPW_TRANSFER_HEED);
}

static struct ppw_key3 channel(const ppw_edge *edge, uint32_t location, const uint64_t *args)
{
    const struct ppw_location *own = &edge->records->locations[location];
    int32_t rank = edge->records->processes[own->process].rank;
    uint32_t address = edge->records->process_count == 1 && rank >= 0 ? (uint32_t)rank : own->node;
    uint32_t peer = args[PPW_TRANSFER_ARG_PEER];
    uint64_t kind = args[PPW_TRANSFER_ARG_KIND];

    return (struct ppw_key3){ direction(kind) > 0 ? ppw_pair(address, peer)
                                                  : ppw_pair(peer, address),
                              args[PPW_TRANSFER_ARG_TAG], args[PPW_TRANSFER_ARG_GROUP],
                              kind <= PPW_TRANSFER_RECEIVE ? MESSAGES : WORDS };
}

static void add_to_channel(ppw_edge *edge, struct ppw_key3 key, int change)
{
    struct ppw_entry *entry = ppw_map3_get(&edge->counts, key);

    if ((entry->value += (uint32_t)change) == 0)
        ppw_map3_remove(&edge->counts, entry);
}

/* Among nodes a set is a group. Among threads it is a barrier or team of their process. */
static struct ppw_key3 turn_key(const ppw_edge *edge, uint32_t location, const uint64_t *args,
                                enum key key)
{
    const struct ppw_location *own = &edge->records->locations[location];
    const memos *teams = &edge->states[location].teams;
    uint64_t kind = args[PPW_COLLECTIVE_ARG_KIND];
    uint64_t team = teams->count ? teams->items[teams->count - 1].args[1] : 0;

    if (kind < PPW_COLLECTIVE_THREAD_BARRIER)
        return (struct ppw_key3){ 0, args[PPW_COLLECTIVE_ARG_GROUP],
                                  key == OWN_TURN ? own->node : 0, key };
    return (struct ppw_key3){ ppw_pair(kind, own->process),
                              kind == PPW_COLLECTIVE_TEAM_BARRIER
                                  ? team
                                  : args[PPW_COLLECTIVE_ARG_REQUEST],
                              key == OWN_TURN ? location : 0, key };
}

static struct ppw_key3 request_key(uint32_t location, const struct memo *memo)
{
    return (struct ppw_key3){ memo->args[PPW_TRANSFER_ARG_REQUEST], 0, location, REQUEST };
}

static void start_request(ppw_edge *edge, uint32_t location, const struct memo *memo)
{
    memos *started = &edge->states[location].started;

    *PPW_APPEND(*started) = *memo;
    ppw_map3_get(&edge->counts, request_key(location, memo))->value = started->count;
}

static void end_request(ppw_edge *edge, uint32_t location, const struct memo *end)
{
    struct state *state = &edge->states[location];
    uint32_t place = ppw_map3_take(&edge->counts, request_key(location, end));
    struct memo *start = place ? &state->started.items[place - 1] : NULL;
    size_t count = state->started.count;

    if (!start)
        return;
    if (end->args[0] == PPW_TRANSFER_CANCEL && start->args[0] == PPW_TRANSFER_SEND)
        add_to_channel(edge, channel(edge, location, start->args), -1);
    start->kind = PPW_EVENT_LEAVE;
    if (2 * ++state->ended < count)
        return;
    state->started.count = state->ended = 0;
    for (size_t i = 0; i < count; i++)
        if (state->started.items[i].kind != PPW_EVENT_LEAVE)
            start_request(edge, location, &state->started.items[i]);
}

/* It lies wholly before the slice. */
static void settle(ppw_edge *edge, uint32_t location, const struct memo *memo)
{
    uint64_t kind = memo->args[0];

    if (memo->kind == PPW_EVENT_COLLECTIVE) {
        uint32_t own =
            ++ppw_map3_get(&edge->counts, turn_key(edge, location, memo->args, OWN_TURN))->value;
        struct ppw_entry *last =
            ppw_map3_get(&edge->counts, turn_key(edge, location, memo->args, LAST_TURN));

        last->value = MAX(last->value, own);
        return;
    }
    if (direction(kind))
        add_to_channel(edge, channel(edge, location, memo->args), direction(kind));
    if (!memo->args[PPW_TRANSFER_ARG_REQUEST])
        return;
    if (kind == PPW_TRANSFER_SEND || kind == PPW_TRANSFER_POST)
        start_request(edge, location, memo);
    else
        end_request(edge, location, memo);
}

static void close_frame(ppw_edge *edge, uint32_t location)
{
    struct state *state = &edge->states[location];
    size_t first = state->held.count;

    while (first && state->held.items[first - 1].depth == state->stack.count)
        first--;
    for (size_t i = first; i < state->held.count; i++)
        settle(edge, location, &state->held.items[i]);
    state->held.count = first;
    if (--state->stack.count == 0)
        state->inherited.count = 0;
}

static void end_team(ppw_edge *edge, uint32_t location)
{
    static const uint64_t barrier[PPW_TRANSFER_ARGS] = { PPW_COLLECTIVE_TEAM_BARRIER };

    ppw_map3_take(&edge->counts, turn_key(edge, location, barrier, OWN_TURN));
    ppw_map3_take(&edge->counts, turn_key(edge, location, barrier, LAST_TURN));
    edge->states[location].teams.count--;
}

static bool is_in_runtime(const ppw_edge *edge, const struct state *state)
{
    const struct ppw_records *records = edge->records;

    return state->stack.count &&
           records->regions[records->sites[state->stack.items[state->stack.count - 1]].region].class
               != PPW_CLASS_COMPUTE;
}

static uint64_t file_key(const ppw_edge *edge, uint32_t location, const struct ppw_event *event)
{
    return ppw_pair(edge->records->locations[location].process, ppw_event_arg(event, 0));
}

static void take_other(ppw_edge *edge, uint32_t location, const struct ppw_event *event)
{
    struct state *state = &edge->states[location];
    struct memo memo = memo_of(event, state->stack.count);
    bool is_counted = event->kind == PPW_EVENT_TRANSFER || event->kind == PPW_EVENT_COLLECTIVE;

    if (is_counted && is_in_runtime(edge, state)) {
        *PPW_APPEND(state->held) = memo;
    } else if (is_counted) {
        settle(edge, location, &memo);
    } else if (event->kind == PPW_EVENT_BEGIN && memo.args[0] == PPW_SUBJECT_TEAM) {
        *PPW_APPEND(state->teams) = memo;
    } else if (event->kind == PPW_EVENT_END && memo.args[0] == PPW_SUBJECT_TEAM &&
               state->teams.count) {
        end_team(edge, location);
    } else if (event->kind == PPW_EVENT_INHERIT && !state->stack.count) {
        state->inherited.count = 0;
        for (unsigned i = 0; i < event->arg_count; i++)
            *PPW_APPEND(state->inherited) = event->args[i];
    } else if (event->kind == PPW_EVENT_IO && event->text) {
        g_hash_table_insert(
            edge->paths,
            g_memdup2(&(uint64_t){ file_key(edge, location, event) }, sizeof(uint64_t)),
            g_strdup(event->text));
    } else if (event->kind == PPW_EVENT_LOSS && memo.args[0] != PPW_LOSS_REENTRY) {
        state->loss = 1 + memo.args[0];
    }
}

bool ppw_edge_read(ppw_edge *edge, uint32_t location, int64_t start_ns, GError **error)
{
    struct state *state = &edge->states[location];
    bool is_alone = edge->records->location_count == 1 && !edge->records->file_use_count;
    g_autoptr(ppw_events) events = ppw_events_open(
        edge->reader, location, is_alone ? start_ns : PPW_TIME_MIN, start_ns + 1, error);
    const struct ppw_event *batch;
    size_t depth = 0;
    int count;

    if (!events)
        return false;
    for (const struct ppw_frame *frame = ppw_events_opening_stack(events, &depth); depth--; frame++)
        *PPW_APPEND(state->stack) = frame->site;
    while ((count = ppw_events_next(events, &batch, error)) > 0) {
        for (const struct ppw_event *event = batch; event < batch + count; event++) {
            if (event->time_ns == start_ns && event->kind > PPW_EVENT_SUSPEND)
                return true;
            state->skipped += event->time_ns == start_ns;
            if (event->inferred && !state->loss)
                state->loss = 1 + PPW_LOSS_DISK;
            if (event->kind == PPW_EVENT_ENTER || event->kind == PPW_EVENT_RESUME)
                *PPW_APPEND(state->stack) = event->site;
            else if (event->kind <= PPW_EVENT_SUSPEND)
                close_frame(edge, location);
            else
                take_other(edge, location, event);
        }
        if (g_cancellable_set_error_if_cancelled(edge->cancellable, error))
            return false;
    }
    return count == 0;
}

static void append(GArray *events, uint8_t kind, const uint64_t *args, size_t count)
{
    g_array_append_vals(
        events,
        &(struct ppw_event){
            .kind = kind, .site = PPW_NO_ID, .inferred = true, .args = args, .arg_count = count },
        1);
}

static void append_memo(GArray *events, const struct memo *memo)
{
    append(events, memo->kind, memo->args, memo->arg_count);
}

GArray *ppw_edge_opening(const ppw_edge *edge, uint32_t location, size_t *skipped)
{
    static const uint64_t causes[] = { PPW_LOSS_DISK, PPW_LOSS_BUDGET, PPW_LOSS_RING };
    const struct state *state = &edge->states[location];
    GArray *events = g_array_new(false, false, sizeof(struct ppw_event));
    size_t held = 0;

    *skipped = state->skipped;
    if (state->loss)
        append(events, PPW_EVENT_LOSS,
               &causes[state->loss <= G_N_ELEMENTS(causes) ? state->loss - 1 : 0], 1);
    for (size_t i = 0; i < state->teams.count; i++)
        append_memo(events, &state->teams.items[i]);
    /* Receives take their turns in the order of their posts. */
    for (const struct memo *memo = state->started.items;
         memo < state->started.items + state->started.count; memo++)
        if (memo->kind == PPW_EVENT_TRANSFER && memo->args[0] == PPW_TRANSFER_POST)
            append_memo(events, memo);
    if (state->inherited.count)
        append(events, PPW_EVENT_INHERIT, state->inherited.items, state->inherited.count);
    for (size_t depth = 1; depth <= state->stack.count; depth++) {
        append(events, PPW_EVENT_RESUME, &state->stack.items[depth - 1], 1);
        for (; held < state->held.count && state->held.items[held].depth == depth; held++)
            append_memo(events, &state->held.items[held]);
    }
    return events;
}

static bool keeps_transfer(ppw_edge *edge, uint32_t location, struct ppw_event *event)
{
    struct memo memo = memo_of(event, 0);
    int way = direction(memo.args[0]);
    struct ppw_key3 key = channel(edge, location, memo.args);
    const struct ppw_entry *ahead = way ? ppw_map3_find(&edge->counts, key) : NULL;

    if (!ahead || ((int32_t)ahead->value > 0) == (way > 0))
        return true;
    add_to_channel(edge, key, way);
    if (memo.args[0] != PPW_TRANSFER_RECEIVE || !memo.args[PPW_TRANSFER_ARG_REQUEST])
        return false;
    /* Its post is in the slice, and must end without taking a turn. */
    memcpy(edge->args, memo.args, sizeof memo.args);
    edge->args[0] = PPW_TRANSFER_COMPLETE;
    event->args = edge->args;
    event->arg_count = memo.arg_count;
    return true;
}

static bool keeps_collective(ppw_edge *edge, uint32_t location, const struct ppw_event *event)
{
    struct memo memo = memo_of(event, 0);
    const struct ppw_entry *found =
        ppw_map3_find(&edge->counts, turn_key(edge, location, memo.args, LAST_TURN));
    uint32_t last = found ? found->value : 0;

    /* Threads may join and leave a barrier's set, and only a call under way can be behind. */
    if (!last || (memo.args[0] >= PPW_COLLECTIVE_THREAD_BARRIER && !event->inferred))
        return true;

    struct ppw_entry *own =
        ppw_map3_get(&edge->counts, turn_key(edge, location, memo.args, OWN_TURN));
    bool is_behind = own->value < last;

    own->value += is_behind;
    return !is_behind;
}

bool ppw_edge_keeps(ppw_edge *edge, uint32_t location, struct ppw_event *event)
{
    if (event->kind == PPW_EVENT_TRANSFER)
        return keeps_transfer(edge, location, event);
    if (event->kind == PPW_EVENT_COLLECTIVE)
        return keeps_collective(edge, location, event);
    if (event->kind == PPW_EVENT_IO) {
        g_autofree void *key = NULL;

        g_clear_pointer(&edge->path, g_free);
        if (g_hash_table_steal_extended(edge->paths, &(uint64_t){ file_key(edge, location, event) },
                                        &key, (void **)&edge->path) &&
            !event->text)
            event->text = edge->path;
    }
    return true;
}
