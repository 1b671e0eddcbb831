/* Goes through every pair of blocks with OpenMP. docs/tutorial.md finds out why it scales badly.
 *
 * Sleeps stand in for the work, so the times are much the same on any number of cores. */
#include <stdio.h>
#include <unistd.h>

#define BLOCKS 32

/* An inlined function has no row of its own in a profile. */
#define STAGE __attribute__((noinline)) static

STAGE void read_blocks(void)
{
    usleep(40000);
}

/* Returns the number of pairs. */
STAGE int pair_with_later(int block)
{
    int later = BLOCKS - 1 - block;

    usleep(1500 * later);
    return later;
}

int main(void)
{
    int pairs = 0;

    read_blocks();
#pragma omp parallel for schedule(static) reduction(+ : pairs)
    for (int block = 0; block < BLOCKS; block++)
        pairs += pair_with_later(block);
    printf("%d pairs\n", pairs);
    return 0;
}
