/* Picks a view or command, runs it, and turns the outcome into an exit status. */
#include "analyzer/cli/inputs.h"
#include "analyzer/cli/watch.h"
#include "config.h"

#include <signal.h>
#include <string.h>

/* For a command that checks them itself. */
#define QUERY_OPTIONS UINT32_MAX

static enum status run_misplaced_monitor(const struct arguments *arguments, GError **error)
{
    (void)arguments;
    fail_usage(error, "monitor comes before its options");
    return STATUS_USAGE;
}

const struct command commands[] = {
    { "report", "INPUT... [--output=R.html]",
      "Write every view of a run or workspace as one page, or on a terminal as text",
      OPTION_OUTPUT | OPTION_PAGE | OPTION_WORKSPACE | OPTION_IMPORT | PPW_OPTION_METRICS,
      run_report },
    { "source", "F.ppw [NAME]", "Print a source file as it was compiled, or list the files",
      OPTION_OUTPUT, run_source },
    { "workspace",
      "W.pbw add REV F.ppw... | list | rename OLD NEW | remove REV [F.ppw...] | metric "
      "[NAME=[FORMULA]...]",
      "Group runs into revisions", OPTION_OUTPUT | OPTION_TABLE, run_workspace },
    { "import", "FILE... --output=F.ppw", "Convert other tools' files into one run",
      OPTION_OUTPUT | OPTION_IMPORT, run_import },
    { "export", "F.ppw --as=FORMAT --output=PATH", "Write a run in another tool's format",
      OPTION_OUTPUT | OPTION_IMPORT | OPTION_EXPORT | QUERY_OPTIONS, run_export },
    { "slice", "F.ppw --output=S.ppw",
      "Keep a range of time, some nodes, or only what can be shared",
      OPTION_OUTPUT | OPTION_IMPORT | OPTION_SLICE | PPW_OPTION_WINDOW | PPW_OPTION_SIZE |
          PPW_OPTION_LOCATION,
      run_slice },
    { "monitor", "[OPTION...] [COMMAND...]",
      "Watch a program's counters as it runs, here or elsewhere; see monitor --help", QUERY_OPTIONS,
      run_misplaced_monitor },
    { "sql", "INPUT... [QUERY]",
      "Query the tables, the events or any view; without a query, list them",
      OPTION_OUTPUT | OPTION_TABLE | OPTION_WORKSPACE | OPTION_IMPORT |
          (QUERY_OPTIONS & ~PPW_OPTION_GATE),
      run_sql },
    { "check", "F.ppw...", "Verify every checksum", OPTION_OUTPUT | OPTION_TABLE, run_check },
    { 0 },
};

static enum status gate_status(const struct ppw_table *table)
{
    /* From the end, since an earlier notice with such an id would be a run's own. */
    for (uint32_t i = ppw_table_notice_count(table); i-- > 0;) {
        const char *id = ppw_table_notice(table, i)->id;

        if (g_str_equal(id, PPW_NOTICE_GATE_PASSED))
            return STATUS_DONE;
        if (g_str_equal(id, PPW_NOTICE_GATE_FAILED))
            return STATUS_REGRESSION;
        if (g_str_equal(id, PPW_NOTICE_GATE_UNCLEAR))
            break;
    }
    return STATUS_INCONCLUSIVE;
}

static enum status run_view(const struct ppw_view *view, const struct arguments *arguments,
                            GError **error)
{
    if (!check_options(view->name, view->options | OPTIONS_OF_VIEWS, error) ||
        !check_format(arguments, view, error))
        return STATUS_USAGE;
    if (view->lists && arguments->export.format < PPW_FORMAT_HTML)
        return stream_dump(view, arguments, error);

    g_autoptr(inputs) opened = inputs_open(view, arguments, error);
    struct ppw_table *table =
        opened ? run_watched(view, &opened->input, &opened->query, error) : NULL;
    enum status status = STATUS_FAILURE;

    if (table)
        note_chosen_run(opened, table);
    if (table && write_table(arguments, table, view, error))
        status = arguments->query.fail_above >= 0 ? gate_status(table) : STATUS_DONE;
    ppw_table_free(table);
    return status;
}

static enum status dispatch(const struct arguments *arguments, GError **error)
{
    const char *word = arguments->word_count ? arguments->words[0] : "";
    const struct ppw_view *view = ppw_view_find(word);
    struct arguments rest = *arguments;

    rest.words++;
    rest.word_count--;
    if (view)
        return run_view(view, &rest, error);
    for (const struct command *command = commands; command->name; command++)
        if (g_str_equal(command->name, word))
            return check_options(word, command->options, error) &&
                           (!(command->options & OPTION_TABLE) ||
                            check_format(arguments, NULL, error))
                       ? command->run(&rest, error)
                       : STATUS_USAGE;
    /* A lone word may be the number of a VMS graph. */
    if ((arguments->word_count > 1 || g_str_equal(word, "help")) &&
        !g_file_test(word, G_FILE_TEST_EXISTS) && !strpbrk(word, "./")) {
        fail_usage(error, "'%s' is no view, command or file", word);
        return STATUS_USAGE;
    }
    return run_view(ppw_view_find("profile"), arguments, error);
}

enum status run_command_line(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    struct arguments arguments;
    enum status status = STATUS_DONE;
    bool monitors = argc > 1 && g_str_equal(argv[1], "monitor");

    /* A gate's status must survive `| head`, and a failed write must leave no temporary file. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (monitors)
        status = run_monitor(argc - 1, argv + 1, &error);
    else if (!parse_arguments(argc, argv, &arguments, &error))
        status = STATUS_USAGE;
    else if (arguments.help)
        print_help(arguments.word_count ? ppw_view_find(arguments.words[0]) : NULL);
    else if (arguments.version)
        puts("ppwprof " PACKAGE_VERSION);
    else
        status = dispatch(&arguments, &error);
    if (!error)
        return status;
    report_error(error);
    if (status != STATUS_USAGE && !g_error_matches(error, PPW_VIEW_ERROR, PPW_VIEW_ERROR_USAGE))
        return STATUS_FAILURE;
    fprintf(stderr, "Try 'ppwprof %s--help'.\n", monitors ? "monitor " : "");
    return STATUS_USAGE;
}
