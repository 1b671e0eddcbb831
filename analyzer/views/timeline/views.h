/* What the registry lists of the timeline and the steps, and what the window shares with them. */
#pragma once

#include "analyzer/views/timeline/picture.h"
#include "analyzer/views/view.h"
#include "viz/chart.h"

ppw_view_function ppw_fill_timeline, ppw_fill_steps;
extern const struct ppw_chart ppw_timeline_charts[], ppw_steps_charts[];

/* A row for each call if the mosaic lists them, and else for each run of its cells. */
void ppw_timeline_tabulate(const struct ppw_timeline *timeline, const struct ppw_mosaic *mosaic,
                           struct ppw_table *table);

/* Sentences on what a picture leaves out, or NULL. */
char *ppw_mosaic_caveat(const struct ppw_mosaic *mosaic);
char *ppw_ties_caveat(const struct ppw_ties *ties, unsigned layers);
