/* Turns delays into findings: one for each function that others wait for, and then one for each
 * location whose lateness is spread over many functions. */
#include "analyzer/sync/path.h"
#include "analyzer/views/findings/survey.h"
#include "format/wire/compare.h"

#define MOST 0.8        /* of a delay, for one culprit or one call to stand for all */
#define HARDLY_ANY 0.02 /* of the culprit's time in a function, for the others */
#define IDLE 0.1        /* of a peer's waiting, for its own work */

/* The delays of one finding. */
struct group {
    struct ppw_delay **delays;
    size_t count;
    int64_t ns;
    double idled_ns;
    struct leader {
        uint32_t id, others;
        int64_t ns;
    } region, culprit, site, kind;
    const struct ppw_delay *longest;
    uint32_t waiters, peers; /* the culprit is no peer */
    uint32_t idler; /* a peer that does next to no work and nearly all the waiting, or PPW_NO_ID */
    bool of_threads;
    bool is_masked;           /* other work would hold the run up in its place */
    int64_t own_ns, peers_ns; /* in the region: the culprit's, and the mean of its peers */
};

static uint32_t field_of(const struct ppw_delay *delay, size_t offset)
{
    return *(const uint32_t *)((const char *)delay + offset);
}

static int by_field(const void *a, const void *b, void *offset)
{
    uint32_t left = field_of(*(struct ppw_delay *const *)a, GPOINTER_TO_SIZE(offset));
    uint32_t right = field_of(*(struct ppw_delay *const *)b, GPOINTER_TO_SIZE(offset));

    return PPW_COMPARE(left, right);
}

/* The delays from `first` on that have its value of a field. */
static struct group next_group(struct ppw_delay **first, struct ppw_delay **end, size_t offset)
{
    struct group group = { .delays = first };

    for (; first < end && field_of(*first, offset) == field_of(*group.delays, offset); first++) {
        group.count++;
        group.ns += (*first)->ns;
        group.idled_ns += (*first)->idled_ns;
    }
    return group;
}

/* The value of a field that has most of the time. */
static struct leader leader_of(const struct group *group, size_t offset)
{
    struct ppw_delay **end = group->delays + group->count;
    struct leader leader = { .others = UINT32_MAX, .ns = -1 };

    g_qsort_with_data(group->delays, (int)group->count, sizeof(void *), by_field,
                      GSIZE_TO_POINTER(offset));
    for (struct ppw_delay **at = group->delays; at < end; leader.others++) {
        struct group part = next_group(at, end, offset);

        if (part.ns > leader.ns)
            leader = (struct leader){ field_of(*at, offset), leader.others, part.ns };
        at += part.count;
    }
    return leader;
}

static bool is_most(const struct group *group, struct leader leader)
{
    return (double)leader.ns >= MOST * (double)group->ns;
}

static void study(const ppw_survey *survey, struct group *group)
{
    group->region = leader_of(group, offsetof(struct ppw_delay, region));
    group->culprit = leader_of(group, offsetof(struct ppw_delay, culprit));
    group->site = leader_of(group, offsetof(struct ppw_delay, site));
    group->kind = leader_of(group, offsetof(struct ppw_delay, kind));
    group->longest = group->delays[0];
    group->idler = PPW_NO_ID;
    group->of_threads = group->site.id == PPW_NO_ID || survey->sums[group->site.id].by_members;
    for (size_t i = 0; i < group->count; i++) {
        const struct ppw_delay *delay = group->delays[i];

        if (delay->culprit == group->culprit.id &&
            (group->longest->culprit != delay->culprit ||
             delay->to_ns - delay->from_ns > group->longest->to_ns - group->longest->from_ns))
            group->longest = delay;
    }
    group->own_ns = ppw_spent_on(survey->workers[group->culprit.id].work, group->region.id);
    for (uint32_t i = 0; i < survey->records->location_count; i++) {
        const struct ppw_worker *worker = &survey->workers[i];

        if (i == group->culprit.id || !worker->counts ||
            (!group->of_threads && survey->records->process_count > 1 &&
             survey->crews[worker->crew].main != i))
            continue;
        group->peers++;
        group->peers_ns += ppw_spent_on(worker->work, group->region.id);
        group->waiters += ppw_waited_for(survey, i, group->region.id) > 0;
        if ((double)ppw_waited_for(survey, i, group->region.id) >= MOST * (double)group->ns &&
            (double)worker->busy_ns <= IDLE * (double)group->ns)
            group->idler = i;
    }
    group->peers_ns /= MAX(group->peers, 1);
}

/* The path to the region where the culprit spends most beyond the average, or PPW_NO_ID. */
static bool find_path(const ppw_survey *survey, const struct group *group, uint32_t *path,
                      GError **error)
{
    const struct ppw_records *records = survey->records;
    g_autoptr(GArray) costs =
        ppw_reader_load_cost_parts(survey->reader, group->culprit.id, PPW_COST_SELF, error);
    const struct ppw_cost *total = records->total_costs, *end = total + records->total_cost_count;
    int64_t most_ns = INT64_MIN;

    *path = PPW_NO_ID;
    for (unsigned i = 0; costs && i < costs->len; i++) {
        const struct ppw_cost *cost = &g_array_index(costs, struct ppw_cost, i);

        while (total + 1 < end && total->path < cost->path)
            total++;

        int64_t excess_ns = cost->self_ns - (total < end ? total->self_ns - cost->self_ns : 0) /
                                                MAX(group->peers, 1);

        if (ppw_path_region_id(records, cost->path) == group->region.id && excess_ns > most_ns) {
            most_ns = excess_ns;
            *path = cost->path;
        }
    }
    return costs;
}

/* "300 ms in all waiting in MPI_Barrier (a.c:12)" */
static const char *say_loss(ppw_survey *survey, const struct group *group)
{
    bool is_exact = survey->is_traced || group->site.id == PPW_NO_ID;
    int64_t beside_ns = ppw_idled_beside(group->ns, group->idled_ns);
    const char *time = ppw_say(
        survey, "%s%s%s", is_exact ? "" : "about ", ppw_say_time(survey, group->ns + beside_ns),
        group->peers > 1 || group->culprit.others || beside_ns ? " in all" : "");
    const char *how = group->site.id == PPW_NO_ID
                          ? "by ending early"
                          : ppw_say(survey, "waiting in %s", ppw_say_site(survey, group->site.id));

    if (beside_ns)
        return ppw_say(survey, "%s, %s of it %s and %s on threads that idle meanwhile", time,
                       ppw_say_time(survey, group->site.ns), how, ppw_say_time(survey, beside_ns));
    if (group->site.ns >= group->ns - group->ns / 50)
        return ppw_say(survey, "%s %s", time, how);
    return ppw_say(survey, "%s, %s of it %s", time, ppw_say_time(survey, group->site.ns), how);
}

static const struct ppw_path_share *path_share(const ppw_survey *survey, uint32_t region)
{
    static const struct ppw_path_share none;

    for (unsigned i = 0; i < survey->path_shares->len; i++) {
        const struct ppw_path_share *share =
            &g_array_index(survey->path_shares, struct ppw_path_share, i);

        if (share->location == PPW_NO_ID && share->region == region)
            return share;
    }
    return &none;
}

static const char *say_evidence(ppw_survey *survey, const struct group *group, uint32_t path)
{
    const char *culprit = ppw_say_capital(survey, ppw_say_location(survey, group->culprit.id));
    const struct ppw_delay *longest = group->longest;
    g_autoptr(GString) text = g_string_new(NULL);

    if (!is_most(group, group->culprit))
        g_string_append_printf(text, " %s causes the most, %s.", culprit,
                               ppw_say_time(survey, group->culprit.ns));
    if (path != PPW_NO_ID && group->peers)
        g_string_append_printf(
            text, " %s spends %s in %s, and the %s %s%s.", culprit,
            ppw_say_time(survey, group->own_ns), ppw_say_name(survey, group->region.id),
            group->peers > 1 ? "others" : "other",
            group->peers_ns ? ppw_say_time(survey, group->peers_ns) : "next to none",
            group->peers > 1 && group->peers_ns ? " on average" : "");
    if (survey->path_shares && path_share(survey, group->region.id)->path_ns && path != PPW_NO_ID)
        g_string_append_printf(text, " That function takes %s of the critical path.",
                               ppw_say_time(survey, path_share(survey, group->region.id)->path_ns));
    if (group->is_masked)
        g_string_append_printf(
            text, " Other work takes about as long, so shortening it alone gains only %s.",
            ppw_say_time(survey, path_share(survey, group->region.id)->gain_ns));
    if (longest->to_ns > longest->from_ns)
        g_string_append_printf(text, " The longest %s starts at %s and lasts %s.",
                               longest->site == PPW_NO_ID ? "gap" : "wait for it",
                               ppw_say_time(survey, longest->from_ns),
                               ppw_say_time(survey, longest->to_ns - longest->from_ns));
    if (path != PPW_NO_ID)
        g_string_append(text, ppw_say_callers(survey, path));
    return ppw_say(survey, "%s", g_strchug(text->str));
}

static bool is_in_task(const struct ppw_records *records, uint32_t path)
{
    for (; path != PPW_NO_ID; path = records->paths[path].parent)
        if (g_str_has_prefix(ppw_path_region(records, path)->name, "omp task in "))
            return true;
    return false;
}

static const char *advise(const ppw_survey *survey, const struct group *group, uint32_t path,
                          bool is_serial)
{
    bool is_uneven =
        2 * (double)(group->own_ns - group->peers_ns) * group->peers >= (double)group->ns;

    if (group->region.id == PPW_NO_ID)
        return "Look at what precedes the wait in the timeline. A late start does this too.";
    if (survey->records->regions[group->region.id].class == PPW_CLASS_IO)
        return "Spread this I/O over the waiters, or overlap it with their work.";
    if (is_in_task(survey->records, path))
        return "Split the longest tasks, make them sooner, or loosen the dependences between them.";
    if (is_serial)
        return "Share this work out, or give the others something to do meanwhile.";
    if (!is_uneven)
        return "The totals are about even, so the load varies from step to step or the steps run "
               "in "
               "turn. Synchronise less often, or start each exchange earlier.";
    if (group->kind.id == PPW_DEPENDS_TEAM)
        return "Divide the work evenly. For a loop, try schedule(dynamic) or schedule(guided).";
    return "Divide this work evenly. If it is even already, look for a slower or shared processor.";
}

static void word(ppw_survey *survey, const struct group *group, uint32_t path,
                 struct ppw_finding *finding)
{
    const char *noun = ppw_say_noun(survey, group->of_threads), *loss = say_loss(survey, group);
    const char *culprit = ppw_say_capital(survey, ppw_say_location(survey, group->culprit.id));
    const char *subject = path == PPW_NO_ID ? NULL : ppw_say_subject(survey, path, finding);
    const char *others =
        group->peers > 1 ? "Others lose" : ppw_say(survey, "The other %s loses", noun);
    bool is_alone = is_most(group, group->culprit);
    bool is_serial = is_alone && subject && !group->region.others &&
                     group->waiters == group->peers &&
                     (double)group->peers_ns <= HARDLY_ANY * (double)group->own_ns;

    finding->kind = is_serial                            ? "serial_phase"
                    : group->kind.id == PPW_DEPENDS_TEAM ? "openmp_imbalance"
                    : is_alone && survey->is_traced && group->site.id != PPW_NO_ID
                        ? "late_node"
                        : "load_imbalance";
    if (!subject)
        finding->sentence = ppw_say(survey, "%s is late, for no work that the run shows. %s %s.",
                                    culprit, others, loss);
    else if (group->region.others)
        finding->sentence =
            ppw_say(survey, "%s is late because of many functions, above all %s. %s %s.", culprit,
                    subject, others, loss);
    else if (is_serial)
        finding->sentence =
            ppw_say(survey, "%s alone runs %s. %s %s.", culprit, subject, others, loss);
    else if (is_alone)
        finding->sentence =
            ppw_say(survey, "%s is late because of %s. %s %s.", culprit, subject, others, loss);
    else
        finding->sentence =
            ppw_say(survey, "%s are late because of %s. Their peers lose %s.",
                    ppw_say_count(survey, group->culprit.others + 1, noun), subject, loss);
    finding->evidence = say_evidence(survey, group, path);
    finding->advice = advise(survey, group, path, is_serial);
}

/* A master that only deals out work waits whatever the workers do. None of them is late. */
static void word_for_idler(ppw_survey *survey, const struct group *group, uint32_t path,
                           struct ppw_finding *finding)
{
    const char *idler = ppw_say_location(survey, group->idler);

    finding->kind = "idle_node";
    finding->location = group->idler;
    finding->moment.location = group->idler;
    finding->other_role = "It waits in";
    finding->sentence = ppw_say(
        survey, "%s has next to no work. It loses %s, while %s run %s.",
        ppw_say_capital(survey, idler), say_loss(survey, group),
        ppw_say_count(survey, group->culprit.others + 1, ppw_say_noun(survey, group->of_threads)),
        ppw_say_subject(survey, path, finding));
    finding->evidence = ppw_say(survey, "It works for %s, and %s for %s.",
                                ppw_say_time(survey, survey->workers[group->idler].busy_ns),
                                ppw_say_location(survey, group->culprit.id),
                                ppw_say_time(survey, survey->workers[group->culprit.id].busy_ns));
    finding->advice = "Give it a share of the work, or let it share a processor with a worker.";
}

/* Waiting for work that does not hold the run up costs it nothing. Two functions that hold it up
 * side by side are each worth their part of the critical path, though neither gains alone. */
static int64_t stake_of(const ppw_survey *survey, struct group *group)
{
    int64_t stake_ns = ppw_stake_of(survey, group->idled_ns);

    if (!survey->path_shares || group->region.others || group->region.id == PPW_NO_ID ||
        group->site.id == PPW_NO_ID)
        return stake_ns;

    const struct ppw_path_share *share = path_share(survey, group->region.id);

    group->is_masked = !ppw_is_notable(survey, share->gain_ns, PPW_LEAST_SHARE);
    return MIN(stake_ns, group->is_masked ? share->path_ns : share->gain_ns);
}

static bool report(ppw_survey *survey, struct group *group, GError **error)
{
    struct ppw_finding finding = PPW_FINDING(NULL);
    uint32_t path;

    study(survey, group);
    for (size_t i = 0; i < group->count; i++)
        group->delays[i]->is_reported = true;
    finding.lost_ns = group->ns + ppw_idled_beside(group->ns, group->idled_ns);
    finding.stake_ns = stake_of(survey, group);
    if (!ppw_is_notable(survey, finding.stake_ns, PPW_LEAST_SHARE))
        return true;
    if (!find_path(survey, group, &path, error))
        return false;
    finding.estimated = !survey->is_traced && group->site.id != PPW_NO_ID;
    finding.location = group->culprit.id;
    finding.other_site = group->site.id;
    finding.other_role = "The others wait in";
    finding.moment =
        (struct ppw_moment){ group->longest->to_ns > group->longest->from_ns ? survey->reader
                                                                             : NULL,
                             group->culprit.id, group->longest->from_ns, group->longest->to_ns };
    if (group->idler != PPW_NO_ID && path != PPW_NO_ID && !group->region.others &&
        group->peers > 1 && !is_most(group, group->culprit))
        word_for_idler(survey, group, path, &finding);
    else
        word(survey, group, path, &finding);
    if (!finding.source.origin && group->site.id != PPW_NO_ID)
        finding.source = ppw_site_source(survey->reader, &survey->records->sites[group->site.id]);
    g_array_append_val(survey->findings, finding);
    return true;
}

static bool report_by(ppw_survey *survey, size_t offset, GError **error)
{
    g_autoptr(GPtrArray) open = g_ptr_array_new();

    for (size_t i = 0; i < survey->delays.count; i++)
        if (!survey->delays.items[i].is_reported &&
            survey->delays.items[i].kind != PPW_DEPENDS_LOCK)
            g_ptr_array_add(open, &survey->delays.items[i]);
    g_ptr_array_sort_with_data(open, by_field, GSIZE_TO_POINTER(offset));

    struct ppw_delay **delays = (struct ppw_delay **)open->pdata;

    for (size_t i = 0; i < open->len;) {
        struct group group = next_group(delays + i, delays + open->len, offset);

        i += group.count;
        if (ppw_is_notable(survey, ppw_stake_of(survey, group.idled_ns), PPW_LEAST_SHARE) &&
            !report(survey, &group, error))
            return false;
    }
    return true;
}

bool ppw_find_delays(ppw_survey *survey, GError **error)
{
    return report_by(survey, offsetof(struct ppw_delay, region), error) &&
           report_by(survey, offsetof(struct ppw_delay, culprit), error);
}
