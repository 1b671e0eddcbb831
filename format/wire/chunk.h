/* A chunk: a stretch of one location's events that decodes alone.
 *
 * Bytes, little-endian:
 *    0 u32 magic          4 u32 CRC-32 of every byte after this field
 *    8 u64 start_ticks   16 u64 end_ticks     24 u32 events   28 u32 depth at the start
 *   32 for each column: u32 raw bytes, u32 stored bytes
 *   64 the columns in order, each a zlib stream, or absent when it has no raw bytes
 *
 * Columns hold LEB128 numbers:
 *   ops    one for each event: its kind, or PPW_EVENT_ENTER + site
 *   times  one for each event: ticks since the event before, or since start_ticks
 *   args   for each event but ENTER, LEAVE, UNWIND and SUSPEND: count * 2 + has_text, the
 *          arguments, then the text as its length and bytes
 *   stack  the innermost open frames at the start, at most PPW_CHUNK_MAX_STACK and outermost
 *          first, the thread's root not among them: site, start_ticks - enter ticks
 *
 * Sites and ticks are the recording process's own. The store maps them to the run's. */
#pragma once

#include "format/wire/deflate.h"
#include "format/wire/event.h"

#include <stddef.h>
#include <stdint.h>

#define PPW_CHUNK_MAGIC 0x43575050u /* "PPWC" */
#define PPW_CHUNK_HEAD_BYTES 64
#define PPW_CHUNK_MAX_COLUMN_BYTES (4u << 20)
#define PPW_CHUNK_MAX_STACK 4096
#define PPW_VARINT_MAX_BYTES 10

/* An op that stands for a counter's reading, with only the counter and its rise as arguments. The
 * total is that of its last reading in the chunk, plus the rise. */
#define PPW_CHUNK_RISE 21
#define PPW_CHUNK_RISING_COUNTERS 32 /* those with lower numbers may have it */

enum ppw_chunk_column {
    PPW_CHUNK_OPS,
    PPW_CHUNK_TIMES,
    PPW_CHUNK_ARGS,
    PPW_CHUNK_STACK,
    PPW_CHUNK_COLUMNS
};

struct ppw_chunk_raw {
    uint64_t start_ticks, end_ticks;
    uint32_t events, depth;
    struct {
        const uint8_t *bytes;
        uint32_t size;
    } columns[PPW_CHUNK_COLUMNS];
};

static inline uint8_t *ppw_varint_put(uint8_t *at, uint64_t value)
{
    for (; __builtin_expect(value >= 0x80, 0); value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

/* Writes one event's entry of the args column and returns its end. `text` may be NULL. */
uint8_t *ppw_chunk_put_args(uint8_t *at, const uint64_t *args, unsigned count, const char *text);
#define PPW_CHUNK_MAX_ARGS_BYTES \
    ((PPW_EVENT_MAX_ARGS + 2) * PPW_VARINT_MAX_BYTES + PPW_EVENT_MAX_TEXT)

/* Room that ppw_chunk_seal() needs for columns of this many raw bytes in all. */
#define PPW_CHUNK_BOUND(raw_bytes) \
    (PPW_DEFLATE_BOUND(raw_bytes) + PPW_CHUNK_COLUMNS * PPW_DEFLATE_BOUND(0))

/* Compresses `raw` into `out` and returns the chunk's size. Allocates nothing. */
size_t ppw_chunk_seal(const struct ppw_chunk_raw *raw, struct ppw_deflater *deflater, uint8_t *out);

/* Copies a chunk without its events, which leaves its span and opening stack, and returns the
 * copy's size. `stack_bytes` is the stored size of that column. */
size_t ppw_chunk_copy_opening(const uint8_t *chunk, size_t size, uint32_t stack_bytes,
                              uint8_t *out);
