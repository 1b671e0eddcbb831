/* The tree model's interface. An iterator is a row's number. */
#include "analyzer/gui/table_model.h"

#define FIRST_ROWS 1000
#define MORE_ROWS 4000

struct _PpwTableModel {
    GObject parent;
    struct ppw_result *result;
    struct ppw_order *order;
    uint32_t told; /* top-level rows */
};

static void implement(GtkTreeModelIface *interface);

G_DEFINE_TYPE_WITH_CODE(PpwTableModel, ppw_table_model, G_TYPE_OBJECT,
                        G_IMPLEMENT_INTERFACE(GTK_TYPE_TREE_MODEL, implement))

PpwTableModel *ppw_table_model_new(struct ppw_result *result, struct ppw_order *order)
{
    PpwTableModel *model = g_object_new(ppw_table_model_get_type(), NULL);

    model->result = ppw_result_ref(result);
    model->order = order;
    model->told = MIN(FIRST_ROWS, ppw_order_child_count(order, PPW_NO_ROW));
    return model;
}

static void finalize(GObject *object)
{
    PpwTableModel *model = PPW_TABLE_MODEL(object);

    ppw_order_free(model->order);
    ppw_result_unref(model->result);
    G_OBJECT_CLASS(ppw_table_model_parent_class)->finalize(object);
}

static void ppw_table_model_class_init(PpwTableModelClass *class)
{
    G_OBJECT_CLASS(class)->finalize = finalize;
}

static void ppw_table_model_init(G_GNUC_UNUSED PpwTableModel *model)
{
}

struct ppw_result *ppw_table_model_result(PpwTableModel *model)
{
    return model->result;
}

const struct ppw_order *ppw_table_model_order(PpwTableModel *model)
{
    return model->order;
}

uint32_t ppw_table_model_row(const GtkTreeIter *iter)
{
    return iter ? GPOINTER_TO_UINT(iter->user_data) : PPW_NO_ROW;
}

/* GTK calls these for every row, so they do without a checked cast. */
static const struct ppw_order *order_of(GtkTreeModel *model)
{
    return ((PpwTableModel *)model)->order;
}

static uint32_t parent_of(GtkTreeModel *model, uint32_t row)
{
    return ppw_table_row(((PpwTableModel *)model)->result->table, row)->parent;
}

static gboolean point_at(GtkTreeIter *iter, uint32_t row)
{
    *iter = (GtkTreeIter){ .stamp = row != PPW_NO_ROW, .user_data = GUINT_TO_POINTER(row) };
    return row != PPW_NO_ROW;
}

static uint32_t child_of(GtkTreeModel *model, uint32_t parent, uint32_t nth)
{
    return parent == PPW_NO_ROW && nth >= ((PpwTableModel *)model)->told
               ? PPW_NO_ROW
               : ppw_order_child(order_of(model), parent, nth);
}

static void tell_of(PpwTableModel *model, uint32_t count)
{
    while (model->told < MIN(count, ppw_order_child_count(model->order, PPW_NO_ROW))) {
        g_autoptr(GtkTreePath) path = gtk_tree_path_new_from_indices((int)model->told, -1);
        uint32_t row = ppw_order_child(model->order, PPW_NO_ROW, model->told++);
        GtkTreeIter iter;

        point_at(&iter, row);
        gtk_tree_model_row_inserted((GtkTreeModel *)model, path, &iter);
        if (ppw_order_child_count(model->order, row))
            gtk_tree_model_row_has_child_toggled((GtkTreeModel *)model, path, &iter);
    }
}

/* The place of the top-level row that `row` lies under, or PPW_NO_ROW if it is left out. */
static uint32_t top_position(PpwTableModel *model, uint32_t row)
{
    if (row == PPW_NO_ROW || ppw_order_position(model->order, row) == PPW_NO_ROW)
        return PPW_NO_ROW;
    while (parent_of((GtkTreeModel *)model, row) != PPW_NO_ROW)
        row = parent_of((GtkTreeModel *)model, row);
    return ppw_order_position(model->order, row);
}

void ppw_table_model_grow(PpwTableModel *model)
{
    tell_of(model, model->told + MORE_ROWS);
}

void ppw_table_model_grow_fully(PpwTableModel *model)
{
    tell_of(model, UINT32_MAX);
}

void ppw_table_model_grow_to(PpwTableModel *model, uint32_t row)
{
    uint32_t position = top_position(model, row);

    if (position != PPW_NO_ROW && position >= model->told)
        tell_of(model, position + FIRST_ROWS);
}

GtkTreePath *ppw_table_model_path(PpwTableModel *model, uint32_t row)
{
    if (top_position(model, row) >= model->told)
        return NULL;
    uint32_t length = ppw_table_row(model->result->table, row)->depth + 1;
    int *indices = g_new(int, length);

    for (uint32_t i = length; i--; row = parent_of((GtkTreeModel *)model, row))
        indices[i] = (int)ppw_order_position(model->order, row);
    GtkTreePath *path = gtk_tree_path_new_from_indicesv(indices, length);

    g_free(indices);
    return path;
}

static GtkTreeModelFlags get_flags(G_GNUC_UNUSED GtkTreeModel *model)
{
    return GTK_TREE_MODEL_ITERS_PERSIST;
}

static int get_n_columns(G_GNUC_UNUSED GtkTreeModel *model)
{
    return 0;
}

static gboolean get_iter(GtkTreeModel *model, GtkTreeIter *iter, GtkTreePath *path)
{
    int depth;
    const int *indices = gtk_tree_path_get_indices_with_depth(path, &depth);
    uint32_t row = PPW_NO_ROW;

    for (int i = 0; i < depth; i++)
        if ((row = child_of(model, row, indices[i])) == PPW_NO_ROW)
            break;
    return point_at(iter, row);
}

static GtkTreePath *get_path(GtkTreeModel *model, GtkTreeIter *iter)
{
    return ppw_table_model_path((PpwTableModel *)model, ppw_table_model_row(iter));
}

static gboolean iter_next(GtkTreeModel *model, GtkTreeIter *iter)
{
    uint32_t row = ppw_table_model_row(iter), position = ppw_order_position(order_of(model), row);

    return point_at(iter, child_of(model, parent_of(model, row), position + 1));
}

static gboolean iter_nth_child(GtkTreeModel *model, GtkTreeIter *iter, GtkTreeIter *parent, int nth)
{
    return point_at(iter, child_of(model, ppw_table_model_row(parent), nth));
}

static gboolean iter_children(GtkTreeModel *model, GtkTreeIter *iter, GtkTreeIter *parent)
{
    return iter_nth_child(model, iter, parent, 0);
}

static int iter_n_children(GtkTreeModel *model, GtkTreeIter *iter)
{
    return (int)(iter ? ppw_order_child_count(order_of(model), ppw_table_model_row(iter))
                      : ((PpwTableModel *)model)->told);
}

static gboolean iter_has_child(GtkTreeModel *model, GtkTreeIter *iter)
{
    return iter_n_children(model, iter) > 0;
}

static gboolean iter_parent(GtkTreeModel *model, GtkTreeIter *iter, GtkTreeIter *child)
{
    return point_at(iter, parent_of(model, ppw_table_model_row(child)));
}

static void implement(GtkTreeModelIface *interface)
{
    interface->get_flags = get_flags;
    interface->get_n_columns = get_n_columns;
    interface->get_iter = get_iter;
    interface->get_path = get_path;
    interface->iter_next = iter_next;
    interface->iter_children = iter_children;
    interface->iter_has_child = iter_has_child;
    interface->iter_n_children = iter_n_children;
    interface->iter_nth_child = iter_nth_child;
    interface->iter_parent = iter_parent;
}
