/* Feeds each event to a tally and to the columns of a chunk. A tick is a nanosecond. */
#include "format/store/builder.h"

#include "format/store/tally.h"
#include "format/store/transfers.h"
#include "format/wire/outline.h"

#define CHUNK_ARGS_BYTES (1u << 20)

struct ppw_builder {
    ppw_writer *writer;
    uint32_t chunk_events;
    struct ppw_deflater *deflater;
    struct ppw_outliner *outliner;
    struct ppw_tally_run run;
    uint32_t paths_written;
    int64_t interval_ns;
    GArray *processes;
    GStringChunk *strings;
    GQueue tracks; /* those open */
    struct ppw_summary summary;
};

struct ppw_track {
    ppw_builder *builder;
    GList link;
    uint32_t id;
    struct ppw_location location; /* whose end_ns follows the events */
    ppw_tally *tally;
    GArray *transfers;
    GArray *readings;          /* uint64_t by counter: the latest value */
    unsigned merged_transfers; /* how many there were after the last merge */
    struct ppw_chunk_raw chunk;
    GByteArray *columns[PPW_CHUNK_COLUMNS];
};

ppw_builder *ppw_builder_new(ppw_writer *writer, uint32_t chunk_events)
{
    ppw_builder *builder = g_new(ppw_builder, 1);

    *builder = (ppw_builder){
        .writer = writer,
        .chunk_events = MIN(chunk_events, PPW_BUILDER_CHUNK_EVENTS),
        .deflater = g_new0(struct ppw_deflater, 1),
        .outliner = g_new(struct ppw_outliner, 1),
        .processes = g_array_new(false, false, sizeof(struct ppw_process)),
        .strings = g_string_chunk_new(4096),
        .summary = { .has_trace = chunk_events > 0, .complete = true },
    };
    ppw_tally_run_init(&builder->run);
    return builder;
}

static void free_track(ppw_track *track)
{
    g_queue_unlink(&track->builder->tracks, &track->link);
    ppw_tally_free(track->tally);
    g_array_unref(track->transfers);
    g_array_unref(track->readings);
    for (int i = 0; i < PPW_CHUNK_COLUMNS; i++)
        g_byte_array_unref(track->columns[i]);
    g_free(track);
}

void ppw_builder_free(ppw_builder *builder)
{
    if (!builder)
        return;
    while (builder->tracks.length)
        free_track(g_queue_peek_head(&builder->tracks));
    g_free(builder->deflater);
    g_free(builder->outliner);
    ppw_tally_run_clear(&builder->run);
    g_array_unref(builder->processes);
    g_string_chunk_free(builder->strings);
    g_free(builder);
}

static const char *keep(ppw_builder *builder, const char *text)
{
    return text ? g_string_chunk_insert_const(builder->strings, text) : NULL;
}

uint32_t ppw_builder_add_region(ppw_builder *builder, const struct ppw_region *region)
{
    uint32_t id = ppw_writer_add_region(builder->writer, region);

    g_array_set_size(builder->run.visibilities, id);
    g_array_append_val(builder->run.visibilities, region->visibility);
    return id;
}

uint32_t ppw_builder_add_site(ppw_builder *builder, const struct ppw_site *site)
{
    g_array_append_vals(builder->run.site_regions, &site->region, 1);
    return ppw_writer_add_site(builder->writer, site);
}

uint32_t ppw_builder_add_counter(ppw_builder *builder, const struct ppw_counter *counter)
{
    g_array_append_vals(
        builder->run.counters,
        &(struct ppw_counter){ .scope = counter->scope, .is_level = counter->is_level }, 1);
    return ppw_writer_add_counter(builder->writer, counter);
}

void ppw_builder_set_interval(ppw_builder *builder, int64_t interval_ns)
{
    g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, interval_ns);

    builder->interval_ns = interval_ns;
    ppw_writer_add_fact(builder->writer, &(struct ppw_fact){ PPW_FACT_INTERVAL, text });
}

uint32_t ppw_builder_add_process(ppw_builder *builder, const struct ppw_process *process)
{
    struct ppw_process kept = {
        .host = keep(builder, process->host),
        .command = keep(builder, process->command),
        .pid = process->pid,
        .parent = process->parent,
        .rank = process->rank,
        .complete = process->complete,
        .start_ns = PPW_MAX_TIME_NS, /* until its first track */
        .ns_per_tick = 1,
    };

    builder->summary.complete &= process->complete;
    g_array_append_val(builder->processes, kept);
    return ppw_writer_add_process(builder->writer, &kept);
}

ppw_track *ppw_builder_begin_track(ppw_builder *builder, const struct ppw_location *location,
                                   uint32_t root_site)
{
    ppw_track *track = g_new0(ppw_track, 1);

    g_assert(location->process < builder->processes->len && location->start_ns >= 0);
    track->builder = builder;
    track->link.data = track;
    track->tally = ppw_tally_new(&builder->run, root_site, location->start_ns);
    track->transfers = g_array_new(false, false, sizeof(struct ppw_transfer_sum));
    track->readings = g_array_new(false, true, sizeof(uint64_t));
    track->location = *location;
    track->location.name = keep(builder, location->name);
    track->location.end_ns = location->start_ns;
    track->location.events = 0;
    track->location.last_path = ppw_tally_current_path(track->tally);
    track->id = ppw_writer_add_location(builder->writer, &track->location);
    for (int i = 0; i < PPW_CHUNK_COLUMNS; i++)
        track->columns[i] = g_byte_array_new();
    g_queue_push_tail_link(&builder->tracks, &track->link);
    return track;
}

static void put_number(GByteArray *column, uint64_t number)
{
    uint8_t bytes[PPW_VARINT_MAX_BYTES];

    g_byte_array_append(column, bytes, ppw_varint_put(bytes, number) - bytes);
}

static void open_chunk(ppw_track *track, int64_t start_ns)
{
    size_t depth = ppw_tally_depth(track->tally);

    track->chunk.start_ticks = track->chunk.end_ticks = start_ns;
    track->chunk.depth = depth;
    for (size_t i = depth - MIN(depth, PPW_CHUNK_MAX_STACK); i < depth; i++) {
        int64_t enter_ns;

        put_number(track->columns[PPW_CHUNK_STACK], ppw_tally_frame(track->tally, i, &enter_ns));
        put_number(track->columns[PPW_CHUNK_STACK], start_ns - enter_ns);
    }
}

static void seal_chunk(ppw_track *track)
{
    g_autofree uint8_t *sealed = NULL;
    size_t size = 0;

    for (int i = 0; i < PPW_CHUNK_COLUMNS; i++) {
        track->chunk.columns[i].bytes = track->columns[i]->data;
        size += track->chunk.columns[i].size = track->columns[i]->len;
    }
    sealed = g_malloc(PPW_CHUNK_BOUND(size) + PPW_OUTLINE_BOUND);
    size = ppw_chunk_seal(&track->chunk, track->builder->deflater, sealed);
    size += ppw_outline_seal(&track->chunk, 1000000, track->builder->outliner,
                             track->builder->deflater, sealed + size);
    ppw_writer_add_chunk(track->builder->writer, track->id, sealed, size);
    for (int i = 0; i < PPW_CHUNK_COLUMNS; i++)
        g_byte_array_set_size(track->columns[i], 0);
    track->chunk.events = 0;
}

static void encode(ppw_track *track, const struct ppw_event *event)
{
    bool is_enter = event->kind == PPW_EVENT_ENTER;
    GByteArray *args = track->columns[PPW_CHUNK_ARGS];

    if (track->chunk.events == 0) /* with no gap, which would mean that events were lost */
        open_chunk(track, MAX((int64_t)track->chunk.end_ticks, track->location.start_ns));
    put_number(track->columns[PPW_CHUNK_OPS], (uint64_t)event->kind + (is_enter ? event->site : 0));
    put_number(track->columns[PPW_CHUNK_TIMES], event->time_ns - track->chunk.end_ticks);
    track->chunk.end_ticks = event->time_ns;
    if (!is_enter && event->kind > PPW_EVENT_SUSPEND) {
        uint8_t bytes[PPW_CHUNK_MAX_ARGS_BYTES];
        uint8_t *end = ppw_chunk_put_args(bytes, event->args, event->arg_count, event->text);

        g_byte_array_append(args, bytes, end - bytes);
    }
    if (++track->chunk.events == track->builder->chunk_events || args->len >= CHUNK_ARGS_BYTES)
        seal_chunk(track);
}

static const char *fault_of(const ppw_track *track, const struct ppw_event *event)
{
    bool opens = event->kind == PPW_EVENT_ENTER || event->kind == PPW_EVENT_RESUME;

    if (event->time_ns < track->location.end_ns)
        return "time runs backwards";
    if (event->time_ns > PPW_BUILDER_MAX_NS)
        return "a time lies more than 104 days from the start";
    if (event->arg_count > PPW_EVENT_MAX_ARGS)
        return "an event has more than " G_STRINGIFY(PPW_EVENT_MAX_ARGS) " arguments";
    if (event->kind <= PPW_EVENT_SUSPEND && ppw_tally_depth(track->tally) == 0)
        return "a region is left while none is open";
    if (opens && ppw_tally_depth(track->tally) == PPW_MAX_DEPTH)
        return "calls nest more than 16 million deep";
    if (event->kind == PPW_EVENT_COUNTER &&
        ppw_event_arg(event, PPW_READING_COUNTER) >= track->builder->run.counters->len)
        return "a reading names no counter";
    return NULL;
}

static void count_transfer(ppw_track *track, const struct ppw_event *event)
{
    uint64_t bytes = MIN(ppw_event_arg(event, 2), INT64_MAX);
    struct ppw_transfer_sum sum = {
        .initiator = track->location.node,
        .peer = MIN(ppw_event_arg(event, 1), PPW_NO_ID),
        .path = ppw_tally_current_path(track->tally),
        .kind = ppw_event_arg(event, 0),
        .size_range = ppw_size_range(bytes),
        .operations = 1,
        .bytes = (int64_t)bytes,
    };

    if (ppw_transfer_is_counted(ppw_event_arg(event, 0)))
        ppw_transfers_append(track->transfers, &track->merged_transfers, &sum);
}

/* Returns the reading with its rise, for which `args` is the room. */
static struct ppw_event take_reading(ppw_track *track, struct ppw_event reading,
                                     uint64_t args[PPW_READING_RISE + 1])
{
    const GArray *counters = track->builder->run.counters;
    ppw_counts *counts = ppw_tally_counts(track->tally);
    int64_t interval_ns = track->builder->interval_ns;

    for (unsigned i = 0; i <= PPW_READING_RISE; i++)
        args[i] = MIN(ppw_event_arg(&reading, i), INT64_MAX);
    g_array_set_size(track->readings, counters->len);

    uint64_t counter = args[PPW_READING_COUNTER], value = args[PPW_READING_VALUE];
    uint64_t *latest = &g_array_index(track->readings, uint64_t, counter);
    bool is_level = g_array_index(counters, struct ppw_counter, counter).is_level;

    if (reading.arg_count <= PPW_READING_RISE && !is_level) {
        args[PPW_READING_RISE] = value - MIN(*latest, value);
        reading.args = args;
        reading.arg_count = PPW_READING_RISE + 1;
    }
    *latest = value;
    ppw_counts_set_times(counts, counter, (int64_t)args[PPW_READING_ENABLED_NS],
                         (int64_t)args[PPW_READING_RUNNING_NS], false);
    if (interval_ns) {
        int64_t start_ns =
            MAX(reading.time_ns - 1, track->location.start_ns) / interval_ns * interval_ns;

        ppw_counts_add_interval(counts, counter, MAX(start_ns, track->location.start_ns),
                                start_ns + interval_ns,
                                (int64_t)(is_level ? value : args[PPW_READING_RISE]));
    }
    return reading;
}

void ppw_track_add_lock_wait(ppw_track *track, int64_t wait_ns, uint32_t holder,
                             uint32_t holder_site)
{
    ppw_writer_add_lock_wait(track->builder->writer,
                             &(struct ppw_lock_wait){ track->id,
                                                      ppw_tally_current_path(track->tally), holder,
                                                      holder_site, 1, wait_ns, wait_ns });
}

bool ppw_track_add(ppw_track *track, const struct ppw_event *event, GError **error)
{
    const char *fault = fault_of(track, event);
    uint64_t reading_args[PPW_READING_RISE + 1];
    struct ppw_event reading;

    if (fault) {
        g_set_error_literal(error, PPW_STORE_ERROR, PPW_STORE_ERROR_INVALID, fault);
        return false;
    }
    if (event->kind == PPW_EVENT_COUNTER) {
        reading = take_reading(track, *event, reading_args);
        event = &reading;
    }
    if (track->builder->chunk_events)
        encode(track, event);
    track->location.end_ns = event->time_ns;
    track->location.events++;
    ppw_tally_apply(track->tally, event);
    if (event->kind == PPW_EVENT_TRANSFER)
        count_transfer(track, event);
    else if (event->kind == PPW_EVENT_LOSS)
        track->builder->summary.complete = false;
    return true;
}

void ppw_track_end(ppw_track *track, int64_t end_ns)
{
    ppw_builder *builder = track->builder;
    struct ppw_location *location = &track->location;
    struct ppw_process *process =
        &g_array_index(builder->processes, struct ppw_process, location->process);
    g_autoptr(GArray) costs = NULL;
    g_auto(ppw_location_counts) counts = { 0 };

    if (track->chunk.events)
        seal_chunk(track);
    location->end_ns = MAX(location->end_ns, end_ns);
    location->last_path = ppw_tally_current_path(track->tally);
    ppw_tally_advance(track->tally, location->end_ns);
    costs = ppw_tally_finish(track->tally);
    while (builder->paths_written < builder->run.paths->len)
        ppw_writer_add_path(builder->writer, &g_array_index(builder->run.paths, struct ppw_path,
                                                            builder->paths_written++));
    ppw_writer_add_transfers(builder->writer, track->id, track->transfers);
    ppw_writer_update_location(builder->writer, track->id, location);
    ppw_writer_add_costs(builder->writer, track->id, (struct ppw_cost *)costs->data, costs->len);
    counts = ppw_tally_finish_counts(track->tally);
    ppw_writer_add_counts(builder->writer, track->id, &counts);
    process->start_ns = MIN(process->start_ns, location->start_ns);
    process->end_ns = MAX(process->end_ns, location->end_ns);
    builder->summary.events += location->events;
    builder->summary.nodes += location->working;
    free_track(track);
}

struct ppw_summary ppw_builder_finish(ppw_builder *builder)
{
    int64_t start_ns = PPW_MAX_TIME_NS, end_ns = 0;

    while (builder->tracks.length)
        ppw_track_end(g_queue_peek_head(&builder->tracks), 0);
    for (uint32_t i = 0; i < builder->processes->len; i++) {
        struct ppw_process *process = &g_array_index(builder->processes, struct ppw_process, i);

        start_ns = MIN(start_ns, process->start_ns);
        end_ns = MAX(end_ns, process->end_ns);
        process->start_ns = MIN(process->start_ns, process->end_ns);
        ppw_writer_update_process(builder->writer, i, process);
    }
    builder->summary.wall_ns = MAX(end_ns - start_ns, 0);
    return builder->summary;
}
