/* Carries columns and cells over to SQLite. */
#include "analyzer/views/sql/virtual.h"

char *ppw_sql_unique_name(GHashTable *taken, const char *name)
{
    char *unique = g_strdup(name);

    for (unsigned number = 2; !g_hash_table_add(taken, g_ascii_strdown(unique, -1)); number++) {
        g_free(unique);
        unique = g_strdup_printf("%s_%u", name, number);
    }
    return unique;
}

/* With a type, `node = '1'` finds what it would in a stored table. */
static const char *affinity(enum ppw_type type)
{
    switch (type) {
    case PPW_TYPE_NULL:
        return "";
    case PPW_TYPE_TEXT:
    case PPW_TYPE_PATH:
        return "TEXT";
    case PPW_TYPE_RATIO:
    case PPW_TYPE_NUMBER:
        return "REAL";
    default:
        return "INTEGER";
    }
}

int ppw_sql_declare(sqlite3 *db, const struct ppw_table *columns)
{
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    sqlite3_str *text = sqlite3_str_new(db);

    for (uint32_t i = 0; i < ppw_table_column_count(columns); i++) {
        const struct ppw_column *column = ppw_table_column(columns, i);
        g_autofree char *name = ppw_sql_unique_name(taken, column->id);

        sqlite3_str_appendf(text, "%s\"%w\" %s", i ? ", " : "CREATE TABLE x (", name,
                            affinity(column->type));
    }
    sqlite3_str_appendall(text, ")");

    char *declaration = sqlite3_str_finish(text);
    int code = declaration ? sqlite3_declare_vtab(db, declaration) : SQLITE_NOMEM;

    sqlite3_free(declaration);
    return code;
}

int ppw_sql_give(sqlite3_context *context, struct ppw_cell cell)
{
    if (cell.type == PPW_TYPE_TEXT)
        sqlite3_result_text(context, cell.text, -1, SQLITE_TRANSIENT);
    else if (cell.type == PPW_TYPE_RATIO || cell.type == PPW_TYPE_NUMBER)
        sqlite3_result_double(context, cell.real);
    else if (cell.type != PPW_TYPE_NULL)
        sqlite3_result_int64(context, cell.integer);
    return SQLITE_OK;
}
