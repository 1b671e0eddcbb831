/* Sends results to standard output or, whole or not at all, to a file. */
#include "analyzer/cli/cli.h"
#include "format/store/staging.h"
#include "viz/cell_text.h"
#include "workspace/workspace.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_TOP 40
#define WIDTH_WITHOUT_TERMINAL 200

struct output {
    FILE *file;
    const char *name;
    bool staged;
    struct ppw_staging staging;
};

void report_error(const GError *error)
{
    g_autoptr(GString) text = g_string_new(NULL);

    ppw_format_text(text, error->message);
    fprintf(stderr, "ppwprof: %s\n", text->str);
}

static bool goes_to_stdout(const char *path)
{
    return !path || g_str_equal(path, "-") || g_str_equal(path, "/dev/stdout");
}

static bool holds_measurements(const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(ppw_reader) reader = ppw_reader_open(path, &error);

    return reader || g_error_matches(error, PPW_STORE_ERROR, PPW_STORE_ERROR_TOO_NEW) ||
           ppw_workspace_recognise(path);
}

/* Needs close_output() even when it fails. */
static bool open_output(struct output *output, const char *path, GError **error)
{
    struct stat status;

    *output = (struct output){ .name = path };
    if (goes_to_stdout(path)) {
        *output = (struct output){ .file = stdout, .name = "standard output" };
    } else if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        output->file = fopen(path, "we"); /* a pipe or device cannot be replaced */
    } else if (holds_measurements(path)) {
        return fail_usage(error, "--output would overwrite the run or workspace %s", path);
    } else {
        output->staged = true;
        if (!ppw_staging_open(&output->staging, path, NULL, true, error))
            return false;
        output->file = fdopen(dup(output->staging.fd), "w");
    }
    return output->file || ppw_store_fail_errno(error, path, "written", errno);
}

/* A reader that has seen enough and closed its pipe is no failure. */
static bool close_output(struct output *output, GError **error)
{
    bool done = output->file != NULL;

    if (done && (fflush(output->file) != 0 || ferror(output->file)) && errno != EPIPE)
        done = ppw_store_fail_errno(error, output->name, "written", errno);
    if (output->file && output->file != stdout)
        fclose(output->file);
    if (output->staged) {
        done = done && ppw_staging_publish(&output->staging, error);
        ppw_staging_close(&output->staging);
    }
    return done;
}

static unsigned default_width(FILE *file)
{
    struct winsize size;

    if (ioctl(fileno(file), TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
        return size.ws_col;
    return WIDTH_WITHOUT_TERMINAL;
}

static struct ppw_order *arrange(const struct arguments *arguments, const struct ppw_table *table,
                                 GError **error)
{
    g_autoptr(GString) ids = g_string_new(NULL);

    if (!arguments->sort)
        return ppw_order_new(table, PPW_NO_COLUMN, true, arguments->search);
    for (uint32_t i = 0; i < ppw_table_column_count(table); i++) {
        const struct ppw_column *column = ppw_table_column(table, i);

        if (g_str_equal(column->id, arguments->sort))
            return ppw_order_new(table, i,
                                 column->type != PPW_TYPE_TEXT && column->type != PPW_TYPE_PATH,
                                 arguments->search);
        g_string_append_printf(ids, "%s%s", i ? ", " : "", column->id);
    }
    fail_usage(error, "--sort takes one of %s, not '%s'", ids->str, arguments->sort);
    return NULL;
}

bool write_table(const struct arguments *arguments, const struct ppw_table *table, bool ranked,
                 GError **error)
{
    struct ppw_order *order = arrange(arguments, table, error);
    uint32_t top = ranked && goes_to_stdout(arguments->output) ? DEFAULT_TOP : 0;
    struct output output;

    if (!order)
        return false;
    if (open_output(&output, arguments->output, error)) {
        struct ppw_write_options options = {
            .order = order,
            .top = arguments->top == PPW_ALL ? top : arguments->top,
            .width = arguments->width == PPW_ALL ? default_width(output.file) : arguments->width,
        };

        arguments->write(output.file, table, &options);
    }

    bool done = close_output(&output, error);

    if (done && arguments->write == ppw_write_csv)
        ppw_write_notices(stderr, table);
    ppw_order_free(order);
    return done;
}

bool write_bytes(const struct arguments *arguments, GBytes *bytes, GError **error)
{
    struct output output;

    if (open_output(&output, arguments->output, error) && g_bytes_get_size(bytes) > 0)
        fwrite(g_bytes_get_data(bytes, NULL), 1, g_bytes_get_size(bytes), output.file);
    return close_output(&output, error);
}
