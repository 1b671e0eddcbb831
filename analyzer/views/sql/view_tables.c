/* Each view as a virtual table. A view runs when a statement first names it, for only then are its
 * columns known. */
#include "analyzer/views/sql/virtual.h"

#include "viz/order.h"

struct view_table {
    sqlite3_vtab base;
    struct ppw_table *table;
    GArray *rows;
    GString *path;
};

struct cursor {
    sqlite3_vtab_cursor base;
    guint place;
};

char *ppw_sql_view_name(const struct ppw_view *view)
{
    return g_strdelimit(g_strconcat("view_", view->name, NULL), "-", '_');
}

static struct ppw_table *run_view(struct ppw_sql_scope *scope, const struct ppw_view *view)
{
    const struct ppw_input_revision *first = scope->input->revisions;
    struct ppw_input input = *scope->input;
    struct ppw_input_revision sides[2];

    if (view->input == PPW_INPUT_ONE_RUN) {
        input = (struct ppw_input){ scope->run, 1 };
    } else if (view->input == PPW_INPUT_TWO_SIDES && input.revision_count == 1 &&
               first->run_count == 2) {
        for (int i = 0; i < 2; i++)
            sides[i] = (struct ppw_input_revision){ first->runs[i].name, &first->runs[i], 1 };
        input = (struct ppw_input){ sides, 2 };
    }
    g_clear_error(&scope->failure);
    return ppw_view_run(view, &input, scope->query, NULL, NULL, &scope->failure);
}

static int disconnect(sqlite3_vtab *base)
{
    struct view_table *view = (struct view_table *)base;

    ppw_table_free(view->table);
    g_array_unref(view->rows);
    g_string_free(view->path, true);
    g_free(view);
    return SQLITE_OK;
}

static const struct ppw_view *view_named(const char *name)
{
    for (const struct ppw_view *view = ppw_views;; view++) {
        g_autofree char *own = ppw_sql_view_name(view);

        if (g_str_equal(own, name))
            return view;
    }
}

static int connect(sqlite3 *db, void *data, G_GNUC_UNUSED int count, const char *const *names,
                   sqlite3_vtab **base, G_GNUC_UNUSED char **message)
{
    struct ppw_sql_scope *scope = data;
    struct ppw_table *table = run_view(scope, view_named(names[0]));
    int code = table ? ppw_sql_declare(db, table) : SQLITE_ERROR;

    if (code != SQLITE_OK) {
        ppw_table_free(table);
        return code;
    }

    struct ppw_order *order = ppw_order_new(table, PPW_NO_COLUMN, true, NULL);
    struct view_table view = { .table = table,
                               .rows = ppw_order_list(order),
                               .path = g_string_new(NULL) };

    ppw_order_free(order);
    for (uint32_t i = 0; i < ppw_table_notice_count(table); i++)
        ppw_table_add_notice(scope->heading, ppw_table_notice(table, i)->id, "%s",
                             ppw_table_notice(table, i)->text);
    *base = g_memdup2(&view, sizeof view);
    return SQLITE_OK;
}

static int plan(sqlite3_vtab *base, sqlite3_index_info *info)
{
    info->estimatedRows = ((struct view_table *)base)->rows->len + 1;
    info->estimatedCost = (double)info->estimatedRows;
    return SQLITE_OK;
}

static int open_cursor(G_GNUC_UNUSED sqlite3_vtab *base, sqlite3_vtab_cursor **cursor)
{
    *cursor = g_malloc0(sizeof(struct cursor));
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *cursor)
{
    g_free(cursor);
    return SQLITE_OK;
}

static int rewind_cursor(sqlite3_vtab_cursor *cursor, G_GNUC_UNUSED int plan,
                         G_GNUC_UNUSED const char *text, G_GNUC_UNUSED int count,
                         G_GNUC_UNUSED sqlite3_value **values)
{
    ((struct cursor *)cursor)->place = 0;
    return SQLITE_OK;
}

static int next(sqlite3_vtab_cursor *cursor)
{
    ((struct cursor *)cursor)->place++;
    return SQLITE_OK;
}

static int is_at_end(sqlite3_vtab_cursor *cursor)
{
    return ((struct cursor *)cursor)->place >= ((struct view_table *)cursor->pVtab)->rows->len;
}

static int give_column(sqlite3_vtab_cursor *cursor, sqlite3_context *context, int column)
{
    struct view_table *view = (struct view_table *)cursor->pVtab;
    uint32_t row = g_array_index(view->rows, uint32_t, ((struct cursor *)cursor)->place);

    return ppw_sql_give(context, ppw_table_value(view->table, row, column, &view->path));
}

static int give_rowid(sqlite3_vtab_cursor *cursor, sqlite3_int64 *rowid)
{
    *rowid = ((struct cursor *)cursor)->place + 1;
    return SQLITE_OK;
}

void ppw_sql_add_views(sqlite3 *db, struct ppw_sql_scope *scope)
{
    static const sqlite3_module module = {
        .xConnect = connect,
        .xBestIndex = plan,
        .xDisconnect = disconnect,
        .xOpen = open_cursor,
        .xClose = close_cursor,
        .xFilter = rewind_cursor,
        .xNext = next,
        .xEof = is_at_end,
        .xColumn = give_column,
        .xRowid = give_rowid,
    };

    for (const struct ppw_view *view = ppw_views; view < ppw_views + ppw_view_count; view++) {
        g_autofree char *name = ppw_sql_view_name(view);

        sqlite3_create_module(db, name, &module, scope);
    }
}
