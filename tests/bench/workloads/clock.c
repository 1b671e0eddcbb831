/* Reads the processor's counter a million times a unit: the floor under any tracer's event. */
#include "workload.h"

static inline uint64_t read_counter(void)
{
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    uint64_t ticks;

    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#endif
}

uint64_t workload(long units, __attribute__((unused)) char **files)
{
    volatile uint64_t ticks = 0;

    for (long i = 0; i < units * 1000000; i++)
        ticks = read_counter();
    return ticks != 0;
}
