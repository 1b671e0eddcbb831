/* ppw: the analyzer's window. */
#include "config.h"

#include "analyzer/gui/dialogs.h"
#include "analyzer/gui/files.h"
#include "analyzer/gui/main_window.h"
#include "analyzer/gui/monitor/assistant.h"
#include "format/foreign/foreign.h"

#include <gtksourceview/gtksource.h>
#include <locale.h>
#include <signal.h>

struct start {
    struct ppw_session *session;
    GError *error; /* of opening the inputs */
    gboolean tells_editor;
    char *view;    /* to show first, or NULL */
    char *monitor; /* a file of settings to start from, or NULL */
    struct ppw_main_window *window;
};

static gboolean report_error(void *data)
{
    const struct start *start = data;

    ppw_dialog_error(start->window->widget, "Nothing was opened", start->error);
    return G_SOURCE_REMOVE;
}

static void activate(GtkApplication *application, struct start *start)
{
    start->window = ppw_main_window_new(application, start->session, start->tells_editor);
    if (start->view)
        ppw_view_tabs_show(start->window->tabs, ppw_view_find(start->view));
    gtk_window_present(start->window->widget);
    if (start->monitor)
        ppw_assistant_open(start->window, start->monitor);
    if (start->error)
        g_idle_add(report_error, start);
}

int main(int argc, char **argv)
{
    static struct start start;
    gboolean version = FALSE;
    g_auto(GStrv) inputs = NULL;
    const GOptionEntry options[] = {
        { "control", 'c', 0, G_OPTION_ARG_NONE, &start.tells_editor,
          "For editors: print \"source FILE LINE\" for each line shown, and \"exit\" at the end",
          NULL },
        { "view", 0, 0, G_OPTION_ARG_STRING, &start.view,
          "Start with this view, named as for ppwprof", "VIEW" },
        { "monitor", 0, 0, G_OPTION_ARG_FILENAME, &start.monitor,
          "Start monitoring with these saved settings", "FILE" },
        { "version", 'V', 0, G_OPTION_ARG_NONE, &version, "Print the version", NULL },
        { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &inputs, NULL, "[INPUT...]" },
        { 0 },
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_autoptr(GError) error = NULL;

    setlocale(LC_ALL, "");
    g_option_context_set_summary(context,
                                 "Shows recorded runs in a window. An INPUT is a run (.ppw), "
                                 "a folder of runs,\na workspace (.pbw), or another tool's file.");
    g_option_context_set_description(context, "Examples:\n"
                                              "  ppwcc -O2 -o solver solver.c\n"
                                              "  ppwrun --output=solver.ppw ./solver\n"
                                              "  ppw solver.ppw\n");
    g_option_context_add_main_entries(context, options, NULL);
    g_option_context_add_group(context, gtk_get_option_group(FALSE));
    if (!g_option_context_parse(context, &argc, &argv, &error)) {
        g_printerr("ppw: %s\nTry 'ppw --help'.\n", error->message);
        return 2;
    }
    if (start.view && !ppw_view_find(start.view)) {
        g_printerr("ppw: there is no view named %s. 'ppwprof --help' lists them.\n", start.view);
        return 2;
    }
    if (version) {
        g_print("ppw (" PACKAGE_NAME ") " PACKAGE_VERSION "\n");
        return 0;
    }
    ppw_allow_many_runs();
    start.session = ppw_session_new();
    if (inputs)
        ppw_files_open_arguments(start.session, inputs, &start.error);
    if (!gtk_init_check(NULL, NULL)) {
        g_printerr("ppw: cannot open a display. ppwprof shows the same views as text.\n");
        return 1;
    }
    gtk_source_init();
    g_autoptr(GtkApplication) application = gtk_application_new(NULL, G_APPLICATION_NON_UNIQUE);

    g_signal_connect(application, "activate", G_CALLBACK(activate), &start);
    signal(SIGPIPE, SIG_IGN); /* the editor may go first */
    signal(SIGXFSZ, SIG_IGN); /* a write past the limit on files fails, and is told */
    int status = g_application_run(G_APPLICATION(application), 0, NULL);

    if (start.tells_editor)
        g_print("exit\n");
    return status;
}
