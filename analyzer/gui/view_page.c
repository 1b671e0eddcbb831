/* Puts a view's page together, and takes it from loading through computing to showing. */
#include "analyzer/gui/view_page.h"

#include "analyzer/gui/chart_area.h"
#include "analyzer/gui/controls.h"
#include "analyzer/gui/job.h"
#include "analyzer/gui/page_states.h"
#include "analyzer/gui/table_tools.h"
#include "analyzer/gui/widgets.h"

struct ppw_view_page {
    const struct ppw_view *view;
    struct ppw_session *session;
    const struct ppw_page_host *host;
    struct ppw_controls *controls;
    struct ppw_table_view *table;
    struct ppw_table_tools *tools;
    struct ppw_chart_area *charts; /* or NULL */
    struct ppw_page_states *states;
    GtkWidget *widget, *search, *no_rows, *links;
    struct ppw_result *result;  /* on show, being computed, or cancelled */
    struct ppw_result *fresher; /* the same of a later snapshot, being computed; or NULL */
    GCancellable *job;
    bool cancelled;
    char *sought; /* the function to select, or NULL */
};

GtkWidget *ppw_view_page_widget(const struct ppw_view_page *page)
{
    return page->widget;
}

struct ppw_table_view *ppw_view_page_table(const struct ppw_view_page *page)
{
    PpwTableModel *model = ppw_table_view_model(page->table);

    return model && page->result && ppw_table_model_result(model) == page->result ? page->table
                                                                                  : NULL;
}

void ppw_view_page_describe_chart(const struct ppw_view_page *page, struct ppw_export *export)
{
    if (page->charts)
        ppw_chart_area_describe(page->charts, export);
}

static void tell_host(void *data)
{
    const struct ppw_view_page *page = data;
    uint32_t row = ppw_view_page_table(page) ? ppw_table_view_selected(page->table) : PPW_NO_ROW;

    if (page->charts && ppw_view_page_table(page))
        ppw_chart_area_mark(page->charts, row);
    if (row != PPW_NO_ROW && (page->view->leads || ppw_table_moment(page->result->table, row)))
        gtk_widget_show(page->links);
    if (gtk_widget_get_mapped(page->widget))
        page->host->changed(page->host->data);
}

static void show_message(struct ppw_view_page *page, const char *heading, const char *text,
                         unsigned remedies)
{
    ppw_table_view_show(page->table, NULL);
    ppw_table_tools_update(page->tools);
    if (page->charts)
        ppw_chart_area_show(page->charts, NULL);
    ppw_page_states_show_message(page->states, heading, text, remedies);
}

static void focus_table(const struct ppw_view_page *page)
{
    GtkWidget *tree = gtk_bin_get_child(GTK_BIN(ppw_table_view_widget(page->table)));

    if (gtk_widget_get_mapped(tree))
        gtk_widget_grab_focus(tree);
}

static void seek(struct ppw_view_page *page)
{
    const struct ppw_table *table = page->result->table;
    uint32_t row = 0, count = ppw_table_row_count(table);

    while (row < count && g_strcmp0(ppw_table_function(table, row), page->sought) != 0)
        row++;
    if (row < count && !ppw_table_view_select(page->table, row)) {
        gtk_entry_set_text(GTK_ENTRY(page->search), ""); /* it comes back here with all rows */
        return;
    }
    if (row == count)
        ppw_toast(page->widget, "That function has no row among those chosen here.");
    g_clear_pointer(&page->sought, g_free);
    focus_table(page);
}

void ppw_view_page_show_function(struct ppw_view_page *page, const char *name)
{
    g_free(page->sought);
    page->sought = g_strdup(name);
    if (ppw_view_page_table(page))
        seek(page);
}

static const char *range_remark(const struct ppw_view_page *page)
{
    return ppw_session_has_range(page->session) && !ppw_view_takes_range(page->view)
               ? "This view covers whole runs, not only the selected range."
               : NULL;
}

static void update(struct ppw_view_page *page, bool at_once);

static void show_content(void *data)
{
    struct ppw_view_page *page = data;
    PpwTableModel *model = ppw_table_view_model(page->table);

    if (!ppw_view_page_table(page))
        return; /* the old table was sorted while the new one is on its way */
    const struct ppw_table *table = page->result->table;
    const char *needs = page->view->needs && !page->view->applies ? page->view->needs : "";
    g_autofree char *empty = g_strconcat("There are no rows to show. ", needs, NULL);

    ppw_controls_suggest(page->controls, table);
    ppw_table_tools_update(page->tools);
    if (page->charts)
        ppw_chart_area_show(page->charts, model);
    ppw_label_set(page->no_rows, ppw_table_row_count(table) ? "No row matches the search." : empty);
    gtk_widget_set_visible(page->no_rows,
                           !ppw_order_child_count(ppw_table_model_order(model), PPW_NO_ROW));
    ppw_page_states_show_content(page->states, table, range_remark(page));
    if (page->sought)
        seek(page);
    if (ppw_result_has_snapshot(page->result))
        update(page, false); /* a later one may have come meanwhile */
}

static void on_computed(void *data)
{
    struct ppw_view_page *page = data;
    const GError *error = page->result->error;

    if (!error)
        ppw_table_view_show(page->table, page->result);
    else
        show_message(page,
                     g_error_matches(error, PPW_VIEW_ERROR, PPW_VIEW_ERROR_USAGE)
                         ? "These options do not work"
                         : "Nothing to show",
                     error->message, PPW_REMEDY_NONE);
}

static void start(struct ppw_view_page *page, struct ppw_result *request, bool at_once)
{
    const struct ppw_view *view = page->view;
    const struct ppw_open_run *run =
        view->input == PPW_INPUT_ONE_RUN ? request->runs->pdata[0] : NULL;

    if (run && run->error) {
        show_message(
            page, ppw_open_run_is_missing(run) ? "This run is missing" : "This run cannot be read",
            run->error->message, PPW_REMEDY_LOCATE | PPW_REMEDY_RELOAD);
    } else if (ppw_result_is_loading(request)) {
        ppw_page_states_show_work(page->states, request, at_once);
    } else if (run && view->needs && !ppw_view_applies(view, run->reader)) {
        show_message(page, "This run has nothing for this view", view->needs, PPW_REMEDY_NONE);
    } else {
        page->result = ppw_result_ref(request);
        ppw_page_states_show_work(page->states, request, at_once);
        if (request->error)
            on_computed(page);
        else
            ppw_result_compute(request, &page->job, on_computed, page);
    }
}

static void on_refreshed(void *data)
{
    struct ppw_view_page *page = data;

    ppw_result_unref(page->result);
    page->result = g_steal_pointer(&page->fresher);
    on_computed(page);
    if (page->result->error)
        update(page, false);
}

/* The table stays on show meanwhile. Work under way is finished first, or a slow view of a
 * running program would never be. */
static void refresh(struct ppw_view_page *page, struct ppw_result *request)
{
    bool is_settled = ppw_view_page_table(page) || (page->result && page->result->error);

    if (page->fresher || page->cancelled || !is_settled)
        return;
    page->fresher = ppw_result_ref(request);
    ppw_result_compute(request, &page->job, on_refreshed, page);
}

static void drop_result(struct ppw_view_page *page)
{
    ppw_job_cancel(&page->job);
    g_clear_pointer(&page->result, ppw_result_unref);
    g_clear_pointer(&page->fresher, ppw_result_unref);
}

static void update(struct ppw_view_page *page, bool at_once)
{
    const char *needed;

    if (!gtk_widget_get_mapped(page->widget))
        return;
    struct ppw_result *request = ppw_controls_request(page->controls, &needed);

    if (!ppw_result_same_subject(request, page->result) ||
        (request->error && !ppw_result_same_input(request, page->result))) {
        drop_result(page);
        page->cancelled = false;
        if (request)
            start(page, request, at_once);
        else
            show_message(page, "Nothing to show yet", needed, PPW_REMEDY_NONE);
    } else if (!ppw_result_same_input(request, page->result)) {
        refresh(page, request);
    } else if (ppw_view_page_table(page)) {
        ppw_page_states_show_content(page->states, page->result->table, range_remark(page));
    }
    g_clear_pointer(&request, ppw_result_unref);
    tell_host(page);
}

static void on_controls(void *page)
{
    update(page, false);
}

void ppw_view_page_resume(struct ppw_view_page *page)
{
    if (page->cancelled)
        g_clear_pointer(&page->result, ppw_result_unref);
    update(page, false);
}

void ppw_view_page_cancel(struct ppw_view_page *page)
{
    if (!page->result || !ppw_page_states_is_working(page->states))
        return;
    ppw_job_cancel(&page->job);
    page->cancelled = true;
    show_message(page, "Cancelled", "The view was not computed.", PPW_REMEDY_RESUME);
}

static void on_cancel(void *page)
{
    ppw_view_page_cancel(page);
}

static void on_session(void *data, unsigned changes)
{
    struct ppw_view_page *page = data;

    /* A page that is out of sight lets go of runs that may have been closed. */
    if (changes & PPW_CHANGE_WORKSPACE && !gtk_widget_get_mapped(page->widget)) {
        drop_result(page);
        show_message(page, "", "", PPW_REMEDY_NONE);
    }
    if (changes != PPW_CHANGE_SAVING)
        update(page, false);
}

/* What the page showed when it was last on screen may be about another run. */
static void on_map(struct ppw_view_page *page)
{
    update(page, ppw_table_view_model(page->table) != NULL);
}

static void on_search(const struct ppw_view_page *page)
{
    ppw_table_view_search(page->table, gtk_entry_get_text(GTK_ENTRY(page->search)));
}

static void end_search(const struct ppw_view_page *page)
{
    gtk_entry_set_text(GTK_ENTRY(page->search), "");
    focus_table(page);
}

void ppw_view_page_focus_search(const struct ppw_view_page *page)
{
    gtk_widget_grab_focus(page->search);
}

static bool on_activated(void *data)
{
    const struct ppw_page_host *host = ((struct ppw_view_page *)data)->host;

    return host->activated(host->data);
}

static void on_menu(void *data, GtkWidget *owner, const GdkEvent *event)
{
    const struct ppw_page_host *host = ((struct ppw_view_page *)data)->host;

    host->menu(host->data, owner, event);
}

static void on_picked(void *data, uint32_t row)
{
    const struct ppw_view_page *page = data;

    if (ppw_view_page_table(page) && row < ppw_table_row_count(page->result->table))
        ppw_table_view_select(page->table, row);
}

static GtkWidget *new_search(struct ppw_view_page *page)
{
    page->search = ppw_named(gtk_search_entry_new(), "Search");
    g_object_set(page->search, "placeholder-text", "Search", "width-chars", 8, "max-width-chars",
                 20, NULL);
    /* Not "search-changed", whose pause is longer than the search. */
    g_signal_connect_swapped(page->search, "changed", G_CALLBACK(on_search), page);
    g_signal_connect_swapped(page->search, "activate", G_CALLBACK(focus_table), page);
    g_signal_connect_swapped(page->search, "stop-search", G_CALLBACK(end_search), page);
    return page->search;
}

/* For the views whose rows are there to be followed. The Row menu serves the others. */
static GtkWidget *new_links(const struct ppw_view *view)
{
    GtkWidget *links = ppw_styled(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 0), "linked");

    gtk_container_add(GTK_CONTAINER(links),
                      ppw_action_button("Show in Timeline", "app.show-moment"));
    if (view->leads)
        gtk_container_add(GTK_CONTAINER(links),
                          ppw_action_button("Show in Profile", "app.show-function"));
    gtk_widget_show_all(links);
    g_object_set(links, "no-show-all", TRUE, "visible", FALSE, NULL);
    return links;
}

static GtkWidget *new_table(struct ppw_view_page *page)
{
    GtkWidget *overlay = gtk_overlay_new();

    page->table = ppw_table_view_new(
        page->view, page->session,
        (struct ppw_table_view_events){ show_content, tell_host, on_activated, on_menu, page });
    page->no_rows = ppw_label_wrapped(ppw_label_new("", "dim-label"));
    g_object_set(page->no_rows, "halign", GTK_ALIGN_CENTER, "valign", GTK_ALIGN_CENTER, NULL);
    gtk_container_add(GTK_CONTAINER(overlay), ppw_table_view_widget(page->table));
    gtk_overlay_add_overlay(GTK_OVERLAY(overlay), page->no_rows);
    return overlay;
}

struct ppw_view_page *ppw_view_page_new(const struct ppw_view *view, struct ppw_session *session,
                                        const struct ppw_page_host *host)
{
    struct ppw_view_page *page = g_new0(struct ppw_view_page, 1);
    GtkWidget *bar = ppw_styled(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6), "ppw-bar");

    page->view = view;
    page->session = session;
    page->host = host;
    GtkWidget *content = new_table(page);

    page->controls = ppw_controls_new(bar, view, session, on_controls, page);
    gtk_box_pack_end(GTK_BOX(bar), new_search(page), FALSE, FALSE, 0);
    page->tools = ppw_table_tools_new(bar, page->table, view->options & PPW_OPTION_AGGREGATE);
    page->links = new_links(view);
    gtk_box_pack_end(GTK_BOX(bar), page->links, FALSE, FALSE, 0);
    if (view->charts) {
        page->charts = ppw_chart_area_new(
            view, session, bar, content,
            (struct ppw_canvas_events){ on_picked, on_activated, on_menu, page });
        content = ppw_chart_area_widget(page->charts);
    }
    page->states = ppw_page_states_new(content, on_cancel, page);
    page->widget = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0);
    gtk_container_add(GTK_CONTAINER(page->widget), bar);
    gtk_box_pack_start(GTK_BOX(page->widget), ppw_page_states_widget(page->states), TRUE, TRUE, 0);
    gtk_widget_show_all(page->widget);
    g_signal_connect_data(page->widget, "map", G_CALLBACK(on_map), page, NULL,
                          G_CONNECT_SWAPPED | G_CONNECT_AFTER);
    ppw_session_listen(session, on_session, page);
    return page;
}
