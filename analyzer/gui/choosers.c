/* Sets up GTK's file chooser for each kind of file, and settles suffixes and replacing. */
#include "analyzer/gui/choosers.h"

#include "analyzer/gui/dialogs.h"
#include "analyzer/gui/widgets.h"

#include <string.h>

static void add_filter(GtkFileChooser *chooser, const char *name, const char *pattern)
{
    GtkFileFilter *filter = gtk_file_filter_new();

    gtk_file_filter_set_name(filter, name);
    gtk_file_filter_add_pattern(filter, pattern);
    gtk_file_chooser_add_filter(chooser, filter);
}

static char **chosen_paths(GtkFileChooser *chooser)
{
    g_autoptr(GSList) chosen = gtk_file_chooser_get_filenames(chooser);
    char **paths = chosen ? g_new0(char *, g_slist_length(chosen) + 1) : NULL;
    unsigned count = 0;

    for (const GSList *link = chosen; link; link = link->next)
        paths[count++] = link->data;
    return paths;
}

static GtkWidget *new_chooser(GtkWindow *parent, const char *title, const char *near, bool saving)
{
    g_autofree char *folder = near ? g_path_get_dirname(near) : g_get_current_dir();
    g_autofree char *shown_title = ppw_shown(title);
    GtkWidget *dialog = gtk_file_chooser_dialog_new(
        shown_title, parent, saving ? GTK_FILE_CHOOSER_ACTION_SAVE : GTK_FILE_CHOOSER_ACTION_OPEN,
        "_Cancel", GTK_RESPONSE_CANCEL, saving ? "_Save" : "_Open", GTK_RESPONSE_ACCEPT, NULL);

    gtk_dialog_set_default_response(GTK_DIALOG(dialog), GTK_RESPONSE_ACCEPT);
    gtk_file_chooser_set_current_folder(GTK_FILE_CHOOSER(dialog), folder);
    return dialog;
}

char **ppw_dialog_choose(GtkWindow *parent, enum ppw_file_choice choice, const char *title,
                         const char *near)
{
    bool saving = choice == PPW_CHOOSE_NEW_WORKSPACE;
    GtkWidget *dialog = new_chooser(parent, title, near, saving);
    GtkFileChooser *chooser = GTK_FILE_CHOOSER(dialog);

    gtk_file_chooser_set_select_multiple(chooser, choice == PPW_CHOOSE_RUNS);
    if (choice >= PPW_CHOOSE_WORKSPACE)
        add_filter(chooser, "Workspaces", "*.pbw");
    add_filter(chooser, "All files", "*"); /* other tools' files go by any name */
    if (choice == PPW_CHOOSE_RUNS)
        add_filter(chooser, "Runs and workspaces", "*.p?w");
    else if (choice == PPW_CHOOSE_ONE_RUN)
        add_filter(chooser, "Runs", "*.ppw");
    if (saving)
        gtk_file_chooser_set_current_name(chooser, "workspace.pbw");
    char **paths = ppw_dialog_run(dialog) == GTK_RESPONSE_ACCEPT ? chosen_paths(chooser) : NULL;

    gtk_widget_destroy(dialog);
    return paths;
}

bool ppw_dialog_may_replace(GtkWindow *parent, const char *path, const char *why)
{
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *question = g_strdup_printf("Replace “%s”?", name);

    return !g_file_test(path, G_FILE_TEST_EXISTS) ||
           ppw_dialog_ask(parent, question, why ? why : "A file of this name exists already.", NULL,
                          "_Replace") == GTK_RESPONSE_ACCEPT;
}

static const struct {
    const char *suffix, *title;
} formats[] = {
    [PPW_FORMAT_TEXT] = { ".txt", "Text" },       [PPW_FORMAT_CSV] = { ".csv", "CSV" },
    [PPW_FORMAT_JSON] = { ".json", "JSON" },      [PPW_FORMAT_HTML] = { ".html", "HTML page" },
    [PPW_FORMAT_SVG] = { ".svg", "SVG picture" }, [PPW_FORMAT_PNG] = { ".png", "PNG picture" },
    [PPW_FORMAT_PDF] = { ".pdf", "PDF picture" },
};

/* Or -1. */
static int format_by_suffix(const char *name)
{
    const char *dot = strrchr(name, '.');

    for (int format = 0; dot && format < (int)G_N_ELEMENTS(formats); format++)
        if (g_ascii_strcasecmp(dot, formats[format].suffix) == 0)
            return format;
    return -1;
}

/* With the format's suffix, which also keeps it from being a run or a workspace. */
static char *accept_path(GtkWindow *parent, const char *name, enum ppw_file_format format)
{
    if (!name)
        return NULL;
    g_autofree char *path = g_strconcat(
        name, format_by_suffix(name) == (int)format ? "" : formats[format].suffix, NULL);

    return ppw_dialog_may_replace(parent, path, NULL) ? g_steal_pointer(&path) : NULL;
}

static void change_suffix(GtkFileChooser *chooser, GtkComboBox *selector)
{
    g_autofree char *name = gtk_file_chooser_get_current_name(chooser);

    if (format_by_suffix(name) >= 0)
        *strrchr(name, '.') = '\0';
    g_autofree char *changed =
        g_strconcat(name, formats[gtk_combo_box_get_active(selector)].suffix, NULL);

    gtk_file_chooser_set_current_name(chooser, changed);
}

char *ppw_dialog_choose_export(GtkWindow *parent, const char *title, const char *near,
                               const char *offered_name, enum ppw_file_format last_offered,
                               enum ppw_file_format *format)
{
    GtkWidget *dialog = new_chooser(parent, title, near, true);
    GtkFileChooser *chooser = GTK_FILE_CHOOSER(dialog);
    GtkComboBoxText *selector = ppw_combo_new("Format", NULL, 20);

    for (size_t i = 0; i <= last_offered; i++)
        gtk_combo_box_text_append_text(selector, formats[i].title);
    gtk_file_chooser_set_extra_widget(chooser, GTK_WIDGET(selector));
    gtk_file_chooser_set_current_name(chooser, offered_name);
    g_signal_connect_swapped(selector, "changed", G_CALLBACK(change_suffix), chooser);
    gtk_combo_box_set_active(GTK_COMBO_BOX(selector), (int)*format);
    g_autofree char *name = ppw_dialog_run(dialog) == GTK_RESPONSE_ACCEPT
                                ? gtk_file_chooser_get_filename(chooser)
                                : NULL;
    int named = name ? format_by_suffix(name) : -1;

    *format = named < 0 ? gtk_combo_box_get_active(GTK_COMBO_BOX(selector)) : named;
    gtk_widget_destroy(dialog);
    return accept_path(parent, name, *format);
}

static char *ask_for_one(GtkWidget *dialog)
{
    char *path = ppw_dialog_run(dialog) == GTK_RESPONSE_ACCEPT
                     ? gtk_file_chooser_get_filename(GTK_FILE_CHOOSER(dialog))
                     : NULL;

    gtk_widget_destroy(dialog);
    return path;
}

char *ppw_dialog_choose_path(GtkWindow *parent, const char *title, GtkFileChooserAction action,
                             const char *offered, GtkWidget *extra)
{
    bool saving = action == GTK_FILE_CHOOSER_ACTION_SAVE;
    GtkWidget *dialog = new_chooser(parent, title, offered, saving);
    g_autofree char *name = offered ? g_filename_display_basename(offered) : NULL;

    g_object_set(dialog, "action", action, "extra-widget", extra, NULL);
    if (saving && name)
        gtk_file_chooser_set_current_name(GTK_FILE_CHOOSER(dialog), name);
    return ask_for_one(dialog);
}

char *ppw_dialog_choose_page(GtkWindow *parent, const char *near)
{
    GtkWidget *dialog = new_chooser(parent, "Export Report", near, true);

    gtk_file_chooser_set_current_name(GTK_FILE_CHOOSER(dialog), "report.html");
    g_autofree char *name = ask_for_one(dialog);

    return accept_path(parent, name, PPW_FORMAT_HTML);
}

char *ppw_dialog_choose_event_list(GtkWindow *parent, bool saving, const char *examples)
{
    GtkWidget *dialog =
        new_chooser(parent, saving ? "Save Event List" : "Open Event List", NULL, saving);
    GtkFileChooser *chooser = GTK_FILE_CHOOSER(dialog);

    add_filter(chooser, "Event lists", "*.xml");
    add_filter(chooser, "All files", "*");
    if (saving)
        gtk_file_chooser_set_current_name(chooser, "events.xml");
    if (examples)
        gtk_file_chooser_add_shortcut_folder(chooser, examples, NULL);
    return ask_for_one(dialog);
}
