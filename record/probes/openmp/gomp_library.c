/* Finds the OpenMP library that each of the program's modules is bound to.
 *
 * A worker finds its opener's answer without the loader's lock, which the opener holds if the
 * region is in a library's constructor. */
#include "record/probes/openmp/gomp.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>

struct binding {
    const struct binding *next;
    uintptr_t begin, end;
    const struct ppw_gomp_library *library;
};

const struct ppw_gomp_library *ppw_gomp_only;

static const struct binding *bindings; /* never freed, since other threads may be reading */
static PPW_THREAD_LOCAL bool is_searching;

extern __attribute__((visibility("hidden"))) const char __ehdr_start[], __etext[];

static void *allocate(size_t size)
{
    uint64_t mask = ppw_signals_block();

    ppw_mutex_lock(&ppw_process.lock);

    void *memory = ppw_memory_keep(size);

    ppw_mutex_unlock(&ppw_process.lock);
    ppw_signals_restore(mask);
    return memory;
}

/* `scope` is RTLD_NEXT or the library's handle. */
static void fill(struct ppw_gomp_library *library, void *scope, void *handle)
{
    for (const struct ppw_gomp_symbol *symbol = __start_ppw_gomp; symbol < __stop_ppw_gomp;
         symbol++)
        library->functions[symbol - __start_ppw_gomp] =
            dlvsym(scope, symbol->name, symbol->version);
    library->has_ompt = handle && dlsym(handle, "__kmpc_fork_call");
    if (!library->has_ompt && *ppw_process.is_recording)
        __atomic_or_fetch(&ppw_process.head->openmp, PPW_OPENMP_BY_LIBGOMP, __ATOMIC_RELAXED);
}

static void find_extent(struct binding *binding, uintptr_t code)
{
    struct link_map *module;
    Dl_info home;

    binding->begin = code;
    binding->end = code + 1;
    if (!dladdr1((void *)code, &home, (void **)&module, RTLD_DL_LINKMAP))
        return;

    const ElfW(Ehdr) *header = home.dli_fbase;
    const ElfW(Phdr) *segments = (const void *)((const char *)header + header->e_phoff);

    binding->begin = (uintptr_t)header;
    for (const ElfW(Phdr) *segment = segments; segment < segments + header->e_phnum; segment++)
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
            binding->end = module->l_addr + segment->p_vaddr + segment->p_memsz;
}

static const struct ppw_gomp_library *bind(uintptr_t code)
{
    size_t table_bytes =
        sizeof(struct ppw_gomp_library) + (__stop_ppw_gomp - __start_ppw_gomp) * sizeof(void *);
    struct binding *binding = allocate(sizeof *binding + table_bytes);
    bool is_global = dlvsym(RTLD_NEXT, "GOMP_barrier", "GOMP_1.0");
    void *function = ppw_probe_real("GOMP_barrier", "GOMP_1.0", &bindings, (void *)code);
    Dl_info home;

    /* The handle is kept, so that the library outlasts the table. */
    void *handle = function && dladdr(function, &home)
                       ? dlopen(home.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                       : NULL;

    if (!binding) /* the call cannot go on without its library */
        binding = calloc(1, sizeof *binding + table_bytes);

    struct ppw_gomp_library *library = (struct ppw_gomp_library *)(binding + 1);

    fill(library, is_global || !handle ? RTLD_NEXT : handle, handle);
    binding->library = library;
    find_extent(binding, code);
    binding->next = __atomic_load_n(&bindings, __ATOMIC_ACQUIRE);
    if (is_global && !binding->next && !ppw_gomp_current)
        __atomic_store_n(&ppw_gomp_only, library, __ATOMIC_RELEASE);
    while (!__atomic_compare_exchange_n(&bindings, &binding->next, binding, true, __ATOMIC_RELEASE,
                                        __ATOMIC_ACQUIRE))
        continue;
    return library;
}

const struct ppw_gomp_library *ppw_gomp_find(uintptr_t code)
{
    /* A region or task that ends in a tail call returns to us. */
    if (ppw_gomp_current && code - (uintptr_t)__ehdr_start < (size_t)(__etext - __ehdr_start))
        return ppw_gomp_current;
    for (const struct binding *binding = __atomic_load_n(&bindings, __ATOMIC_ACQUIRE); binding;
         binding = binding->next)
        if (code - binding->begin < binding->end - binding->begin)
            return binding->library;

    int program_errno = errno;

    is_searching = true;

    const struct ppw_gomp_library *library = bind(code);

    is_searching = false;
    dlerror(); /* our misses are not for the program to find */
    errno = program_errno;
    return library;
}

void ppw_gomp_forget(void)
{
    if (!is_searching)
        __atomic_store_n(&bindings, NULL, __ATOMIC_RELEASE);
}
