/* The dump view, for a caller that takes its rows one by one and so has no limit on them. */
#pragma once

#include "analyzer/views/event_rows.h"
#include "analyzer/views/view.h"

#define PPW_DUMP_MAX_PARTS 32
#define PPW_DUMP_MAX_FIELDS (PPW_EVENT_FIELDS + PPW_DUMP_MAX_PARTS)

/* A field such as text.next_pid: one of the name=value pairs in an event's text. */
struct ppw_dump_part {
    unsigned column;
    const char *key; /* the table's */
    char value[PPW_EVENT_MAX_TEXT + 1];
};

struct ppw_dump {
    ppw_event_rows *rows;
    GCancellable *cancellable; /* or NULL */
    unsigned kinds;            /* a bit for each of ppw_event_names */
    unsigned field_count;
    enum ppw_event_field fields[PPW_DUMP_MAX_FIELDS];
    struct ppw_cell cells[PPW_DUMP_MAX_FIELDS]; /* of the latest row, by column */
    unsigned part_count;
    struct ppw_dump_part parts[PPW_DUMP_MAX_PARTS];
};

/* Gives the job's table its columns. The caller closes `rows`. */
bool ppw_dump_begin(struct ppw_dump *dump, const struct ppw_view_job *job, GError **error);
/* NULL at the end, or with an error. */
const struct ppw_event_row *ppw_dump_next(struct ppw_dump *dump, GError **error);
