#include "record/probes/file_names.h"

#include "record/runtime/system.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>

/* Appends the address that `query` gives, if there is one. */
static bool append_address(int descriptor, long query, const char *lead, char *name, size_t size)
{
    union {
        struct sockaddr_in four;
        struct sockaddr_in6 six;
        struct sockaddr_un local;
        char room[sizeof(struct sockaddr_storage) + 1];
    } address = { .room = "" };
    socklen_t length = sizeof address.room - 1;
    char host[INET6_ADDRSTRLEN] = "";

    if (PPW_SYSCALL(query, descriptor, &address, &length) < 0)
        return false;

    int family = address.four.sin_family;
    char *path = address.local.sun_path;

    if (family == AF_UNIX && !path[0] && path[1])
        path[0] = '@';
    if (family == AF_UNIX ? !path[0] : family != AF_INET && family != AF_INET6)
        return false;
    ppw_text_append(name, size, lead);
    if (family == AF_UNIX) {
        ppw_text_append(name, size, path);
        return true;
    }
    inet_ntop(family, family == AF_INET ? (void *)&address.four.sin_addr : &address.six.sin6_addr,
              host, sizeof host);
    ppw_text_append(name, size, family == AF_INET ? "" : "[");
    ppw_text_append(name, size, host);
    ppw_text_append(name, size, family == AF_INET ? ":" : "]:");
    ppw_text_append_number(name, size, ntohs(address.four.sin_port));
    return true;
}

static bool append_socket(int descriptor, char *name, size_t size)
{
    return append_address(descriptor, SYS_getpeername, " to ", name, size) ||
           append_address(descriptor, SYS_getsockname, " at ", name, size);
}

static void describe(int descriptor, const struct stat *status, char *name, size_t size)
{
    static const char *const streams[] = { "standard input", "standard output", "standard error" };
    bool is_socket = S_ISSOCK(status->st_mode);

    name[0] = '\0';
    ppw_text_append(name, size, "(");
    if (descriptor < (int)PPW_LENGTH(streams)) {
        ppw_text_append(name, size, streams[descriptor]);
    } else {
        ppw_text_append(name, size,
                        is_socket                   ? "socket"
                        : S_ISFIFO(status->st_mode) ? "pipe"
                                                    : "file");
        if (!is_socket || !append_socket(descriptor, name, size)) {
            ppw_text_append(name, size, " ");
            ppw_text_append_number(name, size, status->st_ino);
        }
    }
    ppw_text_append(name, size, ")");
}

bool ppw_file_name(int descriptor, char *name, size_t size)
{
    static const char deleted[] = " (deleted)", anonymous[] = "anon_inode:";
    char link[48] = "/proc/thread-self/fd/";
    struct stat status = { 0 };

    if (PPW_SYSCALL(SYS_fstat, descriptor, &status) < 0)
        return false;
    ppw_text_append_number(link, sizeof link, (uint64_t)descriptor);

    long got = PPW_SYSCALL(SYS_readlinkat, AT_FDCWD, link, name, size - 2);
    size_t length = got > 0 ? (size_t)got : 0;

    name[length] = '\0';
    if (strncmp(name, anonymous, sizeof anonymous - 1) == 0) {
        const char *kind = name + sizeof anonymous - 1;

        kind += *kind == '[';
        length = strcspn(kind, "]");
        memmove(name + 1, kind, length);
        name[0] = '(';
        memcpy(name + 1 + length, ")", 2);
    } else if (name[0] != '/') {
        describe(descriptor, &status, name, size);
    } else if (!status.st_nlink && length >= sizeof deleted &&
               strcmp(name + length - (sizeof deleted - 1), deleted) == 0) {
        name[length - (sizeof deleted - 1)] = '\0';
    }
    return true;
}
