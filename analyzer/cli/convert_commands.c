/* The commands that make one file of another: import, export and slice. */
#include "analyzer/cli/cli.h"
#include "analyzer/cli/watch.h"
#include "analyzer/views/exporters.h"
#include "format/store/output.h"
#include "viz/cell_text.h"
#include "workspace/workspace.h"

static void print_note(const char *note)
{
    g_autoptr(GString) text = g_string_new(NULL);

    ppw_format_text(text, note);
    fprintf(stderr, "Note: %s\n", text->str);
}

static void print_notices(const ppw_reader *reader)
{
    const struct ppw_records *records = ppw_reader_records(reader);

    for (uint32_t i = 0; i < records->notice_count; i++)
        print_note(records->notices[i].text);
}

static bool pass_on(void *progress, double share)
{
    ppw_progress_report(progress, share);
    return true;
}

static bool import_watched(const struct arguments *arguments, GError **error)
{
    struct ppw_progress progress = watch_begin("import");

    ppw_import_follow(progress.report ? pass_on : NULL, &progress);

    bool done = ppw_import((const char *const *)arguments->words, &arguments->import,
                           arguments->output, error);

    ppw_import_follow(NULL, NULL);
    watch_end();
    return done;
}

enum status run_import(const struct arguments *arguments, GError **error)
{
    const char *output = arguments->output;

    if (arguments->word_count == 0 || ppw_is_standard_output(output)) {
        fail_usage(error, "import takes other tools' files and --output=F.ppw");
        return STATUS_USAGE;
    }
    if (ppw_is_foreign(output) || ppw_workspace_recognise(output)) {
        fail_usage(error, "--output would overwrite the measurements or workspace in %s", output);
        return STATUS_USAGE;
    }

    g_autoptr(ppw_reader) reader =
        import_watched(arguments, error) ? ppw_reader_open(output, error) : NULL;

    if (!reader)
        return STATUS_FAILURE;
    print_notices(reader);
    return STATUS_DONE;
}

enum status run_export(const struct arguments *arguments, GError **error)
{
    const struct ppw_exporter *exporter = ppw_exporter_find(arguments->as, error);
    const char *path = ppw_is_standard_output(arguments->output) ? NULL : arguments->output;

    if (!exporter ||
        !check_options(exporter->title,
                       exporter->options | OPTION_OUTPUT | OPTION_IMPORT | OPTION_EXPORT, error))
        return STATUS_USAGE;
    if (arguments->word_count != 1) {
        fail_usage(error, "export takes one run");
        return STATUS_USAGE;
    }

    g_autoptr(ppw_reader) reader = ppw_open_run_with(*arguments->words, &arguments->import, error);
    g_autofree char *losses = NULL;

    if (!reader || !ppw_export_run(exporter, reader, &arguments->query, path, NULL, &losses, error))
        return STATUS_FAILURE;
    print_notices(reader);
    if (losses)
        print_note(losses);
    return STATUS_DONE;
}

enum status run_slice(const struct arguments *arguments, GError **error)
{
    const struct ppw_query *query = &arguments->query;
    /* PPW's older tools name the output second. */
    const char *output = arguments->word_count == 2 ? arguments->words[1] : arguments->output;
    g_autofree char *node = g_strdup_printf("%" G_GINT64_FORMAT, query->node);
    struct ppw_slicing slicing = arguments->slicing;

    if (arguments->word_count != (arguments->output ? 1 : 2) || ppw_is_standard_output(output)) {
        fail_usage(error, "slice takes one run and --output=S.ppw");
        return STATUS_USAGE;
    }
    if (query->thread != PPW_ALL || (slicing.nodes && query->node != PPW_ALL)) {
        fail_usage(error, "slice keeps whole nodes; list them in --nodes, as 0-3,8");
        return STATUS_USAGE;
    }
    /* A glob that matches two runs must not cost the second. */
    if (!arguments->output && g_file_test(output, G_FILE_TEST_EXISTS)) {
        fail_usage(error, "%s exists; name it with --output to replace it", output);
        return STATUS_USAGE;
    }
    slicing.from_ns = query->from_ns;
    slicing.to_ns = query->to_ns;
    if (query->node != PPW_ALL)
        slicing.nodes = node;

    g_autoptr(ppw_reader) reader = ppw_open_run_with(*arguments->words, &arguments->import, error);
    struct ppw_progress progress = watch_begin("slice");
    bool done = reader && ppw_slice(reader, &slicing, output, NULL, &progress, error);

    watch_end();
    return done ? STATUS_DONE : STATUS_FAILURE;
}
