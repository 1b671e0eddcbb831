/* Loads muparser only when a formula needs it: it brings the C++ and OpenMP runtimes along. */
#include "analyzer/views/metrics/muparser.h"

#include <dlfcn.h>
#include <gio/gio.h>
#include <sched.h>
#include <stdbool.h>

#define LIBRARY "libmuparser.so.2"

static struct ppw_muparser functions;

/* Returns why it failed, or NULL. */
static void *load(void *unused)
{
    cpu_set_t processors;
    bool has_processors = sched_getaffinity(0, sizeof processors, &processors) == 0;
    void *library = dlopen(LIBRARY, RTLD_LAZY);

    (void)unused;
    /* With OMP_PROC_BIND set, libgomp pins the thread that loads it to one processor. */
    if (has_processors)
        sched_setaffinity(0, sizeof processors, &processors);
#define FIND(name)                                                   \
    if (!library || !(functions.name = dlsym(library, "mup" #name))) \
        return g_strdup(dlerror());
    PPW_MUPARSER_FUNCTIONS(FIND)
    return NULL;
}

const struct ppw_muparser *ppw_muparser(GError **error)
{
    static GOnce once = G_ONCE_INIT;
    const char *problem = g_once(&once, load, NULL);

    if (problem)
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND, "formulas need muparser: %s", problem);
    return problem ? NULL : &functions;
}
