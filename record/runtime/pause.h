/* Pausing the whole process. A paused thread's frames are suspended, and its time has a region of
 * its own. */
#pragma once

#include "record/runtime/lane.h"

/* Returns whether the process was recording before. */
bool ppw_pause_control(bool record, uintptr_t stack);
/* Aside: brings a lane in line with the process, as of the moments when that changed. */
void ppw_pause_catch_up(struct ppw_lane *lane, uintptr_t stack);
