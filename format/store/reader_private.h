/* What the rest of the store needs of a reader. */
#pragma once

#include "format/store/queries.h"
#include "format/store/reader.h"

/* Whether the file that a writer has just finished opens. Damage counts as invalid records. */
bool ppw_reader_accepts(int fd, const char *path, GError **error);

/* Fills `record` with the row of that key. What it points to goes to `owned`. */
bool ppw_reader_load_row(ppw_reader *reader, enum ppw_store_table table, uint32_t key, void *record,
                         GPtrArray *owned, GError **error);

/* Whether the rows name only what opening has loaded. */
bool ppw_reader_check_ids(ppw_reader *reader, enum ppw_store_table table, const GArray *rows,
                          GError **error);
/* Whether the costs are in order of path, and each has its ancestors. */
bool ppw_reader_check_tree(ppw_reader *reader, const GArray *costs, GError **error);

/* All rows of a table that opening does not load, with their ids checked. */
GArray *ppw_reader_load_table(ppw_reader *reader, enum ppw_store_table table, GPtrArray *owned,
                              GError **error);

/* As ppw_queries_number(), with the query's parameters after it. */
#define ppw_reader_query(reader, answer, error, sql, ...)              \
    ppw_queries_number(ppw_reader_queries(reader), answer, error, sql, \
                       (int64_t[]){ 0, __VA_ARGS__ } + 1)
ppw_queries *ppw_reader_queries(const ppw_reader *reader);

/* Gives a copy of process `id` its maps and shifts, which go to `owned`. */
bool ppw_reader_load_maps(ppw_reader *reader, uint32_t id, struct ppw_process *process,
                          GPtrArray *owned, GError **error);
/* Steps `id` from a location's chunk that starts at `start_ns` to its next, or to PPW_UNKNOWN. */
bool ppw_reader_next_chunk(ppw_reader *reader, uint32_t location, int64_t start_ns, int64_t *id,
                           GError **error);

bool ppw_reader_verify_pages(ppw_reader *reader, GError **error);

enum ppw_store_error ppw_reader_blame(const ppw_reader *reader);
/* Reports a broken rule of the format and is false. */
#define ppw_reader_fail(reader, error, ...) \
    ppw_store_fail(error, ppw_reader_blame(reader), ppw_reader_path(reader), __VA_ARGS__)
