/* Feeds each event to a tally and to the columns of a chunk. A tick is a nanosecond. */
#include "format/store/builder.h"

#include "format/store/sealer.h"
#include "format/store/tally.h"
#include "format/store/transfers.h"

/* An outline keeps only readings that are in full, and has a cell for each 512 events. */
#define EVENTS_A_TOTAL 256
#define CHUNK_ARGS_BYTES (1u << 20)
#define RECENT_TRANSFERS 64

struct ppw_builder {
    ppw_writer *writer;
    uint32_t chunk_events;
    ppw_sealer *sealer;
    struct ppw_tally_run run;
    uint32_t paths_written;
    int64_t interval_ns;
    GArray *processes;
    GStringChunk *strings;
    GQueue tracks; /* those open */
    struct ppw_summary summary;
};

/* A counter's readings as the chunk has them. */
struct total {
    uint64_t value;
    int64_t spelt_at; /* the number of the last event that had it in full, from 1 */
};

struct ppw_track {
    ppw_builder *builder;
    GList link;
    uint32_t id;
    struct ppw_location location; /* whose end_ns follows the events */
    ppw_tally *tally;
    bool holds_place, is_stream;
    GArray *transfers;
    GArray *readings;                            /* uint64_t by counter: the latest value */
    unsigned merged_transfers;                   /* how many there were after the last merge */
    unsigned recent_transfers[RECENT_TRANSFERS]; /* where the sum for a key may be */
    GHashTable *lock_waits;                      /* struct ppw_lock_wait, or NULL */
    size_t depth;
    struct ppw_draft chunk;
    struct total *totals; /* PPW_CHUNK_RISING_COUNTERS of them, or NULL */
};

ppw_builder *ppw_builder_new(ppw_writer *writer, uint32_t chunk_events)
{
    ppw_builder *builder = g_new(ppw_builder, 1);

    *builder = (ppw_builder){
        .writer = writer,
        .chunk_events = MIN(chunk_events, PPW_BUILDER_CHUNK_EVENTS),
        .sealer = ppw_sealer_new(writer),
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
    g_clear_pointer(&track->lock_waits, g_hash_table_unref);
    ppw_draft_clear(&track->chunk);
    g_free(track->totals);
    g_free(track);
}

void ppw_builder_free(ppw_builder *builder)
{
    if (!builder)
        return;
    while (builder->tracks.length)
        free_track(g_queue_peek_head(&builder->tracks));
    ppw_sealer_free(builder->sealer);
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

void ppw_builder_set_incomplete(ppw_builder *builder, uint32_t process)
{
    g_array_index(builder->processes, struct ppw_process, process).complete = false;
    builder->summary.complete = false;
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
    g_queue_push_tail_link(&builder->tracks, &track->link);
    return track;
}

void ppw_track_set_working(ppw_track *track, bool working)
{
    track->location.working = working;
}

static G_GNUC_NO_INLINE void open_chunk(ppw_track *track)
{
    struct ppw_draft *chunk = &track->chunk;
    /* With no gap, which would mean that events were lost. */
    int64_t start_ns = track->location.end_ns;

    chunk->start_ns = start_ns;
    chunk->depth = track->depth;
    for (size_t i = track->depth - MIN(track->depth, PPW_CHUNK_MAX_STACK); i < track->depth; i++) {
        int64_t enter_ns;

        ppw_draft_put(chunk, PPW_CHUNK_STACK, ppw_tally_frame(track->tally, i, &enter_ns));
        ppw_draft_put(chunk, PPW_CHUNK_STACK, start_ns - enter_ns);
    }
}

static void seal_chunk(ppw_track *track)
{
    ppw_sealer_take(track->builder->sealer, track->id, &track->chunk, track->location.end_ns);
}

/* Before the tally sees the event, and after its arguments are in the chunk. */
static inline void encode(ppw_track *track, uint64_t op, int64_t time_ns)
{
    struct ppw_draft *chunk = &track->chunk;
    uint32_t most = track->builder->chunk_events;

    if (most) {
        if (G_UNLIKELY(chunk->events++ == 0))
            open_chunk(track);
        ppw_draft_put(chunk, PPW_CHUNK_OPS, op);
        ppw_draft_put(chunk, PPW_CHUNK_TIMES, time_ns - track->location.end_ns);
    }
    track->location.end_ns = time_ns;
    track->location.events++;
    if (G_UNLIKELY(chunk->events == most && most))
        seal_chunk(track);
}

static void encode_with_args(ppw_track *track, const struct ppw_event *event)
{
    struct ppw_draft_column *args = &track->chunk.columns[PPW_CHUNK_ARGS];

    if (track->builder->chunk_events) {
        ppw_draft_reserve(args, (event->arg_count + 2u) * PPW_VARINT_MAX_BYTES +
                                    (event->text ? PPW_EVENT_MAX_TEXT : 0));
        args->size = ppw_chunk_put_args(args->bytes + args->size, event->args, event->arg_count,
                                        event->text) -
                     args->bytes;
    }
    encode(track, event->kind, event->time_ns);
    if (args->size >= CHUNK_ARGS_BYTES)
        seal_chunk(track);
}

/* Running totals do not compress, so most readings keep only their rise. */
static void encode_reading(ppw_track *track, const struct ppw_event *reading)
{
    const uint64_t *args = reading->args;

    if (reading->arg_count <= PPW_READING_VALUE ||
        args[PPW_READING_COUNTER] >= PPW_CHUNK_RISING_COUNTERS) {
        encode_with_args(track, reading);
        return;
    }
    if (!track->totals)
        track->totals = g_new0(struct total, PPW_CHUNK_RISING_COUNTERS);

    struct total *total = &track->totals[args[PPW_READING_COUNTER]];
    bool is_brief =
        total->spelt_at &&
        track->location.events - total->spelt_at < MIN(track->chunk.events, EVENTS_A_TOTAL) &&
        reading->arg_count == PPW_READING_RISE + 1 && !reading->text &&
        !args[PPW_READING_ENABLED_NS] && !args[PPW_READING_RUNNING_NS] &&
        total->value + args[PPW_READING_RISE] == args[PPW_READING_VALUE];

    total->value = args[PPW_READING_VALUE];
    if (is_brief) {
        encode_with_args(track,
                         &(struct ppw_event){ .time_ns = reading->time_ns,
                                              .kind = PPW_CHUNK_RISE,
                                              .arg_count = 2,
                                              .args = (uint64_t[]){ args[PPW_READING_COUNTER],
                                                                    args[PPW_READING_RISE] } });
    } else {
        encode_with_args(track, reading);
        total->spelt_at = track->location.events;
    }
}

static inline const char *fault_of(const ppw_track *track, const struct ppw_event *event)
{
    bool opens = event->kind == PPW_EVENT_ENTER || event->kind == PPW_EVENT_RESUME;

    if (event->time_ns < track->location.end_ns)
        return "time runs backwards";
    if (event->time_ns > PPW_BUILDER_MAX_NS)
        return "a time lies more than 104 days from the start";
    if (event->arg_count > PPW_EVENT_MAX_ARGS)
        return "an event has more than " G_STRINGIFY(PPW_EVENT_MAX_ARGS) " arguments";
    if (event->kind <= PPW_EVENT_SUSPEND && track->depth == 0)
        return "a region is left while none is open";
    if (opens && track->depth == PPW_MAX_DEPTH)
        return "calls nest more than 16 million deep";
    if (event->kind == PPW_EVENT_COUNTER &&
        ppw_event_arg(event, PPW_READING_COUNTER) >= track->builder->run.counters->len)
        return "a reading names no counter";
    return NULL;
}

/* In a run of one process its threads are the nodes, but a transfer still names the rank. */
static uint32_t initiator_of(const ppw_track *track)
{
    const GArray *processes = track->builder->processes;
    int32_t rank = g_array_index(processes, struct ppw_process, track->location.process).rank;

    return processes->len == 1 && rank >= 0 ? (uint32_t)rank : track->location.node;
}

static void count_transfer(ppw_track *track, const struct ppw_event *event)
{
    uint64_t bytes = MIN(ppw_event_arg(event, PPW_TRANSFER_ARG_BYTES), INT64_MAX);
    struct ppw_transfer_sum sum = {
        .initiator = initiator_of(track),
        .peer = MIN(ppw_event_arg(event, PPW_TRANSFER_ARG_PEER), PPW_NO_ID),
        .path = ppw_tally_current_path(track->tally),
        .kind = ppw_event_arg(event, PPW_TRANSFER_ARG_KIND),
        .size_range = ppw_size_range(bytes),
        .operations = 1,
        .bytes = (int64_t)bytes,
    };
    unsigned *recent =
        &track
             ->recent_transfers[(sum.peer * 5 + sum.path * 23 + sum.size_range) % RECENT_TRANSFERS];

    if (*recent < track->transfers->len &&
        ppw_transfer_sum_absorb(&g_array_index(track->transfers, struct ppw_transfer_sum, *recent),
                                &sum))
        return;
    *recent = track->transfers->len;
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
    if (track->readings->len < counters->len)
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

static guint hash_lock_wait(gconstpointer key)
{
    const struct ppw_lock_wait *wait = key;

    return (wait->path * 31 + wait->holder) * 31 + wait->holder_site;
}

static gboolean same_lock_wait(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, offsetof(struct ppw_lock_wait, waits)) == 0;
}

void ppw_track_set_node(ppw_track *track, uint32_t node)
{
    track->location.node = node;
}

void ppw_track_add_lock_wait(ppw_track *track, int64_t wait_ns, uint32_t holder,
                             uint32_t holder_site)
{
    struct ppw_lock_wait key = { track->id, ppw_tally_current_path(track->tally), holder,
                                 .holder_site = holder_site };

    if (!track->lock_waits)
        track->lock_waits = g_hash_table_new_full(hash_lock_wait, same_lock_wait, g_free, NULL);

    struct ppw_lock_wait *sum = g_hash_table_lookup(track->lock_waits, &key);

    if (!sum)
        g_hash_table_add(track->lock_waits, sum = g_memdup2(&key, sizeof key));
    sum->waits++;
    sum->wait_ns = ppw_counts_join(false, sum->wait_ns, wait_ns);
    sum->max_ns = MAX(sum->max_ns, wait_ns);
}

static void write_lock_wait(void *wait, G_GNUC_UNUSED void *same, void *writer)
{
    ppw_writer_add_lock_wait(writer, wait);
}

static G_GNUC_NO_INLINE void add_other(ppw_track *track, const struct ppw_event *event)
{
    uint64_t reading_args[PPW_READING_RISE + 1];
    struct ppw_event reading;

    if (event->kind == PPW_EVENT_COUNTER) {
        reading = take_reading(track, *event, reading_args);
        event = &reading;
        encode_reading(track, event);
    } else if (event->kind <= PPW_EVENT_SUSPEND) {
        encode(track, event->kind, event->time_ns);
    } else {
        encode_with_args(track, event);
    }
    ppw_tally_apply(track->tally, event);
    track->depth = ppw_tally_depth(track->tally);
    if (event->kind == PPW_EVENT_TRANSFER && ppw_transfer_is_counted(ppw_event_arg(event, 0)))
        count_transfer(track, event);
    else if (event->kind == PPW_EVENT_LOSS)
        track->builder->summary.complete = false;
}

bool ppw_track_add(ppw_track *track, const struct ppw_event *event, GError **error)
{
    const char *fault = fault_of(track, event);

    if (G_UNLIKELY(fault)) {
        g_set_error_literal(error, PPW_STORE_ERROR, PPW_STORE_ERROR_INVALID, fault);
        return false;
    }
    if (event->kind == PPW_EVENT_ENTER) {
        encode(track, (uint64_t)PPW_EVENT_ENTER + event->site, event->time_ns);
        ppw_tally_enter(track->tally, event->time_ns, event->site);
        track->depth++;
    } else if (event->kind == PPW_EVENT_LEAVE) {
        encode(track, PPW_EVENT_LEAVE, event->time_ns);
        ppw_tally_leave(track->tally, event->time_ns);
        track->depth--;
    } else {
        add_other(track, event);
    }
    return true;
}

void ppw_track_hold_place(ppw_track *track)
{
    track->location.last_path = ppw_tally_current_path(track->tally);
    track->holds_place = true;
}

void ppw_track_make_stream(ppw_track *track)
{
    track->is_stream = true;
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
    if (!track->holds_place)
        location->last_path = ppw_tally_current_path(track->tally);
    ppw_tally_advance(track->tally, location->end_ns);
    costs = ppw_tally_finish(track->tally);
    while (builder->paths_written < builder->run.paths->len)
        ppw_writer_add_path(builder->writer, &g_array_index(builder->run.paths, struct ppw_path,
                                                            builder->paths_written++));
    ppw_writer_add_transfers(builder->writer, track->id, track->transfers);
    if (track->lock_waits)
        g_hash_table_foreach(track->lock_waits, write_lock_wait, builder->writer);
    ppw_writer_update_location(builder->writer, track->id, location);
    if (!track->is_stream) {
        ppw_writer_add_costs(builder->writer, track->id, (struct ppw_cost *)costs->data,
                             costs->len);
        counts = ppw_tally_finish_counts(track->tally);
        ppw_writer_add_counts(builder->writer, track->id, &counts);
        builder->summary.events += location->events;
    }
    process->start_ns = MIN(process->start_ns, location->start_ns);
    process->end_ns = MAX(process->end_ns, location->end_ns);
    builder->summary.nodes += location->working;
    free_track(track);
}

struct ppw_summary ppw_builder_finish(ppw_builder *builder)
{
    int64_t start_ns = PPW_MAX_TIME_NS, end_ns = 0;

    while (builder->tracks.length)
        ppw_track_end(g_queue_peek_head(&builder->tracks), 0);
    ppw_sealer_drain(builder->sealer);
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
