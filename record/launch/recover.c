/* Finds the spool folders that killed runs left, and packs them. */
#include "record/launch/recover.h"

#include "record/launch/child.h"
#include "record/launch/output.h"
#include "record/launch/report.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Processes that were killed a moment ago may still be dying. */
#define DYING_PATIENCE_MS 500

/* Empty for the default name. */
static const char *intended_name(const ppw_spool_folder *folder)
{
    return strrchr(folder->manifest->output, '/') + 1;
}

static int latest_first(const void *left, const void *right)
{
    int64_t a = (*(ppw_spool_folder *const *)left)->manifest->started_us;
    int64_t b = (*(ppw_spool_folder *const *)right)->manifest->started_us;

    return (a < b) - (a > b);
}

static GPtrArray *find_folders(const char *parent)
{
    GPtrArray *found = g_ptr_array_new_with_free_func((GDestroyNotify)ppw_spool_folder_close);
    g_autoptr(GDir) entries = g_dir_open(parent, 0, NULL);

    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        if (!g_str_has_prefix(name, PPW_SPOOL_FOLDER_PREFIX))
            continue;

        g_autofree char *path = g_build_filename(parent, name, NULL);
        g_autoptr(GError) error = NULL;
        ppw_spool_folder *folder = ppw_spool_folder_open(path, &error);
        if (folder)
            g_ptr_array_add(found, folder);
        else
            ppw_say("%s", error->message);
    }
    g_ptr_array_sort(found, latest_first);
    return found;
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

/* Packs into --output if that is given, else into `intended`. */
static bool recover_folder(ppw_spool_folder *folder, const char *intended,
                           const ppw_options *options)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *output =
        ppw_output_resolve(options->output ? options->output : intended, &error);

    if (!output)
        ppw_say("%s; --output chooses another place", error->message);
    else if (!claim_dead(folder))
        ppw_say("the run in %s is still alive; end it first, or let it finish", folder->path);
    else if (!options->output && is_newer_than_run(output, folder))
        ppw_say("%s is newer than the run in %s; --output chooses another name", output,
                folder->path);
    else
        return ppw_output_save(folder,
                               &(struct ppw_saving){ output, options->nodes, options->quiet });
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

static bool recover_file(const ppw_options *options)
{
    g_autofree char *beside = g_path_get_dirname(options->recover);
    g_autofree char *name = g_path_get_basename(options->recover);
    g_autoptr(GPtrArray) found = find_folders(beside);

    for (guint i = 0; i < found->len; i++)
        if (g_str_equal(intended_name(found->pdata[i]), name))
            return recover_folder(found->pdata[i], options->recover, options);
    /* A default name never replaces a file. */
    for (guint i = 0; i < found->len && !g_file_test(options->recover, G_FILE_TEST_EXISTS); i++)
        if (fits_default_name(found->pdata[i], name))
            return recover_folder(found->pdata[i], options->recover, options);
    ppw_say("nothing to recover for %s%s", options->recover,
            found->len ? "; ppwrun --recover FOLDER saves every killed run in a folder" : "");
    return false;
}

static bool recover_all(const char *parent, const ppw_options *options)
{
    g_autoptr(GPtrArray) found = find_folders(parent);
    bool all = found->len > 0;

    if (!found->len)
        ppw_say("nothing to recover in %s", parent);
    if (found->len > 1 && options->output && !g_str_has_suffix(options->output, "/")) {
        ppw_say("%s holds %u runs, and --output names one file", parent, found->len);
        return false;
    }
    for (guint i = 0; i < found->len; i++) {
        ppw_spool_folder *folder = found->pdata[i];
        g_autofree char *intended = g_strconcat(parent, "/", intended_name(folder), NULL);

        all &= recover_folder(folder, intended, options);
    }
    return all;
}

bool ppw_recover(const ppw_options *options)
{
    const char *target = options->recover ? options->recover : ".";

    if (!g_file_test(target, G_FILE_TEST_IS_DIR))
        return recover_file(options);

    g_autofree char *name = g_path_get_basename(target);
    g_autoptr(GError) error = NULL;
    g_autoptr(ppw_spool_folder) folder = ppw_spool_folder_open(target, &error);
    if (folder)
        return recover_folder(folder, folder->manifest->output, options);
    if (!g_str_has_prefix(name, PPW_SPOOL_FOLDER_PREFIX))
        return recover_all(target, options);
    ppw_say("%s", error->message);
    return false;
}

void ppw_recover_when_abandoned(ppw_spool_folder *folder, bool quiet)
{
    g_autoptr(ppw_spool_folder) watched = ppw_spool_folder_open(folder->path, NULL);
    pid_t between = watched ? fork() : -1;

    if (between != 0) {
        if (between > 0)
            waitpid(between, NULL, 0);
        return;
    }
    setsid();
    if (fork() != 0)
        _exit(0);
    /* Standard error stays open: mpirun shows our closing line, and may wait for it. */
    ppw_release_inherited_descriptors();
    ppw_spool_folder_close(folder);
    if (ppw_spool_folder_claim(watched, true))
        ppw_output_save(watched, &(struct ppw_saving){ watched->manifest->output, 0, quiet });
    _exit(0);
}
