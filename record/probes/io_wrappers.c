/* libppw-io.so: stands in for the calls that open, use and close descriptors.
 * Pointers pass through untouched, so their types do not matter. */
#include "record/probes/interpose.h"
#include "record/probes/io_call.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/socket.h>

__attribute__((constructor)) void ppw_io_start(void)
{
    static bool has_started;

    if (PPW_UNLIKELY(!has_started)) {
        int program_errno = errno;

        has_started = true;
        ppw_reals_find_all();
        ppw_probe_files_start(ppw_io_watch_stdio());
        errno = program_errno;
    }
}

#define USE(type, name, shown, parameters, arguments, access, bytes) \
    PPW_INTERPOSE(type, name, parameters)                            \
    {                                                                \
        PPW_IO_BEGIN(call, shown);                                   \
                                                                     \
        type result = PPW_CALL_REAL(name, arguments);                \
                                                                     \
        ppw_io_end(&call, file, access, bytes);                      \
        return result;                                               \
    }

/* Every further argument is one word, or an int that the callee takes from the low half of one. */
#define WORDS (int file, long a, long b, long c, long d, long e)
#define PASSED (file, a, b, c, d, e)
#define READ(name, shown) USE(ssize_t, name, shown, WORDS, PASSED, PPW_ACCESS_READ, result)
#define WRITE(name, shown) USE(ssize_t, name, shown, WORDS, PASSED, PPW_ACCESS_WRITE, result)
#define RECEIVE(name, shown, flags) \
    USE(ssize_t, name, shown, WORDS, PASSED, PPW_ACCESS_READ, (flags)&MSG_PEEK ? 0 : result)
#define SYNC(name) USE(int, name, #name, (int file), (file), PPW_ACCESS_OTHER, 0)

READ(read, "read")
READ(__read_chk, "read")
READ(pread, "pread")
READ(pread64, "pread")
READ(__pread_chk, "pread")
READ(__pread64_chk, "pread")
READ(readv, "readv")
READ(preadv, "preadv")
READ(preadv64, "preadv")
READ(preadv2, "preadv2")
READ(preadv64v2, "preadv2")
RECEIVE(recv, "recv", c)
RECEIVE(__recv_chk, "recv", d)
RECEIVE(recvfrom, "recvfrom", c)
RECEIVE(recvmsg, "recvmsg", b)
USE(ssize_t, __recvfrom_chk, "recvfrom", (int file, long a, long b, long c, long d, long e, long f),
    (file, a, b, c, d, e, f), PPW_ACCESS_READ, (d & MSG_PEEK) ? 0 : result)
WRITE(write, "write")
WRITE(pwrite, "pwrite")
WRITE(pwrite64, "pwrite")
WRITE(writev, "writev")
WRITE(pwritev, "pwritev")
WRITE(pwritev64, "pwritev")
WRITE(pwritev2, "pwritev2")
WRITE(pwritev64v2, "pwritev2")
WRITE(send, "send")
WRITE(sendto, "sendto")
WRITE(sendmsg, "sendmsg")
SYNC(fsync)
SYNC(fdatasync)

#define COPY(name, shown, from, to)                               \
    PPW_INTERPOSE(ssize_t, name, WORDS)                           \
    {                                                             \
        PPW_IO_BEGIN(call, shown);                                \
                                                                  \
        ssize_t result = PPW_CALL_REAL(name, PASSED);             \
                                                                  \
        ppw_io_count(&call, (int)(to), PPW_ACCESS_WRITE, result); \
        ppw_io_end(&call, (int)(from), PPW_ACCESS_READ, result);  \
        return result;                                            \
    }

COPY(sendfile, "sendfile", a, file)
COPY(sendfile64, "sendfile", a, file)
COPY(copy_file_range, "copy_file_range", file, b)
COPY(splice, "splice", file, b)

/* Both processors pass open's optional mode as they would a declared one. */
#define OPEN(type, name, shown, descriptor)                     \
    PPW_INTERPOSE(type, name, (long a, long b, long c, long d)) \
    {                                                           \
        PPW_IO_BEGIN(call, shown);                              \
                                                                \
        type result = PPW_REAL(name)(a, b, c, d);               \
                                                                \
        ppw_io_forget(descriptor);                              \
        ppw_io_end(&call, descriptor, PPW_ACCESS_OPEN, 0);      \
        return result;                                          \
    }

OPEN(int, open, "open", result)
OPEN(int, open64, "open", result)
OPEN(int, __open_2, "open", result)
OPEN(int, __open64_2, "open", result)
OPEN(int, openat, "openat", result)
OPEN(int, openat64, "openat", result)
OPEN(int, __openat_2, "openat", result)
OPEN(int, __openat64_2, "openat", result)
OPEN(int, creat, "creat", result)
OPEN(int, creat64, "creat", result)
OPEN(FILE *, fopen, "fopen", result ? result->_fileno : -1)
OPEN(FILE *, fopen64, "fopen", result ? result->_fileno : -1)

PPW_INTERPOSE(int, close, (int descriptor))
{
    PPW_IO_BEGIN(call, "close");

    uint32_t file = ppw_io_closing(&call, descriptor);
    int result = PPW_REAL(close)(descriptor);

    ppw_io_closed(&call, file);
    return result;
}

/* Calls that end descriptors without passing through close. Some flush a stream on the way. */
#define REPLACE(type, name, parameters, arguments, from, to)      \
    PPW_INTERPOSE(type, name, parameters)                         \
    {                                                             \
        unsigned first = (unsigned)(from), last = (unsigned)(to); \
                                                                  \
        ppw_probe_files_forget(first, last);                      \
                                                                  \
        type result = PPW_CALL_REAL(name, arguments);             \
                                                                  \
        ppw_probe_files_forget(first, last);                      \
        return result;                                            \
    }

#define REPLACE_ONE(type, name, parameters, arguments, descriptor) \
    REPLACE(type, name, parameters, arguments, descriptor, first)

REPLACE_ONE(int, dup2, (int old, int file), (old, file), file)
REPLACE_ONE(int, dup3, (int old, int file, int flags), (old, file, flags), file)
REPLACE_ONE(int, pclose, (FILE * stream), (stream), stream->_fileno)
REPLACE_ONE(int, closedir, (DIR * folder), (folder), folder ? dirfd(folder) : -1)
REPLACE(int, close_range, (unsigned a, unsigned b, int flags), (a, b, flags), a, b)

/* The stream keeps its descriptor's number, and what it flushes inside goes to the old file. */
#define REOPEN(name)                                                                \
    PPW_INTERPOSE(FILE *, name, (const char *path, const char *mode, FILE *stream)) \
    {                                                                               \
        int old = stream->_fileno;                                                  \
        PPW_IO_BEGIN(call, "freopen");                                              \
                                                                                    \
        FILE *result = PPW_REAL(name)(path, mode, stream);                          \
                                                                                    \
        ppw_io_forget(old);                                                         \
        ppw_io_end(&call, result ? result->_fileno : -1, PPW_ACCESS_OPEN, 0);       \
        return result;                                                              \
    }

REOPEN(freopen)
REOPEN(freopen64)

/* A mapped stream, or one from popen, closes its descriptor by a way of its own. */
PPW_INTERPOSE(int, fclose, (FILE * stream))
{
    int descriptor = stream->_fileno, result = PPW_REAL(fclose)(stream);

    if (descriptor >= 0)
        ppw_probe_files_forget((unsigned)descriptor, (unsigned)descriptor);
    return result;
}

PPW_INTERPOSE(void, closefrom, (int first))
{
    PPW_REAL(closefrom)(first);
    ppw_probe_files_forget(first < 0 ? 0 : (unsigned)first, UINT_MAX);
}
