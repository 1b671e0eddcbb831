/* A mosaic's counter tracks: between two readings, a counter is taken to change evenly. */
#include "analyzer/views/timeline/strip.h"
#include "format/store/counts.h"

#include <math.h>

struct reading {
    int64_t time_ns; /* PPW_TIME_MIN before the first */
    double value;
    double scale; /* of a counter that took turns with others */
};

struct tracks {
    const struct ppw_timeline *timeline;
    struct ppw_mosaic *mosaic;
    GCancellable *cancellable;
    GMutex lock;
    /* By column, for a level: the lanes that have one, which share it rather than add up. */
    uint32_t *sharers[PPW_TIMELINE_TRACKS];
};

/* One lane's, by column. */
struct sums {
    double *weighted, *known_ns;
};

static void spread(const struct ppw_mosaic_plan *plan, struct sums *sums, struct ppw_stretch time,
                   double height)
{
    struct ppw_stretch window = ppw_plan_window(plan);
    int64_t from_ns = MAX(time.from_ns, window.from_ns), to_ns = MIN(time.to_ns, window.to_ns);

    while (from_ns < to_ns) {
        int64_t column = (from_ns - window.from_ns) / plan->column_ns;
        int64_t end_ns = MIN(to_ns, window.from_ns + (column + 1) * plan->column_ns);

        sums->weighted[column] += height * (double)(end_ns - from_ns);
        sums->known_ns[column] += (double)(end_ns - from_ns);
        from_ns = end_ns;
    }
}

static void take_reading(const struct tracks *tracks, uint32_t track, struct sums *sums,
                         struct reading *last, const struct ppw_event *event)
{
    const struct ppw_counter *counter =
        &tracks->timeline->records->counters[tracks->timeline->tracks[track]];
    struct reading now = { event->time_ns, (double)ppw_event_arg(event, 1), last->scale };
    struct ppw_stretch since = { last->time_ns, now.time_ns };

    if (now.time_ns == last->time_ns)
        return;
    if (last->time_ns != PPW_TIME_MIN && counter->is_level)
        spread(&tracks->mosaic->plan, sums, since, now.value);
    else if (last->time_ns != PPW_TIME_MIN && now.value >= last->value)
        spread(&tracks->mosaic->plan, sums, since,
               (now.value - last->value) * last->scale * 1e9 /
                   (double)(since.to_ns - since.from_ns));
    *last = now;
}

/* The readings on either side of the window may lie in the neighbouring chunks. */
static struct ppw_stretch widen(const ppw_detail *detail, uint32_t location,
                                struct ppw_stretch time)
{
    struct ppw_stretch chunk;

    for (int i = 0; i < 2; i++) {
        if (ppw_detail_chunk_near(detail, location, time.from_ns, true, &chunk))
            time.from_ns = chunk.from_ns;
        if (ppw_detail_chunk_near(detail, location, time.to_ns, false, &chunk))
            time.to_ns = chunk.to_ns;
    }
    return time;
}

static bool read_location(const struct tracks *tracks, uint32_t location, struct sums *sums,
                          GError **error)
{
    const struct ppw_timeline *timeline = tracks->timeline;
    const struct ppw_mosaic_plan *plan = &tracks->mosaic->plan;
    struct ppw_stretch window = ppw_plan_window(plan);
    struct ppw_stretch wide = widen(timeline->detail, location, window);
    g_autoptr(ppw_events) events =
        ppw_detail_events(timeline->detail, location, wide.from_ns, window,
                          MAX(plan->grain_ns, plan->column_ns / 2), error);
    struct reading last[PPW_TIMELINE_TRACKS];
    const struct ppw_event *batch;
    int64_t read_ns = PPW_TIME_MIN;
    int count = events ? 0 : -1;

    for (uint32_t i = 0; i < timeline->track_count; i++)
        last[i] =
            (struct reading){ PPW_TIME_MIN, 0,
                              ppw_counter_scale(timeline->records, location, timeline->tracks[i]) };
    while (events && read_ns <= wide.to_ns &&
           (count = ppw_events_next(events, &batch, error)) > 0) {
        if (g_cancellable_set_error_if_cancelled(tracks->cancellable, error))
            return false;
        for (const struct ppw_event *event = batch; event < batch + count; event++)
            for (uint32_t i = 0; event->kind == PPW_EVENT_COUNTER && i < timeline->track_count; i++)
                if (ppw_event_arg(event, 0) == timeline->tracks[i])
                    take_reading(tracks, i, &sums[i], &last[i], event);
        read_ns = batch[count - 1].time_ns;
    }
    return count >= 0;
}

static void add_lane(struct tracks *tracks, uint32_t track, const struct sums *sums)
{
    double *rates = tracks->mosaic->rates[track];

    for (uint32_t column = 0; column < tracks->mosaic->plan.columns; column++)
        if (sums->known_ns[column] > 0) {
            rates[column] += sums->weighted[column] / sums->known_ns[column];
            tracks->sharers[track][column]++;
        }
}

static bool read_lane(void *data, uint32_t task, GError **error)
{
    struct tracks *tracks = data;
    const struct ppw_mosaic_plan *plan = &tracks->mosaic->plan;
    struct ppw_lane lane =
        task < plan->lane_count
            ? tracks->timeline->lanes[plan->first_lane + task]
            : (struct ppw_lane){ &tracks->timeline->quiet[task - plan->lane_count], 1 };
    size_t columns = plan->columns;
    g_autofree double *room = g_new0(double, columns * 2 * PPW_TIMELINE_TRACKS);
    struct sums sums[PPW_TIMELINE_TRACKS];

    for (size_t i = 0; i < PPW_TIMELINE_TRACKS; i++)
        sums[i] = (struct sums){ room + 2 * i * columns, room + (2 * i + 1) * columns };
    for (uint32_t i = 0; i < lane.count; i++)
        if (!read_location(tracks, lane.locations[i], sums, error))
            return false;
    g_mutex_lock(&tracks->lock);
    for (uint32_t i = 0; i < tracks->timeline->track_count; i++)
        add_lane(tracks, i, &sums[i]);
    g_mutex_unlock(&tracks->lock);
    return true;
}

bool ppw_mosaic_fill_rates(const struct ppw_timeline *timeline, struct ppw_mosaic *mosaic,
                           GCancellable *cancellable, GError **error)
{
    struct tracks tracks = { .timeline = timeline, .mosaic = mosaic, .cancellable = cancellable };
    uint32_t columns = mosaic->plan.columns, count = timeline->track_count;

    for (uint32_t i = 0; i < count; i++) {
        mosaic->rates[i] = g_new0(double, columns);
        tracks.sharers[i] = g_new0(uint32_t, columns);
    }
    g_mutex_init(&tracks.lock);

    bool is_read = ppw_run_tasks(read_lane, &tracks,
                                 count ? mosaic->plan.lane_count + timeline->quiet_count : 0,
                                 cancellable, error);

    g_mutex_clear(&tracks.lock);
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t column = 0; column < columns; column++)
            if (tracks.sharers[i][column] == 0)
                mosaic->rates[i][column] = NAN;
            else if (timeline->records->counters[timeline->tracks[i]].is_level)
                mosaic->rates[i][column] /= tracks.sharers[i][column];
        g_free(tracks.sharers[i]);
    }
    return is_read;
}
