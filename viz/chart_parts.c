/* Axes, legends and labels. */
#include "viz/chart_parts.h"

#include "viz/cell_text.h"

#include <math.h>

#define LEGEND_MAX_LINES 3
#define LEGEND_KEY_WIDTH 20
#define LEGEND_GAP 16

static void choose_unit(struct ppw_axis *axis, enum ppw_type type)
{
    static const char *const times[] = { " ns", " µs", " ms", " s" };

    axis->unit = type == PPW_TYPE_RATIO ? "%" : "";
    axis->unit_size = type == PPW_TYPE_RATIO ? 0.01 : 1;
    if (type == PPW_TYPE_DURATION) {
        int thousands = (int)fmin(3, fmax(0, log10(axis->high) / 3));

        axis->unit = times[thousands];
        axis->unit_size = pow(1000, thousands);
    }
}

struct ppw_axis ppw_axis_linear(enum ppw_type type, double high, double steps)
{
    bool whole = type == PPW_TYPE_COUNT || type == PPW_TYPE_DURATION;
    double top = high > 0 ? high : 1;
    double rough = fmax(top / fmax(steps, 1), whole ? 1 : 0);
    double power = pow(10, floor(log10(rough))), digit = rough / power;
    struct ppw_axis axis = { .step = power * (digit > 5 ? 10 : digit > 2 ? 5 : digit > 1 ? 2 : 1) };

    axis.tick_count = 1 + (unsigned)fmax(1, ceil(top / axis.step - 1e-9));
    axis.high = ppw_axis_tick(&axis, axis.tick_count - 1);
    choose_unit(&axis, type);
    return axis;
}

struct ppw_axis ppw_axis_doubling(enum ppw_type type, double low, double high, double steps)
{
    struct ppw_axis axis = { .logarithmic = true, .low = exp2(floor(log2(low))) };
    double doublings = fmax(1, ceil(log2(high / axis.low)));
    double per_step = ceil(doublings / fmax(steps, 1));

    axis.step = exp2(per_step);
    axis.tick_count = 1 + (unsigned)ceil(doublings / per_step);
    axis.high = ppw_axis_tick(&axis, axis.tick_count - 1);
    choose_unit(&axis, type);
    return axis;
}

double ppw_axis_tick(const struct ppw_axis *axis, unsigned tick)
{
    return axis->logarithmic ? axis->low * pow(axis->step, tick) : axis->low + axis->step * tick;
}

double ppw_axis_place(const struct ppw_axis *axis, double value)
{
    double inside = fmin(axis->high, fmax(axis->low, value));
    double share = axis->logarithmic ? log(inside / axis->low) / log(axis->high / axis->low)
                                     : (inside - axis->low) / (axis->high - axis->low);

    return axis->from_px + share * (axis->to_px - axis->from_px);
}

char *ppw_axis_label(const struct ppw_axis *axis, double value)
{
    char number[G_ASCII_DTOSTR_BUF_SIZE];

    g_ascii_formatd(number, sizeof number, "%.8g", value / axis->unit_size);
    return g_strconcat(number, value == 0 ? "" : axis->unit, NULL);
}

bool ppw_chart_add_x_label(ppw_scene *scene, const struct ppw_axis *axis, double value, double y,
                           double *taken_px)
{
    g_autofree char *label = ppw_axis_label(axis, value);
    double x = ppw_axis_place(axis, value), half = ppw_scene_text_width(label) / 2;

    if (x - half < *taken_px + 6)
        return false;
    ppw_scene_add_text(scene, (struct ppw_point){ x, y }, 0.5, PPW_INK_FAINT, label);
    *taken_px = x + half;
    return true;
}

void ppw_chart_add_marker(ppw_scene *scene, struct ppw_point at, int marker, ppw_ink ink)
{
    static const struct {
        unsigned corners;
        double radius, turn;
    } polygons[] = {
        { 16, 4.2, 0 }, { 4, 5.4, 0.5 }, { 3, 5.8, 0 }, { 4, 5.4, 0 }, { 3, 5.8, 0.5 }
    };
    struct ppw_point points[16] = { { at.x - 7, at.y }, { at.x + 7, at.y } };

    if (marker == PPW_MARKER_DASH) {
        ppw_scene_add(scene, (struct ppw_shape){ PPW_SHAPE_LINE, ink, points, 2, .width = 1.2,
                                                 .dashed = true });
        return;
    }
    unsigned kind = marker % G_N_ELEMENTS(polygons), corners = polygons[kind].corners;

    for (unsigned i = 0; i < corners; i++) {
        double angle = 2 * G_PI * (i + polygons[kind].turn) / corners;

        points[i] = (struct ppw_point){ at.x + polygons[kind].radius * sin(angle),
                                        at.y - polygons[kind].radius * cos(angle) };
    }
    ppw_scene_add(scene, (struct ppw_shape){ PPW_SHAPE_AREA, ink, points, .point_count = corners });
}

double ppw_chart_add_heading(ppw_scene *scene, const char *title,
                             const struct ppw_legend_entry *entries, unsigned count, double width)
{
    struct ppw_point at = { PPW_CHART_MARGIN, PPW_CHART_MARGIN + PPW_CHART_LINE_HEIGHT / 3 };
    double right = width - PPW_CHART_MARGIN, rest_width = ppw_scene_text_width("and 000 more");
    unsigned lines = 1;

    ppw_scene_add(scene,
                  (struct ppw_shape){ PPW_SHAPE_TEXT, PPW_INK_TEXT, &at, 1, title, .bold = true });
    at.y += PPW_CHART_LINE_HEIGHT + 2;
    for (unsigned i = 0; i < count; i++) {
        g_autofree char *name = ppw_scene_fit(entries[i].name, 0.6 * width);
        double needed = LEGEND_KEY_WIDTH + ppw_scene_text_width(name);

        if (at.x + needed > right && lines < LEGEND_MAX_LINES) {
            at = (struct ppw_point){ PPW_CHART_MARGIN, at.y + PPW_CHART_LINE_HEIGHT };
            lines++;
        }
        if (lines == LEGEND_MAX_LINES &&
            at.x + needed + (i + 1 < count ? LEGEND_GAP + rest_width : 0) > right) {
            g_autofree char *rest = g_strdup_printf("and %u more", count - i);

            ppw_scene_add_text(scene, at, 0, PPW_INK_FAINT, rest);
            break;
        }
        ppw_chart_add_marker(scene, (struct ppw_point){ at.x + 7, at.y }, entries[i].marker,
                             entries[i].ink);
        ppw_scene_add_text(scene, (struct ppw_point){ at.x + LEGEND_KEY_WIDTH, at.y }, 0,
                           PPW_INK_TEXT, name);
        at.x += needed + LEGEND_GAP;
    }
    return at.y + PPW_CHART_LINE_HEIGHT;
}

char *ppw_chart_cell_text(const struct ppw_table *table, uint32_t row, uint32_t column)
{
    GString *text = g_string_new("");

    ppw_format_table_cell(text, table, row, column);
    return g_string_free(text, FALSE);
}
