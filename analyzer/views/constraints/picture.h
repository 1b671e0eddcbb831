/* Where things lie in a picture of the constraint graph. */
#pragma once

#include "analyzer/views/constraints/graph.h"
#include "viz/chart_parts.h"

#include <math.h>

#define PPW_BOX_SHARE 0.6 /* of a lane; edges run in the rest */
#define PPW_STEP_SHARE 0.7

struct ppw_picture {
    ppw_scene *scene;
    const struct ppw_chart_frame *frame;
    const ppw_graph *graph;
    bool by_order;
    uint32_t shade;
    double lowest, highest;    /* of the shaded column */
    struct ppw_point from, to; /* the plot */
    double first_x, lane_px;
    double first,
        scale; /* the time from the window's start, or the step, at the top; and its pixels */
};

/* Where a unit's parts begin, and its end. */
struct ppw_heights {
    double start, ready, work, end;
};

static inline double ppw_picture_y(const struct ppw_picture *picture, double value)
{
    return picture->from.y + (value - picture->first) * picture->scale;
}

static inline double ppw_time_y(const struct ppw_picture *picture, int64_t time_ns)
{
    return ppw_picture_y(picture, (double)(time_ns - picture->graph->from_ns));
}

/* By order all boxes have one height, and a wait is only the gap that its edge forces. */
static inline struct ppw_heights ppw_heights_of(const struct ppw_picture *picture,
                                                const struct ppw_graph_unit *kept)
{
    const struct ppw_unit *unit = &kept->unit;

    if (!picture->by_order)
        return (struct ppw_heights){ ppw_time_y(picture, unit->start_ns),
                                     ppw_time_y(picture, unit->ready_ns),
                                     ppw_time_y(picture, unit->work_ns),
                                     ppw_time_y(picture, unit->end_ns) };

    double top = ppw_picture_y(picture, kept->step + (1 - PPW_STEP_SHARE) / 2),
           height = PPW_STEP_SHARE * picture->scale;
    double overhead =
        (double)(unit->work_ns - unit->ready_ns) / (double)MAX(unit->end_ns - unit->ready_ns, 1);

    return (struct ppw_heights){ top, top, top + height * fmin(overhead, 0.85), top + height };
}

static inline double ppw_lane_x(const struct ppw_picture *picture, uint32_t lane)
{
    return picture->first_x + (lane + 0.5) * picture->lane_px;
}

static inline double ppw_half_box(const struct ppw_picture *picture)
{
    return fmax(0.5, picture->lane_px * PPW_BOX_SHARE / 2);
}

static inline double ppw_shade_value(const struct ppw_picture *picture,
                                     const struct ppw_graph_unit *unit)
{
    return ppw_chart_number(picture->frame->table, unit->row, picture->shade);
}

void ppw_picture_add_edge(ppw_scene *scene, const struct ppw_point ends[2],
                          enum ppw_dependency_kind kind, double width);
/* Returns a hint if some were left out, or NULL. */
const char *ppw_picture_add_edges(const struct ppw_picture *picture);
/* Finds the range of the shades too. Returns where the key ends. */
double ppw_picture_add_key(struct ppw_picture *picture, double top);
