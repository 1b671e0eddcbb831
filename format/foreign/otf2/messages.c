/* Messages, collectives and one-sided operations. */
#include "format/foreign/otf2/reading.h"

#define NO_PEER "transfers without a known peer"

struct ppw_otf2_messages {
    /* Requests' ids only grow, and so do not compress. Where one thread has them all, each gets the
     * number of one that has ended. */
    GHashTable *numbers;
    GArray *free_numbers;
    uint32_t most_numbers;
    /* Only the end of a non-blocking collective says what it is, so a second stream runs ahead. */
    ppw_otf2_stream *scout;
    GHashTable *ends;    /* by request: a queue of the records that the scout has passed */
    GHashTable *started; /* requests */
    uint64_t lock;       /* that the call at hand has asked for */
    int64_t lock_call_ns;
};

static void free_ends(void *queue)
{
    g_queue_free_full(queue, g_free);
}

static struct ppw_otf2_messages *messages_of(struct ppw_otf2_lane *lane)
{
    if (G_UNLIKELY(!lane->messages)) {
        lane->messages = g_new(struct ppw_otf2_messages, 1);
        *lane->messages = (struct ppw_otf2_messages){
            .numbers = ppw_otf2_table_new(NULL),
            .free_numbers = g_array_new(false, false, sizeof(uint32_t)),
            .ends = ppw_otf2_table_new(free_ends),
            .started = ppw_otf2_table_new(NULL),
            .lock_call_ns = PPW_UNKNOWN,
        };
    }
    return lane->messages;
}

void ppw_otf2_end_messages(struct ppw_otf2_lane *lane)
{
    struct ppw_otf2_messages *messages = lane->messages;

    if (!messages)
        return;
    g_hash_table_unref(messages->numbers);
    g_array_unref(messages->free_numbers);
    g_clear_pointer(&messages->scout, ppw_otf2_stream_close);
    g_hash_table_unref(messages->ends);
    g_hash_table_unref(messages->started);
    g_free(messages);
}

static uint64_t number_request(struct ppw_otf2_lane *lane, uint64_t id, bool ends)
{
    if (!id || lane->crew->threads > 1 || lane->run->archive->is_own)
        return id;

    struct ppw_otf2_messages *messages = messages_of(lane);
    GArray *spare = messages->free_numbers;
    uint32_t number = (ends ? ppw_otf2_take_number : ppw_otf2_find_number)(messages->numbers, id);

    if (!number)
        number =
            spare->len ? g_array_index(spare, uint32_t, --spare->len) : ++messages->most_numbers;
    if (ends)
        g_array_append_val(spare, number);
    else
        ppw_otf2_keep_number(messages->numbers, id, number);
    return number;
}

static void take_request(struct ppw_otf2_lane *lane, ppw_otf2_record *record)
{
    bool is_post = record->op == PPW_TRANSFER_POST;

    lane->run->open_receives += is_post - (record->op == PPW_TRANSFER_CANCEL);
    PPW_OTF2_EMIT(lane, PPW_EVENT_TRANSFER, record->op, 0, 0, 0, 0,
                  number_request(lane, record->id, !is_post));
}

static void take_transfer(struct ppw_otf2_lane *lane, ppw_otf2_record *record,
                          struct ppw_otf2_circle *circle)
{
    bool is_receive = record->op == PPW_TRANSFER_RECEIVE;
    uint32_t peer = record->op == PPW_TRANSFER_AWAIT ? lane->location->address
                    : circle                         ? ppw_otf2_peer(lane, circle, record->peer)
                                                     : PPW_NO_ID;

    if (peer == PPW_NO_ID) {
        ppw_otf2_skip(lane->run, NO_PEER);
        if (is_receive && record->id)
            take_request(lane, &(ppw_otf2_record){ .op = PPW_TRANSFER_CANCEL, .id = record->id });
        return;
    }

    uint64_t args[] = { record->op,
                        peer,
                        record->bytes,
                        circle ? circle->group : 0,
                        record->key ? record->key : record->tag,
                        number_request(lane, record->id, is_receive) };

    lane->run->open_receives -= is_receive && record->id;
    ppw_otf2_emit(lane, PPW_EVENT_TRANSFER, args, G_N_ELEMENTS(args) - !record->id, NULL);
}

/* PPW_NO_ID for one in which nobody need wait. */
static uint32_t pattern_of(const struct ppw_otf2_lane *lane, ppw_otf2_record *record)
{
    if (record->variant || ppw_otf2_deed_at(lane) == PPW_OTF2_MEETS_NEIGHBOURS)
        return PPW_COLLECTIVE_NEIGHBOURS;
    switch (record->op) {
    case OTF2_COLLECTIVE_OP_BARRIER:
        return PPW_COLLECTIVE_BARRIER;
    case OTF2_COLLECTIVE_OP_BCAST:
    case OTF2_COLLECTIVE_OP_SCATTER:
    case OTF2_COLLECTIVE_OP_SCATTERV:
        return PPW_COLLECTIVE_ONE_TO_ALL;
    case OTF2_COLLECTIVE_OP_GATHER:
    case OTF2_COLLECTIVE_OP_GATHERV:
    case OTF2_COLLECTIVE_OP_REDUCE:
        return PPW_COLLECTIVE_ALL_TO_ONE;
    case OTF2_COLLECTIVE_OP_SCAN:
    case OTF2_COLLECTIVE_OP_EXSCAN:
        return PPW_COLLECTIVE_SCAN;
    case OTF2_COLLECTIVE_OP_ALLGATHER ... OTF2_COLLECTIVE_OP_ALLREDUCE:
    case OTF2_COLLECTIVE_OP_REDUCE_SCATTER:
    case OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK:
        return PPW_COLLECTIVE_ALL_TO_ALL;
    case OTF2_COLLECTIVE_OP_CREATE_HANDLE:
    case OTF2_COLLECTIVE_OP_CREATE_HANDLE_AND_ALLOCATE:
        return ppw_otf2_deed_at(lane) == PPW_OTF2_STARTS_UP ? PPW_NO_ID : PPW_COLLECTIVE_BARRIER;
    default:
        return record->tag & OTF2_RMA_SYNC_LEVEL_PROCESS ? PPW_COLLECTIVE_BARRIER : PPW_NO_ID;
    }
}

static void note_barrier(struct ppw_otf2_lane *lane)
{
    if (lane->crew->barriers == PPW_OTF2_BARRIERS || !lane->depth ||
        lane->location != lane->crew->locations->pdata[0])
        return;

    struct ppw_otf2_barrier *barrier = &lane->run->barriers[lane->crew->barriers++];

    barrier->last_in_ns = MAX(barrier->last_in_ns, lane->stack[lane->depth - 1].enter_ns);
    if (!barrier->ranks++ || lane->now_ns < barrier->first_out_ns)
        barrier->first_out_ns = lane->now_ns;
}

static void add_collective(struct ppw_otf2_lane *lane, ppw_otf2_record *record,
                           struct ppw_otf2_circle *circle, uint64_t request)
{
    uint32_t pattern = pattern_of(lane, record);

    if (!circle) {
        ppw_otf2_skip(lane->run, "collectives of undefined communicators");
    } else if (circle->first_side < circle->count) {
        ppw_otf2_skip(lane->run, "collectives of intercommunicators");
    } else if (pattern == PPW_NO_ID) {
        ppw_otf2_skip(lane->run, "lifetimes of communicators and windows");
    } else if (!circle->is_self) {
        bool has_root =
            pattern == PPW_COLLECTIVE_ONE_TO_ALL || pattern == PPW_COLLECTIVE_ALL_TO_ONE;
        uint32_t root = has_root ? ppw_otf2_peer(lane, circle, record->peer) : PPW_NO_ID;

        if (record->kind == PPW_OTF2_COLLECTIVE && !circle->group && !record->id &&
            (record->op == OTF2_COLLECTIVE_OP_BARRIER ||
             (record->op == OTF2_COLLECTIVE_OP_ALLREDUCE && record->bytes)))
            note_barrier(lane);
        PPW_OTF2_EMIT(lane, PPW_EVENT_COLLECTIVE, pattern, circle->group, (uint32_t)(root + 1),
                      record->bytes, record->received, request);
    }
}

/* A new copy of the record that ends it, or NULL. */
static struct ppw_otf2_record *find_end(struct ppw_otf2_lane *lane, ppw_otf2_record *start)
{
    struct ppw_otf2_messages *messages = messages_of(lane);

    if (!messages->scout)
        messages->scout =
            ppw_otf2_stream_open(lane->run->archive, lane->location->id, PPW_OTF2_KIND(COLLECTIVE));
    for (;;) {
        GQueue *queue = ppw_otf2_find(messages->ends, start->id);
        g_autofree struct ppw_otf2_record *end = queue ? g_queue_pop_head(queue) : NULL;
        ppw_otf2_record *next = end ? NULL : ppw_otf2_stream_step(messages->scout);

        if (queue && !queue->length)
            g_hash_table_remove(messages->ends, GSIZE_TO_POINTER(start->id));
        if (end ? end->ticks >= start->ticks : !next)
            return g_steal_pointer(&end);
        if (next && next->id) {
            if (!(queue = ppw_otf2_find(messages->ends, next->id)))
                queue = ppw_otf2_keep(messages->ends, next->id, g_queue_new());
            g_queue_push_tail(queue, g_memdup2(next, sizeof *next));
        }
    }
}

static void start_collective(struct ppw_otf2_lane *lane, ppw_otf2_record *record)
{
    g_autofree struct ppw_otf2_record *end = find_end(lane, record);

    if (!end) {
        ppw_otf2_skip(lane->run, "starts of collectives that their thread does not complete");
        return;
    }
    ppw_otf2_keep_number(lane->messages->started, record->id, 1);
    add_collective(lane, end, ppw_otf2_circle(lane->run, end->ref),
                   number_request(lane, record->id, false));
}

/* One that another thread started counts as blocking, which keeps the ranks' turns in step. */
static void end_collective(struct ppw_otf2_lane *lane, ppw_otf2_record *record,
                           struct ppw_otf2_circle *circle)
{
    if (record->id && ppw_otf2_take_number(messages_of(lane)->started, record->id))
        take_request(lane, &(ppw_otf2_record){ .op = PPW_TRANSFER_COMPLETE, .id = record->id });
    else
        add_collective(lane, record, circle, 0);
}

static void take_epoch(struct ppw_otf2_lane *lane, ppw_otf2_record *record, uint32_t window)
{
    const struct ppw_otf2_group *group =
        ppw_otf2_definition(lane->run->archive, PPW_OTF2_GROUPS, record->peer);
    enum ppw_otf2_deed deed = ppw_otf2_deed_at(lane);

    if (!group || deed < PPW_OTF2_POSTS_WINDOW) {
        ppw_otf2_skip(lane->run, "synchronisation of windows");
        return;
    }
    /* A test that fails leaves the epoch open. */
    if (deed == PPW_OTF2_AWAITS_WINDOW && !record->tag)
        return;
    for (uint32_t i = 0; i < group->count; i++) {
        uint32_t peer = ppw_otf2_member(lane->run, group, i);

        if (peer == PPW_NO_ID)
            continue;
        PPW_OTF2_EMIT(lane, PPW_EVENT_TRANSFER,
                      deed == PPW_OTF2_POSTS_WINDOW    ? PPW_TRANSFER_NOTIFY
                      : deed == PPW_OTF2_STARTS_ACCESS ? PPW_TRANSFER_EXPECT
                                                       : PPW_TRANSFER_HEED,
                      peer, 0, window,
                      deed == PPW_OTF2_AWAITS_WINDOW ? PPW_WORD_ACCESSED : PPW_WORD_EXPOSED);
        if (deed == PPW_OTF2_ENDS_ACCESS)
            PPW_OTF2_EMIT(lane, PPW_EVENT_TRANSFER, PPW_TRANSFER_NOTIFY, peer, 0, window,
                          PPW_WORD_ACCESSED);
    }
}

/* A call may both request and acquire its lock. */
static void take_lock(struct ppw_otf2_lane *lane, ppw_otf2_record *record)
{
    struct ppw_otf2_messages *messages = messages_of(lane);
    uint64_t lock = record->id ^ ppw_otf2_pair(record->ref, record->peer + 1) * 0x9e3779b97f4a7c15u;
    int64_t call_ns = lane->depth ? lane->stack[lane->depth - 1].enter_ns : lane->now_ns;

    if (record->kind == PPW_OTF2_RMA_UNLOCK) {
        PPW_OTF2_EMIT(lane, PPW_EVENT_RELEASE, PPW_LOCK_GLOBAL, lock);
        messages->lock_call_ns = PPW_UNKNOWN;
    } else if (record->op == OTF2_LOCK_SHARED) {
        ppw_otf2_skip(lane->run, "shared locks of windows");
    } else if (messages->lock != lock || messages->lock_call_ns != call_ns) {
        PPW_OTF2_EMIT(lane, PPW_EVENT_ACQUIRE, PPW_LOCK_GLOBAL, lock);
        messages->lock = lock;
        messages->lock_call_ns = call_ns;
    }
}

static void take_one_sided(struct ppw_otf2_lane *lane, ppw_otf2_record *record)
{
    struct ppw_otf2_circle *circle = ppw_otf2_circle(
        lane->run, ppw_otf2_reference(lane->run->archive, PPW_OTF2_WINDOWS, record->ref));
    struct ppw_otf2_record word = *record;

    word.op = record->variant;
    if (record->kind == PPW_OTF2_RMA)
        take_transfer(lane, record, circle);
    else if (record->kind == PPW_OTF2_RMA_COLLECTIVE)
        add_collective(lane, record, circle, 0);
    else if (record->kind == PPW_OTF2_RMA_EPOCH)
        take_epoch(lane, record, circle ? circle->group : 0);
    else if (word.op >= PPW_TRANSFER_NOTIFY && word.op <= PPW_TRANSFER_HEED)
        take_transfer(lane, &word, circle);
    else
        ppw_otf2_skip(lane->run, "synchronisation of windows");
}

void ppw_otf2_take_message(struct ppw_otf2_lane *lane, ppw_otf2_record *record)
{
    if (record->kind == PPW_OTF2_MESSAGE)
        take_transfer(lane, record, ppw_otf2_circle(lane->run, record->ref));
    else if (record->kind == PPW_OTF2_REQUEST)
        take_request(lane, record);
    else if (record->kind == PPW_OTF2_COLLECTIVE_START)
        start_collective(lane, record);
    else if (record->kind == PPW_OTF2_COLLECTIVE)
        end_collective(lane, record, ppw_otf2_circle(lane->run, record->ref));
    else if (record->kind >= PPW_OTF2_RMA_LOCK)
        take_lock(lane, record);
    else
        take_one_sided(lane, record);
}
