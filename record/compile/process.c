/* Builds argument lists and runs them. */
#include "record/compile/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static bool echoing;

GPtrArray *words_new(const GPtrArray *first)
{
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);

    if (first)
        words_add_all(words, first);
    return words;
}

void words_add(GPtrArray *words, ...)
{
    va_list more;

    va_start(more, words);
    for (const char *word; (word = va_arg(more, const char *));)
        g_ptr_array_add(words, g_strdup(word));
    va_end(more);
}

void words_add_all(GPtrArray *words, const GPtrArray *more)
{
    for (guint i = 0; i < more->len; i++)
        g_ptr_array_add(words, g_strdup(more->pdata[i]));
}

char *words_join(const GPtrArray *words)
{
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_=+,./:@%";
    GString *line = g_string_new(NULL);

    for (guint i = 0; i < words->len; i++) {
        const char *word = words->pdata[i];
        g_autofree char *quoted = *word && !word[strspn(word, plain)] ? NULL : g_shell_quote(word);

        g_string_append_printf(line, "%s%s", i ? " " : "", quoted ? quoted : word);
    }
    return g_string_free(line, FALSE);
}

void process_echo_commands(void)
{
    echoing = true;
}

void process_echo(const GPtrArray *words)
{
    g_autofree char *line = words_join(words);

    fprintf(stderr, "+ %s\n", line);
}

/* Returns a list that ends in NULL, and borrows the strings. */
static GPtrArray *announce(GPtrArray *words)
{
    GPtrArray *argv = g_ptr_array_new();

    if (echoing)
        process_echo(words);
    g_ptr_array_extend(argv, words, NULL, NULL);
    g_ptr_array_add(argv, NULL);
    return argv;
}

static void set_errno_error(GError **error, const char *action, const char *object)
{
    int cause = errno;

    g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(cause), "cannot %s %s: %s", action,
                object, g_strerror(cause));
}

void process_replace(GPtrArray *words, GError **error)
{
    g_autoptr(GPtrArray) argv = announce(words);

    execvp(argv->pdata[0], (char **)argv->pdata);
    set_errno_error(error, "run", argv->pdata[0]);
}

/* A file in memory, unlike a pipe, needs nobody to feed or drain it. */
static int memory_file(GBytes *contents)
{
    int file = memfd_create("ppwcc", MFD_CLOEXEC);
    gsize size = 0;
    const void *data = contents ? g_bytes_get_data(contents, &size) : NULL;

    if (file >= 0 && size && pwrite(file, data, size, 0) != (ssize_t)size) {
        close(file);
        return -1;
    }
    return file;
}

/* Whoever stops the wrapper means to stop the compiler. */
static void end_with_parent(G_GNUC_UNUSED void *data)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

static bool spawn(GPtrArray *words, char **environment, GSpawnFlags flags, GBytes *input, int out,
                  int err, GPid *child, GError **error)
{
    g_autoptr(GPtrArray) argv = announce(words);
    int in = input ? memory_file(input) : -1;

    if (input && in < 0) {
        set_errno_error(error, "keep", "standard input");
        return false;
    }

    signal(SIGCHLD, SIG_DFL); /* ignored, it would discard the exit status */
    /* make's job server and process substitutions are open descriptors. */
    flags |= G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_LEAVE_DESCRIPTORS_OPEN;
    bool started = g_spawn_async_with_fds(NULL, (char **)argv->pdata, environment, flags,
                                          end_with_parent, NULL, child, in, out, err, error);
    if (input)
        close(in);
    return started;
}

bool process_start(GPtrArray *words, GBytes *input, GPid *child, GError **error)
{
    return spawn(words, NULL, input ? 0 : G_SPAWN_CHILD_INHERITS_STDIN, input, -1, -1, child,
                 error);
}

int process_wait(GPid child)
{
    int status = W_EXITCODE(1, 0);

    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        ;
    return status;
}

static char **quiet_environment(void)
{
    char **environment = g_get_environ();

    environment = g_environ_setenv(environment, "LC_ALL", "C", TRUE);
    environment = g_environ_setenv(environment, "CCACHE_DISABLE", "1", TRUE);
    environment = g_environ_unsetenv(environment, "DEPENDENCIES_OUTPUT");
    return g_environ_unsetenv(environment, "SUNPRO_DEPENDENCIES");
}

GBytes *process_capture(GPtrArray *words, GBytes *input, enum process_stream stream)
{
    g_auto(GStrv) environment = quiet_environment();
    g_autoptr(GMappedFile) written = NULL;
    bool out = stream == PROCESS_STDOUT;
    int file = memory_file(NULL);
    GPid child;

    if (file < 0)
        return NULL;
    if (spawn(words, environment, out ? G_SPAWN_STDERR_TO_DEV_NULL : G_SPAWN_STDOUT_TO_DEV_NULL,
              input, out ? file : -1, out ? -1 : file, &child, NULL) &&
        process_wait(child) == 0)
        written = g_mapped_file_new_from_fd(file, FALSE, NULL);
    close(file);
    return written ? g_mapped_file_get_bytes(written) : NULL;
}

char *process_capture_text(GPtrArray *words, enum process_stream stream)
{
    g_autoptr(GBytes) written = process_capture(words, NULL, stream);

    if (!written)
        return NULL;

    gsize size;
    const char *text = g_bytes_get_data(written, &size);
    return size ? g_strndup(text, size) : g_strdup("");
}
