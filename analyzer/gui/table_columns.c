/* Sizes columns and fills cells. Fixed-height mode needs every width before it sees a row. */
#include "analyzer/gui/table_columns.h"

#include "analyzer/gui/bar_cell.h"
#include "analyzer/gui/widgets.h"
#include "viz/cell_text.h"

#include <math.h>
#include <string.h>

#define COLUMN_KEY "ppw-column"
#define EXTENTS_KEY "ppw-extents"
#define CELL_PADDING 6
#define SORT_ARROW_WIDTH 16
#define LEVEL_WIDTH 18
#define BAR_ROOM 30
#define PROSE_WIDTH 220
#define LETTER_WIDTH 7
#define LEAST_SHOWN_COLUMNS 32
#define MAX_SHOWN_COLUMNS 120 /* of a name, before the cell shortens it further */
#define MAX_TOOLTIP_COLUMNS 1500
#define SAMPLED_ROWS 200

struct extent {
    double low, high;
    uint32_t lowest, highest; /* their rows */
    unsigned marks;
};

struct ppw_extents {
    uint32_t depth, class_column, mark_column, metric;
    struct extent columns[];
};

struct ppw_extents *ppw_extents_new(const struct ppw_table *table)
{
    uint32_t columns = ppw_table_column_count(table), rows = ppw_table_row_count(table);
    struct ppw_extents *extents = g_malloc0(sizeof *extents + columns * sizeof *extents->columns);

    extents->class_column = ppw_table_find_column(table, "class");
    extents->mark_column = ppw_table_find_column(table, "mark");
    extents->metric = PPW_NO_COLUMN;
    for (uint32_t row = 0; row < rows; row++) {
        extents->depth = MAX(extents->depth, ppw_table_row(table, row)->depth);
        for (uint32_t column = 0; column < columns; column++) {
            const struct ppw_cell *cell = ppw_table_cell(table, row, column);
            struct extent *extent = &extents->columns[column];
            double value = ppw_cell_number(cell);

            extent->marks |= cell->marks;
            if (value < extent->low) {
                extent->low = value;
                extent->lowest = row;
            } else if (value > extent->high) {
                extent->high = value;
                extent->highest = row;
            }
        }
    }
    return extents;
}

static struct ppw_extents *extents_of(GtkTreeView *view)
{
    return g_object_get_data(G_OBJECT(view), EXTENTS_KEY);
}

void ppw_table_columns_set_extents(GtkTreeView *view, struct ppw_extents *extents)
{
    g_object_set_data_full(G_OBJECT(view), EXTENTS_KEY, extents, g_free);
}

void ppw_table_columns_set_metric(GtkTreeView *view, uint32_t column)
{
    extents_of(view)->metric = column;
    gtk_widget_queue_draw(GTK_WIDGET(view));
}

uint32_t ppw_table_column_of(GtkTreeViewColumn *column)
{
    return GPOINTER_TO_UINT(g_object_get_data(G_OBJECT(column), COLUMN_KEY));
}

static bool is_numeric(enum ppw_type type)
{
    return type == PPW_TYPE_COUNT || type == PPW_TYPE_DURATION || type == PPW_TYPE_RATIO ||
           type == PPW_TYPE_NUMBER;
}

bool ppw_is_metric(const struct ppw_column *column)
{
    static const char *const labels[] = { "node",    "thread", "from",  "from_last", "to",
                                          "to_last", "line",   "depth", NULL };

    return is_numeric(column->type) && !g_strv_contains(labels, column->id);
}

static const struct ppw_table *table_of(GtkTreeModel *model)
{
    return ppw_table_model_result(PPW_TABLE_MODEL(model))->table;
}

static char *cell_text(const struct ppw_table *table, uint32_t row, uint32_t column, unsigned limit)
{
    const struct ppw_cell *cell = ppw_table_cell(table, row, column);
    GString *text = g_string_new("");

    if (cell->type == PPW_TYPE_TEXT && ppw_table_is_prose(table, column))
        ppw_format_text(text, cell->text);
    else if (cell->type == PPW_TYPE_TEXT)
        ppw_format_name(text, cell->text, limit);
    else if (cell->type != PPW_TYPE_NULL || ppw_table_column(table, column)->type != PPW_TYPE_TEXT)
        ppw_format_table_cell(text, table, row, column);
    return g_string_free(text, FALSE);
}

/* The row's place in ppw_class_names, or -1. */
static int class_of(const struct ppw_table *table, const struct ppw_extents *extents, uint32_t row)
{
    const struct ppw_cell *cell = extents->class_column == PPW_NO_COLUMN
                                      ? NULL
                                      : ppw_table_cell(table, row, extents->class_column);

    for (int class = 0; cell && cell->type == PPW_TYPE_TEXT && class < PPW_CLASS_COUNT; class ++)
        if (g_str_equal(cell->text, ppw_class_names[class]))
            return class;
    return -1;
}

static void decorate(GtkCellRenderer *renderer, const struct ppw_table *table,
                     const struct ppw_extents *extents, uint32_t row, uint32_t column)
{
    const struct extent *extent = &extents->columns[column];
    double value = ppw_cell_number(ppw_table_cell(table, row, column));
    int class = class_of(table, extents, row);
    ppw_ink ink = class < 0 ? ppw_ink_series(0) : ppw_ink_class(class);
    bool has_bar = column == extents->metric && fabs(value) > 0;

    if (extent->low < 0)
        ink = ppw_ink_ramp(PPW_RAMP_DIVERGING, value > 0);
    ppw_bar_cell_set(renderer, ink, has_bar ? fabs(value) / fmax(extent->high, -extent->low) : 0,
                     class >= 0 && g_str_equal(ppw_table_column(table, column)->id, "name"));
}

/* Rows of a diff: blue for a line that came, red for one that went. */
static void tint_edit(GtkCellRenderer *renderer, const struct ppw_table *table,
                      const struct ppw_extents *extents, uint32_t row)
{
    static const GdkRGBA added = { 0.2, 0.55, 0.9, 0.2 }, removed = { 0.9, 0.3, 0.2, 0.2 };

    if (extents->mark_column == PPW_NO_COLUMN)
        return;
    const struct ppw_cell *cell = ppw_table_cell(table, row, extents->mark_column);
    const char *mark = cell->type == PPW_TYPE_TEXT ? cell->text : "";

    g_object_set(renderer, "cell-background-rgba",
                 *mark == '+'   ? &added
                 : *mark == '-' ? &removed
                                : NULL,
                 NULL);
}

/* A C++ name gives up its arguments to fit, where the cell alone would cut out its middle. */
static unsigned letters_for(GtkTreeViewColumn *column, const struct ppw_table *table, uint32_t row)
{
    const struct ppw_cell *cell = ppw_table_cell(table, row, ppw_table_column_of(column));
    int room = gtk_tree_view_column_get_width(column) -
               LEVEL_WIDTH * (int)(ppw_table_row(table, row)->depth + 2);

    return cell->type == PPW_TYPE_TEXT && strpbrk(cell->text, "<(")
               ? MAX(room / LETTER_WIDTH, LEAST_SHOWN_COLUMNS)
               : MAX_SHOWN_COLUMNS;
}

static void fill_cell(GtkTreeViewColumn *column, GtkCellRenderer *renderer, GtkTreeModel *model,
                      GtkTreeIter *iter, void *view)
{
    const struct ppw_table *table = table_of(model);
    uint32_t row = ppw_table_model_row(iter), index = ppw_table_column_of(column);
    bool is_name = g_str_equal(ppw_table_column(table, index)->id, "name");
    g_autofree char *text = cell_text(
        table, row, index, is_name ? letters_for(column, table, row) : MAX_TOOLTIP_COLUMNS);

    g_object_set(renderer, "text", text, "style",
                 ppw_table_row(table, row)->detail ? PANGO_STYLE_ITALIC : PANGO_STYLE_NORMAL, NULL);
    decorate(renderer, table, extents_of(view), row, index);
    tint_edit(renderer, table, extents_of(view), row);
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
static int content_width(GtkTreeView *view, PpwTableModel *model, uint32_t column)
{
    const struct ppw_table *table = ppw_table_model_result(model)->table;
    const struct extent *extent = &extents_of(view)->columns[column];
    uint32_t count = ppw_table_row_count(table), rows[2 * SAMPLED_ROWS + 2], sampled = 0;
    g_autofree char *longest = g_strdup("");

    for (uint32_t row = 0; row < MIN(count, SAMPLED_ROWS); row++) {
        rows[sampled++] = row;
        rows[sampled] = ppw_order_child(ppw_table_model_order(model), PPW_NO_ROW, row);
        sampled += count > SAMPLED_ROWS && rows[sampled] != PPW_NO_ROW;
    }
    rows[sampled++] = extent->lowest;
    rows[sampled++] = extent->highest;
    for (unsigned i = 0, most_letters = 0; count && i < sampled; i++) {
        g_autofree char *shown = cell_text(table, rows[i], column, MAX_SHOWN_COLUMNS);
        const char *plain = shown + (extent->marks ? strspn(shown, "~>=") : 0);

        if (ppw_text_width(plain) > most_letters) {
            most_letters = ppw_text_width(plain);
            g_free(longest);
            longest = g_strconcat(extent->marks & PPW_MARK_LOWER_BOUND ? ">="
                                  : extent->marks                      ? "~"
                                                                       : "",
                                  plain, NULL);
        }
    }
    return text_width(view, longest) + 4;
}

static gboolean rewrap(void *data)
{
    GtkTreeViewColumn *column = data;
    GtkTreeView *view = GTK_TREE_VIEW(gtk_tree_view_column_get_tree_view(column));
    g_autoptr(GList) cells = gtk_cell_layout_get_cells(GTK_CELL_LAYOUT(column));

    if (!view)
        return G_SOURCE_REMOVE;
    int indent = column == gtk_tree_view_get_expander_column(view)
                     ? LEVEL_WIDTH * (int)(MIN(extents_of(view)->depth, PPW_UNFOLDED_LEVELS) + 1)
                     : 0;
    int room = gtk_tree_view_column_get_width(column) - indent - 2 * CELL_PADDING - 4;
    int width = MAX(room, PROSE_WIDTH / 4), before;

    /* GTK announces a column's width at every layout, also at the one that is asked for here. */
    g_object_get(cells->data, "wrap-width", &before, NULL);
    if (width == before)
        return G_SOURCE_REMOVE;
    g_object_set(cells->data, "wrap-width", width, NULL);
    gtk_tree_view_column_queue_resize(column);
    return G_SOURCE_REMOVE;
}

/* Rows cannot change their height while GTK hands out the widths. */
static void rewrap_soon(GtkTreeViewColumn *column)
{
    g_idle_add_full(G_PRIORITY_HIGH_IDLE, rewrap, g_object_ref(column), g_object_unref);
}

static double letters_in(const struct ppw_table *table, uint32_t column)
{
    double letters = 1;

    for (uint32_t row = 0; row < MIN(ppw_table_row_count(table), SAMPLED_ROWS); row++) {
        const struct ppw_cell *cell = ppw_table_cell(table, row, column);

        letters += cell->type == PPW_TYPE_TEXT ? (double)strlen(cell->text) : 0;
    }
    return letters;
}

/* The column with the most to say is the widest, which keeps rows low. */
static int prose_width(const struct ppw_table *table, uint32_t column)
{
    double letters = 0, columns = 0;

    for (uint32_t other = 0; other < ppw_table_column_count(table); other++)
        if (ppw_table_is_prose(table, other)) {
            letters += letters_in(table, other);
            columns++;
        }
    return (int)(PROSE_WIDTH * (0.2 + 0.8 * columns * letters_in(table, column) / letters));
}

static void make_prose(GtkTreeViewColumn *column, GtkCellRenderer *renderer, int width)
{
    g_object_set(renderer, "ellipsize", PANGO_ELLIPSIZE_NONE, "wrap-mode", PANGO_WRAP_WORD_CHAR,
                 "wrap-width", width, NULL);
    g_object_set(column, "fixed-width", width, "expand", TRUE, NULL);
    g_signal_connect(column, "notify::width", G_CALLBACK(rewrap_soon), NULL);
}

static void add_column(GtkTreeView *view, PpwTableModel *model, uint32_t index, bool has_prose,
                       bool has_code)
{
    const struct ppw_table *table = ppw_table_model_result(model)->table;
    const struct ppw_extents *extents = extents_of(view);
    const struct ppw_column *described = ppw_table_column(table, index);
    bool numeric = is_numeric(described->type), first = gtk_tree_view_get_n_columns(view) == 0;
    bool is_name = g_str_equal(described->id, "name");
    GtkCellRenderer *renderer = g_object_new(ppw_bar_cell_get_type(), NULL);
    GtkTreeViewColumn *column = gtk_tree_view_column_new();
    int most = text_width(view, first ? "the_name_of_a_function_that_is_long"
                                      : "a_long_file_name.cc:1234");
    int content = content_width(view, model, index);
    int width = numeric ? content : MIN(content, most);
    int title = text_width(view, described->title) + SORT_ARROW_WIDTH;
    /* Spare room goes to text that may be cut short. In a list of keys, that is the values. */
    bool lists_keys =
        ppw_table_column(table, ppw_table_column_count(table) - 1)->type == PPW_TYPE_NULL;
    bool grows = lists_keys ? !first
                 : has_code ? ppw_table_is_code(table, index)
                            : !numeric && !has_prose && (first || content > most);

    if (ppw_table_is_code(table, index))
        width = 2 * most;
    width += first && extents->depth
                 ? LEVEL_WIDTH * (int)(MIN(extents->depth, PPW_UNFOLDED_LEVELS) + 1)
                 : 0;
    width += is_name && extents->class_column != PPW_NO_COLUMN ? PPW_DOT_WIDTH : 0;
    width += index == ppw_table_rank_column(table) ? BAR_ROOM : 0;
    g_object_set(renderer, "xpad", CELL_PADDING, "xalign", numeric ? 1.0 : 0.0, "ellipsize",
                 numeric ? PANGO_ELLIPSIZE_END : PANGO_ELLIPSIZE_MIDDLE, NULL);
    if (has_prose)
        g_object_set(renderer, "yalign", 0.0, "ypad", 4, NULL);
    g_object_set(column, "title", described->title, "sizing", GTK_TREE_VIEW_COLUMN_FIXED,
                 "fixed-width", MAX(width, title), "expand", grows, "alignment",
                 numeric ? 1.0 : 0.0, "resizable", TRUE, "clickable", TRUE, NULL);
    /* A title may come from a counter's name, where an underscore marks no mnemonic. */
    gtk_tree_view_column_set_widget(column, ppw_label_new(described->title, NULL));
    if (ppw_table_is_prose(table, index))
        make_prose(column, renderer, prose_width(table, index));
    if (ppw_table_is_code(table, index))
        g_object_set(renderer, "family", "monospace", "ellipsize", PANGO_ELLIPSIZE_END, NULL);
    g_object_set_data(G_OBJECT(column), COLUMN_KEY, GUINT_TO_POINTER(index));
    gtk_tree_view_column_pack_start(column, renderer, TRUE);
    gtk_tree_view_column_set_cell_data_func(column, renderer, fill_cell, view, NULL);
    gtk_tree_view_append_column(view, column);
}

void ppw_table_columns_set(GtkTreeView *view, PpwTableModel *model, const bool *shown)
{
    const struct ppw_table *table = model ? ppw_table_model_result(model)->table : NULL;
    uint32_t count = table ? ppw_table_column_count(table) : 0;
    bool has_growth = false, has_prose = false, has_code = false;

    while (gtk_tree_view_get_n_columns(view))
        gtk_tree_view_remove_column(view, gtk_tree_view_get_column(view, 0));
    for (uint32_t index = 0; index < count; index++) {
        has_prose |= shown[index] && ppw_table_is_prose(table, index);
        has_code |= shown[index] && ppw_table_is_code(table, index);
    }
    gtk_tree_view_set_fixed_height_mode(view, !has_prose);
    gtk_tree_view_set_show_expanders(view, count && extents_of(view)->depth);
    /* Minor columns come last, where a narrow window has to scroll for them. */
    for (int minor = 0; minor <= 1; minor++)
        for (uint32_t index = 0; index < count; index++)
            if (shown[index] && ppw_table_is_minor(table, index) == minor)
                add_column(view, model, index, has_prose, has_code);
    for (unsigned i = 0; i < gtk_tree_view_get_n_columns(view); i++)
        has_growth |= gtk_tree_view_column_get_expand(gtk_tree_view_get_column(view, (int)i));
    /* Or the last column would take all spare room, and its numbers stand far from the rest. */
    for (unsigned i = 0; !has_growth && i < gtk_tree_view_get_n_columns(view); i++)
        gtk_tree_view_column_set_expand(gtk_tree_view_get_column(view, (int)i), TRUE);
}

void ppw_table_columns_widen(GtkTreeView *view, PpwTableModel *model)
{
    const struct ppw_table *table = ppw_table_model_result(model)->table;

    gtk_tree_view_set_show_expanders(view, extents_of(view)->depth > 0);
    for (unsigned i = 0; i < gtk_tree_view_get_n_columns(view); i++) {
        GtkTreeViewColumn *column = gtk_tree_view_get_column(view, (int)i);
        uint32_t index = ppw_table_column_of(column);

        if (is_numeric(ppw_table_column(table, index)->type))
            gtk_tree_view_column_set_fixed_width(column,
                                                 MAX(gtk_tree_view_column_get_fixed_width(column),
                                                     content_width(view, model, index)));
    }
}

static gboolean explain_cell(GtkTreeView *view, int x, int y, gboolean by_keyboard,
                             GtkTooltip *tooltip)
{
    g_autoptr(GtkTreePath) path = NULL;
    GtkTreeViewColumn *column = gtk_tree_view_get_column(view, 0);
    GtkTreeModel *model;
    GtkTreeIter iter;

    if (!column ||
        !gtk_tree_view_get_tooltip_context(view, &x, &y, by_keyboard, &model, &path, &iter) ||
        (!by_keyboard && !gtk_tree_view_get_path_at_pos(view, x, y, NULL, &column, NULL, NULL)))
        return FALSE;
    uint32_t row = ppw_table_model_row(&iter), index = ppw_table_column_of(column);
    const struct ppw_cell *cell = ppw_table_cell(table_of(model), row, index);
    g_autofree char *text = cell_text(table_of(model), row, index, MAX_TOOLTIP_COLUMNS);
    int class = class_of(table_of(model), extents_of(view), row);
    g_autofree char *classed =
        class > 0 && g_str_equal(ppw_table_column(table_of(model), index)->id, "name")
            ? g_strconcat(text, "\nClass: ", ppw_class_names[class], NULL)
            : NULL;

    if (cell->marks & PPW_MARK_ESTIMATED)
        gtk_tooltip_set_text(tooltip, "Estimated from samples");
    else if (cell->marks & PPW_MARK_LOWER_BOUND)
        gtk_tooltip_set_text(tooltip, "A lower bound: not every call was recorded");
    else if (*text && !is_numeric(ppw_table_column(table_of(model), index)->type))
        gtk_tooltip_set_text(tooltip, classed ? classed : text);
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
