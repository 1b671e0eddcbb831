/* What each of the UPC compiler's event tags means. Compilers number them differently, and each
 * leaves some out. */
#pragma once

#include "record/module/upc_event.h"

#include <gasp.h>
#include <gasp_upc.h>

/* A letter for each argument, as far as the last that matters. Those after + come with the end.
 *   T, S  the address of a pointer-to-shared: target, source    i, p  an int, a pointer: skipped
 *   n, b, e  bytes, blocks, bytes of an element                 N, Y  a name, a type
 *   h  the handle of a non-blocking transfer                    r     whether it succeeded */
struct meaning {
    enum ppw_upc_action action;
    const char *arguments; /* NULL for a tag that is not recorded */
};

#define MEANS(tag, action, arguments)   \
    case tag:                           \
        return (struct meaning)         \
        {                               \
            PPW_UPC_##action, arguments \
        }

static inline struct meaning meaning_of(unsigned tag)
{
    switch (tag) {
#ifdef GASP_C_FUNC
        MEANS(GASP_C_FUNC, FUNCTION, "N");
#endif
#ifdef GASP_UPC_FORALL
        MEANS(GASP_UPC_FORALL, FORALL, "");
#endif
#ifdef GASP_UPC_COLLECTIVE_EXIT
        MEANS(GASP_UPC_COLLECTIVE_EXIT, COLLECTIVE_EXIT, "");
#endif
#ifdef GASP_UPC_NONCOLLECTIVE_EXIT
        MEANS(GASP_UPC_NONCOLLECTIVE_EXIT, GLOBAL_EXIT, "");
#endif
#ifdef GASP_UPC_NOTIFY
        MEANS(GASP_UPC_NOTIFY, NOTIFY, "");
#endif
#ifdef GASP_UPC_WAIT
        MEANS(GASP_UPC_WAIT, WAIT, "");
#endif
#ifdef GASP_UPC_BARRIER
        MEANS(GASP_UPC_BARRIER, BARRIER, "");
#endif
#ifdef GASP_UPC_FENCE
        MEANS(GASP_UPC_FENCE, FENCE, "");
#endif
#ifdef GASP_UPC_GLOBAL_ALLOC
        MEANS(GASP_UPC_GLOBAL_ALLOC, GLOBAL_ALLOC, "bn+T");
#endif
#ifdef GASP_UPC_ALL_ALLOC
        MEANS(GASP_UPC_ALL_ALLOC, ALL_ALLOC, "bn+T");
#endif
#ifdef GASP_UPC_ALLOC
        MEANS(GASP_UPC_ALLOC, ALLOC, "n+T");
#endif
#ifdef GASP_UPC_FREE
        MEANS(GASP_UPC_FREE, FREE, "T");
#endif
#ifdef GASP_UPC_GLOBAL_LOCK_ALLOC
        MEANS(GASP_UPC_GLOBAL_LOCK_ALLOC, GLOBAL_LOCK_ALLOC, "");
#endif
#ifdef GASP_UPC_ALL_LOCK_ALLOC
        MEANS(GASP_UPC_ALL_LOCK_ALLOC, ALL_LOCK_ALLOC, "");
#endif
#ifdef GASP_UPC_LOCK_FREE
        MEANS(GASP_UPC_LOCK_FREE, LOCK_FREE, "");
#endif
#ifdef GASP_UPC_LOCK
        MEANS(GASP_UPC_LOCK, LOCK, "T");
#endif
#ifdef GASP_UPC_LOCK_ATTEMPT
        MEANS(GASP_UPC_LOCK_ATTEMPT, LOCK_ATTEMPT, "T+r");
#endif
#ifdef GASP_UPC_UNLOCK
        MEANS(GASP_UPC_UNLOCK, UNLOCK, "T");
#endif
#ifdef GASP_UPC_MEMCPY
        MEANS(GASP_UPC_MEMCPY, MEMCPY, "TSn");
#endif
#ifdef GASP_UPC_MEMGET
        MEANS(GASP_UPC_MEMGET, MEMGET, "pSn");
#endif
#ifdef GASP_UPC_MEMPUT
        MEANS(GASP_UPC_MEMPUT, MEMPUT, "Tpn");
#endif
#ifdef GASP_UPC_MEMSET
        MEANS(GASP_UPC_MEMSET, MEMSET, "Tin");
#endif
#ifdef GASP_UPC_GET
        MEANS(GASP_UPC_GET, GET, "ipSn");
#endif
#ifdef GASP_UPC_PUT
        MEANS(GASP_UPC_PUT, PUT, "iTpn");
#endif
#ifdef GASP_UPC_NB_GET_INIT
        MEANS(GASP_UPC_NB_GET_INIT, NB_GET, "ipSn+h");
#endif
#ifdef GASP_UPC_NB_PUT_INIT
        MEANS(GASP_UPC_NB_PUT_INIT, NB_PUT, "iTpn+h");
#endif
#ifdef GASP_UPC_NB_GET_DATA
        MEANS(GASP_UPC_NB_GET_DATA, NB_GET_DATA, "");
#endif
#ifdef GASP_UPC_NB_PUT_DATA
        MEANS(GASP_UPC_NB_PUT_DATA, NB_PUT_DATA, "");
#endif
#ifdef GASP_UPC_NB_SYNC
        MEANS(GASP_UPC_NB_SYNC, NB_SYNC, "h");
#endif
#ifdef GASP_BUPC_NB_TRYSYNC
        MEANS(GASP_BUPC_NB_TRYSYNC, NB_TRYSYNC, "h+r");
#endif
#ifdef GASP_BUPC_NB_MEMGET_INIT
        MEANS(GASP_BUPC_NB_MEMGET_INIT, NB_MEMGET, "pSn+h");
#endif
#ifdef GASP_BUPC_NB_MEMPUT_INIT
        MEANS(GASP_BUPC_NB_MEMPUT_INIT, NB_MEMPUT, "Tpn+h");
#endif
#ifdef GASP_BUPC_NB_MEMCPY_INIT
        MEANS(GASP_BUPC_NB_MEMCPY_INIT, NB_MEMCPY, "TSn+h");
#endif
#ifdef GASP_UPC_CACHE_MISS
        MEANS(GASP_UPC_CACHE_MISS, CACHE_MISS, "");
#endif
#ifdef GASP_UPC_CACHE_HIT
        MEANS(GASP_UPC_CACHE_HIT, CACHE_HIT, "");
#endif
#ifdef GASP_UPC_CACHE_INVALIDATE
        MEANS(GASP_UPC_CACHE_INVALIDATE, CACHE_INVALIDATE, "");
#endif
#ifdef GASP_UPC_ALL_BROADCAST
        MEANS(GASP_UPC_ALL_BROADCAST, BROADCAST, "TSn");
#endif
#ifdef GASP_UPC_ALL_SCATTER
        MEANS(GASP_UPC_ALL_SCATTER, SCATTER, "TSn");
#endif
#ifdef GASP_UPC_ALL_GATHER
        MEANS(GASP_UPC_ALL_GATHER, GATHER, "TSn");
#endif
#ifdef GASP_UPC_ALL_GATHER_ALL
        MEANS(GASP_UPC_ALL_GATHER_ALL, GATHER_ALL, "TSn");
#endif
#ifdef GASP_UPC_ALL_EXCHANGE
        MEANS(GASP_UPC_ALL_EXCHANGE, EXCHANGE, "TSn");
#endif
#ifdef GASP_UPC_ALL_PERMUTE
        MEANS(GASP_UPC_ALL_PERMUTE, PERMUTE, "TSpn");
#endif
#ifdef GASP_UPC_ALL_REDUCE
        MEANS(GASP_UPC_ALL_REDUCE, REDUCE, "TS");
#endif
#ifdef GASP_UPC_ALL_PREFIX_REDUCE
        MEANS(GASP_UPC_ALL_PREFIX_REDUCE, PREFIX_REDUCE, "TS");
#endif
#if defined GASP_BUPC_STATIC_SHARED && GASP_UPC_VERSION >= 0x020311
        MEANS(GASP_BUPC_STATIC_SHARED, STATIC_ARRAY, "bnTpeNY");
#elif defined GASP_BUPC_STATIC_SHARED
        MEANS(GASP_BUPC_STATIC_SHARED, STATIC_ARRAY, "bnT");
#endif
    default:
        return (struct meaning){ PPW_UPC_ACTIONS, 0 };
    }
}
