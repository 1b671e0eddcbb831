/* Read-only SQL over a run's tables, its events and the views. docs/scripting.md names them. */
#pragma once

#include "analyzer/views/view.h"

#define PPW_SQL_MAX_TABLE_ROWS 1000000

typedef struct ppw_sql ppw_sql;

/* `run` has the tables and events, and views across runs get `input`. `query` serves every view.
 * All three must outlive the result. Without a `statement` it lists what can be queried. */
ppw_sql *ppw_sql_open(const struct ppw_input *input, const struct ppw_input_revision *run,
                      const struct ppw_query *query, const char *statement, GError **error);
void ppw_sql_close(ppw_sql *sql);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_sql, ppw_sql_close)

/* The result's columns, with the notices of the run and of the views that it reads. No rows. */
struct ppw_table *ppw_sql_heading(const ppw_sql *sql);
/* Lends a cell for each column until the next call. NULL at the end, or with an error. */
const struct ppw_cell *ppw_sql_next(ppw_sql *sql, GError **error);
/* Adds the remaining rows to the heading, and lends that. */
struct ppw_table *ppw_sql_table(ppw_sql *sql, GError **error);
