/* Cuts a sweep's calls into units, and replays the run without its time off the processors. */
#include "analyzer/sync/units.h"

#include "analyzer/sync/sweep.h"

#define STEPS_BETWEEN_STOPS 1024

enum replay {
    MOST,
    LEAST,
    REPLAYS
};

struct lane {
    struct ppw_unit unit; /* whose end is not known yet */
    int64_t region_ns;
    /* The unit's own, and from `own_causes` on those of the call that will end it. */
    PPW_LIST(struct ppw_unit_cause) causes;
    size_t own_causes;
};

struct cutter {
    const struct ppw_unit_visitor *visitor;
    const struct ppw_on_processor *on_processor;
    struct ppw_sweep *sweep;
    struct lane *lanes;
    int64_t serial, now_ns;
    bool is_wanted;
};

static void take_dependency(void *data, const struct ppw_dependency *dependency)
{
    struct cutter *cutter = data;

    if (!dependency->skewed)
        *PPW_APPEND(cutter->lanes[dependency->waiter.location].causes) =
            (struct ppw_unit_cause){ dependency->kind, dependency->cause,
                                     .was_awaited = dependency->wait_ns > 0 };
}

static void end_unit(struct cutter *cutter, struct lane *lane, uint32_t site, int64_t end_ns)
{
    lane->unit.to_site = site;
    lane->unit.end_ns = MAX(end_ns, lane->unit.work_ns);
    cutter->is_wanted &= cutter->visitor->unit(
        cutter->visitor->data, &lane->unit, lane->causes.items, lane->own_causes, cutter->now_ns);
}

/* A thread's begin, outside any function, only opens its first unit. */
static bool is_birth(const struct lane *lane, const struct ppw_sync_call *call)
{
    return !lane->unit.serial && call->site == PPW_NO_ID &&
           (call->start_ns <= lane->unit.start_ns ||
            (lane->causes.count && lane->causes.items->kind == PPW_DEPENDS_FORK));
}

static void take_call(void *data, const struct ppw_sync_call *call)
{
    struct cutter *cutter = data;
    struct lane *lane = &cutter->lanes[call->location];
    bool follows_unit = !is_birth(lane, call);

    cutter->now_ns = MAX(cutter->now_ns, call->end_ns);
    if (follows_unit)
        end_unit(cutter, lane, call->site, call->start_ns);
    for (size_t i = lane->own_causes; i < lane->causes.count; i++)
        lane->causes.items[i - lane->own_causes] = lane->causes.items[i];
    lane->own_causes = lane->causes.count -= lane->own_causes;
    lane->region_ns = 0;
    lane->unit = (struct ppw_unit){ .location = call->location,
                                    .region = PPW_NO_ID,
                                    .from_site = call->site,
                                    .number = lane->unit.number + follows_unit,
                                    .serial = ++cutter->serial,
                                    .start_ns = call->start_ns,
                                    .ready_ns = call->start_ns + call->wait_ns,
                                    .work_ns = call->end_ns };
}

static void take_busy(void *data, uint32_t location, int64_t from_ns, int64_t to_ns,
                      const struct ppw_work *works, uint32_t count)
{
    struct cutter *cutter = data;
    struct lane *lane = &cutter->lanes[location];
    double *gains = cutter->sweep->matcher.gains + (size_t)location * REPLAYS;

    gains[MOST] += (1 - cutter->on_processor[location].most) * (double)(to_ns - from_ns);
    gains[LEAST] += (1 - cutter->on_processor[location].least) * (double)(to_ns - from_ns);
    for (uint32_t i = 0; to_ns > lane->unit.work_ns && i < count; i++)
        if (works[i].region == lane->unit.region) {
            lane->region_ns += works[i].ns;
        } else if (works[i].ns > lane->region_ns) {
            lane->unit.region = works[i].region;
            lane->region_ns = works[i].ns;
        }
}

static void stop_if_unwanted(void *data, G_GNUC_UNUSED const struct ppw_sweep *sweep,
                             G_GNUC_UNUSED int64_t time_ns)
{
    struct cutter *cutter = data;

    if (!cutter->is_wanted)
        cutter->sweep->stop_ns = PPW_TIME_MIN;
}

static void end_last_units(struct cutter *cutter, const struct ppw_records *records)
{
    for (uint32_t i = 0; i < records->location_count; i++) {
        struct lane *lane = &cutter->lanes[i];
        int64_t end_ns = cutter->sweep->matcher.state.parties[i].done_ns;

        lane->unit.is_last = true;
        if (end_ns > lane->unit.start_ns || lane->own_causes)
            end_unit(cutter, lane, PPW_NO_ID, end_ns);
    }
}

static bool begin_first_units(struct cutter *cutter, ppw_reader *reader, GError **error)
{
    const struct ppw_records *records = ppw_reader_records(reader);

    for (uint32_t i = 0; i < records->location_count; i++) {
        int64_t start_ns, end_ns;

        if (!ppw_events_span(reader, i, &start_ns, &end_ns, error))
            return false;
        /* A ring has dropped the start. */
        start_ns = MAX(start_ns, records->locations[i].start_ns);
        cutter->lanes[i].unit = (struct ppw_unit){ i,
                                                   PPW_NO_ID,
                                                   PPW_NO_ID,
                                                   .number = 1,
                                                   .start_ns = start_ns,
                                                   .ready_ns = start_ns,
                                                   .work_ns = start_ns };
    }
    return true;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
bool ppw_sync_units(const struct ppw_sync_scope *scope, const struct ppw_unit_visitor *visitor,
                    struct ppw_expectation *expectation, struct ppw_sync_report *report,
                    GError **error)
{
    const struct ppw_records *records = ppw_reader_records(scope->reader);
    /* They name no location, so all that these replays gain comes from take_busy(). */
    const struct ppw_replay_plan plans[REPLAYS] = { { records->location_count, 0 },
                                                    { records->location_count, 0 } };
    struct ppw_sync_scope whole = ppw_scope_of_whole_run(scope);
    g_autofree struct lane *lanes = g_new0(struct lane, records->location_count);
    struct cutter cutter = { visitor, expectation->on_processor, .lanes = lanes,
                             .is_wanted = true };
    g_auto(ppw_sweep) sweep = {
        .scope = &whole,
        .matcher = { .visitor = { take_dependency, take_call, .data = &cutter },
                     .hooks = { .busy = take_busy, .data = &cutter },
                     .replays = plans,
                     .replay_count = REPLAYS },
        .pause = stop_if_unwanted,
        .pause_data = &cutter,
        .pause_steps = STEPS_BETWEEN_STOPS,
    };

    cutter.sweep = &sweep;
    expectation->expected_ns = expectation->actual_ns = PPW_UNKNOWN;

    bool is_done =
        begin_first_units(&cutter, scope->reader, error) && ppw_sweep_run(&sweep, report, error);

    if (is_done && sweep.stop_ns == PPW_TIME_MAX) {
        end_last_units(&cutter, records);
        expectation->expected_ns = ppw_sweep_end_ns(&sweep, MOST);
        expectation->doubt_ns = expectation->expected_ns - ppw_sweep_end_ns(&sweep, LEAST);
        for (size_t i = 0; i < records->location_count; i++)
            sweep.matcher.gains[i * REPLAYS + MOST] = 0;
        expectation->actual_ns = ppw_sweep_end_ns(&sweep, MOST);
    }
    for (uint32_t i = 0; i < records->location_count; i++)
        g_free(lanes[i].causes.items);
    return is_done;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
