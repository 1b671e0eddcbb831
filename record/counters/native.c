/* A processor's own event names, through libpfm4. */
#include "config.h"

#include "record/counters/catalogs.h"

#include <stdio.h>
#include <string.h>

#ifdef HAVE_LIBPFM
#include <perfmon/pfmlib_perf_event.h>

#define QUALIFIED_BYTES 512

static bool is_ready(void)
{
    return pfm_initialize() == PFM_SUCCESS;
}

/* Adds the event unless the spec has one for that PMU from `first` on. */
static int encode(struct ppw_counter_spec *spec, const char *name, uint32_t first)
{
    struct perf_event_attr attributes = { 0 };
    pfm_perf_encode_arg_t encoding = { .attr = &attributes, .size = sizeof encoding };
    int status = pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &encoding);
    uint32_t before = spec->part_count, kept = before;

    if (status != PFM_SUCCESS)
        return status;
    if (attributes.exclude_user != attributes.exclude_kernel)
        spec->domain = attributes.exclude_user ? PPW_DOMAIN_KERNEL : PPW_DOMAIN_USER;
    ppw_spec_add_event(spec, attributes.type,
                       (uint64_t[]){ attributes.config, attributes.config1, attributes.config2 });
    /* A native code means something only on its own kind of core. */
    for (uint32_t i = before; i < spec->part_count; i++) {
        bool is_wanted = spec->parts[i].type == attributes.type;

        for (uint32_t earlier = first; earlier < before; earlier++)
            is_wanted &= spec->parts[earlier].pmu != spec->parts[i].pmu;
        if (is_wanted)
            spec->parts[kept++] = spec->parts[i];
    }
    spec->part_count = kept;
    return status;
}

static bool is_core(pfm_pmu_t id, pfm_pmu_info_t *pmu)
{
    *pmu = (pfm_pmu_info_t){ .size = sizeof *pmu };
    return pfm_get_pmu_info(id, pmu) == PFM_SUCCESS && pmu->is_present &&
           pmu->type == PFM_PMU_TYPE_CORE;
}

bool ppw_native_find(struct ppw_counter_spec *spec, const char *name)
{
    uint32_t first = spec->part_count, kinds[PPW_MAX_CORE_KINDS];
    int status = is_ready() ? encode(spec, name, first) : PFM_ERR_NOTFOUND;
    bool is_for_all_kinds = !strstr(name, "::") && ppw_core_kinds(kinds);
    char qualified[QUALIFIED_BYTES];
    pfm_pmu_info_t pmu;

    if (status == PFM_ERR_NOTFOUND)
        return false;
    for (pfm_pmu_t id = 0; is_for_all_kinds && id < PFM_PMU_MAX; id++)
        if (is_core(id, &pmu)) {
            PPW_SET_TEXT(qualified, "%s::%s", pmu.name, name);
            encode(spec, qualified, first);
        }
    if (spec->part_count == first)
        PPW_SET_TEXT(spec->problem, "libpfm4 cannot encode it: %s", pfm_strerror(status));
    PPW_SET_TEXT(spec->backend, "libpfm4");
    return true;
}

static void visit_event(int index, ppw_counter_visitor *visit, void *data)
{
    pfm_event_info_t event = { .size = sizeof event };
    char name[QUALIFIED_BYTES];
    bool has_masks = false;

    if (pfm_get_event_info(index, PFM_OS_PERF_EVENT, &event) != PFM_SUCCESS)
        return;
    for (int i = 0; i < event.nattrs; i++) {
        pfm_event_attr_info_t mask = { .size = sizeof mask };

        if (pfm_get_event_attr_info(index, i, PFM_OS_PERF_EVENT, &mask) != PFM_SUCCESS ||
            mask.type != PFM_ATTR_UMASK)
            continue;
        PPW_SET_TEXT(name, "%s:%s", event.name, mask.name);
        visit(name, mask.desc, data);
        has_masks = true;
    }
    if (!has_masks)
        visit(event.name, event.desc, data);
}

void ppw_native_each(ppw_counter_visitor *visit, void *data)
{
    pfm_pmu_info_t pmu;

    for (pfm_pmu_t id = 0; id < PFM_PMU_MAX && is_ready(); id++)
        for (int event = is_core(id, &pmu) ? pmu.first_event : -1; event != -1;
             event = pfm_get_event_next(event))
            visit_event(event, visit, data);
}
#else
bool ppw_native_find(struct ppw_counter_spec *spec, const char *name)
{
    (void)spec;
    (void)name;
    return false;
}

void ppw_native_each(ppw_counter_visitor *visit, void *data)
{
    (void)visit;
    (void)data;
}
#endif
