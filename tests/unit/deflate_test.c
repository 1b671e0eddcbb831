/* Whatever our compressor is given, libdeflate reads it back. */
#include "format/wire/deflate.h"

#include <glib.h>
#include <libdeflate.h>

#define MAX_BYTES 400000

static struct ppw_deflater deflater;

static size_t round_trip(const uint8_t *bytes, uint32_t size, bool has_repeats)
{
    uint8_t *packed = g_malloc(PPW_DEFLATE_BOUND(size)), *back = g_malloc(size + 1);
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    size_t packed_size = ppw_deflate(&deflater, bytes, size, has_repeats, packed), used;

    g_assert_cmpuint(packed_size + sizeof(uint64_t), <=, PPW_DEFLATE_BOUND(size));
    g_assert_cmpint(
        libdeflate_zlib_decompress_ex(inflater, packed, packed_size, back, size, &used, NULL), ==,
        LIBDEFLATE_SUCCESS);
    g_assert_cmpuint(used, ==, packed_size);
    g_assert_cmpmem(back, size, bytes, size);
    libdeflate_free_decompressor(inflater);
    g_free(packed);
    g_free(back);
    return packed_size;
}

/* Skewed literals among copies of every length and distance. */
static void fill(GRand *random, uint8_t *bytes, int size)
{
    double copying = g_rand_double(random), skew = g_rand_double(random);
    int longest = 1 << g_rand_int_range(random, 3, 11),
        farthest = 1 << g_rand_int_range(random, 1, 17);

    for (int at = 0; at < size;) {
        int distance = g_rand_int_range(random, 1, farthest),
            length = g_rand_int_range(random, 1, longest);

        if (distance <= at && g_rand_double(random) < copying) {
            for (; length-- && at < size; at++)
                bytes[at] = bytes[at - distance];
        } else {
            for (bytes[at] = 0; bytes[at] < 255 && g_rand_double(random) < skew;)
                bytes[at]++;
            at++;
        }
    }
}

static void test_random_columns(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    static uint8_t bytes[MAX_BYTES];

    for (int round = 0; round < 300; round++) {
        int size = g_rand_int_range(random, 1, round % 3 ? 2000 : MAX_BYTES);

        fill(random, bytes, size);
        round_trip(bytes, size, true);
        round_trip(bytes, size, false);
    }
}

static void test_extremes(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(8);
    static uint8_t bytes[MAX_BYTES];

    g_assert_cmpuint(round_trip(bytes, MAX_BYTES, true), <, MAX_BYTES / 500);
    g_assert_cmpuint(round_trip(bytes, MAX_BYTES, false), <, MAX_BYTES / 7);
    /* Noise wherever the counting of bytes does not look, so that it gets the longest codes. */
    for (int at = 0; at < MAX_BYTES; at++)
        bytes[at] = at % 512 < 64 ? (unsigned)__builtin_ctz(g_rand_int(random) | 1u << 20)
                                  : g_rand_int(random);
    round_trip(bytes, MAX_BYTES, false);
    round_trip(bytes, MAX_BYTES, true);
    for (uint32_t size = 1; size < 20; size++)
        round_trip(bytes, size, true);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/deflate/random-columns", test_random_columns);
    g_test_add_func("/deflate/extremes", test_extremes);
    return g_test_run();
}
