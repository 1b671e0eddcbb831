/* ppwrun: runs a program under the recorder and packs what it spooled into one file. */
#include "config.h"

#include "format/wire/settings.h"
#include "record/launch/child.h"
#include "record/launch/conclude.h"
#include "record/launch/counters.h"
#include "record/launch/disks.h"
#include "record/launch/environment.h"
#include "record/launch/facts.h"
#include "record/launch/meeting.h"
#include "record/launch/monitored.h"
#include "record/launch/output.h"
#include "record/launch/recover.h"
#include "record/launch/report.h"
#include "record/launch/sampling.h"
#include "record/launch/triggers.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define HEARTBEAT_MS 200

static int explain_failed_exec(const char *program, int cause)
{
    bool searched = cause == ENOENT && !strchr(program, '/');

    if (searched && g_file_test(program, G_FILE_TEST_IS_REGULAR))
        ppw_say("%s: command not found; did you mean ./%s?", program, program);
    else
        ppw_say("%s: %s", program, searched ? "command not found" : g_strerror(cause));
    return cause == ENOENT ? PPW_EXIT_NOT_FOUND : PPW_EXIT_CANNOT_RUN;
}

static int run_plain(const ppw_options *options)
{
    g_auto(GStrv) environment = ppw_environment_plain();

    execvpe(options->program, options->arguments, environment);
    return explain_failed_exec(options->program, errno);
}

/* The enclosing run's recorder is at work in this very process, and only exec is rid of it. */
static int leave_enclosing_run(int argc, char **argv)
{
    char **again = g_new(char *, argc + 2);

    again[0] = argv[0];
    again[1] = "--" PPW_NESTED_OPTION;
    memcpy(again + 2, argv + 1, argc * sizeof *argv);
    ppw_options_forget_enclosing_run();
    execv(PPW_BINDIR "/ppwrun", again);
    ppw_say("cannot restart outside the enclosing recording: %s", g_strerror(errno));
    g_free(again);
    return PPW_EXIT_FAILED;
}

/* The output's folder need not exist on every host of a job, only on the one that leads it. */
static char *resolve_output(const ppw_options *options, struct ppw_job *job, GError **error)
{
    const char *given = options->output ? options->output : "./";
    g_autoptr(GError) refusal = NULL;
    g_autofree char *output = ppw_output_resolve(options->output, &refusal);

    if (!output) {
        g_autofree char *here = g_get_current_dir();

        output = g_build_filename(g_path_is_absolute(given) ? "/" : here, given, NULL);
    }
    if (!ppw_job_find(job, output, given, error))
        return NULL;
    if (!refusal || g_getenv(PPW_ENV_FRONT) || (job->spans_hosts && job->rank > 0))
        return g_steal_pointer(&output);
    g_propagate_error(error, g_steal_pointer(&refusal));
    return NULL;
}

static ppw_spool_folder *enter_folder(const ppw_options *options, GError **error)
{
    struct ppw_job job;
    g_autofree char *output = resolve_output(options, &job, error);
    const char *front = g_getenv(PPW_ENV_FRONT);

    if (!output)
        return NULL;
    if (access(PPW_RECORDER_LIBRARY, R_OK) != 0) {
        ppw_refuse_errno(error, "cannot read the recorder, " PPW_RECORDER_LIBRARY);
        return NULL;
    }

    g_autofree char *parent =
        options->spool_dir ? realpath(options->spool_dir, NULL) : ppw_default_spool_dir(output);
    if (!parent && front) /* too late to refuse: the job has started */
        parent = ppw_default_spool_dir(output);
    if (!parent) {
        ppw_refuse_errno(error, "cannot spool in %s", options->spool_dir);
        return NULL;
    }

    g_auto(GStrv) facts = ppw_facts_gather(options->arguments);
    const ppw_manifest manifest = {
        .output = output,
        .facts = facts,
        .host = (char *)g_get_host_name(),
        .nodes = options->nodes,
        .launchers = job.local_size,
        .ranks = job.size,
        .is_part = job.spans_hosts || front,
        .has_front = front != NULL,
        .started_us = g_get_real_time(),
        .launched = ppw_clock_mark_now(),
    };
    ppw_spool_folder *folder = ppw_spool_folder_enter(parent, &job, &manifest, error);
    if (!folder)
        return NULL;

    g_auto(GStrv) environment = ppw_environment_with_settings(options);
    if (g_strcmp0(g_environ_getenv(environment, PPW_ENV_PACK_LATER), "1") == 0)
        ppw_spool_folder_note(folder, PPW_FILE_LATER, "");
    if (folder->created)
        ppw_meeting_announce(folder, &job, front);
    return folder;
}

/* After one rank's failure, mpirun may kill our process group in the middle of packing. */
static bool conclude_outside_group(ppw_spool_folder *folder, bool was_killed, bool quiet)
{
    pid_t packer = fork();
    int status;

    if (packer < 0)
        return ppw_conclude(folder, was_killed, quiet);
    if (packer == 0) {
        setsid();
        _exit(ppw_conclude(folder, was_killed, quiet) ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    return waitpid(packer, &status, 0) == packer && status == 0;
}

/* Returns a status as waitpid() gives it. */
static int record(const ppw_options *options)
{
    g_autoptr(GError) error = NULL;
    struct ppw_child child;
    struct ppw_timers timers;
    int status;

    ppw_child_prepare(&child);

    g_autoptr(ppw_spool_folder) folder = enter_folder(options, &error);
    if (!folder) {
        ppw_say("%s", error->message);
        return W_EXITCODE(PPW_EXIT_FAILED, 0);
    }

    bool shared = folder->manifest->ranks > 1 || folder->manifest->is_part;
    if (shared && folder->created)
        ppw_recover_when_abandoned(folder, options->quiet);

    g_auto(GStrv) environment = ppw_environment_recording(options, folder);
    ppw_counters_plan(environment, folder->path);
    ppw_timers_start(&timers, environment);
    ppw_timers_fire(&timers, folder->path, 0);

    int cause = ppw_child_start(&child, options->program, options->arguments, environment);
    if (cause)
        status = W_EXITCODE(explain_failed_exec(options->program, cause), 0);
    if (!cause &&
        !ppw_child_wait(&child, ppw_timers_fire(&timers, folder->path, PPW_PERF_WARM_UP_MS),
                        &status)) {
        ppw_sampling_warm_up();
        while (
            !ppw_child_wait(&child, ppw_timers_fire(&timers, folder->path, HEARTBEAT_MS), &status))
            ppw_spool_folder_beat(folder, PPW_STATUS_UNKNOWN);
    }
    ppw_spool_folder_beat(folder, status);

    if (cause && !shared) {
        ppw_spool_folder_remove(folder);
    } else if (ppw_spool_folder_leave(folder, child.asked_to_end ? 0 : PPW_LATE_RANK_PATIENCE_MS)) {
        bool saved = (shared ? conclude_outside_group : ppw_conclude)(folder, child.asked_to_end,
                                                                      options->quiet);

        if (!saved && status == 0)
            return W_EXITCODE(PPW_EXIT_FAILED, 0);
    }
    return status;
}

static int print(char *text)
{
    bool printed = fputs(text, stdout) >= 0 && fflush(stdout) == 0;

    g_free(text);
    return printed ? EXIT_SUCCESS : PPW_EXIT_FAILED;
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;

    setlocale(LC_CTYPE, ""); /* for GLib's --help */

    g_autoptr(ppw_options) options = ppw_options_parse(argv, &error);
    if (!options) {
        ppw_say("%s (see ppwrun --help)", error->message);
        return PPW_EXIT_USAGE;
    }
    switch (options->action) {
    case PPW_ACTION_PRINT_VERSION:
        return print(g_strdup("ppwrun (" PACKAGE_NAME ") " PACKAGE_VERSION "\n"));
    case PPW_ACTION_PRINT_BASH:
    case PPW_ACTION_PRINT_TCSH:
        return print(ppw_environment_script(options));
    case PPW_ACTION_RECOVER:
        signal(SIGXFSZ, SIG_IGN);
        return ppw_recover(options) ? EXIT_SUCCESS : PPW_EXIT_FAILED;
    case PPW_ACTION_LIST_COUNTERS: {
        g_auto(GStrv) environment = ppw_environment_with_settings(options);

        ppw_counters_list(environment, options->recover[0]);
        return PPW_EXIT_FAILED;
    }
    case PPW_ACTION_PREPARE:
        return ppw_monitored_prepare(options);
    case PPW_ACTION_PACK:
        return ppw_monitored_pack(options);
    case PPW_ACTION_RUN_PLAIN:
        return run_plain(options);
    case PPW_ACTION_RECORD:
        break;
    }
    if (g_getenv(PPW_ENV_SPOOL) && !options->nested)
        return leave_enclosing_run(argc, argv);
    ppw_exit_like(record(options));
}
