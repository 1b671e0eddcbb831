/* What the virtual tables share with the statement that reads them. */
#pragma once

#include "analyzer/views/runs.h"

#include <sqlite3.h>

struct ppw_sql_scope {
    const struct ppw_input *input;
    const struct ppw_input_revision *run;
    const struct ppw_query *query;
    struct ppw_table *heading; /* for notices */
    GError *failure;           /* which SQLite only passes on as a code */
};

void ppw_sql_add_events(sqlite3 *db, struct ppw_sql_scope *scope);
void ppw_sql_add_views(sqlite3 *db, struct ppw_sql_scope *scope);
/* "view_critical_path". Free it with g_free(). */
char *ppw_sql_view_name(const struct ppw_view *view);

/* For xConnect. Names that differ only in case get a number, since SQL would confuse them. */
int ppw_sql_declare(sqlite3 *db, const struct ppw_table *columns);
/* Gives a column's value to SQLite. */
int ppw_sql_give(sqlite3_context *context, struct ppw_cell cell);
/* A new name, like `name`, that `taken` lacks in lower case. That is added to it. */
char *ppw_sql_unique_name(GHashTable *taken, const char *name);
