/* Phases, marks, counters and pausing for PPW, in C, C++ and preprocessed Fortran.
 * Built without a PPW wrapper, every call does nothing and needs no library.
 * This file is valid in every dialect of those languages. */
#ifndef PPW_H
#define PPW_H

#if defined(__GFORTRAN__) || defined(__flang__)

/* The subroutines need no declaration. Without PPW, a CALL has to call something, and this
 * intrinsic does nothing when it is given nothing. */
#ifndef __PPW__
#define ppw_phase_begin(name) system_clock()
#define ppw_phase_end(name) system_clock()
#define ppw_mark(name) system_clock()
#define ppw_pause system_clock
#define ppw_resume system_clock
#define ppw_counter_add(name, amount) system_clock()
#define ppw_counter_set(name, level) system_clock()
#else
/* These take an INTEGER(8), and nothing would tell a caller who gave less. */
#define ppw_counter_add(name, amount) PPW_COUNTER_ADD(name, int(amount, 8))
#define ppw_counter_set(name, level) PPW_COUNTER_SET(name, int(level, 8))
#endif

#else

#ifdef __GNUC__
#pragma GCC system_header
#define PPW_INLINE static __inline__ __attribute__((__no_instrument_function__))
#else
#define PPW_INLINE static
#endif

#ifdef __PPW__

/* As the last statement of a function, a call would become a jump and lose its line. */
#ifdef __clang__
#define PPW_CALL __attribute__((__nothrow__, __not_tail_called__))
#else
#define PPW_CALL __attribute__((__nothrow__))
#endif

#ifdef __cplusplus
#define PPW_EXTERN extern "C" PPW_CALL
#else
#define PPW_EXTERN extern PPW_CALL
#endif

/* A phase is timed like a function. It ends on the thread that began it. Names are copied. */
PPW_EXTERN void ppw_phase_begin(const char *name);
PPW_EXTERN void ppw_phase_end(const char *name);
/* An instant. */
PPW_EXTERN void ppw_mark(const char *name);
/* Counters of the program's own, from 0 up: one that adds up, and a level, whose peak is kept. */
PPW_EXTERN void ppw_counter_add(const char *name, long amount);
PPW_EXTERN void ppw_counter_set(const char *name, long level);
/* Nothing is recorded between these two. */
PPW_EXTERN void ppw_pause(void);
PPW_EXTERN void ppw_resume(void);

/* GCC has no attribute against that jump. */
#ifndef __clang__
PPW_INLINE __attribute__((__always_inline__)) void ppw_stay_in_caller(void)
{
    __asm__ __volatile__("");
}
#define ppw_phase_begin(name) (ppw_phase_begin(name), ppw_stay_in_caller())
#define ppw_phase_end(name) (ppw_phase_end(name), ppw_stay_in_caller())
#define ppw_mark(name) (ppw_mark(name), ppw_stay_in_caller())
#define ppw_counter_add(name, amount) (ppw_counter_add(name, amount), ppw_stay_in_caller())
#define ppw_counter_set(name, level) (ppw_counter_set(name, level), ppw_stay_in_caller())
#endif

#else

#define PPW_IGNORE_NAME(function)              \
    PPW_INLINE void function(const char *name) \
    {                                          \
        (void)name;                            \
    }

PPW_IGNORE_NAME(ppw_phase_begin)
PPW_IGNORE_NAME(ppw_phase_end)
PPW_IGNORE_NAME(ppw_mark)

#define PPW_IGNORE_COUNTER(function)                        \
    PPW_INLINE void function(const char *name, long amount) \
    {                                                       \
        (void)name;                                         \
        (void)amount;                                       \
    }

PPW_IGNORE_COUNTER(ppw_counter_add)
PPW_IGNORE_COUNTER(ppw_counter_set)

PPW_INLINE void ppw_pause(void)
{
}

PPW_INLINE void ppw_resume(void)
{
}

#endif
#endif
#endif
