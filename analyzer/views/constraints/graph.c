/* Keeps the units of one window as a trace goes by, and ties them together. */
#include "analyzer/views/constraints/graph.h"

#include "analyzer/views/window.h"
#include "format/wire/compare.h"

#define MOST_UNITS 50000
#define EDGES_A_UNIT 4 /* so many weigh as much as a unit */
/* Without a window: a run is shown whole up to the first figure, and else as much as the second. */
#define WHOLE_UNITS(lanes) CLAMP(48 * (lanes), 2000, MOST_UNITS)
#define EXCERPT_UNITS(lanes) CLAMP(24 * (lanes), 96, MOST_UNITS / 2)
/* Up to here, the trace past a window is read too, for the expected time. */
#define QUICK_EVENTS 20000000

struct excerpt {
    ppw_graph *graph;
    int64_t budget;
};

/* The length of a run is unknown until its end. So an excerpt starts each time the count of units
 * doubles, and the last but one then lies between a quarter and half of the way through. */
struct collector {
    struct excerpt asked, previous, latest;
    const bool *is_selected;
    bool *has_passed; /* by location: the asked window */
    int64_t lanes, lanes_left, units, next_excerpt;
    bool may_stop;
};

void ppw_graph_free(ppw_graph *graph)
{
    if (!graph)
        return;
    g_array_unref(graph->units);
    g_array_unref(graph->edges);
    g_array_unref(graph->lanes);
    g_ptr_array_unref(graph->labels);
    g_free(graph);
}

static struct excerpt new_excerpt(int64_t from_ns, int64_t to_ns, int64_t budget)
{
    ppw_graph *graph = g_new(ppw_graph, 1);

    *graph = (ppw_graph){ g_array_new(false, false, sizeof(struct ppw_graph_unit)),
                          g_array_new(false, false, sizeof(struct ppw_graph_edge)),
                          g_array_new(false, false, sizeof(struct ppw_graph_lane)),
                          g_ptr_array_new_with_free_func(g_free),
                          .from_ns = from_ns,
                          .to_ns = to_ns };
    return (struct excerpt){ graph, budget };
}

static inline void offer(const struct excerpt *excerpt, const struct ppw_unit *unit,
                         const struct ppw_unit_cause *causes, size_t count, int64_t now_ns)
{
    ppw_graph *graph = excerpt->graph;

    if (!graph || unit->start_ns >= graph->to_ns ||
        (unit->end_ns <= graph->from_ns && unit->start_ns < graph->from_ns))
        return;

    struct ppw_graph_unit kept = { *unit, .first_edge = graph->edges->len, .edge_count = count };
    int64_t weight = graph->units->len + graph->edges->len / EDGES_A_UNIT;

    /* Units that all have one time would never leave the window. */
    if (weight > 2 * MOST_UNITS && !unit->is_last && unit->end_ns < graph->to_ns)
        return;
    g_array_append_val(graph->units, kept);
    for (size_t i = 0; i < count; i++)
        g_array_append_vals(graph->edges, &(struct ppw_graph_edge){ causes[i], PPW_NO_ID }, 1);
    if (weight >= excerpt->budget && !unit->is_last && now_ns + 1 < graph->to_ns) {
        graph->to_ns = now_ns + 1;
        graph->is_cut = true;
    }
}

static bool take_unit(void *data, const struct ppw_unit *unit, const struct ppw_unit_cause *causes,
                      size_t count, int64_t now_ns)
{
    struct collector *collector = data;

    if (!collector->is_selected[unit->location])
        return true;
    if (++collector->units == collector->next_excerpt) {
        ppw_graph_free(collector->previous.graph);
        collector->previous = collector->latest;
        collector->latest = new_excerpt(now_ns, PPW_TIME_MAX, EXCERPT_UNITS(collector->lanes));
        collector->next_excerpt *= 2;
    }
    offer(&collector->asked, unit, causes, count, now_ns);
    offer(&collector->previous, unit, causes, count, now_ns);
    offer(&collector->latest, unit, causes, count, now_ns);
    if (unit->end_ns >= collector->asked.graph->to_ns && !collector->has_passed[unit->location]) {
        collector->has_passed[unit->location] = true;
        collector->lanes_left--;
    }
    return !collector->may_stop || collector->lanes_left > 0;
}

static int by_lane(const void *a, const void *b, void *data)
{
    const struct ppw_unit *left = a, *right = b;
    const struct ppw_location *locations = data;
    const int64_t differences[] = { (int64_t)locations[left->location].node -
                                        locations[right->location].node,
                                    (int64_t)left->location - right->location,
                                    left->number - right->number };

    for (size_t i = 0; i < G_N_ELEMENTS(differences); i++)
        if (differences[i])
            return differences[i] > 0 ? 1 : -1;
    return 0;
}

/* The unit that ends with the call at that point. Several may end at one time. */
static uint32_t unit_before(const ppw_graph *graph, const struct ppw_graph_lane *lane,
                            const struct ppw_unit_cause *cause, int64_t waiter_serial)
{
    struct ppw_sync_point point = cause->at;
    uint32_t low = lane->first_unit, end = low + lane->unit_count;

    for (uint32_t high = end; low < high;) {
        uint32_t middle = low + (high - low) / 2;

        if (PPW_GRAPH_UNIT(graph, middle)->unit.end_ns < point.time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < end && PPW_GRAPH_UNIT(graph, low)->unit.end_ns == point.time_ns; low++) {
        const struct ppw_unit *unit = &PPW_GRAPH_UNIT(graph, low)->unit;

        if ((graph->is_stated ? !memcmp(&unit->name, &cause->name, sizeof unit->name)
                              : unit->to_site == point.site) &&
            unit->serial < waiter_serial)
            return low;
    }
    return PPW_NO_ID;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
static void tie(ppw_graph *graph, const struct ppw_records *records)
{
    g_autofree uint32_t *lanes = g_new0(uint32_t, records->location_count); /* 1 more than each */

    g_array_sort_with_data(graph->units, by_lane, (void *)records->locations);
    for (uint32_t i = 0; i < graph->units->len; i++) {
        struct ppw_graph_unit *unit = PPW_GRAPH_UNIT(graph, i);
        uint32_t location = unit->unit.location;

        if (!lanes[location])
            lanes[location] =
                g_array_append_vals(graph->lanes, &(struct ppw_graph_lane){ location, i, 0 }, 1)
                    ->len;
        unit->lane = lanes[location] - 1;
        PPW_GRAPH_LANE(graph, unit->lane)->unit_count++;
    }
    for (uint32_t i = 0; i < graph->units->len; i++) {
        const struct ppw_graph_unit *unit = PPW_GRAPH_UNIT(graph, i);

        for (uint32_t nth = 0; nth < unit->edge_count; nth++) {
            struct ppw_graph_edge *edge = PPW_GRAPH_EDGE(graph, unit->first_edge + nth);
            uint32_t lane = lanes[edge->cause.at.location];

            if (lane)
                edge->from = unit_before(graph, PPW_GRAPH_LANE(graph, lane - 1), &edge->cause,
                                         unit->unit.serial);
        }
    }
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

static int by_serial(const void *a, const void *b)
{
    int64_t left = (*(const struct ppw_unit *const *)a)->serial;
    int64_t right = (*(const struct ppw_unit *const *)b)->serial;

    return PPW_COMPARE(left, right);
}

static void count_steps(ppw_graph *graph)
{
    g_autoptr(GPtrArray) order = g_ptr_array_sized_new(graph->units->len);

    for (uint32_t i = 0; i < graph->units->len; i++)
        g_ptr_array_add(order, PPW_GRAPH_UNIT(graph, i));
    g_ptr_array_sort(order, by_serial);
    for (uint32_t i = 0; i < order->len; i++) {
        struct ppw_graph_unit *unit = order->pdata[i];

        if (unit != PPW_GRAPH_UNIT(graph, PPW_GRAPH_LANE(graph, unit->lane)->first_unit))
            unit->step = unit[-1].step + 1;
        for (uint32_t nth = 0; nth < unit->edge_count; nth++) {
            uint32_t from = PPW_GRAPH_EDGE(graph, unit->first_edge + nth)->from;

            if (from != PPW_NO_ID)
                unit->step = MAX(unit->step, PPW_GRAPH_UNIT(graph, from)->step + 1);
        }
        graph->step_count = MAX(graph->step_count, unit->step + 1);
    }
}

/* "2" is a node's main thread, "2.1" its thread 1, and "2.1/2" that of its second process. */
static void label_locations(ppw_graph *graph, const struct ppw_records *records)
{
    g_autoptr(GHashTable) uses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (uint32_t i = 0; i < records->location_count; i++) {
        const struct ppw_location *location = &records->locations[i];
        char *label = location->thread && records->process_count > 1
                          ? g_strdup_printf("%u.%u", location->node, location->thread)
                          : g_strdup_printf("%u", location->node);
        unsigned earlier = GPOINTER_TO_UINT(g_hash_table_lookup(uses, label));

        g_ptr_array_add(graph->labels,
                        earlier ? g_strdup_printf("%s/%u", label, earlier + 1) : g_strdup(label));
        g_hash_table_insert(uses, label, GUINT_TO_POINTER(earlier + 1));
    }
}

static void fit_window(ppw_graph *graph)
{
    int64_t first_ns = PPW_TIME_MAX, last_ns = PPW_TIME_MIN;

    for (uint32_t i = 0; i < graph->units->len; i++) {
        first_ns = MIN(first_ns, PPW_GRAPH_UNIT(graph, i)->unit.start_ns);
        last_ns = MAX(last_ns, PPW_GRAPH_UNIT(graph, i)->unit.end_ns);
    }
    graph->from_ns = graph->units->len ? MAX(graph->from_ns, first_ns) : 0;
    graph->to_ns = graph->units->len ? MIN(graph->to_ns, last_ns) : 0;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
ppw_graph *ppw_graph_new(const struct ppw_view_job *job, const struct ppw_sync_scope *scope,
                         struct ppw_expectation *expectation, struct ppw_sync_report *report,
                         GError **error)
{
    const struct ppw_records *records = ppw_reader_records(scope->reader);
    g_autoptr(GArray) ids = ppw_job_select_locations(job, error);

    if (!ids)
        return NULL;

    g_autofree bool *is_selected = g_new0(bool, records->location_count);
    g_autofree bool *has_passed = g_new0(bool, records->location_count);
    bool has_window = ppw_query_has_window(job->query);
    int64_t lanes = ids->len;
    struct collector collector = {
        .asked =
            new_excerpt(scope->from_ns, scope->to_ns, has_window ? MOST_UNITS : WHOLE_UNITS(lanes)),
        .is_selected = is_selected,
        .has_passed = has_passed,
        .lanes = lanes,
        .lanes_left = lanes,
        .next_excerpt = has_window ? 0 : WHOLE_UNITS(lanes) / 2,
        .may_stop = has_window && records->summary.events > QUICK_EVENTS,
    };

    for (uint32_t i = 0; i < ids->len; i++) {
        uint32_t id = g_array_index(ids, uint32_t, i);

        is_selected[id] = true;
        has_passed[id] = records->locations[id].start_ns >= scope->to_ns ||
                         records->locations[id].end_ns < scope->from_ns;
        collector.lanes_left -= has_passed[id];
    }

    bool is_stated = ppw_states_units(scope->reader);
    bool is_done = (is_stated ? ppw_stated_units : ppw_sync_units)(
        scope, &(struct ppw_unit_visitor){ take_unit, &collector }, expectation, report, error);
    bool is_long = collector.asked.graph->is_cut && collector.previous.graph;
    ppw_graph *graph = is_long ? collector.previous.graph : collector.asked.graph;

    ppw_graph_free(is_long ? collector.asked.graph : collector.previous.graph);
    ppw_graph_free(collector.latest.graph);
    if (!is_done) {
        ppw_graph_free(graph);
        return NULL;
    }
    graph->is_cut |= is_long;
    graph->is_stated = is_stated;
    graph->run_units = collector.units;
    fit_window(graph);
    tie(graph, records);
    count_steps(graph);
    label_locations(graph, records);
    return graph;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
