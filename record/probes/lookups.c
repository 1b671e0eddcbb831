/* A program that asks whether it has MPI_Init, by dlsym or a weak reference, must not be told yes
 * because of our wrapper. One that takes MPI's functions from a handle should get the wrappers. */
#include "record/probes/lookups.h"

#include "record/probes/dynamic_section.h"
#include "record/probes/mpi/gate.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#ifdef __x86_64__
#define FIRST_GLIBC "GLIBC_2.2.5"
#else
#define FIRST_GLIBC "GLIBC_2.17"
#endif

/* The linker's names for the two ends of this library. */
extern __attribute__((visibility("hidden"))) const char __ehdr_start[], _end[];

void *(*ppw_real_dlsym)(void *handle, const char *name);

static bool is_ours(const void *address)
{
    return (uintptr_t)address - (uintptr_t)__ehdr_start < (uintptr_t)_end - (uintptr_t)__ehdr_start;
}

/* Without the C library, whose string functions a sanitizer may be in the middle of finding. */
static bool starts_with(const char *text, const char *prefix)
{
    while (*prefix && *prefix == *text)
        prefix++, text++;
    return !*prefix;
}

static bool is_mpi(const char *name)
{
    return starts_with(name + (*name == 'P'), "MPI_") || starts_with(name, "mpi_");
}

static bool is_shmem(const char *name)
{
    return starts_with(name, "shmem") || starts_with(name, "shmalloc") ||
           starts_with(name, "shrealloc") || starts_with(name, "shfree") ||
           starts_with(name, "start_pes");
}

static bool is_optional(const char *name)
{
    return is_mpi(name) || starts_with(name, "GOMP_") || starts_with(name, "omp_") ||
           is_shmem(name);
}

static void *own_handle(void)
{
    Dl_info home;

    return dladdr(__ehdr_start, &home) ? dlopen(home.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
}

/* Whether our wrapper, called from `caller`, would record a call of `function`. */
static bool may_stand_in(const char *name, const void *function, const void *caller)
{
    if (!is_mpi(name) || !ppw_real_dlsym(own_handle(), name))
        return false;

    struct ppw_mpi_binding binding = ppw_mpi_bind(name, (uintptr_t)caller);

    return binding.real == function && (binding.shim || binding.is_fortran);
}

static void *choose_handle(void *handle, const char *name, const void *caller)
{
    void *found = ppw_real_dlsym(handle == RTLD_NEXT ? RTLD_DEFAULT : handle, name);

    if (is_ours(found) && !ppw_probe_real(name, NULL, __ehdr_start, caller))
        return dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD); /* where the search will fail */
    /* A profiling layer that comes after us is to call MPI through us all the same. */
    if (handle == RTLD_NEXT)
        return is_ours(found) && *name == 'P' ? own_handle() : handle;
    return found && !is_ours(found) && may_stand_in(name, found, caller) ? own_handle() : handle;
}

void *ppw_lookup_handle(void *handle, const char *name, const void *caller)
{
    if (!ppw_real_dlsym)
        ppw_real_dlsym = dlvsym(RTLD_NEXT, "dlsym", FIRST_GLIBC);
    if (is_ours(caller) || !is_optional(name))
        return handle;

    int program_errno = errno;

    handle = choose_handle(handle, name, caller);
    errno = program_errno;
    return handle;
}

static bool is_protected(const struct link_map *module, uintptr_t page, uintptr_t page_bytes)
{
    Dl_info home;

    if (!dladdr(module->l_ld, &home))
        return false;

    const ElfW(Ehdr) *header = home.dli_fbase;
    const ElfW(Phdr) *segment = (const void *)((const char *)header + header->e_phoff);

    for (unsigned left = header->e_phnum; left--; segment++)
        if (segment->p_type == PT_GNU_RELRO)
            return page + page_bytes > module->l_addr + segment->p_vaddr &&
                   page + page_bytes <= module->l_addr + segment->p_vaddr + segment->p_memsz;
    return false;
}

static void clear(const struct link_map *module, void **reference)
{
    uintptr_t page_bytes = getauxval(AT_PAGESZ), page = (uintptr_t)reference & -page_bytes;
    bool was_protected = is_protected(module, page, page_bytes);

    if (was_protected && PPW_SYSCALL(SYS_mprotect, page, page_bytes, PROT_READ | PROT_WRITE))
        return;
    *reference = NULL;
    if (was_protected)
        PPW_SYSCALL(SYS_mprotect, page, page_bytes, PROT_READ);
}

static void clear_weak_in(const struct link_map *module)
{
    const ElfW(Rela) *relocations = ppw_dynamic_address(module, DT_RELA);
    const ElfW(Sym) *symbols = ppw_dynamic_address(module, DT_SYMTAB);
    const char *strings = ppw_dynamic_address(module, DT_STRTAB);
    size_t count = ppw_dynamic_value(module, DT_RELASZ) / sizeof *relocations;

    if (ppw_dynamic_value(module, DT_FLAGS) & DF_TEXTREL)
        return;
    /* The first ones have no symbol. */
    for (size_t i = ppw_dynamic_value(module, DT_RELACOUNT); i < count; i++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        void **reference = (void **)(module->l_addr + relocations[i].r_offset);
        const char *name = strings + symbol->st_name;

        if (ELF64_ST_BIND(symbol->st_info) == STB_WEAK && symbol->st_shndx == SHN_UNDEF &&
            is_optional(name) && is_ours(*reference) && !dlsym(RTLD_NEXT, name)) {
            dlerror();
            clear(module, reference);
        }
    }
}

void ppw_lookups_clear_weak(void)
{
    for (const struct link_map *module = _r_debug.r_map; module; module = module->l_next)
        if (module->l_ld)
            clear_weak_in(module);
}
