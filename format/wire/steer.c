/* Reaches into running processes' spools to start or stop their tracing. */
#include "format/wire/monitored.h"
#include "format/wire/settings.h"
#include "format/wire/triggers.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define LANE_BYTES (PPW_SPOOL_DETOUR_OFFSET + sizeof(uint32_t))

_Static_assert(sizeof(struct ppw_spool_thread) <= LANE_BYTES, "a lane starts with its thread");

/* NULL for a part that is not in the file. Heads and lanes start a page. */
static void *map_part(int spool, uint64_t offset, size_t size)
{
    struct stat status;

    if (fstat(spool, &status) != 0 || (uint64_t)status.st_size < size ||
        offset > (uint64_t)status.st_size - size)
        return NULL;

    void *part = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, spool, (off_t)offset);

    return part == MAP_FAILED ? NULL : part;
}

static void alert_lanes(int spool, uint64_t offset)
{
    struct ppw_spool_thread *thread;

    for (int left = 1 << 22; offset && left && (thread = map_part(spool, offset, LANE_BYTES));
         left--) {
        __atomic_or_fetch((uint32_t *)((char *)thread + PPW_SPOOL_DETOUR_OFFSET),
                          PPW_SPOOL_DETOUR_TRACING, __ATOMIC_SEQ_CST);
        offset = thread->next;
        munmap(thread, LANE_BYTES);
    }
}

static void steer_spool(int folder, const char *name, const struct ppw_steering *order)
{
    int spool = openat(folder, name, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
    struct ppw_spool_head *head = map_part(spool, 0, sizeof *head);

    if (head && __atomic_load_n(&head->magic, __ATOMIC_SEQ_CST) == PPW_SPOOL_MAGIC &&
        head->has_trace) {
        ppw_spool_obey(head, order);
        alert_lanes(spool, __atomic_load_n(&head->lanes, __ATOMIC_SEQ_CST));
    }
    if (head)
        munmap(head, sizeof *head);
    if (spool >= 0)
        close(spool);
}

static int post(int folder, const struct ppw_steering *order)
{
    char draft[64];

    (void)snprintf(draft, sizeof draft, PPW_FILE_STEERING "-%d", getpid());

    int file = openat(folder, draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0600);
    int cause = file >= 0 && write(file, order, sizeof *order) == sizeof *order &&
                        renameat(folder, draft, folder, PPW_FILE_STEERING) == 0
                    ? 0
                    : errno;

    if (file >= 0)
        close(file);
    return cause;
}

/* A process that starts meanwhile shows its spool before it reads the file, so it misses nothing.
 */
int ppw_steer_tracing(const char *spool_folder, bool is_on)
{
    const struct ppw_steering order = { ppw_clock_mark_now(), is_on };
    DIR *listing = opendir(spool_folder);

    if (!listing)
        return errno;

    int cause = post(dirfd(listing), &order);

    for (const struct dirent *entry; (entry = readdir(listing));) {
        const char *suffix = strrchr(entry->d_name, '.');

        if (suffix && strcmp(suffix, PPW_SPOOL_SUFFIX) == 0)
            steer_spool(dirfd(listing), entry->d_name, &order);
    }
    closedir(listing);
    return cause;
}
