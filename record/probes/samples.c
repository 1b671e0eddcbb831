/* Two clocks sample a thread, and neither fires inside a system call, so the program sees no extra
 * EINTR.
 *
 * A CPU timer signals on the way back to user code after each of the kernel's ticks. It is cheap,
 * since the tick comes anyway, and it accounts for time in the kernel. A thread that goes on using
 * the CPU also gets a perf event, which makes up the rate in user code. */
#include "record/probes/samples.h"

#include "format/wire/settings.h"
#include "record/probes/sample_event.h"
#include "record/runtime/life.h"
#include "record/runtime/meter.h"
#include "record/runtime/sample.h"
#include "record/runtime/stack.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

/* Before these releases, CPU timers signal from the tick itself. */
#ifdef __x86_64__
#define FIRST_HARMLESS_TIMER 510
#else
#define FIRST_HARMLESS_TIMER 516
#endif

/* The calling thread's tick-counted CPU clocks, as the kernel numbers them. */
#define CLOCK_USER_AND_KERNEL ((clockid_t)(~0u << 3 | 4))
#define CLOCK_USER ((clockid_t)(~0u << 3 | 5))

static bool is_sampling, is_timer_harmless;
static int64_t event_ready_ns;
static uint64_t tick_ns;

/* A seccomp filter may answer an unexpected system call by killing the process. */
static bool may_use_perf(void)
{
    return !ppw_process.settings.sample_by_timer && PPW_SYSCALL(SYS_prctl, PR_GET_SECCOMP) <= 0;
}

/* Needs the process's lock. */
static void open_event(struct ppw_lane *lane, bool may_be_quiet)
{
    uint64_t wanted_ns = ppw_process.settings.sample_period_ns;
    bool has_timer = lane->sampler.timer;

    lane->sampler.has_tried_event = true;
    if (!is_sampling || (has_timer && tick_ns <= wanted_ns))
        return;

    uint64_t period_ns = has_timer ? wanted_ns * tick_ns / (tick_ns - wanted_ns) : wanted_ns;

    may_be_quiet &= has_timer && tick_ns * 2 <= period_ns * PPW_QUIET_SAMPLES;
    if (!may_use_perf() || !((may_be_quiet && ppw_sample_event_open(lane, period_ns, true)) ||
                             ppw_sample_event_open(lane, period_ns, false)))
        ppw_process.head->samples_by_timer = true;
}

/* A thread may end before it meets a tick. Its first sample comes at a random point of a period,
 * so that brief threads get their share; the lasting event then takes over. */
static void open_first_event(struct ppw_lane *lane)
{
    uint64_t wanted_ns = ppw_process.settings.sample_period_ns;

    if (wanted_ns < tick_ns && !ppw_process.head->samples_by_timer &&
        ppw_clock_ns(CLOCK_MONOTONIC) >= event_ready_ns && may_use_perf())
        ppw_sample_event_open(lane, 1 + ppw_hash(ppw_ticks(), 0) % wanted_ns, false);
}

static void replace_event(struct ppw_lane *lane, bool may_be_quiet)
{
    uint64_t start = ppw_ticks();

    ppw_mutex_lock(&ppw_process.lock);
    ppw_sample_event_close(lane);
    open_event(lane, may_be_quiet);
    ppw_mutex_unlock(&ppw_process.lock);
    ppw_stack_charge_if_long(lane, start);
}

void ppw_probes_add_samples(struct ppw_lane *lane)
{
    if (!ppw_sample_event_drain(lane, ppw_process.settings.sample_period_ns) || !is_sampling)
        replace_event(lane, false);
}

/* The kernel's CPU clocks advance by whole ticks. */
static void read_ticks(struct ppw_sampler *sampler)
{
    sampler->user_ns = ppw_clock_ns(CLOCK_USER);
    sampler->kernel_ns = ppw_clock_ns(CLOCK_USER_AND_KERNEL) - sampler->user_ns;
}

/* Needs the process's lock. */
static void open_timer(struct ppw_lane *lane)
{
    struct sigevent signal = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = PPW_SAMPLE_SIGNAL };
    uint32_t period_ns = ppw_process.settings.sample_period_ns;
    struct timespec period = { period_ns / 1000000000, period_ns % 1000000000 };
    int timer = 0;

    signal._sigev_un._tid = lane->tid;
    if (is_sampling &&
        PPW_SYSCALL(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &signal, &timer) == 0) {
        lane->sampler.timer = timer + 1;
        read_ticks(&lane->sampler);
        PPW_SYSCALL(SYS_timer_settime, timer, 0, (&(struct itimerspec){ period, period }), NULL);
    }
}

static void close_timer(struct ppw_sampler *sampler)
{
    if (sampler->timer)
        PPW_SYSCALL(SYS_timer_delete, sampler->timer - 1);
    sampler->timer = 0;
}

/* The time since the last sample for which the thread could have run but had no processor. That
 * belongs to the code that was running, as real waiting belongs to the timed frame. */
static uint64_t stalled_ns(struct ppw_lane *lane)
{
    struct ppw_sampler *sampler = &lane->sampler, before = *sampler;
    struct rusage usage = { 0 };

    PPW_SYSCALL(SYS_getrusage, RUSAGE_THREAD, &usage);

    int64_t cpu_ns = ppw_clock_ns(CLOCK_THREAD_CPUTIME_ID);

    PPW_STORE(lane->thread.cpu_ns, cpu_ns);
    sampler->idle_ns = ppw_clock_ns(CLOCK_MONOTONIC) - cpu_ns;
    sampler->waits = usage.ru_nvcsw;
    if (!before.idle_ns || before.waits != sampler->waits || sampler->idle_ns < before.idle_ns)
        return 0;
    return (uint64_t)(sampler->idle_ns - before.idle_ns);
}

/* Beside an event, a tick in user code is one sample among all of them. */
static uint64_t weigh_tick(struct ppw_lane *lane)
{
    struct ppw_sampler *sampler = &lane->sampler, before = *sampler;

    read_ticks(sampler);

    uint64_t user_ns = (uint64_t)(sampler->user_ns - before.user_ns);
    int64_t kernel_ns = sampler->kernel_ns - before.kernel_ns;

    if (sampler->event)
        user_ns = sampler->has_tried_event
                      ? user_ns * ppw_process.settings.sample_period_ns / tick_ns
                      : 0;
    return user_ns + (kernel_ns > 0 ? (uint64_t)kernel_ns : 0);
}

static void take(struct ppw_lane *lane, void *argument)
{
    struct ppw_sample *sample = argument;

    ppw_lane_catch_up(lane, sample->start.registers[PPW_REGISTER_STACK]);
    if (lane->meter)
        ppw_meter_catch_up(lane, false);
    sample->ticks = ppw_ticks();
    if (sample->weight_ns)
        ppw_sample_add(lane, sample);
    if (!lane->sampler.has_tried_event && ppw_clock_ns(CLOCK_MONOTONIC) >= event_ready_ns)
        replace_event(lane, true);
}

static void on_signal(int number, siginfo_t *info, void *argument)
{
    struct ppw_sample sample = { .start =
                                     ppw_unwind_start_of(&((ucontext_t *)argument)->uc_mcontext) };
    struct ppw_lane *lane = ppw_lane_peek();

    (void)number;
    if (!lane) {
        ppw_sample_undo_restart(argument, false);
        return;
    }

    const struct ppw_sampler before = lane->sampler;

    if (info->si_code == SI_TIMER) {
        sample.weight_ns = weigh_tick(lane);
        sample.stalled_ns = stalled_ns(lane);
    } else if (info->si_code == POLL_IN && lane->sampler.event) {
        sample.weight_ns = ppw_process.settings.sample_period_ns;
        sample.stalled_ns = lane->sampler.timer ? 0 : stalled_ns(lane);
    }
    sample.weight_ns += sample.stalled_ns;
    ppw_sample_undo_restart(argument, info->si_code == SI_TIMER &&
                                          lane->sampler.kernel_ns > before.kernel_ns &&
                                          lane->sampler.waits != before.waits);
    /* A hook's time stays with the timed frame. It is claimed as any other handler would. */
    if (ppw_lane_claim(lane, sample.start.registers[PPW_REGISTER_STACK] -
                                 (lane->busy & PPW_BY_HOOK ? PPW_LEAST_SIGNAL_FRAME : 0))) {
        ppw_aside(lane, take, &sample);
        ppw_lane_close(lane);
    }
}

void ppw_samples_start(void)
{
    struct utsname system = { 0 };
    struct timespec tick = { 0, 0 };
    const char *release = system.release;

    if (!ppw_process.settings.sample_period_ns)
        return;
    PPW_SYSCALL(SYS_uname, &system);

    uint64_t major = ppw_text_number(&release, 10);

    release += *release == '.';
    is_timer_harmless = major * 100 + ppw_text_number(&release, 10) >= FIRST_HARMLESS_TIMER;
    PPW_SYSCALL(SYS_clock_getres, CLOCK_MONOTONIC_COARSE, &tick);
    tick_ns = (uint64_t)tick.tv_nsec;
    event_ready_ns = ppw_process.head->start.ns + PPW_PERF_READY_MS * INT64_C(1000000);
    is_sampling = ppw_sample_signal_take(on_signal);
    ppw_sample_signal_adopt(false);
}

void ppw_samples_thread_begin(struct ppw_lane *lane)
{
    lane->sampler = (struct ppw_sampler){ 0 };
    if (!ppw_process.settings.sample_period_ns)
        return;
    if (is_sampling) {
        ppw_sample_signal_stack(lane->scratch->signal_stack, sizeof lane->scratch->signal_stack);
        ppw_mutex_lock(&ppw_process.lock);
        if (is_timer_harmless)
            open_timer(lane);
        if (!lane->sampler.timer)
            open_event(lane, false);
        else
            open_first_event(lane);
        ppw_mutex_unlock(&ppw_process.lock);
    }
    if (!lane->sampler.timer && !lane->sampler.event)
        ppw_trouble(PPW_TROUBLE_NO_SAMPLES);
}

void ppw_samples_thread_end(struct ppw_lane *lane)
{
    if (ppw_lane_has_samples(lane))
        ppw_probes_add_samples(lane);
    ppw_mutex_lock(&ppw_process.lock);
    close_timer(&lane->sampler);
    ppw_sample_event_close(lane);
    ppw_mutex_unlock(&ppw_process.lock);
    ppw_sample_signal_stack(NULL, 0);
}

void ppw_samples_stop(void)
{
    ppw_mutex_lock(&ppw_process.lock);
    is_sampling = false;
    for (struct ppw_lane *lane = ppw_process.lanes; lane; lane = lane->next) {
        close_timer(&lane->sampler);
        /* A quiet event's own thread reads it at any moment, and will close it. */
        if (lane->samples_written == &lane->samples_read)
            ppw_sample_event_close(lane);
    }
    ppw_mutex_unlock(&ppw_process.lock);
    ppw_trouble(PPW_TROUBLE_NO_SAMPLES);
}
