/* Findings about the time of calls that nothing else has claimed. */
#pragma once

#include "analyzer/views/findings/survey.h"

/* The sites of one finding. */
struct ppw_bundle {
    int64_t ns, calls, top_ns;
    double idled_ns;
    uint32_t sites, top;
    bool estimated;
};

const struct ppw_region *ppw_region_at(const ppw_survey *survey, uint32_t site);
int64_t ppw_unclaimed_ns(const ppw_survey *survey, uint32_t site);
void ppw_bundle_add(const ppw_survey *survey, struct ppw_bundle *bundle, uint32_t site);
/* Adds a finding about the bundle's top site for the caller to word, or gives NULL if it is not
 * worth one. */
struct ppw_finding *ppw_bundle_report(ppw_survey *survey, const char *kind,
                                      const struct ppw_bundle *bundle, double least_share);
/* "300 ms in all, 200 ms of it in write (a.c:12)" */
const char *ppw_say_bundle(ppw_survey *survey, const struct ppw_bundle *bundle);
/* A sentence on their number and length. */
const char *ppw_say_calls(ppw_survey *survey, uint32_t site);
