/* Runs one statement on a connection of its own, which can write nothing and open nothing else. */
#include "analyzer/views/sql/sql.h"

#include "analyzer/views/sql/virtual.h"
#include "format/store/pages.h"

#include <unistd.h>

struct ppw_sql {
    struct ppw_sql_scope scope;
    sqlite3 *db;
    sqlite3_stmt *statement;
    struct ppw_cell *cells;
    bool *is_time; /* by column */
    GStringChunk *texts;
};

static bool fail(ppw_sql *sql, GError **error)
{
    int code = sqlite3_errcode(sql->db);

    if (sql->scope.failure)
        g_propagate_error(error, g_steal_pointer(&sql->scope.failure));
    else if (code == SQLITE_NOMEM)
        ppw_view_fail(
            error, PPW_VIEW_ERROR_DATA,
            "the query needs more than half the machine's memory; sort or group fewer rows");
    else if (code == SQLITE_IOERR || code == SQLITE_CORRUPT)
        ppw_pages_fail(sql->db, sql->scope.run->runs->name, error);
    else
        ppw_view_fail(error, PPW_VIEW_ERROR_USAGE, "the query is wrong: %s",
                      sqlite3_errmsg(sql->db));
    return false;
}

/* A view's columns are left out, as only running it would tell them. */
static char *listing(void)
{
    GString *text = g_string_new(
        "SELECT t.name, (SELECT group_concat(name, ', ') FROM pragma_table_info(t.name)) holds"
        " FROM (SELECT name FROM sqlite_master WHERE type = 'table' UNION ALL SELECT 'events') t");

    for (const struct ppw_view *view = ppw_views; view < ppw_views + ppw_view_count; view++) {
        g_autofree char *name = ppw_sql_view_name(view);
        char *row = sqlite3_mprintf(" UNION ALL SELECT %Q, %Q", name, view->help);

        g_string_append(text, row);
        sqlite3_free(row);
    }
    return g_string_free(text, false);
}

static bool prepare(ppw_sql *sql, const char *text, GError **error)
{
    sqlite3_stmt *second = NULL;
    const char *rest;

    if (sqlite3_prepare_v2(sql->db, text, -1, &sql->statement, &rest) != SQLITE_OK ||
        sqlite3_prepare_v2(sql->db, rest, -1, &second, NULL) != SQLITE_OK)
        return fail(sql, error);
    sqlite3_finalize(second);
    if (!sql->statement || second)
        return ppw_view_fail(error, PPW_VIEW_ERROR_USAGE, "sql takes one statement");
    return (sqlite3_stmt_readonly(sql->statement) && sqlite3_column_count(sql->statement) > 0) ||
           ppw_view_fail(error, PPW_VIEW_ERROR_USAGE,
                         "sql only reads; the statement must be a query, such as SELECT");
}

static void add_columns(ppw_sql *sql)
{
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    int count = sqlite3_column_count(sql->statement);

    sql->cells = g_new0(struct ppw_cell, count);
    sql->is_time = g_new(bool, count);
    for (int i = 0; i < count; i++) {
        g_autofree char *name = ppw_sql_unique_name(taken, sqlite3_column_name(sql->statement, i));

        sql->is_time[i] = g_str_has_suffix(name, "_ns");
        ppw_table_add_columns(sql->scope.heading,
                              &(struct ppw_column){ name, name, PPW_TYPE_NULL, false }, 1);
    }
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
ppw_sql *ppw_sql_open(const struct ppw_input *input, const struct ppw_input_revision *run,
                      const struct ppw_query *query, const char *statement, GError **error)
{
    const struct ppw_records *records = ppw_run_records(run->runs);
    g_autofree char *tables = statement ? NULL : listing();
    g_autoptr(ppw_sql) sql = g_new(ppw_sql, 1);

    *sql = (ppw_sql){ .scope = { input, run, query, ppw_table_new("sql"), NULL },
                      .db = ppw_reader_connect(run->runs->reader, error),
                      .texts = g_string_chunk_new(4096) };
    if (!sql->db)
        return NULL;
    sqlite3_limit(sql->db, SQLITE_LIMIT_ATTACHED, 0);
    /* Otherwise a misspelt name in double quotes is a text, and the query gives a wrong answer. */
    sqlite3_db_config(sql->db, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    sqlite3_hard_heap_limit64(sysconf(_SC_PHYS_PAGES) / 2 * sysconf(_SC_PAGESIZE));
    for (uint32_t i = 0; i < records->notice_count; i++)
        ppw_table_add_notice(sql->scope.heading, records->notices[i].id, "%s",
                             records->notices[i].text);
    ppw_sql_add_events(sql->db, &sql->scope);
    ppw_sql_add_views(sql->db, &sql->scope);
    if (!prepare(sql, statement ? statement : tables, error))
        return NULL;
    add_columns(sql);
    return g_steal_pointer(&sql);
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

void ppw_sql_close(ppw_sql *sql)
{
    sqlite3_finalize(sql->statement);
    sqlite3_close(sql->db);
    ppw_table_free(sql->scope.heading);
    g_clear_error(&sql->scope.failure);
    g_string_chunk_free(sql->texts);
    g_free(sql->cells);
    g_free(sql->is_time);
    g_free(sql);
}

struct ppw_table *ppw_sql_heading(const ppw_sql *sql)
{
    return sql->scope.heading;
}

static const char *hexadecimal(ppw_sql *sql, int column)
{
    const uint8_t *bytes = sqlite3_column_blob(sql->statement, column);
    g_autoptr(GString) text = g_string_new(NULL);

    for (int i = 0; i < sqlite3_column_bytes(sql->statement, column); i++)
        g_string_append_printf(text, "%02x", bytes[i]);
    return g_string_chunk_insert(sql->texts, text->str);
}

static struct ppw_cell cell_at(ppw_sql *sql, int column)
{
    switch (sqlite3_column_type(sql->statement, column)) {
    case SQLITE_INTEGER:
        return (sql->is_time[column] ? ppw_duration
                                     : ppw_count)(sqlite3_column_int64(sql->statement, column));
    case SQLITE_FLOAT:
        return ppw_number(sqlite3_column_double(sql->statement, column));
    case SQLITE_BLOB:
        return ppw_text(hexadecimal(sql, column));
    default:
        return ppw_text((const char *)sqlite3_column_text(sql->statement, column));
    }
}

const struct ppw_cell *ppw_sql_next(ppw_sql *sql, GError **error)
{
    int code = sqlite3_step(sql->statement);

    if (code != SQLITE_ROW) {
        if (code != SQLITE_DONE)
            fail(sql, error);
        return NULL;
    }
    g_string_chunk_clear(sql->texts);
    for (int i = 0; i < sqlite3_column_count(sql->statement); i++)
        sql->cells[i] = cell_at(sql, i);
    return sql->cells;
}

/* The type of all a column's values, so that numbers line up; or none if they differ. */
static enum ppw_type common_type(const struct ppw_table *table, uint32_t column)
{
    enum ppw_type common = PPW_TYPE_NULL;

    for (uint32_t row = 0; row < ppw_table_row_count(table); row++) {
        enum ppw_type type = ppw_table_cell(table, row, column)->type;

        if (type && common && type != common)
            return PPW_TYPE_NULL;
        common = type ? type : common;
    }
    return common;
}

struct ppw_table *ppw_sql_table(ppw_sql *sql, GError **error)
{
    struct ppw_table *table = sql->scope.heading;
    uint32_t columns = ppw_table_column_count(table);

    for (const struct ppw_cell *cells; (cells = ppw_sql_next(sql, error));) {
        uint32_t row = ppw_table_add_row(table, PPW_NO_ROW);

        if (row == PPW_SQL_MAX_TABLE_ROWS) {
            ppw_view_fail(error, PPW_VIEW_ERROR_DATA,
                          "the result has more than a million rows; add a LIMIT, or write CSV or "
                          "JSON without --sort and --search");
            break;
        }
        for (uint32_t i = 0; i < columns; i++)
            ppw_table_set(table, row, i, cells[i]);
    }
    for (uint32_t i = 0; i < columns; i++)
        ppw_table_settle_type(table, i, common_type(table, i));
    return *error ? NULL : table;
}
