/* A sorter gives what a stable sort in memory does, wherever its runs have to stay. */
#include "format/pack/sorter.h"
#include "format/store/counts.h"
#include "format/wire/compare.h"

#include <signal.h>
#include <stdbool.h>
#include <sys/resource.h>

struct record {
    int key, serial, filler;
};

static int by_key(const void *a, const void *b)
{
    return PPW_COMPARE(((const struct record *)a)->key, ((const struct record *)b)->key);
}

static void check(int count, size_t memory_records, GCompareFunc order)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(count);
    g_autoptr(GArray) known = g_array_new(false, false, sizeof(struct record));
    GError *failure = NULL;
    g_autoptr(ppw_sorter) sorter = ppw_sorter_new(sizeof(struct record), order,
                                                  memory_records * sizeof(struct record), &failure);

    for (int i = 0; i < count; i++) {
        struct record record = { g_rand_int_range(random, 0, 50), i, 0 };

        g_array_append_val(known, record);
        ppw_sorter_add(sorter, &record);
    }
    if (order)
        g_array_sort(known, order);
    for (int reading = 0; reading < 2; reading++) {
        ppw_sorter_rewind(sorter);
        for (int i = 0; i < count; i++)
            g_assert_cmpint(((const struct record *)ppw_sorter_next(sorter))->serial, ==,
                            g_array_index(known, struct record, i).serial);
        g_assert_null(ppw_sorter_next(sorter));
        g_assert_null(ppw_sorter_next(sorter));
    }
    g_assert_no_error(failure);
}

static void test_sizes(void)
{
    for (int count = 0; count < 14; count++)
        check(count, 4, by_key);
    check(20000, 700, by_key);
    check(20000, 700, NULL);
}

/* The file takes some runs, and part of another. */
static void test_full_disk(void)
{
    struct rlimit before;

    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){ (128 << 10) + 1000, before.rlim_max });
    check(20000, 700, by_key);
    setrlimit(RLIMIT_FSIZE, &before);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/sorter/sizes", test_sizes);
    g_test_add_func("/sorter/full-disk", test_full_disk);
    return g_test_run();
}
