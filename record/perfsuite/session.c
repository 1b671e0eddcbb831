/* Keeps each thread's counting, and the order of the calls. */
#include "record/perfsuite/session.h"

#include "record/perfsuite/sampler.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define REPORT_STACK_BYTES (128 << 10)

enum phase {
    FRESH,
    INITIALISING,
    READY,
    SHUT_DOWN
};

struct meter {
    struct meter *next, **link;
    int tid;
    unsigned number;
    bool is_counting, is_reported;
    int64_t started_ns, counted_ns;
    struct ppw_ps_times first; /* the CPU times at its opening */
    struct ppw_counting counting;
    struct ppw_ps_sampler sampler;
};

static struct {
    enum phase phase;
    struct ppw_ps_habits habits;
    struct ppw_ps_setup setup;
    int pid;
    int64_t began_ns;
    unsigned last_number;
    pthread_key_t ending;
    struct ppw_mutex lock; /* of the list, and held while a report is written */
    struct meter *meters;
} session;

static PPW_THREAD_LOCAL struct {
    struct meter *meter;
    unsigned number;
    bool has_stopped;
} thread;

static bool is_ready(void)
{
    return __atomic_load_n(&session.phase, __ATOMIC_ACQUIRE) == READY;
}

static uint64_t lock(void)
{
    uint64_t mask = ppw_signals_block();

    ppw_mutex_lock(&session.lock);
    return mask;
}

static void unlock(uint64_t mask)
{
    ppw_mutex_unlock(&session.lock);
    ppw_signals_restore(mask);
}

const struct ppw_ps_setup *ppw_ps_current_setup(void)
{
    return is_ready() ? &session.setup : NULL;
}

const char *ppw_ps_prefix(const char *given)
{
    const char *chosen = ppw_ps_variable(PS_ENV_FILE);

    return chosen ? chosen : given && *given ? given : program_invocation_short_name;
}

unsigned ppw_ps_thread_number(void)
{
    if (PPW_SYSCALL(SYS_gettid) == getpid())
        return 0;
    if (!thread.number)
        thread.number = __atomic_add_fetch(&session.last_number, 1, __ATOMIC_RELAXED);
    return thread.number;
}

struct ppw_ps_times ppw_ps_times_so_far(void)
{
    struct rusage usage = { 0 };

    /* getrusage() lags by up to a tick, unless this clock has just been read. */
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &(struct timespec){ 0 });
    getrusage(RUSAGE_THREAD, &usage);
    return (struct ppw_ps_times){ is_ready() ? ppw_ps_now_ns() - session.began_ns : -1,
                                  ppw_ps_timeval_ns(usage.ru_utime),
                                  ppw_ps_timeval_ns(usage.ru_stime) };
}

/* Linux numbers a thread's clocks so: 0 is all its CPU time, and 1 that in the user's domain. */
static int64_t thread_clock_ns(int tid, unsigned which)
{
    struct timespec time = { 0 };

    clock_gettime((clockid_t)(~(unsigned)tid << 3 | 4 | which), &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static struct ppw_ps_times times_of(const struct meter *meter)
{
    struct ppw_ps_times times = ppw_ps_times_so_far();

    if (meter != thread.meter) {
        times.user_ns = thread_clock_ns(meter->tid, 1);
        times.system_ns = thread_clock_ns(meter->tid, 0) - times.user_ns;
    }
    if (session.setup.list.count)
        times.wall_ns =
            meter->counted_ns + (meter->is_counting ? ppw_ps_now_ns() - meter->started_ns : 0);
    times.user_ns -= times.user_ns > meter->first.user_ns ? meter->first.user_ns : times.user_ns;
    times.system_ns -=
        times.system_ns > meter->first.system_ns ? meter->first.system_ns : times.system_ns;
    return times;
}

static int open_meter(void)
{
    struct ppw_counting_options options = { .is_guest = session.habits.is_guest,
                                            .switches_often = !session.habits.is_guest };
    struct meter *meter = ppw_memory_map(sizeof *meter);

    if (!meter)
        return PS_NO_MEMORY;
    meter->tid = (int)PPW_SYSCALL(SYS_gettid);
    meter->number = ppw_ps_thread_number();
    if (!session.setup.list.is_profile) {
        ppw_counting_open(&meter->counting, &session.setup.plan, &options);
    } else if (!ppw_ps_sampler_open(&meter->sampler, &session.setup, &meter->counting, options)) {
        ppw_memory_unmap(meter, sizeof *meter);
        return PS_FAILURE;
    }

    uint64_t mask = lock();

    if ((meter->next = session.meters))
        meter->next->link = &meter->next;
    meter->link = &session.meters;
    session.meters = thread.meter = meter;
    unlock(mask);
    pthread_setspecific(session.ending, meter);
    meter->first = ppw_ps_times_so_far();
    meter->sampler.is_on = false; /* touches its page, which would otherwise count as a fault */
    return PS_SUCCESS;
}

/* Needs the lock. */
static void discard(struct meter *meter, bool is_forked)
{
    if (session.setup.list.is_profile)
        ppw_ps_sampler_close(&meter->sampler, is_forked);
    (is_forked ? ppw_counting_abandon : ppw_counting_close)(&meter->counting);
    if ((*meter->link = meter->next))
        meter->next->link = meter->link;
    ppw_memory_unmap(meter, sizeof *meter);
    thread.meter = NULL;
}

static int why_no_meter(void)
{
    return !is_ready()          ? PS_NOT_INITIALIZED
           : thread.has_stopped ? PS_ALREADY_STOPPED
           : !thread.meter      ? PS_NOT_STARTED
                                : PS_SUCCESS;
}

int ppw_ps_start(void)
{
    int status = why_no_meter();

    if (PPW_UNLIKELY(status == PS_NOT_STARTED)) {
        int programs_errno = errno;

        status = open_meter();
        errno = programs_errno;
    }
    if (status)
        return status;

    struct meter *meter = thread.meter;

    if (meter->is_counting)
        return PS_ALREADY_STARTED;
    meter->started_ns = ppw_ps_now_ns();
    meter->is_counting = meter->sampler.is_on = true;
    ppw_counting_start(&meter->counting);
    return PS_SUCCESS;
}

int ppw_ps_suspend(void)
{
    struct meter *meter = thread.meter;
    int status = why_no_meter();

    if (status || !meter->is_counting)
        return status ? status : PS_NOT_STARTED;
    ppw_counting_stop(&meter->counting);
    meter->is_counting = meter->sampler.is_on = false;
    meter->counted_ns += ppw_ps_now_ns() - meter->started_ns;
    return PS_SUCCESS;
}

/* Registers and getrusage() tell only of the calling thread. */
static void read_meter(struct meter *meter, struct ppw_counter_reading *readings)
{
    const struct ppw_counter_plan *plan = &session.setup.plan;

    if (meter != thread.meter)
        meter->counting.options.tid = meter->tid;
    ppw_counting_read(&meter->counting, readings);
    for (uint32_t i = 0; meter != thread.meter && i < plan->count; i++)
        if (plan->counters[i].source == PPW_SOURCE_RUSAGE)
            readings[i].error = ESRCH;
}

int ppw_ps_read(long long *values)
{
    struct ppw_counter_reading readings[PPW_MAX_COUNTERS];
    int status = why_no_meter();

    if (status || !values)
        return status ? status : PS_INVALID_ARGUMENT;
    read_meter(thread.meter, readings);
    for (uint32_t i = 0; i < session.setup.list.count; i++)
        values[i] = i < session.setup.plan.count && ppw_reading_is_known(&readings[i])
                        ? (long long)ppw_reading_scaled(&readings[i])
                        : -1;
    return PS_SUCCESS;
}

static bool make_and_save(struct meter *meter, const char *prefix)
{
    const struct ppw_ps_setup *setup = &session.setup;
    struct ppw_counter_reading readings[PPW_MAX_COUNTERS];
    struct ppw_ps_times times = times_of(meter);
    int programs_errno = errno;

    if (!setup->list.is_profile)
        read_meter(meter, readings);

    ppw_xml *report =
        ppw_ps_report_new(setup->list.is_profile ? "profile" : "count", meter->number, &times);

    if (setup->list.is_profile)
        ppw_ps_add_profile(report, &meter->sampler);
    else
        ppw_ps_add_counts(report, &setup->plan, setup->list.domain, readings);

    bool is_saved =
        ppw_ps_report_save(report, prefix, meter->number, session.pid, setup->wants_text);

    errno = programs_errno;
    return is_saved;
}

static struct {
    struct meter *meter;
    const char *prefix;
    bool is_saved;
    ucontext_t caller, writer;
    char stack[REPORT_STACK_BYTES];
} writing;

static void run_writing(void)
{
    writing.is_saved = make_and_save(writing.meter, writing.prefix);
}

/* Needs the lock. It takes a stack of its own, since the thread's may be nearly used up. */
static bool write_report(struct meter *meter, const char *prefix)
{
    writing.meter = meter;
    writing.prefix = prefix;
    getcontext(&writing.writer);
    writing.writer.uc_stack = (stack_t){ .ss_sp = writing.stack, .ss_size = sizeof writing.stack };
    writing.writer.uc_link = &writing.caller;
    makecontext(&writing.writer, run_writing, 0);
    return swapcontext(&writing.caller, &writing.writer) == 0 && writing.is_saved;
}

static int report_own(const char *prefix, bool is_last)
{
    int status = why_no_meter();

    if (status)
        return status;

    bool was_counting = ppw_ps_suspend() == PS_SUCCESS;
    uint64_t mask = lock();

    if (!thread.meter->is_reported && !write_report(thread.meter, prefix)) {
        status = PS_WRITE_FAILED;
    } else if (is_last) {
        discard(thread.meter, false);
        thread.has_stopped = true;
    }
    unlock(mask);
    if (was_counting && !is_last)
        ppw_ps_start();
    return status;
}

int ppw_ps_stop(const char *prefix)
{
    return report_own(prefix, true);
}

int ppw_ps_write(const char *prefix)
{
    return report_own(prefix, false);
}

void ppw_ps_stop_all(void)
{
    /* A child of vfork() shares these meters, and they are not its own. */
    if (!is_ready() || getpid() != session.pid)
        return;
    ppw_ps_suspend();

    uint64_t mask = lock();

    for (struct meter *meter = session.meters; meter; meter = meter->next) {
        if (!meter->is_reported)
            write_report(meter, session.habits.prefix);
        meter->is_reported = true;
    }
    unlock(mask);
}

static void drop_meter(void)
{
    uint64_t mask = lock();

    if (thread.meter)
        discard(thread.meter, false);
    unlock(mask);
}

static int begin_again(bool was_counting)
{
    int status = ppw_ps_start();

    if (!status && !was_counting) {
        ppw_ps_suspend();
        thread.meter->counted_ns = 0;
    }
    return status;
}

int ppw_ps_reset(void)
{
    int status = why_no_meter();

    if (status)
        return status;

    bool was_counting = thread.meter->is_counting;

    drop_meter();
    return begin_again(was_counting);
}

static void end_thread(void *meter)
{
    (void)meter;
    if (session.habits.prefix)
        ppw_ps_stop(session.habits.prefix);
    drop_meter();
}

static PPW_THREAD_LOCAL uint64_t mask_before_fork;

static void before_fork(void)
{
    mask_before_fork = lock();
}

static void in_parent(void)
{
    unlock(mask_before_fork);
}

/* The child's descriptors would switch and read the parent's counters. */
static void in_child(void)
{
    bool had_meter = thread.meter, was_counting = had_meter && thread.meter->is_counting;

    while (session.meters)
        discard(session.meters, true);
    session.pid = getpid();
    session.began_ns = ppw_ps_now_ns();
    session.last_number = 0;
    thread.has_stopped = false;
    if (!session.habits.follows_forks)
        session.phase = SHUT_DOWN;
    unlock(mask_before_fork);
    if (had_meter || session.habits.is_guest)
        begin_again(was_counting || session.habits.is_guest);
}

int ppw_ps_init(struct ppw_ps_habits habits)
{
    enum phase phase = FRESH;
    int programs_errno = errno;

    if (!__atomic_compare_exchange_n(&session.phase, &phase, INITIALISING, false, __ATOMIC_ACQUIRE,
                                     __ATOMIC_RELAXED))
        return PS_ALREADY_INITIALIZED;

    int status = !ppw_ps_setup_load(&session.setup, !habits.is_guest) ? PS_INVALID_CONFIGURATION
                 : pthread_key_create(&session.ending, end_thread) ||
                         pthread_atfork(before_fork, in_parent, in_child)
                     ? PS_NO_MEMORY
                     : PS_SUCCESS;

    ppw_ps_report_prepare();
    session.habits = habits;
    session.pid = getpid();
    session.began_ns = ppw_ps_now_ns();
    __atomic_store_n(&session.phase, status ? FRESH : READY, __ATOMIC_RELEASE);
    errno = programs_errno;
    return status;
}

int ppw_ps_shutdown(void)
{
    uint64_t mask = lock();
    int status = is_ready() ? PS_SUCCESS : PS_NOT_INITIALIZED;

    for (const struct meter *meter = session.meters; meter && !status; meter = meter->next)
        if (meter->is_counting)
            status = PS_ALREADY_STARTED;
    if (!status)
        __atomic_store_n(&session.phase, SHUT_DOWN, __ATOMIC_RELEASE);
    unlock(mask);
    if (!status)
        drop_meter();
    return status;
}
