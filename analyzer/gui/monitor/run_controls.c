/* Each control asks the monitor, and changes only when the run has. */
#include "analyzer/gui/monitor/run_controls.h"

#include "analyzer/gui/form.h"
#include "analyzer/gui/monitor/panels.h"
#include "analyzer/gui/widgets.h"
#include "viz/cell_text.h"

struct ppw_run_controls {
    struct ppw_watcher *watcher;
    const struct ppw_live_run *run;
    GtkWidget *pause, *skip, *stop, *tune, *period, *request, *problem, *analyze;
    GtkWidget *status, *banner, *complaint, *reconnect;
    struct ppw_form *form;
    int64_t period_ns;
};

GtkWidget *ppw_run_controls_status(const struct ppw_run_controls *controls)
{
    return controls->status;
}

GtkWidget *ppw_run_controls_banner(const struct ppw_run_controls *controls)
{
    return controls->banner;
}

static bool is_in_reach(const struct ppw_run_controls *controls)
{
    enum ppw_run_state state = controls->run->state;

    return (state == PPW_RUN_RUNNING || state == PPW_RUN_PAUSED) && !controls->watcher->lost &&
           !controls->watcher->is_stopping;
}

static void show_status(const struct ppw_run_controls *controls)
{
    const struct ppw_live_run *run = controls->run;
    g_autofree char *state = ppw_run_state_text(run);
    g_autofree char *memory = g_format_size(run->agent_bytes);
    bool is_out_of_reach = controls->watcher->lost && run->state < PPW_RUN_DONE;
    g_autoptr(GString) text = g_string_new(is_out_of_reach ? "Disconnected" : state);

    if (run->pid)
        g_string_append_printf(text, " · PID %" G_GINT64_FORMAT, run->pid);
    if (run->readings)
        g_string_append_printf(text, " · %'" G_GINT64_FORMAT " readings",
                               ppw_readings_count(run->readings));
    if (run->agent_bytes)
        g_string_append_printf(text, " · Agent: %.1f%% of a core, %s", 100 * run->agent_cpu,
                               memory);
    if (run->file)
        g_string_append_printf(text, " · Saved as %s", run->file);
    ppw_label_set(controls->status, text->str);
}

static void show_banner(const struct ppw_run_controls *controls)
{
    const struct ppw_watcher *watcher = controls->watcher;
    const GError *failure = controls->run->error;
    bool is_lost = watcher->lost && ppw_monitor_current(watcher->monitor);
    g_autofree char *text =
        is_lost ? g_strconcat("The connection was lost; the agent goes on recording. ",
                              watcher->lost->message, NULL)
                : g_strdup(failure ? failure->message : "");

    ppw_label_set(controls->complaint, text);
    gtk_widget_set_visible(controls->reconnect, is_lost);
    gtk_widget_set_sensitive(controls->reconnect, !watcher->is_reconnecting);
    gtk_widget_set_visible(controls->banner, *text != '\0');
}

static void set_face(GtkWidget *button, const char *label, const char *icon)
{
    if (g_strcmp0(gtk_button_get_label(GTK_BUTTON(button)), label) != 0)
        g_object_set(button, "label", label, "always-show-image", TRUE, "image",
                     gtk_image_new_from_icon_name(icon, GTK_ICON_SIZE_BUTTON), NULL);
}

void ppw_run_controls_show(struct ppw_run_controls *controls, const struct ppw_live_run *run)
{
    const struct ppw_watcher *watcher = controls->watcher;
    bool is_paused = run->state == PPW_RUN_PAUSED;
    g_autoptr(GString) period = g_string_new(run->period_ns ? "Every " : "Period");

    controls->run = run;
    if (run->period_ns)
        g_string_append_printf(period, "%.10g ms", (double)run->period_ns / 1e6);
    ppw_label_set(controls->period, period->str);
    set_face(controls->pause, is_paused ? "Resume" : "Pause",
             is_paused ? "media-playback-start-symbolic" : "media-playback-pause-symbolic");
    ppw_set_style(controls->pause, GTK_STYLE_CLASS_SUGGESTED_ACTION, is_paused);
    gtk_widget_set_sensitive(controls->pause, is_in_reach(controls));
    gtk_widget_set_sensitive(controls->skip, is_in_reach(controls));
    gtk_widget_set_sensitive(controls->tune, is_in_reach(controls));
    gtk_widget_set_sensitive(controls->stop, ppw_monitor_current(watcher->monitor) &&
                                                 !watcher->lost && !watcher->is_stopping);
    gtk_widget_set_visible(controls->analyze,
                           run->state == PPW_RUN_DONE || ppw_filing_has(watcher->filing, run));
    show_status(controls);
    show_banner(controls);
}

void ppw_run_controls_switch(struct ppw_run_controls *controls)
{
    if (is_in_reach(controls))
        (controls->run->state == PPW_RUN_PAUSED ? ppw_monitor_resume
                                                : ppw_monitor_pause)(controls->watcher->monitor);
}

static void skip(struct ppw_run_controls *controls)
{
    ppw_monitor_skip(controls->watcher->monitor);
}

static void stop(struct ppw_run_controls *controls)
{
    ppw_watcher_stop(controls->watcher);
    ppw_run_controls_show(controls, controls->run);
}

static void reconnect(struct ppw_run_controls *controls)
{
    ppw_watcher_reconnect(controls->watcher);
    show_banner(controls);
}

static void analyze(struct ppw_run_controls *controls)
{
    ppw_filing_show(controls->watcher->filing, controls->run);
}

static void check_tuning(void *data)
{
    const struct ppw_run_controls *controls = data;
    const char *problem = ppw_form_problem(controls->form);

    ppw_label_set(controls->problem, problem ? problem : "");
    gtk_widget_set_visible(controls->problem, problem != NULL);
}

static void retune(struct ppw_run_controls *controls)
{
    const char *request = gtk_entry_get_text(GTK_ENTRY(controls->request));

    if (ppw_form_problem(controls->form) || !is_in_reach(controls))
        return;
    ppw_monitor_retune(controls->watcher->monitor, controls->period_ns,
                       *request ? (const char *[]){ request, NULL } : NULL);
    gtk_entry_set_text(GTK_ENTRY(controls->request), "");
    gtk_toggle_button_set_active(GTK_TOGGLE_BUTTON(controls->tune), FALSE);
}

static GtkWidget *new_button(struct ppw_run_controls *controls, const char *label,
                             void (*clicked)(struct ppw_run_controls *controls))
{
    GtkWidget *button = gtk_button_new_with_label(label);

    g_signal_connect_swapped(button, "clicked", G_CALLBACK(clicked), controls);
    return button;
}

static GtkWidget *new_tuning(struct ppw_run_controls *controls)
{
    static const struct ppw_amount period = { "ms", 1e6, 1, 3600000, "unchanged" };
    GtkWidget *box = g_object_new(GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "margin",
                                  10, "width-request", 340, NULL);
    struct ppw_form *form = controls->form = ppw_form_new(box, check_tuning, controls);

    ppw_form_section(form, box, NULL);
    g_signal_connect_swapped(ppw_form_amount(form, "Period", &controls->period_ns, &period),
                             "activate", G_CALLBACK(retune), controls);
    controls->request =
        ppw_form_row(form, "Probe",
                     ppw_named(g_object_new(GTK_TYPE_ENTRY, "placeholder-text",
                                            "disk to add one, -disk to end it", NULL),
                               "Probe"));
    g_signal_connect_swapped(controls->request, "activate", G_CALLBACK(retune), controls);
    controls->problem = ppw_form_row(form, NULL, ppw_label_new("", GTK_STYLE_CLASS_ERROR));
    g_object_set(controls->problem, "no-show-all", TRUE, "visible", FALSE, NULL);
    gtk_widget_set_halign(ppw_form_row(form, NULL, new_button(controls, "Apply", retune)),
                          GTK_ALIGN_END);
    controls->period = ppw_label_new("", NULL);
    return ppw_drop_button(controls->period, "Retune", box);
}

static GtkWidget *new_banner(struct ppw_run_controls *controls)
{
    GtkWidget *banner = ppw_banner_new("dialog-warning-symbolic", &controls->complaint);

    controls->reconnect = new_button(controls, "Reconnect", reconnect);
    gtk_widget_set_valign(controls->reconnect, GTK_ALIGN_CENTER);
    gtk_container_add(GTK_CONTAINER(banner), controls->reconnect);
    return banner;
}

struct ppw_run_controls *ppw_run_controls_new(struct ppw_watcher *watcher, GtkWidget *bar)
{
    struct ppw_run_controls *controls = g_new0(struct ppw_run_controls, 1);
    GtkWidget *group = ppw_styled(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 0), "linked");

    controls->watcher = watcher;
    controls->pause = new_button(controls, NULL, ppw_run_controls_switch);
    controls->skip = new_button(controls, NULL, skip);
    controls->stop = new_button(controls, NULL, stop);
    controls->tune = new_tuning(controls);
    controls->analyze = new_button(controls, "Analyze", analyze);
    controls->status = ppw_label_shortened(ppw_label_new("", "ppw-status"), PANGO_ELLIPSIZE_MIDDLE);
    controls->banner = new_banner(controls);
    set_face(controls->skip, "Next", "media-skip-forward-symbolic");
    set_face(controls->stop, "Stop", "media-playback-stop-symbolic");
    g_object_set(controls->pause, "tooltip-text", "Pause or resume the program (Ctrl+P)",
                 "width-request", 96, NULL);
    g_object_set(controls->skip, "tooltip-text", "End this command, and go on with the next",
                 "no-show-all", ppw_monitor_run_count(watcher->monitor) == 1, NULL);
    gtk_widget_set_tooltip_text(controls->stop,
                                "Save the run. A program that was started here is ended; one that "
                                "was attached to runs on");
    gtk_widget_set_tooltip_text(controls->tune, "Change the period or the probes");
    g_object_set(controls->analyze, "tooltip-text", "Show this run in the main window",
                 "no-show-all", TRUE, NULL);
    gtk_container_add(GTK_CONTAINER(group), controls->pause);
    gtk_container_add(GTK_CONTAINER(group), controls->skip);
    gtk_container_add(GTK_CONTAINER(group), controls->stop);
    gtk_container_add(GTK_CONTAINER(bar), group);
    gtk_container_add(GTK_CONTAINER(bar), controls->tune);
    gtk_container_add(GTK_CONTAINER(bar), controls->analyze);
    g_object_set_data_full(G_OBJECT(bar), "controls", controls, g_free);
    return controls;
}
