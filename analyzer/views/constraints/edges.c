/* Draws the constraint graph's edges. */
#include "analyzer/views/constraints/picture.h"

#define MOST_EDGES 2500

/* Kinds that one program seldom mixes share a colour, and dashes tell those apart. */
static const struct edge_style {
    unsigned series;
    bool dashed;
} edge_styles[PPW_DEPENDENCY_KINDS] = {
    [PPW_DEPENDS_MESSAGE] = { 0 },    [PPW_DEPENDS_CONDITION] = { 0, true },
    [PPW_DEPENDS_RECEIVER] = { 1 },   [PPW_DEPENDS_VALUE] = { 1, true },
    [PPW_DEPENDS_BARRIER] = { 2 },    [PPW_DEPENDS_TEAM] = { 2, true },
    [PPW_DEPENDS_COLLECTIVE] = { 3 }, [PPW_DEPENDS_TASK] = { 3, true },
    [PPW_DEPENDS_FORK] = { 4 },       [PPW_DEPENDS_BROADCAST] = { 4, true },
    [PPW_DEPENDS_JOIN] = { 5 },       [PPW_DEPENDS_REDUCE] = { 5, true },
    [PPW_DEPENDS_LOCK] = { 6 },       [PPW_DEPENDS_EPOCH] = { 6, true },
};

static struct edge_style style_of(unsigned kind)
{
    return kind < PPW_DEPENDENCY_KINDS
               ? edge_styles[kind]
               : (struct edge_style){ .series = kind - PPW_DEPENDENCY_KINDS };
}

/* Cuts a line at the plot's top and bottom. */
static struct ppw_point within_plot(const struct ppw_picture *picture, struct ppw_point point,
                                    struct ppw_point other)
{
    double y = CLAMP(point.y, picture->from.y - 10, picture->to.y + 10);

    return y == point.y ? point
                        : (struct ppw_point){
                              point.x + (other.x - point.x) * (y - point.y) / (other.y - point.y), y
                          };
}

/* Returns whether any of it lies in the plot. */
static bool route(const struct ppw_picture *picture, const struct ppw_graph_unit *from,
                  const struct ppw_graph_unit *to, struct ppw_point ends[2])
{
    double side = from->lane == to->lane  ? 0
                  : to->lane > from->lane ? ppw_half_box(picture)
                                          : -ppw_half_box(picture);
    struct ppw_heights target = ppw_heights_of(picture, to);
    struct ppw_point tail = { ppw_lane_x(picture, from->lane) + side,
                              ppw_heights_of(picture, from).end };
    struct ppw_point head = { ppw_lane_x(picture, to->lane) - side, fmax(target.ready, tail.y) };

    if (head.y < picture->from.y || tail.y > picture->to.y ||
        fmax(head.x, tail.x) < picture->from.x || fmin(head.x, tail.x) > picture->to.x)
        return false;
    ends[0] = within_plot(picture, tail, head);
    ends[1] = within_plot(picture, head, tail);
    return true;
}

void ppw_picture_add_edge(ppw_scene *scene, const struct ppw_point ends[2],
                          enum ppw_dependency_kind kind, double width)
{
    ppw_ink ink = ppw_ink_series(style_of(kind).series);
    double length = fmax(1e-9, hypot(ends[1].x - ends[0].x, ends[1].y - ends[0].y)),
           rest = fmin(1, 9 / length);
    struct ppw_point neck = { ends[1].x + (ends[0].x - ends[1].x) * rest,
                              ends[1].y + (ends[0].y - ends[1].y) * rest };

    ppw_scene_add(scene,
                  (struct ppw_shape){ PPW_SHAPE_LINE, ink, (struct ppw_point[]){ ends[0], neck }, 2,
                                      .width = width, .dashed = style_of(kind).dashed });
    ppw_scene_add_arrow(scene, neck, ends[1], ink, width);
}

/* Counts the edges in view, and draws them if asked. */
static unsigned pass_edges(const struct ppw_picture *picture, bool only_awaited, bool draws)
{
    const ppw_graph *graph = picture->graph;
    struct ppw_point ends[2];
    unsigned count = 0;

    for (uint32_t i = 0; i < graph->units->len; i++)
        for (uint32_t nth = 0; nth < PPW_GRAPH_UNIT(graph, i)->edge_count; nth++) {
            const struct ppw_graph_edge *edge =
                PPW_GRAPH_EDGE(graph, PPW_GRAPH_UNIT(graph, i)->first_edge + nth);

            if (edge->from == PPW_NO_ID || (only_awaited && !edge->cause.was_awaited) ||
                !route(picture, PPW_GRAPH_UNIT(graph, edge->from), PPW_GRAPH_UNIT(graph, i), ends))
                continue;
            count++;
            if (draws)
                ppw_picture_add_edge(picture->scene, ends, edge->cause.kind,
                                     edge->cause.was_awaited ? 1.8 : 0.7);
        }
    return count;
}

/* Edges that would cover the units are left out, those that made nobody wait first. */
const char *ppw_picture_add_edges(const struct ppw_picture *picture)
{
    double most = fmin(MOST_EDGES, (picture->to.x - picture->from.x) *
                                       (picture->to.y - picture->from.y) / 1500);

    if (pass_edges(picture, false, false) <= most) {
        pass_edges(picture, false, true);
        return NULL;
    }
    if (pass_edges(picture, true, false) > most)
        return "Zoom in for the edges";
    pass_edges(picture, true, true);
    return "Zoom in for the edges without a wait";
}
