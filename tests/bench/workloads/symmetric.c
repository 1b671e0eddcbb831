/* symmetric NAME COUNT: repeats one OpenSHMEM call, and prints the least nanoseconds that it took.
 */
#include "batches.h"

#include <shmem.h>

static long cell, other;

static void put(long count)
{
    while (count--)
        shmem_long_put(&cell, &other, 1, 0);
}

static void add(long count)
{
    while (count--)
        shmem_long_atomic_add(&cell, 1, 0);
}

static void quiet(long count)
{
    while (count--)
        shmem_quiet();
}

int main(int argc, char **argv)
{
    static const struct construct calls[] = { { "shmem_long_put", put },
                                              { "shmem_long_atomic_add", add },
                                              { "shmem_quiet", quiet },
                                              { NULL, NULL } };

    shmem_init();

    int status = time_named(calls, argc, argv);

    shmem_finalize();
    return status;
}
