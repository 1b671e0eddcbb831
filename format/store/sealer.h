/* Compresses a builder's chunks on other threads, and writes them in order on the caller's. */
#pragma once

#include "format/store/writer.h"
#include "format/wire/chunk.h"

struct ppw_draft_column {
    uint8_t *bytes;
    size_t size, room;
};

/* A chunk while it fills. It starts zeroed, and a tick is a nanosecond. */
struct ppw_draft {
    int64_t start_ns;
    uint32_t events, depth;
    struct ppw_draft_column columns[PPW_CHUNK_COLUMNS];
};

void ppw_draft_clear(struct ppw_draft *draft);

static inline void ppw_draft_reserve(struct ppw_draft_column *column, size_t more)
{
    if (G_UNLIKELY(column->size + more > column->room)) {
        column->room = 2 * (column->size + more);
        column->bytes = g_realloc(column->bytes, column->room);
    }
}

static inline void ppw_draft_put(struct ppw_draft *draft, enum ppw_chunk_column which,
                                 uint64_t number)
{
    struct ppw_draft_column *column = &draft->columns[which];

    ppw_draft_reserve(column, PPW_VARINT_MAX_BYTES);

    uint8_t *at = column->bytes + column->size;
    bool is_long = number >= 0x80;

    /* Whether a time takes one byte or two is a coin toss, so no branch depends on it. */
    if (G_LIKELY(number < 0x4000)) {
        column->size += 1 + is_long;
        at[0] = (uint8_t)(number | is_long << 7);
        at[1] = (uint8_t)(number >> 7);
    } else {
        column->size += ppw_varint_put(at, number) - at;
    }
}

typedef struct ppw_sealer ppw_sealer;

ppw_sealer *ppw_sealer_new(ppw_writer *writer);
/* Drops what is not yet written. */
void ppw_sealer_free(ppw_sealer *sealer);

/* Takes the draft's events and leaves it empty. */
void ppw_sealer_take(ppw_sealer *sealer, uint32_t location, struct ppw_draft *draft,
                     int64_t end_ns);
/* Writes all that it has taken. */
void ppw_sealer_drain(ppw_sealer *sealer);
