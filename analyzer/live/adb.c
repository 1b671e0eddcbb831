/* Left to itself, adb starts a server where it finds none, and ends one of another version. Neither
 * is ours to do, so the server is asked first. */
#include "analyzer/live/adb.h"

#include "analyzer/live/dial.h"

#define USUAL_PORT 5037
#define SERVER_SECONDS 20

static bool ask_client_version(unsigned *version, GError **error)
{
    g_autofree char *said = NULL;
    g_autoptr(GError) cause = NULL;

    if (!g_spawn_sync(NULL, (char *[]){ "adb", "version", NULL }, NULL,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &said, NULL,
                      NULL, &cause))
        return ppw_live_fail(error, PPW_LIVE_ERROR_NO_TOOL, "adb cannot be run here: %s",
                             cause->message);

    g_autofree char *number = ppw_find_in_lines(said, "Bridge version \\d+\\.\\d+\\.(\\d+)");

    *version = number ? g_ascii_strtoull(number, NULL, 10) : 0;
    return number || ppw_live_fail(error, PPW_LIVE_ERROR_NO_TOOL, "adb does not tell its version");
}

static GSocketConnection *reach(const char *host, unsigned port, GCancellable *cancellable,
                                GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GSocketConnectable) address = g_network_address_new(host, port);
    g_autoptr(GSocketClient) client =
        g_object_new(G_TYPE_SOCKET_CLIENT, "enable-proxy", false, "timeout", SERVER_SECONDS, NULL);
    GSocketConnection *server = g_socket_client_connect(client, address, cancellable, &cause);

    if (server || g_cancellable_set_error_if_cancelled(cancellable, error))
        return server;
    if (cause->domain == G_RESOLVER_ERROR)
        ppw_live_fail(error, PPW_LIVE_ERROR_UNKNOWN_HOST, "the host %s is unknown: %s", host,
                      cause->message);
    else
        ppw_live_fail(error, PPW_LIVE_ERROR_UNREACHABLE,
                      "no adb server answers at %s port %u (%s). Start one there with: adb "
                      "start-server",
                      host, port, cause->message);
    return NULL;
}

static bool check_server(const char *host, unsigned port, GCancellable *cancellable, GError **error)
{
    static const char request[] = "000chost:version";
    char reply[sizeof "OKAY00040029"] = "";
    unsigned ours = 0;

    if (!ask_client_version(&ours, error))
        return false;

    g_autoptr(GIOStream) server = (GIOStream *)reach(host, port, cancellable, error);

    if (!server)
        return false;
    if (!g_output_stream_write_all(g_io_stream_get_output_stream(server), request,
                                   sizeof request - 1, NULL, cancellable, NULL) ||
        !g_input_stream_read_all(g_io_stream_get_input_stream(server), reply, sizeof reply - 1,
                                 NULL, cancellable, NULL) ||
        !g_str_has_prefix(reply, "OKAY0004"))
        return ppw_live_fail(error, PPW_LIVE_ERROR_PROTOCOL,
                             "what listens at %s port %u is no adb server", host, port);

    unsigned theirs = g_ascii_strtoull(reply + strlen("OKAY0004"), NULL, 16);

    return theirs == ours ||
           ppw_live_fail(error, PPW_LIVE_ERROR_VERSION,
                         "the adb server at %s port %u has version %u, and adb here has %u. They "
                         "must be the same",
                         host, port, theirs, ours);
}

bool ppw_adb_prepare(const struct ppw_address *machine, GStrvBuilder *words,
                     GSubprocessLauncher *launcher, GCancellable *cancellable, GError **error)
{
    /* To adb an address is another machine, where it never starts a server. */
    const char *host =
        !machine->host || g_str_equal(machine->host, "localhost") ? "127.0.0.1" : machine->host;
    unsigned port = machine->port ? machine->port : USUAL_PORT;
    g_autofree char *server =
        g_strdup_printf(strchr(host, ':') ? "tcp:[%s]:%u" : "tcp:%s:%u", host, port);

    g_subprocess_launcher_unsetenv(launcher, "ADB_TRACE");
    g_strv_builder_addv(words, (const char *[]){ "adb", "-L", server, NULL });
    if (machine->device)
        g_strv_builder_addv(words, (const char *[]){ "-s", machine->device, NULL });
    /* With no terminal and no escape character, every byte passes both ways. */
    g_strv_builder_addv(words, (const char *[]){ "shell", "-T", "-e", "none", NULL });
    return check_server(host, port, cancellable, error);
}

void ppw_adb_explain(const char *complaints, GError **error)
{
    g_autofree char *cause = ppw_find_in_lines(complaints, "^(?:adb|error): (?:error: )?(.*)");

    if (cause && strstr(cause, "pty"))
        ppw_live_fail(error, PPW_LIVE_ERROR_DEVICE,
                      "the device has no shell without a terminal, which came with Android 7");
    else if (cause)
        ppw_live_fail(error, PPW_LIVE_ERROR_DEVICE, "adb: %s%s", cause,
                      strstr(cause, "more than one") ? ". Choose one by its serial number" : "");
}
