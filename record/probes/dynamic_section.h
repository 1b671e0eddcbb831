/* Reads a loaded module's dynamic section. */
#pragma once

#include <link.h>
#include <stdint.h>

/* 0 if there is no such entry. */
static inline uintptr_t ppw_dynamic_value(const struct link_map *module, int tag)
{
    const ElfW(Dyn) *entry = module->l_ld;

    while (entry->d_tag != DT_NULL && entry->d_tag != tag)
        entry++;
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

/* The loader relocates an entry only where the section is writable. */
static inline const void *ppw_dynamic_address(const struct link_map *module, int tag)
{
    uintptr_t address = ppw_dynamic_value(module, tag);

    return (const void *)(address < module->l_addr ? address + module->l_addr : address);
}
