/* Counters across runs, where they are known by their names. */
#pragma once

#include "analyzer/views/counter_cells.h"
#include "analyzer/views/lineup.h"

/* One const struct ppw_counter for each that any of the input's runs has. */
GPtrArray *ppw_counters_of_input(const struct ppw_input *input, bool has_streams);
/* What an experiment's counter would have come to, had it counted for more than that share. */
struct ppw_counted ppw_counted_for_all_turns(int64_t value, double share);
void ppw_add_counter_columns(struct ppw_table *table, const GPtrArray *counters);

/* These take repeats, of const struct ppw_input_run, and give the mean over those that have the
 * counter. A run's own figure is the sum over its threads, or a level's highest value. */
struct ppw_counted ppw_counted_in_runs(const GPtrArray *runs, const struct ppw_counter *counter);
/* Fills the columns from `first` on with that. */
void ppw_set_counters_of_runs(struct ppw_table *table, uint32_t row, uint32_t first,
                              const GPtrArray *counters, const GPtrArray *runs);

struct ppw_entry_counts {
    struct ppw_counted self, total; /* the total adds the entries below it */
};

/* A new array, by entry. A run without an entry counts as zero. */
struct ppw_entry_counts *ppw_counted_by_entry(const ppw_lineup *lineup, const GPtrArray *runs,
                                              const struct ppw_counter *counter);
/* Fills the columns from `first` on with each entry's own counts. `rows` has a row for each entry,
 * or PPW_NO_ROW. */
void ppw_set_counters_of_entries(struct ppw_table *table, const uint32_t *rows, uint32_t first,
                                 const GPtrArray *counters, const ppw_lineup *lineup,
                                 const GPtrArray *runs);
