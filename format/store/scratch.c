/* One file serves the whole process, for as long as anything is in it. */
#include "format/store/scratch.h"

#include "format/store/error.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define GRAIN (64u << 10) /* whole blocks of any disk, and some room for the next to be larger */

static GMutex lock;
static int file = -1;
static size_t users;
static int64_t file_end;

static bool reserve(struct ppw_scratch *scratch, size_t size)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

    if (!users) {
        g_autofree char *path = g_build_filename(g_get_tmp_dir(), "ppw-scratch-XXXXXX", NULL);

        if ((file = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600)) < 0)
            return false;
        unlink(path);
        file_end = 0;
    }
    users++;
    *scratch = (struct ppw_scratch){ file_end, (size / GRAIN + 1) * GRAIN, NULL };
    file_end += (int64_t)scratch->capacity;
    return true;
}

static void release(struct ppw_scratch *scratch)
{
    if (!scratch->capacity)
        return;

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

    if (--users)
        fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, scratch->offset,
                  (off_t)scratch->capacity);
    else
        close(file);
    scratch->capacity = 0;
}

void ppw_scratch_clear(struct ppw_scratch *scratch)
{
    release(scratch);
    g_clear_pointer(&scratch->bytes, g_free);
}

void ppw_scratch_put(struct ppw_scratch *scratch, const void *bytes, size_t size)
{
    if (size >= scratch->capacity)
        ppw_scratch_clear(scratch);
    if ((scratch->capacity || reserve(scratch, size)) &&
        pwrite(file, bytes, size, scratch->offset) == (ssize_t)size)
        return;
    release(scratch);
    scratch->bytes = g_memdup2(bytes, size);
}

bool ppw_scratch_get(const struct ppw_scratch *scratch, size_t from, void *bytes, size_t size,
                     GError **error)
{
    if (scratch->bytes) {
        memcpy(bytes, scratch->bytes + from, size);
        return true;
    }

    ssize_t got = pread(file, bytes, size, scratch->offset + (off_t)from);
    int number = got < 0 ? errno : EIO;

    if (got == (ssize_t)size)
        return true;

    g_autofree char *name = g_strdup_printf("a temporary file in %s", g_get_tmp_dir());

    return ppw_store_fail_errno(error, name, "read", number);
}
