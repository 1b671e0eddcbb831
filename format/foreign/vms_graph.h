/* What the two files of a VMS run say: units of work, their edges, and their counters. */
#pragma once

#include "format/store/records.h"
#include "format/store/stated_units.h"

#include <glib.h>

#define PPW_VMS_MAX_CORES 1024
#define PPW_VMS_MAX_UNITS 20000000

/* Each phase has a start, and after it an end. */
enum ppw_vms_point {
    PPW_VMS_RESPONDER = 0,
    PPW_VMS_ASSIGNER = 2,
    PPW_VMS_WORK = 4,
    PPW_VMS_POINTS = 6,
};

/* A core's running totals. Which of the last two is the core shows only in the end. */
struct ppw_vms_reading {
    int64_t cycles, instructions, last[2];
};

struct ppw_vms_unit {
    int32_t owner, number;
    uint64_t address; /* or 0 */
    unsigned seen;    /* a bit for each point */
    struct ppw_vms_reading readings[PPW_VMS_POINTS];
    /* From ppw_vms_schedule(). A unit whose work was not measured has no core. */
    uint32_t core;
    uint32_t first_edge, edge_count; /* that lead to it */
    int64_t serial;                  /* from 1; or 0 if it was never reached */
    int64_t ready, overhead, work, instructions, misses;
};

struct ppw_vms_edge {
    uint32_t from, to;
    enum ppw_stated_edge kind;
    bool is_dropped;
};

typedef struct ppw_vms_graph {
    GTree *skipped;
    GArray *units, *edges;
    GHashTable *places; /* 1 more than a unit's, by its owner and number */
    int64_t first_stamp, last_stamp;
    bool has_misses;
    /* From ppw_vms_schedule(). */
    GArray *order; /* the places of the units that have a core: by core, then as they ran */
    bool has_core_last;
    int64_t expected;
} ppw_vms_graph;

#define PPW_VMS_UNIT(graph, i) (&g_array_index((graph)->units, struct ppw_vms_unit, i))
#define PPW_VMS_EDGE(graph, i) (&g_array_index((graph)->edges, struct ppw_vms_edge, i))

static inline int64_t ppw_vms_end(const struct ppw_vms_unit *unit)
{
    return unit->ready + unit->overhead + unit->work;
}

ppw_vms_graph ppw_vms_graph_new(GTree *skipped);
void ppw_vms_graph_clear(ppw_vms_graph *graph);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ppw_vms_graph, ppw_vms_graph_clear)

enum ppw_vms_file {
    PPW_VMS_NEITHER,
    PPW_VMS_GRAPH,
    PPW_VMS_COUNTERS,
};

enum ppw_vms_file ppw_vms_identify(const char *head);
/* Takes either file. */
bool ppw_vms_graph_read(ppw_vms_graph *graph, const char *path, GError **error);
/* Or NULL. */
struct ppw_vms_unit *ppw_vms_graph_find(const ppw_vms_graph *graph, int64_t owner, int64_t number);

/* Starts each unit as soon as its edges and its core allow, in cycles. */
bool ppw_vms_schedule(ppw_vms_graph *graph, GError **error);
