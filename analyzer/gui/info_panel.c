/* Picks a few rows from the info view. */
#include "analyzer/gui/info_panel.h"

#include "analyzer/gui/job.h"
#include "analyzer/gui/view_tabs.h"
#include "analyzer/gui/widgets.h"
#include "viz/cell_text.h"

static const struct {
    const char *key, *title;
} facts[] = {
    { "program", "Program" },  { "date", "Recorded" },     { "build_date", "Built" },
    { "wall_ns", "Run time" }, { "nodes", "Nodes" },       { "threads", "Threads" },
    { "has_trace", "Trace" },  { "complete", "Complete" },
};

struct panel {
    struct ppw_session *session;
    GtkWidget *values[G_N_ELEMENTS(facts)];
    struct ppw_result *result;
    GCancellable *job;
};

static void format_fact(GString *text, const struct ppw_cell *cell, const char *key)
{
    g_autoptr(GDateTime) date = cell->type == PPW_TYPE_TEXT && g_str_has_suffix(key, "date")
                                    ? g_date_time_new_from_iso8601(cell->text, NULL)
                                    : NULL;
    g_autoptr(GDateTime) local = date ? g_date_time_to_local(date) : NULL;
    g_autofree char *formatted = local ? g_date_time_format(local, "%F %H:%M") : NULL;

    if (formatted)
        g_string_append(text, formatted);
    else
        ppw_format_cell(text, cell);
}

static void show_facts(void *data)
{
    const struct panel *panel = data;
    const struct ppw_table *table = panel->result ? panel->result->table : NULL;

    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++) {
        g_autoptr(GString) text = g_string_new("");

        for (uint32_t row = 0; table && row < ppw_table_row_count(table) && !text->len; row++)
            if (g_str_equal(ppw_table_cell(table, row, 0)->text, facts[i].key))
                format_fact(text, ppw_table_cell(table, row, 1), facts[i].key);
        gtk_label_set_text(GTK_LABEL(panel->values[i]), text->str);
        gtk_widget_set_tooltip_text(panel->values[i], text->len ? text->str : NULL);
    }
}

static void on_session(void *data, G_GNUC_UNUSED unsigned changes)
{
    struct panel *panel = data;
    struct ppw_session *session = panel->session;
    const struct ppw_open_run *run = ppw_session_current_run(session);

    if (panel->result && panel->result->runs->pdata[0] == run)
        return;
    ppw_job_cancel(&panel->job);
    g_clear_pointer(&panel->result, ppw_result_unref);
    if (!run || !run->reader) {
        show_facts(panel);
        return;
    }
    panel->result =
        ppw_result_new(ppw_view_that_shows(PPW_SHOWS_FACTS), &(struct ppw_query)PPW_QUERY_INIT);
    ppw_result_add(panel->result, session, session->revision, session->entry);
    ppw_result_compute(panel->result, &panel->job, show_facts, panel);
}

GtkWidget *ppw_info_panel_new(struct ppw_session *session)
{
    struct panel *panel = g_new0(struct panel, 1);
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0);
    GtkWidget *bar = ppw_heading_bar_new("Experiment");
    GtkWidget *grid =
        g_object_new(GTK_TYPE_GRID, "row-spacing", 5, "column-spacing", 12, "margin", 10, NULL);

    panel->session = session;
    ppw_heading_bar_add(bar, "view-more-symbolic", "Experiment Info", "app.experiment-info");
    for (int i = 0; i < (int)G_N_ELEMENTS(facts); i++) {
        GtkWidget *title = ppw_label_new(facts[i].title, "dim-label");

        panel->values[i] = ppw_label_shortened(ppw_label_new("", NULL), PANGO_ELLIPSIZE_START);
        gtk_label_set_mnemonic_widget(GTK_LABEL(title), panel->values[i]);
        gtk_grid_attach(GTK_GRID(grid), title, 0, i, 1, 1);
        gtk_grid_attach(GTK_GRID(grid), panel->values[i], 1, i, 1, 1);
    }
    gtk_container_add(GTK_CONTAINER(box), bar);
    gtk_container_add(GTK_CONTAINER(box), ppw_named(grid, "Experiment information"));
    ppw_session_listen(session, on_session, panel);
    on_session(panel, 0);
    return box;
}
