#include "format/store/queries.h"

#include "format/store/pages.h"
#include "format/store/rows.h"

/* The rows that are being read. */
struct taking {
    enum ppw_store_table table;
    int64_t key;
    uint32_t fields;
    GArray *rows;
    GPtrArray *owned;
    /* Pages that point at each other could yield rows for ever. Honest ones fit in their file. */
    int64_t budget;
    GError *error;
};

struct ppw_queries {
    const char *path;
    int64_t size;
    enum ppw_store_error blame;
    GMutex lock; /* guards the rest */
    sqlite3 *db;
    GHashTable *statements; /* by their text */
    struct taking taking;
};

#define refuse(queries, ...) \
    ppw_store_fail(&(queries)->taking.error, (queries)->blame, (queries)->path, __VA_ARGS__)

static bool take_row(ppw_queries *queries, int count, sqlite3_value **values)
{
    struct taking *taking = &queries->taking;
    const struct ppw_schema_table *shape = &ppw_schema[taking->table];
    size_t row = taking->rows->len;

    if (sqlite3_value_int64(*values) != (taking->key == PPW_ALL_ROWS ? (int64_t)row : taking->key))
        return refuse(queries, "table %s lacks row %zu", shape->name, row);
    g_array_set_size(taking->rows, row + 1);

    const struct ppw_field *bad =
        ppw_row_take(values + 1, taking->table, taking->fields,
                     taking->rows->data + row * shape->record_size, taking->owned, &taking->budget);

    if (bad)
        return refuse(queries, "a value of %s.%s is invalid", shape->name, bad->name);
    return (taking->budget -= count) >= 0 ||
           refuse(queries, "table %s is larger than the file", shape->name);
}

/* An aggregate is handed each row whole, in half the time that stepping through a result takes. */
static void take_step(sqlite3_context *context, int count, sqlite3_value **values)
{
    if (!take_row(sqlite3_user_data(context), count, values))
        sqlite3_result_error_code(context, SQLITE_ABORT);
}

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

ppw_queries *ppw_queries_new(int fd, const char *path, int64_t size, enum ppw_store_error blame,
                             GError **error)
{
    sqlite3 *db = ppw_pages_open(fd, path, error);

    if (!db)
        return NULL;

    ppw_queries *queries = g_new(ppw_queries, 1);

    *queries = (ppw_queries){ path, size, blame, .db = db,
                              .statements = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                                  finalize) };
    g_mutex_init(&queries->lock);
    /* If this fails, so does each query that needs it. */
    sqlite3_create_function(db, "take", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY, queries, NULL,
                            take_step, sqlite3_result_null);
    return queries;
}

void ppw_queries_free(ppw_queries *queries)
{
    if (!queries)
        return;
    g_hash_table_unref(queries->statements);
    sqlite3_close(queries->db);
    g_mutex_clear(&queries->lock);
    g_free(queries);
}

/* With the lock. */
static bool run(ppw_queries *queries, int64_t *answer, GError **error, const char *sql,
                const int64_t *parameters)
{
    sqlite3_stmt *statement = g_hash_table_lookup(queries->statements, sql);

    *answer = PPW_UNKNOWN;
    if (!statement) {
        if (sqlite3_prepare_v2(queries->db, sql, -1, &statement, NULL) != SQLITE_OK)
            return ppw_pages_fail(queries->db, queries->path, error);
        if (sqlite3_bind_parameter_count(statement))
            g_hash_table_insert(queries->statements, g_strdup(sql), statement);
    }

    int count = sqlite3_bind_parameter_count(statement);

    for (int i = 0; i < count; i++)
        sqlite3_bind_int64(statement, i + 1, parameters[i]);

    int code = sqlite3_step(statement);

    if (code == SQLITE_ROW)
        *answer = sqlite3_column_int64(statement, 0);
    else if (queries->taking.error)
        g_propagate_error(error, g_steal_pointer(&queries->taking.error));
    else if (code != SQLITE_DONE)
        ppw_pages_fail(queries->db, queries->path, error);
    (count ? sqlite3_reset : sqlite3_finalize)(statement);
    return code == SQLITE_ROW || code == SQLITE_DONE;
}

bool ppw_queries_number(ppw_queries *queries, int64_t *answer, GError **error, const char *sql,
                        const int64_t *parameters)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queries->lock);

    return run(queries, answer, error, sql, parameters);
}

GArray *ppw_queries_rows(ppw_queries *queries, enum ppw_store_table table, int64_t key,
                         uint32_t fields, GPtrArray *owned, GError **error)
{
    const struct ppw_schema_table *shape = &ppw_schema[table];
    g_autoptr(GArray) rows = g_array_new(false, true, shape->record_size);
    g_autoptr(GString) sql = g_string_append(g_string_sized_new(256), "SELECT take(");
    int64_t nothing;

    g_string_append(sql, shape->key);
    for (unsigned i = 0; shape->fields[i].name; i++)
        if (fields >> i & 1)
            g_string_append(g_string_append_c(sql, ','), shape->fields[i].name);
    g_string_append(g_string_append(sql, ") FROM "), shape->name);
    if (key != PPW_ALL_ROWS)
        g_string_append(g_string_append(g_string_append(sql, " WHERE "), shape->key), " = ?");

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queries->lock);

    queries->taking = (struct taking){ table, key, fields, rows, owned, queries->size, NULL };
    return run(queries, &nothing, error, sql->str, &key) ? g_steal_pointer(&rows) : NULL;
}
