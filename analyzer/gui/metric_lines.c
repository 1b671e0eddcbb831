/* Two entries and a label for each metric. The character where an error lies is marked. */
#include "analyzer/gui/metric_lines.h"

#include "analyzer/gui/widgets.h"
#include "workspace/workspace.h"

struct line {
    struct ppw_metric_lines *owner;
    GtkWidget *grid, *name, *formula, *verdict;
};

struct ppw_metric_lines {
    GtkWidget *list, *adder;
    GPtrArray *lines;
    const char *example;
    void (*changed)(void *data);
    void *data;
};

GtkWidget *ppw_metric_lines_list(const struct ppw_metric_lines *lines)
{
    return lines->list;
}

GtkWidget *ppw_metric_lines_adder(const struct ppw_metric_lines *lines)
{
    return lines->adder;
}

static const char *text_of(GtkWidget *entry)
{
    return gtk_entry_get_text(GTK_ENTRY(entry));
}

static bool is_blank(const struct line *line)
{
    return !*text_of(line->name) && !*text_of(line->formula);
}

/* A column of 0 marks nothing. */
static void mark_column(GtkWidget *entry, unsigned column)
{
    const char *text = text_of(entry);
    PangoAttrList *marks = pango_attr_list_new();

    if (column && *text) {
        const char *at = g_utf8_offset_to_pointer(text, MIN(column, g_utf8_strlen(text, -1)) - 1);
        PangoAttribute *looks[] = { pango_attr_underline_new(PANGO_UNDERLINE_ERROR),
                                    pango_attr_background_new(0xe6e6, 0x9f9f, 0),
                                    pango_attr_foreground_new(0, 0, 0) };

        for (size_t i = 0; i < G_N_ELEMENTS(looks); i++) {
            looks[i]->start_index = at - text;
            looks[i]->end_index = g_utf8_next_char(at) - text;
            pango_attr_list_insert(marks, looks[i]);
        }
    }
    gtk_entry_set_attributes(GTK_ENTRY(entry), marks);
    pango_attr_list_unref(marks);
}

static bool show_verdict(const struct line *line, const struct ppw_metric *metric,
                         ppw_metric_approval *approve)
{
    g_autofree char *verdict = metric ? approve(line->owner->data, metric) : g_strdup("");
    bool is_wrong = metric && !verdict;

    if (is_wrong)
        verdict = g_strdup(metric->error->message);
    *verdict = g_ascii_toupper(*verdict);
    ppw_label_set(line->verdict, verdict);
    ppw_set_style(line->verdict, GTK_STYLE_CLASS_ERROR, is_wrong);
    ppw_set_style(line->verdict, GTK_STYLE_CLASS_DIM_LABEL, !is_wrong);
    ppw_set_style(line->name, GTK_STYLE_CLASS_ERROR, is_wrong && !metric->column);
    ppw_set_style(line->formula, GTK_STYLE_CLASS_ERROR, is_wrong && metric->column);
    mark_column(line->formula, metric && metric->error ? metric->column : 0);
    return !is_wrong;
}

bool ppw_metric_lines_judge(const struct ppw_metric_lines *lines, const GArray *metrics,
                            ppw_metric_approval *approve)
{
    const struct ppw_metric *metric = (const struct ppw_metric *)metrics->data;
    bool is_sound = true;

    for (unsigned i = 0; i < lines->lines->len; i++)
        is_sound &= show_verdict(lines->lines->pdata[i],
                                 is_blank(lines->lines->pdata[i]) ? NULL : metric++, approve);
    gtk_widget_set_sensitive(lines->adder, lines->lines->len < PPW_WORKSPACE_MAX_METRICS);
    return is_sound;
}

void ppw_metric_lines_read(const struct ppw_metric_lines *lines, GArray *metrics)
{
    g_array_set_size(metrics, 0);
    for (unsigned i = 0; i < lines->lines->len; i++) {
        const struct line *line = lines->lines->pdata[i];

        if (!is_blank(line))
            ppw_metric_list_add(metrics, text_of(line->name), text_of(line->formula), false);
    }
}

static void remove_line(struct line *line)
{
    struct ppw_metric_lines *lines = line->owner;

    gtk_widget_destroy(line->grid);
    g_ptr_array_remove(lines->lines, line);
    lines->changed(lines->data);
    gtk_widget_grab_focus(lines->adder);
}

static GtkWidget *new_entry(struct ppw_metric_lines *lines, const char *name, const char *text,
                            const char *example)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GtkWidget *entry = g_object_new(GTK_TYPE_ENTRY, "text", valid, "placeholder-text", example,
                                    "activates-default", TRUE, "width-chars", 12, NULL);

    g_signal_connect_swapped(entry, "changed", G_CALLBACK(lines->changed), lines->data);
    return ppw_styled(ppw_named(entry, name), GTK_STYLE_CLASS_MONOSPACE);
}

void ppw_metric_lines_add(struct ppw_metric_lines *lines, const char *name, const char *formula)
{
    struct line *line = g_new(struct line, 1);
    GtkWidget *remove = ppw_icon_button(GTK_TYPE_BUTTON, "list-remove-symbolic", "Remove metric");
    GtkGrid *grid = g_object_new(GTK_TYPE_GRID, "column-spacing", 6, "row-spacing", 2, NULL);

    *line = (struct line){ lines, GTK_WIDGET(grid), new_entry(lines, "Metric name", name, "name"),
                           new_entry(lines, "Formula", formula, lines->example),
                           ppw_label_wrapped(ppw_label_new("", NULL)) };
    gtk_widget_set_hexpand(line->formula, TRUE);
    gtk_grid_attach(grid, line->name, 0, 0, 1, 1);
    gtk_grid_attach(grid, ppw_label_new("=", NULL), 1, 0, 1, 1);
    gtk_grid_attach(grid, line->formula, 2, 0, 1, 1);
    gtk_grid_attach(grid, remove, 3, 0, 1, 1);
    gtk_grid_attach(grid, line->verdict, 2, 1, 2, 1);
    g_signal_connect_swapped(remove, "clicked", G_CALLBACK(remove_line), line);
    gtk_container_add(GTK_CONTAINER(lines->list), line->grid);
    gtk_widget_show_all(line->grid);
    g_ptr_array_add(lines->lines, line);
}

void ppw_metric_lines_begin(struct ppw_metric_lines *lines)
{
    unsigned count = lines->lines->len;

    if (count < PPW_WORKSPACE_MAX_METRICS) {
        ppw_metric_lines_add(lines, "", "");
        gtk_widget_grab_focus(((struct line *)lines->lines->pdata[count])->name);
    }
    lines->changed(lines->data);
}

static void free_lines(void *data)
{
    g_ptr_array_unref(((struct ppw_metric_lines *)data)->lines);
    g_free(data);
}

struct ppw_metric_lines *ppw_metric_lines_new(const char *example, void (*changed)(void *data),
                                              void *data)
{
    struct ppw_metric_lines *lines = g_new(struct ppw_metric_lines, 1);

    *lines = (struct ppw_metric_lines){ gtk_box_new(GTK_ORIENTATION_VERTICAL, 8),
                                        gtk_button_new_with_mnemonic("A_dd Metric"),
                                        g_ptr_array_new_with_free_func(g_free),
                                        example,
                                        changed,
                                        data };
    gtk_widget_set_halign(lines->adder, GTK_ALIGN_START);
    g_signal_connect_swapped(lines->adder, "clicked", G_CALLBACK(ppw_metric_lines_begin), lines);
    g_object_set_data_full(G_OBJECT(lines->list), "lines", lines, free_lines);
    return lines;
}
