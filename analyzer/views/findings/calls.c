/* Findings about floods of tiny messages, other communication, and I/O. */
#include "analyzer/views/findings/bundle.h"

/* Any program spends some time on these, so they need a larger share of the run. */
#define LEAST_IO_SHARE 0.10
#define LEAST_COMMUNICATION_SHARE 0.20
#define TINY_RANGE 8         /* of ppw_size_range(): under 256 bytes */
#define FLOOD_CALLS 1000     /* from one line */
#define BRIEF_CALL_NS 100000 /* a call that takes longer is not slow for being one of many */
#define SMALL_IO_BYTES 4096

struct traffic {
    int64_t operations, bytes, tiny, tiny_bytes;
};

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
           ppw_unclaimed_ns(survey, site) / survey->sums[site].calls < BRIEF_CALL_NS;
}

static bool is_mostly_tiny(struct traffic traffic)
{
    return traffic.tiny >= FLOOD_CALLS &&
           traffic.tiny >= traffic.operations - traffic.operations / 10;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
/* A receive has no size in a profile. It counts if nearly all that the run sends is tiny. */
static void find_flood(ppw_survey *survey, const struct traffic *by_site)
{
    const struct ppw_records *records = survey->records;
    g_autofree bool *is_part = g_new0(bool, records->site_count);
    struct traffic all = { 0 };
    struct ppw_bundle bundle = { 0 };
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
        enum ppw_region_class class = ppw_region_at(survey, site)->class;

        is_part[site] |= is_mostly_tiny(all) && !by_site[site].operations &&
                         is_many_and_brief(survey, site) &&
                         (class == PPW_CLASS_INBOUND ||
                          (class == PPW_CLASS_PEER_SYNC && !survey->sums[site].by_members));
        if (is_part[site])
            ppw_bundle_add(survey, &bundle, site);
    }

    struct ppw_finding *finding =
        all.tiny ? ppw_bundle_report(survey, "tiny_messages", &bundle, PPW_LEAST_SHARE) : NULL;

    if (!finding)
        return;
    finding->region = records->sites[sender].region;
    finding->source = ppw_site_source(survey->reader, &records->sites[sender]);
    finding->other_site = bundle.top == sender ? PPW_NO_ID : bundle.top;
    finding->other_role = "Most time goes into";
    finding->sentence = ppw_say(
        survey, "%s of %s on average take %s.", ppw_say_count(survey, all.tiny, "transfer"),
        ppw_say_count(survey, all.tiny_bytes / all.tiny, "byte"), ppw_say_bundle(survey, &bundle));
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
/* NOLINTEND(clang-analyzer-unix.Malloc) */

/* Shutting a runtime down takes what it takes. */
static bool is_communication(const struct ppw_region *region)
{
    return ppw_is_runtime_call(region) && region->class != PPW_CLASS_LOCK &&
           ppw_rim_of(region) == PPW_RIM_NONE;
}

static void find_communication(ppw_survey *survey, const struct traffic *by_site)
{
    struct ppw_bundle bundle = { 0 };

    for (uint32_t site = 0; site < survey->records->site_count; site++)
        if (is_communication(ppw_region_at(survey, site)))
            ppw_bundle_add(survey, &bundle, site);

    struct ppw_finding *finding =
        survey->size > 1
            ? ppw_bundle_report(survey, "communication", &bundle, LEAST_COMMUNICATION_SHARE)
            : NULL;

    if (!finding)
        return;

    const struct traffic *traffic = &by_site[bundle.top];

    finding->sentence =
        ppw_say(survey, "Beyond %s, communicating and synchronising take %s.",
                survey->is_traced ? "waits for a peer's work" : "what uneven totals explain",
                ppw_say_bundle(survey, &bundle));
    finding->evidence =
        ppw_say(survey, "%s%s", ppw_say_calls(survey, bundle.top),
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
    struct ppw_bundle bundle = { 0 };

    for (uint32_t site = 0; site < records->site_count; site++)
        if (ppw_region_at(survey, site)->class == PPW_CLASS_IO)
            ppw_bundle_add(survey, &bundle, site);

    struct ppw_finding *finding = ppw_bundle_report(survey, "io", &bundle, LEAST_IO_SHARE);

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
    finding->sentence = ppw_say(survey, "I/O takes %s.", ppw_say_bundle(survey, &bundle));
    finding->evidence =
        ppw_say(survey, "%s%s", ppw_say_calls(survey, bundle.top),
                file.bytes ? ppw_say(survey, " For %s, it moves %s in %s.", top->name,
                                     ppw_say_count(survey, file.bytes, "byte"),
                                     ppw_say_count(survey, file.operations, "operation"))
                           : "");
    finding->advice = file.operations >= FLOOD_CALLS && file.bytes &&
                              file.bytes / file.operations < SMALL_IO_BYTES
                          ? "Buffer the data, so that each call moves more."
                          : "Move less data, sync less often, or overlap the I/O with work.";
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
bool ppw_find_costly_calls(ppw_survey *survey, GError **error)
{
    g_autofree struct traffic *by_site = g_new0(struct traffic, survey->records->site_count);

    if (!load_traffic(survey, by_site, error))
        return false;
    find_flood(survey, by_site);
    find_communication(survey, by_site);
    find_io(survey);
    return true;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
