/* The assistant's window: its steps, its buttons, and the way to the agent between them. */
#include "analyzer/gui/monitor/assistant.h"

#include "analyzer/gui/choosers.h"
#include "analyzer/gui/job.h"
#include "analyzer/gui/monitor/counters_page.h"
#include "analyzer/gui/monitor/defaults.h"
#include "analyzer/gui/monitor/machine_page.h"
#include "analyzer/gui/monitor/run_page.h"
#include "analyzer/gui/monitor/watcher.h"
#include "analyzer/gui/widgets.h"

#include <string.h>
#include <unistd.h>

#define MOST_REJOINABLE 3 /* on offer at a time */

enum step {
    MACHINE,
    COUNTERS,
    PROGRAM,
    STEPS
};

static const struct {
    const char *title;
    void (*fill)(GtkWidget *page, struct ppw_draft *draft);
} steps[STEPS] = {
    { "Machine", ppw_machine_page_fill },
    { "Counters", ppw_counters_page_fill },
    { "Program", ppw_run_page_fill },
};

struct assistant {
    struct ppw_main_window *main;
    struct ppw_draft draft;
    enum step step;
    bool starts_by_itself; /* once it is connected */
    char *host_key;        /* a fingerprint on show, or one that was accepted */
    GCancellable *call;
    GtkWindow *widget;
    GtkWidget *marks[STEPS], *holder, *recordings, *banner, *complaint, *trust;
    GtkWidget *spinner, *hint, *back, *next;
};

/* There is one at a time, and the next starts where it ended. */
static struct assistant *open_assistant;
static ppw_monitor_settings *latest_settings;
static char *latest_folder;

static bool is_busy(const struct assistant *assistant)
{
    return gtk_widget_get_visible(assistant->spinner);
}

static void check(void *data)
{
    struct assistant *assistant = data;
    const char *problem = ppw_form_problem(assistant->draft.form);

    if (!problem && assistant->step == COUNTERS &&
        !ppw_settings_check_metrics(assistant->draft.settings))
        problem = "One of the metrics is wrong.";
    if (!is_busy(assistant))
        ppw_label_set(assistant->hint, problem ? problem : "");
    ppw_set_style(assistant->hint, GTK_STYLE_CLASS_ERROR, problem);
    gtk_widget_set_sensitive(assistant->next, !problem && !is_busy(assistant));
    gtk_widget_set_sensitive(assistant->back, assistant->step != MACHINE || is_busy(assistant));
    gtk_widget_set_sensitive(assistant->holder, !is_busy(assistant));
}

static void on_edit(void *data)
{
    gtk_widget_hide(((struct assistant *)data)->banner);
    check(data);
}

/* NULL ends the wait. */
static void wait_for(struct assistant *assistant, const char *work)
{
    if (!work)
        ppw_job_cancel(&assistant->call);
    g_object_set(assistant->spinner, "active", work != NULL, "visible", work != NULL, NULL);
    ppw_label_set(assistant->hint, work ? work : "");
    on_edit(assistant);
}

static void complain(struct assistant *assistant, const GError *error)
{
    g_autofree char *text = g_strdup(error->message);

    wait_for(assistant, NULL);
    assistant->starts_by_itself = false;
    g_free(assistant->host_key);
    assistant->host_key = ppw_live_error_fingerprint(error);
    *text = g_ascii_toupper(*text);
    ppw_label_set(assistant->complaint, text);
    gtk_widget_set_visible(assistant->trust, assistant->host_key != NULL);
    gtk_widget_show(assistant->banner);
}

static void turn_to(struct assistant *assistant, enum step step)
{
    GtkWidget *page = g_object_new(GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "spacing",
                                   10, "margin", 18, "margin-top", 12, "margin-bottom", 12, NULL);

    ppw_destroy_children(assistant->holder);
    assistant->step = step;
    assistant->draft.form = ppw_form_new(page, on_edit, assistant);
    assistant->draft.focus = NULL;
    gtk_box_pack_start(GTK_BOX(assistant->holder), page, TRUE, TRUE, 0);
    steps[step].fill(page, &assistant->draft);
    for (unsigned i = 0; i < STEPS; i++)
        ppw_set_style(assistant->marks[i], "ppw-now", i == step);
    gtk_widget_set_visible(assistant->recordings, step == COUNTERS);
    gtk_button_set_label(GTK_BUTTON(assistant->next), step == PROGRAM ? "_Start" : "_Next");
    wait_for(assistant, NULL);
    gtk_widget_grab_focus(assistant->draft.focus && gtk_widget_is_visible(assistant->draft.focus)
                              ? assistant->draft.focus
                              : assistant->next);
}

static const char *folder_of(const struct assistant *assistant)
{
    return assistant->draft.folder && *assistant->draft.folder ? assistant->draft.folder : ".";
}

/* A run that could not be saved would be found out only at its end. */
static bool can_save(const char *folder, GError **error)
{
    return (g_file_test(folder, G_FILE_TEST_IS_DIR) && access(folder, W_OK | X_OK) == 0) ||
           ppw_live_fail(error, PPW_LIVE_ERROR_SETTINGS,
                         "Runs cannot be saved in \"%s\": it is no folder that you may write to.",
                         folder);
}

/* `recording` is one to rejoin, or NULL. */
static void start(struct assistant *assistant, const uint64_t *recording)
{
    const struct ppw_draft *draft = &assistant->draft;
    struct ppw_destination destination = { .folder = folder_of(assistant) };
    g_autoptr(ppw_monitor_settings) settings =
        ppw_defaults_finish(draft->settings, draft->description);
    g_autoptr(GError) error = NULL;
    ppw_monitor *monitor = NULL;

    if (can_save(destination.folder, &error))
        monitor = recording ? ppw_monitor_join(draft->connection, *recording, settings,
                                               &destination, &error)
                            : ppw_monitor_start(draft->connection, settings, &destination, &error);
    if (!monitor) {
        complain(assistant, error);
        return;
    }
    ppw_watcher_start(assistant->main, monitor, destination.folder);
    gtk_widget_destroy(GTK_WIDGET(assistant->widget));
}

static void rejoin(GObject *button, struct assistant *assistant)
{
    start(assistant, g_object_get_data(button, "recording"));
}

static void offer_recording(struct assistant *assistant, const struct ppw_listed_recording *listed)
{
    GtkWidget *label, *banner = ppw_banner_new("media-record-symbolic", &label);
    GtkWidget *button = g_object_new(GTK_TYPE_BUTTON, "label", "Rejoin", "visible", TRUE, "valign",
                                     GTK_ALIGN_CENTER, NULL);
    g_autofree char *text = g_strdup_printf(
        listed->state == PPW_RUN_DONE ? "The agent holds a finished run that is not saved yet: %s"
                                      : "The agent is recording: %s",
        listed->command);

    ppw_label_set(label, text);
    g_object_set(label, "lines", 1, "ellipsize", PANGO_ELLIPSIZE_END, NULL);
    g_object_set_data_full(G_OBJECT(button), "recording", g_memdup2(&listed->id, sizeof listed->id),
                           g_free);
    g_signal_connect(button, "clicked", G_CALLBACK(rejoin), assistant);
    gtk_container_add(GTK_CONTAINER(banner), button);
    gtk_container_add(GTK_CONTAINER(assistant->recordings), banner);
    gtk_widget_show(banner);
}

static void take_recordings(void *data, GAsyncResult *result)
{
    struct assistant *assistant = data;
    g_autoptr(GArray) all = ppw_connection_list_finish(result, NULL);
    g_autofree char *machine = ppw_address_name(&assistant->draft.settings->machine);

    ppw_destroy_children(assistant->recordings);
    for (unsigned i = all ? all->len : 0, offered = 0; i-- && offered < MOST_REJOINABLE;) {
        const struct ppw_listed_recording *listed =
            &g_array_index(all, struct ppw_listed_recording, i);

        if (listed->state <= PPW_RUN_DONE && !ppw_watchers_follow(machine, listed->id)) {
            offer_recording(assistant, listed);
            offered++;
        }
    }
    ppw_defaults_complete(assistant->draft.settings, assistant->draft.description);
    turn_to(assistant, assistant->starts_by_itself ? PROGRAM : COUNTERS);
    if (assistant->starts_by_itself)
        start(assistant, NULL);
}

static void take_description(void *data, GAsyncResult *result)
{
    struct assistant *assistant = data;
    g_autoptr(GError) error = NULL;

    assistant->draft.description = ppw_connection_describe_finish(result, &error);
    if (error) {
        complain(assistant, error);
        return;
    }
    void *call = ppw_call_new(&assistant->call, take_recordings, assistant);

    ppw_connection_list(assistant->draft.connection, assistant->call, ppw_call_return, call);
}

static void take_connection(void *data, GAsyncResult *result)
{
    struct assistant *assistant = data;
    struct ppw_draft *draft = &assistant->draft;
    g_autoptr(GError) error = NULL;

    draft->connection = ppw_connection_open_finish(result, &error);
    if (error) {
        complain(assistant, error);
        return;
    }
    void *call = ppw_call_new(&assistant->call, take_description, assistant);

    wait_for(assistant, "Asking what the machine can count…");
    ppw_connection_describe(draft->connection, draft->settings->domain, assistant->call,
                            ppw_call_return, call);
}

/* `host_key` is the one that the user has just accepted, or NULL. */
static void connect_to_agent(struct assistant *assistant, const char *host_key)
{
    struct ppw_draft *draft = &assistant->draft;
    struct ppw_credentials credentials = { draft->password && *draft->password ? draft->password
                                                                               : NULL,
                                           host_key };
    g_autofree char *name = ppw_address_name(&draft->settings->machine);
    g_autofree char *work = draft->settings->machine.transport == PPW_TRANSPORT_LOCAL
                                ? g_strdup("Starting the agent…")
                                : g_strdup_printf("Connecting to %s…", name);

    if (assistant->step != MACHINE)
        turn_to(assistant, MACHINE);
    g_clear_pointer(&draft->connection, ppw_connection_unref);
    draft->description = NULL;
    wait_for(assistant, work);

    void *call = ppw_call_new(&assistant->call, take_connection, assistant);

    ppw_connection_open(&draft->settings->machine, &credentials, assistant->call, ppw_call_return,
                        call);
}

static void trust(struct assistant *assistant)
{
    connect_to_agent(assistant, assistant->host_key);
}

static bool has_another_agent(const struct ppw_draft *draft)
{
    const char *used = ppw_connection_machine(draft->connection)->agent;
    const char *wanted = draft->settings->machine.agent;

    return !g_str_equal(used ? used : "", wanted ? wanted : "");
}

static void go_on(struct assistant *assistant)
{
    assistant->starts_by_itself = assistant->step == PROGRAM;
    if (assistant->step == MACHINE || has_another_agent(&assistant->draft))
        connect_to_agent(assistant, NULL);
    else if (assistant->step == COUNTERS)
        turn_to(assistant, PROGRAM);
    else
        start(assistant, NULL);
}

static void go_back(struct assistant *assistant)
{
    if (is_busy(assistant))
        wait_for(assistant, NULL);
    else
        turn_to(assistant, assistant->step - 1);
}

static bool load_from(struct assistant *assistant, const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(ppw_monitor_settings) settings = ppw_settings_load(path, &error);
    struct ppw_graph_style style;

    if (!settings || !ppw_style_parse(settings->style, &style, &error)) {
        complain(assistant, error);
        return false;
    }
    ppw_destroy_children(assistant->holder);
    ppw_settings_free(assistant->draft.settings);
    assistant->draft.settings = g_steal_pointer(&settings);
    g_clear_pointer(&assistant->draft.password, g_free); /* it was meant for another machine */
    turn_to(assistant, MACHINE);
    return true;
}

static void load(struct assistant *assistant)
{
    wait_for(assistant, NULL);

    g_autofree char *path = ppw_dialog_choose_path(assistant->widget, "Load Settings",
                                                   GTK_FILE_CHOOSER_ACTION_OPEN, NULL, NULL);

    if (path && load_from(assistant, path))
        ppw_label_set(assistant->hint, "The settings are loaded.");
}

static void save(struct assistant *assistant)
{
    wait_for(assistant, NULL);

    g_autofree char *offered = g_canonicalize_filename("monitor.conf", NULL);
    g_autofree char *path = ppw_dialog_choose_path(assistant->widget, "Save Settings",
                                                   GTK_FILE_CHOOSER_ACTION_SAVE, offered, NULL);
    g_autoptr(ppw_monitor_settings) settings =
        ppw_defaults_finish(assistant->draft.settings, assistant->draft.description);
    g_autoptr(GError) error = NULL;

    if (!path || !ppw_dialog_may_replace(assistant->widget, path, NULL))
        return;
    if (ppw_settings_save(settings, path, &error))
        ppw_label_set(assistant->hint, "The settings are saved.");
    else
        complain(assistant, error);
}

static void cancel(struct assistant *assistant)
{
    gtk_widget_destroy(GTK_WIDGET(assistant->widget));
}

static GtkWidget *add_button(struct assistant *assistant, GtkWidget *box, const char *label,
                             void (*act)(struct assistant *assistant))
{
    GtkWidget *button = g_object_new(GTK_TYPE_BUTTON, "label", label, "use-underline", TRUE,
                                     "width-request", 84, "valign", GTK_ALIGN_CENTER, NULL);

    g_signal_connect_swapped(button, "clicked", G_CALLBACK(act), assistant);
    gtk_container_add(GTK_CONTAINER(box), button);
    return button;
}

static GtkWidget *new_steps(struct assistant *assistant)
{
    GtkWidget *bar = ppw_styled(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 28), "ppw-steps");

    for (unsigned i = 0; i < STEPS; i++) {
        GtkWidget *mark = assistant->marks[i] = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 8);

        gtk_container_add(GTK_CONTAINER(mark),
                          ppw_styled(gtk_label_new((char[]){ (char)('1' + i), 0 }), "ppw-step"));
        gtk_container_add(GTK_CONTAINER(mark), gtk_label_new(steps[i].title));
        gtk_container_add(GTK_CONTAINER(bar), mark);
    }
    return bar;
}

static GtkWidget *new_actions(struct assistant *assistant)
{
    GtkWidget *bar = ppw_styled(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6), "ppw-actions");

    assistant->spinner = g_object_new(GTK_TYPE_SPINNER, "no-show-all", TRUE, NULL);
    assistant->hint = ppw_label_shortened(ppw_label_new("", NULL), PANGO_ELLIPSIZE_END);
    gtk_label_set_xalign(GTK_LABEL(assistant->hint), 1);
    add_button(assistant, bar, "_Load Settings…", load);
    add_button(assistant, bar, "Sa_ve Settings…", save);
    gtk_box_pack_start(GTK_BOX(bar), assistant->hint, TRUE, TRUE, 6);
    gtk_container_add(GTK_CONTAINER(bar), assistant->spinner);
    add_button(assistant, bar, "_Cancel", cancel);
    assistant->back = add_button(assistant, bar, "_Back", go_back);
    assistant->next =
        ppw_styled(add_button(assistant, bar, "_Next", go_on), GTK_STYLE_CLASS_SUGGESTED_ACTION);
    gtk_widget_set_can_default(assistant->next, TRUE);
    return bar;
}

static void on_destroy(struct assistant *assistant)
{
    struct ppw_draft *draft = &assistant->draft;

    ppw_job_cancel(&assistant->call);
    ppw_destroy_children(assistant->holder);
    g_clear_pointer(&draft->connection, ppw_connection_unref);
    latest_settings = draft->settings;
    latest_folder = draft->folder;
    if (draft->password)
        explicit_bzero(draft->password, strlen(draft->password));
    g_free(draft->password);
    g_free(assistant->host_key);
    open_assistant = NULL;
}

static struct assistant *new_assistant(struct ppw_main_window *window)
{
    struct assistant *assistant = g_new(struct assistant, 1);
    const char *workspace = ppw_workspace_path(window->session->workspace);
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0);

    *assistant = (struct assistant){
        window,
        { latest_settings ? g_steal_pointer(&latest_settings) : ppw_defaults_new(),
          .folder = latest_folder || !workspace ? g_steal_pointer(&latest_folder)
                                                : g_path_get_dirname(workspace),
          .changed = on_edit, .data = assistant },
        .widget = g_object_new(GTK_TYPE_WINDOW, "title", "Monitor", "default-width", 1040,
                               "default-height", 680, "transient-for", window->widget,
                               "window-position", GTK_WIN_POS_CENTER_ON_PARENT, "child", box, NULL),
        .holder = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0),
        .recordings = gtk_box_new(GTK_ORIENTATION_VERTICAL, 1),
    };
    assistant->banner = ppw_banner_new("dialog-warning-symbolic", &assistant->complaint);
    assistant->trust = add_button(assistant, assistant->banner, "_Trust This Key", trust);
    gtk_container_add(GTK_CONTAINER(box), new_steps(assistant));
    gtk_container_add(GTK_CONTAINER(box), assistant->recordings);
    gtk_box_pack_start(GTK_BOX(box), assistant->holder, TRUE, TRUE, 0);
    gtk_container_add(GTK_CONTAINER(box), assistant->banner);
    gtk_container_add(GTK_CONTAINER(box), new_actions(assistant));
    gtk_widget_show_all(box);
    gtk_widget_grab_default(assistant->next);
    g_signal_connect_swapped(assistant->widget, "destroy", G_CALLBACK(on_destroy), assistant);
    g_object_set_data_full(G_OBJECT(assistant->widget), "assistant", assistant, g_free);
    gtk_widget_show(GTK_WIDGET(assistant->widget));
    turn_to(assistant, MACHINE);
    return assistant;
}

void ppw_assistant_open(struct ppw_main_window *window, const char *settings_path)
{
    if (!open_assistant)
        open_assistant = new_assistant(window);
    gtk_window_present(open_assistant->widget);
    if (settings_path && load_from(open_assistant, settings_path)) {
        open_assistant->starts_by_itself = true;
        connect_to_agent(open_assistant, NULL);
    }
}
