/* Counters that are a number in a file, or that getrusage() gives. */
#include "record/counters/parts.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>

static uint64_t identity_of(int descriptor)
{
    struct stat status = { 0 };

    PPW_SYSCALL(SYS_fstat, descriptor, &status);
    return status.st_ino ^ (uint64_t)status.st_dev << 40;
}

bool ppw_gauge_is_ours(const struct ppw_counting_part *file)
{
    return file->descriptor >= 0 && identity_of(file->descriptor) == file->identity;
}

static int open_file(const struct ppw_counting *counting, struct ppw_counting_part *file)
{
    char of_other[32] = "/proc/";
    const char *path = file->part->path;

    if (ppw_part_spec(counting, file)->source == PPW_SOURCE_MEMORY && counting->options.tid) {
        ppw_text_append_number(of_other, sizeof of_other, (uint64_t)counting->options.tid);
        ppw_text_append(of_other, sizeof of_other, "/statm");
        path = of_other;
    }

    long descriptor = PPW_SYSCALL(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);

    if (descriptor >= 0)
        descriptor = ppw_descriptor_put_aside(descriptor);
    file->descriptor = descriptor < 0 ? -1 : (int)descriptor;
    file->identity = identity_of(file->descriptor);
    return descriptor < 0 ? (int)-descriptor : 0;
}

/* config[0] is the number's place in the file. */
static int read_number(const struct ppw_counting_part *file, uint64_t *number)
{
    char text[96];
    long length = PPW_SYSCALL(SYS_pread64, file->descriptor, text, sizeof text - 1, 0);
    const char *at = text;

    if (length <= 0)
        return length ? (int)-length : ENODATA;
    text[length] = '\0';
    for (uint64_t skipped = 0; skipped < file->part->config[0]; skipped++) {
        ppw_text_number(&at, 10);
        at += *at == ' ';
    }
    if (*at != '-' && (*at < '0' || *at > '9'))
        return ENODATA;
    *number = ppw_text_number(&at, 10); /* below zero reads as zero */
    return 0;
}

int ppw_gauge_open(const struct ppw_counting *counting, struct ppw_counting_part *file)
{
    int error = open_file(counting, file);

    if (!error && (error = ppw_gauge_read(counting, file)))
        PPW_SYSCALL(SYS_close, file->descriptor);
    return error;
}

int ppw_gauge_read(const struct ppw_counting *counting, struct ppw_counting_part *file)
{
    enum ppw_counter_source source = ppw_part_spec(counting, file)->source;
    uint64_t number = 0;
    int error = 0;

    if (counting->options.is_guest && !ppw_gauge_is_ours(file))
        error = open_file(counting, file);
    if (error || (error = read_number(file, &number)))
        return error;
    if (source != PPW_SOURCE_ENERGY)
        file->value = number * (source == PPW_SOURCE_MEMORY ? getauxval(AT_PAGESZ) : 1);
    else if (counting->is_started && number >= file->origin)
        file->value += number - file->origin;
    else if (counting->is_started && file->part->range >= file->origin)
        file->value += file->part->range - file->origin + number;
    file->origin = number;
    return 0;
}

static uint64_t thread_cpu_ns(void)
{
    struct timespec now = { 0, 0 };

    PPW_SYSCALL(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static uint64_t usage_of(const struct rusage *usage, uint64_t event)
{
    switch (event) {
    case PERF_COUNT_SW_PAGE_FAULTS:
        return (uint64_t)(usage->ru_minflt + usage->ru_majflt);
    case PERF_COUNT_SW_PAGE_FAULTS_MIN:
        return (uint64_t)usage->ru_minflt;
    case PERF_COUNT_SW_PAGE_FAULTS_MAJ:
        return (uint64_t)usage->ru_majflt;
    case PERF_COUNT_SW_CONTEXT_SWITCHES:
        return (uint64_t)(usage->ru_nvcsw + usage->ru_nivcsw);
    default:
        return thread_cpu_ns();
    }
}

void ppw_rusage_read(struct ppw_counting *counting)
{
    struct rusage usage = { 0 };

    PPW_SYSCALL(SYS_getrusage, RUSAGE_THREAD, &usage);
    for (uint32_t i = 0; i < counting->part_count; i++) {
        struct ppw_counting_part *part = &counting->parts[i];

        if (ppw_part_spec(counting, part)->source != PPW_SOURCE_RUSAGE)
            continue;

        uint64_t number = usage_of(&usage, part->part->config[0]);

        part->value += counting->is_started ? number - part->origin : 0;
        part->origin = number;
    }
}
