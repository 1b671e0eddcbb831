/* ppwprof monitor: connects, and does the job's task. */
#include "analyzer/cli/monitor/monitor.h"
#include "viz/cell_text.h"

void keep_result(GObject *object, GAsyncResult *result, void *place)
{
    (void)object;
    *(GAsyncResult **)place = g_object_ref(result);
}

GAsyncResult *await_result(GAsyncResult **place)
{
    while (!*place)
        g_main_context_iteration(NULL, true);
    return *place;
}

void say(const char *format, ...)
{
    g_autoptr(GString) line = g_string_new("");
    va_list arguments;

    va_start(arguments, format);

    g_autofree char *text = g_strdup_vprintf(format, arguments);

    va_end(arguments);
    ppw_format_text(line, text);
    fflush(stdout);
    fprintf(stderr, "ppwprof: %s\n", line->str);
}

bool show_table(const job *job, const struct ppw_table *table, const struct ppw_view *view,
                GError **error)
{
    const struct arguments arguments = { .words = (char *[]){ NULL },
                                         .export.format = job->format,
                                         .search = job->search,
                                         .top = job->top,
                                         .width = PPW_ALL };

    return write_table(&arguments, table, view, error);
}

static bool give_order(const job *job, ppw_connection *connection, GError **error)
{
    static const enum ppw_order_kind kinds[] = {
        [TASK_PAUSE] = PPW_ORDER_PAUSE,   [TASK_RESUME] = PPW_ORDER_RESUME,
        [TASK_RETUNE] = PPW_ORDER_RETUNE, [TASK_STOP] = PPW_ORDER_STOP,
        [TASK_FORGET] = PPW_ORDER_FORGET,
    };
    g_autoptr(GAsyncResult) result = NULL;

    if (!job->has_period)
        job->settings->period_ns = 0;
    ppw_connection_order(connection, job->recording, kinds[job->task],
                         job->task == TASK_RETUNE ? job->settings : NULL, keep_result, &result);
    return ppw_connection_order_finish(await_result(&result), error);
}

static enum status work(const job *job, GError **error)
{
    g_autoptr(ppw_connection) connection = log_in(job, error);

    if (!connection)
        return STATUS_FAILURE;
    if (job->task == TASK_RUN || job->task == TASK_JOIN)
        return follow(job, connection, error);
    return (job->task >= TASK_LIST ? show_list : give_order)(job, connection, error)
               ? STATUS_DONE
               : STATUS_FAILURE;
}

enum status run_monitor(int argc, char **argv, GError **error)
{
    g_auto(job) parsed = { 0 };

    /* A file that cannot be read is no wrong usage. */
    if (!parse_job(argc, argv, &parsed, error))
        return (*error)->domain == PPW_LIVE_ERROR || (*error)->domain == G_OPTION_ERROR
                   ? STATUS_USAGE
                   : STATUS_FAILURE;
    if (parsed.task == TASK_HELP) {
        print_monitor_help();
        return STATUS_DONE;
    }
    if (parsed.task == TASK_SAVE_SETTINGS)
        return ppw_settings_check_formulas(parsed.settings, error)
                   ? ppw_settings_save(parsed.settings, parsed.settings_file, error)
                         ? STATUS_DONE
                         : STATUS_FAILURE
                   : STATUS_USAGE;
    return work(&parsed, error);
}
