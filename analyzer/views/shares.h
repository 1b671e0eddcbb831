/* Deals a view's locations to the helpers of a crew, each of which sums up its share. */
#pragma once

#include "analyzer/sync/shared_run.h"
#include "analyzer/views/view.h"

/* All that helpers can do for views. It ends with NULL. */
extern const struct ppw_trade *const ppw_view_trades[];
extern const struct ppw_trade ppw_durations_trade, ppw_steps_trade, ppw_window_trade;

/* The state of such a trade. Its job has the run and the query's window, and no table. */
struct ppw_share {
    struct ppw_view_job job;
    GArray *locations;
    struct ppw_input input;
    struct ppw_input_revision revision;
    struct ppw_input_run run;
    struct ppw_query query;
};

void *ppw_share_begin(struct ppw_parcel *terms, GError **error);
void ppw_share_end(void *state);

/* Every helper that has any of the locations is asked `request` once. `take` gets the answers. */
bool ppw_deal_shares(const struct ppw_view_job *job, const GArray *locations,
                     const struct ppw_trade *trade, const GString *request,
                     void (*take)(void *data, struct ppw_parcel *answer), void *data,
                     GError **error);
/* For the trade's `serve`, before it reads the request. */
void ppw_share_take_locations(struct ppw_share *share, struct ppw_parcel *request);
