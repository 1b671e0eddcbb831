/* Writes a table whose rows come a few at a time, as text, CSV or JSON. */
#pragma once

#include "viz/export.h"

typedef struct ppw_pieces ppw_pieces;

ppw_pieces *ppw_pieces_new(FILE *out, enum ppw_file_format format);
/* Writes all its rows, in their order. Text and CSV get a new heading when the columns change. */
void ppw_pieces_add(ppw_pieces *pieces, const struct ppw_table *table);
/* For text, after something else was written: the next rows get a heading. */
void ppw_pieces_interrupt(ppw_pieces *pieces);
/* Closes a JSON document with this table's notices. The other formats have no place for them. */
void ppw_pieces_end(ppw_pieces *pieces, const struct ppw_table *table);
void ppw_pieces_free(ppw_pieces *pieces);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_pieces, ppw_pieces_free)
