/* Samples move time from a timed frame to the function of the program that they hit. */
#include "analyzer/sync/work.h"

#define FIRST_SAMPLE_SITE 2
#define MAX_PERIOD_NS (INT64_C(1) << 40)

void ppw_work_sums_init(struct ppw_work_sums *sums, uint32_t region_count)
{
    *sums = (struct ppw_work_sums){ g_new0(int64_t, region_count), g_new0(bool, region_count),
                                    g_new(uint32_t, region_count), 0 };
}

void ppw_work_sums_clear(struct ppw_work_sums *sums)
{
    g_free(sums->ns);
    g_free(sums->estimated);
    g_free(sums->regions);
}

static void settle(struct ppw_work_sums *sums, struct ppw_claims *claims)
{
    unsigned kept = 0;

    for (unsigned i = 0; i < claims->count; i++) {
        struct ppw_claim claim = claims->items[i];
        int64_t moved_ns = MIN(claim.ns, sums->ns[claim.from] - 1);

        if (moved_ns > 0) {
            sums->ns[claim.from] -= moved_ns;
            ppw_work_add(sums, claim.to, moved_ns);
            sums->estimated[claim.from] = sums->estimated[claim.to] = true;
            claim.ns -= moved_ns;
        }
        claim.ns = MIN(claim.ns, claim.period_ns);
        if (claim.ns > 0)
            claims->items[kept++] = claim;
    }
    claims->count = kept;
}

/* A library's time goes to the caller that has source lines, where one can act on it. */
uint32_t ppw_sampled_region(const struct ppw_records *records, const struct ppw_event *sample,
                            uint32_t live)
{
    uint32_t hit = live;

    for (unsigned i = FIRST_SAMPLE_SITE; i < sample->arg_count; i++) {
        uint32_t id = records->sites[sample->args[i]].region;
        const struct ppw_region *region = &records->regions[id];

        if (region->visibility != PPW_VISIBLE)
            continue;
        if (region->class != PPW_CLASS_COMPUTE)
            return id;
        if (region->file != PPW_NO_ID || records->regions[hit].file == PPW_NO_ID)
            hit = id;
    }
    return hit;
}

void ppw_work_claim(struct ppw_work_sums *sums, struct ppw_claims *claims, uint32_t timed,
                    uint32_t hit, uint64_t period)
{
    int64_t period_ns = (int64_t)MIN(period, MAX_PERIOD_NS);

    if (hit == timed)
        return;
    for (unsigned i = 0; i < claims->count; i++)
        if (claims->items[i].from == timed && claims->items[i].to == hit) {
            claims->items[i].ns += period_ns;
            return;
        }
    if (claims->count == PPW_MAX_CLAIMS)
        settle(sums, claims);
    claims->count -= claims->count == PPW_MAX_CLAIMS;
    claims->items[claims->count++] = (struct ppw_claim){ timed, hit, period_ns, period_ns };
}

uint32_t ppw_work_flush(struct ppw_work_sums *sums, struct ppw_claims *claims, ppw_work_list *list)
{
    size_t before = list->count;

    if (claims->count)
        settle(sums, claims);
    for (uint32_t i = 0; i < sums->count; i++) {
        uint32_t region = sums->regions[i];

        if (sums->ns[region] > 1)
            *PPW_APPEND(*list) =
                (struct ppw_work){ region, sums->estimated[region], sums->ns[region] - 1 };
        sums->ns[region] = 0;
        sums->estimated[region] = false;
    }
    sums->count = 0;
    return list->count - before;
}
