/* The report: every view that has something to say about an input, as one page of HTML or text. */
#pragma once

#include "analyzer/views/view.h"
#include "viz/export.h"

#define PPW_REPORT_MAX_EVENTS 100000000

struct ppw_report_work {
    int64_t max_events;           /* as in struct ppw_query */
    GCancellable *cancellable;    /* or NULL */
    struct ppw_progress progress; /* of the views, which count alike */
    bool as_text;                 /* without the views that are pictures, and without the sources */
};

/* Views of one run show the largest of the last revision, and comparisons the last two revisions.
 * Of `query`, it uses the metrics, each where it applies.
 * Of `export`, it uses the title, the theme, the number of rows and text's width. */
bool ppw_write_report(FILE *out, const struct ppw_input *input, const struct ppw_query *query,
                      const struct ppw_export *export, const struct ppw_report_work *work,
                      GError **error);
