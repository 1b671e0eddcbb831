/* Measures the repeats of each size, takes medians, and holds them against ideal scaling. */
#include "analyzer/views/study.h"

#include "analyzer/sync/sync.h"

#include "analyzer/views/statistics.h"
#include "analyzer/views/together.h"

#include <math.h>

#define NEGLIGIBLE_LOSS 0.005 /* of the run time */
#define SERIAL_SHARE 0.9      /* of the work, on one node */

struct measuring {
    const struct ppw_view_job *job;
    const ppw_study *study;
    const GPtrArray *runs;
    struct ppw_spent *spent; /* each run's entries */
    uint32_t *workers;
};

static bool measure_run(void *data, uint32_t nth, GError **error)
{
    const struct measuring *measuring = data;
    const ppw_study *study = measuring->study;
    const struct ppw_input_run *run = measuring->runs->pdata[nth];
    struct ppw_spent *spent = measuring->spent + (size_t)nth * study->lineup->entries->len;
    double wall_ns = (double)ppw_run_records(run)->summary.wall_ns;
    struct ppw_spending spending;

    if (!ppw_measure_spending(measuring->job, run, &spending, study->lineup, spent, error))
        return false;
    spent[study->run] =
        (struct ppw_spent){ .mean_ns = wall_ns, .most_ns = wall_ns, .reached = true };
    spent[study->idle] = (struct ppw_spent){ .mean_ns = spending.idle_ns,
                                             .most_ns = spending.idle_ns,
                                             .reached = spending.idle_ns > 0 };
    if (nth == 0)
        *measuring->workers = spending.workers;
    return true;
}

static double time_of(const struct ppw_spent *spent, enum ppw_region_class class)
{
    return class == PPW_CLASS_COMPUTE ? spent->most_ns : spent->mean_ns;
}

/* `values` has room for three numbers a run. */
static struct ppw_usual summarise(const struct ppw_spent *spent, size_t stride, unsigned runs,
                                  enum ppw_region_class class, double *values)
{
    double *means = values, *mosts = means + runs, *calls = mosts + runs;
    struct ppw_usual usual = { 0 };
    struct ppw_spread spread = { 0 };

    for (unsigned i = 0; i < runs; i++, spent += stride) {
        means[i] = spent->mean_ns;
        mosts[i] = spent->most_ns;
        calls[i] = spent->calls;
        ppw_spread_add(&spread, time_of(spent, class), 0);
        usual.median.reached |= spent->reached;
        usual.median.estimated |= spent->estimated;
        usual.median.throttled |= spent->throttled;
    }
    usual.median.mean_ns = ppw_median(means, runs);
    usual.median.most_ns = ppw_median(mosts, runs);
    usual.median.calls = ppw_median(calls, runs);
    usual.least_ns = spread.least_ns;
    usual.greatest_ns = spread.greatest_ns;
    usual.deviation_ns = ppw_spread_deviation(&spread);
    return usual;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
static bool measure_size(const struct ppw_view_job *job, ppw_study *study, uint32_t size,
                         GError **error)
{
    const GPtrArray *runs = ppw_repeats_at(study->sizes, size)->runs;
    size_t entries = study->lineup->entries->len;
    g_autofree struct ppw_spent *spent = g_new0(struct ppw_spent, entries * runs->len);
    g_autofree double *values = g_new(double, 3 * (size_t)runs->len);
    struct measuring measuring = { job, study, runs, spent, &study->workers[size] };

    if (!ppw_take_steps(job, runs->len, measure_run, &measuring, error))
        return false;
    for (uint32_t entry = 0; entry < entries; entry++)
        *ppw_study_at(study, size, entry) =
            summarise(spent + entry, entries, runs->len,
                      ppw_lineup_entry(study->lineup, entry)->class, values);
    return true;
}

ppw_study *ppw_study_new(const struct ppw_view_job *job, GArray *sizes, bool by_path,
                         GError **error)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    g_autoptr(ppw_study) study = g_new(ppw_study, 1);

    ppw_gather_runs(runs, sizes);
    study->sizes = g_array_ref(sizes);
    study->lineup = ppw_lineup_new(runs, by_path);
    study->idle = ppw_lineup_add(study->lineup, "<idle>", PPW_CLASS_PEER_SYNC);
    study->run = ppw_lineup_add(study->lineup, "<run>", PPW_CLASS_COMPUTE);
    study->usual = g_new(struct ppw_usual, (size_t)sizes->len * study->lineup->entries->len);
    study->workers = g_new0(uint32_t, sizes->len);
    for (uint32_t size = 0; size < sizes->len; size++)
        if (!measure_size(job, study, size, error))
            return NULL;
    return g_steal_pointer(&study);
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

void ppw_study_free(ppw_study *study)
{
    ppw_lineup_free(study->lineup);
    g_array_unref(study->sizes);
    g_free(study->usual);
    g_free(study->workers);
    g_free(study);
}

bool ppw_study_reached(const ppw_study *study, uint32_t entry)
{
    for (uint32_t size = 0; size < study->sizes->len; size++)
        if (ppw_study_at(study, size, entry)->median.reached)
            return true;
    return false;
}

static const char *cause_of(const ppw_study *study, uint32_t size, uint32_t entry,
                            const struct ppw_loss_of_time *loss)
{
    const struct ppw_spent *spent = &ppw_study_at(study, size, entry)->median;

    if (entry == study->idle)
        return "idle";
    if (ppw_rim_of(&(struct ppw_region){ .name = ppw_lineup_entry(study->lineup, entry)->name,
                                         .class = ppw_lineup_entry(study->lineup, entry)->class }))
        return "start-up";
    switch (ppw_lineup_entry(study->lineup, entry)->class) {
    case PPW_CLASS_COMPUTE:
        if (loss->excess_ns >= loss->lost_ns / 2)
            return "extra work";
        return spent->most_ns >= SERIAL_SHARE * spent->mean_ns * study->workers[size] ? "serial"
                                                                                      : "imbalance";
    case PPW_CLASS_GLOBAL_SYNC:
    case PPW_CLASS_PEER_SYNC:
        return "synchronisation";
    case PPW_CLASS_OUTBOUND:
    case PPW_CLASS_INBOUND:
        return "communication";
    case PPW_CLASS_LOCK:
        return "locking";
    case PPW_CLASS_IO:
        return "I/O";
    case PPW_CLASS_MEMORY:
        return "allocation";
    default:
        return "recording";
    }
}

struct ppw_loss_of_time ppw_study_loss(const ppw_study *study, uint32_t size, uint32_t entry,
                                       bool weak)
{
    const struct ppw_spent *base = &ppw_study_at(study, 0, entry)->median;
    const struct ppw_spent *spent = &ppw_study_at(study, size, entry)->median;
    enum ppw_region_class class = ppw_lineup_entry(study->lineup, entry)->class;
    double scale = weak ? 1 : 1 / ppw_growth_in_size(study->sizes, size);
    struct ppw_loss_of_time loss = {
        .time_ns = time_of(spent, class),
        .ideal_ns = time_of(base, class) * scale,
        .excess_ns = spent->mean_ns - base->mean_ns * scale,
    };

    loss.lost_ns = loss.time_ns - loss.ideal_ns;
    if (loss.lost_ns > NEGLIGIBLE_LOSS * ppw_study_at(study, size, study->run)->median.most_ns)
        loss.cause = cause_of(study, size, entry, &loss);
    return loss;
}
