/* Reads the units that a run states itself, from all locations in the order of their ends. */
#include "analyzer/views/constraints/graph.h"
#include "analyzer/views/runs.h"
#include "format/store/counts.h"
#include "format/wire/compare.h"

struct lane {
    ppw_events *events;
    const struct ppw_event *next, *end;
    struct ppw_unit unit; /* the next to be given */
    GArray *causes;
};

struct reading {
    const struct ppw_sync_scope *scope;
    const struct ppw_records *records;
    GHashTable *locations; /* 1 more than each, by 1 more than its thread */
    GSequence *due;        /* the lanes that have a unit */
};

bool ppw_states_units(const ppw_reader *reader)
{
    return ppw_reader_fact(reader, PPW_FACT_EXPECTED_TIME);
}

static void free_lane(void *data)
{
    struct lane *lane = data;

    g_clear_pointer(&lane->events, ppw_events_close);
    g_array_unref(lane->causes);
    g_free(lane);
}

static int64_t before(int64_t time_ns, const struct ppw_event *event, unsigned length)
{
    return time_ns - (int64_t)MIN(ppw_event_arg(event, length), (uint64_t)MAX(time_ns, 0));
}

static struct ppw_unit_name name_in(const struct ppw_event *event)
{
    return (struct ppw_unit_name){ (int32_t)ppw_event_arg(event, PPW_STATED_ARG_OWNER),
                                   (int32_t)ppw_event_arg(event, PPW_STATED_ARG_NUMBER) };
}

static uint32_t site_in(const struct reading *reading, const struct ppw_event *event, unsigned arg)
{
    uint64_t site = ppw_event_arg(event, arg) - 1;

    return site < reading->records->site_count ? site : PPW_NO_ID;
}

static void take_edge(const struct reading *reading, struct lane *lane,
                      const struct ppw_event *event)
{
    uint32_t location = GPOINTER_TO_UINT(g_hash_table_lookup(
        reading->locations, GSIZE_TO_POINTER(ppw_event_arg(event, PPW_STATED_ARG_CORE))));
    /* One that ran nowhere is looked for here, in vain. */
    struct ppw_unit_cause cause = {
        PPW_DEPENDENCY_KINDS + ppw_event_arg(event, PPW_STATED_ARG_KIND),
        { location ? location - 1 : lane->unit.location, PPW_NO_ID,
          before(event->time_ns, event, PPW_STATED_ARG_SLACK_NS) },
        ppw_event_arg(event, PPW_STATED_ARG_AWAITED),
        name_in(event),
    };

    g_array_append_val(lane->causes, cause);
}

static void take_unit(const struct reading *reading, struct ppw_unit *unit,
                      const struct ppw_event *event)
{
    unit->name = name_in(event);
    unit->number++;
    unit->serial = (int64_t)ppw_event_arg(event, PPW_STATED_ARG_SERIAL);
    unit->from_site = site_in(reading, event, PPW_STATED_ARG_FROM_SITE);
    unit->to_site = site_in(reading, event, PPW_STATED_ARG_TO_SITE);
    unit->region =
        unit->from_site == PPW_NO_ID ? PPW_NO_ID : reading->records->sites[unit->from_site].region;
    unit->end_ns = event->time_ns;
    unit->work_ns = before(unit->end_ns, event, PPW_STATED_ARG_WORK_NS);
    unit->ready_ns = before(unit->work_ns, event, PPW_STATED_ARG_OVERHEAD_NS);
    unit->start_ns = before(unit->ready_ns, event, PPW_STATED_ARG_WAIT_NS);
}

static int by_end(const void *a, const void *b, G_GNUC_UNUSED void *data)
{
    return PPW_COMPARE(((const struct lane *)a)->unit.end_ns,
                       ((const struct lane *)b)->unit.end_ns);
}

/* Makes the lane due, if it has another unit. */
static bool read_on(struct reading *reading, struct lane *lane, GError **error)
{
    g_array_set_size(lane->causes, 0);
    for (;;) {
        if (lane->next == lane->end) {
            int count = g_cancellable_set_error_if_cancelled(reading->scope->cancellable, error)
                            ? -1
                            : ppw_events_next(lane->events, &lane->next, error);

            if (count <= 0)
                return count == 0;
            lane->end = lane->next + count;
        }

        const struct ppw_event *event = lane->next++;

        if (event->kind != PPW_EVENT_MARK || event->arg_count <= PPW_STATED_ARG_NUMBER)
            continue;
        if (event->args[PPW_STATED_ARG_KIND] < PPW_STATED_EDGES)
            take_edge(reading, lane, event);
        if (event->args[PPW_STATED_ARG_KIND] == PPW_STATED_UNIT) {
            take_unit(reading, &lane->unit, event);
            g_sequence_insert_sorted(reading->due, lane, by_end, NULL);
            return true;
        }
    }
}

static int64_t time_fact(const ppw_reader *reader, const char *key)
{
    const char *text = ppw_reader_fact(reader, key);
    int64_t ns = PPW_UNKNOWN;

    if (text)
        g_ascii_string_to_signed(text, 10, 0, INT64_MAX, &ns, NULL);
    return ns;
}

bool ppw_stated_units(const struct ppw_sync_scope *scope, const struct ppw_unit_visitor *visitor,
                      struct ppw_expectation *expectation, struct ppw_sync_report *report,
                      GError **error)
{
    g_autoptr(GPtrArray) lanes = g_ptr_array_new_with_free_func(free_lane);
    g_autoptr(GHashTable) locations = g_hash_table_new(NULL, NULL);
    g_autoptr(GSequence) due = g_sequence_new(NULL);
    struct reading reading = { scope, ppw_reader_records(scope->reader), locations, due };

    *report = (struct ppw_sync_report){ 0 };
    expectation->expected_ns = time_fact(scope->reader, PPW_FACT_EXPECTED_TIME);
    expectation->actual_ns = time_fact(scope->reader, PPW_FACT_ACTUAL_TIME);
    for (uint32_t i = 0; i < reading.records->location_count; i++)
        g_hash_table_insert(locations, GSIZE_TO_POINTER(reading.records->locations[i].thread + 1UL),
                            GUINT_TO_POINTER(i + 1));
    for (uint32_t i = 0; i < reading.records->location_count; i++) {
        struct lane *lane = g_new(struct lane, 1);

        *lane = (struct lane){
            ppw_events_open(scope->reader, i, PPW_TIME_MIN, PPW_TIME_MAX, error),
            .unit.location = i,
            .causes = g_array_new(false, false, sizeof(struct ppw_unit_cause)),
        };
        g_ptr_array_add(lanes, lane);
        if (!lane->events || !read_on(&reading, lane, error))
            return false;
    }
    while (!g_sequence_is_empty(due)) {
        struct lane *lane = g_sequence_get(g_sequence_get_begin_iter(due));

        g_sequence_remove(g_sequence_get_begin_iter(due));
        if (!visitor->unit(visitor->data, &lane->unit, (struct ppw_unit_cause *)lane->causes->data,
                           lane->causes->len, lane->unit.end_ns))
            break;
        if (!read_on(&reading, lane, error))
            return false;
    }
    return true;
}
