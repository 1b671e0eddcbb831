/* Calls recorded without the hooks, by the code that the hooks end in. That is five times quicker,
 * which matters for ten billion events. */
#pragma once

#include "record/runtime/events.h"
#include "tests/bench/workloads/stage.h"

/* For a run with counters only. */
#pragma weak ppw_meter_enter
#pragma weak ppw_meter_leave

/* This rank's, once mpi_init() has returned. */
extern struct ppw_lane *stage_lane;
extern int64_t stage_origin_ns;

/* Only a hook can seal a chunk, so a real call must fill it. */
static inline bool stage_has_room(unsigned events)
{
    uint64_t most = (uint64_t)events * PPW_VARINT_MAX_BYTES;

    return !((stage_lane->thread.fill + most + (most << 32)) & stage_lane->full_mask);
}

/* `node` is that of an earlier, real call. */
static inline __attribute__((always_inline)) void stage_enter(uint32_t node)
{
    stage_lane->nodes[node].calls++;
    ppw_open_frame(stage_lane, node, stage_lane->nodes[node].op,
                   (struct ppw_spool_frame){ .enter_ticks = stage_origin_ns + stage_ns });
}

static inline __attribute__((always_inline)) void stage_leave(void)
{
    ppw_close_frame(stage_lane, PPW_EVENT_LEAVE, stage_origin_ns + stage_ns);
}
