/* Carries records to and from SQLite rows, by the schema's description of them. */
#pragma once

#include "format/store/schema.h"

#include <sqlite3.h>

/* Functions that return a field name the one that breaks the schema's rules, or return NULL. */

/* Binds the fields from parameter 2 on. The record must last until the statement has run. */
const struct ppw_field *ppw_row_bind(sqlite3_stmt *statement, enum ppw_store_table table,
                                     const void *record);

/* Fills a zeroed record from `values`, which has one for each bit of `fields` that stands for a
 * field. Copies of texts and arrays go to `owned`, and their sizes come off `budget`. */
const struct ppw_field *ppw_row_take(sqlite3_value **values, enum ppw_store_table table,
                                     uint32_t fields, void *record, GPtrArray *owned,
                                     int64_t *budget);

/* Checks the ids in `rows` against the number of rows in each loaded table. */
const struct ppw_field *ppw_rows_check_ids(enum ppw_store_table table, const GArray *rows,
                                           GArray *const *loaded);
