/* Paints a timeline from what its loader has at hand, and moves about in it. */
#define G_LOG_DOMAIN "ppw-timeline"

#include "analyzer/gui/timeline_area.h"

#include "analyzer/gui/widgets.h"
#include "analyzer/views/runs.h"
#include "viz/cell_text.h"
#include "viz/paint_cairo.h"

#include <math.h>

#define NARROWEST_NS 20
#define NAMED_LANE_PX 22
#define REVEALED_LANE_PX 54
#define TRIED_LANES 32 /* of those that share a pixel; each takes a chunk */
#define NAME_COLUMNS 200
/* Matching messages reads the whole trace, with a chunk of each thread in memory at once. Past
 * these limits it waits to be asked for. */
#define EAGER_TIE_EVENTS 100000000
#define MANY_THREADS 128
#define EAGER_TIE_EVENTS_OF_MANY 10000000

struct ppw_layout ppw_timeline_area_layout(const struct ppw_timeline_area *area)
{
    return ppw_timeline_layout(area->picture.timeline, &area->picture.sight);
}

void ppw_timeline_area_update(struct ppw_timeline_area *area)
{
    struct ppw_sight *sight = &area->picture.sight;

    g_clear_pointer(&area->hovered, ppw_scene_free);
    sight->width = gtk_widget_get_allocated_width(area->widget);
    sight->height = gtk_widget_get_allocated_height(area->widget);
    sight->density = gtk_widget_get_scale_factor(area->widget);
    if (area->picture.timeline && gtk_widget_get_mapped(area->widget) && sight->width > 1) {
        struct ppw_layout layout = ppw_timeline_area_layout(area);
        double lanes = area->picture.timeline->lane_count, page = MIN(layout.lanes_in_view, lanes);

        sight->first_lane = layout.first_lane;
        area->is_adjusting = true;
        gtk_adjustment_configure(area->lanes, layout.first_lane, 0, lanes, page / 8, page, page);
        area->is_adjusting = false;
        ppw_loader_want(area->loader, &area->picture);
    }
    gtk_widget_queue_draw(area->widget);
    area->changed(area->data);
}

static void settle(struct ppw_timeline_area *area)
{
    if (area->is_awaiting && area->picture.timeline && area->picture.sight.width > 1) {
        const struct ppw_moment *moment = &area->awaited;
        bool has_location = moment->location >= 0 &&
                            moment->location < area->picture.timeline->records->location_count &&
                            area->picture.timeline->lane_of[moment->location] != PPW_NO_ID;
        struct ppw_call_place place = { has_location ? moment->location : PPW_NO_ID, PPW_NO_ID,
                                        .time = { moment->from_ns, moment->to_ns } };

        area->is_awaiting = false;
        area->picture.chosen = place;
        ppw_timeline_area_go_to(area, place.time, place.location);
    }
}

void ppw_timeline_area_take_news(void *data)
{
    struct ppw_timeline_area *area = data;
    bool was_closed = !area->picture.timeline;

    ppw_loader_lend(area->loader, &area->picture);
    if (was_closed && area->picture.timeline) {
        g_autofree char *search = g_strdup(area->search);

        ppw_timeline_area_show_all(area);
        ppw_timeline_area_set_search(area, search);
    }
    ppw_timeline_area_update(area);
    settle(area);
}

void ppw_timeline_area_set_run(struct ppw_timeline_area *area, struct ppw_open_run *run)
{
    unsigned layers = area->picture.layers & PPW_LAYER_CLASSES;
    const struct ppw_records *records = run ? ppw_reader_records(run->reader) : NULL;

    if (run == area->run)
        return;
    if (area->picture.timeline && ppw_open_run_is_same(run, area->run)) {
        ppw_timeline_area_advance(area, run);
        return;
    }
    g_clear_pointer(&area->later_loader, ppw_loader_free);
    if (records &&
        records->summary.events <=
            (records->location_count > MANY_THREADS ? EAGER_TIE_EVENTS_OF_MANY : EAGER_TIE_EVENTS))
        layers |= PPW_USUAL_LAYERS;
    g_clear_pointer(&area->loader, ppw_loader_free);
    g_clear_pointer(&area->matches, g_free);
    area->picture =
        (struct ppw_picture){ .sight.has_overview = true, .layers = layers, .chosen = PPW_NO_CALL };
    area->run = run;
    area->loader = run ? ppw_loader_new(run, ppw_timeline_area_take_news, area) : NULL;
    area->is_awaiting = false;
    area->remark = NULL;
    area->drag = PPW_DRAG_NONE;
    area->cursor_row = -1;
    ppw_timeline_area_update(area);
}

void ppw_timeline_area_show(struct ppw_timeline_area *area, double from_ns, double to_ns)
{
    if (!area->picture.timeline)
        return;

    struct ppw_stretch span = area->picture.timeline->span;
    double width = MIN(MAX(to_ns - from_ns, NARROWEST_NS), (double)(span.to_ns - span.from_ns));

    area->picture.sight.from_ns =
        CLAMP((from_ns + to_ns - width) / 2, (double)span.from_ns, (double)span.to_ns - width);
    area->picture.sight.to_ns = area->picture.sight.from_ns + width;
    area->remark = NULL;
    ppw_timeline_area_update(area);
}

void ppw_timeline_area_zoom(struct ppw_timeline_area *area, double factor, double x)
{
    const struct ppw_sight *sight = &area->picture.sight;
    const struct ppw_call_place *chosen = &area->picture.chosen;

    if (!area->picture.timeline)
        return;

    struct ppw_layout layout = ppw_timeline_area_layout(area);
    double fixed_ns = (double)(chosen->time.from_ns + chosen->time.to_ns) / 2;

    if (!isnan(x))
        fixed_ns = ppw_layout_time(&layout, CLAMP(x, layout.left, layout.right));
    else if (chosen->location == PPW_NO_ID || fixed_ns < sight->from_ns || fixed_ns > sight->to_ns)
        fixed_ns = (sight->from_ns + sight->to_ns) / 2;
    factor = MIN(factor, MAX((sight->to_ns - sight->from_ns) / NARROWEST_NS, 1));
    ppw_timeline_area_show(area, fixed_ns - (fixed_ns - sight->from_ns) / factor,
                           fixed_ns + (sight->to_ns - fixed_ns) / factor);
}

void ppw_timeline_area_stretch(struct ppw_timeline_area *area, double factor, double y)
{
    struct ppw_sight *sight = &area->picture.sight;

    if (!area->picture.timeline)
        return;

    struct ppw_layout before = ppw_timeline_area_layout(area);
    uint32_t chosen = area->picture.chosen.location;

    if (isnan(y))
        y = chosen == PPW_NO_ID ? before.top
                                : ppw_layout_y(&before, area->picture.timeline->lane_of[chosen]);

    double offset = CLAMP(y, before.top, before.bottom) - before.top;
    double fitting = (before.bottom - before.top) / MAX(area->picture.timeline->lane_count, 1);
    double lane_px = MAX(MIN(sight->lane_px, 2 * before.lane_px), before.lane_px) * factor;

    sight->lane_px = lane_px <= fitting ? 0 : MIN(lane_px, PPW_MAX_LANE_PX);
    sight->first_lane = before.first_lane + offset / before.lane_px -
                        offset / ppw_timeline_area_layout(area).lane_px;
    ppw_timeline_area_update(area);
}

void ppw_timeline_area_show_all(struct ppw_timeline_area *area)
{
    area->picture.sight.lane_px = 0;
    ppw_timeline_area_show(area, 0, (double)PPW_MAX_TIME_NS);
}

void ppw_timeline_area_reveal_lane(struct ppw_timeline_area *area, uint32_t lane)
{
    if (ppw_timeline_area_layout(area).lane_px < NAMED_LANE_PX - 6)
        area->picture.sight.lane_px = REVEALED_LANE_PX;

    struct ppw_layout layout = ppw_timeline_area_layout(area);

    if (lane < layout.first_lane || lane + 1 > layout.first_lane + layout.lanes_in_view)
        area->picture.sight.first_lane = lane - MAX(floor((layout.lanes_in_view - 1) / 2), 0);
    ppw_timeline_area_update(area);
}

void ppw_timeline_area_go_to(struct ppw_timeline_area *area, struct ppw_stretch time,
                             uint32_t location)
{
    const struct ppw_timeline *timeline = area->picture.timeline;

    if (!timeline)
        return;

    double margin_ns = time.to_ns > time.from_ns
                           ? (double)(time.to_ns - time.from_ns) / 4
                           : MIN(area->picture.sight.to_ns - area->picture.sight.from_ns,
                                 (double)timeline->span.to_ns / 20) /
                                 2;

    ppw_timeline_area_show(area, (double)time.from_ns - margin_ns, (double)time.to_ns + margin_ns);
    if (location != PPW_NO_ID)
        ppw_timeline_area_reveal_lane(area, timeline->lane_of[location]);
}

void ppw_timeline_area_show_moment(struct ppw_timeline_area *area, const struct ppw_moment *moment)
{
    area->awaited = *moment;
    area->is_awaiting = true;
    settle(area);
}

struct ppw_call_place ppw_timeline_area_call_at(const struct ppw_timeline_area *area,
                                                struct ppw_point at)
{
    const struct ppw_timeline *timeline = area->picture.timeline;
    struct ppw_call_place call;
    struct ppw_spot spot;

    if (!timeline || !ppw_picture_spot(&area->picture, at, &spot) || !spot.pixel)
        return PPW_NO_CALL;

    int64_t time_ns = spot.column.from_ns + (spot.column.to_ns - spot.column.from_ns) / 2;
    bool is_innermost = spot.row + 1 == ppw_timeline_area_layout(area).plan.rows;
    uint32_t tried =
        spot.pixel & (PPW_PIXEL_SAMPLED | PPW_PIXEL_MANY) ? 0 : MIN(spot.lane_count, TRIED_LANES);

    /* Damage has already stopped the mosaic that lies here, or soon will. */
    for (uint32_t lane = spot.lane; lane < spot.lane + tried; lane++)
        if (ppw_timeline_call_at(timeline, ppw_timeline_location_at(timeline, lane, time_ns),
                                 time_ns, spot.row + 1, is_innermost, &call, NULL) &&
            call.location != PPW_NO_ID &&
            timeline->records->sites[call.site].region == ppw_pixel_region(timeline, spot.pixel))
            return call;
    return (struct ppw_call_place){ ppw_timeline_location_at(timeline, spot.lane, time_ns),
                                    ppw_pixel_site(spot.pixel),
                                    spot.row + 1,
                                    spot.column,
                                    .is_sampled = spot.pixel & PPW_PIXEL_SAMPLED,
                                    .other_lanes = spot.lane_count - 1 };
}

void ppw_timeline_area_choose(struct ppw_timeline_area *area, const struct ppw_call_place *call)
{
    area->picture.chosen = *call;
    area->remark = NULL;
    ppw_timeline_area_update(area);
    if (call->location == PPW_NO_ID)
        return;

    struct ppw_source source =
        ppw_site_source(area->run->reader, &area->picture.timeline->records->sites[call->site]);

    ppw_session_show_source(area->session, source.origin ? area->run : NULL, source.file,
                            source.line);
}

char *ppw_timeline_area_describe(const struct ppw_timeline_area *area,
                                 const struct ppw_call_place *call, const char *separator)
{
    const struct ppw_timeline *timeline = area->picture.timeline;
    int64_t length_ns = call->time.to_ns - call->time.from_ns;
    double step_ns = ppw_timeline_area_layout(area).ns_per_px;
    g_autofree char *first = ppw_timeline_location_name(timeline, call->location, false);
    g_autofree char *place =
        call->other_lanes ? g_strdup_printf("%s or the %u after it", first, call->other_lanes)
                          : g_strdup(first);
    g_autofree char *length = ppw_duration_text(length_ns);
    g_autofree char *start =
        ppw_moment_text((double)call->time.from_ns, step_ns, area->picture.sight.to_ns);
    GString *text = g_string_new(NULL);

    if (call->site != PPW_NO_ID) {
        ppw_format_name(text, ppw_timeline_region(timeline, call->site)->name, NAME_COLUMNS);
        g_string_append(text, separator);
    }
    if (call->is_sampled)
        g_string_append_printf(text, "%s, seen by a sample at %s", place, start);
    else if (length_ns == 0)
        g_string_append_printf(text, "%s, at %s", place, start);
    else if (call->is_timed || call->site == PPW_NO_ID)
        g_string_append_printf(text, "%s, %s from %s", place, length, start);
    else
        g_string_append_printf(text, "%s, more than any other in the %s from %s", place, length,
                               start);
    return g_string_free(text, false);
}

void ppw_timeline_area_show_row(struct ppw_timeline_area *area)
{
    const struct ppw_call_place *chosen = &area->picture.chosen;

    if (chosen->location != PPW_NO_ID && chosen->site != PPW_NO_ID)
        ppw_session_show_function(area->session,
                                  ppw_timeline_region(area->picture.timeline, chosen->site)->name);
}

void ppw_timeline_area_select(struct ppw_timeline_area *area, struct ppw_stretch range)
{
    bool is_empty = range.from_ns >= range.to_ns;

    area->picture.range = range;
    ppw_session_set_range(area->session, is_empty ? PPW_ALL : range.from_ns,
                          is_empty ? PPW_ALL : range.to_ns);
    ppw_timeline_area_update(area);
}

void ppw_timeline_area_set_search(struct ppw_timeline_area *area, const char *text)
{
    const struct ppw_timeline *timeline = area->picture.timeline;

    g_free(area->search);
    g_free(area->matches);
    area->search = text && *text ? g_strdup(text) : NULL;
    area->matches = area->search && timeline ? ppw_timeline_match(timeline, text) : NULL;
    area->picture.matches = area->matches;
    area->remark = area->matches && !memchr(area->matches, true, timeline->records->region_count)
                       ? "No function has that in its name."
                       : NULL;
    ppw_timeline_area_update(area);
}

/* Zooms only where the call could not be seen, so that a row of finds keeps its scale. */
static void take_found(void *data, const struct ppw_call_place *call)
{
    struct ppw_timeline_area *area = data;
    const struct ppw_sight *sight = &area->picture.sight;
    double from_ns = (double)call->time.from_ns, length_ns = (double)call->time.to_ns - from_ns;
    double width_ns = sight->to_ns - sight->from_ns;

    if (call->location == PPW_NO_ID) {
        area->remark = "There are no more in that direction.";
        ppw_timeline_area_update(area);
        return;
    }
    if (length_ns > 0 && length_ns < width_ns / 200)
        ppw_timeline_area_show(area, from_ns - 5 * length_ns, from_ns + 15 * length_ns);
    else if (from_ns < sight->from_ns || from_ns + MIN(length_ns, width_ns / 2) > sight->to_ns)
        ppw_timeline_area_show(area, from_ns - width_ns / 4, from_ns + 3 * width_ns / 4);
    ppw_timeline_area_reveal_lane(area, area->picture.timeline->lane_of[call->location]);
    ppw_timeline_area_choose(area, call);
}

void ppw_timeline_area_find(struct ppw_timeline_area *area, bool backwards)
{
    const struct ppw_sight *sight = &area->picture.sight;
    struct ppw_call_place from = area->picture.chosen;
    bool has_function = from.location != PPW_NO_ID && from.site != PPW_NO_ID;

    if (!area->picture.timeline || (!area->search && !has_function))
        return;

    const char *text =
        area->search ? area->search : ppw_timeline_region(area->picture.timeline, from.site)->name;

    if (!has_function || (double)from.time.to_ns < sight->from_ns ||
        (double)from.time.from_ns > sight->to_ns) {
        from = PPW_NO_CALL;
        from.time.from_ns = (int64_t)(backwards ? sight->to_ns : sight->from_ns);
    }
    ppw_loader_find(area->loader, text, !area->search, &from, backwards, take_found);
    area->changed(area->data);
}

static gboolean draw(GtkWidget *widget, cairo_t *cr, void *data)
{
    struct ppw_timeline_area *area = data;
    enum ppw_theme theme = ppw_widget_theme(widget);
    g_autoptr(ppw_scene) scene = ppw_scene_new();
    struct ppw_point corner = { gtk_widget_get_allocated_width(widget),
                                gtk_widget_get_allocated_height(widget) };

    area->frame_start_us = g_get_monotonic_time();
    ppw_scene_add_box(scene, (struct ppw_point){ 0, 0 }, corner, PPW_INK_PAPER);
    if (area->picture.timeline && area->picture.mosaics[PPW_PICTURE_MOSAICS - 1])
        ppw_picture_draw(scene, &area->picture);
    else
        area->frame_start_us = 0;
    if (gtk_widget_has_visible_focus(widget))
        ppw_scene_add_outline(scene, (struct ppw_point){ 0, 0 }, corner, PPW_INK_ACCENT, 1);
    ppw_scene_paint(scene, cr, theme);
    return true;
}

/* Until the X server has drawn it too. */
static void log_frame(G_GNUC_UNUSED GdkFrameClock *clock, GtkWidget *widget)
{
    struct ppw_timeline_area *area = g_object_get_data(G_OBJECT(widget), "area");

    if (!area->frame_start_us)
        return;
    gdk_display_sync(gtk_widget_get_display(widget));

    g_autofree char *caveats = ppw_loader_caveats(area->loader);

    g_debug("frame of %" G_GINT64_FORMAT " us at %" G_GINT64_FORMAT " us: %s",
            g_get_monotonic_time() - area->frame_start_us, g_get_monotonic_time(), caveats);
    area->frame_start_us = 0;
}

static void realize(GtkWidget *widget)
{
    if (!g_log_writer_default_would_drop(G_LOG_LEVEL_DEBUG, G_LOG_DOMAIN))
        g_signal_connect_object(gtk_widget_get_frame_clock(widget), "after-paint",
                                G_CALLBACK(log_frame), widget, 0);
}

static gboolean refit(void *widget)
{
    struct ppw_timeline_area *area = g_object_get_data(widget, "area");

    if (gtk_widget_get_mapped(widget)) {
        ppw_timeline_area_update(area);
        settle(area);
    }
    return G_SOURCE_REMOVE;
}

/* Labels and scroll bars must not change amid an allocation. */
static void refit_soon(GtkWidget *widget)
{
    g_idle_add_full(G_PRIORITY_HIGH_IDLE, refit, g_object_ref(widget), g_object_unref);
}

static void resize(GtkWidget *widget, const GtkAllocation *room, struct ppw_timeline_area *area)
{
    if (room->width != area->picture.sight.width || room->height != area->picture.sight.height)
        refit_soon(widget);
}

static void rest(struct ppw_timeline_area *area)
{
    if (area->loader)
        ppw_loader_rest(area->loader);
}

static void scroll_lanes(GtkAdjustment *lanes, struct ppw_timeline_area *area)
{
    if (area->is_adjusting)
        return;
    area->picture.sight.first_lane = gtk_adjustment_get_value(lanes);
    ppw_timeline_area_update(area);
}

static void drop_loader(struct ppw_timeline_area *area)
{
    g_clear_pointer(&area->loader, ppw_loader_free);
    g_clear_pointer(&area->later_loader, ppw_loader_free);
    area->picture.timeline = NULL;
    area->run = NULL;
}

static void free_area(void *data)
{
    struct ppw_timeline_area *area = data;

    g_signal_handlers_disconnect_by_data(area->lanes, area);
    g_object_unref(area->lanes);
    g_clear_pointer(&area->hovered, ppw_scene_free);
    g_free(area->search);
    g_free(area->matches);
    g_free(area);
}

struct ppw_timeline_area *ppw_timeline_area_new(struct ppw_session *session,
                                                void (*changed)(void *data), void *data)
{
    struct ppw_timeline_area *area = g_new(struct ppw_timeline_area, 1);
    GtkWidget *widget = ppw_named(gtk_drawing_area_new(), "Timeline");

    *area = (struct ppw_timeline_area){
        .widget = widget,
        .lanes = g_object_ref_sink(gtk_adjustment_new(0, 0, 1, 1, 1, 1)),
        .session = session,
        .picture.chosen = PPW_NO_CALL,
        .changed = changed,
        .data = data,
    };
    g_object_set_data_full(G_OBJECT(widget), "area", area, free_area);
    gtk_widget_set_size_request(widget, 240, 140);
    g_signal_connect(widget, "draw", G_CALLBACK(draw), area);
    g_signal_connect(widget, "realize", G_CALLBACK(realize), NULL);
    g_signal_connect(widget, "size-allocate", G_CALLBACK(resize), area);
    g_signal_connect(widget, "map", G_CALLBACK(refit_soon), NULL);
    g_signal_connect(widget, "notify::scale-factor", G_CALLBACK(refit_soon), NULL);
    g_signal_connect_swapped(widget, "unmap", G_CALLBACK(rest), area);
    g_signal_connect_swapped(widget, "destroy", G_CALLBACK(drop_loader), area);
    g_signal_connect(area->lanes, "value-changed", G_CALLBACK(scroll_lanes), area);
    ppw_timeline_area_listen(area);
    return area;
}
