/* An outline: a chunk thinned to what a distant view can show. It is itself a chunk, with the same
 * span, opening stack and closing stack.
 *
 * The span is cut into equal cells. At one arbitrary moment of each, the outline has the calls that
 * were open and the sample that covers it. So it has every call as long as two cells, with ends
 * that are right to two cells, and a fair selection of the shorter ones. Of marks, counter readings
 * and losses it has the first of each in a cell. */
#pragma once

#include "format/wire/chunk.h"

#define PPW_OUTLINE_COLUMN_BYTES (64u << 10)
#define PPW_OUTLINE_BOUND \
    PPW_CHUNK_BOUND(3 * PPW_OUTLINE_COLUMN_BYTES + PPW_CHUNK_MAX_STACK * 2 * PPW_VARINT_MAX_BYTES)

/* Making an outline takes a few nanoseconds an event. Where events are closer than this, that would
 * show in a program's time, and a chunk is so brief that a distant view hardly needs one. */
#define PPW_OUTLINED_EVENT_NS 256

/* Working space, which needs no initial state. */
struct ppw_outliner {
    uint64_t stack[PPW_CHUNK_MAX_STACK];
    uint8_t columns[PPW_CHUNK_STACK][PPW_OUTLINE_COLUMN_BYTES];
};

/* How many cells a chunk of so many events has. 0 if it is too short to need an outline. */
static inline uint32_t ppw_outline_cells(uint32_t events)
{
    return events < 4096 ? 0 : events < 1024 * 512 ? events / 512 : 1024;
}

/* Writes the outline to `out`, which has room for PPW_OUTLINE_BOUND, and returns its size. That is
 * 0 for a chunk that is too short, too intricate or malformed. Allocates nothing. */
size_t ppw_outline_seal(const struct ppw_chunk_raw *raw, uint64_t ticks_per_ms,
                        struct ppw_outliner *outliner, struct ppw_deflater *deflater, uint8_t *out);

/* How much of an args column belongs to the events of an ops column. */
uint32_t ppw_chunk_args_in_use(const uint8_t *ops, uint32_t ops_size, const uint8_t *args,
                               uint32_t args_size);
