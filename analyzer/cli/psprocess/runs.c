/* Writes any run as PerfSuite's reports, one for each thread. */
#include "analyzer/cli/psprocess/psprocess.h"

#include "format/perfsuite/event_list.h"
#include "format/store/counts.h"

#include <inttypes.h>

static void add_seconds(ppw_xml *parent, const char *name, int64_t ns)
{
    ppw_xml_set(
        ppw_xml_add_text(parent, name, "%" PRId64 ".%09" PRId64, ns / 1000000000, ns % 1000000000),
        "units", "seconds");
}

static ppw_xml *add_report(ppw_xml *root, const char *kind, const ppw_reader *reader, uint32_t id)
{
    const struct ppw_location *location = &ppw_reader_records(reader)->locations[id];
    const struct ppw_process *process = &ppw_reader_records(reader)->processes[location->process];
    const char *megahertz = ppw_reader_fact(reader, "cpu_mhz");
    ppw_xml *report = ppw_xml_set(ppw_xml_add(root, kind), "generator", "psprocess");
    ppw_xml *execution = ppw_xml_add(report, "executioninfo");

    ppw_xml_add_text(execution, "hostname", "%s", process->host);
    ppw_xml_add_text(execution, "pid", "%" PRId64, MAX(process->pid, 0));
    ppw_xml_add_text(execution, "thread", "%u", location->thread);
    ppw_xml_add_text(execution, "command", "%s", process->command);
    add_seconds(execution, "wallclock", MAX(location->end_ns - location->start_ns, 0));
    if (megahertz)
        ppw_xml_set(ppw_xml_add_text(ppw_xml_add(ppw_xml_add(execution, "machineinfo"), "cpuinfo"),
                                     "clockspeed", "%s", megahertz),
                    "units", "MHz");
    return report;
}

/* A report names each event once. */
static void add_counts(ppw_xml *report, const struct ppw_records *records, uint32_t location)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    ppw_xml *data = ppw_xml_set(ppw_xml_add(report, "hwpceventdata"), "class", "PAPI");
    bool is_multiplexed = false;

    for (uint32_t id = 0; id < records->counter_count; id++) {
        const struct ppw_counter *counter = &records->counters[id];
        const struct ppw_counter_sum *sum = ppw_counter_sum_find(records, location, id);

        if (!sum || !g_hash_table_add(names, (char *)counter->name))
            continue;

        ppw_xml *event = ppw_xml_add_text(data, "hwpcevent", "%" PRId64, sum->value);

        ppw_xml_set(event, "name", counter->name);
        ppw_xml_set(event, "type", g_str_has_prefix(counter->name, "PAPI_") ? "preset" : "native");
        ppw_xml_set(ppw_xml_set(event, "derived", "no"), "unit", counter->unit);
        ppw_xml_set(event, "estimated", sum->estimated || sum->cut_short ? "yes" : "no");
        is_multiplexed |= sum->running_ns < sum->enabled_ns;
    }
    ppw_xml_set(data, "domain", records->counters->domain);
    ppw_xml_set(data, "multiplexed", is_multiplexed ? "yes" : "no");
}

/* A microsecond of self time stands for a sample, unless the run has samples and no times. */
static void add_profile(ppw_xml *report, const struct ppw_records *records, const GArray *costs)
{
    const struct ppw_cost *first = (const struct ppw_cost *)costs->data, *end = first + costs->len;
    ppw_xml *profile = ppw_xml_add(report, "hwpcprofile");
    ppw_xml *event = ppw_xml_set(ppw_xml_add(profile, "hwpcevent"), "class", "itimer");
    bool is_timed = false;
    int64_t total = 0;

    for (const struct ppw_cost *cost = first; cost != end; cost++)
        is_timed |= cost->self_ns && records->paths[cost->path].parent != PPW_NO_ID;
    ppw_xml_set(event, "name", is_timed ? PPW_TIMER_EVENT : "samples");
    ppw_xml_add_text(profile, "period", "1");

    ppw_xml *total_element = ppw_xml_add(profile, "totalsamples");

    for (const struct ppw_cost *cost = first; cost != end; cost++) {
        const struct ppw_path *path = &records->paths[cost->path];
        const struct ppw_region *region = &records->regions[records->sites[path->site].region];
        int64_t samples = is_timed ? cost->self_ns / 1000 : cost->samples;

        if (!samples || path->parent == PPW_NO_ID)
            continue;

        g_autofree char *line = g_strdup_printf("%u", region->line);
        ppw_xml *module = ppw_xml_set(
            ppw_xml_add(profile, "module"), "name",
            region->module == PPW_NO_ID ? PPW_PS_UNKNOWN : records->modules[region->module].path);
        ppw_xml *file = ppw_xml_set(ppw_xml_add(module, "file"), "name",
                                    region->file == PPW_NO_ID ? PPW_PS_UNKNOWN
                                                              : records->files[region->file].path);
        ppw_xml *function = ppw_xml_set(ppw_xml_add(file, "function"), "name", region->name);

        ppw_xml_set(ppw_xml_add_text(function, "line", "%" PRId64, samples), "lineno", line);
        total = ppw_counts_join(false, total, samples);
    }

    g_autofree char *text = g_strdup_printf("%" PRId64, total);

    ppw_xml_set_text(total_element, text);
}

ppw_xml *reports_of_run(ppw_reader *reader, bool wants_profile, GError **error)
{
    const struct ppw_records *records = ppw_reader_records(reader);
    bool has_counts = !wants_profile && records->counter_sum_count;
    ppw_xml *root = ppw_xml_new(has_counts ? "multihwpcreport" : "multihwpcprofilereport");

    if (!root)
        g_error("out of memory");
    for (uint32_t id = 0; id < records->location_count; id++) {
        if (has_counts) {
            add_counts(add_report(root, "hwpcreport", reader, id), records, id);
            continue;
        }

        g_autoptr(GArray) costs = ppw_reader_load_costs(reader, id, error);

        if (!costs) {
            ppw_xml_free(root);
            return NULL;
        }
        add_profile(add_report(root, "hwpcprofilereport", reader, id), records, costs);
    }
    return root;
}
