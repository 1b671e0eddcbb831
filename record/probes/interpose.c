#include "record/probes/interpose.h"

#ifdef PPW_STATIC
void ppw_reals_find_all(void)
{
}
#else
#include "record/probes/dynamic_section.h"

#include <errno.h>
#include <sys/types.h>

extern __attribute__((visibility("hidden"))) struct ppw_real __start_ppw_reals[],
    __stop_ppw_reals[];

struct timespec;

struct search {
    const char *name, *version;
    const struct link_map *own; /* the wrapper's library */
};

static void *look_in(void *handle, const struct search *search)
{
    void *function = search->version ? dlvsym(handle, search->name, search->version)
                                     : dlsym(handle, search->name);

    return function && search->own && ppw_library_at(function) == search->own ? NULL : function;
}

/* In a loaded library and those that it needs. Callers keep the answer, so its library must stay.
 */
static void *look_from(const char *library, const struct search *search)
{
    void *handle = library && *library ? dlopen(library, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *function = handle ? look_in(handle, search) : NULL;
    const struct link_map *home = function ? ppw_library_at(function) : NULL;

    if (home)
        dlopen(home->l_name, RTLD_LAZY | RTLD_NOLOAD);
    if (handle)
        dlclose(handle);
    return function;
}

void *ppw_probe_real(const char *name, const char *version, const void *wrapper, const void *caller)
{
    int program_errno = errno;
    const struct link_map *library = ppw_library_at(wrapper), *home;
    const struct search search = { name, version, library };
    void *function = look_in(RTLD_NEXT, &search);

    if (!function && caller && (home = ppw_library_at(caller)))
        function = look_from(home->l_name, &search);
    /* After a tail call the caller is no guide. */
    while (!function && library && (library = library->l_next))
        function = look_from(library->l_name, &search);
    dlerror(); /* our misses are not for the program to find */
    errno = program_errno;
    return function;
}

void *ppw_real_find(struct ppw_real *real, const void *caller)
{
    return real->function = ppw_probe_real(real->name, real->version, real, caller);
}

/* The recorder's own calls come here, since a program's clock_gettime may take a lock or lie. */
__attribute__((visibility("hidden"))) int
ppw_wrap_clock_gettime(clockid_t clock, struct timespec *time) __asm__("clock_gettime");
PPW_DECLARE_REAL(clock_gettime);

int ppw_wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
    return PPW_REAL(clock_gettime)(clock, time); /* first called from a constructor */
}

void ppw_reals_find_all(void)
{
    for (struct ppw_real *real = __start_ppw_reals; real < __stop_ppw_reals; real++)
        real->function = real->version ? dlvsym(RTLD_NEXT, real->name, real->version)
                                       : dlsym(RTLD_NEXT, real->name);
    dlerror();
}
#endif
