/* Almost nothing but calls: the towers of Hanoi. */
#include "workload.h"

static volatile uint64_t moves;

/* Counting after the second call keeps the compiler from turning it into a loop. */
static __attribute__((noinline)) void move_tower(int height, int from, int to)
{
    if (height > 1) {
        move_tower(height - 1, from, 3 - from - to);
        move_tower(height - 1, 3 - from - to, to);
    }
    moves += to;
}

uint64_t workload(long units, __attribute__((unused)) char **files)
{
    for (long i = 0; i < units; i++)
        move_tower(16, 0, 2);
    return moves;
}
