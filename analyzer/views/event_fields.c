/* What each field means for each kind of event. */
#include "analyzer/views/event_rows.h"
#include "analyzer/views/runs.h"

const struct ppw_column ppw_event_fields[PPW_EVENT_FIELDS] = {
    [PPW_FIELD_TIME] = { "time_ns", "Time", PPW_TYPE_DURATION, false },
    [PPW_FIELD_NODE] = { "node", "Node", PPW_TYPE_COUNT, false },
    [PPW_FIELD_THREAD] = { "thread", "Thread", PPW_TYPE_COUNT, false },
    [PPW_FIELD_STREAM] = { "stream", "Stream", PPW_TYPE_TEXT, false },
    [PPW_FIELD_HOST] = { "host", "Host", PPW_TYPE_TEXT, false },
    [PPW_FIELD_PID] = { "pid", "Process", PPW_TYPE_COUNT, false },
    [PPW_FIELD_EVENT] = { "event", "Event", PPW_TYPE_TEXT, false },
    [PPW_FIELD_DEPTH] = { "depth", "Depth", PPW_TYPE_COUNT, false },
    [PPW_FIELD_NAME] = { "name", "Name", PPW_TYPE_TEXT, false },
    [PPW_FIELD_CLASS] = { "class", "Class", PPW_TYPE_TEXT, false },
    [PPW_FIELD_ENTRY] = { "entry_ns", "Entry", PPW_TYPE_DURATION, false },
    [PPW_FIELD_EXIT] = { "exit_ns", "Exit", PPW_TYPE_DURATION, false },
    [PPW_FIELD_DURATION] = { "duration_ns", "Duration", PPW_TYPE_DURATION, false },
    [PPW_FIELD_FILE] = { "file", "File", PPW_TYPE_TEXT, false },
    [PPW_FIELD_LINE] = { "line", "Line", PPW_TYPE_COUNT, false },
    [PPW_FIELD_CALLER] = { "caller", "Caller", PPW_TYPE_TEXT, false },
    [PPW_FIELD_CALL_FILE] = { "call_file", "Calling file", PPW_TYPE_TEXT, false },
    [PPW_FIELD_CALL_LINE] = { "call_line", "Calling line", PPW_TYPE_COUNT, false },
    [PPW_FIELD_KIND] = { "kind", "Kind", PPW_TYPE_TEXT, false },
    [PPW_FIELD_PEER] = { "peer", "Peer", PPW_TYPE_COUNT, false },
    [PPW_FIELD_BYTES] = { "bytes", "Bytes", PPW_TYPE_COUNT, false },
    [PPW_FIELD_BYTES_IN] = { "bytes_in", "Bytes in", PPW_TYPE_COUNT, false },
    [PPW_FIELD_GROUP] = { "group_id", "Group", PPW_TYPE_COUNT, false },
    [PPW_FIELD_TAG] = { "tag", "Tag", PPW_TYPE_COUNT, false },
    [PPW_FIELD_REQUEST] = { "request", "Request", PPW_TYPE_COUNT, false },
    [PPW_FIELD_ID] = { "id", "Id", PPW_TYPE_COUNT, false },
    [PPW_FIELD_VALUE] = { "value", "Value", PPW_TYPE_COUNT, false },
    [PPW_FIELD_RISE] = { "rise", "Rise", PPW_TYPE_COUNT, false },
    [PPW_FIELD_ENABLED] = { "enabled_ns", "Enabled", PPW_TYPE_DURATION, false },
    [PPW_FIELD_RUNNING] = { "running_ns", "Counting", PPW_TYPE_DURATION, false },
    [PPW_FIELD_FRAMES] = { "frames", "Frames", PPW_TYPE_TEXT, false },
    [PPW_FIELD_TEXT] = { "text", "Text", PPW_TYPE_TEXT, false },
};

const char *const ppw_event_names[] = {
    "enter",  "leave",    "unwind",         "suspend", "resume",   "mark",
    "sample", "transfer", "collective",     "fork",    "join",     "begin",
    "end",    "acquire",  "release",        "counter", "allocate", "free",
    "io",     "loss",     "counter-sample", "inherit", NULL,
};
_Static_assert(G_N_ELEMENTS(ppw_event_names) == PPW_EVENT_INHERIT + 3, "one for each kind");

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define ARG(place) ((place) + 1)
#define KINDS (PPW_EVENT_ENTER + 1)

#define SUBJECTS NAMES("thread", "process", "team", "task")
#define LOCKS NAMES("exclusive", "shared", "condition", "global")

/* By kind of event, the names of its first argument's values. */
static const char *const *const kind_names[KINDS] = {
    [PPW_EVENT_TRANSFER] = NAMES("send", "receive", "put", "get", "atomic", "post", "complete",
                                 "cancel", "await", "notify", "expect", "heed"),
    [PPW_EVENT_COLLECTIVE] = NAMES("barrier", "one-to-all", "all-to-one", "all-to-all", "scan",
                                   "neighbours", "thread-barrier", "team-barrier"),
    [PPW_EVENT_FORK] = SUBJECTS,
    [PPW_EVENT_JOIN] = SUBJECTS,
    [PPW_EVENT_BEGIN] = SUBJECTS,
    [PPW_EVENT_END] = SUBJECTS,
    [PPW_EVENT_ACQUIRE] = LOCKS,
    [PPW_EVENT_RELEASE] = LOCKS,
    [PPW_EVENT_LOSS] = NAMES("disk", "budget", "ring", "reentry"),
};

/* By kind of event, the argument that a field holds. */
static const uint8_t arguments[KINDS][PPW_EVENT_FIELDS] = {
    [PPW_EVENT_SAMPLE] = { [PPW_FIELD_DURATION] = ARG(0) },
    [PPW_EVENT_TRANSFER] = { [PPW_FIELD_PEER] = ARG(PPW_TRANSFER_ARG_PEER),
                             [PPW_FIELD_BYTES] = ARG(PPW_TRANSFER_ARG_BYTES),
                             [PPW_FIELD_GROUP] = ARG(PPW_TRANSFER_ARG_GROUP),
                             [PPW_FIELD_TAG] = ARG(PPW_TRANSFER_ARG_TAG),
                             [PPW_FIELD_REQUEST] = ARG(PPW_TRANSFER_ARG_REQUEST) },
    [PPW_EVENT_COLLECTIVE] = { [PPW_FIELD_PEER] = ARG(PPW_COLLECTIVE_ARG_ROOT),
                               [PPW_FIELD_BYTES] = ARG(PPW_COLLECTIVE_ARG_SENT),
                               [PPW_FIELD_BYTES_IN] = ARG(PPW_COLLECTIVE_ARG_RECEIVED),
                               [PPW_FIELD_GROUP] = ARG(PPW_COLLECTIVE_ARG_GROUP),
                               [PPW_FIELD_REQUEST] = ARG(PPW_COLLECTIVE_ARG_REQUEST) },
    [PPW_EVENT_FORK] = { [PPW_FIELD_ID] = ARG(1), [PPW_FIELD_VALUE] = ARG(2) },
    [PPW_EVENT_JOIN] = { [PPW_FIELD_ID] = ARG(1), [PPW_FIELD_VALUE] = ARG(2) },
    [PPW_EVENT_BEGIN] = { [PPW_FIELD_ID] = ARG(1) },
    [PPW_EVENT_END] = { [PPW_FIELD_ID] = ARG(1) },
    [PPW_EVENT_ACQUIRE] = { [PPW_FIELD_ID] = ARG(1) },
    [PPW_EVENT_RELEASE] = { [PPW_FIELD_ID] = ARG(1) },
    [PPW_EVENT_COUNTER] = { [PPW_FIELD_VALUE] = ARG(PPW_READING_VALUE),
                            [PPW_FIELD_RISE] = ARG(PPW_READING_RISE),
                            [PPW_FIELD_ENABLED] = ARG(PPW_READING_ENABLED_NS),
                            [PPW_FIELD_RUNNING] = ARG(PPW_READING_RUNNING_NS) },
    [PPW_EVENT_ALLOCATE] = { [PPW_FIELD_ID] = ARG(0),
                             [PPW_FIELD_BYTES] = ARG(1),
                             [PPW_FIELD_VALUE] = ARG(2) },
    [PPW_EVENT_FREE] = { [PPW_FIELD_ID] = ARG(0) },
    [PPW_EVENT_IO] = { [PPW_FIELD_ID] = ARG(0),
                       [PPW_FIELD_BYTES_IN] = ARG(1),
                       [PPW_FIELD_BYTES] = ARG(2) },
    [PPW_EVENT_LOSS] = { [PPW_FIELD_VALUE] = ARG(1) },
    [PPW_EVENT_COUNTER_SAMPLE] = { [PPW_FIELD_RISE] = ARG(1) },
};

/* By kind of event, the argument from which on all are sites. */
static const uint8_t first_sites[KINDS] = {
    [PPW_EVENT_SAMPLE] = ARG(2),
    [PPW_EVENT_COUNTER] = ARG(PPW_READING_SITES),
    [PPW_EVENT_COUNTER_SAMPLE] = ARG(PPW_COUNTER_SAMPLE_SITES),
    [PPW_EVENT_INHERIT] = ARG(0),
};

/* A cell that stays in registers. Putting a packed one together in steps stalls the processor. */
struct value {
    union {
        const char *text;
        int64_t integer;
    };
    enum ppw_type type;
};

#define NOTHING ((struct value){ .type = PPW_TYPE_NULL })

static struct value number(enum ppw_event_field field, bool is_known, int64_t value)
{
    return is_known ? (struct value){ .type = ppw_event_fields[field].type, .integer = value }
                    : NOTHING;
}

static struct value text(const char *value)
{
    return value ? (struct value){ .type = PPW_TYPE_TEXT, .text = value } : NOTHING;
}

static bool has_frame(const struct ppw_event_row *row)
{
    return row->depth &&
           (row->event->kind == PPW_EVENT_ENTER || row->event->kind <= PPW_EVENT_RESUME);
}

static const struct ppw_counter *counter_of(const struct ppw_event_row *row)
{
    uint64_t id = ppw_event_arg(row->event, PPW_READING_COUNTER);

    return (row->event->kind == PPW_EVENT_COUNTER ||
            row->event->kind == PPW_EVENT_COUNTER_SAMPLE) &&
                   id < row->records->counter_count
               ? &row->records->counters[id]
               : NULL;
}

static const struct ppw_region *region_at(const struct ppw_event_row *row, uint64_t site)
{
    return &row->records->regions[row->records->sites[site].region];
}

uint32_t ppw_event_row_site(const struct ppw_event_row *row)
{
    const struct ppw_event *event = row->event;
    uint64_t ended = 0;

    if (event->site != PPW_NO_ID)
        return event->site;
    if (event->kind == PPW_EVENT_SAMPLE) {
        for (unsigned i = event->arg_count; i >= first_sites[PPW_EVENT_SAMPLE]; i--)
            if (region_at(row, event->args[i - 1])->visibility != PPW_INVISIBLE)
                return (uint32_t)event->args[i - 1];
        ended = ppw_event_arg(event, 1);
    }
    return row->depth > ended ? row->stack[row->depth - ended - 1].site : PPW_NO_ID;
}

static struct value site_cell(const struct ppw_event_row *row, enum ppw_event_field field)
{
    uint32_t id = ppw_event_row_site(row);

    if (id == PPW_NO_ID)
        return NOTHING;

    const struct ppw_site *site = &row->records->sites[id];
    const struct ppw_region *region = region_at(row, id);
    bool is_of_call = field == PPW_FIELD_CALL_FILE || field == PPW_FIELD_CALL_LINE;
    uint32_t file = is_of_call ? site->file : region->file,
             line = is_of_call ? site->line : region->line;

    if (field == PPW_FIELD_NAME)
        return text(region->name);
    if (field == PPW_FIELD_CLASS)
        return text(ppw_class_names[region->class]);
    if (field == PPW_FIELD_LINE || field == PPW_FIELD_CALL_LINE)
        return number(field, line, line);
    return text(file == PPW_NO_ID ? NULL : row->records->files[file].path);
}

static struct value frames_cell(const struct ppw_event_row *row)
{
    const struct ppw_event *event = row->event;

    g_string_truncate(row->scratch, 0);
    for (unsigned i = first_sites[event->kind]; i && i <= event->arg_count; i++) {
        const struct ppw_region *region = region_at(row, event->args[i - 1]);

        if (region->visibility != PPW_INVISIBLE)
            g_string_append(g_string_append(row->scratch, row->scratch->len ? ";" : ""),
                            region->name);
    }
    return text(row->scratch->len ? row->scratch->str : NULL);
}

static struct value kind_cell(const struct ppw_event *event)
{
    const char *const *name = kind_names[event->kind];

    for (uint64_t left = ppw_event_arg(event, 0); name && *name && left; left--)
        name++;
    return text(name ? *name : event->inferred ? "inferred" : NULL);
}

/* Some arguments hold 0 for "none". */
static struct value argument_cell(const struct ppw_event_row *row, enum ppw_event_field field)
{
    const struct ppw_event *event = row->event;
    unsigned place = arguments[event->kind][field];

    if (!place)
        return NOTHING;

    uint64_t value = ppw_event_arg(event, place - 1), kind = ppw_event_arg(event, 0);
    const struct ppw_counter *counter = counter_of(row);

    switch (field) {
    case PPW_FIELD_PEER:
    case PPW_FIELD_BYTES:
    case PPW_FIELD_GROUP:
    case PPW_FIELD_TAG:
        if (event->kind == PPW_EVENT_COLLECTIVE && field == PPW_FIELD_PEER)
            return number(field, value, (int64_t)(value - 1));
        return number(field,
                      event->kind != PPW_EVENT_TRANSFER || kind < PPW_TRANSFER_POST ||
                          kind > PPW_TRANSFER_AWAIT || value,
                      (int64_t)value);
    case PPW_FIELD_RISE:
        return number(field, counter && !counter->is_level, (int64_t)value);
    case PPW_FIELD_VALUE:
        return number(field, counter || value, (int64_t)value);
    case PPW_FIELD_REQUEST:
        return number(field, value, (int64_t)value);
    case PPW_FIELD_ENABLED:
    case PPW_FIELD_RUNNING:
        return number(field, ppw_event_arg(event, PPW_READING_ENABLED_NS), (int64_t)value);
    default:
        return number(field, true, (int64_t)value);
    }
}

static inline __attribute__((always_inline)) struct value cell_of(const struct ppw_event_row *row,
                                                                  enum ppw_event_field field)
{
    const struct ppw_event *event = row->event;
    const struct ppw_location *location = &row->records->locations[row->location];
    const struct ppw_process *process = &row->records->processes[location->process];
    bool is_stream = row->location >= row->records->first_stream.location;
    bool closes = row->depth && event->kind <= PPW_EVENT_SUSPEND;

    switch (field) {
    case PPW_FIELD_TIME:
        return number(field, true, event->time_ns);
    case PPW_FIELD_NODE:
        return number(field, location->node != PPW_NO_ID, location->node);
    case PPW_FIELD_THREAD:
        return number(field, location->thread != PPW_NO_ID, location->thread);
    case PPW_FIELD_STREAM:
        return text(is_stream ? location->name : NULL);
    case PPW_FIELD_HOST:
        return text(process->host && *process->host ? process->host : NULL);
    case PPW_FIELD_PID:
        return number(field, process->pid > 0, process->pid);
    case PPW_FIELD_EVENT:
        return text(ppw_event_names[ppw_event_name_place(event)]);
    case PPW_FIELD_DEPTH:
        return number(field, !is_stream, (int64_t)row->depth);
    case PPW_FIELD_NAME:
        return counter_of(row) ? text(counter_of(row)->name) : site_cell(row, field);
    case PPW_FIELD_CLASS:
    case PPW_FIELD_FILE:
    case PPW_FIELD_LINE:
    case PPW_FIELD_CALL_FILE:
    case PPW_FIELD_CALL_LINE:
        return site_cell(row, field);
    case PPW_FIELD_ENTRY:
        return has_frame(row) ? number(field, true, row->stack[row->depth - 1].enter_ns) : NOTHING;
    case PPW_FIELD_EXIT:
        return number(field, closes, event->time_ns);
    case PPW_FIELD_DURATION:
        return closes ? number(field, true, event->time_ns - row->stack[row->depth - 1].enter_ns)
                      : argument_cell(row, field);
    case PPW_FIELD_CALLER:
        return has_frame(row) && row->depth > 1
                   ? text(region_at(row, row->stack[row->depth - 2].site)->name)
                   : NOTHING;
    case PPW_FIELD_KIND:
        return closes && row->stack[row->depth - 1].is_resumed && !event->inferred
                   ? text("resumed")
                   : kind_cell(event);
    case PPW_FIELD_FRAMES:
        return frames_cell(row);
    case PPW_FIELD_TEXT:
        return text(event->text);
    default:
        return arguments[event->kind][field] ? argument_cell(row, field) : NOTHING;
    }
}

void ppw_event_row_cells(const struct ppw_event_row *row, const enum ppw_event_field *fields,
                         unsigned count, struct ppw_cell *restrict cells)
{
    for (unsigned i = 0; i < count; i++) {
        struct value value = cell_of(row, fields[i]);

        cells[i] = (struct ppw_cell){ .integer = value.integer, .type = value.type };
    }
}

struct ppw_cell ppw_event_row_cell(const struct ppw_event_row *row, enum ppw_event_field field)
{
    struct value value = cell_of(row, field);

    return (struct ppw_cell){ .integer = value.integer, .type = value.type };
}
