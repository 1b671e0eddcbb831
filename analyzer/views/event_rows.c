/* Merges locations' event cursors by time, and follows each one's stack. */
#include "analyzer/views/event_rows.h"

struct source {
    uint32_t location;
    int64_t next_ns;    /* of its next event, or of its start while it is not open */
    ppw_events *events; /* or NULL */
    const struct ppw_event *next, *end;
    struct ppw_open_call *stack;
    size_t depth, capacity;
};

struct ppw_event_rows {
    ppw_reader *reader;
    int64_t from_ns, to_ns;
    struct source *sources;
    struct source **heap; /* the earliest first */
    size_t count;
    struct ppw_event_row row;
    bool has_lent; /* the first source's next event */
};

static bool is_before(const struct source *a, const struct source *b)
{
    return a->next_ns != b->next_ns ? a->next_ns < b->next_ns : a < b;
}

static void sink(ppw_event_rows *rows, size_t at)
{
    struct source **heap = rows->heap, *sinking = heap[at];

    for (size_t child; (child = 2 * at + 1) < rows->count; at = child) {
        child += child + 1 < rows->count && is_before(heap[child + 1], heap[child]);
        if (is_before(sinking, heap[child]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = sinking;
}

ppw_event_rows *ppw_event_rows_open(ppw_reader *reader, const uint32_t *locations, size_t count,
                                    int64_t from_ns, int64_t to_ns)
{
    const struct ppw_records *records = ppw_reader_records_with_streams(reader);
    ppw_event_rows *rows = g_new(ppw_event_rows, 1);

    *rows = (ppw_event_rows){
        .reader = reader,
        .from_ns = from_ns,
        .to_ns = to_ns,
        .sources = g_new0(struct source, count),
        .heap = g_new(struct source *, count),
        .count = count,
        .row = { .records = records, .scratch = g_string_new(NULL) },
    };
    for (size_t i = 0; i < count; i++) {
        rows->sources[i].location = locations[i];
        rows->sources[i].next_ns = records->locations[locations[i]].start_ns;
        rows->heap[i] = &rows->sources[i];
    }
    for (size_t i = count / 2; i--;)
        sink(rows, i);
    return rows;
}

static void close_source(struct source *source)
{
    ppw_events_close(source->events);
    g_free(source->stack);
}

void ppw_event_rows_close(ppw_event_rows *rows)
{
    if (!rows)
        return;
    for (size_t i = 0; i < rows->count; i++)
        close_source(rows->heap[i]);
    g_free(rows->sources);
    g_free(rows->heap);
    g_string_free(rows->row.scratch, true);
    g_free(rows);
}

/* Gives the first source its next batch, or drops it at its end. */
static bool refill(ppw_event_rows *rows, GError **error)
{
    struct source *source = rows->heap[0];

    if (!source->events) {
        source->events =
            ppw_events_open(rows->reader, source->location, rows->from_ns, rows->to_ns, error);
        if (!source->events)
            return false;

        const struct ppw_frame *opening = ppw_events_opening_stack(source->events, &source->depth);

        source->stack = g_new(struct ppw_open_call, source->depth);
        for (size_t i = 0; i < source->depth; i++)
            source->stack[i] =
                (struct ppw_open_call){ opening[i].enter_ns, opening[i].site, false };
        source->capacity = source->depth;
    }

    int count = ppw_events_next(source->events, &source->next, error);

    source->end = count > 0 ? source->next + count : source->next;
    if (count > 0 && source->depth + count > source->capacity) {
        source->capacity = 2 * source->depth + count;
        source->stack = g_renew(struct ppw_open_call, source->stack, source->capacity);
    }
    if (count > 0) {
        source->next_ns = source->next->time_ns;
    } else if (count == 0) {
        close_source(source);
        rows->heap[0] = rows->heap[--rows->count];
    }
    if (rows->count)
        sink(rows, 0);
    return count >= 0;
}

static void step(ppw_event_rows *rows)
{
    struct source *source = rows->heap[0];

    source->depth -= source->depth && source->next->kind <= PPW_EVENT_SUSPEND;
    if (++source->next < source->end) {
        source->next_ns = source->next->time_ns;
        sink(rows, 0);
    }
}

const struct ppw_event_row *ppw_event_rows_next(ppw_event_rows *rows, GError **error)
{
    if (rows->has_lent)
        step(rows);
    rows->has_lent = false;
    while (rows->count && rows->heap[0]->next == rows->heap[0]->end)
        if (!refill(rows, error))
            return NULL;
    if (!rows->count)
        return NULL;

    struct source *source = rows->heap[0];
    const struct ppw_event *event = source->next;

    if (event->kind == PPW_EVENT_ENTER || event->kind == PPW_EVENT_RESUME)
        source->stack[source->depth++] =
            (struct ppw_open_call){ event->time_ns, event->site, event->kind == PPW_EVENT_RESUME };
    rows->has_lent = true;
    rows->row.event = event;
    rows->row.location = source->location;
    rows->row.stack = source->stack;
    rows->row.depth = source->depth;
    return &rows->row;
}
