/* Connects, and asks the user what ssh wants to know: a password, or whether to trust a host. */
#include "analyzer/cli/monitor/monitor.h"
#include "viz/cell_text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <termios.h>
#include <unistd.h>

#define ANSWER_BYTES 1024
#define PASSWORD_TRIES 3

/* A byte at a time, so that no buffer keeps a copy. */
static bool read_line(int descriptor, char *line)
{
    size_t size = 0;
    ssize_t got;

    while ((got = read(descriptor, line + size, 1)) == 1 && line[size] != '\n' &&
           size < ANSWER_BYTES - 1)
        size++;
    line[size - (size && line[size - 1] == '\r')] = '\0';
    return got > 0 || (got == 0 && size);
}

static volatile sig_atomic_t interruption;

static void note_interruption(int number)
{
    interruption = number;
}

/* Ctrl-C takes effect only once the terminal shows what is typed again. */
static bool ask(int terminal, const GError *cause, const char *question, bool is_secret,
                char *answer)
{
    g_autoptr(GString) text = g_string_new("");
    struct sigaction before;
    struct termios usual, silent;

    if (terminal < 0 || tcgetattr(terminal, &usual) != 0)
        return false;
    silent = usual;
    silent.c_lflag &= is_secret ? ~(tcflag_t)ECHO : ~(tcflag_t)0;
    silent.c_lflag |= ECHONL;
    sigaction(SIGINT, &(struct sigaction){ .sa_handler = note_interruption }, &before);
    tcsetattr(terminal, TCSAFLUSH, &silent);
    ppw_format_text(text, cause->message);
    dprintf(terminal, "ppwprof: %s.\n%s ", text->str, question);

    bool is_answered = read_line(terminal, answer);

    tcsetattr(terminal, TCSANOW, &usual);
    sigaction(SIGINT, &before, NULL);
    if (interruption)
        raise(interruption);
    return is_answered;
}

static void add_advice(GError *error, bool has_password)
{
    g_autofree char *fingerprint = ppw_live_error_fingerprint(error);
    g_autofree char *message = error->message;

    if (fingerprint)
        error->message = g_strdup_printf("%s. If that is right, accept it with --host-key=%s",
                                         message, fingerprint);
    else if (g_error_matches(error, PPW_LIVE_ERROR, PPW_LIVE_ERROR_PASSWORD) && !has_password)
        error->message =
            g_strconcat(message, ". Give it on a terminal or with --password-fd", NULL);
    else if (g_error_matches(error, PPW_LIVE_ERROR, PPW_LIVE_ERROR_NO_AGENT))
        error->message = g_strconcat(message, " (--agent)", NULL);
    else
        message = NULL;
}

static ppw_connection *keep_trying(const job *job, int terminal, char *password, GError **error)
{
    struct ppw_credentials credentials = { job->password_fd >= 0 ? password : NULL, job->host_key };
    char answer[ANSWER_BYTES];

    for (int tries = job->password_fd >= 0 ? 0 : PASSWORD_TRIES;; g_clear_error(error)) {
        g_autoptr(GAsyncResult) result = NULL;

        ppw_connection_open(&job->settings->machine, &credentials, NULL, keep_result, &result);

        ppw_connection *connection = ppw_connection_open_finish(await_result(&result), error);
        g_autofree char *fingerprint = ppw_live_error_fingerprint(*error);

        if (connection)
            return connection;
        if (fingerprint && !credentials.host_key &&
            ask(terminal, *error, "Trust it from now on (yes/no)?", false, answer) &&
            g_ascii_strcasecmp(g_strstrip(answer), "yes") == 0) {
            credentials.host_key = g_intern_string(fingerprint);
        } else if (g_error_matches(*error, PPW_LIVE_ERROR, PPW_LIVE_ERROR_PASSWORD) &&
                   tries-- > 0 && ask(terminal, *error, "Password:", true, password)) {
            credentials.password = password;
        } else {
            add_advice(*error, credentials.password);
            return NULL;
        }
    }
}

ppw_connection *log_in(const job *job, GError **error)
{
    char password[ANSWER_BYTES];

    errno = 0;
    if (job->password_fd >= 0 && !read_line((int)job->password_fd, password)) {
        fail_data(error, "no password came from descriptor %d%s%s", (int)job->password_fd,
                  errno ? ": " : "", errno ? g_strerror(errno) : "");
        return NULL;
    }

    int terminal = isatty(STDIN_FILENO) ? open("/dev/tty", O_RDWR | O_CLOEXEC) : -1;
    ppw_connection *connection = keep_trying(job, terminal, password, error);

    explicit_bzero(password, sizeof password);
    if (terminal >= 0)
        close(terminal);
    return connection;
}
