#include "record/runtime/spool_file.h"

#include "format/wire/settings.h"
#include "record/runtime/system.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>

/* High enough to stay out of a program's way, and low enough to keep its descriptor table small. */
#define PREFERRED_DESCRIPTOR 1024
#define ROOM_FOR_PROFILES (1u << 20)

static struct {
    char path[PATH_MAX];
    struct ppw_mutex reopening;
    long descriptor;
    dev_t device;
    ino_t inode;
    uint64_t end;
    size_t page;
    uint64_t *trace_bytes;
} spool = { .descriptor = -1 };

static uint64_t limit_of(int resource)
{
    struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };

    PPW_SYSCALL(SYS_prlimit64, 0, resource, NULL, &limit);
    return limit.rlim_cur;
}

static bool is_the_spool(long descriptor)
{
    struct stat status = { 0 };

    return PPW_SYSCALL(SYS_fstat, descriptor, &status) == 0 && status.st_dev == spool.device &&
           status.st_ino == spool.inode;
}

static long open_from(uint64_t least, int flags)
{
    long low = PPW_SYSCALL(SYS_openat, AT_FDCWD, spool.path, O_RDWR | O_CLOEXEC | flags, 0600);

    if (low < 0)
        return low;

    long high = PPW_SYSCALL(SYS_fcntl, low, F_DUPFD_CLOEXEC, least);

    if (high < 0)
        return low;
    PPW_SYSCALL(SYS_close, low);
    return high;
}

/* Where it can, this takes the number just past the program's limit. The program then has all of
 * its own numbers, and cannot crowd ours out. */
static long open_high(int flags)
{
    struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };

    PPW_SYSCALL(SYS_prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
    if (limit.rlim_cur > PREFERRED_DESCRIPTOR)
        return open_from(PREFERRED_DESCRIPTOR, flags);

    const struct rlimit lifted = { limit.rlim_cur + 1, limit.rlim_max };

    if (PPW_SYSCALL(SYS_prlimit64, 0, RLIMIT_NOFILE, &lifted, &limit) < 0)
        return open_from(limit.rlim_cur - 1, flags);

    long file = open_from(lifted.rlim_cur - 1, flags);

    PPW_SYSCALL(SYS_prlimit64, 0, RLIMIT_NOFILE, &limit, NULL);
    return file;
}

/* The program may have closed our descriptor, or put a file of its own there. */
static long descriptor(void)
{
    long current = __atomic_load_n(&spool.descriptor, __ATOMIC_RELAXED);

    if (is_the_spool(current))
        return current;
    ppw_mutex_lock(&spool.reopening);
    if (!is_the_spool(spool.descriptor))
        __atomic_store_n(&spool.descriptor, open_high(0), __ATOMIC_RELAXED);
    current = spool.descriptor;
    ppw_mutex_unlock(&spool.reopening);
    return current;
}

/* Returns UINT64_MAX rather than pass the file size limit, which would raise SIGXFSZ. */
static uint64_t claim(size_t size, size_t alignment)
{
    uint64_t limit = limit_of(RLIMIT_FSIZE);
    uint64_t end = __atomic_load_n(&spool.end, __ATOMIC_RELAXED), offset;

    do {
        offset = (end + alignment - 1) & ~(uint64_t)(alignment - 1);
        if (offset + size > limit)
            return UINT64_MAX;
    } while (!__atomic_compare_exchange_n(&spool.end, &end, offset + size, true, __ATOMIC_RELAXED,
                                          __ATOMIC_RELAXED));
    return offset;
}

static bool write_at(long file, uint64_t offset, const void *bytes, size_t size)
{
    while (size) {
        long written = PPW_SYSCALL(SYS_pwrite64, file, bytes, size, offset);

        if (written <= 0)
            return false;
        bytes = (const char *)bytes + written;
        offset += (uint64_t)written;
        size -= (size_t)written;
    }
    return true;
}

static void *map_reserved(long file, uint64_t offset, size_t size)
{
    long result = PPW_SYSCALL(SYS_fallocate, file, 0, offset, size);

    if (result == -EOPNOTSUPP) { /* NFS 3 and the like reserve only what is written */
        void *zeros = ppw_memory_map(size);

        result = zeros && write_at(file, offset, zeros, size) ? 0 : -ENOSPC;
        ppw_memory_unmap(zeros, size);
    }
    if (result == 0)
        result =
            PPW_SYSCALL(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, offset);
    if (result < 0)
        return NULL;
    PPW_SYSCALL(SYS_madvise, result, size, MADV_RANDOM); /* no reading ahead into unused parts */
    ppw_memory_fill((void *)result, size);
    return (void *)result;
}

bool ppw_spool_map(struct ppw_mapping *mapping, size_t size)
{
    size = (size + spool.page - 1) & ~(spool.page - 1);

    uint64_t offset = claim(size, spool.page);
    void *memory = offset == UINT64_MAX ? NULL : map_reserved(descriptor(), offset, size);

    if (memory)
        *mapping = (struct ppw_mapping){ memory, offset, size };
    return memory != NULL;
}

bool ppw_spool_grow(struct ppw_mapping *mapping, size_t size, uint64_t *published_offset)
{
    struct ppw_mapping old = *mapping;

    if (!ppw_spool_map(mapping, size))
        return false;
    if (old.size)
        memcpy(mapping->memory, old.memory, old.size);
    __atomic_store_n(published_offset, mapping->offset, __ATOMIC_RELEASE);
    ppw_memory_unmap(old.memory, old.size);
    return true;
}

uint64_t ppw_spool_append(const void *bytes, size_t size, bool page_aligned)
{
    size_t alignment = page_aligned ? spool.page : 8;
    uint64_t offset = claim((size + alignment - 1) & ~(alignment - 1), alignment);

    return offset != UINT64_MAX && write_at(descriptor(), offset, bytes, size) ? offset : 0;
}

void ppw_spool_release(uint64_t offset, size_t size)
{
    PPW_SYSCALL(SYS_fallocate, descriptor(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset,
                (size + spool.page - 1) & ~(spool.page - 1));
}

uint64_t ppw_spool_count_trace(int64_t bytes)
{
    return __atomic_add_fetch(spool.trace_bytes, (uint64_t)bytes, __ATOMIC_RELAXED);
}

bool ppw_spool_has_room(uint64_t trace_bytes)
{
    struct statfs disk = { 0 };
    uint64_t needed = trace_bytes + trace_bytes / 4 + ROOM_FOR_PROFILES;

    if (needed + ROOM_FOR_PROFILES > limit_of(RLIMIT_FSIZE))
        return false;
    return PPW_SYSCALL(SYS_fstatfs, descriptor(), &disk) < 0 ||
           disk.f_bavail * (uint64_t)disk.f_bsize >= needed;
}

/* A counter that the processes of one host share. */
static void share_trace_count(const char *folder)
{
    static uint64_t of_this_process;

    spool.path[0] = '\0';
    ppw_text_append(spool.path, sizeof spool.path, folder);
    ppw_text_append(spool.path, sizeof spool.path, "/trace-bytes");

    long file = PPW_SYSCALL(SYS_openat, AT_FDCWD, spool.path, O_RDWR | O_CLOEXEC | O_CREAT, 0600);

    if (file >= 0 && limit_of(RLIMIT_FSIZE) >= sizeof *spool.trace_bytes)
        spool.trace_bytes = map_reserved(file, 0, sizeof *spool.trace_bytes);
    if (!spool.trace_bytes)
        spool.trace_bytes = &of_this_process;
    PPW_SYSCALL(SYS_close, file);
}

struct ppw_spool_head *ppw_spool_create(const char *folder)
{
    struct stat status = { 0 };
    struct ppw_mapping head;

    if (is_the_spool(spool.descriptor))
        PPW_SYSCALL(SYS_close, spool.descriptor);
    if (!spool.trace_bytes)
        share_trace_count(folder);
    spool.reopening.state = 0;
    spool.end = 0;
    spool.page = getauxval(AT_PAGESZ);

    /* A pid alone repeats across hosts and across exec. */
    spool.path[0] = '\0';
    ppw_text_append(spool.path, sizeof spool.path, folder);
    ppw_text_append(spool.path, sizeof spool.path, "/");
    ppw_text_append_number(spool.path, sizeof spool.path, (uint64_t)PPW_SYSCALL(SYS_getpid));
    ppw_text_append(spool.path, sizeof spool.path, "-");
    ppw_text_append_number(spool.path, sizeof spool.path, (uint64_t)ppw_clock_ns(CLOCK_REALTIME));
    ppw_text_append(spool.path, sizeof spool.path, PPW_SPOOL_SUFFIX);
    spool.descriptor = open_high(O_CREAT | O_EXCL);
    if (spool.descriptor < 0)
        return NULL;
    PPW_SYSCALL(SYS_flock, spool.descriptor, LOCK_SH | LOCK_NB); /* tells ppwrun that we live */
    PPW_SYSCALL(SYS_fstat, spool.descriptor, &status);
    spool.device = status.st_dev;
    spool.inode = status.st_ino;
    return ppw_spool_map(&head, sizeof(struct ppw_spool_head)) ? head.memory : NULL;
}
