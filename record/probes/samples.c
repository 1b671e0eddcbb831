/* Neither clock fires inside a system call, so the program sees no extra EINTR: the perf event
 * counts user time only, and the kernel runs CPU timers on the way back to user code.
 *
 * A thread starts with the timer, which is cheap to make but no faster than the kernel's tick.
 * One that goes on using the CPU gets a perf event too, and the timer then only accounts for time
 * in the kernel. */
#include "record/probes/samples.h"

#include "format/wire/settings.h"
#include "record/runtime/sample.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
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

static int64_t kernel_ns(void)
{
    return ppw_clock_ns(CLOCK_USER_AND_KERNEL) - ppw_clock_ns(CLOCK_USER);
}

/* A filter may answer an unexpected system call by killing the process. */
static bool is_filtered(void)
{
    return PPW_SYSCALL(SYS_prctl, PR_GET_SECCOMP) > 0;
}

/* The mapping keeps the event alive, so the program loses no descriptor to it. */
static void open_event(struct ppw_lane *lane)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof attributes,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = ppw_process.settings.sample_period_ns,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
    struct f_owner_ex owner = { F_OWNER_TID, lane->tid };
    long event = -1, page = -1;

    lane->sampler.has_tried_event = true;
    if (!ppw_process.settings.sample_by_timer && !is_filtered())
        event = PPW_SYSCALL(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    ppw_mutex_lock(&ppw_process.lock);
    if (event >= 0 && is_sampling && PPW_SYSCALL(SYS_fcntl, event, F_SETOWN_EX, &owner) == 0 &&
        PPW_SYSCALL(SYS_fcntl, event, F_SETSIG, PPW_SAMPLE_SIGNAL) == 0 &&
        PPW_SYSCALL(SYS_fcntl, event, F_SETFL, O_ASYNC) == 0)
        page = PPW_SYSCALL(SYS_mmap, NULL, 1, PROT_READ, MAP_SHARED, event, 0);
    if (page >= 0)
        lane->sampler.event_page = (void *)page;
    ppw_mutex_unlock(&ppw_process.lock);
    if (event >= 0)
        PPW_SYSCALL(SYS_close, event);
    if (page >= 0)
        lane->sampler.seen_ns = kernel_ns();
    else
        ppw_process.head->samples_by_timer = true;
}

static void open_timer(struct ppw_lane *lane)
{
    struct sigevent signal = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = PPW_SAMPLE_SIGNAL };
    uint32_t period_ns = ppw_process.settings.sample_period_ns;
    struct timespec period = { period_ns / 1000000000, period_ns % 1000000000 };
    int timer = 0;

    signal._sigev_un._tid = lane->tid;
    ppw_mutex_lock(&ppw_process.lock);
    if (is_sampling &&
        PPW_SYSCALL(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &signal, &timer) == 0) {
        lane->sampler.timer = timer + 1;
        lane->sampler.seen_ns = ppw_clock_ns(CLOCK_THREAD_CPUTIME_ID);
        PPW_SYSCALL(SYS_timer_settime, timer, 0, (&(struct itimerspec){ period, period }), NULL);
    }
    ppw_mutex_unlock(&ppw_process.lock);
}

/* Needs the process's lock. */
static void close_clocks(struct ppw_sampler *sampler)
{
    if (sampler->timer)
        PPW_SYSCALL(SYS_timer_delete, sampler->timer - 1);
    ppw_memory_unmap(sampler->event_page, 1);
    *sampler = (struct ppw_sampler){ .has_tried_event = true };
}

static void add_event(struct ppw_lane *lane, void *unused)
{
    (void)unused;
    open_event(lane);
}

/* The time since the last sample for which the thread could have run but had no processor. That
 * belongs to the code that was running, as real waiting belongs to the timed frame. */
static uint64_t stalled_ns(struct ppw_lane *lane)
{
    struct ppw_sampler *sampler = &lane->sampler, before = *sampler;
    struct rusage usage = { 0 };

    PPW_SYSCALL(SYS_getrusage, RUSAGE_THREAD, &usage);
    lane->thread.cpu_ns = ppw_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    sampler->idle_ns = ppw_clock_ns(CLOCK_MONOTONIC) - lane->thread.cpu_ns;
    sampler->waits = usage.ru_nvcsw;
    if (!before.idle_ns || before.waits != sampler->waits || sampler->idle_ns < before.idle_ns)
        return 0;
    return (uint64_t)(sampler->idle_ns - before.idle_ns);
}

static void on_signal(int number, siginfo_t *info, void *argument)
{
    const mcontext_t *context = &((const ucontext_t *)argument)->uc_mcontext;
    struct ppw_lane *lane = ppw_lane_peek();

    (void)number;
    ppw_sample_undo_restart(argument);
    if (!lane)
        return;
    if (info->si_code == POLL_IN && lane->sampler.event_page) {
        ppw_sample(context, ppw_process.settings.sample_period_ns + stalled_ns(lane));
    } else if (info->si_code == SI_TIMER) {
        struct ppw_sampler *sampler = &lane->sampler;
        int64_t used_ns = sampler->event_page ? kernel_ns() : ppw_clock_ns(CLOCK_THREAD_CPUTIME_ID);

        if (used_ns > sampler->seen_ns)
            ppw_sample(context, (uint64_t)(used_ns - sampler->seen_ns) + stalled_ns(lane));
        sampler->seen_ns = used_ns;
        if (!sampler->has_tried_event && ppw_clock_ns(CLOCK_MONOTONIC) >= event_ready_ns)
            ppw_sample_set_up(context, add_event);
    }
}

void ppw_samples_start(void)
{
    struct utsname system = { 0 };
    const char *release = system.release;

    if (!ppw_process.settings.sample_period_ns)
        return;
    PPW_SYSCALL(SYS_uname, &system);

    uint64_t major = ppw_text_number(&release, 10);

    release += *release == '.';
    is_timer_harmless = major * 100 + ppw_text_number(&release, 10) >= FIRST_HARMLESS_TIMER;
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
        (is_timer_harmless ? open_timer : open_event)(lane);
    }
    if (!lane->sampler.timer && !lane->sampler.event_page)
        ppw_trouble(PPW_TROUBLE_NO_SAMPLES);
}

void ppw_samples_thread_end(struct ppw_lane *lane)
{
    ppw_mutex_lock(&ppw_process.lock);
    close_clocks(&lane->sampler);
    ppw_mutex_unlock(&ppw_process.lock);
    ppw_sample_signal_stack(NULL, 0);
}

void ppw_samples_stop(void)
{
    ppw_mutex_lock(&ppw_process.lock);
    is_sampling = false;
    for (struct ppw_lane *lane = ppw_process.lanes; lane; lane = lane->next)
        close_clocks(&lane->sampler);
    ppw_mutex_unlock(&ppw_process.lock);
    ppw_trouble(PPW_TROUBLE_NO_SAMPLES);
}
