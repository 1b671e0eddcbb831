/* What tables and pictures call each kind of dependency, and the calls known by name. */
#include "analyzer/sync/sync.h"

const struct ppw_dependency_name ppw_dependency_names[PPW_DEPENDENCY_KINDS] = {
    [PPW_DEPENDS_MESSAGE] = { "late_sender", "message" },
    [PPW_DEPENDS_RECEIVER] = { "late_receiver", "receiver" },
    [PPW_DEPENDS_BARRIER] = { "wait_at_barrier", "barrier" },
    [PPW_DEPENDS_COLLECTIVE] = { "wait_at_collective", "collective" },
    [PPW_DEPENDS_BROADCAST] = { "late_broadcast", "broadcast" },
    [PPW_DEPENDS_REDUCE] = { "early_reduce", "reduce" },
    [PPW_DEPENDS_EPOCH] = { "wait_at_epoch", "epoch" },
    [PPW_DEPENDS_TEAM] = { "openmp_imbalance", "team" },
    [PPW_DEPENDS_FORK] = { "idle_threads", "fork" },
    [PPW_DEPENDS_JOIN] = { "wait_at_join", "join" },
    [PPW_DEPENDS_TASK] = { "wait_for_task", "task" },
    [PPW_DEPENDS_LOCK] = { "lock_contention", "lock" },
    [PPW_DEPENDS_CONDITION] = { "wait_on_condition", "condition" },
    [PPW_DEPENDS_VALUE] = { "wait_on_value", "value" },
};

enum ppw_rim ppw_rim_of(const struct ppw_region *region)
{
    static const char *const starts[] = { "MPI_Init",          "MPI_Init_thread", "shmem_init",
                                          "shmem_init_thread", "start_pes",       NULL };
    static const char *const ends[] = { "MPI_Finalize", "shmem_finalize", NULL };

    if (region->class != PPW_CLASS_GLOBAL_SYNC)
        return PPW_RIM_NONE;
    return g_strv_contains(starts, region->name) ? PPW_RIM_START
           : g_strv_contains(ends, region->name) ? PPW_RIM_END
                                                 : PPW_RIM_NONE;
}
