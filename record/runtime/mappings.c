#include "record/runtime/mappings.h"

#include "record/runtime/system.h"

#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>

struct search {
    uintptr_t address;
    uintptr_t image;
    uint64_t image_inode;
};

static const char *skip_field(const char *at)
{
    at = strchrnul(at, ' ');
    while (*at == ' ')
        at++;
    return at;
}

/* A line is: begin-end permissions offset device inode path */
static bool line_holds(struct search *search, const char *at, struct ppw_mapped *found)
{
    found->begin = ppw_text_number(&at, 16);
    at += *at == '-';
    found->end = ppw_text_number(&at, 16);
    at = skip_field(at);
    found->is_executable = at[0] && at[1] && at[2] == 'x';
    at = skip_field(at);

    uint64_t offset = ppw_text_number(&at, 16);

    at = skip_field(skip_field(at));

    uint64_t inode = ppw_text_number(&at, 10);

    at = skip_field(at);

    bool is_image = inode || strcmp(at, "[vdso]") == 0;

    /* Some linkers map a file's first page twice, once as code. The first is the image. */
    if (is_image && offset == 0 &&
        (inode != search->image_inode || !found->is_executable || !inode)) {
        search->image = found->begin;
        search->image_inode = inode;
    }
    if (search->address - found->begin >= found->end - found->begin)
        return false;
    found->image = is_image && inode == search->image_inode ? search->image : 0;
    found->path[0] = '\0';
    ppw_text_append(found->path, sizeof found->path, at);
    return true;
}

static bool find_in(const char *path, uintptr_t address, struct ppw_mapped *found)
{
    static char buffer[2 * PATH_MAX];
    struct search search = { .address = address };
    long file = PPW_SYSCALL(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    size_t held = 0;
    bool is_found = false;
    long got;

    while (!is_found &&
           (got = PPW_SYSCALL(SYS_read, file, buffer + held, sizeof buffer - held)) > 0) {
        char *line = buffer, *end = buffer + held + got, *newline;

        for (; !is_found && (newline = memchr(line, '\n', (size_t)(end - line)));
             line = newline + 1) {
            *newline = '\0';
            is_found = line_holds(&search, line, found);
        }
        held = (size_t)(end - line);
        memmove(buffer, line, held);
    }
    PPW_SYSCALL(SYS_close, file);
    return is_found;
}

/* The first list is empty once the main thread has ended. An emulator such as qemu-user gives the
 * program's view of memory in that one only. */
bool ppw_mappings_find(uintptr_t address, struct ppw_mapped *found)
{
    return find_in("/proc/self/maps", address, found) ||
           find_in("/proc/thread-self/maps", address, found);
}
