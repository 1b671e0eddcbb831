/* A list of paths that a signal handler can empty: it takes no lock and allocates nothing. */
#include "format/store/temporaries.h"

#include <dirent.h>
#include <fcntl.h>
#include <glib.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MOST_PATHS 64 /* one more would only be left behind */

static const int endings[] = { SIGINT, SIGTERM, SIGHUP };
static _Atomic(const char *) paths[MOST_PATHS];
static _Atomic pid_t writer;
static atomic_bool is_ending;

/* NOLINTNEXTLINE(misc-no-recursion): our folders are two deep. */
static void remove_tree(int parent, const char *name)
{
    int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    _Alignas(struct dirent64) char entries[2048];

    for (ssize_t size; folder >= 0 && (size = getdents64(folder, entries, sizeof entries)) > 0;)
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *entry = (const void *)(entries + at);

            if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
                remove_tree(folder, entry->d_name);
            at += entry->d_reclen;
        }
    if (folder >= 0)
        close(folder);
    unlinkat(parent, name, folder >= 0 ? AT_REMOVEDIR : 0);
}

void ppw_temporaries_abandon(int number)
{
    pid_t child = writer;

    is_ending = true;
    if (child && kill(child, SIGKILL) == 0)
        waitpid(child, NULL, 0);
    for (size_t i = 0; i < MOST_PATHS; i++) {
        const char *path = paths[i];

        if (path)
            remove_tree(AT_FDCWD, path);
    }
    signal(number, SIG_DFL);
    raise(number);
}

void ppw_temporary_add(const char *path)
{
    struct sigaction ours = { .sa_handler = ppw_temporaries_abandon }, before;

    sigfillset(&ours.sa_mask);
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        if (sigaction(endings[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            sigaction(endings[i], &ours, NULL);
    for (size_t i = 0; i < MOST_PATHS; i++) {
        const char *none = NULL;

        if (atomic_compare_exchange_strong(&paths[i], &none, path))
            return;
    }
}

void ppw_temporary_forget(const char *path)
{
    for (size_t i = 0; path && i < MOST_PATHS; i++)
        if (paths[i] == path)
            paths[i] = NULL;
    /* The handler, on another thread, may be using the path. */
    while (is_ending)
        pause();
}

void ppw_temporary_remove(const char *path)
{
    remove_tree(AT_FDCWD, path);
    ppw_temporary_forget(path);
}

sigset_t ppw_hold_endings(void)
{
    sigset_t held, before;

    sigemptyset(&held);
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        sigaddset(&held, endings[i]);
    pthread_sigmask(SIG_BLOCK, &held, &before);
    return before;
}

void ppw_temporaries_set_writer(pid_t child)
{
    writer = child;
}
