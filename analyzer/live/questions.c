/* What can be asked of an agent outside a monitored run. */
#include "analyzer/live/link.h"
#include "analyzer/live/plan.h"

const char *const ppw_run_state_names[] = { "waiting", "running", "paused",  "saving", "done",
                                            "failed",  "left",    "skipped", NULL };

enum ppw_run_state ppw_run_state_of(enum ppw_recording_state state)
{
    static const enum ppw_run_state states[PPW_RECORDING_STATE_COUNT] = {
        [PPW_RECORDING_RUNNING] = PPW_RUN_RUNNING, [PPW_RECORDING_PAUSED] = PPW_RUN_PAUSED,
        [PPW_RECORDING_PACKING] = PPW_RUN_SAVING,  [PPW_RECORDING_DONE] = PPW_RUN_DONE,
        [PPW_RECORDING_FAILED] = PPW_RUN_FAILED,
    };

    return states[state];
}

struct question {
    ppw_connection *connection;
    char *domain;
    struct ppw_description *description;
};

static void free_question(void *data)
{
    struct question *question = data;

    ppw_connection_unref(question->connection);
    g_free(question->domain);
    g_free(question);
}

static GTask *new_task(ppw_connection *connection, GCancellable *cancellable,
                       GAsyncReadyCallback callback, void *data)
{
    GTask *task = g_task_new(NULL, cancellable, callback, data);
    struct question *question = g_new0(struct question, 1);

    question->connection = ppw_connection_ref(connection);
    g_task_set_task_data(task, question, free_question);
    return task;
}

static bool has_failed(GTask *task, const GError *error)
{
    if (error)
        g_task_return_new_error(task, PPW_LIVE_ERROR,
                                ppw_is_link_loss(error) ? PPW_LIVE_ERROR_LOST
                                                        : PPW_LIVE_ERROR_AGENT,
                                "%s", error->message);
    return error != NULL;
}

static GArray *new_list(size_t size, GDestroyNotify clear)
{
    GArray *list = g_array_new(false, false, size);

    g_array_set_clear_func(list, clear);
    return list;
}

static void clear_offer(void *data)
{
    struct ppw_offer *offer = data;

    g_free(offer->name);
    g_free(offer->description);
    g_free(offer->problem);
}

static void add_offer(GArray *offers, const char *name, const char *description,
                      const char *problem, bool is_virtual)
{
    struct ppw_offer offer = { g_utf8_make_valid(name, -1), g_utf8_make_valid(description, -1),
                               *problem ? g_utf8_make_valid(problem, -1) : NULL, is_virtual };

    g_array_append_val(offers, offer);
}

static void free_description(void *data)
{
    struct ppw_description *description = data;

    g_free(description->host);
    g_free(description->system);
    g_free(description->architecture);
    g_free(description->cpu);
    g_free(description->agent_version);
    g_array_unref(description->counters);
    g_array_unref(description->probes);
    g_free(description);
}

static void take_counters(void *data, const ppw_message *reply, const GError *error)
{
    g_autoptr(GTask) task = data;
    struct ppw_description *description =
        ((struct question *)g_task_get_task_data(task))->description;

    if (has_failed(task, error))
        return;
    for (uint32_t i = 0; i < reply->counters.count; i++) {
        const struct ppw_counter_offer *offer = &reply->counters.items[i];

        add_offer(description->counters, offer->name, offer->description, offer->problem,
                  offer->is_virtual);
    }
    g_task_return_pointer(task, description, NULL);
}

static void take_facts(void *data, const ppw_message *reply, const GError *error)
{
    g_autoptr(GTask) task = data;
    struct question *question = g_task_get_task_data(task);

    if (has_failed(task, error))
        return;

    const struct ppw_machine_facts *facts = &reply->machine;

    question->description = g_new(struct ppw_description, 1);
    *question->description = (struct ppw_description){
        .host = g_utf8_make_valid(facts->host, -1),
        .system = g_utf8_make_valid(facts->kernel, -1),
        .architecture = g_utf8_make_valid(facts->architecture, -1),
        .cpu = g_utf8_make_valid(facts->cpu, -1),
        .agent_version = g_utf8_make_valid(facts->agent_version, -1),
        .cpu_count = facts->cpus,
        .hardware_counters = facts->hardware_counters,
        .counters = new_list(sizeof(struct ppw_offer), clear_offer),
        .probes = new_list(sizeof(struct ppw_offer), clear_offer),
    };
    ppw_link_keep(question->connection, question->description, free_description);
    for (const struct ppw_probe_offer *probe = facts->probes;
         probe < facts->probes + facts->probe_count; probe++)
        add_offer(question->description->probes, probe->name, probe->description, probe->problem,
                  false);
    ppw_link_ask(question->connection,
                 (ppw_message){ PPW_MESSAGE_LIST_COUNTERS, .request.domain = question->domain },
                 PPW_MESSAGE_COUNTERS, take_counters, g_steal_pointer(&task));
}

void ppw_connection_describe(ppw_connection *connection, const char *domain,
                             GCancellable *cancellable, GAsyncReadyCallback callback, void *data)
{
    GTask *task = new_task(connection, cancellable, callback, data);

    ((struct question *)g_task_get_task_data(task))->domain = g_strdup(domain);
    ppw_link_ask(connection, (ppw_message){ .type = PPW_MESSAGE_DESCRIBE }, PPW_MESSAGE_MACHINE,
                 take_facts, task);
}

const struct ppw_description *ppw_connection_describe_finish(GAsyncResult *result, GError **error)
{
    return g_task_propagate_pointer(G_TASK(result), error);
}

static void clear_recording(void *data)
{
    g_free(((struct ppw_listed_recording *)data)->command);
}

static void take_recordings(void *data, const ppw_message *reply, const GError *error)
{
    g_autoptr(GTask) task = data;

    if (has_failed(task, error))
        return;

    GArray *list = new_list(sizeof(struct ppw_listed_recording), clear_recording);

    for (uint32_t i = 0; i < reply->recordings.count; i++) {
        const struct ppw_recording_info *info = &reply->recordings.items[i];
        struct ppw_listed_recording listed = { info->id, ppw_run_state_of(info->state.state),
                                               info->begin.pid,
                                               ppw_join_words(info->begin.command) };

        g_array_append_val(list, listed);
    }
    g_task_return_pointer(task, list, (GDestroyNotify)g_array_unref);
}

void ppw_connection_list(ppw_connection *connection, GCancellable *cancellable,
                         GAsyncReadyCallback callback, void *data)
{
    ppw_link_ask(connection, (ppw_message){ .type = PPW_MESSAGE_LIST }, PPW_MESSAGE_RECORDINGS,
                 take_recordings, new_task(connection, cancellable, callback, data));
}

GArray *ppw_connection_list_finish(GAsyncResult *result, GError **error)
{
    return g_task_propagate_pointer(G_TASK(result), error);
}

static void clear_process(void *data)
{
    g_free(((struct ppw_listed_process *)data)->command);
}

static void take_processes(void *data, const ppw_message *reply, const GError *error)
{
    g_autoptr(GTask) task = data;

    if (has_failed(task, error))
        return;

    GArray *list = new_list(sizeof(struct ppw_listed_process), clear_process);

    for (uint32_t i = 0; i < reply->processes.count; i++) {
        const struct ppw_process_offer *offer = &reply->processes.items[i];
        struct ppw_listed_process listed = { offer->pid, ppw_join_words(offer->command) };

        g_array_append_val(list, listed);
    }
    g_task_return_pointer(task, list, (GDestroyNotify)g_array_unref);
}

void ppw_connection_list_processes(ppw_connection *connection, GCancellable *cancellable,
                                   GAsyncReadyCallback callback, void *data)
{
    ppw_link_ask(connection, (ppw_message){ .type = PPW_MESSAGE_LIST_PROCESSES },
                 PPW_MESSAGE_PROCESSES, take_processes,
                 new_task(connection, cancellable, callback, data));
}

GArray *ppw_connection_list_processes_finish(GAsyncResult *result, GError **error)
{
    return g_task_propagate_pointer(G_TASK(result), error);
}

static void take_consent(void *data, const ppw_message *reply, const GError *error)
{
    g_autoptr(GTask) task = data;

    (void)reply;
    if (!has_failed(task, error))
        g_task_return_boolean(task, true);
}

void ppw_connection_order(ppw_connection *connection, uint64_t recording, enum ppw_order_kind kind,
                          const ppw_monitor_settings *settings, GAsyncReadyCallback callback,
                          void *data)
{
    static const enum ppw_message_type types[] = {
        [PPW_ORDER_PAUSE] = PPW_MESSAGE_PAUSE,   [PPW_ORDER_RESUME] = PPW_MESSAGE_RESUME,
        [PPW_ORDER_RETUNE] = PPW_MESSAGE_RETUNE, [PPW_ORDER_STOP] = PPW_MESSAGE_STOP,
        [PPW_ORDER_FORGET] = PPW_MESSAGE_FORGET,
    };
    ppw_message request = { types[kind], .request = { recording, .outlasts_client = true } };
    g_auto(GStrv) probes = settings ? ppw_settings_requests(settings) : NULL;

    if (kind == PPW_ORDER_RETUNE && settings)
        request.retune =
            (struct ppw_retune){ recording, settings->period_ns, (const char *const *)probes,
                                 ppw_settings_budget_ppm(settings), settings->memory_budget };
    ppw_link_ask(connection, request, PPW_MESSAGE_OK, take_consent,
                 new_task(connection, NULL, callback, data));
}

bool ppw_connection_order_finish(GAsyncResult *result, GError **error)
{
    return g_task_propagate_boolean(G_TASK(result), error);
}
