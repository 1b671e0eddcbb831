/* Gathers the command, date, machine and those variables that are safe to share. */
#include "record/launch/facts.h"

#include "record/launch/cpu_name.h"
#include "record/launch/report.h"

#include <sched.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

/* Files get passed around, and environments hold secrets. docs/recording.md repeats this list. */
static const char *const shared_variables[] = {
    "OMP_*",
    "GOMP_*",
    "KMP_*",
    "MKL_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "SLURM_JOB_ID",
    "PBS_JOBID",
    "LSB_JOBID",
};

static void add(GPtrArray *facts, const char *key, const char *value)
{
    g_ptr_array_add(facts, g_utf8_make_valid(key, -1));
    g_ptr_array_add(facts, g_utf8_make_valid(value, -1));
}

static void add_command(GPtrArray *facts, char *const *command)
{
    g_autofree char *line = ppw_shell_line(command);

    add(facts, "command", line);
}

/* Only where taskset, a batch system or a container keeps the run from some processors. */
static void add_allowed_processors(GPtrArray *facts)
{
    cpu_set_t allowed;
    char count[16];

    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0 ||
        CPU_COUNT(&allowed) >= sysconf(_SC_NPROCESSORS_ONLN))
        return;
    g_snprintf(count, sizeof count, "%d", CPU_COUNT(&allowed));
    add(facts, "allowed_processors", count);
}

/* The standard metrics turn misses into bytes with these. */
static void add_cache_lines(GPtrArray *facts)
{
    static const int levels[] = { _SC_LEVEL1_DCACHE_LINESIZE, _SC_LEVEL2_CACHE_LINESIZE,
                                  _SC_LEVEL3_CACHE_LINESIZE };

    for (size_t i = 0; i < G_N_ELEMENTS(levels); i++) {
        long bytes = sysconf(levels[i]);
        g_autofree char *key = g_strdup_printf("l%zu_line_bytes", i + 1);
        g_autofree char *value = g_strdup_printf("%ld", bytes);

        if (bytes > 0)
            add(facts, key, value);
    }
}

static void add_variables(GPtrArray *facts)
{
    g_auto(GStrv) names = g_listenv();

    for (size_t i = 0; i < G_N_ELEMENTS(shared_variables); i++)
        for (char **name = names; *name; name++)
            if (g_pattern_match_simple(shared_variables[i], *name)) {
                g_autofree char *key = g_strconcat("env.", *name, NULL);

                add(facts, key, g_getenv(*name));
            }
}

char **ppw_facts_gather(char *const *command)
{
    GPtrArray *facts = g_ptr_array_new();
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *date = g_date_time_format(now, "%FT%T%:z");
    struct utsname system;

    uname(&system);

    g_autofree char *kernel = g_strjoin(" ", system.sysname, system.release, system.machine, NULL);
    g_autofree char *cpu = ppw_cpu_name(system.machine);
    g_autofree char *processors = g_strdup_printf("%ld", sysconf(_SC_NPROCESSORS_ONLN));

    add_command(facts, command);
    add(facts, "date", date);
    add(facts, "host", system.nodename);
    add(facts, "cpu", cpu);
    add(facts, "processors", processors);
    add_allowed_processors(facts);
    add_cache_lines(facts);
    add(facts, "kernel", kernel);
    add_variables(facts);
    g_ptr_array_add(facts, NULL);
    return (char **)g_ptr_array_free(facts, FALSE);
}
