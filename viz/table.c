/* Stores a table's columns, rows, cells and notices. */
#include "viz/table.h"

#include <math.h>
#include <string.h>

#define RECENT_TEXT_BITS 12
#define ROWS_WORTH_A_CACHE 1000

struct kept_moment {
    struct ppw_moment moment;
    bool is_set;
};

struct kept_source {
    struct ppw_source source;
    bool is_set;
};

struct ppw_table {
    const char *name;
    GStringChunk *strings;
    const char **recent_texts; /* copies, by the address of the original; or NULL */
    GArray *columns, *rows, *notices;
    GArray *cells;         /* of the early columns, row after row */
    GPtrArray *late_cells; /* an array for each late column */
    GHashTable *notice_texts;
    GArray *moments, *base_sources; /* by row, up to the last that has one */
    GHashTable *facts;
    void *attachment;
    GDestroyNotify destroy_attachment;
    GHashTable *sort_columns; /* 1 + a column, by the column that sorts like it */
    uint32_t rank_column, drawn_column;
    bool searched_at_top;
    uint64_t minor_columns, prose_columns, code_columns; /* a bit each */
};

struct ppw_table *ppw_table_new(const char *name)
{
    struct ppw_table *table = g_new0(struct ppw_table, 1);

    table->strings = g_string_chunk_new(16384);
    table->name = g_string_chunk_insert(table->strings, name);
    table->columns = g_array_new(false, false, sizeof(struct ppw_column));
    table->rows = g_array_new(false, false, sizeof(struct ppw_row));
    table->notices = g_array_new(false, false, sizeof(struct ppw_notice));
    table->cells = g_array_new(false, true, sizeof(struct ppw_cell));
    table->notice_texts = g_hash_table_new(g_str_hash, g_str_equal);
    table->moments = g_array_new(false, true, sizeof(struct kept_moment));
    table->base_sources = g_array_new(false, true, sizeof(struct kept_source));
    table->facts = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    table->sort_columns = g_hash_table_new(NULL, NULL);
    table->late_cells = g_ptr_array_new_with_free_func(g_free);
    table->rank_column = table->drawn_column = PPW_NO_COLUMN;
    return table;
}

void ppw_table_free(struct ppw_table *table)
{
    if (!table)
        return;
    g_string_chunk_free(table->strings);
    g_array_unref(table->columns);
    g_array_unref(table->rows);
    g_hash_table_unref(table->sort_columns);
    g_array_unref(table->notices);
    g_array_unref(table->cells);
    g_ptr_array_unref(table->late_cells);
    g_hash_table_unref(table->notice_texts);
    g_array_unref(table->moments);
    g_array_unref(table->base_sources);
    g_free(table->recent_texts);
    g_hash_table_unref(table->facts);
    if (table->attachment)
        table->destroy_attachment(table->attachment);
    g_free(table);
}

void ppw_table_set_fact(struct ppw_table *table, const char *key, struct ppw_cell cell)
{
    if (cell.type == PPW_TYPE_TEXT)
        cell.text = g_string_chunk_insert(table->strings, cell.text);
    g_hash_table_insert(table->facts, g_string_chunk_insert(table->strings, key),
                        g_memdup2(&cell, sizeof cell));
}

const struct ppw_cell *ppw_table_fact(const struct ppw_table *table, const char *key)
{
    return g_hash_table_lookup(table->facts, key);
}

void ppw_table_attach(struct ppw_table *table, void *data, GDestroyNotify destroy)
{
    table->attachment = data;
    table->destroy_attachment = destroy;
}

const void *ppw_table_attachment(const struct ppw_table *table)
{
    return table->attachment;
}

static void add_column(struct ppw_table *table, struct ppw_column column)
{
    column.id = g_string_chunk_insert(table->strings, column.id);
    column.title = g_string_chunk_insert(table->strings, column.title);
    g_array_append_val(table->columns, column);
}

void ppw_table_add_columns(struct ppw_table *table, const struct ppw_column *columns,
                           uint32_t count)
{
    g_assert(table->rows->len == 0 && table->late_cells->len == 0);
    for (uint32_t i = 0; i < count; i++)
        add_column(table, columns[i]);
}

void ppw_table_settle_type(struct ppw_table *table, uint32_t column, enum ppw_type type)
{
    g_array_index(table->columns, struct ppw_column, column).type = type;
}

void ppw_table_add_late_column(struct ppw_table *table, const struct ppw_column *column)
{
    add_column(table, *column);
    g_ptr_array_add(table->late_cells, g_new0(struct ppw_cell, table->rows->len));
}

uint32_t ppw_table_early_column_count(const struct ppw_table *table)
{
    return table->columns->len - table->late_cells->len;
}

void ppw_table_draw_by(struct ppw_table *table, uint32_t column)
{
    table->drawn_column = column;
    g_array_index(table->columns, struct ppw_column, column).hidden = false;
    if (table->rank_column != PPW_NO_COLUMN)
        table->rank_column = column;
}

uint32_t ppw_table_drawn_column(const struct ppw_table *table)
{
    return table->drawn_column;
}

static uint32_t add_row(struct ppw_table *table, uint32_t parent, bool detail)
{
    struct ppw_row row = { .parent = parent, .detail = detail };

    g_assert(table->late_cells->len == 0);
    if (parent != PPW_NO_ROW)
        row.depth = ppw_table_row(table, parent)->depth + 1;
    g_array_append_val(table->rows, row);
    g_array_set_size(table->cells, table->cells->len + table->columns->len);
    return table->rows->len - 1;
}

uint32_t ppw_table_add_row(struct ppw_table *table, uint32_t parent)
{
    return add_row(table, parent, false);
}

uint32_t ppw_table_add_detail_row(struct ppw_table *table, uint32_t parent)
{
    return add_row(table, parent, true);
}

static struct ppw_cell *cell_at(const struct ppw_table *table, uint32_t row, uint32_t column)
{
    uint32_t early = ppw_table_early_column_count(table);

    g_assert(row < table->rows->len && column < table->columns->len);
    if (column >= early)
        return (struct ppw_cell *)table->late_cells->pdata[column - early] + row;
    return &g_array_index(table->cells, struct ppw_cell, (size_t)row * early + column);
}

/* A large table is given the same names and paths again and again, and comparing one is several
 * times quicker than hashing it. */
static const char *copy_once(struct ppw_table *table, const char *text)
{
    if (table->rows->len < ROWS_WORTH_A_CACHE)
        return g_string_chunk_insert_const(table->strings, text);
    if (!table->recent_texts)
        table->recent_texts = g_new0(const char *, 1 << RECENT_TEXT_BITS);

    const char **copy = &table->recent_texts[(uintptr_t)text * UINT64_C(0x9e3779b97f4a7c15) >>
                                             (64 - RECENT_TEXT_BITS)];

    if (!*copy || strcmp(*copy, text) != 0)
        *copy = g_string_chunk_insert_const(table->strings, text);
    return *copy;
}

void ppw_table_set(struct ppw_table *table, uint32_t row, uint32_t column, struct ppw_cell cell)
{
    struct ppw_cell *kept = cell_at(table, row, column);

    *kept = cell;
    if (cell.type == PPW_TYPE_TEXT)
        kept->text = copy_once(table, cell.text);
}

void ppw_table_set_source(struct ppw_table *table, uint32_t row, struct ppw_source source)
{
    g_assert(row < table->rows->len);
    g_array_index(table->rows, struct ppw_row, row).source = source;
}

void ppw_table_set_moment(struct ppw_table *table, uint32_t row, struct ppw_moment moment)
{
    g_array_set_size(table->moments, MAX(table->moments->len, row + 1));
    g_array_index(table->moments, struct kept_moment, row) = (struct kept_moment){ moment, true };
}

const struct ppw_moment *ppw_table_moment(const struct ppw_table *table, uint32_t row)
{
    const struct kept_moment *all = (const struct kept_moment *)table->moments->data;

    return row < table->moments->len && all[row].is_set ? &all[row].moment : NULL;
}

void ppw_table_set_base_source(struct ppw_table *table, uint32_t row, struct ppw_source source)
{
    g_array_set_size(table->base_sources, MAX(table->base_sources->len, row + 1));
    g_array_index(table->base_sources, struct kept_source, row) =
        (struct kept_source){ source, true };
}

const struct ppw_source *ppw_table_base_source(const struct ppw_table *table, uint32_t row)
{
    const struct kept_source *all = (const struct kept_source *)table->base_sources->data;

    return row < table->base_sources->len && all[row].is_set ? &all[row].source : NULL;
}

void ppw_table_make_prose(struct ppw_table *table, uint32_t column)
{
    g_assert(column < 64);
    table->prose_columns |= UINT64_C(1) << column;
}

bool ppw_table_is_prose(const struct ppw_table *table, uint32_t column)
{
    return column < 64 && table->prose_columns >> column & 1;
}

void ppw_table_make_code(struct ppw_table *table, uint32_t column)
{
    g_assert(column < 64);
    table->code_columns |= UINT64_C(1) << column;
}

bool ppw_table_is_code(const struct ppw_table *table, uint32_t column)
{
    return column < 64 && table->code_columns >> column & 1;
}

const char *ppw_table_function(const struct ppw_table *table, uint32_t row)
{
    uint32_t column = ppw_table_find_column(table, "name");
    const struct ppw_cell *cell = column == PPW_NO_COLUMN ? NULL : cell_at(table, row, column);

    return cell && cell->type == PPW_TYPE_TEXT ? cell->text : NULL;
}

void ppw_table_rank_by(struct ppw_table *table, uint32_t column)
{
    table->rank_column = column;
}

void ppw_table_sort_like(struct ppw_table *table, uint32_t column, uint32_t numbers)
{
    g_hash_table_insert(table->sort_columns, GUINT_TO_POINTER(column),
                        GUINT_TO_POINTER(numbers + 1));
}

uint32_t ppw_table_sort_column(const struct ppw_table *table, uint32_t column)
{
    uint32_t other =
        GPOINTER_TO_UINT(g_hash_table_lookup(table->sort_columns, GUINT_TO_POINTER(column)));

    return other ? other - 1 : column;
}

void ppw_table_search_at_top(struct ppw_table *table)
{
    table->searched_at_top = true;
}

void ppw_table_make_minor(struct ppw_table *table, uint32_t column)
{
    if (column < 64)
        table->minor_columns |= UINT64_C(1) << column;
}

void ppw_table_add_notice(struct ppw_table *table, const char *id, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    char *kept = g_string_chunk_insert_const(table->strings, text);
    struct ppw_notice notice = { g_string_chunk_insert_const(table->strings, id), kept };

    if (g_hash_table_add(table->notice_texts, kept))
        g_array_append_val(table->notices, notice);
}

void ppw_table_lead_with_notices(struct ppw_table *table, uint32_t first)
{
    g_autoptr(GArray) before = g_array_copy(table->notices);

    g_array_remove_range(table->notices, 0, first);
    g_array_append_vals(table->notices, before->data, first);
}

const char *ppw_table_name(const struct ppw_table *table)
{
    return table->name;
}

uint32_t ppw_table_column_count(const struct ppw_table *table)
{
    return table->columns->len;
}

const struct ppw_column *ppw_table_column(const struct ppw_table *table, uint32_t column)
{
    g_assert(column < table->columns->len);
    return &g_array_index(table->columns, struct ppw_column, column);
}

uint32_t ppw_table_find_column(const struct ppw_table *table, const char *id)
{
    for (uint32_t column = 0; column < table->columns->len; column++)
        if (g_str_equal(ppw_table_column(table, column)->id, id))
            return column;
    return PPW_NO_COLUMN;
}

uint32_t ppw_table_row_count(const struct ppw_table *table)
{
    return table->rows->len;
}

const struct ppw_row *ppw_table_row(const struct ppw_table *table, uint32_t row)
{
    g_assert(row < table->rows->len);
    return &g_array_index(table->rows, struct ppw_row, row);
}

const struct ppw_cell *ppw_table_cell(const struct ppw_table *table, uint32_t row, uint32_t column)
{
    return cell_at(table, row, column);
}

uint32_t ppw_table_notice_count(const struct ppw_table *table)
{
    return table->notices->len;
}

const struct ppw_notice *ppw_table_notice(const struct ppw_table *table, uint32_t notice)
{
    g_assert(notice < table->notices->len);
    return &g_array_index(table->notices, struct ppw_notice, notice);
}

uint32_t ppw_table_rank_column(const struct ppw_table *table)
{
    return table->rank_column;
}

bool ppw_table_is_searched_at_top(const struct ppw_table *table)
{
    return table->searched_at_top;
}

bool ppw_table_is_minor(const struct ppw_table *table, uint32_t column)
{
    return column < 64 && table->minor_columns >> column & 1;
}

static const char *row_name(const struct ppw_table *table, uint32_t row)
{
    const struct ppw_cell *cell = cell_at(table, row, 0);

    return cell->type == PPW_TYPE_TEXT ? cell->text : "";
}

static void build_path(const struct ppw_table *table, uint32_t row, GString *out)
{
    size_t end = ppw_table_row(table, row)->depth;

    for (uint32_t at = row; at != PPW_NO_ROW; at = ppw_table_row(table, at)->parent)
        end += strlen(row_name(table, at));
    g_string_set_size(out, end);
    for (uint32_t at = row; at != PPW_NO_ROW; at = ppw_table_row(table, at)->parent) {
        size_t length = strlen(row_name(table, at));

        if (at != row)
            out->str[--end] = ';';
        end -= length;
        memcpy(out->str + end, row_name(table, at), length);
    }
}

struct ppw_cell ppw_table_value(const struct ppw_table *table, uint32_t row, uint32_t column,
                                GString **buffer)
{
    if (ppw_table_column(table, column)->type != PPW_TYPE_PATH)
        return *cell_at(table, row, column);
    if (!*buffer)
        *buffer = g_string_new(NULL);
    build_path(table, row, *buffer);
    return ppw_text((*buffer)->str);
}

double ppw_cell_number(const struct ppw_cell *cell)
{
    switch (cell->type) {
    case PPW_TYPE_COUNT:
    case PPW_TYPE_DURATION:
    case PPW_TYPE_FLAG:
        return (double)cell->integer;
    case PPW_TYPE_RATIO:
    case PPW_TYPE_NUMBER:
        return cell->real;
    default:
        return NAN;
    }
}
