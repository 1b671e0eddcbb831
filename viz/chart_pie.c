/* The pie chart: a ring of the largest shares, and a legend that lists their values. */
#include "viz/chart_data.h"

#include <math.h>

#define USUAL_SLICES 10
#define HOLE 0.55 /* of the radius */
#define LARGEST_RADIUS 170.0
#define ENTRY_HEIGHT 20.0
#define SHARE_WIDTH 52.0
#define VALUE_WIDTH 76.0
#define LEGEND_WIDTH 520.0
#define ARC_POINTS 96 /* of a full circle */

struct slice {
    char *name;
    ppw_ink ink;
    struct ppw_datum sum;
};

struct plot {
    ppw_scene *scene;
    const struct ppw_column *unit;
    double total;
    struct ppw_point centre;
    double radius;
    struct ppw_point entry; /* where the legend's next line starts */
    double entry_width;
};

static void clear_slice(void *slice)
{
    g_free(((struct slice *)slice)->name);
}

static int by_value(const void *left, const void *right)
{
    double a = ((const struct slice *)left)->sum.value,
           b = ((const struct slice *)right)->sum.value;

    return (a < b) - (a > b);
}

/* A new array of struct slice, largest first. */
static GArray *slices_of(const ppw_chart_data *data)
{
    GArray *slices = g_array_new(FALSE, FALSE, sizeof(struct slice));

    g_array_set_clear_func(slices, clear_slice);
    for (unsigned i = 0; i < data->data->len; i++) {
        const struct ppw_datum *datum = ppw_datum_at(data, i);
        const struct ppw_legend_entry *look = &ppw_series_at(data, datum->series)->look;
        struct slice slice = { .ink = look->ink, .sum = *datum };

        if (!(datum->value > 0))
            continue;
        slice.name = data->chart->x ? ppw_place_label(data, datum->place) : g_strdup(look->name);
        if (data->chart->x)
            slice.ink = data->chart->colours == PPW_COLOUR_NAME
                            ? ppw_chart_name_ink(data->table, ppw_place_row(data, datum->place),
                                                 data->x_column)
                            : ppw_ink_series(datum->place);
        g_array_append_val(slices, slice);
    }
    g_array_sort(slices, by_value);
    return slices;
}

static void fold_past(GArray *slices, unsigned most)
{
    struct slice rest = { .ink = PPW_INK_OTHER, .sum.row = PPW_NO_ROW };

    if (slices->len <= most + 1)
        return;
    for (unsigned i = most; i < slices->len; i++) {
        rest.sum.value += g_array_index(slices, struct slice, i).sum.value;
        rest.sum.marks |= g_array_index(slices, struct slice, i).sum.marks;
    }
    rest.name = g_strdup_printf("%u others", slices->len - most);
    g_array_set_size(slices, most);
    g_array_append_val(slices, rest);
}

/* `turn` runs clockwise from 0 at the top to 1. */
static struct ppw_point on_ring(const struct plot *plot, double turn, double radius)
{
    return (struct ppw_point){ plot->centre.x + radius * plot->radius * sin(2 * G_PI * turn),
                               plot->centre.y - radius * plot->radius * cos(2 * G_PI * turn) };
}

static void add_sector(const struct plot *plot, const struct slice *slice, double start,
                       const char *tooltip, bool selected)
{
    struct ppw_point points[2 * (ARC_POINTS + 2)];
    double share = slice->sum.value / plot->total;
    unsigned count = 2 + (unsigned)(fmin(share, 1) * ARC_POINTS);
    g_autofree char *label = g_strdup_printf("%.0f%%", 100 * share);

    for (unsigned i = 0; i < count; i++) {
        double turn = start + share * i / (count - 1);

        points[i] = on_ring(plot, turn, selected ? 1.05 : 1);
        points[2 * count - 1 - i] = on_ring(plot, turn, HOLE);
    }
    ppw_scene_add(plot->scene, (struct ppw_shape){ PPW_SHAPE_AREA, slice->ink, points,
                                                   .point_count = 2 * count });
    ppw_scene_add(plot->scene, (struct ppw_shape){ PPW_SHAPE_TARGET, 0, points, 2 * count, tooltip,
                                                   .link = slice->sum.row });
    if (share * plot->radius > 7 && (1 - HOLE) * plot->radius > ppw_scene_text_width(label) + 2)
        ppw_scene_add_text(plot->scene, on_ring(plot, start + share / 2, (1 + HOLE) / 2), 0.5,
                           ppw_ink_on(slice->ink), label);
}

static void add_slice(struct plot *plot, const struct slice *slice, double start, bool selected)
{
    static const struct ppw_column ratio = { "share", "Share", PPW_TYPE_RATIO, false };
    g_autofree char *value = ppw_value_text(plot->unit, slice->sum.value, slice->sum.marks);
    g_autofree char *share = ppw_value_text(&ratio, slice->sum.value / plot->total, 0);
    g_autofree char *tooltip = g_strdup_printf("%s: %s (%s)", slice->name, value, share);
    struct ppw_point at = { round(plot->entry.x), round(plot->entry.y + ENTRY_HEIGHT / 2) };
    double right = at.x + plot->entry_width;
    double numbers = SHARE_WIDTH + (plot->entry_width > 280 ? VALUE_WIDTH : 0);
    g_autofree char *name = ppw_scene_fit(slice->name, plot->entry_width - numbers - 18);

    add_sector(plot, slice, start, tooltip, selected);
    ppw_scene_add_box(plot->scene, (struct ppw_point){ at.x, at.y - 6 },
                      (struct ppw_point){ at.x + 12, at.y + 6 }, slice->ink);
    ppw_scene_add_text(plot->scene, (struct ppw_point){ at.x + 18, at.y }, 0,
                       selected ? PPW_INK_ACCENT : PPW_INK_TEXT, name);
    if (numbers > SHARE_WIDTH)
        ppw_scene_add_text(plot->scene, (struct ppw_point){ right - SHARE_WIDTH, at.y }, 1,
                           PPW_INK_FAINT, value);
    ppw_scene_add_text(plot->scene, (struct ppw_point){ right, at.y }, 1, PPW_INK_TEXT, share);
    ppw_scene_add_link(plot->scene, plot->entry,
                       (struct ppw_point){ right, plot->entry.y + ENTRY_HEIGHT }, tooltip,
                       slice->sum.row);
    plot->entry.y += ENTRY_HEIGHT;
}

/* The legend stands beside the ring, or below it in a tall frame. Folds what it has no room for. */
static void arrange(struct plot *plot, GArray *slices, unsigned most, double top,
                    struct ppw_point size)
{
    double width = size.x - 2 * PPW_CHART_MARGIN, height = fmax(1, size.y - top - PPW_CHART_MARGIN);
    bool below = width < 420 && height > 0.8 * width;
    double names = 0;

    fold_past(slices, (unsigned)CLAMP((below ? 0.62 : 1) * height / ENTRY_HEIGHT - 1, 1, most));
    for (unsigned i = 0; i < slices->len; i++)
        names = fmax(names, ppw_scene_text_width(g_array_index(slices, struct slice, i).name));
    double entries = slices->len * ENTRY_HEIGHT;

    plot->radius = fmin(LARGEST_RADIUS, below ? fmin(width, height - entries - 8) / 2.1
                                              : fmin(height / 2.1, 0.19 * width));
    double ring = 2.1 * plot->radius;

    plot->entry_width =
        below ? width
              : fmin(width - ring - 20,
                     CLAMP(names + 30 + SHARE_WIDTH + VALUE_WIDTH, 290, LEGEND_WIDTH));
    double left = (size.x - (below ? ring : ring + 20 + plot->entry_width)) / 2;

    plot->centre = (struct ppw_point){ left + ring / 2, top + (below ? ring : height) / 2 };
    plot->entry = below ? (struct ppw_point){ PPW_CHART_MARGIN, top + ring + 8 }
                        : (struct ppw_point){ left + ring + 20, plot->centre.y - entries / 2 };
}

void ppw_chart_pie(ppw_scene *scene, const struct ppw_chart *chart,
                   const struct ppw_chart_frame *frame)
{
    g_autoptr(ppw_chart_data) data = ppw_chart_data_new(chart, frame, true);
    g_autoptr(GArray) slices = slices_of(data);
    struct plot plot = { scene, .unit = data->unit };
    double top = ppw_chart_add_title(scene, chart, frame->table), start = 0;

    if (!slices->len) {
        ppw_chart_add_message(scene, "Nothing to draw");
        return;
    }
    arrange(&plot, slices, chart->most ? chart->most : USUAL_SLICES, top, ppw_scene_size(scene));
    for (unsigned i = 0; i < slices->len; i++)
        plot.total += g_array_index(slices, struct slice, i).sum.value;
    for (unsigned i = 0; i < slices->len; i++) {
        const struct slice *slice = &g_array_index(slices, struct slice, i);

        add_slice(&plot, slice, start,
                  chart->x && frame->selected != PPW_NO_ROW && slice->sum.row == frame->selected);
        start += slice->sum.value / plot.total;
    }
    /* Gaps keep neighbours apart whatever their colours. */
    for (unsigned i = slices->len; slices->len > 1 && i--;) {
        struct ppw_point ends[] = { on_ring(&plot, start, HOLE), on_ring(&plot, start, 1.01) };

        ppw_scene_add(scene,
                      (struct ppw_shape){ PPW_SHAPE_LINE, PPW_INK_PAPER, ends, 2, .width = 1.2 });
        start -= g_array_index(slices, struct slice, i).sum.value / plot.total;
    }
    g_autofree char *total = ppw_value_text(plot.unit, plot.total, 0);

    if (ppw_scene_text_width(total) < 1.8 * HOLE * plot.radius)
        ppw_scene_add_text(scene, plot.centre, 0.5, PPW_INK_TEXT, total);
}
