/* Writes a table for a terminal: aligned, scaled, and cut down to the rows that matter. */
#include "viz/cell_text.h"
#include "viz/writer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define GAP 2
#define NARROWEST_TEXT 24  /* below this, a line rather overflows */
#define WIDEST_PADDING 100 /* one endless name must not push every row aside */

struct field {
    uint32_t column;
    unsigned width;
    bool is_text;
    bool shortened;
    bool is_empty; /* no row has a value */
};

struct layout {
    const struct ppw_table *table;
    struct field *fields;
    unsigned count;
    bool has_paragraphs; /* the prose stands below each row, since several columns would not fit */
};

static int compare_descending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;

    return (a < b) - (a > b);
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
/* The first rows of a tree would be one deep branch, so this keeps the heaviest from all over. */
static void keep_heaviest(const struct ppw_table *table, GArray *rows, uint32_t top)
{
    g_autofree double *weights = g_new0(double, ppw_table_row_count(table));
    g_autofree double *ranked = g_new(double, rows->len);
    uint32_t kept = 0, ties = 0;
    double lightest = -1;
    size_t count = 0;

    /* A row weighs as much as any below it, so that whatever is kept has its ancestors. */
    for (guint i = rows->len; i-- > 0;) {
        uint32_t row = g_array_index(rows, uint32_t, i), parent = ppw_table_row(table, row)->parent;
        double own = ppw_cell_number(ppw_table_cell(table, row, ppw_table_rank_column(table)));

        weights[row] = fmax(weights[row], own);
        if (parent != PPW_NO_ROW)
            weights[parent] = fmax(weights[parent], weights[row]);
        if (weights[row] > lightest)
            ranked[count++] = weights[row];
        if (count == 2 * (size_t)top) { /* the lighter half is out of the running */
            qsort(ranked, count, sizeof *ranked, compare_descending);
            count = top;
            lightest = ranked[top - 1];
        }
    }
    qsort(ranked, count, sizeof *ranked, compare_descending);
    lightest = ranked[top - 1];
    for (uint32_t i = 0; i < top; i++)
        ties += ranked[i] == lightest;
    for (guint i = 0; i < rows->len; i++) {
        uint32_t row = g_array_index(rows, uint32_t, i);

        if (weights[row] < lightest || (weights[row] == lightest && ties == 0))
            continue;
        ties -= weights[row] == lightest;
        g_array_index(rows, uint32_t, kept++) = row;
    }
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

void ppw_keep_top_rows(const struct ppw_table *table, GArray *rows, uint32_t top)
{
    bool nested = false;

    for (guint i = 0; i < rows->len && !nested; i++)
        nested = ppw_table_row(table, g_array_index(rows, uint32_t, i))->depth > 0;
    if (nested && ppw_table_rank_column(table) != PPW_NO_COLUMN)
        keep_heaviest(table, rows, top);
    g_array_set_size(rows, top);
}

/* Indentation takes at most a third of the room. Past that, a number gives the depth. */
static void append_indent(GString *text, uint32_t depth, unsigned room)
{
    unsigned deepest = MIN(room, WIDEST_PADDING) / 6;

    g_string_append_printf(text, "%*s", (int)(2 * MIN(depth, deepest)), "");
    if (depth > deepest)
        g_string_append_printf(text, "[%u] ", depth);
}

/* PPW_NO_ROW gives the title. */
static void format_field(GString *text, const struct ppw_table *table, uint32_t row,
                         const struct field *field)
{
    g_string_truncate(text, 0);
    if (row == PPW_NO_ROW) {
        ppw_format_text(text, ppw_table_column(table, field->column)->title);
        return;
    }

    const struct ppw_cell *cell = ppw_table_cell(table, row, field->column);

    if (field->column == 0)
        append_indent(text, ppw_table_row(table, row)->depth,
                      field->shortened ? field->width : WIDEST_PADDING);
    if (field->shortened && cell->type == PPW_TYPE_TEXT)
        ppw_format_name(text, cell->text, field->width - MIN(text->len, field->width));
    else
        ppw_format_table_cell(text, table, row, field->column);
}

static void measure(struct layout *layout, const GArray *rows, GString *text)
{
    for (uint32_t column = 0; column < ppw_table_column_count(layout->table); column++) {
        const struct ppw_column *about = ppw_table_column(layout->table, column);
        struct field field = { .column = column,
                               .is_empty = true,
                               .is_text = about->type == PPW_TYPE_TEXT ||
                                          about->type == PPW_TYPE_PATH ||
                                          about->type == PPW_TYPE_NULL };

        if (about->hidden || (layout->has_paragraphs && ppw_table_is_prose(layout->table, column)))
            continue;
        for (guint i = 0; i <= rows->len; i++) {
            format_field(text, layout->table,
                         i < rows->len ? g_array_index(rows, uint32_t, i) : PPW_NO_ROW, &field);
            field.width = MAX(field.width, ppw_text_width(text->str));
            field.is_empty &= i == rows->len || g_str_equal(text->str, "-");
        }
        layout->fields[layout->count++] = field;
    }
}

static unsigned narrowest_line(const struct layout *layout)
{
    unsigned width = 0;

    for (const struct field *field = layout->fields; field < layout->fields + layout->count;
         field++)
        width += (width ? GAP : 0) + MIN(field->width, field->is_text ? NARROWEST_TEXT : UINT_MAX);
    return width;
}

/* Returns whether it dropped any. */
static bool drop_minor_columns(struct layout *layout, unsigned width, bool only_empty)
{
    unsigned all = layout->count;

    for (unsigned i = all; width > 0 && i-- > 0 && narrowest_line(layout) > width;)
        if (ppw_table_is_minor(layout->table, layout->fields[i].column) &&
            (!only_empty || layout->fields[i].is_empty))
            memmove(&layout->fields[i], &layout->fields[i + 1],
                    (--layout->count - i) * sizeof *layout->fields);
    return layout->count < all;
}

/* Narrows the widest text first. The last column is left whole, since it disturbs no other. */
static void fit(struct layout *layout, unsigned width)
{
    uint64_t needed = 0;

    for (unsigned i = 0; i < layout->count; i++) {
        struct field *field = &layout->fields[i];
        bool last = i + 1 == layout->count;

        if (!last && field->width > (width ? MAX(width, NARROWEST_TEXT) : WIDEST_PADDING)) {
            field->width = width ? MAX(width, NARROWEST_TEXT) : WIDEST_PADDING;
            field->shortened = width > 0;
        }
        needed += last ? MIN(field->width, NARROWEST_TEXT) : field->width + GAP;
    }
    for (; width > 0 && needed > width; needed--) {
        struct field *widest = NULL;

        for (struct field *field = layout->fields; field + 1 < layout->fields + layout->count;
             field++)
            if (field->is_text && field->width > (widest ? widest->width : NARROWEST_TEXT))
                widest = field;
        if (!widest)
            break;
        widest->width--;
        widest->shortened = true;
    }
}

static void write_row(FILE *out, const struct layout *layout, uint32_t row, GString *text)
{
    int owed = 0; /* spaces, written only if something follows */

    for (unsigned i = 0; i < layout->count; i++) {
        const struct field *field = &layout->fields[i];

        format_field(text, layout->table, row, field);

        int padding = (int)(field->width - MIN(field->width, ppw_text_width(text->str)));

        fprintf(out, "%*s%s", owed + (field->is_text ? 0 : padding), "", text->str);
        owed = GAP + (field->is_text ? padding : 0);
    }
    fputc('\n', out);
}

static bool has_several_prose_columns(const struct ppw_table *table)
{
    unsigned count = 0;

    for (uint32_t column = 0; column < ppw_table_column_count(table); column++)
        count += ppw_table_is_prose(table, column) && !ppw_table_column(table, column)->hidden;
    return count > 1;
}

static void write_wrapped(FILE *out, const char *text, unsigned width)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    unsigned used = 0;

    for (char **word = words; *word; word++) {
        if (used && width && used + 1 + ppw_text_width(*word) > width) {
            fputc('\n', out);
            used = 0;
        }
        fprintf(out, "%*s%s", used ? 1 : 2 * GAP, "", *word);
        used += (used ? 1 : 2 * GAP) + ppw_text_width(*word);
    }
    fputc('\n', out);
}

/* Each but the first is introduced by its title. */
static void write_paragraphs(FILE *out, const struct ppw_table *table, uint32_t row, unsigned width,
                             GString *text)
{
    for (uint32_t column = 0, seen = 0; column < ppw_table_column_count(table); column++) {
        if (!ppw_table_is_prose(table, column) || ppw_table_column(table, column)->hidden)
            continue;
        g_string_truncate(text, 0);
        if (seen++)
            g_string_append_printf(text, "%s: ", ppw_table_column(table, column)->title);
        ppw_format_table_cell(text, table, row, column);
        write_wrapped(out, text->str, MIN(width, WIDEST_PADDING));
    }
}

static void write_notices(FILE *out, const struct ppw_table *table, const char *lead,
                          GHashTable *told)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (uint32_t i = 0; i < ppw_table_notice_count(table); i++) {
        if (told && !g_hash_table_add(told, g_strdup(ppw_table_notice(table, i)->text)))
            continue;
        g_string_assign(text, "Note: ");
        ppw_format_text(text, ppw_table_notice(table, i)->text);
        fprintf(out, "%s%s\n", lead, text->str);
        lead = "";
    }
}

void ppw_write_notices(FILE *out, const struct ppw_table *table)
{
    write_notices(out, table, "", NULL);
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
void ppw_write_text(FILE *out, const struct ppw_table *table,
                    const struct ppw_write_options *options)
{
    g_autoptr(GArray) rows = ppw_order_list(options->order);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree struct field *fields = g_new0(struct field, ppw_table_column_count(table));
    struct layout layout = { .table = table,
                             .fields = fields,
                             .has_paragraphs = has_several_prose_columns(table) };
    guint all = rows->len;

    if (options->top > 0 && all > options->top)
        ppw_keep_top_rows(table, rows, options->top);
    measure(&layout, rows, text);
    drop_minor_columns(&layout, options->width, true);

    bool narrowed = drop_minor_columns(&layout, options->width, false);

    fit(&layout, options->width);
    if (rows->len || !layout.has_paragraphs)
        write_row(out, &layout, PPW_NO_ROW, text);
    for (guint i = 0; i < rows->len && !ferror(out); i++) {
        if (i && layout.has_paragraphs)
            fputc('\n', out);
        write_row(out, &layout, g_array_index(rows, uint32_t, i), text);
        if (layout.has_paragraphs)
            write_paragraphs(out, table, g_array_index(rows, uint32_t, i), options->width, text);
    }
    if (rows->len < all)
        fprintf(out, "Showing the top %u of %u rows; --top=0 shows all.\n", rows->len, all);
    if (narrowed)
        fputs("Some columns do not fit; --width=0 shows all.\n", out);
    write_notices(out, table, rows->len || !layout.has_paragraphs ? "\n" : "", options->told);
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
