/* The chosen counters beside the machine's, with their event list and their command. */
#include "analyzer/gui/counter_picker.h"

#include "analyzer/gui/choosers.h"
#include "analyzer/gui/counter_tree.h"
#include "analyzer/gui/dialogs.h"
#include "analyzer/gui/job.h"
#include "analyzer/gui/widgets.h"
#include "format/perfsuite/event_list.h"

#include <string.h>

#define USUAL_DOMAIN "user"

struct picker {
    struct ppw_event_list list;
    struct ppw_counter_tree *tree;
    ppw_connection *connection; /* to this machine's agent, once it is open */
    GCancellable *opening;
    GtkWidget *widget, *chosen, *domain, *command, *problem;
};

static const char *domain_of(const struct ppw_event_list *list)
{
    return *list->domain ? list->domain : USUAL_DOMAIN;
}

/* The choice as ppwrun's options, unquoted; none for an empty one. */
static char **options_of(const struct picker *picker)
{
    const struct ppw_event_list *list = &picker->list;
    char **options = g_new0(char *, 3);

    if (!list->count)
        return options;

    GString *counters = g_string_new("--counters=");

    for (uint32_t i = 0; i < list->count; i++)
        g_string_append_printf(counters, "%s%s", i ? "," : "", list->names[i]);
    options[0] = g_string_free(counters, FALSE);
    if (!g_str_equal(domain_of(list), USUAL_DOMAIN))
        options[1] = g_strconcat("--counter-domain=", list->domain, NULL);
    return options;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
static void show_command(const struct picker *picker)
{
    g_auto(GStrv) options = options_of(picker);
    g_autoptr(GString) command = g_string_new("ppwrun");

    for (char **option = options; *option; option++)
        ppw_append_shell_word(command, *option);
    gtk_entry_set_text(GTK_ENTRY(picker->command), command->str);
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

static uint32_t place_of(const struct ppw_event_list *list, const char *name)
{
    uint32_t place = 0;

    while (place < list->count && !g_str_equal(list->names[place], name))
        place++;
    return place;
}

static bool is_chosen(void *data, const char *name)
{
    const struct picker *picker = data;

    return place_of(&picker->list, name) < picker->list.count;
}

static void show_chosen(void *data)
{
    struct picker *picker = data;

    ppw_destroy_children(picker->chosen);
    for (uint32_t i = 0; i < picker->list.count; i++)
        gtk_container_add(GTK_CONTAINER(picker->chosen),
                          ppw_counter_tree_chosen_row(picker->tree, NULL, picker->list.names[i]));
    if (!picker->list.count)
        gtk_container_add(GTK_CONTAINER(picker->chosen),
                          ppw_label_new("Click an event to choose it.", GTK_STYLE_CLASS_DIM_LABEL));
    gtk_widget_show_all(picker->chosen);
}

static void choose(struct picker *picker, const struct ppw_event_list *list)
{
    bool has_new_domain = !g_str_equal(domain_of(list), domain_of(&picker->list));

    picker->list = *list;
    gtk_combo_box_set_active_id(GTK_COMBO_BOX(picker->domain), domain_of(list));
    if (has_new_domain && picker->connection)
        ppw_counter_tree_list(picker->tree, picker->connection, domain_of(list));
    ppw_label_set(picker->problem, "");
    show_chosen(picker);
    show_command(picker);
    ppw_counter_tree_show_choice(picker->tree);
}

static void toggle(void *data, const char *name)
{
    struct picker *picker = data;
    struct ppw_event_list list = picker->list;
    uint32_t place = place_of(&list, name);
    struct ppw_xml_problem problem;

    if (place < list.count) {
        memmove(list.names + place, list.names + place + 1,
                (--list.count - place) * sizeof *list.names);
    } else if (!ppw_event_list_add(&list, name, &problem)) {
        ppw_label_set(picker->problem, problem.text);
        return;
    }
    choose(picker, &list);
}

static void on_domain(struct picker *picker)
{
    struct ppw_event_list list = picker->list;

    g_strlcpy(list.domain, gtk_combo_box_get_active_id(GTK_COMBO_BOX(picker->domain)),
              sizeof list.domain);
    if (!g_str_equal(list.domain, domain_of(&picker->list)))
        choose(picker, &list);
}

static GtkWindow *window_of(const struct picker *picker)
{
    return GTK_WINDOW(gtk_widget_get_toplevel(picker->widget));
}

static void show_problem(const struct picker *picker, const char *path, const char *why)
{
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *text = g_strconcat(name, ": ", why, NULL);

    ppw_label_set(picker->problem, text);
}

static void open_list(struct picker *picker)
{
    g_autofree char *path = ppw_dialog_choose_event_list(window_of(picker), false, PPW_EVENT_LISTS);
    struct ppw_event_list list = { 0 };
    struct ppw_xml_problem problem;

    if (!path)
        return;
    if (!ppw_event_list_read(&list, path, &problem))
        show_problem(picker, path, problem.text);
    else if (list.is_profile)
        show_problem(picker, path, "it sets up a profile, and lists no events to count");
    else
        choose(picker, &list);
}

static void save_list(const struct picker *picker)
{
    g_autofree char *path = ppw_dialog_choose_event_list(window_of(picker), true, NULL);
    g_autoptr(GError) error = NULL;

    if (!path || !ppw_dialog_may_replace(window_of(picker), path, NULL))
        return;

    g_autoptr(GFile) file = g_file_new_for_path(path);
    char *text = ppw_event_list_format(&picker->list);

    ppw_label_set(picker->problem, "");
    if (!text || !g_file_replace_contents(file, text, strlen(text), NULL, FALSE, G_FILE_CREATE_NONE,
                                          NULL, NULL, &error))
        show_problem(picker, path, error ? error->message : "out of memory");
    free(text);
}

static void copy_command(const struct picker *picker)
{
    gtk_clipboard_set_text(gtk_clipboard_get(GDK_SELECTION_CLIPBOARD),
                           gtk_entry_get_text(GTK_ENTRY(picker->command)), -1);
}

static void add_button(struct picker *picker, GtkWidget *box, const char *label, GCallback clicked)
{
    GtkWidget *button = gtk_button_new_with_mnemonic(label);

    g_signal_connect_swapped(button, "clicked", clicked, picker);
    gtk_container_add(GTK_CONTAINER(box), button);
}

static GtkWidget *new_side(struct picker *picker)
{
    GtkWidget *side = gtk_box_new(GTK_ORIENTATION_VERTICAL, 6);
    GtkWidget *files = g_object_new(GTK_TYPE_BOX, "spacing", 6, "homogeneous", TRUE, NULL);

    g_signal_connect_swapped(picker->domain, "changed", G_CALLBACK(on_domain), picker);
    add_button(picker, files, "_Open List…", G_CALLBACK(open_list));
    add_button(picker, files, "_Save List…", G_CALLBACK(save_list));
    g_object_set(side, "width-request", 270, "hexpand", FALSE, NULL);
    gtk_container_add(GTK_CONTAINER(side), ppw_label_new("Chosen", "ppw-heading"));
    gtk_box_pack_start(GTK_BOX(side), ppw_scrolled(picker->chosen, GTK_POLICY_NEVER), TRUE, TRUE,
                       0);
    gtk_container_add(GTK_CONTAINER(side), picker->domain);
    gtk_container_add(GTK_CONTAINER(side), files);
    return side;
}

static void take_connection(void *data, GAsyncResult *result)
{
    struct picker *picker = data;
    g_autoptr(GError) error = NULL;

    picker->connection = ppw_connection_open_finish(result, &error);
    if (picker->connection)
        ppw_counter_tree_list(picker->tree, picker->connection, domain_of(&picker->list));
    else
        ppw_counter_tree_fail(picker->tree, error);
}

static void disconnect(struct picker *picker)
{
    ppw_job_cancel(&picker->opening);
    g_clear_pointer(&picker->connection, ppw_connection_unref);
}

/* It lasts as long as its widget. */
static struct picker *new_picker(void)
{
    struct picker *picker = g_new(struct picker, 1);
    GtkWidget *lists = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 12);
    GtkWidget *bar = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6);

    *picker = (struct picker){
        .tree = ppw_counter_tree_new((struct ppw_counter_tree_owner){
            is_chosen, toggle, show_chosen, picker, PPW_EVENTS | PPW_VIRTUAL_COUNTERS }),
        .widget = gtk_box_new(GTK_ORIENTATION_VERTICAL, 6),
        .chosen = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0),
        .domain = ppw_domain_combo_new(),
        .command = ppw_named(g_object_new(GTK_TYPE_ENTRY, "editable", FALSE, NULL), "Command"),
        .problem = ppw_label_wrapped(ppw_label_new("", GTK_STYLE_CLASS_ERROR)),
    };
    gtk_box_pack_start(GTK_BOX(lists), ppw_counter_tree_widget(picker->tree), TRUE, TRUE, 0);
    gtk_container_add(GTK_CONTAINER(lists), new_side(picker));
    gtk_box_pack_start(GTK_BOX(bar), ppw_styled(picker->command, GTK_STYLE_CLASS_MONOSPACE), TRUE,
                       TRUE, 0);
    add_button(picker, bar, "Co_py", G_CALLBACK(copy_command));
    gtk_box_pack_start(GTK_BOX(picker->widget), lists, TRUE, TRUE, 0);
    gtk_container_add(GTK_CONTAINER(picker->widget), bar);
    gtk_container_add(GTK_CONTAINER(picker->widget), picker->problem);
    g_object_set_data_full(G_OBJECT(picker->widget), "picker", picker, g_free);
    gtk_widget_show_all(picker->widget);
    choose(picker, &(struct ppw_event_list){ 0 });
    void *call = ppw_call_new(&picker->opening, take_connection, picker);

    ppw_connection_open(&(struct ppw_address){ 0 }, NULL, picker->opening, ppw_call_return, call);
    g_signal_connect_swapped(picker->widget, "destroy", G_CALLBACK(disconnect), picker);
    return picker;
}

void ppw_counter_picker_run(GtkWindow *parent)
{
    static struct ppw_event_list latest;
    struct picker *picker = new_picker();
    GtkWidget *dialog = gtk_dialog_new_with_buttons("Choose Counters", parent, GTK_DIALOG_MODAL,
                                                    "_Close", GTK_RESPONSE_CLOSE, NULL);
    GtkWidget *content = gtk_dialog_get_content_area(GTK_DIALOG(dialog));

    gtk_window_set_default_size(GTK_WINDOW(dialog), 1000, 600);
    g_object_set(content, "margin", 12, NULL);
    gtk_box_pack_start(GTK_BOX(content), picker->widget, TRUE, TRUE, 0);
    choose(picker, &latest);
    ppw_dialog_run(dialog);
    latest = picker->list;
    gtk_widget_destroy(dialog);
}
