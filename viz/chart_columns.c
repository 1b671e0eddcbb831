/* Upright bars: over a list of places, or as a histogram over a logarithmic axis. */
#include "viz/chart_data.h"

#include <math.h>

#define NARROWEST_SLOT 3.0
#define WIDEST_BAR 72.0
#define SLANT 35.0          /* degrees, of labels that do not fit upright */
#define SLANTED_WIDTH 130.0 /* of such a label, at most */

struct plot {
    ppw_scene *scene;
    const struct ppw_chart_frame *frame;
    const struct ppw_chart *chart;
    const ppw_chart_data *data;
    unsigned *starts; /* of each place's data, and the end of the last */
    struct ppw_axis y;
    double left, right;
    double mean; /* to mark, or NAN */
};

struct slot {
    unsigned place;
    double left, right;
};

/* The height of a place: its stack's, or its largest value's. */
static double height_of(const struct plot *plot, unsigned place, bool stacked)
{
    double height = 0;

    for (unsigned i = plot->starts[place]; i < plot->starts[place + 1]; i++) {
        double value = fmax(0, ppw_datum_at(plot->data, i)->value);

        height = stacked ? height + value : fmax(height, value);
    }
    return height;
}

static unsigned *index_places(const ppw_chart_data *data)
{
    unsigned *starts = g_new0(unsigned, data->places->len + 1);

    for (unsigned i = 0; i < data->data->len; i++)
        starts[ppw_datum_at(data, i)->place + 1]++;
    for (unsigned place = 0; place < data->places->len; place++)
        starts[place + 1] += starts[place];
    return starts;
}

/* A new array of each series' mean over the places. */
static double *means_of(const ppw_chart_data *data)
{
    double *means = g_new0(double, data->series->len);

    for (unsigned i = 0; i < data->data->len; i++)
        means[ppw_datum_at(data, i)->series] += ppw_datum_at(data, i)->value / data->places->len;
    return means;
}

/* Of neighbours that share a bar, the farthest from the mean. Their own mean would hide one slow
 * node among thousands. */
static unsigned most_unusual(const struct plot *plot, const double *means, unsigned first,
                             unsigned count)
{
    unsigned chosen = first;
    double farthest = -INFINITY;

    for (unsigned place = first; place < first + count; place++) {
        double distance = 0; /* less that of a place without values */

        for (unsigned i = plot->starts[place]; i < plot->starts[place + 1]; i++) {
            const struct ppw_datum *datum = ppw_datum_at(plot->data, i);

            distance += fabs(datum->value - means[datum->series]) - fabs(means[datum->series]);
        }
        if (distance > farthest) {
            farthest = distance;
            chosen = place;
        }
    }
    return chosen;
}

static char *name_place(const ppw_chart_data *data, unsigned place)
{
    const struct ppw_column *x = ppw_table_column(data->table, data->x_column);
    g_autofree char *label = ppw_place_label(data, place);

    return x->type == PPW_TYPE_TEXT && !x->hidden ? g_steal_pointer(&label)
                                                  : g_strdup_printf("%s %s", x->title, label);
}

static void add_bar(const struct plot *plot, struct ppw_point from, struct ppw_point to,
                    const struct ppw_legend_entry *look, uint32_t row, const char *tooltip)
{
    ppw_chart_add_fill(plot->scene, from, to, look->ink, look->stripes);
    if (row != PPW_NO_ROW && row == plot->frame->selected && to.x - from.x > 4)
        ppw_scene_add_outline(plot->scene, from, to, PPW_INK_TEXT, 1);
    if (!plot->chart->stacked)
        from.y = plot->y.to_px; /* a short bar must still be easy to point at */
    ppw_scene_add_link(plot->scene, from, to, tooltip, row);
}

static void add_slot(const struct plot *plot, const struct slot *slot)
{
    const ppw_chart_data *data = plot->data;
    bool stacked = plot->chart->stacked;
    g_autofree char *name = name_place(data, slot->place);
    double sum = height_of(plot, slot->place, true), stack = 0;
    double step = stacked ? 0 : (slot->right - slot->left) / data->series->len;

    for (unsigned i = plot->starts[slot->place]; i < plot->starts[slot->place + 1]; i++) {
        const struct ppw_datum *datum = ppw_datum_at(data, i);
        const struct ppw_legend_entry *look = &ppw_series_at(data, datum->series)->look;
        double value = plot->chart->shares ? datum->value / sum : datum->value;
        struct ppw_point from = { slot->left + datum->series * step,
                                  ppw_axis_place(&plot->y, stack + fmax(0, value)) };
        struct ppw_point to = { stacked ? slot->right
                                        : from.x + step - (step > 5 && data->series->len > 1),
                                ppw_axis_place(&plot->y, stack + fmin(0, value)) };

        if (!islessgreater(value, 0))
            continue;
        if (stacked)
            stack += fmax(0, value);
        if (to.y - from.y < 0.3 && stacked && to.y < plot->y.from_px - 0.3)
            continue;
        g_autofree char *text = ppw_value_text(data->unit, datum->value, datum->marks);
        g_autoptr(GString) tooltip = g_string_new("");

        g_string_printf(tooltip, "%s: %s %s", name, look->name, text);
        if (stacked && data->series->len > 1)
            g_string_append_printf(tooltip, " (%.0f%%)", 100 * datum->value / sum);
        from.y = fmin(from.y, to.y - 1);
        add_bar(plot, from, to, look, datum->row, tooltip->str);
    }
}

/* Adds the title, legend and vertical axis, leaving `foot` below. False if there are no data. */
static bool begin(struct plot *plot, double foot)
{
    static const struct ppw_column shares = { "share", "Share", PPW_TYPE_RATIO, false };
    const ppw_chart_data *data = plot->data;
    double top = ppw_chart_add_title(plot->scene, plot->chart, data->table);
    double low = 0, high = 0, mean = 0;

    if (!data->data->len) {
        ppw_chart_add_message(plot->scene, "Nothing to draw");
        return false;
    }
    for (unsigned i = 0; i < data->data->len; i++)
        low = fmin(low, ppw_datum_at(data, i)->value);
    for (unsigned place = 0; place < data->places->len; place++) {
        high = fmax(high, height_of(plot, place, plot->chart->stacked));
        mean += height_of(plot, place, true) / data->places->len;
    }
    g_autofree char *mean_text = ppw_value_text(data->unit, mean, 0);
    g_autofree char *mean_label = g_strconcat("Mean ", mean_text, NULL);
    bool has_mean = plot->chart->mean && data->series->len == 1 && data->places->len > 1;
    double bottom = plot->frame->height - foot;

    top = PPW_CHART_MARGIN +
          ppw_chart_data_add_legend(plot->scene, data, top, has_mean ? mean_label : NULL);
    double steps = fmax(3, (bottom - top) / 36);

    plot->y = plot->chart->shares ? ppw_axis_linear(&shares, 0, 1, steps)
                                  : ppw_axis_linear(data->unit, low, high, steps);
    plot->y.from_px = bottom;
    plot->y.to_px = fmin(top, bottom - 1);
    plot->right = plot->frame->width - PPW_CHART_MARGIN;
    plot->left = ppw_axis_add_vertical(plot->scene, &plot->y, plot->right);
    plot->mean = has_mean ? mean : NAN;
    ppw_scene_set_plot(plot->scene, (struct ppw_point){ plot->left, plot->y.to_px },
                       (struct ppw_point){ plot->right, bottom });
    return true;
}

static void add_caption(const struct plot *plot, const char *text)
{
    g_autofree char *fitted = ppw_scene_fit(text, plot->right - plot->left);

    ppw_scene_add_text(plot->scene,
                       (struct ppw_point){ (plot->left + plot->right) / 2, plot->y.from_px + 30 },
                       0.5, PPW_INK_FAINT, fitted);
}

static double widest_label(const ppw_chart_data *data)
{
    double widest = 0;

    for (unsigned place = 0; place < data->places->len; place++) {
        g_autofree char *label = ppw_place_label(data, place);

        widest = fmax(widest, ppw_scene_text_width(label));
    }
    return widest;
}

/* Numbers are thinned to every 2nd, 4th and so on. `slanted` is the room of a name, or 0. */
static void add_labels(const struct plot *plot, double origin, double pitch, double widest,
                       double slanted)
{
    double needed = slanted ? 2 * PPW_SCENE_FONT_PX : widest + 8, taken_px = -INFINITY;
    unsigned stride = (unsigned)exp2(fmax(0, ceil(log2(needed / pitch))));

    for (unsigned place = 0; place < plot->data->places->len; place += stride) {
        struct ppw_point at = { origin + (place + 0.5) * pitch, plot->y.from_px + 12 };
        double room = fmin(slanted, (at.x - 2) / cos(SLANT * G_PI / 180));

        if (at.x < plot->left || at.x > plot->right)
            continue;
        g_autofree char *label = ppw_place_label(plot->data, place);
        g_autofree char *fitted = ppw_scene_fit(label, slanted ? room : widest);

        if (slanted)
            ppw_scene_add(plot->scene, (struct ppw_shape){ PPW_SHAPE_TEXT, PPW_INK_FAINT, &at, 1,
                                                           fitted, .align = 1, .angle = -SLANT });
        else
            ppw_axis_add_label(plot->scene, at, fitted, &taken_px);
    }
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
static void add_slots(const struct plot *plot, double origin, double pitch, unsigned fold)
{
    unsigned count = plot->data->places->len;
    g_autofree double *means = means_of(plot->data);
    double widest = WIDEST_BAR * (plot->chart->stacked ? 1 : plot->data->series->len);

    ppw_scene_clip(plot->scene, (struct ppw_point){ plot->left, 0 },
                   (struct ppw_point){ plot->right, plot->frame->height });
    for (unsigned first = 0; first < count; first += fold) {
        unsigned folded = MIN(fold, count - first);
        struct slot slot = { most_unusual(plot, means, first, folded),
                             .left = origin + first * pitch };
        double room = folded * pitch;
        double gap = room < 6 ? 0 : fmax(0.1 * room, (room - widest) / 2);

        slot.right = fmin(plot->right, slot.left + room - gap);
        slot.left = fmax(plot->left, slot.left + gap);
        if (slot.left < slot.right)
            add_slot(plot, &slot);
    }
    ppw_scene_unclip(plot->scene);
}

void ppw_chart_columns(ppw_scene *scene, const struct ppw_chart *chart,
                       const struct ppw_chart_frame *frame)
{
    g_autoptr(ppw_chart_data) data = ppw_chart_data_new(chart, frame, true);
    g_autofree unsigned *starts = index_places(data);
    struct plot plot = { scene, frame, chart, data, .starts = starts };
    const struct ppw_column *x = ppw_table_column(data->table, data->x_column);
    double shown = data->places->len * (frame->to.x - frame->from.x);
    double widest = widest_label(data), upright = (frame->width - 90) / fmax(1, shown) - 8,
           slanted = 0;

    if (widest > fmax(upright, SLANTED_WIDTH / 2) && upright < SLANTED_WIDTH)
        slanted = fmin(widest, fmin(SLANTED_WIDTH, frame->height / 3));
    if (!begin(&plot, slanted ? 24 + slanted * sin(SLANT * G_PI / 180) : 42))
        return;
    double pitch = (plot.right - plot.left) / shown;
    double origin = plot.left - frame->from.x * data->places->len * pitch;
    unsigned fold = (unsigned)exp2(fmax(0, ceil(log2(NARROWEST_SLOT / pitch))));
    g_autofree char *caption =
        fold == 1 ? g_strdup(x->title)
                  : g_strdup_printf("%s (of each %u, the most unusual)", x->title, fold);

    add_slots(&plot, origin, pitch, fold);
    add_labels(&plot, origin, pitch, fmin(widest, fmax(upright, SLANTED_WIDTH / 2)), slanted);
    if (!slanted && (x->type != PPW_TYPE_TEXT || x->hidden || fold > 1))
        add_caption(&plot, caption);
    if (!isnan(plot.mean)) {
        double y = ppw_axis_place(&plot.y, plot.mean);
        struct ppw_point ends[] = { { plot.left, y }, { plot.right, y } };

        ppw_scene_add(scene, (struct ppw_shape){ PPW_SHAPE_LINE, PPW_INK_TEXT, ends, 2,
                                                 .width = 1.2, .dashed = true });
    }
}

/* An edge of a bin on the histogram's axis. Zero, which has no logarithm, lies just below 1. */
static double edge_of(const ppw_chart_data *data, unsigned place, const char *id)
{
    uint32_t column = ppw_chart_column(data->table, id);
    double value = ppw_chart_number(data->table, ppw_place_row(data, place), column);

    return fmax(0.5, value + (id == data->chart->high));
}

/* Ticks at powers of two for bytes, and else at the finest round numbers that have room. */
static void add_histogram_ticks(const struct plot *plot, const struct ppw_axis *x)
{
    static const double finest[] = { 1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 0 },
                        fine[] = { 1, 2, 5, 0 }, plain[] = { 1, 0 };
    double base = ppw_counts_bytes(x->column) ? 2 : 10, taken_px = -INFINITY;
    double pitch = (x->to_px - x->from_px) * log(base) / log(x->high / x->low);
    const double *digits = base == 2 || pitch < 190 ? plain : pitch < 760 ? fine : finest;
    int stride = pitch >= 56 ? 1 : pitch >= 28 ? 2 : base == 2 ? 5 : 3;

    if (x->low < 1)
        ppw_axis_add_label(plot->scene, (struct ppw_point){ x->from_px, plot->y.from_px + 14 }, "0",
                           &taken_px);
    for (int power = 0; pow(base, power) <= x->high; power += stride)
        for (const double *digit = digits; *digit; digit++) {
            double value = round(*digit * pow(base, power));
            struct ppw_point at = { ppw_axis_place(x, value), plot->y.from_px };
            g_autofree char *label = ppw_axis_label(x, value);

            if (value >= x->low && value <= x->high)
                ppw_axis_add_tick(plot->scene, at, label, &taken_px);
        }
}

void ppw_chart_histogram(ppw_scene *scene, const struct ppw_chart *chart,
                         const struct ppw_chart_frame *frame)
{
    g_autoptr(ppw_chart_data) data = ppw_chart_data_new(chart, frame, true);
    g_autofree unsigned *starts = index_places(data);
    struct plot plot = { scene, frame, chart, data, .starts = starts };
    struct ppw_axis x = { .low = INFINITY, .logarithmic = true };

    if (!begin(&plot, 42))
        return;
    for (unsigned place = 0; place < data->places->len; place++) {
        x.low = fmin(x.low, edge_of(data, place, chart->low));
        x.high = fmax(x.high, edge_of(data, place, chart->high));
    }
    x.column = ppw_table_column(data->table, ppw_chart_column(data->table, chart->low));

    /* A few bins must not fill the width. */
    double margin = sqrt(fmax(1, (ppw_counts_bytes(x.column) ? 512 : 10) * x.low / x.high));

    x.low = fmax(fmin(x.low, 1), x.low / margin);
    x.high *= margin;
    x.from_px = plot.left + 4;
    x.to_px = plot.right - PPW_CHART_MARGIN;
    for (unsigned place = 0; place < data->places->len; place++)
        add_slot(&plot,
                 &(struct slot){ place, ppw_axis_place(&x, edge_of(data, place, chart->low)) + 1,
                                 ppw_axis_place(&x, edge_of(data, place, chart->high)) });
    add_histogram_ticks(&plot, &x);

    g_autofree char *caption =
        g_strconcat(ppw_table_column(data->table, data->x_column)->title, " (log scale)", NULL);

    add_caption(&plot, caption);
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
