/* Finds the CTF traces that a path stands for, and takes their records from ppw-read-ctf. */
#include "format/foreign/ctf_run.h"
#include "format/foreign/text.h"

#include <fcntl.h>
#include <gio/gfiledescriptorbased.h>
#include <gio/gio.h>

#define READER PPW_PKGLIBDIR "/ppw-read-ctf"
#define METADATA "metadata"
#define BLOCKS_AHEAD 64
#define DEEPEST_TRACE 8
#define PIPE_BYTES (1 << 20)

static bool is_metadata(const char *head)
{
    return g_str_has_prefix(head, "\x57\x1d\xd1\x75") ||
           g_str_has_prefix(head, "\x75\xd1\x1d\x57") || g_str_has_prefix(head, "/* CTF ");
}

static bool is_trace(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, METADATA, NULL);
    char head[16] = "";

    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        head[ppw_text_head(path, head, sizeof head - 1)] = '\0';
    return is_metadata(head);
}

/* Only LTTng's own folders are entered, so that a folder of sessions is not taken for one. */
static bool is_of_session(const char *parent, const char *name)
{
    static const char *const parts[] = { "ust", "kernel", "uid", "pid", "archives", NULL };

    return g_strv_contains(parts, name) || g_strv_contains(parts + 2, parent) ||
           g_pattern_match_simple("*-bit", name) || g_str_has_prefix(name, "snapshot-");
}

static void find_traces(const char *folder, int depth, GPtrArray *found)
{
    if (is_trace(folder)) {
        if (!g_ptr_array_find_with_equal_func(found, folder, g_str_equal, NULL))
            g_ptr_array_add(found, g_strdup(folder));
        return;
    }

    g_autoptr(GDir) entries = depth < DEEPEST_TRACE ? g_dir_open(folder, 0, NULL) : NULL;
    g_autofree char *parent = g_path_get_basename(folder);

    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);

        if (is_of_session(parent, name) && !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            find_traces(path, depth + 1, found);
    }
}

static void find_traces_of(const char *path, GPtrArray *found)
{
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    g_autofree char *folder = g_path_get_dirname(whole);

    find_traces(g_file_test(whole, G_FILE_TEST_IS_DIR) ? whole : folder, 0, found);
}

static bool recognise(const char *path, const char *head, size_t size)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);

    if (!size && g_file_test(path, G_FILE_TEST_IS_DIR))
        find_traces_of(path, found);
    return found->len || is_metadata(head);
}

struct block {
    uint32_t size;
    int64_t bytes[];
};

/* The first if `record` is NULL; NULL after the last. */
static const struct ppw_ctf_record *next_in(const struct block *block,
                                            const struct ppw_ctf_record *record)
{
    const char *first = (const char *)block->bytes;
    const char *next = record ? (const char *)record + ppw_ctf_record_size(record) : first;

    return next < first + block->size ? (const void *)next : NULL;
}

/* NULL at the end. If that comes too soon, the reader's exit says why. */
static struct block *receive(GInputStream *input)
{
    uint32_t size;
    size_t got;

    if (!g_input_stream_read_all(input, &size, sizeof size, &got, NULL, NULL) || got < sizeof size)
        return NULL;

    g_autofree struct block *block = g_malloc(sizeof *block + size);

    block->size = size;
    return g_input_stream_read_all(input, block->bytes, size, &got, NULL, NULL) && got == size
               ? g_steal_pointer(&block)
               : NULL;
}

static bool take_blocks(ppw_ctf_run *run, GInputStream *input, GError **error)
{
    g_autoptr(GPtrArray) ahead = g_ptr_array_new_with_free_func(g_free);

    for (;; g_ptr_array_remove_index(ahead, 0)) {
        for (struct block *block; ahead->len < BLOCKS_AHEAD && (block = receive(input));) {
            for (const struct ppw_ctf_record *record = NULL; (record = next_in(block, record));)
                ppw_ctf_run_foresee(run, record);
            g_ptr_array_add(ahead, block);
        }
        if (!ahead->len)
            return true;
        for (const struct ppw_ctf_record *record = NULL;
             (record = next_in(ahead->pdata[0], record));)
            if (!ppw_ctf_run_take(run, record, error))
                return false;
    }
}

/* It writes little there, and only as it ends. */
static bool check_exit(GSubprocess *reader, GError **error)
{
    char words[1024];
    size_t size = 0;

    g_input_stream_read_all(g_subprocess_get_stderr_pipe(reader), words, sizeof words - 1, &size,
                            NULL, NULL);
    g_input_stream_close(g_subprocess_get_stderr_pipe(reader), NULL, NULL);
    words[size] = '\0';
    if (g_subprocess_wait_check(reader, NULL, NULL))
        return true;
    g_set_error_literal(error, PPW_STORE_ERROR, PPW_STORE_ERROR_DAMAGED,
                        g_subprocess_get_if_exited(reader) && size
                            ? g_strchomp(words)
                            : "it is damaged, so that libbabeltrace2 stopped or passed its limit "
                              "of memory or time");
    return false;
}

static GSubprocess *start_reader(const char *const *paths, GError **error)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);

    g_ptr_array_add(words, g_strdup(READER));
    for (; *paths; paths++)
        find_traces_of(*paths, words);
    g_ptr_array_add(words, NULL);
    if (!g_file_test(READER, G_FILE_TEST_EXISTS))
        g_set_error_literal(error, PPW_STORE_ERROR, PPW_STORE_ERROR_INVALID,
                            "this PPW was built without libbabeltrace2");
    else if (!words->pdata[1])
        g_set_error_literal(error, PPW_STORE_ERROR, PPW_STORE_ERROR_DAMAGED,
                            "it must be named " METADATA ", and lie beside its streams");
    else
        return g_subprocess_newv((const char *const *)words->pdata,
                                 G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_PIPE,
                                 error);
    return NULL;
}

static bool read_traces(struct ppw_import *import, GError **error)
{
    g_autoptr(ppw_ctf_run) run = ppw_ctf_run_new(import);
    g_autoptr(GSubprocess) reader = start_reader(import->paths, error);
    GInputStream *input = reader ? g_subprocess_get_stdout_pipe(reader) : NULL;

    if (input)
        fcntl(g_file_descriptor_based_get_fd(G_FILE_DESCRIPTOR_BASED(input)), F_SETPIPE_SZ,
              PIPE_BYTES);
    if (input && take_blocks(run, input, error) && check_exit(reader, error) &&
        ppw_ctf_run_finish(run, error))
        return true;
    if (reader)
        g_subprocess_force_exit(reader);
    g_prefix_error(error, "the CTF trace %s cannot be read: ", *import->paths);
    return false;
}

const struct ppw_importer ppw_ctf_importer = { "LTTng CTF", recognise, read_traces };
