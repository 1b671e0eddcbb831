/* Does what each request asks. A handler replies, or fails with the error to send. */
#include "record/agent/client.h"

#include "record/agent/helper.h"
#include "record/agent/machine.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

/* A request that waits for a helper. */
struct errand {
    struct ppw_client *client;
    uint32_t id, recording;
    char *snapshot; /* its path */
    struct ppw_helper *helper;
};

static void free_errand(void *data)
{
    struct errand *errand = data;

    ppw_helper_cancel(errand->helper);
    if (errand->snapshot)
        unlink(errand->snapshot);
    g_free(errand->snapshot);
    g_free(errand);
}

void ppw_client_cancel_errands(struct ppw_client *client)
{
    g_clear_list(&client->errands, free_errand);
}

/* Takes over the path in `plan`. */
static bool start_errand(struct errand plan, const char *const *command, ppw_helper_done *done,
                         GError **error)
{
    struct errand *errand = g_memdup2(&plan, sizeof plan);

    errand->helper = ppw_helper_start(command, NULL, done, errand, error);
    if (!errand->helper) {
        free_errand(errand);
        return false;
    }
    plan.client->errands = g_list_prepend(plan.client->errands, errand);
    return true;
}

static void end_errand(struct errand *errand, const GError *error)
{
    struct ppw_client *client = errand->client;

    if (error)
        ppw_client_refuse(client, errand->id, error);
    client->errands = g_list_remove(client->errands, errand);
    errand->helper = NULL;
    free_errand(errand);
    ppw_client_pump(client);
    ppw_take_cpu_ns();
}

/* Takes over the reply. */
static bool reply_with(struct ppw_client *client, uint32_t id, ppw_message *reply)
{
    ppw_client_reply(client, id, reply);
    ppw_message_free(reply);
    return true;
}

static bool acknowledge(struct ppw_client *client, const ppw_message *request)
{
    ppw_client_reply(client, request->id, &(ppw_message){ .type = PPW_MESSAGE_OK });
    return true;
}

static void on_counters(char **texts, const GError *error, void *data)
{
    struct errand *errand = data;

    if (texts)
        reply_with(errand->client, errand->id, ppw_machine_counters(texts));
    end_errand(errand, error);
}

static bool list_counters(struct ppw_client *client, const ppw_message *request, GError **error)
{
    g_auto(GStrv) command = ppw_counters_command(request->request.domain, error);

    return command && start_errand((struct errand){ .client = client, .id = request->id },
                                   (const char **)command, on_counters, error);
}

static struct ppw_recording_info info_of(const struct ppw_server *server,
                                         const struct ppw_recording *recording)
{
    return (struct ppw_recording_info){
        .id = recording->id,
        .begin = recording->begin->begin,
        .state = recording->state->state,
        .storage = recording->storage,
        .journal_bytes = ppw_journal_end(recording->journal),
        .followers = ppw_server_followers(server, recording),
    };
}

static bool list(struct ppw_client *client, const ppw_message *request)
{
    const GPtrArray *recordings = client->server->recordings;
    struct ppw_recording_info *infos = g_new(struct ppw_recording_info, recordings->len);
    ppw_message reply = { PPW_MESSAGE_RECORDINGS, .recordings = { infos, 0 } };

    for (guint i = 0; i < recordings->len; i++)
        if (!((struct ppw_recording *)recordings->pdata[i])->is_forgotten)
            infos[reply.recordings.count++] = info_of(client->server, recordings->pdata[i]);
    ppw_client_reply(client, request->id, &reply);
    g_free(infos);
    return true;
}

static bool start(struct ppw_client *client, const ppw_message *request, GError **error)
{
    struct ppw_server *server = client->server;

    if (server->is_leaving)
        return ppw_protocol_fail(error, PPW_PROTOCOL_ERROR_STATE, "the agent is terminating");

    struct ppw_recording *recording =
        ppw_recording_start(server->home, &request->plan, client->origin, error);
    if (!recording)
        return false;
    ppw_server_add(server, recording);

    struct ppw_recording_info info = info_of(server, recording);
    info.followers++;
    return ppw_client_follow(
        client, recording, 0,
        &(ppw_message){ PPW_MESSAGE_RECORDINGS, request->id, .recordings = { &info, 1 } }, error);
}

static bool send_piece(struct ppw_client *client, uint32_t id, int file, int64_t offset,
                       GError **error)
{
    g_autoptr(GByteArray) piece = g_byte_array_sized_new(PPW_FILE_PIECE_BYTES);
    struct stat status;

    if (fstat(file, &status) != 0)
        return ppw_agent_fail(error, errno, "cannot read the recording's file");
    if (offset < 0 || offset > status.st_size)
        return ppw_protocol_fail(error, PPW_PROTOCOL_ERROR_INVALID,
                                 "offset %" PRId64 " is outside a file of %" PRId64 " bytes",
                                 offset, (int64_t)status.st_size);

    ssize_t size = pread(file, piece->data, PPW_FILE_PIECE_BYTES, offset);
    if (size < 0)
        return ppw_agent_fail(error, errno, "cannot read the recording's file");
    ppw_client_reply(client, id,
                     &(ppw_message){ PPW_MESSAGE_FILE,
                                     .file = { status.st_size, offset, { piece->data, size } } });
    return true;
}

static bool open_snapshot(const struct errand *errand, GError **error)
{
    int file = open(errand->snapshot, O_RDONLY | O_CLOEXEC);

    if (file < 0)
        return ppw_agent_fail(error, errno, "cannot read %s", errand->snapshot);
    g_hash_table_insert(errand->client->snapshots, GUINT_TO_POINTER(errand->recording),
                        GINT_TO_POINTER(file));
    return send_piece(errand->client, errand->id, file, 0, error);
}

static void on_snapshot(char **texts, const GError *error, void *data)
{
    g_autoptr(GError) unread = NULL;

    if (texts)
        open_snapshot(data, &unread);
    end_errand(data, error ? error : unread);
}

static bool snapshot(struct ppw_client *client, uint32_t id, const struct ppw_recording *recording,
                     GError **error)
{
    static unsigned serial;

    if (!recording->begin->begin.has_recorder)
        return ppw_protocol_fail(error, PPW_PROTOCOL_ERROR_STATE,
                                 "recording %u has no profile: start it with the probe 'functions'",
                                 recording->id);

    char *path = g_strdup_printf("%s/snapshot-%u.ppw", recording->folder, ++serial);
    g_autofree char *folder = g_strconcat("--pack=", recording->folder, NULL);
    g_autofree char *output = g_strconcat("--output=", path, NULL);
    return start_errand((struct errand){ client, id, recording->id, path, NULL },
                        (const char *[]){ PPW_PPWRUN, folder, "--snapshot", output, NULL },
                        on_snapshot, error);
}

static bool fetch(struct ppw_client *client, const ppw_message *request,
                  const struct ppw_recording *recording, GError **error)
{
    const struct ppw_entry_state *state = &recording->state->state;
    const int64_t offset = request->request.offset;

    if (request->request.is_snapshot) {
        void *file = g_hash_table_lookup(client->snapshots, GUINT_TO_POINTER(recording->id));

        return file ? send_piece(client, request->id, GPOINTER_TO_INT(file), offset, error)
                    : ppw_protocol_fail(error, PPW_PROTOCOL_ERROR_STATE,
                                        "this connection has no snapshot of recording %u",
                                        recording->id);
    }
    if (state->state != PPW_RECORDING_DONE)
        return ppw_protocol_fail(error, PPW_PROTOCOL_ERROR_STATE, "recording %u has no file: %s",
                                 recording->id,
                                 ppw_recording_is_over(recording) ? state->text : "it is not done");

    g_autofree char *path = ppw_recording_file(recording);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool is_sent = file < 0 ? ppw_agent_fail(error, errno, "cannot read %s", path)
                            : send_piece(client, request->id, file, offset, error);
    ppw_close(&file);
    return is_sent;
}

static bool forget(struct ppw_client *client, struct ppw_recording *recording, GError **error)
{
    if (!ppw_recording_is_over(recording))
        return ppw_protocol_fail(error, PPW_PROTOCOL_ERROR_STATE,
                                 "recording %u is not done; stop it first", recording->id);
    recording->is_forgotten = true;
    ppw_client_unfollow(client, recording);
    g_hash_table_remove(client->snapshots, GUINT_TO_POINTER(recording->id));
    return true;
}

/* A failure to pack is taken back, so those who have heard of it must follow anew. */
static bool stop(struct ppw_recording *recording)
{
    if (recording->state->state.state == PPW_RECORDING_FAILED)
        ppw_recording_pack(recording);
    else
        ppw_recording_stop(recording, "");
    return true;
}

static struct ppw_recording *find(const struct ppw_client *client, uint32_t id, GError **error)
{
    const GPtrArray *recordings = client->server->recordings;

    for (guint i = 0; i < recordings->len; i++) {
        struct ppw_recording *recording = recordings->pdata[i];

        if (recording->id == id &&
            (!recording->is_forgotten || ppw_client_follows(client, recording)))
            return recording;
    }
    ppw_protocol_fail(error, PPW_PROTOCOL_ERROR_NO_RECORDING, "the agent has no recording %u", id);
    return NULL;
}

/* The requests whose reply is OK. */
static bool control(struct ppw_client *client, const ppw_message *request,
                    struct ppw_recording *recording, GError **error)
{
    switch (request->type) {
    case PPW_MESSAGE_PAUSE:
        return ppw_recording_pause(recording, request->request.outlasts_client ? NULL : client,
                                   error);
    case PPW_MESSAGE_RESUME:
        return ppw_recording_resume(recording, NULL, error);
    case PPW_MESSAGE_STOP:
        return stop(recording);
    case PPW_MESSAGE_RETUNE:
        return ppw_recording_retune(recording, &request->retune, error);
    case PPW_MESSAGE_FORGET:
        return forget(client, recording, error);
    default:
        ppw_client_unfollow(client, recording);
        return true;
    }
}

static bool serve_for_recording(struct ppw_client *client, const ppw_message *request,
                                GError **error)
{
    struct ppw_recording *recording =
        find(client,
             request->type == PPW_MESSAGE_RETUNE ? request->retune.recording
                                                 : request->request.recording,
             error);

    if (!recording)
        return false;
    switch (request->type) {
    case PPW_MESSAGE_FOLLOW:
        return ppw_client_follow(client, recording, request->request.offset,
                                 &(ppw_message){ .type = PPW_MESSAGE_OK, .id = request->id },
                                 error);
    case PPW_MESSAGE_SNAPSHOT:
        return snapshot(client, request->id, recording, error);
    case PPW_MESSAGE_FETCH:
        return fetch(client, request, recording, error);
    default:
        return control(client, request, recording, error) && acknowledge(client, request);
    }
}

static bool serve(struct ppw_client *client, const ppw_message *request, GError **error)
{
    switch (request->type) {
    case PPW_MESSAGE_DESCRIBE:
        return reply_with(client, request->id, ppw_machine_describe());
    case PPW_MESSAGE_LIST_COUNTERS:
        return list_counters(client, request, error);
    case PPW_MESSAGE_LIST_PROCESSES:
        return reply_with(client, request->id, ppw_machine_processes());
    case PPW_MESSAGE_LIST:
        return list(client, request);
    case PPW_MESSAGE_START:
        return start(client, request, error);
    default:
        if (request->type >= PPW_MESSAGE_FOLLOW && request->type <= PPW_MESSAGE_FORGET)
            return serve_for_recording(client, request, error);
        return ppw_protocol_fail(error, PPW_PROTOCOL_ERROR_UNKNOWN,
                                 "this agent knows no request of type %u", request->type);
    }
}

void ppw_client_serve(struct ppw_client *client, const ppw_message *request)
{
    g_autoptr(GError) error = NULL;

    ppw_origin_enter(client->origin);
    if (!serve(client, request, &error))
        ppw_client_refuse(client, request->id, error);
    ppw_origin_leave();
}
