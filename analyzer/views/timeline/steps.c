/* The steps view: each call of a phase or function in turn, over the threads that make it. */
#include "analyzer/views/function_choice.h"
#include "analyzer/views/shares.h"
#include "analyzer/views/statistics.h"
#include "analyzer/views/timeline/views.h"
#include "analyzer/views/traced.h"
#include "viz/cell_text.h"

#include <math.h>
#include <stdlib.h>

#define NAME_COLUMNS 60
#define MAX_ROWS 20000
#define LOCATIONS_TO_CHOOSE_FROM 8
#define LEAST_FUNCTION_STEPS 4
#define OUTLIER_DEVIATIONS 5 /* median ones: about 3.4 standard ones of a normal spread */
#define OUTLIER_SHARE 0.25

enum {
    STEP,
    START,
    END,
    TIME,
    RELATIVE,
    OUTLIER,
    MEAN,
    MIN_TIME,
    WORK,
    NODE,
    THREAD,
    CALLS,
    NAME,
};

static const struct ppw_column columns[] = {
    [STEP] = { "step", "Step", PPW_TYPE_COUNT, false },
    [START] = { "start_ns", "Start", PPW_TYPE_DURATION, false },
    [END] = { "end_ns", "End", PPW_TYPE_DURATION, true },
    [TIME] = { "time_ns", "Time", PPW_TYPE_DURATION, false },
    [RELATIVE] = { "relative", "Of median", PPW_TYPE_RATIO, false },
    [OUTLIER] = { "outlier", "Outlier", PPW_TYPE_FLAG, false },
    [MEAN] = { "mean_ns", "Mean", PPW_TYPE_DURATION, false },
    [MIN_TIME] = { "min_ns", "Min", PPW_TYPE_DURATION, false },
    [WORK] = { "work_ns", "Most work", PPW_TYPE_DURATION, false },
    [NODE] = { "node", "On node", PPW_TYPE_COUNT, false },
    [THREAD] = { "thread", "Thread", PPW_TYPE_COUNT, false },
    [CALLS] = { "calls", "Calls", PPW_TYPE_COUNT, true },
    [NAME] = { "name", "Name", PPW_TYPE_TEXT, true },
};

/* One call, or all that a row stands for. Its step and times are those of the longest. */
struct step {
    int64_t number, calls;
    struct ppw_stretch time;
    int64_t longest_ns, shortest_ns, work_ns;
    double sum_ns;
    uint32_t worker; /* the location of the call with most work */
};

struct steps {
    const struct ppw_view_job *job;
    const struct ppw_records *records;
    const GArray *locations;
    bool *is_wanted, *is_waiting; /* by site */
    int64_t per_row;
    GMutex lock;
    GArray *rows; /* struct step */
    double events, replayed;
    int lack_starts; /* some location's trace begins late */
};

/* One location's. */
struct walk {
    struct steps *steps;
    struct step call, row;
    int64_t count, entered_ns, waiting_ns;
    size_t open, waits; /* activations of the function, and of calls that wait */
    bool is_suspended, is_whole;
};

static bool is_slower(const struct step *a, const struct step *b)
{
    return a->longest_ns != b->longest_ns       ? a->longest_ns > b->longest_ns
           : a->number != b->number             ? a->number < b->number
           : a->time.from_ns != b->time.from_ns ? a->time.from_ns < b->time.from_ns
                                                : a->time.to_ns < b->time.to_ns;
}

/* Threads and ranks hand their steps in as they finish, so the order must not matter. */
static void merge(const struct steps *steps, struct step *into, const struct step *step)
{
    if (into->calls == 0) {
        *into = *step;
        return;
    }
    if (steps->per_row == 1 && step->number == into->number) {
        into->time.from_ns = MIN(into->time.from_ns, step->time.from_ns);
        into->time.to_ns = MAX(into->time.to_ns, step->time.to_ns);
    } else if (is_slower(step, into)) {
        into->number = step->number;
        into->time = step->time;
    }
    if (step->work_ns > into->work_ns ||
        (step->work_ns == into->work_ns && step->worker < into->worker)) {
        into->work_ns = step->work_ns;
        into->worker = step->worker;
    }
    into->longest_ns = MAX(into->longest_ns, step->longest_ns);
    into->shortest_ns = MIN(into->shortest_ns, step->shortest_ns);
    into->sum_ns += step->sum_ns;
    into->calls += step->calls;
}

static void hand_in(struct steps *steps, struct step *step)
{
    unsigned row = MIN((step->number - 1) / steps->per_row, MAX_ROWS - 1);

    if (step->calls == 0)
        return;
    g_mutex_lock(&steps->lock);
    if (row >= steps->rows->len)
        g_array_set_size(steps->rows, row + 1);
    merge(steps, &g_array_index(steps->rows, struct step, row), step);
    g_mutex_unlock(&steps->lock);
    step->calls = 0;
}

static void begin(struct walk *walk, const struct ppw_event *event, uint32_t location)
{
    if (event->kind == PPW_EVENT_ENTER)
        walk->call = (struct step){
            .number = ++walk->count, .calls = 1, .time.from_ns = event->time_ns, .worker = location
        };
    walk->is_whole = event->kind == PPW_EVENT_ENTER || (walk->is_suspended && !event->inferred);
    walk->entered_ns = event->time_ns;
    walk->waits = 0;
}

static void end(struct walk *walk, const struct ppw_event *event)
{
    struct step *call = &walk->call;

    call->longest_ns += event->time_ns - walk->entered_ns;
    call->work_ns += event->time_ns - walk->entered_ns;
    walk->is_suspended = walk->is_whole && event->kind == PPW_EVENT_SUSPEND;
    if (!walk->is_whole || walk->is_suspended)
        return;
    call->time.to_ns = event->time_ns;
    call->shortest_ns = call->longest_ns;
    call->sum_ns = (double)call->longest_ns;
    if ((call->number - 1) / walk->steps->per_row != (walk->row.number - 1) / walk->steps->per_row)
        hand_in(walk->steps, &walk->row);
    merge(walk->steps, &walk->row, call);
}

static void take(struct walk *walk, const struct ppw_event *event, uint32_t location)
{
    const struct steps *steps = walk->steps;

    if (event->kind == PPW_EVENT_ENTER || event->kind == PPW_EVENT_RESUME) {
        if (steps->is_wanted[event->site] && walk->open++ == 0)
            begin(walk, event, location);
        if (walk->open && steps->is_waiting[event->site] && walk->waits++ == 0)
            walk->waiting_ns = event->time_ns;
    } else if (event->kind <= PPW_EVENT_SUSPEND && walk->open) {
        if (steps->is_waiting[event->site] && --walk->waits == 0)
            walk->call.work_ns -= event->time_ns - walk->waiting_ns;
        if (steps->is_wanted[event->site] && --walk->open == 0)
            end(walk, event);
    }
}

static bool walk_location(void *data, uint32_t task, GError **error)
{
    struct steps *steps = data;
    uint32_t location = g_array_index(steps->locations, uint32_t, task);
    g_autoptr(ppw_events) events =
        ppw_events_open(ppw_job_reader(steps->job), location, PPW_TIME_MIN, PPW_TIME_MAX, error);
    struct walk walk = { .steps = steps };
    const struct ppw_event *batch;
    int count = -1, unreported = 0;
    int64_t first_ns, last_ns;

    if (!events ||
        !ppw_events_span(ppw_job_reader(steps->job), location, &first_ns, &last_ns, error))
        return false;
    if (first_ns > steps->records->locations[location].start_ns)
        g_atomic_int_set(&steps->lack_starts, true);
    while ((count = ppw_events_next(events, &batch, error)) > 0) {
        for (int i = 0; i < count; i++)
            take(&walk, &batch[i], location);
        if ((unreported += count) < 1 << 18)
            continue;
        g_mutex_lock(&steps->lock);
        steps->replayed += unreported;
        ppw_progress_report(&steps->job->progress, MIN(steps->replayed / steps->events, 1));
        g_mutex_unlock(&steps->lock);
        unreported = 0;
        if (!ppw_job_continues(steps->job, error))
            return false;
    }
    hand_in(steps, &walk.row);
    return count == 0;
}

static bool walk_here(struct steps *steps, GError **error)
{
    for (unsigned i = 0; i < steps->locations->len; i++)
        steps->events +=
            (double)steps->records->locations[g_array_index(steps->locations, uint32_t, i)].events;
    return ppw_run_tasks(walk_location, steps, steps->locations->len, steps->job->cancellable,
                         error);
}

static bool walk_share(void *state, struct ppw_parcel *request, GString *answer, GError **error)
{
    struct ppw_share *share = state;
    g_autoptr(GArray) rows = g_array_new(false, true, sizeof(struct step));
    struct steps steps = { &share->job, ppw_reader_records(share->run.reader), share->locations,
                           .rows = rows };

    ppw_share_take_locations(share, request);
    steps.is_wanted = ppw_parcel_take(request, steps.records->site_count);
    steps.is_waiting = ppw_parcel_take(request, steps.records->site_count);
    steps.per_row = PPW_PARCEL_TAKE(request, int64_t);
    g_mutex_init(&steps.lock);

    bool is_read = walk_here(&steps, error);

    g_mutex_clear(&steps.lock);
    ppw_parcel_put_number(answer, steps.lack_starts);
    ppw_parcel_put(answer, rows->data, rows->len * sizeof(struct step));
    return is_read;
}

const struct ppw_trade ppw_steps_trade = { "steps", ppw_share_begin, walk_share, ppw_share_end };

static void take_share(void *data, struct ppw_parcel *answer)
{
    struct steps *steps = data;

    steps->lack_starts |= ppw_parcel_take_number(answer) != 0;
    while (answer->left)
        hand_in(steps, ppw_parcel_take(answer, sizeof(struct step)));
}

static bool walk_on_helpers(struct steps *steps, GError **error)
{
    g_autoptr(GString) request = g_string_new(NULL);

    ppw_parcel_put(request, steps->is_wanted, steps->records->site_count);
    ppw_parcel_put(request, steps->is_waiting, steps->records->site_count);
    PPW_PARCEL_PUT(request, steps->per_row);
    return ppw_deal_shares(steps->job, steps->locations, &ppw_steps_trade, request, take_share,
                           steps, error);
}

/* By region: the most outermost calls that one location makes, and the most time. */
struct use {
    int64_t calls, ns;
};

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
static struct use *survey(const struct steps *steps, unsigned count, GError **error)
{
    const struct ppw_records *records = steps->records;
    g_autofree struct use *most = g_new0(struct use, records->region_count);
    g_autofree struct use *here = g_new0(struct use, records->region_count);

    for (unsigned i = 0; i < MIN(count, steps->locations->len); i++) {
        g_autoptr(GArray) costs = ppw_reader_load_cost_parts(
            ppw_job_reader(steps->job), g_array_index(steps->locations, uint32_t, i),
            PPW_COST_OUTER | PPW_COST_CALLS, error);

        if (!costs)
            return NULL;
        memset(here, 0, records->region_count * sizeof *here);
        for (unsigned nth = 0; nth < costs->len; nth++) {
            const struct ppw_cost *cost = &g_array_index(costs, struct ppw_cost, nth);
            uint32_t region = ppw_path_region_id(records, cost->path);

            here[region].calls += cost->outer_ns > 0 ? cost->calls : 0;
            here[region].ns += cost->outer_ns;
            most[region].calls = MAX(most[region].calls, here[region].calls);
            most[region].ns = MAX(most[region].ns, here[region].ns);
        }
    }
    return g_steal_pointer(&most);
}

/* The longest phase that repeats, or without one the longest function that does. */
static uint32_t choose_region(const struct ppw_records *records, const struct use *uses)
{
    uint32_t best = PPW_NO_ID;
    int best_rank = 0;

    for (uint32_t id = 0; id < records->region_count; id++) {
        const struct ppw_region *region = &records->regions[id];
        int rank = region->kind == PPW_REGION_PHASE && uses[id].calls >= 2 ? 3
                   : uses[id].calls < LEAST_FUNCTION_STEPS || region->throttled ||
                           region->class == PPW_CLASS_RECORDER
                       ? 0
                   : region->kind == PPW_REGION_FUNCTION ? 2
                                                         : 1;

        if (rank > best_rank || (rank && rank == best_rank && uses[id].ns > uses[best].ns)) {
            best = id;
            best_rank = rank;
        }
    }
    return best;
}

/* Settles which sites are steps and how many share a row. Returns one of their regions. */
static const struct ppw_region *prepare(struct steps *steps, GError **error)
{
    const struct ppw_records *records = steps->records;
    const char *name = steps->job->query->function;
    const struct ppw_region *found = NULL;
    int64_t calls = 0;

    if (name && !(name = ppw_job_function(steps->job, error)))
        return NULL;
    if (!name) {
        g_autofree struct use *some = survey(steps, LOCATIONS_TO_CHOOSE_FROM, error);
        uint32_t id = some ? choose_region(records, some) : PPW_NO_ID;

        if (some && id == PPW_NO_ID)
            ppw_table_add_notice(
                steps->job->table, "no_steps",
                "Nothing repeats in this run. Put the body of its main loop between "
                "ppw_phase_begin() and ppw_phase_end(), or give --function.");
        if (id == PPW_NO_ID)
            return NULL;
        name = records->regions[id].name;
    }

    g_autofree struct use *uses = survey(steps, G_MAXUINT, error);

    for (uint32_t id = 0; uses && id < records->region_count; id++)
        if (g_str_equal(records->regions[id].name, name)) {
            found = &records->regions[id];
            calls += uses[id].calls;
        }
    for (uint32_t site = 0; site < records->site_count; site++) {
        const struct ppw_region *region = &records->regions[records->sites[site].region];

        steps->is_wanted[site] = g_str_equal(region->name, name);
        steps->is_waiting[site] =
            region->class >= PPW_CLASS_GLOBAL_SYNC && region->class <= PPW_CLASS_LOCK;
    }
    steps->per_row = MAX((calls + MAX_ROWS - 1) / MAX_ROWS, 1);
    return found;
}

/* Returns the median time, and gives the time from which a step is an outlier. */
static double judge(const GArray *rows, double *outlier_ns)
{
    g_autoptr(GArray) times = g_array_new(false, false, sizeof(double));

    for (unsigned i = 0; i < rows->len; i++)
        if (g_array_index(rows, struct step, i).calls)
            g_array_append_vals(
                times, &(double){ (double)g_array_index(rows, struct step, i).longest_ns }, 1);

    double median_ns = ppw_median((double *)times->data, times->len);

    for (unsigned i = 0; i < times->len; i++)
        g_array_index(times, double, i) = fabs(g_array_index(times, double, i) - median_ns);
    *outlier_ns =
        median_ns + fmax(OUTLIER_DEVIATIONS * ppw_median((double *)times->data, times->len),
                         OUTLIER_SHARE * median_ns);
    return median_ns;
}

/* The table's times are too rounded to type in. */
static void give_range(struct ppw_table *table, const struct step *step)
{
    ldiv_t from = ldiv(step->time.from_ns / 1000, 1000000);
    ldiv_t to = ldiv((step->time.to_ns + 999) / 1000, 1000000);

    ppw_table_add_notice(table, "slowest_step",
                         "Step %" G_GINT64_FORMAT " is the slowest. Other views and slice take it "
                         "as --from=%ld.%06ld --to=%ld.%06ld",
                         step->number, from.quot, from.rem, to.quot, to.rem);
}

static void add_rows(const struct steps *steps, const struct ppw_region *region)
{
    struct ppw_table *table = steps->job->table;
    ppw_reader *reader = ppw_job_reader(steps->job);
    double outlier_ns = 0, median_ns = steps->rows->len ? judge(steps->rows, &outlier_ns) : 0;
    const struct step *slowest = NULL;

    ppw_table_set_fact(table, "median_ns", ppw_number(median_ns));
    for (unsigned i = 0; i < steps->rows->len; i++) {
        const struct step *step = &g_array_index(steps->rows, struct step, i);

        if (step->calls == 0)
            continue;
        if (!slowest || is_slower(step, slowest))
            slowest = step;

        uint32_t row = ppw_table_add_row(table, PPW_NO_ROW);

        ppw_table_set(table, row, STEP, ppw_count(step->number));
        ppw_table_set(table, row, START, ppw_duration(step->time.from_ns));
        ppw_table_set(table, row, END, ppw_duration(step->time.to_ns));
        ppw_table_set(table, row, TIME, ppw_duration(step->longest_ns));
        ppw_table_set(table, row, RELATIVE, ppw_ratio((double)step->longest_ns / median_ns));
        ppw_table_set(table, row, OUTLIER, ppw_flag((double)step->longest_ns > outlier_ns));
        ppw_table_set(table, row, MEAN, ppw_duration(llround(step->sum_ns / (double)step->calls)));
        ppw_table_set(table, row, MIN_TIME, ppw_duration(step->shortest_ns));
        ppw_table_set(table, row, WORK, ppw_duration(step->work_ns));
        ppw_table_set(table, row, NODE, ppw_count(steps->records->locations[step->worker].node));
        ppw_table_set(table, row, THREAD,
                      ppw_count(steps->records->locations[step->worker].thread));
        ppw_table_set(table, row, CALLS, ppw_count(step->calls));
        ppw_table_set(table, row, NAME, ppw_text(region->name));
        ppw_table_set_source(table, row, ppw_source_at(reader, region->file, region->line));
        ppw_table_set_moment(
            table, row,
            (struct ppw_moment){ reader, step->worker, step->time.from_ns, step->time.to_ns });
    }
    if (slowest && (double)slowest->longest_ns > outlier_ns)
        give_range(table, slowest);
}

static void add_notices(const struct steps *steps, const struct ppw_region *region)
{
    struct ppw_table *table = steps->job->table;
    g_autoptr(GString) name = g_string_new(NULL);

    ppw_format_name(name, region->name, NAME_COLUMNS);
    if (!steps->job->query->function)
        ppw_table_add_notice(table, "steps_of",
                             "These are the calls of %s. --function picks another.", name->str);
    if (steps->per_row > 1)
        ppw_table_add_notice(table, "steps_folded",
                             "A row stands for %" G_GINT64_FORMAT " steps and names the slowest.",
                             steps->per_row);
    if (region->throttled)
        ppw_table_add_notice(table, "steps_throttled",
                             "Only the first calls of %s were timed. Record with "
                             "--disable-throttling to see all.",
                             region->name);
    if (steps->lack_starts || !steps->records->summary.complete)
        ppw_table_add_notice(
            table, "steps_incomplete",
            "The trace is incomplete. Steps count from each thread's first that it "
            "has, so threads may be out of step.");
}

bool ppw_fill_steps(const struct ppw_view_job *job, GError **error)
{
    const struct ppw_records *records = ppw_reader_records(ppw_job_reader(job));
    struct ppw_sync_scope scope;
    g_autoptr(GArray) locations =
        ppw_job_scope(job, &scope, error) ? ppw_job_select_locations(job, error) : NULL;
    g_autoptr(GArray) rows = g_array_new(false, true, sizeof(struct step));
    g_autofree bool *flags = g_new(bool, 2 * (size_t)records->site_count);
    struct steps steps = {
        job, records, locations, flags, flags + records->site_count, .rows = rows
    };
    GError *failure = NULL;

    if (!locations)
        return false;
    ppw_table_add_columns(job->table, columns, G_N_ELEMENTS(columns));
    ppw_table_rank_by(job->table, TIME);

    const struct ppw_region *region = prepare(&steps, &failure);

    ppw_table_set_fact(job->table, "function", ppw_text(region ? region->name : "a phase"));
    if (failure)
        g_propagate_error(error, failure);
    if (!region)
        return !failure;
    g_mutex_init(&steps.lock);

    bool is_read =
        ppw_run_is_shared(scope.reader) ? walk_on_helpers(&steps, error) : walk_here(&steps, error);

    g_mutex_clear(&steps.lock);
    add_rows(&steps, region);
    add_notices(&steps, region);
    return is_read;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
