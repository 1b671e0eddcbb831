/* What the packer asks of the helper that reads a spool. Each request begins with one of these. */
#pragma once

#include "format/crew/crew.h"
#include "format/pack/roster.h"

enum ppw_spool_errand {
    /* A path. The answer is empty for a stillborn spool, or else has its number, the spool, its
     * threads, and its tables but for the sites. */
    PPW_ERRAND_OPEN,
    PPW_ERRAND_HOSTS, /* an array of struct ppw_rank_host, for the scans that follow */
    /* The rest go on with a spool's number. */
    PPW_ERRAND_READ,   /* an extent. The answer is empty if the file lacks it */
    PPW_ERRAND_SCAN,   /* the member. The answer has sightings, and a ppw_trace_piece */
    PPW_ERRAND_CHUNKS, /* the member and a thread. The answer has chunks, and a ppw_trace_piece */
};

/* Asking again for the same thread gives its next piece. So does the next scan, which must be of
 * the same member until the last piece has come. */
struct ppw_trace_piece {
    uint32_t added; /* events that closing the trace took */
    bool is_last, is_damaged;
};

#define PPW_PIECE_BYTES (1 << 20) /* a piece ends with the chunk that passes this */
