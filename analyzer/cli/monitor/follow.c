/* Follows a monitor to its end: prints what arrives, obeys keys and signals, and files the runs. */
#include "analyzer/cli/monitor/monitor.h"
#include "viz/cell_text.h"
#include "viz/pieces.h"
#include "workspace/workspace.h"

#include <glib-unix.h>

#define SHORTEST_PERIOD_NS 1000000
#define LONGEST_WAIT_SHIFT 5
#define MOST_NOTICES 256

struct following {
    const job *job;
    ppw_monitor *monitor;
    char *revision;
    ppw_pieces *pieces;
    struct ppw_table *notices;
    enum ppw_run_state state; /* of the current run, as it was last told */
    int64_t period_ns;
    int64_t attempts; /* to connect again, since the loss */

    unsigned interruptions;
    bool is_profiling, has_failed, has_finished;
};

static bool shows_rows(const job *job)
{
    return !job->is_quiet && !job->profile_ns && !job->detaches;
}

/* Another client's program is not ours to end. A second time, the run is left to the agent, and a
 * third time not even the agent's answer is waited for. */
static gboolean interrupt(void *data)
{
    struct following *following = data;

    if (following->interruptions || following->job->task == TASK_JOIN)
        ppw_monitor_detach(following->monitor);
    else
        ppw_monitor_stop(following->monitor);
    if (++following->interruptions == 3)
        following->has_finished = following->has_failed = true;
    return G_SOURCE_CONTINUE;
}

/* A reader that has seen enough ends the run as Ctrl-C does. */
static void flush(struct following *following)
{
    if ((fflush(stdout) == 0 && !ferror(stdout)) || following->interruptions)
        return;
    if (errno != EPIPE) {
        following->has_failed = true;
        say("standard output cannot be written: %s", g_strerror(errno));
    }
    interrupt(following);
}

static void take_rows(void *data, struct ppw_live_run *run, const struct ppw_table *rows)
{
    struct following *following = data;

    (void)run;
    if (!ferror(stdout))
        ppw_pieces_add(following->pieces, rows);
    flush(following);
}

static void take_output(void *data, struct ppw_live_run *run, int descriptor, GBytes *bytes)
{
    struct following *following = data;
    const job *job = following->job;
    bool spoils_table = job->format != PPW_FORMAT_TEXT && !job->is_quiet;

    (void)run;
    if (g_bytes_get_size(bytes))
        fwrite(g_bytes_get_data(bytes, NULL), 1, g_bytes_get_size(bytes),
               descriptor == 1 && !spoils_table && !job->detaches ? stdout : stderr);
    flush(following);
}

static void take_notice(void *data, struct ppw_live_run *run, const char *text)
{
    (void)data;
    (void)run;
    say("%s", text);
}

static void keep_notices(struct following *following, const struct ppw_live_run *run)
{
    struct ppw_table *table =
        ppw_readings_table(run->readings, PPW_ALL, PPW_HISTORY_WHOLE, NULL, NULL);

    for (uint32_t i = 0; i < ppw_table_notice_count(table); i++)
        if (ppw_table_notice_count(following->notices) < MOST_NOTICES)
            ppw_table_add_notice(following->notices, ppw_table_notice(table, i)->id, "%s",
                                 ppw_table_notice(table, i)->text);
    ppw_table_free(table);
}

static void show_profile(struct following *following, ppw_reader *reader)
{
    const struct ppw_view *view = ppw_view_find("profile");
    struct ppw_input_run run = { ppw_reader_path(reader), reader, NULL };
    struct ppw_input input = { &(struct ppw_input_revision){ run.name, &run, 1 }, 1 };
    g_autoptr(GError) error = NULL;
    struct ppw_table *table =
        ppw_view_run(view, &input, &(struct ppw_query)PPW_QUERY_INIT, NULL, NULL, &error);

    if (table && following->job->format == PPW_FORMAT_TEXT) {
        g_autoptr(GString) time = g_string_new("");

        ppw_format_duration(time, ppw_reader_records(reader)->summary.wall_ns);
        printf("\nThe profile after %s:\n", time->str);
    }
    if (!table || !show_table(following->job, table, view, &error))
        say("%s", error->message);
    ppw_pieces_interrupt(following->pieces);
    ppw_table_free(table);
    flush(following);
}

static void take_snapshot(GObject *object, GAsyncResult *result, void *data)
{
    struct following *following = data;
    g_autoptr(GError) error = NULL;
    g_autoptr(ppw_reader) reader = ppw_monitor_snapshot_finish(result, &error);
    bool is_going = following->state == PPW_RUN_RUNNING || following->state == PPW_RUN_PAUSED;

    (void)object;
    following->is_profiling = false;
    if (reader && is_going)
        show_profile(following, reader);
    else if (is_going)
        say("there is no profile yet: %s", error->message);
}

static gboolean ask_for_profile(void *data)
{
    struct following *following = data;

    if (!following->is_profiling && following->state == PPW_RUN_RUNNING && !following->attempts) {
        following->is_profiling = true;
        ppw_monitor_snapshot(following->monitor, NULL, take_snapshot, following);
    }
    return G_SOURCE_CONTINUE;
}

/* The recorder watches for functions, so only the packed run knows of these. */
static void report_idle_triggers(const struct ppw_records *records)
{
    for (uint32_t i = 0; i < records->notice_count; i++)
        if (g_str_equal(records->notices[i].id, "trigger_unknown") ||
            g_str_equal(records->notices[i].id, "trigger_unfired"))
            say("%s", records->notices[i].text);
}

static void report_saved(struct following *following, const struct ppw_live_run *run)
{
    const job *job = following->job;
    g_autoptr(GError) error = NULL;
    g_autoptr(ppw_reader) reader = run->has_functions ? ppw_reader_open(run->file, NULL) : NULL;

    if (reader && job->profile_ns)
        show_profile(following, reader);
    else if (reader)
        report_idle_triggers(ppw_reader_records(reader));
    if (run->exit_status > 0)
        say("the program ended with status %d", run->exit_status);
    say("saved %s", run->file);
    if (job->workspace && !add_to_workspace(job->workspace, following->revision, run->file, &error))
        say("%s", error->message);
    following->has_failed |= error != NULL;
}

static void report_start(struct following *following, const struct ppw_live_run *run)
{
    uint32_t count = ppw_monitor_run_count(following->monitor);
    g_autofree char *place =
        count > 1 ? g_strdup_printf(" (%u of %u)", run->index + 1, count) : g_strdup("");

    say("recording %u%s: %s", (unsigned)run->recording, place, run->command);
    ppw_pieces_interrupt(following->pieces);
    following->period_ns = run->period_ns;
    if (following->job->detaches) {
        printf("%u\n", (unsigned)run->recording);
        ppw_monitor_detach(following->monitor);
    }
}

static void report_end(struct following *following, const struct ppw_live_run *run)
{
    if (following->job->format == PPW_FORMAT_JSON)
        keep_notices(following, run);
    if (run->state == PPW_RUN_DONE)
        report_saved(following, run);
    else if (run->state == PPW_RUN_FAILED)
        say("%s: %s", run->command, run->error->message);
    else if (run->state == PPW_RUN_LEFT)
        say("recording %u stays with the agent; follow and save it with --join=%u",
            (unsigned)run->recording, (unsigned)run->recording);
    following->has_failed |= run->state == PPW_RUN_FAILED || following->attempts;
}

static void take_change(void *data, struct ppw_live_run *run)
{
    struct following *following = data;
    enum ppw_run_state before = following->state;

    following->state = run->state >= PPW_RUN_DONE ? PPW_RUN_WAITING : run->state;
    if (run->state >= PPW_RUN_DONE) {
        report_end(following, run);
    } else if (before == PPW_RUN_WAITING) {
        report_start(following, run);
    } else if (run->state != before && run->state != PPW_RUN_SAVING) {
        say("%s", run->state == PPW_RUN_PAUSED ? "paused" : "resumed");
    } else if (run->period_ns != following->period_ns) {
        g_autoptr(GString) period = g_string_new("");

        ppw_format_duration(period, following->period_ns = run->period_ns);
        say("the period is now %s", period->str);
    }
}

static gboolean try_again(void *data)
{
    struct following *following = data;

    ppw_monitor_reconnect(following->monitor);
    return G_SOURCE_REMOVE;
}

static void take_link(void *data, const GError *lost)
{
    struct following *following = data;
    /* Trying these again would change nothing, and might lock the account. */
    bool is_final = lost && lost->domain == PPW_LIVE_ERROR &&
                    lost->code >= PPW_LIVE_ERROR_PASSWORD &&
                    lost->code <= PPW_LIVE_ERROR_CHANGED_HOST_KEY;

    say("%s", lost ? lost->message : "connected again");
    if (!lost) {
        following->attempts = 0;
    } else if (is_final || following->interruptions ||
               following->attempts == following->job->retries) {
        following->has_failed = true;
        ppw_monitor_detach(following->monitor);
    } else {
        int64_t shift = MIN(following->attempts, LONGEST_WAIT_SHIFT);

        g_timeout_add(shift ? 500u << shift : 0, try_again, following);
        following->attempts++;
    }
}

static void take_finish(void *data)
{
    ((struct following *)data)->has_finished = true;
}

static void take_key(void *data, char key)
{
    struct following *following = data;
    ppw_monitor *monitor = following->monitor;
    const struct ppw_live_run *run = ppw_monitor_current(monitor);

    if (!run)
        return;
    if (key == ' ' || key == 'p')
        (run->state == PPW_RUN_PAUSED ? ppw_monitor_resume : ppw_monitor_pause)(monitor);
    else if (key == '+' || key == '=')
        ppw_monitor_retune(monitor, MAX(run->period_ns / 2, SHORTEST_PERIOD_NS), NULL);
    else if (key == '-')
        ppw_monitor_retune(monitor, MIN(run->period_ns, INT64_MAX / 2) * 2, NULL);
    else if (key == 'f' && run->has_functions)
        ppw_monitor_snapshot(monitor, NULL, take_snapshot, following);
    else if (key == 'f')
        say("there is no profile without --probe=functions");
    else if (key == 'n')
        ppw_monitor_skip(monitor);
    else if (key == 'd')
        ppw_monitor_detach(monitor);
    else if (key == 'q')
        ppw_monitor_stop(monitor);
    else
        say("keys: space pause, + faster, - slower, f profile, n next, d detach, q stop and save");
}

/* It also shows, before anything runs, that the workspace can be read. */
static char *choose_revision(const job *job, GError **error)
{
    bool exists = job->workspace && g_file_test(job->workspace, G_FILE_TEST_EXISTS);
    g_autoptr(ppw_workspace) workspace =
        exists ? ppw_workspace_load(job->workspace, error) : ppw_workspace_new();
    unsigned count = workspace ? ppw_workspace_revision_count(workspace) : 0;

    if (!workspace)
        return NULL;
    return g_strdup(job->revision ? job->revision
                    : count       ? ppw_revision_name(ppw_workspace_revision(workspace, count - 1))
                                  : PPW_DEFAULT_REVISION);
}

static ppw_monitor *begin(const job *job, ppw_connection *connection, GError **error)
{
    const struct ppw_destination destination = { job->output,
                                                 job->detaches ? g_get_tmp_dir() : NULL };

    if (job->detaches)
        job->settings->log_counters = job->settings->log_metrics = false;
    if (job->task == TASK_JOIN)
        return ppw_monitor_join(connection, job->recording, job->settings, &destination, error);
    if (job->profile_ns && !job->settings->trace &&
        !g_ptr_array_find_with_equal_func(job->settings->probes, "functions", g_str_equal, NULL))
        g_ptr_array_add(job->settings->probes, g_strdup("functions"));
    return ppw_monitor_start(connection, job->settings, &destination, error);
}

static bool is_ignored(int number)
{
    struct sigaction action;

    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

enum status follow(const job *job, ppw_connection *connection, GError **error)
{
    g_autofree char *revision = choose_revision(job, error);
    g_autoptr(ppw_monitor) monitor = revision ? begin(job, connection, error) : NULL;

    if (!monitor)
        return STATUS_FAILURE;

    g_autoptr(ppw_pieces) pieces = ppw_pieces_new(stdout, job->format);
    struct following following = { job, monitor, revision, pieces,
                                   .notices = ppw_table_new("series") };
    const struct ppw_monitor_listener listener = { .changed = take_change,
                                                   .rows = shows_rows(job) ? take_rows : NULL,
                                                   .output = take_output,
                                                   .notice = take_notice,
                                                   .link = take_link,
                                                   .finished = take_finish };

    ppw_monitor_listen(monitor, &listener, &following);
    g_unix_signal_add(SIGINT, interrupt, &following);
    g_unix_signal_add(SIGTERM, interrupt, &following);
    if (!is_ignored(SIGHUP))
        g_unix_signal_add(SIGHUP, interrupt, &following);
    if (job->profile_ns)
        g_timeout_add(CLAMP(job->profile_ns / 1000000, 1, INT32_MAX), ask_for_profile, &following);
    if (!job->detaches && keyboard_begin(take_key, &following))
        say("press ? for the keys");
    while (!following.has_finished)
        g_main_context_iteration(NULL, true);
    keyboard_end();
    if (shows_rows(job))
        ppw_pieces_end(pieces, following.notices);
    ppw_table_free(following.notices);
    return following.has_failed ? STATUS_FAILURE : STATUS_DONE;
}
