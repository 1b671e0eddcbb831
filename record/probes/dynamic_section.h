/* Finds a loaded module, and reads its dynamic section. */
#pragma once

#include <dlfcn.h>
#include <link.h>
#include <stddef.h>
#include <stdint.h>

/* NULL if none holds the address. dladdr1(), for a C library before 2.35, goes through all of the
 * module's symbols. */
static inline struct link_map *ppw_library_at(const void *address)
{
#ifdef DLFO_EH_SEGMENT_TYPE
    struct dl_find_object found;

    return _dl_find_object((void *)address, &found) == 0 ? found.dlfo_link_map : NULL;
#else
    struct link_map *library;
    Dl_info place;

    return dladdr1(address, &place, (void **)&library, RTLD_DL_LINKMAP) ? library : NULL;
#endif
}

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
