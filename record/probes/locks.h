/* What every kind of lock within a process shares: counting, waiting, and who holds it.
 *
 * Each thread notes the locks that it takes in a small table of its own, so that taking a free lock
 * writes to nothing shared. A thread that has to wait searches the others' tables. */
#pragma once

#include "record/probes/probe.h"
#include "record/runtime/tree.h"

/* A call that waits for a lock or a condition. */
struct ppw_lock_wait {
    struct ppw_operation operation;
    const void *lock;
    enum ppw_lock kind;
    uint64_t holder;
};

/* Locks that this code takes are a runtime's own, also outside its operations. */
void ppw_locks_ignore_code(uintptr_t begin, uintptr_t end);
bool ppw_locks_is_runtime_code(uintptr_t address);

void ppw_lock_wait_begin(struct ppw_lock_wait *wait, const struct ppw_label *label,
                         const void *lock, enum ppw_lock kind, const uintptr_t *slot);
/* A call that is refused at once has not waited. */
void ppw_lock_wait_end(struct ppw_lock_wait *wait, bool has_waited, bool has_lock);

/* Within an operation: the lock is ours now, or ours no longer. */
void ppw_lock_acquired(const struct ppw_operation *operation, const void *lock, enum ppw_lock kind);
void ppw_lock_released(const struct ppw_operation *operation, const void *lock, enum ppw_lock kind);
/* Ends an operation that could not ask beforehand whether the lock was free, and now has it. */
void ppw_lock_end_blind(struct ppw_operation *operation, const void *lock);

void ppw_lock_count_slowly(const struct ppw_label *label, const void *lock, enum ppw_lock kind,
                           const uintptr_t *slot);
void ppw_lock_time_release(const struct ppw_label *label, const void *lock, enum ppw_lock kind,
                           const uintptr_t *slot);

static inline uint32_t ppw_lock_place(uintptr_t key)
{
    return (uint32_t)(key * PPW_HASH_FIRST >> (64 - PPW_LOCK_TABLE_BITS));
}

/* The lock's entry in the thread's own table, or the one that it would replace: of two, the one let
 * go or taken earlier. */
static inline struct ppw_held_lock *ppw_lock_entry(const struct ppw_lane *lane, const void *lock)
{
    struct ppw_held_lock *pair = lane->scratch->held_locks[ppw_lock_place((uintptr_t)lock)];

    if (PPW_LIKELY(pair[0].lock == lock) || !pair[0].lock)
        return pair;
    if (pair[1].lock == lock || !pair[1].lock)
        return pair + 1;
    return pair +
           (pair[0].is_held != pair[1].is_held ? pair[0].is_held : pair[1].ticks < pair[0].ticks);
}

/* No barrier: a waiter that has the lock is ordered by the lock, and one that has not can only ever
 * learn of a moment earlier. */
static inline void ppw_lock_remember(const struct ppw_lane *lane, const void *lock, uint32_t site,
                                     bool is_held)
{
    uint64_t ticks = lane->thread.last_ticks;
    struct ppw_held_lock *entry = ppw_lock_entry(lane, lock);

    PPW_STORE(entry->ticks, ticks);
    PPW_STORE(entry->site, site);
    PPW_STORE(entry->is_held, is_held);
    PPW_STORE(entry->lock, lock);
}

static inline void ppw_lock_let_go(const struct ppw_lane *lane, const void *lock)
{
    struct ppw_held_lock *pair = lane->scratch->held_locks[ppw_lock_place((uintptr_t)lock)];

    if (PPW_LIKELY(pair[0].lock == lock))
        PPW_STORE(pair[0].is_held, false);
    else if (pair[1].lock == lock)
        PPW_STORE(pair[1].is_held, false);
}

static inline struct ppw_lock_site *ppw_lock_site(const struct ppw_lane *lane,
                                                  const uintptr_t *slot)
{
    return &lane->scratch->lock_sites[ppw_lock_place((uintptr_t)slot + ppw_return_address(slot))];
}

/* A call that did not wait, and that took `lock` unless that is NULL. It reads no clock. */
static inline __attribute__((always_inline)) void ppw_lock_count(const struct ppw_label *label,
                                                                 const void *lock,
                                                                 enum ppw_lock kind,
                                                                 const uintptr_t *slot)
{
    struct ppw_lane *lane = ppw_lane_try((uintptr_t)slot);

    if (PPW_LIKELY(lane)) {
        const struct ppw_lock_site *known = ppw_lock_site(lane, slot);
        struct ppw_spool_node *node = &lane->nodes[known->node];

        if (PPW_LIKELY(known->slot == slot && known->under == ppw_lane_top(lane)->node &&
                       node->key == (uintptr_t)label && node->caller == ppw_return_address(slot))) {
            node->calls++;
            if (lock)
                ppw_lock_remember(lane, lock, node->site, true);
            ppw_lane_close(lane);
            return;
        }
        ppw_lane_close(lane);
    }
    ppw_lock_count_slowly(label, lock, kind, slot);
}

/* Comes before the real release. Only a trace has an operation for it. */
static inline __attribute__((always_inline)) void ppw_lock_release(const struct ppw_label *label,
                                                                   const void *lock,
                                                                   enum ppw_lock kind,
                                                                   const uintptr_t *slot)
{
    const struct ppw_lane *lane = ppw_lane_peek();

    if (PPW_UNLIKELY(!lane))
        return;
    if (PPW_UNLIKELY(ppw_process.settings.trace))
        ppw_lock_time_release(label, lock, kind, slot);
    else
        ppw_lock_let_go(lane, lock);
}
