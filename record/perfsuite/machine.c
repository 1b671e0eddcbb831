/* Describes the processor, its caches and the memory, from /proc and /sys. */
#include "record/perfsuite/machine.h"

#include "record/runtime/system.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FIRST_CPU "/sys/devices/system/cpu/cpu0"

struct word {
    char text[128]; /* empty if unknown */
};

/* From the first line of /proc/cpuinfo that has the key. */
static struct word field(const char *cpuinfo, const char *key)
{
    struct word value = { "" };

    for (const char *at = cpuinfo; (at = strstr(at, key)); at++) {
        const char *rest = at + strlen(key) + strspn(at + strlen(key), " \t");

        if ((at == cpuinfo || at[-1] == '\n') && *rest == ':') {
            rest += strspn(rest, ": ");
            snprintf(value.text, sizeof value.text, "%.*s", (int)strcspn(rest, "\n"), rest);
            break;
        }
    }
    return value;
}

static struct word cache_fact(unsigned index, const char *name)
{
    struct word value;
    char path[128];

    snprintf(path, sizeof path, FIRST_CPU "/cache/index%u/%s", index, name);
    value.text[ppw_file_read(path, value.text, sizeof value.text)] = '\0';
    value.text[strcspn(value.text, "K\n")] = '\0';
    return value;
}

static ppw_xml *add_known(ppw_xml *parent, const char *name, struct word value)
{
    return *value.text ? ppw_xml_add_text(parent, name, "%s", value.text) : NULL;
}

static void add_caches(ppw_xml *cpu)
{
    ppw_xml *caches = ppw_xml_add(cpu, "cacheinfo");
    ppw_xml *levels = ppw_xml_add_text(caches, "levels", "0");

    for (unsigned index = 0; *cache_fact(index, "level").text; index++) {
        struct word type = cache_fact(index, "type"), level = cache_fact(index, "level");
        ppw_xml *cache = ppw_xml_add(caches, "cache");

        ppw_xml_set(cache, "type",
                    *type.text == 'D'   ? "data"
                    : *type.text == 'I' ? "instruction"
                                        : "unified");
        ppw_xml_set(cache, "level", level.text);
        ppw_xml_set_text(levels, level.text);
        ppw_xml_set(add_known(cache, "size", cache_fact(index, "size")), "units", "KB");
        ppw_xml_set(add_known(cache, "linesize", cache_fact(index, "coherency_line_size")), "units",
                    "B");
        ppw_xml_set(add_known(cache, "associativity", cache_fact(index, "ways_of_associativity")),
                    "type", "set");
    }
}

/* The nominal speed where it is known: that in /proc/cpuinfo may be an idle core's. */
static struct word clock_speed(const char *cpuinfo)
{
    struct word speed;

    if (!ppw_file_read(FIRST_CPU "/cpufreq/base_frequency", speed.text, sizeof speed.text) &&
        !ppw_file_read(FIRST_CPU "/cpufreq/cpuinfo_max_freq", speed.text, sizeof speed.text))
        return field(cpuinfo, "cpu MHz");

    long kilohertz = strtol(speed.text, NULL, 10);

    snprintf(speed.text, sizeof speed.text, "%ld.%03ld", kilohertz / 1000, kilohertz % 1000);
    return speed;
}

static void add_processor(ppw_xml *cpu)
{
    char cpuinfo[4096] = "";

    ppw_file_read("/proc/cpuinfo", cpuinfo, sizeof cpuinfo);

    struct word vendor = field(cpuinfo, "vendor_id"), stepping = field(cpuinfo, "stepping");

    if (*vendor.text) {
        ppw_xml_add_text(cpu, "vendor", "%s",
                         strstr(vendor.text, "Intel") ? "Intel"
                         : strstr(vendor.text, "AMD") ? "AMD"
                                                      : vendor.text);
        add_known(cpu, "brand", field(cpuinfo, "model name"));
        ppw_xml_add_text(cpu, "cpuidinfo", "family: %s, model: %s, stepping: %s",
                         field(cpuinfo, "cpu family").text, field(cpuinfo, "model").text,
                         stepping.text);
        add_known(cpu, "revision", stepping);
    } else {
        add_known(cpu, "vendor", field(cpuinfo, "CPU implementer"));
        add_known(cpu, "brand", field(cpuinfo, "CPU part"));
        add_known(cpu, "revision", field(cpuinfo, "CPU revision"));
    }
    ppw_xml_set(add_known(cpu, "clockspeed", clock_speed(cpuinfo)), "units", "MHz");
    add_caches(cpu);
}

ppw_xml *ppw_ps_describe_machine(void)
{
    ppw_xml *machine = ppw_xml_new("machineinfo");
    long page_kb = sysconf(_SC_PAGESIZE) / 1024, memory_kb = sysconf(_SC_PHYS_PAGES) * page_kb;

    ppw_xml_add_text(machine, "cpucount", "%ld", sysconf(_SC_NPROCESSORS_ONLN));
    add_processor(ppw_xml_add(machine, "cpuinfo"));
    ppw_xml_set(ppw_xml_add_text(machine, "memoryinfo", "%ld.%02ld", memory_kb / 1024,
                                 memory_kb % 1024 * 100 / 1024),
                "units", "MB");
    ppw_xml_set(ppw_xml_add_text(machine, "syspagesize", "%ld", page_kb), "units", "KB");
    return machine;
}
