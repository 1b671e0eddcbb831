/* Copies a thread's trace from its spool into the store. */
#pragma once

#include "format/pack/roster.h"
#include "format/store/writer.h"

/* Seals what the thread left in its columns too. Returns how many events that added. */
uint32_t ppw_chunks_copy(ppw_writer *writer, uint32_t location, const struct ppw_member *member,
                         const struct ppw_spool_thread *thread, struct ppw_deflater *deflater);

struct ppw_chunk_visitor {
    void (*take)(void *data, const uint8_t *chunk, size_t size);
    void *data;
};

/* The same, but lends each chunk to the visitor. */
uint32_t ppw_chunks_visit(const struct ppw_member *member, const struct ppw_spool_thread *thread,
                          struct ppw_deflater *deflater, const struct ppw_chunk_visitor *visitor);
