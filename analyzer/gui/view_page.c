/* Puts a view's page together, and takes it from loading through computing to showing. */
#include "analyzer/gui/view_page.h"

#include "analyzer/gui/chart_area.h"
#include "analyzer/gui/controls.h"
#include "analyzer/gui/job.h"
#include "analyzer/gui/table_view.h"
#include "analyzer/gui/widgets.h"

#define PAGE_KEY "ppw-page"
/* An answer that comes sooner replaces the one before without a flash of the spinner. */
#define BUSY_DELAY_MS 120

struct page {
    const struct ppw_view *view;
    struct ppw_source_panel *source;
    struct ppw_controls *controls;
    struct ppw_table_view *table;
    GtkWidget *widget, *search, *subject, *stack, *content, *notices, *notices_frame, *charts;
    GtkWidget *no_rows, *message, *remedies, *busy;
    struct ppw_result *result; /* on show, or being computed */
    GCancellable *job;
    unsigned busy_timer;
};

static void follow_selection(void *data)
{
    const struct page *page = data;
    PpwTableModel *model = ppw_table_view_model(page->table);
    uint32_t row = ppw_table_view_selected(page->table);

    if (!page->source || !gtk_widget_get_mapped(page->widget))
        return;
    if (row == PPW_NO_ROW || ppw_table_model_result(model) != page->result) {
        ppw_source_panel_clear(page->source);
        return;
    }
    const struct ppw_result *result = ppw_table_model_result(model);
    struct ppw_source source = ppw_table_row(result->table, row)->source;

    ppw_source_panel_show(page->source, ppw_result_source_run(result, source), source.file,
                          source.line);
}

static void switch_to(struct page *page, GtkWidget *child)
{
    g_clear_handle_id(&page->busy_timer, g_source_remove);
    g_object_set(page->busy, "active", child == page->busy, NULL);
    gtk_stack_set_visible_child(GTK_STACK(page->stack), child);
}

static void drop_content(struct page *page)
{
    ppw_table_view_show(page->table, NULL);
    if (page->charts)
        ppw_charts_show(page->charts, NULL);
}

static void show_message(struct page *page, const char *heading, const char *text, bool remedies)
{
    drop_content(page);
    ppw_message_set(page->message, heading, text);
    gtk_widget_set_visible(page->remedies, remedies);
    switch_to(page, page->message);
}

static gboolean show_busy(void *data)
{
    struct page *page = data;

    page->busy_timer = 0;
    switch_to(page, page->busy);
    if (page->source && gtk_widget_get_mapped(page->widget))
        ppw_source_panel_clear(page->source);
    return G_SOURCE_REMOVE;
}

static void show_notices(const struct page *page, const struct ppw_table *table)
{
    ppw_destroy_children(page->notices);
    for (uint32_t i = 0; i < ppw_table_notice_count(table); i++) {
        GtkWidget *line = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 8);
        GtkWidget *icon =
            gtk_image_new_from_icon_name("dialog-information-symbolic", GTK_ICON_SIZE_MENU);
        GtkWidget *text = ppw_label_wrapped(ppw_label_new(ppw_table_notice(table, i)->text, NULL));

        gtk_widget_set_valign(icon, GTK_ALIGN_START);
        gtk_container_add(GTK_CONTAINER(line), icon);
        gtk_box_pack_start(GTK_BOX(line), text, TRUE, TRUE, 0);
        gtk_box_pack_start(GTK_BOX(page->notices), line, TRUE, FALSE, 0);
    }
    gtk_widget_show_all(page->notices);
    gtk_widget_set_visible(page->notices_frame, ppw_table_notice_count(table) > 0);
}

static void show_content(void *data)
{
    struct page *page = data;
    PpwTableModel *model = ppw_table_view_model(page->table);
    const struct ppw_result *result = ppw_table_model_result(model);

    if (result != page->result)
        return; /* the old table was sorted while the new one is on its way */
    show_notices(page, result->table);
    if (page->charts)
        ppw_charts_show(page->charts, model);
    ppw_label_set(page->no_rows, ppw_table_row_count(result->table) ? "No row matches the search."
                                                                    : "There are no rows to show.");
    gtk_widget_set_visible(page->no_rows,
                           !ppw_order_child_count(ppw_table_model_order(model), PPW_NO_ROW));
    switch_to(page, page->content);
}

static void on_computed(void *data)
{
    struct page *page = data;

    if (page->result->table)
        ppw_table_view_show(page->table, page->result);
    else
        show_message(page, "Nothing to show", page->result->error->message, false);
}

static void start(struct page *page, struct ppw_result *request, const struct ppw_open_run *run)
{
    if (run && run->error) {
        show_message(
            page, ppw_open_run_is_missing(run) ? "This run is missing" : "This run cannot be read",
            run->error->message, page->source != NULL);
        return;
    }
    if (!page->busy_timer)
        page->busy_timer = g_timeout_add(BUSY_DELAY_MS, show_busy, page);
    if (!ppw_result_is_loading(request)) {
        page->result = ppw_result_ref(request);
        ppw_result_compute(request, &page->job, on_computed, page);
    }
}

static void refresh(void *data)
{
    struct page *page = data;
    const char *needed;

    if (!gtk_widget_get_mapped(page->widget))
        return;
    struct ppw_result *request = ppw_controls_request(page->controls, &needed);

    if (!ppw_result_same_input(request, page->result)) {
        const struct ppw_open_run *run =
            request && page->view->input == PPW_INPUT_ONE_RUN ? request->runs->pdata[0] : NULL;

        ppw_job_cancel(&page->job);
        g_clear_pointer(&page->result, ppw_result_unref);
        ppw_label_set(page->subject, run ? run->name : "");
        if (request)
            start(page, request, run);
        else
            show_message(page, "Nothing to show yet", needed, false);
    }
    g_clear_pointer(&request, ppw_result_unref);
}

static void on_session(void *data, G_GNUC_UNUSED unsigned changes)
{
    refresh(data);
}

static void on_map(struct page *page)
{
    refresh(page);
    /* What the page showed when it was last on screen may be about another run. */
    if (page->busy_timer)
        switch_to(page, page->busy);
    follow_selection(page);
}

static void on_search(const struct page *page)
{
    ppw_table_view_search(page->table, gtk_entry_get_text(GTK_ENTRY(page->search)));
}

static void focus_table(const struct page *page)
{
    gtk_widget_grab_focus(gtk_bin_get_child(GTK_BIN(ppw_table_view_widget(page->table))));
}

static void end_search(const struct page *page)
{
    gtk_entry_set_text(GTK_ENTRY(page->search), "");
    focus_table(page);
}

void ppw_view_page_focus_search(GtkWidget *page)
{
    gtk_widget_grab_focus(((struct page *)g_object_get_data(G_OBJECT(page), PAGE_KEY))->search);
}

static GtkWidget *new_bar(struct page *page, struct ppw_session *session)
{
    GtkWidget *bar = ppw_styled(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6), "ppw-bar");

    page->controls = ppw_controls_new(bar, page->view, session, refresh, page);
    page->subject = ppw_label_shortened(ppw_label_new("", "dim-label"), PANGO_ELLIPSIZE_MIDDLE);
    page->search = ppw_named(gtk_search_entry_new(), "Search");
    g_object_set(page->search, "placeholder-text", "Search", "width-chars", 10, "max-width-chars",
                 24, NULL);
    g_signal_connect_swapped(page->search, "search-changed", G_CALLBACK(on_search), page);
    g_signal_connect_swapped(page->search, "activate", G_CALLBACK(focus_table), page);
    g_signal_connect_swapped(page->search, "stop-search", G_CALLBACK(end_search), page);
    gtk_box_pack_end(GTK_BOX(bar), page->search, FALSE, FALSE, 0);
    gtk_box_pack_end(GTK_BOX(bar), page->subject, FALSE, FALSE, 6);
    return bar;
}

/* Line charts lie above their table. Bars stand beside it, since they too run down the rows. */
static GtkWidget *with_charts(const struct page *page, GtkWidget *table)
{
    bool above = page->view->charts->place != PPW_CHART_BESIDE;
    GtkWidget *paned = gtk_paned_new(above ? GTK_ORIENTATION_VERTICAL : GTK_ORIENTATION_HORIZONTAL);

    gtk_paned_pack1(GTK_PANED(paned), above ? page->charts : table, TRUE, FALSE);
    gtk_paned_pack2(GTK_PANED(paned), above ? table : page->charts, FALSE, FALSE);
    if (above)
        gtk_widget_set_size_request(table, -1, 240);
    else
        gtk_widget_set_size_request(page->charts, 290, -1);
    return paned;
}

static GtkWidget *new_content(struct page *page)
{
    GtkWidget *content = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0);
    GtkWidget *table = gtk_overlay_new();

    page->notices = ppw_styled(gtk_box_new(GTK_ORIENTATION_VERTICAL, 3), "ppw-notices");
    page->notices_frame = ppw_scrolled(ppw_named(page->notices, "Notices"), GTK_POLICY_NEVER);
    g_object_set(ppw_styled(page->notices_frame, "ppw-notices-frame"), "propagate-natural-height",
                 TRUE, "max-content-height", 112, NULL);
    page->table = ppw_table_view_new(
        page->view->title, (struct ppw_table_view_events){ show_content, follow_selection, page });
    page->no_rows = ppw_label_new("", "dim-label");
    g_object_set(page->no_rows, "halign", GTK_ALIGN_CENTER, "valign", GTK_ALIGN_CENTER, NULL);
    page->charts = ppw_charts_new(page->view);
    gtk_container_add(GTK_CONTAINER(table), ppw_table_view_widget(page->table));
    gtk_overlay_add_overlay(GTK_OVERLAY(table), page->no_rows);
    gtk_container_add(GTK_CONTAINER(content), page->notices_frame);
    gtk_box_pack_start(GTK_BOX(content), page->charts ? with_charts(page, table) : table, TRUE,
                       TRUE, 0);
    return content;
}

static GtkWidget *new_message(struct page *page)
{
    GtkWidget *message = ppw_message_new();

    page->remedies = g_object_new(GTK_TYPE_BOX, "spacing", 6, "halign", GTK_ALIGN_CENTER, NULL);
    gtk_container_add(GTK_CONTAINER(page->remedies),
                      ppw_action_button("Locate…", "app.locate-run"));
    gtk_container_add(GTK_CONTAINER(page->remedies), ppw_action_button("Try Again", "app.reload"));
    gtk_container_add(GTK_CONTAINER(message), page->remedies);
    return message;
}

GtkWidget *ppw_view_page_new(const struct ppw_view *view, struct ppw_session *session,
                             struct ppw_source_panel *source)
{
    struct page *page = g_new0(struct page, 1);

    page->view = view;
    page->source = source;
    page->busy =
        ppw_named(g_object_new(GTK_TYPE_SPINNER, "halign", GTK_ALIGN_CENTER, "valign",
                               GTK_ALIGN_CENTER, "width-request", 32, "height-request", 32, NULL),
                  "Working");
    page->content = new_content(page);
    page->message = new_message(page);
    page->stack = g_object_new(GTK_TYPE_STACK, "homogeneous", FALSE, "child", page->busy, NULL);
    gtk_container_add(GTK_CONTAINER(page->stack), page->content);
    gtk_container_add(GTK_CONTAINER(page->stack), page->message);

    page->widget = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0);
    gtk_container_add(GTK_CONTAINER(page->widget), new_bar(page, session));
    gtk_box_pack_start(GTK_BOX(page->widget), page->stack, TRUE, TRUE, 0);
    gtk_widget_show_all(page->widget);
    g_object_set_data(G_OBJECT(page->widget), PAGE_KEY, page);
    g_signal_connect_data(page->widget, "map", G_CALLBACK(on_map), page, NULL,
                          G_CONNECT_SWAPPED | G_CONNECT_AFTER);
    ppw_session_listen(session, on_session, page);
    return page->widget;
}
