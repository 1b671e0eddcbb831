/* Sees the system calls of stdio, which no symbol stands in for. Wrapping its hundreds of functions
 * would slow every putc, and still miss the inlined ones and the flush at exit. Instead, this
 * replaces three entries in the tables through which the C library's streams reach the system. */
#include "record/probes/io_call.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>

static ssize_t (*real_read)(FILE *, void *, ssize_t), (*real_write)(FILE *, void *, ssize_t);
static int (*real_close)(FILE *);

#define MOVE(name, access)                                                \
    static ssize_t stream_##name(FILE *stream, void *bytes, ssize_t size) \
    {                                                                     \
        PPW_IO_BEGIN(call, "stdio " #name);                               \
                                                                          \
        ssize_t result = real_##name(stream, bytes, size);                \
                                                                          \
        ppw_io_end(&call, stream->_fileno, access, result);               \
        return result;                                                    \
    }

MOVE(read, PPW_ACCESS_READ)
MOVE(write, PPW_ACCESS_WRITE)

static int stream_close(FILE *stream)
{
    PPW_IO_BEGIN(call, "fclose");

    uint32_t file = ppw_io_closing(&call, stream->_fileno);
    int result = real_close(stream);

    ppw_io_closed(&call, file);
    return result;
}

static void *replacement_of(const void *function)
{
    return function == (void *)real_read    ? (void *)stream_read
           : function == (void *)real_write ? (void *)stream_write
           : function == (void *)real_close ? (void *)stream_close
                                            : NULL;
}

static const Elf64_Phdr *segment_with(const struct dl_phdr_info *module, unsigned type,
                                      const void *address)
{
    for (const Elf64_Phdr *at = module->dlpi_phdr; at < module->dlpi_phdr + module->dlpi_phnum;
         at++)
        if (at->p_type == type &&
            (uintptr_t)address - module->dlpi_addr - at->p_vaddr < at->p_memsz)
            return at;
    return NULL;
}

/* The loader has write-protected the whole pages of the segment that it relocated. */
static bool replace(const struct dl_phdr_info *module, void **entry, void *function)
{
    uintptr_t size = getauxval(AT_PAGESZ), page = (uintptr_t)entry & -size;
    bool is_protected = segment_with(module, PT_GNU_RELRO, (void *)(page + size - 1));

    if (is_protected && mprotect((void *)page, size, PROT_READ | PROT_WRITE) != 0)
        return false;
    *entry = function;
    if (is_protected)
        mprotect((void *)page, size, PROT_READ);
    return true;
}

/* Wide streams and popen have tables of their own, not all with a name, beside the plain one. */
static int replace_in_tables(struct dl_phdr_info *module, size_t size, void *plain_table)
{
    const Elf64_Phdr *data = segment_with(module, PT_LOAD, plain_table);
    int replaced = 0;

    (void)size;
    if (!data || !(data->p_flags & PF_W))
        return 0;

    uintptr_t begin = module->dlpi_addr + data->p_vaddr;

    for (void **entry = (void **)(begin & -sizeof *entry);
         (uintptr_t)(entry + 1) <= begin + data->p_filesz; entry++)
        if (replacement_of(*entry))
            replaced += replace(module, entry, replacement_of(*entry));
    return replaced;
}

bool ppw_io_watch_stdio(void)
{
    void *plain_table = dlsym(RTLD_NEXT, "_IO_file_jumps");

    real_read = dlsym(RTLD_NEXT, "_IO_file_read");
    real_write = dlsym(RTLD_NEXT, "_IO_file_write");
    real_close = dlsym(RTLD_NEXT, "_IO_file_close");
    dlerror();
    return plain_table && real_read && real_write && real_close &&
           dl_iterate_phdr(replace_in_tables, plain_table) >= 3;
}
