#include "record/runtime/definitions.h"

#include "record/runtime/map.h"
#include "record/runtime/modules.h"
#include "record/runtime/named_lines.h"
#include "record/runtime/process.h"
#include "record/runtime/selection.h"
#include "record/runtime/spool_file.h"
#include "record/runtime/triggers.h"

#include <limits.h>
#include <string.h>

/* An entry's op holds a site in three bytes. */
#define MAX_SITES ((1u << 21) - PPW_EVENT_ENTER)

static struct definitions {
    struct ppw_mapping tables[PPW_SPOOL_TABLES];
    struct ppw_map callees; /* by identity */
    struct ppw_map regions; /* by address and module, which outlast an unload */
    struct ppw_map sites;
    struct ppw_map files; /* of named lines: 1 + the string, by its address */
} known;

void *ppw_definition(enum ppw_spool_table table, uint32_t id)
{
    return (char *)known.tables[table].memory + id * ppw_spool_record_bytes(table);
}

/* Adds `room` zeroed records and copies `size` bytes over their start. */
static uint32_t append(enum ppw_spool_table table, const void *bytes, size_t size, size_t room)
{
    struct ppw_spool_array *array = &ppw_process.head->tables[table];
    size_t needed = (array->count + room) * ppw_spool_record_bytes(table);
    uint32_t id = (uint32_t)array->count;

    if (needed > known.tables[table].size &&
        !ppw_spool_grow(&known.tables[table], needed * 2, &array->offset))
        return PPW_SPOOL_NONE;
    memcpy(ppw_definition(table, id), bytes, size);
    __atomic_store_n(&array->count, id + room, __ATOMIC_RELEASE);
    return id;
}

uint32_t ppw_define(enum ppw_spool_table table, const void *record)
{
    uint32_t id = append(table, record, ppw_spool_record_bytes(table), 1);

    if (table == PPW_SPOOL_METERS && id != PPW_SPOOL_NONE)
        ppw_triggers_meet_meter(id);
    return id;
}

uint32_t ppw_define_string(const char *text, size_t length)
{
    return append(PPW_SPOOL_STRINGS, text, length, length + 1);
}

static uint32_t intern(struct ppw_map *map, uint64_t a, uint64_t b, enum ppw_spool_table table,
                       const void *record)
{
    uint32_t id = (uint32_t)ppw_map_get(map, a, b) - 1;

    if (id == PPW_SPOOL_NONE && (id = ppw_define(table, record)) != PPW_SPOOL_NONE)
        ppw_map_set(map, a, b, id + 1);
    return id;
}

static uint32_t define_region(uintptr_t identity, const struct ppw_label *label)
{
    struct ppw_spool_region region = { .name = PPW_SPOOL_NONE };

    if (!label) {
        region.code = ppw_module_address(identity);
        return intern(&known.regions, region.code.address, region.code.module, PPW_SPOOL_REGIONS,
                      &region);
    }
    region.code.module = PPW_SPOOL_NONE;
    if (label->code)
        region.code = ppw_module_address(label->code);
    region.kind = (uint8_t)label->kind;
    region.class = (uint8_t)label->class;
    region.name = ppw_define_string(label->name, label->length);
    return region.name == PPW_SPOOL_NONE ? PPW_SPOOL_NONE : ppw_define(PPW_SPOOL_REGIONS, &region);
}

static bool is_plumbing(uintptr_t function)
{
    const struct ppw_module *module = ppw_module_at(function);

    return module && module->id != PPW_SPOOL_NONE &&
           (ppw_is_openmp_runtime(module->path) ||
            ((struct ppw_spool_module *)ppw_definition(PPW_SPOOL_MODULES, module->id))
                ->is_recorder);
}

struct ppw_callee *ppw_callee_find(uintptr_t identity)
{
    return (struct ppw_callee *)ppw_map_get(&known.callees, identity, 0);
}

struct ppw_callee *ppw_define_callee(uintptr_t identity, const struct ppw_label *label)
{
    struct ppw_callee *callee = ppw_callee_find(identity);

    if (callee)
        return callee;

    uint32_t region = define_region(identity, label);

    if (region == PPW_SPOOL_NONE ||
        !(callee = ppw_memory_keep(sizeof *callee + (label ? label->length + 1 : 0))))
        return NULL;
    callee->identity = identity;
    callee->region = region;
    callee->triggers = label ? ppw_triggers_naming(label) : ppw_selection_triggers(identity);
    callee->is_plumbing = !label && is_plumbing(identity);
    if (label) {
        callee->label = *label;
        callee->label.name = memcpy(callee + 1, label->name, label->length);
        callee->is_exempt = true;
    }
    return ppw_map_set(&known.callees, identity, 0, (uintptr_t)callee) ? callee : NULL;
}

static uint32_t define_file(const char *file)
{
    uint32_t number = (uint32_t)ppw_map_get(&known.files, (uintptr_t)file, 0);

    if (!number && (number = ppw_define_string(file, strnlen(file, PATH_MAX)) + 1))
        ppw_map_set(&known.files, (uintptr_t)file, 0, number);
    return number;
}

uint32_t ppw_define_site(const struct ppw_callee *callee, uintptr_t caller)
{
    uint32_t line;
    const char *file = ppw_named_line_file(caller, &line);
    struct ppw_spool_site site = { .caller = ppw_module_address(file ? 0 : caller),
                                   .region = callee->region };

    /* Near the limit, the numbers that are left go to regions rather than to their callers. */
    if (known.sites.count >= MAX_SITES / 2)
        site.caller = ppw_module_address(0);
    else if (file && (site.file = define_file(file)))
        site.caller.address = line;
    if (known.sites.count >= MAX_SITES)
        return PPW_SPOOL_NONE;
    return intern(&known.sites, site.file ? caller : site.caller.address,
                  (uint64_t)site.caller.module << 32 | site.region, PPW_SPOOL_SITES, &site);
}

void ppw_definitions_forget(uintptr_t begin, uintptr_t end)
{
    for (uint32_t i = 0; i < known.callees.capacity; i++) {
        struct ppw_callee *callee = (struct ppw_callee *)known.callees.entries[i].value;

        if (callee && callee->identity - begin < end - begin)
            callee->identity = 0;
    }
    ppw_map_forget(&known.callees, begin, end);
}

void ppw_definitions_reset(void)
{
    memset(&known, 0, sizeof known);
}
