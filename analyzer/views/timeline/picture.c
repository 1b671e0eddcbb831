/* The frame of a timeline's picture: axis, names, counter tracks, legend and what is selected. */
#include "analyzer/views/timeline/drawing.h"
#include "viz/cell_text.h"
#include "viz/chart_parts.h"

#include <math.h>

#define NAME_LINE_PX 14
#define KEY_PX 10
#define LEGEND_NAME_PX 170

const char *const ppw_layer_names[] = { "messages", "waits", "path", "classes", "calls", NULL };

static const char *const class_titles[PPW_CLASS_COUNT] = {
    "Compute", "Global sync", "Peer sync", "Outbound", "Inbound",
    "Lock",    "I/O",         "Memory",    "Recorder",
};

void ppw_drawing_add_tooltip(const struct ppw_drawing *drawing, struct ppw_point from,
                             struct ppw_point to, const char *format, ...)
{
    g_autoptr(GString) shown = g_string_new(NULL);
    va_list arguments;

    va_start(arguments, format);

    g_autofree char *text = g_strdup_vprintf(format, arguments);

    va_end(arguments);
    ppw_format_text_keeping(shown, text, "\n");
    ppw_scene_add_target(drawing->scene, from, to, shown->str);
}

static void add_veil(const struct ppw_drawing *drawing, struct ppw_point from, struct ppw_point to,
                     ppw_ink ink, double opacity)
{
    struct ppw_point corners[] = { from, to };

    if (from.x < to.x)
        ppw_scene_add(drawing->scene,
                      (struct ppw_shape){ PPW_SHAPE_BOX, ink, corners, 2, .opacity = opacity });
}

static void draw_axis(const struct ppw_drawing *drawing)
{
    const struct ppw_layout *layout = &drawing->layout;
    const struct ppw_sight *sight = &drawing->picture->sight;
    g_autofree char *widest = ppw_moment_text(sight->to_ns, 10 * layout->ns_per_px, sight->to_ns);
    double ticks = (layout->right - layout->left) / (ppw_scene_text_width(widest) + 30);
    static const struct ppw_column times = { "time_ns", "Time", PPW_TYPE_DURATION, false };
    double step = ppw_axis_linear(&times, 0, sight->to_ns - sight->from_ns, ticks).step;

    for (int64_t tick = (int64_t)ceil(sight->from_ns / step); (double)tick * step <= sight->to_ns;
         tick++) {
        double x = ppw_layout_x(layout, (double)tick * step);
        g_autofree char *label = ppw_moment_text((double)tick * step, step, sight->to_ns);

        ppw_scene_add_box(drawing->scene, PPW_AT(x, layout->top - 6),
                          PPW_AT(x + 1, layout->top - 2), PPW_INK_FAINT);
        if (x + ppw_scene_text_width(label) / 2 < sight->width)
            ppw_scene_add_text(drawing->scene, PPW_AT(x, layout->top - 14), 0.5, PPW_INK_FAINT,
                               label);
    }
}

static void draw_names(const struct ppw_drawing *drawing)
{
    const struct ppw_layout *layout = &drawing->layout;
    const struct ppw_mosaic_plan *plan = &layout->plan;
    uint32_t step = 1;

    while (step * layout->lane_px < (step == 1 ? NAME_LINE_PX : 2 * NAME_LINE_PX))
        step *= 2;
    for (uint32_t lane = plan->first_lane / step * step; lane < plan->first_lane + plan->lane_count;
         lane += step) {
        const struct ppw_lane *threads = &drawing->timeline->lanes[lane];
        double top = ppw_layout_y(layout, lane), bottom = top + ppw_layout_depth_px(layout);
        double y = MAX(top, layout->top) + layout->row_px / 2;
        g_autofree char *first =
            ppw_timeline_location_name(drawing->timeline, threads->locations[0], true);
        g_autofree char *name = g_strconcat(first, threads->count > 1 ? "+" : "", NULL);
        g_autofree char *fitted = ppw_scene_fit(name, layout->left - 10);

        if (y <= MAX(bottom, top + 1) && y + NAME_LINE_PX / 2.0 <= layout->bottom + 4)
            ppw_scene_add_text(drawing->scene, PPW_AT(layout->left - 8, y), 1, PPW_INK_TEXT,
                               fitted);
    }
}

static char *rate_text(double value, const struct ppw_counter *counter)
{
    static const char *const prefixes[] = { "", " k", " M", " G", " T", " P" };
    int thousands = (int)CLAMP(floor(log10(MAX(value, 1)) / 3), 0, 5);
    char number[G_ASCII_DTOSTR_BUF_SIZE];

    g_ascii_formatd(number, sizeof number, "%.3g", value / pow(1000, thousands));
    return g_strconcat(number, prefixes[thousands], counter->is_level ? "" : "/s", NULL);
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
static void draw_track(const struct ppw_drawing *drawing, uint32_t track)
{
    const struct ppw_layout *layout = &drawing->layout;
    const struct ppw_counter *counter =
        &drawing->timeline->records->counters[drawing->timeline->tracks[track]];
    int width = (int)(layout->right - layout->left);
    double top = layout->tracks_top + track * layout->track_px + 4;
    double bottom = top + layout->track_px - 6, most = 0;
    g_autofree double *values = g_new(double, width);

    for (int x = 0; x < width; x++) {
        double time_ns = ppw_layout_time(layout, layout->left + x + 0.5);
        const struct ppw_mosaic *mosaic = ppw_picture_mosaic_at(drawing->picture, time_ns);

        values[x] = mosaic ? mosaic->rates[track][ppw_mosaic_column(mosaic, time_ns)] : NAN;
        most = fmax(most, values[x]);
    }
    ppw_scene_add_box(drawing->scene, PPW_AT(layout->left, top), PPW_AT(layout->right, bottom),
                      PPW_INK_BAND);
    for (int x = 0, end; x < width && most > 0; x = end) {
        double height = round(values[x] / most * (bottom - top));

        for (end = x + 1; end < width && round(values[end] / most * (bottom - top)) == height;)
            end++;
        if (height >= 1)
            ppw_scene_add_box(drawing->scene, PPW_AT(layout->left + x, bottom - height),
                              PPW_AT(layout->left + end, bottom), ppw_ink_series(track));
        if (drawing->picture->layers & PPW_LAYER_TOOLTIPS && !isnan(height)) {
            g_autofree char *value = rate_text(values[x], counter);

            ppw_drawing_add_tooltip(drawing, PPW_AT(layout->left + x, top),
                                    PPW_AT(layout->left + end, bottom), "%s: %s%s%s%s",
                                    counter->name, value, *counter->unit ? " (" : "", counter->unit,
                                    *counter->unit ? ")" : "");
        }
    }

    g_autofree char *name = ppw_scene_fit(counter->name, layout->left - 10);
    g_autofree char *scale = rate_text(most, counter);

    ppw_scene_add_text(drawing->scene, PPW_AT(layout->left - 8, top + 7), 1, PPW_INK_TEXT, name);
    if (bottom - top >= 2 * NAME_LINE_PX && most > 0)
        ppw_scene_add_text(drawing->scene, PPW_AT(layout->left - 8, top + 7 + NAME_LINE_PX), 1,
                           PPW_INK_FAINT, scale);
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

/* Keys of overlays are thin, as they are. */
static void add_key(const struct ppw_drawing *drawing, double *x, ppw_ink ink, double height,
                    const char *name)
{
    g_autofree char *fitted = ppw_scene_fit(name, LEGEND_NAME_PX);
    double y = drawing->layout.legend_y, end = *x + KEY_PX + 5 + ppw_scene_text_width(fitted);

    if (end <= drawing->layout.right) {
        ppw_scene_add_box(drawing->scene, PPW_AT(*x, y - height / 2),
                          PPW_AT(*x + KEY_PX, y + height / 2), ink);
        ppw_scene_add_text(drawing->scene, PPW_AT(*x + KEY_PX + 5, y), 0, PPW_INK_TEXT, fitted);
    }
    *x = end + 14;
}

static void draw_legend(const struct ppw_drawing *drawing)
{
    const struct ppw_picture *picture = drawing->picture;
    const struct ppw_ties *ties = picture->ties;
    const struct ppw_mosaic *mosaic =
        ppw_picture_mosaic_at(picture, (picture->sight.from_ns + picture->sight.to_ns) / 2);
    double x = drawing->layout.left;
    unsigned classes = 0;

    if (ties && picture->layers & PPW_LAYER_WAITS && ties->waits->len &&
        drawing->layout.lane_px >= 3)
        add_key(drawing, &x, PPW_INK_ALERT, 3, "Waiting");
    if (ties && picture->layers & PPW_LAYER_PATH && ties->path)
        add_key(drawing, &x, PPW_INK_ACCENT, 3, "Critical path");
    for (uint32_t i = 0; mosaic && i < mosaic->leader_count; i++) {
        const struct ppw_region *region =
            ppw_timeline_region(drawing->timeline, mosaic->leaders[i]);

        if (!(picture->layers & PPW_LAYER_CLASSES))
            add_key(drawing, &x, ppw_drawing_ink(drawing, mosaic->leaders[i]), KEY_PX,
                    region->name);
        else if (!(classes & 1u << region->class))
            add_key(drawing, &x, ppw_ink_class(region->class), KEY_PX, class_titles[region->class]);
        classes |= 1u << region->class;
    }
}

static double overview_x(const struct ppw_drawing *drawing, double time_ns)
{
    struct ppw_stretch span = drawing->timeline->span;
    const struct ppw_layout *layout = &drawing->layout;

    return layout->left + (time_ns - (double)span.from_ns) / (double)(span.to_ns - span.from_ns) *
                              (layout->right - layout->left);
}

static void frame_overview(const struct ppw_drawing *drawing)
{
    const struct ppw_picture *picture = drawing->picture;
    const struct ppw_layout *layout = &drawing->layout;
    double top = layout->overview_top, bottom = layout->overview_bottom;
    double left = overview_x(drawing, picture->sight.from_ns);
    double right = overview_x(drawing, picture->sight.to_ns);

    ppw_scene_add_text(drawing->scene, PPW_AT(layout->left - 8, (top + bottom) / 2), 1,
                       PPW_INK_FAINT, "Whole run");
    add_veil(drawing, PPW_AT(layout->left, top), PPW_AT(left, bottom), PPW_INK_PAPER, 0.55);
    add_veil(drawing, PPW_AT(right, top), PPW_AT(layout->right, bottom), PPW_INK_PAPER, 0.55);
    if (picture->range.from_ns < picture->range.to_ns)
        ppw_scene_add_box(
            drawing->scene, PPW_AT(overview_x(drawing, (double)picture->range.from_ns), top - 5),
            PPW_AT(overview_x(drawing, (double)picture->range.to_ns), top - 2), PPW_INK_ACCENT);
    ppw_scene_add_outline(drawing->scene, PPW_AT(left - 1, top - 1), PPW_AT(right + 1, bottom + 1),
                          PPW_INK_TEXT, 1);
}

static double clamped_x(const struct ppw_layout *layout, int64_t time_ns)
{
    return CLAMP(ppw_layout_x(layout, (double)time_ns), layout->left - 4, layout->right + 4);
}

static void draw_selection(const struct ppw_drawing *drawing)
{
    const struct ppw_layout *layout = &drawing->layout;
    const struct ppw_call_place *call = &drawing->picture->chosen;
    struct ppw_stretch range = drawing->picture->range;

    if (range.from_ns < range.to_ns) {
        struct ppw_point from = { clamped_x(layout, range.from_ns), layout->top - 3 };
        struct ppw_point to = { clamped_x(layout, range.to_ns), layout->tracks_top };

        add_veil(drawing, PPW_AT(layout->left, from.y), PPW_AT(from.x, to.y), PPW_INK_PAPER, 0.5);
        add_veil(drawing, PPW_AT(to.x, from.y), PPW_AT(layout->right, to.y), PPW_INK_PAPER, 0.5);
        ppw_scene_add_outline(drawing->scene, PPW_AT(from.x - 1, from.y), PPW_AT(to.x + 1, to.y),
                              PPW_INK_ACCENT, 1);
    }
    if (call->location != PPW_NO_ID && drawing->timeline->lane_of[call->location] != PPW_NO_ID) {
        double top = ppw_layout_y(layout, drawing->timeline->lane_of[call->location]);
        double height = call->depth ? layout->row_px : ppw_layout_depth_px(layout);

        top += call->depth ? (MIN(call->depth, layout->rows) - 1) * layout->row_px : 0;
        if (top < layout->bottom && top + height > layout->top)
            ppw_scene_add_outline(
                drawing->scene, PPW_AT(clamped_x(layout, call->time.from_ns) - 2, top - 2),
                PPW_AT(clamped_x(layout, call->time.to_ns) + 2, top + height + 1), PPW_INK_TEXT, 2);
    }
}

void ppw_picture_draw(ppw_scene *scene, const struct ppw_picture *picture)
{
    struct ppw_drawing drawing = { scene, picture, picture->timeline,
                                   ppw_timeline_layout(picture->timeline, &picture->sight) };
    const struct ppw_layout *layout = &drawing.layout;

    if (picture->sight.has_overview) {
        ppw_draw_overview(&drawing);
        frame_overview(&drawing);
    }
    draw_axis(&drawing);
    draw_names(&drawing);
    ppw_scene_clip(scene, PPW_AT(layout->left, layout->top), PPW_AT(layout->right, layout->bottom));
    ppw_draw_calls(&drawing);
    ppw_scene_clip(scene, PPW_AT(layout->left, layout->top - 3),
                   PPW_AT(layout->right, layout->bottom));
    ppw_draw_overlays(&drawing);
    draw_selection(&drawing);
    ppw_scene_unclip(scene);
    for (uint32_t track = 0; track < picture->timeline->track_count; track++)
        draw_track(&drawing, track);
    draw_legend(&drawing);
    ppw_scene_set_plot(scene, PPW_AT(layout->left, layout->top),
                       PPW_AT(layout->right, layout->bottom));
}
