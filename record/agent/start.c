/* Checks a plan, and brings its recording to the point where the program runs. */
#include "record/agent/recording.h"

#include "format/wire/ticks.h"
#include "record/agent/helper.h"
#include "record/agent/machine.h"
#include "record/agent/triggers.h"

#include <string.h>

#define SHORTEST_INTERVAL_NS 100000
#define LONGEST_INTERVAL_NS (86400 * PPW_NS_PER_SECOND)
#define DEFAULT_BUFFER_BYTES (2 << 20)
#define SMALLEST_BUFFER_BYTES (4 << 10)
#define LARGEST_BUFFER_BYTES (1 << 30)
#define DEFAULT_CPU_PPM 50000
#define DEFAULT_MEMORY_BYTES (64 << 20) /* beside the buffer */

static bool require(bool holds, const char *rule, GError **error)
{
    return holds || ppw_protocol_fail(error, PPW_PROTOCOL_ERROR_INVALID, "%s", rule);
}

static bool is_unset_or_within(int64_t value, int64_t least, int64_t most)
{
    return !value || (value >= least && value <= most);
}

bool ppw_check_rates(int64_t interval_ns, int64_t cpu_ppm, int64_t memory_bytes, GError **error)
{
    return require(is_unset_or_within(interval_ns, SHORTEST_INTERVAL_NS, LONGEST_INTERVAL_NS),
                   "the period must be from 0.1 ms to a day", error) &&
           require(cpu_ppm >= 0 && memory_bytes >= 0, "a budget cannot be negative", error);
}

static bool check_plan(const struct ppw_agent_plan *plan, GError **error)
{
    const bool attaches = plan->target == PPW_WATCHED_PROCESS, has_command = *plan->command;

    for (const char *const *setting = plan->environment; *setting; setting++)
        if (**setting == '=' || !strchr(*setting, '='))
            return ppw_protocol_fail(error, PPW_PROTOCOL_ERROR_INVALID,
                                     "'%s' in the environment is not NAME=VALUE", *setting);
    return require(has_command || plan->target != PPW_WATCHED_COMMAND, "there is no command to run",
                   error) &&
           require(!attaches || (plan->pid && plan->pid <= G_MAXINT && !has_command),
                   "attaching takes the id of a process, and no command", error) &&
           require(attaches || has_command || !*plan->cpus, "there is no program to bind to CPUs",
                   error) &&
           require(
               is_unset_or_within(plan->buffer_bytes, SMALLEST_BUFFER_BYTES, LARGEST_BUFFER_BYTES),
               "the buffer must be from 4 KiB to 1 GiB", error) &&
           require(plan->duration_ns >= 0, "the duration cannot be negative", error) &&
           ppw_check_rates(plan->interval_ns, plan->budget_cpu_ppm, plan->budget_memory_bytes,
                           error);
}

static char **environment_of(const struct ppw_agent_plan *plan, const struct ppw_origin *origin)
{
    char **environment = g_strdupv(origin->environment);

    if (*plan->folder) {
        g_autofree char *folder = g_canonicalize_filename(plan->folder, NULL);

        environment = g_environ_setenv(environment, "PWD", folder, TRUE);
    }
    for (const char *const *setting = plan->environment; *setting; setting++) {
        g_auto(GStrv) pair = g_strsplit(*setting, "=", 2);

        environment = g_environ_setenv(environment, pair[0], pair[1], TRUE);
    }
    return environment;
}

static void add_all(GPtrArray *words, const char *const *more)
{
    for (; *more; more++)
        g_ptr_array_add(words, g_strdup(*more));
}

static void add_tracing_options(GPtrArray *command, const GArray *triggers)
{
    if (ppw_triggers_steer(triggers, PPW_SWITCH_TRACING))
        g_ptr_array_add(command, g_strdup(ppw_triggers_begin_off(triggers, PPW_SWITCH_TRACING)
                                              ? "--trace-off"
                                              : "--trace"));
    for (guint i = 0; i < triggers->len; i++) {
        const struct ppw_trigger *trigger = &g_array_index(triggers, struct ppw_trigger, i);

        if (!trigger->is_threshold)
            g_ptr_array_add(command, g_strconcat("--trace-", trigger->turns_on ? "start" : "stop",
                                                 "=", trigger->name, NULL));
    }
}

/* The environment under which the command records into the recording's folder. */
static char **prepare_recorder(const struct ppw_recording *recording,
                               const struct ppw_agent_plan *plan, GError **error)
{
    g_autoptr(GPtrArray) command = g_ptr_array_new_with_free_func(g_free);

    g_ptr_array_add(command, g_strdup(PPW_PPWRUN));
    g_ptr_array_add(command, g_strconcat("--prepare=", recording->folder, NULL));
    if (ppw_probes_recorder_jobs(recording->probes) & PPW_RECORD_USER_EVENTS &&
        !ppw_triggers_steer(recording->triggers, PPW_SWITCH_TRACING))
        g_ptr_array_add(command, g_strdup("--trace"));
    add_tracing_options(command, recording->triggers);
    add_all(command, plan->recorder_options);
    g_ptr_array_add(command, g_strdup("--"));
    add_all(command, plan->command);
    g_ptr_array_add(command, NULL);
    return ppw_helper_run((const char **)command->pdata, recording->environment, error);
}

static bool get_program(struct ppw_recording *recording, const struct ppw_agent_plan *plan,
                        const struct ppw_origin *origin, bool has_recorder, GError **error)
{
    if (!*plan->command && has_recorder)
        return require(
            false, "function tracing and user events need a command that the agent starts", error);
    if (plan->target == PPW_WATCHED_PROCESS)
        return (recording->program = ppw_program_attach(plan, error));
    if (!*plan->command)
        return true;

    g_auto(GStrv) environment =
        has_recorder ? prepare_recorder(recording, plan, error) : g_strdupv(recording->environment);
    return environment && (recording->program = ppw_program_fork(plan, environment, origin, error));
}

static bool open_journal(struct ppw_recording *recording, const struct ppw_agent_plan *plan,
                         bool has_recorder, GError **error)
{
    g_autoptr(ppw_message) identity = ppw_machine_identify();
    const struct ppw_program *program = recording->program;
    const int64_t buffer_bytes = plan->buffer_bytes ? plan->buffer_bytes : DEFAULT_BUFFER_BYTES;
    const ppw_message begin = {
        PPW_ENTRY_BEGIN,
        .begin = { .target = plan->target,
                   .command = program ? (const char **)program->command : NULL,
                   .pid = program ? program->pid : 0,
                   .host = identity->machine.host,
                   .architecture = identity->machine.architecture,
                   .cpu = identity->machine.cpu,
                   .kernel = identity->machine.kernel,
                   .realtime_ns = ppw_clock_ns(CLOCK_REALTIME),
                   .monotonic_ns = ppw_now_ns(),
                   .interval_ns = recording->interval_ns,
                   .has_recorder = has_recorder,
                   .metrics = plan->metrics,
                   .counter_numbers = plan->counter_numbers },
    };

    recording->budget = (struct ppw_budget){
        .cpu_ppm = plan->budget_cpu_ppm ? plan->budget_cpu_ppm : DEFAULT_CPU_PPM,
        .memory_bytes = plan->budget_memory_bytes ? plan->budget_memory_bytes
                                                  : DEFAULT_MEMORY_BYTES + buffer_bytes,
        .slowdown = 1,
    };
    recording->begin = ppw_message_copy(&begin);
    recording->journal =
        ppw_journal_new(recording->folder, plan->storage, buffer_bytes, &begin, error);
    return recording->journal;
}

static bool set_up(struct ppw_recording *recording, const struct ppw_agent_plan *plan,
                   const struct ppw_origin *origin, GError **error)
{
    struct ppw_probes_target target = {
        .pid = plan->target == PPW_WATCHED_PROCESS ? (int32_t)plan->pid : *plan->command != NULL,
        .is_before_exec = *plan->command,
        .is_system_wide = plan->target == PPW_WATCHED_SYSTEM,
    };

    recording->storage = plan->storage;
    recording->interval_ns = plan->interval_ns ? plan->interval_ns : PPW_NS_PER_SECOND;
    recording->duration_ns = plan->duration_ns;
    recording->environment = environment_of(plan, origin);
    if (!(recording->triggers = ppw_triggers_parse(plan->triggers, error)) ||
        !(recording->probes = ppw_probes_resolve(plan->probes, &target, error)))
        return false;

    bool has_recorder = ppw_probes_recorder_jobs(recording->probes) || *plan->recorder_options ||
                        ppw_triggers_steer(recording->triggers, PPW_SWITCH_TRACING);
    if (!get_program(recording, plan, origin, has_recorder, error) ||
        !open_journal(recording, plan, has_recorder, error))
        return false;
    target.pid = (int32_t)recording->begin->begin.pid;
    recording->intake = ppw_intake_new(recording->journal, recording->triggers, recording->folder);

    const struct ppw_probes_sink sink = ppw_intake_sink(recording->intake);
    return ppw_probes_open(recording->probes, &target, recording->interval_ns, &sink, error) &&
           ppw_intake_check_triggers(recording->intake, error) &&
           (!*plan->command || ppw_program_release(recording->program, error));
}

struct ppw_recording *ppw_recording_start(const struct ppw_home *home,
                                          const struct ppw_agent_plan *plan,
                                          const struct ppw_origin *origin, GError **error)
{
    uint32_t id = check_plan(plan, error) ? ppw_home_add_recording(home, error) : 0;

    if (!id)
        return NULL;

    struct ppw_recording *recording = ppw_recording_new(home, id);
    if (!set_up(recording, plan, origin, error)) {
        ppw_recording_free(recording, true);
        return NULL;
    }
    ppw_recording_run(recording);
    return recording;
}
