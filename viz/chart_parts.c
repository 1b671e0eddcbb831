/* Titles, legends, fills and notes. */
#include "viz/chart_parts.h"

#include "viz/cell_text.h"

#include <math.h>

#define LEGEND_MAX_LINES 3
#define LEGEND_KEY_WIDTH 18
#define LEGEND_GAP 14
#define LEGEND_NAME_WIDTH 240
#define TOOLTIP_COLUMNS 600
#define RAMP_SEGMENTS 32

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

void ppw_chart_add_fill(ppw_scene *scene, struct ppw_point from, struct ppw_point to, ppw_ink ink,
                        unsigned stripes)
{
    ppw_scene_add_box(scene, from, to, ink);
    for (unsigned i = 1; i <= stripes && to.x - from.x >= 3 * stripes + 2; i++) {
        double x = floor(from.x + (to.x - from.x) * i / (stripes + 1));

        ppw_scene_add_box(scene, (struct ppw_point){ x, from.y }, (struct ppw_point){ x + 1, to.y },
                          ppw_ink_on(ink));
    }
}

static double inner_width(const ppw_scene *scene)
{
    return ppw_scene_size(scene).x - 2 * PPW_CHART_MARGIN;
}

double ppw_chart_add_title(ppw_scene *scene, const struct ppw_chart *chart,
                           const struct ppw_table *table)
{
    g_autofree char *title = ppw_chart_title(chart, table);
    g_autofree char *fitted = ppw_scene_fit(title, inner_width(scene) / PPW_SCENE_BOLD_WIDER);
    struct ppw_point at = { PPW_CHART_MARGIN, PPW_CHART_LINE_HEIGHT };

    ppw_scene_add(scene,
                  (struct ppw_shape){ PPW_SHAPE_TEXT, PPW_INK_TEXT, &at, 1, fitted, .bold = true });
    return at.y + PPW_CHART_MARGIN;
}

static void add_entry(ppw_scene *scene, struct ppw_point at, const struct ppw_legend_entry *entry,
                      const char *fitted)
{
    if (entry->marker == PPW_MARKER_SWATCH)
        ppw_chart_add_fill(scene, (struct ppw_point){ round(at.x), at.y - 6 },
                           (struct ppw_point){ round(at.x) + 12, at.y + 6 }, entry->ink,
                           entry->stripes);
    else
        ppw_chart_add_marker(scene, (struct ppw_point){ at.x + 7, at.y }, entry->marker,
                             entry->ink);
    at.x += LEGEND_KEY_WIDTH;
    ppw_scene_add_text(scene, at, 0, PPW_INK_TEXT, fitted);
    if (g_str_equal(fitted, entry->name))
        return;
    g_autoptr(GString) full = g_string_new("");

    ppw_format_name(full, entry->name, TOOLTIP_COLUMNS);
    ppw_scene_add_target(scene, (struct ppw_point){ at.x, at.y - 8 },
                         (struct ppw_point){ at.x + ppw_scene_text_width(fitted), at.y + 8 },
                         full->str);
}

double ppw_chart_add_legend(ppw_scene *scene, double top, const struct ppw_legend_entry *entries,
                            unsigned count)
{
    struct ppw_point at = { PPW_CHART_MARGIN, top + PPW_CHART_LINE_HEIGHT / 2 };
    double width = inner_width(scene), right = PPW_CHART_MARGIN + width;
    double rest_width = ppw_scene_text_width("and 0000 more");
    unsigned lines_left = (unsigned)CLAMP(ppw_scene_size(scene).y / 100, 1, LEGEND_MAX_LINES) - 1;
    /* The more names there are, the less room each gets. */
    double name_width = fmin(width / 2, count <= 2 ? INFINITY : LEGEND_NAME_WIDTH);

    if (count > 2)
        name_width = fmin(name_width, fmax(90, width / ceil(count / (lines_left + 1.0)) -
                                                   LEGEND_KEY_WIDTH - LEGEND_GAP));
    for (unsigned i = 0; i < count; i++) {
        g_autofree char *name = ppw_scene_fit(entries[i].name, name_width);
        double needed = LEGEND_KEY_WIDTH + ppw_scene_text_width(name);

        if (at.x + needed > right && lines_left) {
            at = (struct ppw_point){ PPW_CHART_MARGIN, at.y + PPW_CHART_LINE_HEIGHT };
            lines_left--;
        }
        if (!lines_left && at.x + needed + (i + 1 < count ? LEGEND_GAP + rest_width : 0) > right) {
            g_autofree char *rest = g_strdup_printf("and %u more", count - i);

            ppw_scene_add_text(scene, (struct ppw_point){ fmin(at.x, right - rest_width), at.y }, 0,
                               PPW_INK_FAINT, rest);
            break;
        }
        add_entry(scene, at, &entries[i], name);
        at.x += needed + LEGEND_GAP;
    }
    return count ? at.y + PPW_CHART_LINE_HEIGHT / 2 : top;
}

/* A new array of strings that are each at most `width` wide. */
static GPtrArray *break_lines(const char *text, double width)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) line = g_string_new("");

    ppw_format_text(line, text);
    g_auto(GStrv) words = g_strsplit(line->str, " ", -1);

    g_string_truncate(line, 0);
    for (char **word = words; *word; word++) {
        g_string_append_printf(line, "%s%s", line->len ? " " : "", *word);
        if (!word[1] || ppw_scene_text_width(line->str) + ppw_scene_text_width(" ") +
                                ppw_scene_text_width(word[1]) >
                            width) {
            g_ptr_array_add(lines, ppw_scene_fit(line->str, width));
            g_string_truncate(line, 0);
        }
    }
    return lines;
}

static double add_lines(ppw_scene *scene, struct ppw_point at, double align, const GPtrArray *lines)
{
    const double height = PPW_CHART_LINE_HEIGHT - 2;

    for (unsigned i = 0; i < lines->len; i++)
        ppw_scene_add_text(scene, (struct ppw_point){ at.x, at.y + (i + 0.5) * height }, align,
                           PPW_INK_FAINT, lines->pdata[i]);
    return at.y + lines->len * height;
}

double ppw_chart_add_note(ppw_scene *scene, double top, const char *text)
{
    g_autoptr(GPtrArray) lines = break_lines(text, inner_width(scene));

    return add_lines(scene, (struct ppw_point){ PPW_CHART_MARGIN, top }, 0, lines);
}

void ppw_chart_add_message(ppw_scene *scene, const char *text)
{
    g_autoptr(GPtrArray) lines = break_lines(text, inner_width(scene));
    struct ppw_point size = ppw_scene_size(scene);

    add_lines(scene, (struct ppw_point){ size.x / 2, size.y / 2 }, 0.5, lines);
}

void ppw_chart_add_ramp(ppw_scene *scene, struct ppw_point from, struct ppw_point to,
                        enum ppw_ramp ramp)
{
    double step = (to.x - from.x) / RAMP_SEGMENTS;

    for (int i = 0; i < RAMP_SEGMENTS; i++)
        ppw_scene_add_box(scene, (struct ppw_point){ from.x + i * step, from.y },
                          (struct ppw_point){ from.x + (i + 1) * step, to.y },
                          ppw_ink_ramp(ramp, i / (RAMP_SEGMENTS - 1.0)));
}

uint32_t ppw_chart_column(const struct ppw_table *table, const char *id)
{
    return id ? ppw_table_find_column(table, id) : PPW_NO_COLUMN;
}

double ppw_chart_number(const struct ppw_table *table, uint32_t row, uint32_t column)
{
    return column == PPW_NO_COLUMN ? NAN : ppw_cell_number(ppw_table_cell(table, row, column));
}

char *ppw_chart_cell_text(const struct ppw_table *table, uint32_t row, uint32_t column)
{
    GString *text = g_string_new("");

    ppw_format_table_cell(text, table, row, column);
    return g_string_free(text, FALSE);
}

char *ppw_chart_tooltip_name(const struct ppw_table *table, uint32_t row, uint32_t column)
{
    g_autofree char *full = ppw_chart_cell_text(table, row, column);
    GString *text = g_string_new("");

    ppw_format_name(text, full, TOOLTIP_COLUMNS);
    return g_string_free(text, FALSE);
}

const char *ppw_chart_value_name(const struct ppw_table *table, uint32_t column)
{
    const struct ppw_column *about = ppw_table_column(table, column);
    const struct ppw_cell *fact = ppw_table_fact(table, about->id);

    return fact && fact->type == PPW_TYPE_TEXT ? fact->text : about->title;
}

ppw_ink ppw_chart_name_ink(const struct ppw_table *table, uint32_t row, uint32_t column)
{
    const struct ppw_cell *cell = ppw_table_cell(table, row, column);

    return cell->type == PPW_TYPE_TEXT ? ppw_ink_name(cell->text) : PPW_INK_OTHER;
}
