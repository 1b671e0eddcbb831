/* Findings about locks: one for each line that is worth it, and one for all the others. */
#include "analyzer/views/findings/bundle.h"

/* What the profile and the trace know of the waiting at one site. */
struct contention {
    int64_t waits, wait_ns, traced_ns;
    struct ppw_spent holder; /* the site that took the lock */
    struct ppw_spent work;   /* the region that its holder ran */
};

/* Adds to a key's sum in `sums`, and keeps the largest in `leader`. */
static void vote(GHashTable *sums, uint32_t key, int64_t ns, struct ppw_spent *leader)
{
    int64_t *sum = g_hash_table_lookup(sums, GUINT_TO_POINTER(key));

    if (!sum)
        g_hash_table_insert(sums, GUINT_TO_POINTER(key), sum = g_new0(int64_t, 1));
    *sum += ns;
    if (key != PPW_NO_ID && *sum > leader->ns)
        *leader = (struct ppw_spent){ key, *sum };
}

static struct contention contention_at(const ppw_survey *survey, uint32_t site)
{
    const struct ppw_records *records = survey->records;
    g_autoptr(GHashTable) holders = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) works = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct contention found = { .holder.id = PPW_NO_ID, .work.id = PPW_NO_ID };

    for (uint32_t i = 0; i < records->lock_wait_count; i++) {
        const struct ppw_lock_wait *wait = &records->lock_waits[i];

        if (records->paths[wait->path].site != site || !survey->workers[wait->location].counts)
            continue;
        found.waits += wait->waits;
        found.wait_ns += wait->wait_ns;
        vote(holders, wait->holder_site, wait->wait_ns, &found.holder);
    }
    for (size_t i = 0; i < survey->delays.count; i++) {
        const struct ppw_delay *delay = &survey->delays.items[i];

        if (delay->site != site || delay->kind != PPW_DEPENDS_LOCK)
            continue;
        found.traced_ns += delay->ns;
        vote(works, delay->region, delay->ns, &found.work);
    }
    return found;
}

static bool is_sequel(const struct ppw_delay *delay, uint32_t region)
{
    return delay->region == region && delay->kind != PPW_DEPENDS_LOCK && !delay->is_reported;
}

/* Those who get the lock first go on to wait for the last, about as long again. That has the same
 * cause, so the finding claims it. Far longer waits for the holder's function have another. */
static int64_t claim_sequel(ppw_survey *survey, struct ppw_spent work, double *idled_ns)
{
    int64_t ns = 0;

    for (size_t i = 0; work.id != PPW_NO_ID && i < survey->delays.count; i++)
        ns += is_sequel(&survey->delays.items[i], work.id) ? survey->delays.items[i].ns : 0;
    if (ns / 2 > work.ns)
        return 0;
    for (size_t i = 0; ns && i < survey->delays.count; i++)
        if (is_sequel(&survey->delays.items[i], work.id)) {
            survey->delays.items[i].is_reported = true;
            *idled_ns += survey->delays.items[i].idled_ns;
        }
    return ns;
}

static const char *say_evidence(ppw_survey *survey, uint32_t site, struct contention found)
{
    g_autoptr(GString) text = g_string_new(ppw_say_calls(survey, site));

    if (found.waits && found.waits < survey->sums[site].calls)
        g_string_append_printf(text, " %s had to wait.",
                               ppw_say_count(survey, found.waits, "call"));
    if (found.holder.id != PPW_NO_ID)
        g_string_append_printf(
            text, " For %s of the waiting, the holder had taken the lock %s.",
            ppw_say_time(survey, found.holder.ns),
            found.holder.id == site
                ? "at the same line"
                : ppw_say(survey, "in %s", ppw_say_site(survey, found.holder.id)));
    if (found.work.id != PPW_NO_ID)
        g_string_append_printf(text, " For %s, the holder was running %s.",
                               ppw_say_time(survey, found.work.ns),
                               ppw_say_region(survey, found.work.id));
    return ppw_say(survey, "%s", text->str);
}

static void report_lock(ppw_survey *survey, const struct ppw_bundle *bundle)
{
    struct ppw_finding *finding =
        ppw_bundle_report(survey, "lock_contention", bundle, PPW_LEAST_SHARE);

    if (!finding)
        return;

    struct contention found = contention_at(survey, bundle->top);
    double idled_ns = bundle->idled_ns;
    int64_t sequel_ns = claim_sequel(survey, found.work, &idled_ns);
    bool is_contended = MAX(found.wait_ns, found.traced_ns) >= bundle->top_ns / 2;

    sequel_ns += ppw_idled_beside(sequel_ns, idled_ns - bundle->idled_ns);
    finding->lost_ns += sequel_ns;
    finding->stake_ns = ppw_stake_of(survey, idled_ns);
    finding->other_site = found.holder.id == bundle->top ? PPW_NO_ID : found.holder.id;
    finding->other_role = "The holder takes it in";
    finding->sentence =
        ppw_say(survey, "%s takes %s.%s",
                !is_contended       ? "Locking"
                : bundle->sites > 1 ? "Waiting for locks"
                                    : "Waiting for a lock",
                ppw_say_bundle(survey, bundle),
                sequel_ns ? ppw_say(survey, " Waiting for its holders elsewhere adds %s.",
                                    ppw_say_time(survey, sequel_ns))
                          : "");
    finding->evidence = say_evidence(survey, bundle->top, found);
    finding->advice =
        "Do less while holding the lock, take it less often, or split the data that it guards.";
}

void ppw_find_locks(ppw_survey *survey)
{
    struct ppw_bundle rest = { 0 };

    for (uint32_t site = 0; site < survey->records->site_count; site++) {
        struct ppw_bundle own = { 0 };

        if (ppw_region_at(survey, site)->class != PPW_CLASS_LOCK)
            continue;
        ppw_bundle_add(survey, &own, site);
        if (ppw_is_notable(survey, ppw_stake_of(survey, own.idled_ns), PPW_LEAST_SHARE))
            report_lock(survey, &own);
        else
            ppw_bundle_add(survey, &rest, site);
    }
    report_lock(survey, &rest);
}
