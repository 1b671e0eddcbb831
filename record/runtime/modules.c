#include "record/runtime/modules.h"

#include "record/runtime/definitions.h"
#include "record/runtime/lane.h"
#include "record/runtime/mappings.h"
#include "record/runtime/process.h"
#include "record/runtime/selection.h"

#include <elf.h>
#include <string.h>

#define MAX_BUILD_ID_BYTES 64
#define MAX_SEGMENTS 64

static struct ppw_module *loaded, *unloaded;
static struct ppw_map ids; /* by path and build id, so that a plugin loaded again is the same */

static bool is_still_loaded(const struct ppw_module *module)
{
    return !module->witness || (ppw_memory_is_readable((uintptr_t)module->witness) &&
                                *module->witness == module->witnessed);
}

static void find_build_id(struct ppw_module *module, const Elf64_Phdr *segment, char *hex)
{
    const uint8_t *at = (const uint8_t *)(module->bias + segment->p_vaddr);
    const uint8_t *end = at + segment->p_memsz;
    size_t pad = segment->p_align == 8 ? 7 : 3;

    if (!ppw_memory_is_readable((uintptr_t)at) || !ppw_memory_is_readable((uintptr_t)end - 1))
        return;
    while (at + sizeof(Elf64_Nhdr) <= end) {
        const Elf64_Nhdr *note = (const Elf64_Nhdr *)at;
        const uint8_t *id = at + ((sizeof *note + note->n_namesz + pad) & ~pad);

        at = id + ((note->n_descsz + pad) & ~pad);
        if (at > end || note->n_type != NT_GNU_BUILD_ID || note->n_descsz < 8 ||
            note->n_descsz > MAX_BUILD_ID_BYTES)
            continue;
        for (size_t i = 0; i < note->n_descsz * 2; i++)
            hex[i] = "0123456789abcdef"[(id[i / 2] >> (i % 2 ? 0 : 4)) & 15];
        module->witness = (const uint64_t *)(((uintptr_t)id + 4) & ~(uintptr_t)7);
    }
}

/* Fills in a module from the program headers of the ELF image at `base`. */
static bool read_image(struct ppw_module *module, uintptr_t base, char *build_id)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)base;

    if (!ppw_memory_is_readable(base) || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_phnum > MAX_SEGMENTS ||
        !ppw_memory_is_readable(base + header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr) - 1))
        return false;

    const Elf64_Phdr *segments = (const Elf64_Phdr *)(base + header->e_phoff);

    module->begin = module->end = base;
    module->witness = &header->e_shoff; /* tells most files apart where there is no build id */
    for (const Elf64_Phdr *at = segments; at < segments + header->e_phnum; at++) {
        if (at->p_type != PT_LOAD)
            continue;
        if (module->end == base)
            module->bias = base - (at->p_vaddr - at->p_offset);
        module->end = module->bias + at->p_vaddr + at->p_memsz;
    }
    for (const Elf64_Phdr *at = segments; at < segments + header->e_phnum; at++) {
        if (at->p_type == PT_GNU_EH_FRAME)
            module->frame_index = (const uint8_t *)(module->bias + at->p_vaddr);
        if (at->p_type == PT_NOTE)
            find_build_id(module, at, build_id);
    }
    module->witnessed = *module->witness;
    return true;
}

static uint32_t define(const struct ppw_module *module, const char *build_id)
{
    uint64_t path_hash = ppw_text_hash(module->path, strlen(module->path));
    uint32_t id = (uint32_t)ppw_map_get(&ids, path_hash, module->witnessed) - 1;

    if (id != PPW_SPOOL_NONE)
        return id;

    struct ppw_spool_module record = {
        .path = ppw_define_string(module->path, strlen(module->path)),
        .build_id = ppw_define_string(build_id, strlen(build_id)),
#ifndef PPW_STATIC
        .is_recorder = (uintptr_t)&ids - module->begin < module->end - module->begin ||
                       strstr(module->path, "/ppw/libppw-"), /* a library of its wrappers */
#endif
    };

    id = ppw_define(PPW_SPOOL_MODULES, &record);
    if (id != PPW_SPOOL_NONE)
        ppw_map_set(&ids, path_hash, module->witnessed, id + 1);
    if (id == PPW_SPOOL_NONE || record.path == PPW_SPOOL_NONE)
        ppw_trouble(PPW_TROUBLE_DISK_PROFILE);
    return id;
}

static const struct ppw_module *discover(uintptr_t address)
{
    static struct ppw_mapped mapped;
    char build_id[MAX_BUILD_ID_BYTES * 2 + 1] = "";

    if (!ppw_mappings_find(address, &mapped) || !mapped.is_executable)
        return NULL;

    size_t path_size = strlen(mapped.path) + 1;
    struct ppw_module *module = ppw_memory_keep(sizeof *module + path_size);

    if (!module)
        return NULL;
    module->path = memcpy(module + 1, mapped.path, path_size);
    if (mapped.image && read_image(module, mapped.image, build_id) && address < module->end)
        module->id = define(module, build_id);
    else /* generated code, remembered so that each sample in it does not search again */
        *module = (struct ppw_module){
            .begin = mapped.begin, .end = mapped.end, .path = "", .id = PPW_SPOOL_NONE
        };
    module->next = loaded;
    loaded = module;
    return module;
}

void ppw_modules_check(void)
{
    const struct ppw_module *before = unloaded;

    for (struct ppw_module **link = &loaded, *module; (module = *link);) {
        if (module->witness && is_still_loaded(module)) {
            link = &module->next;
            continue;
        }
        *link = module->next;
        if (module->witness) {
            ppw_definitions_forget(module->begin, module->end);
            ppw_selection_forget(module->begin, module->end);
            module->next = unloaded;
            __atomic_store_n(&unloaded, module, __ATOMIC_RELEASE);
        }
    }
    if (unloaded != before)
        ppw_lanes_alert(PPW_DETOUR_UNLOAD);
}

const struct ppw_module *ppw_module_at(uintptr_t address)
{
    for (const struct ppw_module *module = loaded; module; module = module->next) {
        if (address - module->begin >= module->end - module->begin)
            continue;
        if (is_still_loaded(module))
            return module;
        ppw_modules_check();
        break;
    }
    return ppw_memory_is_readable(address) ? discover(address) : NULL;
}

struct ppw_spool_address ppw_module_address(uintptr_t address)
{
    const struct ppw_module *module = address ? ppw_module_at(address) : NULL;

    if (!module || module->id == PPW_SPOOL_NONE)
        return (struct ppw_spool_address){ .module = PPW_SPOOL_NONE };
    return (struct ppw_spool_address){ .address = address - module->bias, .module = module->id };
}

const struct ppw_module *ppw_modules_unloaded(void)
{
    return __atomic_load_n(&unloaded, __ATOMIC_ACQUIRE);
}

void ppw_modules_reset(void)
{
    loaded = NULL;
    ids = (struct ppw_map){ 0 };
}
