"""An OpenSHMEM program for four nodes that makes each kind of call."""

RING_C = r"""#include <shmem.h>
#include <stdio.h>
static long lock, flag, count, sync[SHMEM_SYNC_SIZE], spare[64], sum, one = 1, word[4], all[4];
int main(void)
{
    shmem_init();
    int me = shmem_my_pe(), next = (me + 1) % 4;
    long *heap_lock = shmem_calloc(1, sizeof(long));
    double *grid = shmem_malloc(800);
    for (int i = 0; i <= me; i++)
        shmem_double_put(grid, grid + 50, 10, next);
    shmem_fence();
    shmem_long_p(&flag, 1, next);
    shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);
    for (int i = 0; i < 1000; i++)
        shmem_long_test(&flag, SHMEM_CMP_EQ, 2);
    shmem_long_test(&flag, SHMEM_CMP_EQ, 1);
    shmem_set_lock(&lock);
    shmem_long_atomic_add(&count, me, 0);
    shmem_clear_lock(&lock);
    shmem_barrier_all();
    if (me == 2 && shmem_test_lock(heap_lock) == 0)
        shmem_clear_lock(heap_lock);
    shmem_barrier_all();
    if (me == 3 && shmem_test_lock(heap_lock) == 0)
        shmem_clear_lock(heap_lock);
    word[0] = me;
    shmem_barrier_all();
    shmem_broadcast64(word, word, 1, 1, me % 2, 1, 2, sync);
    shmem_barrier_all();
    shmem_long_sum_to_all(&sum, &one, 1, 0, 0, 4, spare, sync);
    shmem_barrier_all();
    shmem_fcollect64(all, word, 1, 0, 0, 4, sync);
    for (int i = 0; i < 3; i++)
        shmem_free(shmem_align(64, 128));
    if (me == 0)
        printf("%ld %ld %ld %ld\n", count, sum, all[0], all[1]);
    shmem_finalize();
}
"""
