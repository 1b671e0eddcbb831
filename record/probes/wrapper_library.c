/* Finds the real functions for a library of wrappers that is preloaded ahead of the recorder. */
#include "record/probes/interpose.h"

#include <dlfcn.h>
#include <errno.h>

extern __attribute__((visibility("hidden"))) struct ppw_real __start_ppw_reals[],
    __stop_ppw_reals[];

static void *no_memory(void)
{
    return NULL;
}

/* An older dlsym allocates, and copes if that fails. */
void *ppw_real_find(struct ppw_real *real, const void *caller)
{
    static PPW_THREAD_LOCAL volatile bool is_finding;
    int program_errno = errno;

    if (is_finding)
        return (void *)no_memory;
    is_finding = true;

    void *function = dlsym(RTLD_NEXT, real->name);

    is_finding = false;
    real->function = function ? function : ppw_probe_real(real->name, NULL, real, caller);
    errno = program_errno;
    return real->function;
}

void ppw_reals_find_all(void)
{
    int program_errno = errno;

    for (struct ppw_real *real = __start_ppw_reals; real < __stop_ppw_reals; real++)
        real->function = dlsym(RTLD_NEXT, real->name);
    while (dlerror()) /* the second call frees the message */
        ;
    errno = program_errno;
}
