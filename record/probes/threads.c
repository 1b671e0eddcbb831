/* The creation and joining of threads. */
#include "record/probes/children.h"
#include "record/probes/interpose.h"
#include "record/probes/operation.h"
#include "record/probes/samples.h"
#include "record/runtime/life.h"

#include <pthread.h>

struct start {
    struct start *next_free;
    void *(*routine)(void *);
    void *argument;
    struct ppw_birth birth;
    size_t stack_bytes;
    bool blocks_sample_signal;
};

static const struct ppw_label create_label =
    PPW_LABEL("pthread_create", PPW_REGION_OPERATION, PPW_CLASS_PEER_SYNC);
static const struct ppw_label join_label =
    PPW_LABEL("pthread_join", PPW_REGION_OPERATION, PPW_CLASS_PEER_SYNC);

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

static __attribute__((noinline)) void begin_thread(struct start *start, uintptr_t stack_end)
{
    uint64_t begun[] = { PPW_SUBJECT_THREAD, start->birth.number };

    start->birth.stack_end = stack_end;
    start->birth.stack_begin = stack_end - start->stack_bytes;
    ppw_sample_signal_adopt(start->blocks_sample_signal);
    ppw_lane_begin(&start->birth);
    ppw_operation_note(PPW_EVENT_BEGIN, begun, PPW_LENGTH(begun), PPW_RETURN_SLOT);
    give_back(start);

    uint64_t mask = lock();

    ppw_map_set(&threads.numbers, pthread_self(), 0, begun[1] + 1);
    unlock(mask);
}

/* Ends in a tail call, which leaves no frame of ours under the thread's. */
static void *run_thread(void *argument)
{
    struct start *start = argument;
    void *(*routine)(void *) = start->routine;

    argument = start->argument;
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

PPW_INTERPOSE(int, pthread_create,
              (pthread_t * thread, const pthread_attr_t *attributes, void *(*routine)(void *),
               void *argument))
{
    struct start *start = ppw_process_start() ? take_start() : NULL;

    if (!start)
        return PPW_REAL(pthread_create)(thread, attributes, routine, argument);

    uint32_t number = ppw_thread_number();
    const struct ppw_lane *lane = ppw_lane_peek();
    bool is_helper = lane && (lane->creates_helpers || lane->thread.is_helper);

    ppw_child_operation_begin(&create_label, PPW_RETURN_SLOT);
    *start = (struct start){
        .routine = routine,
        .argument = argument,
        .birth = { .number = number, .is_helper = is_helper, .created_ticks = ppw_ticks() },
        .stack_bytes = stack_bytes(attributes),
        .blocks_sample_signal = ppw_sample_signal_seems_blocked()
    };

    int result = PPW_REAL(pthread_create)(thread, attributes, run_thread, start);

    if (result != 0)
        give_back(start);
    else if (!is_helper)
        ppw_child_started(PPW_SUBJECT_THREAD, number, PPW_RETURN_SLOT);
    ppw_child_operation_end(PPW_RETURN_SLOT);
    return result;
}

PPW_INTERPOSE(int, pthread_join, (pthread_t thread, void **value))
{
    if (!*ppw_process.is_recording)
        return PPW_REAL(pthread_join)(thread, value);
    ppw_child_operation_begin(&join_label, PPW_RETURN_SLOT);

    int result = PPW_REAL(pthread_join)(thread, value);

    if (result == 0) {
        uint64_t mask = lock();
        uintptr_t number = ppw_map_get(&threads.numbers, thread, 0);

        unlock(mask);
        if (number)
            ppw_child_joined(PPW_SUBJECT_THREAD, (uint32_t)number - 1, PPW_RETURN_SLOT);
    }
    ppw_child_operation_end(PPW_RETURN_SLOT);
    return result;
}
