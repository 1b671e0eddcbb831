/* The workspace command: lists a .pbw file, or changes it whole or not at all. */
#include "analyzer/cli/inputs.h"
#include "format/foreign/foreign.h"

#include "analyzer/views/metrics/metrics.h"
#include "analyzer/views/wall.h"

#include <unistd.h>

static bool add_runs(ppw_workspace *workspace, char **operands, GError **error)
{
    ppw_revision *revision = ppw_workspace_find(workspace, operands[0]);

    if (!revision && !(revision = ppw_workspace_add(workspace, operands[0], error)))
        return false;
    for (char **path = operands + 1; *path; path++) {
        g_autoptr(ppw_reader) reader = ppw_open_run(*path, error);

        if (!reader)
            return false;
        ppw_revision_add(revision, *path);
    }
    return true;
}

static bool rename_revision(ppw_workspace *workspace, char **operands, GError **error)
{
    ppw_revision *revision = find_revision(workspace, operands[0], error);

    return revision && ppw_revision_rename(revision, operands[1], error);
}

static bool remove_revision_or_runs(ppw_workspace *workspace, char **operands, GError **error)
{
    ppw_revision *revision = find_revision(workspace, operands[0], error);

    if (!revision)
        return false;
    if (!operands[1])
        ppw_revision_remove(revision);
    for (char **path = operands + 1; *path; path++) {
        ppw_run_entry *run = ppw_revision_find(revision, *path);

        if (!run)
            return fail_data(error, "the revision '%s' has no run %s", operands[0], *path);
        ppw_run_entry_remove(run);
    }
    return true;
}

/* "NAME=FORMULA" adds or replaces one, and "NAME=" removes it. */
static bool set_metric(GPtrArray *metrics, const char *given, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(given, "=", 2);
    bool removes = g_strv_length(parts) == 2 && !*g_strstrip(parts[1]);

    if (!removes && !ppw_metrics_verify(&(struct ppw_texts){ { given }, 1 }, error))
        return false;

    g_autofree char *start = g_strconcat(g_strstrip(parts[0]), "=", NULL);
    unsigned place = 0;

    while (place < metrics->len && !g_str_has_prefix(metrics->pdata[place], start))
        place++;
    if (place < metrics->len)
        g_ptr_array_remove_index(metrics, place);
    else if (removes)
        return fail_data(error, "the workspace has no metric '%s'", parts[0]);
    if (!removes)
        g_ptr_array_insert(metrics, (int)place, g_strconcat(start, parts[1], NULL));
    return metrics->len <= PPW_WORKSPACE_MAX_METRICS ||
           fail_data(error, "a workspace holds %d metrics at most", PPW_WORKSPACE_MAX_METRICS);
}

static bool set_metrics(ppw_workspace *workspace, char **operands, GError **error)
{
    g_auto(GStrv) before = ppw_workspace_metrics(workspace);
    g_autoptr(GPtrArray) metrics = g_ptr_array_new_with_free_func(g_free);

    for (char **metric = before; *metric; metric++)
        g_ptr_array_add(metrics, g_strdup(*metric));
    for (; *operands; operands++)
        if (!set_metric(metrics, *operands, error))
            return false;
    g_ptr_array_add(metrics, NULL);
    ppw_workspace_set_metrics(workspace, (const char *const *)metrics->pdata);
    return true;
}

static void list_metrics(struct ppw_table *table, const ppw_workspace *workspace)
{
    static const struct ppw_column halves[] = { { "name", "Metric", PPW_TYPE_TEXT, false },
                                                { "formula", "Formula", PPW_TYPE_TEXT, false } };
    g_auto(GStrv) metrics = ppw_workspace_metrics(workspace);

    ppw_table_add_columns(table, halves, G_N_ELEMENTS(halves));
    for (char **metric = metrics; *metric; metric++) {
        g_auto(GStrv) parts = g_strsplit(*metric, "=", 2);
        uint32_t row = ppw_table_add_row(table, PPW_NO_ROW);

        for (uint32_t half = 0; half < G_N_ELEMENTS(halves); half++)
            ppw_table_set(table, row, half, ppw_text(parts[half]));
    }
}

enum {
    REVISION,
    NODES,
    WALL,
    STATE,
    PATH
};

static const struct ppw_column columns[] = {
    [REVISION] = { "revision", "Revision", PPW_TYPE_TEXT, false },
    [NODES] = { "nodes", "Nodes", PPW_TYPE_COUNT, false },
    [WALL] = { "wall_ns", "Run time", PPW_TYPE_DURATION, false },
    [STATE] = { "status", "Status", PPW_TYPE_TEXT, false },
    [PATH] = { "path", "Path", PPW_TYPE_TEXT, false },
};

static void describe_run(struct ppw_table *table, uint32_t row, const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(ppw_reader) reader = ppw_open_run(path, &error);

    ppw_table_set(table, row, PATH, ppw_text(path));
    if (!reader) {
        bool missing = g_error_matches(error, PPW_STORE_ERROR, PPW_STORE_ERROR_MISSING);

        ppw_table_set(table, row, STATE, ppw_text(missing ? "missing" : "unreadable"));
        ppw_table_add_notice(table, "missing_run", "%s", error->message);
        return;
    }

    const struct ppw_summary *summary = &ppw_reader_records(reader)->summary;

    ppw_table_set(table, row, NODES, ppw_count(summary->nodes));
    ppw_table_set(table, row, WALL, ppw_wall_cell(summary->wall_ns));
    ppw_table_set(table, row, STATE, ppw_text(summary->complete ? "ok" : "incomplete"));
}

static void list_runs(struct ppw_table *table, const ppw_workspace *workspace)
{
    ppw_table_add_columns(table, columns, G_N_ELEMENTS(columns));
    for (unsigned i = 0; i < ppw_workspace_revision_count(workspace); i++) {
        const ppw_revision *revision = ppw_workspace_revision(workspace, i);
        unsigned count = ppw_revision_run_count(revision);

        /* An empty revision has a row too. */
        for (unsigned nth = 0; nth < MAX(count, 1); nth++) {
            uint32_t row = ppw_table_add_row(table, PPW_NO_ROW);

            ppw_table_set(table, row, REVISION, ppw_text(ppw_revision_name(revision)));
            if (count > 0)
                describe_run(table, row, ppw_run_entry_path(ppw_revision_run(revision, nth)));
        }
    }
}

typedef void list_function(struct ppw_table *table, const ppw_workspace *workspace);

static bool list(list_function *fill, const struct arguments *arguments, GError **error)
{
    g_autoptr(ppw_workspace) workspace = ppw_workspace_load(arguments->words[0], error);

    if (!workspace)
        return false;

    struct ppw_table *table = ppw_table_new("workspace");

    fill(table, workspace);

    bool done = write_table(arguments, table, NULL, error);

    ppw_table_free(table);
    return done;
}

static const struct action {
    const char *name, *operands;
    int least, most;
    bool (*change)(ppw_workspace *workspace, char **operands, GError **error);
    list_function *list; /* what it does without operands */
} actions[] = {
    { "add", "REVISION F.ppw...", 2, G_MAXINT, add_runs, NULL },
    { "list", "nothing more", 0, 0, NULL, list_runs },
    { "rename", "OLD NEW", 2, 2, rename_revision, NULL },
    { "remove", "REVISION [F.ppw...]", 1, G_MAXINT, remove_revision_or_runs, NULL },
    { "metric", "[NAME=[FORMULA]...]", 0, G_MAXINT, set_metrics, list_metrics },
};

static bool change(const struct action *action, const char *path, char **operands, GError **error)
{
    int lock = ppw_workspace_lock(path);
    bool create = action->change == add_runs && !g_file_test(path, G_FILE_TEST_EXISTS);
    g_autoptr(ppw_workspace) workspace =
        create ? ppw_workspace_new() : ppw_workspace_load(path, error);
    bool done = workspace && action->change(workspace, operands, error) &&
                ppw_workspace_save(workspace, path, error);

    if (lock >= 0)
        close(lock);
    return done;
}

bool add_to_workspace(const char *path, const char *revision, const char *run, GError **error)
{
    return change(&(struct action){ .change = add_runs }, path,
                  (char *[]){ (char *)revision, (char *)run, NULL }, error);
}

static bool act(const struct arguments *arguments, GError **error)
{
    int operands = arguments->word_count - 2;

    for (size_t i = 0; operands >= 0 && i < G_N_ELEMENTS(actions); i++) {
        const struct action *action = &actions[i];

        if (!g_str_equal(action->name, arguments->words[1]))
            continue;
        if (operands < action->least || operands > action->most)
            return fail_usage(error, "workspace W.pbw %s takes %s", action->name, action->operands);
        if (!operands)
            return list(action->list, arguments, error);
        return check_options(action->name, 0, error) &&
               change(action, arguments->words[0], arguments->words + 2, error);
    }
    return fail_usage(error,
                      "workspace takes a .pbw file and then add, list, rename, remove or metric");
}

enum status run_workspace(const struct arguments *arguments, GError **error)
{
    return act(arguments, error) ? STATUS_DONE : STATUS_FAILURE;
}
