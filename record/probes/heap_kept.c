/* Tells a buffer that a library keeps from a string that it gave to the program, by searching the
 * libraries' memory for pointers. Having them free what they keep would change the program. */
#include "record/probes/heap_blocks.h"
#include "record/probes/library_code.h"
#include "record/runtime/process.h"

#include <link.h>
#include <string.h>
#include <sys/auxv.h>

#define SMALLEST_PAGE 4096
/* The C library's record of a thread, which has strerror's buffer and the keys' values. */
#define THREAD_RECORD_BYTES 2560

struct search {
    const struct ppw_blocks *blocks;
    void (*keep)(struct ppw_block *);
    struct ppw_block **pending; /* kept, and still to be searched */
    size_t pending_count;
};

static void search_range(struct search *search, uintptr_t begin, size_t bytes)
{
    uintptr_t first = (begin + sizeof first - 1) & -sizeof first;

    for (uintptr_t at = first; at + sizeof at <= begin + bytes; at += sizeof at) {
        if ((at == first || at % SMALLEST_PAGE == 0) && !ppw_memory_is_readable(at)) {
            at = (at | (SMALLEST_PAGE - 1)) + 1 - sizeof at;
            continue;
        }

        uintptr_t word = *(const volatile uintptr_t *)at;
        struct ppw_block *block = word ? ppw_blocks_place(search->blocks, word) : NULL;

        if (block && block->address && block->owner == PPW_OWNER_UNKNOWN) {
            search->keep(block);
            search->pending[search->pending_count++] = block;
        }
    }
}

/* Returns the room that the module's thread-local variables may take. */
static size_t search_module(struct search *search, const struct ppw_module *module)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)module->begin;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)(module->begin + header->e_phoff);
    size_t thread_bytes = 0;

    for (const Elf64_Phdr *at = segments; at < segments + header->e_phnum; at++) {
        if (at->p_type == PT_TLS)
            thread_bytes = at->p_memsz + at->p_align;
        if (at->p_type == PT_LOAD && at->p_flags & PF_W &&
            ppw_module_code(module) != PPW_CODE_PROGRAM)
            search_range(search, module->bias + at->p_vaddr, at->p_memsz);
    }
    return thread_bytes;
}

/* Modules are known by their code. A library's first byte is its header, which leads there. */
static const struct ppw_module *module_of(const struct link_map *map)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)map->l_addr;

    if (!map->l_prev)
        return ppw_module_at(getauxval(AT_ENTRY));
    if (!ppw_memory_is_readable(map->l_addr) || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return NULL;

    const Elf64_Phdr *segments = (const Elf64_Phdr *)(map->l_addr + header->e_phoff);

    for (const Elf64_Phdr *at = segments; at < segments + header->e_phnum; at++)
        if (at->p_type == PT_LOAD && at->p_flags & PF_X)
            return ppw_module_at(map->l_addr + at->p_vaddr);
    return NULL;
}

void ppw_blocks_find_kept(const struct ppw_blocks *blocks, void (*keep)(struct ppw_block *))
{
    size_t room = blocks->count * sizeof(void *), thread_bytes = 0;
    struct search search = { blocks, keep, ppw_memory_map(room), 0 };
    uintptr_t thread = (uintptr_t)__builtin_thread_pointer();

    if (!search.pending)
        return;
    for (struct ppw_block *at = blocks->entries; at < blocks->entries + blocks->capacity; at++)
        if (at->address && at->owner == PPW_OWNER_LIBRARY)
            search.pending[search.pending_count++] = at;
    ppw_mutex_lock(&ppw_process.lock);
    /* Without the loader's lock, which a forked child may find taken for good. */
    for (const struct link_map *map = _r_debug.r_map; ppw_memory_is_readable((uintptr_t)map);
         map = map->l_next) {
        const struct ppw_module *module = module_of(map);

        if (module && module->witness)
            thread_bytes += search_module(&search, module);
    }
    ppw_mutex_unlock(&ppw_process.lock);
#ifdef __x86_64__
    thread -= thread_bytes;
#else
    thread -= THREAD_RECORD_BYTES;
#endif
    search_range(&search, thread, thread_bytes + THREAD_RECORD_BYTES);
    while (search.pending_count) {
        const struct ppw_block *block = search.pending[--search.pending_count];

        search_range(&search, block->address, block->bytes);
    }
    ppw_memory_unmap(search.pending, room);
}
