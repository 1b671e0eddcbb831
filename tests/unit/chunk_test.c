/* The chunk codec by itself: numbers, arguments, and chunks that are cut or altered. */
#include "format/wire/chunk_read.h"

#include <glib.h>
#include <libdeflate.h>

static void test_numbers(void)
{
    static const uint8_t too_large[] = { 255, 255, 255, 255, 255, 255, 255, 255, 255, 2 };
    static const uint8_t too_long[] = { 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 0 };
    uint64_t taken = 0;

    for (int i = 0; i < 128; i++) {
        uint64_t value = (UINT64_MAX >> i / 2) + i % 2;
        uint8_t bytes[PPW_VARINT_MAX_BYTES], *end = ppw_varint_put(bytes, value);
        struct ppw_column_cursor whole = { bytes, end }, cut = { bytes, end - 1 };

        g_assert_true(ppw_varint_take(&whole, &taken) && whole.at == end);
        g_assert_cmpuint(taken, ==, value);
        g_assert_false(ppw_varint_take(&cut, &taken));
    }
    g_assert_false(
        ppw_varint_take(&(struct ppw_column_cursor){ too_large, too_large + 10 }, &taken));
    g_assert_false(ppw_varint_take(&(struct ppw_column_cursor){ too_long, too_long + 11 }, &taken));
}

static bool takes_arguments(const uint8_t *bytes, const uint8_t *end)
{
    uint64_t args[PPW_EVENT_MAX_ARGS];
    char text[PPW_EVENT_MAX_TEXT + 1];
    unsigned count;
    bool has_text;

    return ppw_chunk_take_args(&(struct ppw_column_cursor){ bytes, end }, args, &count, text,
                               &has_text);
}

static void test_arguments_past_their_limits(void)
{
    uint8_t bytes[2 * PPW_EVENT_MAX_TEXT] = { 0 };
    uint8_t *end = ppw_chunk_put_args(bytes, (uint64_t[]){ 1, 300 }, 2, "text");

    for (const uint8_t *cut = bytes; cut <= end; cut++)
        g_assert_cmpint(takes_arguments(bytes, cut), ==, cut == end);
    for (int over = 0; over < 2; over++) {
        ppw_varint_put(bytes, 2 * (PPW_EVENT_MAX_ARGS + over));
        g_assert_cmpint(takes_arguments(bytes, bytes + sizeof bytes), ==, !over);
        ppw_varint_put(ppw_varint_put(bytes, 1), PPW_EVENT_MAX_TEXT + over);
        g_assert_cmpint(takes_arguments(bytes, bytes + sizeof bytes), ==, !over);
    }
}

static size_t seal_sample(uint8_t *out)
{
    static const uint8_t ops[] = { 32, 0 }, times[] = { 0, 9 };
    struct ppw_chunk_raw raw = { 100, 109, 2, 0, { { ops, 2 }, { times, 2 } } };
    struct ppw_deflater *deflater = g_new0(struct ppw_deflater, 1);
    size_t size = ppw_chunk_seal(&raw, deflater, out);

    g_free(deflater);
    return size;
}

static void test_every_cut_and_flip(void)
{
    uint8_t bytes[PPW_CHUNK_BOUND(4)];
    size_t size = seal_sample(bytes);
    struct ppw_chunk_head head;

    for (size_t keep = 0; keep < size; keep++)
        g_assert_cmpint(ppw_chunk_verify(bytes, keep, &head), ==, PPW_CHUNK_TRUNCATED);
    for (size_t bit = 0; bit < 8 * size; bit++) {
        bytes[bit / 8] ^= 1 << bit % 8;
        g_assert_cmpint(ppw_chunk_verify(bytes, size, &head), !=, PPW_CHUNK_OK);
        bytes[bit / 8] ^= 1 << bit % 8;
    }
    g_assert_cmpint(ppw_chunk_verify(bytes, sizeof bytes, &head), ==, PPW_CHUNK_OK);
    g_assert_true(head.size == size && head.start_ticks == 100 && head.end_ticks == 109);
}

static void test_false_lengths(void)
{
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    struct ppw_column_cursor columns[PPW_CHUNK_COLUMNS];
    uint8_t bytes[PPW_CHUNK_BOUND(4)], room[8];
    size_t size = seal_sample(bytes);
    struct ppw_chunk_head head;

    ppw_chunk_read_head(bytes, size, &head);
    for (uint32_t claim = 1; claim <= 3; claim++) {
        head.raw_bytes[PPW_CHUNK_TIMES] = claim;
        g_assert_cmpint(ppw_chunk_inflate(bytes, &head, decompressor, room, columns), ==,
                        claim == 2);
    }
    libdeflate_free_decompressor(decompressor);
    bytes[34] = PPW_CHUNK_MAX_COLUMN_BYTES >> 16;
    g_assert_cmpint(ppw_chunk_read_head(bytes, size, &head), ==, PPW_CHUNK_DAMAGED);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/chunk/numbers", test_numbers);
    g_test_add_func("/chunk/arguments-past-their-limits", test_arguments_past_their_limits);
    g_test_add_func("/chunk/every-cut-and-flip", test_every_cut_and_flip);
    g_test_add_func("/chunk/false-lengths", test_false_lengths);
    return g_test_run();
}
