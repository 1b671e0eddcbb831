/* Has the helpers of a crew replay a window, some locations ahead of the view that wants them. */
#pragma once

#include "analyzer/views/window_replay.h"

typedef struct ppw_window_helpers ppw_window_helpers;

/* Takes `expected`: the locations in the order in which they will most likely be wanted. */
ppw_window_helpers *ppw_window_helpers_new(const struct ppw_replayer *window, GArray *expected,
                                           GError **error);
void ppw_window_helpers_free(ppw_window_helpers *helpers);

/* As ppw_replay_window(). */
bool ppw_window_helpers_replay(ppw_window_helpers *helpers, uint32_t id,
                               struct ppw_replayed *result, GError **error);
