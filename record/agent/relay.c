/* Hands the standard streams to the server and waits. No byte is copied, so a relay costs no time,
 * and the server, which outlives it, sees a dropped connection as its end. */
#include "record/agent/relay.h"

#include "record/agent/server.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define RETRY_US 10000
#define PATIENCE_SECONDS 60 /* for a server that is packing its last files */

/* ssh and pipelines wait until nobody holds what they gave to the relay. */
static void release_inherited_descriptors(const struct ppw_home *home)
{
    ppw_close_all_but(home->folder, home->lock, home->listener);
    ppw_fill_standard_streams();
}

/* Connects first, so that the server finds a client and does not leave at once. */
static int start_server(struct ppw_home *home, GError **error)
{
    int connection = ppw_home_connect(home, error);
    pid_t server = connection < 0 ? -1 : fork();

    if (server == 0) {
        setsid();
        release_inherited_descriptors(home);
        ppw_serve(home, false);
        exit(EXIT_SUCCESS);
    }
    if (server < 0 && connection >= 0) {
        ppw_agent_fail(error, errno, "cannot start the agent's server");
        ppw_close(&connection);
    }
    ppw_close(&home->listener);
    ppw_close(&home->lock);
    return connection;
}

/* A server that was just leaving closes the connection without a word. */
static bool is_greeted(int connection)
{
    char byte = 0;

    while (byte != '\n')
        if (read(connection, &byte, 1) != 1)
            return false;
    return true;
}

static int reach_server(struct ppw_home *home, GError **error)
{
    for (int64_t end = ppw_now_ns() + PATIENCE_SECONDS * PPW_NS_PER_SECOND; ppw_now_ns() < end;) {
        GError *failure = NULL;
        int connection = ppw_home_connect(home, &failure);

        if (connection < 0 && !failure && ppw_home_listen(home, &failure))
            connection = start_server(home, &failure);
        if (failure) {
            g_propagate_error(error, failure);
            return -1;
        }
        if (connection >= 0 && is_greeted(connection))
            return connection;
        ppw_close(&connection);
        g_usleep(RETRY_US);
    }
    ppw_protocol_fail(error, PPW_PROTOCOL_ERROR_FAILED,
                      "a server holds %s, and has not answered for %d seconds", home->path,
                      PATIENCE_SECONDS);
    return -1;
}

static bool hand_over(int connection, GError **error)
{
    const int streams[] = { STDIN_FILENO, STDOUT_FILENO };
    union {
        struct cmsghdr head;
        char room[CMSG_SPACE(sizeof streams)];
    } control = { .room = { 0 } };
    const struct msghdr message = { .msg_iov = &(struct iovec){ "", 1 },
                                    .msg_iovlen = 1,
                                    .msg_control = &control,
                                    .msg_controllen = sizeof control };

    control.head = (struct cmsghdr){ .cmsg_len = CMSG_LEN(sizeof streams),
                                     .cmsg_level = SOL_SOCKET,
                                     .cmsg_type = SCM_RIGHTS };
    memcpy(control.room + CMSG_LEN(0), streams, sizeof streams);
    return sendmsg(connection, &message, MSG_NOSIGNAL) == 1 ||
           ppw_agent_fail(error, errno, "cannot pass the standard streams to the agent's server");
}

static bool await_farewell(int connection, GError **error)
{
    char words[1024];
    ssize_t size = recv(connection, words, sizeof words, MSG_WAITALL);

    if (size <= 0 || words[size - 1] != PPW_RELAY_FAREWELL)
        return ppw_protocol_fail(error, PPW_PROTOCOL_ERROR_FAILED,
                                 "the agent's server was killed; the next one saves what is on "
                                 "disk of its recordings");
    return !*words || ppw_protocol_fail(error, PPW_PROTOCOL_ERROR_FAILED, "%s", words);
}

/* The client is told in its own language why there is no server. */
static void tell_client(const GError *error)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();

    g_byte_array_append(bytes, (const uint8_t *)PPW_PROTOCOL_GREETING,
                        strlen(PPW_PROTOCOL_GREETING));
    ppw_message_encode(
        &(ppw_message){ PPW_MESSAGE_ERROR, .error = { error->code, error->message } }, bytes);
    if (write(STDOUT_FILENO, bytes->data, bytes->len) < 0)
        return;
}

bool ppw_relay(GError **error)
{
    const int input_flags = fcntl(STDIN_FILENO, F_GETFL);
    const int output_flags = fcntl(STDOUT_FILENO, F_GETFL);
    struct ppw_home home;
    GError *failure = NULL;
    int connection = ppw_home_open(&home, &failure) ? reach_server(&home, &failure) : -1;

    ppw_home_close(&home);
    if (failure) {
        tell_client(failure);
        g_propagate_error(error, failure);
        return false;
    }

    bool is_served = hand_over(connection, error) && await_farewell(connection, error);
    close(connection);
    /* The server made them non-blocking, and a shell may share them. */
    fcntl(STDIN_FILENO, F_SETFL, input_flags);
    fcntl(STDOUT_FILENO, F_SETFL, output_flags);
    return is_served;
}
