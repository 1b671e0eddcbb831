/* The command `source`: lists the sources in a run, or prints one. */
#include "analyzer/cli/cli.h"
#include "analyzer/views/sources.h"
#include "format/foreign/foreign.h"
#include "viz/cell_text.h"

#include <unistd.h>

#define CANDIDATES_NAMED 10

static bool has_text(ppw_sources *sources, const struct ppw_records *records, uint32_t file)
{
    g_autoptr(GBytes) text =
        records->files[file].has_snapshot ? NULL : ppw_sources_load(sources, file, NULL, NULL);

    return records->files[file].has_snapshot || text;
}

/* The whole path wins. Otherwise `name` must be the end of exactly one path. */
static uint32_t find_source(const ppw_reader *reader, ppw_sources *sources, const char *name,
                            GError **error)
{
    const struct ppw_records *records = ppw_reader_records(reader);
    g_autofree char *absolute = g_canonicalize_filename(name, NULL);
    g_autoptr(GString) candidates = g_string_new(NULL);
    const char *tail = g_str_has_prefix(name, "./") ? name + 2 : name;
    uint32_t found = PPW_NO_ID, here = PPW_NO_ID, count = 0;

    for (uint32_t id = 0; id < records->file_count; id++) {
        const char *path = records->files[id].path;

        if (!(g_str_equal(path, name) || g_str_equal(path, absolute) ||
              ppw_path_ends_with(path, tail)) ||
            !has_text(sources, records, id))
            continue;
        if (g_str_equal(path, name))
            return id;
        if (g_str_equal(path, absolute))
            here = id;
        if (!ppw_path_ends_with(path, tail))
            continue;
        found = id;
        if (count++ < CANDIDATES_NAMED)
            g_string_append_printf(candidates, "%s%s", count > 1 ? ", " : "", path);
    }
    if (here != PPW_NO_ID || count == 1)
        return here != PPW_NO_ID ? here : found;
    if (count == 0)
        fail_data(error, "%s holds no source '%s'; leave out the name to list what it holds",
                  ppw_reader_path(reader), name);
    else
        fail_data(error, "%u sources are called '%s'; give more of the path: %s", count, name,
                  candidates->str);
    return PPW_NO_ID;
}

static GBytes *list_sources(ppw_sources *sources, const struct ppw_records *records)
{
    GString *list = g_string_new(NULL);

    for (uint32_t id = 0; id < records->file_count; id++)
        if (has_text(sources, records, id)) {
            ppw_format_text(list, records->files[id].path);
            g_string_append_c(list, '\n');
        }
    return g_string_free_to_bytes(list);
}

static GBytes *load_source(ppw_reader *reader, const char *name, GError **error)
{
    g_autoptr(ppw_sources) sources = ppw_sources_new(reader, NULL);

    if (!name)
        return list_sources(sources, ppw_reader_records(reader));

    uint32_t file = find_source(reader, sources, name, error);

    return file == PPW_NO_ID ? NULL : ppw_sources_load(sources, file, NULL, error);
}

/* Takes `bytes`. A source must not drive the terminal. */
static GBytes *make_harmless(GBytes *bytes)
{
    size_t size;
    const char *data = g_bytes_get_data(bytes, &size);
    g_autofree char *valid = g_utf8_make_valid(size ? data : "", (gssize)size);
    g_auto(GStrv) lines = g_strsplit(valid, "\r\n", 0);
    g_autofree char *text = g_strjoinv("\n", lines);
    GString *shown = g_string_new(NULL);

    ppw_format_text_keeping(shown, text, "\n\t");
    g_bytes_unref(bytes);
    return g_string_free_to_bytes(shown);
}

enum status run_source(const struct arguments *arguments, GError **error)
{
    if (arguments->word_count < 1 || arguments->word_count > 2) {
        fail_usage(error, "source takes a run and the name of a source file");
        return STATUS_USAGE;
    }

    g_autoptr(ppw_reader) reader = ppw_open_run(arguments->words[0], error);
    g_autoptr(GBytes) text = reader ? load_source(reader, arguments->words[1], error) : NULL;

    if (text && ppw_is_standard_output(arguments->output) && isatty(STDOUT_FILENO))
        text = make_harmless(text);
    return text && write_bytes(arguments, text, error) ? STATUS_DONE : STATUS_FAILURE;
}
