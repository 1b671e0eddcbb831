/* Copies from one file to another what a reader does not lend, as it is stored. */
#pragma once

#include "format/store/reader.h"
#include "format/store/writer.h"

/* The file has the same id in both. */
bool ppw_copy_snapshot(ppw_reader *reader, uint32_t file, ppw_writer *writer, GError **error);
/* Adds `process` with the clock's shifts and the maps that the chunks of process `id` need. */
bool ppw_copy_process(ppw_reader *reader, uint32_t id, struct ppw_process process,
                      ppw_writer *writer, GError **error);

/* Changes a text in place, and never lengthens it. */
typedef void ppw_text_filter(char *text, void *data);

/* Copies a location's chunks and outlines to the location `copy`. `filter` may be NULL. */
bool ppw_copy_chunks(ppw_reader *reader, uint32_t location, ppw_writer *writer, uint32_t copy,
                     ppw_text_filter *filter, void *data, GError **error);
