/* The scaling view: each revision's run time, speedup and POP efficiencies at each size. */
#include "analyzer/views/catalog.h"
#include "analyzer/views/counters_across.h"
#include "analyzer/views/statistics.h"
#include "analyzer/views/study.h"
#include "analyzer/views/together.h"
#include "analyzer/views/traced.h"
#include "analyzer/views/wall.h"
#include "viz/cell_text.h"

#include <math.h>

#define PATHS_NAMED 3
#define REVISIONS_EXPLAINED 2 /* the last ones */
#define STEADY_WORK 0.2
#define NOTABLE_LOSS 0.05 /* of the run time, and for a path, of that loss */

enum {
    REVISION,
    NODES,
    RUNS,
    WALL,
    SPREAD,
    SPEEDUP,
    EFFICIENCY,
    RIMS,
    COMPUTATION,
    PARALLEL,
    BALANCE,
    COMMUNICATION,
    SERIALISATION,
    TRANSFER,
    FASTEST,
    SLOWEST,
    IDEAL,
    LOST,
    IDEAL_NETWORK,
};

static const struct ppw_column columns[] = {
    [REVISION] = { .id = "revision", .title = "Revision", .type = PPW_TYPE_TEXT },
    [NODES] = { .id = "nodes", .title = "Nodes", .type = PPW_TYPE_COUNT },
    [RUNS] = { .id = "runs", .title = "Runs", .type = PPW_TYPE_COUNT },
    [WALL] = { .id = "wall_ns", .title = "Run time", .type = PPW_TYPE_DURATION },
    [SPREAD] = { .id = "spread", .title = "Spread", .type = PPW_TYPE_RATIO },
    [SPEEDUP] = { .id = "speedup", .title = "Speedup", .type = PPW_TYPE_NUMBER },
    [EFFICIENCY] = { .id = "efficiency", .title = "Efficiency", .type = PPW_TYPE_RATIO },
    [RIMS] = { .id = "startup_ns", .title = "Start-up", .type = PPW_TYPE_DURATION },
    [COMPUTATION] = { .id = "computation_scaling", .title = "Computation", .type = PPW_TYPE_RATIO },
    [PARALLEL] = { "parallel_efficiency", "Parallel", PPW_TYPE_RATIO, .hidden = true },
    [BALANCE] = { .id = "load_balance", .title = "Load balance", .type = PPW_TYPE_RATIO },
    [COMMUNICATION] = { "communication_efficiency", "Communication", .type = PPW_TYPE_RATIO },
    [SERIALISATION] = { "serialisation_efficiency", "Serialisation", .type = PPW_TYPE_RATIO },
    [TRANSFER] = { .id = "transfer_efficiency", .title = "Transfer", .type = PPW_TYPE_RATIO },
    [FASTEST] = { "min_wall_ns", "Fastest", PPW_TYPE_DURATION, .hidden = true },
    [SLOWEST] = { "max_wall_ns", "Slowest", PPW_TYPE_DURATION, .hidden = true },
    [IDEAL] = { "ideal_speedup", "Ideal speedup", PPW_TYPE_NUMBER, .hidden = true },
    [LOST] = { "lost_ns", "Lost", PPW_TYPE_DURATION, .hidden = true },
    [IDEAL_NETWORK] = { "ideal_network_ns", "On an ideal network", PPW_TYPE_DURATION,
                        .hidden = true },
};

/* Means over the one or two runs that give a size's median. Taking every measure from the same
 * runs keeps the efficiencies' products exact, and spares reading the other repeats. */
struct measures {
    double wall_ns, rims_ns, mean_useful_ns, most_useful_ns;
    double ideal_network_ns; /* NAN without a usable trace */
};

struct measuring {
    const struct ppw_view_job *job;
    GArray *middles; /* struct ppw_repeats */
    struct measures *measures;
};

static bool measure_size(void *data, uint32_t size, GError **error)
{
    const struct measuring *measuring = data;
    const GPtrArray *runs = ppw_repeats_at(measuring->middles, size)->runs;
    struct measures *measures = &measuring->measures[size];

    for (guint i = 0; i < runs->len; i++) {
        const struct ppw_records *records = ppw_run_records(runs->pdata[i]);
        struct ppw_spending spending;

        if (!ppw_measure_spending(measuring->job, runs->pdata[i], &spending, NULL, NULL, error))
            return false;

        bool is_known = spending.workers && ppw_tells_waits(records);

        measures->wall_ns += ppw_known_wall((double)records->summary.wall_ns) / runs->len;
        measures->rims_ns += spending.rims_ns / runs->len;
        measures->mean_useful_ns += is_known ? spending.mean_useful_ns / runs->len : NAN;
        measures->most_useful_ns += is_known ? spending.most_useful_ns / runs->len : NAN;
    }
    return true;
}

/* A replay uses every processor, so the runs take turns. */
static bool replay_size(const struct ppw_view_job *job, const GPtrArray *runs,
                        struct ppw_progress progress, struct measures *measures, GError **error)
{
    double ideal_ns = measures->wall_ns;

    measures->ideal_network_ns = NAN;
    for (guint i = 0; i < runs->len; i++) {
        const struct ppw_input_run *run = runs->pdata[i];
        struct ppw_sync_scope scope = PPW_SYNC_SCOPE(run->reader);
        struct ppw_sync_report report = { 0 };
        struct ppw_ideal_run replayed;

        if (ppw_notice_unknown_waits(job->table, ppw_run_records(run),
                                     "the factors of its efficiency are unknown"))
            return true;
        if (!ppw_run_records(run)->summary.has_trace) {
            ppw_table_add_notice(job->table, "no_trace",
                                 "Serialisation and transfer efficiency are unknown for runs "
                                 "without a trace. Record with ppwrun --trace.");
            return true;
        }
        if (!ppw_may_replay(job->query, ppw_run_records(run))) {
            ppw_table_add_notice(job->table, "trace_too_long",
                                 "Serialisation and transfer efficiency are left out for long "
                                 "traces. ppwprof scaling reads them all.");
            return true;
        }
        scope.cancellable = job->cancellable;
        scope.progress = ppw_progress_part(progress, (double)i / runs->len, (i + 1.0) / runs->len);
        if (!ppw_sync_ideal_run(&scope, &replayed, &report, error))
            return false;
        if (report.broken_nodes || report.unmatched_receives) {
            ppw_table_add_notice(job->table, "trace_unmatched",
                                 "The trace of %s has gaps or unmatched messages, so its "
                                 "serialisation and transfer efficiency are unknown.",
                                 run->name);
            return true;
        }
        ideal_ns -= (double)(replayed.actual_ns - replayed.ideal_ns) / runs->len;
    }
    /* Samples move time between classes, which a replay does not see. */
    measures->ideal_network_ns =
        fmin(fmax(ideal_ns, measures->rims_ns + measures->most_useful_ns), measures->wall_ns);
    return true;
}

static void add_size(const struct ppw_view_job *job, const char *revision, const GArray *sizes,
                     const struct measures *all, uint32_t size)
{
    const struct ppw_repeats *repeats = ppw_repeats_at(sizes, size);
    const struct measures *own = &all[size];
    struct ppw_spread wall = ppw_wall_spread(repeats);
    struct ppw_table *table = job->table;
    uint32_t row = ppw_table_add_row(table, PPW_NO_ROW);
    double growth = ppw_growth_in_size(sizes, size), shrinking = job->query->weak ? 1 : growth;
    double speedup = all->wall_ns / own->wall_ns * (growth / shrinking);
    double inner_ns = own->wall_ns - own->rims_ns,
           inner_ideal_ns = own->ideal_network_ns - own->rims_ns;

    ppw_table_set(table, row, REVISION, ppw_text(revision));
    ppw_table_set(table, row, NODES, ppw_count(repeats->nodes));
    ppw_table_set(table, row, RUNS, ppw_count(wall.count));
    ppw_table_set(table, row, WALL, ppw_rounded(own->wall_ns));
    ppw_table_set(table, row, FASTEST, ppw_rounded(ppw_known_wall(wall.least_ns)));
    ppw_table_set(table, row, SLOWEST, ppw_rounded(ppw_known_wall(wall.greatest_ns)));
    if (wall.count > 1)
        ppw_table_set(table, row, SPREAD,
                      ppw_ratio((wall.greatest_ns - wall.least_ns) / own->wall_ns));
    ppw_table_set(table, row, SPEEDUP, ppw_number(speedup));
    ppw_table_set(table, row, IDEAL, ppw_number(growth));
    ppw_table_set(table, row, EFFICIENCY, ppw_ratio(speedup / growth));
    ppw_table_set(table, row, LOST, ppw_rounded(own->wall_ns - all->wall_ns / shrinking));
    if (own->rims_ns > 0)
        ppw_table_set(table, row, RIMS, ppw_rounded(own->rims_ns));
    ppw_table_set(table, row, COMPUTATION,
                  ppw_ratio(all->mean_useful_ns / shrinking / own->mean_useful_ns));
    ppw_table_set(table, row, PARALLEL, ppw_ratio(own->mean_useful_ns / inner_ns));
    ppw_table_set(table, row, BALANCE, ppw_ratio(own->mean_useful_ns / own->most_useful_ns));
    ppw_table_set(table, row, COMMUNICATION, ppw_ratio(own->most_useful_ns / inner_ns));
    ppw_table_set(table, row, SERIALISATION, ppw_ratio(own->most_useful_ns / inner_ideal_ns));
    ppw_table_set(table, row, TRANSFER, ppw_ratio(inner_ideal_ns / inner_ns));
    ppw_table_set(table, row, IDEAL_NETWORK, ppw_rounded(own->ideal_network_ns));
}

/* The entry that loses the most, among those that are not yet named; or PPW_NO_ID. */
static uint32_t next_loser(const ppw_study *study, bool weak, double least_ns, GHashTable *named)
{
    uint32_t found = PPW_NO_ID;

    for (uint32_t entry = 0; entry < study->run; entry++) {
        struct ppw_loss_of_time loss = ppw_study_loss(study, 1, entry, weak);

        if (loss.cause && loss.lost_ns > least_ns &&
            !g_hash_table_contains(named, GUINT_TO_POINTER(entry))) {
            found = entry;
            least_ns = loss.lost_ns;
        }
    }
    g_hash_table_add(named, GUINT_TO_POINTER(found));
    return found;
}

static bool name_losing_paths(const struct ppw_view_job *job, const char *revision,
                              const GArray *middles, GError **error)
{
    g_autoptr(GArray) ends = g_array_new(false, false, sizeof(struct ppw_repeats));

    g_array_append_vals(ends, ppw_repeats_at(middles, 0), 1);
    g_array_append_vals(ends, ppw_repeats_at(middles, middles->len - 1), 1);

    g_autoptr(ppw_study) study = ppw_study_new(job, ends, true, error);
    g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    bool weak = job->query->weak;

    if (!study)
        return false;

    struct ppw_loss_of_time whole = ppw_study_loss(study, 1, study->run, weak);

    if (whole.lost_ns < NOTABLE_LOSS * whole.time_ns)
        return true;
    ppw_format_duration(text, llround(whole.lost_ns));
    g_string_append_printf(text, " against ideal %s scaling", weak ? "weak" : "strong");
    for (uint32_t entry, nth = 0;
         nth < PATHS_NAMED &&
         (entry = next_loser(study, weak, NOTABLE_LOSS * whole.lost_ns, named)) != PPW_NO_ID;
         nth++) {
        struct ppw_loss_of_time loss = ppw_study_loss(study, 1, entry, weak);
        g_autofree char *path = ppw_lineup_path(study->lineup, entry);

        g_string_append_printf(text, "%s %s (%s, ", nth ? "," : ". Most is lost in", path,
                               loss.cause);
        ppw_format_duration(text, llround(loss.lost_ns));
        g_string_append_c(text, ')');
    }
    ppw_table_add_notice(job->table, "time_lost", "At %u nodes, %s loses %s.",
                         ppw_repeats_at(ends, 1)->nodes,
                         job->input->revision_count > 1 ? revision : "the run", text->str);
    return true;
}

static bool looks_weak(const struct measures *first, const struct measures *last, double growth)
{
    return growth >= 2 && fabs(last->mean_useful_ns / first->mean_useful_ns - 1) < STEADY_WORK;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
static bool add_revision(const struct ppw_view_job *job, uint32_t nth, const GPtrArray *counters,
                         GError **error)
{
    const struct ppw_input_revision *revision = &job->input->revisions[nth];
    double count = job->input->revision_count;
    struct ppw_progress progress = ppw_progress_part(job->progress, nth / count, (nth + 1) / count);
    g_autoptr(GArray) sizes = ppw_repeats_of(revision, job->table);
    g_autoptr(GArray) middles = ppw_middle_runs(sizes);
    g_autofree struct measures *measures = g_new0(struct measures, sizes->len);
    struct measuring measuring = { job, middles, measures };

    if (!ppw_take_steps(job, sizes->len, measure_size, &measuring, error))
        return false;
    for (uint32_t size = 0; size < sizes->len; size++) {
        if (!replay_size(
                job, ppw_repeats_at(middles, size)->runs,
                ppw_progress_part(progress, (double)size / sizes->len, (size + 1.0) / sizes->len),
                &measures[size], error))
            return false;
        add_size(job, revision->name, sizes, measures, size);
        ppw_set_counters_of_runs(job->table, ppw_table_row_count(job->table) - 1,
                                 G_N_ELEMENTS(columns), counters,
                                 ppw_repeats_at(sizes, size)->runs);
    }
    ppw_notice_crowding(job->table, sizes);
    if (sizes->len < 2 || nth + REVISIONS_EXPLAINED < count ||
        isnan(measures[0].wall_ns + measures[sizes->len - 1].wall_ns))
        return true;
    if (!job->query->weak && looks_weak(&measures[0], &measures[sizes->len - 1],
                                        ppw_growth_in_size(sizes, sizes->len - 1)))
        ppw_table_add_notice(job->table, "looks_weak",
                             "More nodes do not shorten each one's computing. If the problem grows "
                             "with them, choose weak scaling (--weak).");
    return name_losing_paths(job, revision->name, middles, error);
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

bool ppw_fill_scaling(const struct ppw_view_job *job, GError **error)
{
    g_autoptr(GPtrArray) counters = ppw_counters_of_input(job->input, true);

    ppw_add_columns_across(job, columns, G_N_ELEMENTS(columns));
    ppw_add_counter_columns(job->table, counters);
    ppw_table_make_minor(job->table, SPREAD);
    ppw_table_make_minor(job->table, RIMS);
    ppw_table_make_minor(job->table, COMPUTATION);
    ppw_table_make_minor(job->table, SERIALISATION);
    ppw_table_make_minor(job->table, TRANSFER);
    for (uint32_t i = 0; i < job->input->revision_count; i++)
        if (!add_revision(job, i, counters, error))
            return false;
    return true;
}
