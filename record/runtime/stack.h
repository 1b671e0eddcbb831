/* Keeps a claimed lane's shadow stack in step with the real one. Entries and exits need not pair
 * up: the stack pointer says which frames have ended. */
#pragma once

#include "record/runtime/lane.h"

/* Opens a frame below the innermost one. False if the call is not timed. */
bool ppw_stack_enter(struct ppw_lane *lane, const struct ppw_call *call, uint64_t now);

/* Records a stretch of the recorder's own work. Aside. */
void ppw_stack_charge(struct ppw_lane *lane, const struct ppw_label *label, uint64_t start,
                      uint64_t end);

/* The same for work since `start`, if it was long enough to pass for a slow call. */
void ppw_stack_charge_if_long(struct ppw_lane *lane, uint64_t start);

/* The innermost frame that is still live for code whose stack pointer is at `limit`. */
uint32_t ppw_stack_live_depth(struct ppw_lane *lane, uintptr_t limit);
/* Closes the frames deeper than `depth` as having ended unseen. Phases carry on. */
void ppw_stack_cut(struct ppw_lane *lane, uint32_t depth, uint64_t now);
/* Closes frame `depth` as having returned, with the frames that tail-called it. */
void ppw_stack_return(struct ppw_lane *lane, uint32_t depth, uint64_t now);
/* The frame whose return address lies at `stack`, or 0, having closed those that ended unseen. */
uint32_t ppw_stack_settle_on(struct ppw_lane *lane, uintptr_t stack, uint64_t now);
/* Closes frame `depth` as `how`, and with `whole_region` its region's deeper frames too. The other
 * frames carry on. */
void ppw_stack_remove(struct ppw_lane *lane, uint32_t depth, enum ppw_event_kind how,
                      bool whole_region, uint64_t now);

/* Describes a frame so that any lane can resume it. */
struct ppw_call ppw_stack_describe(const struct ppw_lane *lane, uint32_t depth, uint64_t now);
/* Suspends the frames deeper than `depth`, and keeps as many of the outermost as fit. */
uint32_t ppw_stack_suspend(struct ppw_lane *lane, uint32_t depth, struct ppw_call *parked,
                           uint32_t room, uint64_t now);
void ppw_stack_resume(struct ppw_lane *lane, const struct ppw_call *parked, uint32_t count,
                      uint64_t now);

/* Whether one more frame fits, once the stack has grown if it must. */
bool ppw_stack_make_room(struct ppw_lane *lane);
/* Aside: makes room for more frames. */
bool ppw_stack_grow(struct ppw_lane *lane);
/* Whether the frame's return address is where it was, as far as can be told. */
bool ppw_stack_may_hold(const struct ppw_lane *lane, uintptr_t stack, uintptr_t return_address,
                        unsigned flags);
