/* A table whose columns depend on the keys that tell its rows apart. */
#pragma once

#include "analyzer/views/view.h"

#define PPW_GROUPED_MAX_FIELDS 24

struct ppw_grouped_column {
    struct ppw_column column;
    unsigned keys; /* of enum ppw_key: it is there with any of these, or always for 0 */
};

struct ppw_grouped_table {
    struct ppw_table *table;
    unsigned keys;
    uint32_t columns[PPW_GROUPED_MAX_FIELDS]; /* by field, or PPW_NO_COLUMN */
};

void ppw_grouped_begin(struct ppw_grouped_table *grouped, struct ppw_table *table,
                       const struct ppw_grouped_column *fields, unsigned count, unsigned keys);
/* Does nothing for a field that has no column. */
void ppw_grouped_set(const struct ppw_grouped_table *grouped, uint32_t row, unsigned field,
                     struct ppw_cell cell);

/* The keys of a view that knows pair and line, and takes both by default. Fails for any other. */
bool ppw_job_pair_and_line(const struct ppw_view_job *job, unsigned *keys, GError **error);
