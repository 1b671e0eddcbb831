/* Takes an input apart, and puts files where a parser can read them. */
#include "tests/fuzz/fuzz.h"

uint8_t fuzz_byte(struct fuzz_input *input)
{
    if (!input->left)
        return 0;
    input->left--;
    return *input->at++;
}

int64_t fuzz_number(struct fuzz_input *input)
{
    uint8_t first = fuzz_byte(input);

    if (first < 0x80)
        return first;

    uint64_t near = (uint64_t)(int8_t)fuzz_byte(input);

    return (int64_t)(first < 0xc0 ? (UINT64_C(1) << (first & 63)) + near : near << (first & 63));
}

struct fuzz_input fuzz_piece(struct fuzz_input *input)
{
    size_t size = fuzz_byte(input);
    struct fuzz_input piece = { input->at, MIN(size, input->left) };

    input->at += piece.left;
    input->left -= piece.left;
    return piece;
}

uint32_t fuzz_choice(struct fuzz_input *input)
{
    uint32_t choice = 0;

    for (int shift = 0; shift < 32; shift += 8)
        choice |= (uint32_t)fuzz_byte(input) << shift;
    return choice;
}

const char *fuzz_write(const char *name, const void *bytes, size_t size)
{
    if (!g_file_set_contents_full(name, size ? bytes : "", (gssize)size, G_FILE_SET_CONTENTS_NONE,
                                  0600, NULL))
        g_error("%s cannot be written", name);
    return name;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *fuzz_list_bases(const char *folder)
{
    g_autofree char *path = g_canonicalize_filename(folder, g_getenv("PPW_FUZZ_BASES"));
    g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

    for (const char *name; listing && (name = g_dir_read_name(listing));)
        g_ptr_array_add(paths, g_build_filename(path, name, NULL));
    if (!paths->len)
        g_error("%s is empty", path);
    g_ptr_array_sort(paths, by_name);
    return paths;
}
