/* The first pass over a Chrome trace: each event becomes an item of its thread. */
#include "format/foreign/chrome_json.h"
#include "format/foreign/chrome_trace.h"

#define MOST_COUNTERS 256
#define MOST_DETAILS 250000 /* spans that keep theirs: each may add a call path */
#define MOST_TEXT_BYTES (16 << 20)
#define MOST_FACTS 32
#define DETAIL_TAG (UINT64_C(1) << 32)

const char *const ppw_chrome_classes[] = {
    "ppw.compute", "ppw.global_sync", "ppw.peer_sync", "ppw.outbound", "ppw.inbound",
    "ppw.lock",    "ppw.io",          "ppw.memory",    "ppw.recorder",
};
const char *const ppw_chrome_transfers[] = { "send", "receive", "put", "get", "atomic" };

struct profile {
    uint32_t thread;
    int64_t now_ns;
};

struct collector {
    struct ppw_chrome_trace *trace;
    struct ppw_chrome_file *file;
    uint32_t file_id;
    ppw_words *profiles;
    GString *scratch;
    size_t details, text_bytes, facts;
    /* Of the event in hand. */
    const struct ppw_chrome_event *event;
    const ppw_span *fields;
    int64_t time_ns;
    unsigned used_args;
};

static void lose(struct collector *collector, enum ppw_chrome_loss loss)
{
    collector->trace->losses[loss]++;
}

static ppw_span use_arg(struct collector *collector, const char *key)
{
    ppw_span value =
        collector->event->arg_count ? ppw_chrome_arg(collector->event, key) : (ppw_span){ 0 };

    collector->used_args += value.text != NULL;
    return value;
}

static int64_t number_arg(struct collector *collector, const char *key, int places,
                          int64_t fallback)
{
    ppw_span_decimal(use_arg(collector, key), places, &fallback);
    return fallback;
}

static const char *keep_text(struct collector *collector, ppw_span text)
{
    ppw_words *texts = collector->trace->texts;

    return text.size ? ppw_words_text(texts, ppw_words_add(texts, 0, text, NULL)) : NULL;
}

static struct ppw_chrome_process *process_of(struct collector *collector)
{
    bool is_new;
    uint32_t id = ppw_words_add(collector->trace->processes, collector->file_id,
                                collector->fields[PPW_CHROME_PID], &is_new);
    struct ppw_chrome_process *process = ppw_chrome_process(collector->trace, id);

    if (is_new)
        *process = (struct ppw_chrome_process){ id, collector->file_id, .rank = PPW_UNKNOWN,
                                                .threads = g_ptr_array_new() };
    return process;
}

/* Without a tid it is the main thread, as in uftrace's output. */
static struct ppw_chrome_thread *thread_of(struct collector *collector)
{
    struct ppw_chrome_trace *trace = collector->trace;
    struct ppw_chrome_process *process = process_of(collector);
    ppw_span tid = collector->fields[PPW_CHROME_TID];
    bool is_new;
    uint32_t id = ppw_words_add(trace->threads, process->id,
                                tid.text ? tid : collector->fields[PPW_CHROME_PID], &is_new);
    struct ppw_chrome_thread *thread = ppw_chrome_thread(trace, id);

    if (is_new) {
        *thread = (struct ppw_chrome_thread){ id,
                                              process->id,
                                              .edges = ppw_stream_new(trace->spill),
                                              .spans = ppw_stream_new(trace->spill),
                                              .async = ppw_stream_new(trace->spill),
                                              .samples = ppw_stream_new(trace->spill) };
        g_ptr_array_add(process->threads, thread);
    }
    return thread;
}

static uint32_t add_label(struct collector *collector, uint64_t tag, ppw_span text,
                          struct ppw_chrome_label label)
{
    bool is_new;
    uint32_t id = ppw_words_add(collector->trace->labels, tag, text, &is_new);

    if (is_new) {
        label.plain = tag >= DETAIL_TAG ? label.plain : id;
        label.region = label.site = PPW_NO_ID;
        *ppw_chrome_label(collector->trace, id) = label;
    }
    return id;
}

static uint32_t label_of(struct collector *collector, ppw_span name, enum ppw_region_kind kind)
{
    ppw_span category = collector->fields[PPW_CHROME_CATEGORY];
    struct ppw_chrome_label label = { .kind = kind };

    if (kind == PPW_REGION_FUNCTION && ppw_span_starts(category, "ppw.")) {
        for (int class = 0; class < PPW_CLASS_COUNT; class ++)
            if (ppw_span_starts(category, ppw_chrome_classes[class]))
                label.class = class;
        collector->trace->tells_waits |=
            label.class != PPW_CLASS_COMPUTE && label.class < PPW_CLASS_IO;
        label.kind = ppw_span_ends(category, ",operation") ? PPW_REGION_OPERATION
                     : ppw_span_ends(category, ",phase")   ? PPW_REGION_PHASE
                                                           : kind;
    }
    return add_label(collector, label.kind * PPW_CLASS_COUNT + label.class,
                     name.size ? name : PPW_SPAN("(anonymous)"), label);
}

/* clang says in args.detail which header, template or function a span is about. */
static uint32_t detailed_label(struct collector *collector)
{
    uint32_t plain = label_of(collector, collector->fields[PPW_CHROME_NAME], PPW_REGION_FUNCTION);
    ppw_span detail =
        collector->details < MOST_DETAILS ? use_arg(collector, "detail") : (ppw_span){ 0 };

    if (!detail.size)
        return plain;
    collector->details++;
    return add_label(collector, DETAIL_TAG + plain, detail,
                     (struct ppw_chrome_label){ .plain = plain });
}

static void widen(struct collector *collector, int64_t start_ns, int64_t end_ns)
{
    typeof(*collector->file->bounds) *bounds = &collector->file->bounds[start_ns == 0];

    bounds->first_ns = MIN(bounds->first_ns, start_ns);
    bounds->last_ns = MAX(bounds->last_ns, end_ns);
}

static void add_item(struct collector *collector, ppw_stream *stream, struct ppw_item item)
{
    item.time_ns = collector->time_ns;
    widen(collector, item.time_ns,
          item.kind == PPW_CHROME_SPAN && item.value != PPW_CHROME_UNFINISHED ? item.value
                                                                              : item.time_ns);
    ppw_stream_add(stream, &item);
}

static void add_span(struct collector *collector)
{
    int64_t start_ns = collector->time_ns, duration_ns = -1;

    /* clang's sums stand on threads of their own, and would count all time twice. */
    if (!start_ns && ppw_span_starts(collector->fields[PPW_CHROME_NAME], "Total ") &&
        ppw_chrome_arg(collector->event, "count").text &&
        ppw_chrome_arg(collector->event, "avg ms").text) {
        collector->used_args = UINT_MAX;
        lose(collector, PPW_CHROME_SUMMARIES);
        return;
    }
    if (collector->fields[PPW_CHROME_DURATION].text &&
        !ppw_span_decimal(collector->fields[PPW_CHROME_DURATION], 3, &duration_ns)) {
        lose(collector, PPW_CHROME_MALFORMED);
        return;
    }

    struct ppw_chrome_thread *thread = thread_of(collector);
    int64_t end_ns = duration_ns < 0 ? PPW_CHROME_UNFINISHED : start_ns + duration_ns;

    if (ppw_stream_count(thread->spans)) {
        collector->file->parents_first +=
            start_ns > thread->last_start_ns && end_ns < thread->last_end_ns;
        collector->file->children_first +=
            start_ns < thread->last_start_ns && end_ns > thread->last_end_ns;
    }
    thread->last_start_ns = start_ns;
    thread->last_end_ns = end_ns;
    add_item(collector, thread->spans,
             (struct ppw_item){ .value = end_ns,
                                detailed_label(collector),
                                .place = PPW_CHROME_ALONE,
                                PPW_CHROME_SPAN });
}

static struct ppw_item edge_of(struct collector *collector, bool is_begin)
{
    ppw_span name = collector->fields[PPW_CHROME_NAME];

    return (struct ppw_item){
        .what = is_begin    ? detailed_label(collector)
                : name.size ? label_of(collector, name, PPW_REGION_FUNCTION)
                            : PPW_NO_ID,
        .kind = is_begin ? PPW_CHROME_BEGIN : PPW_CHROME_END,
    };
}

static void add_edge(struct collector *collector, bool is_begin)
{
    struct ppw_chrome_thread *thread = thread_of(collector);
    struct ppw_item item = edge_of(collector, is_begin);

    item.group = use_arg(collector, is_begin ? "ppw_resumed" : "ppw_suspended").text != NULL;
    ++*(is_begin ? &thread->begins : &thread->ends);
    add_item(collector, thread->edges, item);
}

/* An id holds across processes unless it is said to be local. In the old form, which does not nest,
 * the name is a part of it. */
static void add_async(struct collector *collector, bool is_begin, bool is_old)
{
    const ppw_span *fields = collector->fields;
    struct ppw_chrome_thread *thread = thread_of(collector);
    struct ppw_item item = edge_of(collector, is_begin);
    bool is_local = fields[PPW_CHROME_LOCAL_ID].text;
    uint64_t key = is_local ? thread->process + 1 : 0;

    for (int field = PPW_CHROME_CATEGORY; field <= PPW_CHROME_SCOPE; field++)
        key = ppw_span_hash(fields[field], key);
    item.value = (int64_t)(is_old ? ppw_span_hash(fields[PPW_CHROME_NAME], key) : key);
    item.place = thread->id;
    add_item(collector, collector->file->async, item);
}

static bool add_transfer(struct collector *collector)
{
    for (uint32_t kind = 0; kind < G_N_ELEMENTS(ppw_chrome_transfers); kind++) {
        if (!ppw_span_is(collector->fields[PPW_CHROME_NAME], ppw_chrome_transfers[kind]))
            continue;

        int64_t bytes = number_arg(collector, "bytes", 0, -1);
        int64_t peer = number_arg(collector, "peer", 0, -1);

        if (bytes < 0 || peer < 0 || peer > UINT32_MAX)
            return false;
        collector->trace->tells_waits = true;
        add_item(collector, thread_of(collector)->edges,
                 (struct ppw_item){ .value = bytes,
                                    peer,
                                    number_arg(collector, "tag", 0, 0),
                                    kind,
                                    PPW_CHROME_TRANSFER });
        return true;
    }
    return false;
}

static void add_mark(struct collector *collector)
{
    static const char *const keys[] = { "text", "detail", "message", "step" };
    ppw_span text = { 0 };
    uint32_t text_id = PPW_NO_ID;
    bool is_new;

    if (ppw_span_is(collector->fields[PPW_CHROME_CATEGORY], "ppw.transfer") &&
        add_transfer(collector))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(keys) && !text.text; i++)
        text = collector->text_bytes < MOST_TEXT_BYTES ? use_arg(collector, keys[i]) : text;
    if (text.size) {
        text.size = MIN(text.size, PPW_EVENT_MAX_TEXT);
        text_id = ppw_words_add(collector->trace->texts, 0, text, &is_new);
        collector->text_bytes += is_new ? text.size + 64 : 0;
    }
    add_item(collector, thread_of(collector)->edges,
             (struct ppw_item){
                 .what = label_of(collector, collector->fields[PPW_CHROME_NAME], PPW_REGION_MARK),
                 .group = text_id,
                 .kind = PPW_CHROME_MARK });
}

/* NAME[ID].SERIES, or PPW_NO_ID if there are too many. */
static uint32_t counter_of(struct collector *collector, ppw_span series)
{
    ppw_words *counters = collector->trace->counters;
    GString *name = g_string_truncate(collector->scratch, 0);
    const ppw_span *fields = collector->fields;

    g_string_append_len(name, fields[PPW_CHROME_NAME].text, (gssize)fields[PPW_CHROME_NAME].size);
    for (int field = PPW_CHROME_ID; field <= PPW_CHROME_GLOBAL_ID; field++)
        if (fields[field].size)
            g_string_append_printf(name, "[%.*s]", (int)fields[field].size, fields[field].text);
    if (!name->len || !(ppw_span_is(series, "value") || ppw_span_is(series, name->str)))
        g_string_append_len(g_string_append(name, name->len ? "." : ""), series.text,
                            (gssize)series.size);
    return ppw_words_count(counters) < MOST_COUNTERS
               ? ppw_words_add(counters, 0, PPW_SPAN(name->str), NULL)
               : ppw_words_find(counters, 0, PPW_SPAN(name->str));
}

static void add_levels(struct collector *collector)
{
    const struct ppw_chrome_event *event = collector->event;

    collector->used_args = event->arg_count;
    for (unsigned i = 0; i < event->arg_count; i++) {
        struct ppw_item item = { .kind = PPW_CHROME_LEVEL };
        int64_t thousandths;

        if (ppw_span_decimal(event->args[i].value, 3, &thousandths)) {
            item.value = thousandths < 0 ? -1 : thousandths / 1000;
            item.group = thousandths % 1000;
        } else if (!ppw_span_decimal(event->args[i].value, 0, &item.value)) {
            item.value = -1;
        }
        if (item.value < 0 ||
            (item.what = counter_of(collector, event->args[i].key)) == PPW_NO_ID) {
            lose(collector, PPW_CHROME_VALUES);
            continue;
        }
        *(bool *)ppw_words_data(collector->trace->counters, item.what) |= item.group != 0;
        add_item(collector, thread_of(collector)->edges, item);
    }
}

/* `profile` is 0 for the file's stackFrames. */
static uint32_t frame_of(struct collector *collector, uint32_t profile, ppw_span id)
{
    ppw_words *frames = collector->trace->frames;
    bool is_new;
    uint32_t frame =
        ppw_words_add(frames, (uint64_t)collector->file_id << 32 | profile, id, &is_new);

    if (is_new)
        *(struct ppw_chrome_frame *)ppw_words_data(frames, frame) =
            (struct ppw_chrome_frame){ PPW_NO_ID, PPW_NO_ID };
    return frame;
}

static uint32_t node_frame(struct collector *collector, uint32_t profile, int64_t id)
{
    return frame_of(collector, profile + 1, (ppw_span){ (const char *)&id, sizeof id });
}

static void define_frame(struct collector *collector, uint32_t frame, ppw_span name,
                         uint32_t parent)
{
    bool is_root = parent == PPW_NO_ID && ppw_span_is(name, "(root)");

    *(struct ppw_chrome_frame *)ppw_words_data(collector->trace->frames, frame) =
        (struct ppw_chrome_frame){ is_root ? PPW_NO_ID
                                           : label_of(collector, name, PPW_REGION_FUNCTION),
                                   parent };
}

/* V8 announces a profile on its thread, and sends the chunks from another. */
static void add_profile_chunk(struct collector *collector)
{
    const struct ppw_chrome_event *event = collector->event;
    bool is_new;
    uint32_t id = ppw_words_add(collector->profiles, process_of(collector)->id,
                                event->fields[PPW_CHROME_ID], &is_new);
    struct profile *profile = ppw_words_data(collector->profiles, id);

    if (is_new || event->fields[PPW_CHROME_START].text)
        *profile = (struct profile){ thread_of(collector)->id, collector->time_ns };
    ppw_span_decimal(event->fields[PPW_CHROME_START], 3, &profile->now_ns);
    for (unsigned i = 0; i < event->nodes->len; i++) {
        const struct ppw_chrome_node *node =
            &g_array_index(event->nodes, struct ppw_chrome_node, i);

        define_frame(collector, node_frame(collector, id, node->id),
                     PPW_SPAN(node->name ? node->name : ""),
                     node->parent < 0 ? PPW_NO_ID : node_frame(collector, id, node->parent));
    }
    for (unsigned i = 0; i < event->hits->len; i++) {
        int64_t delta_ns =
            i < event->deltas_ns->len ? g_array_index(event->deltas_ns, int64_t, i) : INT64_MAX;

        if (ABS(delta_ns) > PPW_BUILDER_MAX_NS || ABS(profile->now_ns) > INT64_MAX / 2) {
            lose(collector, PPW_CHROME_MALFORMED);
            continue;
        }
        collector->time_ns = profile->now_ns += delta_ns;
        add_item(collector, ppw_chrome_thread(collector->trace, profile->thread)->samples,
                 (struct ppw_item){
                     .what = node_frame(collector, id, g_array_index(event->hits, int64_t, i)),
                     .kind = PPW_CHROME_SAMPLE });
    }
    collector->used_args = UINT_MAX;
}

static void add_sample(struct collector *collector)
{
    const ppw_span *fields = collector->fields;
    int64_t period_ns = number_arg(collector, "ppw_period", 3, -1);

    if (period_ns < 0 && !fields[PPW_CHROME_FRAME].text) {
        if (ppw_span_starts(fields[PPW_CHROME_NAME], "Profile"))
            add_profile_chunk(collector);
        else
            lose(collector, PPW_CHROME_STACKLESS);
        return;
    }

    struct ppw_chrome_thread *thread = thread_of(collector);

    add_item(collector, period_ns < 0 ? thread->samples : thread->edges,
             (struct ppw_item){ .value = period_ns,
                                fields[PPW_CHROME_FRAME].text
                                    ? frame_of(collector, 0, fields[PPW_CHROME_FRAME])
                                    : PPW_NO_ID,
                                number_arg(collector, "ppw_ended", 0, 0),
                                .kind = PPW_CHROME_SAMPLE });
}

static void describe_thread(struct collector *collector, struct ppw_chrome_thread *thread)
{
    thread->name = keep_text(collector, use_arg(collector, "name"));
    thread->is_working = number_arg(collector, "ppw_working", 0, 0);
    thread->has_gaps = number_arg(collector, "ppw_gaps", 0, 0);
    thread->is_described =
        ppw_span_decimal(use_arg(collector, "ppw_start"), 3, &thread->start_ns) &&
        ppw_span_decimal(use_arg(collector, "ppw_end"), 3, &thread->end_ns) &&
        thread->start_ns <= thread->end_ns;
    if (thread->is_described)
        widen(collector, thread->start_ns, thread->end_ns);
}

static void add_metadata(struct collector *collector)
{
    ppw_span name = collector->fields[PPW_CHROME_NAME];

    if (ppw_span_is(name, "thread_name")) {
        describe_thread(collector, thread_of(collector));
    } else if (ppw_span_is(name, "process_name")) {
        ppw_span command = use_arg(collector, "ppw_command");
        int64_t rank = number_arg(collector, "ppw_rank", 0, PPW_UNKNOWN);

        process_of(collector)->name =
            keep_text(collector, command.text ? command : use_arg(collector, "name"));
        process_of(collector)->rank = rank >= 0 && rank < INT32_MAX ? rank : PPW_UNKNOWN;
    } else if (ppw_span_is(name, "process_labels")) {
        process_of(collector)->labels = keep_text(collector, use_arg(collector, "labels"));
    } else if (!ppw_span_ends(name, "_sort_index")) {
        lose(collector, PPW_CHROME_OTHER_EVENTS);
    }
}

static void add_timed(struct collector *collector, char phase)
{
    switch (phase) {
    case 'X':
        add_span(collector);
        break;
    case 'B':
    case 'E':
        add_edge(collector, phase == 'B');
        break;
    case 'b':
    case 'e':
    case 'S':
    case 'F':
        add_async(collector, phase == 'b' || phase == 'S', g_ascii_isupper(phase));
        break;
    case 'i':
    case 'I':
    case 'R':
    case 'n':
    case 'T':
    case 'p':
        add_mark(collector);
        break;
    case 'C':
        add_levels(collector);
        break;
    case 'P':
        add_sample(collector);
        break;
    default:
        collector->used_args = UINT_MAX;
        /* Our own flows repeat what the transfers say. */
        if (!ppw_span_is(collector->fields[PPW_CHROME_CATEGORY], "ppw.message"))
            lose(collector, strchr("stf", phase)   ? PPW_CHROME_FLOWS
                            : strchr("NOD", phase) ? PPW_CHROME_OBJECTS
                                                   : PPW_CHROME_OTHER_EVENTS);
    }
}

static void on_event(void *data, const struct ppw_chrome_event *event)
{
    struct collector *collector = data;
    ppw_span phase = event->fields[PPW_CHROME_PHASE];
    unsigned args = event->arg_count + event->other_args;

    collector->event = event;
    collector->fields = event->fields;
    collector->used_args = 0;
    if (ppw_span_is(phase, "M")) {
        add_metadata(collector);
    } else if (phase.size == 1 && *phase.text &&
               ppw_span_decimal(event->fields[PPW_CHROME_TIME], 3, &collector->time_ns)) {
        add_timed(collector, *phase.text);
        collector->trace->losses[PPW_CHROME_ARGUMENTS] += args - MIN(collector->used_args, args);
        collector->trace->losses[PPW_CHROME_FLOWS] += event->fields[PPW_CHROME_FLOW].text != NULL;
    } else if (phase.text || event->fields[PPW_CHROME_NAME].text) { /* {} pads some lists */
        lose(collector, PPW_CHROME_MALFORMED);
    }
}

static void on_frame(void *data, const struct ppw_chrome_event *frame)
{
    struct collector *collector = data;
    ppw_span parent = frame->fields[PPW_CHROME_PARENT];

    collector->fields = frame->fields;
    define_frame(collector, frame_of(collector, 0, frame->fields[PPW_CHROME_ID]),
                 frame->fields[PPW_CHROME_NAME],
                 parent.text ? frame_of(collector, 0, parent) : PPW_NO_ID);
}

static void keep_fact(struct ppw_chrome_trace *trace, const char *key, const char *text)
{
    ppw_writer *writer = trace->import->writer;
    g_autofree char *foreign = g_strconcat("trace.", key, NULL);

    if (g_str_has_prefix(key, PPW_CHROME_NOTICE)) {
        ppw_import_add_notice(writer, true, key + strlen(PPW_CHROME_NOTICE), text);
    } else if (g_str_equal(key, "program")) {
        trace->has_program = true;
        ppw_writer_add_fact(writer, &(struct ppw_fact){ key, text });
    } else {
        bool is_command = g_str_equal(key, "command_line") || g_str_equal(key, "command");

        ppw_writer_add_fact(writer, &(struct ppw_fact){ is_command ? "command" : foreign, text });
    }
}

static void on_fact(void *data, bool is_nested, ppw_span key, ppw_span value)
{
    struct collector *collector = data;
    struct ppw_import *import = collector->trace->import;
    int64_t rank;

    if (ppw_span_is(key, "beginningOfTime") || ppw_span_is(key, "baseTimeNanoseconds")) {
        ppw_span_decimal(value, ppw_span_is(key, "beginningOfTime") ? 3 : 0,
                         &collector->file->base_ns);
    } else if (!is_nested) {
        if (value.size && (ppw_span_ends(key, "TraceEvents") || ppw_span_ends(key, "AsString")))
            ppw_skip(import->skipped, 1, "embedded traces of other formats");
    } else if (ppw_span_is(key, "rank")) {
        if (ppw_span_decimal(value, 0, &rank) && rank >= 0 && rank < INT32_MAX)
            collector->file->rank = rank;
    } else if (collector->file_id == 0 && value.size && collector->facts++ < MOST_FACTS) {
        g_autofree char *name = g_strndup(key.text, key.size);
        g_autofree char *text = g_strndup(value.text, value.size);

        keep_fact(collector->trace, name, text);
    }
}

bool ppw_chrome_collect(struct ppw_chrome_trace *trace, uint32_t file, GError **error)
{
    g_autoptr(ppw_words) profiles = ppw_words_new(sizeof(struct profile));
    g_autoptr(GString) scratch = g_string_new(NULL);
    struct collector collector = { trace, &trace->files[file], file, profiles, .scratch = scratch };
    enum ppw_chrome_ending ending;

    if (!ppw_chrome_parse(collector.file->path,
                          &(struct ppw_chrome_visitor){ on_event, on_frame, on_fact, &collector },
                          &ending, error))
        return false;
    trace->is_cut |= ending == PPW_CHROME_CUT;
    return ppw_spill_check(trace->spill, error);
}
