/* A chunk is inflated once. Doing it again for each window would take a hundred times as long. */
#include "format/store/chunk_room.h"

#include <libdeflate.h>
#include <stdatomic.h>

static atomic_size_t all_claimed;

/* A window with less than this is read again. */
static size_t least_bytes(const struct ppw_chunk_room *room, int column)
{
    return column == PPW_CHUNK_ARGS ? PPW_CHUNK_MAX_ARGS_BYTES
                                    : room->batch_events * PPW_VARINT_MAX_BYTES;
}

static size_t window_bytes(const struct ppw_chunk_room *room, int column)
{
    static const size_t beyond_least[] = {
        [PPW_CHUNK_OPS] = 16, [PPW_CHUNK_TIMES] = 32, [PPW_CHUNK_ARGS] = 48
    };

    return least_bytes(room, column) + room->batch_events * beyond_least[column];
}

/* Batches are small in a run of very many locations. Few of its chunks would fit in any case, and
 * the memory is needed for the rest of what each location has. */
static size_t budget_bytes(const struct ppw_chunk_room *room)
{
    return MIN(room->batch_events * (256u << 10), PPW_CHUNK_ROOMS_BYTES);
}

static void resize(struct ppw_chunk_room *room, size_t capacity)
{
    if (room->claimed)
        atomic_fetch_sub(&all_claimed, room->claimed);
    room->claimed = 0;
    g_free(room->bytes);
    room->bytes = g_malloc(capacity);
    room->capacity = capacity;
}

void ppw_chunk_room_clear(struct ppw_chunk_room *room)
{
    resize(room, 0);
    ppw_scratch_clear(&room->scratch);
}

bool ppw_chunk_room_inflate(struct ppw_chunk_room *room, const uint8_t *chunk,
                            const struct ppw_chunk_head *head)
{
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    size_t size = MAX(ppw_chunk_raw_size(head), 1);

    if (!decompressor)
        g_error("out of memory");
    if (size > room->capacity)
        resize(room, size);
    for (int i = 0; i < PPW_CHUNK_STACK; i++)
        room->aside[i].left = 0;

    bool is_whole = ppw_chunk_inflate(chunk, head, decompressor, room->bytes, room->columns);

    libdeflate_free_decompressor(decompressor);
    return is_whole;
}

void ppw_chunk_room_settle(struct ppw_chunk_room *room)
{
    size_t windows = 0, size = 0;

    for (int i = 0; i < PPW_CHUNK_STACK; i++)
        windows += window_bytes(room, i);
    if (room->claimed || room->capacity <= windows)
        return;
    room->claimed = room->capacity;
    if (atomic_fetch_add(&all_claimed, room->claimed) + room->claimed <= budget_bytes(room))
        return;
    for (int i = 0; i < PPW_CHUNK_STACK; i++) {
        room->aside[i].next = size;
        size += room->aside[i].left = room->columns[i].end - room->columns[i].at;
    }
    ppw_scratch_put(&room->scratch, room->bytes, size);
    resize(room, windows);
    for (int i = 0; i < PPW_CHUNK_COLUMNS; i++)
        room->columns[i] = (struct ppw_column_cursor){ room->bytes, room->bytes };
}

bool ppw_chunk_room_top_up(struct ppw_chunk_room *room, GError **error)
{
    size_t start = 0;

    for (int i = 0; i < PPW_CHUNK_STACK; start += window_bytes(room, i++)) {
        size_t unread = room->columns[i].end - room->columns[i].at;

        if (!room->aside[i].left || unread >= least_bytes(room, i))
            continue;

        uint8_t *window = room->bytes + start;
        size_t more = MIN(room->aside[i].left, window_bytes(room, i) - unread);

        if (!ppw_scratch_get(&room->scratch, room->aside[i].next - unread, window, unread + more,
                             error))
            return false;
        room->columns[i] = (struct ppw_column_cursor){ window, window + unread + more };
        room->aside[i].next += more;
        room->aside[i].left -= more;
    }
    return true;
}

bool ppw_chunk_room_is_spent(const struct ppw_chunk_room *room)
{
    for (int i = 0; i < PPW_CHUNK_STACK; i++)
        if (room->columns[i].at != room->columns[i].end || room->aside[i].left)
            return false;
    return true;
}
