/* One location's costs in a window, which depend on no other location and need no view's job. */
#pragma once

#include "analyzer/sync/progress.h"
#include "format/store/tally.h"

#include <gio/gio.h>

struct ppw_replayer {
    ppw_reader *reader;
    GCancellable *cancellable;    /* or NULL */
    struct ppw_progress progress; /* of the location in hand */
    int64_t from_ns, to_ns;
    struct ppw_tally_run run;
};

/* Its arrays are all NULL if the location has no part in the window. */
struct ppw_replayed {
    GArray *paths; /* struct ppw_path, parents first. The rest name paths by their place here */
    GArray *costs;
    struct ppw_location_counts counts;
    struct ppw_window_flaws {
        bool lacks_polls, is_partly_traced, is_incomplete;
    } flaws;
};

void ppw_replayer_init(struct ppw_replayer *window, ppw_reader *reader, int64_t from_ns,
                       int64_t to_ns);
void ppw_replayer_clear(struct ppw_replayer *window);

/* `result` is to be cleared, after a failure too. */
bool ppw_replay_window(struct ppw_replayer *window, uint32_t id, struct ppw_replayed *result,
                       GError **error);
void ppw_replayed_clear(struct ppw_replayed *replayed);
