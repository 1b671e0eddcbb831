/* The part of OpenMP 5's tool interface that the recorder uses. The standard fixes these numbers
 * and layouts; GCC comes with no header for them. */
#pragma once

#include "record/runtime/lane.h"

union ompt_data {
    uint64_t value;
    void *pointer;
};

enum ompt_callback {
    OMPT_PARALLEL_BEGIN = 3,
    OMPT_TASK_CREATE = 5,
    OMPT_TASK_SCHEDULE = 6,
    OMPT_IMPLICIT_TASK = 7,
    OMPT_SYNC_REGION_WAIT = 16,
    OMPT_MUTEX_RELEASED = 17,
    OMPT_WORK = 20,
    OMPT_MUTEX_ACQUIRE = 26,
    OMPT_MUTEX_ACQUIRED = 27,
    OMPT_NEST_LOCK = 28,
};

enum ompt_endpoint {
    OMPT_BEGIN = 1,
    OMPT_END
};

enum ompt_sync {
    OMPT_BARRIER_IMPLICIT = 2,
    OMPT_TASKWAIT = 5,
    OMPT_TASKGROUP = 6,
    OMPT_REDUCTION = 7,
    OMPT_BARRIER_IMPLICIT_PARALLEL = 9,
    OMPT_BARRIER_TEAMS = 10,
};

enum ompt_work {
    OMPT_LOOP = 1,
    OMPT_SECTIONS = 2,
    OMPT_LOOP_STATIC = 10,
    OMPT_LOOP_OTHER = 13,
};

enum ompt_mutex {
    OMPT_LOCK = 1,
    OMPT_TEST_LOCK,
    OMPT_NESTED_LOCK,
    OMPT_TEST_NESTED_LOCK,
    OMPT_CRITICAL,
    OMPT_ATOMIC,
    OMPT_ORDERED,
};

enum ompt_task_status {
    OMPT_TASK_COMPLETE = 1,
    OMPT_TASK_YIELD = 2,
    OMPT_TASK_CANCEL = 3,
    OMPT_TASK_DETACH = 4,
    OMPT_TASK_SWITCH = 7,
    OMPT_TASKWAIT_COMPLETE = 8,
};

#define OMPT_INVOKED_BY_PROGRAM 1
#define OMPT_LEAGUE 0x40000000
#define OMPT_TASK_INITIAL 1
#define OMPT_TASK_IMPLICIT 2
#define OMPT_TASK_EXPLICIT 4
#define OMPT_TASK_TASKWAIT 16

typedef void ompt_function(void);

struct ompt_tool {
    int (*initialize)(ompt_function *(*look_up)(const char *name), int device,
                      union ompt_data *data);
    void (*finalize)(union ompt_data *data);
    union ompt_data data;
};

/* From a callback whose return address is at `own`: where that of the program's call into the
 * runtime lies. `code` is what the runtime takes that address to be, which may be NULL or stale. */
const uintptr_t *ppw_ompt_entry(const uintptr_t *own, const void *code);

/* Once for each runtime that starts, with an address in it. */
void ppw_ompt_sink_meet(const void *runtime, bool is_the_tool);
