/* Decodes the chunks that format/wire/chunk.h describes, trusting none of their bytes. */
#pragma once

#include "format/wire/chunk.h"

#include <stdbool.h>

enum ppw_chunk_status {
    PPW_CHUNK_OK,
    PPW_CHUNK_TRUNCATED, /* the bytes end before the chunk does */
    PPW_CHUNK_DAMAGED,
};

struct ppw_chunk_head {
    uint64_t start_ticks, end_ticks;
    uint32_t events, depth;
    uint32_t raw_bytes[PPW_CHUNK_COLUMNS], stored_bytes[PPW_CHUNK_COLUMNS];
    size_t size; /* of the whole chunk */
};

/* Reads the first PPW_CHUNK_HEAD_BYTES of `bytes` and checks them against the format's limits. */
enum ppw_chunk_status ppw_chunk_read_head(const uint8_t *bytes, size_t available,
                                          struct ppw_chunk_head *head);
/* The same, and that the whole chunk is there and matches its checksum. Inflates nothing. */
enum ppw_chunk_status ppw_chunk_verify(const uint8_t *bytes, size_t available,
                                       struct ppw_chunk_head *head);

/* The unread part of a column. */
struct ppw_column_cursor {
    const uint8_t *at, *end;
};

struct libdeflate_decompressor;

/* Room that ppw_chunk_inflate() needs. */
size_t ppw_chunk_raw_size(const struct ppw_chunk_head *head);
/* Inflates a verified chunk into `room` and points a cursor at each column. */
bool ppw_chunk_inflate(const uint8_t *bytes, const struct ppw_chunk_head *head,
                       struct libdeflate_decompressor *decompressor, uint8_t *room,
                       struct ppw_column_cursor columns[PPW_CHUNK_COLUMNS]);

static inline bool ppw_varint_take(struct ppw_column_cursor *column, uint64_t *value)
{
    uint64_t sum = 0;

    /* One byte and two are both common, so no branch tells them apart. */
    if (__builtin_expect(column->end - column->at >= 2 && (column->at[0] & column->at[1]) < 0x80,
                         1)) {
        uint64_t first = column->at[0], more = first >> 7;

        *value = (first & 0x7f) | ((uint64_t)column->at[1] << 7 & -more);
        column->at += 1 + more;
        return true;
    }
    for (unsigned shift = 0; shift < 64 && column->at != column->end; shift += 7) {
        uint64_t byte = *column->at++;

        sum |= (byte & 0x7f) << shift;
        if (byte < 0x80) {
            *value = sum;
            return shift < 63 || byte < 2;
        }
    }
    return false;
}

/* Takes one event's entry of the args column. `args` has room for PPW_EVENT_MAX_ARGS numbers and
 * `text` for PPW_EVENT_MAX_TEXT bytes and a NUL. */
bool ppw_chunk_take_args(struct ppw_column_cursor *column, uint64_t *args, unsigned *count,
                         char *text, bool *has_text);
