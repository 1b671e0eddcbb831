/* arrays COUNT: allocates that many symmetric arrays, and puts into and gets from each. */
#include <shmem.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    shmem_init();

    int next = (shmem_my_pe() + 1) % shmem_n_pes();

    for (long i = 0; argc > 1 && i < atol(argv[1]); i++) {
        long count = 10 + i % 90, *cells = shmem_calloc(count, sizeof *cells);

        for (long cell = 0; cell < count; cell++)
            shmem_long_p(&cells[cell], shmem_long_g(&cells[cell], next) + 1, next);
    }
    shmem_finalize();
    return 0;
}
