/* Describes the machine: its make, probes, counters and processes. */
#include "config.h"

#include "record/agent/machine.h"

#include "record/agent/budget.h"
#include "record/agent/probes/probes.h"
#include "record/counters/names.h"
#include "record/launch/cpu_name.h"

#include <linux/perf_event.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#define MOST_REGISTERS 32
#define LISTED_COMMAND_BYTES 1024
#define LISTED_WORDS 32

ppw_message *ppw_machine_identify(void)
{
    struct utsname system;

    uname(&system);

    g_autofree char *cpu = ppw_cpu_name(system.machine);
    g_autofree char *kernel = g_strjoin(" ", system.sysname, system.release, NULL);
    const struct ppw_machine_facts machine = {
        .agent_version = PACKAGE_VERSION,
        .agent_pid = getpid(),
        .host = system.nodename,
        .architecture = system.machine,
        .cpu = cpu,
        .kernel = kernel,
        .cpus = sysconf(_SC_NPROCESSORS_ONLN),
        .memory_bytes = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
        .agent_cpu_ns = ppw_own_cpu_ns(),
        .agent_memory_bytes = ppw_own_memory_bytes(),
    };
    return ppw_message_copy(&(ppw_message){ PPW_MESSAGE_MACHINE, .machine = machine });
}

/* The kernel refuses a group that could never count at once. A seccomp filter might kill us for
 * asking. */
static uint32_t count_registers(void)
{
    const struct perf_event_attr event = { .size = sizeof event,
                                           .type = PERF_TYPE_HARDWARE,
                                           .config = PERF_COUNT_HW_BRANCH_MISSES,
                                           .exclude_kernel = 1,
                                           .exclude_hv = 1 };
    int group[MOST_REGISTERS];
    uint32_t count = 0;

    while (count < MOST_REGISTERS && prctl(PR_GET_SECCOMP) == 0 &&
           (group[count] = (int)syscall(SYS_perf_event_open, &event, 0, -1, count ? group[0] : -1,
                                        PERF_FLAG_FD_CLOEXEC)) >= 0)
        count++;
    for (uint32_t i = 0; i < count; i++)
        close(group[i]);
    return count;
}

struct offers {
    GArray *probes;
    GStringChunk *texts;
};

static void add_probe(const struct ppw_probe_listing *probe, void *data)
{
    const struct offers *offers = data;
    const struct ppw_probe_offer offer = {
        .name = g_string_chunk_insert(offers->texts, probe->name),
        .description = g_string_chunk_insert(offers->texts, probe->description),
        .needs = g_string_chunk_insert(offers->texts, probe->needs),
        .options = g_string_chunk_insert(offers->texts, probe->options),
        .answers = g_string_chunk_insert(offers->texts, probe->answers),
        .problem = g_string_chunk_insert(offers->texts, probe->problem),
        .library = g_string_chunk_insert(offers->texts, probe->library),
    };

    g_array_append_val(offers->probes, offer);
}

ppw_message *ppw_machine_describe(void)
{
    g_autoptr(ppw_message) reply = ppw_machine_identify();
    g_autoptr(GArray) probes = g_array_new(FALSE, FALSE, sizeof(struct ppw_probe_offer));
    g_autoptr(GStringChunk) texts = g_string_chunk_new(4096);

    ppw_probes_list(add_probe, &(struct offers){ probes, texts });
    reply->machine.probes = (struct ppw_probe_offer *)probes->data;
    reply->machine.probe_count = probes->len;
    reply->machine.hardware_counters = count_registers();
    return ppw_message_copy(reply);
}

static void shorten(char **command)
{
    size_t left = LISTED_COMMAND_BYTES;

    for (size_t i = 0; command[i]; i++) {
        size_t length = strnlen(command[i], left);

        command[i][length] = 0;
        if (!left || i >= LISTED_WORDS)
            g_clear_pointer(&command[i], g_free);
        left -= length;
    }
}

ppw_message *ppw_machine_processes(void)
{
    g_autoptr(GArray) ids = ppw_list_ids("/proc");
    g_autoptr(GArray) offers = g_array_new(FALSE, FALSE, sizeof(struct ppw_process_offer));
    g_autoptr(GPtrArray) commands = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);

    for (guint i = 0; i < ids->len; i++) {
        int pid = g_array_index(ids, int, i);
        char **command =
            pid != getpid() && kill(pid, 0) == 0 ? ppw_process_texts(pid, "cmdline") : NULL;

        g_ptr_array_add(commands, command);
        if (!command || !*command) /* the kernel's threads and zombies have none */
            continue;
        shorten(command);
        g_array_append_vals(offers, &(struct ppw_process_offer){ pid, (const char **)command }, 1);
    }
    return ppw_message_copy(
        &(ppw_message){ PPW_MESSAGE_PROCESSES,
                        .processes = { (struct ppw_process_offer *)offers->data, offers->len } });
}

char **ppw_counters_command(const char *domain, GError **error)
{
    const char *command[] = { PPW_COUNTERS_HELPER, "fields", *domain ? domain : "user", NULL };
    const char *const domains[] = { "user", "kernel", "all", NULL };

    if (g_strv_contains(domains, command[2]))
        return g_strdupv((char **)command);
    ppw_protocol_fail(error, PPW_PROTOCOL_ERROR_INVALID,
                      "the domain is user, kernel or all, and not '%s'", domain);
    return NULL;
}

ppw_message *ppw_machine_counters(char **texts)
{
    enum {
        NAME,
        DESCRIPTION,
        BACKEND,
        PROBLEM,
        VIRTUAL,
        FIELDS
    };
    uint32_t count = g_strv_length(texts) / FIELDS;
    struct ppw_counter_offer *offers = g_new(struct ppw_counter_offer, count);

    for (uint32_t i = 0; i < count; i++, texts += FIELDS)
        offers[i] = (struct ppw_counter_offer){ texts[NAME], texts[DESCRIPTION], texts[BACKEND],
                                                texts[PROBLEM], *texts[VIRTUAL] };

    ppw_message *reply =
        ppw_message_copy(&(ppw_message){ PPW_MESSAGE_COUNTERS, .counters = { offers, count } });
    g_free(offers);
    return reply;
}
