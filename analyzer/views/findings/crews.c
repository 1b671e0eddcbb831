/* How each process uses its threads, and the serial phase: its main thread's work while the others
 * have none or do not exist. */
#include "analyzer/views/findings/survey.h"
#include "format/store/cost_feed.h"
#include "format/wire/compare.h"

#include <string.h>

/* A main thread that works for this share of its members' time counts as one of them. */
#define TAKING_PART 0.5
/* What this file and ppw_survey_take() read of a cost. */
#define SURVEYED \
    (PPW_COST_SELF | PPW_COST_TOTAL | PPW_COST_MAX | PPW_COST_CALLS | PPW_COST_ESTIMATED)

/* The serial phases of all processes. */
struct serial {
    int64_t *self_ns;     /* by path: work that may be serial */
    bool *opens_teams;    /* by path, or any below it */
    bool *is_routine;     /* by region: a member of the crew in hand starts there */
    bool *is_in_team;     /* by path, for the location in hand */
    int64_t ns, doubt_ns; /* doubt_ns of self_ns lies outside the phases */
    double idled_ns;
    uint32_t crews, width, location;
    int64_t longest_ns;
    struct ppw_moment moment;
    bool has_teams;
};

/* What a thread's profile says of its part. */
struct part {
    int64_t team_ns, own_ns; /* work in a parallel region or a member's routine, and other work */
    int64_t aside_ns;        /* start-up, and calls that involve other processes */
    bool has_construct;
};

static int by_start(const void *a, const void *b, void *data)
{
    const struct ppw_location *locations = data;
    int64_t left = locations[*(const uint32_t *)a].start_ns,
            right = locations[*(const uint32_t *)b].start_ns;

    return PPW_COMPARE(left, right);
}

static int by_time(const void *a, const void *b)
{
    return PPW_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static const struct ppw_location *member_of(const ppw_survey *survey, const struct ppw_crew *crew,
                                            unsigned nth)
{
    return &survey->records->locations[g_array_index(crew->members, uint32_t, nth)];
}

static uint32_t most_at_once(const ppw_survey *survey, const struct ppw_crew *crew)
{
    g_autoptr(GArray) ends = g_array_new(false, false, sizeof(int64_t));
    uint32_t most = 0, ended = 0;

    for (unsigned i = 0; i < crew->members->len; i++)
        g_array_append_vals(ends, &member_of(survey, crew, i)->end_ns, 1);
    g_array_sort(ends, by_time);
    for (unsigned i = 0; i < crew->members->len; i++) {
        while (ended < i &&
               g_array_index(ends, int64_t, ended) <= member_of(survey, crew, i)->start_ns)
            ended++;
        most = MAX(most, i + 1 - ended);
    }
    return most;
}

/* For how long the main thread lives without any member, and the longest such stretch. */
static int64_t time_alone(const ppw_survey *survey, const struct ppw_crew *crew,
                          struct ppw_moment *longest)
{
    const struct ppw_location *main = &survey->records->locations[crew->main];
    int64_t alone_ns = 0, since_ns = main->start_ns;

    *longest = (struct ppw_moment){ survey->reader, crew->main, 0, 0 };
    for (unsigned i = 0; i <= crew->members->len; i++) {
        const struct ppw_location *member =
            i < crew->members->len ? member_of(survey, crew, i) : NULL;
        int64_t until_ns = member ? MIN(member->start_ns, main->end_ns) : main->end_ns;

        alone_ns += MAX(until_ns - since_ns, 0);
        if (until_ns - since_ns > longest->to_ns - longest->from_ns)
            *longest = (struct ppw_moment){ survey->reader, crew->main, since_ns, until_ns };
        since_ns = member ? MAX(since_ns, member->end_ns) : since_ns;
    }
    return alone_ns;
}

static bool is_own_work(const struct serial *serial, const struct ppw_region *region, uint32_t path)
{
    return !serial->is_in_team[path] && !ppw_is_runtime_call(region) &&
           region->class != PPW_CLASS_RECORDER && region->kind != PPW_REGION_THREAD;
}

static struct part part_of(const ppw_survey *survey, struct serial *serial, const GArray *costs,
                           bool is_main)
{
    const struct ppw_records *records = survey->records;
    struct part part = { 0 };

    for (unsigned i = 0; i < costs->len; i++) {
        const struct ppw_cost *cost = &g_array_index(costs, struct ppw_cost, i);
        const struct ppw_region *region = ppw_path_region(records, cost->path);
        uint32_t parent = records->paths[cost->path].parent;

        serial->is_in_team[cost->path] =
            parent != PPW_NO_ID &&
            (serial->is_in_team[parent] || ppw_is_construct(region) ||
             (is_main && serial->is_routine[ppw_path_region_id(records, cost->path)]));
        part.has_construct |= ppw_is_construct(region);
        if (is_own_work(serial, region, cost->path))
            part.own_ns += cost->self_ns;
        else if (serial->is_in_team[cost->path] && !ppw_is_runtime_call(region))
            part.team_ns += cost->self_ns;
        else if (!ppw_is_runtime_call(region) ||
                 (records->process_count > 1 && !strstr(region->name, "join")))
            part.aside_ns += cost->self_ns;
    }
    return part;
}

/* Marks the outermost function that the thread called, and lists it in `routines`. */
static void note_routine(const struct ppw_records *records, const GArray *costs,
                         struct serial *serial, GArray *routines)
{
    const struct ppw_cost *outermost = NULL;

    for (unsigned i = 0; i < costs->len; i++) {
        const struct ppw_cost *cost = &g_array_index(costs, struct ppw_cost, i);

        if (cost->calls && ppw_path_region(records, cost->path)->kind == PPW_REGION_FUNCTION &&
            (!outermost || cost->total_ns > outermost->total_ns))
            outermost = cost;
    }
    if (outermost) {
        uint32_t region = ppw_path_region_id(records, outermost->path);

        serial->is_routine[region] = true;
        g_array_append_val(routines, region);
    }
}

static bool take_members(ppw_survey *survey, ppw_cost_feed *feed, struct ppw_crew *crew,
                         struct serial *serial, GArray *routines, GError **error)
{
    crew->has_teams = crew->members->len > 0 && crew->main != PPW_NO_ID;
    for (unsigned i = 0; i < crew->members->len; i++) {
        uint32_t id = g_array_index(crew->members, uint32_t, i);
        g_autoptr(GArray) costs = ppw_cost_feed_take(feed, id, error);

        if (!costs || !ppw_job_continues(survey->job, error))
            return false;

        struct part part = part_of(survey, serial, costs, false);

        crew->has_teams &=
            part.has_construct &&
            (part.own_ns <= part.team_ns || !ppw_is_notable(survey, part.own_ns, PPW_LEAST_SHARE));
        if (!part.has_construct)
            note_routine(survey->records, costs, serial, routines);
        survey->workers[id].counts = true;
        ppw_survey_take(survey, id, costs, NULL);
    }
    return true;
}

/* Decides whether the main thread counts, and returns the length of its serial phase. */
static int64_t judge_main(ppw_survey *survey, struct ppw_crew *crew, struct part part,
                          struct ppw_moment *moment)
{
    const struct ppw_location *main = &survey->records->locations[crew->main];
    int64_t alone_ns = time_alone(survey, crew, moment),
            shared_ns = main->end_ns - main->start_ns - alone_ns;
    int64_t working_alone_ns = MAX(alone_ns - part.aside_ns, 0);
    int64_t serial_ns = crew->has_teams ? part.own_ns : MIN(part.own_ns, working_alone_ns);
    bool counts = crew->has_teams || !crew->members->len || part.team_ns > 0 ||
                  (double)(part.own_ns - serial_ns) >= TAKING_PART * (double)shared_ns;

    survey->workers[crew->main].counts = counts;
    crew->width += counts;
    if (crew->has_teams)
        moment->origin = NULL;
    else if (crew->members->len)
        crew->tail_ns = MIN(working_alone_ns - serial_ns, part.team_ns);
    return crew->width > 1 ? serial_ns : 0;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
static bool take_main(ppw_survey *survey, ppw_cost_feed *feed, struct ppw_crew *crew,
                      struct serial *serial, GError **error)
{
    const struct ppw_records *records = survey->records;
    g_autoptr(GArray) costs = ppw_cost_feed_take(feed, crew->main, error);

    if (!costs || !ppw_job_continues(survey->job, error))
        return false;

    struct part part = part_of(survey, serial, costs, true);
    struct ppw_moment moment;
    int64_t serial_ns = judge_main(survey, crew, part, &moment);
    g_autofree bool *is_serial = g_new0(bool, costs->len);

    for (unsigned i = 0; serial_ns && i < costs->len; i++) {
        const struct ppw_cost *cost = &g_array_index(costs, struct ppw_cost, i);
        bool is_own = is_own_work(serial, ppw_path_region(records, cost->path), cost->path);

        serial->self_ns[cost->path] += is_own ? cost->self_ns : 0;
        serial->opens_teams[cost->path] |=
            serial->is_in_team[cost->path] ||
            ppw_is_runtime_call(ppw_path_region(records, cost->path));
        is_serial[i] = is_own && serial_ns > part.own_ns / 2;
    }
    ppw_survey_take(survey, crew->main, costs, is_serial);
    if (!serial_ns)
        return true;
    serial->ns += serial_ns;
    serial->doubt_ns += part.own_ns - serial_ns;
    serial->idled_ns += (double)serial_ns * (crew->width - 1);
    serial->crews++;
    if (serial_ns > serial->longest_ns) {
        serial->longest_ns = serial_ns;
        serial->location = crew->main;
        serial->width = crew->width;
        serial->moment = moment;
        serial->has_teams = crew->has_teams;
    }
    return true;
}

/* Follows the heaviest calls down, for as long as they hold most of their caller's time or that
 * caller also runs the parallel part. Makes self_ns inclusive. */
static uint32_t heaviest_path(const struct ppw_records *records, struct serial *serial)
{
    g_autofree uint32_t *heirs = g_new0(uint32_t, records->path_count); /* a child is never 0 */
    int64_t *totals = serial->self_ns;
    uint32_t path = PPW_NO_ID;

    for (uint32_t i = records->path_count; i-- > 0;) {
        uint32_t parent = records->paths[i].parent;

        if (parent == PPW_NO_ID) {
            path = path == PPW_NO_ID || totals[i] > totals[path] ? i : path;
            continue;
        }
        totals[parent] += totals[i];
        serial->opens_teams[parent] |= serial->opens_teams[i];
        if (!heirs[parent] || totals[i] > totals[heirs[parent]])
            heirs[parent] = i;
    }
    while (heirs[path] && totals[heirs[path]] > serial->doubt_ns &&
           totals[heirs[path]] * (serial->opens_teams[path] ? 4 : 2) > totals[path])
        path = heirs[path];
    return path;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

static void report_serial(ppw_survey *survey, struct serial *serial)
{
    struct ppw_finding finding = PPW_FINDING("serial_phase");

    finding.stake_ns = ppw_stake_of(survey, serial->idled_ns);
    if (!serial->crews || !ppw_is_notable(survey, finding.stake_ns, PPW_LEAST_SHARE))
        return;

    uint32_t path = heaviest_path(survey->records, serial);
    int64_t named_ns = (serial->self_ns[path] - serial->doubt_ns) / serial->crews,
            mean_ns = serial->ns / serial->crews;
    const char *time = ppw_say_time(survey, mean_ns), *named = ppw_say_time(survey, named_ns),
               *where = "";

    if (named_ns > 0 && survey->records->paths[path].parent != PPW_NO_ID) {
        const char *subject = ppw_say_subject(survey, path, &finding);

        where = named_ns >= mean_ns - mean_ns / 50
                    ? ppw_say(survey, ", in %s", subject)
                    : ppw_say(survey, ", %s%s of it in %s", serial->doubt_ns ? "at least " : "",
                              named, subject);
    }
    finding.lost_ns = (int64_t)serial->idled_ns;
    finding.location = serial->location;
    finding.moment = serial->moment;
    finding.moment.location = serial->location;
    finding.sentence =
        serial->crews == 1
            ? ppw_say(survey, "%s works alone for %s%s.",
                      ppw_say_capital(survey, ppw_say_location(survey, serial->location)), time,
                      where)
            : ppw_say(survey, "In %s, the main thread works alone for %s on average%s.",
                      ppw_say_count(survey, serial->crews, ppw_say_noun(survey, false)), time,
                      where);
    finding.evidence = ppw_say(
        survey,
        "That is %s of the run, %s. Otherwise up to %u threads of its process work at once.%s",
        ppw_say_cell(survey, ppw_ratio((double)mean_ns / (double)survey->records->summary.wall_ns)),
        serial->has_teams ? "outside any parallel region" : "while no other working thread exists",
        serial->width, *where ? ppw_say_callers(survey, path) : "");
    finding.advice =
        "Share this work among the threads, or shorten it. More threads will not help it as it is.";
    g_array_append_val(survey->findings, finding);
}

static void form_crews(ppw_survey *survey)
{
    const struct ppw_records *records = survey->records;

    for (uint32_t i = 0; i < records->location_count; i++) {
        struct ppw_crew *crew = &survey->crews[records->locations[i].process];

        if (records->locations[i].thread == 0 && crew->main == PPW_NO_ID)
            crew->main = i;
        else if (records->locations[i].working)
            g_array_append_val(crew->members, i);
    }
    for (uint32_t i = 0; i < records->process_count; i++) {
        g_array_sort_with_data(survey->crews[i].members, by_start, (void *)records->locations);
        survey->crews[i].width = most_at_once(survey, &survey->crews[i]);
    }
}

static ppw_cost_feed *feed_crews(const ppw_survey *survey)
{
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(uint32_t));

    for (uint32_t i = 0; i < survey->records->process_count; i++) {
        const struct ppw_crew *crew = &survey->crews[i];

        g_array_append_vals(order, crew->members->data, crew->members->len);
        g_array_append_vals(order, &crew->main, crew->main != PPW_NO_ID);
    }
    return ppw_cost_feed_new(survey->reader, order, SURVEYED);
}

/* Processes without ranks may run one after another. */
static void find_size(ppw_survey *survey)
{
    const struct ppw_records *records = survey->records;
    uint32_t all = 0, ranked = 0, widest = 1;

    for (uint32_t i = 0; i < records->process_count; i++) {
        all += survey->crews[i].width;
        ranked += records->processes[i].rank >= 0 ? survey->crews[i].width : 0;
        widest = MAX(widest, survey->crews[i].width);
    }
    all = MIN(all, records->summary.nodes);
    survey->size = MAX(MAX(widest, ranked), all);
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
bool ppw_survey_crews(ppw_survey *survey, GError **error)
{
    const struct ppw_records *records = survey->records;
    g_autofree int64_t *self_ns = g_new0(int64_t, records->path_count);
    g_autofree bool *opens_teams = g_new0(bool, records->path_count);
    g_autofree bool *is_routine = g_new0(bool, records->region_count);
    g_autofree bool *is_in_team = g_new0(bool, records->path_count);
    g_autoptr(GArray) routines = g_array_new(false, false, sizeof(uint32_t));
    struct serial serial = { self_ns, opens_teams, is_routine, .is_in_team = is_in_team };

    form_crews(survey);

    g_autoptr(ppw_cost_feed) feed = feed_crews(survey);

    for (struct ppw_crew *crew = survey->crews; crew < survey->crews + records->process_count;
         crew++) {
        if (!take_members(survey, feed, crew, &serial, routines, error) ||
            (crew->main != PPW_NO_ID && !take_main(survey, feed, crew, &serial, error)))
            return false;
        for (unsigned i = 0; i < routines->len; i++)
            is_routine[g_array_index(routines, uint32_t, i)] = false;
        g_array_set_size(routines, 0);
    }
    find_size(survey);
    report_serial(survey, &serial);
    return true;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
