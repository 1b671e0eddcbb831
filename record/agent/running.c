/* Drives a recording while it runs: readings, the program's output, the budget, pauses, the end. */
#include "record/agent/recording.h"

#include <errno.h>
#include <glib-unix.h>
#include <sys/ioctl.h>

#define REVIEW_MS 1000
#define GRACE_MS 5000 /* between SIGTERM and SIGKILL */
#define OUTPUT_PIECE_BYTES (16 << 10)
#define NS_PER_MS 1000000

static void announce(struct ppw_recording *recording)
{
    if (recording->intake)
        ppw_intake_end_round(recording->intake);
    ppw_journal_flush(recording->journal);
    recording->changed(recording->data);
}

static void enter_state(struct ppw_recording *recording, enum ppw_recording_state state,
                        const char *text)
{
    ppw_intake_end_round(recording->intake);
    ppw_recording_set_state(recording, (struct ppw_entry_state){
                                           .time_ns = ppw_now_ns(), .state = state, .text = text });
}

static void note_rate(struct ppw_recording *recording)
{
    ppw_journal_add(recording->journal,
                    &(ppw_message){ PPW_ENTRY_RATE, .rate = { ppw_now_ns(), recording->interval_ns,
                                                              recording->budget.slowdown } });
}

/* Also charges the recording for the time of its probes' own processes. */
static void note_usage(struct ppw_recording *recording)
{
    const struct ppw_entry_usage before = recording->usage;
    struct ppw_entry_usage *usage = &recording->usage;
    uint64_t helper_ns, helper_bytes;

    ppw_probes_helper_cost(recording->probes, &helper_ns, &helper_bytes);

    int64_t more_ns = MAX((int64_t)helper_ns - recording->helper_cpu_ns, 0);
    recording->budget.spent_ns += more_ns;
    recording->helper_cpu_ns += more_ns;
    usage->time_ns = ppw_now_ns();
    usage->cpu_ns = ppw_own_cpu_ns() - recording->own_cpu_at_start_ns + recording->helper_cpu_ns;
    usage->cpu_ppm = (int64_t)(1e6 * (double)(usage->cpu_ns - before.cpu_ns) /
                               (double)MAX(usage->time_ns - before.time_ns, 1));
    usage->memory_bytes = ppw_own_memory_bytes() + (int64_t)helper_bytes;
    if (!ppw_journal_is_choked(recording->journal))
        ppw_journal_add(recording->journal, &(ppw_message){ PPW_ENTRY_USAGE, .usage = *usage });
}

static void keep_to_budget(struct ppw_recording *recording)
{
    struct ppw_budget *budget = &recording->budget;
    const int64_t memory_bytes = recording->usage.memory_bytes;
    int64_t share_ppm;

    if (memory_bytes > budget->memory_bytes && ppw_journal_shrink(recording->journal))
        ppw_journal_notice(recording->journal, "buffer_shrunk",
                           "The agent halved its buffer to keep to its budget of memory.");

    enum ppw_verdict verdict = ppw_budget_review(budget, ppw_now_ns(), memory_bytes, &share_ppm);
    if (verdict == PPW_VERDICT_NONE)
        return;
    ppw_probes_slow_down(recording->probes, budget->slowdown);
    note_rate(recording);
    if (verdict == PPW_VERDICT_EASED)
        return;

    g_autofree char *cause =
        verdict == PPW_VERDICT_OVER_CPU
            ? g_strdup_printf("%.3g%% of a core against a budget of %.3g%%",
                              (double)share_ppm / 1e4, (double)budget->cpu_ppm / 1e4)
            : g_strdup_printf("%.1f MiB against a budget of %.1f MiB",
                              (double)memory_bytes / 0x1p20, (double)budget->memory_bytes / 0x1p20);
    ppw_journal_notice(recording->journal, "rates_lowered",
                       "The agent used %s, so it made periods %u times as long as was asked, and "
                       "thinned tracepoints' events likewise. Totals are exact.",
                       cause, budget->slowdown);
}

static gboolean on_review(void *data)
{
    struct ppw_recording *recording = data;

    note_usage(recording);
    if (recording->state->state.state == PPW_RECORDING_RUNNING)
        keep_to_budget(recording);
    announce(recording);
    ppw_take_cpu_ns();
    return G_SOURCE_CONTINUE;
}

static gboolean on_probes(G_GNUC_UNUSED int descriptor, G_GNUC_UNUSED GIOCondition condition,
                          void *data)
{
    struct ppw_recording *recording = data;

    ppw_probes_dispatch(recording->probes);
    announce(recording);
    recording->budget.spent_ns += ppw_take_cpu_ns();
    recording->budget.rounds++;
    return G_SOURCE_CONTINUE;
}

/* `which` is 0 for the standard output. Returns what read() did. */
static ssize_t take_output(struct ppw_recording *recording, int which)
{
    uint8_t bytes[OUTPUT_PIECE_BYTES];
    ssize_t size = read(recording->program->outputs[which], bytes, sizeof bytes);

    if (size > 0)
        ppw_intake_output(recording->intake,
                          &(struct ppw_entry_output){ ppw_now_ns(), which + 1, { bytes, size } });
    return size;
}

static gboolean on_output(int descriptor, G_GNUC_UNUSED GIOCondition condition, void *data)
{
    struct ppw_recording *recording = data;
    int which = descriptor == recording->program->outputs[1];

    if (take_output(recording, which) == 0)
        g_clear_handle_id(&recording->output_watches[which], g_source_remove);
    announce(recording);
    ppw_take_cpu_ns();
    return G_SOURCE_CONTINUE;
}

/* Only what is there now: a process that the program left behind may write for ever. */
static void drain_output(struct ppw_recording *recording, int which)
{
    int left = 0;

    if (recording->output_watches[which])
        ioctl(recording->program->outputs[which], FIONREAD, &left);
    for (ssize_t size; left > 0 && (size = take_output(recording, which)) > 0;)
        left -= (int)size;
    g_clear_handle_id(&recording->output_watches[which], g_source_remove);
}

static void finish(struct ppw_recording *recording)
{
    struct ppw_entry_state state = { .state = PPW_RECORDING_PACKING,
                                     .ending = PPW_ENDING_STOPPED,
                                     .text = recording->stop_reason };

    g_clear_handle_id(&recording->probes_watch, g_source_remove);
    g_clear_handle_id(&recording->program_watch, g_source_remove);
    g_clear_handle_id(&recording->review_timer, g_source_remove);
    g_clear_handle_id(&recording->deadline_timer, g_source_remove);
    drain_output(recording, 0);
    drain_output(recording, 1);
    note_usage(recording);
    g_clear_pointer(&recording->probes, ppw_probes_close);
    state.time_ns = ppw_now_ns();
    g_clear_pointer(&recording->intake, ppw_intake_close);
    ppw_program_close(g_steal_pointer(&recording->program), &state);
    recording->paused_by = NULL;
    ppw_recording_set_state(recording, state);
    ppw_recording_pack(recording);
}

static gboolean on_program_ended(G_GNUC_UNUSED int descriptor, G_GNUC_UNUSED GIOCondition condition,
                                 void *data)
{
    struct ppw_recording *recording = data;

    finish(recording);
    recording->changed(recording->data);
    return G_SOURCE_REMOVE;
}

static gboolean on_grace_over(void *data)
{
    struct ppw_recording *recording = data;

    recording->deadline_timer = 0;
    ppw_program_signal(recording->program, SIGKILL);
    return G_SOURCE_REMOVE;
}

void ppw_recording_stop(struct ppw_recording *recording, const char *reason)
{
    if (!ppw_recording_is_running(recording) || recording->stop_reason)
        return;
    recording->stop_reason = reason;
    if (!recording->program || recording->program->is_attached) {
        finish(recording);
        return;
    }
    ppw_program_signal(recording->program, SIGTERM);
    ppw_recording_resume(recording, NULL, NULL);
    g_clear_handle_id(&recording->deadline_timer, g_source_remove);
    recording->deadline_timer = g_timeout_add(GRACE_MS, on_grace_over, recording);
}

/* A timer cannot wait for more than some weeks, so this one may be set again. */
static gboolean on_deadline(void *data)
{
    struct ppw_recording *recording = data;
    int64_t left_ns =
        recording->duration_ns - (ppw_now_ns() - recording->begin->begin.monotonic_ns);

    recording->deadline_timer = 0;
    if (left_ns > 0) {
        recording->deadline_timer =
            g_timeout_add(MIN(left_ns / NS_PER_MS + 1, G_MAXINT), on_deadline, recording);
    } else {
        ppw_recording_stop(recording, "its time was up");
        recording->changed(recording->data);
    }
    return G_SOURCE_REMOVE;
}

void ppw_recording_run(struct ppw_recording *recording)
{
    const struct ppw_program *program = recording->program;

    recording->usage.time_ns = recording->budget.since_ns = ppw_now_ns();
    recording->own_cpu_at_start_ns = ppw_own_cpu_ns();
    recording->probes_watch =
        g_unix_fd_add(ppw_probes_descriptor(recording->probes), G_IO_IN, on_probes, recording);
    for (int which = 0; program && !program->is_attached && which < 2; which++)
        recording->output_watches[which] =
            g_unix_fd_add(program->outputs[which], G_IO_IN, on_output, recording);
    if (program)
        recording->program_watch =
            g_unix_fd_add(program->ended, G_IO_IN, on_program_ended, recording);
    recording->review_timer = g_timeout_add(REVIEW_MS, on_review, recording);
    if (recording->duration_ns)
        recording->deadline_timer = g_timeout_add(0, on_deadline, recording);
    enter_state(recording, PPW_RECORDING_RUNNING, NULL);
}

static bool require_running(const struct ppw_recording *recording, GError **error)
{
    return ppw_recording_is_running(recording) ||
           ppw_protocol_fail(error, PPW_PROTOCOL_ERROR_STATE, "recording %u has ended",
                             recording->id);
}

bool ppw_recording_pause(struct ppw_recording *recording, const void *client, GError **error)
{
    if (!require_running(recording, error))
        return false;
    if (recording->stop_reason)
        return ppw_protocol_fail(error, PPW_PROTOCOL_ERROR_STATE, "recording %u is being stopped",
                                 recording->id);
    if (recording->state->state.state == PPW_RECORDING_RUNNING) {
        if (recording->program && !ppw_program_pause(recording->program, error))
            return false;
        ppw_probes_pause(recording->probes, true);
        enter_state(recording, PPW_RECORDING_PAUSED, NULL);
    }
    recording->paused_by = client;
    return true;
}

bool ppw_recording_resume(struct ppw_recording *recording, const char *reason, GError **error)
{
    if (recording->state->state.state != PPW_RECORDING_PAUSED)
        return require_running(recording, error);
    recording->paused_by = NULL;
    ppw_probes_pause(recording->probes, false);
    enter_state(recording, PPW_RECORDING_RUNNING, reason);
    if (recording->program)
        ppw_program_resume(recording->program);
    recording->budget.since_ns = ppw_now_ns();
    recording->budget.spent_ns = recording->budget.rounds = 0;
    return true;
}

/* The budget judges the new rates afresh. */
bool ppw_recording_retune(struct ppw_recording *recording, const struct ppw_retune *retune,
                          GError **error)
{
    struct ppw_budget *budget = &recording->budget;
    bool is_done = require_running(recording, error) &&
                   ppw_check_rates(retune->interval_ns, retune->budget_cpu_ppm,
                                   retune->budget_memory_bytes, error);

    if (!is_done)
        return false;
    if (retune->budget_cpu_ppm)
        budget->cpu_ppm = retune->budget_cpu_ppm;
    if (retune->budget_memory_bytes)
        budget->memory_bytes = retune->budget_memory_bytes;
    if (retune->interval_ns) {
        recording->interval_ns = retune->interval_ns;
        ppw_probes_set_period(recording->probes, retune->interval_ns);
    }
    if (retune->interval_ns || budget->slowdown > 1) {
        *budget = (struct ppw_budget){ budget->cpu_ppm, budget->memory_bytes, .slowdown = 1,
                                       .since_ns = ppw_now_ns() };
        ppw_probes_slow_down(recording->probes, 1);
        note_rate(recording);
    }
    for (const char *const *request = retune->probes; is_done && *request; request++)
        is_done = ppw_probes_retune(recording->probes, *request, error);
    ppw_intake_end_round(recording->intake);
    ppw_journal_flush(recording->journal);
    return is_done;
}
