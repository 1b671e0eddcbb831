/* The diff view: each edited function's change in time with its edits, then the files' other edits.
 */
#include "analyzer/views/catalog.h"
#include "analyzer/views/comparison.h"
#include "analyzer/views/edits.h"
#include "format/wire/compare.h"
#include "viz/cell_text.h"

#include <math.h>

#define CONTEXT 3
#define TAB 8

enum {
    WHERE,
    MARK,
    TEXT,
    NAME,
    NODES,
    CHANGE,
    VERDICT,
    FILE_PATH,
    NEW_LINE,
    BASE_LINE,
};

static const struct ppw_column columns[] = {
    [WHERE] = { "where", "Function and lines", PPW_TYPE_TEXT, false },
    [MARK] = { "mark", "Edit", PPW_TYPE_TEXT, false },
    [TEXT] = { "text", "Source", PPW_TYPE_TEXT, false },
    [NAME] = { "name", "Name", PPW_TYPE_TEXT, true },
    [NODES] = { "nodes", "Nodes", PPW_TYPE_COUNT, true },
    [CHANGE] = { "change_ns", "Change", PPW_TYPE_DURATION, true },
    [VERDICT] = { "verdict", "Verdict", PPW_TYPE_TEXT, true },
    [FILE_PATH] = { "file", "File", PPW_TYPE_TEXT, true },
    [NEW_LINE] = { "new_line", "New line", PPW_TYPE_COUNT, true },
    [BASE_LINE] = { "base_line", "Base line", PPW_TYPE_COUNT, true },
};

/* An edited function, or the rest of a file. */
struct section {
    const char *name; /* NULL for a file */
    struct ppw_source sources[PPW_SIDES];
    struct ppw_change change;
    ppw_edit edit;
    uint32_t row;
};

static char *expand_tabs(const char *line)
{
    GString *text = g_string_new(NULL);

    for (; *line; line++)
        if (*line == '\t')
            g_string_append_printf(text, "%*s", (int)(TAB - text->len % TAB), "");
        else
            g_string_append_c(text, *line);
    return g_string_free(text, false);
}

static uint32_t add_row(struct ppw_table *table, const struct section *section,
                        const struct ppw_source sources[PPW_SIDES], const char *const shown[3])
{
    uint32_t row = ppw_table_add_row(table, section->row);
    struct ppw_source file =
        section->sources[section->sources[PPW_NEW].origin ? PPW_NEW : PPW_BASE];

    for (int column = WHERE; column <= TEXT; column++)
        ppw_table_set(table, row, column, ppw_text(shown[column]));
    ppw_table_set(table, row, NAME, ppw_text(section->name));
    ppw_table_set(table, row, FILE_PATH,
                  ppw_text(ppw_reader_records(file.origin)->files[file.file].path));
    ppw_table_set_source(table, row, sources[PPW_NEW]);
    ppw_table_set_base_source(table, row, sources[PPW_BASE]);
    return row;
}

/* Takes the next line of the base for "-", of the new side for "+", and of both for "". */
static void add_line(struct ppw_table *table, const struct section *section, uint32_t at[PPW_SIDES],
                     const char *mark)
{
    bool has[PPW_SIDES] = { *mark != '+', *mark != '-' };
    int from = has[PPW_NEW] ? PPW_NEW : PPW_BASE;
    g_autofree char *line = ppw_passage_line(&section->edit.sides[from], at[from]);
    g_autofree char *text = expand_tabs(line);
    g_autoptr(GString) numbers = g_string_new(NULL);
    struct ppw_source sources[PPW_SIDES];

    for (int side = 0; side < PPW_SIDES; side++) {
        sources[side] = section->sources[side];
        sources[side].line =
            sources[side].origin ? section->edit.sides[side].before + at[side] + 1 : 0;
        g_string_append_printf(numbers, "%6.0u", has[side] ? sources[side].line : 0);
        at[side] += has[side];
    }

    uint32_t row = add_row(table, section, sources, (const char *[]){ numbers->str, mark, text });

    for (int side = 0; side < PPW_SIDES; side++)
        if (has[side])
            ppw_table_set(table, row, side == PPW_NEW ? NEW_LINE : BASE_LINE,
                          ppw_count(sources[side].line));
}

/* With the equal lines around it. `at` is past the lines that have rows. */
static void add_hunk(struct ppw_table *table, const struct section *section, guint nth,
                     uint32_t at[PPW_SIDES])
{
    const GArray *hunks = section->edit.hunks;
    const struct ppw_hunk *hunk = &g_array_index(hunks, struct ppw_hunk, nth);
    uint32_t equal_from = nth ? hunk[-1].before[PPW_NEW] + hunk[-1].count[PPW_NEW] : 0;
    uint32_t equal_to =
        nth + 1 < hunks->len ? hunk[1].before[PPW_NEW] : section->edit.sides[PPW_NEW].count;
    uint32_t lead = MIN(CONTEXT, hunk->before[PPW_NEW] - MAX(at[PPW_NEW], equal_from));

    for (int side = 0; side < PPW_SIDES; side++)
        at[side] = hunk->before[side] - lead;
    for (uint32_t i = 0; i < lead; i++)
        add_line(table, section, at, "");
    for (int side = 0; side < PPW_SIDES; side++)
        for (uint32_t i = 0; i < hunk->count[side]; i++)
            add_line(table, section, at, side == PPW_NEW ? "+" : "-");
    for (uint32_t i = 0; i < CONTEXT && at[PPW_NEW] < equal_to; i++)
        add_line(table, section, at, "");
}

static void add_function(struct ppw_table *table, struct section *section, uint32_t nodes)
{
    const struct ppw_change *change = &section->change;
    g_autoptr(GString) text = g_string_new("Self time went from ");
    uint32_t at[PPW_SIDES] = { 0 };

    for (int side = 0; side < PPW_SIDES; side++) {
        const struct ppw_presence *own = change->sides[side];
        struct ppw_cell time = ppw_marked(ppw_rounded(own->self.mean_ns),
                                          ppw_time_marks(own->estimated, own->throttled));

        g_string_append(text, side == PPW_NEW ? " to " : "");
        ppw_format_cell(text, &time);
    }
    g_string_append_printf(text, " at size %u: %s", nodes, ppw_verdict_name(change->verdict));
    if (change->cause)
        g_string_append_printf(text, ", by %s", change->cause);
    section->row =
        add_row(table, section, section->sources, (const char *[]){ section->name, "", text->str });
    ppw_table_set(table, section->row, NODES, ppw_count(nodes));
    ppw_table_set(table, section->row, CHANGE, ppw_rounded(change->change_ns));
    ppw_table_set(table, section->row, VERDICT, ppw_text(ppw_verdict_name(change->verdict)));
    for (guint nth = 0; nth < section->edit.hunks->len; nth++)
        add_hunk(table, section, nth, at);
}

static int compare_sections(const void *left, const void *right)
{
    double a = fabs(((const struct section *)left)->change.change_ns);
    double b = fabs(((const struct section *)right)->change.change_ns);

    return PPW_COMPARE(b, a);
}

/* `shown` leads from a listing to the edits of its functions that have rows. */
static bool is_shown(GHashTable *shown, const ppw_edit *file, const struct ppw_hunk *hunk)
{
    const GPtrArray *edits = g_hash_table_lookup(shown, file->sides[PPW_NEW].listing);

    for (guint i = 0; edits && i < edits->len; i++) {
        const struct ppw_passage *sides = ((const ppw_edit *)edits->pdata[i])->sides;
        bool inside = true;

        for (int side = 0; side < PPW_SIDES; side++)
            inside &=
                hunk->before[side] >= sides[side].before &&
                hunk->before[side] + hunk->count[side] <= sides[side].before + sides[side].count;
        if (inside)
            return true;
    }
    return false;
}

/* Macros, data and inlined functions change times too. */
static bool add_rest_of_file(struct ppw_table *table, ppw_library *library, GHashTable *shown,
                             struct ppw_source file, const ppw_reader *base, GError **error)
{
    const char *path = ppw_reader_records(file.origin)->files[file.file].path;
    uint32_t counterpart = ppw_counterpart_file(path, ppw_reader_records(base));
    struct section section = { .sources = { ppw_source_at(base, counterpart, 0), file },
                               .row = PPW_NO_ROW };
    uint32_t at[PPW_SIDES] = { 0 };

    if (!ppw_find_edit(library, section.sources[PPW_BASE], file, true, &section.edit, error))
        return false;
    for (guint nth = 0; section.edit.hunks && nth < section.edit.hunks->len; nth++) {
        if (is_shown(shown, &section.edit,
                     &g_array_index(section.edit.hunks, struct ppw_hunk, nth)))
            continue;
        if (section.row == PPW_NO_ROW)
            section.row = add_row(table, &section, section.sources,
                                  (const char *[]){ ppw_path_tail(path, 1), "",
                                                    "Edits outside the functions that both ran" });
        add_hunk(table, &section, nth, at);
    }
    ppw_edit_clear(&section.edit);
    return true;
}

static bool has_snapshots(const struct ppw_records *records)
{
    for (uint32_t file = 0; file < records->file_count; file++)
        if (records->files[file].has_snapshot)
            return true;
    return false;
}

static bool has_namesake(const struct ppw_records *records, const char *path)
{
    for (uint32_t file = 0; file < records->file_count; file++)
        if (g_str_equal(ppw_path_tail(records->files[file].path, 1), ppw_path_tail(path, 1)))
            return true;
    return false;
}

/* A side that has no snapshots at all was built without them, and lacks no file. */
static bool add_lone_files(const struct ppw_view_job *job, ppw_library *library,
                           const ppw_reader *const readers[PPW_SIDES], int side, GError **error)
{
    const struct ppw_records *own = ppw_reader_records(readers[side]),
                             *other = ppw_reader_records(readers[!side]);
    uint32_t count = has_snapshots(other) ? own->file_count : 0;

    for (uint32_t file = 0; file < count; file++) {
        const char *path = own->files[file].path;
        struct section section = { .row = PPW_NO_ROW };

        if (!own->files[file].has_snapshot || has_namesake(other, path))
            continue;
        section.sources[side] = ppw_source_at(readers[side], file, 0);
        if (!ppw_job_continues(job, error) ||
            !ppw_find_lone_file(library, section.sources[side], side, &section.edit, error))
            return false;
        section.row = add_row(job->table, &section, section.sources,
                              (const char *[]){ ppw_path_tail(path, 1), "",
                                                side == PPW_NEW ? "Only the new side has this file"
                                                                : "Only the base has this file" });
        add_hunk(job->table, &section, 0, (uint32_t[PPW_SIDES]){ 0 });
        ppw_edit_clear(&section.edit);
    }
    return true;
}

static bool add_files(const struct ppw_view_job *job, ppw_library *library, const GArray *sections,
                      const struct ppw_pair *pair, GError **error)
{
    g_autoptr(GHashTable) shown =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    const ppw_reader *readers[PPW_SIDES];

    /* The last of the repeats, as for the functions' sources. */
    for (int side = 0; side < PPW_SIDES; side++) {
        const GPtrArray *runs = pair->sides[side]->runs;

        readers[side] = ((const struct ppw_input_run *)runs->pdata[runs->len - 1])->reader;
    }
    for (guint i = 0; i < sections->len; i++) {
        ppw_edit *edit = &g_array_index(sections, struct section, i).edit;
        void *listing = (void *)edit->sides[PPW_NEW].listing;

        if (!g_hash_table_contains(shown, listing))
            g_hash_table_insert(shown, listing, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(shown, listing), edit);
    }

    const struct ppw_records *records = ppw_reader_records(readers[PPW_NEW]);

    for (uint32_t file = 0; file < records->file_count; file++)
        if (records->files[file].has_snapshot &&
            !(ppw_job_continues(job, error) &&
              add_rest_of_file(job->table, library, shown, ppw_source_at(readers[PPW_NEW], file, 0),
                               readers[PPW_BASE], error)))
            return false;
    return add_lone_files(job, library, readers, PPW_NEW, error) &&
           add_lone_files(job, library, readers, PPW_BASE, error);
}

static void clear_section(void *section)
{
    ppw_edit_clear(&((struct section *)section)->edit);
}

static bool add_pair(const struct ppw_view_job *job, const ppw_comparison *comparison,
                     const ppw_side *base, const ppw_side *changed, GError **error)
{
    const char *wanted = job->query->function;
    g_autoptr(ppw_library) library = ppw_library_new(job->cancellable);
    g_autoptr(GArray) sections = g_array_new(false, false, sizeof(struct section));
    bool compared = false;

    g_array_set_clear_func(sections, clear_section);
    for (uint32_t id = 0; id < comparison->lineup->entries->len; id++) {
        struct section section = {
            .name = ppw_lineup_entry(comparison->lineup, id)->name,
            .sources = { base->presences[id].source, changed->presences[id].source },
            .row = PPW_NO_ROW,
        };

        if (wanted && !g_str_equal(wanted, section.name))
            continue;
        if (!ppw_job_continues(job, error) ||
            !ppw_find_edit(library, section.sources[PPW_BASE], section.sources[PPW_NEW], false,
                           &section.edit, error))
            return false;
        compared |= section.edit.hunks != NULL;
        if (section.edit.hunks && (wanted || section.edit.hunks->len > 0)) {
            section.change = ppw_change_of(base, changed, id, comparison->share);
            g_array_append_val(sections, section);
        } else {
            clear_section(&section);
        }
    }
    if (wanted && !compared)
        return ppw_view_fail(error, PPW_VIEW_ERROR_DATA,
                             "no function '%s' ran, with its source, on both sides", wanted);
    g_array_sort(sections, compare_sections);
    for (guint i = 0; i < sections->len; i++)
        add_function(job->table, &g_array_index(sections, struct section, i),
                     changed->repeats->nodes);
    if (!wanted && !add_files(job, library, sections,
                              &(struct ppw_pair){ { base->repeats, changed->repeats } }, error))
        return false;
    if (ppw_table_row_count(job->table) == (wanted ? sections->len : 0))
        ppw_table_add_notice(job->table, compared ? "no_edits" : "no_sources",
                             compared ? "The sources are the same."
                                      : "The two sides have no source snapshot in common. "
                                        "Build with ppwcc to keep them.");
    return true;
}

static bool fill(const struct ppw_view_job *job, GError **error)
{
    g_autoptr(ppw_comparison) comparison = ppw_comparison_new(job, error);

    if (!comparison)
        return false;
    ppw_table_add_columns(job->table, columns, G_N_ELEMENTS(columns));
    ppw_table_make_code(job->table, TEXT);

    const struct ppw_repeats *const *sides =
        ppw_pair_at(comparison, comparison->pairs->len - 1)->sides;
    g_autoptr(ppw_side) base = NULL;
    g_autoptr(ppw_side) changed = NULL;

    return ppw_sides_new(job, comparison->lineup, sides, &base, &changed, error) &&
           add_pair(job, comparison, base, changed, error);
}

bool ppw_fill_diff(const struct ppw_view_job *job, GError **error)
{
    struct ppw_query query = *job->query;
    struct ppw_view_job flat = *job;

    /* A comparison heeds these, and this view does not list them. */
    query.paths = false;
    query.fail_above = -1;
    flat.query = &query;
    return fill(&flat, error);
}
