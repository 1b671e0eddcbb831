/* Sizes columns and fills cells. Fixed-height mode needs every width before it sees a row. */
#include "analyzer/gui/table_columns.h"

#include "analyzer/gui/table_model.h"
#include "viz/cell_text.h"

#include <math.h>

#define COLUMN_KEY "ppw-column"
#define WIDTH_KEY "ppw-first-width"
#define CELL_PADDING 6
#define SORT_ARROW_WIDTH 16
#define TREE_INDENT_WIDTH 40  /* in the first column */
#define MAX_SHOWN_COLUMNS 120 /* of a name, before the cell shortens it further */
#define MAX_TOOLTIP_COLUMNS 1500
#define SAMPLED_ROWS 2000
/* When a column comes or goes, GTK tells screen readers about each of its cells. */
#define MAX_REFITTED_ROWS 2000

uint32_t ppw_table_column_of(GtkTreeViewColumn *column)
{
    return GPOINTER_TO_UINT(g_object_get_data(G_OBJECT(column), COLUMN_KEY));
}

static bool is_numeric(enum ppw_type type)
{
    return type == PPW_TYPE_COUNT || type == PPW_TYPE_DURATION || type == PPW_TYPE_RATIO ||
           type == PPW_TYPE_NUMBER;
}

static const struct ppw_table *table_of(GtkTreeModel *model)
{
    return ppw_table_model_result(PPW_TABLE_MODEL(model))->table;
}

static char *cell_text(const struct ppw_table *table, uint32_t row, uint32_t column, unsigned limit)
{
    const struct ppw_cell *cell = ppw_table_cell(table, row, column);
    GString *text = g_string_new("");

    if (cell->type == PPW_TYPE_TEXT)
        ppw_format_name(text, cell->text, limit);
    else if (cell->type != PPW_TYPE_NULL || ppw_table_column(table, column)->type != PPW_TYPE_TEXT)
        ppw_format_table_cell(text, table, row, column);
    return g_string_free(text, FALSE);
}

static void fill_cell(GtkTreeViewColumn *column, GtkCellRenderer *renderer, GtkTreeModel *model,
                      GtkTreeIter *iter, void *index)
{
    const struct ppw_table *table = table_of(model);
    uint32_t row = ppw_table_model_row(iter);
    unsigned limit = GPOINTER_TO_UINT(index) ? MAX_TOOLTIP_COLUMNS : MAX_SHOWN_COLUMNS;
    g_autofree char *text = cell_text(table, row, ppw_table_column_of(column), limit);

    g_object_set(renderer, "text", text, "style",
                 ppw_table_row(table, row)->detail ? PANGO_STYLE_ITALIC : PANGO_STYLE_NORMAL, NULL);
}

static int text_width(GtkTreeView *view, const char *text, PangoWeight weight)
{
    g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(GTK_WIDGET(view), text);
    g_autoptr(PangoAttrList) attributes = pango_attr_list_new();
    int width;

    pango_attr_list_insert(attributes, pango_attr_weight_new(weight));
    pango_layout_set_attributes(layout, attributes);
    pango_layout_get_pixel_size(layout, &width, NULL);
    return width + 2 * CELL_PADDING + 6;
}

/* The width of the longest text among the first rows and those with the extreme values. */
static int content_width(GtkTreeView *view, const struct ppw_table *table, uint32_t column)
{
    g_autofree char *longest = g_strdup("");
    double low = 0, high = 0;

    for (uint32_t row = 0; row < ppw_table_row_count(table); row++) {
        double value = ppw_cell_number(ppw_table_cell(table, row, column));

        if (row >= SAMPLED_ROWS && !(value < low || value > high))
            continue;
        char *text = cell_text(table, row, column, MAX_SHOWN_COLUMNS);

        low = fmin(low, value);
        high = fmax(high, value);
        if (ppw_text_width(text) > ppw_text_width(longest)) {
            g_free(longest);
            longest = text;
        } else {
            g_free(text);
        }
    }
    return text_width(view, longest, PANGO_WEIGHT_NORMAL) + 4;
}

static void add_column(GtkTreeView *view, const struct ppw_table *table, uint32_t index)
{
    const struct ppw_column *described = ppw_table_column(table, index);
    bool numeric = is_numeric(described->type);
    GtkCellRenderer *renderer = gtk_cell_renderer_text_new();
    GtkTreeViewColumn *column = gtk_tree_view_column_new();
    int most = text_width(view, "a_fairly_long_name.cc:1234", PANGO_WEIGHT_NORMAL);
    int content = content_width(view, table, index) + (index ? 0 : TREE_INDENT_WIDTH);
    int title = text_width(view, described->title, PANGO_WEIGHT_BOLD);

    g_object_set(renderer, "xpad", CELL_PADDING, "xalign", numeric ? 1.0 : 0.0, "ellipsize",
                 numeric ? PANGO_ELLIPSIZE_END : PANGO_ELLIPSIZE_MIDDLE, NULL);
    /* Spare room goes to text that may be cut short. In a list of keys, that is the values. */
    bool lists_keys =
        ppw_table_column(table, ppw_table_column_count(table) - 1)->type == PPW_TYPE_NULL;
    bool grows = lists_keys ? index > 0 : !numeric && (index == 0 || content > most);

    g_object_set(
        column, "title", described->title, "sizing", GTK_TREE_VIEW_COLUMN_FIXED, "fixed-width",
        MAX(numeric ? content : MIN(content, most), title + SORT_ARROW_WIDTH), "expand", grows,
        "alignment", numeric ? 1.0 : 0.0, "resizable", TRUE, "clickable", TRUE, NULL);
    g_object_set_data(G_OBJECT(column), COLUMN_KEY, GUINT_TO_POINTER(index));
    g_object_set_data(G_OBJECT(column), WIDTH_KEY,
                      GINT_TO_POINTER(gtk_tree_view_column_get_fixed_width(column)));
    gtk_tree_view_column_pack_start(column, renderer, TRUE);
    gtk_tree_view_column_set_cell_data_func(column, renderer, fill_cell, GUINT_TO_POINTER(index),
                                            NULL);
    gtk_tree_view_append_column(view, column);
}

static int first_width(GtkTreeViewColumn *column)
{
    return GPOINTER_TO_INT(g_object_get_data(G_OBJECT(column), WIDTH_KEY));
}

/* Minor columns give way, from the right, before the others would have to be scrolled to. */
static void fit_columns(GtkTreeView *view, const struct ppw_table *table)
{
    g_autoptr(GList) columns = gtk_tree_view_get_columns(view);
    int excess = -gtk_widget_get_allocated_width(GTK_WIDGET(view));
    bool changed = false;

    for (const GList *link = columns; link; link = link->next)
        excess += first_width(link->data);
    for (const GList *link = g_list_last(columns); link; link = link->prev) {
        bool yields = excess > 0 && ppw_table_is_minor(table, ppw_table_column_of(link->data)) &&
                      !gtk_tree_view_column_get_sort_indicator(link->data);

        changed |= yields == (bool)gtk_tree_view_column_get_visible(link->data);
        gtk_tree_view_column_set_visible(link->data, !yields);
        excess -= yields ? first_width(link->data) : 0;
    }
    if (changed)
        gtk_tree_view_columns_autosize(view); /* shares out the spare room again */
}

static gboolean refit(void *view)
{
    GtkTreeModel *model = gtk_tree_view_get_model(view);

    if (model && gtk_tree_model_iter_n_children(model, NULL) <= MAX_REFITTED_ROWS)
        fit_columns(view, table_of(model));
    return G_SOURCE_REMOVE;
}

/* Sizes must not change while they are being allocated. */
static void refit_soon(GtkTreeView *view)
{
    g_idle_add(refit, view);
}

void ppw_table_columns_set(GtkTreeView *view, const struct ppw_table *table)
{
    while (gtk_tree_view_get_n_columns(view))
        gtk_tree_view_remove_column(view, gtk_tree_view_get_column(view, 0));
    for (uint32_t index = 0; table && index < ppw_table_column_count(table); index++)
        if (!ppw_table_column(table, index)->hidden)
            add_column(view, table, index);
    if (gtk_widget_get_allocated_width(GTK_WIDGET(view)) > 1)
        fit_columns(view, table);
}

static gboolean explain_cell(GtkTreeView *view, int x, int y, gboolean by_keyboard,
                             GtkTooltip *tooltip)
{
    g_autoptr(GtkTreePath) path = NULL;
    GtkTreeViewColumn *column = gtk_tree_view_get_column(view, 0);
    GtkTreeModel *model;
    GtkTreeIter iter;

    if (!gtk_tree_view_get_tooltip_context(view, &x, &y, by_keyboard, &model, &path, &iter) ||
        (!by_keyboard && !gtk_tree_view_get_path_at_pos(view, x, y, NULL, &column, NULL, NULL)))
        return FALSE;
    uint32_t row = ppw_table_model_row(&iter), index = ppw_table_column_of(column);
    const struct ppw_cell *cell = ppw_table_cell(table_of(model), row, index);
    g_autofree char *text = cell_text(table_of(model), row, index, MAX_TOOLTIP_COLUMNS);

    if (cell->marks & PPW_MARK_ESTIMATED)
        gtk_tooltip_set_text(tooltip, "Estimated from samples");
    else if (cell->marks & PPW_MARK_LOWER_BOUND)
        gtk_tooltip_set_text(tooltip, "A lower bound: not every call was recorded");
    else if (*text && !is_numeric(ppw_table_column(table_of(model), index)->type))
        gtk_tooltip_set_text(tooltip, text);
    else
        return FALSE;
    gtk_tree_view_set_tooltip_cell(view, tooltip, path, column, NULL);
    return TRUE;
}

void ppw_table_columns_init(GtkTreeView *view)
{
    g_signal_connect(view, "size-allocate", G_CALLBACK(refit_soon), NULL);
    gtk_widget_set_has_tooltip(GTK_WIDGET(view), TRUE);
    g_signal_connect(view, "query-tooltip", G_CALLBACK(explain_cell), NULL);
}
