/* Finds the function that an entry point stands in for, and the shim for its library. */
#include "config.h"
#include "record/probes/dynamic_section.h"
#include "record/probes/mpi/gate.h"
#include "record/runtime/lane.h"
#include "record/runtime/modules.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <string.h>

/* A soname stands for a binary interface. It is empty for an MPI that configure did not find. */
static const struct {
    char soname[48], shim[24];
} known[] = {
    { PPW_OPENMPI_SONAME, "libppw-openmpi.so" },
    { PPW_MPICH_SONAME, "libppw-mpich.so" },
};

/* Empty if the library that holds `address` has none. */
static const char *soname_at(const void *address)
{
    const struct link_map *library = ppw_library_at(address);

    if (!library)
        return "";
    return (const char *)ppw_dynamic_address(library, DT_STRTAB) +
           ppw_dynamic_value(library, DT_SONAME);
}

/* A shim lies beside the recorder, and stays loaded. */
static const struct ppw_mpi_shim *load_shim(const char *file)
{
    char path[PATH_MAX] = "";
    const struct link_map *recorder = ppw_library_at(known);

    ppw_text_append(path, sizeof path, recorder ? recorder->l_name : "");

    char *slash = strrchr(path, '/');

    *(slash ? slash + 1 : path) = '\0';
    ppw_text_append(path, sizeof path, file);

    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);

    return library ? dlsym(library, "ppw_mpi_shim") : NULL;
}

static const struct ppw_mpi_shim *shim_for(const void *function)
{
    static const struct ppw_mpi_shim *shims[PPW_LENGTH(known)];
    const char *soname = soname_at(function);

    for (size_t i = 0; *soname && i < PPW_LENGTH(known); i++) {
        if (strcmp(soname, known[i].soname) != 0)
            continue;
        if (!__atomic_load_n(&shims[i], __ATOMIC_ACQUIRE))
            __atomic_store_n(&shims[i], load_shim(known[i].shim), __ATOMIC_RELEASE);
        return shims[i];
    }
    return NULL;
}

static void widen_to_module(struct ppw_mpi_binding *binding)
{
    ppw_mutex_lock(&ppw_process.lock);

    const struct ppw_module *module = ppw_module_at(binding->callers);

    if (module) {
        binding->callers = module->begin;
        binding->callers_size = module->end - module->begin;
    }
    ppw_mutex_unlock(&ppw_process.lock);
}

static bool is_fortran_library(const char *soname)
{
    return !strncmp(soname, "libmpi_", 7) || strstr(soname, "fort.so");
}

struct request {
    const char *symbol;
    uintptr_t caller;
    bool is_recording;
    struct ppw_mpi_binding binding;
};

static void find(struct ppw_lane *lane, void *argument)
{
    struct request *request = argument;
    struct ppw_mpi_binding *binding = &request->binding;

    (void)lane;
    binding->real = ppw_probe_real(request->symbol, NULL, known, (const void *)request->caller);
    /* Plugins that were loaded with RTLD_LOCAL may each have an MPI of their own. */
    if (binding->real != dlsym(RTLD_NEXT, request->symbol)) {
        binding->callers = request->caller;
        binding->callers_size = 1;
        if (request->is_recording)
            widen_to_module(binding);
    }
    if (binding->real && request->symbol[0] == 'm')
        binding->is_fortran = is_fortran_library(soname_at(binding->real));
    else if (binding->real && request->is_recording)
        binding->shim = shim_for(binding->real);
    dlerror();
}

/* Aside, so that samples do not give the loader's work to the program. */
struct ppw_mpi_binding ppw_mpi_bind(const char *symbol, uintptr_t caller)
{
    int program_errno = errno;
    struct request request = {
        symbol, caller, ppw_process_start(), { .callers_size = UINTPTR_MAX }
    };
    struct ppw_lane *lane = ppw_lane_open((uintptr_t)__builtin_frame_address(0));

    ppw_aside(lane, find, &request);
    if (lane)
        ppw_lane_close(lane);
    errno = program_errno;
    return request.binding;
}
