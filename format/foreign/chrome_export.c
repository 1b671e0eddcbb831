/* Streams each location's events as JSON. What repeats is escaped once, beforehand. */
#include "format/foreign/chrome_export.h"

#include "format/foreign/chrome_trace.h"
#include "format/store/imported.h"

#include <inttypes.h>
#include <yajl/yajl_gen.h>

#define FLUSH_BYTES (128 << 10)

struct ppw_chrome_out {
    const struct ppw_exporting *exporting;
    const struct ppw_records *records;
    GString *text;
    yajl_gen quoter;
    GString **labels;  /* by region: its name and category; NULL until needed */
    GString **places;  /* by location: its pid and tid */
    ppw_words *frames; /* of samples; the tag is the parent plus 1, and the region */
    int64_t flows, left_out[PPW_EVENT_ENTER];
    bool has_losses;
};

/* One location's. */
struct writing {
    ppw_chrome_out *out;
    uint32_t location;
    GArray *open;      /* uint32_t: sites */
    GArray *inherited; /* uint32_t: sites, for the next call on the root */
    unsigned floor;    /* how many of those open were inherited */
    bool is_alone;     /* in its process */
};

#define PUT(out, literal) g_string_append_len((out)->text, literal, sizeof(literal) - 1)

static void quote(ppw_chrome_out *out, GString *into, const char *text)
{
    const char *end = text = text ? text : "";

    while (*end >= ' ' && *end <= '~' && *end != '"' && *end != '\\')
        end++;
    if (!*end) {
        g_string_append_c(g_string_append_len(g_string_append_c(into, '"'), text, end - text), '"');
        return;
    }

    g_autofree char *valid = g_utf8_make_valid(text, -1);
    const unsigned char *quoted;
    size_t size;

    yajl_gen_string(out->quoter, (const unsigned char *)valid, strlen(valid));
    yajl_gen_get_buf(out->quoter, &quoted, &size);
    /* yajl leaves DEL and the C1 controls as they are, and a terminal may obey those. */
    for (size_t i = 0; i < size; i++) {
        bool is_c1 = quoted[i] == 0xc2 && quoted[i + 1] < 0xa0;

        if (is_c1 || quoted[i] == 0x7f)
            g_string_append_printf(into, "\\u%04x", quoted[i += is_c1]);
        else
            g_string_append_c(into, (char)quoted[i]);
    }
    yajl_gen_clear(out->quoter);
    yajl_gen_reset(out->quoter, NULL);
}

/* With that many digits after a point. */
static void put_fixed(ppw_chrome_out *out, int64_t number, int places)
{
    char digits[24], *end = digits + sizeof digits, *at = end;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;

    for (int place = 0; rest || place <= places; place++, rest /= 10) {
        if (place && place == places)
            *--at = '.';
        *--at = (char)('0' + rest % 10);
    }
    if (number < 0)
        *--at = '-';
    g_string_append_len(out->text, at, end - at);
}

static void put_member(ppw_chrome_out *out, const char *lead, int64_t number, int places)
{
    g_string_append(out->text, lead);
    put_fixed(out, number, places);
}

static void flush(ppw_chrome_out *out)
{
    fwrite(out->text->str, 1, out->text->len, out->exporting->file);
    g_string_truncate(out->text, 0);
}

static void begin_event(ppw_chrome_out *out, char phase, uint32_t location, int64_t time_ns)
{
    char lead[] = ",\n{\"ph\":\"?\",\"ts\":";

    if (out->text->len > FLUSH_BYTES)
        flush(out);
    lead[strlen(",\n{\"ph\":\"")] = phase;
    PUT(out, lead);
    put_fixed(out, time_ns, 3);
    g_string_append_len(out->text, out->places[location]->str, (gssize)out->places[location]->len);
}

static void put_label(ppw_chrome_out *out, uint32_t id)
{
    const struct ppw_region *region = &out->records->regions[id];
    GString **label = &out->labels[id];

    if (!*label) {
        const char *kind = region->kind == PPW_REGION_OPERATION ? ",operation"
                           : region->kind == PPW_REGION_PHASE   ? ",phase"
                                                                : "";

        quote(out, *label = g_string_new("\"name\":"), region->name);
        if (*kind || region->class != PPW_CLASS_COMPUTE)
            g_string_append_printf(*label, ",\"cat\":\"%s%s\"", ppw_chrome_classes[region->class],
                                   kind);
    }
    g_string_append_len(out->text, (*label)->str, (gssize)(*label)->len);
}

static void put_edge(const struct writing *writing, char phase, int64_t time_ns, uint32_t site,
                     bool is_pause)
{
    ppw_chrome_out *out = writing->out;

    begin_event(out, phase, writing->location, time_ns);
    put_label(out, out->records->sites[site].region);
    if (is_pause)
        g_string_append(out->text, phase == 'B' ? ",\"args\":{\"ppw_resumed\":true}"
                                                : ",\"args\":{\"ppw_suspended\":true}");
    g_string_append_c(out->text, '}');
}

static bool shows(const struct ppw_records *records, uint64_t site, bool has_caller, bool is_hit)
{
    return ppw_sampled_frame_shows(records->regions[records->sites[site].region].visibility,
                                   has_caller, is_hit);
}

static void open_call(struct writing *writing, int64_t time_ns, uint32_t site, bool resumes)
{
    g_array_append_val(writing->open, site);
    put_edge(writing, 'B', time_ns, site, resumes);
}

static void close_call(struct writing *writing, int64_t time_ns, bool suspends)
{
    put_edge(writing, 'E', time_ns, g_array_index(writing->open, uint32_t, writing->open->len - 1),
             suspends);
    g_array_set_size(writing->open, writing->open->len - 1);
}

/* A team's member works below the calls of the thread that opened the team. */
static void open_inherited(struct writing *writing, int64_t time_ns)
{
    if (!writing->open->len) {
        for (unsigned i = 0; i < writing->inherited->len; i++) {
            uint32_t site = g_array_index(writing->inherited, uint32_t, i);

            if (shows(writing->out->records, site, writing->open->len, false))
                open_call(writing, time_ns, site, true);
        }
        writing->floor = writing->open->len;
    }
    g_array_set_size(writing->inherited, 0);
}

static void put_sample(const struct writing *writing, const struct ppw_event *event)
{
    ppw_chrome_out *out = writing->out;
    uint64_t ended = MIN(ppw_event_arg(event, 1), writing->open->len - writing->floor), frame = 0;

    for (unsigned i = 2; i < event->arg_count; i++)
        if (shows(out->records, event->args[i], frame || writing->open->len > ended,
                  i + 1 == event->arg_count))
            frame = 1 + ppw_words_add(out->frames,
                                      frame << 32 | out->records->sites[event->args[i]].region,
                                      (ppw_span){ 0 }, NULL);
    begin_event(out, 'P', writing->location, event->time_ns);
    PUT(out, "\"name\":\"sample\"");
    if (frame)
        put_member(out, ",\"sf\":", (int64_t)frame, 0);
    put_member(out,
               ",\"args\":{\"ppw_period\":", (int64_t)MIN(ppw_event_arg(event, 0), PPW_MAX_TIME_NS),
               3);
    if (ended)
        put_member(out, ",\"ppw_ended\":", (int64_t)ended, 0);
    PUT(out, "}}");
}

static void put_mark(const struct writing *writing, const struct ppw_event *event)
{
    ppw_chrome_out *out = writing->out;

    begin_event(out, 'i', writing->location, event->time_ns);
    if (event->kind == PPW_EVENT_LOSS)
        PUT(out, "\"name\":\"events were lost\"");
    else
        put_label(out, out->records->sites[event->site].region);
    PUT(out, ",\"s\":\"t\"");
    if (event->text) {
        quote(out, PUT(out, ",\"args\":{\"text\":"), event->text);
        PUT(out, "}");
    }
    PUT(out, "}");
}

static int64_t amount_at(const struct ppw_event *event, unsigned index)
{
    return (int64_t)MIN(ppw_event_arg(event, index), INT64_MAX);
}

static void put_transfer(const struct writing *writing, const struct ppw_event *event)
{
    ppw_chrome_out *out = writing->out;
    uint64_t kind = ppw_event_arg(event, PPW_TRANSFER_ARG_KIND);

    if (kind >= G_N_ELEMENTS(ppw_chrome_transfers)) {
        out->left_out[event->kind]++;
        return;
    }
    begin_event(out, 'i', writing->location, event->time_ns);
    g_string_append(PUT(out, "\"cat\":\"ppw.transfer\",\"s\":\"t\",\"name\":\""),
                    ppw_chrome_transfers[kind]);
    put_member(out, "\",\"args\":{\"peer\":", amount_at(event, PPW_TRANSFER_ARG_PEER), 0);
    put_member(out, ",\"bytes\":", amount_at(event, PPW_TRANSFER_ARG_BYTES), 0);
    put_member(out, ",\"tag\":", amount_at(event, PPW_TRANSFER_ARG_TAG), 0);
    PUT(out, "}}");
}

/* The format's counters belong to a process, so each thread's count is a series of its own. */
static void put_reading(const struct writing *writing, const struct ppw_event *event)
{
    ppw_chrome_out *out = writing->out;
    uint64_t id = ppw_event_arg(event, PPW_READING_COUNTER);
    int64_t value = amount_at(event, PPW_READING_VALUE);

    if (id >= out->records->counter_count)
        return;

    const struct ppw_counter *counter = &out->records->counters[id];
    bool is_stream = writing->location >= out->records->first_stream.location;
    double scale = counter->is_level || (is_stream && counter->turn)
                       ? 1
                       : ppw_counter_scale(out->records, writing->location, id);

    begin_event(out, 'C', writing->location, event->time_ns);
    quote(out, PUT(out, "\"name\":"), counter->name);
    if (is_stream)
        quote(out, PUT(out, ",\"args\":{"), out->records->locations[writing->location].name);
    else if (!writing->is_alone && (counter->scope == PPW_SCOPE_THREAD ||
                                    (counter->scope == PPW_SCOPE_PROGRAM && !counter->is_level)))
        put_member(out, ",\"args\":{\"thread ", out->records->locations[writing->location].thread,
                   0);
    else
        PUT(out, ",\"args\":{\"value");
    put_member(out, is_stream ? ":" : "\":",
               scale == 1 ? value : (int64_t)MIN((double)value * scale, (double)PPW_MAX_TIME_NS),
               g_str_equal(counter->unit, PPW_THOUSANDTHS) ? 3 : 0);
    PUT(out, "}}");
}

static void put_event(struct writing *writing, const struct ppw_event *event)
{
    switch (event->kind) {
    case PPW_EVENT_ENTER:
    case PPW_EVENT_RESUME:
        if (writing->inherited->len)
            open_inherited(writing, event->time_ns);
        open_call(writing, event->time_ns, event->site, event->kind == PPW_EVENT_RESUME);
        break;
    case PPW_EVENT_LEAVE:
    case PPW_EVENT_UNWIND:
    case PPW_EVENT_SUSPEND:
        close_call(writing, event->time_ns, event->kind == PPW_EVENT_SUSPEND);
        for (; writing->floor && writing->open->len == writing->floor; writing->floor--)
            close_call(writing, event->time_ns, true);
        break;
    case PPW_EVENT_INHERIT:
        g_array_set_size(writing->inherited, event->arg_count);
        for (unsigned i = 0; i < event->arg_count; i++)
            g_array_index(writing->inherited, uint32_t, i) = (uint32_t)event->args[i];
        break;
    case PPW_EVENT_SAMPLE:
        put_sample(writing, event);
        break;
    case PPW_EVENT_LOSS:
        writing->out->has_losses |= !event->arg_count || event->args[0] != PPW_LOSS_REENTRY;
        put_mark(writing, event);
        break;
    case PPW_EVENT_MARK:
        put_mark(writing, event);
        break;
    case PPW_EVENT_TRANSFER:
        put_transfer(writing, event);
        break;
    case PPW_EVENT_COUNTER:
        put_reading(writing, event);
        break;
    default:
        writing->out->left_out[event->kind]++;
    }
}

static bool write_location(ppw_chrome_out *out, uint32_t id, bool is_alone, GError **error)
{
    const struct ppw_location *location = &out->records->locations[id];
    g_autoptr(ppw_events) events =
        ppw_events_open(out->exporting->reader, id, PPW_TIME_MIN, PPW_TIME_MAX, error);
    g_autoptr(GArray) open = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GArray) inherited = g_array_new(false, false, sizeof(uint32_t));
    struct writing writing = { out, id, open, inherited, 0, is_alone };
    int64_t end_ns = location->end_ns;
    const struct ppw_event *batch;
    size_t depth;
    int count;

    if (!events)
        return false;

    const struct ppw_frame *stack = ppw_events_opening_stack(events, &depth);

    for (size_t i = 0; i < depth; i++)
        open_call(&writing, stack[i].enter_ns, stack[i].site, false);
    while ((count = ppw_events_next(events, &batch, error)) > 0) {
        if (g_cancellable_set_error_if_cancelled(out->exporting->cancellable, error))
            return false;
        for (int i = 0; i < count; i++)
            put_event(&writing, &batch[i]);
        end_ns = MAX(end_ns, batch[count - 1].time_ns);
    }
    while (open->len)
        close_call(&writing, end_ns, false);
    return count == 0;
}

static void name_process(ppw_chrome_out *out, uint32_t location)
{
    const struct ppw_process *process =
        &out->records->processes[out->records->locations[location].process];
    g_autofree char *name =
        location >= out->records->first_stream.location
            ? (process->pid ? g_strdup_printf("readings of %s (pid %" PRId64 ")", process->command,
                                              process->pid)
                            : g_strdup("readings of the machine"))
        : process->rank >= 0
            ? g_strdup_printf("rank %d: %s", process->rank, process->command)
            : g_strdup_printf("%s (pid %" PRId64 ")", process->command, process->pid);

    begin_event(out, 'M', location, 0);
    quote(out, PUT(out, "\"name\":\"process_name\",\"args\":{\"name\":"), name);
    quote(out, PUT(out, ",\"ppw_command\":"), process->command);
    put_member(out, ",\"ppw_rank\":", process->rank, 0);
    PUT(out, "}}");
}

static bool has_gaps(const ppw_chrome_out *out, const struct ppw_location *location)
{
    const struct ppw_records *records = out->records;
    uint32_t path = location->last_path;

    while (path != PPW_NO_ID && records->paths[path].parent != PPW_NO_ID)
        path = records->paths[path].parent;
    return path != PPW_NO_ID &&
           ppw_is_gap(&records->regions[records->sites[records->paths[path].site].region],
                      ppw_reader_fact(out->exporting->reader, PPW_FACT_SAMPLED));
}

static void name_thread(ppw_chrome_out *out, uint32_t id)
{
    const struct ppw_location *location = &out->records->locations[id];
    g_autofree char *number = g_strdup_printf("thread %u", location->thread);

    begin_event(out, 'M', id, 0);
    quote(out, PUT(out, "\"name\":\"thread_name\",\"args\":{\"name\":"),
          location->name && *location->name ? location->name : number);
    put_member(out, ",\"ppw_start\":", location->start_ns, 3);
    put_member(out, ",\"ppw_end\":", location->end_ns, 3);
    put_member(out, ",\"ppw_working\":", location->working, 0);
    if (has_gaps(out, location))
        put_member(out, ",\"ppw_gaps\":", 1, 0);
    PUT(out, "}}");
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
/* Real ids repeat across hosts. A tid is a location plus 1, and a pid its first thread's tid. */
static bool write_locations(ppw_chrome_out *out, GError **error)
{
    const struct ppw_records *records = out->records;
    g_autofree uint32_t *pids = g_new0(uint32_t, records->process_count + 1);
    g_autofree uint32_t *threads = g_new0(uint32_t, records->process_count + 1);
    uint32_t first = ppw_reader_records(out->exporting->reader)->summary.has_trace
                         ? 0
                         : records->first_stream.location;

    for (uint32_t id = 0; id < records->location_count; id++) {
        uint32_t process = records->locations[id].process;

        if (!threads[process]++)
            pids[process] = id + 1;
        out->places[id] = g_string_new(NULL);
        g_string_printf(out->places[id], ",\"pid\":%u,\"tid\":%u,", pids[process], id + 1);
        if (threads[process] == 1)
            name_process(out, id);
        name_thread(out, id);
        /* No comma comes before the first event. */
        if (!id)
            g_string_erase(out->text, 0, 1);
    }
    if (first)
        ppw_skip(out->exporting->skipped, first, "calls of threads that were not traced");
    for (uint32_t id = first; id < records->location_count; id++)
        if (!write_location(out, id, threads[records->locations[id].process] == 1, error))
            return false;
    return true;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

static void free_texts(GString **texts, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (texts[i])
            g_string_free(texts[i], true);
    g_free(texts);
}

static void free_out(ppw_chrome_out *out)
{
    free_texts(out->labels, out->records->region_count);
    free_texts(out->places, out->records->location_count);
    ppw_words_free(out->frames);
    yajl_gen_free(out->quoter);
    g_string_free(out->text, true);
    g_free(out);
}

ppw_chrome_out *ppw_chrome_out_begin(const struct ppw_exporting *exporting, GError **error)
{
    const struct ppw_records *records = ppw_reader_records_with_streams(exporting->reader);
    ppw_chrome_out *out = g_new(ppw_chrome_out, 1);

    *out = (ppw_chrome_out){ exporting,
                             records,
                             g_string_new("{\"displayTimeUnit\":\"ns\",\"traceEvents\":["),
                             yajl_gen_alloc(NULL),
                             g_new0(GString *, records->region_count + 1),
                             g_new0(GString *, records->location_count + 1),
                             .frames = ppw_words_new(0) };
    flush(out);
    if (write_locations(out, error))
        return out;
    free_out(out);
    return NULL;
}

void ppw_chrome_out_flow(ppw_chrome_out *out, uint32_t from, int64_t from_ns, uint32_t to,
                         int64_t to_ns)
{
    begin_event(out, 's', from, from_ns);
    put_member(out, "\"cat\":\"ppw.message\",\"name\":\"message\",\"id\":", ++out->flows, 0);
    PUT(out, "}");
    begin_event(out, 'f', to, to_ns);
    put_member(out, "\"cat\":\"ppw.message\",\"name\":\"message\",\"id\":", out->flows, 0);
    PUT(out, ",\"bp\":\"e\"}");
}

static void count_losses(const ppw_chrome_out *out)
{
    static const char *const names[PPW_EVENT_ENTER] = {
        [PPW_EVENT_TRANSFER] = "steps of requests and windows",
        [PPW_EVENT_COLLECTIVE] = "sizes and groups of collectives",
        [PPW_EVENT_FORK... PPW_EVENT_END] = "forks and joins",
        [PPW_EVENT_ACQUIRE... PPW_EVENT_RELEASE] = "owners of locks",
        [PPW_EVENT_ALLOCATE... PPW_EVENT_FREE] = "addresses of allocations",
        [PPW_EVENT_IO] = "sizes of I/O",
        [PPW_EVENT_COUNTER_SAMPLE] = "samples of counters",
    };
    const struct ppw_records *records = out->records;

    for (int kind = 0; kind < PPW_EVENT_ENTER; kind++)
        if (out->left_out[kind])
            ppw_skip(out->exporting->skipped, out->left_out[kind], "%s",
                     names[kind] ? names[kind] : "events of other kinds");
    for (uint32_t id = 0; id < records->region_count; id++)
        if (records->regions[id].throttled)
            ppw_skip(out->exporting->skipped, 1, "untimed calls of throttled functions");
}

static void put_notice(ppw_chrome_out *out, const char *id, const char *text)
{
    g_string_append(PUT(out, ",\"" PPW_CHROME_NOTICE), id);
    quote(out, PUT(out, "\":"), text);
}

/* Without these, the messages of a trace that lacks some would be paired wrongly. */
static void put_notices(ppw_chrome_out *out)
{
    static const char *const kept[] = { "trace_ring",
                                        "exported_losses",
                                        PPW_NOTICE_SLICE_OF_TIME,
                                        PPW_NOTICE_SLICE_OF_NODES,
                                        PPW_NOTICE_SLICE_OF_THREADS,
                                        NULL };

    for (uint32_t i = 0; i < out->records->notice_count; i++)
        if (g_strv_contains(kept, out->records->notices[i].id))
            put_notice(out, out->records->notices[i].id, out->records->notices[i].text);
    if (out->has_losses)
        put_notice(out, "exported_losses",
                   "The trace that this one was exported from had lost events.");
}

void ppw_chrome_out_end(ppw_chrome_out *out)
{
    const char *program = ppw_reader_fact(out->exporting->reader, "program");
    const char *command = ppw_reader_fact(out->exporting->reader, "command");

    PUT(out, "\n],\"stackFrames\":{");
    for (uint32_t id = 0; id < ppw_words_count(out->frames); id++) {
        uint64_t tag = ppw_words_tag(out->frames, id);

        put_member(out, id ? ",\n\"" : "\n\"", id + 1, 0);
        PUT(out, "\":{");
        put_label(out, (uint32_t)tag);
        if (tag >> 32)
            put_member(out, ",\"parent\":", (int64_t)(tag >> 32), 0);
        PUT(out, "}");
        flush(out);
    }
    quote(out, PUT(out, "},\n\"otherData\":{\"program\":"), program);
    quote(out, PUT(out, ",\"command\":"), command);
    put_notices(out);
    PUT(out, "}}\n");
    flush(out);
    count_losses(out);
    free_out(out);
}
