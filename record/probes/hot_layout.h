/* Where the hot hooks find the fields that they touch. hot_layout.c checks each against its struct.
 */
#pragma once

#define LANE_LAST_TICKS 0
#define LANE_EVENTS 8
#define LANE_FILL 16
#define LANE_DEPTH 24
#define LANE_BUSY 448
#define LANE_DETOUR 456
#define LANE_LAST_FRAME 460
#define LANE_FRAMES 464
#define LANE_NODES 472
#define LANE_TALLIES 480
#define LANE_INDEX 488
#define LANE_INDEX_MASK 496
#define LANE_OPS 504
#define LANE_TIMES 512
#define LANE_FULL_MASK 520
#define LANE_SAMPLES_WRITTEN 528
#define LANE_SAMPLES_READ 536

#define FRAME_STACK 0
#define FRAME_RETURN_ADDRESS 8
#define FRAME_ENTER_TICKS 16
#define FRAME_CARRIED_TICKS 24
#define FRAME_NODE 32
#define FRAME_FLAGS 36
#define FRAME_BYTES 40
#define FRAME_JUMPED 1

#define NODE_KEY 0
#define NODE_CALLER 8
#define NODE_KEY_SCOPE 16
#define NODE_ROUTE 20
#define NODE_TALLY 28
#define NODE_SCOPE 32
#define NODE_OP 36
#define NODE_SELF 40
#define NODE_OUTER 48
#define NODE_CALLS 56
#define NODE_MIN 64
#define NODE_MAX 72
#define NODE_BYTES 96

#define TALLY_COUNTDOWN 0
#define TALLY_ACTIVE 4
#define TALLY_OUTER 8
#define TALLY_BYTES 32

#define RECORDING_HOT 1

#define HASH_FIRST 0x9e3779b97f4a7c15
#define HASH_SECOND 0xc2b2ae3d27d4eb4f
#define HASH_SHIFT 36
