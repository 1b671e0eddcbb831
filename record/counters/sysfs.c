/* Finding and reading the kernel's small files. */
#include "record/counters/catalogs.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *ppw_sysfs(void)
{
    const char *root = getenv(PPW_ENV_SYSFS);

    return root && *root ? root : "/sys";
}

bool ppw_tracefs_is_readable(void)
{
    char path[PATH_MAX];

    PPW_SET_TEXT(path, "%s/" PPW_TRACEFS_EVENTS, ppw_sysfs());
    return access(path, R_OK | X_OK) == 0;
}

glob_t ppw_sysfs_glob(const char *format, ...)
{
    char below[PATH_MAX / 2], pattern[PATH_MAX];
    glob_t found = { 0 };
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(below, sizeof below, format, arguments);
    va_end(arguments);
    PPW_SET_TEXT(pattern, "%s/%s", ppw_sysfs(), below);
    glob(pattern, 0, NULL, &found);
    return found;
}

bool ppw_read_line(char *line, size_t size, const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);

    FILE *file = fopen(path, "re");
    bool is_read = file && fgets(line, (int)size, file);

    line[is_read ? strcspn(line, "\n") : 0] = '\0';
    if (file)
        fclose(file);
    return is_read;
}
