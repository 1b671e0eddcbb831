/* Finds the files that a source is made of, from the preprocessor's line markers. Unlike a
 * dependency list, these spell any name exactly, say which headers are the system's, and name the
 * files behind generated code, such as a grammar. */
#include "record/compile/scan.h"

#include "format/symbols/snapshot.h"
#include "record/compile/flags.h"
#include "record/compile/process.h"

#include <string.h>
#include <sys/stat.h>

struct scan {
    GArray *files;
    GHashTable *seen;
};

static GBytes *read_file(const char *path)
{
    struct stat status;
    char *contents;
    gsize size;

    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_size > PPW_SNAPSHOT_FILE_MAX_BYTES ||
        !g_file_get_contents(path, &contents, &size, NULL))
        return NULL;
    return g_bytes_new_take(contents, size);
}

static void add_contents(struct scan *scan, const char *path, GBytes *contents)
{
    struct scanned_file file = { g_strdup(path), contents };

    g_array_append_val(scan->files, file);
}

static void add_file(struct scan *scan, const char *path)
{
    GBytes *contents;

    if (g_hash_table_add(scan->seen, g_strdup(path)) && (contents = read_file(path)))
        add_contents(scan, path, contents);
}

/* pkg-config and mpicc name folders of the system's with a plain -I. */
static void add_header(struct scan *scan, const char *path)
{
    static const char *const installed[] = { "/usr/include/", "/usr/lib/", "/usr/lib64/",
                                             PPW_HEADER_FOLDER "/" };

    for (size_t i = 0; i < G_N_ELEMENTS(installed); i++)
        if (g_str_has_prefix(path, installed[i]))
            return;
    add_file(scan, path);
}

/* A marker reads: # LINE "PATH" FLAGS. Flag 3 is for a system header, and also for the expansion
 * of a system macro amid the user's file, which has other markers without it. */
static void add_marked_file(struct scan *scan, const char *start, const char *end)
{
    g_autofree char *line = g_strndup(start, end - start);
    char *open = strchr(line, '"'), *close = strrchr(line, '"');

    if (open == close || strchr(close, '3'))
        return;
    *close = '\0';

    g_autofree char *path = g_strcompress(open + 1);
    add_header(scan, path);
}

static void add_marked_files(struct scan *scan, GBytes *preprocessed)
{
    gsize size;
    const char *at = g_bytes_get_data(preprocessed, &size);

    for (const char *end = at + size, *newline; at < end && (newline = memchr(at, '\n', end - at));
         at = newline + 1)
        if (newline - at > 3 && at[0] == '#' && at[1] == ' ' && g_ascii_isdigit(at[2]))
            add_marked_file(scan, at, newline);
}

static GBytes *preprocess(const struct command *command, const struct compiler *compiler,
                          const struct source *source, GBytes *input)
{
    g_autoptr(GPtrArray) words = words_new(compiler->words);

    words_add_all(words, command->options);
    flags_add_preprocessing(words, command, true);
    words_add(words, "-E", "-w", NULL);
    if (source->x_option)
        words_add(words, "-x", source->x_option, NULL);
    words_add(words, source->path, NULL);
    return process_capture(words, input, PROCESS_STDOUT);
}

static void add_fortran_include(struct scan *scan, const GPtrArray *folders, const char *name)
{
    for (guint i = 0; i < folders->len; i++) {
        g_autofree char *path = g_path_is_absolute(name)
                                    ? g_strdup(name)
                                    : g_build_filename(folders->pdata[i], name, NULL);

        if (g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
            add_header(scan, path);
            return;
        }
    }
}

/* Fortran's INCLUDE lines are not the preprocessor's. The list grows while it is walked. */
static void add_fortran_includes(struct scan *scan, const struct command *command,
                                 const struct source *source)
{
    g_autoptr(GRegex) include =
        g_regex_new("^[ \t]*(?:[!c*]\\$[ \t]+)?include[ \t]*(['\"])(.+?)\\1",
                    G_REGEX_CASELESS | G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GPtrArray) folders = command_values(command, "-I");
    g_autofree char *own_folder = g_path_get_dirname(source->path);

    g_ptr_array_insert(folders, 0, own_folder);
    for (guint i = 0; i < scan->files->len; i++) {
        g_autoptr(GMatchInfo) match = NULL;
        gsize size;
        const char *text =
            g_bytes_get_data(g_array_index(scan->files, struct scanned_file, i).contents, &size);

        if (size == 0)
            continue;
        for (g_regex_match_full(include, text, size, 0, 0, &match, NULL);
             g_match_info_matches(match); g_match_info_next(match, NULL)) {
            g_autofree char *name = g_match_info_fetch(match, 2);

            add_fortran_include(scan, folders, name);
        }
    }
}

static void clear_file(void *data)
{
    struct scanned_file *file = data;

    g_free(file->path);
    g_bytes_unref(file->contents);
}

GArray *scan_source(const struct command *command, const struct compiler *compiler,
                    const struct source *source, GBytes *input)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct scan scan = { g_array_new(FALSE, FALSE, sizeof(struct scanned_file)), seen };

    g_array_set_clear_func(scan.files, clear_file);
    if (command_is_stdin(source))
        add_contents(&scan, "<stdin>", g_bytes_ref(input));
    else
        add_file(&scan, source->path);
    if (scan.files->len == 0)
        return scan.files;

    /* A source that was preprocessed earlier holds its own markers. */
    g_autoptr(GBytes) preprocessed =
        source->needs_preprocessing
            ? preprocess(command, compiler, source, input)
            : g_bytes_ref(g_array_index(scan.files, struct scanned_file, 0).contents);
    if (preprocessed)
        add_marked_files(&scan, preprocessed);
    if (source->language == LANGUAGE_FORTRAN)
        add_fortran_includes(&scan, command, source);
    return scan.files;
}
