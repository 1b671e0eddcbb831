/* Single keys from the terminal, which is put back as it was whenever the shell gets it. */
#include "analyzer/cli/monitor/monitor.h"

#include <glib-unix.h>
#include <termios.h>
#include <unistd.h>

static struct {
    key_function *function;
    void *data;
    unsigned source;
    struct termios usual, single;
} keyboard;

static bool is_in_foreground(void)
{
    return tcgetpgrp(STDIN_FILENO) == getpgrp();
}

static void set_mode(const struct termios *mode)
{
    if (is_in_foreground())
        tcsetattr(STDIN_FILENO, TCSANOW, mode);
}

static void on_job_control(int number)
{
    int saved = errno;

    set_mode(number == SIGCONT ? &keyboard.single : &keyboard.usual);
    if (number == SIGTSTP)
        raise(SIGSTOP);
    errno = saved;
}

static gboolean listen_again(void *data);

static gboolean take_key(int descriptor, GIOCondition condition, void *data)
{
    char key;

    (void)data;
    /* In the background the keys are the shell's, and reading one would stop this process. */
    if (!is_in_foreground() || read(descriptor, &key, 1) != 1) {
        keyboard.source =
            condition & (G_IO_HUP | G_IO_ERR) ? 0 : g_timeout_add(250, listen_again, NULL);
        return G_SOURCE_REMOVE;
    }
    keyboard.function(keyboard.data, key);
    return G_SOURCE_CONTINUE;
}

static gboolean listen_again(void *data)
{
    keyboard.source = g_unix_fd_add(STDIN_FILENO, G_IO_IN, take_key, data);
    return G_SOURCE_REMOVE;
}

bool keyboard_begin(key_function *function, void *data)
{
    const struct sigaction job_control = { .sa_handler = on_job_control, .sa_flags = SA_RESTART };

    /* A pager at the other end of a pipe wants the keys for itself. */
    if (!isatty(STDOUT_FILENO) || !is_in_foreground() ||
        tcgetattr(STDIN_FILENO, &keyboard.usual) != 0)
        return false;
    keyboard.function = function;
    keyboard.data = data;
    keyboard.single = keyboard.usual;
    keyboard.single.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    keyboard.single.c_cc[VMIN] = 1;
    keyboard.single.c_cc[VTIME] = 0;
    set_mode(&keyboard.single);
    sigaction(SIGTSTP, &job_control, NULL);
    sigaction(SIGCONT, &job_control, NULL);
    listen_again(NULL);
    return true;
}

void keyboard_end(void)
{
    if (!keyboard.function)
        return;
    signal(SIGTSTP, SIG_DFL);
    signal(SIGCONT, SIG_DFL);
    g_clear_handle_id(&keyboard.source, g_source_remove);
    set_mode(&keyboard.usual);
    keyboard.function = NULL;
}
