/* Carries messages over a channel, matches replies to requests, and dials again when told to. */
#include "analyzer/live/dial.h"
#include "analyzer/live/link.h"

#include <errno.h>
#include <glib-unix.h>
#include <sys/socket.h>

/* Below a window's redrawing, so that catching up with a long journal does not freeze it. */
#define PRIORITY (G_PRIORITY_DEFAULT_IDLE - 10)

struct question {
    uint32_t id;
    enum ppw_message_type expected;
    ppw_reply_function *function;
    void *data;
};

struct watch {
    const struct ppw_watcher *watcher; /* NULL once it has left */
    void *data;
};

struct kept {
    void *data;
    GDestroyNotify destroy;
};

struct ppw_connection {
    struct ppw_address machine;
    char *password, *host_key;
    GMainContext *context;

    ppw_channel *channel; /* NULL while it is down */
    bool is_dialing;
    ppw_inbox *inbox;
    GByteArray *outbox;
    GSource *reading, *writing, *hearing, *failing;

    uint32_t last_id;
    GQueue questions;
    GArray *watches, *kept;
};

static void drop_source(GSource **source)
{
    if (*source)
        g_source_destroy(*source);
    g_clear_pointer(source, g_source_unref);
}

static GSource *attach(ppw_connection *connection, GSource *source, GSourceFunc function)
{
    g_source_set_priority(source, PRIORITY);
    g_source_set_callback(source, function, connection, NULL);
    g_source_attach(source, connection->context);
    return source;
}

static GSource *watch_descriptor(ppw_connection *connection, int descriptor, GIOCondition condition,
                                 GUnixFDSourceFunc function)
{
    return attach(connection, g_unix_fd_source_new(descriptor, condition), G_SOURCE_FUNC(function));
}

static void hang_up(ppw_connection *connection)
{
    drop_source(&connection->reading);
    drop_source(&connection->writing);
    drop_source(&connection->hearing);
    g_clear_pointer(&connection->channel, ppw_channel_free);
    g_clear_pointer(&connection->inbox, ppw_inbox_free);
    g_byte_array_set_size(connection->outbox, 0);
}

static void clear_connection(void *data)
{
    ppw_connection *connection = data;

    hang_up(connection);
    drop_source(&connection->failing);
    g_queue_clear_full(&connection->questions, g_free);
    for (unsigned i = 0; i < connection->kept->len; i++) {
        const struct kept *kept = &g_array_index(connection->kept, struct kept, i);

        kept->destroy(kept->data);
    }
    g_array_unref(connection->kept);
    g_array_unref(connection->watches);
    g_byte_array_unref(connection->outbox);
    g_main_context_unref(connection->context);
    if (connection->password)
        explicit_bzero(connection->password, strlen(connection->password));
    g_free(connection->password);
    g_free(connection->host_key);
    ppw_address_clear(&connection->machine);
}

ppw_connection *ppw_connection_ref(ppw_connection *connection)
{
    return g_rc_box_acquire(connection);
}

void ppw_connection_unref(ppw_connection *connection)
{
    g_rc_box_release_full(connection, clear_connection);
}

const struct ppw_address *ppw_connection_machine(const ppw_connection *connection)
{
    return &connection->machine;
}

bool ppw_link_is_up(const ppw_connection *connection)
{
    return connection->channel != NULL;
}

void ppw_link_keep(ppw_connection *connection, void *data, GDestroyNotify destroy)
{
    g_array_append_vals(connection->kept, &(struct kept){ data, destroy }, 1);
}

/* Places are used again and never removed, so a watcher may come or go while others are told. */
void ppw_link_watch(ppw_connection *connection, const struct ppw_watcher *watcher, void *data)
{
    GArray *watches = connection->watches;
    unsigned place = 0;

    while (place < watches->len && g_array_index(watches, struct watch, place).watcher)
        place++;
    g_array_set_size(watches, MAX(watches->len, place + 1));
    g_array_index(watches, struct watch, place) = (struct watch){ watcher, data };
}

void ppw_link_unwatch(ppw_connection *connection, const void *data)
{
    for (unsigned i = 0; i < connection->watches->len; i++)
        if (g_array_index(connection->watches, struct watch, i).data == data)
            g_array_index(connection->watches, struct watch, i) = (struct watch){ 0 };
}

bool ppw_link_follows(const ppw_connection *connection, uint64_t recording)
{
    for (unsigned i = 0; i < connection->watches->len; i++) {
        const struct watch *watch = &g_array_index(connection->watches, struct watch, i);

        if (watch->watcher && watch->watcher->follows(watch->data, recording))
            return true;
    }
    return false;
}

static void tell_watchers(ppw_connection *connection, const struct ppw_journal_data *journal,
                          const GError *lost)
{
    for (unsigned i = 0; i < connection->watches->len; i++) {
        struct watch watch = g_array_index(connection->watches, struct watch, i);

        if (watch.watcher && journal)
            watch.watcher->journal(watch.data, journal);
        else if (watch.watcher)
            watch.watcher->link(watch.data, lost);
    }
}

void ppw_link_disown(ppw_connection *connection, const void *data)
{
    for (GList *link = connection->questions.head; link; link = link->next)
        if (((struct question *)link->data)->data == data)
            ((struct question *)link->data)->function = NULL;
}

static GError *describe_loss(const ppw_connection *connection, const char *cause)
{
    g_autofree char *name = ppw_address_name(&connection->machine);

    return g_error_new(PPW_LIVE_ERROR, PPW_LIVE_ERROR_LOST,
                       "the connection to the agent (%s) was lost%s%s", name, *cause ? ": " : "",
                       cause);
}

static void fail_questions(ppw_connection *connection, const GError *lost)
{
    drop_source(&connection->failing);
    for (unsigned left = connection->questions.length; left > 0; left--) {
        g_autofree struct question *question = g_queue_pop_head(&connection->questions);

        if (question && question->function)
            question->function(question->data, NULL, lost);
    }
}

static gboolean fail_unsent(void *data)
{
    g_autoptr(ppw_connection) connection = ppw_connection_ref(data);
    g_autoptr(GError) lost = describe_loss(connection, "");

    fail_questions(connection, lost);
    return G_SOURCE_REMOVE;
}

/* Ends it, over something that an agent must not send. */
static void break_link(ppw_connection *connection, const GError *cause)
{
    if (!connection->channel)
        return;
    ppw_channel_hear_complaints(connection->channel);

    g_autoptr(ppw_connection) held = ppw_connection_ref(connection);
    g_autofree char *complaint = ppw_channel_last_complaint(connection->channel);
    g_autoptr(GError) lost = describe_loss(connection, cause ? cause->message : complaint);

    hang_up(held);
    fail_questions(held, lost);
    tell_watchers(held, NULL, lost);
}

/* A failure shows as the end of what there is to read. */
static gboolean write_some(int descriptor, GIOCondition condition, void *data)
{
    ppw_connection *connection = data;
    GByteArray *outbox = connection->outbox;
    ssize_t sent = send(descriptor, outbox->data, outbox->len, MSG_DONTWAIT | MSG_NOSIGNAL);

    (void)condition;
    if (sent >= 0 || (errno != EAGAIN && errno != EINTR))
        g_byte_array_remove_range(outbox, 0, sent < 0 ? outbox->len : sent);
    if (!outbox->len)
        drop_source(&connection->writing);
    else if (!connection->writing)
        connection->writing = watch_descriptor(connection, descriptor, G_IO_OUT, write_some);
    return G_SOURCE_CONTINUE;
}

void ppw_link_ask(ppw_connection *connection, ppw_message request, enum ppw_message_type expected,
                  ppw_reply_function *function, void *data)
{
    struct question question = { ++connection->last_id, expected, function, data };

    request.id = question.id;
    g_queue_push_tail(&connection->questions, g_memdup2(&question, sizeof question));
    if (connection->channel && ppw_message_encode(&request, connection->outbox))
        write_some(connection->channel->stream, G_IO_OUT, connection);
    else if (!connection->failing)
        connection->failing = attach(connection, g_idle_source_new(), fail_unsent);
}

static bool take_message(ppw_connection *connection, const ppw_message *message, GError **error)
{
    g_autoptr(GError) refusal =
        message->type == PPW_MESSAGE_ERROR
            ? g_error_new_literal(PPW_PROTOCOL_ERROR, message->error.code, message->error.text)
            : NULL;
    GList *link = connection->questions.head;

    if (message->type == PPW_MESSAGE_DATA)
        tell_watchers(connection, &message->data, NULL);
    if (refusal && !message->id) {
        g_propagate_error(error, g_steal_pointer(&refusal));
        return false;
    }
    if (message->type == PPW_MESSAGE_DATA || !message->id)
        return true;
    while (link && ((struct question *)link->data)->id != message->id)
        link = link->next;
    if (!link || (!refusal && ((struct question *)link->data)->expected != message->type))
        return ppw_live_fail(error, PPW_LIVE_ERROR_PROTOCOL, "a reply fits no request");

    g_autofree struct question *question = link->data;

    g_queue_delete_link(&connection->questions, link);
    if (question->function)
        question->function(question->data, refusal ? NULL : message, refusal);
    return true;
}

static gboolean read_some(int descriptor, GIOCondition condition, void *data)
{
    g_autoptr(ppw_connection) connection = ppw_connection_ref(data);
    g_autoptr(GError) error = NULL;
    uint8_t bytes[65536];
    ssize_t size = recv(descriptor, bytes, sizeof bytes, MSG_DONTWAIT);

    (void)condition;
    if (size < 0 && (errno == EAGAIN || errno == EINTR))
        return G_SOURCE_CONTINUE;
    if (size > 0)
        ppw_inbox_add(connection->inbox, bytes, size);
    while (connection->channel) {
        g_autoptr(ppw_message) message = ppw_inbox_take(connection->inbox, &error);

        if (!message || !take_message(connection, message, &error))
            break;
    }
    if (size <= 0 || error)
        break_link(connection, error);
    return G_SOURCE_CONTINUE;
}

static gboolean hear_some(int descriptor, GIOCondition condition, void *data)
{
    ppw_connection *connection = data;

    (void)descriptor;
    (void)condition;
    ppw_channel_hear_complaints(connection->channel);
    if (connection->channel->complaints < 0)
        drop_source(&connection->hearing);
    return G_SOURCE_CONTINUE;
}

/* Takes the channel over, and checks the version in its greeting. */
static bool come_up(ppw_connection *connection, ppw_channel *channel, GError **error)
{
    const uint8_t *line_end = memchr(channel->received->data, '\n', channel->received->len);
    size_t line = line_end + 1 - channel->received->data;
    g_autoptr(GError) cause = NULL;

    connection->channel = channel;
    connection->inbox = ppw_inbox_new();
    ppw_inbox_add(connection->inbox, channel->received->data, line);
    ppw_message_free(ppw_inbox_take(connection->inbox, &cause));
    if (cause) {
        hang_up(connection);
        return ppw_live_fail(error,
                             cause->code == PPW_PROTOCOL_ERROR_VERSION ? PPW_LIVE_ERROR_VERSION
                                                                       : PPW_LIVE_ERROR_PROTOCOL,
                             "%s", cause->message);
    }
    ppw_inbox_add(connection->inbox, line_end + 1, channel->received->len - line);
    g_string_truncate(channel->complained, 0);
    connection->reading = watch_descriptor(connection, channel->stream, G_IO_IN, read_some);
    if (channel->complaints >= 0)
        connection->hearing = watch_descriptor(connection, channel->complaints, G_IO_IN, hear_some);
    g_byte_array_append(connection->outbox, (const uint8_t *)PPW_PROTOCOL_GREETING,
                        strlen(PPW_PROTOCOL_GREETING));
    write_some(channel->stream, G_IO_OUT, connection);
    return true;
}

/* What it reads of the connection never changes, and the caller holds a reference. */
static void dial_aside(GTask *task, void *object, void *data, GCancellable *cancellable)
{
    const ppw_connection *connection = data;
    struct ppw_credentials credentials = { connection->password, connection->host_key };
    GError *error = NULL;
    ppw_channel *channel = ppw_dial(&connection->machine, &credentials, cancellable, &error);

    (void)object;
    if (channel)
        g_task_return_pointer(task, channel, (GDestroyNotify)ppw_channel_free);
    else
        g_task_return_error(task, error);
}

static void dial(ppw_connection *connection, GCancellable *cancellable,
                 GAsyncReadyCallback callback, void *data)
{
    g_autoptr(GTask) task = g_task_new(NULL, cancellable, callback, data);

    connection->is_dialing = true;
    g_task_set_task_data(task, connection, NULL);
    g_task_run_in_thread(task, dial_aside);
}

static bool finish_dialing(GAsyncResult *result, GError **error)
{
    ppw_connection *connection = g_task_get_task_data(G_TASK(result));
    ppw_channel *channel = g_task_propagate_pointer(G_TASK(result), error);

    if (channel && connection->failing)
        fail_unsent(connection);
    connection->is_dialing = false;
    return channel && come_up(connection, channel, error);
}

static void dialed_again(GObject *object, GAsyncResult *result, void *data)
{
    g_autoptr(ppw_connection) connection = data;
    g_autoptr(GError) error = NULL;

    (void)object;
    finish_dialing(result, &error);
    tell_watchers(connection, NULL, error);
}

void ppw_link_reconnect(ppw_connection *connection)
{
    if (!connection->channel && !connection->is_dialing)
        dial(connection, NULL, dialed_again, ppw_connection_ref(connection));
}

static void dialed(GObject *object, GAsyncResult *result, void *data)
{
    g_autoptr(GTask) task = data;
    g_autoptr(ppw_connection) connection = g_task_get_task_data(G_TASK(result));
    GError *error = NULL;

    (void)object;
    if (finish_dialing(result, &error))
        g_task_return_pointer(task, g_steal_pointer(&connection),
                              (GDestroyNotify)ppw_connection_unref);
    else
        g_task_return_error(task, error);
}

void ppw_connection_open(const struct ppw_address *machine,
                         const struct ppw_credentials *credentials, GCancellable *cancellable,
                         GAsyncReadyCallback callback, void *data)
{
    ppw_connection *connection = g_rc_box_new0(ppw_connection);

    ppw_address_copy(&connection->machine, machine);
    connection->password = credentials ? g_strdup(credentials->password) : NULL;
    connection->host_key = credentials ? g_strdup(credentials->host_key) : NULL;
    connection->context = g_main_context_ref_thread_default();
    connection->outbox = g_byte_array_new();
    connection->watches = g_array_new(false, true, sizeof(struct watch));
    connection->kept = g_array_new(false, false, sizeof(struct kept));
    dial(connection, cancellable, dialed, g_task_new(NULL, cancellable, callback, data));
}

ppw_connection *ppw_connection_open_finish(GAsyncResult *result, GError **error)
{
    return g_task_propagate_pointer(G_TASK(result), error);
}
