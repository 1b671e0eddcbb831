/* Runs the transport, answers its questions, steps over login noise, and names what went wrong. */
#include "analyzer/live/dial.h"

#include "analyzer/live/adb.h"
#include "analyzer/live/ssh.h"
#include "format/protocol/codec.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#define COMPLAINT_BYTES 8192
#define EXIT_SECONDS 10
#define SSH_FAILED 255
#define CANNOT_EXECUTE 126
#define NOT_FOUND 127

char *ppw_find_in_lines(const char *text, const char *pattern)
{
    g_autoptr(GRegex) regex =
        g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW | G_REGEX_NEWLINE_ANYCRLF, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

bool ppw_channel_hear_complaints(ppw_channel *channel)
{
    char bytes[COMPLAINT_BYTES];
    ssize_t size = channel->complaints < 0 ? 0 : read(channel->complaints, bytes, sizeof bytes);

    if (size > 0) {
        for (ssize_t i = 0; i < size; i++)
            g_string_append_c(channel->complained, bytes[i] ? bytes[i] : ' ');
        if (channel->complained->len > COMPLAINT_BYTES)
            g_string_erase(channel->complained, 0, channel->complained->len - COMPLAINT_BYTES);
    } else if (channel->complaints >= 0 && (size == 0 || (errno != EAGAIN && errno != EINTR))) {
        close(channel->complaints);
        channel->complaints = -1;
    }
    return size > 0;
}

char *ppw_channel_last_complaint(const ppw_channel *channel)
{
    g_autofree char *all = g_strchomp(g_strdup(channel->complained->str));
    const char *line = strrchr(all, '\n');

    return g_utf8_make_valid(line ? line + 1 : all, -1);
}

void ppw_channel_free(ppw_channel *channel)
{
    if (!channel)
        return;
    if (channel->stream >= 0)
        close(channel->stream);
    if (channel->complaints >= 0)
        close(channel->complaints);
    g_clear_object(&channel->process);
    g_byte_array_unref(channel->received);
    g_string_free(channel->complained, true);
    g_free(channel);
}

static const char *agent_of(const struct ppw_address *machine)
{
    return machine->agent                              ? machine->agent
           : machine->transport == PPW_TRANSPORT_LOCAL ? PPW_BINDIR "/ppw-agent"
                                                       : "ppw-agent";
}

/* A leading ~/ is the only thing that is left for a shell to expand. */
static char *agent_command(const struct ppw_address *machine)
{
    const char *path = agent_of(machine);
    bool is_at_home = g_str_has_prefix(path, "~/");

    if (machine->transport == PPW_TRANSPORT_LOCAL)
        return g_build_filename(is_at_home ? g_get_home_dir() : "", path + (is_at_home ? 2 : 0),
                                NULL);

    g_autofree char *quoted = g_shell_quote(path + (is_at_home ? 2 : 0));

    return g_strconcat(is_at_home ? "~/" : "", quoted, NULL);
}

static void leave_terminal(void *data)
{
    (void)data;
    setsid();
}

GSubprocessLauncher *ppw_launcher_off_terminal(GSubprocessFlags flags)
{
    GSubprocessLauncher *launcher = g_subprocess_launcher_new(flags);

    g_subprocess_launcher_set_child_setup(launcher, leave_terminal, NULL, NULL);
    return launcher;
}

static bool spawn(ppw_channel *channel, const struct ppw_address *machine,
                  GSubprocessLauncher *launcher, char **words, GError **error)
{
    g_autoptr(GError) cause = NULL;
    int stream[2], complaints[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, stream) == 0) {
        channel->stream = stream[0];
        g_subprocess_launcher_take_stdin_fd(launcher, stream[1]);
        g_subprocess_launcher_take_stdout_fd(launcher, fcntl(stream[1], F_DUPFD_CLOEXEC, 3));
    }
    if (channel->stream < 0 || pipe2(complaints, O_CLOEXEC) != 0)
        return ppw_live_fail(error, PPW_LIVE_ERROR_LOST, "no connection can be made: %s",
                             g_strerror(errno));
    channel->complaints = complaints[0];
    fcntl(channel->complaints, F_SETFL, O_NONBLOCK);
    g_subprocess_launcher_take_stderr_fd(launcher, complaints[1]);
    channel->process = g_subprocess_launcher_spawnv(launcher, (const char *const *)words, &cause);
    g_subprocess_launcher_close(launcher);
    if (channel->process)
        return true;
    if (machine->transport == PPW_TRANSPORT_LOCAL)
        return ppw_live_fail(error, PPW_LIVE_ERROR_NO_AGENT, "the agent %s cannot be run: %s",
                             words[0], cause->message);
    return ppw_live_fail(error, PPW_LIVE_ERROR_NO_TOOL, "%s cannot be run here: %s", words[0],
                         cause->message);
}

/* It has closed its output. If it is not ending by itself, it is of no more use. */
static void await_exit(ppw_channel *channel)
{
    int64_t deadline_us = g_get_monotonic_time() + EXIT_SECONDS * G_USEC_PER_SEC;

    while (g_subprocess_get_identifier(channel->process) && g_get_monotonic_time() < deadline_us)
        if (!ppw_channel_hear_complaints(channel))
            g_usleep(G_USEC_PER_SEC / 200);
    g_subprocess_force_exit(channel->process);
    g_subprocess_wait(channel->process, NULL, NULL);
    while (ppw_channel_hear_complaints(channel) && g_get_monotonic_time() < deadline_us)
        continue;
}

static void explain_end(ppw_channel *channel, const ppw_ssh *ssh, GError **error)
{
    const struct ppw_address *machine = ssh->machine;
    g_autoptr(GError) cause = NULL;

    await_exit(channel);

    int status = g_subprocess_get_if_exited(channel->process)
                     ? g_subprocess_get_exit_status(channel->process)
                     : -1;
    g_autofree char *name = ppw_address_name(machine);
    g_autofree char *last = ppw_channel_last_complaint(channel);

    if (machine->transport != PPW_TRANSPORT_LOCAL &&
        (status == NOT_FOUND || status == CANNOT_EXECUTE || strstr(last, "Command not found")))
        ppw_live_fail(&cause, PPW_LIVE_ERROR_NO_AGENT,
                      "the agent %s cannot be run on %s (%s). Install PPW there, or give the "
                      "agent's path",
                      agent_of(machine), name, last);
    else if (machine->transport == PPW_TRANSPORT_SSH && status == SSH_FAILED)
        ppw_ssh_explain(ssh, channel->complained->str, &cause);
    else if (machine->transport == PPW_TRANSPORT_ADB)
        ppw_adb_explain(channel->complained->str, &cause);
    if (!cause)
        ppw_live_fail(&cause, PPW_LIVE_ERROR_LOST,
                      "the connection to %s ended before the agent %s answered%s%s", name,
                      agent_of(machine), *last ? ": " : "", last);
    g_propagate_error(error, g_steal_pointer(&cause));
}

/* Leaves the greeting first, once its whole line is there. */
static bool find_greeting(GByteArray *received)
{
    const uint8_t *start = memmem(received->data, received->len, PPW_PROTOCOL_GREETING_START,
                                  strlen(PPW_PROTOCOL_GREETING_START));

    if (!start || !memchr(start, '\n', received->data + received->len - start))
        return false;
    g_byte_array_remove_range(received, 0, start - received->data);
    return true;
}

static bool await_greeting(ppw_channel *channel, ppw_ssh *ssh, int cancelled, GError **error)
{
    int64_t deadline_us = g_get_monotonic_time() + PPW_DIAL_SECONDS * G_USEC_PER_SEC;
    g_autofree char *name = ppw_address_name(ssh->machine);
    uint8_t bytes[65536];

    while (!channel->received->len || !find_greeting(channel->received)) {
        GPollFD watched[] = { { channel->stream, G_IO_IN, 0 },
                              { channel->complaints, G_IO_IN, 0 },
                              { ssh->listener ? g_socket_get_fd(ssh->listener) : -1, G_IO_IN, 0 },
                              { cancelled, G_IO_IN, 0 } };
        int64_t left_ms = (deadline_us - g_get_monotonic_time()) / 1000;

        if (left_ms <= 0)
            return ppw_live_fail(error, PPW_LIVE_ERROR_UNREACHABLE,
                                 "the agent on %s did not answer in %d seconds", name,
                                 PPW_DIAL_SECONDS);
        if (channel->received->len > PPW_MAX_LOGIN_NOISE)
            return ppw_live_fail(error, PPW_LIVE_ERROR_PROTOCOL,
                                 "%s on %s prints much, and none of it is an agent's greeting",
                                 agent_of(ssh->machine), name);
        g_poll(watched, G_N_ELEMENTS(watched), (int)left_ms);
        if (watched[3].revents) {
            g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_CANCELLED, "cancelled");
            return false;
        }
        if (watched[2].revents && !ppw_ssh_answer(ssh, error))
            return false;
        if (watched[1].revents)
            ppw_channel_hear_complaints(channel);
        if (!watched[0].revents)
            continue;

        ssize_t size = read(channel->stream, bytes, sizeof bytes);

        if (size <= 0) {
            explain_end(channel, ssh, error);
            return false;
        }
        g_byte_array_append(channel->received, bytes, size);
    }
    return true;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
ppw_channel *ppw_dial(const struct ppw_address *machine, const struct ppw_credentials *credentials,
                      GCancellable *cancellable, GError **error)
{
    g_autoptr(GSubprocessLauncher) launcher = ppw_launcher_off_terminal(G_SUBPROCESS_FLAGS_NONE);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_auto(ppw_ssh) ssh = { .machine = machine, .credentials = credentials };
    g_autoptr(ppw_channel) channel = g_new(ppw_channel, 1);
    g_autofree char *agent = agent_command(machine);

    *channel = (ppw_channel){ NULL, -1, -1, g_byte_array_new(), g_string_new("") };
    if (!ppw_address_check(machine, error) ||
        (machine->transport == PPW_TRANSPORT_SSH &&
         !ppw_ssh_prepare(&ssh, builder, launcher, error)) ||
        (machine->transport == PPW_TRANSPORT_ADB &&
         !ppw_adb_prepare(machine, builder, launcher, cancellable, error)))
        return NULL;
    g_strv_builder_add(builder, agent);

    g_auto(GStrv) words = g_strv_builder_end(builder);

    if (!spawn(channel, machine, launcher, words, error))
        return NULL;

    bool greeted = await_greeting(channel, &ssh, g_cancellable_get_fd(cancellable), error);

    g_cancellable_release_fd(cancellable);
    if (greeted)
        return g_steal_pointer(&channel);
    g_subprocess_force_exit(channel->process);
    g_subprocess_wait(channel->process, NULL, NULL);
    return NULL;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
