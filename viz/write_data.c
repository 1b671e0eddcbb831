/* Writes a table for scripts and spreadsheets: every row and column, unscaled, as CSV or JSON. */
#include "viz/cell_text.h"
#include "viz/writer.h"

#include <string.h>

static void flush_line(FILE *out, GString *line)
{
    fwrite(line->str, 1, line->len, out);
    g_string_truncate(line, 0);
}

static bool reads_as_formula(const char *text)
{
    const char *start = text + strspn(text, " \n");

    return *start && strchr("=+-@\t\r", *start);
}

static void append_csv_text(GString *line, const char *text)
{
    g_autoptr(GString) field = g_string_new(reads_as_formula(text) ? "'" : "");

    ppw_format_text_keeping(field, text, "\t\n");
    /* Some spreadsheets also split at a semicolon or tab, which would start a new cell. */
    if (!strpbrk(field->str, ",;\"\t\n")) {
        g_string_append(line, field->str);
        return;
    }
    g_string_append_c(line, '"');
    for (const char *at = field->str; *at; at++) {
        if (*at == '"')
            g_string_append_c(line, '"');
        g_string_append_c(line, *at);
    }
    g_string_append_c(line, '"');
}

void ppw_write_csv_head(FILE *out, const struct ppw_table *table)
{
    uint32_t columns = ppw_table_column_count(table);
    g_autoptr(GString) line = g_string_new(NULL);

    for (uint32_t column = 0; column < columns; column++) {
        append_csv_text(line, ppw_table_column(table, column)->id);
        g_string_append_c(line, column + 1 < columns ? ',' : '\n');
    }
    flush_line(out, line);
}

void ppw_write_csv_rows(FILE *out, const struct ppw_table *table, const GArray *rows)
{
    uint32_t columns = ppw_table_column_count(table);
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GString) path = NULL;

    for (guint i = 0; i < rows->len && !ferror(out); i++) {
        for (uint32_t column = 0; column < columns; column++) {
            struct ppw_cell cell =
                ppw_table_value(table, g_array_index(rows, uint32_t, i), column, &path);

            if (cell.type == PPW_TYPE_TEXT)
                append_csv_text(line, cell.text);
            else if (cell.type != PPW_TYPE_NULL)
                ppw_format_raw_number(line, &cell);
            g_string_append_c(line, column + 1 < columns ? ',' : '\n');
        }
        flush_line(out, line);
    }
}

void ppw_write_csv(FILE *out, const struct ppw_table *table,
                   const struct ppw_write_options *options)
{
    g_autoptr(GArray) rows = ppw_order_list(options->order);

    ppw_write_csv_head(out, table);
    ppw_write_csv_rows(out, table, rows);
}

/* Escapes every control character, not only those that JSON forbids: it may go to a terminal. */
static void append_json_text(GString *line, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    const char *plain = valid;

    g_string_append_c(line, '"');
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        bool quoted = *at == '"' || *at == '\\';

        if (!quoted && (g_ascii_isprint(*at) || !g_unichar_iscntrl(g_utf8_get_char(at))))
            continue;
        g_string_append_len(line, plain, at - plain);
        g_string_append_printf(line, quoted ? "\\%c" : "\\u%04x", g_utf8_get_char(at));
        plain = g_utf8_next_char(at);
    }
    g_string_append(line, plain);
    g_string_append_c(line, '"');
}

static void append_json_member(GString *line, bool first, const char *key, struct ppw_cell cell)
{
    g_string_append(line, first ? "{" : ", ");
    append_json_text(line, key);
    g_string_append(line, ": ");
    if (cell.type == PPW_TYPE_TEXT)
        append_json_text(line, cell.text);
    else if (cell.type == PPW_TYPE_NULL)
        g_string_append(line, "null");
    else
        ppw_format_raw_number(line, &cell);
}

void ppw_write_json_head(FILE *out, const struct ppw_table *table)
{
    g_autoptr(GString) line = g_string_new(NULL);

    append_json_member(line, true, "view", ppw_text(ppw_table_name(table)));
    g_string_append(line, ",\n\"rows\": [");
    flush_line(out, line);
}

void ppw_write_json_rows(FILE *out, const struct ppw_table *table, const GArray *rows,
                         const char *lead)
{
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GString) path = NULL;

    for (guint i = 0; i < rows->len && !ferror(out); i++) {
        uint32_t row = g_array_index(rows, uint32_t, i);

        g_string_append(line, i ? ",\n  " : lead);
        for (uint32_t column = 0; column < ppw_table_column_count(table); column++)
            append_json_member(line, column == 0, ppw_table_column(table, column)->id,
                               ppw_table_value(table, row, column, &path));
        g_string_append_c(line, '}');
        flush_line(out, line);
    }
}

void ppw_write_json_end(FILE *out, const struct ppw_table *table)
{
    g_autoptr(GString) line = g_string_new("],\n\"notices\": [");

    for (uint32_t i = 0; i < ppw_table_notice_count(table); i++) {
        g_string_append(line, i ? ",\n  " : "\n  ");
        append_json_member(line, true, "id", ppw_text(ppw_table_notice(table, i)->id));
        append_json_member(line, false, "text", ppw_text(ppw_table_notice(table, i)->text));
        g_string_append_c(line, '}');
    }
    g_string_append(line, "]}\n");
    flush_line(out, line);
}

void ppw_write_json(FILE *out, const struct ppw_table *table,
                    const struct ppw_write_options *options)
{
    g_autoptr(GArray) rows = ppw_order_list(options->order);

    ppw_write_json_head(out, table);
    ppw_write_json_rows(out, table, rows, "\n  ");
    ppw_write_json_end(out, table);
}
