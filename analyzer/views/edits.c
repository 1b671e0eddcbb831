/* Finds where a definition ends, which debug information does not say, and diffs two of them. */
#include "analyzer/views/edits.h"

#include "analyzer/views/sources.h"

#include <string.h>

#define LONGEST_DEFINITION 20000 /* lines; it bounds the search in text that does not balance */
#define LONGEST_MACRO_CALL 1024  /* bytes, with the start of the next line */

struct ppw_listing {
    GBytes *text;
    GArray *starts; /* of each line and of the end, as uint32_t */
    bool is_fortran;
};

struct shelf {
    ppw_sources *sources;
    GHashTable *listings; /* by file; one without text stands for a file that has none */
};

struct ppw_library {
    GCancellable *cancellable;
    GHashTable *shelves; /* by reader */
    GRegex *fortran_name, *fortran_end, *macro_call;
};

static void free_listing(void *data)
{
    struct ppw_listing *listing = data;

    g_bytes_unref(listing->text);
    g_array_unref(listing->starts);
    g_free(listing);
}

static void free_shelf(void *data)
{
    struct shelf *shelf = data;

    ppw_sources_free(shelf->sources);
    g_hash_table_unref(shelf->listings);
    g_free(shelf);
}

ppw_library *ppw_library_new(GCancellable *cancellable)
{
    ppw_library *library = g_new(ppw_library, 1);
    GRegexCompileFlags flags = G_REGEX_CASELESS | G_REGEX_RAW;

    library->cancellable = cancellable;
    library->shelves = g_hash_table_new_full(NULL, NULL, NULL, free_shelf);
    library->fortran_name = g_regex_new("\\.(f|for|ftn|fpp|f\\d\\d)$", flags, 0, NULL);
    library->fortran_end = g_regex_new(
        "^[\\s\\d]*(end\\s*(subroutine|function|program|procedure)\\b|(end|contains)\\s*(!|$))",
        flags, 0, NULL);
    library->macro_call = g_regex_new("\\A[A-Z][A-Z0-9_]*\\([^{;\\n]*\\)[ \\t\\r]*\\n\\s*+[^{:]",
                                      G_REGEX_RAW, 0, NULL);
    return library;
}

void ppw_library_free(ppw_library *library)
{
    g_hash_table_unref(library->shelves);
    g_regex_unref(library->fortran_name);
    g_regex_unref(library->fortran_end);
    g_regex_unref(library->macro_call);
    g_free(library);
}

static GArray *index_lines(GBytes *bytes)
{
    GArray *starts = g_array_new(false, false, sizeof(uint32_t));
    size_t size = 0;
    const char *text = bytes ? g_bytes_get_data(bytes, &size) : NULL;

    for (uint32_t start = 0;;) {
        g_array_append_val(starts, start);
        if (start == size)
            return starts;

        const char *end = memchr(text + start, '\n', size - start);

        start = end ? (uint32_t)(end + 1 - text) : (uint32_t)size;
    }
}

static const struct ppw_listing *find_listing(ppw_library *library, struct ppw_source source,
                                              GError **error)
{
    struct shelf *shelf = g_hash_table_lookup(library->shelves, source.origin);
    GError *failure = NULL;

    if (!shelf) {
        shelf = g_new(struct shelf, 1);
        shelf->sources = ppw_sources_new((ppw_reader *)source.origin, library->cancellable);
        shelf->listings = g_hash_table_new_full(NULL, NULL, NULL, free_listing);
        g_hash_table_insert(library->shelves, (void *)source.origin, shelf);
    }

    struct ppw_listing *listing =
        g_hash_table_lookup(shelf->listings, GUINT_TO_POINTER(source.file));
    GBytes *text = listing ? NULL : ppw_sources_load(shelf->sources, source.file, NULL, &failure);

    if (failure)
        g_propagate_error(error, failure);
    if (listing || failure)
        return listing;
    listing = g_new(struct ppw_listing, 1);
    *listing = (struct ppw_listing){
        text, index_lines(text),
        g_regex_match(library->fortran_name,
                      ppw_reader_records(source.origin)->files[source.file].path, 0, NULL)
    };
    g_hash_table_insert(shelf->listings, GUINT_TO_POINTER(source.file), listing);
    return listing;
}

/* Of the passage's line `nth`, which may be one past its last. */
static const char *line_start(const struct ppw_passage *passage, uint32_t nth)
{
    return (const char *)g_bytes_get_data(passage->listing->text, NULL) +
           g_array_index(passage->listing->starts, uint32_t, passage->before + nth);
}

char *ppw_passage_line(const struct ppw_passage *passage, uint32_t nth)
{
    const char *start = line_start(passage, nth);

    return g_strchomp(g_strndup(start, line_start(passage, nth + 1) - start));
}

struct scan {
    int depth; /* of braces and parentheses */
    bool in_comment;
};

/* Returns the closing quote. One with none on its line is no quote, as in 1'000. */
static const char *skip_quoted(const char *start, const char *end)
{
    for (const char *at = start + 1; at < end; at += *at == '\\' ? 2 : 1)
        if (*at == *start)
            return at;
    return start;
}

/* Whether the line ends a definition or statement of C. The text goes on to a NUL. */
static bool scan_line(struct scan *scan, const char *line, const char *end)
{
    for (const char *at = line; at < end; at++)
        if (scan->in_comment) {
            scan->in_comment = at[0] != '*' || at[1] != '/';
            at += !scan->in_comment;
        } else if (at[0] == '/' && at[1] == '/') {
            break;
        } else if (at[0] == '/' && at[1] == '*') {
            scan->in_comment = true;
            at++;
        } else if (*at == '"' || *at == '\'') {
            at = skip_quoted(at, end);
        } else {
            scan->depth += (*at == '{' || *at == '(') - (*at == '}' || *at == ')');
            if (scan->depth > 0 || (*at != ';' && *at != '}'))
                continue;

            char next = at[1 + strspn(at + 1, " \t\r\n")];

            /* A constructor's initialisers have braces too. */
            if (*at == ';' || (next != ',' && next != '{'))
                return true;
        }
    /* Branches of an #if may each open a brace. */
    return *line == '}' && line[1 + strspn(line + 1, " \t\r")] == '\n' && !scan->in_comment;
}

/* A line such as `KERNEL(sum, +)`, whose macro holds the definition. With a brace or a colon
 * below it, it is a function's head. */
static bool is_macro_call(const ppw_library *library, const char *line)
{
    return g_regex_match_full(library->macro_call, line, (gssize)strnlen(line, LONGEST_MACRO_CALL),
                              0, 0, NULL, NULL);
}

static void cut_at_end_of_definition(const ppw_library *library, struct ppw_passage *passage)
{
    struct scan scan = { 0 };
    bool is_one_line =
        !passage->listing->is_fortran && is_macro_call(library, line_start(passage, 0));

    passage->count = MIN(passage->count, is_one_line ? 1 : LONGEST_DEFINITION);
    for (uint32_t nth = 0; nth < passage->count; nth++) {
        const char *line = line_start(passage, nth), *end = line_start(passage, nth + 1);

        if (passage->listing->is_fortran
                ? g_regex_match_full(library->fortran_end, line, end - line, 0, 0, NULL, NULL)
                : scan_line(&scan, line, end))
            passage->count = nth + 1;
    }
}

static GBytes *text_of(const struct ppw_passage *passage)
{
    return g_bytes_new_static(line_start(passage, 0),
                              line_start(passage, passage->count) - line_start(passage, 0));
}

bool ppw_find_edit(ppw_library *library, struct ppw_source base, struct ppw_source changed,
                   bool whole, struct ppw_edit *edit, GError **error)
{
    *edit = (struct ppw_edit){ 0 };
    if (!base.origin || !changed.origin)
        return true;
    for (int side = 0; side < PPW_SIDES; side++) {
        struct ppw_source source = side == PPW_BASE ? base : changed;
        const struct ppw_listing *listing = find_listing(library, source, error);
        uint32_t first = whole ? 1 : source.line;

        if (!listing)
            return false;
        if (first == 0 || first >= listing->starts->len)
            return true;
        edit->sides[side] =
            (struct ppw_passage){ listing, first - 1, listing->starts->len - first };
        if (!whole)
            cut_at_end_of_definition(library, &edit->sides[side]);
    }

    g_autoptr(GBytes) before = text_of(&edit->sides[PPW_BASE]);
    g_autoptr(GBytes) after = text_of(&edit->sides[PPW_NEW]);

    edit->hunks = ppw_diff_texts(before, after, error);
    return edit->hunks != NULL;
}

bool ppw_find_lone_file(ppw_library *library, struct ppw_source file, int side,
                        struct ppw_edit *edit, GError **error)
{
    const struct ppw_listing *listing = find_listing(library, file, error);
    struct ppw_hunk all = { 0 };

    *edit = (struct ppw_edit){ 0 };
    if (!listing)
        return false;
    all.count[side] = listing->starts->len - 1;
    edit->sides[side] = (struct ppw_passage){ listing, 0, all.count[side] };
    edit->hunks = g_array_append_vals(g_array_new(false, false, sizeof all), &all, 1);
    return true;
}

void ppw_edit_clear(struct ppw_edit *edit)
{
    g_clear_pointer(&edit->hunks, g_array_unref);
}

char *ppw_sum_up_edit(const struct ppw_edit *edit)
{
    uint32_t lines[PPW_SIDES] = { 0 };

    if (!edit->hunks)
        return NULL;
    for (guint i = 0; i < edit->hunks->len; i++)
        for (int side = 0; side < PPW_SIDES; side++)
            lines[side] += g_array_index(edit->hunks, struct ppw_hunk, i).count[side];
    return edit->hunks->len
               ? g_strdup_printf("%u added, %u removed", lines[PPW_NEW], lines[PPW_BASE])
               : g_strdup("same");
}
