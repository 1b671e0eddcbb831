/* Delays that a profile shows: threads that end early, and waiting that uneven work explains. */
#include "analyzer/views/findings/survey.h"
#include "format/wire/compare.h"

#define MOST_SUSPECTS 32

#define SPENT(list, i) (&g_array_index(list, struct ppw_spent, i))

/* A function, and the peer that spends most in it. */
struct suspect {
    uint32_t region, location;
    int64_t most_ns, sum_ns;
    double excess_ns; /* of that one over each of the others, added up */
};

struct waiter {
    uint32_t location;
    GArray *waits;       /* struct ppw_spent by site: what nothing explains yet */
    const GArray *least; /* or NULL */
    bool in_crew;        /* its peers are the threads of its process */
};

static const GArray *work_of(const ppw_survey *survey, uint32_t location, bool in_crew)
{
    return in_crew ? survey->workers[location].team_work : survey->workers[location].work;
}

static int by_excess(const void *a, const void *b)
{
    const struct suspect *left = a, *right = b;

    return PPW_COMPARE(right->excess_ns, left->excess_ns);
}

static GArray *find_suspects(const ppw_survey *survey, const uint32_t *peers, uint32_t count,
                             bool in_crew)
{
    GArray *suspects = g_array_new(false, false, sizeof(struct suspect));
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);

    for (uint32_t i = 0; i < count; i++) {
        const GArray *work = work_of(survey, peers[i], in_crew);

        for (unsigned nth = 0; nth < work->len; nth++) {
            struct ppw_spent spent = *SPENT(work, nth);
            unsigned place =
                GPOINTER_TO_UINT(g_hash_table_lookup(places, GUINT_TO_POINTER(spent.id)));

            if (!place) {
                place =
                    g_array_append_vals(suspects, &(struct suspect){ .region = spent.id }, 1)->len;
                g_hash_table_insert(places, GUINT_TO_POINTER(spent.id), GUINT_TO_POINTER(place));
            }

            struct suspect *suspect = &g_array_index(suspects, struct suspect, place - 1);

            suspect->location = spent.ns > suspect->most_ns ? peers[i] : suspect->location;
            suspect->most_ns = MAX(suspect->most_ns, spent.ns);
            suspect->sum_ns += spent.ns;
            suspect->excess_ns = (double)suspect->most_ns * count - (double)suspect->sum_ns;
        }
    }
    g_array_sort(suspects, by_excess);
    return g_array_set_size(suspects, MIN(suspects->len, MOST_SUSPECTS));
}

/* The time of the peer that is quickest in a call may be the call's own cost. */
static GArray *least_times(const ppw_survey *survey, const uint32_t *peers, uint32_t count)
{
    GArray *least = g_array_copy(survey->workers[peers[0]].calls);

    for (unsigned nth = 0; nth < least->len; nth++)
        for (uint32_t i = 1; SPENT(least, nth)->ns && i < count; i++) {
            int64_t own_ns = ppw_spent_on(survey->workers[peers[i]].calls, SPENT(least, nth)->id);

            SPENT(least, nth)->ns = MIN(SPENT(least, nth)->ns, own_ns);
        }
    return least;
}

/* Among ranks with threads, a call that only main threads make is a matter between the ranks. */
static GArray *possible_waits(const ppw_survey *survey, uint32_t location, bool in_crew)
{
    const GArray *calls = survey->workers[location].calls;
    GArray *waits = g_array_new(false, false, sizeof(struct ppw_spent));

    for (unsigned i = 0; i < calls->len; i++)
        if (survey->records->process_count == 1 ||
            survey->sums[SPENT(calls, i)->id].by_members == in_crew)
            g_array_append_val(waits, *SPENT(calls, i));
    return waits;
}

/* The call where the waiter's time beyond the culprit's comes closest to that one's lead, or NULL.
 * Sets how much of it fits. */
static struct ppw_spent *best_fit(const ppw_survey *survey, const struct waiter *waiter,
                                  const GArray *least, int64_t lead_ns, struct ppw_delay *delay)
{
    struct ppw_spent *best = NULL;
    int64_t least_misfit_ns = INT64_MAX;

    for (unsigned i = 0; i < waiter->waits->len; i++) {
        struct ppw_spent *wait = SPENT(waiter->waits, i);
        int64_t ns = wait->ns - (least ? ppw_spent_on(least, wait->id) : 0);
        int64_t beyond_ns = ppw_spent_on(survey->workers[waiter->location].calls, wait->id) -
                            ppw_spent_on(survey->workers[delay->culprit].calls, wait->id);
        int64_t misfit_ns = llabs(MIN(ns, beyond_ns) - lead_ns);

        if (ns > 0 && misfit_ns < least_misfit_ns) {
            best = wait;
            least_misfit_ns = misfit_ns;
            delay->ns = MIN(ns, lead_ns);
        }
    }
    return best;
}

/* Whether a lead is too large for noise, or for two peers that just have different jobs. */
static bool is_plain(const GArray *own, const GArray *culprits, const struct suspect *suspect)
{
    int64_t instead_ns = ppw_spent_on(own, suspect->region);
    bool shares_it = instead_ns > 0;

    for (unsigned i = 0; !shares_it && i < own->len; i++)
        instead_ns += ppw_spent_on(culprits, SPENT(own, i)->id) ? 0 : SPENT(own, i)->ns;
    return instead_ns <
           (shares_it ? suspect->most_ns - suspect->most_ns / 4 : suspect->most_ns / 10);
}

/* Lays waits to the suspects, the most uneven first, up to what each took less here. */
static void explain(ppw_survey *survey, const struct waiter *waiter, const GArray *suspects,
                    struct ppw_delay delay)
{
    const GArray *own = work_of(survey, waiter->location, waiter->in_crew);

    for (unsigned i = 0; i < suspects->len; i++) {
        const struct suspect *suspect = &g_array_index(suspects, struct suspect, i);
        const GArray *least =
            is_plain(own, work_of(survey, suspect->location, waiter->in_crew), suspect)
                ? NULL
                : waiter->least;
        int64_t lead_ns = suspect->most_ns - ppw_spent_on(own, suspect->region) -
                          ppw_waited_for(survey, waiter->location, suspect->region);
        struct ppw_spent *wait;

        delay.region = suspect->region;
        delay.culprit = suspect->location;
        for (; lead_ns > 0 && (wait = best_fit(survey, waiter, least, lead_ns, &delay));
             lead_ns -= delay.ns) {
            delay.site = wait->id;
            wait->ns -= delay.ns;
            ppw_survey_delay(survey, waiter->location, delay);
        }
    }
}

static void compare_peers(ppw_survey *survey, const GArray *group, bool in_crew,
                          enum ppw_dependency_kind kind)
{
    const uint32_t *peers = (const uint32_t *)group->data;

    if (group->len < 2)
        return;

    g_autoptr(GArray) suspects = find_suspects(survey, peers, group->len, in_crew);
    g_autoptr(GArray) least = least_times(survey, peers, group->len);

    for (uint32_t i = 0; i < group->len; i++) {
        g_autoptr(GArray) waits = possible_waits(survey, peers[i], in_crew);

        explain(survey, &(struct waiter){ peers[i], waits, least, in_crew }, suspects,
                (struct ppw_delay){ .kind = kind });
    }
}

void ppw_survey_imbalance(ppw_survey *survey)
{
    g_autoptr(GArray) mains = g_array_new(false, false, sizeof(uint32_t));

    for (uint32_t i = 0; i < survey->records->process_count; i++) {
        const struct ppw_crew *crew = &survey->crews[i];
        g_autoptr(GArray) threads = g_array_copy(crew->members);

        if (crew->main != PPW_NO_ID && survey->workers[crew->main].counts) {
            g_array_append_val(mains, crew->main);
            g_array_append_val(threads, crew->main);
        }
        if (threads->len == crew->width) /* else they come and go, and their sums do not compare */
            compare_peers(survey, threads, true,
                          crew->has_teams ? PPW_DEPENDS_TEAM : PPW_DEPENDS_BARRIER);
    }
    compare_peers(survey, mains, false, PPW_DEPENDS_BARRIER);
}

static int by_latest_end(const void *a, const void *b, void *data)
{
    const struct ppw_location *locations = data;
    int64_t left = locations[*(const uint32_t *)a].end_ns,
            right = locations[*(const uint32_t *)b].end_ns;

    return PPW_COMPARE(right, left);
}

/* `early` has ended and `last` goes on until `end_ns`. That is a loss as far as it has more work.
 */
static void blame_early_end(ppw_survey *survey, uint32_t early, uint32_t last, int64_t end_ns)
{
    int64_t from_ns = survey->records->locations[early].end_ns;
    int64_t lead_ns = survey->workers[last].busy_ns - survey->workers[early].busy_ns;
    struct ppw_spent idle = { PPW_NO_ID, MIN(end_ns - from_ns, lead_ns) };

    if (idle.ns <= 0)
        return;

    g_autoptr(GArray) suspects = find_suspects(survey, (uint32_t[]){ last, early }, 2, true);
    g_autoptr(GArray) waits = g_array_append_val(g_array_new(false, false, sizeof idle), idle);

    explain(survey, &(struct waiter){ early, waits, NULL, true }, suspects,
            (struct ppw_delay){ .kind = PPW_DEPENDS_JOIN, .from_ns = from_ns, .to_ns = end_ns });
}

/* A batch is threads whose lives overlap. Only as many as ran at once can be missed at its end. */
static void end_batch(ppw_survey *survey, const struct ppw_crew *crew, GArray *batch,
                      int64_t tail_ns)
{
    const struct ppw_location *locations = survey->records->locations;
    uint32_t width = crew->width - (crew->main != PPW_NO_ID && survey->workers[crew->main].counts);

    g_array_sort_with_data(batch, by_latest_end, (void *)locations);

    uint32_t last = g_array_index(batch, uint32_t, 0);
    int64_t end_ns = locations[last].end_ns + tail_ns;

    for (unsigned i = 0; i < MIN(batch->len, width); i++)
        blame_early_end(survey, g_array_index(batch, uint32_t, i), tail_ns ? crew->main : last,
                        end_ns);
    g_array_set_size(batch, 0);
}

void ppw_survey_early_ends(ppw_survey *survey)
{
    const struct ppw_location *locations = survey->records->locations;
    g_autoptr(GArray) batch = g_array_new(false, false, sizeof(uint32_t));

    for (uint32_t i = 0; i < survey->records->process_count; i++) {
        const struct ppw_crew *crew = &survey->crews[i];
        int64_t end_ns = PPW_TIME_MIN;
        bool is_one_batch = true;

        for (unsigned nth = 0; !crew->has_teams && nth < crew->members->len; nth++) {
            uint32_t id = g_array_index(crew->members, uint32_t, nth);

            if (batch->len && locations[id].start_ns >= end_ns) {
                end_batch(survey, crew, batch, 0);
                is_one_batch = false;
            }
            g_array_append_val(batch, id);
            end_ns = MAX(end_ns, locations[id].end_ns);
        }
        if (batch->len)
            end_batch(survey, crew, batch, is_one_batch ? crew->tail_ns : 0);
    }
}
