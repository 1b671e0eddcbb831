/* The recorder's memory, in a form that sanitizers can follow: a poisoned gap comes after each
 * block, and no address is used twice. */
#include "record/runtime/system.h"

#include <sanitizer/asan_interface.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#define GAP_BYTES 64

void *__real_ppw_memory_map(size_t size);
void *__real_ppw_memory_keep(size_t size);

static void *with_gap(char *memory, size_t size)
{
    if (memory)
        ASAN_POISON_MEMORY_REGION(memory + size, GAP_BYTES);
    return memory;
}

void *__wrap_ppw_memory_map(size_t size)
{
    return with_gap(__real_ppw_memory_map(size + GAP_BYTES), size);
}

void *__wrap_ppw_memory_keep(size_t size)
{
    return with_gap(__real_ppw_memory_keep(size + GAP_BYTES), size);
}

void __wrap_ppw_memory_unmap(void *memory, size_t size)
{
    if (memory)
        PPW_SYSCALL(SYS_mmap, memory, size, PROT_NONE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1);
}

bool __wrap_ppw_memory_grow(void **memory, size_t size, size_t new_size)
{
    void *grown = __wrap_ppw_memory_map(new_size);

    if (!grown)
        return false;
    if (*memory)
        memcpy(grown, *memory, size);
    __wrap_ppw_memory_unmap(*memory, size);
    *memory = grown;
    return true;
}
