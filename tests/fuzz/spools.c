/* The target for spools. An input is a list of edits to those of a real run, as a program's stray
 * writes would make them. */
#include "tests/fuzz/fuzz.h"

#include "format/pack/pack.h"
#include "format/wire/settings.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

#define NEAR_WORDS 4 /* a zero so near to data is a field too */

/* A spool is mostly reserved space. Its copy is made once, and mended after each input. */
struct spool {
    int fd;
    GMappedFile *original;
    GArray *fields; /* uint32_t: the places of the 32-bit words that are in use */
};

static struct spool copy_spool(const char *path, const char *folder)
{
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *copy = g_build_filename(folder, name, NULL);
    struct spool spool = { .original = g_mapped_file_new(path, false, NULL),
                           .fields = g_array_new(false, false, sizeof(uint32_t)) };
    const uint32_t *words = (const uint32_t *)g_mapped_file_get_contents(spool.original);
    size_t size = g_mapped_file_get_length(spool.original);

    spool.fd = open(fuzz_write(copy, words, size), O_RDWR | O_CLOEXEC);
    for (uint32_t place = 0, last = 0; place < size / sizeof *words; place++) {
        last = words[place] ? place : last;
        if (place - last <= NEAR_WORDS)
            g_array_append_val(spool.fields, place);
    }
    return spool;
}

static GPtrArray *copy_runs(void)
{
    g_autoptr(GPtrArray) bases = fuzz_list_bases("spools");
    GPtrArray *runs = g_ptr_array_new();

    for (guint i = 0; i < bases->len; i++) {
        g_autoptr(GPtrArray) paths = fuzz_list_bases(bases->pdata[i]);
        g_autofree char *folder = g_strdup_printf("%u", i);
        GArray *spools = g_array_new(false, false, sizeof(struct spool));

        g_mkdir(folder, 0700);
        for (guint j = 0; j < paths->len; j++)
            if (g_str_has_suffix(paths->pdata[j], PPW_SPOOL_SUFFIX)) {
                struct spool spool = copy_spool(paths->pdata[j], folder);

                g_array_append_val(spools, spool);
            }
        g_ptr_array_add(runs, spools);
    }
    return runs;
}

static void apply(const GArray *spools, struct fuzz_input input, bool undo)
{
    while (input.left) {
        uint8_t how = fuzz_byte(&input);
        const struct spool *spool = &g_array_index(spools, struct spool, how / 4 % spools->len);
        uint32_t field = fuzz_byte(&input) << 8;
        uint32_t place = g_array_index(spool->fields, uint32_t,
                                       (field | fuzz_byte(&input)) % spool->fields->len);
        size_t offset = place * sizeof place, size = how & 1 ? sizeof(uint64_t) : sizeof(uint32_t);
        uint64_t number = fuzz_number(&input), value = 0;

        size = MIN(size, g_mapped_file_get_length(spool->original) - offset);
        memcpy(&value, g_mapped_file_get_contents(spool->original) + offset, size);
        value = undo ? value : how & 2 ? value ^ number : number;
        g_assert(pwrite(spool->fd, &value, size, (off_t)offset) == (ssize_t)size);
    }
}

void fuzz_spools(struct fuzz_input input)
{
    static GPtrArray *runs;

    runs = runs ? runs : copy_runs();

    uint32_t choice = fuzz_choice(&input), run = fuzz_byte(&input) % runs->len;
    g_autofree char *path = g_strdup_printf("%u", run);
    struct ppw_pack_folder folder = { .path = path, .host = "host" };
    g_autoptr(GError) error = NULL;

    apply(runs->pdata[run], input, false);

    g_autoptr(ppw_pack) pack =
        ppw_pack_open(&(struct ppw_pack_options){ .folders = &folder, .folder_count = 1 }, &error);
    g_autoptr(ppw_reader) reader = pack && ppw_pack_write(pack, "run.ppw", true, &error)
                                       ? ppw_reader_open("run.ppw", NULL)
                                       : NULL;

    if (reader)
        fuzz_use_run(reader, choice);
    apply(runs->pdata[run], input, true);
}
