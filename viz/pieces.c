/* Text cannot measure rows that are yet to come, so its columns start wide and only ever widen. */
#include "viz/pieces.h"

#include "viz/cell_text.h"

#define GAP 2
#define NUMBER_WIDTH 9
#define WIDEST_PADDING 100

struct ppw_pieces {
    FILE *out;
    enum ppw_file_format format;
    char *ids; /* of the columns so far, or NULL before the first piece */
    GArray *widths;
    bool needs_heading, has_rows;
};

ppw_pieces *ppw_pieces_new(FILE *out, enum ppw_file_format format)
{
    ppw_pieces *pieces = g_new(ppw_pieces, 1);

    *pieces = (ppw_pieces){ out, format, .widths = g_array_new(false, true, sizeof(unsigned)) };
    return pieces;
}

void ppw_pieces_free(ppw_pieces *pieces)
{
    if (!pieces)
        return;
    g_free(pieces->ids);
    g_array_unref(pieces->widths);
    g_free(pieces);
}

void ppw_pieces_interrupt(ppw_pieces *pieces)
{
    pieces->needs_heading = true;
}

static bool take_columns(ppw_pieces *pieces, const struct ppw_table *table)
{
    GString *ids = g_string_new("");

    for (uint32_t column = 0; column < ppw_table_column_count(table); column++)
        g_string_append_printf(ids, "%s\n", ppw_table_column(table, column)->id);

    bool are_new = g_strcmp0(ids->str, pieces->ids) != 0;

    g_free(pieces->ids);
    pieces->ids = g_string_free(ids, false);
    return are_new;
}

/* PPW_NO_ROW gives the title. */
static unsigned format_field(GString *text, const struct ppw_table *table, uint32_t row,
                             uint32_t column)
{
    g_string_truncate(text, 0);
    if (row == PPW_NO_ROW)
        ppw_format_text(text, ppw_table_column(table, column)->title);
    else
        ppw_format_table_cell(text, table, row, column);
    return ppw_text_width(text->str);
}

static bool holds_text(const struct ppw_table *table, uint32_t column)
{
    enum ppw_type type = ppw_table_column(table, column)->type;

    return type == PPW_TYPE_TEXT || type == PPW_TYPE_PATH || type == PPW_TYPE_NULL;
}

static void widen(ppw_pieces *pieces, const struct ppw_table *table, GString *text)
{
    g_array_set_size(pieces->widths, ppw_table_column_count(table));
    for (uint32_t column = 0; column < pieces->widths->len; column++) {
        unsigned *width = &g_array_index(pieces->widths, unsigned, column);
        unsigned needed = format_field(text, table, PPW_NO_ROW, column);

        if (ppw_table_column(table, column)->hidden)
            continue;
        for (uint32_t row = 0; row < ppw_table_row_count(table); row++) {
            unsigned own = format_field(text, table, row, column);

            needed = MAX(needed, own);
        }
        needed = CLAMP(needed, holds_text(table, column) ? 1 : NUMBER_WIDTH, WIDEST_PADDING);
        pieces->needs_heading |= needed > *width;
        *width = MAX(*width, needed);
    }
}

static void write_line(const ppw_pieces *pieces, const struct ppw_table *table, uint32_t row,
                       GString *text)
{
    int owed = 0; /* spaces, written only if something follows */

    for (uint32_t column = 0; column < pieces->widths->len; column++) {
        if (ppw_table_column(table, column)->hidden)
            continue;

        unsigned width = g_array_index(pieces->widths, unsigned, column);
        unsigned own = format_field(text, table, row, column);
        int padding = (int)(width - MIN(width, own));
        bool is_text = holds_text(table, column);

        fprintf(pieces->out, "%*s%s", owed + (is_text ? 0 : padding), "", text->str);
        owed = GAP + (is_text ? padding : 0);
    }
    fputc('\n', pieces->out);
}

static void add_text(ppw_pieces *pieces, const struct ppw_table *table)
{
    g_autoptr(GString) text = g_string_new("");

    widen(pieces, table, text);
    if (pieces->needs_heading)
        write_line(pieces, table, PPW_NO_ROW, text);
    pieces->needs_heading = false;
    for (uint32_t row = 0; row < ppw_table_row_count(table); row++)
        write_line(pieces, table, row, text);
}

void ppw_pieces_add(ppw_pieces *pieces, const struct ppw_table *table)
{
    bool is_first = !pieces->ids, has_new_columns = take_columns(pieces, table);
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(uint32_t));

    for (uint32_t row = 0; row < ppw_table_row_count(table); row++)
        g_array_append_val(rows, row);
    if (pieces->format == PPW_FORMAT_JSON) {
        if (is_first)
            ppw_write_json_head(pieces->out, table);
        /* The comma leads the next piece, so that a reader of lines has each row at once. */
        ppw_write_json_rows(pieces->out, table, rows, pieces->has_rows ? ", " : "\n  ");
        fputs(rows->len ? "\n" : "", pieces->out);
    } else if (pieces->format == PPW_FORMAT_CSV) {
        fputs(has_new_columns && !is_first ? "\n" : "", pieces->out);
        if (has_new_columns)
            ppw_write_csv_head(pieces->out, table);
        ppw_write_csv_rows(pieces->out, table, rows);
    } else {
        if (has_new_columns)
            g_array_set_size(pieces->widths, 0);
        add_text(pieces, table);
    }
    pieces->has_rows |= rows->len > 0;
}

void ppw_pieces_end(ppw_pieces *pieces, const struct ppw_table *table)
{
    if (pieces->format != PPW_FORMAT_JSON)
        return;
    if (!pieces->ids)
        ppw_write_json_head(pieces->out, table);
    ppw_write_json_end(pieces->out, table);
}
