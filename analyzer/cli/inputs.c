/* Opens the runs that a command line names, in the shape that a view takes. */
#include "analyzer/cli/inputs.h"

#include "analyzer/views/options.h"
#include "format/foreign/foreign.h"
#include "format/wire/hosts.h"

/* Adds a revision and returns its runs, to be filled before seal(). */
static GArray *begin_revision(inputs *opened, const char *name)
{
    struct ppw_input_revision revision = { .name = g_string_chunk_insert(opened->strings, name) };
    GArray *runs = g_array_new(false, false, sizeof(struct ppw_input_run));

    g_array_append_val(opened->revisions, revision);
    g_ptr_array_add(opened->run_arrays, runs);
    return runs;
}

static void seal(inputs *opened)
{
    struct ppw_input_revision *revisions = (struct ppw_input_revision *)opened->revisions->data;

    for (guint i = 0; i < opened->revisions->len; i++) {
        const GArray *runs = opened->run_arrays->pdata[i];

        revisions[i].runs = (struct ppw_input_run *)runs->data;
        revisions[i].run_count = runs->len;
    }
    opened->input = (struct ppw_input){ revisions, opened->revisions->len };
}

/* A killed job leaves no file, and its data in a folder that ls does not show. */
static void point_to_spools(const char *path, GError *failure)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    const char *name = NULL;

    while (entries && (name = g_dir_read_name(entries)) &&
           !g_str_has_prefix(name, PPW_SPOOL_FOLDER_PREFIX))
        ;
    if (!name)
        return;

    g_autofree char *message = failure->message;

    failure->message = g_strdup_printf("%s. A run there was killed or is still going: try ppwrun "
                                       "--recover %s, or ppwrun --snapshot",
                                       message, path);
}

/* Adds the run even if it cannot be read. */
static bool add_run(inputs *opened, GArray *runs, const char *path, const char *name,
                    GError **error)
{
    GError *failure = NULL;
    struct ppw_input_run run = { .name = g_string_chunk_insert(opened->strings, name),
                                 .reader = ppw_open_run_with(path, &opened->import, &failure) };

    if (run.reader) {
        g_ptr_array_add(opened->readers, run.reader);
    } else {
        run.problem = g_string_chunk_insert(opened->strings, failure->message);
        g_propagate_error(error, failure);
    }
    g_array_append_val(runs, run);
    return run.reader != NULL;
}

static void add_revision(inputs *opened, const ppw_workspace *workspace,
                         const ppw_revision *revision)
{
    GArray *runs = begin_revision(opened, ppw_revision_name(revision));
    g_autofree char *folder = g_path_get_dirname(ppw_workspace_path(workspace));
    g_autofree char *prefix = g_strconcat(folder, "/", NULL);

    for (unsigned i = 0; i < ppw_revision_run_count(revision); i++) {
        const char *path = ppw_run_entry_path(ppw_revision_run(revision, i));

        add_run(opened, runs, path, path + (g_str_has_prefix(path, prefix) ? strlen(prefix) : 0),
                NULL);
    }
}

ppw_revision *find_revision(const ppw_workspace *workspace, const char *name, GError **error)
{
    ppw_revision *revision = ppw_workspace_find(workspace, name);
    g_autoptr(GString) names = g_string_new(NULL);

    if (revision)
        return revision;
    for (unsigned i = 0; i < ppw_workspace_revision_count(workspace); i++)
        g_string_append_printf(names, "%s'%s'", i ? ", " : "",
                               ppw_revision_name(ppw_workspace_revision(workspace, i)));
    fail_data(error, "%s has no revision '%s'; it has %s", ppw_workspace_path(workspace), name,
              names->len ? names->str : "none");
    return NULL;
}

static bool add_metrics(inputs *opened, const ppw_workspace *workspace, GError **error)
{
    const struct ppw_query_option *option = ppw_query_option_find("optional-metric");
    g_auto(GStrv) metrics = ppw_workspace_metrics(workspace);
    bool done = true;

    for (char **metric = metrics; done && *metric; metric++)
        done = ppw_query_set(&opened->query, option, *metric, error);
    return done;
}

/* No names stand for all revisions. */
static bool add_workspace(inputs *opened, const char *path, char **names, GError **error)
{
    g_autoptr(ppw_workspace) workspace = ppw_workspace_load(path, error);

    if (!workspace || !add_metrics(opened, workspace, error))
        return false;
    for (unsigned i = 0; !*names && i < ppw_workspace_revision_count(workspace); i++)
        add_revision(opened, workspace, ppw_workspace_revision(workspace, i));
    for (; *names; names++) {
        const ppw_revision *revision = find_revision(workspace, *names, error);

        if (!revision)
            return false;
        add_revision(opened, workspace, revision);
    }
    return true;
}

/* Bare runs form one revision, except that each is a side of a comparison. */
static bool add_files(inputs *opened, const struct ppw_view *view, char **paths, GError **error)
{
    GArray *bare = NULL;

    for (; *paths && *paths != opened->import.other_half; paths++) {
        if (ppw_workspace_recognise(*paths)) {
            if (!add_workspace(opened, *paths, (char *[]){ NULL }, error))
                return false;
            continue;
        }
        if (view->input == PPW_INPUT_TWO_SIDES)
            bare = begin_revision(opened, *paths);
        else if (!bare)
            bare = begin_revision(opened, PPW_DEFAULT_REVISION);
        if (add_run(opened, bare, *paths, *paths, error))
            continue;
        if (error && !g_file_test(*paths, G_FILE_TEST_EXISTS))
            point_to_spools(*paths, *error);
        return false;
    }
    return true;
}

static bool choose_run(inputs *opened, const char *workspace, GError **error)
{
    struct ppw_input_revision *first = (struct ppw_input_revision *)opened->revisions->data, chosen;

    if (!ppw_choose_run(&opened->input, workspace, &chosen, error))
        return false;
    if (opened->revisions->len > 1 || first->run_count > 1)
        opened->chosen = chosen.runs->name;
    *first = chosen;
    opened->input.revision_count = 1;
    return true;
}

static bool check_count(const struct ppw_view *view, const struct arguments *arguments,
                        GError **error)
{
    if (arguments->word_count == 0 && !arguments->workspace)
        return fail_usage(error, "%s needs a run (.ppw) or workspace (.pbw) to read", view->name);
    if (view->input == PPW_INPUT_ONE_RUN && arguments->word_count > 1)
        return fail_usage(error, "%s takes one input, not %d; scaling and compare take several",
                          view->name, arguments->word_count);
    return true;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
inputs *inputs_open(const struct ppw_view *view, const struct arguments *arguments, GError **error)
{
    g_autoptr(inputs) opened = g_new0(inputs, 1);
    const char *workspace = arguments->workspace;

    opened->query = arguments->query;
    opened->import = arguments->import;
    if (view->input == PPW_INPUT_ONE_RUN && !workspace && arguments->word_count == 2 &&
        ppw_may_be_halves(arguments->words[0], arguments->words[1]))
        opened->import.other_half = arguments->words[1];
    opened->revisions = g_array_new(false, false, sizeof(struct ppw_input_revision));
    opened->run_arrays = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    opened->readers = g_ptr_array_new_with_free_func((GDestroyNotify)ppw_reader_close);
    opened->strings = g_string_chunk_new(1024);
    ppw_allow_many_runs();
    if ((!opened->import.other_half && !check_count(view, arguments, error)) ||
        !(workspace ? add_workspace(opened, workspace, arguments->words, error)
                    : add_files(opened, view, arguments->words, error)))
        return NULL;
    seal(opened);
    if (view->input == PPW_INPUT_ONE_RUN &&
        !choose_run(opened, workspace ? workspace : arguments->words[0], error))
        return NULL;
    if (view->input == PPW_INPUT_TWO_SIDES && opened->input.revision_count != 2) {
        fail_usage(error, "%s takes BASE NEW: two runs, or two revisions with --workspace=W.pbw",
                   view->name);
        return NULL;
    }
    return g_steal_pointer(&opened);
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

void inputs_close(inputs *opened)
{
    g_array_unref(opened->revisions);
    g_ptr_array_unref(opened->run_arrays);
    g_ptr_array_unref(opened->readers);
    g_string_chunk_free(opened->strings);
    g_free(opened);
}

void note_chosen_run(const inputs *opened, struct ppw_table *table)
{
    if (opened->chosen)
        ppw_table_add_notice(table, "run_chosen",
                             "This is %s, the largest run of %s. Name a run to see another.",
                             opened->chosen, opened->input.revisions->name);
}
