/* Findings in the time of calls that no delay has claimed: locks, floods of tiny messages, other
 * communication, and I/O. */
#include "analyzer/views/findings/survey.h"

/* Any program spends some time on these, so they need a larger share of the run. */
#define LEAST_IO_SHARE 0.10
#define LEAST_COMMUNICATION_SHARE 0.20
#define TINY_RANGE 8         /* of ppw_size_range(): under 256 bytes */
#define FLOOD_CALLS 1000     /* from one line */
#define BRIEF_CALL_NS 100000 /* a call that takes longer is not slow for being one of many */
#define SMALL_IO_BYTES 4096

/* The sites of one finding. */
struct bundle {
    int64_t ns, calls, top_ns;
    double idled_ns;
    uint32_t sites, top;
    bool estimated;
};

struct traffic {
    int64_t operations, bytes, tiny, tiny_bytes;
};

static const struct ppw_region *region_at(const ppw_survey *survey, uint32_t site)
{
    return &survey->records->regions[survey->records->sites[site].region];
}

static int64_t unclaimed_ns(const ppw_survey *survey, uint32_t site)
{
    return MAX(survey->sums[site].ns - survey->sums[site].claimed_ns, 0);
}

static void add_site(const ppw_survey *survey, struct bundle *bundle, uint32_t site)
{
    const struct ppw_call_sum *sum = &survey->sums[site];
    int64_t ns = unclaimed_ns(survey, site);

    if (!ns)
        return;
    bundle->ns += ns;
    bundle->calls += sum->calls;
    bundle->idled_ns += sum->idled_ns * (double)ns / (double)sum->ns;
    bundle->estimated |= sum->estimated;
    bundle->sites++;
    if (ns > bundle->top_ns) {
        bundle->top_ns = ns;
        bundle->top = site;
    }
}

/* A new finding about the bundle's top site, or NULL if that is not worth one. */
static struct ppw_finding *open_finding(ppw_survey *survey, const char *kind,
                                        const struct bundle *bundle, double least_share)
{
    struct ppw_finding finding = PPW_FINDING(kind);

    finding.stake_ns = ppw_stake_of(survey, bundle->idled_ns);
    if (!ppw_is_notable(survey, finding.stake_ns, least_share))
        return NULL;
    finding.lost_ns = bundle->ns;
    finding.estimated = bundle->estimated;
    finding.region = survey->records->sites[bundle->top].region;
    finding.source = ppw_site_source(survey->reader, &survey->records->sites[bundle->top]);
    finding.sought_site = bundle->top;
    finding.moment.location = survey->sums[bundle->top].longest_at;
    g_array_append_val(survey->findings, finding);
    return &g_array_index(survey->findings, struct ppw_finding, survey->findings->len - 1);
}

/* "300 ms in all, 200 ms of it in write (a.c:12)" */
static const char *say_bundle(ppw_survey *survey, const struct bundle *bundle)
{
    const char *time = ppw_say(survey, "%s%s", ppw_say_time(survey, bundle->ns),
                               survey->size > 1 ? " in all" : "");

    if (bundle->top_ns >= bundle->ns - bundle->ns / 50)
        return ppw_say(survey, "%s, in %s", time, ppw_say_site(survey, bundle->top));
    return ppw_say(survey, "%s, %s of it in %s", time, ppw_say_time(survey, bundle->top_ns),
                   ppw_say_site(survey, bundle->top));
}

static const char *say_calls(ppw_survey *survey, uint32_t site)
{
    const struct ppw_call_sum *sum = &survey->sums[site];

    if (!sum->calls)
        return "Only samples saw those calls.";
    if (sum->calls == 1)
        return ppw_say(survey, "It is called there once.");
    return ppw_say(survey, "Its %s there take %s on average, and up to %s.",
                   ppw_say_count(survey, sum->calls, "call"),
                   ppw_say_time(survey, sum->ns / sum->calls),
                   ppw_say_time(survey, MAX(sum->longest_ns, sum->ns / sum->calls)));
}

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

static void report_lock(ppw_survey *survey, const struct bundle *bundle)
{
    const struct ppw_records *records = survey->records;
    struct ppw_finding *finding = open_finding(survey, "lock_contention", bundle, PPW_LEAST_SHARE);
    g_autoptr(GHashTable) holders = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) works = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct ppw_spent holder = { PPW_NO_ID, 0 }, work = holder;
    int64_t waits = 0, wait_ns = 0, traced_ns = 0;

    if (!finding)
        return;
    for (const struct ppw_lock_wait *wait = records->lock_waits;
         wait < records->lock_waits + records->lock_wait_count; wait++)
        if (records->paths[wait->path].site == bundle->top &&
            survey->workers[wait->location].counts) {
            waits += wait->waits;
            wait_ns += wait->wait_ns;
            vote(holders, wait->holder_site, wait->wait_ns, &holder);
        }
    for (const struct ppw_delay *delay = survey->delays.items;
         delay < survey->delays.items + survey->delays.count; delay++)
        if (delay->site == bundle->top && delay->kind == PPW_DEPENDS_LOCK) {
            traced_ns += delay->ns;
            vote(works, delay->region, delay->ns, &work);
        }

    bool is_contended = 2 * MAX(wait_ns, traced_ns) >= bundle->top_ns;

    finding->other_site = holder.id == bundle->top ? PPW_NO_ID : holder.id;
    finding->other_role = "The holder takes it in";
    finding->sentence = ppw_say(survey, "%s %s.",
                                !is_contended       ? "Locking takes"
                                : bundle->sites > 1 ? "Waiting for locks takes"
                                                    : "Waiting for a lock takes",
                                say_bundle(survey, bundle));
    finding->evidence = ppw_say(
        survey, "%s%s%s%s", say_calls(survey, bundle->top),
        waits ? ppw_say(survey, " %s found it taken.", ppw_say_count(survey, waits, "call")) : "",
        holder.id == PPW_NO_ID
            ? ""
            : ppw_say(survey, " For %s of the waiting, the holder had taken it %s.",
                      ppw_say_time(survey, holder.ns),
                      holder.id == bundle->top
                          ? "at the same line"
                          : ppw_say(survey, "in %s", ppw_say_site(survey, holder.id))),
        work.id == PPW_NO_ID
            ? ""
            : ppw_say(survey, " For %s, the holder was running %s.", ppw_say_time(survey, work.ns),
                      ppw_say_region(survey, work.id)));
    finding->advice =
        "Do less while holding the lock, take it less often, or split the data that it guards.";
}

static void find_locks(ppw_survey *survey)
{
    struct bundle rest = { 0 };

    for (uint32_t site = 0; site < survey->records->site_count; site++) {
        struct bundle own = { 0 };

        if (region_at(survey, site)->class != PPW_CLASS_LOCK)
            continue;
        add_site(survey, &own, site);
        if (ppw_is_notable(survey, ppw_stake_of(survey, own.idled_ns), PPW_LEAST_SHARE))
            report_lock(survey, &own);
        else
            add_site(survey, &rest, site);
    }
    report_lock(survey, &rest);
}

static bool load_traffic(const ppw_survey *survey, struct traffic *by_site, GError **error)
{
    for (uint32_t i = 0; survey->records->has_transfers && i < survey->records->location_count;
         i++) {
        g_autoptr(GArray) sums = ppw_reader_load_transfers(survey->reader, i, error);

        if (!sums || !ppw_job_continues(survey->job, error))
            return false;
        for (unsigned nth = 0; nth < sums->len; nth++) {
            const struct ppw_transfer_sum *sum = &g_array_index(sums, struct ppw_transfer_sum, nth);
            struct traffic *traffic = &by_site[survey->records->paths[sum->path].site];

            traffic->operations += sum->operations;
            traffic->bytes += sum->bytes;
            traffic->tiny += sum->size_range <= TINY_RANGE ? sum->operations : 0;
            traffic->tiny_bytes += sum->size_range <= TINY_RANGE ? sum->bytes : 0;
        }
    }
    return true;
}

static bool is_many_and_brief(const ppw_survey *survey, uint32_t site)
{
    return survey->sums[site].calls >= FLOOD_CALLS &&
           unclaimed_ns(survey, site) / survey->sums[site].calls < BRIEF_CALL_NS;
}

static bool is_mostly_tiny(struct traffic traffic)
{
    return traffic.tiny >= FLOOD_CALLS &&
           traffic.tiny >= traffic.operations - traffic.operations / 10;
}

/* A receive has no size in a profile. It counts if nearly all that the run sends is tiny. */
static void find_flood(ppw_survey *survey, const struct traffic *by_site)
{
    const struct ppw_records *records = survey->records;
    g_autofree bool *is_part = g_new0(bool, records->site_count);
    struct traffic all = { 0 };
    struct bundle bundle = { 0 };
    uint32_t sender = PPW_NO_ID;

    for (uint32_t site = 0; site < records->site_count; site++) {
        all.operations += by_site[site].operations;
        if (!is_mostly_tiny(by_site[site]) || !is_many_and_brief(survey, site))
            continue;
        is_part[site] = true;
        all.tiny += by_site[site].tiny;
        all.tiny_bytes += by_site[site].tiny_bytes;
        sender = sender == PPW_NO_ID || by_site[site].tiny > by_site[sender].tiny ? site : sender;
    }
    for (uint32_t site = 0; site < records->site_count; site++) {
        enum ppw_region_class class = region_at(survey, site)->class;

        is_part[site] |= is_mostly_tiny(all) && !by_site[site].operations &&
                         is_many_and_brief(survey, site) &&
                         (class == PPW_CLASS_INBOUND ||
                          (class == PPW_CLASS_PEER_SYNC && !survey->sums[site].by_members));
        if (is_part[site])
            add_site(survey, &bundle, site);
    }

    struct ppw_finding *finding =
        all.tiny ? open_finding(survey, "tiny_messages", &bundle, PPW_LEAST_SHARE) : NULL;

    if (!finding)
        return;
    finding->region = records->sites[sender].region;
    finding->source = ppw_site_source(survey->reader, &records->sites[sender]);
    finding->other_site = bundle.top == sender ? PPW_NO_ID : bundle.top;
    finding->other_role = "Most time goes into";
    finding->sentence = ppw_say(
        survey, "%s of %s on average take %s.", ppw_say_count(survey, all.tiny, "transfer"),
        ppw_say_count(survey, all.tiny_bytes / all.tiny, "byte"), say_bundle(survey, &bundle));
    finding->evidence = ppw_say(
        survey, "%s of them start in %s. Each costs %s at its two ends together.",
        by_site[sender].tiny == all.tiny ? "All"
                                         : ppw_say_cell(survey, ppw_count(by_site[sender].tiny)),
        ppw_say_site(survey, sender), ppw_say_time(survey, bundle.ns / all.tiny));
    finding->advice = "Gather the data for each peer into fewer, larger transfers.";
    for (uint32_t site = 0; site < records->site_count; site++)
        if (is_part[site])
            survey->sums[site].claimed_ns = survey->sums[site].ns;
}

/* Shutting a runtime down takes what it takes. */
static bool is_communication(const struct ppw_region *region)
{
    return ppw_is_runtime_call(region) && region->class != PPW_CLASS_LOCK &&
           !g_str_has_suffix(region->name, "inalize");
}

static void find_communication(ppw_survey *survey, const struct traffic *by_site)
{
    struct bundle bundle = { 0 };

    for (uint32_t site = 0; site < survey->records->site_count; site++)
        if (is_communication(region_at(survey, site)))
            add_site(survey, &bundle, site);

    struct ppw_finding *finding =
        survey->size > 1 ? open_finding(survey, "communication", &bundle, LEAST_COMMUNICATION_SHARE)
                         : NULL;

    if (!finding)
        return;

    const struct traffic *traffic = &by_site[bundle.top];

    finding->sentence =
        ppw_say(survey, "Beyond %s, communicating and synchronising take %s.",
                survey->is_traced ? "waits for a peer's work" : "what uneven totals explain",
                say_bundle(survey, &bundle));
    finding->evidence =
        ppw_say(survey, "%s%s", say_calls(survey, bundle.top),
                traffic->operations
                    ? ppw_say(survey, " They move %s a transfer.",
                              ppw_say_count(survey, traffic->bytes / traffic->operations, "byte"))
                    : "");
    finding->advice = survey->is_traced
                          ? "Make fewer such calls, move less data, or overlap them with work."
                          : "Record with ppwrun --trace, to tell waiting for a late peer from the "
                            "cost of the calls.";
}

static void find_io(ppw_survey *survey)
{
    const struct ppw_records *records = survey->records;
    const struct ppw_file_use *use, *end = records->file_uses + records->file_use_count,
                                    *top = NULL;
    struct ppw_file_use file = { 0 };
    struct bundle bundle = { 0 };

    for (uint32_t site = 0; site < records->site_count; site++)
        if (region_at(survey, site)->class == PPW_CLASS_IO)
            add_site(survey, &bundle, site);

    struct ppw_finding *finding = open_finding(survey, "io", &bundle, LEAST_IO_SHARE);

    if (!finding)
        return;
    for (use = records->file_uses; use < end; use++)
        if (use->site == bundle.top && (!top || use->time_ns > top->time_ns))
            top = use;
    for (use = records->file_uses; top && use < end; use++)
        if (use->site == top->site && g_str_equal(use->name, top->name)) {
            file.operations += use->operations;
            file.bytes += use->bytes;
        }
    finding->sentence = ppw_say(survey, "I/O takes %s.", say_bundle(survey, &bundle));
    finding->evidence =
        ppw_say(survey, "%s%s", say_calls(survey, bundle.top),
                file.bytes ? ppw_say(survey, " For %s, it moves %s in %s.", top->name,
                                     ppw_say_count(survey, file.bytes, "byte"),
                                     ppw_say_count(survey, file.operations, "operation"))
                           : "");
    finding->advice = file.operations >= FLOOD_CALLS && file.bytes &&
                              file.bytes / file.operations < SMALL_IO_BYTES
                          ? "Buffer the data, so that each call moves more."
                          : "Move less data, sync less often, or overlap the I/O with work.";
}

bool ppw_find_costly_calls(ppw_survey *survey, GError **error)
{
    g_autofree struct traffic *by_site = g_new0(struct traffic, survey->records->site_count);

    if (!load_traffic(survey, by_site, error))
        return false;
    find_locks(survey);
    find_flood(survey, by_site);
    find_communication(survey, by_site);
    find_io(survey);
    return true;
}
