/* Reads a journal, trusting none of it, and learns its streams and counters. */
#include "format/pack/journal.h"

#include "format/store/counts.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define BLOCK_BYTES (256u << 10)
#define STREAMS_TO_SEARCH 4096
#define LONGEST_NS (INT64_C(1) << 53) /* a double holds every nanosecond up to here: 104 days */

struct reading {
    int64_t origin_ns;
    uint32_t streams, counters; /* defined so far */
    bool has_begun;
};

static void bring_within(const struct reading *reading, int64_t *time_ns)
{
    *time_ns = CLAMP(*time_ns, reading->origin_ns, reading->origin_ns + LONGEST_NS);
}

static bool define(uint32_t id, uint32_t *count, uint32_t limit)
{
    *count += id == *count && id < limit;
    return id < *count;
}

static bool check_reading(const struct reading *reading, struct ppw_entry_reading *entry)
{
    bring_within(reading, &entry->start_ns);
    bring_within(reading, &entry->end_ns);
    entry->start_ns = MIN(entry->start_ns, entry->end_ns);
    for (const struct ppw_entry_value *at = entry->values; at < entry->values + entry->value_count;
         at++)
        if (at->counter >= reading->counters || (at->rise | at->enabled_ns | at->running_ns) < 0)
            return false;
    return entry->stream < reading->streams;
}

static bool check(struct reading *reading, ppw_message *entry)
{
    if (reading->has_begun == (entry->type == PPW_ENTRY_BEGIN))
        return false;
    switch (entry->type) {
    case PPW_ENTRY_BEGIN:
        reading->has_begun = true;
        reading->origin_ns = entry->begin.monotonic_ns;
        return reading->origin_ns >= 0 && reading->origin_ns < PPW_MAX_TIME_NS / 4;
    case PPW_ENTRY_STREAM:
        bring_within(reading, &entry->stream.start_ns);
        if (entry->stream.end_ns)
            bring_within(reading, &entry->stream.end_ns);
        return define(entry->stream.id, &reading->streams, PPW_JOURNAL_MAX_STREAMS);
    case PPW_ENTRY_COUNTER:
        return define(entry->counter.id, &reading->counters, PPW_JOURNAL_MAX_COUNTERS);
    case PPW_ENTRY_READING:
        return check_reading(reading, &entry->reading);
    case PPW_ENTRY_EVENT:
        bring_within(reading, &entry->event.time_ns);
        return entry->event.stream < reading->streams;
    case PPW_ENTRY_STATE:
        bring_within(reading, &entry->state.time_ns);
        return true;
    case PPW_ENTRY_NOTICE:
        bring_within(reading, &entry->notice.time_ns);
        return true;
    case PPW_ENTRY_RATE:
        bring_within(reading, &entry->rate.time_ns);
        return true;
    case PPW_ENTRY_USAGE:
        bring_within(reading, &entry->usage.time_ns);
        return true;
    default:
        return true;
    }
}

struct walk {
    int64_t limit, sound_bytes;
    bool is_damaged;
};

static bool walk_file(const ppw_journal *journal, struct walk *walk, ppw_journal_visitor *visit,
                      void *data, GError **error)
{
    int file = open(journal->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    g_autoptr(GByteArray) held = g_byte_array_new();
    struct reading reading = { 0 };
    ssize_t got = file < 0 ? -1 : 1;

    while (got > 0 && !walk->is_damaged) {
        unsigned kept = held->len;
        int64_t offset = walk->sound_bytes + kept;

        g_byte_array_set_size(held, kept + BLOCK_BYTES);
        got = pread(file, held->data + kept, MIN(BLOCK_BYTES, walk->limit - offset), offset);

        struct ppw_span_of_bytes rest = { held->data, kept + MAX(got, 0) };
        size_t left = rest.size;
        g_autoptr(GError) garbage = NULL;

        for (ppw_message *entry;
             got > 0 && !walk->is_damaged && (entry = ppw_message_decode(&rest, &garbage));
             left = rest.size) {
            if (!(walk->is_damaged = !check(&reading, entry))) {
                walk->sound_bytes += (int64_t)(left - rest.size);
                visit(data, entry);
            }
            ppw_message_free(entry);
        }
        walk->is_damaged |= garbage != NULL;
        memmove(held->data, rest.bytes, rest.size);
        g_byte_array_set_size(held, rest.size);
    }
    if (got < 0)
        ppw_store_fail_errno(error, journal->path, "read", errno);
    if (file >= 0)
        close(file);
    return got >= 0;
}

bool ppw_journal_replay(const ppw_journal *journal, ppw_journal_visitor *visit, void *data,
                        GError **error)
{
    return walk_file(journal, &(struct walk){ .limit = journal->size }, visit, data, error);
}

static const char *keep(ppw_journal *journal, const char *text)
{
    return g_string_chunk_insert_const(journal->texts, text);
}

static struct ppw_journal_stream *extend(ppw_journal *journal, uint32_t id, int64_t from_ns,
                                         int64_t to_ns)
{
    struct ppw_journal_stream *stream =
        &g_array_index(journal->streams, struct ppw_journal_stream, id);

    stream->entry.start_ns = MIN(stream->entry.start_ns, from_ns);
    stream->entry.end_ns = MAX(stream->entry.end_ns, to_ns);
    journal->end_ns = MAX(journal->end_ns, to_ns);
    return stream;
}

static void learn_stream(ppw_journal *journal, const struct ppw_entry_stream *entry)
{
    if (entry->id == journal->streams->len)
        g_array_append_vals(journal->streams,
                            &(struct ppw_journal_stream){
                                *entry, g_array_new(false, false, sizeof(struct ppw_journal_tally)),
                                false, PPW_NO_ID },
                            1);

    struct ppw_journal_stream *stream =
        extend(journal, entry->id, entry->start_ns, MAX(entry->start_ns, entry->end_ns));

    stream->entry.name = keep(journal, entry->name);
    stream->has_ended = entry->end_ns != 0;
}

static void learn_counter(ppw_journal *journal, struct ppw_entry_counter counter)
{
    counter.name = keep(journal, counter.name);
    counter.unit = keep(journal, counter.unit);
    counter.backend = keep(journal, counter.backend);
    if (counter.id == journal->counters->len)
        g_array_append_val(journal->counters, counter);
    g_array_index(journal->counters, struct ppw_entry_counter, counter.id).problem =
        keep(journal, counter.problem);
}

unsigned ppw_journal_find_tally(const struct ppw_journal_stream *stream, uint32_t counter)
{
    const struct ppw_journal_tally *all = (const struct ppw_journal_tally *)stream->tallies->data;
    unsigned below = 0;

    for (unsigned end = stream->tallies->len; below < end;) {
        unsigned middle = (below + end) / 2;

        if (all[middle].counter < counter)
            below = middle + 1;
        else
            end = middle;
    }
    return below;
}

uint32_t ppw_journal_home(const ppw_journal *journal, uint32_t stream, uint32_t counter)
{
    const struct ppw_journal_stream *own = ppw_journal_stream(journal, stream);
    const char *backend = ppw_journal_counter(journal, counter)->backend;

    return own->entry.kind != PPW_STREAM_HOST || g_str_equal(backend, "powercap") ||
                   g_str_equal(backend, "hwmon")
               ? own->home
               : stream;
}

static uint32_t find_home(const ppw_journal *journal, const struct ppw_entry_stream *own)
{
    bool is_host = own->kind == PPW_STREAM_HOST;
    uint32_t pid = is_host ? journal->begin->begin.pid : own->pid, cpu = PPW_NO_ID;

    for (uint32_t id = 0; (is_host || own->kind == PPW_STREAM_PROCESS) &&
                          id < MIN(journal->streams->len, STREAMS_TO_SEARCH);
         id++) {
        const struct ppw_entry_stream *other = &ppw_journal_stream(journal, id)->entry;

        if (other->kind == PPW_STREAM_THREAD && pid && other->number == pid)
            return id;
        if (other->kind == PPW_STREAM_CPU && is_host)
            cpu = MIN(cpu, id);
    }
    return cpu == PPW_NO_ID ? own->id : cpu;
}

static void learn_reading(ppw_journal *journal, const struct ppw_entry_reading *reading)
{
    struct ppw_journal_stream *own =
        extend(journal, reading->stream, reading->start_ns, reading->end_ns);

    if (own->home == PPW_NO_ID)
        own->home = find_home(journal, &own->entry);
    journal->is_folded |= reading->is_folded;
    for (uint32_t i = 0; i < reading->value_count; i++) {
        struct ppw_journal_stream *stream =
            extend(journal, ppw_journal_home(journal, reading->stream, reading->values[i].counter),
                   reading->start_ns, reading->end_ns);
        struct ppw_journal_tally first = { reading->values[i].counter, 0 };
        unsigned at = ppw_journal_find_tally(stream, first.counter);

        if (at == stream->tallies->len ||
            g_array_index(stream->tallies, struct ppw_journal_tally, at).counter != first.counter)
            g_array_insert_val(stream->tallies, at, first);

        int64_t *rise = &g_array_index(stream->tallies, struct ppw_journal_tally, at).rise;

        *rise = ppw_counts_join(false, *rise, reading->values[i].rise);
    }
}

static void learn(void *data, const ppw_message *entry)
{
    ppw_journal *journal = data;

    if (entry->type == PPW_ENTRY_BEGIN) {
        journal->begin = ppw_message_copy(entry);
        journal->end_ns = entry->begin.monotonic_ns;
    } else if (entry->type == PPW_ENTRY_STREAM) {
        learn_stream(journal, &entry->stream);
    } else if (entry->type == PPW_ENTRY_COUNTER) {
        learn_counter(journal, entry->counter);
    } else if (entry->type == PPW_ENTRY_READING) {
        learn_reading(journal, &entry->reading);
    } else if (entry->type == PPW_ENTRY_EVENT) {
        extend(journal, entry->event.stream, entry->event.time_ns, entry->event.time_ns);
    } else if (entry->type == PPW_ENTRY_STATE) {
        journal->end_ns = MAX(journal->end_ns, entry->state.time_ns);
        if (entry->state.state >= PPW_RECORDING_PACKING && !journal->has_ended) {
            journal->has_ended = true;
            journal->ending = entry->state;
            journal->ending.text = NULL;
        }
    } else if (entry->type == PPW_ENTRY_USAGE) {
        journal->agent_cpu_ns = entry->usage.cpu_ns;
        journal->agent_memory_bytes = MAX(journal->agent_memory_bytes, entry->usage.memory_bytes);
    }
}

static void clear_stream(void *stream)
{
    g_array_unref(((struct ppw_journal_stream *)stream)->tallies);
}

ppw_journal *ppw_journal_open(const char *path, GError **error)
{
    ppw_journal *journal = g_new(ppw_journal, 1);
    struct walk walk = { .limit = INT64_MAX };

    *journal = (ppw_journal){
        .path = g_strdup(path),
        .streams = g_array_new(false, false, sizeof(struct ppw_journal_stream)),
        .counters = g_array_new(false, false, sizeof(struct ppw_entry_counter)),
        .texts = g_string_chunk_new(1024),
    };
    g_array_set_clear_func(journal->streams, clear_stream);
    if (walk_file(journal, &walk, learn, journal, error) && !journal->begin)
        g_set_error(error, walk.is_damaged ? PPW_STORE_ERROR : PPW_PACK_ERROR,
                    walk.is_damaged ? (int)PPW_STORE_ERROR_DAMAGED : (int)PPW_PACK_ERROR_EMPTY,
                    "%s is %s", path, walk.is_damaged ? "no journal of ppw-agent" : "empty");
    if (*error) {
        ppw_journal_free(journal);
        return NULL;
    }
    journal->size = walk.sound_bytes;
    journal->is_damaged = walk.is_damaged;
    for (uint32_t id = 0; id < journal->streams->len; id++)
        if (!ppw_journal_stream(journal, id)->has_ended)
            extend(journal, id, journal->end_ns, journal->end_ns);
    return journal;
}

void ppw_journal_free(ppw_journal *journal)
{
    if (!journal)
        return;
    g_free(journal->path);
    ppw_message_free(journal->begin);
    g_array_unref(journal->streams);
    g_array_unref(journal->counters);
    g_string_chunk_free(journal->texts);
    g_free(journal);
}
