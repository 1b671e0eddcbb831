/* Checks the output's path before a run, and packs the spools into it afterwards. */
#include "record/launch/output.h"

#include "format/crew/crew.h"
#include "format/store/identify.h"
#include "record/launch/account.h"
#include "record/launch/meeting.h"
#include "record/launch/report.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A slip such as `-o ./solver` or `-o study.pbw` must cost nothing. */
static bool is_something_else(const char *path)
{
    g_autoptr(GError) error = NULL;
    int file = g_str_has_suffix(path, ".ppw") ? -1 : open(path, O_RDONLY | O_CLOEXEC);

    if (file >= 0) {
        ppw_identify(file, path, &error);
        close(file);
    }
    return g_error_matches(error, PPW_STORE_ERROR, PPW_STORE_ERROR_FOREIGN);
}

static bool check_replaceable(const char *path, GError **error)
{
    struct stat status;

    if (stat(path, &status) != 0)
        return errno == ENOENT || ppw_refuse_errno(error, "cannot write %s", path);
    if (!S_ISREG(status.st_mode))
        return ppw_refuse(error, "cannot write %s: it is %s", path,
                          S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
    if (is_something_else(path))
        return ppw_refuse(error, "will not replace %s: it is no run, and not named *.ppw", path);
    return access(path, W_OK) == 0 || ppw_refuse_errno(error, "cannot write %s", path);
}

char *ppw_output_resolve(const char *output, GError **error)
{
    const char *given = output ? output : "./";
    bool named = !g_str_has_suffix(given, "/");

    if (named && !check_replaceable(given, error))
        return NULL;

    g_autofree char *target = named ? realpath(given, NULL) : NULL; /* a link stays a link */
    const char *path = target ? target : given;
    g_autofree char *folder = named ? g_path_get_dirname(path) : g_strdup(path);
    g_autofree char *real = realpath(folder, NULL);
    if (!real || access(real, W_OK | X_OK) != 0) {
        ppw_refuse_errno(error, "cannot write %s", output ? output : "in the current folder");
        return NULL;
    }

    g_autofree char *name = named ? g_path_get_basename(path) : g_strdup("/");
    return g_build_filename(real, name, NULL);
}

/* Returns the path written. */
static char *write_pack(ppw_pack *pack, const char *output, GError **error)
{
    if (!g_str_has_suffix(output, "/"))
        return ppw_pack_write(pack, output, true, error) ? g_strdup(output) : NULL;
    for (unsigned copy = 1;; copy++) {
        g_autofree char *number = copy > 1 ? g_strdup_printf(".%u", copy) : g_strdup("");
        g_autofree char *path = g_strdup_printf("%s%.200s-%u%s.ppw", output, ppw_pack_program(pack),
                                                ppw_pack_summary(pack)->nodes, number);
        g_autoptr(GError) refusal = NULL;

        if (g_file_test(path, G_FILE_TEST_EXISTS))
            continue;
        if (ppw_pack_write(pack, path, false, &refusal))
            return g_steal_pointer(&path);
        if (!g_error_matches(refusal, G_FILE_ERROR, G_FILE_ERROR_EXIST)) {
            g_propagate_error(error, g_steal_pointer(&refusal));
            return NULL;
        }
    }
}

/* As a word to paste into a command: relative, if it lies under the current folder. */
static char *show_path(const char *path)
{
    g_autofree char *here = realpath(".", NULL);
    bool under = here && g_str_has_prefix(path, here) && path[strlen(here)] == '/';

    return ppw_shell_word(under ? path + strlen(here) + 1 : path);
}

static void announce(const ppw_pack *pack, const char *path, const GArray *own_notices, bool quiet)
{
    const struct ppw_summary *summary = ppw_pack_summary(pack);
    g_autoptr(GString) losses = g_string_new(NULL);
    g_autofree char *shown = show_path(path);
    size_t count;
    const struct ppw_run_notice *packers = ppw_pack_losses(pack, &count);

    for (size_t i = 0; i < own_notices->len + count; i++) {
        const char *text = i < own_notices->len
                               ? g_array_index(own_notices, struct ppw_run_notice, i).text
                               : packers[i - own_notices->len].text;

        if (!strstr(losses->str, text))
            g_string_append_printf(losses, "%s %s", losses->len ? "" : ".", text);
    }
    if (!quiet || losses->len)
        ppw_say("wrote %s (%.3f s, %u %s, recorder about %.1f%%)%s", shown,
                (double)summary->wall_ns / 1e9, summary->nodes,
                summary->nodes == 1 ? "node" : "nodes", 100 * ppw_pack_recorder_share(pack),
                losses->str);
}

static char *meeting_of(const ppw_spool_folder *folder)
{
    g_autofree char *above = g_path_get_dirname(folder->path);

    /* A delivered part may have been moved along with its meeting folder. */
    return g_str_has_prefix(strrchr(above, '/') + 1, PPW_MEETING_PREFIX)
               ? g_steal_pointer(&above)
               : ppw_spool_folder_read(folder, PPW_FILE_MEETING);
}

/* With what a killed attempt to write the file has left. */
static void remove_run(const GPtrArray *folders, const char *staging_name)
{
    g_autoptr(GHashTable) meetings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (guint i = 0; i < folders->len; i++) {
        ppw_spool_folder *folder = folders->pdata[i];
        char *meeting = meeting_of(folder);
        g_autofree char *beside = g_path_get_dirname(folder->manifest->output);
        g_autofree char *staged = g_build_filename(beside, staging_name, NULL);

        if (meeting)
            g_hash_table_add(meetings, meeting);
        unlink(staged);
        ppw_spool_folder_remove(folder);
    }

    g_autofree const char **paths = (const char **)g_hash_table_get_keys_as_array(meetings, NULL);
    for (const char **meeting = paths; *meeting; meeting++)
        ppw_meeting_remove(*meeting);
}

/* Any one of a run's folders leads --recover to those beside the output. */
static char *keep_run(const GPtrArray *folders)
{
    const ppw_spool_folder *first = folders->pdata[0];

    ppw_spool_folder_note(first, PPW_FILE_SETTLED, "");
    return show_path(first->path);
}

static void explain_failure(const GPtrArray *folders, const char *staging_name, const GError *error)
{
    if (g_error_matches(error, PPW_PACK_ERROR, PPW_PACK_ERROR_EMPTY)) {
        ppw_say("wrote no file: %s", error->message);
        remove_run(folders, staging_name);
        return;
    }

    g_autofree char *kept = keep_run(folders);
    if (ppw_crew_helpers())
        ppw_say("%s. The recording is kept; pack it again, or elsewhere with --output=F.ppw",
                error->message);
    else
        ppw_say("%s. The recording is kept; save it with: ppwrun --recover %s --output=F.ppw",
                error->message, kept);
}

static bool may_have_more_elsewhere(const ppw_spool_folder *first, const ppw_pack *pack)
{
    return ppw_pack_missing_ranks(pack) &&
           (first->manifest->is_part || first->manifest->ranks == 1);
}

static void explain_missing_hosts(const GPtrArray *folders, const char *path)
{
    g_autofree char *meeting = meeting_of(folders->pdata[0]);
    g_autoptr(ppw_attendance) attendance = meeting ? ppw_meeting_attendance(meeting) : NULL;
    bool is_known = attendance && attendance->outstanding->len;
    g_autofree char *kept = keep_run(folders), *shown = show_path(path);
    ppw_say("the spools are kept, as other hosts may hold the missing ranks'%s%s. %s %s FOLDER... "
            "--output=%s",
            is_known ? ":" : "", is_known ? attendance->whereabouts->str : "",
            ppw_crew_helpers() ? "With a rank on each host: ppwmpi pack"
                               : "Bring those folders here, then: ppwrun --recover",
            kept, shown);
}

bool ppw_output_save(GPtrArray *folders, const struct ppw_saving *saving)
{
    g_autoptr(ppw_account) account = ppw_account_new(folders, saving->nodes);
    g_autoptr(GError) error = NULL;
    g_autoptr(ppw_pack) pack = ppw_pack_open(&account->options, &error);
    g_autofree char *path = pack ? write_pack(pack, saving->output, &error) : NULL;

    if (!path) {
        explain_failure(folders, account->options.staging_name, error);
        return false;
    }

    /* Before we speak, which a closed pipe may cut short. */
    bool lacks_hosts = may_have_more_elsewhere(folders->pdata[0], pack);
    if (saving->awaits_ranks)
        ppw_spool_folder_note(folders->pdata[0], PPW_FILE_WRITTEN, path);
    else if (!lacks_hosts)
        remove_run(folders, account->options.staging_name);
    announce(pack, path, account->notices, saving->quiet);
    if (lacks_hosts)
        explain_missing_hosts(folders, path);
    return true;
}
