/* OpenMP's constructs as frames and events, whichever runtime reports them. `slot` is where the
 * return address of the program's call into the runtime lies, or else the probe's own. */
#pragma once

#include "record/probes/locks.h"

/* The labels of the calls that wait, or take a lock. */
extern const struct ppw_label ppw_omp_barrier, ppw_omp_copyprivate, ppw_omp_taskwait,
    ppw_omp_taskgroup, ppw_omp_critical, ppw_omp_end_critical, ppw_omp_atomic, ppw_omp_end_atomic,
    ppw_omp_ordered, ppw_omp_end_ordered, ppw_omp_set_lock, ppw_omp_test_lock, ppw_omp_unset_lock,
    ppw_omp_set_nest_lock, ppw_omp_test_nest_lock, ppw_omp_unset_nest_lock;
/* These run the program's code, and get an address to be named by. */
extern const struct ppw_label ppw_omp_parallel, ppw_omp_parallel_for, ppw_omp_parallel_sections,
    ppw_omp_teams, ppw_omp_for, ppw_omp_sections, ppw_omp_task;

/* One run of a parallel region. It is the opener's, and workers read it only as they begin. */
struct ppw_team {
    const struct ppw_lineage *lineage; /* NULL if the opener is not recording */
    struct ppw_lane *root, *seats;
    uint64_t id;
    uint32_t size;
    uintptr_t key, mark;      /* the node's key and the return address of the opener's frame */
    const void *runtime_code; /* these two are for OMPT */
    struct ppw_team *next_spare;
};

/* On the opener, in this order. With `outlives_call`, the runtime returns before the body runs.
 * With no `code` the region is named by the place of the call. */
void ppw_team_fork(struct ppw_team *team, const struct ppw_label *label, uintptr_t code,
                   const uintptr_t *slot, bool outlives_call);
void ppw_team_opener_begins(struct ppw_team *team, uint32_t size);
void ppw_team_opener_arrives(const struct ppw_team *team);
void ppw_team_join(const struct ppw_team *team);

/* On each other thread of the team: before the body, and at the closing barrier. */
void ppw_team_worker_begins(struct ppw_team *team);
void ppw_team_worker_arrives(void);
/* On a thread that was created for a team, as it starts. */
void ppw_team_worker_starts(void);

/* A loop or sections. The end is harmless if none is open. */
void ppw_share_begin(const struct ppw_label *label, uintptr_t code, const uintptr_t *slot);
void ppw_share_end(const uintptr_t *slot);

/* A barrier, or a wait for tasks. The thread may run tasks meanwhile. */
void ppw_wait_begin(const struct ppw_label *label, const uintptr_t *slot);
void ppw_wait_end(const struct ppw_label *label, const uintptr_t *slot);

/* `ordered depend`: the wait for an earlier iteration, and the point that later ones wait for. */
void ppw_sink_begin(const uintptr_t *slot);
void ppw_sink_end(const uintptr_t *slot);
void ppw_source_reached(const uintptr_t *slot);

/* An id for a task that no other in the process has, or 0 unless this is a trace. */
uint64_t ppw_task_id(void);
void ppw_task_created(uint64_t id);

struct ppw_task {
    uintptr_t code;   /* that it is named by; 0 for that of the construct around it */
    uintptr_t caller; /* the return address of the call that made it */
    uint64_t id;
    bool outlives_call; /* then `id` tells it from the thread's other open tasks */
    bool is_resumed;
};

void ppw_task_begin(const struct ppw_task *task, const uintptr_t *slot);
/* Of the task's fields these need only `id` and `outlives_call`. */
void ppw_task_end(const struct ppw_task *task, bool is_finished, const uintptr_t *slot);
/* Whether it is open on this thread below the innermost task, which is `inner`. */
bool ppw_task_is_host(uint64_t id, uint64_t inner);
