/* Chooses what a slice holds, and writes what belongs to no location. */
#include "analyzer/views/slice/cutting.h"

#include "analyzer/views/runs.h"
#include "analyzer/views/window.h"
#include "format/foreign/foreign.h"
#include "format/store/copy.h"
#include "format/store/output.h"
#include "format/store/stated_units.h"
#include "viz/cell_text.h"
#include "workspace/workspace.h"

#include <inttypes.h>

#define fail_usage(error, ...) ppw_view_fail(error, PPW_VIEW_ERROR_USAGE, __VA_ARGS__)

static bool parse_node(char *text, guint64 *node)
{
    return g_ascii_string_to_unsigned(g_strstrip(text), 10, 0, UINT32_MAX, node, NULL);
}

/* Marks the locations of one item of the list with 0. */
static bool choose_range(struct ppw_cutting *cutting, const char *range, GError **error)
{
    g_auto(GStrv) ends = g_strsplit(*range ? range : " ", "-", 2);
    guint64 first, last;
    bool has_any = false;

    if (!parse_node(ends[0], &first) || !parse_node(ends[ends[1] != NULL], &last) || first > last)
        return fail_usage(error, "--nodes takes a list such as 0-3,8, not '%s'",
                          cutting->slicing->nodes);
    for (uint32_t id = 0; id < cutting->records->location_count; id++) {
        uint32_t node = cutting->records->locations[id].node;

        if (node != PPW_NO_ID && node >= first && node <= last) {
            cutting->locations[id] = 0;
            has_any = true;
        }
    }
    return has_any ||
           fail_usage(error, "%s has no node %s", ppw_reader_path(cutting->reader), range);
}

static uint32_t *none_chosen(uint32_t count)
{
    return memset(g_new(uint32_t, count + 1), 0xff, (count + 1) * sizeof(uint32_t));
}

static uint32_t number_chosen(uint32_t *ids, uint32_t count)
{
    uint32_t next = 0;

    for (uint32_t i = 0; i < count; i++)
        if (ids[i] != PPW_NO_ID)
            ids[i] = next++;
    return next;
}

static bool choose(struct ppw_cutting *cutting, GError **error)
{
    const struct ppw_records *records = cutting->records;
    const char *nodes = cutting->slicing->nodes;
    g_auto(GStrv) ranges = nodes ? g_strsplit(*nodes ? nodes : " ", ",", -1) : NULL;

    cutting->locations = none_chosen(records->location_count);
    cutting->processes = none_chosen(records->process_count);
    for (char **range = ranges; range && *range; range++)
        if (!choose_range(cutting, *range, error))
            return false;
    for (uint32_t id = 0; id < records->location_count; id++) {
        const struct ppw_location *location = &records->locations[id];
        bool is_chosen = !nodes || location->node == PPW_NO_ID || cutting->locations[id] == 0;

        cutting->lacks_nodes |= !is_chosen;
        is_chosen &= !cutting->has_window ||
                     (location->end_ns > cutting->from_ns && location->start_ns < cutting->to_ns);
        cutting->locations[id] = is_chosen ? 0 : PPW_NO_ID;
        if (is_chosen)
            cutting->processes[location->process] = 0;
    }
    if (!nodes && !cutting->has_window)
        memset(cutting->processes, 0, records->process_count * sizeof(uint32_t));
    number_chosen(cutting->processes, records->process_count);
    return number_chosen(cutting->locations, records->location_count) || !cutting->has_window ||
           ppw_view_fail(error, PPW_VIEW_ERROR_DATA, "no thread that was chosen runs in that time");
}

struct ppw_process ppw_cut_process(const struct ppw_cutting *cutting, uint32_t id)
{
    struct ppw_process process = cutting->records->processes[id];

    process.host = ppw_disguise_host(cutting->disguise, process.host);
    if (cutting->disguise)
        process.command = "";
    if (process.parent != PPW_NO_ID)
        process.parent = cutting->processes[process.parent];
    return process;
}

static bool write_files(const struct ppw_cutting *cutting, GError **error)
{
    const struct ppw_records *records = cutting->records;
    bool keeps_sources = !cutting->slicing->no_sources && !cutting->disguise;

    for (uint32_t id = 0; id < records->module_count; id++)
        ppw_writer_add_module(
            cutting->writer,
            &(struct ppw_module){ ppw_disguise_path(cutting->disguise, records->modules[id].path),
                                  records->modules[id].build_id });
    for (uint32_t id = 0; id < records->file_count; id++) {
        ppw_writer_add_file(cutting->writer,
                            ppw_disguise_path(cutting->disguise, records->files[id].path));
        if (keeps_sources && records->files[id].has_snapshot &&
            !ppw_copy_snapshot(cutting->reader, id, cutting->writer, error))
            return false;
    }
    return true;
}

static void write_definitions(const struct ppw_cutting *cutting)
{
    const struct ppw_records *records = cutting->records;

    for (uint32_t id = 0; id < records->region_count; id++) {
        struct ppw_region region = records->regions[id];

        region.name = ppw_disguise_name(cutting->disguise, region.name);
        ppw_builder_add_region(cutting->builder, &region);
    }
    for (uint32_t id = 0; id < records->site_count; id++)
        ppw_builder_add_site(cutting->builder, &records->sites[id]);
    for (uint32_t id = 0; id < records->counter_count; id++) {
        struct ppw_counter counter = records->counters[id];

        counter.name = ppw_disguise_name(cutting->disguise, counter.name);
        if (counter.backend && !g_str_has_prefix(counter.backend, "/proc/"))
            counter.backend = ppw_disguise_name(cutting->disguise, counter.backend);
        counter.problem = ppw_disguise_sentence(cutting->disguise, counter.problem);
        ppw_builder_add_counter(cutting->builder, &counter);
    }
    for (uint32_t id = 1; id < records->group_count; id++)
        ppw_writer_add_group(cutting->writer, &records->groups[id]);
    for (uint32_t id = 0; id < records->array_count; id++)
        ppw_writer_add_array(cutting->writer, &records->arrays[id]);
}

static void add_number(ppw_writer *writer, const char *key, int64_t number)
{
    g_autofree char *text = g_strdup_printf("%" PRId64, number);

    ppw_writer_add_fact(writer, &(struct ppw_fact){ key, text });
}

/* Whether the fact is of the whole run, and would be wrong of this part. */
static bool is_outdated(const struct ppw_cutting *cutting, const char *key)
{
    bool is_part = cutting->has_window || cutting->lacks_nodes;

    return g_str_equal(key, PPW_FACT_STREAMS) ||
           (is_part &&
            (g_str_equal(key, "heap_peak_bytes") || g_str_equal(key, "recorder_cost_ns"))) ||
           (cutting->has_window &&
            (g_str_equal(key, PPW_FACT_FILE_IO) || g_str_equal(key, PPW_FACT_SLICE_FROM))) ||
           (cutting->lacks_nodes && g_str_equal(key, PPW_FACT_SLICE_NODES));
}

static uint32_t count_chosen(const uint32_t *ids, uint32_t count)
{
    while (count && ids[count - 1] == PPW_NO_ID)
        count--;
    return count ? ids[count - 1] + 1 : 0;
}

static void place_streams(const struct ppw_cutting *cutting)
{
    struct ppw_stream_ids first = cutting->records->first_stream;
    g_autofree char *ids =
        g_strdup_printf("%u,%u,%u", count_chosen(cutting->locations, first.location),
                        count_chosen(cutting->processes, first.process), first.counter);

    ppw_writer_add_fact(cutting->writer, &(struct ppw_fact){ PPW_FACT_STREAMS, ids });
}

static void write_facts(const struct ppw_cutting *cutting)
{
    const struct ppw_records *records = cutting->records;
    int64_t ranks = 0;

    for (const struct ppw_fact *fact = records->facts; fact < records->facts + records->fact_count;
         fact++) {
        const char *value = ppw_disguise_fact(cutting->disguise, fact);

        if (value && !is_outdated(cutting, fact->key))
            ppw_writer_add_fact(cutting->writer, &(struct ppw_fact){ fact->key, value });
    }
    if (records->has_streams)
        place_streams(cutting);
    if (cutting->has_window)
        add_number(cutting->writer, PPW_FACT_SLICE_FROM,
                   ppw_reader_number(cutting->reader, PPW_FACT_SLICE_FROM) + cutting->from_ns);
    if (cutting->lacks_nodes)
        ppw_writer_add_fact(cutting->writer,
                            &(struct ppw_fact){ PPW_FACT_SLICE_NODES, cutting->slicing->nodes });
    for (uint32_t id = 0; id < records->process_count; id++)
        ranks = MAX(ranks, (int64_t)records->processes[id].rank + 1);
    if (ranks && (cutting->has_window || cutting->lacks_nodes) &&
        !ppw_reader_fact(cutting->reader, PPW_FACT_WORLD_SIZE))
        add_number(cutting->writer, PPW_FACT_WORLD_SIZE, ranks);
}

static void tell_of_window(const struct ppw_cutting *cutting, int64_t wall_ns)
{
    const struct ppw_records *records = cutting->records;
    g_autoptr(GString) text = g_string_new("This is a slice of ");

    ppw_format_duration(text, wall_ns);
    g_string_append(text, " from a longer run. Calls that cross its ends count, but give no "
                          "duration, and waits there may be left out.");
    if (records->line_cost_count || records->lock_wait_count || records->heap_count ||
        records->file_use_count)
        g_string_append(text, " It has no sums by line, lock, allocation or file.");
    ppw_writer_add_notice(cutting->writer,
                          &(struct ppw_run_notice){ PPW_NOTICE_SLICE_OF_TIME, text->str });
}

static void tell_of_nodes(const struct ppw_cutting *cutting)
{
    bool of_threads = ppw_reader_records(cutting->reader)->process_count <= 1;
    g_autofree char *text =
        g_strdup_printf("This is a slice with only the %s %s of a larger run.%s",
                        of_threads ? "threads" : "nodes", cutting->slicing->nodes,
                        cutting->records->line_cost_count ? " It has no sums by line." : "");

    ppw_writer_add_notice(cutting->writer,
                          &(struct ppw_run_notice){ of_threads ? PPW_NOTICE_SLICE_OF_THREADS
                                                               : PPW_NOTICE_SLICE_OF_NODES,
                                                    text });
}

static void write_notices(const struct ppw_cutting *cutting, const struct ppw_summary *summary)
{
    const struct ppw_records *records = cutting->records;

    for (uint32_t i = 0; i < records->notice_count; i++) {
        struct ppw_run_notice notice = records->notices[i];

        notice.text = ppw_disguise_sentence(cutting->disguise, notice.text);
        if (!cutting->has_window || !g_str_equal(notice.id, PPW_NOTICE_SLICE_OF_TIME))
            ppw_writer_add_notice(cutting->writer, &notice);
    }
    if (cutting->has_window)
        tell_of_window(cutting, summary->wall_ns);
    if (cutting->lacks_nodes)
        tell_of_nodes(cutting);
}

static bool write_slice(struct ppw_cutting *cutting, const char *path, GError **error)
{
    bool keeps_trace = !cutting->slicing->profile_only && cutting->records->summary.has_trace;
    g_autoptr(ppw_writer) writer = cutting->writer = ppw_writer_new(path, true, error);
    g_autoptr(ppw_builder) builder = cutting->builder =
        writer ? ppw_builder_new(writer, keeps_trace ? PPW_BUILDER_CHUNK_EVENTS : 0) : NULL;
    struct ppw_summary summary;

    if (!writer || !write_files(cutting, error))
        return false;
    write_definitions(cutting);
    if (!(cutting->has_window ? ppw_cut_window : ppw_cut_whole)(cutting, &summary, error))
        return false;
    summary.has_trace = keeps_trace && ppw_reader_records(cutting->reader)->summary.has_trace;
    summary.complete = cutting->records->summary.complete;
    ppw_writer_set_summary(writer, &summary);
    write_facts(cutting);
    write_notices(cutting, &summary);
    return ppw_writer_commit(writer, error);
}

bool ppw_slice(ppw_reader *reader, const struct ppw_slicing *slicing, const char *path,
               GCancellable *cancellable, const struct ppw_progress *progress, GError **error)
{
    const struct ppw_records *program = ppw_reader_records(reader);
    struct ppw_cutting cutting = {
        .reader = reader,
        .records = ppw_reader_records_with_streams(reader),
        .slicing = slicing,
        .cancellable = cancellable,
        .progress = progress ? *progress : (struct ppw_progress){ 0 },
        .has_window = slicing->from_ns != PPW_ALL || slicing->to_ns != PPW_ALL,
        .from_ns = MAX(slicing->from_ns, 0),
        .to_ns = slicing->to_ns == PPW_ALL ? PPW_TIME_MAX : slicing->to_ns,
    };

    if (ppw_is_same_file(path, ppw_reader_path(reader)) || ppw_is_foreign(path) ||
        ppw_workspace_recognise(path))
        return fail_usage(error, "the slice would overwrite the measurements or workspace in %s",
                          path);
    if ((cutting.has_window || slicing->nodes) && ppw_reader_fact(reader, PPW_FACT_EXPECTED_TIME))
        return ppw_view_fail(error, PPW_VIEW_ERROR_DATA,
                             "%s states its own graph of work, which holds only as a whole",
                             ppw_reader_path(reader));
    if (cutting.has_window &&
        !ppw_check_run_window(program->location_count ? program : cutting.records,
                              ppw_reader_path(reader), cutting.from_ns, cutting.to_ns, error))
        return false;
    cutting.disguise = slicing->anonymous ? ppw_disguise_new(cutting.records) : NULL;

    bool done = choose(&cutting, error) && write_slice(&cutting, path, error);

    ppw_disguise_free(cutting.disguise);
    g_free(cutting.locations);
    g_free(cutting.processes);
    return done;
}
