/* The recorder's clock: the processor's counter where it can be trusted, else CLOCK_MONOTONIC. */
#pragma once

#include <stdint.h>
#include <time.h>

/* The counter beside CLOCK_MONOTONIC. Two far apart give the counter's rate. */
struct ppw_clock_mark {
    uint64_t ticks;
    int64_t ns;
};

static inline uint64_t ppw_counter_ticks(void)
{
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    uint64_t ticks;

    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#endif
}

static inline int64_t ppw_clock_ns(clockid_t clock)
{
    struct timespec now;

    return clock_gettime(clock, &now) ? -1 : now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

/* The tightest of a few tries, since an interrupt may fall between the two readings. */
static inline struct ppw_clock_mark ppw_clock_mark_now(void)
{
    struct ppw_clock_mark best = { 0, 0 };
    uint64_t best_width = UINT64_MAX;

    for (int i = 0; i < 4; i++) {
        uint64_t before = ppw_counter_ticks();
        int64_t ns = ppw_clock_ns(CLOCK_MONOTONIC);
        uint64_t width = ppw_counter_ticks() - before;

        if (width < best_width) {
            best = (struct ppw_clock_mark){ before + width / 2, ns };
            best_width = width;
        }
    }
    return best;
}
