/* Two text renderers in a GtkSourceView's gutter, each tinted by its line's share of the most. */
#include "analyzer/gui/cost_gutter.h"

#include "analyzer/gui/widgets.h"
#include "viz/cell_text.h"

#define MOST_TINT 0.55
#define LEAST_TINT 0.06

enum {
    SELF,
    CALLS,
    COLUMNS
};

struct ppw_cost_gutter {
    GtkWidget *view;
    GtkSourceGutterRenderer *columns[COLUMNS];
    int64_t most_ns[COLUMNS];
    GArray *times;
};

static struct ppw_cell cell_of(const struct ppw_line_time *time, int column)
{
    return ppw_marked(ppw_duration(column == SELF ? time->self_ns : time->calls_ns),
                      column == SELF || time->calls_estimated ? PPW_MARK_ESTIMATED : 0);
}

char *ppw_cost_gutter_describe(const struct ppw_cost_gutter *gutter, uint32_t line)
{
    static const char *const words[] = { " on the line itself", " in its calls" };
    const struct ppw_line_time *time = ppw_line_time_find(gutter->times, line);
    GString *text = g_string_new("");

    for (int column = 0; time && column < COLUMNS; column++) {
        struct ppw_cell cell = cell_of(time, column);

        if (!cell.integer)
            continue;
        g_string_append(text, text->len ? ", " : "");
        ppw_format_cell(text, &cell);
        g_string_append(text, words[column]);
    }
    return g_string_free(text, !text->len);
}

static void fill(GtkSourceGutterRenderer *renderer, const GtkTextIter *start,
                 G_GNUC_UNUSED const GtkTextIter *end, G_GNUC_UNUSED unsigned state,
                 const struct ppw_cost_gutter *gutter)
{
    int column = renderer == gutter->columns[SELF] ? SELF : CALLS;
    const struct ppw_line_time *time =
        ppw_line_time_find(gutter->times, gtk_text_iter_get_line(start) + 1);
    struct ppw_cell cell = time ? cell_of(time, column) : ppw_duration(0);
    double share = (double)cell.integer / (double)MAX(1, gutter->most_ns[column]);
    GdkRGBA tint = ppw_ink_rgba(column == SELF ? PPW_INK_ALERT : ppw_ink_series(0), gutter->view,
                                LEAST_TINT + (MOST_TINT - LEAST_TINT) * share);
    g_autoptr(GString) text = g_string_new("");

    if (cell.integer)
        ppw_format_cell(text, &cell);
    g_autofree char *markup = g_markup_printf_escaped(
        "<span size='small' color='#%06x'>%s</span>",
        ppw_ink_colour(PPW_INK_TEXT, ppw_widget_theme(gtk_widget_get_toplevel(gutter->view))),
        text->str);

    gtk_source_gutter_renderer_text_set_markup(GTK_SOURCE_GUTTER_RENDERER_TEXT(renderer), markup,
                                               -1);
    gtk_source_gutter_renderer_set_background(renderer, cell.integer ? &tint : NULL);
}

static gboolean explain(const struct ppw_cost_gutter *gutter, const GtkTextIter *line,
                        G_GNUC_UNUSED const GdkRectangle *area, G_GNUC_UNUSED int x,
                        G_GNUC_UNUSED int y, GtkTooltip *tooltip)
{
    g_autofree char *times = ppw_cost_gutter_describe(gutter, gtk_text_iter_get_line(line) + 1);
    g_autofree char *text = g_strconcat(times, ", over all threads and the whole run", NULL);

    gtk_tooltip_set_text(tooltip, text);
    return text != NULL;
}

void ppw_cost_gutter_set(struct ppw_cost_gutter *gutter, GArray *times)
{
    g_array_unref(gutter->times);
    gutter->times = times;
    for (int column = 0; column < COLUMNS; column++) {
        int width;

        gutter->most_ns[column] = 0;
        for (guint i = 0; i < times->len; i++)
            gutter->most_ns[column] =
                MAX(gutter->most_ns[column],
                    cell_of(&g_array_index(times, struct ppw_line_time, i), column).integer);
        gtk_source_gutter_renderer_text_measure_markup(
            GTK_SOURCE_GUTTER_RENDERER_TEXT(gutter->columns[column]), "<small>~99.9 ms</small>",
            &width, NULL);
        g_object_set(gutter->columns[column], "size", width, "visible", gutter->most_ns[column] > 0,
                     NULL);
    }
}

struct ppw_cost_gutter *ppw_cost_gutter_new(GtkSourceView *view)
{
    struct ppw_cost_gutter *gutter = g_new0(struct ppw_cost_gutter, 1);

    gutter->view = GTK_WIDGET(view);
    gutter->times = g_array_new(FALSE, FALSE, sizeof(struct ppw_line_time));
    for (int column = 0; column < COLUMNS; column++) {
        gutter->columns[column] =
            g_object_new(GTK_SOURCE_TYPE_GUTTER_RENDERER_TEXT, "xalign", 1.0, "yalign", 0.5, "xpad",
                         4, "alignment-mode", GTK_SOURCE_GUTTER_RENDERER_ALIGNMENT_MODE_FIRST,
                         "visible", FALSE, NULL);
        gtk_source_gutter_insert(gtk_source_view_get_gutter(view, GTK_TEXT_WINDOW_LEFT),
                                 gutter->columns[column],
                                 GTK_SOURCE_VIEW_GUTTER_POSITION_LINES - COLUMNS + column);
        g_signal_connect(gutter->columns[column], "query-data", G_CALLBACK(fill), gutter);
        g_signal_connect_swapped(gutter->columns[column], "query-tooltip", G_CALLBACK(explain),
                                 gutter);
    }
    return gutter;
}
