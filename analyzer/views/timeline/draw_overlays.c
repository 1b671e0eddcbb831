/* What lies over the calls: losses, marks, waits, the critical path and messages. */
#include "analyzer/views/timeline/drawing.h"
#include "viz/cell_text.h"

#include <math.h>

#define MAX_SHAPES 1200 /* of each kind, which keeps a frame short */
#define ARROWS_OF_MANY 60
#define MARK_PX 5.0
#define NAMED_LANE_PX 14

static bool is_in_view(const struct ppw_drawing *drawing, uint32_t location)
{
    const struct ppw_mosaic_plan *plan = &drawing->layout.plan;

    return drawing->timeline->lane_of[location] - plan->first_lane < plan->lane_count;
}

static double top_of(const struct ppw_drawing *drawing, uint32_t location)
{
    return ppw_layout_y(&drawing->layout, drawing->timeline->lane_of[location]);
}

/* Painters lose their way at coordinates in the millions. */
static double x_of(const struct ppw_drawing *drawing, int64_t time_ns)
{
    const struct ppw_layout *layout = &drawing->layout;

    return CLAMP(ppw_layout_x(layout, (double)time_ns), layout->left - 20, layout->right + 20);
}

static bool is_off(const struct ppw_drawing *drawing, double left, double right)
{
    return right < drawing->layout.left || left > drawing->layout.right;
}

static bool has_tooltips(const struct ppw_drawing *drawing)
{
    return drawing->picture->layers & PPW_LAYER_TOOLTIPS;
}

static char *moment_of(const struct ppw_drawing *drawing, int64_t time_ns)
{
    return ppw_moment_text((double)time_ns, drawing->layout.ns_per_px,
                           drawing->picture->sight.to_ns);
}

static void draw_loss(const struct ppw_drawing *drawing, const struct ppw_item *loss)
{
    struct ppw_point from = { x_of(drawing, loss->time.from_ns), top_of(drawing, loss->location) };
    struct ppw_point to = { MAX(x_of(drawing, loss->time.to_ns), from.x + 2),
                            from.y + MAX(ppw_layout_depth_px(&drawing->layout), 1) };
    ppw_ink pale = ppw_ink_faded(PPW_INK_ALERT);

    ppw_scene_add_box(drawing->scene, from, to, pale);
    if (to.y - from.y >= 4)
        ppw_scene_add_outline(drawing->scene, from, to, PPW_INK_ALERT, 1);
    ppw_scene_add_label(drawing->scene, PPW_AT(MAX(from.x, drawing->layout.left), from.y), to, pale,
                        "Not recorded");
    if (has_tooltips(drawing))
        ppw_drawing_add_tooltip(drawing, PPW_AT(from.x - 2, from.y), PPW_AT(to.x + 2, to.y),
                                "Events were lost here. The run's notices say why.");
}

static void draw_mark(const struct ppw_drawing *drawing, const struct ppw_item *mark)
{
    double x = x_of(drawing, mark->time.from_ns), y = top_of(drawing, mark->location);
    double size = drawing->layout.lane_px < NAMED_LANE_PX ? MARK_PX / 2 : MARK_PX;
    struct ppw_point corners[] = { { x - size, y }, { x + size, y }, { x, y + 1.6 * size } };

    ppw_scene_add(drawing->scene,
                  (struct ppw_shape){ PPW_SHAPE_AREA, PPW_INK_TEXT, corners, .point_count = 3 });
    if (!has_tooltips(drawing))
        return;

    g_autofree char *when = moment_of(drawing, mark->time.from_ns);
    g_autofree char *more = g_strdup_printf(", and %u more marks", mark->count - 1);

    ppw_drawing_add_tooltip(drawing, corners[0], PPW_AT(x + size, y + 2 * size), "%s%s%s\nAt %s%s",
                            ppw_timeline_region(drawing->timeline, mark->site)->name,
                            mark->text ? ": " : "", mark->text ? mark->text : "", when,
                            mark->count > 1 ? more : "");
}

static void draw_landmarks(const struct ppw_drawing *drawing, const struct ppw_mosaic *mosaic)
{
    const GArray *items = mosaic->landmarks;
    unsigned step = items->len / MAX_SHAPES + 1;

    for (unsigned i = 0; i < items->len; i++) {
        const struct ppw_item *item = &g_array_index(items, struct ppw_item, i);

        if (!is_in_view(drawing, item->location) ||
            is_off(drawing, x_of(drawing, item->time.from_ns), x_of(drawing, item->time.to_ns)))
            continue;
        if (item->kind == PPW_ITEM_LOST)
            draw_loss(drawing, item);
        else if (i % step == 0)
            draw_mark(drawing, item);
    }
}

static const char *name_at(const struct ppw_drawing *drawing, const struct ppw_sync_point *point)
{
    return point->site == PPW_NO_ID ? "no call"
                                    : ppw_timeline_region(drawing->timeline, point->site)->name;
}

/* The foot of the row that shows a point's call at a time; failing that, of the lowest in use. */
static double foot_of(const struct ppw_drawing *drawing, const struct ppw_sync_point *point,
                      int64_t time_ns)
{
    const struct ppw_timeline *timeline = drawing->timeline;
    const struct ppw_layout *layout = &drawing->layout;
    double seen_ns =
        CLAMP((double)time_ns, drawing->picture->sight.from_ns, drawing->picture->sight.to_ns - 1);
    const struct ppw_mosaic *mosaic = ppw_picture_mosaic_at(drawing->picture, seen_ns);
    uint32_t rows = 1;

    for (uint32_t row = 0; mosaic && row < layout->rows; row++) {
        const ppw_pixel *cells = ppw_mosaic_row(mosaic, timeline->lane_of[point->location], row);
        ppw_pixel pixel = cells ? cells[ppw_mosaic_column(mosaic, seen_ns)] : 0;

        rows = pixel ? row + 1 : rows;
        if (pixel && point->site != PPW_NO_ID &&
            ppw_pixel_region(timeline, pixel) == timeline->records->sites[point->site].region)
            break;
    }
    return CLAMP(top_of(drawing, point->location) + rows * layout->row_px, layout->top - 1e4,
                 layout->bottom + 1e4);
}

/* A bar under the call, or where lanes have no space between them, on its foot. */
static bool draw_wait(const struct ppw_drawing *drawing, const struct ppw_dependency *wait)
{
    const struct ppw_layout *layout = &drawing->layout;
    double height = CLAMP(floor(layout->lane_px / 4), 1, 3);
    struct ppw_point from = { x_of(drawing, wait->start_ns),
                              foot_of(drawing, &wait->waiter, wait->start_ns + wait->wait_ns / 2) -
                                  (layout->lane_px < NAMED_LANE_PX ? height : 1) };
    struct ppw_point to = { x_of(drawing, wait->start_ns + wait->wait_ns), from.y + height };

    if (!is_in_view(drawing, wait->waiter.location) || is_off(drawing, from.x, to.x) ||
        to.x - from.x < 0.5)
        return false;
    ppw_scene_add_box(drawing->scene, from, to, PPW_INK_ALERT);
    if (has_tooltips(drawing)) {
        g_autofree char *length = ppw_duration_text(wait->wait_ns);
        g_autofree char *cause =
            ppw_timeline_location_name(drawing->timeline, wait->cause.location, false);
        g_autofree char *pattern = g_strdup(ppw_dependency_names[wait->kind].id);

        ppw_drawing_add_tooltip(drawing, PPW_AT(from.x, from.y - 2), PPW_AT(to.x, to.y + 2),
                                "Waits %s in %s (%s)\nfor %s in %s", length,
                                name_at(drawing, &wait->waiter), g_strdelimit(pattern, "_", ' '),
                                cause, name_at(drawing, &wait->cause));
    }
    return true;
}

static struct ppw_point place_of(const struct ppw_drawing *drawing,
                                 const struct ppw_sync_point *point, int64_t call_ns)
{
    return PPW_AT(ppw_layout_x(&drawing->layout, (double)point->time_ns),
                  foot_of(drawing, point, call_ns) - drawing->layout.row_px / 2);
}

/* The point of a line where it leaves the plot, or its own end. */
static struct ppw_point cut_off(const struct ppw_drawing *drawing, struct ppw_point end,
                                struct ppw_point other)
{
    double x = CLAMP(end.x, drawing->layout.left - 20, drawing->layout.right + 20);

    return x == end.x ? end
                      : PPW_AT(x, end.y + (other.y - end.y) * (x - end.x) / (other.x - end.x));
}

static void add_message_tooltip(const struct ppw_drawing *drawing,
                                const struct ppw_dependency *message, struct ppw_point from,
                                struct ppw_point to)
{
    g_autofree char *sender =
        ppw_timeline_location_name(drawing->timeline, message->cause.location, false);
    g_autofree char *receiver =
        ppw_timeline_location_name(drawing->timeline, message->waiter.location, false);
    g_autofree char *flight = ppw_duration_text(message->waiter.time_ns - message->cause.time_ns);
    g_autofree char *size = g_format_size_full(message->bytes, G_FORMAT_SIZE_IEC_UNITS);
    g_autofree char *text =
        g_strdup_printf("%s from %s to %s\nTag %" G_GUINT64_FORMAT ", received after %s", size,
                        sender, receiver, message->tag, flight);
    double length = fmax(hypot(to.x - from.x, to.y - from.y), 1);
    double dx = 3 * (to.y - from.y) / length, dy = -3 * (to.x - from.x) / length;
    struct ppw_point corners[] = { { from.x + dx, from.y + dy },
                                   { to.x + dx, to.y + dy },
                                   { to.x - dx, to.y - dy },
                                   { from.x - dx, from.y - dy } };

    ppw_scene_add(drawing->scene, (struct ppw_shape){ PPW_SHAPE_TARGET, PPW_INK_TEXT, corners, 4,
                                                      text, .link = PPW_NO_LINK });
}

static void draw_message(const struct ppw_drawing *drawing, const struct ppw_dependency *message,
                         bool is_crowded)
{
    const struct ppw_layout *layout = &drawing->layout;
    struct ppw_point sent = place_of(drawing, &message->cause, message->cause.time_ns);
    struct ppw_point received =
        place_of(drawing, &message->waiter, (message->start_ns + message->waiter.time_ns) / 2);

    if (is_off(drawing, MIN(sent.x, received.x), MAX(sent.x, received.x)) ||
        MAX(sent.y, received.y) < layout->top || MIN(sent.y, received.y) > layout->bottom)
        return;

    struct ppw_point ends[] = { cut_off(drawing, sent, received),
                                cut_off(drawing, received, sent) };

    if (is_crowded || layout->lane_px < NAMED_LANE_PX)
        ppw_scene_add(drawing->scene, (struct ppw_shape){ PPW_SHAPE_LINE, PPW_INK_TEXT, ends, 2,
                                                          .width = 0.8, .opacity = 0.45 });
    else
        ppw_scene_add_arrow(drawing->scene, ends[0], ends[1], PPW_INK_TEXT, 1);
    if (has_tooltips(drawing))
        add_message_tooltip(drawing, message, ends[0], ends[1]);
}

/* Along the top of each lane that it runs on. Where it changes lane more often than there are
 * pixels, the stretch is left out rather than drawn on a lane that it may hardly touch. */
static void draw_path(const struct ppw_drawing *drawing, const GArray *path)
{
    const struct ppw_layout *layout = &drawing->layout;
    struct ppw_point last = { NAN, NAN };

    for (unsigned i = 0; i < path->len; i++) {
        const struct ppw_path_segment *segment = &g_array_index(path, struct ppw_path_segment, i);
        double left = x_of(drawing, segment->from_ns), right = x_of(drawing, segment->to_ns);

        if (segment->merged || drawing->timeline->lane_of[segment->location] == PPW_NO_ID ||
            right - left < 1)
            continue;

        double y =
            CLAMP(round(top_of(drawing, segment->location)), layout->top - 10, layout->bottom + 10);
        struct ppw_point from = { left, y - 1 }, to = { right, y + 2 };

        if (left - last.x < 1 && right - left >= 4)
            ppw_scene_add_box(drawing->scene, PPW_AT(left, MIN(y, last.y)),
                              PPW_AT(left + 1, MAX(y, last.y)), PPW_INK_ACCENT);
        ppw_scene_add_box(drawing->scene, from, to, PPW_INK_ACCENT);
        if (has_tooltips(drawing))
            ppw_drawing_add_tooltip(drawing, from, to, "The critical path");
        last = PPW_AT(right - left >= 4 ? right : NAN, y);
    }
}

unsigned ppw_picture_arrows(const struct ppw_ties *ties)
{
    return ties->message_count > ties->messages->len ? ARROWS_OF_MANY : ties->messages->len;
}

void ppw_draw_overlays(const struct ppw_drawing *drawing)
{
    const struct ppw_picture *picture = drawing->picture;
    const struct ppw_mosaic *mosaic =
        ppw_picture_mosaic_at(picture, (picture->sight.from_ns + picture->sight.to_ns) / 2);
    const struct ppw_ties *ties = picture->ties;

    if (mosaic)
        draw_landmarks(drawing, mosaic);
    if (!ties)
        return;
    /* A bar would hide a lane that is no thicker. */
    for (unsigned i = 0, drawn = 0;
         picture->layers & PPW_LAYER_WAITS && drawing->layout.lane_px >= 3 &&
         i < ties->waits->len && drawn < MAX_SHAPES;
         i++)
        drawn += draw_wait(drawing, &g_array_index(ties->waits, struct ppw_dependency, i));
    if (picture->layers & PPW_LAYER_PATH && ties->path)
        draw_path(drawing, ties->path);
    for (unsigned i = 0; picture->layers & PPW_LAYER_MESSAGES && i < ppw_picture_arrows(ties); i++)
        draw_message(drawing, &g_array_index(ties->messages, struct ppw_dependency, i),
                     ties->message_count > 2 * ARROWS_OF_MANY);
}
