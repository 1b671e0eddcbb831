/* Feeds each event to a tally and to the columns of a chunk. A tick is a nanosecond. */
#include "format/store/builder.h"

#include "format/store/tally.h"
#include "format/wire/chunk.h"

#define CHUNK_ARGS_BYTES (1u << 20)

struct ppw_builder {
    ppw_writer *writer;
    uint32_t chunk_events;
    struct ppw_deflater *deflater;
    struct ppw_tally_run run;
    GHashTable *paths; /* parent and site to id */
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
    struct ppw_chunk_raw chunk;
    GByteArray *columns[PPW_CHUNK_COLUMNS];
};

static guint hash_path(gconstpointer key)
{
    const struct ppw_path *path = key;

    return path->parent * 2654435761u + path->site;
}

static gboolean same_path(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, sizeof(struct ppw_path)) == 0;
}

static uint32_t intern_path(void *context, const struct ppw_path *path)
{
    ppw_builder *builder = context;
    gpointer id;

    if (!g_hash_table_lookup_extended(builder->paths, path, NULL, &id)) {
        struct ppw_path *key = g_new(struct ppw_path, 1);

        *key = *path;
        id = GUINT_TO_POINTER(ppw_writer_add_path(builder->writer, path));
        g_hash_table_insert(builder->paths, key, id);
    }
    return GPOINTER_TO_UINT(id);
}

ppw_builder *ppw_builder_new(ppw_writer *writer, uint32_t chunk_events)
{
    ppw_builder *builder = g_new(ppw_builder, 1);

    *builder = (ppw_builder){
        .writer = writer,
        .chunk_events = MIN(chunk_events, PPW_BUILDER_CHUNK_EVENTS),
        .deflater = g_new0(struct ppw_deflater, 1),
        .run = { g_array_new(false, false, sizeof(uint32_t)), intern_path, builder },
        .paths = g_hash_table_new_full(hash_path, same_path, g_free, NULL),
        .processes = g_array_new(false, false, sizeof(struct ppw_process)),
        .strings = g_string_chunk_new(4096),
        .summary = { .has_trace = chunk_events > 0, .complete = true },
    };
    return builder;
}

static void free_track(ppw_track *track)
{
    g_queue_unlink(&track->builder->tracks, &track->link);
    ppw_tally_free(track->tally);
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
    g_array_unref(builder->run.site_regions);
    g_hash_table_unref(builder->paths);
    g_array_unref(builder->processes);
    g_string_chunk_free(builder->strings);
    g_free(builder);
}

static const char *keep(ppw_builder *builder, const char *text)
{
    return text ? g_string_chunk_insert_const(builder->strings, text) : NULL;
}

uint32_t ppw_builder_add_site(ppw_builder *builder, const struct ppw_site *site)
{
    g_array_append_vals(builder->run.site_regions, &site->region, 1);
    return ppw_writer_add_site(builder->writer, site);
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
    sealed = g_malloc(PPW_CHUNK_BOUND(size));
    size = ppw_chunk_seal(&track->chunk, track->builder->deflater, sealed);
    ppw_writer_add_chunk(track->builder->writer, track->id, sealed, size);
    for (int i = 0; i < PPW_CHUNK_COLUMNS; i++)
        g_byte_array_set_size(track->columns[i], 0);
    track->chunk.events = 0;
}

static void encode(ppw_track *track, const struct ppw_event *event)
{
    bool is_enter = event->kind == PPW_EVENT_ENTER;
    GByteArray *args = track->columns[PPW_CHUNK_ARGS];

    if (track->chunk.events == 0)
        open_chunk(track, event->time_ns);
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
    return NULL;
}

bool ppw_track_add(ppw_track *track, const struct ppw_event *event, GError **error)
{
    const char *fault = fault_of(track, event);

    if (fault) {
        g_set_error_literal(error, PPW_STORE_ERROR, PPW_STORE_ERROR_INVALID, fault);
        return false;
    }
    if (track->builder->chunk_events)
        encode(track, event);
    track->location.end_ns = event->time_ns;
    track->location.events++;
    ppw_tally_advance(track->tally, event->time_ns);
    if (event->kind == PPW_EVENT_ENTER)
        ppw_tally_push(track->tally, event->site, true);
    else if (event->kind == PPW_EVENT_RESUME)
        ppw_tally_push(track->tally, ppw_event_arg(event, 0), false);
    else if (event->kind <= PPW_EVENT_SUSPEND)
        ppw_tally_pop(track->tally, event->kind != PPW_EVENT_SUSPEND);
    else if (event->kind == PPW_EVENT_SAMPLE && event->arg_count > 2)
        ppw_tally_sample(track->tally, event->args[0], event->args[1], event->args + 2,
                         event->arg_count - 2);
    else if (event->kind == PPW_EVENT_SAMPLE)
        ppw_tally_sample(track->tally, ppw_event_arg(event, 0), ppw_event_arg(event, 1), NULL, 0);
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

    if (track->chunk.events)
        seal_chunk(track);
    location->end_ns = MAX(location->end_ns, end_ns);
    location->last_path = ppw_tally_current_path(track->tally);
    ppw_tally_advance(track->tally, location->end_ns);
    costs = ppw_tally_finish(track->tally);
    ppw_writer_update_location(builder->writer, track->id, location);
    ppw_writer_add_costs(builder->writer, track->id, (struct ppw_cost *)costs->data, costs->len);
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
