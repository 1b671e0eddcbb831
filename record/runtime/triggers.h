/* Starts and stops the process's tracing when a trigger fires. */
#pragma once

#include "record/runtime/lane.h"

/* Once a new spool can be found: takes up the triggers, and an order that came before it. */
void ppw_triggers_start(void);
bool ppw_triggers_name_functions(void);

/* These two meet new definitions, under the process's lock. The first returns a bit a trigger. */
uint16_t ppw_triggers_naming(const struct ppw_label *label);
void ppw_triggers_meet_meter(uint32_t id);

/* Just before the entry of a region that these triggers name. */
void ppw_triggers_call(struct ppw_lane *lane, uint16_t named, uint64_t now);
/* A level, or a thread's running total. Lanes follow at their next event. */
void ppw_triggers_reading(uint32_t meter, bool is_level, uint64_t value);
