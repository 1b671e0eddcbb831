/* Reduces a mosaic of one row to fewer lanes. */
#include "analyzer/views/timeline/strip.h"
#include "format/wire/compare.h"

#define RARE_SHARE 8 /* a function is rare where at most one lane in so many is in it */

/* How many of some lanes are in each function at one column. */
struct census {
    const struct ppw_timeline *timeline;
    uint32_t *lanes;   /* by region */
    ppw_pixel *pixels; /* one for each function that is there */
    uint32_t count;
};

static struct census new_census(const struct ppw_timeline *timeline, uint32_t lanes)
{
    return (struct census){ timeline, g_new0(uint32_t, timeline->records->region_count),
                            g_new(ppw_pixel, lanes), 0 };
}

static void free_census(struct census *census)
{
    g_free(census->lanes);
    g_free(census->pixels);
}

static uint32_t *lanes_in(const struct census *census, ppw_pixel pixel)
{
    return &census->lanes[ppw_pixel_region(census->timeline, pixel)];
}

static void take_census(struct census *census, const ppw_pixel *pixel, uint32_t lanes, size_t step)
{
    while (census->count)
        *lanes_in(census, census->pixels[--census->count]) = 0;
    for (uint32_t i = 0; i < lanes; i++, pixel += step)
        if (*pixel && (*lanes_in(census, *pixel))++ == 0)
            census->pixels[census->count++] = *pixel;
}

/* Whether one call spans three columns about this one. */
static bool is_long(const ppw_pixel *row, uint32_t column, uint32_t columns)
{
    ppw_pixel within = row[column] & ~PPW_PIXEL_BEGINS;
    uint32_t first = column, last = column;

    if (row[column] & (PPW_PIXEL_MANY | PPW_PIXEL_SPARSE))
        return false;
    while (first > 0 && column - first < 2 && row[first] == within &&
           (row[first - 1] & ~PPW_PIXEL_BEGINS) == within)
        first--;
    while (last + 1 < columns && last - column < 2 && row[last + 1] == within)
        last++;
    return last - first >= 2;
}

static ppw_pixel choose(const struct ppw_mosaic *mosaic, const struct census *all,
                        struct census *band, uint32_t first, uint32_t lanes, uint32_t column)
{
    const struct ppw_mosaic_plan *plan = &mosaic->plan;
    const ppw_pixel *row = mosaic->pixels + (size_t)first * plan->columns;
    uint32_t rarest = plan->lane_count / RARE_SHARE + 1, most = 0;
    ppw_pixel chosen = 0;

    take_census(band, row + column, lanes, plan->columns);
    for (uint32_t i = 0; band->count > 1 && i < lanes; i++, row += plan->columns)
        if (row[column] && *lanes_in(all, row[column]) < rarest &&
            is_long(row, column, plan->columns)) {
            rarest = *lanes_in(all, row[column]);
            chosen = row[column];
        }
    if (chosen)
        return chosen;
    for (uint32_t i = 0; i < band->count; i++)
        if (*lanes_in(band, band->pixels[i]) > most) {
            most = *lanes_in(band, band->pixels[i]);
            chosen = band->pixels[i];
        }
    return chosen;
}

struct ppw_mosaic *ppw_mosaic_band(const struct ppw_timeline *timeline,
                                   const struct ppw_mosaic *mosaic, uint32_t band)
{
    const struct ppw_mosaic_plan *plan = &mosaic->plan;
    struct ppw_mosaic *banded = ppw_mosaic_blank(plan, band);
    struct census all = new_census(timeline, plan->lane_count), some = new_census(timeline, band);

    for (uint32_t column = 0; column < plan->columns; column++) {
        take_census(&all, mosaic->pixels + column, plan->lane_count, plan->columns);
        for (uint32_t first = 0; first < plan->lane_count; first += band)
            banded->pixels[(size_t)first / band * plan->columns + column] =
                choose(mosaic, &all, &some, first, MIN(band, plan->lane_count - first), column);
    }
    free_census(&all);
    free_census(&some);
    banded->deepest = mosaic->deepest;
    banded->landmarks = g_array_ref(mosaic->landmarks);
    for (uint32_t i = 0; i < timeline->track_count; i++)
        banded->rates[i] = g_memdup2(mosaic->rates[i], plan->columns * sizeof(double));
    banded->leader_count = mosaic->leader_count;
    memcpy(banded->leaders, mosaic->leaders, sizeof mosaic->leaders);
    return banded;
}

/* Computing lies at the bottom, so that what is above it is the share that waits. */
static int compare_pixels(const void *a, const void *b, void *timeline)
{
    const struct ppw_region *left = ppw_timeline_region(timeline, ppw_pixel_site(*(ppw_pixel *)a));
    const struct ppw_region *right = ppw_timeline_region(timeline, ppw_pixel_site(*(ppw_pixel *)b));

    if (left->class != right->class)
        return left->class < right->class ? -1 : 1;
    return PPW_COMPARE(left, right);
}

struct ppw_mosaic *ppw_mosaic_shares(const struct ppw_timeline *timeline,
                                     const struct ppw_mosaic *mosaic, uint32_t levels)
{
    struct ppw_mosaic_plan plan = mosaic->plan;
    uint32_t lanes = plan.lane_count;
    struct census census = new_census(timeline, lanes);

    plan.first_lane = 0;
    plan.lane_count = levels;

    struct ppw_mosaic *shares = ppw_mosaic_blank(&plan, 1);

    for (uint32_t column = 0; column < plan.columns; column++) {
        uint64_t below = 0;
        uint32_t level = 0;

        take_census(&census, mosaic->pixels + column, lanes, plan.columns);
        g_qsort_with_data(census.pixels, (int)census.count, sizeof(ppw_pixel), compare_pixels,
                          (void *)timeline);
        for (uint32_t i = 0; i < census.count; i++) {
            below += *lanes_in(&census, census.pixels[i]);
            for (; level < (below * levels + lanes / 2) / lanes; level++)
                ppw_mosaic_row(shares, levels - 1 - level, 0)[column] =
                    ppw_pixel_site(census.pixels[i]) + 1;
        }
    }
    free_census(&census);
    return shares;
}
