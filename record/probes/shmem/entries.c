/* The table of OpenSHMEM 1.4, as the entry points that the recorder defines. The standard fixes the
 * types, so no library's header is needed. Each calls the next definition of its own name, so the
 * library needs no pshmem_ symbols either. */
#include "record/probes/shmem/call.h"

#include <stddef.h>

/* Macros here take types and lists. NOLINTBEGIN(bugprone-macro-parentheses) */
#define LIST(...) __VA_ARGS__

#define BODY(name, ...)                                                       \
    static struct ppw_shmem_function function;                                \
    struct ppw_shmem_call call;                                               \
    call.work = (struct ppw_shmem_work){ .action = PPW_SHMEM_##__VA_ARGS__ }; \
    __typeof__(name) *real = ppw_shmem_enter(&call, &function, #name, PPW_RETURN_SLOT)

/* After the name, the parameters and the arguments come the action and the rest of the work. */
#define PROCEDURE(type, name, parameters, arguments, ...) \
    PPW_EXPORT void name parameters                       \
    {                                                     \
        BODY(name, __VA_ARGS__);                          \
        real arguments;                                   \
        ppw_shmem_leave(&call, 0);                        \
    }
#define RETURNING(noted, type, name, parameters, arguments, ...) \
    PPW_EXPORT type name parameters                              \
    {                                                            \
        BODY(name, __VA_ARGS__);                                 \
        type result = real arguments;                            \
        ppw_shmem_leave(&call, noted);                           \
        return result;                                           \
    }
#define FUNCTION(...) RETURNING(0, __VA_ARGS__)
#define NOTED_FUNCTION(...) RETURNING((uintptr_t)result, __VA_ARGS__)

/* An access to `remote` on `pe`: alone, or also in its form with a context. */
#define PLAIN(ENTRY, type, name, parameters, arguments, action, size)                            \
    ENTRY(type, shmem_##name, (LIST parameters, int pe), (LIST arguments, pe), action, .pe = pe, \
          .address = remote, .bytes = size)
#define ACCESS(ENTRY, type, name, parameters, arguments, action, size)                             \
    PLAIN(ENTRY, type, name, parameters, arguments, action, size)                                  \
    ENTRY(type, shmem_ctx_##name, (void *context, LIST parameters, int pe),                        \
          (context, LIST arguments, pe), action, .has_context = true, .pe = pe, .address = remote, \
          .bytes = size)

#define COPY(name, to, from, action, size)                                                         \
    ACCESS(PROCEDURE, void, name, (void *to, void *from, size_t count), (to, from, count), action, \
           count *(size))
#define STRIDED(name, to, from, action, size)                                            \
    ACCESS(PROCEDURE, void, name,                                                        \
           (void *to, void *from, ptrdiff_t to_step, ptrdiff_t from_step, size_t count), \
           (to, from, to_step, from_step, count), action, count *(size))
#define CONTIGUOUS(prefix, suffix, size)                     \
    COPY(prefix##put##suffix, remote, here, PUT, size)       \
    COPY(prefix##put##suffix##_nbi, remote, here, PUT, size) \
    COPY(prefix##get##suffix, here, remote, GET, size)       \
    COPY(prefix##get##suffix##_nbi, here, remote, GET, size)
#define COPIES(prefix, suffix, size)                       \
    CONTIGUOUS(prefix, suffix, size)                       \
    STRIDED(prefix##iput##suffix, remote, here, PUT, size) \
    STRIDED(prefix##iget##suffix, here, remote, GET, size)

/* One element of type T. FORM is PLAIN or ACCESS. */
#define STORE(FORM, name, T, action) \
    FORM(PROCEDURE, void, name, (void *remote, T value), (remote, value), action, sizeof(T))
#define LOAD(FORM, name, T, action) \
    FORM(FUNCTION, T, name, (void *remote), (remote), action, sizeof(T))
#define EXCHANGE(FORM, name, T) \
    FORM(FUNCTION, T, name, (void *remote, T value), (remote, value), FETCH, sizeof(T))

#define TYPED_COPIES(name, T)       \
    COPIES(name##_, , sizeof(T))    \
    STORE(ACCESS, name##_p, T, PUT) \
    LOAD(ACCESS, name##_g, T, GET)

#define ARITHMETIC(FORM, prefix, T, compare_swap, fetch_add, fetch_inc)          \
    FORM(FUNCTION, T, prefix##compare_swap, (void *remote, T expected, T value), \
         (remote, expected, value), FETCH, sizeof(T))                            \
    EXCHANGE(FORM, prefix##fetch_add, T)                                         \
    LOAD(FORM, prefix##fetch_inc, T, FETCH)                                      \
    STORE(FORM, prefix##add, T, UPDATE)                                          \
    FORM(PROCEDURE, void, prefix##inc, (void *remote), (remote), UPDATE, sizeof(T))
#define MOVES(FORM, prefix, T)          \
    LOAD(FORM, prefix##fetch, T, FETCH) \
    STORE(FORM, prefix##set, T, UPDATE) \
    EXCHANGE(FORM, prefix##swap, T)
#define ATOMIC_ARITHMETIC(name, T) \
    ARITHMETIC(ACCESS, name##_atomic_, T, compare_swap, fetch_add, fetch_inc)
#define ATOMIC_MOVES(name, T) MOVES(ACCESS, name##_atomic_, T)
#define OLD_ARITHMETIC(name, T) ARITHMETIC(PLAIN, name##_, T, cswap, fadd, finc)
#define OLD_MOVES(name, T) MOVES(PLAIN, name##_, T)
#define BITWISE(name, T, operator)                     \
    STORE(ACCESS, name##_atomic_##operator, T, UPDATE) \
    EXCHANGE(ACCESS, name##_atomic_fetch_##operator, T)
#define ATOMIC_BITWISE(name, T) BITWISE(name, T, and) BITWISE(name, T, or) BITWISE(name, T, xor)

#define COMPARING(ENTRY, name, T, action)                                                      \
    ENTRY(int, name, (void *variable, int comparison, T value), (variable, comparison, value), \
          action, .address = variable, .bytes = sizeof(T))
#define WAITS(name, T)                                       \
    COMPARING(PROCEDURE, shmem_##name##_wait_until, T, WAIT) \
    COMPARING(NOTED_FUNCTION, shmem_##name##_test, T, TEST)
#define CHANGING(name, T)                                                                          \
    PROCEDURE(void, name, (void *variable, T value), (variable, value), WAIT, .address = variable, \
              .bytes = sizeof(T))
#define OLD_WAIT(name, T) CHANGING(shmem_##name##_wait, T)

#define SET_PARAMETERS int start, int log_stride, int size
#define SET_ARGUMENTS start, log_stride, size
#define SET .start = start, .log_stride = log_stride, .size = size
#define BARRIER(name) \
    PROCEDURE(void, name, (SET_PARAMETERS, void *sync), (SET_ARGUMENTS, sync), BARRIER, SET)
#define COLLECTIVE(name, bits, parameters, arguments, ...)                         \
    PROCEDURE(void, shmem_##name##bits,                                            \
              (void *to, void *from, LIST parameters, SET_PARAMETERS, void *sync), \
              (to, from, LIST arguments, SET_ARGUMENTS, sync), __VA_ARGS__, SET,   \
              .bytes = count * (bits / 8))
#define COLLECTIVES(bits)                                                                       \
    COLLECTIVE(broadcast, bits, (size_t count, int root), (count, root), BROADCAST, .pe = root) \
    COLLECTIVE(collect, bits, (size_t count), (count), COLLECT)                                 \
    COLLECTIVE(fcollect, bits, (size_t count), (count), FCOLLECT)                               \
    COLLECTIVE(alltoall, bits, (size_t count), (count), ALLTOALL)                               \
    COLLECTIVE(alltoalls, bits, (ptrdiff_t to_step, ptrdiff_t from_step, size_t count),         \
               (to_step, from_step, count), ALLTOALL)
#define REDUCTION(name, T, operator)                                                      \
    PROCEDURE(void, shmem_##name##_##operator##_to_all,                                   \
              (void *to, void *from, int count, SET_PARAMETERS, void *spare, void *sync), \
              (to, from, count, SET_ARGUMENTS, spare, sync), REDUCE, SET,                 \
              .bytes = (count > 0 ? (uint64_t)count : 0) * sizeof(T))
#define SUMS(name, T) REDUCTION(name, T, sum) REDUCTION(name, T, prod)
#define REDUCTIONS(name, T) SUMS(name, T) REDUCTION(name, T, min) REDUCTION(name, T, max)
#define BITWISE_REDUCTIONS(name, T) \
    REDUCTION(name, T, and) REDUCTION(name, T, or) REDUCTION(name, T, xor)

#define HEAP(allocate, align, resize, release)                                                  \
    NOTED_FUNCTION(void *, allocate, (size_t size), (size), ALLOCATE, .bytes = size)            \
    NOTED_FUNCTION(void *, align, (size_t alignment, size_t size), (alignment, size), ALLOCATE, \
                   .bytes = size)                                                               \
    NOTED_FUNCTION(void *, resize, (void *old, size_t size), (old, size), ALLOCATE,             \
                   .address = old, .bytes = size)                                               \
    PROCEDURE(void, release, (void *old), (old), FREE, .address = old)

/* clang-format off */
#define SIGNED(X) X(int, int) X(long, long) X(longlong, long long)
#define BIT_TYPES(X) \
    X(uint, unsigned) X(ulong, unsigned long) X(ulonglong, unsigned long long) \
    X(int32, int32_t) X(int64, int64_t) X(uint32, uint32_t) X(uint64, uint64_t)
#define WORDS(X) SIGNED(X) BIT_TYPES(X) X(size, size_t) X(ptrdiff, ptrdiff_t)
#define SHORTS(X) X(short, short) X(ushort, unsigned short)
#define NARROW(X) \
    X(char, char) X(schar, signed char) X(uchar, unsigned char) \
    X(int8, int8_t) X(int16, int16_t) X(uint8, uint8_t) X(uint16, uint16_t)
#define REALS(X) X(float, float) X(double, double)
#define LONG_DOUBLE(X) X(longdouble, long double)
/* NOLINTEND(bugprone-macro-parentheses) */

WORDS(TYPED_COPIES) SHORTS(TYPED_COPIES) NARROW(TYPED_COPIES)
REALS(TYPED_COPIES) LONG_DOUBLE(TYPED_COPIES)
COPIES(, 8, 1) COPIES(, 16, 2) COPIES(, 32, 4) COPIES(, 64, 8) COPIES(, 128, 16)
CONTIGUOUS(, mem, 1)

WORDS(ATOMIC_ARITHMETIC) WORDS(ATOMIC_MOVES) REALS(ATOMIC_MOVES) BIT_TYPES(ATOMIC_BITWISE)
SIGNED(ATOMIC_BITWISE) /* beyond the standard */
SIGNED(OLD_ARITHMETIC) SIGNED(OLD_MOVES) REALS(OLD_MOVES)
EXCHANGE(PLAIN, swap, long)

WORDS(WAITS) SHORTS(WAITS) SIGNED(OLD_WAIT) OLD_WAIT(short, short)
CHANGING(shmem_wait, long) COMPARING(PROCEDURE, shmem_wait_until, long, WAIT)

BARRIER(shmem_barrier) BARRIER(shmem_sync) COLLECTIVES(32) COLLECTIVES(64)
SIGNED(REDUCTIONS) REDUCTIONS(short, short) REALS(REDUCTIONS) LONG_DOUBLE(REDUCTIONS)
SIGNED(BITWISE_REDUCTIONS) BITWISE_REDUCTIONS(short, short)
SUMS(complexf, float _Complex) SUMS(complexd, double _Complex)

HEAP(shmem_malloc, shmem_align, shmem_realloc, shmem_free)
HEAP(shmalloc, shmemalign, shrealloc, shfree)
NOTED_FUNCTION(void *, shmem_calloc, (size_t count, size_t size), (count, size), ALLOCATE,
               .bytes = count * size)
NOTED_FUNCTION(void *, shmem_malloc_with_hints, (size_t size, long hints), (size, hints), ALLOCATE,
               .bytes = size)

PROCEDURE(void, shmem_init, (void), (), INIT)
PROCEDURE(void, start_pes, (int unused), (unused), INIT)
NOTED_FUNCTION(int, shmem_init_thread, (int wanted, int *provided), (wanted, provided), INIT)
PROCEDURE(void, shmem_finalize, (void), (), BARRIER)
PROCEDURE(void, shmem_global_exit, (int status), (status), EXIT)
PROCEDURE(void, shmem_barrier_all, (void), (), BARRIER)
PROCEDURE(void, shmem_sync_all, (void), (), BARRIER)
PROCEDURE(void, shmem_fence, (void), (), ORDER)
PROCEDURE(void, shmem_quiet, (void), (), ORDER)
PROCEDURE(void, shmem_ctx_fence, (void *context), (context), ORDER)
PROCEDURE(void, shmem_ctx_quiet, (void *context), (context), ORDER)
FUNCTION(int, shmem_ctx_create, (long options, void *context), (options, context), CONTEXT)
PROCEDURE(void, shmem_ctx_destroy, (void *context), (context), CONTEXT)
FUNCTION(int, shmem_team_create_ctx, (void *team, long options, void *context),
         (team, options, context), TEAM_CONTEXT)
PROCEDURE(void, shmem_set_lock, (void *lock), (lock), LOCK, .address = lock)
PROCEDURE(void, shmem_clear_lock, (void *lock), (lock), UNLOCK, .address = lock)
NOTED_FUNCTION(int, shmem_test_lock, (void *lock), (lock), TRY_LOCK, .address = lock)
    /* clang-format on */
