/* What the pointer and the keys do in a timeline. docs/gui.md lists them. */
#include "analyzer/gui/timeline_area.h"

#include <math.h>

#define WHEEL_ZOOM 1.3
#define KEY_ZOOM 2.0
#define STRETCH 1.5
#define PAN_SHARE 0.125
#define CLICK_PX 4

static void pan(struct ppw_timeline_area *area, double share)
{
    const struct ppw_sight *sight = &area->picture.sight;
    double by_ns = share * (sight->to_ns - sight->from_ns);

    ppw_timeline_area_show(area, sight->from_ns + by_ns, sight->to_ns + by_ns);
}

static void scroll_lanes(struct ppw_timeline_area *area, double share)
{
    area->picture.sight.first_lane += share * ppw_timeline_area_layout(area).lanes_in_view;
    ppw_timeline_area_update(area);
}

static gboolean scroll(G_GNUC_UNUSED GtkWidget *widget, GdkEventScroll *event,
                       struct ppw_timeline_area *area)
{
    double across = (event->direction == GDK_SCROLL_RIGHT) - (event->direction == GDK_SCROLL_LEFT);
    double down = (event->direction == GDK_SCROLL_DOWN) - (event->direction == GDK_SCROLL_UP);

    if (!area->picture.timeline || area->drag != PPW_DRAG_NONE)
        return false;
    if (event->direction == GDK_SCROLL_SMOOTH) {
        across = event->delta_x;
        down = event->delta_y;
    }

    struct ppw_layout layout = ppw_timeline_area_layout(area);

    if (event->state & GDK_CONTROL_MASK)
        ppw_timeline_area_stretch(area, pow(WHEEL_ZOOM, -down), event->y);
    else if (event->state & GDK_SHIFT_MASK || fabs(across) > fabs(down))
        pan(area, PAN_SHARE * (fabs(across) > fabs(down) ? across : down));
    else if (event->x < layout.left)
        scroll_lanes(area, PAN_SHARE * down);
    else
        ppw_timeline_area_zoom(area, pow(WHEEL_ZOOM, -down),
                               event->y < layout.overview_bottom ? NAN : event->x);
    return true;
}

static void follow(struct ppw_timeline_area *area, struct ppw_point at)
{
    const struct ppw_timeline *timeline = area->picture.timeline;
    const struct ppw_sight *gripped = &area->gripped;
    struct ppw_layout layout = ppw_timeline_layout(timeline, gripped);
    double x = CLAMP(at.x, layout.left, layout.right), width_ns = gripped->to_ns - gripped->from_ns;

    if (area->drag == PPW_DRAG_PAN) {
        double from_ns = gripped->from_ns - (at.x - area->grip.x) * layout.ns_per_px;

        area->picture.sight.first_lane = layout.first_lane - (at.y - area->grip.y) / layout.lane_px;
        ppw_timeline_area_show(area, from_ns, from_ns + width_ns);
    } else if (area->drag == PPW_DRAG_OVERVIEW) {
        double middle_ns = (double)timeline->span.from_ns +
                           (x - layout.left) / (layout.right - layout.left) *
                               (double)(timeline->span.to_ns - timeline->span.from_ns);

        ppw_timeline_area_show(area, middle_ns - width_ns / 2, middle_ns + width_ns / 2);
    } else if (area->drag == PPW_DRAG_RANGE) {
        double first = CLAMP(area->grip.x, layout.left, layout.right);

        area->picture.range =
            (struct ppw_stretch){ llround(ppw_layout_time(&layout, MIN(first, x))),
                                  llround(ppw_layout_time(&layout, MAX(first, x))) };
        ppw_timeline_area_update(area);
    }
}

/* To the chosen call, or else to the selected range. */
static void zoom_to_choice(struct ppw_timeline_area *area)
{
    const struct ppw_picture *picture = &area->picture;

    if (picture->chosen.location != PPW_NO_ID)
        ppw_timeline_area_go_to(area, picture->chosen.time, picture->chosen.location);
    else if (picture->range.from_ns < picture->range.to_ns)
        ppw_timeline_area_show(area, (double)picture->range.from_ns, (double)picture->range.to_ns);
}

static gboolean press(GtkWidget *widget, GdkEventButton *event, struct ppw_timeline_area *area)
{
    if (!area->picture.timeline || event->button == GDK_BUTTON_MIDDLE)
        return false;

    struct ppw_layout layout = ppw_timeline_area_layout(area);

    gtk_widget_grab_focus(widget);
    area->grip = (struct ppw_point){ event->x, event->y };
    area->gripped = area->picture.sight;
    area->drag = PPW_DRAG_NONE;
    if (event->type == GDK_2BUTTON_PRESS && event->y >= layout.top)
        zoom_to_choice(area);
    else if (event->type != GDK_BUTTON_PRESS)
        return true;
    else if (event->y < layout.overview_bottom)
        area->drag = PPW_DRAG_OVERVIEW;
    else if (event->y < layout.top || event->state & GDK_SHIFT_MASK ||
             event->button == GDK_BUTTON_SECONDARY)
        area->drag = PPW_DRAG_RANGE;
    else
        area->drag = PPW_DRAG_PRESSED;
    follow(area, area->grip);
    return true;
}

static gboolean move(G_GNUC_UNUSED GtkWidget *widget, GdkEventMotion *event,
                     struct ppw_timeline_area *area)
{
    if (!area->picture.timeline)
        return false;
    if (area->drag == PPW_DRAG_PRESSED &&
        hypot(event->x - area->grip.x, event->y - area->grip.y) > CLICK_PX)
        area->drag = PPW_DRAG_PAN;
    follow(area, (struct ppw_point){ event->x, event->y });
    return false;
}

static gboolean release(G_GNUC_UNUSED GtkWidget *widget, GdkEventButton *event,
                        struct ppw_timeline_area *area)
{
    enum ppw_timeline_drag drag = area->drag;

    if (!area->picture.timeline)
        return false;
    follow(area, (struct ppw_point){ event->x, event->y });
    area->drag = PPW_DRAG_NONE;
    if (drag == PPW_DRAG_RANGE) {
        ppw_timeline_area_select(area, fabs(event->x - area->grip.x) > CLICK_PX
                                           ? area->picture.range
                                           : (struct ppw_stretch){ 0 });
    } else if (drag == PPW_DRAG_PRESSED) {
        struct ppw_call_place call = ppw_timeline_area_call_at(area, area->grip);

        area->cursor_row = -1;
        ppw_timeline_area_choose(area, &call);
    }
    return true;
}

static gboolean query_tooltip(G_GNUC_UNUSED GtkWidget *widget, int x, int y, gboolean by_keyboard,
                              GtkTooltip *tooltip, struct ppw_timeline_area *area)
{
    struct ppw_point at = { x, y };

    if (!area->picture.timeline || area->drag != PPW_DRAG_NONE || by_keyboard)
        return false;
    if (!area->hovered) {
        struct ppw_picture picture = area->picture;

        picture.layers |= PPW_LAYER_TOOLTIPS;
        ppw_picture_draw(area->hovered = ppw_scene_new(), &picture);
    }

    const struct ppw_shape *target = ppw_scene_target_at(area->hovered, at);
    struct ppw_call_place call = target ? PPW_NO_CALL : ppw_timeline_area_call_at(area, at);
    g_autofree char *text =
        call.location == PPW_NO_ID ? NULL : ppw_timeline_area_describe(area, &call, "\n");

    gtk_tooltip_set_text(tooltip, target ? target->text : text);
    return target || text;
}

/* Chooses the call in the row above or below, at the chosen call's middle or else the view's. */
static void step_rows(struct ppw_timeline_area *area, int by)
{
    const struct ppw_timeline *timeline = area->picture.timeline;
    const struct ppw_call_place *chosen = &area->picture.chosen;
    struct ppw_layout layout = ppw_timeline_area_layout(area);
    double left = layout.left, right = layout.right;

    if (timeline->lane_count == 0)
        return;
    if (chosen->location != PPW_NO_ID) {
        left = CLAMP(ppw_layout_x(&layout, (double)chosen->time.from_ns), left, layout.right - 1);
        right = CLAMP(ppw_layout_x(&layout, (double)chosen->time.to_ns), left, layout.right - 1);
    }
    if (area->cursor_row < 0 ||
        (chosen->location != PPW_NO_ID && (area->grip.x < left - 1 || area->grip.x > right + 1)))
        area->grip.x = (left + right) / 2;
    if (chosen->location != PPW_NO_ID)
        area->cursor_row = (int64_t)timeline->lane_of[chosen->location] * layout.rows +
                           CLAMP(chosen->depth, 1, layout.rows) - 1;
    else if (area->cursor_row < 0)
        area->cursor_row = (int64_t)ceil(layout.first_lane) * layout.rows - by;

    int64_t row = CLAMP(area->cursor_row + by, 0, (int64_t)timeline->lane_count * layout.rows - 1);
    uint32_t lane = row / layout.rows, depth = row % layout.rows + 1;
    int64_t time_ns = (int64_t)ppw_layout_time(&layout, area->grip.x);
    struct ppw_call_place call = PPW_NO_CALL;

    /* An empty row leads on to the next lane. */
    ppw_timeline_call_at(timeline, ppw_timeline_location_at(timeline, lane, time_ns), time_ns,
                         depth, depth == layout.plan.rows, &call, NULL);
    area->cursor_row = row;
    ppw_timeline_area_reveal_lane(area, lane);
    layout = ppw_timeline_area_layout(area);
    if (call.location == PPW_NO_ID)
        call = ppw_timeline_area_call_at(
            area, (struct ppw_point){ area->grip.x, ppw_layout_y(&layout, lane) +
                                                        (depth - 0.5) * layout.row_px });
    ppw_timeline_area_choose(area, &call);
    if (call.location == PPW_NO_ID && depth > 1 &&
        row + by < (int64_t)timeline->lane_count * layout.rows && row + by >= 0)
        step_rows(area, by);
}

static void select_choice(struct ppw_timeline_area *area)
{
    const struct ppw_picture *picture = &area->picture;

    ppw_timeline_area_select(area, picture->chosen.location != PPW_NO_ID
                                       ? picture->chosen.time
                                       : (struct ppw_stretch){ llround(picture->sight.from_ns),
                                                               llround(picture->sight.to_ns) });
}

static void clear_choice(struct ppw_timeline_area *area)
{
    if (area->picture.chosen.location != PPW_NO_ID)
        ppw_timeline_area_choose(area, &PPW_NO_CALL);
    else
        ppw_timeline_area_select(area, (struct ppw_stretch){ 0 });
    area->cursor_row = -1;
}

static gboolean press_key(G_GNUC_UNUSED GtkWidget *widget, GdkEventKey *event,
                          struct ppw_timeline_area *area)
{
    unsigned key = gdk_keyval_to_lower(event->keyval);
    bool is_shifted = event->state & GDK_SHIFT_MASK;

    if (!area->picture.timeline || event->state & (GDK_CONTROL_MASK | GDK_MOD1_MASK))
        return false;
    if (key == GDK_KEY_plus || key == GDK_KEY_equal || key == GDK_KEY_KP_Add)
        ppw_timeline_area_zoom(area, KEY_ZOOM, NAN);
    else if (key == GDK_KEY_minus || key == GDK_KEY_KP_Subtract)
        ppw_timeline_area_zoom(area, 1 / KEY_ZOOM, NAN);
    else if (key == GDK_KEY_greater || key == GDK_KEY_less)
        ppw_timeline_area_stretch(area, key == GDK_KEY_less ? 1 / STRETCH : STRETCH, NAN);
    else if (key == GDK_KEY_Left || key == GDK_KEY_Right)
        pan(area, (key == GDK_KEY_Left ? -1 : 1) * (is_shifted ? 1 : PAN_SHARE));
    else if (key == GDK_KEY_Up || key == GDK_KEY_Down)
        step_rows(area, key == GDK_KEY_Up ? -1 : 1);
    else if (key == GDK_KEY_Page_Up || key == GDK_KEY_Page_Down)
        scroll_lanes(area, key == GDK_KEY_Page_Up ? -1 : 1);
    else if (key == GDK_KEY_Home || key == GDK_KEY_0)
        ppw_timeline_area_show_all(area);
    else if (key == GDK_KEY_n || key == GDK_KEY_F3)
        ppw_timeline_area_find(area, is_shifted);
    else if (key == GDK_KEY_z)
        zoom_to_choice(area);
    else if (key == GDK_KEY_s)
        select_choice(area);
    else if (key == GDK_KEY_Escape)
        clear_choice(area);
    else if (key == GDK_KEY_Return || key == GDK_KEY_KP_Enter)
        ppw_timeline_area_show_row(area);
    else
        return false;
    return true;
}

void ppw_timeline_area_listen(struct ppw_timeline_area *area)
{
    GtkWidget *widget = area->widget;

    gtk_widget_set_can_focus(widget, true);
    gtk_widget_set_has_tooltip(widget, true);
    gtk_widget_add_events(widget, GDK_BUTTON_PRESS_MASK | GDK_BUTTON_RELEASE_MASK |
                                      GDK_POINTER_MOTION_MASK | GDK_SCROLL_MASK |
                                      GDK_SMOOTH_SCROLL_MASK | GDK_KEY_PRESS_MASK);
    g_signal_connect(widget, "scroll-event", G_CALLBACK(scroll), area);
    g_signal_connect(widget, "button-press-event", G_CALLBACK(press), area);
    g_signal_connect(widget, "motion-notify-event", G_CALLBACK(move), area);
    g_signal_connect(widget, "button-release-event", G_CALLBACK(release), area);
    g_signal_connect(widget, "query-tooltip", G_CALLBACK(query_tooltip), area);
    g_signal_connect(widget, "key-press-event", G_CALLBACK(press_key), area);
}
