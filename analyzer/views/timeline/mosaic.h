/* A mosaic: a window of some lanes, reduced to a grid whose columns are pixels. Drawing one costs
 * the same however many events lie behind it.
 *
 * A lane has `rows` rows. Each but the last is one level of calls. The last has the innermost call
 * of all deeper levels, so a lane of one row shows what ran. A cell names the function that took
 * most of its column's time in its row. */
#pragma once

#include "analyzer/views/timeline/timeline.h"

#define PPW_MOSAIC_MAX_ROWS 64
#define PPW_MOSAIC_LEADERS 12

/* 0 for nothing, or 1 + a site with these flags. */
typedef uint32_t ppw_pixel;

#define PPW_PIXEL_SAMPLED (1u << 28) /* samples saw it; it was not timed */
#define PPW_PIXEL_SPARSE (1u << 29)  /* calls fill less than half of the column */
#define PPW_PIXEL_BEGINS (1u << 30)  /* a call of it begins here */
#define PPW_PIXEL_MANY (1u << 31)    /* several do */

static inline uint32_t ppw_pixel_site(ppw_pixel pixel)
{
    return (pixel & (PPW_PIXEL_SAMPLED - 1)) - 1;
}

static inline uint32_t ppw_pixel_region(const struct ppw_timeline *timeline, ppw_pixel pixel)
{
    return timeline->records->sites[ppw_pixel_site(pixel)].region;
}

struct ppw_mosaic_plan {
    int64_t from_ns, column_ns;
    uint32_t columns, first_lane, lane_count, rows;
    int64_t grain_ns;    /* as in format/store/detail.h */
    int64_t overhang_ns; /* how much of the last column lies past the window */
    uint32_t call_limit; /* list the calls too, unless there are more than this */
};

enum ppw_item_kind {
    PPW_ITEM_CALL,
    PPW_ITEM_SAMPLED,
    PPW_ITEM_MARK,
    PPW_ITEM_LOST,
    PPW_ITEM_FOLDED, /* many calls; only tables have these */
};

struct ppw_item {
    enum ppw_item_kind kind;
    uint32_t location, site, depth; /* a loss has no site; the outermost call has depth 1 */
    struct ppw_stretch time;        /* cut to the window */
    bool is_cut;
    char *text;     /* of a mark, or NULL */
    uint32_t count; /* of a mark: how many fell into its column */
};

struct ppw_mosaic {
    struct ppw_mosaic_plan plan; /* with the grain that was in fact used */
    uint32_t band;               /* how many lanes share one lane's rows */
    ppw_pixel *pixels;
    uint32_t deepest;  /* call seen, whatever the rows */
    GArray *landmarks; /* struct ppw_item: marks and losses */
    GArray *calls;     /* struct ppw_item, or NULL if they are not listed */
    /* By column, NAN if unknown: the rise a second summed over the lanes, or the mean level. */
    double *rates[PPW_TIMELINE_TRACKS];
    uint32_t leaders[PPW_MOSAIC_LEADERS]; /* sites of the functions that fill most cells */
    uint32_t leader_count;
};

static inline struct ppw_stretch ppw_plan_window(const struct ppw_mosaic_plan *plan)
{
    return (struct ppw_stretch){ plan->from_ns, plan->from_ns + plan->column_ns * plan->columns -
                                                    plan->overhang_ns };
}

/* NULL if the mosaic lacks that lane or row. */
static inline ppw_pixel *ppw_mosaic_row(const struct ppw_mosaic *mosaic, uint32_t lane,
                                        uint32_t row)
{
    const struct ppw_mosaic_plan *plan = &mosaic->plan;
    size_t place = (lane - plan->first_lane) / mosaic->band;

    if (lane - plan->first_lane >= plan->lane_count || row >= plan->rows)
        return NULL;
    return mosaic->pixels + (place * plan->rows + row) * plan->columns;
}

/* The finest grain that takes about `work_ns` of processor time or less, but no coarser than
 * `coarsest_ns`. */
int64_t ppw_mosaic_afford(const struct ppw_timeline *timeline, const struct ppw_mosaic_plan *plan,
                          int64_t work_ns, int64_t coarsest_ns);

struct ppw_mosaic *ppw_mosaic_new(const struct ppw_timeline *timeline,
                                  const struct ppw_mosaic_plan *plan, GCancellable *cancellable,
                                  GError **error);
void ppw_mosaic_free(struct ppw_mosaic *mosaic);

/* For lanes thinner than a pixel. Each of these makes a new mosaic from one of a single row.
 * A band shows what most of its lanes do, unless one of them is in a long call of a function that
 * few lanes of the mosaic are in: that is the straggler, which must not vanish. */
struct ppw_mosaic *ppw_mosaic_band(const struct ppw_timeline *timeline,
                                   const struct ppw_mosaic *mosaic, uint32_t band);
/* `levels` lanes, of which each function has in each column its share of the mosaic's lanes. */
struct ppw_mosaic *ppw_mosaic_shares(const struct ppw_timeline *timeline,
                                     const struct ppw_mosaic *mosaic, uint32_t levels);
