#include "record/probes/library_code.h"

#include "record/runtime/map.h"
#include "record/runtime/process.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

static struct {
    const struct ppw_spool_head *owner; /* differs after a fork */
    struct ppw_map functions;           /* by module and first byte; 0 marks the module as read */
} templates;

static bool has_prefix(const char *text, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (strncmp(text, *prefixes, strlen(*prefixes)) == 0)
            return true;
    return false;
}

static bool holds(const struct ppw_module *module, uintptr_t address)
{
    return address - module->begin < module->end - module->begin;
}

enum ppw_code ppw_module_code(const struct ppw_module *module)
{
    static const char *const folders[] = { "/usr/lib/", "/usr/lib64/", "/lib/", "/lib64/", NULL };
    /* Clusters keep their compilers and MPI elsewhere. */
    static const char *const libraries[] = { "libc.so",  "libstdc++.", "libc++", "libgfortran.",
                                             "libgomp.", "libomp.",    "libppw", NULL };
    static const char *const runtimes[] = {
        "libmpi.",        "libmpi_",     "libmpich",   "libmpifort.", "libopen-",
        "liboshmem",      "libpmi",      "libmca_",    "mca_",        "libucp.",
        "libuct",         "libucs",      "libucm",     "libfabric.",  "libpsm",
        "libinfinipath.", "libibverbs.", "librdmacm.", "libnl-",      "libhwloc.",
        "libnuma.",       NULL
    };
    const char *slash = module ? strrchr(module->path, '/') : NULL;

    if (!slash || holds(module, getauxval(AT_PHDR)))
        return PPW_CODE_PROGRAM;
    if (holds(module, getauxval(AT_BASE)))
        return PPW_CODE_LOADER;
    if (has_prefix(slash + 1, runtimes))
        return PPW_CODE_RUNTIME;
    return has_prefix(module->path, folders) || has_prefix(slash + 1, libraries) ? PPW_CODE_LIBRARY
                                                                                 : PPW_CODE_PROGRAM;
}

/* The bodies of the program's lambdas get inlined into those that run a thread or a function. */
static bool is_template(const char *name)
{
    static const char *const mangled[] = {
        "_ZSt",          "_ZNSt",          "_ZNKSt", "_ZNSa", "_ZNSs",
        "_ZN9__gnu_cxx", "_ZNK9__gnu_cxx", "_Znw",   "_Zna",  NULL
    };

    return name[0] == '_' && has_prefix(name, mangled) && !strstr(name, "6_M_run") &&
           !strstr(name, "9_M_invoke") && !strstr(name, "14__thread_proxy");
}

static bool fits(uint64_t offset, uint64_t bytes, size_t size)
{
    return offset <= size && bytes <= size - offset;
}

static void note_templates(const struct ppw_module *module, const char *image, size_t size)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)image;

    if (size < sizeof *header || !fits(header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr), size))
        return;

    const Elf64_Shdr *sections = (const Elf64_Shdr *)(image + header->e_shoff);

    for (const Elf64_Shdr *table = sections; table < sections + header->e_shnum; table++) {
        if ((table->sh_type != SHT_SYMTAB && table->sh_type != SHT_DYNSYM) ||
            table->sh_link >= header->e_shnum || !fits(table->sh_offset, table->sh_size, size))
            continue;

        const Elf64_Shdr *names = &sections[table->sh_link];
        const Elf64_Sym *symbol = (const Elf64_Sym *)(image + table->sh_offset);

        if (!names->sh_size || !fits(names->sh_offset, names->sh_size, size) ||
            image[names->sh_offset + names->sh_size - 1])
            continue;
        for (size_t left = table->sh_size / sizeof *symbol; left--; symbol++)
            if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_name < names->sh_size &&
                is_template(image + names->sh_offset + symbol->st_name))
                ppw_map_set(&templates.functions, (uintptr_t)module,
                            module->bias + symbol->st_value, true);
    }
}

static void read_templates(const struct ppw_module *module)
{
    long file = PPW_SYSCALL(SYS_openat, AT_FDCWD, module->path, O_RDONLY | O_CLOEXEC);
    struct stat status = { 0 };

    if (file < 0)
        return;
    PPW_SYSCALL(SYS_fstat, file, &status);

    long image = PPW_SYSCALL(SYS_mmap, NULL, status.st_size, PROT_READ, MAP_PRIVATE, file, 0);

    PPW_SYSCALL(SYS_close, file);
    if (image > 0) {
        note_templates(module, (const char *)image, (size_t)status.st_size);
        ppw_memory_unmap((void *)image, (size_t)status.st_size);
    }
}

enum ppw_code ppw_function_code(const struct ppw_module *module, uintptr_t function)
{
    enum ppw_code code = ppw_module_code(module);

    if (code != PPW_CODE_PROGRAM || !module || !function)
        return code;
    if (templates.owner != ppw_process.head) {
        templates.owner = ppw_process.head;
        templates.functions = (struct ppw_map){ 0 };
    }
    if (!ppw_map_get(&templates.functions, (uintptr_t)module, 0) &&
        ppw_map_set(&templates.functions, (uintptr_t)module, 0, true))
        read_templates(module);
    return ppw_map_get(&templates.functions, (uintptr_t)module, function) ? PPW_CODE_TEMPLATE
                                                                          : PPW_CODE_PROGRAM;
}
