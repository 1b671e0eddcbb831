/* OpenMP as a runtime reports it through OMPT. */
#include "record/probes/openmp/ompt.h"

#include "record/probes/openmp/constructs.h"
#include "record/runtime/modules.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>

#define OWN PPW_RETURN_SLOT
/* An implicit task's data is its team if it is the opener's, else this. */
#define WORKER ((void *)1)
/* An explicit task's is the return address of the call that made it, and these. */
#define IS_EXPLICIT (UINT64_C(1) << 63)
#define HAS_STARTED (UINT64_C(1) << 62)

struct extent {
    uintptr_t begin, bytes;
};

/* Before LLVM 17 these report a test as the start of a wait, and say nothing if it fails. */
static struct extent lock_tests[2];

static PPW_THREAD_LOCAL struct ppw_operation acquiring;

static void make_team(struct ppw_lane *lane, void *team)
{
    (void)lane;
    ppw_mutex_lock(&ppw_process.lock);
    *(struct ppw_team **)team = ppw_memory_keep(sizeof(struct ppw_team));
    ppw_mutex_unlock(&ppw_process.lock);
}

static void on_parallel_begin(union ompt_data *task, const void *frame, union ompt_data *parallel,
                              unsigned requested, int flags, const void *code)
{
    const uintptr_t *slot = ppw_ompt_entry(OWN, code);
    struct ppw_lane *lane = ppw_lane_peek();
    struct ppw_team *team = lane ? lane->teams.spare : NULL;

    (void)task;
    (void)frame;
    parallel->pointer = NULL;
    if (!lane)
        return;
    /* Each team of a league starts with a region that only creates the team's threads. */
    if (lane->teams.starts_league_team && !code) {
        lane->teams.is_forking = true;
        return;
    }
    lane->teams.starts_league_team = false;
    if (team)
        lane->teams.spare = team->next_spare;
    else
        ppw_aside(NULL, make_team, &team);
    if (!team)
        return;
    parallel->pointer = team;
    ppw_process.head->openmp |= PPW_OPENMP_BY_OMPT;
    ppw_team_fork(team, flags & OMPT_LEAGUE ? &ppw_omp_teams : &ppw_omp_parallel, 0, slot,
                  flags & OMPT_INVOKED_BY_PROGRAM && requested == 1);
    team->runtime_code = code;
    lane->teams.league = flags & OMPT_LEAGUE ? team : NULL;
}

/* The team that an implicit or initial task begins in, or NULL. A league of one team names the
 * wrong region. */
static struct ppw_team *team_beginning(struct ppw_lane *lane, const union ompt_data *parallel,
                                       unsigned index, int flags)
{
    struct ppw_team *team = parallel ? parallel->pointer : NULL;

    if (!lane)
        return flags & OMPT_TASK_INITIAL ? NULL : team;
    if (flags & OMPT_TASK_INITIAL && !index)
        team = lane->teams.league;
    lane->teams.league = NULL;
    lane->teams.is_forking = false;
    lane->teams.starts_league_team = team && flags & OMPT_TASK_INITIAL;
    return team;
}

/* A worker hears of its end only as its next region begins. */
static void on_implicit_task(enum ompt_endpoint endpoint, union ompt_data *parallel,
                             union ompt_data *task, unsigned size, unsigned index, int flags)
{
    struct ppw_lane *lane = ppw_lane_peek();
    struct ppw_team *team;

    if (!(flags & (OMPT_TASK_INITIAL | OMPT_TASK_IMPLICIT)) || !task)
        return;
    if (endpoint == OMPT_BEGIN) {
        team = team_beginning(lane, parallel, index, flags);
        task->pointer = team && index ? WORKER : team;
        if (team && index)
            ppw_team_worker_begins(team);
        else if (team)
            ppw_team_opener_begins(team, size);
    } else if ((team = task->pointer) && team != WORKER && !index) {
        ppw_team_join(team);
        task->pointer = NULL;
        if (lane) {
            team->next_spare = lane->teams.spare;
            lane->teams.spare = team;
        }
    }
}

/* Older runtimes give a region's closing barrier the kind of a loop's. */
static bool closes_region(enum ompt_sync kind, const union ompt_data *task, const void *code)
{
    const struct ppw_team *team = task && !(task->value & IS_EXPLICIT) ? task->pointer : NULL;

    return team && (kind == OMPT_BARRIER_IMPLICIT_PARALLEL || kind == OMPT_BARRIER_TEAMS ||
                    (kind == OMPT_BARRIER_IMPLICIT &&
                     code == (team == WORKER ? NULL : team->runtime_code)));
}

static void on_wait(enum ompt_sync kind, enum ompt_endpoint endpoint, union ompt_data *parallel,
                    union ompt_data *task, const void *code)
{
    const struct ppw_label *label = kind == OMPT_TASKWAIT    ? &ppw_omp_taskwait
                                    : kind == OMPT_TASKGROUP ? &ppw_omp_taskgroup
                                                             : &ppw_omp_barrier;

    if (kind == OMPT_REDUCTION)
        return;
    if (endpoint == OMPT_END) {
        if (parallel) /* which a closing barrier has lost by now */
            ppw_wait_end(label, OWN);
    } else if (!closes_region(kind, task, code)) {
        if (label == &ppw_omp_barrier) /* a cancelled loop has reported no end */
            ppw_share_end(OWN);
        ppw_wait_begin(label, ppw_ompt_entry(OWN, code));
    } else if (task->pointer == WORKER) {
        /* libomp copies this to where a later wait for dependences asserts that it finds 0. */
        task->pointer = NULL;
        ppw_team_worker_arrives();
    } else {
        ppw_team_opener_arrives(task->pointer);
    }
    PPW_ORDER(); /* a tail call would leave OWN behind */
}

/* The return address of the program's call, where the runtime may have given its own. */
static uintptr_t program_code(const uintptr_t *own, const void *code)
{
    return code && !ppw_locks_is_runtime_code((uintptr_t)code) ? (uintptr_t)code
                                                               : *ppw_ompt_entry(own, NULL);
}

static void on_work(enum ompt_work kind, enum ompt_endpoint endpoint, union ompt_data *parallel,
                    union ompt_data *task, uint64_t count, const void *code)
{
    (void)parallel;
    (void)task;
    (void)count;
    if (kind > OMPT_SECTIONS && (kind < OMPT_LOOP_STATIC || kind > OMPT_LOOP_OTHER))
        return;
    if (endpoint == OMPT_END) {
        ppw_share_end(OWN);
        return;
    }

    uintptr_t caller = program_code(OWN, code);

    /* The runtime itself starts the loop of GCC's combined construct. */
    if (!ppw_locks_is_runtime_code(caller))
        ppw_share_begin(kind == OMPT_SECTIONS ? &ppw_omp_sections : &ppw_omp_for, caller - 1, OWN);
}

static void on_task_create(union ompt_data *parent, const void *frame, union ompt_data *task,
                           int flags, int has_dependences, const void *code)
{
    (void)parent;
    (void)frame;
    (void)has_dependences;
    task->value = 0;
    if (flags & OMPT_TASK_TASKWAIT) { /* a wait for dependences, of `taskwait` or `task if(0)` */
        ppw_wait_begin(&ppw_omp_taskwait, ppw_ompt_entry(OWN, NULL));
    } else if (flags & OMPT_TASK_EXPLICIT) {
        task->value = IS_EXPLICIT | program_code(OWN, code);
        ppw_task_created((uintptr_t)task);
    }
}

/* A switch starts or resumes `next`, unless an untied task is handing back to where it ran. */
static void on_task_schedule(union ompt_data *prior, enum ompt_task_status status,
                             union ompt_data *next)
{
    struct ppw_task task = { .id = (uintptr_t)prior, .outlives_call = true };
    bool is_switch = status == OMPT_TASK_SWITCH || status == OMPT_TASK_YIELD;

    if (status == OMPT_TASKWAIT_COMPLETE) {
        ppw_wait_end(&ppw_omp_taskwait, OWN);
    } else if (is_switch && next && next->value & IS_EXPLICIT &&
               !(next->value & HAS_STARTED &&
                 ppw_task_is_host((uintptr_t)next, (uintptr_t)prior))) {
        task.id = (uintptr_t)next;
        task.caller = next->value & ~(IS_EXPLICIT | HAS_STARTED);
        task.code = ppw_locks_is_runtime_code(task.caller) ? 0 : task.caller - 1;
        task.is_resumed = next->value & HAS_STARTED;
        next->value |= HAS_STARTED;
        ppw_task_begin(&task, OWN);
    } else if (prior && (is_switch || status <= OMPT_TASK_DETACH)) {
        ppw_task_end(&task, !is_switch, OWN);
    }
    PPW_ORDER();
}

static const struct {
    const struct ppw_label *take, *release;
} mutex_labels[] = {
    [OMPT_LOCK] = { &ppw_omp_set_lock, &ppw_omp_unset_lock },
    [OMPT_TEST_LOCK] = { &ppw_omp_test_lock, &ppw_omp_unset_lock },
    [OMPT_NESTED_LOCK] = { &ppw_omp_set_nest_lock, &ppw_omp_unset_nest_lock },
    [OMPT_TEST_NESTED_LOCK] = { &ppw_omp_test_nest_lock, &ppw_omp_unset_nest_lock },
    [OMPT_CRITICAL] = { &ppw_omp_critical, &ppw_omp_end_critical },
    [OMPT_ATOMIC] = { &ppw_omp_atomic, &ppw_omp_end_atomic },
    [OMPT_ORDERED] = { &ppw_omp_ordered, &ppw_omp_end_ordered },
};

/* The kind as it should have been reported, or 0 for one that we do not know. */
static enum ompt_mutex true_kind(enum ompt_mutex kind, const uintptr_t *own)
{
    if (ppw_return_address(own) - lock_tests[0].begin < lock_tests[0].bytes)
        return OMPT_TEST_LOCK;
    if (ppw_return_address(own) - lock_tests[1].begin < lock_tests[1].bytes)
        return OMPT_TEST_NESTED_LOCK;
    return kind < PPW_LENGTH(mutex_labels) ? kind : 0;
}

static bool is_test(enum ompt_mutex kind)
{
    return kind == OMPT_TEST_LOCK || kind == OMPT_TEST_NESTED_LOCK;
}

/* A thread that leaves a critical section clears the return address that libomp has noted for the
 * first thread, whose call is then reported as the runtime's own. */
static const uintptr_t *lock_call(const uintptr_t *own, const void *code)
{
    return ppw_ompt_entry(own, ppw_locks_is_runtime_code((uintptr_t)code) ? NULL : code);
}

static void on_acquire(enum ompt_mutex kind, unsigned hint, unsigned implementation, uint64_t lock,
                       const void *code)
{
    (void)hint;
    (void)implementation;
    (void)lock;
    acquiring.spool = NULL;
    if ((kind = true_kind(kind, OWN)) && !is_test(kind))
        ppw_probe_begin(&acquiring, mutex_labels[kind].take, lock_call(OWN, code));
}

/* OMPT reports a release only afterwards, when a waiter may have the lock already. The trace would
 * then give that wait no cause, so the release takes the time of the latest acquisition.
 * One that came within the last moment may not have reached this processor yet. */
#define HANDOVER_UNSEEN_NS 500

static struct handover {
    _Alignas(64) volatile uint64_t lock;
    volatile uint64_t ticks;
} handovers[1 << PPW_LOCK_TABLE_BITS];

static void note_handover(uint64_t lock)
{
    struct handover *handover = &handovers[ppw_lock_place(lock)];

    ppw_probe_returned(&acquiring);
    handover->lock = lock;
    handover->ticks = acquiring.ticks;
}

static uint64_t release_ticks(uint64_t lock)
{
    const struct handover *handover = &handovers[ppw_lock_place(lock)];
    const struct ppw_lane *lane = ppw_lane_peek();
    uint64_t ticks = ppw_ticks() - ppw_ticks_from_ns(HANDOVER_UNSEEN_NS), taken = handover->ticks;
    uint64_t last = lane ? lane->thread.last_ticks : 0;

    if (handover->lock == lock && taken > last && taken < ticks)
        ticks = taken;
    return ticks > last ? ticks : last + 1;
}

static void acquired(enum ompt_mutex kind, uint64_t lock, const void *code, const uintptr_t *own)
{
    kind = true_kind(kind, own);
    if (ppw_process.settings.trace && acquiring.spool && !is_test(kind))
        note_handover(lock);
    if (is_test(kind))
        ppw_lock_count(mutex_labels[kind].take, (void *)lock, PPW_LOCK_EXCLUSIVE,
                       lock_call(own, code));
    else
        ppw_lock_end_blind(&acquiring, (void *)lock);
    acquiring.spool = NULL;
}

static void released(enum ompt_mutex kind, uint64_t lock, const void *code, const uintptr_t *own)
{
    struct ppw_operation operation = { 0 };

    if (ppw_process.settings.trace && (kind = true_kind(kind, own)))
        ppw_probe_begin_at(&operation, mutex_labels[kind].release, lock_call(own, code),
                           release_ticks(lock));
    operation.has_returned = true;
    ppw_lock_released(&operation, (void *)lock, PPW_LOCK_EXCLUSIVE);
    ppw_probe_end(&operation);
}

static void on_acquired(enum ompt_mutex kind, uint64_t lock, const void *code)
{
    acquired(kind, lock, code, OWN);
    PPW_ORDER();
}

static void on_released(enum ompt_mutex kind, uint64_t lock, const void *code)
{
    released(kind, lock, code, OWN);
    PPW_ORDER();
}

/* Its owner takes a nestable lock again, or lets go of it but for the last time. */
static void on_nest_lock(enum ompt_endpoint endpoint, uint64_t lock, const void *code)
{
    (endpoint == OMPT_BEGIN ? acquired : released)(OMPT_NESTED_LOCK, lock, code, OWN);
    PPW_ORDER();
}

static int initialize(ompt_function *(*look_up)(const char *), int device, union ompt_data *data)
{
    static const struct {
        enum ompt_callback event;
        ompt_function *callback;
    } callbacks[] = {
        { OMPT_PARALLEL_BEGIN, (ompt_function *)on_parallel_begin },
        { OMPT_IMPLICIT_TASK, (ompt_function *)on_implicit_task },
        { OMPT_SYNC_REGION_WAIT, (ompt_function *)on_wait },
        { OMPT_WORK, (ompt_function *)on_work },
        { OMPT_TASK_CREATE, (ompt_function *)on_task_create },
        { OMPT_TASK_SCHEDULE, (ompt_function *)on_task_schedule },
        { OMPT_MUTEX_ACQUIRE, (ompt_function *)on_acquire },
        { OMPT_MUTEX_ACQUIRED, (ompt_function *)on_acquired },
        { OMPT_MUTEX_RELEASED, (ompt_function *)on_released },
        { OMPT_NEST_LOCK, (ompt_function *)on_nest_lock },
    };
    int (*set)(enum ompt_callback, ompt_function *) = (__typeof__(set))look_up("ompt_set_callback");

    (void)device;
    (void)data;
    for (size_t i = 0; set && i < PPW_LENGTH(callbacks); i++)
        set(callbacks[i].event, callbacks[i].callback);
    if (set && *ppw_process.is_recording)
        ppw_process.head->openmp |= PPW_OPENMP_BY_OMPT;
    return set != NULL;
}

static void finalize(union ompt_data *data)
{
    (void)data;
}

static void meet_runtime(struct ppw_lane *lane, void *code)
{
    (void)lane;
    ppw_mutex_lock(&ppw_process.lock);

    const struct ppw_module *module = ppw_module_at((uintptr_t)code);

    if (module)
        ppw_locks_ignore_code(module->begin, module->end);
    ppw_mutex_unlock(&ppw_process.lock);
}

static struct extent extent_of(const char *name, const void *caller)
{
    void *function = ppw_probe_real(name, NULL, lock_tests, caller);
    const ElfW(Sym) *symbol = NULL;
    Dl_info home;

    if (!function || !dladdr1(function, &home, (void **)&symbol, RTLD_DL_SYMENT) || !symbol)
        return (struct extent){ 0, 0 };
    return (struct extent){ (uintptr_t)function, symbol->st_size };
}

/* A runtime takes one tool, so any other comes first: one further on in the search, one named in
 * the environment, or the one that libomp loads for ThreadSanitizer. */
PPW_EXPORT struct ompt_tool *ompt_start_tool(unsigned version, const char *runtime)
{
    static struct ompt_tool tool = { initialize, finalize, { 0 } };
    void *caller = __builtin_return_address(0);
    int program_errno = errno;
    __typeof__(ompt_start_tool) *next = ppw_probe_real("ompt_start_tool", NULL, &tool, caller);
    struct ompt_tool *chosen = next ? next(version, runtime) : NULL;
    const char *libraries = getenv("OMP_TOOL_LIBRARIES");

    if (ppw_process_start()) {
        ppw_aside(NULL, meet_runtime, caller);
        if (!chosen && !(libraries && *libraries) && !dlsym(RTLD_DEFAULT, "__tsan_init")) {
            lock_tests[0] = extent_of("__kmpc_test_lock", caller);
            lock_tests[1] = extent_of("__kmpc_test_nest_lock", caller);
            chosen = &tool;
        }
    }
    ppw_ompt_sink_meet(caller, chosen == &tool);
    dlerror();
    errno = program_errno;
    return chosen;
}
