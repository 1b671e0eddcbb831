/* Accepts clients, holds the recordings, and decides when to leave. */
#include "record/agent/server.h"

#include "record/agent/client.h"

#include <errno.h>
#include <glib-unix.h>
#include <malloc.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#define CROWDED_RETRY_MS 100
#define MAPPED_FROM_BYTES (256 << 10)

/* GLib's own way to watch for signals would start a thread, and the server forks. */
static int told_to_leave;

void ppw_server_add(struct ppw_server *server, struct ppw_recording *recording)
{
    recording->changed = ppw_server_publish;
    recording->data = server;
    g_ptr_array_add(server->recordings, recording);
}

uint32_t ppw_server_followers(const struct ppw_server *server,
                              const struct ppw_recording *recording)
{
    uint32_t count = 0;

    for (guint i = 0; i < server->clients->len; i++)
        count += ppw_client_follows(server->clients->pdata[i], recording);
    return count;
}

void ppw_server_publish(void *server)
{
    const GPtrArray *clients = ((struct ppw_server *)server)->clients;

    for (guint i = 0; i < clients->len; i++)
        ppw_client_pump(clients->pdata[i]);
}

static gboolean listen_again(void *data);

static gboolean on_connection(int listener, G_GNUC_UNUSED GIOCondition condition, void *data)
{
    struct ppw_server *server = data;
    int connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

    if (connection >= 0)
        g_ptr_array_add(server->clients, ppw_client_new(server, connection));
    if (connection >= 0 || errno == EAGAIN)
        return G_SOURCE_CONTINUE;
    server->listener_watch = g_timeout_add(CROWDED_RETRY_MS, listen_again, server);
    return G_SOURCE_REMOVE;
}

static gboolean listen_again(void *data)
{
    struct ppw_server *server = data;

    server->listener_watch = g_unix_fd_add(server->home->listener, G_IO_IN, on_connection, server);
    return G_SOURCE_REMOVE;
}

static void on_signal(G_GNUC_UNUSED int number)
{
    int interrupted_errno = errno;

    eventfd_write(told_to_leave, 1);
    errno = interrupted_errno;
}

static gboolean on_told_to_leave(G_GNUC_UNUSED int descriptor, G_GNUC_UNUSED GIOCondition condition,
                                 void *data)
{
    struct ppw_server *server = data;

    server->is_leaving = true;
    g_clear_handle_id(&server->listener_watch, g_source_remove);
    ppw_home_stop_listening(server->home);
    for (guint i = 0; i < server->recordings->len; i++)
        ppw_recording_stop(server->recordings->pdata[i], "the agent was told to terminate");
    ppw_server_publish(server);
    return G_SOURCE_REMOVE;
}

/* Rids the process of whatever the first client passed on to it. */
static void settle_in(struct ppw_server *server)
{
    const int endings[] = { SIGTERM, SIGINT, SIGHUP };
    struct rlimit files;
    sigset_t none;

    told_to_leave = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    g_unix_fd_add(told_to_leave, G_IO_IN, on_told_to_leave, server);
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        sigaction(endings[i],
                  &(struct sigaction){ .sa_handler = on_signal, .sa_flags = SA_RESTART }, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
    umask(077);
    prctl(PR_SET_NAME, "ppw-server");
    /* Or else the first large block to be freed makes all later ones stay resident. */
    mallopt(M_MMAP_THRESHOLD, MAPPED_FROM_BYTES);
    if (chdir("/") != 0)
        return;
}

static int by_id(const void *first, const void *second)
{
    return *(const int *)first - *(const int *)second;
}

static void recover_recordings(struct ppw_server *server)
{
    g_autoptr(GArray) ids = ppw_list_ids(server->home->path);

    g_array_sort(ids, by_id);
    for (guint i = 0; i < ids->len; i++) {
        struct ppw_recording *recording =
            ppw_recording_recover(server->home, g_array_index(ids, int, i));

        if (recording)
            ppw_server_add(server, recording);
    }
}

static void end_pauses_of(struct ppw_server *server, const struct ppw_client *client)
{
    for (guint i = 0; i < server->recordings->len; i++) {
        struct ppw_recording *recording = server->recordings->pdata[i];

        if (recording->paused_by == client)
            ppw_recording_resume(recording, "the client that paused it has left", NULL);
    }
    ppw_server_publish(server);
}

/* Between turns of the loop, when no callback has a client or a recording in hand. */
static void clear_up(struct ppw_server *server)
{
    for (guint i = 0; i < server->clients->len;) {
        struct ppw_client *client = server->clients->pdata[i++];

        if (client->is_departing && !client->has_let_go) {
            client->has_let_go = true;
            end_pauses_of(server, client);
            i = 0;
        } else if (ppw_client_is_done(client)) {
            ppw_client_free(g_ptr_array_steal_index(server->clients, --i));
        }
    }
    for (guint i = server->recordings->len; i-- > 0;) {
        struct ppw_recording *recording = server->recordings->pdata[i];

        if (recording->is_forgotten && !ppw_server_followers(server, recording))
            ppw_recording_free(g_ptr_array_steal_index(server->recordings, i), true);
    }
}

/* Finished recordings need no server, unless a full disk has left part of one in memory. */
static bool is_needed(const struct ppw_server *server)
{
    for (guint i = 0; i < server->recordings->len; i++) {
        const struct ppw_recording *recording = server->recordings->pdata[i];

        if (!ppw_recording_is_over(recording) ||
            (!server->is_leaving && !ppw_journal_is_on_disk(recording->journal)))
            return true;
    }
    return !server->is_leaving && (server->stays || server->clients->len);
}

void ppw_serve(struct ppw_home *home, bool stays)
{
    struct ppw_server server = { home, g_ptr_array_new(), g_ptr_array_new(), .stays = stays };

    settle_in(&server);
    recover_recordings(&server);
    listen_again(&server);
    do {
        g_main_context_iteration(NULL, TRUE);
        clear_up(&server);
    } while (is_needed(&server));

    ppw_home_stop_listening(home);
    for (guint i = 0; i < server.clients->len; i++)
        ppw_client_free(server.clients->pdata[i]);
    for (guint i = 0; i < server.recordings->len; i++) {
        struct ppw_recording *recording = server.recordings->pdata[i];

        ppw_recording_free(recording, recording->is_forgotten);
    }
    g_ptr_array_unref(server.clients);
    g_ptr_array_unref(server.recordings);
}
