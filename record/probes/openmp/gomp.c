/* libgomp's regions, loops, barriers and locks. */
#include "record/probes/openmp/gomp.h"

#define SLOT PPW_RETURN_SLOT

PPW_THREAD_LOCAL const struct ppw_gomp_library *ppw_gomp_current;

#ifdef PPW_STATIC /* it has no wrapper, so the linker knows it only by its own name */
PPW_GOMP_SYMBOL(omp_get_num_threads, "OMP_1.0") __asm__("omp_get_num_threads");
#else
PPW_GOMP_SYMBOL(omp_get_num_threads, "OMP_1.0");
#endif

struct region {
    uintptr_t reductions; /* libgomp looks for them in the first word of a body's data */
    void (*body)(void *);
    void *data;
    const struct ppw_gomp_library *library;
    const void *opener;
    struct ppw_team team;
};

static void ppw_gomp_run_body(void *argument)
{
    struct region *region = argument;
    const struct ppw_gomp_library *outer = ppw_gomp_current;
    bool is_opener = region->opener == &ppw_gomp_current;

    ppw_gomp_current = region->library;
#ifdef PPW_STATIC
    if (is_opener && *ppw_process.is_recording)
        ppw_process.head->openmp = PPW_OPENMP_BY_LIBGOMP;
#endif
    if (is_opener)
        ppw_team_opener_begins(&region->team,
                               (uint32_t)PPW_GOMP_REAL(region->library, omp_get_num_threads, 0)());
    else
        ppw_team_worker_begins(&region->team);
    region->body(region->data);
    if (is_opener) {
        ppw_team_opener_arrives(&region->team);
        ppw_gomp_current = outer;
    } else {
        ppw_team_worker_arrives();
    }
}

#define PARALLEL(name, version, count, label, first_word)              \
    PPW_GOMP(name, version, count, a, {                                \
        struct region region;                                          \
                                                                       \
        region.reductions = first_word;                                \
        region.body = (void (*)(void *))a;                             \
        region.data = (void *)b;                                       \
        region.library = library;                                      \
        region.opener = &ppw_gomp_current;                             \
        ppw_team_fork(&region.team, &ppw_omp_##label, a, SLOT, false); \
        a = (uintptr_t)ppw_gomp_run_body;                              \
        b = (uintptr_t)&region;                                        \
        result = real(PPW_PASS_##count);                               \
        ppw_team_join(&region.team);                                   \
    })

PARALLEL(GOMP_parallel, "GOMP_4.0", 4, parallel, 0)
PARALLEL(GOMP_parallel_reductions, "GOMP_5.0", 4, parallel, *(const uintptr_t *)b)
PARALLEL(GOMP_parallel_sections, "GOMP_4.0", 5, parallel_sections, 0)
PARALLEL(GOMP_parallel_loop_static, "GOMP_4.0", 8, parallel_for, 0)
PARALLEL(GOMP_parallel_loop_dynamic, "GOMP_4.0", 8, parallel_for, 0)
PARALLEL(GOMP_parallel_loop_guided, "GOMP_4.0", 8, parallel_for, 0)
PARALLEL(GOMP_parallel_loop_runtime, "GOMP_4.0", 7, parallel_for, 0)
PARALLEL(GOMP_parallel_loop_nonmonotonic_dynamic, "GOMP_4.5", 8, parallel_for, 0)
PARALLEL(GOMP_parallel_loop_nonmonotonic_guided, "GOMP_4.5", 8, parallel_for, 0)
PARALLEL(GOMP_parallel_loop_nonmonotonic_runtime, "GOMP_5.0", 7, parallel_for, 0)
PARALLEL(GOMP_parallel_loop_maybe_nonmonotonic_runtime, "GOMP_5.0", 7, parallel_for, 0)

/* libgomp runs the teams of a league one after another, on the calling thread. */
PPW_GOMP(GOMP_teams_reg, "GOMP_5.0", 5, a, {
    struct ppw_team league;

    ppw_team_fork(&league, &ppw_omp_teams, a, SLOT, false);
    ppw_team_opener_begins(&league, 1);
    result = real(PPW_PASS_5);
    ppw_team_join(&league);
})

#define SHARE(name, version, count, label)                       \
    PPW_GOMP(name, version, count, PPW_CALLER, {                 \
        ppw_share_begin(&ppw_omp_##label, PPW_CALLER - 1, SLOT); \
        result = real(PPW_PASS_##count);                         \
    })
/* Each kind of loop also comes with unsigned long long bounds. */
#define LOOP(kind, version, count, ull_version, ull_count) \
    SHARE(GOMP_loop_##kind, version, count, for)           \
    SHARE(GOMP_loop_ull_##kind, ull_version, ull_count, for)

/* The first argument is the number of loops in the nest, and so of a later wait's arguments. */
#define DOACROSS_START(name, version, count)                 \
    PPW_GOMP(name, version, count, PPW_CALLER, {             \
        if ((unsigned)a > PPW_MOST_WORDS)                    \
            has_deep_nest = true;                            \
        ppw_share_begin(&ppw_omp_for, PPW_CALLER - 1, SLOT); \
        result = real(PPW_PASS_##count);                     \
    })
#define DOACROSS(kind, version, count, ull_version, ull_count) \
    DOACROSS_START(GOMP_loop_##kind, version, count)           \
    DOACROSS_START(GOMP_loop_ull_##kind, ull_version, ull_count)

static bool has_deep_nest;

LOOP(static_start, "GOMP_1.0", 6, "GOMP_2.0", 7)
LOOP(dynamic_start, "GOMP_1.0", 6, "GOMP_2.0", 7)
LOOP(guided_start, "GOMP_1.0", 6, "GOMP_2.0", 7)
LOOP(runtime_start, "GOMP_1.0", 5, "GOMP_2.0", 6)
LOOP(ordered_static_start, "GOMP_1.0", 6, "GOMP_2.0", 7)
LOOP(ordered_dynamic_start, "GOMP_1.0", 6, "GOMP_2.0", 7)
LOOP(ordered_guided_start, "GOMP_1.0", 6, "GOMP_2.0", 7)
LOOP(ordered_runtime_start, "GOMP_1.0", 5, "GOMP_2.0", 6)
LOOP(nonmonotonic_dynamic_start, "GOMP_4.5", 6, "GOMP_4.5", 7)
LOOP(nonmonotonic_guided_start, "GOMP_4.5", 6, "GOMP_4.5", 7)
LOOP(nonmonotonic_runtime_start, "GOMP_5.0", 5, "GOMP_5.0", 6)
LOOP(maybe_nonmonotonic_runtime_start, "GOMP_5.0", 5, "GOMP_5.0", 6)
DOACROSS(doacross_static_start, "GOMP_4.5", 5, "GOMP_4.5", 5)
DOACROSS(doacross_dynamic_start, "GOMP_4.5", 5, "GOMP_4.5", 5)
DOACROSS(doacross_guided_start, "GOMP_4.5", 5, "GOMP_4.5", 5)
DOACROSS(doacross_runtime_start, "GOMP_4.5", 4, "GOMP_4.5", 4)
LOOP(start, "GOMP_5.0", 9, "GOMP_5.0", 10)
LOOP(ordered_start, "GOMP_5.0", 9, "GOMP_5.0", 10)
DOACROSS(doacross_start, "GOMP_5.0", 8, "GOMP_5.0", 8)
SHARE(GOMP_sections_start, "GOMP_1.0", 1, sections)
SHARE(GOMP_sections2_start, "GOMP_5.0", 3, sections)

#define WAIT(name, version, count, label, ends_share) \
    PPW_GOMP(name, version, count, PPW_CALLER, {      \
        if (ends_share)                               \
            ppw_share_end(SLOT);                      \
        ppw_wait_begin(&ppw_omp_##label, SLOT);       \
        result = real(PPW_PASS_##count);              \
        ppw_wait_end(&ppw_omp_##label, SLOT);         \
    })
#define SHARE_ENDS(name)                                  \
    WAIT(name##_end, "GOMP_1.0", 0, barrier, true)        \
    WAIT(name##_end_cancel, "GOMP_4.0", 0, barrier, true) \
    PPW_GOMP(name##_end_nowait, "GOMP_1.0", 0, PPW_CALLER, ppw_share_end(SLOT); result = real();)

SHARE_ENDS(GOMP_loop)
SHARE_ENDS(GOMP_sections)
WAIT(GOMP_barrier, "GOMP_1.0", 0, barrier, false)
WAIT(GOMP_barrier_cancel, "GOMP_4.0", 0, barrier, false)
WAIT(GOMP_workshare_task_reduction_unregister, "GOMP_5.0", 1, barrier, false)
WAIT(GOMP_single_copy_start, "GOMP_1.0", 0, copyprivate, false)
WAIT(GOMP_single_copy_end, "GOMP_1.0", 1, copyprivate, false)
WAIT(GOMP_taskwait, "GOMP_2.0", 0, taskwait, false)
WAIT(GOMP_taskwait_depend, "GOMP_5.0", 1, taskwait, false)
WAIT(GOMP_taskgroup_end, "GOMP_4.0", 0, taskgroup, false)

/* `ordered depend(sink)`. A tail call passes on any number of arguments. */
#define SINK(name)                               \
    PPW_GOMP(name, "GOMP_4.5", 11, PPW_CALLER, { \
        if (has_deep_nest)                       \
            return real(PPW_PASS_11);            \
        ppw_sink_begin(SLOT);                    \
        result = real(PPW_PASS_11);              \
        ppw_sink_end(SLOT);                      \
    })

SINK(GOMP_doacross_wait)
SINK(GOMP_doacross_ull_wait)
PPW_GOMP(GOMP_doacross_post, "GOMP_4.5", 1, PPW_CALLER, ppw_source_reached(SLOT); result = real(a);)
PPW_GOMP(GOMP_doacross_ull_post, "GOMP_4.5", 1, PPW_CALLER, ppw_source_reached(SLOT);
         result = real(a);)

/* These stand for the locks that libgomp keeps to itself, which cannot be tried. */
static const char unnamed_critical, atomic, ordered;

#define RELEASE(name, version, count, label, lock)                          \
    PPW_GOMP(name, version, count, PPW_CALLER, {                            \
        ppw_lock_release(&ppw_omp_##label, lock, PPW_LOCK_EXCLUSIVE, SLOT); \
        result = real(PPW_PASS_##count);                                    \
    })
#define SECTION(name, count, label, lock)                    \
    PPW_GOMP(name##_start, "GOMP_1.0", count, PPW_CALLER, {  \
        struct ppw_operation operation;                      \
                                                             \
        ppw_probe_begin(&operation, &ppw_omp_##label, SLOT); \
        result = real(PPW_PASS_##count);                     \
        ppw_lock_end_blind(&operation, lock);                \
    })                                                       \
    RELEASE(name##_end, "GOMP_1.0", count, end_##label, lock)

SECTION(GOMP_critical, 0, critical, &unnamed_critical)
SECTION(GOMP_critical_name, 1, critical, (const void *)a)
SECTION(GOMP_atomic, 0, atomic, &atomic)
SECTION(GOMP_ordered, 0, ordered, &ordered)

/* Fortran's names end in an underscore. A test returns an int that is not 0 if it got the lock. */
#define LOCK(kind, suffix)                                                                        \
    PPW_GOMP(omp_test_##kind##suffix, "OMP_3.0", 1, PPW_CALLER, {                                 \
        if ((int)(result = real(a)))                                                              \
            ppw_lock_count(&ppw_omp_test_##kind, (void *)a, PPW_LOCK_EXCLUSIVE, SLOT);            \
    })                                                                                            \
    PPW_GOMP(omp_set_##kind##suffix, "OMP_3.0", 1, PPW_CALLER, {                                  \
        if ((int)(result = PPW_GOMP_REAL(library, omp_test_##kind##suffix, 1)(a))) {              \
            ppw_lock_count(&ppw_omp_set_##kind, (void *)a, PPW_LOCK_EXCLUSIVE, SLOT);             \
        } else {                                                                                  \
            struct ppw_lock_wait wait;                                                            \
                                                                                                  \
            ppw_lock_wait_begin(&wait, &ppw_omp_set_##kind, (void *)a, PPW_LOCK_EXCLUSIVE, SLOT); \
            result = real(a);                                                                     \
            ppw_lock_wait_end(&wait, true, true);                                                 \
        }                                                                                         \
    })                                                                                            \
    RELEASE(omp_unset_##kind##suffix, "OMP_3.0", 1, unset_##kind, (const void *)a)

LOCK(lock, )
LOCK(lock, _)
LOCK(nest_lock, )
LOCK(nest_lock, _)
