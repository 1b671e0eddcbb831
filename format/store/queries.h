/* A reader's connections to its file. Any number of threads may use them, a few at a time.
 * Statements that take a key are compiled once, since a view may run one for each location. */
#pragma once

#include "format/store/error.h"
#include "format/store/schema.h"

#define PPW_ALL_ROWS (-1)
#define PPW_ALL_FIELDS UINT32_MAX
#define PPW_ROWS_WORTH_THREADS 16384

typedef struct ppw_queries ppw_queries;

/* It borrows `fd` and `path`. `blame` is the error for a file that breaks the format's rules. */
ppw_queries *ppw_queries_new(int fd, const char *path, int64_t size, enum ppw_store_error blame);
void ppw_queries_free(ppw_queries *queries);

/* A new array of a table's records with that key, or with PPW_ALL_ROWS of those numbered from 0.
 * `fields` has a bit for each that is wanted, and the others stay zero. Texts and arrays go to
 * `owned`. */
GArray *ppw_queries_rows(ppw_queries *queries, enum ppw_store_table table, int64_t key,
                         uint32_t fields, GPtrArray *owned, GError **error);

/* All rows of a table that has only numbers. Threads share the work if there is much. */
GArray *ppw_queries_many_rows(ppw_queries *queries, enum ppw_store_table table, GError **error);
/* How many threads are worth starting to read. */
unsigned ppw_queries_most_at_once(void);

/* Gives the first column of a query's first row, or PPW_UNKNOWN without one. `parameters` has a
 * number for each `?`. */
bool ppw_queries_number(ppw_queries *queries, int64_t *answer, GError **error, const char *sql,
                        const int64_t *parameters);
