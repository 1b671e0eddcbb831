/* Deals a run's threads into lanes, and looks up what every picture of it needs. */
#include "analyzer/views/timeline/timeline.h"

#include "format/store/counts.h"
#include "format/wire/compare.h"

/* Beyond this many in a process, a thread takes the lane of one that has ended. */
#define OWN_LANE_THREADS 64
#define EVENTS_TO_SEEK_MARKS 2000000
#define LOCATIONS_TO_SEEK_READINGS 8

struct whole {
    struct ppw_timeline timeline;
    GArray *lanes;
    GPtrArray *owned;
};

static int compare_locations(const void *a, const void *b, void *records)
{
    const struct ppw_location *all = ((const struct ppw_records *)records)->locations;
    const struct ppw_location *left = &all[*(const uint32_t *)a],
                              *right = &all[*(const uint32_t *)b];
    bool is_one_process = left->process == right->process;
    uint32_t first_stream = ((const struct ppw_records *)records)->first_stream.location;

    if (left >= all + first_stream || right >= all + first_stream)
        return PPW_COMPARE(left, right);
    if (!is_one_process && left->node != right->node)
        return left->node < right->node ? -1 : 1;
    if (!is_one_process)
        return left->process < right->process ? -1 : 1;
    return PPW_COMPARE(left->thread, right->thread);
}

static void *own(struct whole *whole, void *memory)
{
    g_ptr_array_add(whole->owned, memory);
    return memory;
}

static void add_process_lanes(struct whole *whole, const uint32_t *ids, uint32_t count)
{
    const struct ppw_location *all = whole->timeline.records->locations;
    g_autoptr(GPtrArray) lanes = g_ptr_array_new();

    for (uint32_t i = 0; i < count; i++) {
        unsigned free =
            count > OWN_LANE_THREADS && all[ids[i]].thread != PPW_NO_ID ? 0 : lanes->len;

        for (; free < lanes->len; free++) {
            const GArray *lane = lanes->pdata[free];

            if (all[g_array_index(lane, uint32_t, lane->len - 1)].end_ns <= all[ids[i]].start_ns)
                break;
        }
        if (free == lanes->len)
            g_ptr_array_add(lanes, g_array_new(false, false, sizeof(uint32_t)));
        g_array_append_vals(lanes->pdata[free], &ids[i], 1);
    }
    for (unsigned i = 0; i < lanes->len; i++) {
        struct ppw_lane lane = { .count = ((GArray *)lanes->pdata[i])->len };

        lane.locations = own(whole, g_array_free(lanes->pdata[i], false));
        g_array_append_val(whole->lanes, lane);
    }
    whole->timeline.has_threads |= ids[0] < whole->timeline.records->first_stream.location &&
                                   (count > 1 || all[ids[0]].thread > 0);
}

static void deal_lanes(struct whole *whole, GArray *ids)
{
    struct ppw_timeline *timeline = &whole->timeline;
    const struct ppw_records *records = timeline->records;
    uint32_t *lane_of = own(whole, g_new(uint32_t, records->location_count + 1));
    const uint32_t *sorted = (const uint32_t *)ids->data;

    g_array_sort_with_data(ids, compare_locations, (void *)records);
    for (unsigned first = 0, i = 1; i <= ids->len; i++)
        if (i == ids->len ||
            records->locations[sorted[i]].process != records->locations[sorted[first]].process) {
            add_process_lanes(whole, sorted + first, i - first);
            first = i;
        }
    timeline->lanes = (const struct ppw_lane *)whole->lanes->data;
    timeline->lane_count = whole->lanes->len;
    timeline->lane_of = memset(lane_of, 0xff, records->location_count * sizeof *lane_of);
    for (uint32_t lane = 0; lane < timeline->lane_count; lane++)
        for (uint32_t i = 0; i < timeline->lanes[lane].count; i++)
            lane_of[timeline->lanes[lane].locations[i]] = lane;
}

/* Damage is left for whatever reads the lane to report. */
static bool has_only_readings(ppw_reader *reader, uint32_t location)
{
    g_autoptr(ppw_events) events =
        ppw_events_open(reader, location, PPW_TIME_MIN, PPW_TIME_MAX, NULL);
    const struct ppw_event *batch;
    int count = -1;

    while (events && (count = ppw_events_next(events, &batch, NULL)) > 0)
        for (int i = 0; i < count; i++)
            if (batch[i].kind != PPW_EVENT_COUNTER)
                return false;
    return count == 0;
}

/* Returns those of `ids` that get a lane: all, if none has more than readings. */
static GArray *set_quiet_aside(struct whole *whole, GArray *ids)
{
    struct ppw_timeline *timeline = &whole->timeline;
    uint32_t *quiet = own(whole, g_new(uint32_t, ids->len + 1));
    g_autoptr(GArray) kept = g_array_new(false, false, sizeof(uint32_t));
    int64_t left = EVENTS_TO_SEEK_MARKS;

    timeline->quiet = quiet;
    for (unsigned i = 0; i < ids->len; i++) {
        uint32_t id = g_array_index(ids, uint32_t, i);
        int64_t events = timeline->records->locations[id].events;
        bool is_sought = id >= timeline->records->first_stream.location && events <= left;

        left -= is_sought ? events : 0;
        if (is_sought && has_only_readings(timeline->reader, id))
            quiet[timeline->quiet_count++] = id;
        else
            g_array_append_val(kept, id);
    }
    if (!kept->len)
        timeline->quiet_count = 0;
    return g_array_ref(kept->len ? kept : ids);
}

static void choose_inks(struct whole *whole)
{
    struct ppw_timeline *timeline = &whole->timeline;
    ppw_ink *by_name = own(whole, g_new(ppw_ink, timeline->records->site_count));
    ppw_ink *by_class = own(whole, g_new(ppw_ink, timeline->records->site_count));

    for (uint32_t site = 0; site < timeline->records->site_count; site++) {
        const struct ppw_region *region = ppw_timeline_region(timeline, site);

        by_class[site] = ppw_ink_class(region->class);
        by_name[site] = region->kind == PPW_REGION_THREAD     ? PPW_INK_GRID
                        : region->class == PPW_CLASS_RECORDER ? PPW_INK_OTHER
                                                              : ppw_ink_name(region->name);
    }
    timeline->name_inks = by_name;
    timeline->class_inks = by_class;
}

static bool is_tracked(const struct ppw_timeline *timeline, uint32_t counter)
{
    for (uint32_t i = 0; i < timeline->track_count; i++)
        if (timeline->tracks[i] == counter)
            return true;
    return false;
}

/* Streams differ in their counters, so those with one that has no track yet are sought too. */
static bool may_add_track(const struct ppw_timeline *timeline, uint32_t location)
{
    const struct ppw_records *records = timeline->records;

    for (uint32_t id = records->first_stream.counter; id < records->counter_count; id++)
        if (!is_tracked(timeline, id) && ppw_counter_sum_find(records, location, id))
            return timeline->track_count < PPW_TIMELINE_TRACKS;
    return false;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
/* A counter that was read only as each thread ends has nothing to draw. */
static bool seek_readings(struct ppw_timeline *timeline, uint32_t location, GError **error)
{
    uint32_t counters = timeline->records->counter_count;
    g_autofree unsigned *readings = g_new0(unsigned, counters);
    g_autoptr(ppw_events) events =
        ppw_detail_events(timeline->detail, location, PPW_TIME_MIN, timeline->span,
                          (timeline->span.to_ns - timeline->span.from_ns) / 16, error);
    const struct ppw_event *batch;
    int count = -1;

    while (events && (count = ppw_events_next(events, &batch, error)) > 0)
        for (const struct ppw_event *event = batch; event < batch + count; event++)
            if (event->kind == PPW_EVENT_COUNTER && ppw_event_arg(event, 0) < counters)
                readings[ppw_event_arg(event, 0)]++;
    for (uint32_t i = 0; i < counters && timeline->track_count < PPW_TIMELINE_TRACKS; i++)
        if (readings[i] > 1 && !is_tracked(timeline, i))
            timeline->tracks[timeline->track_count++] = i;
    return count == 0;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

struct ppw_timeline *ppw_timeline_open(ppw_reader *reader, const GArray *locations, GError **error)
{
    const struct ppw_records *records = ppw_reader_records_with_streams(reader);
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(uint32_t));
    struct whole *whole = g_new0(struct whole, 1);
    struct ppw_timeline *timeline = &whole->timeline;

    whole->lanes = g_array_new(false, false, sizeof(struct ppw_lane));
    whole->owned = g_ptr_array_new_with_free_func(g_free);
    timeline->reader = reader;
    timeline->records = records;
    timeline->has_many_processes = records->first_stream.process > 1;
    timeline->span.to_ns = 1;
    for (uint32_t i = 0; i < records->location_count; i++)
        timeline->span.to_ns = MAX(timeline->span.to_ns, records->locations[i].end_ns);
    for (uint32_t i = 0; i < (locations ? locations->len : records->location_count); i++)
        g_array_append_vals(ids, locations ? &g_array_index(locations, uint32_t, i) : &i, 1);

    g_autoptr(GArray) with_lanes = set_quiet_aside(whole, ids);

    deal_lanes(whole, with_lanes);
    choose_inks(whole);

    bool is_sound = (timeline->detail = ppw_detail_open(reader, error)) != NULL;

    for (uint32_t i = 0; is_sound && records->counter_count && !timeline->track_count &&
                         i < MIN(ids->len, LOCATIONS_TO_SEEK_READINGS);
         i++)
        is_sound = seek_readings(timeline, g_array_index(ids, uint32_t, i), error);
    for (uint32_t i = 0; is_sound && records->has_streams && i < ids->len; i++)
        if (may_add_track(timeline, g_array_index(ids, uint32_t, i)))
            is_sound = seek_readings(timeline, g_array_index(ids, uint32_t, i), error);
    if (is_sound)
        return timeline;
    ppw_timeline_close(timeline);
    return NULL;
}

void ppw_timeline_close(struct ppw_timeline *timeline)
{
    struct whole *whole = (struct whole *)timeline;

    if (!timeline)
        return;
    ppw_detail_close(timeline->detail);
    g_array_unref(whole->lanes);
    g_ptr_array_unref(whole->owned);
    g_free(whole);
}

uint32_t ppw_timeline_root(const struct ppw_timeline *timeline, uint32_t location)
{
    const struct ppw_path *paths = timeline->records->paths;
    uint32_t path = timeline->records->locations[location].last_path;

    while (paths[path].parent != PPW_NO_ID)
        path = paths[path].parent;
    return paths[path].site;
}

uint32_t ppw_timeline_location_at(const struct ppw_timeline *timeline, uint32_t lane,
                                  int64_t time_ns)
{
    const struct ppw_lane *threads = &timeline->lanes[lane];
    uint32_t last = threads->count - 1;

    while (last > 0 && timeline->records->locations[threads->locations[last]].start_ns > time_ns)
        last--;
    return threads->locations[last];
}

char *ppw_timeline_location_name(const struct ppw_timeline *timeline, uint32_t location, bool brief)
{
    const struct ppw_location *place = &timeline->records->locations[location];

    if (place->name && ppw_reader_fact(timeline->reader, PPW_FACT_NAMED_THREADS)) {
        g_autofree char *name = g_utf8_make_valid(place->name, -1);

        return !timeline->has_many_processes
                   ? g_steal_pointer(&name)
                   : g_strdup_printf(brief ? "%u: %s" : "Node %u, %s", place->node, name);
    }
    if (location >= timeline->records->first_stream.location) {
        const char *name = place->name ? place->name : "stream";

        return g_strndup(name, brief && strstr(name, " (") ? (size_t)(strstr(name, " (") - name)
                                                           : strlen(name));
    }
    if (!timeline->has_many_processes)
        return g_strdup_printf("Thread %u", place->thread);
    if (!timeline->has_threads || (brief && place->thread == 0))
        return g_strdup_printf("Node %u", place->node);
    return g_strdup_printf(brief ? "Node %u.%u" : "Node %u, thread %u", place->node, place->thread);
}

struct ppw_effort ppw_timeline_effort(const struct ppw_timeline *timeline, uint32_t first_lane,
                                      uint32_t lane_count, struct ppw_stretch window,
                                      int64_t grain_ns)
{
    struct ppw_effort effort = { 0 };

    for (uint32_t lane = first_lane; lane < first_lane + lane_count; lane++)
        for (uint32_t i = 0; i < timeline->lanes[lane].count; i++)
            ppw_detail_estimate(timeline->detail, timeline->lanes[lane].locations[i], window,
                                grain_ns, &effort);
    return effort;
}

static char *fold_case(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);

    return g_utf8_casefold(valid, -1);
}

bool *ppw_timeline_match(const struct ppw_timeline *timeline, const char *text)
{
    bool *matches = g_new(bool, timeline->records->region_count + 1);
    g_autofree char *wanted = fold_case(text);

    for (uint32_t i = 0; i < timeline->records->region_count; i++) {
        g_autofree char *name = fold_case(timeline->records->regions[i].name);

        matches[i] = strstr(name, wanted) != NULL;
    }
    return matches;
}

struct tasks {
    ppw_task *task;
    void *data;
    int next, count;
    GCancellable *cancellable;
    GError *error; /* the first */
};

static void *take_tasks(void *data)
{
    struct tasks *tasks = data;
    GError *error = NULL;
    int next;

    while (!g_atomic_pointer_get(&tasks->error) &&
           (next = g_atomic_int_add(&tasks->next, 1)) < tasks->count)
        if ((g_cancellable_set_error_if_cancelled(tasks->cancellable, &error) ||
             !tasks->task(tasks->data, next, &error)) &&
            !g_atomic_pointer_compare_and_exchange(&tasks->error, NULL, error))
            g_error_free(error);
    return NULL;
}

bool ppw_run_tasks(ppw_task *task, void *data, uint32_t count, GCancellable *cancellable,
                   GError **error)
{
    struct tasks tasks = { task, data, 0, (int)count, cancellable, NULL };
    g_autoptr(GPtrArray) helpers = g_ptr_array_new();

    for (uint32_t i = 1; i < MIN(count, g_get_num_processors()); i++) {
        GThread *helper = g_thread_try_new("timeline", take_tasks, &tasks, NULL);

        if (helper)
            g_ptr_array_add(helpers, helper);
    }
    take_tasks(&tasks);
    for (unsigned i = 0; i < helpers->len; i++)
        g_thread_join(helpers->pdata[i]);
    if (tasks.error)
        g_propagate_error(error, tasks.error);
    return !tasks.error;
}
