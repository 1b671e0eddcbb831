/* The scaling view: each revision's run time, speedup and POP efficiencies at each size. */
#include "analyzer/views/catalog.h"
#include "analyzer/views/repeats.h"
#include "analyzer/views/statistics.h"

#include <math.h>

enum {
    REVISION,
    NODES,
    RUNS,
    WALL,
    FASTEST,
    SLOWEST,
    SPEEDUP,
    IDEAL,
    EFFICIENCY,
    BALANCE,
    COMMUNICATION
};

static const struct ppw_column columns[] = {
    [REVISION] = { "revision", "Revision", PPW_TYPE_TEXT, false },
    [NODES] = { "nodes", "Nodes", PPW_TYPE_COUNT, false },
    [RUNS] = { "runs", "Runs", PPW_TYPE_COUNT, false },
    [WALL] = { "wall_ns", "Run time", PPW_TYPE_DURATION, false },
    [FASTEST] = { "min_wall_ns", "Fastest", PPW_TYPE_DURATION, false },
    [SLOWEST] = { "max_wall_ns", "Slowest", PPW_TYPE_DURATION, false },
    [SPEEDUP] = { "speedup", "Speedup", PPW_TYPE_NUMBER, false },
    [IDEAL] = { "ideal_speedup", "Ideal speedup", PPW_TYPE_NUMBER, true },
    [EFFICIENCY] = { "efficiency", "Efficiency", PPW_TYPE_RATIO, false },
    [BALANCE] = { "load_balance", "Load balance", PPW_TYPE_RATIO, false },
    [COMMUNICATION] = { "communication_efficiency", "Communication", PPW_TYPE_RATIO, false },
};

/* Arrays of doubles, with one for each repeat that has the measure. */
struct measures {
    GArray *wall_ns, *balance, *communication;
};

static void add_if_known(GArray *values, double value)
{
    if (isfinite(value))
        g_array_append_val(values, value);
}

/* Threads that come and go take over from one another, so the run's size bounds the shares. */
static void add_share(GArray *shares, const struct ppw_summary *summary, double useful_ns)
{
    double *least = NULL;

    for (guint i = 0; shares->len >= summary->nodes && i < shares->len; i++)
        if (!least || g_array_index(shares, double, i) < *least)
            least = &g_array_index(shares, double, i);
    if (least && *least + useful_ns <= (double)summary->wall_ns)
        *least += useful_ns;
    else
        g_array_append_val(shares, useful_ns);
}

static bool measure_run(const struct ppw_view_job *job, const struct ppw_input_run *run,
                        const struct measures *measures, GError **error)
{
    const struct ppw_records *records = ppw_run_records(run);
    double wall_ns = (double)records->summary.wall_ns, sum_ns = 0, most_ns = NAN;
    g_autoptr(GArray) shares = g_array_new(false, false, sizeof(double));

    for (uint32_t id = 0; id < records->location_count; id++) {
        if (!records->locations[id].working)
            continue;

        g_autoptr(GArray) costs = ppw_reader_load_costs(run->reader, id, error);
        double useful_ns = 0;

        if (!costs || !ppw_job_continues(job, error))
            return false;
        for (guint i = 0; i < costs->len; i++) {
            const struct ppw_cost *cost = &g_array_index(costs, struct ppw_cost, i);

            if (ppw_path_region(records, cost->path)->class == PPW_CLASS_COMPUTE)
                useful_ns += (double)cost->self_ns;
        }
        add_share(shares, &records->summary, useful_ns);
        sum_ns += useful_ns;
    }
    for (guint i = 0; i < shares->len; i++)
        most_ns = fmax(most_ns, g_array_index(shares, double, i));
    add_if_known(measures->wall_ns, wall_ns);
    add_if_known(measures->balance, sum_ns / shares->len / most_ns);
    add_if_known(measures->communication, most_ns / wall_ns);
    return true;
}

/* `baseline` is the row of the revision's smallest size, and may be the new row itself. */
static bool add_size(const struct ppw_view_job *job, const char *revision,
                     const struct ppw_repeats *repeats, uint32_t baseline, GError **error)
{
    g_autoptr(GArray) walls = g_array_new(false, false, sizeof(double));
    g_autoptr(GArray) balances = g_array_new(false, false, sizeof(double));
    g_autoptr(GArray) communications = g_array_new(false, false, sizeof(double));
    struct measures measures = { walls, balances, communications };
    struct ppw_table *table = job->table;

    for (guint i = 0; i < repeats->runs->len; i++)
        if (!measure_run(job, repeats->runs->pdata[i], &measures, error))
            return false;

    uint32_t row = ppw_table_add_row(table, PPW_NO_ROW);
    int64_t wall_ns = llround(ppw_sort_for_median(walls));

    ppw_table_set(table, row, REVISION, ppw_text(revision));
    ppw_table_set(table, row, NODES, ppw_count(repeats->nodes));
    ppw_table_set(table, row, RUNS, ppw_count(repeats->runs->len));
    ppw_table_set(table, row, WALL, ppw_duration(wall_ns));
    ppw_table_set(table, row, FASTEST, ppw_duration(llround(g_array_index(walls, double, 0))));
    ppw_table_set(table, row, SLOWEST,
                  ppw_duration(llround(g_array_index(walls, double, walls->len - 1))));

    double speedup = ppw_cell_number(ppw_table_cell(table, baseline, WALL)) / (double)wall_ns;
    double ideal = repeats->nodes / ppw_cell_number(ppw_table_cell(table, baseline, NODES));

    ppw_table_set(table, row, SPEEDUP, ppw_number(speedup));
    ppw_table_set(table, row, IDEAL, ppw_number(ideal));
    ppw_table_set(table, row, EFFICIENCY, ppw_ratio(speedup / ideal));
    ppw_table_set(table, row, BALANCE, ppw_ratio(ppw_sort_for_median(balances)));
    ppw_table_set(table, row, COMMUNICATION, ppw_ratio(ppw_sort_for_median(communications)));
    return true;
}

bool ppw_fill_scaling(const struct ppw_view_job *job, GError **error)
{
    ppw_table_add_columns(job->table, columns, G_N_ELEMENTS(columns));
    ppw_table_make_minor(job->table, FASTEST);
    ppw_table_make_minor(job->table, SLOWEST);
    for (uint32_t i = 0; i < job->input->revision_count; i++) {
        const struct ppw_input_revision *revision = &job->input->revisions[i];
        g_autoptr(GArray) sizes = ppw_repeats_of(revision, job->table);
        uint32_t baseline = ppw_table_row_count(job->table);

        for (guint nth = 0; nth < sizes->len; nth++)
            if (!add_size(job, revision->name, &g_array_index(sizes, struct ppw_repeats, nth),
                          baseline, error))
                return false;
    }
    return true;
}
