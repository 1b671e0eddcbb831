/* Checks the output's path before a run, and packs the spools into it afterwards. */
#include "record/launch/output.h"

#include "record/launch/report.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* For processes that outlive the program: enough to finish exiting, too short to annoy. */
#define STRAGGLER_PATIENCE_MS 1000

static bool check_replaceable(const char *path, GError **error)
{
    struct stat status;

    if (stat(path, &status) != 0)
        return errno == ENOENT || ppw_refuse_errno(error, "cannot write %s", path);
    if (!S_ISREG(status.st_mode))
        return ppw_refuse(error, "cannot write %s: it is %s", path,
                          S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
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

/* The launcher's share of ppw_pack_options. */
struct account {
    GArray *facts, *notices;
    GStringChunk *strings;
};

static const char *keep(struct account *account, char *text)
{
    const char *kept = g_string_chunk_insert(account->strings, text);

    g_free(text);
    return kept;
}

static void add_fact(struct account *account, const char *key, char *value)
{
    struct ppw_fact fact = { key, keep(account, value) };

    g_array_append_val(account->facts, fact);
}

static void add_notice(struct account *account, const char *id, char *text)
{
    struct ppw_run_notice notice = { id, keep(account, text) };

    g_array_append_val(account->notices, notice);
}

static void fill_account(struct account *account, const ppw_manifest *manifest,
                         const struct ppw_survey *survey, bool living)
{
    int status = survey->status;

    for (char **fact = manifest->facts; *fact; fact += 2)
        add_fact(account, fact[0], g_strdup(fact[1]));
    if (status != PPW_STATUS_UNKNOWN)
        add_fact(account, "exit_status",
                 g_strdup_printf("%d", WIFSIGNALED(status) ? 128 + WTERMSIG(status)
                                                           : WEXITSTATUS(status)));
    if (status != PPW_STATUS_UNKNOWN && WIFSIGNALED(status))
        add_fact(account, "signal", g_strdup(g_strsignal(WTERMSIG(status))));
    if (survey->finished < survey->joined)
        add_notice(account, "recovered",
                   g_strdup("The run was killed, and recovered from what it had spooled."));
    if (survey->joined < manifest->launchers)
        add_notice(account, "missing_ranks",
                   g_strdup_printf("Only %u of the job's %u ranks were recorded into this file.",
                                   survey->joined, manifest->launchers));
    if (living)
        add_notice(account, "outlived",
                   g_strdup("A process outlived the program; its later work is not recorded."));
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

static void explain_failure(ppw_spool_folder *folder, const GError *error)
{
    if (g_error_matches(error, PPW_PACK_ERROR, PPW_PACK_ERROR_EMPTY)) {
        ppw_say("wrote no file: %s", error->message);
        ppw_spool_folder_remove(folder);
        return;
    }

    g_autofree char *shown = show_path(folder->path);
    ppw_say("%s. The recording is kept; save it with: ppwrun --recover %s --output=F.ppw",
            error->message, shown);
}

bool ppw_output_save(ppw_spool_folder *folder, const struct ppw_saving *saving)
{
    bool living = ppw_spool_folder_is_live(folder, STRAGGLER_PATIENCE_MS);
    struct ppw_survey survey = ppw_spool_folder_survey(folder);
    g_autoptr(GArray) facts = g_array_new(FALSE, FALSE, sizeof(struct ppw_fact));
    g_autoptr(GArray) notices = g_array_new(FALSE, FALSE, sizeof(struct ppw_run_notice));
    g_autoptr(GStringChunk) strings = g_string_chunk_new(1024);

    fill_account(&(struct account){ facts, notices, strings }, folder->manifest, &survey, living);

    const struct ppw_pack_options options = {
        .facts = (const struct ppw_fact *)facts->data,
        .fact_count = facts->len,
        .notices = (const struct ppw_run_notice *)notices->data,
        .notice_count = notices->len,
        .nodes = saving->nodes ? saving->nodes : folder->manifest->nodes,
        .launched = folder->manifest->launched,
        .last_alive = living ? ppw_clock_mark_now() : survey.last_alive,
    };
    const char *const folders[] = { folder->path, NULL };
    g_autoptr(GError) error = NULL;
    g_autoptr(ppw_pack) pack = ppw_pack_open(folders, &options, &error);
    g_autofree char *path = pack ? write_pack(pack, saving->output, &error) : NULL;

    if (!path) {
        explain_failure(folder, error);
        return false;
    }
    ppw_spool_folder_remove(folder);
    announce(pack, path, notices, saving->quiet);
    return true;
}
