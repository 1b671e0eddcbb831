/* A window with one live graph of a watcher, and the controls of its program. */
#pragma once

#include "analyzer/gui/monitor/watcher.h"

/* In place of a run's index: the window goes on with the batch. */
#define PPW_FOLLOW_BATCH UINT32_MAX

void ppw_live_window_open(struct ppw_watcher *watcher, uint32_t run);
