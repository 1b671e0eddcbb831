/* Checks and inflates chunks. */
#include "format/wire/chunk_read.h"

#include <endian.h>
#include <libdeflate.h>
#include <string.h>

static uint32_t u32_at(const uint8_t *at)
{
    uint32_t value;

    memcpy(&value, at, sizeof value);
    return le32toh(value);
}

static uint64_t u64_at(const uint8_t *at)
{
    return u32_at(at) | (uint64_t)u32_at(at + 4) << 32;
}

enum ppw_chunk_status ppw_chunk_read_head(const uint8_t *bytes, size_t available,
                                          struct ppw_chunk_head *head)
{
    if (available < PPW_CHUNK_HEAD_BYTES)
        return PPW_CHUNK_TRUNCATED;
    *head = (struct ppw_chunk_head){
        .start_ticks = u64_at(bytes + 8),
        .end_ticks = u64_at(bytes + 16),
        .events = u32_at(bytes + 24),
        .depth = u32_at(bytes + 28),
        .size = PPW_CHUNK_HEAD_BYTES,
    };
    for (int i = 0; i < PPW_CHUNK_COLUMNS; i++) {
        uint32_t raw = u32_at(bytes + 32 + 8 * i), stored = u32_at(bytes + 36 + 8 * i);

        if (raw > PPW_CHUNK_MAX_COLUMN_BYTES || stored > PPW_CHUNK_BOUND(raw) || !raw != !stored)
            return PPW_CHUNK_DAMAGED;
        head->raw_bytes[i] = raw;
        head->stored_bytes[i] = stored;
        head->size += stored;
    }
    if (u32_at(bytes) != PPW_CHUNK_MAGIC || head->end_ticks < head->start_ticks ||
        head->events > head->raw_bytes[PPW_CHUNK_OPS])
        return PPW_CHUNK_DAMAGED;
    return PPW_CHUNK_OK;
}

enum ppw_chunk_status ppw_chunk_verify(const uint8_t *bytes, size_t available,
                                       struct ppw_chunk_head *head)
{
    enum ppw_chunk_status status = ppw_chunk_read_head(bytes, available, head);

    if (status != PPW_CHUNK_OK)
        return status;
    if (available < head->size)
        return PPW_CHUNK_TRUNCATED;
    if (u32_at(bytes + 4) != libdeflate_crc32(0, bytes + 8, head->size - 8))
        return PPW_CHUNK_DAMAGED;
    return PPW_CHUNK_OK;
}

size_t ppw_chunk_raw_size(const struct ppw_chunk_head *head)
{
    size_t size = 0;

    for (int i = 0; i < PPW_CHUNK_COLUMNS; i++)
        size += head->raw_bytes[i];
    return size;
}

bool ppw_chunk_inflate(const uint8_t *bytes, const struct ppw_chunk_head *head,
                       struct libdeflate_decompressor *decompressor, uint8_t *room,
                       struct ppw_column_cursor columns[PPW_CHUNK_COLUMNS])
{
    bytes += PPW_CHUNK_HEAD_BYTES;
    for (int i = 0; i < PPW_CHUNK_COLUMNS; i++) {
        uint32_t raw = head->raw_bytes[i], stored = head->stored_bytes[i];

        if (raw && libdeflate_zlib_decompress(decompressor, bytes, stored, room, raw, NULL) !=
                       LIBDEFLATE_SUCCESS)
            return false;
        columns[i] = (struct ppw_column_cursor){ room, room + raw };
        bytes += stored;
        room += raw;
    }
    return true;
}

bool ppw_chunk_take_args(struct ppw_column_cursor *column, uint64_t *args, unsigned *count,
                         char *text, bool *has_text)
{
    uint64_t shape, length;

    if (!ppw_varint_take(column, &shape) || shape / 2 > PPW_EVENT_MAX_ARGS)
        return false;
    *count = (unsigned)(shape / 2);
    *has_text = shape % 2;
    for (unsigned i = 0; i < *count; i++)
        if (!ppw_varint_take(column, &args[i]))
            return false;
    if (!*has_text)
        return true;
    if (!ppw_varint_take(column, &length) || length > PPW_EVENT_MAX_TEXT ||
        length > (uint64_t)(column->end - column->at))
        return false;
    memcpy(text, column->at, length);
    text[length] = '\0';
    column->at += length;
    return true;
}
