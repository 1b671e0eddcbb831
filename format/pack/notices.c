#include "format/pack/notices.h"

#include "format/pack/job_report.h"
#include "format/wire/triggers.h"

static const struct trouble {
    const char *id, *counted, *meaning;
    bool is_loss;
} troubles[PPW_TROUBLES] = {
    [PPW_TROUBLE_DISK_TRACE] = { "disk_full", "threads",
                                 "The trace ends early for want of disk space. The profile is "
                                 "whole",
                                 true },
    [PPW_TROUBLE_DISK_PROFILE] = { "lost_calls", "threads",
                                   "The disk was full, so some calls, their names or whole threads "
                                   "are missing from the profile",
                                   true },
    [PPW_TROUBLE_BUDGET] = { "trace_budget", "threads",
                             "The trace ends at its size budget. The profile is whole", true },
    [PPW_TROUBLE_RING] = { "trace_ring", "chunks dropped",
                           "The trace holds only the end of the run. The profile is whole", false },
    [PPW_TROUBLE_REENTRY] = { "lost_events", "events",
                              "A signal handler made more calls amid the recorder than it can "
                              "queue, so counts inside "
                              "handlers are too low",
                              true },
    [PPW_TROUBLE_NEWER_SHMEM] = { "newer_shmem", "processes",
                                  "The library has OpenSHMEM 1.5, whose new functions are not "
                                  "recorded. Transfers with a context are left out once a team has "
                                  "made one",
                                  false },
    [PPW_TROUBLE_ABSENT_SHMEM] = { "absent_shmem", "calls",
                                   "The program called OpenSHMEM functions that no library has, "
                                   "and they did nothing",
                                   false },
    [PPW_TROUBLE_TREE_LIMIT] = { "tree_limit", "threads",
                                 "Call paths beyond the first million are listed under (other call "
                                 "paths). Functions' "
                                 "figures are whole",
                                 false },
    [PPW_TROUBLE_STACK_SWITCH] = { "stack_switch", "switches",
                                   "The program switches stacks by other means than swapcontext. "
                                   "Counts are right, but a "
                                   "function's time ends where it was switched out",
                                   false },
    [PPW_TROUBLE_READ_ONLY] = { "hooks_stay", "hooks",
                                "Code could not be made writable, so throttled functions still pay "
                                "for a test",
                                false },
    [PPW_TROUBLE_NO_SLEDS] = { "hooks_off", "modules",
                               "Code could not be made writable, so functions built by Clang were "
                               "sampled, not timed. "
                               "Build with --inst-portable to time them",
                               true },
    [PPW_TROUBLE_NO_SAMPLES] = { "no_samples", "threads or processes",
                                 "Sampling stopped or could not start, as when the program uses "
                                 "SIGURG. The time of "
                                 "throttled functions and libraries then stays with their callers",
                                 false },
    [PPW_TROUBLE_UNKNOWN_MPI] = { "unknown_mpi", "processes",
                                  "Some MPI calls were not recorded: they go to a stub, or to an "
                                  "MPI "
                                  "that PPW was not built for. To add one, configure PPW with "
                                  "--with-openmpi=MPICC or --with-mpich=MPICC",
                                  false },
    [PPW_TROUBLE_MPI_MEMORY] = { "lost_messages", "allocations",
                                 "Memory ran out, so some MPI messages are missing", true },
    [PPW_TROUBLE_OTHER_JOB] = { "other_job", "communicators",
                                "Messages to and from spawned or connected processes are left out, "
                                "since those have no rank in this job",
                                false },
    [PPW_TROUBLE_PHASE] = { "unmatched_phase", "ends",
                            "Phases were ended that had not begun on that thread", false },
    [PPW_TROUBLE_NO_METERS] = { "counters_missing", "processes",
                                "Counters were asked for, but the recorder found no list of them "
                                "in the spool's folder",
                                false },
    [PPW_TROUBLE_SUPPLIED] = { "counter_refused", "values",
                               "Values of the program's own counters are left out: they were "
                               "negative, had no name, or had one beyond the first 64",
                               false },
    [PPW_TROUBLE_SELECTION] = { "selection_failed", "modules",
                                "The selective file could not be applied to all of the program",
                                false },
    [PPW_TROUBLE_UNTRACED] = { "trace_gaps", "gaps",
                               "Tracing was stopped for a part of the run, which shows "
                               "as " PPW_UNTRACED_REGION ". The profile is whole",
                               false },
};

static void clear_notice(void *notice)
{
    g_free((char *)((struct ppw_run_notice *)notice)->text);
}

GArray *ppw_notices_new(void)
{
    GArray *notices = g_array_new(false, false, sizeof(struct ppw_run_notice));

    g_array_set_clear_func(notices, clear_notice);
    return notices;
}

void ppw_notices_add(GArray *notices, const char *id, const char *format, ...)
{
    struct ppw_run_notice notice = { id, NULL };
    va_list arguments;

    va_start(arguments, format);
    notice.text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_array_append_val(notices, notice);
}

static bool is_unfinished(const struct ppw_member *member)
{
    return !member->process.complete;
}

static bool was_aborted(const struct ppw_member *member)
{
    return member->aborted_in;
}

static void add_aborts(GArray *notices, const GPtrArray *members)
{
    g_autofree char *ranks = ppw_job_name_ranks(members, was_aborted);

    for (unsigned i = 0; ranks && i < members->len; i++) {
        const struct ppw_member *member = members->pdata[i];

        if (was_aborted(member)) {
            ppw_notices_add(notices, "aborted", "MPI aborted %s; the first of them was in %s.",
                            ranks, member->aborted_in);
            return;
        }
    }
}

static void explain_trigger(GArray *notices, const struct ppw_trigger *trigger, bool is_found)
{
    const char *action = trigger->starts ? "starts" : "stops";
    int length = (int)trigger->length;

    if (is_found)
        ppw_notices_add(notices, "trigger_unfired",
                        "The trigger on %.*s that %s tracing never fired.", length, trigger->name,
                        action);
    else if (trigger->kind == PPW_TRIGGER_CALL)
        ppw_notices_add(notices, "trigger_unknown",
                        "The trigger that %s tracing names no function of the program: %.*s. It "
                        "may be inlined, or not built with ppwcc.",
                        action, length, trigger->name);
    else
        ppw_notices_add(
            notices, "trigger_unknown",
            "The trigger that %s tracing names no counter of the run: %.*s. See --counters.",
            action, length, trigger->name);
}

void ppw_notices_add_trace(GArray *notices, const GPtrArray *members)
{
    struct ppw_trigger triggers[PPW_MAX_TRIGGERS];
    unsigned count = 0, found = 0, fired = 0;
    bool is_cut = false;

    for (unsigned i = 0; i < members->len; i++) {
        const struct ppw_spool *spool = ((const struct ppw_member *)members->pdata[i])->spool;

        if (!count)
            count = ppw_triggers_parse(ppw_spool_string(spool, spool->head.triggers - 1), triggers);
        found |= spool->head.triggers_found;
        fired |= spool->head.triggers_fired;
        is_cut |= spool->is_trace_cut;
    }
    for (unsigned i = 0; i < count; i++)
        if (triggers[i].kind != PPW_TRIGGER_TIME && !(fired >> i & 1))
            explain_trigger(notices, &triggers[i], found >> i & 1);
    if (is_cut)
        ppw_notices_add(
            notices, "trace_ring",
            "This snapshot holds only the latest part of the trace. The profile is whole.");
}

bool ppw_notices_add_troubles(GArray *notices, const GPtrArray *members)
{
    uint64_t counts[PPW_TROUBLES] = { 0 };
    unsigned unfinished = 0;
    bool has_loss = false;

    for (unsigned i = 0; i < members->len; i++) {
        const struct ppw_member *member = members->pdata[i];

        unfinished += !member->process.complete;
        for (int trouble = 0; trouble < PPW_TROUBLES; trouble++)
            counts[trouble] += member->spool->head.troubles[trouble];
    }

    g_autofree char *ranks = ppw_job_name_ranks(members, is_unfinished);
    add_aborts(notices, members);
    if (unfinished && ((const struct ppw_member *)members->pdata[0])->spool->frozen)
        ppw_notices_add(notices, "still_running",
                        "The program was still running. Its open calls count up to that moment.");
    else if (unfinished)
        ppw_notices_add(
            notices, "unfinished",
            "%u of %u processes did not reach their exit%s%s. Their open calls count up to "
            "the end; `ppwprof last-calls` shows where each thread stood.",
            unfinished, members->len, ranks ? ": " : "", ranks ? ranks : "");
    for (int i = 0; i < PPW_TROUBLES; i++) {
        if (counts[i])
            ppw_notices_add(notices, troubles[i].id, "%s (%s: %" G_GUINT64_FORMAT ").",
                            troubles[i].meaning, troubles[i].counted, counts[i]);
        has_loss |= counts[i] && troubles[i].is_loss;
    }
    return has_loss || unfinished;
}
