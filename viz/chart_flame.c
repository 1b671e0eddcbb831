/* The flame graph: a tree's rows as boxes as wide as their values, callees below their caller. */
#include "viz/chart_parts.h"

#include <math.h>
#include <string.h>

#define LEVEL_HEIGHT 19.0
#define NARROWEST_BOX 1.5
#define MOST_LEVELS 400
#define KEY_WIDTH 160.0

struct plot {
    ppw_scene *scene;
    const struct ppw_chart *chart;
    const struct ppw_chart_frame *frame;
    uint32_t name_column, value_column, change_column;
    uint32_t *first_child, *next_sibling; /* by row; the last first_child is that of the top */
    double total, largest_change;
    struct ppw_axis axis;
    double top;
    unsigned levels; /* drawn so far */
    bool cut;
};

static double value_of(const struct plot *plot, uint32_t row)
{
    return fmax(0, ppw_chart_number(plot->frame->table, row, plot->value_column));
}

/* Lists are cheaper than an order, of which only the rows that are wide enough to see matter. */
static void link_rows(struct plot *plot)
{
    const struct ppw_table *table = plot->frame->table;
    uint32_t count = ppw_table_row_count(table);

    plot->first_child = memset(g_new(uint32_t, count + 1), 0xff, (count + 1) * sizeof(uint32_t));
    plot->next_sibling = g_new(uint32_t, count + 1);
    for (uint32_t row = count; row--;) {
        const struct ppw_row *about = ppw_table_row(table, row);
        uint32_t *first = &plot->first_child[MIN(about->parent, count)];

        if (about->detail)
            continue;
        plot->next_sibling[row] = *first;
        *first = row;
        plot->total += about->parent == PPW_NO_ROW ? value_of(plot, row) : 0;
        plot->largest_change =
            fmax(plot->largest_change, fabs(ppw_chart_number(table, row, plot->change_column)));
    }
}

static int by_value(const void *left, const void *right, void *plot)
{
    double a = value_of(plot, *(const uint32_t *)left),
           b = value_of(plot, *(const uint32_t *)right);

    return (a < b) - (a > b);
}

static ppw_ink ink_of(const struct plot *plot, uint32_t row)
{
    const struct ppw_table *table = plot->frame->table;
    ppw_ink ink = ppw_chart_name_ink(table, row, plot->name_column);

    if (plot->change_column != PPW_NO_COLUMN) {
        double change = ppw_chart_number(table, row, plot->change_column);

        ink =
            ppw_ink_ramp(PPW_RAMP_DIVERGING,
                         islessgreater(change, 0) ? 0.5 + change / plot->largest_change / 2 : 0.5);
    }
    return ppw_order_position(plot->frame->order, row) == PPW_NO_ROW ? ppw_ink_faded(ink) : ink;
}

static char *tooltip_of(const struct plot *plot, uint32_t row)
{
    const struct ppw_table *table = plot->frame->table;
    g_autofree char *name = ppw_chart_tooltip_name(table, row, plot->name_column);
    GString *tooltip = g_string_new(name);
    uint32_t columns[PPW_CHART_VALUES + 1], count = 0;
    bool has_widths = false;

    for (; count < PPW_CHART_VALUES && plot->chart->values[count]; count++) {
        columns[count] = ppw_chart_column(table, plot->chart->values[count]);
        has_widths |= columns[count] == plot->value_column;
    }
    if (!has_widths)
        columns[count++] = plot->value_column;
    for (unsigned i = 0; i < count; i++) {
        uint32_t column = columns[i];

        if (isnan(ppw_chart_number(table, row, column)))
            continue;
        g_autofree char *text = ppw_chart_cell_text(table, row, column);

        g_string_append_printf(tooltip, "%s%s %s", i ? ", " : "\n",
                               ppw_table_column(table, column)->title, text);
        if (column == plot->value_column)
            g_string_append_printf(tooltip, " (%.0f%%)", 100 * value_of(plot, row) / plot->total);
    }
    return g_string_free(tooltip, FALSE);
}

/* `row` is PPW_NO_ROW for `folded` rows that are each too narrow to draw. */
static void add_frame(struct plot *plot, uint32_t row, unsigned folded, double start, double end,
                      unsigned level)
{
    struct ppw_point from = { ppw_axis_place(&plot->axis, start),
                              plot->top + level * LEVEL_HEIGHT };
    struct ppw_point to = { ppw_axis_place(&plot->axis, end), from.y + LEVEL_HEIGHT };
    struct ppw_point inner = { to.x - (to.x - from.x > 3), to.y - 1 };
    ppw_ink ink = folded ? ppw_ink_faded(PPW_INK_FAINT) : ink_of(plot, row);
    g_autofree char *sum = ppw_value_text(plot->axis.column, end - start, 0);
    g_autofree char *name = folded
                                ? g_strdup_printf("%u narrower", folded)
                                : ppw_chart_cell_text(plot->frame->table, row, plot->name_column);
    g_autofree char *tooltip =
        folded ? g_strdup_printf("%s: %s", name, sum) : tooltip_of(plot, row);

    if (to.x - from.x < 0.5)
        return;
    ppw_scene_add_box(plot->scene, from, inner, ink);
    if (!folded && row == plot->frame->selected)
        ppw_scene_add_outline(plot->scene, from, inner, PPW_INK_TEXT, fmin(2, inner.x - from.x));
    ppw_scene_add_label(plot->scene, from, inner, ink, name);
    ppw_scene_add_link(plot->scene, from, to, tooltip, row);
    plot->levels = MAX(plot->levels, level + 1);
}

/* NOLINTNEXTLINE(misc-no-recursion): MOST_LEVELS bounds it. */
static void add_level(struct plot *plot, uint32_t first, double start, unsigned level)
{
    double narrowest = NARROWEST_BOX * (plot->axis.high - plot->axis.low) /
                       (plot->axis.to_px - plot->axis.from_px);
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    double rest = 0;
    unsigned folded = 0;

    for (uint32_t row = first; row != PPW_NO_ROW; row = plot->next_sibling[row]) {
        double value = value_of(plot, row);

        if (value >= narrowest)
            g_array_append_val(rows, row);
        folded += value > 0 && value < narrowest;
        rest += value < narrowest ? value : 0;
    }
    if (level == MOST_LEVELS) {
        plot->cut |= rows->len > 0;
        return;
    }
    g_array_sort_with_data(rows, by_value, plot);
    for (unsigned i = 0; i < rows->len; i++) {
        uint32_t row = g_array_index(rows, uint32_t, i);
        double end = start + value_of(plot, row);

        if (end > plot->axis.low && start < plot->axis.high) {
            add_frame(plot, row, 0, start, end, level);
            add_level(plot, plot->first_child[row], start, level + 1);
        }
        start = end;
    }
    if (folded)
        add_frame(plot, PPW_NO_ROW, folded, start, start + rest, level);
}

static double add_key(const struct plot *plot, double top)
{
    const struct ppw_column *column = ppw_table_column(plot->frame->table, plot->change_column);
    g_autofree char *size = ppw_value_text(column, plot->largest_change, 0);
    g_autofree char *less = g_strdup_printf("%s  -%s", column->title, size);
    g_autofree char *more = g_strconcat("+", size, NULL);
    double left = PPW_CHART_MARGIN + ppw_scene_text_width(less) + 6, y = top + 8;
    double right = fmin(left + KEY_WIDTH, plot->axis.to_px - ppw_scene_text_width(more) - 6);

    if (right < left + 20)
        return top;
    ppw_scene_add_text(plot->scene, (struct ppw_point){ PPW_CHART_MARGIN, y }, 0, PPW_INK_FAINT,
                       less);
    ppw_chart_add_ramp(plot->scene, (struct ppw_point){ left, y - 5 },
                       (struct ppw_point){ right, y + 5 }, PPW_RAMP_DIVERGING);
    ppw_scene_add_text(plot->scene, (struct ppw_point){ right + 6, y }, 0, PPW_INK_FAINT, more);
    return top + PPW_CHART_LINE_HEIGHT + 2;
}

static void add_graph(struct plot *plot, double top)
{
    const struct ppw_chart_frame *frame = plot->frame;

    plot->axis = ppw_axis_between(ppw_table_column(frame->table, plot->value_column),
                                  frame->from.x * plot->total, frame->to.x * plot->total,
                                  frame->width / 100);
    plot->axis.from_px = PPW_CHART_MARGIN;
    plot->axis.to_px = frame->width - PPW_CHART_MARGIN;
    if (plot->change_column != PPW_NO_COLUMN)
        top = add_key(plot, top);
    plot->top = top + PPW_CHART_LINE_HEIGHT + 4;
    ppw_axis_add_horizontal(plot->scene, &plot->axis, top + 8, plot->top - 5, plot->top - 2);
    add_level(plot, plot->first_child[ppw_table_row_count(frame->table)], 0, 0);

    double bottom = plot->top + plot->levels * LEVEL_HEIGHT;

    ppw_scene_set_plot(plot->scene, (struct ppw_point){ plot->axis.from_px, plot->top },
                       (struct ppw_point){ plot->axis.to_px, bottom });
    if (plot->cut)
        bottom = ppw_chart_add_note(
            plot->scene, bottom + 4,
            "Calls deeper than " G_STRINGIFY(MOST_LEVELS) " are only in the table.");
    ppw_scene_set_size(plot->scene, (struct ppw_point){ frame->width, bottom + PPW_CHART_MARGIN });
}

void ppw_chart_flame(ppw_scene *scene, const struct ppw_chart *chart,
                     const struct ppw_chart_frame *frame)
{
    const struct ppw_table *table = frame->table;
    struct plot plot = {
        .scene = scene,
        .chart = chart,
        .frame = frame,
        .name_column = ppw_chart_column(table, chart->x),
        .value_column = chart->reference ? ppw_chart_column(table, chart->values[0])
                                         : ppw_table_rank_column(table),
        .change_column = ppw_chart_column(table, chart->reference),
    };
    double top = ppw_chart_add_title(scene, chart, table);

    link_rows(&plot);
    if (plot.total > 0)
        add_graph(&plot, top);
    else
        ppw_chart_add_message(scene, "Nothing to draw");
    g_free(plot.first_child);
    g_free(plot.next_sibling);
}
