/* Makes, shares, inspects and removes spool folders. */
#include "record/launch/spool_folder.h"

#include "format/wire/settings.h"
#include "record/launch/disks.h"
#include "record/launch/far_folders.h"
#include "record/launch/report.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define RUNNING "running"
#define LAUNCHER "launcher-"
#define POLL_US 5000
#define FILES_A_THREAD 16
#define REMOVING_THREADS 32

/* Rewritten in place, so that a full disk at worst leaves the one before. */
struct heartbeat {
    struct ppw_clock_mark mark;
    int64_t status;
};

static void close_descriptor(int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

static void release_files(ppw_spool_folder *folder)
{
    close_descriptor(&folder->heartbeat);
    close_descriptor(&folder->running_lock);
    close_descriptor(&folder->manifest_lock);
}

void ppw_spool_folder_close(ppw_spool_folder *folder)
{
    if (!folder)
        return;
    release_files(folder);
    close_descriptor(&folder->directory);
    ppw_manifest_free(folder->manifest);
    g_clear_pointer(&folder->readers.ranks, g_array_unref);
    g_strfreev(folder->readers.spools);
    g_bytes_unref(folder->readers.clock);
    g_free(folder->path);
    g_free(folder);
}

ppw_spool_folder *ppw_spool_folder_stand_in(const char *path, ppw_manifest *manifest)
{
    ppw_spool_folder *folder = g_new(ppw_spool_folder, 1);

    *folder = (ppw_spool_folder){ .path = g_strdup(path),
                                  .manifest = manifest,
                                  .directory = -1,
                                  .manifest_lock = -1,
                                  .running_lock = -1,
                                  .heartbeat = -1 };
    return folder;
}

static int open_inside(const ppw_spool_folder *folder, const char *name, int flags)
{
    return openat(folder->directory, name, flags | O_CLOEXEC | O_NOFOLLOW, 0600);
}

GPtrArray *ppw_spool_folders_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)ppw_spool_folder_close);
}

const char *ppw_spool_folder_name(const ppw_spool_folder *folder)
{
    return strrchr(folder->path, '/') + 1 + strlen(PPW_SPOOL_FOLDER_PREFIX);
}

static void write_inside(const ppw_spool_folder *folder, const char *name, const void *bytes,
                         size_t size)
{
    int file = open_inside(folder, name, O_WRONLY | O_CREAT | O_TRUNC);

    if (file >= 0 && write(file, bytes, size) != (ssize_t)size)
        unlinkat(folder->directory, name, 0);
    close_descriptor(&file);
}

void ppw_spool_folder_note(const ppw_spool_folder *folder, const char *name, const char *text)
{
    if (folder->far.helper)
        ppw_far_folder_call(folder,
                            (struct ppw_folder_call){ PPW_FOLDER_NOTE, name, .text = text });
    else
        write_inside(folder, name, text, strlen(text));
}

char *ppw_spool_folder_read(const ppw_spool_folder *folder, const char *name)
{
    if (folder->far.helper)
        return ppw_far_folder_call(folder,
                                   (struct ppw_folder_call){ PPW_FOLDER_READ, .name = name })
            .text;

    g_autofree char *path = g_build_filename(folder->path, name, NULL);
    char *text = NULL;

    g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

bool ppw_spool_folder_has(const ppw_spool_folder *folder, const char *name)
{
    if (folder->far.helper)
        return ppw_far_folder_call(folder, (struct ppw_folder_call){ PPW_FOLDER_HAS, .name = name })
            .flag;
    return faccessat(folder->directory, name, F_OK, 0) == 0;
}

void ppw_spool_folder_extend_life(const ppw_spool_folder *folder)
{
    struct heartbeat beat = { ppw_clock_mark_now(), 0 };

    write_inside(folder, PPW_FILE_OUTLIVED, &beat, sizeof beat);
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
ppw_spool_folder *ppw_spool_folder_open(const char *path, GError **error)
{
    g_autoptr(ppw_spool_folder) folder = g_new(ppw_spool_folder, 1);
    g_autofree char *manifest = g_build_filename(path, PPW_FILE_MANIFEST, NULL);

    *folder = (ppw_spool_folder){
        .path = realpath(path, NULL),
        .directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC),
        .is_on_network = ppw_is_on_network(path),
        .manifest_lock = -1,
        .running_lock = -1,
        .heartbeat = -1,
    };
    if (!folder->path || folder->directory < 0 ||
        (folder->manifest_lock = open_inside(folder, PPW_FILE_MANIFEST, O_RDWR)) < 0) {
        ppw_refuse_errno(error, "%s is no usable spool folder", path);
        return NULL;
    }
    folder->manifest = ppw_manifest_load(manifest, error);
    return folder->manifest ? g_steal_pointer(&folder) : NULL;
}

/* Takes paths from the queue until it is empty. */
static void *remove_files(void *queue)
{
    for (char *path; (path = g_async_queue_try_pop(queue)); g_free(path))
        unlink(path);
    return NULL;
}

/* Each removal may wait milliseconds for a disk or server, and a job has thousands of spools. */
void ppw_remove_flat_folder(const char *path)
{
    g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);
    g_autoptr(GAsyncQueue) queue = g_async_queue_new();
    GThread *helpers[REMOVING_THREADS];
    int count = 0;

    for (const char *name; entries && (name = g_dir_read_name(entries));)
        g_async_queue_push(queue, g_build_filename(path, name, NULL));
    while (count < MIN(g_async_queue_length(queue) / FILES_A_THREAD, REMOVING_THREADS) &&
           (helpers[count] = g_thread_try_new("remove", remove_files, queue, NULL)))
        count++;
    remove_files(queue);
    while (count)
        g_thread_join(helpers[--count]);
    rmdir(path);
}

/* The manifest goes first, so that an interrupted removal leaves nothing that looks like a run. */
void ppw_spool_folder_remove(ppw_spool_folder *folder)
{
    if (folder->far.helper) {
        ppw_far_folder_call(folder, (struct ppw_folder_call){ .errand = PPW_FOLDER_REMOVE });
        return;
    }
    if (folder->manifest->link && g_file_test(folder->manifest->link, G_FILE_TEST_IS_SYMLINK))
        unlink(folder->manifest->link);
    unlinkat(folder->directory, PPW_FILE_MANIFEST, 0);
    release_files(folder); /* NFS keeps a stand-in for each open file */
    ppw_remove_flat_folder(folder->path);
}

static bool write_heartbeat(const ppw_spool_folder *folder, int status)
{
    struct heartbeat beat = { ppw_clock_mark_now(), status };

    return pwrite(folder->heartbeat, &beat, sizeof beat, 0) == sizeof beat;
}

void ppw_spool_folder_beat(const ppw_spool_folder *folder, int status)
{
    write_heartbeat(folder, status);
}

/* Or delivered, after which a later round may have taken its name. */
static bool is_removed(const ppw_spool_folder *folder)
{
    struct stat opened, named;

    return !ppw_spool_folder_has(folder, PPW_FILE_MANIFEST) ||
           fstat(folder->directory, &opened) != 0 || stat(folder->path, &named) != 0 ||
           opened.st_ino != named.st_ino;
}

/* G_FILE_ERROR_EXIST says that this rank has been there, and _NOENT that the folder is gone. */
static ppw_spool_folder *join(const char *path, uint32_t rank, GError **error)
{
    g_autoptr(ppw_spool_folder) folder = ppw_spool_folder_open(path, error);
    g_autofree char *name = g_strdup_printf(LAUNCHER "%u", rank);
    struct stat owner;

    if (!folder)
        return NULL;
    if (fstat(folder->directory, &owner) != 0 || (owner.st_uid != geteuid() && geteuid() != 0)) {
        ppw_refuse(error, "%s belongs to another user", path);
        return NULL;
    }
    if ((folder->running_lock = open_inside(folder, RUNNING, O_RDWR | O_CREAT)) < 0 ||
        flock(folder->manifest_lock, LOCK_SH) != 0 || flock(folder->running_lock, LOCK_SH) != 0) {
        ppw_refuse_errno(error, "cannot lock %s (--spool-dir chooses another place)", path);
        return NULL;
    }
    errno = ENOENT;
    if (is_removed(folder) ||
        (folder->heartbeat = open_inside(folder, name, O_WRONLY | O_CREAT | O_EXCL)) < 0 ||
        !write_heartbeat(folder, PPW_STATUS_UNKNOWN)) {
        ppw_refuse_errno(error, "cannot write in %s", path);
        return NULL;
    }
    return g_steal_pointer(&folder);
}

/* A folder away from the output gets a link beside it, through which --recover finds it. */
static char *link_for(const char *path, const char *output)
{
    g_autofree char *beside = g_path_get_dirname(output), *parent = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);

    return g_str_equal(beside, parent) ? NULL : g_build_filename(beside, name, NULL);
}

/* A shared folder is filled under a private name and then renamed to `shared`, so that other ranks
 * see it whole. G_FILE_ERROR_EXIST says that one of them was quicker. */
static ppw_spool_folder *create(const char *parent, const char *shared, uint32_t rank,
                                ppw_manifest manifest, GError **error)
{
    g_autofree char *draft = g_build_filename(parent, PPW_SPOOL_FOLDER_PREFIX "XXXXXX", NULL);

    if (!g_mkdtemp(draft)) {
        ppw_refuse_errno(error, "cannot write in %s", parent);
        return NULL;
    }

    g_autofree char *manifest_path = g_build_filename(draft, PPW_FILE_MANIFEST, NULL);
    g_autofree char *link =
        manifest.is_part ? NULL : link_for(shared ? shared : draft, manifest.output);
    manifest.link = link;

    g_autoptr(ppw_spool_folder) folder =
        ppw_manifest_save(&manifest, manifest_path, error) ? join(draft, rank, error) : NULL;
    if (folder && shared && rename(draft, shared) != 0) {
        errno = errno == ENOTEMPTY ? EEXIST : errno;
        ppw_refuse_errno(error, "cannot make %s", shared);
        g_clear_pointer(&folder, ppw_spool_folder_close);
    }
    if (!folder) {
        ppw_remove_flat_folder(draft);
        return NULL;
    }
    if (shared) {
        g_free(folder->path);
        folder->path = g_strdup(shared);
    }
    if (link && symlink(folder->path, link) != 0)
        ppw_say("cannot link to %s beside the output; --recover will need that path", folder->path);
    folder->created = true;
    return g_steal_pointer(&folder);
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

static char *round_path(const char *parent, const struct ppw_job *job, int round)
{
    return g_strdup_printf("%s/" PPW_SPOOL_FOLDER_PREFIX "%s-%d", parent, job->id, round);
}

static ppw_spool_folder *enter_shared(const char *parent, const struct ppw_job *job,
                                      const ppw_manifest *manifest, GError **error)
{
    int vacant = 1;

    for (int round = 1; round < vacant + PPW_MAX_ROUNDS; round++) {
        g_autofree char *path = round_path(parent, job, round);
        g_autoptr(GError) refusal = NULL;
        ppw_spool_folder *folder = join(path, job->rank, &refusal);

        if (folder)
            return folder;
        if (g_error_matches(refusal, G_FILE_ERROR, G_FILE_ERROR_EXIST)) {
            vacant = round + 1;
        } else if (!g_error_matches(refusal, G_FILE_ERROR, G_FILE_ERROR_NOENT)) {
            g_propagate_error(error, g_steal_pointer(&refusal));
            return NULL;
        }
    }

    g_autofree char *path = round_path(parent, job, vacant);
    g_autoptr(GError) refusal = NULL;
    ppw_spool_folder *folder = create(parent, path, job->rank, *manifest, &refusal);
    if (g_error_matches(refusal, G_FILE_ERROR, G_FILE_ERROR_EXIST))
        return join(path, job->rank, error);
    if (!folder)
        g_propagate_error(error, g_steal_pointer(&refusal));
    return folder;
}

ppw_spool_folder *ppw_spool_folder_enter(const char *parent, const struct ppw_job *job,
                                         const ppw_manifest *manifest, GError **error)
{
    return job->size > 1 ? enter_shared(parent, job, manifest, error)
                         : create(parent, NULL, job->rank, *manifest, error);
}

static bool read_heartbeat(const ppw_spool_folder *folder, const char *name, struct heartbeat *beat)
{
    int file = open_inside(folder, name, O_RDONLY);
    bool whole = file >= 0 && read(file, beat, sizeof *beat) == sizeof *beat;

    close_descriptor(&file);
    return whole;
}

struct ppw_survey ppw_spool_folder_survey(const ppw_spool_folder *folder)
{
    if (folder->far.helper)
        return ppw_far_folder_call(folder, (struct ppw_folder_call){ .errand = PPW_FOLDER_SURVEY })
            .survey;

    struct ppw_survey survey = { .last_alive = folder->manifest->launched,
                                 .lowest_rank = UINT32_MAX };
    struct heartbeat beat;
    g_autoptr(GDir) entries = g_dir_open(folder->path, 0, NULL);
    int64_t first_failure_ns = INT64_MAX;

    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        if (!g_str_has_prefix(name, LAUNCHER) || !read_heartbeat(folder, name, &beat))
            continue;

        uint32_t rank = g_ascii_strtoull(name + strlen(LAUNCHER), NULL, 10);
        survey.lowest_rank = MIN(survey.lowest_rank, rank);
        survey.joined++;
        survey.finished += beat.status != PPW_STATUS_UNKNOWN;
        if (beat.mark.ns > survey.last_alive.ns)
            survey.last_alive = beat.mark;
        if (beat.status > 0 && beat.mark.ns < first_failure_ns) {
            first_failure_ns = beat.mark.ns;
            survey.status = beat.status;
            survey.failed_rank = rank;
            survey.failed_us = folder->manifest->started_us +
                               (beat.mark.ns - folder->manifest->launched.ns) / 1000;
        }
    }
    if (read_heartbeat(folder, PPW_FILE_OUTLIVED, &beat))
        survey.last_alive = beat.mark;
    if (!survey.status && (!survey.joined || survey.finished < survey.joined))
        survey.status = PPW_STATUS_UNKNOWN;
    return survey;
}

/* Whoever keeps us from the exclusive lock will come here later, or is here now. */
bool ppw_spool_folder_leave(ppw_spool_folder *folder, int patience_ms)
{
    int64_t deadline = g_get_monotonic_time() + patience_ms * G_TIME_SPAN_MILLISECOND;

    for (;; g_usleep(POLL_US)) {
        flock(folder->running_lock, LOCK_UN);
        if (flock(folder->running_lock, LOCK_EX | LOCK_NB) != 0 || is_removed(folder))
            return false;
        if (ppw_spool_folder_survey(folder).joined >= folder->manifest->launchers ||
            g_get_monotonic_time() >= deadline)
            return true;
        flock(folder->running_lock, LOCK_UN);
    }
}

bool ppw_spool_folder_claim(ppw_spool_folder *folder, bool wait)
{
    if (folder->far.helper)
        return ppw_far_folder_call(folder,
                                   (struct ppw_folder_call){ PPW_FOLDER_CLAIM, .number = wait })
            .flag;
    return flock(folder->manifest_lock, wait ? LOCK_EX : LOCK_EX | LOCK_NB) == 0 &&
           !is_removed(folder);
}

static bool any_spool_is_locked(const ppw_spool_folder *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder->path, 0, NULL);
    bool locked = false;

    for (const char *name; !locked && entries && (name = g_dir_read_name(entries));) {
        int spool =
            g_str_has_suffix(name, PPW_SPOOL_SUFFIX) ? open_inside(folder, name, O_RDWR) : -1;

        locked = spool >= 0 && flock(spool, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
        close_descriptor(&spool);
    }
    return locked;
}

bool ppw_spool_folder_is_live(const ppw_spool_folder *folder, int patience_ms)
{
    if (folder->far.helper)
        return ppw_far_folder_call(
                   folder, (struct ppw_folder_call){ PPW_FOLDER_IS_LIVE, .number = patience_ms })
            .flag;

    int64_t deadline = g_get_monotonic_time() + patience_ms * G_TIME_SPAN_MILLISECOND;
    bool live;

    while ((live = any_spool_is_locked(folder)) && g_get_monotonic_time() < deadline)
        g_usleep(POLL_US);
    return live;
}
