/* The creation and joining of threads. */
#include "record/probes/children.h"
#include "record/probes/interpose.h"
#include "record/probes/openmp/constructs.h"
#include "record/probes/operation.h"
#include "record/probes/samples.h"
#include "record/runtime/life.h"
#include "record/runtime/modules.h"

#include <pthread.h>
#include <string.h>
#include <sys/auxv.h>
#include <threads.h>

struct start {
    struct start *next_free;
    void *(*routine)(void *);
    void *argument;
    struct ppw_birth birth;
    size_t stack_bytes;
    bool blocks_sample_signal, is_for_team;
};

#define LABEL(name)                              \
    static const struct ppw_label name##_label = \
        PPW_LABEL(#name, PPW_REGION_OPERATION, PPW_CLASS_PEER_SYNC)

/* Under the process's lock. The C library reuses handles, so the map stays small. */
static struct threads {
    const struct ppw_spool_head
        *owner; /* differs after a fork, when the rest is not to be trusted */
    struct start *free_starts;
    struct ppw_map numbers;
} threads;

static uint64_t lock(void)
{
    uint64_t mask = ppw_signals_block();

    ppw_mutex_lock(&ppw_process.lock);
    if (threads.owner != ppw_process.head)
        threads = (struct threads){ .owner = ppw_process.head };
    return mask;
}

static void unlock(uint64_t mask)
{
    ppw_mutex_unlock(&ppw_process.lock);
    ppw_signals_restore(mask);
}

static struct start *take_start(void)
{
    uint64_t mask = lock();
    struct start *start = threads.free_starts;

    if (start)
        threads.free_starts = start->next_free;
    else
        start = ppw_memory_keep(sizeof *start);
    unlock(mask);
    return start;
}

static void give_back(struct start *start)
{
    uint64_t mask = lock();

    start->next_free = threads.free_starts;
    threads.free_starts = start;
    unlock(mask);
}

/* A thread that starts in the executable, or as a std::thread, is no library's helper however
 * little it does. Needs the lock. */
static bool is_the_programs(void *(*routine)(void *))
{
    const struct ppw_module *module = ppw_module_at((uintptr_t)routine);

    return module && (getauxval(AT_PHDR) - module->begin < module->end - module->begin ||
                      strstr(module->path, "/libstdc++."));
}

static __attribute__((noinline)) void begin_thread(struct start *start, uintptr_t stack_end)
{
    uint64_t begun[] = { PPW_SUBJECT_THREAD, start->birth.number };

    start->birth.stack_end = stack_end;
    start->birth.stack_begin = stack_end - start->stack_bytes;
    ppw_sample_signal_adopt(start->blocks_sample_signal);

    void *(*routine)(void *) = start->routine;
    struct ppw_lane *lane = ppw_lane_begin(&start->birth);

    ppw_operation_note(PPW_EVENT_BEGIN, begun, PPW_LENGTH(begun), PPW_RETURN_SLOT);
    if (start->is_for_team)
        ppw_team_worker_starts();
    give_back(start);

    uint64_t mask = lock();

    ppw_map_set(&threads.numbers, pthread_self(), 0, begun[1] + 1);
    if (lane && !lane->thread.is_helper && is_the_programs(routine))
        lane->thread.is_instrumented = true;
    unlock(mask);
}

/* Ends in a tail call, which leaves no frame of ours under the thread's. */
static void *run_thread(void *argument)
{
    struct start *start = argument;
    void *(*routine)(void *) = start->routine;

    argument = start->argument;
    start->birth.start_return_address = (uintptr_t)__builtin_return_address(0);
    begin_thread(start, (uintptr_t)__builtin_dwarf_cfa());
    return routine(argument);
}

static size_t stack_bytes(const pthread_attr_t *attributes)
{
    pthread_attr_t defaults;
    size_t bytes = 0;

    pthread_attr_init(&defaults);
    pthread_attr_getstacksize(attributes ? attributes : &defaults, &bytes);
    return bytes;
}

struct creation {
    struct start *start; /* NULL if it is not recorded */
    uint32_t number;
    bool is_helper;
};

static struct creation begin_creation(const struct ppw_label *label,
                                      const pthread_attr_t *attributes, void *(*routine)(void *),
                                      void *argument, const uintptr_t *slot)
{
    struct start *start = ppw_process_start() ? take_start() : NULL;

    if (!start)
        return (struct creation){ 0 };

    uint32_t number = ppw_thread_number();
    const struct ppw_lane *lane = ppw_lane_peek();
    bool is_helper = lane && (lane->creates_helpers || lane->thread.is_helper);
    bool is_for_team = lane && lane->teams.is_forking;

    ppw_child_operation_begin(is_for_team ? NULL : label, slot);
    *start = (struct start){
        .routine = routine,
        .argument = argument,
        .birth = { .number = number, .is_helper = is_helper, .created_ticks = ppw_ticks() },
        .stack_bytes = stack_bytes(attributes),
        .blocks_sample_signal = ppw_sample_signal_seems_blocked(),
        .is_for_team = is_for_team,
    };
    return (struct creation){ start, number, is_helper };
}

static void end_creation(struct creation creation, int result, const uintptr_t *slot)
{
    if (result != 0)
        give_back(creation.start);
    else if (!creation.is_helper)
        ppw_child_started(PPW_SUBJECT_THREAD, creation.number, slot);
    ppw_child_operation_end(slot);
}

LABEL(pthread_create);

PPW_INTERPOSE(int, pthread_create,
              (pthread_t * thread, const pthread_attr_t *attributes, void *(*routine)(void *),
               void *argument))
{
    struct creation creation =
        begin_creation(&pthread_create_label, attributes, routine, argument, PPW_RETURN_SLOT);

    if (!creation.start)
        return PPW_REAL(pthread_create)(thread, attributes, routine, argument);

    int result = PPW_REAL(pthread_create)(thread, attributes, run_thread, creation.start);

    end_creation(creation, result, PPW_RETURN_SLOT);
    return result;
}

LABEL(thrd_create);

/* Its routine returns an int, which passes through run_thread() in the same register. */
PPW_INTERPOSE(int, thrd_create, (thrd_t * thread, void *(*routine)(void *), void *argument))
{
    struct creation creation =
        begin_creation(&thrd_create_label, NULL, routine, argument, PPW_RETURN_SLOT);

    if (!creation.start)
        return PPW_REAL(thrd_create)(thread, routine, argument);

    int result = PPW_REAL(thrd_create)(thread, run_thread, creation.start);

    end_creation(creation, result, PPW_RETURN_SLOT);
    return result;
}

static void end_join(pthread_t thread, int result, const uintptr_t *slot)
{
    if (result == 0) {
        uint64_t mask = lock();
        uintptr_t number = ppw_map_get(&threads.numbers, thread, 0);

        unlock(mask);
        if (number)
            ppw_child_joined(PPW_SUBJECT_THREAD, (uint32_t)number - 1, slot);
    }
    ppw_child_operation_end(slot);
}

#define JOIN(name, parameters, arguments)                                                          \
    LABEL(name);                                                                                   \
    PPW_INTERPOSE(int, name, parameters)                                                           \
    {                                                                                              \
        if (!*ppw_process.is_recording)                                                            \
            return PPW_CALL_REAL(name, arguments);                                                 \
        ppw_child_operation_begin(                                                                 \
            ppw_locks_is_runtime_code(ppw_return_address(PPW_RETURN_SLOT)) ? NULL : &name##_label, \
            PPW_RETURN_SLOT);                                                                      \
                                                                                                   \
        int result = PPW_CALL_REAL(name, arguments);                                               \
                                                                                                   \
        end_join(thread, result, PPW_RETURN_SLOT);                                                 \
        return result;                                                                             \
    }

JOIN(pthread_join, (pthread_t thread, void *value), (thread, value))
JOIN(pthread_tryjoin_np, (pthread_t thread, void *value), (thread, value))
JOIN(pthread_timedjoin_np, (pthread_t thread, void *value, const void *until),
     (thread, value, until))
JOIN(pthread_clockjoin_np, (pthread_t thread, void *value, clockid_t clock, const void *until),
     (thread, value, clock, until))
JOIN(thrd_join, (thrd_t thread, void *value), (thread, value))
