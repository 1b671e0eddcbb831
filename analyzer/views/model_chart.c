/* The model's chart: one function's measured times in each revision, its law, and the interval. */
#include "analyzer/views/catalog.h"
#include "analyzer/views/model.h"
#include "viz/axis.h"
#include "viz/chart_parts.h"

#include <math.h>

#define STEPS 48
#define MOST_CURVES 6
#define BAND_OPACITY 0.18
#define TARGET_RADIUS 9
#define MOST_HEADROOM 2.5 /* over the laws, past which an interval runs off the top */

struct curve {
    uint32_t row;
    const struct ppw_modelled *modelled;
    double sizes[STEPS + 1]; /* the last is the one to predict for */
    struct ppw_prediction at[STEPS + 1];
};

struct plot {
    ppw_scene *scene;
    const struct ppw_table *table;
    struct curve curves[MOST_CURVES];
    unsigned count;
    struct ppw_axis x, y;
};

static double size_at(const struct curve *curve, unsigned index)
{
    return g_array_index(curve->modelled->model->sizes, double, index);
}

static void trace_curve(struct curve *curve)
{
    unsigned measured = curve->modelled->model->measured;
    double target = size_at(curve, measured), first = fmin(size_at(curve, 0), target);
    double last = fmax(size_at(curve, measured - 1), target);
    g_autoptr(GArray) sizes = g_array_new(false, false, sizeof(double));
    struct ppw_fit fit;

    for (unsigned step = 0; step < STEPS; step++)
        curve->sizes[step] = first * pow(last / first, (double)step / (STEPS - 1));
    curve->sizes[STEPS] = target;
    g_array_append_vals(sizes, curve->modelled->model->sizes->data, measured);
    g_array_append_vals(sizes, curve->sizes, STEPS + 1);

    g_autoptr(ppw_law_space) space = ppw_law_space_new((double *)sizes->data, measured, sizes->len);

    ppw_fit_law(space, curve->modelled->observations, &fit, measured, curve->at);
}

/* The row, and its namesakes in other revisions. */
static void find_curves(struct plot *plot, uint32_t chosen)
{
    const struct ppw_models *models = ppw_table_attachment(plot->table);
    const struct ppw_modelled *rows = (struct ppw_modelled *)models->rows->data;

    for (guint i = 0; i < models->models->len && plot->count < MOST_CURVES; i++) {
        uint32_t row = rows[chosen].model == models->models->pdata[i] ? chosen : 0;

        while (row < models->rows->len && (rows[row].model != models->models->pdata[i] ||
                                           !g_str_equal(ppw_table_function(plot->table, row),
                                                        ppw_table_function(plot->table, chosen))))
            row++;
        if (row == models->rows->len)
            continue;
        plot->curves[plot->count] = (struct curve){ .row = row, .modelled = &rows[row] };
        trace_curve(&plot->curves[plot->count++]);
    }
}

static void choose_axes(struct plot *plot, double top, double width, double height)
{
    const struct ppw_table *table = plot->table;
    double bottom = height - PPW_CHART_MARGIN / 2 - 2 * PPW_CHART_LINE_HEIGHT;
    double first = INFINITY, last = 0, most_ns = 0, high_ns = 0;

    for (const struct curve *curve = plot->curves; curve < plot->curves + plot->count; curve++) {
        first = fmin(first, curve->sizes[0]);
        last = fmax(last, curve->sizes[STEPS - 1]);
        for (unsigned i = 0; i < curve->modelled->model->measured; i++)
            most_ns = fmax(most_ns, curve->modelled->observations[i].median_ns);
        for (unsigned step = 0; step < STEPS; step++) {
            most_ns = fmax(most_ns, curve->at[step].ns);
            high_ns = fmax(high_ns, curve->at[step].high_ns);
        }
    }
    plot->y =
        ppw_axis_linear(ppw_table_column(table, ppw_chart_column(table, "predicted_ns")), 0,
                        CLAMP(high_ns, most_ns, MOST_HEADROOM * most_ns), (bottom - top) / 36);
    plot->y.from_px = bottom;
    plot->y.to_px = fmin(top, bottom - 1);
    plot->x = ppw_axis_between(ppw_table_column(table, ppw_chart_column(table, "nodes")),
                               first / 1.1, last * 1.1, 1);
    plot->x.logarithmic = true;
    plot->x.to_px = width - 2 * PPW_CHART_MARGIN;
    plot->x.from_px = ppw_axis_add_vertical(plot->scene, &plot->y, plot->x.to_px);
    ppw_scene_add_text(plot->scene,
                       (struct ppw_point){ (plot->x.from_px + plot->x.to_px) / 2, bottom + 30 },
                       0.5, PPW_INK_FAINT, "Nodes (log scale)");
}

static struct ppw_point place(const struct plot *plot, double size, double ns)
{
    return (struct ppw_point){ ppw_axis_place(&plot->x, size),
                               ppw_axis_place(&plot->y, fmin(ns, plot->y.high)) };
}

static void add_ticks(const struct plot *plot, const struct curve *curve)
{
    double taken_px = -INFINITY;

    for (unsigned i = 0; i <= curve->modelled->model->measured; i++) {
        struct ppw_point at = place(plot, size_at(curve, i), 0);
        g_autofree char *label = g_strdup_printf("%.0f", size_at(curve, i));

        ppw_axis_add_tick(plot->scene, at, label, &taken_px);
    }
}

static void add_law(const struct plot *plot, const struct curve *curve, ppw_ink ink)
{
    struct ppw_point band[2 * STEPS], line[STEPS];

    for (unsigned step = 0; step < STEPS; step++) {
        band[step] = place(plot, curve->sizes[step], curve->at[step].low_ns);
        band[2 * STEPS - 1 - step] = place(plot, curve->sizes[step], curve->at[step].high_ns);
        line[step] = place(plot, curve->sizes[step], curve->at[step].ns);
    }
    ppw_scene_add(plot->scene, (struct ppw_shape){ PPW_SHAPE_AREA, ink, band, 2 * STEPS,
                                                   .opacity = BAND_OPACITY });
    ppw_scene_add(plot->scene, (struct ppw_shape){ PPW_SHAPE_LINE, ink, line, STEPS, .width = 1.6,
                                                   .dashed = true });
}

static void add_tooltip(const struct plot *plot, struct ppw_point at, const char *text,
                        uint32_t row)
{
    ppw_scene_add_link(plot->scene,
                       (struct ppw_point){ at.x - TARGET_RADIUS, at.y - TARGET_RADIUS },
                       (struct ppw_point){ at.x + TARGET_RADIUS, at.y + TARGET_RADIUS }, text, row);
}

static void add_points(const struct plot *plot, const struct curve *curve,
                       const struct ppw_legend_entry *look)
{
    const struct ppw_prediction *target = &curve->at[STEPS];
    g_autofree char *ns = ppw_value_text(plot->y.column, target->ns, 0);
    g_autofree char *low = ppw_value_text(plot->y.column, target->low_ns, 0);
    g_autofree char *high = ppw_value_text(plot->y.column, target->high_ns, 0);
    g_autofree char *predicted = g_strdup_printf("Predicted for %.0f nodes: %s (%s to %s)",
                                                 curve->sizes[STEPS], ns, low, high);
    struct ppw_point at = place(plot, curve->sizes[STEPS], target->ns);

    ppw_scene_add_outline(plot->scene, (struct ppw_point){ at.x - 4, at.y - 4 },
                          (struct ppw_point){ at.x + 4, at.y + 4 }, look->ink, 1.5);
    add_tooltip(plot, at, predicted, curve->row);
    for (unsigned i = 0; i < curve->modelled->model->measured; i++) {
        double median_ns = curve->modelled->observations[i].median_ns;
        g_autofree char *time = ppw_value_text(plot->y.column, median_ns, 0);
        g_autofree char *text =
            g_strdup_printf("Measured at size %.0f: %s", size_at(curve, i), time);

        at = place(plot, size_at(curve, i), median_ns);
        ppw_chart_add_marker(plot->scene, at, look->marker, look->ink);
        add_tooltip(plot, at, text, curve->row);
    }
}

/* The function is the selection's, so it is no fact of the view's own table. */
static double add_title(ppw_scene *scene, const struct ppw_chart *chart, const char *name)
{
    struct ppw_table *facts = ppw_table_new("model");
    g_autofree char *of = g_strconcat("of ", name, NULL);

    ppw_table_set_fact(facts, "of", ppw_text(of));

    double bottom = ppw_chart_add_title(scene, chart, facts);

    ppw_table_free(facts);
    return bottom;
}

void ppw_chart_model(ppw_scene *scene, const struct ppw_chart *chart,
                     const struct ppw_chart_frame *frame)
{
    const struct ppw_table *table = frame->table;
    uint32_t chosen =
        frame->selected != PPW_NO_ROW ? frame->selected : ppw_order_next(frame->order, PPW_NO_ROW);
    struct plot plot = { .scene = scene, .table = table };
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    struct ppw_legend_entry looks[MOST_CURVES] = { 0 };

    if (chosen != PPW_NO_ROW)
        find_curves(&plot, chosen);
    if (plot.count == 0) {
        ppw_chart_add_message(scene, "No law to draw");
        return;
    }
    for (unsigned i = 0; i < plot.count; i++) {
        uint32_t row = plot.curves[i].row;

        g_ptr_array_add(
            names,
            g_strdup_printf("%s: %s",
                            ppw_table_cell(table, row, ppw_chart_column(table, "revision"))->text,
                            ppw_table_cell(table, row, ppw_chart_column(table, "law"))->text));
        looks[i] = (struct ppw_legend_entry){ .name = names->pdata[i],
                                              .ink = PPW_INK_SERIES + i,
                                              .marker = (int)i };
    }

    double top = ppw_chart_add_legend(
        scene, add_title(scene, chart, ppw_table_function(table, chosen)), looks, plot.count);

    choose_axes(&plot, top + PPW_CHART_MARGIN, frame->width, frame->height);
    add_ticks(&plot, plot.curves);
    for (unsigned i = 0; i < plot.count; i++)
        add_law(&plot, &plot.curves[i], looks[i].ink);
    for (unsigned i = 0; i < plot.count; i++)
        add_points(&plot, &plot.curves[i], &looks[i]);
}
