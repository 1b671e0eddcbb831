/* Reads the processor's name from /proc/cpuinfo. */
#include "record/launch/cpu_name.h"

#include <glib.h>
#include <stdio.h>
#include <string.h>

/* Stops after the first processor, as the whole list is slow to make on a large machine.
 * AArch64 has numbers for the maker and the part in place of a name. */
char *ppw_cpu_name(const char *machine)
{
    GString *cpu = g_string_new(machine);
    FILE *file = fopen("/proc/cpuinfo", "re");
    char line[256];

    while (file && fgets(line, sizeof line, file)) {
        g_auto(GStrv) pair = g_strsplit(line, ":", 2);

        if (!pair[0] || !pair[1])
            continue;
        if (g_str_equal(g_strstrip(pair[0]), "model name")) {
            g_string_assign(cpu, g_strstrip(pair[1]));
            break;
        }
        if (g_str_equal(pair[0], "CPU implementer") || g_str_equal(pair[0], "CPU part"))
            g_string_append_printf(cpu, ", %s %s", pair[0] + strlen("CPU "), g_strstrip(pair[1]));
        if (g_str_equal(pair[0], "CPU part"))
            break;
    }
    if (file)
        fclose(file);
    return g_string_free(cpu, FALSE);
}
