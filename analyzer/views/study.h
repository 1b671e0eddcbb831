/* Each function's or call path's time at each size of one revision, and what it loses there. */
#pragma once

#include "analyzer/views/repeats.h"
#include "analyzer/views/spending.h"

/* One entry over the repeats of one size. A run without it counts as zero. */
struct ppw_usual {
    struct ppw_spent median;
    double least_ns, greatest_ns, deviation_ns; /* of the time that a loss is measured in */
};

typedef struct ppw_study {
    ppw_lineup *lineup;
    uint32_t idle, run; /* two more entries: time without a thread, and the run time */
    GArray *sizes;      /* struct ppw_repeats */
    struct ppw_usual *usual;
    uint32_t *workers; /* by size */
} ppw_study;

ppw_study *ppw_study_new(const struct ppw_view_job *job, GArray *sizes, bool by_path,
                         GError **error);
void ppw_study_free(ppw_study *study);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_study, ppw_study_free)

static inline struct ppw_usual *ppw_study_at(const ppw_study *study, uint32_t size, uint32_t entry)
{
    return &study->usual[(size_t)size * study->lineup->entries->len + entry];
}

/* Whether any run came to the entry. */
bool ppw_study_reached(const ppw_study *study, uint32_t entry);

/* Against ideal scaling from the smallest size. */
struct ppw_loss_of_time {
    double time_ns; /* computing: on the busiest node, which the others wait for. Else the mean */
    double ideal_ns, lost_ns;
    double excess_ns;  /* the mean node's loss; the entries' add up to the run's */
    const char *cause; /* NULL if the loss is negligible */
};

struct ppw_loss_of_time ppw_study_loss(const ppw_study *study, uint32_t size, uint32_t entry,
                                       bool weak);
