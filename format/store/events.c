/* Finds the chunks of a window of time and feeds them to a replay. */
#include "format/store/events_private.h"

#include "format/store/detail.h"
#include "format/store/reader_private.h"
#include "format/store/replay.h"
#include "format/store/ticks.h"
#include "format/wire/chunk.h"

#include <inttypes.h>

#define CHUNKS_OF "SELECT id FROM chunks INDEXED BY " PPW_CHUNK_INDEX " WHERE location = ?"

struct ppw_events {
    ppw_reader *reader;
    uint32_t location;
    int64_t to_ns;
    GPtrArray *site_map;
    GArray *opening;
    ppw_replay *replay;
    int64_t chunk, chunk_start_ns; /* the last one loaded */
    bool needs_chunk;
    int64_t stored_events;        /* in the chunks loaded so far */
    ppw_chunk_supplier *supplier; /* or NULL for the chunks as they are stored */
    void *supply;
};

static bool fail_chunk(const ppw_events *events, GError **error)
{
    return ppw_reader_fail(events->reader, error, "chunk %" PRId64 " of location %u is invalid",
                           events->chunk, events->location);
}

#define AT_AN_END "FROM chunks INDEXED BY " PPW_CHUNK_INDEX " WHERE location = ? ORDER BY "

bool ppw_events_span(ppw_reader *reader, uint32_t location, int64_t *start_ns, int64_t *end_ns,
                     GError **error)
{
    return ppw_reader_query(reader, start_ns, error,
                            "SELECT start_ns " AT_AN_END "start_ns LIMIT 1", location) &&
           ppw_reader_query(reader, end_ns, error,
                            "SELECT end_ns " AT_AN_END "start_ns DESC, id DESC LIMIT 1", location);
}

bool ppw_events_quick_start(ppw_reader *reader, uint32_t location, int64_t time_ns,
                            int64_t *from_ns, GError **error)
{
    return ppw_reader_query(reader, from_ns, error,
                            "SELECT start_ns + 1 FROM chunks INDEXED BY " PPW_CHUNK_INDEX
                            " WHERE location = ? AND start_ns < ? AND depth <= ?"
                            " ORDER BY start_ns DESC LIMIT 1",
                            location, time_ns, PPW_CHUNK_MAX_STACK);
}

static bool replay_chunk(ppw_events *events, const struct ppw_chunk_row *row, GError **error)
{
    if (row->location != events->location || !ppw_replay_load(events->replay, row))
        return fail_chunk(events, error);
    events->chunk_start_ns = row->start_ns;
    events->stored_events += row->events;
    events->needs_chunk = false;
    return true;
}

static bool load_chunk(ppw_events *events, int64_t id, GError **error)
{
    g_autoptr(GPtrArray) owned = g_ptr_array_new_with_free_func(g_free);
    bool in_order = id > events->chunk && id < PPW_NO_ID;
    struct ppw_chunk_row row = { 0 };

    events->chunk = id;
    if (!in_order)
        return fail_chunk(events, error);
    return ppw_reader_load_row(events->reader, PPW_STORE_CHUNKS, id, &row, owned, error) &&
           replay_chunk(events, &row, error);
}

bool ppw_reader_next_chunk(ppw_reader *reader, uint32_t location, int64_t start_ns, int64_t *id,
                           GError **error)
{
    int64_t before = *id;

    return ppw_reader_query(reader, id, error,
                            CHUNKS_OF " AND (start_ns, id) > (?, ?) ORDER BY start_ns, id LIMIT 1",
                            location, start_ns, before) &&
           (*id == PPW_UNKNOWN || (*id > before && *id < PPW_NO_ID) ||
            ppw_reader_fail(reader, error, "chunk %" PRId64 " of location %u is invalid", *id,
                            location));
}

/* These two give 1, or 0 at the end, or -1 on an error. */
static int load_stored(ppw_events *events, GError **error)
{
    int64_t id = events->chunk;

    if (!ppw_reader_next_chunk(events->reader, events->location, events->chunk_start_ns, &id,
                               error))
        return -1;
    if (id == PPW_UNKNOWN)
        return 0;
    return load_chunk(events, id, error) ? 1 : -1;
}

static int load_supplied(ppw_events *events, GError **error)
{
    g_autoptr(GPtrArray) owned = g_ptr_array_new_with_free_func(g_free);
    struct ppw_chunk_row row = { 0 };
    uint32_t id = 0;
    int found = events->supplier(events->supply, &id, &row, owned, error);

    if (found <= 0)
        return found;
    events->chunk = id;
    return replay_chunk(events, &row, error) ? 1 : -1;
}

static int next_before(ppw_events *events, int64_t limit_ns, const struct ppw_event **batch,
                       GError **error)
{
    enum ppw_replay_stop stop;
    int count;

    do {
        if (events->needs_chunk) {
            int found = (events->supplier ? load_supplied : load_stored)(events, error);

            if (found <= 0)
                return found;
        }
        stop = ppw_replay_take(events->replay, limit_ns, batch, &count, error);
        if (stop == PPW_REPLAY_DAMAGED)
            fail_chunk(events, error);
        if (stop >= PPW_REPLAY_DAMAGED)
            return -1;
        events->needs_chunk = stop == PPW_REPLAY_DONE;
    } while (count == 0 && stop != PPW_REPLAY_LIMIT);
    return count;
}

int ppw_events_next(ppw_events *events, const struct ppw_event **batch, GError **error)
{
    return next_before(events, events->to_ns, batch, error);
}

bool ppw_reader_load_maps(ppw_reader *reader, uint32_t id, struct ppw_process *process,
                          GPtrArray *owned, GError **error)
{
    const struct ppw_records *records = ppw_reader_records(reader);
    struct ppw_site_map_row map = { 0 };

    if (!ppw_reader_load_row(reader, PPW_STORE_SITE_MAPS, id, &map, owned, error))
        return false;
    for (uint32_t i = 0; i < map.count; i++)
        if (map.sites[i] != PPW_NO_ID && map.sites[i] >= records->site_count)
            return ppw_reader_fail(reader, error, "process %u names an unknown site", id);
    for (uint32_t i = 0; i < map.group_count; i++)
        if (map.node_groups[i] >= records->group_count)
            return ppw_reader_fail(reader, error, "process %u names an unknown group", id);
    for (uint32_t i = 0; i < map.counter_count; i++)
        if (map.counters[i] >= records->counter_count)
            return ppw_reader_fail(reader, error, "process %u names an unknown counter", id);
    if (!ppw_shifts_are_sound(map.clock_shifts, map.shift_count))
        return ppw_reader_fail(reader, error, "the clock of process %u goes back", id);
    process->shifts = map.clock_shifts;
    process->shift_count = map.shift_count;
    process->groups = map.node_groups;
    process->group_count = map.group_count;
    process->counters = map.counters;
    process->counter_count = map.counter_count;
    process->sites = map.sites;
    process->site_count = map.count;
    return true;
}

static bool start_replay(ppw_events *events, GError **error)
{
    const struct ppw_records *records = ppw_reader_records_with_streams(events->reader);
    uint32_t id = records->locations[events->location].process;
    struct ppw_process process = records->processes[id];

    if (!ppw_reader_load_maps(events->reader, id, &process, events->site_map, error))
        return false;
    events->replay = ppw_replay_new(&process, records->site_count, records->location_count);
    return true;
}

/* Replays up to the window from the nearest chunk that names its whole stack. */
static bool seek(ppw_events *events, int64_t from_ns, GError **error)
{
    const struct ppw_frame *stack;
    const struct ppw_event *skipped;
    size_t depth;
    int64_t id = PPW_UNKNOWN;
    int count;

    if ((!events->supplier &&
         !ppw_reader_query(events->reader, &id, error,
                           CHUNKS_OF " AND start_ns < ? AND depth <= ?"
                                     " ORDER BY start_ns DESC, id DESC LIMIT 1",
                           events->location, from_ns, PPW_CHUNK_MAX_STACK)) ||
        (id != PPW_UNKNOWN && !load_chunk(events, id, error)))
        return false;
    do
        count = next_before(events, from_ns, &skipped, error);
    while (count > 0);
    stack = ppw_replay_stack(events->replay, &depth);
    g_array_append_vals(events->opening, stack, depth);
    return count == 0;
}

static ppw_events *open_cursor(ppw_reader *reader, uint32_t location, int64_t from_ns,
                               int64_t to_ns, ppw_chunk_supplier *supplier, void *supply,
                               GError **error)
{
    ppw_events *events = g_new(ppw_events, 1);

    *events = (ppw_events){
        .reader = reader,
        .location = location,
        .to_ns = to_ns,
        .site_map = g_ptr_array_new_with_free_func(g_free),
        .opening = g_array_new(false, false, sizeof(struct ppw_frame)),
        .chunk = PPW_UNKNOWN,
        .chunk_start_ns = PPW_TIME_MIN,
        .needs_chunk = true,
        .supplier = supplier,
        .supply = supply,
    };
    g_assert(location < ppw_reader_records_with_streams(reader)->location_count);
    if (start_replay(events, error) && seek(events, from_ns, error))
        return events;
    ppw_events_close(events);
    return NULL;
}

ppw_events *ppw_events_open(ppw_reader *reader, uint32_t location, int64_t from_ns, int64_t to_ns,
                            GError **error)
{
    return open_cursor(reader, location, from_ns, to_ns, NULL, NULL, error);
}

ppw_events *ppw_events_open_supplied(ppw_reader *reader, uint32_t location, int64_t from_ns,
                                     ppw_chunk_supplier *supplier, void *data, GError **error)
{
    return open_cursor(reader, location, from_ns, PPW_TIME_MAX, supplier, data, error);
}

void ppw_events_close(ppw_events *events)
{
    if (!events)
        return;
    ppw_replay_free(events->replay);
    g_ptr_array_unref(events->site_map);
    g_array_unref(events->opening);
    g_free(events->supply);
    g_free(events);
}

const struct ppw_frame *ppw_events_opening_stack(const ppw_events *events, size_t *depth)
{
    *depth = events->opening->len;
    return (const struct ppw_frame *)events->opening->data;
}

static bool verify_location(ppw_reader *reader, uint32_t location, int64_t *total, GError **error)
{
    g_autoptr(GArray) costs = ppw_reader_load_costs(reader, location, error);
    g_autoptr(GArray) transfers = costs ? ppw_reader_load_transfers(reader, location, error) : NULL;
    g_autoptr(GArray) counts = transfers ? ppw_reader_load_counts(reader, location, error) : NULL;
    g_autoptr(GArray) intervals =
        counts ? ppw_reader_load_interval_counts(reader, location, error) : NULL;
    ppw_events *events;
    const struct ppw_event *batch;
    int count;

    if (!intervals ||
        !(events = ppw_events_open(reader, location, PPW_TIME_MIN, PPW_TIME_MAX, error)))
        return false;
    do
        count = ppw_events_next(events, &batch, error);
    while (count > 0);
    *total += events->stored_events;
    ppw_events_close(events);
    return count == 0;
}

static bool verify_outlines(ppw_reader *reader, GError **error)
{
    g_autoptr(ppw_detail) detail = ppw_detail_open(reader, error);
    const struct ppw_stretch nowhere = { PPW_TIME_MAX, PPW_TIME_MAX };
    const struct ppw_event *batch;
    int64_t unequal;
    int count = detail ? 0 : -1;

    for (uint32_t i = 0; count == 0 && i < ppw_reader_records_with_streams(reader)->location_count;
         i++) {
        g_autoptr(ppw_events) events =
            ppw_detail_events(detail, i, PPW_TIME_MIN, nowhere, INT64_MAX, error);

        do
            count = events ? ppw_events_next(events, &batch, error) : -1;
        while (count > 0);
    }
    if (count < 0 ||
        !ppw_reader_query(reader, &unequal, error,
                          "SELECT c.id FROM chunks c LEFT JOIN outlines o USING (id)"
                          " WHERE (c.location, c.start_ns, c.end_ns, c.events) IS NOT"
                          " (o.location, o.start_ns, o.end_ns, o.chunk_events) LIMIT 1"))
        return false;
    return unequal == PPW_UNKNOWN ||
           ppw_reader_fail(reader, error, "chunk %" PRId64 " lacks its outline", unequal);
}

int64_t ppw_reader_verify(ppw_reader *reader, GError **error)
{
    const struct ppw_records *records = ppw_reader_records_with_streams(reader);
    int64_t total = 0, stray;

    if (!ppw_reader_verify_pages(reader, error))
        return -1;
    for (uint32_t i = 0; i < records->file_count; i++) {
        GBytes *text;

        if (!records->files[i].has_snapshot)
            continue;
        if (!(text = ppw_reader_load_snapshot(reader, i, error)))
            return -1;
        g_bytes_unref(text);
    }
    for (uint32_t i = 0; i < records->location_count; i++)
        if (!verify_location(reader, i, &total, error))
            return -1;
    if (!ppw_reader_query(reader, &stray, error,
                          "SELECT location FROM chunks WHERE location >= ? LIMIT 1",
                          records->location_count))
        return -1;
    if (stray != PPW_UNKNOWN) {
        ppw_reader_fail(reader, error, "it has chunks of an unknown location");
        return -1;
    }
    return verify_outlines(reader, error) ? total : -1;
}
