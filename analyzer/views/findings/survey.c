/* Digests each thread's profile, and keeps the books of lost time. */
#include "analyzer/views/findings/survey.h"

#include "format/wire/compare.h"

#include <string.h>

#define NEGLIGIBLE 4096 /* a part of a thread's life */

enum {
    DELAY_KEY = 1,
    WAITER_KEY
};

ppw_survey *ppw_survey_new(const struct ppw_view_job *job)
{
    const struct ppw_records *records = ppw_reader_records(ppw_job_reader(job));
    ppw_survey *survey = g_new(ppw_survey, 1);

    *survey = (ppw_survey){ job,
                            ppw_job_reader(job),
                            records,
                            g_new0(struct ppw_worker, records->location_count),
                            g_new0(struct ppw_crew, records->process_count),
                            g_new0(struct ppw_call_sum, records->site_count),
                            .findings = g_array_new(false, false, sizeof(struct ppw_finding)),
                            .words = g_string_chunk_new(4096) };
    ppw_map3_init(&survey->places);
    for (uint32_t i = 0; i < records->process_count; i++)
        survey->crews[i] =
            (struct ppw_crew){ .main = PPW_NO_ID, g_array_new(false, false, sizeof(uint32_t)) };
    for (uint32_t i = 0; i < records->location_count; i++)
        survey->workers[i] =
            (struct ppw_worker){ .work = g_array_new(false, false, sizeof(struct ppw_spent)),
                                 .team_work = g_array_new(false, false, sizeof(struct ppw_spent)),
                                 .calls = g_array_new(false, false, sizeof(struct ppw_spent)),
                                 .crew = records->locations[i].process };
    return survey;
}

void ppw_survey_free(ppw_survey *survey)
{
    for (uint32_t i = 0; i < survey->records->process_count; i++)
        g_array_unref(survey->crews[i].members);
    for (uint32_t i = 0; i < survey->records->location_count; i++) {
        g_array_unref(survey->workers[i].work);
        g_array_unref(survey->workers[i].team_work);
        g_array_unref(survey->workers[i].calls);
    }
    g_clear_pointer(&survey->path_shares, g_array_unref);
    g_array_unref(survey->findings);
    g_string_chunk_free(survey->words);
    ppw_map3_clear(&survey->places);
    g_free(survey->delays.items);
    g_free(survey->workers);
    g_free(survey->crews);
    g_free(survey->sums);
    g_free(survey);
}

static int by_id(const void *a, const void *b)
{
    uint32_t left = ((const struct ppw_spent *)a)->id, right = ((const struct ppw_spent *)b)->id;

    return PPW_COMPARE(left, right);
}

/* A million call paths may have a few functions between them, which are not worth a sort. */
static void put_in_order(GArray *parts)
{
    struct ppw_spent *part = (struct ppw_spent *)parts->data;
    uint32_t highest = 0;

    for (unsigned i = 0; i < parts->len; i++)
        highest = MAX(highest, part[i].id);
    if (highest >= parts->len) {
        g_array_sort(parts, by_id);
        return;
    }

    int64_t *sums = g_new0(int64_t, highest + 1);

    for (unsigned i = 0; i < parts->len; i++)
        sums[part[i].id] += part[i].ns;
    for (uint32_t id = 0; id <= highest; id++)
        part[id] = (struct ppw_spent){ id, sums[id] };
    g_array_set_size(parts, highest + 1);
    g_free(sums);
}

/* Replaces a list with a compact one that has each id once. */
static void add_up(GArray **list, int64_t least_ns)
{
    g_autoptr(GArray) parts = *list;
    const struct ppw_spent *part = (const struct ppw_spent *)parts->data;

    put_in_order(parts);
    *list = g_array_new(false, false, sizeof *part);
    for (unsigned i = 0; i < parts->len;) {
        struct ppw_spent sum = part[i++];

        for (; i < parts->len && part[i].id == sum.id; i++)
            sum.ns += part[i].ns;
        if (sum.ns > least_ns)
            g_array_append_val(*list, sum);
    }
}

int64_t ppw_spent_on(const GArray *list, uint32_t id)
{
    const struct ppw_spent *found = list->len ? bsearch(&(struct ppw_spent){ .id = id }, list->data,
                                                        list->len, sizeof *found, by_id)
                                              : NULL;

    return found ? found->ns : 0;
}

bool ppw_is_beyond_help(const struct ppw_region *region)
{
    return ppw_rim_of(region) == PPW_RIM_START ||
           (ppw_is_runtime_call(region) && g_str_equal(region->name, "omp idle"));
}

bool ppw_is_construct(const struct ppw_region *region)
{
    return region->kind == PPW_REGION_OPERATION && region->class == PPW_CLASS_COMPUTE;
}

/* There the other threads work on, or have waits of their own. While a team forks, they do not. */
static bool is_in_team(const struct ppw_records *records, uint32_t path)
{
    if (g_str_equal(ppw_path_region(records, path)->name, "omp fork"))
        return false;
    while ((path = records->paths[path].parent) != PPW_NO_ID)
        if (ppw_is_construct(ppw_path_region(records, path)))
            return true;
    return false;
}

/* How many threads a wait of that location at that site keeps from working. */
static uint32_t threads_idled(const ppw_survey *survey, uint32_t location, uint32_t site)
{
    const struct ppw_crew *crew = &survey->crews[survey->workers[location].crew];

    return crew->has_teams && crew->main == location && site != PPW_NO_ID &&
                   !survey->sums[site].by_members && !survey->sums[site].in_teams
               ? crew->width
               : 1;
}

static void take_call(ppw_survey *survey, uint32_t location, const struct ppw_cost *cost,
                      bool is_io)
{
    uint32_t site = survey->records->paths[cost->path].site;
    const struct ppw_location *thread = &survey->records->locations[location];
    const struct ppw_crew *crew = &survey->crews[survey->workers[location].crew];
    struct ppw_call_sum *sum = &survey->sums[site];

    sum->ns += cost->self_ns;
    sum->calls += cost->calls;
    /* The call in which a process was cut off took no longer than its longest there. */
    if (cost->path == thread->last_path && !survey->records->processes[thread->process].complete)
        sum->unreturned_ns += cost->max_ns == PPW_UNKNOWN ? cost->self_ns : cost->max_ns;
    sum->estimated |= cost->estimated;
    sum->by_members |= crew->main != location;
    if (crew->has_teams && !sum->by_members && !sum->in_teams)
        sum->in_teams = is_in_team(survey->records, cost->path);
    sum->idled_ns += (double)cost->self_ns * (is_io ? 1 : threads_idled(survey, location, site));
    if (cost->max_ns >= sum->longest_ns) {
        sum->longest_ns = cost->max_ns;
        sum->longest_at = location;
    }
}

void ppw_survey_take(ppw_survey *survey, uint32_t location, const GArray *costs,
                     const bool *is_serial)
{
    const struct ppw_records *records = survey->records;
    struct ppw_worker *worker = &survey->workers[location];
    int64_t least_ns =
        (records->locations[location].end_ns - records->locations[location].start_ns) / NEGLIGIBLE;

    for (unsigned i = 0; i < costs->len; i++) {
        const struct ppw_cost *cost = &g_array_index(costs, struct ppw_cost, i);
        const struct ppw_region *region = ppw_path_region(records, cost->path);
        struct ppw_spent spent = { ppw_path_region_id(records, cost->path), cost->self_ns };

        if (ppw_is_beyond_help(region) || region->class == PPW_CLASS_RECORDER)
            continue;
        worker->active_ns += spent.ns;
        if (worker->counts && (ppw_is_runtime_call(region) || region->class == PPW_CLASS_IO))
            take_call(survey, location, cost, region->class == PPW_CLASS_IO);
        if (!ppw_is_runtime_call(region)) {
            worker->busy_ns += spent.ns;
            worker->computing_ns += region->class == PPW_CLASS_IO ? 0 : spent.ns;
            g_array_append_val(worker->work, spent);
            if (!is_serial || !is_serial[i])
                g_array_append_val(worker->team_work, spent);
        } else if (region->class != PPW_CLASS_LOCK) {
            spent.id = records->paths[cost->path].site;
            g_array_append_val(worker->calls, spent);
        }
    }
    add_up(&worker->work, least_ns);
    add_up(&worker->team_work, least_ns);
    add_up(&worker->calls, least_ns);
}

int64_t ppw_stake_of(const ppw_survey *survey, double idled_ns)
{
    return (int64_t)MIN(idled_ns / survey->size + 0.5, (double)survey->records->summary.wall_ns);
}

int64_t ppw_idled_beside(int64_t ns, double idled_ns)
{
    int64_t beside_ns = (int64_t)MIN(idled_ns - (double)ns + 0.5, (double)PPW_MAX_TIME_NS);

    return beside_ns > ns / 1000 ? beside_ns : 0;
}

bool ppw_is_notable(const ppw_survey *survey, int64_t stake_ns, double least_share)
{
    return stake_ns >= PPW_LEAST_STAKE_NS &&
           (double)stake_ns >= least_share * (double)survey->records->summary.wall_ns;
}

static struct ppw_key3 waiter_key(uint32_t waiter, uint32_t region)
{
    return (struct ppw_key3){ ppw_pair(waiter, region), .kind = WAITER_KEY };
}

void ppw_survey_delay(ppw_survey *survey, uint32_t waiter, struct ppw_delay delay)
{
    struct ppw_entry *place =
        ppw_map3_get(&survey->places, (struct ppw_key3){ ppw_pair(delay.region, delay.culprit),
                                                         delay.site, delay.kind, DELAY_KEY });

    if (!place->value) {
        *PPW_APPEND(survey->delays) =
            (struct ppw_delay){ delay.region, delay.culprit, delay.site, .kind = delay.kind };
        place->value = survey->delays.count;
    }

    struct ppw_delay *sum = &survey->delays.items[place->value - 1];

    sum->ns += delay.ns;
    sum->idled_ns += (double)delay.ns * threads_idled(survey, waiter, delay.site);
    if (delay.to_ns - delay.from_ns > sum->to_ns - sum->from_ns) {
        sum->from_ns = delay.from_ns;
        sum->to_ns = delay.to_ns;
    }
    if (delay.kind == PPW_DEPENDS_LOCK)
        return;

    struct ppw_entry *waited = ppw_map3_get(&survey->places, waiter_key(waiter, delay.region));
    uint64_t waited_ns = ppw_pair(waited->more, waited->value) + delay.ns;

    waited->more = waited_ns >> 32;
    waited->value = (uint32_t)waited_ns;
    if (delay.site != PPW_NO_ID)
        survey->sums[delay.site].claimed_ns += delay.ns;
}

int64_t ppw_waited_for(const ppw_survey *survey, uint32_t waiter, uint32_t region)
{
    const struct ppw_entry *waited = ppw_map3_find(&survey->places, waiter_key(waiter, region));

    return waited ? (int64_t)ppw_pair(waited->more, waited->value) : 0;
}
