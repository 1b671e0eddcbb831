/* Sizes columns and fills cells. Fixed-height mode needs every width before it sees a row. */
#include "analyzer/gui/table_columns.h"

#include "analyzer/gui/table_model.h"
#include "viz/cell_text.h"

#include <math.h>
#include <string.h>

#define COLUMN_KEY "ppw-column"
#define CELL_PADDING 6
#define SORT_ARROW_WIDTH 16
#define LEVEL_WIDTH 18
#define MAX_SHOWN_COLUMNS 120 /* of a name, before the cell shortens it further */
#define MAX_TOOLTIP_COLUMNS 1500
#define SAMPLED_ROWS 2000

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

static int text_width(GtkTreeView *view, const char *text)
{
    g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(GTK_WIDGET(view), text);
    int width;

    pango_layout_get_pixel_size(layout, &width, NULL);
    return width + 2 * CELL_PADDING + 6;
}

/* The width of the longest text among the first rows and those with the extreme values, with room
 * for any mark that the column holds. */
static int content_width(GtkTreeView *view, const struct ppw_table *table, uint32_t column)
{
    g_autoptr(GString) text = g_string_new("");
    uint32_t longest = PPW_NO_ROW;
    unsigned most_letters = 0, marks = 0;
    double low = 0, high = 0;

    for (uint32_t row = 0; row < ppw_table_row_count(table); row++) {
        const struct ppw_cell *cell = ppw_table_cell(table, row, column);
        double value = ppw_cell_number(cell);

        marks |= cell->marks;
        if (row >= SAMPLED_ROWS && !(value < low || value > high))
            continue;
        g_autofree char *shown = cell_text(table, row, column, MAX_SHOWN_COLUMNS);
        unsigned letters = ppw_text_width(shown + (cell->marks ? strspn(shown, "~>=") : 0));

        low = fmin(low, value);
        high = fmax(high, value);
        if (letters > most_letters) {
            most_letters = letters;
            longest = row;
        }
    }
    if (longest == PPW_NO_ROW)
        return 0;
    struct ppw_cell widest = *ppw_table_cell(table, longest, column);

    widest.marks = marks & PPW_MARK_LOWER_BOUND ? PPW_MARK_LOWER_BOUND : marks;
    if (marks)
        ppw_format_cell(text, &widest);
    g_autofree char *plain = cell_text(table, longest, column, MAX_SHOWN_COLUMNS);

    return text_width(view, marks ? text->str : plain) + 4;
}

static int indent_width(const struct ppw_table *table)
{
    uint32_t depth = 0;

    for (uint32_t row = 0; row < ppw_table_row_count(table) && depth < PPW_UNFOLDED_LEVELS; row++)
        depth = MAX(depth, ppw_table_row(table, row)->depth);
    return LEVEL_WIDTH * (int)(depth + 1);
}

/* Returns whether it takes spare room. */
static bool add_column(GtkTreeView *view, const struct ppw_table *table, uint32_t index)
{
    const struct ppw_column *described = ppw_table_column(table, index);
    bool numeric = is_numeric(described->type), first = gtk_tree_view_get_n_columns(view) == 0;
    GtkCellRenderer *renderer = gtk_cell_renderer_text_new();
    GtkTreeViewColumn *column = gtk_tree_view_column_new();
    int most = text_width(view, first ? "the_name_of_a_function_that_is_long"
                                      : "a_long_file_name.cc:1234");
    int content = content_width(view, table, index);
    int width = (numeric ? content : MIN(content, most)) + (first ? indent_width(table) : 0);
    int title = text_width(view, described->title) + SORT_ARROW_WIDTH;
    /* Spare room goes to text that may be cut short. In a list of keys, that is the values. */
    bool lists_keys =
        ppw_table_column(table, ppw_table_column_count(table) - 1)->type == PPW_TYPE_NULL;
    bool grows = lists_keys ? !first : !numeric && (first || content > most);

    g_object_set(renderer, "xpad", CELL_PADDING, "xalign", numeric ? 1.0 : 0.0, "ellipsize",
                 numeric ? PANGO_ELLIPSIZE_END : PANGO_ELLIPSIZE_MIDDLE, NULL);
    g_object_set(column, "title", described->title, "sizing", GTK_TREE_VIEW_COLUMN_FIXED,
                 "fixed-width", MAX(width, title), "expand", grows, "alignment",
                 numeric ? 1.0 : 0.0, "resizable", TRUE, "clickable", TRUE, NULL);
    g_object_set_data(G_OBJECT(column), COLUMN_KEY, GUINT_TO_POINTER(index));
    gtk_tree_view_column_pack_start(column, renderer, TRUE);
    gtk_tree_view_column_set_cell_data_func(column, renderer, fill_cell, GUINT_TO_POINTER(index),
                                            NULL);
    gtk_tree_view_append_column(view, column);
    return grows;
}

void ppw_table_columns_set(GtkTreeView *view, const struct ppw_table *table)
{
    bool has_growth = false;

    while (gtk_tree_view_get_n_columns(view))
        gtk_tree_view_remove_column(view, gtk_tree_view_get_column(view, 0));
    /* Minor columns come last, where a narrow window has to scroll for them. */
    for (int minor = 0; table && minor <= 1; minor++)
        for (uint32_t index = 0; index < ppw_table_column_count(table); index++)
            if (!ppw_table_column(table, index)->hidden &&
                ppw_table_is_minor(table, index) == minor)
                has_growth |= add_column(view, table, index);
    /* Or the last column would take all spare room, and its numbers stand far from the rest. */
    for (unsigned i = 0; !has_growth && i < gtk_tree_view_get_n_columns(view); i++)
        gtk_tree_view_column_set_expand(gtk_tree_view_get_column(view, (int)i), TRUE);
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

void ppw_table_columns_add_tooltips(GtkTreeView *view)
{
    gtk_widget_set_has_tooltip(GTK_WIDGET(view), TRUE);
    g_signal_connect(view, "query-tooltip", G_CALLBACK(explain_cell), NULL);
}
