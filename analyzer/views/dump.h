/* The dump view, for a caller that takes its rows one by one and so has no limit on them. */
#pragma once

#include "analyzer/views/event_rows.h"
#include "analyzer/views/view.h"

struct ppw_dump {
    ppw_event_rows *rows;
    GCancellable *cancellable; /* or NULL */
    unsigned kinds;            /* a bit for each of ppw_event_names */
    unsigned field_count;
    enum ppw_event_field fields[PPW_EVENT_FIELDS];
    struct ppw_cell cells[PPW_EVENT_FIELDS]; /* of the latest row, by column */
};

/* Gives the job's table its columns. The caller closes `rows`. */
bool ppw_dump_begin(struct ppw_dump *dump, const struct ppw_view_job *job, GError **error);
/* NULL at the end, or with an error. */
const struct ppw_event_row *ppw_dump_next(struct ppw_dump *dump, GError **error);
