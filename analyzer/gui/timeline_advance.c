/* Moves the timeline on to a later snapshot of its run, with no blank frame and no jump. */
#include "analyzer/gui/timeline_area.h"

/* A view of the whole grows with the run. One that was zoomed stays where it is. */
static struct ppw_sight later_sight(const struct ppw_picture *shown,
                                    const struct ppw_timeline *later)
{
    struct ppw_sight sight = shown->sight;

    if (sight.from_ns <= (double)shown->timeline->span.from_ns &&
        sight.to_ns >= (double)shown->timeline->span.to_ns) {
        sight.from_ns = (double)later->span.from_ns;
        sight.to_ns = (double)later->span.to_ns;
    }
    return sight;
}

/* Each snapshot numbers its locations and sites anew. */
static struct ppw_call_place later_call(const struct ppw_picture *shown,
                                        const struct ppw_timeline *later)
{
    const struct ppw_records *before = shown->timeline->records, *after = later->records;
    struct ppw_call_place call = shown->chosen;

    if (call.location == PPW_NO_ID)
        return call;

    const struct ppw_location *location = &before->locations[call.location];

    for (call.location = 0; call.location < after->location_count; call.location++)
        if (after->locations[call.location].process == location->process &&
            after->locations[call.location].thread == location->thread)
            break;
    if (call.location == after->location_count)
        return PPW_NO_CALL;
    if (call.site == PPW_NO_ID)
        return call;

    const char *name = ppw_timeline_region(shown->timeline, call.site)->name;
    uint32_t line = before->sites[call.site].line;

    for (call.site = 0; call.site < after->site_count; call.site++)
        if (after->sites[call.site].line == line &&
            g_str_equal(ppw_timeline_region(later, call.site)->name, name))
            return call;
    return PPW_NO_CALL;
}

static void take_over(struct ppw_timeline_area *area, const struct ppw_picture *later)
{
    struct ppw_open_run *latest = ppw_session_current_run(area->session);
    struct ppw_call_place chosen = later_call(&area->picture, later->timeline);
    g_autofree char *search = g_strdup(area->search);

    ppw_loader_free(area->loader);
    area->loader = g_steal_pointer(&area->later_loader);
    area->run = area->later_run;
    area->picture = *later;
    area->picture.chosen = chosen;
    ppw_loader_redirect(area->loader, ppw_timeline_area_take_news);
    ppw_timeline_area_set_search(area, search);
    if (latest != area->run && ppw_open_run_is_same(latest, area->run))
        ppw_timeline_area_advance(area, latest);
}

static void prepare(void *data)
{
    struct ppw_timeline_area *area = data;
    struct ppw_picture later = area->picture;

    ppw_loader_lend(area->later_loader, &later);
    if (!later.timeline || !area->picture.timeline) {
        /* Loading it as any other run shows what is wrong. */
        struct ppw_open_run *run = ppw_open_run_ref(area->later_run);

        ppw_timeline_area_set_run(area, NULL);
        ppw_timeline_area_set_run(area, run);
        ppw_open_run_unref(run);
        return;
    }
    later.sight = later_sight(&area->picture, later.timeline);
    if (later.overview || later.sight.width <= 1) {
        ppw_loader_lend(area->later_loader, &later);
        take_over(area, &later);
    } else {
        ppw_loader_want(area->later_loader, &later);
    }
}

void ppw_timeline_area_advance(struct ppw_timeline_area *area, struct ppw_open_run *run)
{
    /* One at a time, or a long trace would never be ready before the next snapshot came. */
    if (area->later_loader)
        return;
    area->later_run = run;
    area->later_loader = ppw_loader_new(run, prepare, area);
}
