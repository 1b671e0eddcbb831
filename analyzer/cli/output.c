/* Sends results to standard output or, whole or not at all, to a file. */
#include "format/store/output.h"
#include "analyzer/cli/inputs.h"
#include "analyzer/cli/watch.h"
#include "analyzer/views/report.h"
#include "format/foreign/foreign.h"
#include "viz/cell_text.h"
#include "workspace/workspace.h"

#include <sys/ioctl.h>
#include <unistd.h>

#define DEFAULT_TOP 40
#define TEXT_REPORT_TOP 10
#define WIDTH_WITHOUT_TERMINAL 200

void report_error(const GError *error)
{
    g_autoptr(GString) text = g_string_new(NULL);

    ppw_format_text(text, error->message);
    fprintf(stderr, "ppwprof: %s\n", text->str);
}

bool open_output(struct ppw_output *output, const char *path, GError **error)
{
    *output = (struct ppw_output){ 0 };
    if (!ppw_is_standard_output(path) && g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
        (ppw_is_run(path) || ppw_workspace_recognise(path) || ppw_is_foreign(path)))
        return fail_usage(error, "--output would overwrite the run or workspace %s", path);
    return ppw_output_open(output, path, error);
}

static unsigned default_width(FILE *file)
{
    struct winsize size;

    if (ioctl(fileno(file), TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
        return size.ws_col;
    return WIDTH_WITHOUT_TERMINAL;
}

/* An id wins. People also type the title that they see. */
static uint32_t find_column(const struct ppw_table *table, const char *name)
{
    uint32_t found = ppw_table_find_column(table, name);

    for (uint32_t i = 0; found == PPW_NO_COLUMN && i < ppw_table_column_count(table); i++)
        if (g_ascii_strcasecmp(ppw_table_column(table, i)->title, name) == 0)
            found = i;
    return found;
}

static struct ppw_order *arrange(const struct arguments *arguments, const struct ppw_table *table,
                                 GError **error)
{
    g_autoptr(GString) ids = g_string_new(NULL);

    if (!arguments->sort)
        return ppw_order_new(table, PPW_NO_COLUMN, true, arguments->search);

    uint32_t column = find_column(table, arguments->sort);

    if (column != PPW_NO_COLUMN)
        return ppw_order_new(table, column,
                             ppw_sorts_downwards(table, column) != arguments->reverse,
                             arguments->search);
    for (uint32_t i = 0; i < ppw_table_column_count(table); i++)
        g_string_append_printf(ids, "%s%s", i ? ", " : "", ppw_table_column(table, i)->id);
    fail_usage(error, "--sort takes one of %s, not '%s'", ids->str, arguments->sort);
    return NULL;
}

bool check_format(const struct arguments *arguments, const struct ppw_view *view, GError **error)
{
    const struct ppw_export *export = &arguments->export;
    const struct ppw_chart *charts = view ? view->charts : NULL;
    const char *format = ppw_file_format_names[export->format];
    g_autofree char *names = ppw_chart_names(charts);

    if (ppw_is_picture(export->format) && !charts && !(view && view->ranked))
        return fail_usage(error, "%s has no chart to draw as %s", view ? view->name : "a command",
                          format);
    if (view && arguments->chart && !charts)
        return fail_usage(error, "%s has no charts for --chart to choose from", view->name);
    if (view && arguments->chart && !ppw_chart_find(charts, arguments->chart))
        return fail_usage(error, "--chart of %s takes one of %s, not '%s'", view->name, names,
                          arguments->chart);
    if (view && export->format < PPW_FORMAT_HTML &&
        (arguments->chart || export->size.x || export->themed))
        return fail_usage(
            error, "--chart, --size and --theme need the format svg, png, pdf or html, not %s",
            format);
    if (export->format > PPW_FORMAT_SVG && ppw_is_standard_output(arguments->output) &&
        isatty(STDOUT_FILENO))
        return fail_usage(error, "a %s is not for a terminal; name a file with --output", format);
    return true;
}

static uint32_t rows_to_write(const struct arguments *arguments, const struct ppw_view *view)
{
    if (arguments->top != PPW_ALL)
        return MIN(arguments->top, UINT32_MAX);
    if (!view || !view->ranked)
        return 0;
    if (arguments->export.format == PPW_FORMAT_HTML)
        return PPW_USUAL_PAGE_ROWS;
    return ppw_is_standard_output(arguments->output) ? DEFAULT_TOP : 0;
}

bool write_table(const struct arguments *arguments, const struct ppw_table *table,
                 const struct ppw_view *view, GError **error)
{
    struct ppw_order *order = arrange(arguments, table, error);
    struct ppw_export export = arguments->export;
    g_autofree char *inputs = g_strjoinv(", ", arguments->words);
    struct ppw_output output;

    if (!order)
        return false;
    if (view) {
        export.title = view->title;
        export.subtitle = inputs;
        export.charts = view->charts;
        export.chart = arguments->chart ? ppw_chart_find(view->charts, arguments->chart) : NULL;
    }
    bool done = open_output(&output, arguments->output, error);

    if (done) {
        export.table = (struct ppw_write_options){
            .order = order,
            .top = rows_to_write(arguments, view),
            .width = arguments->width == PPW_ALL ? default_width(output.file) : arguments->width,
        };
        done = ppw_export(output.file, table, &export, error);
    }
    done = ppw_output_close(&output, done, error);
    if (done && export.format == PPW_FORMAT_CSV)
        ppw_write_notices(stderr, table);
    ppw_order_free(order);
    return done;
}

bool write_bytes(const struct arguments *arguments, GBytes *bytes, GError **error)
{
    struct ppw_output output;
    bool done = open_output(&output, arguments->output, error);

    if (done && g_bytes_get_size(bytes) > 0)
        fwrite(g_bytes_get_data(bytes, NULL), 1, g_bytes_get_size(bytes), output.file);
    return ppw_output_close(&output, done, error);
}

static bool check_report_output(const struct arguments *arguments, GError **error)
{
    enum ppw_file_format format = arguments->export.format;

    return format == PPW_FORMAT_TEXT || format == PPW_FORMAT_HTML ||
           fail_usage(error, "a report is html or text, not %s", ppw_file_format_names[format]);
}

static bool wants_text_report(const struct arguments *arguments)
{
    return arguments->names_format
               ? arguments->export.format == PPW_FORMAT_TEXT
               : ppw_is_standard_output(arguments->output) && isatty(STDOUT_FILENO);
}

enum status run_report(const struct arguments *arguments, GError **error)
{
    static const struct ppw_view all_runs = { .name = "report", .input = PPW_INPUT_REVISIONS };
    g_autoptr(inputs) opened =
        check_report_output(arguments, error) ? inputs_open(&all_runs, arguments, error) : NULL;
    struct ppw_export export = arguments->export;
    g_autofree char *title = g_strjoinv(", ", arguments->words);
    bool as_text = wants_text_report(arguments);
    char *text = NULL;
    size_t size = 0;

    if (!opened)
        return STATUS_FAILURE;
    export.title = arguments->workspace ? arguments->workspace : title;
    export.subtitle = "A performance report by PPW";
    export.table.top = arguments->top != PPW_ALL ? MIN(arguments->top, UINT32_MAX)
                       : as_text                 ? TEXT_REPORT_TOP
                                                 : PPW_USUAL_PAGE_ROWS;
    export.table.width = arguments->width != PPW_ALL                 ? arguments->width
                         : ppw_is_standard_output(arguments->output) ? default_width(stdout)
                                                                     : WIDTH_WITHOUT_TERMINAL;

    /* In memory first, so that Ctrl-C during a long view leaves no temporary file. */
    FILE *page = open_memstream(&text, &size);
    struct ppw_report_work work = { arguments->max_events, NULL, watch_begin("report"), as_text };
    bool done = ppw_write_report(page, &opened->input, &opened->query, &export, &work, error);

    watch_end();
    fclose(page);

    g_autoptr(GBytes) bytes = g_bytes_new_with_free_func(text, size, free, text);

    return done && write_bytes(arguments, bytes, error) ? STATUS_DONE : STATUS_FAILURE;
}
