/* Walks the snapshots' lines as the compiler numbered them. */
#include "analyzer/gui/line_directives.h"

#include <string.h>

#define MAX_LINES 2000000

struct recovery {
    const char *path;
    GRegex *directive;
    GPtrArray *lines; /* by number less one; NULL where unknown */
    bool ambiguous;
};

/* A directive's name is relative to the folder in which the compiler ran. */
static bool names_path(const char *name, const char *path)
{
    g_autofree char *tail = g_canonicalize_filename(name, "/");

    return g_str_equal(name, path) ||
           (g_path_is_absolute(name) ? g_str_equal(path, tail) : g_str_has_suffix(path, tail));
}

static void keep_line(struct recovery *recovery, guint64 number, const char *text)
{
    GPtrArray *lines = recovery->lines;

    if (number < 1 || number > MAX_LINES)
        return;
    if (number > lines->len)
        g_ptr_array_set_size(lines, (int)number);
    if (lines->pdata[number - 1])
        recovery->ambiguous |= !g_str_equal(lines->pdata[number - 1], text);
    else
        lines->pdata[number - 1] = g_strdup(text);
}

static void scan(struct recovery *recovery, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    bool inside = false;
    guint64 number = 1;

    for (char **line = lines; *line; line++) {
        g_autoptr(GMatchInfo) match = NULL;

        if (strchr(*line, '#') && g_regex_match(recovery->directive, *line, 0, &match)) {
            g_autofree char *digits = g_match_info_fetch(match, 1);
            g_autofree char *name = g_match_info_fetch(match, 2);

            number = g_ascii_strtoull(digits, NULL, 10);
            inside = name && *name ? names_path(name, recovery->path) : inside;
        } else if (inside) {
            keep_line(recovery, number++, *line);
        }
    }
}

GBytes *ppw_recover_source(ppw_reader *reader, uint32_t file, uint32_t *host,
                           GCancellable *cancellable)
{
    const struct ppw_records *records = ppw_reader_records(reader);
    g_autoptr(GRegex) directive =
        g_regex_new("^\\s*#\\s*(?:line\\s+)?(\\d+)(?:\\s+\"([^\"]*)\")?", G_REGEX_RAW, 0, NULL);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *name = g_path_get_basename(records->files[file].path);
    struct recovery recovery = { records->files[file].path, directive, lines, false };

    for (uint32_t i = 0; i < records->file_count && !g_cancellable_is_cancelled(cancellable); i++) {
        g_autoptr(GBytes) snapshot =
            records->files[i].has_snapshot ? ppw_reader_load_snapshot(reader, i, NULL) : NULL;
        const char *text = snapshot ? g_bytes_get_data(snapshot, NULL) : NULL;

        if (!lines->len)
            *host = i;
        if (text && strstr(text, name))
            scan(&recovery, text);
    }
    if (!lines->len || recovery.ambiguous)
        return NULL;
    GString *joined = g_string_new("");

    for (unsigned i = 0; i < lines->len; i++)
        g_string_append_printf(joined, "%s\n", lines->pdata[i] ? (char *)lines->pdata[i] : "");
    return g_string_free_to_bytes(joined);
}
