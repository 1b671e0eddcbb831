/* ppw: the analyzer's window. */
#include "config.h"

#include "analyzer/gui/files.h"
#include "analyzer/gui/main_window.h"

#include <gtksourceview/gtksource.h>
#include <locale.h>
#include <signal.h>
#include <sys/resource.h>

static gboolean tells_editor;

static void activate(GtkApplication *application, char **inputs)
{
    struct ppw_main_window *window = ppw_main_window_new(application, tells_editor);

    if (inputs)
        ppw_files_open(window->widget, window->session, inputs, PPW_OPEN_ARGUMENTS);
    gtk_window_present(window->widget);
}

/* Each open run holds a descriptor, and a workspace may list thousands. */
static void allow_many_files(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

int main(int argc, char **argv)
{
    gboolean version = FALSE;
    g_auto(GStrv) inputs = NULL;
    const GOptionEntry options[] = {
        { "control", 'c', 0, G_OPTION_ARG_NONE, &tells_editor,
          "For editors: print \"source FILE LINE\" for each line shown, and \"exit\" at the end",
          NULL },
        { "version", 'V', 0, G_OPTION_ARG_NONE, &version, "Print the version", NULL },
        { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &inputs, NULL, "[INPUT...]" },
        { 0 },
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_autoptr(GError) error = NULL;

    setlocale(LC_ALL, "");
    g_option_context_set_summary(context,
                                 "Shows recorded runs in a window. An INPUT is a run (.ppw), "
                                 "a folder of runs,\nor a workspace (.pbw).");
    g_option_context_set_description(context, "Example:\n"
                                              "  ppwcc -O2 -o solver solver.c\n"
                                              "  ppwrun --output=solver.ppw ./solver\n"
                                              "  ppw solver.ppw\n");
    g_option_context_add_main_entries(context, options, NULL);
    g_option_context_add_group(context, gtk_get_option_group(FALSE));
    if (!g_option_context_parse(context, &argc, &argv, &error)) {
        g_printerr("ppw: %s\nTry 'ppw --help'.\n", error->message);
        return 2;
    }
    if (version) {
        g_print("ppw (" PACKAGE_NAME ") " PACKAGE_VERSION "\n");
        return 0;
    }
    if (!gtk_init_check(NULL, NULL)) {
        g_printerr("ppw: cannot open a display. ppwprof shows the same views as text.\n");
        return 1;
    }
    gtk_source_init();
    allow_many_files();
    g_autoptr(GtkApplication) application = gtk_application_new(NULL, G_APPLICATION_NON_UNIQUE);

    g_signal_connect(application, "activate", G_CALLBACK(activate), inputs);
    signal(SIGPIPE, SIG_IGN); /* the editor may go first */
    int status = g_application_run(G_APPLICATION(application), 0, NULL);

    if (tells_editor)
        g_print("exit\n");
    return status;
}
