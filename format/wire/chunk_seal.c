/* Writes chunks. Runs inside the recorded program, so it allocates nothing. */
#include "format/wire/chunk.h"

#include <endian.h>
#include <libdeflate.h>
#include <string.h>

static uint8_t *put_u32(uint8_t *at, uint32_t value)
{
    value = htole32(value);
    return mempcpy(at, &value, sizeof value);
}

static uint8_t *put_u64(uint8_t *at, uint64_t value)
{
    return put_u32(put_u32(at, (uint32_t)value), (uint32_t)(value >> 32));
}

uint8_t *ppw_chunk_put_args(uint8_t *at, const uint64_t *args, unsigned count, const char *text)
{
    at = ppw_varint_put(at, count * 2 + (text != NULL));
    for (unsigned i = 0; i < count; i++)
        at = ppw_varint_put(at, args[i]);
    if (!text)
        return at;

    size_t length = strnlen(text, PPW_EVENT_MAX_TEXT);

    return mempcpy(ppw_varint_put(at, length), text, length);
}

static size_t stamp(uint8_t *chunk, size_t size)
{
    put_u32(put_u32(chunk, PPW_CHUNK_MAGIC), libdeflate_crc32(0, chunk + 8, size - 8));
    return size;
}

size_t ppw_chunk_copy_opening(const uint8_t *chunk, size_t size, uint32_t stack_bytes, uint8_t *out)
{
    memcpy(out, chunk, PPW_CHUNK_HEAD_BYTES);
    put_u32(out + 24, 0);
    memset(out + 32, 0, 8 * PPW_CHUNK_STACK);
    memcpy(out + PPW_CHUNK_HEAD_BYTES, chunk + size - stack_bytes, stack_bytes);
    return stamp(out, PPW_CHUNK_HEAD_BYTES + stack_bytes);
}

size_t ppw_chunk_seal(const struct ppw_chunk_raw *raw, struct ppw_deflater *deflater, uint8_t *out)
{
    uint8_t *head = put_u64(put_u64(out + 8, raw->start_ticks), raw->end_ticks);
    size_t size = PPW_CHUNK_HEAD_BYTES;

    head = put_u32(put_u32(head, raw->events), raw->depth);
    for (int i = 0; i < PPW_CHUNK_COLUMNS; i++) {
        uint32_t raw_size = raw->columns[i].size;
        size_t stored = 0;

        if (raw_size)
            stored = ppw_deflate(deflater, raw->columns[i].bytes, raw_size, i != PPW_CHUNK_TIMES,
                                 out + size);
        head = put_u32(put_u32(head, raw_size), (uint32_t)stored);
        size += stored;
    }
    return stamp(out, size);
}
