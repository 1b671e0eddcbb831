/* One call of an OpenSHMEM function, from its entry point to the library and back. */
#pragma once

#include "record/probes/probe.h"

enum ppw_shmem_action {
    PPW_SHMEM_INIT,
    PPW_SHMEM_PUT,
    PPW_SHMEM_GET,
    PPW_SHMEM_UPDATE, /* an atomic operation that returns nothing */
    PPW_SHMEM_FETCH,  /* one that returns a value */
    PPW_SHMEM_WAIT,
    PPW_SHMEM_TEST,
    PPW_SHMEM_ORDER,
    PPW_SHMEM_LOCK,
    PPW_SHMEM_TRY_LOCK,
    PPW_SHMEM_UNLOCK,
    PPW_SHMEM_ALLOCATE, /* and free what is at the address, if there is one */
    PPW_SHMEM_FREE,
    PPW_SHMEM_CONTEXT,
    PPW_SHMEM_TEAM_CONTEXT,
    PPW_SHMEM_EXIT,
    /* Collectives come last. */
    PPW_SHMEM_BARRIER,
    PPW_SHMEM_BROADCAST,
    PPW_SHMEM_COLLECT, /* of amounts that may differ */
    PPW_SHMEM_FCOLLECT,
    PPW_SHMEM_ALLTOALL,
    PPW_SHMEM_REDUCE,
    PPW_SHMEM_ACTIONS
};

/* Zeroed until its first call, so that a process without OpenSHMEM has nothing to relocate. */
struct ppw_shmem_function {
    void *real;
    struct ppw_label label;
};

/* What a call's arguments say. Each action reads only what it has. */
struct ppw_shmem_work {
    enum ppw_shmem_action action;
    bool has_context;
    int pe; /* or a root's place in the active set */
    const volatile void *address;
    uint64_t bytes;
    int start, log_stride, size; /* the active set; size 0 is all PEs */
};

struct ppw_shmem_call {
    struct ppw_shmem_work work;
    struct ppw_operation operation;
    bool created_helpers;
};

/* Returns the function to call. The entry point has set the work. */
void *ppw_shmem_enter(struct ppw_shmem_call *call, struct ppw_shmem_function *function,
                      const char *name, const uintptr_t *slot);
/* `result` is 0 unless the action looks at it. */
void ppw_shmem_leave(struct ppw_shmem_call *call, uintptr_t result);
