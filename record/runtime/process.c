/* The start and end of a process's recording, and its way through fork. */
#include "record/runtime/process.h"

#include "record/runtime/life.h"
#include "record/runtime/meter.h"
#include "record/runtime/modules.h"
#include "record/runtime/stack.h"
#include "record/runtime/throttle.h"
#include "record/runtime/triggers.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

#define LARGEST_MAIN_STACK (UINT64_C(1) << 36)
/* The kernel maps nothing this close to it, so a program can raise its limit as it runs. */
#define LEAST_MAIN_STACK (120u << 20)
#ifdef __x86_64__
#define CALIBRATION_READS 32
#else
#define CALIBRATION_READS 512 /* so that they take many ticks, even at 25 MHz */
#endif
#define LONG_NS 1000000

static uint8_t not_recording;

struct ppw_process ppw_process = { .is_recording = &not_recording };
__attribute__((visibility("hidden"))) bool ppw_has_xsave;

static volatile uint8_t *recording_flag;
static int32_t our_pid;

/* What a forking thread hands to the child, whose view of the lane the parent goes on changing. */
static PPW_THREAD_LOCAL struct {
    struct ppw_call *frames;
    uint32_t count;
    struct ppw_birth birth;
} inheritance;

uint64_t ppw_ticks_from_ns(uint64_t ns)
{
    if (ppw_process.ticks_are_ns)
        return ns;

    struct ppw_clock_mark start = ppw_process.head->start, now = ppw_clock_mark_now();

    return (uint64_t)((unsigned __int128)ns * (now.ticks - start.ticks) /
                      (uint64_t)(now.ns - start.ns + 1));
}

/* Under the lock, or the mark could have one thread's ticks and another's nanoseconds. */
void ppw_process_mark_clock(void)
{
    ppw_mutex_lock(&ppw_process.lock);
    ppw_process.head->latest = ppw_clock_mark_now();
    ppw_mutex_unlock(&ppw_process.lock);
}

bool ppw_process_is_ours(void)
{
    return PPW_SYSCALL(SYS_getpid) == our_pid;
}

/* The kernel checks the counter across processors and against other clocks, and stops offering
 * one that fails. */
static bool is_counter_trusted(void)
{
#ifdef __x86_64__
    unsigned a, b, c, d;
    char offered[256];

    ppw_has_xsave = __get_cpuid(1, &a, &b, &c, &d) && c & bit_OSXSAVE;
    ppw_file_read("/sys/devices/system/clocksource/clocksource0/available_clocksource", offered,
                  sizeof offered);
    return strncmp(offered, "tsc ", 4) == 0 || strstr(offered, " tsc ");
#else
    return true;
#endif
}

/* An event costs little more than its reading of the clock. */
static uint32_t measure_event_cost(void)
{
    uint64_t best = UINT32_MAX / PPW_SPOOL_COST_PER_TICK;

    for (int round = 0; round < 4; round++) {
        uint64_t start = ppw_ticks(), end = start;

        for (int i = 0; i < CALIBRATION_READS; i++)
            end = ppw_ticks();
        best = end - start < best ? end - start : best;
    }
    return (uint32_t)(best * PPW_SPOOL_COST_PER_TICK / CALIBRATION_READS);
}

static void describe_process(struct ppw_spool_head *head)
{
    static char text[PATH_MAX];
    const char *invoked = getauxval(AT_EXECFN) ? (const char *)getauxval(AT_EXECFN) : "";
    struct utsname system = { 0 };
    size_t length = ppw_file_read("/proc/self/cmdline", text, sizeof text);

    for (size_t i = 0; i + 1 < length; i++)
        if (!text[i])
            text[i] = ' ';
    head->command = ppw_define_string(text, strlen(text));

    long link_length = PPW_SYSCALL(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", text, sizeof text);

    head->executable = ppw_define_string(text, link_length > 0 ? (size_t)link_length : 0);
    head->invoked = ppw_define_string(invoked, strlen(invoked));
    PPW_SYSCALL(SYS_uname, &system);
    head->host = ppw_define_string(system.nodename, strlen(system.nodename));
    head->pid = our_pid;
    head->parent_pid = (int32_t)PPW_SYSCALL(SYS_getppid);
    ppw_settings_read_rank(head);
}

static void resume_recording(void)
{
    *recording_flag = ppw_process.ticks_are_ns || ppw_process.settings.has_counters
                          ? PPW_RECORDING_WITHOUT_HOT_HOOKS
                          : PPW_RECORDING_HOT;
}

static bool open_spool(bool is_fork)
{
    struct ppw_spool_head *head = ppw_spool_create(ppw_process.settings.spool_folder);

    if (!head)
        return false;
    head->tracing = is_fork ? ppw_process.head->tracing : !ppw_process.settings.trace_off;
    head->is_instrumented = is_fork && ppw_process.head->is_instrumented;
    ppw_process.head = head;
    our_pid = (int32_t)PPW_SYSCALL(SYS_getpid);
    describe_process(head);
    head->is_fork = is_fork;
    head->ticks_are_ns = ppw_process.ticks_are_ns;
    head->has_trace = ppw_process.settings.trace;
    head->sample_period_ns = ppw_process.settings.sample_period_ns;
    head->interval_ns = ppw_process.settings.interval_ns;
    head->event_cost = measure_event_cost();
    head->start = head->latest = ppw_clock_mark_now();
    head->start_realtime_ns = ppw_clock_ns(CLOCK_REALTIME);
    ppw_process.pause.paused_ticks = ppw_ticks();
    __atomic_store_n(&head->magic, PPW_SPOOL_MAGIC, __ATOMIC_SEQ_CST);
    if (head->has_trace)
        ppw_triggers_start();
    resume_recording();
    return true;
}

static void before_fork(void)
{
    struct ppw_lane *lane = ppw_lane_open((uintptr_t)__builtin_frame_address(0));
    const struct ppw_lane *known = ppw_lane_peek();
    uint64_t now = ppw_ticks();

    inheritance.count = 0;
    inheritance.birth = (struct ppw_birth){ .stack_begin = known ? known->stack_begin : 0,
                                            .stack_end = known ? known->stack_end : 0 };
    if (!lane)
        return;
    inheritance.frames = lane->parked;
    for (uint32_t depth = 1; depth <= lane->thread.depth; depth++)
        lane->parked[inheritance.count++] = ppw_stack_describe(lane, depth, now);
    ppw_lane_close(lane);
}

/* The child starts afresh, since another thread may have been amid any of our tables. */
static void after_fork_in_child(void)
{
    int program_errno = errno;
    uint64_t mask = ppw_signals_block();
    struct ppw_lane *lane;

    *recording_flag = false;
    ppw_process.lock.state = 0;
    ppw_lanes_reset();
    ppw_definitions_reset();
    ppw_modules_reset();
    if (open_spool(true)) {
        ppw_throttle_inherit();
        inheritance.birth.number = ppw_thread_number();
        ppw_lane_begin(&inheritance.birth);
    }
    if ((lane = ppw_lane_open((uintptr_t)__builtin_frame_address(0)))) {
        for (uint32_t i = 0; i < inheritance.count; i++)
            inheritance.frames[i].carried_ticks = 0;
        ppw_stack_resume(lane, inheritance.frames, inheritance.count, ppw_ticks());
        ppw_lane_close(lane);
    }
    ppw_signals_restore(mask);
    errno = program_errno;
}

static struct ppw_birth first_birth(void)
{
    struct ppw_birth birth = { .number = ppw_thread_number() };
    struct rlimit limit = { 0 };

    if (PPW_SYSCALL(SYS_gettid) == our_pid) {
        PPW_SYSCALL(SYS_prlimit64, 0, RLIMIT_STACK, NULL, &limit);
        if (limit.rlim_cur < LEAST_MAIN_STACK)
            limit.rlim_cur = LEAST_MAIN_STACK;
        birth.stack_end = getauxval(AT_RANDOM); /* the kernel puts this above the first frame */
        birth.stack_begin =
            birth.stack_end -
            (limit.rlim_cur < LARGEST_MAIN_STACK ? limit.rlim_cur : LARGEST_MAIN_STACK);
    }
    return birth;
}

static void start(void)
{
    ppw_settings_read(&ppw_process.settings);
    if (!ppw_process.settings.spool_folder || getauxval(AT_SECURE) ||
        !(recording_flag = ppw_memory_map(1)) || !ppw_lanes_prepare())
        return;
    PPW_SYSCALL(SYS_madvise, recording_flag, 1, MADV_WIPEONFORK);
    ppw_process.is_recording = recording_flag;
    ppw_process.ticks_are_ns = !is_counter_trusted() || ppw_process.settings.use_system_clock;
    if (!open_spool(false))
        return;
    *recording_flag = false; /* the calls below may reach the program's own hooked malloc */
    pthread_atfork(before_fork, NULL, after_fork_in_child);
    ppw_probes_start();
    resume_recording();

    struct ppw_birth birth = first_birth();

    ppw_process.long_ticks = ppw_ticks_from_ns(LONG_NS) + 1;
    ppw_lane_begin(&birth);
}

/* The first call comes from a constructor, when the process has one thread. */
bool ppw_process_start(void)
{
    static bool has_started;

    if (!has_started) {
        int program_errno = errno;

        has_started = true;
        start();
        errno = program_errno;
    }
    return *ppw_process.is_recording;
}

static void note_open_operation(const struct ppw_lane *lane)
{
    ppw_process.head->ended_in = 0;
    for (uint32_t depth = lane->thread.depth; depth; depth--) {
        const struct ppw_callee *callee = ppw_frame_tally(lane, depth)->callee;

        if (callee->label.kind == PPW_REGION_OPERATION && !callee->label.runs_program)
            ppw_process.head->ended_in = 1 + callee->region;
    }
}

static void finish(struct ppw_lane *lane, void *ticks)
{
    /* An exec may fail, and a hook that its handler interrupted go on. */
    if (lane && ticks == &ppw_process.head->end_ticks)
        ppw_lane_abandon_hook(lane);
    if (lane && !lane->busy)
        ppw_lane_catch_up(lane, (uintptr_t)0);
    if (lane)
        note_open_operation(lane);
    if (lane && !lane->busy && lane->meter)
        ppw_meter_catch_up(lane, true);
    ppw_meters_take_last_counts(lane && !lane->busy ? lane : NULL);
    ppw_lanes_describe();
    ppw_process_mark_clock();
    *(uint64_t *)ticks = ppw_ticks();
}

void ppw_process_end(void)
{
    if (*ppw_process.is_recording && ppw_process_is_ours())
        ppw_aside(ppw_current_lane, finish, &ppw_process.head->end_ticks);
}

void ppw_process_replace(void)
{
    if (*ppw_process.is_recording && ppw_process_is_ours())
        ppw_aside(ppw_current_lane, finish, &ppw_process.head->exec_ticks);
}

void ppw_process_carry_on(void)
{
    if (*ppw_process.is_recording && ppw_process_is_ours())
        ppw_process.head->end_ticks = ppw_process.head->exec_ticks = 0;
}

__attribute__((constructor(101))) static void start_with_the_process(void)
{
    ppw_process_start();
}

__attribute__((destructor(101))) static void end_with_the_process(void)
{
    ppw_process_end();
}
