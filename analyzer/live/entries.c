/* Applies a journal's entries to the current run, and tells the listeners. */
#include "analyzer/live/follower.h"
#include "analyzer/views/metrics/numbering.h"
#include "format/wire/monitored.h"

#include <errno.h>
#include <glib/gstdio.h>

#define LONGEST_PROGRAM 100
#define KILLED_BY_SIGNAL 128

static void drop_journal(struct ppw_follower *now)
{
    g_autofree char *path =
        now->folder ? g_build_filename(now->folder, PPW_MONITORED_JOURNAL, NULL) : NULL;

    g_clear_pointer(&now->journal, fclose);
    if (path) {
        g_unlink(path);
        g_rmdir(now->folder);
    }
    g_clear_pointer(&now->folder, g_free);
}

void ppw_follow_clear(struct ppw_follower *now)
{
    drop_journal(now);
    g_clear_pointer(&now->logs, ppw_logs_close);
    g_clear_pointer(&now->trimmed, g_array_unref);
    g_clear_pointer(&now->program, g_free);
}

void ppw_follow_spare_journal(ppw_monitor *monitor)
{
    struct ppw_follower *now = &monitor->now;

    if (!now->folder || !now->run->readings->count)
        return;

    g_autofree char *folder = g_steal_pointer(&now->folder), *quoted = g_shell_quote(folder);

    ppw_monitor_notify(monitor,
                       "The agent has only the sums of the readings so far. To make a run of "
                       "them: ppwrun --pack=%s --output=F.ppw",
                       quoted);
}

static void lose_journal(ppw_monitor *monitor, int number)
{
    drop_journal(&monitor->now);
    ppw_monitor_notify(monitor,
                       "The readings cannot be kept here (%s), so the saved run will have their "
                       "sums alone.",
                       g_strerror(number));
}

/* Beside the destination, which is known to have room for runs. */
static void open_journal(ppw_monitor *monitor)
{
    struct ppw_follower *now = &monitor->now;
    g_autofree char *parent =
        monitor->file ? g_path_get_dirname(monitor->file) : g_strdup(monitor->folder);

    now->folder = g_build_filename(parent ? parent : ".", "ppw-readings-XXXXXX", NULL);

    g_autofree char *path =
        g_mkdtemp(now->folder) ? g_build_filename(now->folder, PPW_MONITORED_JOURNAL, NULL) : NULL;

    if (!path || !(now->journal = fopen(path, "we")))
        lose_journal(monitor, errno);
}

static void keep_entry(ppw_monitor *monitor, const ppw_message *entry)
{
    if (!monitor->now.journal)
        return;

    g_autoptr(GByteArray) frame = g_byte_array_new();

    if (ppw_message_encode(entry, frame) &&
        fwrite(frame->data, 1, frame->len, monitor->now.journal) != frame->len)
        lose_journal(monitor, errno);
}

static char *program_of(const struct ppw_entry_begin *begin)
{
    g_autofree char *name = *begin->command ? g_path_get_basename(*begin->command) : NULL;

    if (!name || strchr("./-", *name))
        return g_strdup(begin->target == PPW_WATCHED_SYSTEM ? "system" : "run");
    name[MIN(strlen(name), LONGEST_PROGRAM)] = '\0';
    return g_strcanon(g_steal_pointer(&name), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+-._", '_');
}

static void open_logs(ppw_monitor *monitor, int64_t started_s)
{
    struct ppw_follower *now = &monitor->now;
    g_autoptr(GError) error = NULL;

    now->logs =
        ppw_logs_open(monitor->settings, now->program, now->run->command, started_s, &error);
    if (error)
        ppw_monitor_notify(monitor, "There is no log: %s.", error->message);
    else
        for (const char *const *path = ppw_logs_paths(now->logs); *path; path++)
            ppw_monitor_notify(monitor, "Logging to %s.", *path);
}

/* A client that joins a recording gets the metrics and the numbers of the one that started it. */
static void adopt_metrics(GArray *metrics, const struct ppw_entry_begin *begin)
{
    g_autoptr(GArray) numbering = g_array_new(false, false, sizeof(struct ppw_numbered));

    for (const char *const *text = begin->counter_numbers; *text; text++)
        ppw_numbering_add(numbering, *text);
    for (const char *const *text = begin->metrics; *text; text++)
        ppw_metric_list_add_kept(metrics, *text);

    g_autoptr(GHashTable) names = ppw_numbering_names(numbering, 0);

    for (unsigned i = 0; names && i < metrics->len; i++)
        if (!g_array_index(metrics, struct ppw_metric, i).numbered)
            g_array_index(metrics, struct ppw_metric, i).numbered = g_hash_table_ref(names);
}

static bool begin(ppw_monitor *monitor, const struct ppw_entry_begin *begin, GError **error)
{
    struct ppw_follower *now = &monitor->now;
    struct ppw_live_run *run = now->run;

    if (begin->monotonic_ns < 0 || begin->monotonic_ns > PPW_MAX_TIME_NS)
        return ppw_live_fail(error, PPW_LIVE_ERROR_PROTOCOL, "the recording has no start");
    if (*begin->command) {
        g_free(run->command);
        run->command = ppw_join_words(begin->command);
    }
    now->program = program_of(begin);
    run->pid = run->readings->pid = begin->pid;
    run->attached = begin->target == PPW_WATCHED_PROCESS;
    run->has_functions = begin->has_recorder;
    run->period_ns = run->readings->period_ns = begin->interval_ns;
    adopt_metrics(run->readings->metrics, begin);
    run->readings->origin_ns = begin->monotonic_ns;
    run->readings->is_system_wide = begin->target == PPW_WATCHED_SYSTEM;
    if (monitor->settings->keeping == PPW_KEEP_NOWHERE && !begin->has_recorder)
        open_journal(monitor);
    if (monitor->settings->log_counters || monitor->settings->log_metrics)
        open_logs(monitor, begin->realtime_ns / 1000000000);
    ppw_monitor_set_state(monitor, PPW_RUN_RUNNING);
    return true;
}

static bool wants_rows(const ppw_monitor *monitor)
{
    for (unsigned i = 0; i < monitor->listeners->len; i++) {
        const struct ppw_listening *one =
            &g_array_index(monitor->listeners, struct ppw_listening, i);

        if (one->listener && one->listener->rows)
            return true;
    }
    return monitor->now.logs || !monitor->now.has_readings;
}

static void note(ppw_monitor *monitor, const char *id, char *text)
{
    ppw_readings_add_notice(monitor->now.run->readings, id, text);
    ppw_monitor_notify(monitor, "%s", text);
    g_free(text);
}

static void report_metrics(ppw_monitor *monitor, const GArray *outcomes)
{
    for (unsigned i = 0; i < outcomes->len; i++) {
        const struct ppw_metric *metric = &g_array_index(outcomes, struct ppw_metric, i);

        if (metric->error)
            note(monitor, "metric_left_out",
                 g_strdup_printf("The metric %s is left out: %s.", metric->name,
                                 metric->error->message));
    }
}

static void deliver_rows(ppw_monitor *monitor, GPtrArray *fresh)
{
    struct ppw_follower *now = &monitor->now;
    g_auto(ppw_live_table) rows = ppw_live_table_of(now->run->readings, fresh, false);
    g_autoptr(GError) error = NULL;

    if (!now->has_readings)
        report_metrics(monitor, rows.outcomes);
    now->has_readings = true;
    if (now->logs && !ppw_logs_add(now->logs, now->run->readings, &rows, &error)) {
        g_clear_pointer(&now->logs, ppw_logs_close);
        ppw_monitor_notify(monitor, "Logging has stopped: %s.", error->message);
    }
    if (monitor->runs->len > 1) {
        uint32_t column = ppw_table_column_count(rows.table);

        ppw_table_add_late_column(rows.table,
                                  &(struct ppw_column){ "batch_run", "Run", PPW_TYPE_COUNT, true });
        for (uint32_t row = 0; row < rows.rows->len; row++)
            ppw_table_set(rows.table, row, column, ppw_count(now->run->index + 1));
    }
    PPW_TELL(monitor, rows, now->run, rows.table);
}

/* Before any other entry is told of, so that listeners hear all in its order. */
static void deliver_readings(ppw_monitor *monitor)
{
    struct ppw_live_run *run = monitor->now.run;
    g_autoptr(GPtrArray) fresh = g_steal_pointer(&run->readings->fresh);

    if (!fresh || !fresh->len)
        return;
    if (wants_rows(monitor))
        deliver_rows(monitor, fresh);
    PPW_TELL(monitor, readings, run);
}

static bool take_reading(ppw_monitor *monitor, ppw_message *entry, GError **error)
{
    struct ppw_follower *now = &monitor->now;
    ppw_readings *readings = now->run->readings;

    if (now->trimmed)
        ppw_readings_trim(readings, &entry->reading, now->trimmed);
    if (!readings->fresh)
        readings->fresh = g_ptr_array_new_with_free_func(g_free);
    return ppw_readings_add(readings, &entry->reading, error);
}

static bool take_counter(ppw_monitor *monitor, const struct ppw_entry_counter *counter,
                         GError **error)
{
    ppw_readings *readings = monitor->now.run->readings;
    bool had_problem = counter->id < readings->counters->len &&
                       ppw_readings_counter(readings, counter->id)->problem;

    if (!ppw_readings_define_counter(readings, counter, error))
        return false;
    if (*counter->problem && !had_problem)
        note(monitor, "counter_unavailable",
             g_strdup_printf("Unavailable: %s (%s).", counter->name, counter->problem));
    return true;
}

static void take_state(ppw_monitor *monitor, const struct ppw_entry_state *state)
{
    struct ppw_follower *now = &monitor->now;

    if (state->ending == PPW_ENDING_EXITED || state->ending == PPW_ENDING_SIGNALED)
        now->run->exit_status =
            (int)(state->code & 0xff) + (state->ending == PPW_ENDING_SIGNALED) * KILLED_BY_SIGNAL;
    if (state->state == PPW_RECORDING_FAILED)
        now->run->error =
            g_error_new(PPW_LIVE_ERROR, PPW_LIVE_ERROR_AGENT,
                        "%s. The agent keeps recording %u, and stopping that tries again",
                        state->text, (unsigned)now->run->recording);
    else if (*state->text && now->run->state != PPW_RUN_SAVING) /* the last state repeats it */
        ppw_monitor_notify(monitor, "%s", state->text);
    now->has_ended = state->state >= PPW_RECORDING_DONE;
    ppw_monitor_set_state(monitor, MIN(ppw_run_state_of(state->state), PPW_RUN_SAVING));
}

static void take_news(ppw_monitor *monitor, const ppw_message *entry)
{
    struct ppw_live_run *run = monitor->now.run;

    if (entry->type == PPW_ENTRY_STATE) {
        take_state(monitor, &entry->state);
    } else if (entry->type == PPW_ENTRY_NOTICE) {
        note(monitor, entry->notice.id, g_strdup(entry->notice.text));
    } else if (entry->type == PPW_ENTRY_OUTPUT) {
        g_autoptr(GBytes) bytes = g_bytes_new(entry->output.data.bytes, entry->output.data.size);

        PPW_TELL(monitor, output, run, entry->output.descriptor == 1 ? 1 : 2, bytes);
    } else if (entry->type == PPW_ENTRY_RATE) {
        if (__builtin_mul_overflow(entry->rate.interval_ns, MAX(entry->rate.slowdown, 1),
                                   &run->period_ns))
            run->period_ns = INT64_MAX;
        run->readings->period_ns = run->period_ns;
        if (monitor->settings->target == PPW_WATCH_BATCH && entry->rate.interval_ns > 0)
            monitor->settings->period_ns = entry->rate.interval_ns; /* for its next commands */
        PPW_TELL(monitor, changed, run);
    }
}

/* -1 for one that is no news in itself, and may be taken twice. */
static int64_t time_of(const ppw_message *entry)
{
    switch (entry->type) {
    case PPW_ENTRY_NOTICE:
        return entry->notice.time_ns;
    case PPW_ENTRY_OUTPUT:
        return entry->output.time_ns;
    case PPW_ENTRY_EVENT:
        return entry->event.time_ns;
    default:
        return -1;
    }
}

static bool take_entry(ppw_monitor *monitor, ppw_message entry, GError **error)
{
    struct ppw_follower *now = &monitor->now;
    int64_t time_ns = time_of(&entry);
    bool is_sound = true;

    if ((entry.type == PPW_ENTRY_BEGIN && now->program) ||
        (now->trimmed && time_ns >= 0 && time_ns <= now->restated_ns))
        return true;
    if (entry.type != PPW_ENTRY_BEGIN && !now->program)
        return ppw_live_fail(error, PPW_LIVE_ERROR_PROTOCOL, "the journal has no beginning");
    now->latest_ns = MAX(now->latest_ns, time_ns);
    switch (entry.type) {
    case PPW_ENTRY_BEGIN:
        is_sound = begin(monitor, &entry.begin, error);
        break;
    case PPW_ENTRY_STREAM:
        is_sound = ppw_readings_define_stream(now->run->readings, &entry.stream, error);
        break;
    case PPW_ENTRY_COUNTER:
        is_sound = take_counter(monitor, &entry.counter, error);
        break;
    case PPW_ENTRY_READING:
        is_sound = take_reading(monitor, &entry, error);
        break;
    case PPW_ENTRY_USAGE:
        now->run->agent_cpu = (double)entry.usage.cpu_ppm / 1e6;
        now->run->agent_bytes = entry.usage.memory_bytes;
        PPW_TELL(monitor, changed, now->run);
        break;
    case PPW_ENTRY_EVENT:
        break;
    default:
        deliver_readings(monitor);
        take_news(monitor, &entry);
    }
    if (is_sound && (entry.type != PPW_ENTRY_READING || entry.reading.value_count))
        keep_entry(monitor, &entry);
    return is_sound;
}

/* What is held stays, since it has more detail than its restatement. */
static void restart(ppw_monitor *monitor)
{
    struct ppw_follower *now = &monitor->now;

    now->restated_ns = now->latest_ns;
    if (now->trimmed)
        return;
    now->trimmed = g_array_new(false, false, sizeof(struct ppw_entry_value));
    note(monitor, "readings_folded",
         g_strdup("The agent no longer had some readings. Each gap is one row, with their sum."));
}

void ppw_follow_journal(ppw_monitor *monitor, const struct ppw_journal_data *journal)
{
    struct ppw_follower *now = &monitor->now;
    struct ppw_span_of_bytes rest = journal->entries;
    g_autoptr(GError) error = NULL;

    if (journal->restarts)
        restart(monitor);
    now->offset = journal->next_offset;
    while (rest.size && !error && !now->has_ended) {
        g_autoptr(ppw_message) entry = ppw_message_decode(&rest, &error);

        if (entry)
            take_entry(monitor, *entry, &error);
        else if (!error)
            ppw_live_fail(&error, PPW_LIVE_ERROR_PROTOCOL, "an entry is cut short");
    }
    deliver_readings(monitor);
    g_prefix_error(&error, "the agent's journal is unsound: ");
    if (error || now->run->error)
        ppw_monitor_conclude(monitor, PPW_RUN_FAILED, error);
    else if (now->has_ended && !now->is_concluding)
        ppw_save_run(monitor);
}
