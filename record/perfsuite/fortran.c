/* libpshwpc's subroutines for Fortran, under the names that each compiler's habits give them. */
#include "record/perfsuite/library.h"
#include "record/runtime/system.h"

#include <limits.h>
#include <stdio.h>

#define SUBROUTINE(name, ...)                                                                   \
    PPW_EXPORT void psf_hwpc_##name(__VA_ARGS__) __attribute__((alias("psf_hwpc_" #name "_"))); \
    PPW_EXPORT void psf_hwpc_##name##__(__VA_ARGS__)                                            \
        __attribute__((alias("psf_hwpc_" #name "_")));                                          \
    PPW_EXPORT void psf_hwpc_##name##_(__VA_ARGS__)

struct path {
    char text[PATH_MAX];
};

/* Older compilers pass the hidden length as an int, and newer ones in the same place. */
static struct path trim(const char *text, int length)
{
    struct path path;

    while (length > 0 && text[length - 1] == ' ')
        length--;
    snprintf(path.text, sizeof path.text, "%.*s", length, text);
    return path;
}

SUBROUTINE(init, int *status)
{
    *status = ps_hwpc_init();
}

SUBROUTINE(shutdown, int *status)
{
    *status = ps_hwpc_shutdown();
}

SUBROUTINE(start, int *status)
{
    *status = ps_hwpc_start();
}

SUBROUTINE(suspend, int *status)
{
    *status = ps_hwpc_suspend();
}

SUBROUTINE(read, long long *values, int *status)
{
    *status = ps_hwpc_read(values);
}

SUBROUTINE(stop, const char *prefix, int *status, int length)
{
    ps_hwpc_suspend();
    *status = ps_hwpc_stop(trim(prefix, length).text);
}

SUBROUTINE(numevents, int *count, int *status)
{
    *status = ps_hwpc_numevents(count);
}

SUBROUTINE(psrun, int *status)
{
    *status = ps_hwpc_psrun();
}

SUBROUTINE(papi_write, const char *prefix, const int *set, const long long *values, int *status,
           int length)
{
    *status = ps_hwpc_PAPI_write(trim(prefix, length).text, *set, values);
}

SUBROUTINE(papi_hl_write, const char *prefix, const int *count, const int *events,
           const long long *values, int *status, int length)
{
    *status = ps_hwpc_PAPI_hl_write(trim(prefix, length).text, *count, events, values);
}
