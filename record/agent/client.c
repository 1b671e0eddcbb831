/* Reads a client's requests, and sends it replies and the journals that it follows. */
#include "record/agent/client.h"

#include "record/agent/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <string.h>
#include <sys/socket.h>

#define READ_BYTES (16 << 10)
#define QUEUE_BYTES                                                              \
    (64 << 10) /* with this much queued, no request is taken and no journal read \
                */
#define MOST_ERRANDS 4
#define COMPLAINT_BYTES 1000

struct follow {
    struct ppw_client *client;
    struct ppw_recording *recording;
    int64_t offset;
    bool has_last_entry;
};

static void queue(struct ppw_client *client, const ppw_message *message)
{
    ppw_message_encode(message, client->queued);
}

void ppw_client_refuse(struct ppw_client *client, uint32_t id, const GError *error)
{
    /* The probes have a domain of their own, for requests that cannot be met. */
    int code = error->domain == PPW_PROTOCOL_ERROR ? error->code
               : error->domain == G_SPAWN_ERROR    ? PPW_PROTOCOL_ERROR_FAILED
                                                   : PPW_PROTOCOL_ERROR_INVALID;
    g_autofree char *text = g_strndup(error->message, QUEUE_BYTES);

    queue(client, &(ppw_message){ PPW_MESSAGE_ERROR, id, .error = { code, text } });
}

void ppw_client_reply(struct ppw_client *client, uint32_t id, const ppw_message *reply)
{
    ppw_message addressed = reply ? *reply : (ppw_message){ 0 };

    addressed.id = id;
    if (!reply || !ppw_message_encode(&addressed, client->queued))
        queue(client, &(ppw_message){ PPW_MESSAGE_ERROR, id,
                                      .error = { PPW_PROTOCOL_ERROR_FAILED,
                                                 "the reply is too large for the protocol" } });
}

static void depart(struct ppw_client *client)
{
    client->is_departing = true;
    g_clear_handle_id(&client->input_watch, g_source_remove);
    g_array_set_size(client->follows, 0);
}

static void send_away(struct ppw_client *client, const GError *error)
{
    ppw_client_refuse(client, 0, error);
    client->complaint = g_strndup(error->message, COMPLAINT_BYTES);
    depart(client);
}

static void lose(struct ppw_client *client)
{
    client->is_deaf = true;
    depart(client);
}

bool ppw_client_is_done(const struct ppw_client *client)
{
    return client->is_deaf || (client->is_departing && !client->queued->len && !client->errands);
}

static int find_follow(const struct ppw_client *client, const struct ppw_recording *recording)
{
    for (guint i = 0; i < client->follows->len; i++)
        if (g_array_index(client->follows, struct follow, i).recording == recording)
            return (int)i;
    return -1;
}

bool ppw_client_follows(const struct ppw_client *client, const struct ppw_recording *recording)
{
    return find_follow(client, recording) >= 0;
}

void ppw_client_unfollow(struct ppw_client *client, const struct ppw_recording *recording)
{
    int index = find_follow(client, recording);

    if (index >= 0)
        g_array_remove_index(client->follows, index);
}

static void queue_piece(const struct ppw_journal_data *piece, void *data)
{
    const struct follow *follow = data;
    ppw_message message = { PPW_MESSAGE_DATA, .data = *piece };

    message.data.recording = follow->recording->id;
    queue(follow->client, &message);
}

static bool has_news(const struct follow *follow)
{
    return follow->offset != ppw_journal_end(follow->recording->journal) ||
           (ppw_recording_is_over(follow->recording) && !follow->has_last_entry);
}

static bool queue_news(struct follow *follow, GError **error)
{
    const struct ppw_recording *recording = follow->recording;

    if (follow->offset != ppw_journal_end(recording->journal))
        return ppw_journal_read(recording->journal, &follow->offset, queue_piece, follow, error);

    g_autoptr(GByteArray) last = g_byte_array_new();
    ppw_message_encode(recording->state, last);
    queue_piece(&(struct ppw_journal_data){ .next_offset = follow->offset,
                                            .entries = { last->data, last->len } },
                follow);
    follow->has_last_entry = true;
    return true;
}

/* Reading the first piece is what checks the offset. */
bool ppw_client_follow(struct ppw_client *client, struct ppw_recording *recording, int64_t offset,
                       const ppw_message *reply, GError **error)
{
    struct follow follow = { client, recording, offset, false };
    const guint queued = client->queued->len;

    /* A client may have had entries that a killed server never wrote. */
    if (recording->rescue_offset)
        follow.offset = MIN(offset, recording->rescue_offset);
    ppw_client_reply(client, reply->id, reply);
    if (has_news(&follow) && !queue_news(&follow, error)) {
        g_byte_array_set_size(client->queued, queued);
        return false;
    }
    ppw_client_unfollow(client, recording);
    g_array_append_val(client->follows, follow);
    return true;
}

static bool write_queued(struct ppw_client *client)
{
    GByteArray *queued = client->queued;
    ssize_t written = queued->len ? write(client->output, queued->data, queued->len) : 0;

    if (written < 0 && errno != EAGAIN)
        lose(client);
    if (written > 0)
        g_byte_array_remove_range(queued, 0, written);
    return !client->is_deaf;
}

static bool has_room(const struct ppw_client *client)
{
    return client->queued->len < QUEUE_BYTES && g_list_length(client->errands) < MOST_ERRANDS;
}

static gboolean on_input(int descriptor, GIOCondition condition, void *data);
static gboolean on_room(int descriptor, GIOCondition condition, void *data);

static void watch(struct ppw_client *client, guint *source, bool is_wanted, GIOCondition condition)
{
    if (!is_wanted)
        g_clear_handle_id(source, g_source_remove);
    else if (!*source && condition == G_IO_IN)
        *source = g_unix_fd_add(client->input, condition, on_input, client);
    else if (!*source)
        *source = g_unix_fd_add(client->output, condition, on_room, client);
}

/* One piece of each journal a turn, so that a client who catches up delays no reading. Input is
 * watched only by on_room() and on_input(), which first serve the requests that wait. */
void ppw_client_pump(struct ppw_client *client)
{
    bool has_more = false;

    for (guint i = 0; i < client->follows->len; i++) {
        struct follow *follow = &g_array_index(client->follows, struct follow, i);
        g_autoptr(GError) error = NULL;

        if (client->queued->len < QUEUE_BYTES && has_news(follow) && !queue_news(follow, &error))
            send_away(client, error);
        else
            has_more |= has_news(follow);
    }

    bool is_open = !client->is_deaf && write_queued(client);
    bool may_go_on = !client->input_watch && !client->is_departing && has_room(client);
    watch(client, &client->output_watch, is_open && (has_more || client->queued->len || may_go_on),
          G_IO_OUT);
}

static void serve_requests(struct ppw_client *client)
{
    while (!client->is_departing && has_room(client)) {
        g_autoptr(GError) error = NULL;
        g_autoptr(ppw_message) request = ppw_inbox_take(client->inbox, &error);

        if (error)
            send_away(client, error);
        if (!request)
            break;
        ppw_client_serve(client, request);
    }
    watch(client, &client->input_watch, !client->is_departing && has_room(client), G_IO_IN);
    ppw_server_publish(client->server);
    ppw_take_cpu_ns();
}

static gboolean on_room(G_GNUC_UNUSED int descriptor, G_GNUC_UNUSED GIOCondition condition,
                        void *data)
{
    serve_requests(data);
    return G_SOURCE_CONTINUE;
}

static gboolean on_relay_gone(G_GNUC_UNUSED int descriptor, G_GNUC_UNUSED GIOCondition condition,
                              void *data)
{
    lose(data);
    return G_SOURCE_CONTINUE;
}

static void greet(struct ppw_client *client)
{
    g_byte_array_append(client->queued, (const uint8_t *)PPW_PROTOCOL_GREETING,
                        strlen(PPW_PROTOCOL_GREETING));
}

/* A relay's first byte brings its standard streams. */
static ssize_t read_first(struct ppw_client *client, void *bytes, size_t room)
{
    int streams[2];
    union {
        struct cmsghdr head;
        char room[CMSG_SPACE(sizeof streams)];
    } control = { .room = { 0 } };
    struct msghdr message = { .msg_iov = &(struct iovec){ bytes, room },
                              .msg_iovlen = 1,
                              .msg_control = &control,
                              .msg_controllen = sizeof control };
    ssize_t size = recvmsg(client->input, &message, MSG_CMSG_CLOEXEC);

    client->has_spoken = size > 0;
    if (control.head.cmsg_type != SCM_RIGHTS || control.head.cmsg_len != CMSG_LEN(sizeof streams))
        return size;
    memcpy(streams, control.room + CMSG_LEN(0), sizeof streams);
    g_clear_handle_id(&client->input_watch, g_source_remove);
    g_clear_handle_id(&client->output_watch, g_source_remove);
    client->relay = client->input;
    client->relay_watch = g_unix_fd_add(client->relay, G_IO_IN, on_relay_gone, client);
    client->input = streams[0];
    client->output = streams[1];
    g_unix_set_fd_nonblocking(client->input, TRUE, NULL);
    g_unix_set_fd_nonblocking(client->output, TRUE, NULL);
    greet(client);
    errno = EAGAIN;
    return -1;
}

static gboolean on_input(int descriptor, G_GNUC_UNUSED GIOCondition condition, void *data)
{
    struct ppw_client *client = data;
    char bytes[READ_BYTES];
    ssize_t size = client->has_spoken ? read(descriptor, bytes, sizeof bytes)
                                      : read_first(client, bytes, sizeof bytes);
    g_autoptr(GError) error = NULL;

    if (size == 0 || (size < 0 && errno != EAGAIN)) {
        depart(client);
    } else if (!client->origin) {
        client->origin = ppw_origin_of(client->pid, &error);
        if (error)
            send_away(client, error);
    }
    if (size > 0)
        ppw_inbox_add(client->inbox, bytes, size);
    serve_requests(client);
    return G_SOURCE_CONTINUE;
}

static void close_snapshot(void *descriptor)
{
    close(GPOINTER_TO_INT(descriptor));
}

struct ppw_client *ppw_client_new(struct ppw_server *server, int connection)
{
    struct ppw_client *client = g_new0(struct ppw_client, 1);
    g_autoptr(GError) error = NULL;

    client->server = server;
    client->input = client->output = connection;
    client->relay = -1;
    client->inbox = ppw_inbox_new();
    client->queued = g_byte_array_new();
    client->follows = g_array_new(FALSE, FALSE, sizeof(struct follow));
    client->snapshots = g_hash_table_new_full(NULL, NULL, NULL, close_snapshot);
    client->pid = ppw_trusted_peer(connection, &error);
    greet(client);
    if (error)
        send_away(client, error);
    ppw_client_pump(client);
    return client;
}

void ppw_client_free(struct ppw_client *client)
{
    const char *words = client->complaint ? client->complaint : "";

    ppw_client_cancel_errands(client);
    g_clear_handle_id(&client->input_watch, g_source_remove);
    g_clear_handle_id(&client->output_watch, g_source_remove);
    g_clear_handle_id(&client->relay_watch, g_source_remove);
    close(client->input);
    if (client->relay >= 0) {
        close(client->output);
        G_STATIC_ASSERT(PPW_RELAY_FAREWELL == '\0');
        send(client->relay, words, strlen(words) + 1, 0);
        close(client->relay);
    }
    ppw_origin_free(client->origin);
    ppw_inbox_free(client->inbox);
    g_byte_array_unref(client->queued);
    g_array_unref(client->follows);
    g_hash_table_unref(client->snapshots);
    g_free(client->complaint);
    g_free(client);
}
