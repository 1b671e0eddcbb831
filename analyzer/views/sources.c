/* Walks the snapshots' lines as the compiler numbered them. */
#include "analyzer/views/sources.h"

#include <string.h>

#define MAX_LINES 2000000

/* The lines from one directive to the next. */
struct passage {
    const char *name, *begin, *end;
    uint64_t first_line;
    uint32_t host;
};

struct ppw_sources {
    ppw_reader *reader;
    GCancellable *cancellable;
    GPtrArray *snapshots; /* that hold passages; NULL until the search */
    GStringChunk *names;
    GHashTable *passages; /* an array of them for each base name */
};

ppw_sources *ppw_sources_new(ppw_reader *reader, GCancellable *cancellable)
{
    ppw_sources *sources = g_new(ppw_sources, 1);

    *sources = (ppw_sources){
        .reader = reader,
        .cancellable = cancellable,
        .names = g_string_chunk_new(4096),
        .passages =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref),
    };
    return sources;
}

void ppw_sources_free(ppw_sources *sources)
{
    g_clear_pointer(&sources->snapshots, g_ptr_array_unref);
    g_string_chunk_free(sources->names);
    g_hash_table_unref(sources->passages);
    g_free(sources);
}

static void keep_passage(ppw_sources *sources, const struct passage *passage)
{
    if (!passage->name)
        return;

    g_autofree char *base = g_path_get_basename(passage->name);
    GArray *passages = g_hash_table_lookup(sources->passages, base);

    if (!passages) {
        passages = g_array_new(false, false, sizeof *passage);
        g_hash_table_insert(sources->passages, g_steal_pointer(&base), passages);
    }
    g_array_append_vals(passages, passage, 1);
}

static void scan(ppw_sources *sources, const GRegex *directive, uint32_t host, GBytes *snapshot)
{
    gsize size;
    const char *text = g_bytes_get_data(snapshot, &size);
    struct passage passage = { .host = host };
    g_autoptr(GMatchInfo) match = NULL;

    g_regex_match_full(directive, size ? text : "", (gssize)size, 0, 0, &match, NULL);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *digits = g_match_info_fetch(match, 1);
        g_autofree char *name = g_match_info_fetch(match, 2);
        int begin, end;

        g_match_info_fetch_pos(match, 0, &begin, &end);
        passage.end = text + begin;
        keep_passage(sources, &passage);
        passage.begin = text + end;
        passage.first_line = g_ascii_strtoull(digits, NULL, 10);
        if (name && *name)
            passage.name = g_string_chunk_insert_const(sources->names, name);
    }
    passage.end = text + size;
    keep_passage(sources, &passage);
    if (passage.name)
        g_ptr_array_add(sources->snapshots, g_bytes_ref(snapshot));
}

static bool search(ppw_sources *sources, GError **error)
{
    const struct ppw_records *records = ppw_reader_records(sources->reader);
    g_autoptr(GRegex) directive =
        g_regex_new("(*LF)^\\h*#\\h*(?:line\\h+)?(\\d+)(?:\\h+\"([^\"\\n]*)\")?.*\\n?",
                    G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);

    sources->snapshots = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (uint32_t i = 0; i < records->file_count; i++) {
        if (!records->files[i].has_snapshot)
            continue;

        g_autoptr(GBytes) snapshot = ppw_reader_load_snapshot(sources->reader, i, error);

        if (!snapshot || g_cancellable_set_error_if_cancelled(sources->cancellable, error))
            return false;
        scan(sources, directive, i, snapshot);
    }
    return true;
}

/* A directive's name is relative to the folder in which the compiler ran. */
static bool names_path(const char *name, const char *path)
{
    g_autofree char *tail = g_canonicalize_filename(name, "/");

    return g_str_equal(name, path) ||
           (g_path_is_absolute(name) ? g_str_equal(path, tail) : g_str_has_suffix(path, tail));
}

/* `lines` is by number less one, with NULL where unknown. False if the passage contradicts it. */
static bool place_lines(GPtrArray *lines, const struct passage *passage)
{
    const char *at = passage->begin;

    for (uint64_t number = passage->first_line; at < passage->end && number <= MAX_LINES;
         number++) {
        const char *end = memchr(at, '\n', passage->end - at);
        g_autofree char *line = g_strndup(at, (end ? end : passage->end) - at);

        at = end ? end + 1 : passage->end;
        if (number == 0)
            continue;
        if (number > lines->len)
            g_ptr_array_set_size(lines, (int)number);
        if (!lines->pdata[number - 1])
            lines->pdata[number - 1] = g_steal_pointer(&line);
        else if (!g_str_equal(lines->pdata[number - 1], line))
            return false;
    }
    return true;
}

static GBytes *recover(const ppw_sources *sources, const char *path, uint32_t *host)
{
    g_autofree char *base = g_path_get_basename(path);
    const GArray *passages = g_hash_table_lookup(sources->passages, base);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);

    for (unsigned i = 0; passages && i < passages->len; i++) {
        const struct passage *passage = &g_array_index(passages, struct passage, i);

        if (!names_path(passage->name, path))
            continue;
        if (host && !lines->len)
            *host = passage->host;
        if (!place_lines(lines, passage))
            return NULL;
    }
    if (!lines->len)
        return NULL;

    GString *joined = g_string_new("");

    for (unsigned i = 0; i < lines->len; i++)
        g_string_append_printf(joined, "%s\n", lines->pdata[i] ? (char *)lines->pdata[i] : "");
    return g_string_free_to_bytes(joined);
}

GBytes *ppw_sources_load(ppw_sources *sources, uint32_t file, uint32_t *host, GError **error)
{
    const struct ppw_file *record = &ppw_reader_records(sources->reader)->files[file];

    if (host)
        *host = file;
    if (record->has_snapshot)
        return ppw_reader_load_snapshot(sources->reader, file, error);
    return sources->snapshots || search(sources, error) ? recover(sources, record->path, host)
                                                        : NULL;
}
