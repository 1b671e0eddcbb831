/* Counters in any view: their columns, and amounts that know how sure they are. */
#pragma once

#include "analyzer/views/runs.h"

/* All zero is unknown. */
struct ppw_counted {
    int64_t value;
    uint32_t threads; /* that went into it */
    unsigned marks;   /* of enum ppw_mark */
};

/* Adds a column whose id is the counter's name, or with `is_total` "total_" and its name. An id
 * that the table has already gets "counter_" before it. Returns the column. */
uint32_t ppw_counter_column(struct ppw_table *table, const struct ppw_counter *counter,
                            bool is_total, enum ppw_aggregate aggregate);

/* That column, or PPW_NO_COLUMN. */
uint32_t ppw_find_counter_column(const struct ppw_table *table, const struct ppw_counter *counter,
                                 bool is_total);
/* The first run that has counters, or NULL. A table of several runs has columns for these. */
ppw_reader *ppw_counting_reader(const struct ppw_input *input);
/* Whether it counted anywhere in the run. */
bool ppw_has_counted(const struct ppw_records *records, uint32_t counter);

/* The same, with the id and title of `form` before the name. */
uint32_t ppw_counter_column_like(struct ppw_table *table, const struct ppw_counter *counter,
                                 struct ppw_column form);
enum ppw_type ppw_counter_type(const struct ppw_counter *counter, enum ppw_aggregate aggregate);

/* The id of the counter that the query names; PPW_NO_ID if it names none. */
bool ppw_job_find_counter(const struct ppw_view_job *job, uint32_t *id, GError **error);
/* Of a run whose samples tell no time: the counter that stands in for it. Otherwise PPW_NO_ID. */
uint32_t ppw_stand_in_for_time(const ppw_reader *reader);
/* The counter that the query names, or else that one. */
bool ppw_job_find_measure(const struct ppw_view_job *job, uint32_t *id, GError **error);
/* The name of that counter in the first of the input's runs that has one, or NULL. */
const char *ppw_stand_in_of_input(const struct ppw_input *input);

/* A mean is kept as a sum. A level's sum is its highest value. */
void ppw_counted_combine(struct ppw_counted *into, const struct ppw_counted *from,
                         const struct ppw_counter *counter, enum ppw_aggregate aggregate);
struct ppw_cell ppw_counted_cell(const struct ppw_counted *counted,
                                 const struct ppw_counter *counter, enum ppw_aggregate aggregate);

/* A counter over one location's whole life. If it should have counted there and did not, the result
 * is unknown but has a mark, which makes any sum with it a lower bound. */
struct ppw_counted ppw_counted_at(const struct ppw_records *records, uint32_t location,
                                  uint32_t counter);

/* The sum over all locations. Unknown for PPW_NO_ID. */
struct ppw_counted ppw_counted_in_run(const struct ppw_records *records, uint32_t counter);

/* What a location or the whole run counted. What is not `owned` is lent by a reader or window. */
typedef struct ppw_counted_paths {
    const struct ppw_path_count *counts;
    uint32_t count;
    struct ppw_counted *wholes; /* by counter */
    GArray *owned;
} ppw_counted_paths;

/* The sums over all locations. */
ppw_counted_paths ppw_counted_paths_of_run(const struct ppw_records *records);
void ppw_counted_paths_clear(ppw_counted_paths *paths);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ppw_counted_paths, ppw_counted_paths_clear)

/* Adds a notice for each kind of mark that a cell has, with the causes that it can have in a table
 * of calls, of counts, or of both. */
void ppw_explain_marks(struct ppw_table *table, bool has_calls, bool has_counts);
