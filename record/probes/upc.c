/* UPC: turns the events that the GASP adapter hears into the event model's. */
#include "record/probes/upc.h"

#include "record/probes/brackets.h"
#include "record/probes/pgas.h"
#include "record/probes/phases.h"
#include "record/runtime/named_lines.h"
#include "record/runtime/process.h"

#include <string.h>

/* Joins a upc_notify to its upc_wait. The handles of transfers are addresses. */
#define BARRIER_REQUEST 1
#define THREAD_SHIFT 40

#define CALL(action, name, class) \
    [PPW_UPC_##action] = PPW_LABEL(name, PPW_REGION_OPERATION, PPW_CLASS_##class)
#define OTHER(action, name, kind) \
    [PPW_UPC_##action] = PPW_LABEL(name, PPW_REGION_##kind, PPW_CLASS_COMPUTE)

static const struct ppw_label labels[PPW_UPC_ACTIONS] = {
    OTHER(FORALL, "upc_forall", PHASE),
    CALL(COLLECTIVE_EXIT, "upc_collective_exit", GLOBAL_SYNC),
    CALL(GLOBAL_EXIT, "upc_global_exit", GLOBAL_SYNC),
    CALL(NOTIFY, "upc_notify", GLOBAL_SYNC),
    CALL(WAIT, "upc_wait", GLOBAL_SYNC),
    CALL(BARRIER, "upc_barrier", GLOBAL_SYNC),
    CALL(FENCE, "upc_fence", PEER_SYNC),
    CALL(STATIC_ARRAY, "upc_static_shared", MEMORY),
    CALL(GLOBAL_ALLOC, "upc_global_alloc", MEMORY),
    CALL(ALL_ALLOC, "upc_all_alloc", MEMORY),
    CALL(ALLOC, "upc_alloc", MEMORY),
    CALL(FREE, "upc_free", MEMORY),
    CALL(GLOBAL_LOCK_ALLOC, "upc_global_lock_alloc", MEMORY),
    CALL(ALL_LOCK_ALLOC, "upc_all_lock_alloc", MEMORY),
    CALL(LOCK_FREE, "upc_lock_free", MEMORY),
    CALL(LOCK, "upc_lock", LOCK),
    CALL(LOCK_ATTEMPT, "upc_lock_attempt", LOCK),
    CALL(UNLOCK, "upc_unlock", LOCK),
    CALL(MEMCPY, "upc_memcpy", OUTBOUND),
    CALL(MEMGET, "upc_memget", INBOUND),
    CALL(MEMPUT, "upc_memput", OUTBOUND),
    CALL(MEMSET, "upc_memset", OUTBOUND),
    CALL(GET, "upc_get", INBOUND),
    CALL(PUT, "upc_put", OUTBOUND),
    CALL(GET_LOCAL, "upc_get_local", INBOUND),
    CALL(PUT_LOCAL, "upc_put_local", OUTBOUND),
    CALL(NB_GET, "upc_nb_get", INBOUND),
    CALL(NB_PUT, "upc_nb_put", OUTBOUND),
    CALL(NB_MEMCPY, "upc_nb_memcpy", OUTBOUND),
    CALL(NB_MEMGET, "upc_nb_memget", INBOUND),
    CALL(NB_MEMPUT, "upc_nb_memput", OUTBOUND),
    CALL(NB_GET_DATA, "upc_nb_get_data", INBOUND),
    CALL(NB_PUT_DATA, "upc_nb_put_data", OUTBOUND),
    CALL(NB_SYNC, "upc_nb_sync", PEER_SYNC),
    CALL(NB_TRYSYNC, "upc_nb_trysync", PEER_SYNC),
    OTHER(CACHE_MISS, "upc_cache_miss", MARK),
    OTHER(CACHE_HIT, "upc_cache_hit", MARK),
    OTHER(CACHE_INVALIDATE, "upc_cache_invalidate", MARK),
    CALL(BROADCAST, "upc_all_broadcast", GLOBAL_SYNC),
    CALL(SCATTER, "upc_all_scatter", GLOBAL_SYNC),
    CALL(GATHER, "upc_all_gather", GLOBAL_SYNC),
    CALL(GATHER_ALL, "upc_all_gather_all", GLOBAL_SYNC),
    CALL(EXCHANGE, "upc_all_exchange", GLOBAL_SYNC),
    CALL(PERMUTE, "upc_all_permute", GLOBAL_SYNC),
    CALL(REDUCE, "upc_all_reduce", GLOBAL_SYNC),
    CALL(PREFIX_REDUCE, "upc_all_prefix_reduce", GLOBAL_SYNC),
};

/* This process's UPC threads that have their events on. */
static int threads_on;
static bool has_paused;
/* Not group 0, which has the threads that only start and watch them too. */
static uint32_t all_threads;

/* The process pauses while none has. Another thread may change that meanwhile. */
void ppw_upc_control(int on, const uintptr_t *slot)
{
    bool is_any_on = __atomic_add_fetch(&threads_on, on ? 1 : -1, __ATOMIC_SEQ_CST) > 0, settled;

    if (!is_any_on)
        __atomic_store_n(&has_paused, true, __ATOMIC_SEQ_CST);
    if (!__atomic_load_n(&has_paused, __ATOMIC_SEQ_CST))
        return;
    do {
        ppw_user_control(settled = is_any_on, slot);
        is_any_on = __atomic_load_n(&threads_on, __ATOMIC_SEQ_CST) > 0;
    } while (is_any_on != settled);
}

void ppw_upc_start(uint32_t my_thread, uint32_t threads, const uintptr_t *slot)
{
    ppw_probe_thread_node(my_thread, threads);
    if (ppw_probe_is_tracing())
        __atomic_store_n(&all_threads, ppw_spaced_group(0, threads, 1, "UPC threads"),
                         __ATOMIC_RELAXED);
    ppw_upc_control(1, slot);
}

/* The same on every thread. */
static uint64_t address_of(struct ppw_upc_pointer pointer)
{
    return pointer.offset ^ (uint64_t)pointer.thread << THREAD_SHIFT;
}

static void transfer(const struct ppw_operation *operation, const struct ppw_upc_event *event,
                     enum ppw_transfer kind, uint32_t peer, uint64_t request)
{
    if (peer < event->threads)
        ppw_probe_transfer(operation, &(struct ppw_probe_transfer){ kind, peer, event->bytes,
                                                                    .request = request });
}

/* A copy between two other threads is a get and a put. */
static void note_transfers(const struct ppw_operation *operation, const struct ppw_upc_event *event)
{
    bool is_copy = event->source.is_set && event->target.is_set;
    bool gets = event->source.is_set && !(is_copy && event->source.thread == event->my_thread);
    bool puts = event->target.is_set && !(gets && event->target.thread == event->my_thread);

    if (gets)
        transfer(operation, event, PPW_TRANSFER_GET, event->source.thread,
                 puts ? 0 : event->handle);
    if (puts)
        transfer(operation, event, PPW_TRANSFER_PUT, event->target.thread, event->handle);
}

static void complete(const struct ppw_operation *operation, uint64_t request)
{
    if (request)
        ppw_probe_transfer(
            operation, &(struct ppw_probe_transfer){ PPW_TRANSFER_COMPLETE, .request = request });
}

static void note_lock(const struct ppw_operation *operation, const struct ppw_upc_event *event,
                      enum ppw_event_kind kind)
{
    ppw_probe_event(operation, kind, (uint64_t[]){ PPW_LOCK_GLOBAL, address_of(event->target) }, 2,
                    NULL);
}

static void note_collective(const struct ppw_operation *operation,
                            const struct ppw_upc_event *event)
{
    uint64_t one = event->bytes, all = one * event->threads;
    enum ppw_collective kind = PPW_COLLECTIVE_ALL_TO_ALL;
    uint64_t root = 0, sent = one, received = one;

    switch (event->action) {
    case PPW_UPC_BROADCAST:
    case PPW_UPC_SCATTER:
        kind = PPW_COLLECTIVE_ONE_TO_ALL;
        root = 1 + (uint64_t)event->source.thread;
        sent = event->source.thread != event->my_thread ? 0
               : event->action == PPW_UPC_SCATTER       ? all
                                                        : one;
        break;
    case PPW_UPC_GATHER:
    case PPW_UPC_REDUCE:
        kind = PPW_COLLECTIVE_ALL_TO_ONE;
        root = 1 + (uint64_t)event->target.thread;
        received = event->target.thread == event->my_thread ? all : 0;
        break;
    case PPW_UPC_EXCHANGE:
        sent = received = all;
        break;
    case PPW_UPC_GATHER_ALL:
        received = all;
        break;
    case PPW_UPC_PREFIX_REDUCE:
        kind = PPW_COLLECTIVE_SCAN;
        break;
    case PPW_UPC_PERMUTE:
        break;
    default:
        kind = PPW_COLLECTIVE_BARRIER;
    }

    const uint64_t args[] = { kind,     __atomic_load_n(&all_threads, __ATOMIC_RELAXED),
                              root,     sent,
                              received, event->action == PPW_UPC_NOTIFY ? BARRIER_REQUEST : 0 };

    ppw_probe_event(operation, PPW_EVENT_COLLECTIVE, args, PPW_LENGTH(args), NULL);
}

static void note_static_array(const struct ppw_operation *operation,
                              const struct ppw_upc_event *event)
{
    const uint64_t args[] = { address_of(event->target), event->blocks * event->bytes, event->bytes,
                              event->element_bytes };
    uint64_t name = ppw_probe_string(event->name ? event->name : "");

    ppw_probe_add(
        operation, PPW_COUNTER_STATIC_ARRAY, name << 32 | ppw_probe_string(event->text),
        event->element_bytes,
        &(struct ppw_amounts){ .sums = { 1, (int64_t)event->blocks, (int64_t)event->bytes } });
    ppw_probe_event(operation, PPW_EVENT_ALLOCATE, args, PPW_LENGTH(args), event->name);
}

static void note_allocation(const struct ppw_operation *operation,
                            const struct ppw_upc_event *event, enum ppw_array_kind kind)
{
    if (event->target.is_set)
        ppw_array_allocated(operation, kind, address_of(event->target),
                            kind == PPW_ARRAY_LOCAL ? 1 : event->blocks, event->bytes);
}

static void note_start(const struct ppw_operation *operation, const struct ppw_upc_event *event)
{
    if (event->action == PPW_UPC_COLLECTIVE_EXIT || event->action == PPW_UPC_NOTIFY ||
        event->action == PPW_UPC_BARRIER || event->action >= PPW_UPC_BROADCAST)
        note_collective(operation, event);
    else if (event->action == PPW_UPC_UNLOCK)
        note_lock(operation, event, PPW_EVENT_RELEASE);
    else if (event->action == PPW_UPC_FREE && event->target.is_set)
        ppw_probe_event(operation, PPW_EVENT_FREE, (uint64_t[]){ address_of(event->target) }, 1,
                        NULL);
}

static void note_end(const struct ppw_operation *operation, const struct ppw_upc_event *event)
{
    switch (event->action) {
    case PPW_UPC_MEMCPY ... PPW_UPC_NB_MEMPUT:
        return note_transfers(operation, event);
    case PPW_UPC_WAIT:
        return complete(operation, BARRIER_REQUEST);
    case PPW_UPC_NB_SYNC:
        return complete(operation, event->handle);
    case PPW_UPC_NB_TRYSYNC:
        return complete(operation, event->has_succeeded ? event->handle : 0);
    case PPW_UPC_STATIC_ARRAY:
        return note_static_array(operation, event);
    case PPW_UPC_GLOBAL_ALLOC:
        return note_allocation(operation, event, PPW_ARRAY_GLOBAL);
    case PPW_UPC_ALL_ALLOC:
        return note_allocation(operation, event, PPW_ARRAY_COLLECTIVE);
    case PPW_UPC_ALLOC:
        return note_allocation(operation, event, PPW_ARRAY_LOCAL);
    case PPW_UPC_LOCK:
        ppw_probe_lock_wait(operation, 0);
        return note_lock(operation, event, PPW_EVENT_ACQUIRE);
    case PPW_UPC_LOCK_ATTEMPT:
        if (event->has_succeeded)
            note_lock(operation, event, PPW_EVENT_ACQUIRE);
        return;
    default:
        return;
    }
}

static struct ppw_bracket bracket_of(const struct ppw_upc_event *event, const uintptr_t *slot)
{
    const char *name = event->name ? event->name : "(unnamed)";
    struct ppw_bracket bracket = { labels[event->action], (uintptr_t)&labels[event->action], 0,
                                   slot };

    if (!bracket.label.name)
        bracket = ppw_bracket_named(name, strlen(name),
                                    event->action == PPW_UPC_FUNCTION  ? PPW_REGION_FUNCTION
                                    : event->moment == PPW_UPC_INSTANT ? PPW_REGION_MARK
                                                                       : PPW_REGION_PHASE,
                                    slot);
    bracket.caller = event->moment == PPW_UPC_END ? 0 : ppw_named_line(event->file, event->line);
    return bracket;
}

void ppw_upc_record(const struct ppw_upc_event *event, const uintptr_t *slot)
{
    if (event->action >= PPW_UPC_ACTIONS)
        return;

    struct ppw_bracket bracket = bracket_of(event, slot);
    struct ppw_operation operation;
    bool is_call = bracket.label.kind == PPW_REGION_OPERATION;

    if (bracket.label.kind == PPW_REGION_MARK)
        return ppw_bracket_mark(&bracket, event->text);
    if (event->moment != PPW_UPC_END) {
        ppw_bracket_open(&bracket);
        if (is_call && ppw_probe_is_tracing() && ppw_bracket_find(&bracket, &operation))
            note_start(&operation, event);
    }
    if (event->moment == PPW_UPC_START)
        return;

    uint64_t now = ppw_ticks();

    if (is_call && ppw_bracket_find(&bracket, &operation)) {
        operation.ticks = now;
        note_end(&operation, event);
    }
    ppw_bracket_close(&bracket, now);
}
