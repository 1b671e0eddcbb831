/* Turns a thread's items into events. A span that overlaps another without nesting goes to a
 * further location, so that each keeps its length. */
#include "format/foreign/chrome_trace.h"
#include "format/store/imported.h"

#define MOST_LANES 1024
#define ROUNDING_NS 1 /* a start and a duration are each rounded */
#define ROOT_SITE 0

struct open_span {
    int64_t start_ns, end_ns;
    uint32_t group;
};

struct lane {
    ppw_track *track;
    int64_t now_ns; /* in the file's time */
    struct open_span *open;
    size_t depth, room;
};

struct ppw_lanes {
    struct ppw_chrome_trace *trace;
    const struct ppw_chrome_thread *thread;
    const struct ppw_chrome_file *file;
    const struct ppw_location *location;
    uint32_t *next_number;
    const char *suffix;
    GArray *lanes;
    GError *failure;
};

ppw_lanes *ppw_lanes_new(struct ppw_chrome_trace *trace, const struct ppw_chrome_thread *thread,
                         const struct ppw_location *location, uint32_t *next_number,
                         const char *suffix)
{
    ppw_lanes *lanes = g_new(ppw_lanes, 1);

    *lanes = (ppw_lanes){ trace,
                          thread,
                          &trace->files[ppw_chrome_process(trace, thread->process)->file],
                          location,
                          next_number,
                          suffix,
                          .lanes = g_array_new(false, false, sizeof(struct lane)) };
    return lanes;
}

static struct lane *lane_at(const ppw_lanes *lanes, unsigned index)
{
    return &g_array_index(lanes->lanes, struct lane, index);
}

static uint32_t gaps_site(struct ppw_chrome_trace *trace)
{
    struct ppw_region region = PPW_IMPORT_ROOT_REGION;

    region.name = PPW_GAPS_REGION;
    if (!trace->gaps_site)
        trace->gaps_site = ppw_builder_add_site(
            trace->builder,
            &(struct ppw_site){ ppw_builder_add_region(trace->builder, &region), PPW_NO_ID, 0 });
    return trace->gaps_site;
}

static struct lane *add_lane(ppw_lanes *lanes, int64_t start_ns)
{
    struct ppw_location location = *lanes->location;
    unsigned index = lanes->lanes->len;
    g_autoptr(GString) name = g_string_new(location.name);

    if (index || lanes->suffix) {
        g_string_append_printf(name, index > !lanes->suffix ? " (%s %u)" : " (%s)",
                               lanes->suffix ? lanes->suffix : "overlapping",
                               index + (lanes->suffix != NULL));
        location.name = name->str;
        location.thread = (*lanes->next_number)++;
        location.working = false;
    } else if (lanes->thread->is_described) {
        start_ns = MIN(start_ns, lanes->thread->start_ns);
    }
    start_ns = MAX(start_ns, -lanes->file->shift_ns);
    location.start_ns = start_ns + lanes->file->shift_ns;

    uint32_t root =
        index || lanes->suffix || lanes->thread->has_gaps ? gaps_site(lanes->trace) : ROOT_SITE;
    struct lane lane = { ppw_builder_begin_track(lanes->trace->builder, &location, root),
                         .now_ns = start_ns };

    g_array_append_val(lanes->lanes, lane);
    return lane_at(lanes, index);
}

static void emit(ppw_lanes *lanes, struct lane *lane, struct ppw_event event)
{
    lane->now_ns = MAX(lane->now_ns, event.time_ns);
    event.time_ns = lane->now_ns + lanes->file->shift_ns;
    if (!lanes->failure)
        ppw_track_add(lane->track, &event, &lanes->failure);
}

/* A detail stands where a call's file would. */
static uint32_t site_of(struct ppw_chrome_trace *trace, uint32_t id)
{
    struct ppw_chrome_label *label = ppw_chrome_label(trace, id);

    if (label->site != PPW_NO_ID)
        return label->site;

    struct ppw_chrome_label *plain = ppw_chrome_label(trace, label->plain);

    if (plain->region == PPW_NO_ID)
        plain->region = ppw_builder_add_region(
            trace->builder,
            &(struct ppw_region){ ppw_words_text(trace->labels, label->plain), plain->class,
                                  plain->kind, PPW_NO_ID, .module = PPW_NO_ID });

    uint32_t file = label == plain ? PPW_NO_ID
                                   : ppw_writer_add_file(trace->import->writer,
                                                         ppw_words_text(trace->labels, id));

    return label->site =
               ppw_builder_add_site(trace->builder, &(struct ppw_site){ plain->region, file, 0 });
}

static void open_span(ppw_lanes *lanes, struct lane *lane, struct open_span span, uint32_t label,
                      bool resumes)
{
    uint64_t site = site_of(lanes->trace, label);

    if (lane->depth == lane->room) {
        lane->room = 2 * lane->room + 8;
        lane->open = g_renew(struct open_span, lane->open, lane->room);
    }
    lane->open[lane->depth++] = span;
    emit(lanes, lane,
         (struct ppw_event){ span.start_ns, site, resumes,
                             resumes ? PPW_EVENT_RESUME : PPW_EVENT_ENTER, .args = &site });
}

static void close_span(ppw_lanes *lanes, struct lane *lane, int64_t end_ns, bool suspends)
{
    lane->depth--;
    emit(lanes, lane,
         (struct ppw_event){ end_ns, PPW_NO_ID,
                             .kind = suspends ? PPW_EVENT_SUSPEND : PPW_EVENT_LEAVE });
}

/* Closes what ends before a span from `start_ns` to `end_ns`. */
static void make_way(ppw_lanes *lanes, struct lane *lane, int64_t start_ns, int64_t end_ns)
{
    while (lane->depth) {
        int64_t due_ns = lane->open[lane->depth - 1].end_ns;

        if (due_ns > start_ns + (due_ns < end_ns ? ROUNDING_NS : 0))
            return;
        close_span(lanes, lane, due_ns, false);
    }
}

/* Takes the lane in which it has the latest caller, so that a moved span's callees follow it. */
static void add_span(ppw_lanes *lanes, const struct ppw_item *item)
{
    struct open_span span = { item->time_ns, item->value, item->group };
    bool is_unfinished = span.end_ns == PPW_CHROME_UNFINISHED;
    const struct open_span *caller = NULL;
    struct lane *best = NULL;

    for (unsigned i = 0; i < lanes->lanes->len; i++) {
        struct lane *lane = lane_at(lanes, i);

        make_way(lanes, lane, span.start_ns, span.end_ns);

        const struct open_span *top = lane->depth ? &lane->open[lane->depth - 1] : NULL;

        if (top && (top->group != span.group ||
                    (!is_unfinished && span.end_ns - ROUNDING_NS > top->end_ns)))
            continue;
        if (!best || (top && (!caller || top->start_ns > caller->start_ns))) {
            best = lane;
            caller = top;
        }
    }
    if (!best && lanes->lanes->len == MOST_LANES) {
        lanes->trace->losses[PPW_CHROME_CROWDED]++;
        return;
    }
    best = best ? best : add_lane(lanes, span.start_ns);
    span.end_ns = caller ? MIN(span.end_ns, caller->end_ns) : span.end_ns;
    lanes->trace->unfinished += is_unfinished && span.end_ns != PPW_CHROME_UNFINISHED;
    lanes->trace->overlapping += !lanes->suffix && best != lane_at(lanes, 0);
    open_span(lanes, best, span, item->what, false);
}

/* Frames may name parents in a circle, which the limit ends too. */
static void add_sample(ppw_lanes *lanes, struct lane *lane, const struct ppw_item *item)
{
    struct ppw_chrome_trace *trace = lanes->trace;
    uint64_t args[PPW_EVENT_MAX_ARGS], *end = args + PPW_EVENT_MAX_ARGS, *first = end;
    uint32_t id = item->what;

    for (unsigned steps = 2; id != PPW_NO_ID && steps < PPW_EVENT_MAX_ARGS; steps++) {
        const struct ppw_chrome_frame *frame = ppw_words_data(trace->frames, id);

        if (frame->label != PPW_NO_ID)
            *--first = site_of(trace, frame->label);
        id = frame->parent;
    }
    trace->losses[PPW_CHROME_OUTER_FRAMES] += id != PPW_NO_ID;
    if (first == end && item->what != PPW_NO_ID) {
        trace->losses[PPW_CHROME_STACKLESS]++;
        return;
    }
    *--first = item->group;
    *--first = item->value;
    emit(lanes, lane,
         (struct ppw_event){ item->time_ns, PPW_NO_ID, end - first, PPW_EVENT_SAMPLE,
                             .args = first });
}

static void add_moment(ppw_lanes *lanes, struct lane *lane, const struct ppw_item *item)
{
    struct ppw_chrome_trace *trace = lanes->trace;
    uint64_t args[PPW_TRANSFER_ARGS] = { 0 };
    struct ppw_event event = { item->time_ns, PPW_NO_ID, .args = args };

    if (item->kind == PPW_CHROME_MARK) {
        event.kind = PPW_EVENT_MARK;
        event.arg_count = 1;
        args[0] = event.site = site_of(trace, item->what);
        event.text = item->group == PPW_NO_ID ? NULL : ppw_words_text(trace->texts, item->group);
    } else if (item->kind == PPW_CHROME_LEVEL) {
        event.kind = PPW_EVENT_COUNTER;
        event.arg_count = PPW_READING_VALUE + 1;
        args[PPW_READING_COUNTER] = item->what;
        args[PPW_READING_VALUE] =
            *(bool *)ppw_words_data(trace->counters, item->what)
                ? MIN(item->value, INT64_MAX / 1000) * UINT64_C(1000) + item->group
                : (uint64_t)item->value;
    } else {
        event.kind = PPW_EVENT_TRANSFER;
        event.arg_count = PPW_TRANSFER_ARGS;
        args[PPW_TRANSFER_ARG_KIND] = item->place;
        args[PPW_TRANSFER_ARG_PEER] = item->what;
        args[PPW_TRANSFER_ARG_BYTES] = item->value;
        args[PPW_TRANSFER_ARG_TAG] = item->group;
    }
    emit(lanes, lane, event);
}

void ppw_lanes_add(ppw_lanes *lanes, const struct ppw_item *item)
{
    if (lanes->trace->drops_zeros && !item->time_ns) {
        lanes->trace->losses[PPW_CHROME_TIMELESS]++;
        return;
    }
    if (item->kind == PPW_CHROME_SPAN) {
        add_span(lanes, item);
        return;
    }

    struct lane *lane = lanes->lanes->len ? lane_at(lanes, 0) : add_lane(lanes, item->time_ns);

    make_way(lanes, lane, item->time_ns, item->time_ns);
    if (item->kind == PPW_CHROME_BEGIN)
        open_span(lanes, lane, (struct open_span){ item->time_ns, PPW_CHROME_UNFINISHED, 0 },
                  item->what, item->group);
    else if (item->kind == PPW_CHROME_END)
        close_span(lanes, lane, item->time_ns, item->group);
    else if (item->kind == PPW_CHROME_SAMPLE)
        add_sample(lanes, lane, item);
    else
        add_moment(lanes, lane, item);
}

bool ppw_lanes_finish(ppw_lanes *lanes, GError **error)
{
    const struct ppw_chrome_thread *thread = lanes->thread;
    bool is_described = thread->is_described && !lanes->suffix, done;

    if (is_described && !lanes->lanes->len)
        add_lane(lanes, thread->start_ns);
    for (unsigned i = 0; i < lanes->lanes->len; i++) {
        struct lane *lane = lane_at(lanes, i);

        make_way(lanes, lane, PPW_CHROME_UNFINISHED - 1, 0);
        lanes->trace->unfinished += (int64_t)lane->depth;
        ppw_track_end(lane->track, lanes->file->shift_ns + (is_described && !i ? thread->end_ns
                                                            : lane->depth      ? lanes->file->end_ns
                                                                               : lane->now_ns));
        g_free(lane->open);
    }
    if (!(done = !lanes->failure))
        g_propagate_prefixed_error(error, lanes->failure, "%s: ", lanes->file->path);
    g_array_unref(lanes->lanes);
    g_free(lanes);
    return done;
}
