#include "record/probes/hot_layout.h"

#include "record/runtime/lane.h"

#define AT(offset, type, field) _Static_assert(offsetof(struct type, field) == (offset), #offset)
#define IS(value, expected) _Static_assert((value) == (expected), #value)

AT(LANE_LAST_TICKS, ppw_lane, thread.last_ticks);
AT(LANE_EVENTS, ppw_lane, thread.events);
AT(LANE_FILL, ppw_lane, thread.fill);
AT(LANE_DEPTH, ppw_lane, thread.depth);
AT(LANE_BUSY, ppw_lane, busy);
AT(LANE_DETOUR, ppw_lane, detour);
AT(LANE_LAST_FRAME, ppw_lane, last_frame);
AT(LANE_FRAMES, ppw_lane, frames);
AT(LANE_NODES, ppw_lane, nodes);
AT(LANE_TALLIES, ppw_lane, tallies);
AT(LANE_INDEX, ppw_lane, index);
AT(LANE_INDEX_MASK, ppw_lane, index_mask);
AT(LANE_OPS, ppw_lane, ops);
AT(LANE_TIMES, ppw_lane, times);
AT(LANE_FULL_MASK, ppw_lane, full_mask);
AT(LANE_SAMPLES_WRITTEN, ppw_lane, samples_written);
AT(LANE_SAMPLES_READ, ppw_lane, samples_read);
AT(FRAME_STACK, ppw_spool_frame, stack);
AT(FRAME_RETURN_ADDRESS, ppw_spool_frame, return_address);
AT(FRAME_ENTER_TICKS, ppw_spool_frame, enter_ticks);
AT(FRAME_CARRIED_TICKS, ppw_spool_frame, carried_ticks);
AT(FRAME_NODE, ppw_spool_frame, node);
AT(FRAME_FLAGS, ppw_spool_frame, flags);
IS(FRAME_BYTES, sizeof(struct ppw_spool_frame));
IS(FRAME_JUMPED, PPW_FRAME_JUMPED);
AT(NODE_KEY, ppw_spool_node, key);
AT(NODE_CALLER, ppw_spool_node, caller);
AT(NODE_KEY_SCOPE, ppw_spool_node, key_scope);
AT(NODE_ROUTE, ppw_spool_node, route);
AT(NODE_TALLY, ppw_spool_node, tally);
AT(NODE_SCOPE, ppw_spool_node, scope);
AT(NODE_OP, ppw_spool_node, op);
AT(NODE_SELF, ppw_spool_node, self);
AT(NODE_OUTER, ppw_spool_node, outer);
AT(NODE_CALLS, ppw_spool_node, calls);
AT(NODE_MIN, ppw_spool_node, min);
AT(NODE_MAX, ppw_spool_node, max);
IS(NODE_BYTES, sizeof(struct ppw_spool_node));
AT(TALLY_COUNTDOWN, ppw_tally, countdown);
AT(TALLY_ACTIVE, ppw_tally, active);
AT(TALLY_OUTER, ppw_tally, outer);
IS(TALLY_BYTES, sizeof(struct ppw_tally));
IS(RECORDING_HOT, PPW_RECORDING_HOT);
IS(HASH_FIRST, PPW_HASH_FIRST);
IS(HASH_SECOND, PPW_HASH_SECOND);
IS(HASH_SHIFT, PPW_HASH_SHIFT);
AT(0, ppw_process, is_recording);
IS(PPW_EVENT_LEAVE, 0);
