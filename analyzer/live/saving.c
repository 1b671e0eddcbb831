/* Brings a finished run to its destination, and snapshots to whoever asked. The agent is told to
 * forget a recording only once its file is here, whole and on disk. */
#include "analyzer/live/dial.h"
#include "analyzer/live/follower.h"

#include <errno.h>
#include <unistd.h>

#define SUFFIX ".ppw"

/* The `nth` name, from 1, that a run may try. */
static char *name_for(const ppw_monitor *monitor, uint32_t index, const char *program, unsigned nth)
{
    const char *file = monitor->file;

    if (file && monitor->runs->len == 1)
        return g_strdup(file);
    if (file) {
        size_t stem = strlen(file) - (g_str_has_suffix(file, SUFFIX) ? strlen(SUFFIX) : 0);

        return g_strdup_printf("%.*s-%u%s", (int)stem, file, index + 1, file + stem);
    }

    g_autofree char *name = nth > 1 ? g_strdup_printf("%s.%u" SUFFIX, program, nth)
                                    : g_strconcat(program, SUFFIX, NULL);

    return g_build_filename(monitor->folder ? monitor->folder : "", name, NULL);
}

static void close_staging(struct ppw_staging *staging)
{
    if (staging->path)
        ppw_staging_close(staging);
    *staging = (struct ppw_staging){ 0 };
}

static bool is_taken(const GError *error)
{
    return g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_EXIST);
}

static bool open_staging(const ppw_monitor *monitor, uint32_t index, const char *program,
                         struct ppw_staging *staging, GError **error)
{
    for (unsigned nth = 1;; nth++) {
        g_autofree char *path = name_for(monitor, index, program, nth);
        g_autoptr(GError) cause = NULL;

        if (ppw_staging_open(staging, path, NULL, monitor->file != NULL, &cause))
            return true;
        close_staging(staging);
        if (!is_taken(cause) || monitor->file) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
    }
}

bool ppw_check_destination(const ppw_monitor *monitor, GError **error)
{
    const char *folder = monitor->settings->log_folder;
    bool logs = monitor->settings->log_counters || monitor->settings->log_metrics;
    struct ppw_staging staging;

    if (logs && folder && *folder && access(folder, W_OK | X_OK) != 0)
        return ppw_store_fail_errno(error, folder, "written", errno);
    if (!open_staging(monitor, 0, "run", &staging, error))
        return false;
    close_staging(&staging);
    return true;
}

void ppw_saving_clear(struct ppw_follower *now)
{
    ppw_download_cancel(&now->download);
    close_staging(&now->staging);
}

/* Another run may have taken the name meanwhile. */
static bool publish(ppw_monitor *monitor, GError **error)
{
    struct ppw_follower *now = &monitor->now;
    struct ppw_staging *staging = &now->staging;
    g_autoptr(ppw_reader) reader = ppw_reader_open_as(staging->temporary, staging->path, error);

    for (unsigned nth = 1; reader && !ppw_staging_publish(staging, error); nth++) {
        if (!is_taken(*error) || monitor->file)
            return false;
        g_clear_error(error);
        g_free(staging->path);
        g_free(staging->target);
        staging->path = name_for(monitor, now->run->index, now->program, nth);
        staging->target = g_strdup(staging->path);
    }
    return reader != NULL;
}

static void conclude(ppw_monitor *monitor, const GError *cause)
{
    struct ppw_follower *now = &monitor->now;
    g_autoptr(GError) error = cause ? g_error_copy(cause) : NULL;

    if (!error && publish(monitor, &error))
        now->run->file = g_strdup(now->staging.path);
    else
        g_prefix_error(&error, "the run is not saved, and stays with the agent as recording %u: ",
                       (unsigned)now->run->recording);
    ppw_monitor_conclude(monitor, error ? PPW_RUN_FAILED : PPW_RUN_DONE, error);
}

static void downloaded(void *data, const GError *error)
{
    g_autoptr(ppw_monitor) monitor = ppw_monitor_ref(data);

    if (!ppw_is_link_loss(error))
        conclude(monitor, error);
}

static void download(ppw_monitor *monitor)
{
    struct ppw_follower *now = &monitor->now;

    if (!now->download.connection)
        now->download =
            (struct ppw_download){ monitor->connection, now->run->recording,
                                   .staging = &now->staging, .done = downloaded, .data = monitor };
    ppw_download_run(&now->download);
}

static void packed(GObject *object, GAsyncResult *result, void *data)
{
    g_autoptr(ppw_monitor) monitor = data;
    g_autoptr(GBytes) complaint = NULL;
    bool is_packed =
        g_subprocess_communicate_finish(G_SUBPROCESS(object), result, NULL, &complaint, NULL) &&
        g_subprocess_get_successful(G_SUBPROCESS(object));

    monitor->now.is_packing = false;
    if (is_packed) {
        conclude(monitor, NULL);
        return;
    }
    ppw_monitor_notify(
        monitor, "The readings cannot be packed here, so the saved run has their sums alone. %.*s",
        complaint ? (int)g_bytes_get_size(complaint) : 0,
        complaint ? (const char *)g_bytes_get_data(complaint, NULL) : "");
    download(monitor);
}

static bool pack_here(ppw_monitor *monitor)
{
    struct ppw_follower *now = &monitor->now;
    g_autofree char *pack = g_strconcat("--pack=", now->folder, NULL);
    g_autofree char *output = g_strconcat("--output=", now->staging.temporary, NULL);
    g_autoptr(GSubprocessLauncher) launcher = ppw_launcher_off_terminal(
        G_SUBPROCESS_FLAGS_STDOUT_SILENCE | G_SUBPROCESS_FLAGS_STDERR_PIPE);
    g_autoptr(GSubprocess) packer =
        fclose(g_steal_pointer(&now->journal)) == 0
            ? g_subprocess_launcher_spawn(launcher, NULL, PPW_BINDIR "/ppwrun", pack, output, NULL)
            : NULL;

    if (packer)
        g_subprocess_communicate_async(packer, NULL, NULL, packed, ppw_monitor_ref(monitor));
    return now->is_packing = packer != NULL;
}

void ppw_save_run(ppw_monitor *monitor)
{
    struct ppw_follower *now = &monitor->now;
    g_autoptr(GError) error = NULL;

    if (now->is_packing)
        return;
    if (!now->staging.path &&
        !open_staging(monitor, now->run->index, now->program, &now->staging, &error))
        conclude(monitor, error);
    else if (!now->journal || !pack_here(monitor))
        download(monitor);
}

static void take_snapshot(ppw_monitor *monitor);

static void snapshot_taken(void *data, const GError *cause)
{
    g_autoptr(ppw_monitor) monitor = ppw_monitor_ref(data);
    g_autoptr(GTask) task = g_queue_pop_head(&monitor->snapshots);
    GError *error = cause ? g_error_copy(cause) : NULL;
    ppw_reader *reader =
        error ? NULL
              : ppw_reader_open_as(monitor->snapshot_staging.path, "the running program", &error);

    close_staging(&monitor->snapshot_staging);
    if (monitor->snapshots.length)
        take_snapshot(monitor);
    if (reader)
        g_task_return_pointer(task, reader, (GDestroyNotify)ppw_reader_close);
    else
        g_task_return_error(task, error);
}

/* A file without a name, so that nothing is left however this process ends. */
static void open_nameless(struct ppw_staging *staging, GError **error)
{
    g_autofree char *name = NULL;

    if ((staging->fd = g_file_open_tmp("ppw-snapshot-XXXXXX", &name, error)) < 0)
        return;
    unlink(name);
    staging->path = g_strdup_printf("/proc/self/fd/%d", staging->fd);
}

/* One at a time, since the agent keeps only a connection's latest. */
static void take_snapshot(ppw_monitor *monitor)
{
    const struct ppw_live_run *run = monitor->now.run;
    g_autoptr(GError) error = NULL;

    if (monitor->now.has_started)
        open_nameless(&monitor->snapshot_staging, &error);
    else
        ppw_live_fail(&error, PPW_LIVE_ERROR_AGENT, "no program is running");
    if (error) {
        snapshot_taken(monitor, error);
        return;
    }
    monitor->snapshot =
        (struct ppw_download){ monitor->connection,        run->recording, true,
                               &monitor->snapshot_staging, snapshot_taken, .data = monitor };
    ppw_download_run(&monitor->snapshot);
}

void ppw_monitor_snapshot(ppw_monitor *monitor, GCancellable *cancellable,
                          GAsyncReadyCallback callback, void *data)
{
    GTask *task = g_task_new(NULL, cancellable, callback, data);

    g_task_set_task_data(task, ppw_monitor_ref(monitor), (GDestroyNotify)ppw_monitor_unref);
    g_queue_push_tail(&monitor->snapshots, task);
    if (monitor->snapshots.length == 1)
        take_snapshot(monitor);
}

struct ppw_reader *ppw_monitor_snapshot_finish(GAsyncResult *result, GError **error)
{
    return g_task_propagate_pointer(G_TASK(result), error);
}
