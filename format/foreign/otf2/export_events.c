/* Writes one location's events: calls, samples, marks, readings and file operations. */
#include "format/foreign/otf2/writing.h"

#include "format/store/counts.h"

#include <math.h>

void ppw_otf2_attach(const struct ppw_otf2_pen *pen, enum ppw_otf2_attribute attribute,
                     uint64_t value)
{
    if (value)
        OTF2_AttributeList_AddUint64(pen->run->attributes, attribute, value);
}

void ppw_otf2_put_note(const struct ppw_otf2_pen *pen, enum ppw_otf2_note note, uint64_t value)
{
    OTF2_EvtWriter_ParameterUnsignedInt(PPW_OTF2_AT(pen), note, value);
}

static struct ppw_otf2_open_call *call_at(const struct ppw_otf2_pen *pen, size_t index)
{
    return &g_array_index(pen->stack, struct ppw_otf2_open_call, index);
}

static uint32_t region_of(const struct ppw_otf2_pen *pen, uint64_t site)
{
    return pen->run->records->sites[site].region;
}

const struct ppw_region *ppw_otf2_call(const struct ppw_otf2_pen *pen)
{
    static const struct ppw_region outside = { .name = "" };
    size_t depth = pen->stack->len;

    return depth ? &pen->run->records->regions[region_of(pen, call_at(pen, depth - 1)->site)]
                 : &outside;
}

static void attach_place(const struct ppw_otf2_pen *pen, uint32_t site)
{
    OTF2_SourceCodeLocationRef place = ppw_otf2_put_place(pen->run, site);

    if (place != OTF2_UNDEFINED_SOURCE_CODE_LOCATION)
        OTF2_AttributeList_AddSourceCodeLocationRef(pen->run->attributes, PPW_OTF2_PLACE, place);
}

static void enter(struct ppw_otf2_pen *pen, uint32_t site, bool is_call)
{
    g_array_append_vals(pen->stack, &(struct ppw_otf2_open_call){ site, 0 }, 1);
    attach_place(pen, site);
    ppw_otf2_attach(pen, PPW_OTF2_VARIANT, !is_call);
    OTF2_EvtWriter_Enter(PPW_OTF2_AT(pen), region_of(pen, site));
}

static void leave(struct ppw_otf2_pen *pen, unsigned how)
{
    ppw_otf2_attach(pen, PPW_OTF2_VARIANT, how);
    OTF2_EvtWriter_Leave(PPW_OTF2_AT(pen), region_of(pen, call_at(pen, --pen->stack->len)->site));
}

/* The context that the open call at `index` was called from. */
static OTF2_CallingContextRef caller_of(const struct ppw_otf2_pen *pen, size_t index)
{
    size_t known = index;

    while (known && !call_at(pen, known)->caller)
        known--;
    for (; known < index; known++) {
        struct ppw_otf2_open_call *call = call_at(pen, known);

        call[1].caller = 1 + ppw_otf2_put_context(pen->run, call->caller - 1,
                                                  region_of(pen, call->site), call[1].site);
    }
    return call_at(pen, index)->caller - 1;
}

/* Of an event's sites from `first` on, below so many open calls, or else below the root. */
static OTF2_CallingContextRef context_of(const struct ppw_otf2_pen *pen, size_t depth,
                                         const struct ppw_event *event, unsigned first)
{
    OTF2_CallingContextRef context = depth ? caller_of(pen, depth - 1) : OTF2_UNDEFINED_UINT32;
    uint32_t region = depth ? region_of(pen, call_at(pen, depth - 1)->site) : pen->root_region;

    for (unsigned i = first; i < event->arg_count; i++) {
        context = ppw_otf2_put_context(pen->run, context, region, event->args[i]);
        region = region_of(pen, event->args[i]);
    }
    return ppw_otf2_put_context(pen->run, context, region, PPW_NO_ID);
}

static void put_sample(const struct ppw_otf2_pen *pen, const struct ppw_event *event)
{
    size_t ended = MIN(ppw_event_arg(event, 1), pen->stack->len);

    ppw_otf2_attach(pen, PPW_OTF2_KEY, ppw_event_arg(event, 0));
    ppw_otf2_attach(pen, PPW_OTF2_VARIANT, ended);
    OTF2_EvtWriter_CallingContextSample(PPW_OTF2_AT(pen),
                                        context_of(pen, pen->stack->len - ended, event, 2),
                                        MAX(event->arg_count, 2) - 1, 0);
}

static void attach_sites(const struct ppw_otf2_pen *pen, const struct ppw_event *event,
                         unsigned first)
{
    OTF2_AttributeList_AddCallingContextRef(pen->run->attributes, PPW_OTF2_CONTEXT,
                                            context_of(pen, 0, event, first));
}

static void put_counter_sample(const struct ppw_otf2_pen *pen, const struct ppw_event *event)
{
    unsigned sites = MAX(event->arg_count, PPW_COUNTER_SAMPLE_SITES) - PPW_COUNTER_SAMPLE_SITES;

    ppw_otf2_attach(pen, PPW_OTF2_KEY, ppw_event_arg(event, 1));
    ppw_otf2_attach(pen, PPW_OTF2_VARIANT,
                    MIN(ppw_event_arg(event, 2), UINT16_MAX) << 16 |
                        MIN(ppw_event_arg(event, 3), UINT16_MAX));
    attach_sites(pen, event, PPW_COUNTER_SAMPLE_SITES);
    ppw_otf2_put_note(pen, PPW_OTF2_COUNTER_SAMPLE, ppw_otf2_pair(ppw_event_arg(event, 0), sites));
}

/* `totals` has the raw sum of each counter's rises. */
static void put_reading(const struct ppw_otf2_pen *pen, const struct ppw_event *event,
                        int64_t *totals)
{
    const struct ppw_records *records = pen->run->records;
    uint64_t counter = ppw_event_arg(event, PPW_READING_COUNTER);
    OTF2_MetricValue value = { .unsigned_int = ppw_event_arg(event, PPW_READING_VALUE) };

    if (counter >= records->counter_count) {
        ppw_skip(pen->run->skipped, 1, "readings of unknown counters");
        return;
    }
    if (!records->counters[counter].is_level) {
        double scale = ppw_counter_scale(records, pen->location, counter);
        int64_t total = totals[counter] =
            ppw_counts_join(false, totals[counter],
                            (int64_t)MIN(ppw_event_arg(event, PPW_READING_RISE), INT64_MAX));

        value.unsigned_int = scale == 1 ? total : llround(MIN((double)total * scale, 9e18));
    }
    ppw_otf2_attach(pen, PPW_OTF2_VARIANT, ppw_event_arg(event, PPW_READING_FRAMES_OUT));
    if (event->arg_count > PPW_READING_SITES) {
        ppw_otf2_attach(pen, PPW_OTF2_KEY, event->arg_count - PPW_READING_SITES);
        attach_sites(pen, event, PPW_READING_SITES);
    }
    OTF2_EvtWriter_Metric(PPW_OTF2_AT(pen), counter, 1, &(OTF2_Type){ OTF2_TYPE_UINT64 }, &value);
}

static void put_operation(struct ppw_otf2_pen *pen, OTF2_IoHandleRef handle,
                          OTF2_IoOperationMode mode, uint64_t bytes)
{
    OTF2_EvtWriter_IoOperationBegin(pen->out, NULL, pen->before, handle, mode,
                                    OTF2_IO_OPERATION_FLAG_NONE, bytes, ++pen->operations);
    OTF2_EvtWriter_IoOperationComplete(PPW_OTF2_AT(pen), handle, bytes, pen->operations);
    pen->before = pen->now;
}

/* An event without bytes does not say what it was, so it goes by the call's name. */
static void put_io(struct ppw_otf2_pen *pen, const struct ppw_event *event)
{
    uint64_t file = ppw_event_arg(event, 0), known = ppw_otf2_find_number(pen->run->files, file);
    uint64_t read = ppw_event_arg(event, 1), written = ppw_event_arg(event, 2);
    const char *call = ppw_otf2_call(pen)->name;

    if (event->text || !known)
        known = ppw_otf2_keep_number(
            pen->run->files, file,
            1 + ppw_otf2_put_handle(pen->run, event->text ? event->text : "(unnamed file)"));
    if (ppw_otf2_call(pen)->class != PPW_CLASS_IO)
        pen->before = pen->now;
    if (read || (!written && strstr(call, "read")))
        put_operation(pen, known - 1, OTF2_IO_OPERATION_MODE_READ, read);
    else if (!written && strstr(call, "open"))
        OTF2_EvtWriter_IoCreateHandle(PPW_OTF2_AT(pen), known - 1, OTF2_IO_ACCESS_MODE_READ_WRITE,
                                      OTF2_IO_CREATION_FLAG_NONE, OTF2_IO_STATUS_FLAG_NONE);
    else if (!written && strstr(call, "close"))
        OTF2_EvtWriter_IoDestroyHandle(PPW_OTF2_AT(pen), known - 1);
    else if (!written)
        put_operation(pen, known - 1, OTF2_IO_OPERATION_MODE_FLUSH, 0);
    if (written)
        put_operation(pen, known - 1, OTF2_IO_OPERATION_MODE_WRITE, written);
}

static void put_other(struct ppw_otf2_pen *pen, const struct ppw_event *event)
{
    switch (event->kind) {
    case PPW_EVENT_MARK:
        attach_place(pen, event->site);
        OTF2_EvtWriter_ParameterString(PPW_OTF2_AT(pen),
                                       ppw_otf2_put_mark(pen->run, region_of(pen, event->site)),
                                       ppw_otf2_put_string(pen->run, event->text));
        break;
    case PPW_EVENT_SAMPLE:
        put_sample(pen, event);
        break;
    case PPW_EVENT_TRANSFER:
        ppw_otf2_put_transfer(pen, event);
        break;
    case PPW_EVENT_COLLECTIVE:
        ppw_otf2_put_collective(pen, event);
        break;
    case PPW_EVENT_FORK ... PPW_EVENT_END:
        ppw_otf2_put_subject(pen, event);
        break;
    case PPW_EVENT_ACQUIRE:
    case PPW_EVENT_RELEASE:
        (ppw_event_arg(event, 0) == PPW_LOCK_GLOBAL ? ppw_otf2_put_global_lock
                                                    : ppw_otf2_put_lock)(pen, event);
        break;
    case PPW_EVENT_IO:
        put_io(pen, event);
        break;
    case PPW_EVENT_LOSS:
        ppw_otf2_attach(pen, PPW_OTF2_KEY, ppw_event_arg(event, 1));
        ppw_otf2_put_note(pen, PPW_OTF2_LOSS, ppw_event_arg(event, 0));
        break;
    case PPW_EVENT_INHERIT:
        attach_sites(pen, event, 0);
        ppw_otf2_put_note(pen, PPW_OTF2_INHERIT, event->arg_count);
        break;
    case PPW_EVENT_COUNTER_SAMPLE:
        put_counter_sample(pen, event);
        break;
    default:
        ppw_skip(pen->run->skipped, 1,
                 event->kind <= PPW_EVENT_FREE ? "allocations and frees" : "events of other kinds");
    }
}

static void put(struct ppw_otf2_pen *pen, const struct ppw_event *event)
{
    if (pen->has_collective)
        ppw_otf2_end_collective(pen);
    if (event->inferred && !pen->is_in_gap)
        ppw_otf2_put_note(pen, PPW_OTF2_LOSS, PPW_LOSS_DISK);
    pen->is_in_gap = event->inferred;
    if (event->kind == PPW_EVENT_ENTER || event->kind == PPW_EVENT_RESUME)
        enter(pen, event->site,
              event->kind == PPW_EVENT_ENTER || ppw_event_arg(event, 1) == PPW_RESUME_CUT);
    else if (event->kind <= PPW_EVENT_SUSPEND)
        leave(pen, event->kind);
    else
        put_other(pen, event);
}

static void move_to(struct ppw_otf2_pen *pen, int64_t time_ns)
{
    pen->before = pen->now;
    pen->now = MAX((int64_t)pen->now, time_ns - pen->run->origin_ns);
}

static bool put_all(struct ppw_otf2_pen *pen, ppw_events *events, GError **error)
{
    int64_t *totals = g_new0(int64_t, pen->run->records->counter_count);
    const struct ppw_event *batch;
    size_t depth;
    const struct ppw_frame *opening = ppw_events_opening_stack(events, &depth);
    int count;

    for (size_t i = 0; i < depth; i++)
        enter(pen, opening[i].site, false);
    while ((count = ppw_events_next(events, &batch, error)) > 0 && !ppw_otf2_has_complaint())
        for (const struct ppw_event *event = batch; event < batch + count; event++) {
            move_to(pen, event->time_ns);
            if (event->kind == PPW_EVENT_COUNTER)
                put_reading(pen, event, totals);
            else
                put(pen, event);
        }
    g_free(totals);
    move_to(pen, pen->run->spans[pen->location].end_ns);
    if (pen->has_collective)
        ppw_otf2_end_collective(pen);
    while (pen->stack->len)
        leave(pen, PPW_OTF2_STILL_OPEN);
    return count >= 0;
}

bool ppw_otf2_put_events(struct ppw_otf2_writing *run, uint32_t location, OTF2_EvtWriter *out,
                         GError **error)
{
    g_autoptr(ppw_events) events =
        ppw_events_open(run->reader, location, PPW_TIME_MIN, PPW_TIME_MAX, error);
    g_autoptr(GArray) stack = g_array_new(false, false, sizeof(struct ppw_otf2_open_call));
    g_autoptr(GArray) teams = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GArray) tasks = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GHashTable) orders = ppw_otf2_table_new(NULL);
    struct ppw_otf2_pen pen = {
        .run = run,
        .location = location,
        .address = ppw_otf2_address(run->records, location),
        .root_region = run->spans[location].root_region,
        .out = out,
        .now = run->spans[location].start_ns - run->origin_ns,
        .stack = stack,
        .teams = teams,
        .tasks = tasks,
        .orders = orders,
    };

    return events && put_all(&pen, events, error);
}
