#include "record/probes/interpose.h"

#ifdef PPW_STATIC
void ppw_reals_find_all(void)
{
}
#else
#include <dlfcn.h>

extern __attribute__((visibility("hidden"))) struct ppw_real __start_ppw_reals[],
    __stop_ppw_reals[];

void *ppw_real_find(struct ppw_real *real)
{
    return real->function = dlsym(RTLD_NEXT, real->name);
}

void ppw_reals_find_all(void)
{
    for (struct ppw_real *real = __start_ppw_reals; real < __stop_ppw_reals; real++)
        ppw_real_find(real);
}
#endif
