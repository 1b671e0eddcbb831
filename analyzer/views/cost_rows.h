/* The columns of the profile and tree views, and how a bucket's totals fill them. */
#pragma once

#include "analyzer/views/totals.h"

#define PPW_COST_FIELDS 20

struct ppw_cost_rows {
    const struct ppw_view_job *job;
    ppw_buckets *shape;
    enum ppw_aggregate aggregate;
    uint32_t columns[PPW_COST_FIELDS]; /* PPW_NO_COLUMN for those that the query leaves out */
    uint32_t first_counter;            /* each has two columns: self, then total */
    bool is_sampled;                   /* the run has nothing but samples */
    uint32_t stand_in;                 /* the counter that takes the place of time, or PPW_NO_ID */
    GArray *row_of_bucket;             /* uint32_t */
};

/* Adds the columns to the job's table. */
void ppw_cost_rows_begin(struct ppw_cost_rows *rows, const struct ppw_view_job *job,
                         ppw_buckets *shape);
void ppw_cost_rows_rank_by_counter(const struct ppw_cost_rows *rows, uint32_t counter);
/* `location` is the one that the sheet describes, where rows are by thread. */
void ppw_cost_rows_add(struct ppw_cost_rows *rows, const ppw_sheet *sheet,
                       const struct ppw_location *location);
void ppw_cost_rows_end(struct ppw_cost_rows *rows);
