/* The timeline's page: its tools, its area, and a line that says what is on show. */
#include "analyzer/gui/custom_page.h"
#include "analyzer/gui/timeline_area.h"
#include "analyzer/gui/widgets.h"

#include <math.h>

static const struct layer {
    enum ppw_layer bit;
    const char *title;
} layers[] = {
    { PPW_LAYER_MESSAGES, "Messages" },
    { PPW_LAYER_WAITS, "Waits" },
    { PPW_LAYER_PATH, "Critical path" },
    { PPW_LAYER_CLASSES, "Colour by class" },
};

struct page {
    const struct ppw_view *view;
    struct ppw_session *session;
    struct ppw_timeline_area *area;
    GtkWidget *stack, *content, *message, *search, *scrollbar;
    GtkWidget *switches[G_N_ELEMENTS(layers)];
    GtkWidget *notices, *status, *caveats, *row_button;
    bool is_refreshing;
};

static struct page *page_of(GtkWidget *widget)
{
    return g_object_get_data(G_OBJECT(widget), "page");
}

static char *stretch_text(const struct ppw_timeline_area *area, double from_ns, double to_ns)
{
    double step_ns = (to_ns - from_ns) / 100;
    g_autofree char *from = ppw_moment_text(from_ns, step_ns, area->picture.sight.to_ns);
    g_autofree char *to = ppw_moment_text(to_ns, step_ns, area->picture.sight.to_ns);

    return g_strdup_printf("%s to %s", from, to);
}

static char *status_text(const struct ppw_timeline_area *area, const char *shown)
{
    const struct ppw_picture *picture = &area->picture;

    if (area->remark)
        return g_strdup(area->remark);
    if (picture->chosen.location != PPW_NO_ID && area->drag != PPW_DRAG_RANGE)
        return ppw_timeline_area_describe(area, &picture->chosen, ": ");
    if (picture->range.from_ns >= picture->range.to_ns)
        return g_strdup_printf("%s. Drag along the axis to select a range for the tables.", shown);

    g_autofree char *range =
        stretch_text(area, (double)picture->range.from_ns, (double)picture->range.to_ns);
    g_autofree char *length = ppw_duration_text(picture->range.to_ns - picture->range.from_ns);

    return g_strdup_printf("Selected %s (%s)", range, length);
}

static void set_label(GtkWidget *label, const char *text)
{
    if (!g_str_equal(gtk_label_get_text(GTK_LABEL(label)), text))
        ppw_label_set(label, text);
}

static void refresh(void *data)
{
    struct page *page = data;
    const struct ppw_timeline_area *area = page->area;
    const struct ppw_picture *picture = &area->picture;

    if (area->loader && ppw_loader_error(area->loader)) {
        ppw_message_set(page->message, "The trace cannot be read",
                        ppw_loader_error(area->loader)->message);
        gtk_stack_set_visible_child(GTK_STACK(page->stack), page->message);
    }
    if (!picture->timeline)
        return;

    g_autofree char *window = stretch_text(area, picture->sight.from_ns, picture->sight.to_ns);
    g_autofree char *shown = g_strconcat("Showing ", window, NULL);
    g_autofree char *status = status_text(area, shown), *caveats = ppw_loader_caveats(area->loader);

    atk_object_set_description(gtk_widget_get_accessible(area->widget), shown);
    set_label(page->status, status);
    set_label(page->caveats, caveats);
    gtk_widget_set_sensitive(page->row_button, picture->chosen.location != PPW_NO_ID &&
                                                   picture->chosen.site != PPW_NO_ID);
    /* It keeps its room, or the picture would shift whenever it came. */
    gtk_widget_set_child_visible(page->scrollbar, gtk_adjustment_get_page_size(area->lanes) <
                                                      gtk_adjustment_get_upper(area->lanes) - 0.01);
    page->is_refreshing = true;
    for (size_t i = 0; i < G_N_ELEMENTS(layers); i++) {
        gtk_toggle_button_set_active(GTK_TOGGLE_BUTTON(page->switches[i]),
                                     picture->layers & layers[i].bit);
        gtk_widget_set_sensitive(page->switches[i], layers[i].bit == PPW_LAYER_CLASSES ||
                                                        ppw_timeline_has_ties(picture->timeline));
    }
    page->is_refreshing = false;
}

static void show_notices(struct page *page, const struct ppw_records *records)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (uint32_t i = 0; i < records->notice_count; i++)
        g_string_append_printf(text, "%s%s", i ? " " : "", records->notices[i].text);

    g_autofree char *shown = ppw_shown(text->str);

    ppw_label_set(page->notices, text->str);
    gtk_widget_set_tooltip_text(page->notices, shown);
    gtk_widget_set_visible(page->notices, text->len > 0);
}

static void follow_session(struct page *page)
{
    struct ppw_session *session = page->session;
    struct ppw_open_run *run = ppw_session_current_run(session);
    const struct ppw_records *records =
        run && !run->loading && run->reader ? ppw_reader_records_with_streams(run->reader) : NULL;
    bool is_traced = records && records->summary.has_trace;

    /* A page out of sight only lets go of a run that is no longer the current one. */
    if (!gtk_widget_get_mapped(page->stack) && run != page->area->run) {
        if (!ppw_open_run_is_same(run, page->area->run))
            ppw_timeline_area_set_run(page->area, NULL);
        return;
    }
    if (!run)
        ppw_message_set(page->message, "No run", "Add a run to this revision.");
    else if (!records)
        ppw_message_set(page->message, run->loading ? "Loading…" : "The run cannot be read",
                        run->loading ? run->name : run->error->message);
    else if (!is_traced)
        ppw_message_set(page->message, "This run has no trace", page->view->needs);
    else
        show_notices(page, records);
    gtk_stack_set_visible_child(GTK_STACK(page->stack), is_traced ? page->content : page->message);
    ppw_timeline_area_set_run(page->area, is_traced ? run : NULL);
    page->area->picture.range =
        session->from_ns == PPW_ALL && session->to_ns == PPW_ALL
            ? (struct ppw_stretch){ 0 }
            : (struct ppw_stretch){ MAX(session->from_ns, 0),
                                    session->to_ns == PPW_ALL ? PPW_MAX_TIME_NS : session->to_ns };
    ppw_timeline_area_update(page->area);
}

static void hear(void *page, G_GNUC_UNUSED unsigned changes)
{
    follow_session(page);
}

static void toggle_layer(struct page *page)
{
    if (page->is_refreshing)
        return;
    page->area->picture.layers = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(layers); i++)
        if (gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(page->switches[i])))
            page->area->picture.layers |= layers[i].bit;
    ppw_timeline_area_update(page->area);
}

static void change_search(struct page *page)
{
    ppw_timeline_area_set_search(page->area, gtk_entry_get_text(GTK_ENTRY(page->search)));
}

static void stop_search(struct page *page)
{
    gtk_entry_set_text(GTK_ENTRY(page->search), "");
    gtk_widget_grab_focus(page->area->widget);
}

static void find_next(struct page *page)
{
    ppw_timeline_area_find(page->area, false);
}

static void find_previous(struct page *page)
{
    ppw_timeline_area_find(page->area, true);
}

static gboolean press_search_key(struct page *page, const GdkEventKey *event)
{
    bool finds = event->keyval == GDK_KEY_Return || event->keyval == GDK_KEY_KP_Enter ||
                 event->keyval == GDK_KEY_F3;

    if (finds)
        ppw_timeline_area_find(page->area, event->state & GDK_SHIFT_MASK);
    return finds;
}

static void zoom_in(struct page *page)
{
    ppw_timeline_area_zoom(page->area, 2, NAN);
}

static void zoom_out(struct page *page)
{
    ppw_timeline_area_zoom(page->area, 0.5, NAN);
}

static void show_all(struct page *page)
{
    ppw_timeline_area_show_all(page->area);
}

static void heighten(struct page *page)
{
    ppw_timeline_area_stretch(page->area, 2, NAN);
}

static void flatten(struct page *page)
{
    ppw_timeline_area_stretch(page->area, 0.5, NAN);
}

static void show_row(struct page *page)
{
    ppw_timeline_area_show_row(page->area);
}

static GtkWidget *add_group(GtkWidget *bar)
{
    GtkWidget *group = ppw_styled(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 0), "linked");

    gtk_container_add(GTK_CONTAINER(bar), group);
    return group;
}

static void add_tool(struct page *page, GtkWidget *group, const char *icon, const char *name,
                     const char *keys, void (*act)(struct page *page))
{
    GtkWidget *button = ppw_named(gtk_button_new_from_icon_name(icon, GTK_ICON_SIZE_BUTTON), name);
    g_autofree char *tooltip = g_strdup_printf("%s (%s)", name, keys);

    gtk_widget_set_tooltip_text(button, tooltip);
    gtk_widget_set_focus_on_click(button, false);
    g_signal_connect_swapped(button, "clicked", G_CALLBACK(act), page);
    gtk_container_add(GTK_CONTAINER(group), button);
}

static GtkWidget *new_layer_menu(struct page *page)
{
    GtkWidget *button = ppw_named(gtk_menu_button_new(), "Show");
    GtkWidget *face = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 4);
    GtkWidget *popover = gtk_popover_new(button), *list = gtk_box_new(GTK_ORIENTATION_VERTICAL, 4);

    for (size_t i = 0; i < G_N_ELEMENTS(layers); i++) {
        page->switches[i] = gtk_check_button_new_with_label(layers[i].title);
        g_signal_connect_swapped(page->switches[i], "toggled", G_CALLBACK(toggle_layer), page);
        gtk_container_add(GTK_CONTAINER(list), page->switches[i]);
    }
    g_object_set(list, "margin", 8, NULL);
    gtk_widget_show_all(list);
    gtk_container_add(GTK_CONTAINER(popover), list);
    gtk_menu_button_set_popover(GTK_MENU_BUTTON(button), popover);
    gtk_container_remove(GTK_CONTAINER(button), gtk_bin_get_child(GTK_BIN(button)));
    gtk_container_add(GTK_CONTAINER(face), gtk_label_new("Show"));
    gtk_container_add(GTK_CONTAINER(face),
                      gtk_image_new_from_icon_name("pan-down-symbolic", GTK_ICON_SIZE_BUTTON));
    gtk_container_add(GTK_CONTAINER(button), face);
    return button;
}

static GtkWidget *new_tools(struct page *page)
{
    GtkWidget *bar = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6), *group = add_group(bar);

    add_tool(page, group, "zoom-out-symbolic", "Zoom out", "-, or the wheel", zoom_out);
    add_tool(page, group, "zoom-fit-best-symbolic", "Show all", "Home", show_all);
    add_tool(page, group, "zoom-in-symbolic", "Zoom in", "+, or the wheel", zoom_in);
    group = add_group(bar);
    add_tool(page, group, "view-restore-symbolic", "Lower lanes", "<, or Ctrl and the wheel",
             flatten);
    add_tool(page, group, "view-fullscreen-symbolic", "Taller lanes", ">, or Ctrl and the wheel",
             heighten);
    gtk_container_add(GTK_CONTAINER(bar), new_layer_menu(page));

    page->search = ppw_named(gtk_search_entry_new(), "Find a call");
    gtk_entry_set_placeholder_text(GTK_ENTRY(page->search), "Find a call or mark");
    gtk_entry_set_width_chars(GTK_ENTRY(page->search), 8);
    gtk_entry_set_max_width_chars(GTK_ENTRY(page->search), 26);
    g_signal_connect_swapped(page->search, "changed", G_CALLBACK(change_search), page);
    g_signal_connect_swapped(page->search, "stop-search", G_CALLBACK(stop_search), page);
    g_signal_connect_swapped(page->search, "key-press-event", G_CALLBACK(press_search_key), page);
    group = add_group(bar);
    gtk_box_set_child_packing(GTK_BOX(bar), group, false, false, 0, GTK_PACK_END);
    gtk_container_add(GTK_CONTAINER(group), page->search);
    add_tool(page, group, "go-previous-symbolic", "Previous call", "Shift+N", find_previous);
    add_tool(page, group, "go-next-symbolic", "Next call", "N", find_next);
    g_object_set(bar, "margin", 6, NULL);
    return bar;
}

static GtkWidget *new_status(struct page *page)
{
    GtkWidget *bar = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 12);
    GtkWidget *lines = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0);

    page->status = ppw_label_shortened(ppw_label_new("", NULL), PANGO_ELLIPSIZE_MIDDLE);
    page->caveats = ppw_label_shortened(ppw_label_new("", "dim-label"), PANGO_ELLIPSIZE_END);
    page->row_button = gtk_button_new_with_label("Show in Table");
    gtk_widget_set_tooltip_text(page->row_button,
                                "The chosen call's function in the profile (Enter)");
    gtk_widget_set_valign(page->row_button, GTK_ALIGN_CENTER);
    g_signal_connect_swapped(page->row_button, "clicked", G_CALLBACK(show_row), page);
    gtk_container_add(GTK_CONTAINER(lines), page->status);
    gtk_container_add(GTK_CONTAINER(lines), page->caveats);
    gtk_box_pack_start(GTK_BOX(bar), lines, true, true, 0);
    gtk_box_pack_end(GTK_BOX(bar), page->row_button, false, false, 0);
    g_object_set(bar, "margin-start", 8, "margin-end", 6, "margin-top", 2, "margin-bottom", 2,
                 NULL);
    return bar;
}

static GtkWidget *create(const struct ppw_view *view, struct ppw_session *session)
{
    struct page *page = g_new0(struct page, 1);
    GtkWidget *middle = ppw_styled(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 0), "view");

    page->view = view;
    page->session = session;
    page->area = ppw_timeline_area_new(session, refresh, page);
    page->scrollbar =
        ppw_named(gtk_scrollbar_new(GTK_ORIENTATION_VERTICAL, page->area->lanes), "Lanes");
    page->notices = ppw_label_shortened(ppw_label_new("", "dim-label"), PANGO_ELLIPSIZE_END);
    g_object_set(page->notices, "margin-start", 8, "margin-end", 8, "margin-bottom", 4, NULL);
    gtk_box_pack_start(GTK_BOX(middle), page->area->widget, true, true, 0);
    gtk_box_pack_start(GTK_BOX(middle), page->scrollbar, false, false, 0);

    page->content = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0);
    gtk_container_add(GTK_CONTAINER(page->content), new_tools(page));
    gtk_container_add(GTK_CONTAINER(page->content), page->notices);
    gtk_box_pack_start(GTK_BOX(page->content), middle, true, true, 0);
    gtk_container_add(GTK_CONTAINER(page->content), new_status(page));

    page->message = ppw_message_new();
    page->stack = gtk_stack_new();
    gtk_container_add(GTK_CONTAINER(page->stack), page->message);
    gtk_container_add(GTK_CONTAINER(page->stack), page->content);
    gtk_widget_show_all(page->stack);
    gtk_widget_set_no_show_all(page->notices, true);
    g_object_set_data_full(G_OBJECT(page->stack), "page", page, g_free);
    g_signal_connect_data(page->stack, "map", G_CALLBACK(follow_session), page, NULL,
                          G_CONNECT_SWAPPED | G_CONNECT_AFTER);
    ppw_session_listen(session, hear, page);
    return page->stack;
}

static void focus_search(GtkWidget *widget)
{
    gtk_widget_grab_focus(page_of(widget)->search);
}

static void show_moment(GtkWidget *widget, const struct ppw_moment *moment)
{
    struct page *page = page_of(widget);

    follow_session(page);
    ppw_timeline_area_show_moment(page->area, moment);
    gtk_widget_grab_focus(page->area->widget);
}

static char *seconds_option(const char *name, double time_ns)
{
    char number[G_ASCII_DTOSTR_BUF_SIZE];

    return g_strdup_printf("--%s=%s", name,
                           g_ascii_formatd(number, sizeof number, "%.9f", time_ns / 1e9));
}

static void add_options(GtkWidget *widget, GPtrArray *words)
{
    const struct ppw_timeline_area *area = page_of(widget)->area;
    const struct ppw_picture *picture = &area->picture;

    if (!picture->timeline)
        return;

    g_autoptr(GString) shown = g_string_new(NULL);

    if (picture->sight.from_ns > (double)picture->timeline->span.from_ns)
        g_ptr_array_add(words, seconds_option("from", picture->sight.from_ns));
    if (picture->sight.to_ns < (double)picture->timeline->span.to_ns)
        g_ptr_array_add(words, seconds_option("to", picture->sight.to_ns));
    if (area->search)
        g_ptr_array_add(words, g_strconcat("--highlight=", area->search, NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(layers); i++)
        if (picture->layers & layers[i].bit)
            g_string_append_printf(shown, "%s%s", shown->len ? "," : "",
                                   ppw_layer_names[g_bit_nth_lsf(layers[i].bit, -1)]);
    if (picture->layers != PPW_USUAL_LAYERS)
        g_ptr_array_add(words, g_strconcat("--show=", shown->len ? shown->str : "calls", NULL));
}

const struct ppw_custom_page ppw_timeline_page = { "timeline", create, focus_search, show_moment,
                                                   add_options };
