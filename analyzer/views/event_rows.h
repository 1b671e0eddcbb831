/* A trace's events as rows with named fields, in order of time and in bounded memory. */
#pragma once

#include "format/store/events.h"
#include "viz/table.h"

enum ppw_event_field {
    PPW_FIELD_TIME,
    PPW_FIELD_NODE,
    PPW_FIELD_THREAD,
    PPW_FIELD_STREAM,
    PPW_FIELD_HOST,
    PPW_FIELD_PID,
    PPW_FIELD_EVENT,
    PPW_FIELD_DEPTH,
    PPW_FIELD_NAME,
    PPW_FIELD_CLASS,
    PPW_FIELD_ENTRY,
    PPW_FIELD_EXIT,
    PPW_FIELD_DURATION,
    PPW_FIELD_FILE,
    PPW_FIELD_LINE,
    PPW_FIELD_CALLER,
    PPW_FIELD_CALL_FILE,
    PPW_FIELD_CALL_LINE,
    PPW_FIELD_KIND,
    PPW_FIELD_PEER,
    PPW_FIELD_BYTES,
    PPW_FIELD_BYTES_IN,
    PPW_FIELD_GROUP,
    PPW_FIELD_TAG,
    PPW_FIELD_REQUEST,
    PPW_FIELD_ID,
    PPW_FIELD_VALUE,
    PPW_FIELD_RISE,
    PPW_FIELD_ENABLED,
    PPW_FIELD_RUNNING,
    PPW_FIELD_FRAMES,
    PPW_FIELD_TEXT,
    PPW_EVENT_FIELDS
};

extern const struct ppw_column ppw_event_fields[PPW_EVENT_FIELDS];

/* What the field `event` holds, ending with NULL: "enter", then by enum ppw_event_kind. */
extern const char *const ppw_event_names[];

static inline unsigned ppw_event_name_place(const struct ppw_event *event)
{
    return event->kind == PPW_EVENT_ENTER ? 0 : 1u + event->kind;
}

struct ppw_open_call {
    int64_t enter_ns;
    uint32_t site;
    bool is_resumed; /* so it began earlier. Unknown, and false, if it was open before the window */
};

/* An event where it stands. */
struct ppw_event_row {
    const struct ppw_records *records;
    const struct ppw_event *event;
    uint32_t location;
    /* The calls that are open, outermost first, with the one that the event opens or closes. */
    const struct ppw_open_call *stack;
    size_t depth;
    GString *scratch; /* for the frames */
};

/* Its text lasts as long as the row, but that of PPW_FIELD_FRAMES only until it is asked again. */
struct ppw_cell ppw_event_row_cell(const struct ppw_event_row *row, enum ppw_event_field field);
/* The same for several fields, without a call for each. */
void ppw_event_row_cells(const struct ppw_event_row *row, const enum ppw_event_field *fields,
                         unsigned count, struct ppw_cell *restrict cells);
/* The call, mark or sampled function that it is about, or PPW_NO_ID. */
uint32_t ppw_event_row_site(const struct ppw_event_row *row);

typedef struct ppw_event_rows ppw_event_rows;

/* The events with from_ns <= time_ns < to_ns of these locations, which may be an agent's streams.
 * A location takes memory only while it lives. */
ppw_event_rows *ppw_event_rows_open(ppw_reader *reader, const uint32_t *locations, size_t count,
                                    int64_t from_ns, int64_t to_ns);
void ppw_event_rows_close(ppw_event_rows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_event_rows, ppw_event_rows_close)

/* Lends the next row until the next call. NULL at the end, or with an error. */
const struct ppw_event_row *ppw_event_rows_next(ppw_event_rows *rows, GError **error);
