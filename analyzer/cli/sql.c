/* The sql command. CSV and JSON are written as the rows come. */
#include "analyzer/views/sql/sql.h"
#include "analyzer/cli/inputs.h"
#include "viz/row_writer.h"

static bool stream(const struct arguments *arguments, ppw_sql *sql, GError **error)
{
    bool is_csv = arguments->export.format == PPW_FORMAT_CSV;
    /* Most faults show at the first row, and should then leave no output. */
    const struct ppw_cell *cells = ppw_sql_next(sql, error);
    struct ppw_output output;

    if (*error)
        return false;
    if (open_output(&output, arguments->output, error)) {
        ppw_row_writer *writer = ppw_row_writer_new(output.file, ppw_sql_heading(sql),
                                                    is_csv ? PPW_ROWS_CSV : PPW_ROWS_JSON);

        while (cells && ppw_row_writer_add(writer, cells))
            cells = ppw_sql_next(sql, error);
        ppw_row_writer_finish(writer);
    }
    if (is_csv)
        ppw_write_notices(stderr, ppw_sql_heading(sql));
    return ppw_output_close(&output, !*error, error);
}

static bool answer(const struct arguments *arguments, ppw_sql *sql, GError **error)
{
    enum ppw_file_format format = arguments->export.format;

    if ((format == PPW_FORMAT_CSV || format == PPW_FORMAT_JSON) && !arguments->sort &&
        !arguments->search)
        return stream(arguments, sql, error);

    const struct ppw_table *table = ppw_sql_table(sql, error);

    return table && write_table(arguments, table, NULL, error);
}

enum status run_sql(const struct arguments *arguments, GError **error)
{
    static const struct ppw_view all_runs = { .name = "sql", .input = PPW_INPUT_REVISIONS };
    bool has_statement = arguments->word_count > !arguments->workspace;
    const char *statement = has_statement ? arguments->words[arguments->word_count - 1] : NULL;
    struct arguments files = *arguments;
    g_auto(GStrv) words = files.words = g_strdupv(arguments->words);
    struct ppw_input_revision run;

    if (has_statement)
        g_clear_pointer(&words[--files.word_count], g_free);

    g_autoptr(inputs) opened = inputs_open(&all_runs, &files, error);

    if (!opened ||
        !ppw_choose_run(&opened->input, files.workspace ? files.workspace : *words, &run, error))
        return STATUS_FAILURE;

    g_autoptr(ppw_sql) sql = ppw_sql_open(&opened->input, &run, &opened->query, statement, error);

    if (sql && (opened->input.revision_count > 1 || opened->input.revisions->run_count > 1))
        ppw_table_add_notice(
            ppw_sql_heading(sql), "run_chosen",
            "Tables, events and views of one run are those of %s, the largest run of %s.",
            run.runs->name, run.name);
    return sql && answer(&files, sql, error) ? STATUS_DONE : STATUS_FAILURE;
}
