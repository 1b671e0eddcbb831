/* Sums samples by their line, and call paths by the line of their call. */
#include "analyzer/views/line_times.h"

#include "format/wire/compare.h"

#include <stdlib.h>

static int compare_lines(const void *left, const void *right)
{
    const struct ppw_line_time *a = left, *b = right;

    return PPW_COMPARE(a->line, b->line);
}

const struct ppw_line_time *ppw_line_time_find(const GArray *times, uint32_t line)
{
    return times->len ? bsearch(&(struct ppw_line_time){ .line = line }, times->data, times->len,
                                sizeof(struct ppw_line_time), compare_lines)
                      : NULL;
}

static const struct ppw_site *site_of(const struct ppw_records *records, uint32_t path)
{
    return &records->sites[records->paths[path].site];
}

/* Such a path's time is part of that outer call's already. */
static bool lies_within_its_line(const struct ppw_records *records, uint32_t path)
{
    const struct ppw_site *site = site_of(records, path);

    while ((path = records->paths[path].parent) != PPW_NO_ID)
        if (site_of(records, path)->file == site->file &&
            site_of(records, path)->line == site->line)
            return true;
    return false;
}

static void add_calls(GArray *times, const struct ppw_records *records, uint32_t file)
{
    for (uint32_t i = 0; i < records->total_cost_count; i++) {
        const struct ppw_cost *cost = &records->total_costs[i];
        const struct ppw_site *site = site_of(records, cost->path);
        bool estimated = !cost->calls || cost->ended_unseen || cost->untimed_calls ||
                         records->regions[site->region].throttled;

        if (site->file == file && site->line && cost->outer_ns > 0 &&
            !lies_within_its_line(records, cost->path))
            g_array_append_vals(
                times, &(struct ppw_line_time){ site->line, 0, cost->outer_ns, estimated }, 1);
    }
}

GArray *ppw_line_times(const struct ppw_records *records, uint32_t file)
{
    GArray *times = g_array_new(false, false, sizeof(struct ppw_line_time));
    guint count = 0;

    for (uint32_t i = 0; i < records->line_cost_count; i++) {
        const struct ppw_line_cost *cost = &records->line_costs[i];

        if (cost->file == file && cost->line)
            g_array_append_vals(times,
                                &(struct ppw_line_time){ cost->line, .self_ns = cost->time_ns }, 1);
    }
    add_calls(times, records, file);
    g_array_sort(times, compare_lines);

    struct ppw_line_time *all = (struct ppw_line_time *)times->data;

    for (guint i = 0; i < times->len; i++) {
        if (!count || all[count - 1].line != all[i].line) {
            all[count++] = all[i];
            continue;
        }
        all[count - 1].self_ns += all[i].self_ns;
        all[count - 1].calls_ns += all[i].calls_ns;
        all[count - 1].calls_estimated |= all[i].calls_estimated;
    }
    return g_array_set_size(times, count);
}

const struct ppw_site *ppw_costliest_call(const struct ppw_records *records, const char *name)
{
    const struct ppw_site *costliest = NULL;
    int64_t most_ns = -1;

    for (uint32_t i = 0; i < records->total_cost_count; i++) {
        const struct ppw_cost *cost = &records->total_costs[i];
        const struct ppw_site *site = site_of(records, cost->path);

        if (site->file != PPW_NO_ID && cost->outer_ns > most_ns &&
            g_str_equal(records->regions[site->region].name, name)) {
            most_ns = cost->outer_ns;
            costliest = site;
        }
    }
    return costliest;
}
