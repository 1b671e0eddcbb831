/* UBSan's handlers for code inside the user's process. ./dev sanitize puts this ahead of each file.
 * They need no runtime, lock or vector register, so they work in hooks, handlers and static links.
 */
#pragma once

#include <asm/unistd.h>

/* How the argument of every handler begins. */
struct ubsan_place {
    const char *file;
    unsigned line, column;
};

#define UBSAN_UNCHECKED __attribute__((no_sanitize_undefined))

/* A program may have no C library. */
static long ubsan_syscall(long number, long a, long b, long c, long d)
{
#ifdef __x86_64__
    register long r10 __asm__("r10") = d;

    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10)
                     : "rcx", "r11", "memory");
    return number;
#else
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c, x3 __asm__("x3") = d;

    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
    return x0;
#endif
}

UBSAN_UNCHECKED static char *ubsan_append(char *end, const volatile char *text)
{
    while (*text)
        *end++ = *text++;
    return end;
}

/* Adds a line to one file that all processes share, once for each place. */
UBSAN_UNCHECKED __attribute__((cold, noinline)) static void ubsan_report(struct ubsan_place *place,
                                                                         const char *kind)
{
    enum {
        HERE = -100,
        WRITE_CREATE_APPEND = 02101
    }; /* <fcntl.h> would declare what is wrapped */
    char text[400], *end = text;
    unsigned scale = 1;

    if (__atomic_exchange_n(&place->column, ~0u, __ATOMIC_RELAXED) == ~0u)
        return;
    end = ubsan_append(ubsan_append(end, "SUMMARY: UndefinedBehaviorSanitizer: "), kind);
    end = ubsan_append(ubsan_append(ubsan_append(end, " "), place->file), ":");
    while (place->line / scale >= 10)
        scale *= 10;
    for (; scale; scale /= 10)
        *end++ = (char)('0' + place->line / scale % 10);
    *end++ = '\n';

    long file = ubsan_syscall(__NR_openat, HERE, (long)REPORTS "guest", WRITE_CREATE_APPEND, 0666);

    ubsan_syscall(__NR_write, file, (long)text, end - text, 0);
    ubsan_syscall(__NR_close, file, 0, 0, 0);
}

#define UBSAN_HANDLER(kind)                                              \
    __attribute__((weak, used, visibility("hidden"))) void ubsan_##kind( \
        struct ubsan_place *place) __asm__("__ubsan_handle_" #kind);     \
    void ubsan_##kind(struct ubsan_place *place)                         \
    {                                                                    \
        ubsan_report(place, #kind);                                      \
    }

UBSAN_HANDLER(add_overflow)
UBSAN_HANDLER(builtin_unreachable)
UBSAN_HANDLER(divrem_overflow)
UBSAN_HANDLER(float_cast_overflow)
UBSAN_HANDLER(invalid_builtin)
UBSAN_HANDLER(load_invalid_value)
UBSAN_HANDLER(mul_overflow)
UBSAN_HANDLER(negate_overflow)
UBSAN_HANDLER(nonnull_arg)
UBSAN_HANDLER(nonnull_return_v1)
UBSAN_HANDLER(out_of_bounds)
UBSAN_HANDLER(pointer_overflow)
UBSAN_HANDLER(shift_out_of_bounds)
UBSAN_HANDLER(sub_overflow)
UBSAN_HANDLER(type_mismatch_v1)
UBSAN_HANDLER(vla_bound_not_positive)
