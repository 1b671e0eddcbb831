/* What the names in a formula mean in one table: its columns, the run's counters and its facts. */
#pragma once

#include "analyzer/views/metrics/formula.h"
#include "analyzer/views/metrics/numbering.h"
#include "analyzer/views/runs.h"

/* A counter has a column for a function itself, and in some tables one with its callees. */
enum ppw_extent {
    PPW_EXTENT_SELF,
    PPW_EXTENT_TOTAL,
    PPW_EXTENTS
};

/* A name's value: a cell of the row times `scale`, or only that if it has no columns. */
struct ppw_term {
    uint32_t columns[PPW_EXTENTS]; /* PPW_NO_COLUMN for an extent that it lacks */
    double scale;
    const struct ppw_counter *counter; /* or NULL */
    bool is_counted;                   /* it comes from counters, perhaps through a metric */
    bool is_of_set;                    /* it would be another counter in another set */
};

typedef struct ppw_names {
    const struct ppw_table *table;
    ppw_reader *reader;   /* the run whose counters have columns, or NULL */
    uint32_t set;         /* the one that pmcN counts in */
    GArray *terms;        /* struct ppw_term, by the places that formulas read */
    GHashTable *metrics;  /* struct ppw_term, by the ids of the columns planned so far */
    GHashTable *numbered; /* that of the metric at hand, or NULL */
    GArray *numbering;    /* struct ppw_numbered: a monitored run's own */
} ppw_names;

ppw_names ppw_names_of(const struct ppw_table *table, ppw_reader *reader);
void ppw_names_clear(ppw_names *names);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ppw_names, ppw_names_clear)

struct ppw_formula_scope ppw_names_scope(ppw_names *names);
/* Whether one of the view's own columns, or a metric's, has this id. */
bool ppw_names_is_taken(const ppw_names *names, const char *id);
void ppw_names_add_metric(ppw_names *names, const char *id, struct ppw_term term);
/* The run's counters, the table's numbers and the metrics, as a formula spells them. */
char *ppw_names_list(const ppw_names *names);
