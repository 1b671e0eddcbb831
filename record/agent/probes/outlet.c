/* Checks what probes report, gives it the recording's ids, turns totals into rises, and passes it
 * to the sink. */
#include "record/agent/probes/use.h"

#include <inttypes.h>
#include <string.h>

#define MAX_EVENT_TEXT 800

struct counter {
    char *name;
    enum ppw_probe_kind kind;
    enum ppw_probe_owner owner;
    const struct ppw_probe *giver; /* or NULL */
    unsigned holders;
};

struct stream {
    struct ppw_probe_stream identity; /* it owns the name */
    uint32_t id;
    unsigned holders;
    uint64_t reading_ns, event_ns; /* of the latest of each */
    uint64_t totals[PPW_PROBES_MAX_COUNTERS];
};

/* A stream as one use has it. */
struct track {
    struct stream *stream;
    uint64_t start_ns, end_ns; /* of the last interval */
    uint64_t reported_ns;
    uint32_t set;
    uint64_t values[PPW_PROBE_MAX_COUNTERS]; /* as last reported */
};

static char *clean_name(const char *name)
{
    g_autofree char *cut = g_strndup(name ? name : "", PPW_PROBE_MAX_NAME);

    return g_utf8_make_valid(cut, -1);
}

static unsigned hash_stream(const void *key)
{
    const struct ppw_probe_stream *identity = key;

    return (unsigned)identity->cpu + (unsigned)identity->pid * 31 + (unsigned)identity->tid;
}

static int is_same_stream(const void *one, const void *other)
{
    const struct ppw_probe_stream *a = one, *b = other;

    return a->owner == b->owner && a->cpu == b->cpu && a->pid == b->pid && a->tid == b->tid;
}

static void free_stream(void *stream)
{
    g_free((char *)((struct stream *)stream)->identity.name);
    g_free(stream);
}

static void free_counter(void *counter)
{
    g_free(((struct counter *)counter)->name);
    g_free(counter);
}

void ppw_outlet_open(struct ppw_outlet *outlet, const struct ppw_probes_sink *sink, int poller)
{
    *outlet = (struct ppw_outlet){
        .sink = *sink,
        .poller = poller,
        .counters = g_ptr_array_new_with_free_func(free_counter),
        .streams = g_hash_table_new_full(hash_stream, is_same_stream, free_stream, NULL),
        .text = g_string_new(NULL),
    };
}

static void tell_end(const struct ppw_outlet *outlet, const struct stream *stream, uint64_t now_ns)
{
    if (outlet->sink.stream_end)
        outlet->sink.stream_end(outlet->sink.data, stream->id, MAX(now_ns, stream->reading_ns));
}

void ppw_outlet_close(struct ppw_outlet *outlet, uint64_t now_ns)
{
    GHashTableIter each;
    void *stream;

    for (g_hash_table_iter_init(&each, outlet->streams);
         g_hash_table_iter_next(&each, &stream, NULL);)
        tell_end(outlet, stream, now_ns);
    g_hash_table_unref(outlet->streams);
    g_ptr_array_unref(outlet->counters);
    g_string_free(outlet->text, true);
}

void ppw_outlet_notice(const struct ppw_outlet *outlet, const char *id, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);

    g_autofree char *bytes = g_strdup_vprintf(format, arguments);
    g_autofree char *text = g_utf8_make_valid(bytes, -1);

    va_end(arguments);
    outlet->sink.notice(outlet->sink.data, id, text);
}

static struct counter *define_counter(struct ppw_outlet *outlet, const struct ppw_probe *probe,
                                      const struct ppw_probe_counter *given)
{
    struct counter *counter = g_new0(struct counter, 1);
    struct ppw_probe_counter told = *given;
    g_autofree char *unit = clean_name(given->unit ? given->unit : "count");
    g_autofree char *source = clean_name(given->source ? given->source : probe->name);
    g_autofree char *problem = given->problem ? g_utf8_make_valid(given->problem, -1) : NULL;

    told.name = counter->name = clean_name(given->name);
    told.unit = unit;
    told.source = source;
    told.problem = problem;
    counter->kind = given->kind;
    counter->owner = given->owner;
    outlet->sink.counter(outlet->sink.data, outlet->counters->len, &told);
    g_ptr_array_add(outlet->counters, counter);
    return counter;
}

/* A name is defined once. A later use of the same probe goes on with it. */
static int32_t claim_counter(struct ppw_use *use, const struct ppw_probe_counter *given)
{
    GPtrArray *counters = use->outlet->counters;
    g_autofree char *name = clean_name(given->name);
    unsigned id = 0;

    while (id < counters->len && !g_str_equal(((struct counter *)counters->pdata[id])->name, name))
        id++;
    if (id == PPW_PROBES_MAX_COUNTERS)
        return use->host.fail(&use->host, "a recording takes at most %u counters", id);

    struct counter *counter =
        id < counters->len ? counters->pdata[id] : define_counter(use->outlet, use->probe, given);

    for (uint32_t i = 0; i < use->counter_count; i++)
        if (use->counter_ids[i] == (int32_t)id)
            return use->host.fail(&use->host, "it added the counter %s twice", name);
    if ((counter->holders && counter->giver != use->probe) || counter->kind != given->kind ||
        counter->owner != given->owner) {
        use->host.notice(&use->host, "its %s is left out, as another probe has that name.", name);
        return -1;
    }
    counter->giver = use->probe;
    counter->holders++;
    return (int32_t)id;
}

static int32_t add_counter(struct ppw_probe_host *host, const struct ppw_probe_counter *counter)
{
    struct ppw_use *use = (struct ppw_use *)host;

    if (use->counter_count == PPW_PROBE_MAX_COUNTERS)
        return -1;
    if (!counter->name || !*counter->name || (unsigned)counter->kind > PPW_PROBE_LEVEL ||
        (unsigned)counter->owner > PPW_PROBE_THREAD || counter->set > PPW_PROBE_MAX_COUNTERS)
        return host->fail(host, "it added a counter with no name, or a wrong kind, owner or set");
    use->counter_ids[use->counter_count] = claim_counter(use, counter);
    return (int32_t)use->counter_count++;
}

static void name_stream(struct ppw_outlet *outlet, struct stream *stream, const char *name)
{
    if (stream->identity.name && (!name || g_str_equal(stream->identity.name, name)))
        return;

    g_autofree char *old = (char *)stream->identity.name;

    stream->identity.name = clean_name(name);
    if (g_strcmp0(old, stream->identity.name))
        outlet->sink.stream(outlet->sink.data, stream->id, &stream->identity);
}

static struct stream *find_stream(struct ppw_use *use, const struct ppw_probe_stream *given)
{
    struct ppw_outlet *outlet = use->outlet;
    struct ppw_probe_stream identity = {
        .size = sizeof identity,
        .owner = given->owner,
        .cpu = given->owner == PPW_PROBE_CPU ? given->cpu : 0,
        .pid = given->owner >= PPW_PROBE_PROCESS ? given->pid : 0,
        .tid = given->owner == PPW_PROBE_THREAD ? given->tid : 0,
        .start_ns = given->start_ns ? given->start_ns : use->host.now_ns,
    };
    struct stream *stream = g_hash_table_lookup(outlet->streams, &identity);
    bool is_for_others =
        identity.owner == PPW_PROBE_THREAD && !identity.tid && identity.pid == use->host.pid;

    if (stream || (outlet->stream_count >= PPW_PROBES_MAX_STREAMS && !is_for_others))
        return stream;
    stream = g_new0(struct stream, 1);
    stream->identity = identity;
    stream->id = outlet->stream_count++;
    g_hash_table_add(outlet->streams, stream);
    if (outlet->stream_count == PPW_PROBES_MAX_STREAMS)
        ppw_outlet_notice(outlet, "probe_notice",
                          "The recording has %u streams, the most that it may. The counters of "
                          "further threads go to \"other threads\".",
                          outlet->stream_count);
    return stream;
}

static int32_t open_stream(struct ppw_probe_host *host, const struct ppw_probe_stream *given)
{
    struct ppw_use *use = (struct ppw_use *)host;
    unsigned number;

    if ((unsigned)given->owner > PPW_PROBE_THREAD || (given->cpu | given->pid | given->tid) < 0)
        return host->fail(host, "it opened a stream with a wrong owner, CPU, pid or tid");

    struct stream *stream = find_stream(use, given);

    if (!stream)
        return -1;
    if (!g_ptr_array_find(use->tracks, NULL, &number)) {
        number = use->tracks->len;
        if (number > PPW_PROBES_MAX_STREAMS)
            return host->fail(host, "it keeps opening streams, and does not close them");
        g_ptr_array_add(use->tracks, NULL);
    }

    struct track *track = use->tracks->pdata[number] = g_new0(struct track, 1);

    track->stream = stream;
    track->end_ns = given->start_ns ? given->start_ns : host->now_ns;
    stream->holders++;
    name_stream(use->outlet, stream, given->name);
    return (int32_t)number;
}

/* The number -1, of a stream that was refused, leads nowhere and is no mistake. */
static struct track *track_of(struct ppw_probe_host *host, int32_t number)
{
    const GPtrArray *tracks = ((struct ppw_use *)host)->tracks;
    struct track *track = (uint32_t)number < tracks->len ? tracks->pdata[number] : NULL;

    if (!track && number != -1)
        host->fail(host, "it used stream %d, which is not open", number);
    return track;
}

static void rename_stream(struct ppw_probe_host *host, int32_t number, const char *name)
{
    const struct track *track = track_of(host, number);

    if (track)
        name_stream(((struct ppw_use *)host)->outlet, track->stream, name);
}

static void close_stream(struct ppw_probe_host *host, int32_t number)
{
    struct ppw_use *use = (struct ppw_use *)host;
    g_autofree struct track *track = track_of(host, number);

    if (!track)
        return;
    use->tracks->pdata[number] = NULL;
    if (--track->stream->holders || track->stream->identity.owner < PPW_PROBE_PROCESS)
        return;
    tell_end(use->outlet, track->stream, host->now_ns);
    g_hash_table_remove(use->outlet->streams, track->stream);
}

/* Readings of several sets that bear one time share an interval. */
static void advance(struct track *track, uint64_t time_ns, uint32_t set)
{
    if (time_ns != track->reported_ns || set == track->set)
        track->start_ns = track->end_ns;
    track->end_ns = MAX(MAX(time_ns, track->start_ns + 1), track->stream->reading_ns);
    track->stream->reading_ns = track->end_ns;
    track->reported_ns = time_ns;
    track->set = set;
}

/* False if it goes no further. A total that falls has started again, and goes on from there. */
static bool take_value(struct ppw_use *use, struct track *track,
                       const struct ppw_probe_value *given, struct ppw_probes_value *value)
{
    if ((uint32_t)given->counter >= use->counter_count) {
        use->host.fail(&use->host, "it reported counter %d, which it never added", given->counter);
        return false;
    }

    int32_t id = use->counter_ids[given->counter];
    uint64_t before = track->values[given->counter];

    track->values[given->counter] = given->value;
    if (id < 0 || use->is_discarding)
        return false;
    *value = (struct ppw_probes_value){ (uint32_t)id, given->value, 0, given->enabled_ns,
                                        given->running_ns };
    if (((struct counter *)use->outlet->counters->pdata[id])->kind == PPW_PROBE_TOTAL) {
        value->rise = given->value > before ? given->value - before : 0;
        value->value = track->stream->totals[id] += value->rise;
    }
    return true;
}

static void report(struct ppw_probe_host *host, const struct ppw_probe_reading *given)
{
    struct ppw_use *use = (struct ppw_use *)host;
    struct track *track = track_of(host, given->stream);
    struct ppw_probes_value values[PPW_PROBE_MAX_COUNTERS];
    uint32_t count = 0;

    if (given->count > PPW_PROBE_MAX_COUNTERS || given->set > PPW_PROBE_MAX_COUNTERS)
        host->fail(host, "it reported %u values of set %u", given->count, given->set);
    for (uint32_t i = 0; track && !use->failure && i < given->count; i++)
        count += take_value(use, track, &given->values[i], &values[count]);
    if (!count)
        return;
    advance(track, given->time_ns ? given->time_ns : host->now_ns, given->set);
    use->outlet->sink.reading(use->outlet->sink.data,
                              &(struct ppw_probes_reading){ track->stream->id, given->set,
                                                            track->start_ns, track->end_ns, count,
                                                            values });
}

static void append_word(GString *text, const char *word)
{
    bool is_plain = *word != '\0';

    for (const char *at = word; *at; at++)
        is_plain &= g_ascii_isgraph(*at) && !strchr("\"\\=", *at);
    if (is_plain) {
        g_string_append(text, word);
        return;
    }

    g_autofree char *valid = g_utf8_make_valid(word, -1);

    g_string_append_c(text, '"');
    for (const char *at = valid; *at; at++) {
        if (*at == '"' || *at == '\\')
            g_string_append_c(text, '\\');
        g_string_append_c(text, g_ascii_iscntrl(*at) ? ' ' : *at);
    }
    g_string_append_c(text, '"');
}

static void append_field(GString *text, const struct ppw_probe_field *field)
{
    char number[24];

    if (text->len)
        g_string_append_c(text, ' ');
    append_word(text, field->name);
    g_string_append_c(text, '=');
    if (field->type == PPW_PROBE_SIGNED)
        g_snprintf(number, sizeof number, "%" PRId64, (int64_t)field->number);
    else if (field->type == PPW_PROBE_ADDRESS)
        g_snprintf(number, sizeof number, "0x%" PRIx64, field->number);
    else
        g_snprintf(number, sizeof number, "%" PRIu64, field->number);
    append_word(text, field->type == PPW_PROBE_TEXT ? field->text : number);
}

static void emit(struct ppw_probe_host *host, const struct ppw_probe_event *event)
{
    struct ppw_use *use = (struct ppw_use *)host;
    const struct track *track = track_of(host, event->stream);
    GString *text = g_string_truncate(use->outlet->text, 0);

    if (!*event->name || !g_utf8_validate(event->name, -1, NULL))
        host->fail(host, "it emitted an event whose name is empty or not UTF-8");
    if (!track || use->failure || use->is_discarding)
        return;
    for (uint32_t i = 0; i < event->count; i++) {
        size_t before = text->len;

        append_field(text, &event->fields[i]);
        if (text->len > MAX_EVENT_TEXT)
            g_string_truncate(text, before);
    }

    struct stream *stream = track->stream;

    stream->event_ns = MAX(stream->event_ns, event->time_ns ? event->time_ns : host->now_ns);
    use->outlet->sink.event(use->outlet->sink.data, stream->id, stream->event_ns, event->name,
                            text->str);
}

void ppw_use_connect(struct ppw_use *use)
{
    use->tracks = g_ptr_array_new();
    use->host.add_counter = add_counter;
    use->host.open_stream = open_stream;
    use->host.rename_stream = rename_stream;
    use->host.close_stream = close_stream;
    use->host.report = report;
    use->host.emit = emit;
}

void ppw_use_restart_intervals(struct ppw_use *use)
{
    for (unsigned i = 0; i < use->tracks->len; i++)
        if (use->tracks->pdata[i])
            ((struct track *)use->tracks->pdata[i])->end_ns = use->host.now_ns;
}

void ppw_use_disconnect(struct ppw_use *use)
{
    for (unsigned i = 0; i < use->tracks->len; i++)
        if (use->tracks->pdata[i])
            close_stream(&use->host, (int32_t)i);
    for (uint32_t i = 0; i < use->counter_count; i++)
        if (use->counter_ids[i] >= 0)
            ((struct counter *)use->outlet->counters->pdata[use->counter_ids[i]])->holders--;
    g_ptr_array_unref(use->tracks);
}
