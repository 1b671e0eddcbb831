/* getenv() for code that runs before the C library has started, or in a program such as a shell
 * that defines its own. */
#pragma once

#include <stddef.h>

static inline const char *ppw_environment_value(char *const *environment, const char *name)
{
    for (; environment && *environment; environment++) {
        const char *entry = *environment;
        size_t i = 0;

        while (name[i] && entry[i] == name[i])
            i++;
        if (!name[i] && entry[i] == '=')
            return entry[i + 1] ? entry + i + 1 : NULL;
    }
    return NULL;
}
