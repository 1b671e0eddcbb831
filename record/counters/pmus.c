/* The PMUs that the kernel describes: kinds of core, PMU/EVENT/ names, and tracepoints. */
#include "record/counters/catalogs.h"

#include <libgen.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DEVICES "bus/event_source/devices"
#define EXTENDED_TYPE_SHIFT 32

unsigned ppw_core_kinds(uint32_t types[PPW_MAX_CORE_KINDS])
{
    glob_t found = ppw_sysfs_glob(DEVICES "/*/cpus");
    unsigned count = 0;
    char type[16];

    for (size_t i = 0; i < found.gl_pathc && count < PPW_MAX_CORE_KINDS; i++)
        if (ppw_read_line(type, sizeof type, "%s/type", dirname(found.gl_pathv[i])))
            types[count++] = (uint32_t)strtoul(type, NULL, 10);
    globfree(&found);
    return count > 1 ? count : 0;
}

struct ppw_counter_part *ppw_spec_add_part(struct ppw_counter_spec *spec)
{
    if (spec->part_count == PPW_MAX_COUNTER_PARTS) {
        PPW_SET_TEXT(spec->problem, "it takes more than %d events or files", PPW_MAX_COUNTER_PARTS);
        return NULL;
    }
    spec->parts[spec->part_count] = (struct ppw_counter_part){ .weight = 1 };
    return &spec->parts[spec->part_count++];
}

static void add_event(struct ppw_counter_spec *spec, uint32_t type, uint32_t pmu,
                      const uint64_t config[3])
{
    struct ppw_counter_part *part = ppw_spec_add_part(spec);

    spec->source = PPW_SOURCE_PERF;
    if (!part)
        return;
    part->type = type;
    part->pmu = type == PERF_TYPE_TRACEPOINT ? PERF_TYPE_SOFTWARE : pmu;
    memcpy(part->config, config, sizeof part->config);
}

void ppw_spec_add_event(struct ppw_counter_spec *spec, uint32_t type, const uint64_t config[3])
{
    bool is_generic = type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE;
    uint32_t kinds[PPW_MAX_CORE_KINDS];
    unsigned count = is_generic || type == PERF_TYPE_RAW ? ppw_core_kinds(kinds) : 0;

    if (!count)
        add_event(spec, type, is_generic ? PERF_TYPE_RAW : type, config);
    for (unsigned i = 0; i < count; i++) {
        uint64_t kind = is_generic ? (uint64_t)kinds[i] << EXTENDED_TYPE_SHIFT : 0;

        add_event(spec, is_generic ? type : kinds[i], kinds[i],
                  (uint64_t[]){ config[0] | kind, config[1], config[2] });
    }
}

/* A format such as "config1:0-7,32-35" says where the bits of a field go. */
static bool place_field(const char *format, uint64_t value, uint64_t config[3])
{
    char *at = NULL;

    if (strncmp(format, "config", strlen("config")) != 0)
        return false;

    unsigned long word = strtoul(format + strlen("config"), &at, 10);

    while (word < 3 && (*at == ':' || *at == ',')) {
        unsigned long bit = strtoul(at + 1, &at, 10);
        unsigned long last = *at == '-' ? strtoul(at + 1, &at, 10) : bit;

        for (; bit <= last && bit < 64; bit++, value >>= 1)
            config[word] = (config[word] & ~(UINT64_C(1) << bit)) | (value & 1) << bit;
    }
    return !value;
}

/* NOLINTNEXTLINE(misc-no-recursion): one level, for an event that is named among the terms */
static bool apply_terms(const char *pmu, char *terms, uint64_t config[3], bool may_name_event)
{
    char line[256], *rest = NULL;

    for (char *term = strtok_r(terms, ",", &rest); term; term = strtok_r(NULL, ",", &rest)) {
        char *equals = strchr(term, '='), *end = "";
        uint64_t value = equals ? strtoull(equals + 1, &end, 0) : 1;

        if (equals)
            *equals = '\0';
        if (!equals && may_name_event &&
            ppw_read_line(line, sizeof line, "%s/" DEVICES "/%s/events/%s", ppw_sysfs(), pmu,
                          term)) {
            if (!apply_terms(pmu, line, config, false))
                return false;
            continue;
        }
        if (!ppw_read_line(line, sizeof line, "%s/" DEVICES "/%s/format/%s", ppw_sysfs(), pmu,
                           term))
            PPW_SET_TEXT(line, "%.16s:0-63", term);
        if (*end || !place_field(line, value, config))
            return false;
    }
    return true;
}

static bool find_tracepoint(struct ppw_counter_spec *spec, const char *name)
{
    int group = (int)strcspn(name, ":");
    char id[32];

    if (!name[group] || !ppw_read_line(id, sizeof id, "%s/" PPW_TRACEFS_EVENTS "/%.*s/%s/id",
                                       ppw_sysfs(), group, name, name + group + 1))
        return false;
    add_event(spec, PERF_TYPE_TRACEPOINT, 0, (uint64_t[3]){ strtoull(id, NULL, 10) });
    return true;
}

bool ppw_pmu_find(struct ppw_counter_spec *spec, const char *name)
{
    char pmu[PPW_COUNTER_NAME_BYTES], type[16];
    uint64_t config[3] = { 0 };

    PPW_SET_TEXT(pmu, "%s", name);

    char *terms = strchr(pmu, '/'), *end = strrchr(pmu, '/');

    if (!terms)
        return find_tracepoint(spec, name);
    if (end <= terms + 1 || end[1])
        return false;
    *terms++ = *end = '\0';
    if (!ppw_read_line(type, sizeof type, "%s/" DEVICES "/%s/type", ppw_sysfs(), pmu)) {
        PPW_SET_TEXT(spec->problem, "this machine has no PMU named %s", pmu);
    } else if (!apply_terms(pmu, terms, config, true)) {
        PPW_SET_TEXT(spec->problem, "%s has no such event, field or value", pmu);
    } else {
        uint32_t number = (uint32_t)strtoul(type, NULL, 10);

        add_event(spec, number, number, config);
    }
    return true;
}

void ppw_pmu_each(ppw_counter_visitor *visit, void *data)
{
    glob_t found = ppw_sysfs_glob(DEVICES "/*/events/*");
    char name[PPW_COUNTER_NAME_BYTES], terms[128];

    for (size_t i = 0; i < found.gl_pathc; i++) {
        char *path = found.gl_pathv[i], *event = strrchr(path, '/') + 1;

        /* Files with a dot give an event's unit and scale. */
        if (strchr(event, '.') || !ppw_read_line(terms, sizeof terms, "%s", path))
            continue;
        PPW_SET_TEXT(name, "%s/%s/", basename(dirname(dirname(path))), event);
        visit(name, terms, data);
    }
    globfree(&found);
}
