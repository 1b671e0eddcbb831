/* Two columns of settings, and under them those that few need. */
#include "analyzer/gui/monitor/run_page.h"

#include "analyzer/gui/job.h"
#include "analyzer/gui/monitor/probe_list.h"
#include "analyzer/gui/monitor/style_picker.h"
#include "analyzer/gui/widgets.h"

#define PARTS_OF_A_CORE 1000000

struct page {
    struct ppw_draft *draft;
    GtkWidget *targets[PPW_WATCH_MACHINE + 1], *place, *directory, *scoping, *functions, *tracing,
        *pid;
    GtkListStore *processes;
    GCancellable *listing;
    /* The settings that the form cannot edit as they are. */
    unsigned scope_choice;
    bool has_functions, has_trace;
    char *triggers;
    int64_t cpu_budget;
    struct ppw_graph_style style;
};

static void copy_triggers(const struct page *page, bool has_functions)
{
    GPtrArray *triggers = page->draft->settings->triggers;
    g_auto(GStrv) parts = g_strsplit(has_functions ? page->triggers : "", ";", -1);

    g_ptr_array_set_size(triggers, 0);
    for (char **part = parts; *part; part++)
        if (*g_strstrip(*part))
            g_ptr_array_add(triggers, g_strdup(*part));
}

static bool starts_program(const ppw_monitor_settings *settings)
{
    return settings->target == PPW_WATCH_COMMAND || settings->target == PPW_WATCH_BATCH;
}

static void show_fitting_fields(const struct page *page)
{
    const ppw_monitor_settings *settings = page->draft->settings;
    enum ppw_watch target = settings->target;

    for (unsigned i = 0; i < G_N_ELEMENTS(page->targets); i++)
        gtk_widget_set_visible(page->targets[i], i == target);
    gtk_widget_set_visible(page->directory, starts_program(settings));
    gtk_widget_set_visible(page->place, target != PPW_WATCH_MACHINE);
    gtk_widget_set_visible(page->scoping, starts_program(settings));
    gtk_widget_set_visible(page->functions, starts_program(settings));
    gtk_widget_set_sensitive(page->tracing, page->has_functions);
}

static void on_edit(void *data)
{
    struct page *page = data;
    ppw_monitor_settings *settings = page->draft->settings;
    bool has_functions = page->has_functions && starts_program(settings);

    settings->system_wide = page->scope_choice && starts_program(settings);
    settings->cpu_budget = (double)page->cpu_budget / PARTS_OF_A_CORE;
    settings->trace = page->has_trace && has_functions;
    if (has_functions != (ppw_probes_place(settings->probes, PPW_FUNCTIONS_PROBE) >= 0))
        ppw_probes_choose(settings->probes, PPW_FUNCTIONS_PROBE, has_functions ? "" : NULL);
    copy_triggers(page, has_functions);
    show_fitting_fields(page);
    page->draft->changed(page->draft->data);
}

static void on_style(void *data)
{
    const struct page *page = data;

    g_free(page->draft->settings->style);
    page->draft->settings->style = ppw_style_format(&page->style);
}

static void take_processes(void *data, GAsyncResult *result)
{
    const struct page *page = data;
    g_autoptr(GArray) processes = ppw_connection_list_processes_finish(result, NULL);

    for (unsigned i = processes ? processes->len : 0; i--;) {
        const struct ppw_listed_process *process =
            &g_array_index(processes, struct ppw_listed_process, i);
        g_autofree char *pid = g_strdup_printf("%" G_GINT64_FORMAT, process->pid);
        g_autofree char *command = ppw_shown(process->command);

        gtk_list_store_insert_with_values(page->processes, NULL, -1, 0, pid, 1, command, -1);
    }
}

static gboolean is_sought(GtkEntryCompletion *completion, const char *key, GtkTreeIter *row,
                          G_GNUC_UNUSED void *data)
{
    g_autofree char *pid = NULL, *command = NULL;

    gtk_tree_model_get(gtk_entry_completion_get_model(completion), row, 0, &pid, 1, &command, -1);
    return pid && (g_str_has_prefix(pid, key) || strcasestr(command, key));
}

/* A part of its command finds a process, as its number does. */
static void offer_processes(struct page *page)
{
    g_autoptr(GtkListStore) store = gtk_list_store_new(2, G_TYPE_STRING, G_TYPE_STRING);
    g_autoptr(GtkEntryCompletion) completion =
        g_object_new(GTK_TYPE_ENTRY_COMPLETION, "model", store, "popup-set-width", FALSE, NULL);
    GtkCellRenderer *command = g_object_new(GTK_TYPE_CELL_RENDERER_TEXT, "ellipsize",
                                            PANGO_ELLIPSIZE_END, "width-chars", 50, NULL);
    void *call = ppw_call_new(&page->listing, take_processes, page);

    page->processes = store;
    gtk_entry_completion_set_text_column(completion, 0);
    gtk_entry_completion_set_match_func(completion, is_sought, NULL, NULL);
    gtk_cell_layout_pack_start(GTK_CELL_LAYOUT(completion), command, TRUE);
    gtk_cell_layout_add_attribute(GTK_CELL_LAYOUT(completion), command, "text", 1);
    g_object_set(page->pid, "completion", completion, "width-chars", 26, NULL);
    g_signal_connect_swapped(page->pid, "destroy", G_CALLBACK(ppw_job_cancel), &page->listing);
    ppw_connection_list_processes(page->draft->connection, page->listing, ppw_call_return, call);
}

static void add_program(struct page *page, GtkWidget *column)
{
    static const struct ppw_amount pid = { NULL, 1, 1, G_MAXINT32, "Its number, or type its name" };
    ppw_monitor_settings *settings = page->draft->settings;
    struct ppw_form *form = page->draft->form;
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_VERTICAL, 6);

    gtk_container_add(GTK_CONTAINER(column), box);
    ppw_form_section(form, box, "Program");
    ppw_form_switch(form, NULL, &settings->target,
                    (const char *[]){ "Command", "Running PID", "File of Commands", "None", NULL });
    page->targets[PPW_WATCH_COMMAND] = ppw_form_section(form, box, NULL);
    page->draft->focus = ppw_form_text(form, "Command", &settings->command, "./solver --size 100");
    page->targets[PPW_WATCH_PID] = ppw_form_section(form, box, NULL);
    page->pid = ppw_form_amount(form, "PID", &settings->pid, &pid);
    page->targets[PPW_WATCH_BATCH] = ppw_form_section(form, box, NULL);
    ppw_form_path(form, "File", &settings->batch, "One command a line, run in turn",
                  GTK_FILE_CHOOSER_ACTION_OPEN);
    page->targets[PPW_WATCH_MACHINE] = ppw_form_section(form, box, NULL);
    ppw_form_remark(form, "The whole machine is monitored, CPU by CPU, until you stop.");
    page->directory = ppw_form_section(form, box, NULL);
    ppw_form_text(form, "Directory", &settings->directory,
                  settings->machine.transport == PPW_TRANSPORT_LOCAL ? "The current one"
                                                                     : "Your home there");
    page->place = ppw_form_section(form, box, NULL);
    ppw_form_text(form, "Bind to CPUs", &settings->cpus, "Any; or such as 0-3,6");
    page->scoping = ppw_form_section(form, box, NULL);
    ppw_form_switch(form, "Count", &page->scope_choice,
                    (const char *[]){ "Per Thread", "System-wide", NULL });
    offer_processes(page);
}

static void add_readings(struct page *page, GtkWidget *column)
{
    static const struct ppw_amount buffer = { "KiB", 1024, 4, 1 << 20, "automatic" };
    ppw_monitor_settings *settings = page->draft->settings;
    struct ppw_form *form = page->draft->form;

    ppw_form_section(form, column, "Readings");
    ppw_form_amount(form, "Period", &settings->period_ns, &ppw_period_amount);
    ppw_form_amount(form, "Buffer size", &settings->buffer_bytes, &buffer);
}

static void add_functions(struct page *page, GtkWidget *column)
{
    struct ppw_form *form = page->draft->form;
    GtkWidget *box = page->functions = gtk_box_new(GTK_ORIENTATION_VERTICAL, 6);

    gtk_container_add(GTK_CONTAINER(column), box);
    ppw_form_section(form, box, "Functions");
    ppw_form_check(form, "Profile a program that was built with ppwcc", &page->has_functions);
    page->tracing = ppw_form_section(form, box, NULL);
    ppw_form_check(form, "Trace every call, for a timeline", &page->has_trace);
    gtk_widget_set_tooltip_text(
        ppw_form_text(form, "Triggers", &page->triggers, "start:solve; stop:memory>2G"),
        "Start or stop tracing on entry to a function, or when a counter passes a threshold");
}

static void add_saving(const struct page *page, GtkWidget *column)
{
    ppw_monitor_settings *settings = page->draft->settings;
    struct ppw_form *form = page->draft->form;

    ppw_form_section(form, column, "Files");
    ppw_form_path(form, "Save runs in", &page->draft->folder, "The current folder",
                  GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER);
    ppw_form_check(form, "Write a log of the counters", &settings->log_counters);
    ppw_form_check(form, "Write a log of the metrics", &settings->log_metrics);
    ppw_form_path(form, "Save logs in", &settings->log_folder, "The current folder",
                  GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER);
}

static void add_agent(struct page *page, GtkWidget *column)
{
    static const struct ppw_amount cpu = { "% of a core", PARTS_OF_A_CORE / 100.0, 0.01, 100,
                                           "automatic" },
                                   memory = { "MiB", 1 << 20, 1, 1 << 20, "automatic" };
    ppw_monitor_settings *settings = page->draft->settings;
    struct ppw_form *form = page->draft->form;

    ppw_form_section(form, column, "Agent");
    ppw_form_text(form, "Path", &settings->machine.agent, "ppw-agent");
    ppw_form_choice(form, "Keep readings", &settings->keeping,
                    (const char *[]){ "On its disk", "In a ring of the buffer's size",
                                      "Only down the connection", NULL });
    ppw_form_amount(form, "CPU budget", &page->cpu_budget, &cpu);
    ppw_form_amount(form, "Memory budget", &settings->memory_budget, &memory);
}

static void add_limits(const struct page *page)
{
    static const struct ppw_amount every = { "of the first counter", 1, 1, 1e15, "never" },
                                   duration = { "s", 1e9, 0.001, 1e9, "the end" };
    ppw_monitor_settings *settings = page->draft->settings;

    ppw_form_amount(page->draft->form, "Also after each", &settings->every, &every);
    ppw_form_amount(page->draft->form, "Stop after", &settings->duration_ns, &duration);
}

static GtkWidget *add_column(GtkWidget *columns)
{
    GtkWidget *column = gtk_box_new(GTK_ORIENTATION_VERTICAL, 16);

    gtk_container_add(GTK_CONTAINER(columns), column);
    return column;
}

static void free_page(void *data)
{
    g_free(((struct page *)data)->triggers);
    g_free(data);
}

static struct page *new_page(struct ppw_draft *draft)
{
    const ppw_monitor_settings *settings = draft->settings;
    struct page *page = g_new(struct page, 1);
    GString *triggers = g_string_new("");

    for (unsigned i = 0; i < settings->triggers->len; i++)
        g_string_append_printf(triggers, "%s%s", i ? "; " : "",
                               (const char *)settings->triggers->pdata[i]);
    *page = (struct page){
        draft,
        .scope_choice = settings->system_wide,
        .has_functions = settings->trace || settings->triggers->len ||
                         ppw_probes_place(settings->probes, PPW_FUNCTIONS_PROBE) >= 0,
        .has_trace = settings->trace || ppw_probes_place(settings->probes, PPW_FUNCTIONS_PROBE) < 0,
        .triggers = g_string_free(triggers, FALSE),
        .cpu_budget = (int64_t)(settings->cpu_budget * PARTS_OF_A_CORE + 0.5),
        .style = ppw_style_presets->style,
    };
    ppw_style_parse(settings->style, &page->style, NULL);
    return page;
}

void ppw_run_page_fill(GtkWidget *widget, struct ppw_draft *draft)
{
    struct page *page = new_page(draft);
    GtkWidget *columns = g_object_new(GTK_TYPE_BOX, "spacing", 36, "homogeneous", TRUE, NULL);
    GtkWidget *left = add_column(columns), *right = add_column(columns);

    draft->form = ppw_form_new(columns, on_edit, page);
    add_program(page, left);
    add_readings(page, left);
    add_limits(page);
    add_functions(page, left);
    ppw_form_section(draft->form, right, "Graph style");
    ppw_form_row(draft->form, NULL, ppw_style_picker_new(&page->style, on_style, page));
    add_saving(page, right);
    add_agent(page, right);
    gtk_box_pack_start(GTK_BOX(widget), ppw_scrolled(columns, GTK_POLICY_NEVER), TRUE, TRUE, 0);
    g_object_set_data_full(G_OBJECT(widget), "page", page, free_page);
    gtk_widget_show_all(widget);
    show_fitting_fields(page);
}
