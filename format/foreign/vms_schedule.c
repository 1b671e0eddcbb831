/* Places a VMS run's units in time. Each core has counters of its own, which tell how long a unit
 * took but not when it ran, so that follows from the edges and from the order on each core. */
#include "format/foreign/vms_graph.h"

#include "format/foreign/importer.h"
#include "format/store/builder.h"
#include "format/wire/compare.h"

#define BOTH_ENDS 3U

static bool has_phase(const struct ppw_vms_unit *unit, enum ppw_vms_point phase)
{
    return (unit->seen >> phase & BOTH_ENDS) == BOTH_ENDS;
}

/* The core is in the column that is small and stays the same during work more often. */
static bool is_core_last(const ppw_vms_graph *graph)
{
    int64_t votes = 0;

    for (unsigned i = 0; graph->has_misses && i < graph->units->len; i++) {
        const struct ppw_vms_reading *work = &PPW_VMS_UNIT(graph, i)->readings[PPW_VMS_WORK];

        for (int column = 0; has_phase(PPW_VMS_UNIT(graph, i), PPW_VMS_WORK) && column < 2;
             column++)
            if (work->last[column] == work[1].last[column] &&
                (uint64_t)work->last[column] < PPW_VMS_MAX_CORES)
                votes += column ? 1 : -1;
    }
    return votes > 0;
}

/* In cycles, or PPW_UNKNOWN. */
static int64_t length_of(ppw_vms_graph *graph, const struct ppw_vms_unit *unit,
                         enum ppw_vms_point phase)
{
    const struct ppw_vms_reading *start = &unit->readings[phase], *end = start + 1;
    int64_t core = start->last[graph->has_core_last];

    if (has_phase(unit, phase) && core == end->last[graph->has_core_last] &&
        (uint64_t)core < PPW_VMS_MAX_CORES && end->cycles >= start->cycles &&
        end->cycles - start->cycles < PPW_BUILDER_MAX_NS)
        return end->cycles - start->cycles;
    if (unit->seen >> phase & BOTH_ENDS)
        ppw_skip(graph->skipped, 1, "phases whose start and end do not pair up on one core");
    return PPW_UNKNOWN;
}

static void measure(ppw_vms_graph *graph, uint32_t place)
{
    struct ppw_vms_unit *unit = PPW_VMS_UNIT(graph, place);
    const struct ppw_vms_reading *start = &unit->readings[PPW_VMS_WORK], *end = start + 1;
    int64_t work = length_of(graph, unit, PPW_VMS_WORK);
    int64_t responder = length_of(graph, unit, PPW_VMS_RESPONDER);
    int64_t assigner = length_of(graph, unit, PPW_VMS_ASSIGNER);
    bool misses = !graph->has_core_last;

    if (work == PPW_UNKNOWN)
        return;
    unit->core = start->last[graph->has_core_last];
    unit->work = work;
    unit->overhead = MAX(responder, 0) + MAX(assigner, 0);
    unit->instructions = MAX(end->instructions - start->instructions, 0);
    if (start->last[misses] != PPW_UNKNOWN)
        unit->misses = MAX(end->last[misses] - start->last[misses], 0);
    g_array_append_val(graph->order, place);
}

static int by_core(const void *a, const void *b, void *data)
{
    const ppw_vms_graph *graph = data;
    const struct ppw_vms_unit *left = PPW_VMS_UNIT(graph, *(const uint32_t *)a);
    const struct ppw_vms_unit *right = PPW_VMS_UNIT(graph, *(const uint32_t *)b);

    return left->core != right->core ? PPW_COMPARE(left->core, right->core)
                                     : PPW_COMPARE(left->readings[PPW_VMS_WORK].cycles,
                                                   right->readings[PPW_VMS_WORK].cycles);
}

static int by_target(const void *a, const void *b)
{
    return PPW_COMPARE(((const struct ppw_vms_edge *)a)->to, ((const struct ppw_vms_edge *)b)->to);
}

/* A unit that a depth-first search is at, and how many of its edges that has been through. */
struct visit {
    uint32_t unit, edges_done;
};

typedef struct search {
    ppw_vms_graph *graph;
    uint32_t *previous; /* by unit: the one before it on its core, or PPW_NO_ID */
    bool *is_open;
    GArray *stack;
    int64_t serial, dropped;
} search;

static void open_unit(search *state, uint32_t unit)
{
    state->is_open[unit] = true;
    g_array_append_vals(state->stack, &(struct visit){ unit, 0 }, 1);
}

/* The order on a core cannot give way, so the innermost edge that led here does. The units that
 * wait on the stack above its target are started afresh later. */
static void break_cycle(search *state)
{
    for (;;) {
        struct visit *top = &g_array_index(state->stack, struct visit, state->stack->len - 1);
        const struct ppw_vms_unit *unit = PPW_VMS_UNIT(state->graph, top->unit);
        uint32_t previous = state->previous[top->unit];

        if (previous == PPW_NO_ID || PPW_VMS_UNIT(state->graph, previous)->serial) {
            PPW_VMS_EDGE(state->graph, unit->first_edge + top->edges_done++)->is_dropped = true;
            state->dropped++;
            return;
        }
        state->is_open[top->unit] = false;
        g_array_set_size(state->stack, state->stack->len - 1);
    }
}

/* Takes one step towards placing the unit on top of the stack. False if time runs out of range. */
static bool step(search *state)
{
    ppw_vms_graph *graph = state->graph;
    struct visit *top = &g_array_index(state->stack, struct visit, state->stack->len - 1);
    struct ppw_vms_unit *unit = PPW_VMS_UNIT(graph, top->unit);
    uint32_t needed = state->previous[top->unit];

    if (needed == PPW_NO_ID || PPW_VMS_UNIT(graph, needed)->serial) {
        if (needed != PPW_NO_ID)
            unit->ready = MAX(unit->ready, ppw_vms_end(PPW_VMS_UNIT(graph, needed)));
        if (top->edges_done == unit->edge_count) {
            unit->serial = ++state->serial;
            graph->expected = MAX(graph->expected, ppw_vms_end(unit));
            state->is_open[top->unit] = false;
            g_array_set_size(state->stack, state->stack->len - 1);
            return graph->expected < PPW_BUILDER_MAX_NS;
        }
        needed = PPW_VMS_EDGE(graph, unit->first_edge + top->edges_done)->from;
    }
    if (PPW_VMS_UNIT(graph, needed)->serial) {
        unit->ready = MAX(unit->ready, ppw_vms_end(PPW_VMS_UNIT(graph, needed)));
        top->edges_done++;
    } else if (state->is_open[needed]) {
        break_cycle(state);
    } else {
        open_unit(state, needed);
    }
    return true;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
static bool place_units(ppw_vms_graph *graph, GError **error)
{
    const uint32_t *order = (const uint32_t *)graph->order->data;
    g_autofree uint32_t *previous = g_new(uint32_t, graph->units->len);
    g_autofree bool *is_open = g_new0(bool, graph->units->len);
    g_autoptr(GArray) stack = g_array_new(false, false, sizeof(struct visit));
    search state = { graph, previous, is_open, .stack = stack };
    /* Without cycles the search takes less than half as many steps. */
    int64_t steps_left = 16 * ((int64_t)graph->units->len + graph->edges->len) + 1000000;

    memset(previous, 0xff, graph->units->len * sizeof *previous);
    for (unsigned i = 1; i < graph->order->len; i++)
        if (PPW_VMS_UNIT(graph, order[i])->core == PPW_VMS_UNIT(graph, order[i - 1])->core)
            previous[order[i]] = order[i - 1];
    for (unsigned i = 0; i < graph->order->len; i++) {
        if (!PPW_VMS_UNIT(graph, order[i])->serial)
            open_unit(&state, order[i]);
        while (stack->len)
            if (!step(&state) || !steps_left--) {
                g_set_error_literal(error, PPW_STORE_ERROR, PPW_STORE_ERROR_DAMAGED,
                                    steps_left < 0
                                        ? "too many edges contradict the order of the counters' "
                                          "readings; are the two files of one run?"
                                        : "the units take more than 2^53 cycles");
                return false;
            }
    }
    if (state.dropped)
        ppw_skip(graph->skipped, state.dropped, "edges that close a cycle");
    return true;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

bool ppw_vms_schedule(ppw_vms_graph *graph, GError **error)
{
    graph->has_core_last = is_core_last(graph);
    for (uint32_t i = 0; i < graph->units->len; i++)
        measure(graph, i);
    if (!graph->order->len) {
        g_autofree char *losses = ppw_skipped_describe(graph->skipped);

        g_set_error(error, PPW_STORE_ERROR, PPW_STORE_ERROR_DAMAGED,
                    "no unit has a Work_start and a Work_end on one core%s%s", losses ? ". " : "",
                    losses ? losses : "");
        return false;
    }
    if (graph->order->len < graph->units->len)
        ppw_skip(graph->skipped, graph->units->len - graph->order->len,
                 "units whose work was not measured");
    g_array_sort_with_data(graph->order, by_core, graph);
    g_array_sort(graph->edges, by_target);
    for (uint32_t i = graph->edges->len; i-- > 0;) {
        PPW_VMS_UNIT(graph, PPW_VMS_EDGE(graph, i)->to)->first_edge = i;
        PPW_VMS_UNIT(graph, PPW_VMS_EDGE(graph, i)->to)->edge_count++;
    }
    return place_units(graph, error);
}
