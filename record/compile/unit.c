/* Describes a compiled unit: its files under the names that the debug information gives them, and
 * the date, compiler, flags and revision of the build. */
#include "record/compile/unit.h"

#include "format/symbols/snapshot_layout.h"
#include "record/compile/process.h"
#include "record/compile/scan.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

enum {
    COMPRESSION_LEVEL = 3,
    REVISION_DIGITS = 12,
};

/* "OLD=NEW" if `option` renames paths in the debug information, or NULL. */
static const char *prefix_map_of(const char *option)
{
    if (g_str_has_prefix(option, "-ffile-prefix-map=") ||
        g_str_has_prefix(option, "-fdebug-prefix-map="))
        return strchr(option, '=') + 1;
    return NULL;
}

/* Of several maps that fit, GCC takes the last, as does Clang from version 17; earlier ones take
 * the longest. */
static char *map_prefix(const struct command *command, const struct compiler *compiler,
                        const char *path)
{
    const char *number = strstr(compiler->version, "clang version ");
    bool longest_wins = number && strtol(number + strlen("clang version "), NULL, 10) < 17;
    const char *replacement = NULL;
    size_t replaced = 0;

    for (guint i = 0; i < command->options->len; i++) {
        const char *map = prefix_map_of(command->options->pdata[i]);
        const char *equals = !map ? NULL : number ? strchr(map, '=') : strrchr(map, '=');

        if (!equals || strncmp(path, map, equals - map) != 0 ||
            (longest_wins && replacement && (size_t)(equals - map) <= replaced))
            continue;
        replacement = equals + 1;
        replaced = equals - map;
    }
    return g_strconcat(replacement ? replacement : "", path + replaced, NULL);
}

static char *compilation_folder(const struct command *command, const struct compiler *compiler)
{
    const char *given = command_find(command, "-fdebug-compilation-dir=* -ffile-compilation-dir=*");
    g_autofree char *folder = given ? g_strdup(strchr(given, '=') + 1) : g_get_current_dir();

    return map_prefix(command, compiler, folder);
}

/* As format/symbols names a line's file: by the text alone, and relative if a prefix map has
 * hidden the root. */
static char *canonical_name(const char *path, const char *folder)
{
    g_autofree char *whole =
        g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(folder, path, NULL);
    g_autofree char *rooted = g_canonicalize_filename(whole, "/");

    return g_strdup(rooted + !g_path_is_absolute(whole));
}

/* A build that hides its folder with a prefix map must not show it in the flags. */
static char *describe_flags(const struct command *command, const struct compiler *compiler)
{
    g_autoptr(GPtrArray) flags = words_new(NULL);

    for (guint i = 0; i < command->options->len; i++) {
        const char *option = command->options->pdata[i];
        const char *path = strchrnul(option, '/');
        g_autofree char *mapped = *path ? map_prefix(command, compiler, path) : g_strdup("");

        if (!prefix_map_of(option) && !g_str_has_prefix(option, "-fmacro-prefix-map="))
            g_ptr_array_add(flags, g_strdup_printf("%.*s%s", (int)(path - option), option, mapped));
    }
    return words_join(flags);
}

static gint64 build_time(void)
{
    const char *fixed = g_getenv("SOURCE_DATE_EPOCH");
    gint64 seconds;

    if (fixed && g_ascii_string_to_signed(fixed, 10, 0, G_MAXINT64, &seconds, NULL))
        return seconds;
    return g_get_real_time() / G_USEC_PER_SEC;
}

static GPtrArray *git_command(const char *folder)
{
    GPtrArray *words = words_new(NULL);

    words_add(words, "git", "--no-optional-locks", "--literal-pathspecs", "-C", folder, NULL);
    return words;
}

/* Asks only about the unit's own files, which stays quick in the largest repository. */
static bool differs_from_commit(const char *top, const GArray *files)
{
    g_autoptr(GPtrArray) words = git_command(top);
    g_autofree char *inside = g_strconcat(top, "/", NULL);

    words_add(words, "status", "--porcelain", "--untracked-files=no", "--", NULL);
    for (guint i = 0; i < files->len; i++) {
        char *path = realpath(g_array_index(files, struct scanned_file, i).path, NULL);

        if (path && g_str_has_prefix(path, inside))
            words_add(words, path, NULL);
        free(path);
    }

    g_autofree char *changes = process_capture_text(words, PROCESS_STDOUT);
    return changes && *changes;
}

static char *git_revision(const GArray *files)
{
    g_autofree char *folder = g_path_get_dirname(g_array_index(files, struct scanned_file, 0).path);
    g_autoptr(GPtrArray) words = git_command(folder);

    words_add(words, "rev-parse", "HEAD", "--show-toplevel", NULL);

    g_autofree char *answer = process_capture_text(words, PROCESS_STDOUT);
    char *top = answer ? strchr(answer, '\n') : NULL;
    if (!top)
        return NULL;
    return g_strdup_printf("%.*s%s", REVISION_DIGITS, answer,
                           differs_from_commit(g_strchomp(top + 1), files) ? "-dirty" : "");
}

static char *describe_text(struct libdeflate_compressor *deflater, const char *digest,
                           GBytes *contents)
{
    gsize size;
    const void *data = g_bytes_get_data(contents, &size);
    size_t room = libdeflate_zlib_compress_bound(deflater, size);
    g_autofree guchar *packed = g_malloc(room);
    g_autofree char *encoded =
        g_base64_encode(packed, libdeflate_zlib_compress(deflater, data, size, packed, room));

    return g_strdup_printf(PPW_SNAPSHOT_TEXT_TAG "%s %zu %s", digest, size, encoded);
}

/* Takes `value`, and leaves the field out if that is NULL. */
static void add_field(GString *unit, const char *key, char *value)
{
    g_autofree char *escaped = value ? g_strescape(value, NULL) : NULL;

    if (escaped)
        g_string_append_printf(unit, "%s %s\n", key, escaped);
    g_free(value);
}

GPtrArray *unit_describe(const struct command *command, const struct compiler *compiler,
                         const GArray *files)
{
    GPtrArray *strings = words_new(NULL);

    if (files->len == 0)
        return strings;

    struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(COMPRESSION_LEVEL);
    g_autofree char *folder = compilation_folder(command, compiler);
    g_autoptr(GHashTable) named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GString *unit = g_string_new(PPW_SNAPSHOT_UNIT_TAG);

    if (!deflater)
        g_error("out of memory");
    for (guint i = 0; i < files->len; i++) {
        const struct scanned_file *file = &g_array_index(files, struct scanned_file, i);
        g_autofree char *mapped = map_prefix(command, compiler, file->path);
        g_autofree char *name = canonical_name(mapped, folder);
        g_autofree char *digest = g_compute_checksum_for_bytes(PPW_SNAPSHOT_DIGEST, file->contents);

        if (i == 0)
            add_field(unit, "source", g_strdup(name));
        if (!g_hash_table_add(named, g_strconcat(digest, name, NULL)))
            continue; /* another spelling of the same file */
        add_field(unit, "file", g_strconcat(digest, " ", name, NULL));
        g_ptr_array_add(strings, describe_text(deflater, digest, file->contents));
    }
    libdeflate_free_compressor(deflater);
    add_field(unit, "time", g_strdup_printf("%" G_GINT64_FORMAT, build_time()));
    add_field(unit, "compiler", g_strdup(compiler->version));
    add_field(unit, "flags", describe_flags(command, compiler));
    add_field(unit, "revision", git_revision(files));
    g_ptr_array_add(strings, g_string_free(unit, FALSE));
    return strings;
}
