/* The measurement API that cprof.h, pmpi.h, pshmem.h and pupc.h each offer under their prefix:
 *
 *   int P_control(int on)            0 pauses and anything else resumes; returns the state before
 *   unsigned P_create_event(const char *name, const char *format)
 *   void P_event_start(unsigned event, ...), P_event_end(unsigned event, ...)      a phase
 *   void P_event_atomic(unsigned event, ...)         a mark, described by the format, if any
 */
#ifndef PPW_FAMILY_H
#define PPW_FAMILY_H

#ifdef __GNUC__
#pragma GCC system_header
#endif

#include "ppw.h"

#ifdef __PPW__

/* The prefixes exist only in the source: MPI and OpenSHMEM own the symbols that begin so. */
#define PPW_DECLARE_FAMILY(P)                                                                     \
    PPW_EXTERN int P##_control(int) __asm__("ppw_control");                                       \
    PPW_EXTERN unsigned P##_create_event(const char *, const char *) __asm__("ppw_create_event"); \
    PPW_EXTERN void P##_event_start(unsigned, ...) __asm__("ppw_event_start");                    \
    PPW_EXTERN void P##_event_end(unsigned, ...) __asm__("ppw_event_end");                        \
    PPW_EXTERN void P##_event_atomic(unsigned, ...) __asm__("ppw_event_atomic");

#else

#define PPW_IGNORE_EVENT(function)                \
    PPW_INLINE void function(unsigned event, ...) \
    {                                             \
        (void)event;                              \
    }

#define PPW_DECLARE_FAMILY(P)                                                  \
    PPW_INLINE int P##_control(int on)                                         \
    {                                                                          \
        return ppw_swap_state(on);                                             \
    }                                                                          \
    PPW_INLINE unsigned P##_create_event(const char *name, const char *format) \
    {                                                                          \
        (void)name;                                                            \
        (void)format;                                                          \
        return 1;                                                              \
    }                                                                          \
    PPW_IGNORE_EVENT(P##_event_start)                                          \
    PPW_IGNORE_EVENT(P##_event_end)                                            \
    PPW_IGNORE_EVENT(P##_event_atomic)

/* With no library to hold it, each source file has a state of its own. */
PPW_INLINE int ppw_swap_state(int on)
{
    static int state = 1;
#ifdef __GNUC__
    return __atomic_exchange_n(&state, on != 0, __ATOMIC_RELAXED);
#else
    int before = state;

    state = on != 0;
    return before;
#endif
}

#endif
#endif
