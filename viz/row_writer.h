/* Writes rows one at a time, in constant memory, for tables too long to hold. */
#pragma once

#include "viz/table.h"

#include <stdio.h>

enum ppw_row_form {
    PPW_ROWS_NAMED, /* a line of id=value for each cell that is not null, unscaled */
    PPW_ROWS_CSV,
    PPW_ROWS_JSON,
};

typedef struct ppw_row_writer ppw_row_writer;

/* `table` gives the name, the columns and at the end the notices. Its own rows are not written. */
ppw_row_writer *ppw_row_writer_new(FILE *out, const struct ppw_table *table,
                                   enum ppw_row_form form);
/* A cell for each column. False once a write has failed, which ferror() then tells too. */
bool ppw_row_writer_add(ppw_row_writer *writer, const struct ppw_cell *cells);
/* Frees it. CSV has no place for notices, so its caller shows them elsewhere. */
void ppw_row_writer_finish(ppw_row_writer *writer);
