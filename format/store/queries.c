#include "format/store/queries.h"

#include "format/store/pages.h"
#include "format/store/rows.h"

#define MOST_CONNECTIONS 4 /* each has a cache of pages */

/* The rows that one query is reading. */
struct taking {
    ppw_queries *queries;
    enum ppw_store_table table;
    uint32_t fields;
    int64_t key;
    GArray *rows;
    uint32_t next, end; /* places in `rows`; without an end, that array grows */
    GPtrArray *owned;
    /* Pages that point at each other could yield rows for ever. Honest ones fit in their file. */
    int64_t budget;
    GError *error;
};

struct connection {
    sqlite3 *db;
    GHashTable *statements; /* by their text */
    struct taking *taking;
};

struct ppw_queries {
    int fd;
    const char *path;
    int64_t size;
    enum ppw_store_error blame;
    GMutex lock; /* guards the rest */
    GCond has_idle;
    GPtrArray *idle; /* of struct connection */
    unsigned busy;
};

#define refuse(taking, ...) \
    ppw_store_fail(&(taking)->error, (taking)->queries->blame, (taking)->queries->path, __VA_ARGS__)

static bool refuse_gap(struct taking *taking)
{
    return refuse(taking, "table %s lacks row %u", ppw_schema[taking->table].name, taking->next);
}

static bool take_row(struct taking *taking, int count, sqlite3_value **values)
{
    const struct ppw_schema_table *shape = &ppw_schema[taking->table];
    int64_t key = taking->key == PPW_ALL_ROWS ? taking->next : taking->key;

    if (sqlite3_value_int64(*values) != key || (taking->end && taking->next == taking->end))
        return refuse_gap(taking);
    if (!taking->end)
        g_array_set_size(taking->rows, taking->next + 1);

    void *record = taking->rows->data + (size_t)taking->next++ * shape->record_size;
    const struct ppw_field *bad =
        ppw_row_take(values + 1, taking->table, taking->fields,
                     memset(record, 0, shape->record_size), taking->owned, &taking->budget);

    if (bad)
        return refuse(taking, "a value of %s.%s is invalid", shape->name, bad->name);
    return (taking->budget -= count) >= 0 ||
           refuse(taking, "table %s is larger than the file", shape->name);
}

/* An aggregate is handed each row whole, in half the time that stepping through a result takes. */
static void take_step(sqlite3_context *context, int count, sqlite3_value **values)
{
    const struct connection *connection = sqlite3_user_data(context);

    if (!take_row(connection->taking, count, values))
        sqlite3_result_error_code(context, SQLITE_ABORT);
}

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

static struct connection *open_connection(const ppw_queries *queries, GError **error)
{
    sqlite3 *db = ppw_pages_open(queries->fd, queries->path, error);

    if (!db)
        return NULL;

    struct connection *connection = g_new(struct connection, 1);

    *connection = (struct connection){ db, .statements = g_hash_table_new_full(
                                               g_str_hash, g_str_equal, g_free, finalize) };
    /* If this fails, so does each query that needs it. */
    sqlite3_create_function(db, "take", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY, connection, NULL,
                            take_step, sqlite3_result_null);
    return connection;
}

static void close_connection(void *data)
{
    struct connection *connection = data;

    g_hash_table_unref(connection->statements);
    sqlite3_close(connection->db);
    g_free(connection);
}

unsigned ppw_queries_most_at_once(void)
{
    return MIN(g_get_num_processors(), MOST_CONNECTIONS);
}

/* The one that was used last, whose pages are the likeliest to serve again. */
static struct connection *borrow(ppw_queries *queries, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queries->lock);

    while (queries->busy == MOST_CONNECTIONS)
        g_cond_wait(&queries->has_idle, &queries->lock);

    struct connection *connection =
        queries->idle->len ? g_ptr_array_steal_index(queries->idle, queries->idle->len - 1)
                           : open_connection(queries, error);

    queries->busy += connection != NULL;
    return connection;
}

static void give_back(ppw_queries *queries, struct connection *connection)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queries->lock);

    g_ptr_array_add(queries->idle, connection);
    queries->busy--;
    g_cond_signal(&queries->has_idle);
}

ppw_queries *ppw_queries_new(int fd, const char *path, int64_t size, enum ppw_store_error blame)
{
    ppw_queries *queries = g_new(ppw_queries, 1);

    *queries = (ppw_queries){ fd, path, size, blame,
                              .idle = g_ptr_array_new_with_free_func(close_connection) };
    g_mutex_init(&queries->lock);
    g_cond_init(&queries->has_idle);
    return queries;
}

void ppw_queries_free(ppw_queries *queries)
{
    if (!queries)
        return;
    g_ptr_array_unref(queries->idle);
    g_cond_clear(&queries->has_idle);
    g_mutex_clear(&queries->lock);
    g_free(queries);
}

static void execute(struct connection *connection, int64_t *answer, const char *sql,
                    const int64_t *parameters)
{
    struct taking *taking = connection->taking;
    sqlite3_stmt *statement = g_hash_table_lookup(connection->statements, sql);

    if (!statement) {
        if (sqlite3_prepare_v2(connection->db, sql, -1, &statement, NULL) != SQLITE_OK) {
            ppw_pages_fail(connection->db, taking->queries->path, &taking->error);
            return;
        }
        if (sqlite3_bind_parameter_count(statement))
            g_hash_table_insert(connection->statements, g_strdup(sql), statement);
    }

    int count = sqlite3_bind_parameter_count(statement);

    for (int i = 0; i < count; i++) /* the text says how many */
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference,clang-analyzer-core.CallAndMessage) */
        sqlite3_bind_int64(statement, i + 1, parameters[i]);

    int code = sqlite3_step(statement);

    if (code == SQLITE_ROW)
        *answer = sqlite3_column_int64(statement, 0);
    else if (code != SQLITE_DONE && !taking->error)
        ppw_pages_fail(connection->db, taking->queries->path, &taking->error);
    (count ? sqlite3_reset : sqlite3_finalize)(statement);
}

/* A failure is left in `taking`. */
static int64_t run(struct taking *taking, const char *sql, const int64_t *parameters)
{
    struct connection *connection = borrow(taking->queries, &taking->error);
    int64_t answer = PPW_UNKNOWN;

    if (connection) {
        connection->taking = taking;
        execute(connection, &answer, sql, parameters);
        give_back(taking->queries, connection);
    }
    return answer;
}

static bool has_succeeded(struct taking *taking, GError **error)
{
    if (!taking->error)
        return true;
    g_propagate_error(error, g_steal_pointer(&taking->error));
    return false;
}

bool ppw_queries_number(ppw_queries *queries, int64_t *answer, GError **error, const char *sql,
                        const int64_t *parameters)
{
    struct taking taking = { .queries = queries };

    *answer = run(&taking, sql, parameters);
    return has_succeeded(&taking, error);
}

static void take_rows(struct taking *taking)
{
    const struct ppw_schema_table *shape = &ppw_schema[taking->table];
    g_autoptr(GString) sql = g_string_append(g_string_sized_new(256), "SELECT take(");
    bool is_keyed = taking->key != PPW_ALL_ROWS;

    g_string_append(sql, shape->key);
    for (unsigned i = 0; shape->fields[i].name; i++)
        if (taking->fields >> i & 1)
            g_string_append(g_string_append_c(sql, ','), shape->fields[i].name);
    g_string_append(g_string_append(sql, ") FROM "), shape->name);
    if (is_keyed || taking->end)
        g_string_append(g_string_append(g_string_append(sql, " WHERE "), shape->key),
                        is_keyed ? " = ?" : " BETWEEN ? AND ?");
    /* From below 0, so that a stray row there is refused too. */
    run(taking, sql->str,
        (int64_t[]){ is_keyed       ? taking->key
                     : taking->next ? (int64_t)taking->next
                                    : INT64_MIN,
                     (int64_t)taking->end - 1 });
    if (!taking->error && taking->next < taking->end)
        refuse_gap(taking);
}

GArray *ppw_queries_rows(ppw_queries *queries, enum ppw_store_table table, int64_t key,
                         uint32_t fields, GPtrArray *owned, GError **error)
{
    g_autoptr(GArray) rows = g_array_new(false, false, ppw_schema[table].record_size);
    struct taking taking = {
        queries, table, fields, key, rows, .owned = owned, .budget = queries->size
    };

    take_rows(&taking);
    return has_succeeded(&taking, error) ? g_steal_pointer(&rows) : NULL;
}

/* The last key only says how much room to make, if the file can hold as many rows. */
static bool count_rows(ppw_queries *queries, enum ppw_store_table table, uint32_t *count,
                       GError **error)
{
    const struct ppw_schema_table *shape = &ppw_schema[table];
    g_autofree char *sql = g_strdup_printf("SELECT max(%s) FROM %s", shape->key, shape->name);
    int64_t last = 0, values = 1;

    for (const struct ppw_field *field = shape->fields; field->name; field++)
        values++;

    int64_t room = MIN(queries->size / values, PPW_NO_ID);

    if (room > PPW_ROWS_WORTH_THREADS && !ppw_queries_number(queries, &last, error, sql, NULL))
        return false;
    *count = last >= 0 && last < room ? last + 1 : 0;
    return true;
}

/* Works on a copy, since neighbouring shares lie in one cache line. */
static void *take_share(void *share)
{
    struct taking own = *(struct taking *)share;

    take_rows(&own);
    *(struct taking *)share = own;
    return NULL;
}

GArray *ppw_queries_many_rows(ppw_queries *queries, enum ppw_store_table table, GError **error)
{
    struct taking shares[MOST_CONNECTIONS];
    GThread *threads[MOST_CONNECTIONS] = { 0 };
    unsigned share_count = ppw_queries_most_at_once();
    uint32_t count;
    bool done = true;

    if (!count_rows(queries, table, &count, error))
        return NULL;
    if (count < PPW_ROWS_WORTH_THREADS)
        return ppw_queries_rows(queries, table, PPW_ALL_ROWS, PPW_ALL_FIELDS, NULL, error);

    g_autoptr(GArray) rows =
        g_array_set_size(g_array_new(false, false, ppw_schema[table].record_size), count);

    for (unsigned i = share_count; i-- > 0;) {
        shares[i] = (struct taking){ queries,
                                     table,
                                     PPW_ALL_FIELDS,
                                     PPW_ALL_ROWS,
                                     rows,
                                     .next = (uint64_t)count * i / share_count,
                                     .end = (uint64_t)count * (i + 1) / share_count,
                                     .budget = queries->size };
        if (i == 0 || !(threads[i] = g_thread_try_new("rows", take_share, &shares[i], NULL)))
            take_share(&shares[i]);
    }
    for (unsigned i = 0; i < share_count; i++) {
        g_clear_pointer(&threads[i], g_thread_join);
        done &= has_succeeded(&shares[i], done ? error : NULL);
    }
    return done ? g_steal_pointer(&rows) : NULL;
}
