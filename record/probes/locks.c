#include "record/probes/locks.h"

#include "record/probes/library_code.h"

/* Taking a free lock from another processor's cache stays well under this. */
#define SHORTEST_BLIND_WAIT_NS 1000

static uintptr_t runtime_begin, runtime_bytes;

void ppw_locks_ignore_code(uintptr_t begin, uintptr_t end)
{
    runtime_begin = begin;
    runtime_bytes = end - begin;
}

bool ppw_locks_is_runtime_code(uintptr_t address)
{
    return address - runtime_begin < runtime_bytes;
}

static void classify(struct ppw_lane *lane, void *caller)
{
    ppw_mutex_lock(&ppw_process.lock);

    enum ppw_code code = ppw_module_code(ppw_module_at((uintptr_t)caller - 1));

    ppw_mutex_unlock(&ppw_process.lock);
    ppw_map_set(&lane->lock_callers, (uintptr_t)caller, 0, 1 + code);
}

/* MPI also takes locks as it is loaded, and in the calls that are not timed. */
static bool is_runtimes_call(const uintptr_t *slot)
{
    if (ppw_locks_is_runtime_code(ppw_return_address(slot)))
        return true;

    struct ppw_lane *lane = ppw_lane_try((uintptr_t)slot);

    if (!lane && !(lane = ppw_lane_open((uintptr_t)slot)))
        return false;

    uintptr_t known = ppw_map_get(&lane->lock_callers, ppw_return_address(slot), 0);

    if (!known) {
        ppw_aside(lane, classify, (void *)ppw_return_address(slot));
        known = ppw_map_get(&lane->lock_callers, ppw_return_address(slot), 0);
    }
    ppw_lane_close(lane);
    return known == 1 + PPW_CODE_RUNTIME;
}

static bool begin(struct ppw_operation *operation, const struct ppw_label *label,
                  const uintptr_t *slot)
{
    operation->spool = NULL;
    return !is_runtimes_call(slot) && ppw_probe_begin(operation, label, slot) == PPW_RECORDED;
}

/* The other thread that holds the lock, or else took it last and not before `since`; or 0. The
 * tables change under the search, which at worst names a holder of a moment earlier. */
static uint64_t find_holder(const void *lock, uint64_t since)
{
    uint32_t place = ppw_lock_place((uintptr_t)lock);
    uint64_t latest = 0;

    for (const struct ppw_lane *lane = __atomic_load_n(&ppw_process.lanes, __ATOMIC_ACQUIRE); lane;
         lane = lane->next) {
        const struct ppw_held_lock *entry = lane->scratch->held_locks[place];

        entry += PPW_LOAD(entry->lock) != lock;
        if (lane == ppw_current_lane || PPW_LOAD(entry->lock) != lock)
            continue;

        uint32_t number = __atomic_load_n(&lane->scratch->holder, __ATOMIC_ACQUIRE);
        uint64_t holder = PPW_SPOOL_HOLDER(number, PPW_LOAD(entry->site));
        uint64_t ticks = PPW_LOAD(entry->ticks);

        if (PPW_LOAD(entry->lock) != lock) /* the lane has passed to another thread */
            continue;
        if (PPW_LOAD(entry->is_held))
            return holder;
        if (ticks >= since) {
            since = ticks;
            latest = holder;
        }
    }
    return latest;
}

static void note(const struct ppw_operation *operation, enum ppw_event_kind event, const void *lock,
                 enum ppw_lock kind)
{
    const uint64_t args[] = { kind, (uintptr_t)lock };

    if (ppw_process.settings.trace)
        ppw_probe_event(operation, event, args, PPW_LENGTH(args), NULL);
}

static void remember(const struct ppw_operation *operation, const void *lock, bool is_held)
{
    const struct ppw_lane *lane = ppw_lane_peek();

    if (lane && operation->spool == ppw_process.head)
        ppw_lock_remember(lane, lock, operation->site, is_held);
}

void ppw_lock_acquired(const struct ppw_operation *operation, const void *lock, enum ppw_lock kind)
{
    note(operation, PPW_EVENT_ACQUIRE, lock, kind);
    if (kind != PPW_LOCK_CONDITION)
        remember(operation, lock, true);
}

void ppw_lock_released(const struct ppw_operation *operation, const void *lock, enum ppw_lock kind)
{
    const struct ppw_lane *lane = ppw_lane_peek();

    note(operation, PPW_EVENT_RELEASE, lock, kind);
    if (kind == PPW_LOCK_CONDITION) /* its waiters name whoever signalled */
        remember(operation, lock, false);
    else if (lane)
        ppw_lock_let_go(lane, lock);
}

void ppw_lock_wait_begin(struct ppw_lock_wait *wait, const struct ppw_label *label,
                         const void *lock, enum ppw_lock kind, const uintptr_t *slot)
{
    *wait = (struct ppw_lock_wait){ .lock = lock, .kind = kind };
    if (begin(&wait->operation, label, slot) && kind != PPW_LOCK_CONDITION)
        wait->holder = find_holder(lock, 0);
}

void ppw_lock_wait_end(struct ppw_lock_wait *wait, bool has_waited, bool has_lock)
{
    struct ppw_operation *operation = &wait->operation;

    if (!operation->spool)
        return;
    ppw_probe_returned(operation);
    /* The holder may have been about to note the lock, and a signal comes after the wait began. */
    if (has_lock && !wait->holder)
        wait->holder =
            find_holder(wait->lock, wait->kind == PPW_LOCK_CONDITION ? operation->begin_ticks : 0);
    if (has_waited)
        ppw_probe_lock_wait(operation, wait->holder);
    if (has_lock)
        ppw_lock_acquired(operation, wait->lock, wait->kind);
    ppw_probe_end(operation);
}

void ppw_lock_end_blind(struct ppw_operation *operation, const void *lock)
{
    static uint64_t shortest_ticks;
    uint64_t holder;

    if (!operation->spool)
        return;
    ppw_probe_returned(operation);
    if (!PPW_LOAD(shortest_ticks))
        PPW_STORE(shortest_ticks, ppw_ticks_from_ns(SHORTEST_BLIND_WAIT_NS));
    if (operation->ticks > operation->begin_ticks + PPW_LOAD(shortest_ticks) &&
        (holder = find_holder(lock, 0)))
        ppw_probe_lock_wait(operation, holder);
    ppw_lock_acquired(operation, lock, PPW_LOCK_EXCLUSIVE);
    ppw_probe_end(operation);
}

/* From now on the same call at the same depth of the stack is taken to have come the same way. */
static void shorten(const struct ppw_operation *operation)
{
    struct ppw_lane *lane = ppw_lane_try((uintptr_t)operation->slot);
    uint64_t enough = ppw_process.settings.throttle_count;

    if (!lane)
        return;

    const struct ppw_spool_node *node = &lane->nodes[operation->node];

    if (!node->route || (enough && ++lane->routed_lock_calls >= enough))
        *ppw_lock_site(lane, operation->slot) =
            (struct ppw_lock_site){ operation->slot, operation->node, ppw_lane_top(lane)->node };
    ppw_lane_close(lane);
}

void ppw_lock_count_slowly(const struct ppw_label *label, const void *lock, enum ppw_lock kind,
                           const uintptr_t *slot)
{
    struct ppw_operation operation;

    if (is_runtimes_call(slot) || ppw_probe_attempt(&operation, label, slot) != PPW_RECORDED)
        return;
    if (lock && ppw_process.settings.trace) {
        ppw_probe_commit(&operation, true);
        ppw_lock_acquired(&operation, lock, kind);
        ppw_probe_end(&operation);
        return;
    }
    ppw_probe_count(&operation);
    if (lock)
        remember(&operation, lock, true);
    if (!ppw_process.settings.trace)
        shorten(&operation);
}

void ppw_lock_time_release(const struct ppw_label *label, const void *lock, enum ppw_lock kind,
                           const uintptr_t *slot)
{
    struct ppw_operation operation;

    if (!begin(&operation, label, slot))
        return;
    operation.has_returned = true;
    ppw_lock_released(&operation, lock, kind);
    ppw_probe_end(&operation);
}
