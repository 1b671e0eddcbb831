/* Small pieces of plumbing that all parts of the agent share. */
#include "record/agent/system.h"

#include "format/wire/ticks.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int64_t ppw_now_ns(void)
{
    return ppw_clock_ns(CLOCK_MONOTONIC);
}

static enum ppw_protocol_error code_of(int cause)
{
    switch (cause) {
    case EACCES:
    case EPERM:
        return PPW_PROTOCOL_ERROR_DENIED;
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
    case EROFS:
    case EIO:
        return PPW_PROTOCOL_ERROR_DISK;
    default:
        return PPW_PROTOCOL_ERROR_FAILED;
    }
}

bool ppw_agent_fail(GError **error, int cause, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return ppw_protocol_fail(error, code_of(cause), "%s: %s", text, g_strerror(cause));
}

void ppw_close(int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

void ppw_close_all_but(int first, int second, int third)
{
    g_autoptr(GArray) descriptors = ppw_list_ids("/proc/self/fd");

    for (guint i = 0; i < descriptors->len; i++) {
        int descriptor = g_array_index(descriptors, int, i);

        if (descriptor != first && descriptor != second && descriptor != third)
            close(descriptor);
    }
}

void ppw_fill_standard_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
}

int ppw_write_at(int descriptor, const void *bytes, size_t size, int64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t written =
            pwrite(descriptor, (const char *)bytes + done, size - done, offset + (int64_t)done);

        if (written < 0)
            return errno;
        done += written;
    }
    return 0;
}

int ppw_process_descriptor(int pid)
{
    return (int)syscall(SYS_pidfd_open, pid, 0);
}

GArray *ppw_list_ids(const char *folder)
{
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    guint64 number;

    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (g_ascii_string_to_unsigned(name, 10, 0, G_MAXINT, &number, NULL))
            g_array_append_vals(ids, &(int){ (int)number }, 1);
    return ids;
}

char **ppw_split_at_nuls(const char *bytes, size_t size)
{
    GPtrArray *texts = g_ptr_array_new();

    for (size_t at = 0, length; at < size; at += length + 1) {
        length = strnlen(bytes + at, size - at);
        g_ptr_array_add(texts, g_strndup(bytes + at, length));
    }
    g_ptr_array_add(texts, NULL);
    return (char **)g_ptr_array_free(texts, FALSE);
}

char **ppw_process_texts(int pid, const char *file)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, file), *bytes = NULL;
    size_t size;

    return g_file_get_contents(path, &bytes, &size, NULL) ? ppw_split_at_nuls(bytes, size) : NULL;
}
