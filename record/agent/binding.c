/* Reads lists of CPUs, and binds a process to them. */
#include "record/agent/binding.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

struct ppw_binding {
    int pid;
    GHashTable *before; /* a struct ppw_cpus for each thread */
};

static bool parse_mask(const char *digits, struct ppw_cpus *cpus)
{
    size_t length = strlen(digits);

    for (size_t cpu = 0; cpu < 4 * length; cpu++) {
        int digit = g_ascii_xdigit_value(digits[length - 1 - cpu / 4]);

        if (digit < 0 || cpu >= PPW_MAX_CPUS)
            return false;
        if (digit >> cpu % 4 & 1)
            CPU_SET_S(cpu, sizeof *cpus, cpus->sets);
    }
    return true;
}

static bool parse_list(const char *text, struct ppw_cpus *cpus)
{
    g_auto(GStrv) ranges = g_strsplit(text, ",", -1);

    for (char **range = ranges; *range; range++) {
        g_auto(GStrv) ends = g_strsplit(*range, "-", 2);
        guint64 first, last;

        if (!ends[0] ||
            !g_ascii_string_to_unsigned(g_strstrip(ends[0]), 10, 0, PPW_MAX_CPUS - 1, &first,
                                        NULL) ||
            !g_ascii_string_to_unsigned(ends[1] ? g_strstrip(ends[1]) : ends[0], 10, first,
                                        PPW_MAX_CPUS - 1, &last, NULL))
            return false;
        for (guint64 cpu = first; cpu <= last; cpu++)
            CPU_SET_S(cpu, sizeof *cpus, cpus->sets);
    }
    return true;
}

/* "0,2-3", or a mask such as "0xd". It refuses a CPU that this machine lacks. */
static bool parse_cpus(const char *text, struct ppw_cpus *cpus, GError **error)
{
    g_autofree char *bare = g_strstrip(g_strdup(text));
    const long present = sysconf(_SC_NPROCESSORS_CONF);

    memset(cpus, 0, sizeof *cpus);
    if (!(g_ascii_strncasecmp(bare, "0x", 2) ? parse_list(bare, cpus)
                                             : parse_mask(bare + 2, cpus)) ||
        !CPU_COUNT_S(sizeof *cpus, cpus->sets))
        return ppw_protocol_fail(error, PPW_PROTOCOL_ERROR_INVALID,
                                 "'%s' names no CPUs: give a list such as 0,2-3, or a mask such "
                                 "as 0xd",
                                 text);
    for (long cpu = present; cpu < PPW_MAX_CPUS; cpu++)
        if (CPU_ISSET_S(cpu, sizeof *cpus, cpus->sets))
            return ppw_protocol_fail(error, PPW_PROTOCOL_ERROR_INVALID,
                                     "there is no CPU %ld: this machine has 0 to %ld", cpu,
                                     present - 1);
    return true;
}

static GArray *threads_of(int pid)
{
    g_autofree char *folder = g_strdup_printf("/proc/%d/task", pid);

    return ppw_list_ids(folder);
}

struct ppw_binding *ppw_bind(int pid, const char *cpus, GError **error)
{
    struct ppw_cpus wanted, before;

    if (!parse_cpus(cpus, &wanted, error))
        return NULL;

    g_autoptr(GArray) threads = threads_of(pid);
    struct ppw_binding *binding = g_new(struct ppw_binding, 1);
    *binding = (struct ppw_binding){ pid, g_hash_table_new_full(NULL, NULL, NULL, g_free) };
    for (guint i = 0; i < threads->len; i++) {
        int thread = g_array_index(threads, int, i);

        if (sched_getaffinity(thread, sizeof before, before.sets) == 0 &&
            sched_setaffinity(thread, sizeof wanted, wanted.sets) == 0) {
            g_hash_table_insert(binding->before, GINT_TO_POINTER(thread),
                                g_memdup2(&before, sizeof before));
        } else if (errno != ESRCH) {
            ppw_agent_fail(error, errno, "cannot bind the program to CPUs %s", cpus);
            ppw_binding_free(binding, true);
            return NULL;
        }
    }
    return binding;
}

/* A thread that began meanwhile gets what the main thread had. */
void ppw_binding_free(struct ppw_binding *binding, bool undoes)
{
    if (!binding)
        return;

    g_autoptr(GArray) threads = threads_of(binding->pid);
    for (guint i = 0; undoes && i < threads->len; i++) {
        int thread = g_array_index(threads, int, i);
        const struct ppw_cpus *cpus = g_hash_table_lookup(binding->before, GINT_TO_POINTER(thread));

        if (!cpus)
            cpus = g_hash_table_lookup(binding->before, GINT_TO_POINTER(binding->pid));
        if (cpus)
            sched_setaffinity(thread, sizeof *cpus, cpus->sets);
    }
    g_hash_table_unref(binding->before);
    g_free(binding);
}
