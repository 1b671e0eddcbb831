/* Where the parts of a timeline's picture lie, and what lies at a point. */
#include "analyzer/views/timeline/drawing.h"
#include "viz/cell_text.h"

#include <math.h>

#define NAMES_PX 92
#define LONG_NAMES_PX 170
#define MARGIN_PX 12
#define AXIS_PX 24
#define TRACK_PX 44
#define LEGEND_PX 26
#define LEAST_ROW_PX 16.0
#define MOST_ROW_PX 26.0
#define LANE_GAP_PX 6.0

static void lay_out_lanes(const struct ppw_timeline *timeline, const struct ppw_sight *sight,
                          struct ppw_layout *layout)
{
    double room = layout->bottom - layout->top, lanes = MAX(timeline->lane_count, 1);
    double lane_px = MAX(sight->lane_px, room / lanes);
    double gap = lane_px >= LEAST_ROW_PX + LANE_GAP_PX ? LANE_GAP_PX
                 : lane_px >= LEAST_ROW_PX             ? 3
                                                       : lane_px >= 5;

    if (lane_px >= 5)
        lane_px = floor(lane_px);
    layout->plan.rows = (uint32_t)CLAMP((lane_px - gap) / LEAST_ROW_PX, 1, PPW_MOSAIC_MAX_ROWS);
    layout->rows = sight->deepest ? MIN(layout->plan.rows, sight->deepest) : layout->plan.rows;
    layout->row_px = MIN((lane_px - gap) / layout->rows, MOST_ROW_PX);
    if (layout->row_px >= LEAST_ROW_PX)
        layout->row_px = floor(layout->row_px);
    layout->lane_px = ppw_layout_depth_px(layout) + gap;
    layout->band = (uint32_t)ceil(1 / layout->lane_px - 1e-9);
    layout->lanes_in_view = room / layout->lane_px;
    layout->first_lane = CLAMP(sight->first_lane, 0, MAX(lanes - layout->lanes_in_view, 0));
    layout->plan.first_lane = (uint32_t)layout->first_lane / layout->band * layout->band;
    layout->plan.lane_count =
        (uint32_t)MIN(ceil(layout->first_lane + layout->lanes_in_view), timeline->lane_count) -
        layout->plan.first_lane;
}

struct ppw_layout ppw_timeline_layout(const struct ppw_timeline *timeline,
                                      const struct ppw_sight *sight)
{
    double left =
        ppw_reader_fact(timeline->reader, PPW_FACT_NAMED_THREADS) ? LONG_NAMES_PX : NAMES_PX;
    struct ppw_layout layout = {
        .left = left,
        .right = MAX(floor(sight->width) - MARGIN_PX, left + 16),
        .overview_top = round(sight->top) + (sight->has_overview ? 6 : 0),
        .from_ns = sight->from_ns,
        .track_px = timeline->track_count
                        ? MIN(TRACK_PX, floor(sight->height / 4 / timeline->track_count))
                        : 0,
    };

    layout.overview_bottom = layout.overview_top + (sight->has_overview ? PPW_OVERVIEW_LEVELS : 0);
    layout.top = layout.overview_bottom + AXIS_PX;
    layout.bottom = MAX(floor(sight->height) - LEGEND_PX - layout.track_px * timeline->track_count,
                        layout.top + LEAST_ROW_PX);
    layout.ns_per_px = (sight->to_ns - sight->from_ns) / (layout.right - layout.left);
    lay_out_lanes(timeline, sight, &layout);
    layout.tracks_top = ceil(MIN(layout.bottom, ppw_layout_y(&layout, timeline->lane_count)));
    layout.legend_y = layout.tracks_top + layout.track_px * timeline->track_count + LEGEND_PX / 2.0;
    /* A column narrower than a pixel could fall between two. */
    layout.plan.column_ns = (int64_t)MAX(ceil(layout.ns_per_px / sight->density - 1e-6), 1);
    layout.plan.from_ns = (int64_t)floor(sight->from_ns);
    layout.plan.columns = (uint32_t)MAX(
        ceil((sight->to_ns - (double)layout.plan.from_ns) / (double)layout.plan.column_ns), 1);
    return layout;
}

int64_t ppw_mosaic_column(const struct ppw_mosaic *mosaic, double time_ns)
{
    double column =
        floor((time_ns - (double)mosaic->plan.from_ns) / (double)mosaic->plan.column_ns);

    return column >= 0 && column < mosaic->plan.columns ? (int64_t)column : -1;
}

const struct ppw_mosaic *ppw_picture_mosaic_at(const struct ppw_picture *picture, double time_ns)
{
    for (int i = PPW_PICTURE_MOSAICS; i-- > 0;)
        if (picture->mosaics[i] && ppw_mosaic_column(picture->mosaics[i], time_ns) >= 0)
            return picture->mosaics[i];
    return NULL;
}

bool ppw_picture_spot(const struct ppw_picture *picture, struct ppw_point at, struct ppw_spot *spot)
{
    struct ppw_layout layout = ppw_timeline_layout(picture->timeline, &picture->sight);
    double lane = floor(layout.first_lane + (at.y - layout.top) / layout.lane_px);
    double time_ns = ppw_layout_time(&layout, floor(at.x) + 0.5 / picture->sight.density);
    const struct ppw_mosaic *mosaic = ppw_picture_mosaic_at(picture, time_ns);

    if (at.x < layout.left || at.x >= layout.right || at.y < layout.top || at.y >= layout.bottom ||
        lane >= picture->timeline->lane_count)
        return false;
    *spot = (struct ppw_spot){
        .lane = (uint32_t)lane,
        .lane_count = 1,
        .row = (uint32_t)MAX((at.y - ppw_layout_y(&layout, lane)) / layout.row_px, 0),
        .column = { (int64_t)time_ns, (int64_t)time_ns + 1 },
    };
    if (layout.rows == 1)
        spot->row = 0;

    const ppw_pixel *cells = mosaic ? ppw_mosaic_row(mosaic, spot->lane, spot->row) : NULL;

    if (cells) {
        int64_t column = ppw_mosaic_column(mosaic, time_ns);

        spot->pixel = cells[column];
        spot->column.from_ns = mosaic->plan.from_ns + column * mosaic->plan.column_ns;
        spot->column.to_ns = spot->column.from_ns + mosaic->plan.column_ns;
        spot->lane -= (spot->lane - mosaic->plan.first_lane) % mosaic->band;
        spot->lane_count = MIN(mosaic->band, picture->timeline->lane_count - spot->lane);
    }
    return true;
}

char *ppw_moment_text(double time_ns, double step_ns, double largest_ns)
{
    static const char *const units[] = { "ns", "us", "ms", "s" };
    int thousands = (int)CLAMP(floor(log10(MAX(largest_ns, 1)) / 3), 0, 3);
    int decimals = (int)MAX(3 * thousands - floor(log10(MAX(step_ns, 1)) + 1e-9), 0);
    g_autofree char *format = g_strdup_printf("%%.%df", decimals);
    char number[G_ASCII_DTOSTR_BUF_SIZE];

    if (time_ns == 0)
        return g_strdup("0");
    g_ascii_formatd(number, sizeof number, format, time_ns / pow(1000, thousands));
    return g_strconcat(number, " ", units[thousands], NULL);
}

char *ppw_duration_text(int64_t ns)
{
    GString *text = g_string_new(NULL);

    ppw_format_duration(text, ns);
    return g_string_free(text, false);
}
