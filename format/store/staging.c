/* Writes under a temporary name, syncs, then renames. */
#include "format/store/staging.h"

#include "format/store/temporaries.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail(const struct ppw_staging *staging, int number, GError **error)
{
    return ppw_store_fail_errno(error, staging->path, "written", number);
}

bool ppw_staging_open(struct ppw_staging *staging, const char *path, const char *name, bool replace,
                      GError **error)
{
    g_autofree char *folder = NULL;
    g_autofree char *temporary = NULL;
    char resolved[PATH_MAX];
    struct stat status;

    *staging = (struct ppw_staging){ .fd = -1, .replace = replace, .path = g_strdup(path) };
    if (stat(path, &status) == 0) {
        if (!replace)
            return fail(staging, EEXIST, error);
        /* A rename would take the place of /dev/null as readily as that of a file. */
        if (!S_ISREG(status.st_mode)) {
            g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
                        "%s cannot be written: it is not a regular file", path);
            return false;
        }
    } else if (errno != ENOENT) {
        return fail(staging, errno, error);
    }
    staging->target = g_strdup(realpath(path, resolved) ? resolved : path);
    folder = g_path_get_dirname(staging->target);
    temporary = g_build_filename(folder, name ? name : ".ppw-XXXXXX", NULL);
    if (name)
        unlink(temporary);
    ppw_temporary_add(temporary);
    staging->fd = name ? open(temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666)
                       : g_mkstemp_full(temporary, O_RDWR | O_CLOEXEC, 0666);
    if (staging->fd < 0) {
        ppw_temporary_forget(temporary);
        return fail(staging, errno, error);
    }
    staging->temporary = g_steal_pointer(&temporary);
    return true;
}

bool ppw_staging_write(struct ppw_staging *staging, const void *bytes, size_t size, GError **error)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(staging->fd, (const char *)bytes + done, size - done);

        if (written < 0 && errno != EINTR)
            return fail(staging, errno, error);
        done += MAX(written, 0);
    }
    return true;
}

static int move_into_place(const struct ppw_staging *staging)
{
    if (staging->replace)
        return rename(staging->temporary, staging->target);
    if (renameat2(AT_FDCWD, staging->temporary, AT_FDCWD, staging->target, RENAME_NOREPLACE) == 0)
        return 0;
    /* NFS lacks that flag, as FAT lacks links. */
    if (errno == EEXIST || link(staging->temporary, staging->target) != 0)
        return -1;
    unlink(staging->temporary);
    return 0;
}

bool ppw_staging_publish(struct ppw_staging *staging, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(staging->target);
    int folder_fd, cause = 0;

    if (fdatasync(staging->fd) != 0 || move_into_place(staging) != 0)
        return fail(staging, errno, error);
    ppw_temporary_forget(staging->temporary);
    g_free(g_steal_pointer(&staging->temporary));

    /* The caller may delete its only other copy next. Not every folder can be synced. */
    folder_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder_fd >= 0) {
        cause = fsync(folder_fd) == 0 ? 0 : errno;
        close(folder_fd);
    }
    return (cause != EIO && cause != ENOSPC && cause != EDQUOT) || fail(staging, cause, error);
}

void ppw_staging_close(struct ppw_staging *staging)
{
    if (staging->fd >= 0)
        close(staging->fd);
    if (staging->temporary)
        ppw_temporary_remove(staging->temporary);
    g_free(staging->temporary);
    g_free(staging->target);
    g_free(staging->path);
}
