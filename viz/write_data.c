/* Writes rows for scripts and spreadsheets: every column, unscaled. */
#include "viz/cell_text.h"
#include "viz/row_writer.h"
#include "viz/writer.h"

#include <string.h>

#define FLUSH_BYTES (48u << 10)
#define NUMBER_BYTES 24
#define SHORT_LEAD_BYTES 32

struct ppw_row_writer {
    FILE *out;
    const struct ppw_table *table;
    enum ppw_row_form form;
    uint32_t columns;
    GString **leads; /* what comes before each column's value */
    GString *held;
    const char *row_lead; /* before the next row of JSON */
    size_t row_bytes;     /* enough for a row of integers */
    bool has_failed;
};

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

/* For writing through a pointer: GString's own appends are several times slower. */
static inline char *make_room(GString *text, size_t size)
{
    size_t length = text->len;

    if (G_UNLIKELY(length + size >= text->allocated_len)) {
        g_string_set_size(text, length + size);
        text->len = length;
    }
    return text->str + length;
}

/* Needs NUMBER_BYTES. Returns the end. */
static inline char *put_integer(char *to, int64_t value)
{
    static const char pairs[] = "00010203040506070809101112131415161718192021222324"
                                "25262728293031323334353637383940414243444546474849"
                                "50515253545556575859606162636465666768697071727374"
                                "75767778798081828384858687888990919293949596979899";
    uint64_t left = value < 0 ? -(uint64_t)value : (uint64_t)value;
    char *start = to + (value < 0), *end = start + 1, *at;

    *to = '-';
    for (uint64_t power = 10; power <= left; power *= 10)
        end++;
    for (at = end; left >= 10; left /= 100)
        memcpy(at -= 2, &pairs[left % 100 * 2], 2);
    if (at > start)
        *start = (char)('0' + left);
    return end;
}

enum {
    NEEDS_ESCAPE = 1,
    IS_SPACE = 2,
    IS_SEPARATOR = 4
};

static inline unsigned traits_of(const char *text, size_t length)
{
    static const uint8_t traits[256] = {
        [0 ... ' ' - 1] = NEEDS_ESCAPE,
        ['~' + 1 ... 255] = NEEDS_ESCAPE,
        ['"'] = NEEDS_ESCAPE,
        ['\\'] = NEEDS_ESCAPE,
        [' '] = IS_SPACE,
        [','] = IS_SEPARATOR,
        [';'] = IS_SEPARATOR,
    };
    const uint8_t *at = (const uint8_t *)text, *end = at + length;
    unsigned found = length ? 0 : IS_SPACE;

    for (; end - at >= 4; at += 4)
        found |= traits[at[0]] | traits[at[1]] | traits[at[2]] | traits[at[3]];
    for (; at < end; at++)
        found |= traits[*at];
    return found;
}

/* Text that is printable ASCII needs at most quotes around it. False for any other. */
static inline bool append_plain_text(ppw_row_writer *writer, const char *text)
{
    size_t length = strlen(text);
    unsigned traits = traits_of(text, length);

    if (traits & NEEDS_ESCAPE ||
        (writer->form == PPW_ROWS_CSV && *text < 'A' && reads_as_formula(text)))
        return false;

    bool is_quoted = writer->form == PPW_ROWS_JSON ||
                     traits & (writer->form == PPW_ROWS_CSV ? IS_SEPARATOR : IS_SPACE);
    char *to = make_room(writer->held, length + 2);

    to[0] = '"';
    memcpy(to + is_quoted, text, length + 1);
    to[is_quoted + length] = '"';
    writer->held->len += length + (is_quoted ? 2 : 0);
    return true;
}

/* A copy of a fixed size needs no call. A lead has room for it, even from its second byte. */
static inline char *put_lead(char *to, const GString *lead, bool lacks_first)
{
    size_t size = lead->len - lacks_first;

    if (G_UNLIKELY(size > SHORT_LEAD_BYTES))
        memcpy(to, lead->str + lacks_first, size);
    else
        memcpy(to, lead->str + lacks_first, SHORT_LEAD_BYTES);
    return to + size;
}

static void append_text(ppw_row_writer *writer, const char *text)
{
    if (append_plain_text(writer, text))
        return;
    if (writer->form == PPW_ROWS_NAMED) {
        g_autoptr(GString) shown = g_string_new(NULL);
        g_autoptr(GString) escaped = g_string_new(text);

        g_string_replace(escaped, "\\", "\\\\", 0);
        g_string_replace(escaped, "\"", "\\\"", 0);
        ppw_format_text(shown, escaped->str);
        g_string_append_printf(writer->held, "\"%s\"", shown->str);
    } else {
        (writer->form == PPW_ROWS_CSV ? append_csv_text : append_json_text)(writer->held, text);
    }
}

/* Whatever its size, room for the rest of the row follows it. Returns the end. */
static char *put_other(ppw_row_writer *writer, const char *to, const struct ppw_cell *cell)
{
    writer->held->len = (size_t)(to - writer->held->str);
    if (cell->type == PPW_TYPE_TEXT)
        append_text(writer, cell->text);
    else
        ppw_format_raw_number(writer->held, cell);
    return make_room(writer->held, writer->row_bytes);
}

static void flush(ppw_row_writer *writer)
{
    if (!writer->has_failed)
        fwrite(writer->held->str, 1, writer->held->len, writer->out);
    writer->has_failed = ferror(writer->out);
    writer->held->len = 0;
}

static GString *new_lead(enum ppw_row_form form, const char *id, bool is_first)
{
    GString *lead = g_string_sized_new(SHORT_LEAD_BYTES + 1);

    if (form == PPW_ROWS_JSON) {
        append_json_text(g_string_append(lead, is_first ? "{" : ", "), id);
        return g_string_append(lead, ": ");
    }
    if (form == PPW_ROWS_CSV)
        return g_string_append(lead, is_first ? "" : ",");
    ppw_format_text(g_string_append_c(lead, ' '), id);
    return g_string_append_c(lead, '=');
}

static ppw_row_writer *new_writer(FILE *out, const struct ppw_table *table, enum ppw_row_form form)
{
    uint32_t columns = ppw_table_column_count(table);
    ppw_row_writer *writer = g_new(ppw_row_writer, 1);

    *writer = (ppw_row_writer){ .out = out,
                                .table = table,
                                .form = form,
                                .columns = columns,
                                .leads = g_new(GString *, columns),
                                .row_lead = "\n  ",
                                .row_bytes = SHORT_LEAD_BYTES,
                                .held = g_string_new(NULL) };
    for (uint32_t column = 0; column < columns; column++) {
        writer->leads[column] = new_lead(form, ppw_table_column(table, column)->id, column == 0);
        writer->row_bytes += writer->leads[column]->len + NUMBER_BYTES;
    }
    return writer;
}

static void free_writer(ppw_row_writer *writer)
{
    flush(writer);
    for (uint32_t column = 0; column < writer->columns; column++)
        g_string_free(writer->leads[column], true);
    g_free(writer->leads);
    g_string_free(writer->held, true);
    g_free(writer);
}

static void write_and_free(FILE *out, GString *text)
{
    fwrite(text->str, 1, text->len, out);
    g_string_free(text, true);
}

void ppw_write_csv_head(FILE *out, const struct ppw_table *table)
{
    uint32_t columns = ppw_table_column_count(table);
    GString *line = g_string_new(NULL);

    for (uint32_t column = 0; column < columns; column++) {
        append_csv_text(line, ppw_table_column(table, column)->id);
        g_string_append_c(line, column + 1 < columns ? ',' : '\n');
    }
    write_and_free(out, line);
}

void ppw_write_json_head(FILE *out, const struct ppw_table *table)
{
    GString *text = g_string_new("{\"view\": ");

    append_json_text(text, ppw_table_name(table));
    write_and_free(out, g_string_append(text, ",\n\"rows\": ["));
}

void ppw_write_json_end(FILE *out, const struct ppw_table *table)
{
    GString *text = g_string_new("],\n\"notices\": [");

    for (uint32_t i = 0; i < ppw_table_notice_count(table); i++) {
        g_string_append(text, i ? ",\n  {\"id\": " : "\n  {\"id\": ");
        append_json_text(text, ppw_table_notice(table, i)->id);
        append_json_text(g_string_append(text, ", \"text\": "), ppw_table_notice(table, i)->text);
        g_string_append_c(text, '}');
    }
    write_and_free(out, g_string_append(text, "]}\n"));
}

ppw_row_writer *ppw_row_writer_new(FILE *out, const struct ppw_table *table, enum ppw_row_form form)
{
    if (form != PPW_ROWS_NAMED)
        (form == PPW_ROWS_CSV ? ppw_write_csv_head : ppw_write_json_head)(out, table);
    return new_writer(out, table, form);
}

bool ppw_row_writer_add(ppw_row_writer *writer, const struct ppw_cell *cells)
{
    GString *held = writer->held, *const *leads = writer->leads;
    enum ppw_row_form form = writer->form;
    bool lacks_space = form == PPW_ROWS_NAMED;
    char *to = make_room(held, writer->row_bytes);

    if (form == PPW_ROWS_JSON)
        to = stpcpy(to, writer->row_lead);
    for (uint32_t column = 0, columns = writer->columns; column < columns; column++) {
        enum ppw_type type = cells[column].type;

        if (form == PPW_ROWS_NAMED && type == PPW_TYPE_NULL)
            continue;
        to = put_lead(to, leads[column], lacks_space);
        lacks_space = false;
        if (type == PPW_TYPE_COUNT || type == PPW_TYPE_DURATION)
            to = put_integer(to, cells[column].integer);
        else if (type != PPW_TYPE_NULL)
            to = put_other(writer, to, &cells[column]);
        else if (form == PPW_ROWS_JSON)
            to = stpcpy(to, "null");
    }
    *to++ = form == PPW_ROWS_JSON ? '}' : '\n';
    held->len = (size_t)(to - held->str);
    writer->row_lead = ",\n  ";
    if (held->len > FLUSH_BYTES)
        flush(writer);
    return !writer->has_failed;
}

void ppw_row_writer_finish(ppw_row_writer *writer)
{
    flush(writer);
    if (writer->form != PPW_ROWS_CSV && !writer->has_failed)
        (writer->form == PPW_ROWS_JSON ? ppw_write_json_end : ppw_write_notices)(writer->out,
                                                                                 writer->table);
    free_writer(writer);
}

/* Frees the writer. */
static void write_rows(ppw_row_writer *writer, const GArray *rows)
{
    struct ppw_cell *cells = g_new(struct ppw_cell, writer->columns);
    g_autoptr(GString) path = NULL;

    for (guint i = 0; i < rows->len && !writer->has_failed; i++) {
        for (uint32_t column = 0; column < writer->columns; column++)
            cells[column] =
                ppw_table_value(writer->table, g_array_index(rows, uint32_t, i), column, &path);
        ppw_row_writer_add(writer, cells);
    }
    free_writer(writer);
    g_free(cells);
}

void ppw_write_csv_rows(FILE *out, const struct ppw_table *table, const GArray *rows)
{
    write_rows(new_writer(out, table, PPW_ROWS_CSV), rows);
}

void ppw_write_json_rows(FILE *out, const struct ppw_table *table, const GArray *rows,
                         const char *lead)
{
    ppw_row_writer *writer = new_writer(out, table, PPW_ROWS_JSON);

    writer->row_lead = lead;
    writer->row_bytes += strlen(lead);
    write_rows(writer, rows);
}

void ppw_write_csv(FILE *out, const struct ppw_table *table,
                   const struct ppw_write_options *options)
{
    g_autoptr(GArray) rows = ppw_order_list(options->order);

    ppw_write_csv_head(out, table);
    ppw_write_csv_rows(out, table, rows);
}

void ppw_write_json(FILE *out, const struct ppw_table *table,
                    const struct ppw_write_options *options)
{
    g_autoptr(GArray) rows = ppw_order_list(options->order);

    ppw_write_json_head(out, table);
    ppw_write_json_rows(out, table, rows, "\n  ");
    ppw_write_json_end(out, table);
}
