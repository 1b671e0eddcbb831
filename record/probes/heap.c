/* The heap's accounts: by call site and for the process, current in the spool at every moment.
 * They are shared by all threads, since a peak is a matter of the order of their calls. */
#include "record/probes/heap_blocks.h"
#include "record/probes/origin.h"

#include <string.h>

#define MAX_SITES (1u << 20)
#define MAX_BLOCK_BYTES ((UINT64_C(1) << 42) - 1)
#define SPINS 2000
#define CALLS_PER_TIMED_ONE 61
#define PLAIN_CALLS_PER_MS 50 /* at least */

static struct heap {
    struct ppw_spool_head *owner; /* differs after a fork: inherited blocks are the parent's */
    struct ppw_mutex lock;        /* taken before the process's */
    struct ppw_blocks blocks;
    struct ppw_map site_ids; /* 1 + the id, by return address */
    struct ppw_spool_heap_site *sites;
    const struct ppw_module *unloaded_seen;
} heap;

static bool lock(void)
{
    if (!*ppw_process.is_recording)
        return false;
    if (PPW_UNLIKELY(heap.owner != ppw_process.head)) {
        heap = (struct heap){ .owner = ppw_process.head, .unloaded_seen = ppw_modules_unloaded() };
        heap.owner->heap.state = PPW_HEAP_RUNNING;
    }
    /* It is held far more briefly than a sleep takes. */
    for (int i = 0; i < SPINS && __atomic_load_n(&heap.lock.state, __ATOMIC_RELAXED); i++)
        ;
    ppw_mutex_lock(&heap.lock);
    return true;
}

/* A few calls are timed, so that the run can say what recording cost. Returns 0 for the others. */
static uint64_t begin_cost(void)
{
    static PPW_THREAD_LOCAL unsigned calls;

    return PPW_UNLIKELY(++calls % CALLS_PER_TIMED_ONE == 0) && ppw_lane_peek() ? ppw_ticks() : 0;
}

/* A long one lost its processor, or went aside, which is counted anyway. */
static void end_cost(uint64_t begin_ticks)
{
    uint64_t ticks = PPW_UNLIKELY(begin_ticks) ? ppw_ticks() - begin_ticks : 0;
    uint64_t cost = ticks * PPW_SPOOL_COST_PER_TICK;

    if (ticks > 0 && ticks < ppw_process.long_ticks / PLAIN_CALLS_PER_MS &&
        cost > heap.owner->event_cost)
        ppw_current_lane->thread.recorder_cost +=
            (cost - heap.owner->event_cost) * CALLS_PER_TIMED_ONE;
}

/* `sign` is 1 or -1. */
static void account(struct ppw_block block, int64_t sign)
{
    struct ppw_spool_heap *all = &heap.owner->heap;
    struct ppw_spool_heap_site *site = &heap.sites[block.site];
    int64_t bytes = sign * (int64_t)block.bytes;

    site->bytes_at_peak = ppw_heap_site_at_peak(site, all);
    site->peak_seen = all->peak_bytes;
    site->live_blocks += sign;
    site->live_bytes += bytes;
    if (block.owner == PPW_OWNER_LIBRARY) {
        site->kept_blocks += sign;
        site->kept_bytes += bytes;
    }
    if (site->live_bytes > site->peak_bytes)
        site->peak_bytes = site->live_bytes;
    all->live_bytes += bytes;
    if (all->live_bytes > all->peak_bytes)
        all->peak_bytes = all->live_bytes;
}

static void insert(struct ppw_block block)
{
    if (!ppw_blocks_reserve(&heap.blocks)) {
        heap.owner->heap.lost_blocks++;
        return;
    }

    struct ppw_block *entry = ppw_blocks_place(&heap.blocks, block.address);

    if (entry->address) /* it was freed by a way that has no wrapper */
        account(*entry, -1);
    else
        heap.blocks.count++;
    *entry = block;
    account(block, 1);
}

struct site_request {
    const struct ppw_origin *origin;
    const char *allocator;
    uint32_t id;
};

static void define_site(struct ppw_lane *lane, void *argument)
{
    struct site_request *request = argument;
    uintptr_t return_address = ppw_return_address(request->origin->slot);
    const struct ppw_label *operation = ppw_origin_operation(lane);
    const char *allocator =
        operation && request->origin->entry ? operation->name : request->allocator;

    ppw_mutex_lock(&ppw_process.lock);

    struct ppw_spool_heap_site site = {
        .caller = ppw_module_address(return_address - 1),
        .entry = ppw_module_address(request->origin->entry),
        .allocator = ppw_define_string(allocator, strlen(allocator)),
    };

    if (heap.owner->tables[PPW_SPOOL_HEAP_SITES].count < MAX_SITES)
        request->id = ppw_define(PPW_SPOOL_HEAP_SITES, &site);
    heap.sites = ppw_definition(PPW_SPOOL_HEAP_SITES, 0);
    ppw_mutex_unlock(&ppw_process.lock);
    if (request->id != PPW_SPOOL_NONE)
        ppw_map_set(&heap.site_ids, return_address, 0, request->id + 1);
}

static uint32_t site_of(struct ppw_lane *lane, const struct ppw_origin *origin,
                        const char *allocator)
{
    const struct ppw_module *newest = ppw_modules_unloaded();

    for (const struct ppw_module *gone = newest; gone != heap.unloaded_seen; gone = gone->next)
        ppw_map_forget(&heap.site_ids, gone->begin, gone->end);
    heap.unloaded_seen = newest;

    struct site_request request = {
        origin, allocator,
        (uint32_t)ppw_map_get(&heap.site_ids, ppw_return_address(origin->slot), 0) - 1
    };

    if (PPW_UNLIKELY(request.id == PPW_SPOOL_NONE))
        ppw_aside(lane, define_site, &request);
    return request.id;
}

/* The loader and the parallel runtimes point into the middle of what they keep, or from memory of
 * their own, where the search at exit would not find it. */
static enum ppw_owner owner_of(const struct ppw_lane *lane, const struct ppw_origin *origin)
{
    if (origin->deepest < PPW_CODE_LIBRARY)
        return PPW_OWNER_PROGRAM;
    return !origin->is_found || origin->deepest >= PPW_CODE_LOADER || ppw_origin_operation(lane)
               ? PPW_OWNER_LIBRARY
               : PPW_OWNER_UNKNOWN;
}

void ppw_probe_heap_add(const void *memory, size_t bytes, const char *allocator,
                        const uintptr_t *slot)
{
    struct ppw_lane *lane = ppw_lane_try((uintptr_t)slot);

    if (!lane && !(lane = ppw_lane_open((uintptr_t)slot)))
        return;

    uint64_t begin_ticks = begin_cost();
    struct ppw_origin origin = ppw_origin_find(lane, slot, UINTPTR_MAX);

    if (lock()) {
        uint32_t id = site_of(lane, &origin, allocator);

        if (id == PPW_SPOOL_NONE || bytes > MAX_BLOCK_BYTES) {
            heap.owner->heap.lost_blocks++;
        } else {
            heap.sites[id].allocations++;
            heap.sites[id].bytes += (int64_t)bytes;
            insert((struct ppw_block){ (uintptr_t)memory, bytes, id, owner_of(lane, &origin) });
        }
        ppw_mutex_unlock(&heap.lock);
        end_cost(begin_ticks);
    }
    ppw_lane_close(lane);
}

struct ppw_block ppw_probe_heap_remove(const void *memory)
{
    struct ppw_block block = { 0 };
    uint64_t begin_ticks = begin_cost();

    if (!lock())
        return block;

    struct ppw_block *entry =
        heap.blocks.count ? ppw_blocks_place(&heap.blocks, (uintptr_t)memory) : NULL;

    if (entry && entry->address) {
        block = *entry;
        ppw_blocks_remove(&heap.blocks, entry);
        account(block, -1);
    }
    ppw_mutex_unlock(&heap.lock);
    end_cost(begin_ticks);
    return block;
}

void ppw_probe_heap_restore(struct ppw_block block)
{
    if (block.address && lock()) {
        insert(block);
        ppw_mutex_unlock(&heap.lock);
    }
}

void ppw_probe_heap_start(bool has_own_allocator)
{
    if (ppw_process_start() && lock()) {
        if (has_own_allocator)
            heap.owner->heap.state = PPW_HEAP_OWN_ALLOCATOR;
        ppw_mutex_unlock(&heap.lock);
    }
}

static void keep(struct ppw_block *block)
{
    block->owner = PPW_OWNER_LIBRARY;
    heap.sites[block->site].kept_blocks++;
    heap.sites[block->site].kept_bytes += (int64_t)block->bytes;
}

static void find_kept(struct ppw_lane *lane, void *unused)
{
    (void)lane;
    (void)unused;
    ppw_blocks_find_kept(&heap.blocks, keep);
}

void ppw_probe_heap_end(void)
{
    if (ppw_process_is_ours() && lock()) {
        if (heap.blocks.count)
            ppw_aside(ppw_current_lane, find_kept, NULL);
        heap.owner->heap.state = PPW_HEAP_EXITED;
        ppw_mutex_unlock(&heap.lock);
    }
}
