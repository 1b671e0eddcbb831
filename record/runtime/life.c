#include "record/runtime/life.h"

#include "record/runtime/counters.h"
#include "record/runtime/events.h"
#include "record/runtime/mappings.h"
#include "record/runtime/modules.h"
#include "record/runtime/stack.h"
#include "record/runtime/throttle.h"
#include "record/runtime/tree.h"
#include "record/runtime/worker.h"

#include <limits.h>
#include <pthread.h>
#include <string.h>
#include <sys/syscall.h>

PPW_THREAD_LOCAL struct ppw_lane *ppw_current_lane;
static PPW_THREAD_LOCAL bool has_had_its_try;

static pthread_key_t exit_key;
static uint32_t thread_count, ended_count;
static struct ppw_lane *vacant; /* lanes are used again, never freed */

uint32_t ppw_thread_number(void)
{
    return __atomic_fetch_add(&thread_count, 1, __ATOMIC_RELAXED);
}

static struct ppw_lane *create_lane(void)
{
    struct ppw_lane_scratch *scratch = ppw_memory_map(sizeof *scratch);
    struct ppw_mapping space;

    if (!scratch || !ppw_spool_map(&space, sizeof(struct ppw_lane))) {
        ppw_memory_unmap(scratch, sizeof *scratch);
        return NULL;
    }

    struct ppw_lane *lane = space.memory;

    lane->scratch = scratch;
    lane->offset = space.offset;
    lane->samples_written = &lane->samples_read;
    if (!ppw_stack_grow(lane))
        return NULL;
    ppw_mutex_lock(&ppw_process.lock);
    lane->unloaded_seen = ppw_modules_unloaded();
    lane->thread.next = ppw_process.head->lanes;
    __atomic_store_n(&ppw_process.head->lanes, lane->offset, __ATOMIC_RELEASE);
    lane->next = ppw_process.lanes;
    __atomic_store_n(&ppw_process.lanes, lane, __ATOMIC_RELEASE);
    ppw_mutex_unlock(&ppw_process.lock);
    return lane;
}

static struct ppw_lane *take_lane(void)
{
    ppw_mutex_lock(&ppw_process.lock);

    struct ppw_lane **link = &vacant;

    while (*link && ppw_worker_is_seated(*link))
        link = &(*link)->next_vacant;

    struct ppw_lane *lane = *link;

    if (lane)
        *link = lane->next_vacant;
    ppw_mutex_unlock(&ppw_process.lock);
    return lane ? lane : create_lane();
}

static void find_stack(struct ppw_lane *lane)
{
    static struct ppw_mapped mapped;

    ppw_mutex_lock(&ppw_process.lock);
    if (ppw_mappings_find((uintptr_t)__builtin_frame_address(0), &mapped)) {
        lane->stack_begin = mapped.begin;
        lane->stack_end = mapped.end;
    }
    ppw_mutex_unlock(&ppw_process.lock);
}

/* Waiters search the table meanwhile, and must not give an ended thread's locks to the new one. */
static void forget_locks(struct ppw_lane_scratch *scratch, uint32_t number)
{
    for (size_t i = 0; i < PPW_LENGTH(scratch->held_locks); i++) {
        PPW_STORE(scratch->held_locks[i][0].lock, NULL);
        PPW_STORE(scratch->held_locks[i][1].lock, NULL);
    }
    __atomic_store_n(&scratch->holder, number, __ATOMIC_RELEASE);
    memset(scratch->lock_sites, 0, sizeof scratch->lock_sites);
}

static void begin(struct ppw_lane *none, void *argument)
{
    const struct ppw_birth *birth = argument;
    struct ppw_lane *lane = take_lane();

    (void)none;
    if (!lane) {
        ppw_trouble(PPW_TROUBLE_DISK_PROFILE);
        return;
    }

    struct ppw_spool_thread *thread = &lane->thread;

    ppw_mutex_lock(&ppw_process.lock); /* a thread that exits looks at every lane */
    *thread = (struct ppw_spool_thread){ .nodes.offset = thread->nodes.offset,
                                         .frames = thread->frames,
                                         .next = thread->next,
                                         .number = birth->number,
                                         .is_helper = birth->is_helper };
    ppw_mutex_unlock(&ppw_process.lock);
    ppw_counters_begin(lane);
    if (!ppw_tree_begin(lane))
        return;
    lane->tid = thread->tid = (int32_t)PPW_SYSCALL(SYS_gettid);
    lane->stack_begin = birth->stack_begin;
    lane->stack_end = birth->stack_end;
    if (!lane->stack_end)
        find_stack(lane);
    lane->busy = lane->exit_rounds = lane->fiber_floor = lane->deferred_count = 0;
    lane->is_paused = lane->creates_helpers = false;
    lane->attempt.stack = 0;
    memset(lane->known_attempts, 0, sizeof lane->known_attempts);
    lane->start_return_address = birth->start_return_address;
    lane->teams = (struct ppw_lane_teams){ .root = lane, .spare = lane->teams.spare };
    lane->routed_lock_calls = 0;
    lane->interval_check_ticks = 0;
    forget_locks(lane->scratch, birth->number);
    __atomic_and_fetch(&lane->detour, PPW_DETOUR_UNLOAD, __ATOMIC_SEQ_CST);
    ppw_mutex_lock(&ppw_process.lock);
    lane->pause_seen_ticks = ppw_process.pause.total_ticks;
    if (ppw_process.pause.is_paused)
        __atomic_or_fetch(&lane->detour, PPW_DETOUR_CONTROL, __ATOMIC_SEQ_CST);
    ppw_mutex_unlock(&ppw_process.lock);
    pthread_setspecific(exit_key, lane);
    ppw_trace_begin(lane);
    ppw_probes_thread_begin(lane);

    thread->start_ticks = thread->last_ticks = thread->chunk_start_ticks = ppw_ticks();
    thread->created_ticks = birth->created_ticks ? birth->created_ticks : thread->start_ticks;
    lane->frames[0] = (struct ppw_spool_frame){ .stack = PPW_STACK_FLOOR };
    PPW_ORDER_STORES();
    ppw_mutex_lock(&ppw_process.lock);
    thread->is_occupied = true;
    ppw_mutex_unlock(&ppw_process.lock);
    ppw_current_lane = lane;
    ppw_probes_thread_ready(lane);
}

struct ppw_lane *ppw_lane_begin(const struct ppw_birth *birth)
{
    if (ppw_current_lane || has_had_its_try || !*ppw_process.is_recording || !ppw_process_is_ours())
        return ppw_lane_peek();
    has_had_its_try = true;

    struct ppw_birth known = birth ? *birth : (struct ppw_birth){ .number = ppw_thread_number() };

    ppw_aside(NULL, begin, &known);
    return ppw_current_lane;
}

/* Needs the process's lock. The lane's thread may be running. */
static void describe(struct ppw_lane *lane)
{
    char path[64] = "/proc/self/task/";
    clockid_t cpu_clock = (clockid_t)(~(uint32_t)lane->tid << 3 | 6); /* as the kernel numbers it */
    int64_t cpu_ns = ppw_clock_ns(cpu_clock);

    if (cpu_ns >= 0)
        PPW_STORE(lane->thread.cpu_ns, cpu_ns);
    ppw_text_append_number(path, sizeof path, (uint64_t)lane->tid);
    ppw_text_append(path, sizeof path, "/comm");
    ppw_file_read(path, lane->thread.name, sizeof lane->thread.name);
}

void ppw_lanes_describe(void)
{
    ppw_mutex_lock(&ppw_process.lock);
    for (struct ppw_lane *lane = ppw_process.lanes; lane; lane = lane->next)
        if (lane->thread.is_occupied && !lane->thread.end_ticks)
            describe(lane);
    ppw_mutex_unlock(&ppw_process.lock);
}

/* Copies an ended thread out of its lane. False leaves it in the lane, which is as good. */
static bool archive(struct ppw_lane *lane)
{
    struct ppw_spool_thread copy = lane->thread;
    uint64_t offset = 0;

    if (copy.loss) /* its last events are still in the columns */
        return false;
    copy.columns[PPW_CHUNK_OPS] = 0;
    copy.frames = 0;
    copy.nodes.offset =
        ppw_spool_append(lane->nodes, copy.nodes.count * sizeof *lane->nodes, false);
    if (copy.counters.count &&
        !(copy.counters.offset =
              ppw_spool_append(lane->counter_space.memory,
                               copy.counters.count * sizeof(struct ppw_spool_counter), false)))
        return false;
    ppw_mutex_lock(&ppw_process.lock);
    copy.next = ppw_process.head->retired;
    if (copy.nodes.offset && (offset = ppw_spool_append(&copy, sizeof copy, false)))
        __atomic_store_n(&ppw_process.head->retired, offset, __ATOMIC_RELEASE);
    ppw_mutex_unlock(&ppw_process.lock);
    return offset != 0;
}

static void retire(struct ppw_lane *lane, void *is_vacant)
{
    uint64_t ended[] = { PPW_SUBJECT_THREAD, lane->thread.number }, now = ppw_ticks();

    ppw_probes_thread_end(lane);
    ppw_lane_abandon_hook(lane);
    ppw_lane_catch_up(lane, PPW_STACK_FLOOR);
    ppw_worker_catch_up(lane, now);
    while (lane->thread.depth) {
        bool has_returned = ppw_lane_top(lane)->flags & PPW_FRAME_JUMPED;

        ppw_close_frame(lane, has_returned ? PPW_EVENT_LEAVE : PPW_EVENT_UNWIND, now);
        ppw_trace_check(lane);
    }
    if (lane->meter)
        ppw_meter_catch_up(lane, false);
    ppw_probes_thread_retire(lane);
    ppw_lane_note(lane, PPW_EVENT_END, ended, PPW_LENGTH(ended), NULL, now);
    ppw_mutex_lock(&ppw_process.lock);
    describe(lane);
    lane->thread.end_ticks = lane->thread.last_ticks;
    ppw_mutex_unlock(&ppw_process.lock);
    ppw_throttle_report_all(lane);
    ppw_trace_end(lane);
    *(bool *)is_vacant = archive(lane);
    ppw_current_lane = NULL;
}

static void on_thread_exit(void *argument)
{
    struct ppw_lane *lane = argument;
    bool is_vacant = false;

    if (!lane || lane != ppw_lane_peek())
        return;
    /* The program's own destructors may come after ours, in as many rounds as they ask for. */
    if (++lane->exit_rounds < PTHREAD_DESTRUCTOR_ITERATIONS) {
        pthread_setspecific(exit_key, lane);
        return;
    }
    /* The last thread goes on to call exit(), and with it the program's exit handlers. */
    if (__atomic_add_fetch(&ended_count, 1, __ATOMIC_SEQ_CST) ==
        __atomic_load_n(&thread_count, __ATOMIC_SEQ_CST))
        return;

    uint64_t mask = ppw_signals_block();

    ppw_aside(lane, retire, &is_vacant);
    if (is_vacant) { /* only now that we are off its stack */
        ppw_mutex_lock(&ppw_process.lock);
        lane->thread.is_occupied = false;
        lane->next_vacant = vacant;
        vacant = lane;
        ppw_mutex_unlock(&ppw_process.lock);
    }
    ppw_signals_restore(mask);
}

bool ppw_lanes_prepare(void)
{
    return pthread_key_create(&exit_key, on_thread_exit) == 0;
}

void ppw_lanes_reset(void)
{
    ppw_process.lanes = vacant = ppw_current_lane = NULL;
    has_had_its_try = false;
    thread_count = ended_count = 0;
}
