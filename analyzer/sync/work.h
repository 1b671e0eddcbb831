/* Adds up a location's self time by function between two of its calls, with samples. */
#pragma once

#include "analyzer/sync/map.h"
#include "format/store/events.h"

struct ppw_work {
    uint32_t region;
    bool estimated;
    int64_t ns;
};

typedef PPW_LIST(struct ppw_work) ppw_work_list;

/* One for each decoding thread. It is empty after each flush. */
struct ppw_work_sums {
    int64_t *ns; /* by region: 1 more than its time, or 0 if it is not among `regions` */
    bool *estimated;
    uint32_t *regions, count;
};

#define PPW_MAX_CLAIMS 16

/* Time that samples took from a timed frame for a function without hooks. A sample's period may be
 * longer than the stretch that it falls in, so a location's claims outlast a flush. */
struct ppw_claims {
    struct ppw_claim {
        uint32_t from, to;
        int64_t ns, period_ns;
    } items[PPW_MAX_CLAIMS];
    unsigned count;
};

void ppw_work_sums_init(struct ppw_work_sums *sums, uint32_t region_count);
void ppw_work_sums_clear(struct ppw_work_sums *sums);

static inline void ppw_work_add(struct ppw_work_sums *sums, uint32_t region, int64_t ns)
{
    if (!sums->ns[region]) {
        sums->regions[sums->count++] = region;
        sums->ns[region] = 1;
    }
    sums->ns[region] += ns;
}

/* The region that a sample counts for. `live` is that of the innermost frame that had not ended. */
uint32_t ppw_sampled_region(const struct ppw_records *records, const struct ppw_event *sample,
                            uint32_t live);
/* Moves a sample's period from the timed frame's region to the one that it hit. */
void ppw_work_claim(struct ppw_work_sums *sums, struct ppw_claims *claims, uint32_t timed,
                    uint32_t hit, uint64_t period);

/* Appends the sums and returns how many. */
uint32_t ppw_work_flush(struct ppw_work_sums *sums, struct ppw_claims *claims, ppw_work_list *list);
