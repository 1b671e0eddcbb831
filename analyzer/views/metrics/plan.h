/* Plans the columns that metrics add to one table, and then fills them. */
#pragma once

#include "analyzer/views/metrics/metrics.h"
#include "analyzer/views/metrics/names.h"

struct ppw_planned_column {
    char *id, *title;
    enum ppw_type type;
    bool hidden;
    bool is_standard;
    unsigned rank;        /* of a standard metric; see standard.h */
    char *text;           /* its formula, as written */
    ppw_formula *formula; /* a total shares that of the column before it */
    enum ppw_extent extent;
};

typedef struct ppw_plan {
    ppw_names names;
    GArray *columns; /* struct ppw_planned_column; they follow the table's own */
} ppw_plan;

/* Plans the standard metrics, and then those of the list that neither apply elsewhere already nor
 * are wrong. It notes in the list what became of each. */
ppw_plan ppw_plan_metrics(const struct ppw_table *table, ppw_reader *reader, GArray *metrics);
void ppw_plan_clear(ppw_plan *plan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ppw_plan, ppw_plan_clear)

/* `table` is the one that it was planned for. */
void ppw_plan_carry_out(const ppw_plan *plan, struct ppw_table *table);
