/* Deals a run's threads to nodes, and sums what each node spent. */
#include "analyzer/views/spending.h"

#include "analyzer/sync/sync.h"
#include "format/store/cost_feed.h"
#include "format/store/imported.h"
#include "format/wire/compare.h"

#include <math.h>

/* A thread may take over from one that lingers for this share of the newcomer's life. */
#define HANDOVER 0.1

struct seat {
    uint32_t node;
    const struct ppw_location *location;
    double alone_ns; /* for a main thread that is no worker: how long no worker ran beside it */
};

/* Of one process. */
struct crew {
    uint32_t node; /* of its first worker, plus one */
    int64_t busy_ns, until_ns;
};

static int compare_starts(const void *left, const void *right)
{
    const struct seat *a = left, *b = right;

    return PPW_COMPARE(a->location->start_ns, b->location->start_ns);
}

static int compare_ends(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
    const struct seat *a = left, *b = right;

    return PPW_COMPARE(a->location->end_ns, b->location->end_ns);
}

static int compare_nodes(const void *left, const void *right)
{
    const struct seat *a = left, *b = right;

    return PPW_COMPARE(a->node, b->node);
}

/* Returns the number of nodes: the run's size, or more if more threads worked at once. */
static uint32_t seat_workers(const struct ppw_records *records, GArray *seats, struct crew *crews)
{
    g_autoptr(GSequence) sitting = g_sequence_new(NULL);
    uint32_t count = 0;

    g_array_sort(seats, compare_starts);
    for (guint i = 0; i < seats->len; i++) {
        struct seat *seat = &g_array_index(seats, struct seat, i);
        int64_t start_ns = seat->location->start_ns, end_ns = seat->location->end_ns;
        GSequenceIter *first = g_sequence_get_begin_iter(sitting);
        const struct seat *leaving =
            count >= MAX(records->summary.nodes, 1) ? g_sequence_get(first) : NULL;
        struct crew *crew = &crews[seat->location->process];

        if (leaving && (double)(leaving->location->end_ns - start_ns) <=
                           HANDOVER * (double)(end_ns - start_ns)) {
            seat->node = leaving->node;
            g_sequence_remove(first);
        } else {
            seat->node = count++;
        }
        g_sequence_insert_sorted(sitting, seat, compare_ends, NULL);
        if (!crew->node)
            *crew = (struct crew){ seat->node + 1, 0, start_ns };
        crew->busy_ns += MAX(end_ns - MAX(start_ns, crew->until_ns), 0);
        crew->until_ns = MAX(crew->until_ns, end_ns);
    }
    return count;
}

/* A main thread that only starts and joins workers is none itself, but what it does before and
 * after them is the program's serial part. That goes to its first worker's node. */
static GArray *seat_threads(const struct ppw_records *records, uint32_t *count)
{
    GArray *seats = g_array_new(false, false, sizeof(struct seat));
    struct crew *crews = g_new0(struct crew, records->process_count + 1);

    for (uint32_t id = 0; id < records->location_count; id++)
        if (records->locations[id].working)
            g_array_append_vals(seats, &(struct seat){ .location = &records->locations[id] }, 1);
    *count = seat_workers(records, seats, crews);
    for (uint32_t id = 0; id < records->location_count; id++) {
        const struct ppw_location *location = &records->locations[id];
        const struct crew *crew = &crews[location->process];
        struct seat seat = { crew->node - 1, location,
                             (double)(location->end_ns - location->start_ns - crew->busy_ns) };

        if (!location->working && location->thread == 0 && crew->node && seat.alone_ns > 0)
            g_array_append_val(seats, seat);
    }
    g_free(crews);
    g_array_sort(seats, compare_nodes);
    return seats;
}

struct ledger {
    const struct ppw_records *records;
    bool is_sampled;
    const uint32_t *places; /* or NULL */
    struct ppw_spent *spent;
    struct ppw_spending *spending;
    /* Of the node in hand. */
    double useful_ns, *entry_ns;
    GArray *touched;
    double least_rim_ns[PPW_RIMS]; /* of any thread that has that call, else NAN */
};

static bool is_waiting(enum ppw_region_class class)
{
    return class == PPW_CLASS_GLOBAL_SYNC || class == PPW_CLASS_PEER_SYNC ||
           class == PPW_CLASS_LOCK;
}

/* A main thread may also wait in ways that look like work, as by sleeping. */
static double serial_share(const struct ledger *ledger, const struct seat *seat,
                           const struct ppw_cost *costs, uint32_t count)
{
    double active_ns = 0;

    for (uint32_t i = 0; i < count; i++)
        if (!is_waiting(ppw_path_region(ledger->records, costs[i].path)->class))
            active_ns += (double)costs[i].self_ns;
    return fmin(1, seat->alone_ns / active_ns);
}

/* Processes do not start or end together, and that is the runtime's doing too. What the others take
 * beyond the least is a wait for one that works before the start or after the end. */
static void add_rims(struct ledger *ledger, const struct ppw_location *location,
                     const struct ppw_cost *costs, uint32_t count)
{
    const struct ppw_process *process = &ledger->records->processes[location->process];
    const int64_t absent_ns[PPW_RIMS] = { 0, process->start_ns,
                                          ledger->records->summary.wall_ns - process->end_ns };
    int64_t inside_ns[PPW_RIMS] = { 0 };

    for (const struct ppw_cost *cost = costs; cost < costs + count; cost++)
        inside_ns[ppw_rim_of(ppw_path_region(ledger->records, cost->path))] += cost->self_ns;
    for (int rim = PPW_RIM_START; rim < PPW_RIMS; rim++)
        if (inside_ns[rim])
            ledger->least_rim_ns[rim] =
                fmin(ledger->least_rim_ns[rim], (double)(inside_ns[rim] + absent_ns[rim]));
}

static void add_thread(struct ledger *ledger, const struct seat *seat, const struct ppw_cost *costs,
                       uint32_t count)
{
    double share = seat->location->working ? 1 : serial_share(ledger, seat, costs, count);

    add_rims(ledger, seat->location, costs, count);
    for (const struct ppw_cost *cost = costs; cost < costs + count; cost++) {
        const struct ppw_region *region = ppw_path_region(ledger->records, cost->path);
        bool counts = (seat->location->working || !is_waiting(region->class)) &&
                      !ppw_is_gap(region, ledger->is_sampled);
        double ns = counts ? share * (double)cost->self_ns : 0;

        ledger->useful_ns += region->class == PPW_CLASS_COMPUTE ? ns : 0;
        ledger->spending->idle_ns -= ns / ledger->spending->workers;
        if (!ledger->places || !counts || (region->kind == PPW_REGION_THREAD && ns == 0))
            continue;

        uint32_t entry = ledger->places[cost->path];
        struct ppw_spent *spent = &ledger->spent[entry];

        if (ledger->entry_ns[entry] == 0)
            g_array_append_val(ledger->touched, entry);
        ledger->entry_ns[entry] += ns;
        spent->calls += region->kind == PPW_REGION_THREAD ? 0 : (double)cost->calls;
        spent->reached = true;
        spent->estimated |= cost->estimated || cost->ended_unseen;
        spent->throttled |= region->throttled;
    }
}

static void close_node(struct ledger *ledger)
{
    struct ppw_spending *spending = ledger->spending;

    spending->mean_useful_ns += ledger->useful_ns / spending->workers;
    spending->most_useful_ns = fmax(spending->most_useful_ns, ledger->useful_ns);
    ledger->useful_ns = 0;
    for (guint i = 0; i < ledger->touched->len; i++) {
        uint32_t entry = g_array_index(ledger->touched, uint32_t, i);
        struct ppw_spent *spent = &ledger->spent[entry];

        spent->mean_ns += ledger->entry_ns[entry] / spending->workers;
        spent->most_ns = fmax(spent->most_ns, ledger->entry_ns[entry]);
        ledger->entry_ns[entry] = 0;
    }
    g_array_set_size(ledger->touched, 0);
}

/* Ranks that start no runtime do not wait for each other. None of them is there for this long. */
static double least_absence_ns(const struct ppw_records *records)
{
    double least_ns = NAN;

    for (uint32_t i = 0; i < records->process_count; i++) {
        const struct ppw_process *process = &records->processes[i];

        if (process->rank >= 0)
            least_ns = fmin(least_ns, (double)(records->summary.wall_ns -
                                               (process->end_ns - process->start_ns)));
    }
    return fmax(least_ns, 0);
}

static double time_of_rims(const struct ledger *ledger)
{
    double start_ns = ledger->least_rim_ns[PPW_RIM_START],
           end_ns = ledger->least_rim_ns[PPW_RIM_END];

    return isnan(start_ns) && isnan(end_ns) ? least_absence_ns(ledger->records)
                                            : fmax(start_ns, 0) + fmax(end_ns, 0);
}

static ppw_cost_feed *feed_seats(const struct ppw_input_run *run, const GArray *seats,
                                 unsigned parts)
{
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(uint32_t));

    for (guint i = 0; i < seats->len; i++) {
        uint32_t id =
            g_array_index(seats, struct seat, i).location - ppw_run_records(run)->locations;

        g_array_append_val(ids, id);
    }
    return ppw_cost_feed_new(run->reader, ids, parts);
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
bool ppw_measure_spending(const struct ppw_view_job *job, const struct ppw_input_run *run,
                          struct ppw_spending *spending, const ppw_lineup *lineup,
                          struct ppw_spent *spent, GError **error)
{
    const struct ppw_records *records = ppw_run_records(run);
    uint32_t workers;
    g_autoptr(GArray) seats = seat_threads(records, &workers);
    g_autoptr(GArray) touched = g_array_new(false, false, sizeof(uint32_t));
    g_autofree double *entry_ns = g_new0(double, lineup ? lineup->entries->len + 1 : 1);
    unsigned parts =
        PPW_COST_SELF | (lineup ? PPW_COST_CALLS | PPW_COST_ESTIMATED | PPW_COST_ENDED_UNSEEN : 0);
    g_autoptr(ppw_cost_feed) feed = feed_seats(run, seats, parts);
    struct ledger ledger = { .records = records,
                             .is_sampled = ppw_reader_fact(run->reader, PPW_FACT_SAMPLED),
                             .places = lineup ? ppw_lineup_places(lineup, run) : NULL,
                             .spent = spent,
                             .spending = spending,
                             .entry_ns = entry_ns,
                             .touched = touched,
                             .least_rim_ns = { NAN, NAN, NAN } };

    *spending = (struct ppw_spending){ .workers = workers,
                                       .idle_ns = workers ? (double)records->summary.wall_ns : 0 };
    for (guint i = 0; i < seats->len; i++) {
        const struct seat *seat = &g_array_index(seats, struct seat, i);
        g_autoptr(GArray) costs = NULL;

        if (!ppw_job_continues(job, error))
            return false;
        if (records->location_count == 1)
            add_thread(&ledger, seat, records->total_costs, records->total_cost_count);
        else if ((costs = ppw_cost_feed_take(feed, seat->location - records->locations, error)))
            add_thread(&ledger, seat, (struct ppw_cost *)costs->data, costs->len);
        else
            return false;
        if (i + 1 == seats->len || seat[1].node != seat->node)
            close_node(&ledger);
    }
    /* Other threads may compute meanwhile. */
    spending->rims_ns = fmin(time_of_rims(&ledger),
                             fmax((double)records->summary.wall_ns - spending->most_useful_ns, 0));
    spending->idle_ns = fmax(round(spending->idle_ns), 0);
    return true;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
