/* Dialogs for messages, questions, work and names. */
#include "analyzer/gui/dialogs.h"

#include "analyzer/gui/widgets.h"

#define WORK_TICK_MS 300

static unsigned open_dialogs;

bool ppw_dialog_is_open(void)
{
    return open_dialogs > 0;
}

int ppw_dialog_run(GtkWidget *dialog)
{
    open_dialogs++;
    int response = gtk_dialog_run(GTK_DIALOG(dialog));

    open_dialogs--;
    return response;
}

static GtkWidget *new_message(GtkWindow *parent, GtkMessageType type, const char *heading,
                              const char *detail)
{
    g_autofree char *shown_heading = ppw_shown(heading), *shown_detail = ppw_shown(detail);
    GtkWidget *dialog = gtk_message_dialog_new(parent, GTK_DIALOG_MODAL, type, GTK_BUTTONS_NONE,
                                               "%s", shown_heading);

    gtk_message_dialog_format_secondary_text(GTK_MESSAGE_DIALOG(dialog), "%s", shown_detail);
    return dialog;
}

void ppw_dialog_error(GtkWindow *parent, const char *heading, const GError *error)
{
    GtkWidget *dialog = new_message(parent, GTK_MESSAGE_ERROR, heading, error->message);

    gtk_widget_grab_focus(gtk_dialog_add_button(GTK_DIALOG(dialog), "_OK", GTK_RESPONSE_OK));
    ppw_dialog_run(dialog);
    gtk_widget_destroy(dialog);
}

int ppw_dialog_ask(GtkWindow *parent, const char *question, const char *detail, const char *reject,
                   const char *accept)
{
    GtkWidget *dialog = new_message(parent, GTK_MESSAGE_QUESTION, question, detail);

    if (reject)
        gtk_dialog_add_button(GTK_DIALOG(dialog), reject, GTK_RESPONSE_REJECT);
    gtk_dialog_add_buttons(GTK_DIALOG(dialog), "_Cancel", GTK_RESPONSE_CANCEL, accept,
                           GTK_RESPONSE_ACCEPT, NULL);
    gtk_dialog_set_default_response(GTK_DIALOG(dialog),
                                    reject ? GTK_RESPONSE_ACCEPT : GTK_RESPONSE_CANCEL);
    int response = ppw_dialog_run(dialog);

    gtk_widget_destroy(dialog);
    return response;
}

struct work {
    GtkWidget *dialog, *bar;
    const int *progress;
    unsigned timer;
};

static gboolean show_progress(void *data)
{
    const struct work *work = data;

    ppw_progress_show(work->bar, g_atomic_int_get(work->progress));
    gtk_widget_show(work->dialog);
    return G_SOURCE_CONTINUE;
}

static void wind_down(GtkDialog *dialog)
{
    gtk_dialog_set_response_sensitive(dialog, GTK_RESPONSE_CANCEL, FALSE);
}

static void end_work(struct work *work)
{
    g_source_remove(work->timer);
    g_free(work);
}

GtkWidget *ppw_dialog_show_work(GtkWindow *parent, const char *heading, const int *progress,
                                GCancellable *cancellable)
{
    struct work *work = g_new(struct work, 1);
    GtkWidget *dialog = gtk_message_dialog_new(parent, GTK_DIALOG_MODAL, GTK_MESSAGE_OTHER,
                                               GTK_BUTTONS_CANCEL, "%s", heading);

    *work = (struct work){ dialog, ppw_named(gtk_progress_bar_new(), "Working"), progress,
                           g_timeout_add(WORK_TICK_MS, show_progress, work) };
    gtk_container_add(
        GTK_CONTAINER(gtk_message_dialog_get_message_area(GTK_MESSAGE_DIALOG(dialog))), work->bar);
    gtk_widget_show(work->bar);
    g_signal_connect_swapped(dialog, "response", G_CALLBACK(g_cancellable_cancel), cancellable);
    g_signal_connect(dialog, "response", G_CALLBACK(wind_down), NULL);
    g_signal_connect(dialog, "delete-event", G_CALLBACK(gtk_true), NULL);
    g_signal_connect_swapped(dialog, "destroy", G_CALLBACK(end_work), work);
    return dialog;
}

struct naming {
    const ppw_workspace *workspace;
    const ppw_revision *revision;
    GtkWidget *dialog, *entry, *problem;
};

static char *typed_name(const struct naming *naming)
{
    return g_strstrip(g_strdup(gtk_entry_get_text(GTK_ENTRY(naming->entry))));
}

static void check_name(const struct naming *naming)
{
    g_autofree char *name = typed_name(naming);
    const ppw_revision *holder = ppw_workspace_find(naming->workspace, name);
    bool taken = holder && holder != naming->revision;

    ppw_label_set(naming->problem, taken ? "Another revision has this name." : "");
    gtk_dialog_set_response_sensitive(GTK_DIALOG(naming->dialog), GTK_RESPONSE_ACCEPT,
                                      *name && !taken);
}

static char *suggest_name(const ppw_workspace *workspace)
{
    for (unsigned number = ppw_workspace_revision_count(workspace) + 1;; number++) {
        g_autofree char *name = g_strdup_printf("Revision %u", number);

        if (!ppw_workspace_find(workspace, name))
            return g_steal_pointer(&name);
    }
}

char *ppw_dialog_revision_name(GtkWindow *parent, const ppw_workspace *workspace,
                               const ppw_revision *revision)
{
    g_autofree char *initial =
        revision ? ppw_shown(ppw_revision_name(revision)) : suggest_name(workspace);
    struct naming naming = {
        .workspace = workspace,
        .revision = revision,
        .dialog = gtk_dialog_new_with_buttons(
            revision ? "Rename Revision" : "New Revision", parent, GTK_DIALOG_MODAL, "_Cancel",
            GTK_RESPONSE_CANCEL, revision ? "_Rename" : "C_reate", GTK_RESPONSE_ACCEPT, NULL),
        .entry = g_object_new(GTK_TYPE_ENTRY, "text", initial, "activates-default", TRUE,
                              "max-length", 200, "width-chars", 36, NULL),
        .problem = ppw_label_new("", GTK_STYLE_CLASS_ERROR),
    };
    GtkContainer *content = GTK_CONTAINER(gtk_dialog_get_content_area(GTK_DIALOG(naming.dialog)));

    g_object_set(content, "margin", 12, "spacing", 6, NULL);
    gtk_container_add(content, ppw_label_new("A revision is one version of a program.", NULL));
    gtk_container_add(content, ppw_named(naming.entry, "Revision name"));
    gtk_container_add(content, naming.problem);
    gtk_widget_show_all(GTK_WIDGET(content));
    gtk_dialog_set_default_response(GTK_DIALOG(naming.dialog), GTK_RESPONSE_ACCEPT);
    g_signal_connect_swapped(naming.entry, "changed", G_CALLBACK(check_name), &naming);
    char *name = ppw_dialog_run(naming.dialog) == GTK_RESPONSE_ACCEPT ? typed_name(&naming) : NULL;

    gtk_widget_destroy(naming.dialog);
    return name;
}
