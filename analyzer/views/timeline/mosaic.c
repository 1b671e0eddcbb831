/* Shares a mosaic out among the processors. */
#include "analyzer/views/timeline/strip.h"

#define WORK_A_TASK_NS 20000000
#define MAX_LANDMARKS 50000
#define FINEST_GRAINS_A_COLUMN 16

struct filling {
    const struct ppw_timeline *timeline;
    struct ppw_mosaic *mosaic;
    struct ppw_strip *strips;
    int calls_left;
    GCancellable *cancellable;
};

static struct ppw_effort effort_of(const struct ppw_timeline *timeline,
                                   const struct ppw_mosaic_plan *plan, int64_t grain_ns)
{
    return ppw_timeline_effort(timeline, plan->first_lane, plan->lane_count, ppw_plan_window(plan),
                               grain_ns);
}

int64_t ppw_mosaic_afford(const struct ppw_timeline *timeline, const struct ppw_mosaic_plan *plan,
                          int64_t work_ns, int64_t coarsest_ns)
{
    int64_t grain_ns = 0, chosen_ns = 0, least_ns = effort_of(timeline, plan, coarsest_ns).work_ns;

    /* Where even the coarsest is dear, a finer one may cost hardly more. */
    work_ns = MAX(work_ns, least_ns + least_ns / 4);
    while (effort_of(timeline, plan, chosen_ns).work_ns > work_ns) {
        grain_ns = MAX(2 * grain_ns, plan->column_ns / FINEST_GRAINS_A_COLUMN + 1);
        chosen_ns = MIN(grain_ns, coarsest_ns);
    }
    return chosen_ns;
}

static void clear_item(void *item)
{
    g_free(((struct ppw_item *)item)->text);
}

static GArray *new_items(void)
{
    GArray *items = g_array_new(false, false, sizeof(struct ppw_item));

    g_array_set_clear_func(items, clear_item);
    return items;
}

struct ppw_mosaic *ppw_mosaic_blank(const struct ppw_mosaic_plan *plan, uint32_t band)
{
    struct ppw_mosaic *mosaic = g_new(struct ppw_mosaic, 1);
    size_t bands = (plan->lane_count + band - 1) / band;

    *mosaic = (struct ppw_mosaic){
        .plan = *plan,
        .band = band,
        .pixels = g_new0(ppw_pixel, bands * plan->rows * plan->columns),
    };
    return mosaic;
}

void ppw_mosaic_free(struct ppw_mosaic *mosaic)
{
    if (!mosaic)
        return;
    g_free(mosaic->pixels);
    g_clear_pointer(&mosaic->landmarks, g_array_unref);
    g_clear_pointer(&mosaic->calls, g_array_unref);
    for (int i = 0; i < PPW_TIMELINE_TRACKS; i++)
        g_free(mosaic->rates[i]);
    g_free(mosaic);
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
static void find_leaders(const struct ppw_timeline *timeline, struct ppw_mosaic *mosaic)
{
    const struct ppw_mosaic_plan *plan = &mosaic->plan;
    uint32_t regions = timeline->records->region_count;
    g_autofree uint32_t *cells = g_new0(uint32_t, regions), *sites = g_new(uint32_t, regions);
    size_t count = (size_t)plan->lane_count * plan->rows * plan->columns;

    for (size_t i = 0; i < count; i++)
        if (mosaic->pixels[i]) {
            cells[ppw_pixel_region(timeline, mosaic->pixels[i])]++;
            sites[ppw_pixel_region(timeline, mosaic->pixels[i])] =
                ppw_pixel_site(mosaic->pixels[i]);
        }
    while (regions && mosaic->leader_count < PPW_MOSAIC_LEADERS) {
        uint32_t most = 0;

        for (uint32_t region = 1; region < regions; region++)
            most = cells[region] > cells[most] ? region : most;
        if (cells[most] == 0)
            break;
        cells[most] = 0;
        mosaic->leaders[mosaic->leader_count++] = sites[most];
    }
}

static bool fill_strip(void *data, uint32_t task, GError **error)
{
    struct filling *filling = data;

    return ppw_strip_fill(filling->timeline, filling->mosaic, &filling->strips[task],
                          &filling->calls_left, filling->cancellable, error);
}

/* A loss that two tasks share is one. */
static bool join_loss(GArray *items, const struct ppw_item *item)
{
    struct ppw_item *last =
        items->len ? &g_array_index(items, struct ppw_item, items->len - 1) : NULL;

    if (!last || last->kind != PPW_ITEM_LOST || item->kind != PPW_ITEM_LOST ||
        last->location != item->location || last->time.to_ns != item->time.from_ns)
        return false;
    last->time.to_ns = item->time.to_ns;
    return true;
}

static void move_items(GArray *to, GArray *from, unsigned limit)
{
    size_t count;
    g_autofree struct ppw_item *items = g_array_steal(from, &count);

    for (size_t i = 0; i < count; i++)
        if (to && !join_loss(to, &items[i]) && to->len < limit)
            g_array_append_val(to, items[i]);
        else
            clear_item(&items[i]);
    g_array_unref(from);
}

struct ppw_mosaic *ppw_mosaic_new(const struct ppw_timeline *timeline,
                                  const struct ppw_mosaic_plan *plan, GCancellable *cancellable,
                                  GError **error)
{
    struct ppw_effort effort = effort_of(timeline, plan, plan->grain_ns);
    /* A call that two tasks share would be listed twice. */
    bool lists_calls = plan->call_limit && effort.grain_ns == 0 &&
                       effort.work_ns / MAX(plan->lane_count, 1) < 2 * WORK_A_TASK_NS;
    uint32_t parts = lists_calls ? 1
                                 : CLAMP(effort.work_ns / MAX(plan->lane_count, 1) / WORK_A_TASK_NS,
                                         1, MIN(plan->columns, 4 * g_get_num_processors()));
    uint32_t count = plan->lane_count * parts;
    struct ppw_mosaic *mosaic = ppw_mosaic_blank(plan, 1);
    g_autofree struct ppw_strip *strips = g_new(struct ppw_strip, count);
    struct filling filling = { timeline, mosaic, strips, (int)plan->call_limit, cancellable };

    for (uint32_t i = 0; i < count; i++)
        strips[i] = (struct ppw_strip){
            .lane = plan->first_lane + i / parts,
            .first_column = plan->columns * (i % parts) / parts,
            .end_column = plan->columns * (i % parts + 1) / parts,
            .landmarks = new_items(),
            .calls = lists_calls ? new_items() : NULL,
        };

    bool is_filled = ppw_run_tasks(fill_strip, &filling, count, cancellable, error) &&
                     ppw_mosaic_fill_rates(timeline, mosaic, cancellable, error);

    mosaic->plan.grain_ns = effort.grain_ns;
    mosaic->landmarks = new_items();
    mosaic->calls = lists_calls && filling.calls_left >= 0 ? new_items() : NULL;
    for (uint32_t i = 0; i < count; i++) {
        mosaic->deepest = MAX(mosaic->deepest, strips[i].deepest);
        move_items(mosaic->landmarks, strips[i].landmarks, MAX_LANDMARKS);
        if (lists_calls)
            move_items(mosaic->calls, strips[i].calls, G_MAXUINT);
    }
    if (!is_filled) {
        ppw_mosaic_free(mosaic);
        return NULL;
    }
    find_leaders(timeline, mosaic);
    return mosaic;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
