/* Takes each run from its start to its conclusion, across lost connections, and passes on orders.
 *
 * A run is concluded only from the main loop, never from within a call of the user's, so a listener
 * cannot pull the current run from under the code that is telling it something. */
#include "analyzer/live/follower.h"
#include "analyzer/live/plan.h"

static void advance_later(ppw_monitor *monitor);

static void free_run(void *data)
{
    struct ppw_live_run *run = data;

    g_free(run->command);
    g_free(run->file);
    g_clear_error(&run->error);
    ppw_readings_free(run->readings);
    g_free(run);
}

static struct ppw_live_run *add_run(ppw_monitor *monitor, char *command)
{
    struct ppw_live_run *run = g_new(struct ppw_live_run, 1);

    *run = (struct ppw_live_run){
        .index = monitor->runs->len,
        .command = command,
        .attached = !monitor->joins && monitor->settings->target == PPW_WATCH_PID,
        .period_ns = monitor->settings->period_ns,
        .readings = ppw_readings_new(ppw_settings_all_metrics(monitor->settings)),
        .exit_status = -1,
    };
    g_ptr_array_add(monitor->runs, run);
    return run;
}

static void ask_about_run(ppw_monitor *monitor, enum ppw_message_type type,
                          ppw_reply_function *function)
{
    struct ppw_follower *now = &monitor->now;

    ppw_link_ask(monitor->connection,
                 (ppw_message){ type, .request = { now->run->recording, .offset = now->offset } },
                 PPW_MESSAGE_OK, function, monitor);
}

/* The connection may outlive the monitor, and would keep a pause going. */
static void let_go(ppw_monitor *monitor, ppw_reply_function *function)
{
    if (monitor->now.has_paused)
        ask_about_run(monitor, PPW_MESSAGE_RESUME, NULL);
    ask_about_run(monitor, PPW_MESSAGE_UNFOLLOW, function);
}

static void clear_follower(ppw_monitor *monitor)
{
    ppw_link_disown(monitor->connection, monitor);
    ppw_saving_clear(&monitor->now);
    ppw_follow_clear(&monitor->now);
    monitor->now = (struct ppw_follower){ 0 };
}

static void clear_monitor(void *data)
{
    ppw_monitor *monitor = data;

    if (monitor->now.is_following)
        let_go(monitor, NULL);
    clear_follower(monitor);
    if (monitor->advancing)
        g_source_destroy(monitor->advancing);
    g_clear_pointer(&monitor->advancing, g_source_unref);
    ppw_link_unwatch(monitor->connection, monitor);
    ppw_connection_unref(monitor->connection);
    ppw_settings_free(monitor->settings);
    g_ptr_array_unref(monitor->runs);
    g_array_unref(monitor->listeners);
    g_free(monitor->file);
    g_free(monitor->folder);
}

ppw_monitor *ppw_monitor_ref(ppw_monitor *monitor)
{
    return g_rc_box_acquire(monitor);
}

void ppw_monitor_unref(ppw_monitor *monitor)
{
    g_rc_box_release_full(monitor, clear_monitor);
}

void ppw_monitor_listen(ppw_monitor *monitor, const struct ppw_monitor_listener *listener,
                        void *data)
{
    g_array_append_vals(monitor->listeners, &(struct ppw_listening){ listener, data }, 1);
}

void ppw_monitor_stop_listening(ppw_monitor *monitor, void *data)
{
    for (unsigned i = 0; i < monitor->listeners->len; i++)
        if (g_array_index(monitor->listeners, struct ppw_listening, i).data == data)
            g_array_index(monitor->listeners, struct ppw_listening, i).listener = NULL;
}

const ppw_monitor_settings *ppw_monitor_settings_of(const ppw_monitor *monitor)
{
    return monitor->settings;
}

uint32_t ppw_monitor_run_count(const ppw_monitor *monitor)
{
    return monitor->runs->len;
}

struct ppw_live_run *ppw_monitor_run(const ppw_monitor *monitor, uint32_t index)
{
    return monitor->runs->pdata[index];
}

struct ppw_live_run *ppw_monitor_current(const ppw_monitor *monitor)
{
    return monitor->now.run;
}

void ppw_monitor_notify(ppw_monitor *monitor, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);

    g_autofree char *bytes = g_strdup_vprintf(format, arguments);
    g_autofree char *text = g_strchomp(g_utf8_make_valid(bytes, -1));

    va_end(arguments);
    PPW_TELL(monitor, notice, monitor->now.run, text);
}

void ppw_monitor_set_state(ppw_monitor *monitor, enum ppw_run_state state)
{
    monitor->now.run->state = state;
    PPW_TELL(monitor, changed, monitor->now.run);
}

static void concluded(void *data, const ppw_message *reply, const GError *error)
{
    g_autoptr(ppw_monitor) monitor = ppw_monitor_ref(data);
    struct ppw_live_run *run = monitor->now.run;

    (void)reply;
    (void)error;
    run->state = monitor->now.conclusion;
    clear_follower(monitor);
    monitor->now.run =
        run->index + 1 < monitor->runs->len ? ppw_monitor_run(monitor, run->index + 1) : NULL;
    PPW_TELL(monitor, changed, run);
    if (monitor->now.run)
        advance_later(monitor);
    else
        PPW_TELL(monitor, finished);
}

void ppw_monitor_conclude(ppw_monitor *monitor, enum ppw_run_state state, const GError *error)
{
    struct ppw_follower *now = &monitor->now;

    if (now->is_concluding)
        return;
    now->is_concluding = true;
    now->conclusion = state;
    if (error && !now->run->error)
        now->run->error = g_error_copy(error);
    ppw_link_disown(monitor->connection, monitor);
    ppw_download_cancel(&now->download);
    if (state == PPW_RUN_DONE)
        ask_about_run(monitor, PPW_MESSAGE_FORGET, NULL);
    else
        ppw_follow_spare_journal(monitor);
    if (now->is_following || state == PPW_RUN_DONE)
        let_go(monitor, concluded);
    else
        concluded(monitor, NULL, NULL);
}

static void report_refusal(void *data, const ppw_message *reply, const GError *error)
{
    g_autoptr(ppw_monitor) monitor = ppw_monitor_ref(data);

    (void)reply;
    if (error)
        ppw_monitor_notify(monitor, "That was not done: %s.", error->message);
}

static void started(void *data, const ppw_message *reply, const GError *refusal)
{
    g_autoptr(ppw_monitor) monitor = ppw_monitor_ref(data);
    struct ppw_follower *now = &monitor->now;
    g_autoptr(GError) error = NULL;

    now->is_asking = false;
    if (ppw_is_link_loss(refusal))
        ppw_live_fail(&error, PPW_LIVE_ERROR_LOST,
                      "%s. If the run had started, it is among the agent's recordings",
                      refusal->message);
    else if (refusal || reply->recordings.count != 1)
        ppw_live_fail(&error, PPW_LIVE_ERROR_AGENT, "%s",
                      refusal ? refusal->message : "the agent started no recording");
    if (error) {
        ppw_monitor_conclude(monitor, PPW_RUN_FAILED, error);
        return;
    }
    now->run->recording = reply->recordings.items->id;
    now->run->pid = reply->recordings.items->begin.pid;
    now->has_started = now->is_following = true;
    advance_later(monitor);
}

static void start(ppw_monitor *monitor)
{
    enum ppw_watch target = monitor->settings->target;
    bool has_command = target == PPW_WATCH_COMMAND || target == PPW_WATCH_BATCH;
    g_autoptr(GError) error = NULL;
    g_autoptr(ppw_message) plan = ppw_settings_plan(
        monitor->settings, has_command ? monitor->now.run->command : NULL, &error);

    monitor->now.is_asking = plan != NULL;
    if (plan)
        ppw_link_ask(monitor->connection, *plan, PPW_MESSAGE_RECORDINGS, started, monitor);
    else
        ppw_monitor_conclude(monitor, PPW_RUN_FAILED, error);
}

static void followed(void *data, const ppw_message *reply, const GError *refusal)
{
    g_autoptr(ppw_monitor) monitor = ppw_monitor_ref(data);
    g_autoptr(GError) error = NULL;

    (void)reply;
    if (!refusal || ppw_is_link_loss(refusal))
        return;
    monitor->now.is_following = false;
    ppw_live_fail(&error, PPW_LIVE_ERROR_AGENT, "%s", refusal->message);
    ppw_monitor_conclude(monitor, PPW_RUN_FAILED, error);
}

static void pass_on_wishes(ppw_monitor *monitor)
{
    struct ppw_follower *now = &monitor->now;
    bool is_going = now->run->state < PPW_RUN_SAVING;

    if (!now->is_following) {
        now->is_following = true;
        if (now->has_ended) {
            ppw_save_run(monitor);
            return;
        }
        ask_about_run(monitor, PPW_MESSAGE_FOLLOW, followed);
    }
    if (is_going && now->wants_stop && !now->has_asked_to_stop) {
        ask_about_run(monitor, PPW_MESSAGE_STOP, NULL);
        now->has_asked_to_stop = true;
    } else if (is_going && now->wants_pause) {
        ppw_monitor_pause(monitor);
    }
}

/* Does whatever the current run is waiting for. */
static gboolean advance(void *data)
{
    g_autoptr(ppw_monitor) monitor = ppw_monitor_ref(data);
    struct ppw_follower *now = &monitor->now;
    bool is_up = ppw_link_is_up(monitor->connection);

    g_clear_pointer(&monitor->advancing, g_source_unref);
    if (!now->run || now->is_concluding || now->is_asking || now->is_packing)
        return G_SOURCE_REMOVE;
    if (!now->has_started && (monitor->is_ending || now->wants_stop))
        ppw_monitor_conclude(monitor, PPW_RUN_SKIPPED, NULL);
    else if (monitor->is_leaving || (!is_up && monitor->is_ending))
        ppw_monitor_conclude(monitor, PPW_RUN_LEFT, NULL);
    else if (is_up && !now->has_started)
        start(monitor);
    else if (is_up)
        pass_on_wishes(monitor);
    return G_SOURCE_REMOVE;
}

static void advance_later(ppw_monitor *monitor)
{
    if (monitor->advancing)
        return;
    monitor->advancing = g_idle_source_new();
    g_source_set_priority(monitor->advancing, G_PRIORITY_DEFAULT);
    g_source_set_callback(monitor->advancing, advance, monitor, NULL);
    g_source_attach(monitor->advancing, g_main_context_get_thread_default());
}

static void take_journal(void *data, const struct ppw_journal_data *journal)
{
    g_autoptr(ppw_monitor) monitor = ppw_monitor_ref(data);
    const struct ppw_follower *now = &monitor->now;

    if (now->is_following && !now->has_ended && !now->is_concluding &&
        journal->recording == now->run->recording)
        ppw_follow_journal(monitor, journal);
}

/* The agent ends a client's pause when that client is gone. */
static void take_link(void *data, const GError *lost)
{
    g_autoptr(ppw_monitor) monitor = ppw_monitor_ref(data);
    struct ppw_follower *now = &monitor->now;

    if (lost)
        now->is_following = now->has_paused = now->has_asked_to_stop = false;
    if (now->run)
        PPW_TELL(monitor, link, lost);
    advance_later(monitor);
}

static bool follows(const void *data, uint64_t recording)
{
    const struct ppw_follower *now = &((const ppw_monitor *)data)->now;

    return now->has_started && now->run->recording == recording;
}

static ppw_monitor *new_monitor(ppw_connection *connection, const ppw_monitor_settings *settings,
                                const struct ppw_destination *destination)
{
    static const struct ppw_watcher watcher = { take_journal, take_link, follows };
    ppw_monitor *monitor = g_rc_box_new0(ppw_monitor);

    monitor->connection = ppw_connection_ref(connection);
    monitor->settings = ppw_settings_copy(settings);
    ppw_address_clear(&monitor->settings->machine);
    ppw_address_copy(&monitor->settings->machine, ppw_connection_machine(connection));
    monitor->file = g_strdup(destination->file);
    monitor->folder = g_strdup(destination->folder);
    monitor->runs = g_ptr_array_new_with_free_func(free_run);
    monitor->listeners = g_array_new(false, false, sizeof(struct ppw_listening));
    ppw_link_watch(connection, &watcher, monitor);
    return monitor;
}

/* A connection that was lost before is tried once more, and `link` tells how that went. */
static ppw_monitor *set_off(ppw_monitor *monitor, GError **error)
{
    if (!ppw_check_destination(monitor, error)) {
        ppw_monitor_unref(monitor);
        return NULL;
    }
    monitor->now.run = ppw_monitor_run(monitor, 0);
    monitor->now.has_started = monitor->joins;
    ppw_link_reconnect(monitor->connection);
    advance_later(monitor);
    return monitor;
}

ppw_monitor *ppw_monitor_start(ppw_connection *connection, const ppw_monitor_settings *settings,
                               const struct ppw_destination *destination, GError **error)
{
    g_autoptr(GPtrArray) batch = NULL;

    if (!ppw_settings_check(settings, error) ||
        (settings->target == PPW_WATCH_BATCH && !(batch = ppw_read_batch(settings->batch, error))))
        return NULL;

    ppw_monitor *monitor = new_monitor(connection, settings, destination);

    for (unsigned i = 0; batch && i < batch->len; i++)
        add_run(monitor, g_strdup(batch->pdata[i]));
    if (settings->target == PPW_WATCH_COMMAND)
        add_run(monitor, g_strdup(settings->command));
    else if (settings->target == PPW_WATCH_PID)
        add_run(monitor, g_strdup_printf("process %" G_GINT64_FORMAT, settings->pid));
    else if (settings->target == PPW_WATCH_MACHINE)
        add_run(monitor, g_strdup("the whole machine"));
    return set_off(monitor, error);
}

ppw_monitor *ppw_monitor_join(ppw_connection *connection, uint64_t recording,
                              const ppw_monitor_settings *settings,
                              const struct ppw_destination *destination, GError **error)
{
    if (ppw_link_follows(connection, recording)) {
        ppw_live_fail(error, PPW_LIVE_ERROR_SETTINGS, "recording %u is being followed already",
                      (unsigned)recording);
        return NULL;
    }

    ppw_monitor *monitor = new_monitor(connection, settings, destination);

    monitor->joins = true;
    add_run(monitor, g_strdup_printf("recording %" G_GUINT64_FORMAT, recording))->recording =
        recording;
    return set_off(monitor, error);
}

static bool takes_orders(ppw_monitor *monitor)
{
    return monitor->now.has_started && !monitor->now.is_concluding;
}

void ppw_monitor_pause(ppw_monitor *monitor)
{
    monitor->now.wants_pause = !monitor->now.has_started;
    if (!takes_orders(monitor))
        return;
    monitor->now.has_paused = true;
    ask_about_run(monitor, PPW_MESSAGE_PAUSE, report_refusal);
}

void ppw_monitor_resume(ppw_monitor *monitor)
{
    monitor->now.wants_pause = monitor->now.has_paused = false;
    if (takes_orders(monitor))
        ask_about_run(monitor, PPW_MESSAGE_RESUME, report_refusal);
}

void ppw_monitor_retune(ppw_monitor *monitor, int64_t period_ns, const char *const *probes)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    for (; probes && *probes; probes++) {
        g_autofree char *off =
            **probes == '-' ? g_strconcat(*probes + 1, " period=off", NULL) : NULL;

        g_strv_builder_add(builder, off ? off : *probes);
    }

    g_auto(GStrv) requests = g_strv_builder_end(builder);

    if (takes_orders(monitor))
        ppw_link_ask(monitor->connection,
                     (ppw_message){ PPW_MESSAGE_RETUNE,
                                    .retune = { monitor->now.run->recording, period_ns,
                                                .probes = (const char *const *)requests } },
                     PPW_MESSAGE_OK, report_refusal, monitor);
}

void ppw_monitor_skip(ppw_monitor *monitor)
{
    monitor->now.wants_stop = true;
    advance_later(monitor);
}

void ppw_monitor_stop(ppw_monitor *monitor)
{
    monitor->is_ending = true;
    ppw_monitor_skip(monitor);
}

void ppw_monitor_detach(ppw_monitor *monitor)
{
    monitor->is_ending = monitor->is_leaving = true;
    advance_later(monitor);
}

void ppw_monitor_reconnect(ppw_monitor *monitor)
{
    ppw_link_reconnect(monitor->connection);
}
