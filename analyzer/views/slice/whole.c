/* Copies whole locations, with their tables and chunks as they are stored. */
#include "analyzer/views/slice/cutting.h"

#include "format/store/awaited.h"
#include "format/store/copy.h"

static GArray *sums_of(const struct ppw_records *records, uint32_t location)
{
    GArray *sums = g_array_new(false, false, sizeof(struct ppw_counter_sum));

    for (uint32_t counter = 0; counter < records->counter_count; counter++) {
        const struct ppw_counter_sum *sum = ppw_counter_sum_find(records, location, counter);

        if (sum)
            g_array_append_vals(sums, sum, 1);
    }
    return sums;
}

static void copy_awaited(const struct ppw_cutting *cutting, uint32_t id, uint32_t copy)
{
    uint32_t count;
    const struct ppw_awaited *rows = ppw_reader_awaited(cutting->reader, id, &count);

    for (uint32_t i = 0; i < count; i++) {
        struct ppw_awaited awaited = rows[i];

        awaited.location = copy;
        awaited.communicator = ppw_disguise_sentence(cutting->disguise, awaited.communicator);
        ppw_writer_add_awaited(cutting->writer, &awaited);
    }
}

static bool copy_location(const struct ppw_cutting *cutting, uint32_t id, GError **error)
{
    ppw_reader *reader = cutting->reader;
    struct ppw_location location = cutting->records->locations[id];
    g_auto(ppw_location_counts) counts = { .sums = sums_of(cutting->records, id) };
    g_autoptr(GArray) costs = ppw_reader_load_costs(reader, id, error);
    g_autoptr(GArray) transfers = costs ? ppw_reader_load_transfers(reader, id, error) : NULL;

    if (!transfers || !(counts.paths = ppw_reader_load_counts(reader, id, error)) ||
        !(counts.intervals = ppw_reader_load_interval_counts(reader, id, error)))
        return false;
    location.process = cutting->processes[location.process];
    location.name = ppw_disguise_sentence(cutting->disguise, location.name);

    uint32_t copy = ppw_writer_add_location(cutting->writer, &location);

    ppw_writer_add_costs(cutting->writer, copy, (struct ppw_cost *)costs->data, costs->len);
    ppw_writer_add_transfers(cutting->writer, copy, transfers);
    ppw_writer_add_counts(cutting->writer, copy, &counts);
    copy_awaited(cutting, id, copy);
    return cutting->slicing->profile_only ||
           ppw_copy_chunks(reader, id, cutting->writer, copy,
                           cutting->disguise ? ppw_disguise_event_text : NULL, cutting->disguise,
                           error);
}

static void copy_waits_and_files(const struct ppw_cutting *cutting)
{
    const struct ppw_records *records = cutting->records;

    for (uint32_t i = 0; i < records->lock_wait_count; i++) {
        struct ppw_lock_wait wait = records->lock_waits[i];

        if (wait.holder != PPW_NO_ID)
            wait.holder = cutting->locations[wait.holder];
        if ((wait.location = cutting->locations[wait.location]) != PPW_NO_ID)
            ppw_writer_add_lock_wait(cutting->writer, &wait);
    }
    for (uint32_t i = 0; i < records->file_use_count; i++) {
        struct ppw_file_use use = records->file_uses[i];

        use.name = ppw_disguise_path(cutting->disguise, use.name);
        if ((use.location = cutting->locations[use.location]) != PPW_NO_ID)
            ppw_writer_add_file_use(cutting->writer, &use);
    }
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
static void copy_heaps(const struct ppw_cutting *cutting)
{
    const struct ppw_records *records = cutting->records;
    g_autofree uint32_t *heaps = g_new(uint32_t, records->heap_count + 1);

    for (uint32_t i = 0; i < records->heap_count; i++) {
        struct ppw_heap heap = records->heaps[i];

        heap.process = cutting->processes[heap.process];
        heaps[i] =
            heap.process == PPW_NO_ID ? PPW_NO_ID : ppw_writer_add_heap(cutting->writer, &heap);
    }
    for (uint32_t i = 0; i < records->heap_site_count; i++) {
        struct ppw_heap_site site = records->heap_sites[i];

        site.function = ppw_disguise_name(cutting->disguise, site.function);
        if ((site.heap = heaps[site.heap]) != PPW_NO_ID)
            ppw_writer_add_heap_site(cutting->writer, &site);
    }
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

/* These are sums over all locations, so no part of them can be had. */
static void copy_lines(const struct ppw_cutting *cutting)
{
    for (uint32_t i = 0; i < cutting->records->line_cost_count; i++)
        ppw_writer_add_line_cost(cutting->writer, &cutting->records->line_costs[i]);
    for (uint32_t i = 0; i < cutting->records->line_count_count; i++)
        ppw_writer_add_line_count(cutting->writer, &cutting->records->line_counts[i]);
}

bool ppw_cut_whole(const struct ppw_cutting *cutting, struct ppw_summary *summary, GError **error)
{
    const struct ppw_records *records = cutting->records;
    uint32_t working = 0;
    int64_t events = 0;

    for (uint32_t id = 0; id < records->path_count; id++)
        ppw_writer_add_path(cutting->writer, &records->paths[id]);
    for (uint32_t id = 0; id < records->process_count; id++)
        if (cutting->processes[id] != PPW_NO_ID &&
            !ppw_copy_process(cutting->reader, id, ppw_cut_process(cutting, id), cutting->writer,
                              error))
            return false;
    for (uint32_t id = 0; id < records->location_count; id++) {
        if (cutting->locations[id] == PPW_NO_ID)
            continue;
        if (g_cancellable_set_error_if_cancelled(cutting->cancellable, error) ||
            !copy_location(cutting, id, error))
            return false;
        ppw_progress_report(&cutting->progress, (id + 1.0) / records->location_count);
        if (id >= records->first_stream.location)
            continue;
        working += records->locations[id].working;
        events = ppw_counts_join(false, events, records->locations[id].events);
    }
    copy_waits_and_files(cutting);
    copy_heaps(cutting);
    *summary = records->summary;
    if (cutting->lacks_nodes) {
        summary->nodes = MIN(summary->nodes, working);
        summary->events = events;
    } else {
        copy_lines(cutting);
    }
    return true;
}
