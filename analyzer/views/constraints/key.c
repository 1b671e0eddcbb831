/* The constraint graph's legend. */
#include "analyzer/views/constraints/picture.h"

#define RAMP_WIDTH 110.0

/* The functions that lay out the key take `at`, the left middle of the next entry. */
static void make_room(ppw_scene *scene, struct ppw_point *at, double width)
{
    if (at->x + width > ppw_scene_size(scene).x - PPW_CHART_MARGIN)
        *at = (struct ppw_point){ PPW_CHART_MARGIN, at->y + PPW_CHART_LINE_HEIGHT };
}

static void add_words(ppw_scene *scene, struct ppw_point *at, double before, const char *words,
                      double after)
{
    ppw_scene_add_text(scene, (struct ppw_point){ at->x + before, at->y }, 0, PPW_INK_TEXT, words);
    at->x += before + ppw_scene_text_width(words) + after;
}

static void add_swatch(ppw_scene *scene, struct ppw_point *at, double width, ppw_ink ink,
                       const char *words)
{
    make_room(scene, at, width + 6 + ppw_scene_text_width(words));
    ppw_scene_add_box(scene, (struct ppw_point){ at->x, at->y - 6 },
                      (struct ppw_point){ at->x + width, at->y + 6 }, ink);
    add_words(scene, at, width + 6, words, 14);
}

static void add_shade_key(struct ppw_picture *picture, struct ppw_point *at)
{
    const struct ppw_column *column = ppw_table_column(picture->frame->table, picture->shade);
    bool has_unknown = false;

    picture->lowest = picture->highest = NAN;
    for (uint32_t i = 0; i < picture->graph->units->len; i++) {
        double value = ppw_shade_value(picture, PPW_GRAPH_UNIT(picture->graph, i));

        picture->lowest = fmin(picture->lowest, value);
        picture->highest = fmax(picture->highest, value);
        has_unknown |= isnan(value);
    }
    if (!isnan(picture->lowest)) {
        g_autofree char *title = ppw_scene_fit(column->title, 200);
        g_autofree char *low = ppw_value_text(column, picture->lowest, 0);
        g_autofree char *high = ppw_value_text(column, picture->highest, 0);

        add_words(picture->scene, at, 0, title, 8);
        add_words(picture->scene, at, 0, low, 5);
        ppw_chart_add_ramp(picture->scene, (struct ppw_point){ at->x, at->y - 6 },
                           (struct ppw_point){ at->x + RAMP_WIDTH, at->y + 6 }, PPW_RAMP_HEAT);
        add_words(picture->scene, at, RAMP_WIDTH + 5, high, 14);
    }
    if (has_unknown)
        add_swatch(picture->scene, at, 12, PPW_INK_GRID, "Not counted");
}

double ppw_picture_add_key(struct ppw_picture *picture, double top)
{
    struct ppw_point at = { PPW_CHART_MARGIN, top + PPW_CHART_LINE_HEIGHT / 2 };
    bool is_present[PPW_EDGE_KINDS] = { 0 };

    add_shade_key(picture, &at);
    add_swatch(picture->scene, &at, 12, PPW_INK_OTHER, "Runtime overhead");
    if (!picture->by_order)
        add_swatch(picture->scene, &at, 2, PPW_INK_ALERT,
                   picture->graph->is_stated ? "Idle" : "Waiting");
    for (uint32_t i = 0; i < picture->graph->edges->len; i++)
        is_present[PPW_GRAPH_EDGE(picture->graph, i)->cause.kind] = true;
    for (int kind = 0; kind < PPW_EDGE_KINDS; kind++) {
        if (!is_present[kind])
            continue;
        make_room(picture->scene, &at, 34 + ppw_scene_text_width(ppw_edge_name(kind)));
        ppw_picture_add_edge(picture->scene, (struct ppw_point[]){ at, { at.x + 28, at.y } }, kind,
                             1.8);
        add_words(picture->scene, &at, 33, ppw_edge_name(kind), 14);
    }
    return at.y + PPW_CHART_LINE_HEIGHT / 2;
}
