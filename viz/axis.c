/* Chooses an axis's ticks and unit, and draws it. */
#include "viz/axis.h"

#include "viz/cell_text.h"
#include "viz/chart_parts.h"

#include <math.h>

#define LABEL_GAP 8

struct unit {
    const char *name;
    double size;
};

bool ppw_counts_bytes(const struct ppw_column *column)
{
    return g_str_has_suffix(column->id, "bytes");
}

static struct unit unit_for(const struct ppw_column *column, double largest)
{
    static const char *const times[] = { " ns", " µs", " ms", " s" };
    static const char *const sizes[] = { " B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB" };
    static const char *const counts[] = { "", "k", "M", "G", "T", "P", "E" };
    int thousands = (int)fmin(6, fmax(0, log10(largest) / 3));

    if (column->type == PPW_TYPE_RATIO)
        return (struct unit){ "%", 0.01 };
    if (column->type == PPW_TYPE_DURATION)
        return (struct unit){ times[MIN(thousands, 3)], pow(1000, MIN(thousands, 3)) };
    if (ppw_counts_bytes(column)) {
        int nth = (int)fmin(6, fmax(0, log2(largest) / 10));

        return (struct unit){ sizes[nth], pow(1024, nth) };
    }
    return largest < 1e5 ? (struct unit){ "", 1 }
                         : (struct unit){ counts[thousands], pow(1000, thousands) };
}

static double round_step(const struct ppw_column *column, double span, double steps)
{
    bool whole = column->type == PPW_TYPE_COUNT || column->type == PPW_TYPE_DURATION;
    double unit = ppw_counts_bytes(column) ? unit_for(column, span).size : 1;
    double rough = fmax(span / fmax(steps, 1), whole ? 1 : 0) / unit;
    double power = pow(10, floor(log10(rough))), digit = rough / power;

    return unit * power * (digit > 5 ? 10 : digit > 2 ? 5 : digit > 1 ? 2 : 1);
}

struct ppw_axis ppw_axis_between(const struct ppw_column *column, double low, double high,
                                 double steps)
{
    struct ppw_axis axis = { low, high > low ? high : low + 1, .column = column };

    axis.step = round_step(column, axis.high - low, steps);
    axis.first = ceil(low / axis.step - 1e-9) * axis.step;
    axis.tick_count = (unsigned)fmax(0, floor((axis.high - axis.first) / axis.step + 1e-9) + 1);
    return axis;
}

struct ppw_axis ppw_axis_linear(const struct ppw_column *column, double low, double high,
                                double steps)
{
    struct ppw_axis axis = ppw_axis_between(column, fmin(low, 0), fmax(high, 0), steps);

    axis.first = axis.low = floor(axis.low / axis.step + 1e-9) * axis.step;
    axis.tick_count = 1 + (unsigned)fmax(1, ceil((axis.high - axis.low) / axis.step - 1e-9));
    axis.high = ppw_axis_tick(&axis, axis.tick_count - 1);
    return axis;
}

struct ppw_axis ppw_axis_doubling(const struct ppw_column *column, double low, double high,
                                  double steps)
{
    struct ppw_axis axis = { .logarithmic = true, .low = exp2(floor(log2(low))), .column = column };
    double doublings = fmax(1, ceil(log2(high / axis.low)));
    double per_step = ceil(doublings / fmax(steps, 1));

    axis.first = axis.low;
    axis.step = exp2(per_step);
    axis.tick_count = 1 + (unsigned)ceil(doublings / per_step);
    axis.high = ppw_axis_tick(&axis, axis.tick_count - 1);
    return axis;
}

double ppw_axis_tick(const struct ppw_axis *axis, unsigned tick)
{
    return axis->logarithmic ? axis->first * pow(axis->step, tick)
                             : (round(axis->first / axis->step) + tick) * axis->step;
}

double ppw_axis_place(const struct ppw_axis *axis, double value)
{
    double inside = fmin(axis->high, fmax(axis->low, value));
    double share = axis->logarithmic ? log(inside / axis->low) / log(axis->high / axis->low)
                                     : (inside - axis->low) / (axis->high - axis->low);

    return axis->from_px + share * (axis->to_px - axis->from_px);
}

static char *with_unit(double value, struct unit unit, const char *format)
{
    char number[G_ASCII_DTOSTR_BUF_SIZE];

    return g_strconcat(g_ascii_formatd(number, sizeof number, format, value / unit.size), unit.name,
                       NULL);
}

char *ppw_axis_label(const struct ppw_axis *axis, double value)
{
    double largest = axis->logarithmic ? value : fmax(-axis->low, axis->high);

    return value == 0 ? g_strdup("0") : with_unit(value, unit_for(axis->column, largest), "%.10g");
}

char *ppw_value_text(const struct ppw_column *column, double value, unsigned marks)
{
    int64_t whole = llround(fmax(-0x1p62, fmin(0x1p62, value)));
    struct ppw_cell cell = column->type == PPW_TYPE_DURATION ? ppw_duration(whole)
                           : column->type == PPW_TYPE_RATIO  ? ppw_ratio(value)
                           : column->type == PPW_TYPE_COUNT && value == (double)whole
                               ? ppw_count(whole)
                               : ppw_number(value);
    g_autofree char *size = NULL;
    GString *text = g_string_new("");

    if (ppw_counts_bytes(column) && !isnan(value)) {
        struct unit unit = unit_for(column, fabs(value));

        size = with_unit(value, unit, fabs(value) < 999.5 * unit.size ? "%.3g" : "%.0f");
        cell = ppw_text(size);
    }
    /* A sum with an estimate in it is no bound. */
    cell = ppw_marked(cell, marks & PPW_MARK_ESTIMATED ? PPW_MARK_ESTIMATED : marks);
    ppw_format_cell(text, &cell);
    return g_string_free(text, FALSE);
}

double ppw_axis_add_vertical(ppw_scene *scene, const struct ppw_axis *axis, double right)
{
    double left = 0;

    for (unsigned tick = 0; tick < axis->tick_count; tick++) {
        g_autofree char *label = ppw_axis_label(axis, ppw_axis_tick(axis, tick));

        left = fmax(left, ceil(PPW_CHART_MARGIN + ppw_scene_text_width(label) + LABEL_GAP));
    }
    for (unsigned tick = 0; tick < axis->tick_count; tick++) {
        double value = ppw_axis_tick(axis, tick), y = ppw_axis_place(axis, value);
        g_autofree char *label = ppw_axis_label(axis, value);

        ppw_scene_add_rule(scene, (struct ppw_point){ left, y }, (struct ppw_point){ right, y },
                           value == 0 || (axis->logarithmic && !tick) ? PPW_INK_FAINT
                                                                      : PPW_INK_GRID);
        ppw_scene_add_text(scene, (struct ppw_point){ left - LABEL_GAP, y }, 1, PPW_INK_FAINT,
                           label);
    }
    return left;
}

void ppw_axis_add_horizontal(ppw_scene *scene, const struct ppw_axis *axis, double label_y,
                             double top, double bottom)
{
    double taken_px = -INFINITY;

    for (unsigned tick = 0; tick < axis->tick_count; tick++) {
        double value = ppw_axis_tick(axis, tick), x = ppw_axis_place(axis, value);
        g_autofree char *label = ppw_axis_label(axis, value);

        ppw_scene_add_rule(scene, (struct ppw_point){ x, top }, (struct ppw_point){ x, bottom },
                           value == 0 ? PPW_INK_FAINT : PPW_INK_GRID);
        ppw_axis_add_label(scene, (struct ppw_point){ x, label_y }, label, &taken_px);
    }
}

bool ppw_axis_add_label(ppw_scene *scene, struct ppw_point at, const char *label, double *taken_px)
{
    double half = ppw_scene_text_width(label) / 2;

    at.x = fmax(half + 2, fmin(at.x, ppw_scene_size(scene).x - half - 2));
    if (at.x - half < *taken_px + LABEL_GAP)
        return false;
    ppw_scene_add_text(scene, at, 0.5, PPW_INK_FAINT, label);
    *taken_px = at.x + half;
    return true;
}

void ppw_axis_add_tick(ppw_scene *scene, struct ppw_point at, const char *label, double *taken_px)
{
    if (ppw_axis_add_label(scene, (struct ppw_point){ at.x, at.y + 14 }, label, taken_px))
        ppw_scene_add_rule(scene, at, (struct ppw_point){ at.x, at.y + 4 }, PPW_INK_FAINT);
}
