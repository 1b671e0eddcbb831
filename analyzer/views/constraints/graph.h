/* The constraint graph of one window of a run. A table has it attached, with a row for each unit.
 */
#pragma once

#include "analyzer/sync/units.h"
#include "analyzer/views/view.h"
#include "format/store/stated_units.h"

/* A cause's kind may go on past the dependencies, with enum ppw_stated_edge. */
#define PPW_EDGE_KINDS (PPW_DEPENDENCY_KINDS + PPW_STATED_EDGES)

static inline const char *ppw_edge_name(unsigned kind)
{
    return kind < PPW_DEPENDENCY_KINDS ? ppw_dependency_names[kind].edge
                                       : ppw_stated_edge_name(kind - PPW_DEPENDENCY_KINDS);
}

struct ppw_graph_unit {
    struct ppw_unit unit;
    uint32_t lane, row;
    uint32_t first_edge, edge_count; /* that lead to it */
    uint32_t step;                   /* the longest chain of the window's units before it */
};

struct ppw_graph_edge {
    struct ppw_unit_cause cause;
    uint32_t from; /* a unit, or PPW_NO_ID for one that the graph leaves out */
};

struct ppw_graph_lane {
    uint32_t location;
    uint32_t first_unit, unit_count;
};

typedef struct ppw_graph {
    GArray *units; /* by lane and number */
    GArray *edges, *lanes;
    GPtrArray *labels; /* by location: the first half of a unit's label */
    int64_t from_ns, to_ns;
    uint32_t step_count;
    bool is_cut;       /* the window is shorter than what was asked for */
    bool is_stated;    /* by the run itself: its units have names, and its lanes are cores */
    int64_t run_units; /* of the selected locations, as far as the trace was read */
} ppw_graph;

#define PPW_GRAPH_UNIT(graph, i) (&g_array_index((graph)->units, struct ppw_graph_unit, i))
#define PPW_GRAPH_EDGE(graph, i) (&g_array_index((graph)->edges, struct ppw_graph_edge, i))
#define PPW_GRAPH_LANE(graph, i) (&g_array_index((graph)->lanes, struct ppw_graph_lane, i))

/* For the job's window and locations. Without a window it chooses one. */
ppw_graph *ppw_graph_new(const struct ppw_view_job *job, const struct ppw_sync_scope *scope,
                         struct ppw_expectation *expectation, struct ppw_sync_report *report,
                         GError **error);
void ppw_graph_free(ppw_graph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_graph, ppw_graph_free)

bool ppw_states_units(const ppw_reader *reader);
/* Like ppw_sync_units(), for such a run. */
bool ppw_stated_units(const struct ppw_sync_scope *scope, const struct ppw_unit_visitor *visitor,
                      struct ppw_expectation *expectation, struct ppw_sync_report *report,
                      GError **error);

/* Adds a column for each counter, and for cache misses per instruction where both were counted. */
void ppw_graph_add_counter_columns(struct ppw_table *table, const struct ppw_records *records);
/* Fills those, from `first_column` on, with what was counted during each unit's work. */
bool ppw_graph_count(const struct ppw_view_job *job, const ppw_graph *graph, uint32_t first_column,
                     GError **error);

#define PPW_MISS_RATIO_COLUMN "misses_per_instruction"
