/* Names for energy (powercap), temperature (hwmon) and memory. */
#include "record/counters/catalogs.h"

#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct sensor {
    char name[PPW_COUNTER_NAME_BYTES];
    char path[sizeof((struct ppw_counter_part *)0)->path];
    uint64_t range;
    bool is_processor; /* it stands for a whole package */
};

struct family {
    const char *name, *unit, *backend, *description, *pattern;
    enum ppw_counter_source source;
    bool (*describe)(struct sensor *sensor, char *path);
};

/* A zone inside a package is in a folder such as intel-rapl:0:1. */
static bool describe_zone(struct sensor *sensor, char *path)
{
    char *folder = dirname(path), zone[48], package[48] = "", range[32];
    char *file = strrchr(folder, '/'), *last_colon = strrchr(file, ':');

    if (strstr(file, "mmio") || !ppw_read_line(zone, sizeof zone, "%s/name", folder))
        return false; /* the first is a second way to the same registers */
    if (last_colon != strchr(file, ':'))
        ppw_read_line(package, sizeof package, "%.*s/name", (int)(last_colon - folder), folder);
    ppw_read_line(range, sizeof range, "%s/max_energy_range_uj", folder);
    PPW_SET_TEXT(sensor->name, "energy:%s%s%s", package, *package ? ":" : "", zone);
    sensor->range = strtoull(range, NULL, 10);
    sensor->is_processor = !strncmp(zone, "package", strlen("package"));
    return true;
}

static bool describe_thermometer(struct sensor *sensor, char *path)
{
    static const char *const processors[] = { "coretemp", "k10temp", "zenpower", "cpu_thermal" };
    char chip[48], label[48];

    *strrchr(path, '_') = '\0';

    const char *input = strrchr(path, '/') + 1;

    if (!ppw_read_line(label, sizeof label, "%s_label", path))
        PPW_SET_TEXT(label, "%s", input);
    if (!ppw_read_line(chip, sizeof chip, "%.*sname", (int)(input - path), path))
        return false;
    PPW_SET_TEXT(sensor->name, "temperature:%s:%s", chip, label);
    for (char *at = sensor->name; (at = strpbrk(at, " ,/"));)
        *at = '_';
    for (size_t i = 0; i < sizeof processors / sizeof *processors; i++)
        sensor->is_processor |= !strcmp(chip, processors[i]) && !strcmp(input, "temp1");
    return true;
}

static const struct family families[] = {
    { "energy", "uJ", "powercap", "Energy used by the host's processors",
      "class/powercap/*/energy_uj", PPW_SOURCE_ENERGY, describe_zone },
    { "temperature", "mC", "hwmon", "The temperature of the host's hottest processor",
      "class/hwmon/*/temp*_input", PPW_SOURCE_TEMPERATURE, describe_thermometer },
};

#define FAMILIES_END (families + sizeof families / sizeof *families)

/* By their places in /proc/self/statm. */
static const char *const memories[][2] = {
    { "virtual-memory", "The size of the process's address space" },
    { "memory", "The process's resident memory" },
};

static bool describe(const struct family *family, char *path, struct sensor *sensor)
{
    *sensor = (struct sensor){ 0 };
    return snprintf(sensor->path, sizeof sensor->path, "%s", path) < (int)sizeof sensor->path &&
           family->describe(sensor, path);
}

static void find_in_family(struct ppw_counter_spec *spec, const char *name,
                           const struct family *family)
{
    glob_t found = ppw_sysfs_glob("%s", family->pattern);
    bool is_whole = !strcasecmp(name, family->name);
    struct ppw_counter_part *part;
    struct sensor sensor;

    spec->source = family->source;
    PPW_SET_TEXT(spec->unit, "%s", family->unit);
    PPW_SET_TEXT(spec->backend, "%s", family->backend);
    for (size_t i = 0; i < found.gl_pathc; i++)
        if (describe(family, found.gl_pathv[i], &sensor) &&
            (is_whole ? sensor.is_processor : !strcasecmp(name, sensor.name)) &&
            (part = ppw_spec_add_part(spec))) {
            memcpy(part->path, sensor.path, sizeof part->path);
            part->range = sensor.range;
        }
    if (!spec->part_count)
        PPW_SET_TEXT(spec->problem, "this machine has no %s sensor%s", family->backend,
                     !found.gl_pathc ? "s"
                     : is_whole      ? " for a processor"
                                     : " of that name");
    globfree(&found);
}

bool ppw_sensor_find(struct ppw_counter_spec *spec, const char *name)
{
    for (unsigned i = 0; i < sizeof memories / sizeof *memories; i++) {
        if (strcasecmp(name, memories[i][0]) != 0)
            continue;
        spec->source = PPW_SOURCE_MEMORY;
        spec->part_count = 1;
        spec->parts[0] =
            (struct ppw_counter_part){ .weight = 1, .config = { i }, .path = "/proc/self/statm" };
        PPW_SET_TEXT(spec->unit, "bytes");
        PPW_SET_TEXT(spec->backend, "procfs");
        return true;
    }
    for (const struct family *family = families; family < FAMILIES_END; family++) {
        size_t length = strlen(family->name);

        if (!strncasecmp(name, family->name, length) && (!name[length] || name[length] == ':')) {
            find_in_family(spec, name, family);
            return true;
        }
    }
    return false;
}

void ppw_sensor_each(ppw_counter_visitor *visit, void *data)
{
    struct sensor sensor;

    for (unsigned i = 0; i < sizeof memories / sizeof *memories; i++)
        visit(memories[i][0], memories[i][1], data);
    for (const struct family *family = families; family < FAMILIES_END; family++) {
        glob_t found = ppw_sysfs_glob("%s", family->pattern);

        visit(family->name, family->description, data);
        for (size_t i = 0; i < found.gl_pathc; i++)
            if (describe(family, found.gl_pathv[i], &sensor))
                visit(sensor.name, "One sensor", data);
        globfree(&found);
    }
}
