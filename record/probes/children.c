#include "record/probes/children.h"

#include "record/probes/operation.h"

/* Measures what a thread does beside its children, which tells whether it is a worker itself. */
static void mark_beside(bool starts)
{
    struct ppw_lane *lane = ppw_lane_peek();
    struct ppw_spool_thread *thread = lane ? &lane->thread : NULL;

    if (!thread || !(starts ? thread->children_open : thread->beside_since_ticks) ||
        PPW_LOAD(lane->detour) & PPW_DETOUR_VFORK)
        return;

    uint64_t now = ppw_ticks();
    int64_t cpu_ns = ppw_clock_ns(CLOCK_THREAD_CPUTIME_ID);

    PPW_STORE(thread->cpu_ns, cpu_ns);
    if (thread->beside_since_ticks) {
        thread->beside_ticks += now - thread->beside_since_ticks;
        thread->beside_cpu_ns += cpu_ns - thread->beside_since_cpu_ns;
    }
    thread->beside_since_ticks = starts ? now : 0;
    thread->beside_since_cpu_ns = cpu_ns;
}

/* Starting and ending a runtime's own threads is part of the runtime's call. */
static bool manages_helpers(void)
{
    const struct ppw_lane *lane = ppw_lane_peek();

    return lane && lane->creates_helpers;
}

void ppw_child_operation_begin(const struct ppw_label *label, const uintptr_t *slot)
{
    mark_beside(false);
    ppw_operation_begin(manages_helpers() ? NULL : label, slot);
}

void ppw_child_operation_end(const uintptr_t *slot)
{
    ppw_operation_end(slot);
    mark_beside(true);
}

void ppw_child_started(enum ppw_subject subject, uint32_t id, const uintptr_t *slot)
{
    struct ppw_lane *lane = ppw_lane_peek();
    uint64_t args[] = { subject, id, 1 };

    if (lane) {
        lane->thread.children_started++;
        lane->thread.children_open++;
    }
    ppw_operation_note(PPW_EVENT_FORK, args, PPW_LENGTH(args), slot);
}

static void define_join(struct ppw_lane *lane, void *join)
{
    (void)lane;
    ppw_mutex_lock(&ppw_process.lock);
    ppw_define(PPW_SPOOL_JOINS, join);
    ppw_mutex_unlock(&ppw_process.lock);
}

void ppw_child_joined(enum ppw_subject subject, uint32_t id, const uintptr_t *slot)
{
    struct ppw_lane *lane = ppw_lane_peek();
    uint64_t args[] = { subject, id };

    if (!lane || (subject == PPW_SUBJECT_THREAD && manages_helpers()))
        return;
    lane->thread.children_open -= lane->thread.children_open > 0;
    ppw_aside(lane, define_join, &(struct ppw_spool_join){ ppw_ticks(), subject, id });
    ppw_operation_note(PPW_EVENT_JOIN, args, PPW_LENGTH(args), slot);
}
