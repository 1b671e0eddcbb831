/* Holds the inflated chunk of one replay. The rooms of a process share a budget. Past it, a chunk
 * waits in a scratch file, and only a small window of each column is in memory. */
#pragma once

#include "format/store/scratch.h"
#include "format/wire/chunk_read.h"

#define PPW_CHUNK_ROOMS_BYTES (128u << 20) /* the budget, at most */

struct ppw_chunk_room {
    size_t batch_events; /* the only field to set */
    struct ppw_column_cursor columns[PPW_CHUNK_COLUMNS];
    uint8_t *bytes;
    size_t capacity, claimed; /* of the budget */
    struct ppw_scratch scratch;
    struct {
        size_t next, left;
    } aside[PPW_CHUNK_STACK]; /* what follows each window */
};

void ppw_chunk_room_clear(struct ppw_chunk_room *room);

/* Points `columns` at the whole of a verified chunk. False if it is damaged. */
bool ppw_chunk_room_inflate(struct ppw_chunk_room *room, const uint8_t *chunk,
                            const struct ppw_chunk_head *head);
/* Once the stack's column has been read. It may leave the others empty until a top-up. */
void ppw_chunk_room_settle(struct ppw_chunk_room *room);
/* Afterwards the columns have a batch's ops and times and an event's arguments, or all the rest. */
bool ppw_chunk_room_top_up(struct ppw_chunk_room *room, GError **error);
bool ppw_chunk_room_is_spent(const struct ppw_chunk_room *room);

/* Whether another event's arguments can be taken without a top-up. */
static inline bool ppw_chunk_room_has_args(const struct ppw_chunk_room *room)
{
    const struct ppw_column_cursor *args = &room->columns[PPW_CHUNK_ARGS];

    return !room->aside[PPW_CHUNK_ARGS].left || args->end - args->at >= PPW_CHUNK_MAX_ARGS_BYTES;
}
