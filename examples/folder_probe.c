/* A probe for ppw-agent that follows a folder, such as a job's spool: how many files wait in it,
 * how many have arrived, and an event for each arrival.
 *
 *     cc -shared -fPIC -I PREFIX/include/ppw -o folder.so folder_probe.c
 *     ppwprof monitor --probe './folder.so path=/var/spool/jobs' -- ./server
 */
#include <ppw_probe.h>

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

struct folder {
    DIR *listing;
    int changes;
    int32_t stream, waiting_counter, arrived_counter;
    uint64_t arrived;
};

static int open_folder(struct ppw_probe_host *host)
{
    const char *path = host->option(host, "path", 0);
    struct folder *folder = path ? calloc(1, sizeof *folder) : NULL;

    if (!folder)
        return host->fail(host, "%s", path ? strerror(errno) : "give it a folder: path=FOLDER");
    host->state = folder;
    folder->changes = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    folder->listing = opendir(path);
    if (!folder->listing || inotify_add_watch(folder->changes, path, IN_CREATE | IN_MOVED_TO) < 0)
        return host->fail(host, "cannot follow %s: %s", path, strerror(errno));

    struct ppw_probe_counter waiting = { .size = sizeof waiting,
                                         .name = "files-waiting",
                                         .kind = PPW_PROBE_LEVEL };
    struct ppw_probe_counter arrived = { .size = sizeof arrived, .name = "files-arrived" };
    struct ppw_probe_stream machine = { .size = sizeof machine, .owner = PPW_PROBE_HOST };

    folder->waiting_counter = host->add_counter(host, &waiting);
    folder->arrived_counter = host->add_counter(host, &arrived);
    folder->stream = host->open_stream(host, &machine);
    return host->watch(host, folder->changes) ? host->fail(host, "cannot watch %s", path) : 0;
}

static void tell_arrival(struct ppw_probe_host *host, const char *name)
{
    struct folder *folder = host->state;
    struct ppw_probe_field fields[] = {
        { .name = "name", .type = PPW_PROBE_TEXT, .text = name },
        { .name = "number", .type = PPW_PROBE_UNSIGNED, .number = ++folder->arrived },
    };
    struct ppw_probe_event event = { .size = sizeof event,
                                     .stream = folder->stream,
                                     .name = "folder:arrival",
                                     .count = 2,
                                     .fields = fields };

    host->emit(host, &event);
}

static int drain_folder(struct ppw_probe_host *host)
{
    const struct folder *folder = host->state;
    _Alignas(struct inotify_event) char changes[4096];
    const struct inotify_event *change;

    for (ssize_t size; (size = read(folder->changes, changes, sizeof changes)) > 0;)
        for (const char *at = changes; at < changes + size; at += sizeof *change + change->len) {
            change = (const struct inotify_event *)at;
            if (change->mask & IN_Q_OVERFLOW)
                host->notice(host, "files arrived too fast, and some were missed.");
            else if (change->len)
                tell_arrival(host, change->name);
        }
    return 0;
}

/* The agent turns the running total into the rise of each interval. */
static int read_folder(struct ppw_probe_host *host, enum ppw_probe_moment moment)
{
    const struct folder *folder = host->state;
    uint64_t waiting = 0;

    (void)moment;
    drain_folder(host);
    rewinddir(folder->listing);
    for (const struct dirent *entry; (entry = readdir(folder->listing));)
        waiting += *entry->d_name != '.';

    struct ppw_probe_value values[] = {
        { .counter = folder->waiting_counter, .value = waiting },
        { .counter = folder->arrived_counter, .value = folder->arrived },
    };
    struct ppw_probe_reading reading = {
        .size = sizeof reading, .stream = folder->stream, .count = 2, .values = values
    };

    host->report(host, &reading);
    return 0;
}

static void close_folder(struct ppw_probe_host *host)
{
    struct folder *folder = host->state;

    if (!folder)
        return;
    if (folder->listing)
        closedir(folder->listing);
    close(folder->changes);
    free(folder);
}

const struct ppw_probe ppw_probe = {
    .size = sizeof ppw_probe,
    .version = PPW_PROBE_VERSION,
    .name = "folder",
    .description = "The files that wait in a folder, and those that arrive",
    .options = "path",
    .answers = "backlog",
    .open = open_folder,
    .read = read_folder,
    .drain = drain_folder,
    .close = close_folder,
};
