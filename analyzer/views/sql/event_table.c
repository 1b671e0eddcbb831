/* The trace as the virtual table `events`. Conditions on the node, the thread and the time narrow
 * what is decoded; SQLite still tests them itself. */
#include "analyzer/views/sql/virtual.h"

#include "analyzer/views/event_rows.h"

#define SCAN_COST 1e9

/* A plan is a text with one of these for each value. */
enum bound {
    NODE = 'n',
    THREAD = 't',
    FROM = '>',
    TO = '<',
    AT = '='
};

struct event_table {
    sqlite3_vtab base;
    struct ppw_sql_scope *scope;
};

struct cursor {
    sqlite3_vtab_cursor base;
    ppw_event_rows *rows;
    const struct ppw_event_row *row;
    int64_t count;
};

static int connect(sqlite3 *db, void *data, G_GNUC_UNUSED int count,
                   G_GNUC_UNUSED const char *const *names, sqlite3_vtab **base,
                   G_GNUC_UNUSED char **message)
{
    struct ppw_sql_scope *scope = data;
    struct ppw_table *columns = ppw_table_new("events");

    ppw_table_add_columns(columns, ppw_event_fields, PPW_EVENT_FIELDS);

    int code = ppw_sql_declare(db, columns);

    ppw_table_free(columns);
    if (code == SQLITE_OK)
        *base = g_memdup2(&(struct event_table){ .scope = scope }, sizeof(struct event_table));
    return code;
}

static int disconnect(sqlite3_vtab *base)
{
    g_free(base);
    return SQLITE_OK;
}

static char bound_of(const struct sqlite3_index_constraint *condition)
{
    int op = condition->op;

    if (!condition->usable)
        return 0;
    if (condition->iColumn != PPW_FIELD_TIME)
        return (char)(op != SQLITE_INDEX_CONSTRAINT_EQ         ? 0
                      : condition->iColumn == PPW_FIELD_NODE   ? NODE
                      : condition->iColumn == PPW_FIELD_THREAD ? THREAD
                                                               : 0);
    return (char)(op == SQLITE_INDEX_CONSTRAINT_EQ                                       ? AT
                  : op == SQLITE_INDEX_CONSTRAINT_GT || op == SQLITE_INDEX_CONSTRAINT_GE ? FROM
                  : op == SQLITE_INDEX_CONSTRAINT_LT || op == SQLITE_INDEX_CONSTRAINT_LE ? TO
                                                                                         : 0);
}

static int plan(G_GNUC_UNUSED sqlite3_vtab *base, sqlite3_index_info *info)
{
    sqlite3_str *bounds = sqlite3_str_new(NULL);
    int used = 0;

    for (int i = 0; i < info->nConstraint; i++)
        if (bound_of(&info->aConstraint[i])) {
            sqlite3_str_appendchar(bounds, 1, bound_of(&info->aConstraint[i]));
            info->aConstraintUsage[i].argvIndex = ++used;
        }
    info->idxStr = sqlite3_str_finish(bounds);
    info->needToFreeIdxStr = true;
    /* SQLite itself takes the order for lost if it has to loop over an IN. */
    info->orderByConsumed =
        info->nOrderBy == 1 && info->aOrderBy->iColumn == PPW_FIELD_TIME && !info->aOrderBy->desc;
    /* Never half: SQLite would split an OR into two scans and join them by row ids, which only
     * count the rows of one scan. */
    info->estimatedCost = SCAN_COST * (0.75 + 0.25 / (1 + used));
    info->estimatedRows = (int64_t)info->estimatedCost;
    return SQLITE_OK;
}

static int open_cursor(G_GNUC_UNUSED sqlite3_vtab *base, sqlite3_vtab_cursor **cursor)
{
    *cursor = g_malloc0(sizeof(struct cursor));
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *cursor)
{
    ppw_event_rows_close(((struct cursor *)cursor)->rows);
    g_free(cursor);
    return SQLITE_OK;
}

static int next(sqlite3_vtab_cursor *base)
{
    struct ppw_sql_scope *scope = ((struct event_table *)base->pVtab)->scope;
    struct cursor *cursor = (struct cursor *)base;

    cursor->row = ppw_event_rows_next(cursor->rows, &scope->failure);
    cursor->count++;
    return scope->failure ? SQLITE_ERROR : SQLITE_OK;
}

static int scan(sqlite3_vtab_cursor *base, G_GNUC_UNUSED int number, const char *bounds, int count,
                sqlite3_value **values)
{
    struct ppw_sql_scope *scope = ((struct event_table *)base->pVtab)->scope;
    ppw_reader *reader = scope->run->runs->reader;
    const struct ppw_records *records = ppw_reader_records_with_streams(reader);
    struct cursor *cursor = (struct cursor *)base;
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(uint32_t));
    const struct ppw_query *query = scope->query;
    int64_t from_ns = query->from_ns == PPW_ALL ? PPW_TIME_MIN : query->from_ns;
    int64_t to_ns = query->to_ns == PPW_ALL ? PPW_TIME_MAX : query->to_ns, node = PPW_ALL,
            thread = PPW_ALL;

    if (!records->summary.has_trace) {
        ppw_view_fail(&scope->failure, PPW_VIEW_ERROR_DATA,
                      "%s has no events; record it with ppwrun --trace", scope->run->runs->name);
        return SQLITE_ERROR;
    }
    for (int i = 0; i < count; i++) {
        int type = sqlite3_value_type(values[i]);
        int64_t value = CLAMP(sqlite3_value_int64(values[i]), -PPW_MAX_TIME_NS, PPW_MAX_TIME_NS);

        if (type != SQLITE_INTEGER && type != SQLITE_FLOAT)
            continue;
        node = bounds[i] == NODE ? value : node;
        thread = bounds[i] == THREAD ? value : thread;
        from_ns = bounds[i] == FROM || bounds[i] == AT ? MAX(from_ns, value) : from_ns;
        to_ns = bounds[i] == TO || bounds[i] == AT ? MIN(to_ns, value + 1) : to_ns;
    }
    for (uint32_t id = 0; from_ns < to_ns && id < records->location_count; id++) {
        const struct ppw_location *location = &records->locations[id];

        if ((node == PPW_ALL || node == location->node) &&
            (thread == PPW_ALL || thread == location->thread) &&
            (query->node == PPW_ALL || query->node == location->node) &&
            (query->thread == PPW_ALL || query->thread == location->thread))
            g_array_append_val(ids, id);
    }
    ppw_event_rows_close(cursor->rows);
    cursor->count = 0;
    cursor->rows = ppw_event_rows_open(reader, (uint32_t *)ids->data, ids->len, from_ns, to_ns);
    return next(base);
}

static int is_at_end(sqlite3_vtab_cursor *cursor)
{
    return !((struct cursor *)cursor)->row;
}

static int give_column(sqlite3_vtab_cursor *cursor, sqlite3_context *context, int column)
{
    return ppw_sql_give(context, ppw_event_row_cell(((struct cursor *)cursor)->row, column));
}

static int give_rowid(sqlite3_vtab_cursor *cursor, sqlite3_int64 *rowid)
{
    *rowid = ((struct cursor *)cursor)->count;
    return SQLITE_OK;
}

void ppw_sql_add_events(sqlite3 *db, struct ppw_sql_scope *scope)
{
    static const sqlite3_module module = {
        .xConnect = connect,
        .xBestIndex = plan,
        .xDisconnect = disconnect,
        .xOpen = open_cursor,
        .xClose = close_cursor,
        .xFilter = scan,
        .xNext = next,
        .xEof = is_at_end,
        .xColumn = give_column,
        .xRowid = give_rowid,
    };

    sqlite3_create_module(db, "events", &module, scope);
}
