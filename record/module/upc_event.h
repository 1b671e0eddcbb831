/* A GASP event with the UPC compiler's tag numbers and shared pointers taken out.
 * Programs outlive installations, so these lists only ever grow at their ends. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum ppw_upc_action {
    /* The program's own code runs inside these. */
    PPW_UPC_FUNCTION,
    PPW_UPC_USER,
    PPW_UPC_FORALL,
    /* The rest are calls into the runtime. */
    PPW_UPC_COLLECTIVE_EXIT,
    PPW_UPC_GLOBAL_EXIT,
    PPW_UPC_NOTIFY,
    PPW_UPC_WAIT,
    PPW_UPC_BARRIER,
    PPW_UPC_FENCE,
    PPW_UPC_STATIC_ARRAY,
    PPW_UPC_GLOBAL_ALLOC,
    PPW_UPC_ALL_ALLOC,
    PPW_UPC_ALLOC,
    PPW_UPC_FREE,
    PPW_UPC_GLOBAL_LOCK_ALLOC,
    PPW_UPC_ALL_LOCK_ALLOC,
    PPW_UPC_LOCK_FREE,
    PPW_UPC_LOCK,
    PPW_UPC_LOCK_ATTEMPT,
    PPW_UPC_UNLOCK,
    PPW_UPC_MEMCPY,
    PPW_UPC_MEMGET,
    PPW_UPC_MEMPUT,
    PPW_UPC_MEMSET,
    PPW_UPC_GET,
    PPW_UPC_PUT,
    PPW_UPC_GET_LOCAL,
    PPW_UPC_PUT_LOCAL,
    PPW_UPC_NB_GET,
    PPW_UPC_NB_PUT,
    PPW_UPC_NB_MEMCPY,
    PPW_UPC_NB_MEMGET,
    PPW_UPC_NB_MEMPUT,
    PPW_UPC_NB_GET_DATA,
    PPW_UPC_NB_PUT_DATA,
    PPW_UPC_NB_SYNC,
    PPW_UPC_NB_TRYSYNC,
    PPW_UPC_CACHE_MISS,
    PPW_UPC_CACHE_HIT,
    PPW_UPC_CACHE_INVALIDATE,
    PPW_UPC_BROADCAST,
    PPW_UPC_SCATTER,
    PPW_UPC_GATHER,
    PPW_UPC_GATHER_ALL,
    PPW_UPC_EXCHANGE,
    PPW_UPC_PERMUTE,
    PPW_UPC_REDUCE,
    PPW_UPC_PREFIX_REDUCE,
    PPW_UPC_ACTIONS
};

enum ppw_upc_moment {
    PPW_UPC_START,
    PPW_UPC_END,
    PPW_UPC_INSTANT,
};

struct ppw_upc_pointer {
    uint64_t offset;
    uint32_t thread;
    bool is_set; /* false for a null pointer, and for none */
};

/* What an action does not have is 0. An end repeats what its start had. */
struct ppw_upc_event {
    enum ppw_upc_action action;
    enum ppw_upc_moment moment;
    uint32_t my_thread, threads;
    const char *file; /* lasts as long as the program; may be NULL */
    uint32_t line;
    bool has_succeeded;
    struct ppw_upc_pointer target, source; /* a lock or an allocation is a target */
    uint64_t bytes;                        /* of each block, where there are blocks */
    uint64_t blocks, element_bytes;
    uint64_t handle;  /* of a transfer that is not yet complete */
    const char *name; /* of a function, user event or array */
    const char *text; /* an array's type, or the description of a user's instant */
};
