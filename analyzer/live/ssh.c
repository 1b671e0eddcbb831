/* A password reaches ssh through a socket and its askpass program, and nowhere else. */
#include "analyzer/live/ssh.h"

#include "analyzer/live/dial.h"

#include <errno.h>
#include <gio/gunixsocketaddress.h>
#include <unistd.h>

#define ASKPASS PPW_PKGLIBDIR "/ppw-askpass"
#define FINGERPRINT "(SHA256:[A-Za-z0-9+/]+|MD5(?::[0-9a-f]{2})+)"
#define ASKPASS_SECONDS 10

/* These come before the user's configuration, so that it cannot switch off the check of host keys,
 * put a terminal in the way, or hide the cause of a failure. */
static const char *const options[] = {
    "StrictHostKeyChecking=ask",
    "BatchMode=no",
    "NumberOfPasswordPrompts=1",
    "RequestTTY=no",
    "RemoteCommand=none",
    "EscapeChar=none",
    "ForwardX11=no",
    "ClearAllForwardings=yes",
    "ControlMaster=no",
    "PermitLocalCommand=no",
    "LogLevel=INFO",
    "ConnectTimeout=20",
    "ServerAliveInterval=10",
    "ServerAliveCountMax=3",
};

char *ppw_live_error_fingerprint(const GError *error)
{
    return g_error_matches(error, PPW_LIVE_ERROR, PPW_LIVE_ERROR_NEW_HOST_KEY)
               ? ppw_find_in_lines(error->message, FINGERPRINT)
               : NULL;
}

/* As the value of an option, since ssh reads a percent sign after -i in two ways. */
static bool add_key(GStrvBuilder *words, const char *key, GError **error)
{
    g_autofree char *path = g_str_has_prefix(key, "~/")
                                ? g_build_filename(g_get_home_dir(), key + 2, NULL)
                                : g_canonicalize_filename(key, NULL);
    g_autoptr(GString) option = g_string_new(path);

    if (access(path, R_OK) != 0)
        return ppw_live_fail(error, PPW_LIVE_ERROR_KEY, "the key %s cannot be read: %s", key,
                             g_strerror(errno));
    g_string_replace(option, "\\", "\\\\", 0);
    g_string_replace(option, "\"", "\\\"", 0);
    g_string_replace(option, "%", "%%", 0);
    g_string_append_c(g_string_prepend(option, "-oIdentityFile=\""), '"');
    g_strv_builder_add(words, option->str);
    g_strv_builder_add(words, "-oIdentitiesOnly=yes");
    return true;
}

static bool listen_for_questions(ppw_ssh *ssh, GSubprocessLauncher *launcher, GError **error)
{
    g_autofree char *name = g_uuid_string_random();
    g_autoptr(GSocketAddress) address =
        g_unix_socket_address_new_with_type(name, -1, G_UNIX_SOCKET_ADDRESS_ABSTRACT);

    g_subprocess_launcher_setenv(launcher, PPW_ENV_ASKPASS, name, true);
    g_subprocess_launcher_setenv(launcher, "SSH_ASKPASS", ASKPASS, true);
    g_subprocess_launcher_setenv(launcher, "SSH_ASKPASS_REQUIRE", "force", true);
    /* Before OpenSSH 8.4, only a display and the lack of a terminal make it ask so. */
    g_subprocess_launcher_setenv(launcher, "DISPLAY", "none", false);
    ssh->listener = g_socket_new(G_SOCKET_FAMILY_UNIX, G_SOCKET_TYPE_SEQPACKET, 0, error);
    return ssh->listener && g_socket_bind(ssh->listener, address, false, error) &&
           g_socket_listen(ssh->listener, error);
}

static void add_option(GStrvBuilder *words, const char *letter, const char *value)
{
    if (!value)
        return;
    g_strv_builder_add(words, letter);
    g_strv_builder_add(words, value);
}

bool ppw_ssh_prepare(ppw_ssh *ssh, GStrvBuilder *words, GSubprocessLauncher *launcher,
                     GError **error)
{
    const struct ppw_address *machine = ssh->machine;
    g_autofree char *port = machine->port ? g_strdup_printf("%u", machine->port) : NULL;

    g_strv_builder_add(words, "ssh");
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        add_option(words, "-o", options[i]);
    add_option(words, "-F", machine->ssh_config);
    add_option(words, "-p", port);
    add_option(words, "-l", machine->user);
    if (machine->key && !add_key(words, machine->key, error))
        return false;
    add_option(words, "--", machine->host);
    return listen_for_questions(ssh, launcher, error);
}

static const char *answer_host_key(ppw_ssh *ssh, const char *question, GError **error)
{
    g_autofree char *fingerprint = ppw_find_in_lines(question, "fingerprint is:? " FINGERPRINT);
    g_autofree char *host = ppw_find_in_lines(question, "host '([^' ]*)");

    if (fingerprint && !g_strcmp0(fingerprint, ssh->credentials->host_key))
        return "yes";
    ppw_live_fail(error, PPW_LIVE_ERROR_NEW_HOST_KEY,
                  "the host key of %s is not known%s. Its fingerprint is %s",
                  host ? host : ssh->machine->host,
                  ssh->credentials->host_key ? ", and is not the one that was accepted" : "",
                  fingerprint ? fingerprint : "not shown");
    return NULL;
}

static const char *answer_passphrase(ppw_ssh *ssh, const char *question, GError **error)
{
    g_autofree char *key = ppw_find_in_lines(question, "key '(.*)'");

    if (!ssh->credentials->password) {
        ppw_live_fail(error, PPW_LIVE_ERROR_PASSWORD, "the key %s needs its passphrase",
                      key ? key : "");
        return NULL;
    }
    g_free(ssh->unlocked_key);
    ssh->unlocked_key = g_strdup(key ? key : "");
    return ssh->credentials->password;
}

static void fail_login(const ppw_ssh *ssh, GError **error)
{
    const struct ppw_address *machine = ssh->machine;

    if (ssh->sent_password)
        ppw_live_fail(error, PPW_LIVE_ERROR_PASSWORD, "%s refused the password", machine->host);
    else if (ssh->unlocked_key)
        ppw_live_fail(error, PPW_LIVE_ERROR_PASSWORD,
                      "the passphrase of the key %s is wrong, or %s refused that key",
                      ssh->unlocked_key, machine->host);
    else if (machine->key)
        ppw_live_fail(error, PPW_LIVE_ERROR_KEY, "%s refused the key %s", machine->host,
                      machine->key);
    else
        ppw_live_fail(error, PPW_LIVE_ERROR_KEY,
                      "%s takes no password, and refused the keys that ssh has", machine->host);
}

/* What was meant for a key never goes to the server. */
static const char *answer_password(ppw_ssh *ssh, GError **error)
{
    const char *answer = NULL;

    if (ssh->sent_password || ssh->unlocked_key ||
        (ssh->machine->key && !ssh->credentials->password))
        fail_login(ssh, error);
    else if (!ssh->credentials->password)
        ppw_live_fail(error, PPW_LIVE_ERROR_PASSWORD, "%s asks for a password", ssh->machine->host);
    else
        answer = ssh->credentials->password;
    ssh->sent_password |= answer != NULL;
    return answer;
}

static const char *choose_answer(ppw_ssh *ssh, const char *question, GError **error)
{
    if (g_str_has_prefix(question, "The authenticity of host"))
        return answer_host_key(ssh, question, error);
    if (g_str_has_prefix(question, "Enter passphrase for key") ||
        g_str_has_prefix(question, "Enter PIN for"))
        return answer_passphrase(ssh, question, error);
    if (!strstr(question, "(yes/no"))
        return answer_password(ssh, error);
    return "no";
}

bool ppw_ssh_answer(ppw_ssh *ssh, GError **error)
{
    g_autoptr(GSocket) asker = g_socket_accept(ssh->listener, NULL, NULL);
    g_autoptr(GCredentials) who = asker ? g_socket_get_credentials(asker, NULL) : NULL;
    char question[4096] = "";

    if (!who || g_credentials_get_unix_user(who, NULL) != geteuid())
        return true;
    g_socket_set_timeout(asker, ASKPASS_SECONDS);
    if (g_socket_receive(asker, question, sizeof question - 1, NULL, NULL) <= 0)
        return true;

    const char *answer = choose_answer(ssh, question, error);

    /* Its NUL too, so that an empty answer is not the end of the stream. */
    if (answer)
        g_socket_send(asker, answer, strlen(answer) + 1, NULL, NULL);
    else
        ssh->unanswered = g_steal_pointer(&asker);
    return answer != NULL;
}

void ppw_ssh_explain(const ppw_ssh *ssh, const char *complaints, GError **error)
{
    const char *host = ssh->machine->host;
    g_autofree char *unresolved = ppw_find_in_lines(complaints, "^ssh: Could not resolve .*: (.*)");
    g_autofree char *unreached = ppw_find_in_lines(complaints, "^ssh: connect to host (.*)");
    g_autofree char *offending = ppw_find_in_lines(complaints, "^Offending .*key in (.*):\\d+");
    g_autofree char *known_as = ppw_find_in_lines(complaints, "Host key for (\\S+) has changed");
    g_autofree char *bad_key = ppw_find_in_lines(complaints, "^Load key (.*)");
    g_autofree char *denied = ppw_find_in_lines(complaints, "(: Permission denied \\()");

    if (unresolved) {
        ppw_live_fail(error, PPW_LIVE_ERROR_UNKNOWN_HOST, "the host %s is unknown: %s", host,
                      unresolved);
    } else if (unreached) {
        ppw_live_fail(error, PPW_LIVE_ERROR_UNREACHABLE, "cannot connect to %s", unreached);
    } else if (offending && known_as) {
        g_autofree char *file = g_shell_quote(offending), *name = g_shell_quote(known_as);

        ppw_live_fail(error, PPW_LIVE_ERROR_CHANGED_HOST_KEY,
                      "the host key of %s has changed, so this may be another machine. If the "
                      "change is expected, forget the old key with: ssh-keygen -f %s -R %s",
                      host, file, name);
    } else if (denied && bad_key && !ssh->sent_password && !ssh->unlocked_key) {
        ppw_live_fail(error, PPW_LIVE_ERROR_KEY, "ssh cannot use the key %s", bad_key);
    } else if (denied) {
        fail_login(ssh, error);
    }
}

void ppw_ssh_clear(ppw_ssh *ssh)
{
    g_clear_object(&ssh->listener);
    g_clear_object(&ssh->unanswered);
    g_free(ssh->unlocked_key);
}
