/* Lines come out the same however the file was saved, wherever its pieces end. */
#include "format/foreign/text.h"

#include <glib/gstdio.h>
#include <zlib.h>

/* Gives the lines, each ended with \n. */
static char *read_back(const char *bytes, size_t size, bool zipped, GError **error)
{
    g_autofree char *path = NULL;
    gzFile file = gzdopen(g_file_open_tmp(NULL, &path, NULL), zipped ? "w1" : "wT");

    gzwrite(file, bytes, size);
    gzclose(file);

    g_autoptr(ppw_lines) lines = ppw_lines_open(path, error);
    GString *all = g_string_new(NULL);
    struct ppw_line line;

    g_unlink(path);
    while (ppw_lines_next(lines, &line)) {
        g_assert_cmpuint(strlen(line.text), ==, line.size);
        g_string_append_c(g_string_append(all, line.text), '\n');
    }
    g_assert_false(ppw_lines_next(lines, &line));
    return g_string_free(all, !ppw_lines_finish(lines, error));
}

static void test_every_way_of_saving(void)
{
    static const char *const ends[] = { "\n", "\r\n", "\r" };
    static const char *const letters[] = { "a", " ", "é", "€", "𝄞" };
    static const char *const encodings[] = { "UTF-8", "UTF-8", "UTF-16LE", "UTF-16BE" };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (unsigned way = 0; way < 48; way++) {
        g_autoptr(GString) clean = g_string_new("x"), saved = g_string_new(NULL);
        int length = way < 24 ? (int)way : 150000;
        size_t size;

        g_string_append(saved, way % 4 ? "\xef\xbb\xbfx" : "x");
        for (int i = 0; i < length; i++) {
            int pick = g_rand_int_range(random, 0, 9);

            g_string_append(clean, pick < 5 ? letters[pick] : "\n");
            g_string_append(saved, pick < 5 ? letters[pick] : ends[way % 3]);
        }
        if (!g_str_has_suffix(clean->str, "\n"))
            g_string_append_c(clean, '\n');

        g_autofree char *bytes =
            g_convert(saved->str, -1, encodings[way % 4], "UTF-8", NULL, &size, NULL);
        g_autofree char *got = read_back(bytes, size, way / 12 % 2, NULL);

        g_assert_true(g_strcmp0(got, clean->str) == 0);
    }
}

static void expect_refusal(const char *bytes, size_t size, const char *words)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *got = read_back(bytes, size, false, &error);

    g_assert_null(got);
    g_assert_nonnull(strstr(error->message, words));
}

static void test_limits(void)
{
    g_autofree char *wide = g_strnfill(PPW_LINE_MAX_BYTES + 1, 'a');
    g_autofree char *longest = read_back(wide, PPW_LINE_MAX_BYTES, false, NULL);

    g_assert_nonnull(longest);
    expect_refusal(wide, PPW_LINE_MAX_BYTES + 1, "line 1: it is longer");
    expect_refusal("one\ntwo\nt\0ree\n", 14, "line 3: it holds a NUL");
    expect_refusal("\xff\xfe\x61\0\x62", 5, "UTF-16");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/text/saving", test_every_way_of_saving);
    g_test_add_func("/text/limits", test_limits);
    return g_test_run();
}
