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

/* The same a chunk at a time. */
struct ppw_chunk_walk {
    const struct ppw_spool_thread *thread;
    GArray *links;
    unsigned left;  /* of the sealed chunks */
    uint32_t added; /* after the last step */
};

void ppw_chunk_walk_init(struct ppw_chunk_walk *walk, struct ppw_spool *spool,
                         const struct ppw_spool_thread *thread);
void ppw_chunk_walk_clear(struct ppw_chunk_walk *walk);
/* Returns whether another step is due. */
bool ppw_chunk_walk_step(struct ppw_chunk_walk *walk, const struct ppw_member *member,
                         struct ppw_deflater *deflater, const struct ppw_chunk_visitor *visitor);
