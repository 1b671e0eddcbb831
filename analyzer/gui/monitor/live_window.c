/* Puts a live window together, and keeps its parts on the same run. */
#include "analyzer/gui/monitor/live_window.h"

#include "analyzer/gui/monitor/graph.h"
#include "analyzer/gui/monitor/panels.h"
#include "analyzer/gui/monitor/run_controls.h"
#include "analyzer/gui/monitor/selectors.h"
#include "analyzer/gui/monitor/style_picker.h"
#include "analyzer/gui/widgets.h"

#define TEXT_DELAY_MS 200 /* output and the status change no faster than they can be read */

struct live_window {
    struct ppw_watcher *watcher;
    GtkWindow *widget;
    struct ppw_selectors *selectors;
    struct ppw_live_graph *graph;
    struct ppw_run_controls *controls;
    GtkWidget *top, *bottom, *batch, *transcript, *whole, *restyle, *reveal;
    uint32_t run;
    bool follows_batch;
    struct ppw_graph_style style;
    unsigned text_timer;
};

static void open_window(struct ppw_watcher *watcher, uint32_t run, const struct live_window *like);

static const struct ppw_live_run *shown_run(const struct live_window *window)
{
    return ppw_monitor_run(window->watcher->monitor, window->run);
}

static bool shows_whole(const struct live_window *window)
{
    return gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(window->whole));
}

static void show_title(const struct live_window *window)
{
    const ppw_monitor_settings *settings = ppw_monitor_settings_of(window->watcher->monitor);
    g_autofree char *subject = ppw_selectors_describe(window->selectors);
    bool is_local = settings->machine.transport == PPW_TRANSPORT_LOCAL;
    g_autofree char *title = g_strconcat(subject, *subject ? " – " : "", shown_run(window)->command,
                                         is_local ? NULL : " on ", window->watcher->machine, NULL);
    g_autofree char *shown = ppw_shown(title);

    if (g_strcmp0(gtk_window_get_title(window->widget), shown) != 0)
        gtk_window_set_title(window->widget, shown);
}

static struct ppw_graph_subject ask_subject(void *data)
{
    const struct live_window *window = data;
    const struct ppw_live_run *run = shown_run(window);

    ppw_selectors_follow(window->selectors, run->readings);
    show_title(window);
    return (struct ppw_graph_subject){
        run->readings, ppw_selectors_stream(window->selectors),
        ppw_selectors_quantity(window->selectors),
        shows_whole(window) ? PPW_HISTORY_WHOLE_MEANS : PPW_HISTORY_RECENT,
        run->state == PPW_RUN_WAITING  ? "Waiting for the program to start…"
        : run->state <= PPW_RUN_PAUSED ? "Waiting for the first reading…"
                                       : "There are no readings"
    };
}

static void redraw(void *data)
{
    ppw_live_graph_update(((struct live_window *)data)->graph);
}

static gboolean show_texts(void *data)
{
    struct live_window *window = data;

    window->text_timer = 0;
    ppw_run_controls_show(window->controls, shown_run(window));
    ppw_transcript_panel_show(window->transcript, &window->watcher->transcripts[window->run]);
    return G_SOURCE_REMOVE;
}

static void show_texts_soon(struct live_window *window)
{
    if (!window->text_timer)
        window->text_timer = g_timeout_add(TEXT_DELAY_MS, show_texts, window);
}

static void show_run(struct live_window *window)
{
    g_clear_handle_id(&window->text_timer, g_source_remove);
    show_texts(window);
    show_title(window);
    redraw(window);
}

static void on_changed(void *data, struct ppw_live_run *run)
{
    struct live_window *window = data;

    if (window->follows_batch && run->index > window->run && run->state != PPW_RUN_WAITING &&
        run->state != PPW_RUN_SKIPPED)
        window->run = run->index;
    ppw_batch_panel_update(window->batch, run, window->run);
    show_run(window);
}

static void on_readings(void *data, struct ppw_live_run *run)
{
    struct live_window *window = data;

    if (run->index != window->run)
        return;
    redraw(window);
    show_texts_soon(window);
}

static void on_output(void *window, G_GNUC_UNUSED struct ppw_live_run *run,
                      G_GNUC_UNUSED int descriptor, G_GNUC_UNUSED GBytes *bytes)
{
    show_texts_soon(window);
}

static void on_notice(void *data, G_GNUC_UNUSED struct ppw_live_run *run, const char *text)
{
    struct live_window *window = data;

    ppw_toast(ppw_live_graph_widget(window->graph), text);
    show_texts_soon(window);
}

static void on_link(void *window, G_GNUC_UNUSED const GError *lost)
{
    show_run(window);
}

static void on_finished(void *window)
{
    show_run(window);
}

static void choose_run(void *data, uint32_t run)
{
    struct live_window *window = data;

    window->run = run;
    window->follows_batch = shown_run(window) == ppw_monitor_current(window->watcher->monitor);
    show_run(window);
}

static void open_another(struct live_window *window)
{
    open_window(window->watcher, window->follows_batch ? PPW_FOLLOW_BATCH : window->run, window);
}

static void save_image(struct live_window *window)
{
    g_autofree char *near = g_build_filename(window->watcher->folder, "graph", NULL);

    ppw_live_graph_save(window->graph, near);
}

static void switch_controls(struct live_window *window)
{
    bool shown = !gtk_widget_get_visible(window->top);

    gtk_widget_set_visible(window->top, shown);
    gtk_widget_set_visible(window->bottom, shown);
    gtk_widget_set_visible(window->transcript, shown);
    gtk_widget_set_visible(window->batch,
                           shown && ppw_monitor_run_count(window->watcher->monitor) > 1);
    gtk_widget_set_visible(window->reveal, !shown);
}

static gboolean on_graph_click(struct live_window *window, const GdkEventButton *button)
{
    GtkWidget *popover = GTK_WIDGET(gtk_menu_button_get_popover(GTK_MENU_BUTTON(window->restyle)));

    if (button->button != GDK_BUTTON_PRIMARY)
        return GDK_EVENT_PROPAGATE;
    if (!gtk_widget_get_visible(window->top))
        switch_controls(window);
    else
        gtk_popover_popup(GTK_POPOVER(popover));
    return GDK_EVENT_STOP;
}

static gboolean on_key(struct live_window *window, const GdkEventKey *event)
{
    unsigned held = event->state & gtk_accelerator_get_default_mod_mask();
    unsigned key = held == GDK_CONTROL_MASK ? gdk_keyval_to_lower(event->keyval) : 0;

    if (key == GDK_KEY_h ||
        (event->keyval == GDK_KEY_Escape && !gtk_widget_get_visible(window->top)))
        switch_controls(window);
    else if (key == GDK_KEY_p)
        ppw_run_controls_switch(window->controls);
    else if (key == GDK_KEY_n)
        open_another(window);
    else if (key == GDK_KEY_s)
        save_image(window);
    else if (key == GDK_KEY_w)
        gtk_window_close(window->widget);
    else if (key == GDK_KEY_q)
        g_action_group_activate_action(G_ACTION_GROUP(g_application_get_default()), "quit", NULL);
    else
        return GDK_EVENT_PROPAGATE;
    return GDK_EVENT_STOP;
}

static gboolean on_close(const struct live_window *window)
{
    return !ppw_watcher_may_close(window->watcher, window->widget);
}

static void on_destroy(struct live_window *window)
{
    ppw_monitor_stop_listening(window->watcher->monitor, window);
    g_clear_handle_id(&window->text_timer, g_source_remove);
}

static GtkWidget *new_tool(struct live_window *window, const char *icon, const char *name,
                           const char *keys, void (*act)(struct live_window *window))
{
    GtkWidget *button = ppw_icon_button(GTK_TYPE_BUTTON, icon, name);
    g_autofree char *tooltip = g_strdup_printf("%s (%s)", name, keys);

    gtk_widget_set_tooltip_text(button, tooltip);
    g_signal_connect_swapped(button, "clicked", G_CALLBACK(act), window);
    return button;
}

static GtkWidget *new_top(struct live_window *window, const struct live_window *like)
{
    const ppw_monitor_settings *settings = ppw_monitor_settings_of(window->watcher->monitor);
    GtkWidget *bar = ppw_styled(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6), "ppw-bar");
    GtkWidget *history =
        ppw_switch_new((const char *[]){ "Recent", "Whole Run", NULL }, like && shows_whole(like));
    g_autoptr(GList) buttons = gtk_container_get_children(GTK_CONTAINER(history));

    window->selectors =
        ppw_selectors_new(bar, settings, like ? like->selectors : NULL, redraw, window);
    window->whole = buttons->next->data;
    g_signal_connect_swapped(window->whole, "toggled", G_CALLBACK(redraw), window);
    gtk_box_pack_end(GTK_BOX(bar), history, FALSE, FALSE, 0);
    return bar;
}

static GtkWidget *new_bottom(struct live_window *window)
{
    GtkWidget *bottom = ppw_styled(gtk_box_new(GTK_ORIENTATION_VERTICAL, 0), "ppw-foot");
    GtkWidget *bar = ppw_styled(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6), "ppw-bar");
    GtkWidget *picker = ppw_style_picker_new(&window->style, redraw, window);

    g_object_set(picker, "margin", 10, NULL);
    window->controls = ppw_run_controls_new(window->watcher, bar);
    window->restyle = ppw_drop_button(ppw_label_new("Style", NULL), "Restyle", picker);

    GtkWidget *tools[] = {
        new_tool(window, "view-fullscreen-symbolic", "Hide Controls", "Ctrl+H", switch_controls),
        new_tool(window, "window-new-symbolic", "New Window", "Ctrl+N", open_another),
        new_tool(window, "camera-photo-symbolic", "Save Image", "Ctrl+S", save_image),
        window->restyle,
    };

    for (size_t i = 0; i < G_N_ELEMENTS(tools); i++)
        gtk_box_pack_end(GTK_BOX(bar), tools[i], FALSE, FALSE, 0);
    gtk_container_add(GTK_CONTAINER(bottom), bar);
    gtk_container_add(GTK_CONTAINER(bottom), ppw_run_controls_status(window->controls));
    return bottom;
}

static GtkWidget *new_middle(struct live_window *window)
{
    GtkWidget *across = gtk_paned_new(GTK_ORIENTATION_HORIZONTAL);
    GtkWidget *down = gtk_paned_new(GTK_ORIENTATION_VERTICAL);

    window->graph = ppw_live_graph_new(&window->style, ask_subject, window);
    window->batch = ppw_batch_panel_new(window->watcher, choose_run, window);
    window->transcript = ppw_transcript_panel_new();
    window->reveal =
        new_tool(window, "view-restore-symbolic", "Show Controls", "Escape", switch_controls);

    GtkWidget *stage = ppw_toast_area_new(ppw_live_graph_widget(window->graph));

    g_object_set(ppw_styled(window->reveal, GTK_STYLE_CLASS_OSD), "halign", GTK_ALIGN_END, "valign",
                 GTK_ALIGN_START, "margin", 4, "no-show-all", TRUE, NULL);
    gtk_overlay_add_overlay(GTK_OVERLAY(stage), window->reveal);
    g_signal_connect_swapped(ppw_live_graph_widget(window->graph), "button-release-event",
                             G_CALLBACK(on_graph_click), window);
    gtk_paned_pack1(GTK_PANED(down), stage, TRUE, FALSE);
    gtk_paned_pack2(GTK_PANED(down), window->transcript, FALSE, TRUE);
    gtk_paned_pack1(GTK_PANED(across), window->batch, FALSE, FALSE);
    gtk_paned_pack2(GTK_PANED(across), down, TRUE, FALSE);
    return across;
}

static void open_window(struct ppw_watcher *watcher, uint32_t run, const struct live_window *like)
{
    static const struct ppw_monitor_listener listener = {
        .changed = on_changed,
        .readings = on_readings,
        .output = on_output,
        .notice = on_notice,
        .link = on_link,
        .finished = on_finished,
    };
    struct live_window *window = g_new0(struct live_window, 1);
    const struct ppw_live_run *current = ppw_monitor_current(watcher->monitor);
    bool is_batch = ppw_monitor_run_count(watcher->monitor) > 1;
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0);

    window->watcher = watcher;
    window->follows_batch = run == PPW_FOLLOW_BATCH;
    window->run = like ? like->run : !window->follows_batch ? run : current ? current->index : 0;
    window->style = like ? like->style : ppw_style_presets->style;
    if (!like)
        ppw_style_parse(ppw_monitor_settings_of(watcher->monitor)->style, &window->style, NULL);
    window->widget = g_object_new(GTK_TYPE_WINDOW, "default-width", is_batch ? 1080 : 840,
                                  "default-height", 580, "child", box, NULL);
    window->top = new_top(window, like);
    window->bottom = new_bottom(window);
    gtk_container_add(GTK_CONTAINER(box), window->top);
    gtk_container_add(GTK_CONTAINER(box), ppw_run_controls_banner(window->controls));
    gtk_box_pack_start(GTK_BOX(box), new_middle(window), TRUE, TRUE, 0);
    gtk_container_add(GTK_CONTAINER(box), window->bottom);
    gtk_widget_show_all(box);
    gtk_widget_set_visible(window->batch, is_batch);
    g_signal_connect_swapped(window->widget, "key-press-event", G_CALLBACK(on_key), window);
    g_signal_connect_swapped(window->widget, "delete-event", G_CALLBACK(on_close), window);
    g_signal_connect_swapped(window->widget, "destroy", G_CALLBACK(on_destroy), window);
    g_object_set_data_full(G_OBJECT(window->widget), "window", window, g_free);
    ppw_monitor_listen(watcher->monitor, &listener, window);
    ppw_watcher_add_window(watcher, window->widget);
    ppw_batch_panel_update(window->batch, shown_run(window), window->run);
    show_run(window);
    gtk_widget_grab_focus(window->whole);
    gtk_window_present(window->widget);
}

void ppw_live_window_open(struct ppw_watcher *watcher, uint32_t run)
{
    open_window(watcher, run, NULL);
}
