#include "format/pack/stream_events.h"

#include "format/store/counts.h"
#include "format/wire/compare.h"
#include "format/wire/outline.h"

/* With this much held, each stream writes the older half of its events. */
#define HELD_BYTES (4u << 20)
#define CHUNK_EVENTS 16384
#define CHUNK_ARGS_BYTES (1u << 20)

struct held {
    uint64_t ticks;
    uint32_t args_at;
    uint16_t args_size, kind;
};

struct stream {
    uint64_t written_ticks;
    GArray *held;
    GByteArray *args;
};

struct ppw_stream_events {
    ppw_writer *writer;
    uint32_t first_location;
    GArray *streams;
    size_t held_bytes;
    int64_t late;
    struct ppw_deflater deflater;
    struct ppw_outliner outliner;
    uint8_t ops[CHUNK_EVENTS], times[CHUNK_EVENTS * PPW_VARINT_MAX_BYTES];
    uint8_t args[CHUNK_ARGS_BYTES + PPW_CHUNK_MAX_ARGS_BYTES];
};

ppw_stream_events *ppw_stream_events_new(ppw_writer *writer, uint32_t first_location)
{
    ppw_stream_events *events = g_new0(ppw_stream_events, 1);

    events->writer = writer;
    events->first_location = first_location;
    events->streams = g_array_new(false, false, sizeof(struct stream));
    return events;
}

void ppw_stream_events_add_stream(ppw_stream_events *events, uint64_t start_ticks)
{
    g_array_append_vals(events->streams, &(struct stream){ .written_ticks = start_ticks }, 1);
}

static void hold(ppw_stream_events *events, struct stream *stream, struct held event,
                 const uint8_t *args)
{
    if (!stream->held) {
        stream->held = g_array_new(false, false, sizeof event);
        stream->args = g_byte_array_new();
    }
    event.args_at = stream->args->len;
    g_byte_array_append(stream->args, args, event.args_size);
    g_array_append_val(stream->held, event);
    events->held_bytes += sizeof event + event.args_size;
}

/* Returns the first event that the chunk has no room for. */
static const struct held *write_chunk(ppw_stream_events *events, uint32_t number,
                                      const struct held *event, const struct held *end,
                                      const uint8_t *held_args)
{
    struct stream *stream = &g_array_index(events->streams, struct stream, number);
    struct ppw_chunk_raw raw = { .start_ticks = stream->written_ticks };
    uint8_t *times = events->times;
    uint32_t args_size = 0;

    for (; event < end && raw.events < CHUNK_EVENTS && args_size < CHUNK_ARGS_BYTES; event++) {
        events->ops[raw.events++] = (uint8_t)event->kind;
        times = ppw_varint_put(times, event->ticks - stream->written_ticks);
        stream->written_ticks = event->ticks;
        memcpy(events->args + args_size, held_args + event->args_at, event->args_size);
        args_size += event->args_size;
    }
    raw.end_ticks = stream->written_ticks;
    raw.columns[PPW_CHUNK_OPS].bytes = events->ops;
    raw.columns[PPW_CHUNK_OPS].size = raw.events;
    raw.columns[PPW_CHUNK_TIMES].bytes = events->times;
    raw.columns[PPW_CHUNK_TIMES].size = (uint32_t)(times - events->times);
    raw.columns[PPW_CHUNK_ARGS].bytes = events->args;
    raw.columns[PPW_CHUNK_ARGS].size = args_size;

    g_autofree uint8_t *sealed =
        g_malloc(PPW_CHUNK_BOUND(raw.events * (1 + (size_t)PPW_VARINT_MAX_BYTES) + args_size) +
                 PPW_OUTLINE_BOUND);
    size_t size = ppw_chunk_seal(&raw, &events->deflater, sealed);

    size += ppw_outline_seal(&raw, 1000000, &events->outliner, &events->deflater, sealed + size);
    ppw_writer_add_chunk(events->writer, events->first_location + number, sealed, size);
    return event;
}

static int by_time(const void *a, const void *b)
{
    return PPW_COMPARE(((const struct held *)a)->ticks, ((const struct held *)b)->ticks);
}

static void write_held(ppw_stream_events *events, bool keeps_half)
{
    events->held_bytes = 0;
    for (uint32_t number = 0; number < events->streams->len; number++) {
        struct stream *stream = &g_array_index(events->streams, struct stream, number);
        g_autoptr(GArray) held = g_steal_pointer(&stream->held);
        g_autoptr(GByteArray) args = g_steal_pointer(&stream->args);

        if (!held)
            continue;
        g_array_sort(held, by_time);

        const struct held *event = (const struct held *)held->data, *end = event + held->len;
        const struct held *kept = keeps_half ? end - held->len / 2 : end;

        while (event < kept)
            event = write_chunk(events, number, event, kept, args->data);
        for (; event < end; event++)
            hold(events, stream, *event, args->data + event->args_at);
    }
}

void ppw_stream_events_add(ppw_stream_events *events, uint32_t stream, uint64_t ticks,
                           enum ppw_event_kind kind, const uint64_t *args, unsigned count,
                           const char *text)
{
    struct stream *own = &g_array_index(events->streams, struct stream, stream);
    uint8_t bytes[PPW_CHUNK_MAX_ARGS_BYTES];
    uint16_t size = (uint16_t)(ppw_chunk_put_args(bytes, args, count, text) - bytes);

    events->late += ticks < own->written_ticks;
    hold(events, own, (struct held){ MAX(ticks, own->written_ticks), 0, size, kind }, bytes);
    if (events->held_bytes > HELD_BYTES)
        write_held(events, true);
}

int64_t ppw_stream_events_finish(ppw_stream_events *events)
{
    int64_t late = events->late;

    write_held(events, false);
    g_array_unref(events->streams);
    g_free(events);
    return late;
}
