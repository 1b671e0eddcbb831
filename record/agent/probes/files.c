#include "record/agent/probes/files.h"

#include "record/counters/parts.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LOW_DESCRIPTORS 512
#define FIRST_BUFFER_BYTES 8192

int ppw_descriptor_keep(int descriptor)
{
    if (descriptor < LOW_DESCRIPTORS)
        return descriptor;

    long moved = ppw_descriptor_put_aside(descriptor);

    errno = EMFILE;
    return moved < 0 ? -1 : (int)moved;
}

static G_GNUC_PRINTF(1, 0) int open_path(const char *format, va_list arguments)
{
    char path[PATH_MAX];

    g_vsnprintf(path, sizeof path, format, arguments);
    return open(path, O_RDONLY | O_CLOEXEC);
}

int ppw_file_open(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);

    int descriptor = open_path(format, arguments);

    va_end(arguments);
    return ppw_descriptor_keep(descriptor);
}

void ppw_file_close(int descriptor)
{
    if (descriptor >= 0)
        close(descriptor);
}

char *ppw_file_reread(int descriptor)
{
    static char *buffer;
    static size_t size;
    size_t length = 0;

    if (descriptor < 0)
        return NULL;
    for (ssize_t more = 1; more; length += (size_t)more) {
        if (length + 1 >= size)
            buffer = g_realloc(buffer, size = MAX(2 * size, FIRST_BUFFER_BYTES));
        if ((more = pread(descriptor, buffer + length, size - length - 1, (off_t)length)) < 0)
            return NULL;
    }
    buffer[length] = '\0';
    return buffer;
}

char *ppw_file_text(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);

    int descriptor = open_path(format, arguments);
    char *text = ppw_file_reread(descriptor);

    va_end(arguments);
    ppw_file_close(descriptor);
    return text;
}

bool ppw_text_numbers(const char *text, uint64_t *numbers, unsigned count)
{
    for (unsigned i = 0; text && i < count; i++) {
        char *end;

        numbers[i] = strtoull(text, &end, 10);
        text = end == text ? NULL : end;
    }
    return text != NULL;
}

bool ppw_text_labelled(const char *text, const char *label, uint64_t *number)
{
    for (const char *at = text; at && (at = strstr(at, label)); at++)
        if (at == text || at[-1] == '\n')
            return ppw_text_numbers(at + strlen(label), number, 1);
    return false;
}

const char *ppw_stat_fields(const char *text)
{
    const char *name_end = text ? strrchr(text, ')') : NULL;

    return name_end && strlen(name_end) > strlen(") S") ? name_end + strlen(") S") : NULL;
}

void ppw_task_name_take(char name[PPW_TASK_NAME_BYTES], const char *text)
{
    if (text)
        g_strlcpy(name, text, MIN(strcspn(text, "\n") + 1, PPW_TASK_NAME_BYTES));
}

GArray *ppw_online_cpus(void)
{
    GArray *cpus = g_array_new(false, false, sizeof(int));
    char *at = ppw_file_text("/sys/devices/system/cpu/online");

    for (; at && g_ascii_isdigit(*at); at += *at == ',') {
        int cpu = (int)strtol(at, &at, 10);

        for (long last = *at == '-' ? strtol(at + 1, &at, 10) : cpu; cpu <= last; cpu++)
            g_array_append_val(cpus, cpu);
    }
    for (int cpu = 0; !at && cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++)
        g_array_append_val(cpus, cpu);
    return cpus;
}
