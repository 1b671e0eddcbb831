/* Finds the spool folders that killed runs left, and packs them. */
#include "record/launch/recover.h"

#include "record/launch/child.h"
#include "record/launch/conclude.h"
#include "record/launch/far_folders.h"
#include "record/launch/leftovers.h"
#include "record/launch/output.h"
#include "record/launch/report.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Processes that were killed a moment ago may still be dying. */
#define DYING_PATIENCE_MS 500

static GPtrArray *find_runs(char **places)
{
    return ppw_crew_helpers() ? ppw_far_folders_find(places) : ppw_leftovers_find(places);
}

/* Empty for the default name. */
static const char *intended_name(const ppw_spool_folder *folder)
{
    return strrchr(folder->manifest->output, '/') + 1;
}

static ppw_spool_folder *leader(const GPtrArray *run)
{
    return run->pdata[0];
}

static bool is_newer_than_run(const char *path, const ppw_spool_folder *folder)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           status.st_mtim.tv_sec * G_USEC_PER_SEC + status.st_mtim.tv_nsec / 1000 >
               folder->manifest->started_us;
}

static bool claim_dead(ppw_spool_folder *folder)
{
    if (ppw_spool_folder_is_live(folder, DYING_PATIENCE_MS))
        return false;
    if (ppw_spool_folder_claim(folder, false))
        return true;
    g_usleep(DYING_PATIENCE_MS * G_TIME_SPAN_MILLISECOND);
    return ppw_spool_folder_claim(folder, false);
}

/* It changes while a launcher on another host lives, whose locks we may not see. */
static uint64_t pulse(const GPtrArray *run, bool *has_remote)
{
    uint64_t sum = 0;

    for (guint i = 0; i < run->len; i++) {
        const ppw_spool_folder *folder = run->pdata[i];
        struct ppw_survey survey = ppw_spool_folder_survey(folder);

        *has_remote |= survey.finished < survey.joined &&
                       !g_str_equal(folder->manifest->host, g_get_host_name());
        sum += survey.last_alive.ns;
    }
    return sum;
}

static bool claim_run(const GPtrArray *run)
{
    bool has_remote = false;
    uint64_t before = pulse(run, &has_remote);

    for (guint i = 0; i < run->len; i++)
        if (!claim_dead(run->pdata[i]))
            return false;
    if (has_remote)
        g_usleep(DYING_PATIENCE_MS * G_TIME_SPAN_MILLISECOND);
    return !has_remote || pulse(run, &has_remote) == before;
}

/* Packs into --output if that is given, else into `intended`. */
static bool recover_run(GPtrArray *run, const char *intended, const ppw_options *options)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *output =
        ppw_output_resolve(options->output ? options->output : intended, &error);
    const ppw_spool_folder *folder = leader(run);

    if (!output)
        ppw_say("%s; --output chooses another place", error->message);
    else if (!claim_run(run))
        ppw_say("the run in %s is still alive; end it first, or let it finish", folder->path);
    else if (!options->output && is_newer_than_run(output, folder))
        ppw_say("%s is newer than the run in %s; --output chooses another name", output,
                folder->path);
    else
        return ppw_output_save(
            run, &(struct ppw_saving){ output, options->nodes, .quiet = options->quiet });
    return false;
}

/* Whether the run could have been given the default name `name`, PROGRAM-NODES.ppw. */
static bool fits_default_name(const ppw_spool_folder *folder, const char *name)
{
    const char *dash = strrchr(name, '-');

    if (*intended_name(folder) || !dash || dash == name || !g_ascii_isdigit(dash[1]))
        return false;

    g_autofree char *program = g_strndup(name, dash - name);
    for (char **fact = folder->manifest->facts; *fact; fact += 2)
        if (g_str_equal(fact[0], "command"))
            return strstr(fact[1], program);
    return false;
}

static bool recover_file(const char *file, char **folders, const ppw_options *options)
{
    g_autofree char *beside = g_path_get_dirname(file);
    g_autofree char *name = g_path_get_basename(file);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    g_strv_builder_add(builder, beside);
    g_strv_builder_addv(builder, (const char **)folders);

    g_auto(GStrv) places = g_strv_builder_end(builder);
    g_autoptr(GPtrArray) runs = find_runs(places);
    for (guint i = 0; i < runs->len; i++)
        if (g_str_equal(intended_name(leader(runs->pdata[i])), name))
            return recover_run(runs->pdata[i], file, options);
    /* A default name never replaces a file. */
    for (guint i = 0; i < runs->len && !g_file_test(file, G_FILE_TEST_EXISTS); i++)
        if (fits_default_name(leader(runs->pdata[i]), name))
            return recover_run(runs->pdata[i], file, options);
    ppw_say("nothing to recover for %s%s", file,
            runs->len ? "; ppwrun --recover FOLDER saves every killed run in a folder" : "");
    return false;
}

/* Runs that are found within one folder are saved there, wherever it was when they ran. */
static bool recover_folders(char **places, const ppw_options *options)
{
    g_autoptr(GPtrArray) runs = find_runs(places);
    g_autofree char *shown = g_strjoinv(" ", places);
    bool is_around = !places[1] && !ppw_leftovers_is_ours(places[0]);
    bool all = runs->len > 0;

    if (!runs->len)
        ppw_say("nothing to recover in %s", shown);
    if (runs->len > 1 && options->output && !g_str_has_suffix(options->output, "/")) {
        ppw_say("%s holds %u runs, and --output names one file", shown, runs->len);
        return false;
    }
    for (guint i = 0; i < runs->len; i++) {
        const ppw_spool_folder *folder = leader(runs->pdata[i]);
        g_autofree char *intended = is_around
                                        ? g_strconcat(places[0], "/", intended_name(folder), NULL)
                                        : g_strdup(folder->manifest->output);

        all &= recover_run(runs->pdata[i], intended, options);
    }
    return all;
}

bool ppw_recover(const ppw_options *options)
{
    char **targets = *options->recover ? options->recover : (char *[]){ ".", NULL };

    return g_file_test(targets[0], G_FILE_TEST_IS_DIR)
               ? recover_folders(targets, options)
               : recover_file(targets[0], targets + 1, options);
}

void ppw_recover_when_abandoned(ppw_spool_folder *folder, bool quiet)
{
    g_autoptr(ppw_spool_folder) watched = ppw_spool_folder_open(folder->path, NULL);
    int launchers = ppw_job_open_launchers_stderr();
    pid_t between = watched ? fork() : -1;

    if (between != 0) {
        if (launchers >= 0)
            close(launchers);
        if (between > 0)
            waitpid(between, NULL, 0);
        return;
    }
    setsid();
    if (fork() != 0)
        _exit(0);
    /* An mpirun that kills its ranks may stop passing on their output before our closing line. */
    if (launchers >= 0)
        dup2(launchers, STDERR_FILENO);
    ppw_release_inherited_descriptors();
    ppw_spool_folder_close(folder);
    if (ppw_spool_folder_claim(watched, true) && !ppw_spool_folder_has(watched, PPW_FILE_SETTLED))
        ppw_conclude(watched, true, quiet);
    _exit(0);
}
