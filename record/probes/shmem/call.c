/* Turns OpenSHMEM calls into the event model's operations and events. */
#include "record/probes/shmem/call.h"

#include "record/probes/pgas.h"
#include "record/runtime/map.h"
#include "record/runtime/process.h"

#include <link.h>
#include <string.h>
#include <sys/auxv.h>

#define MAX_LOG_STRIDE 30

static const uint8_t classes[PPW_SHMEM_ACTIONS] = {
    [PPW_SHMEM_INIT] = PPW_CLASS_GLOBAL_SYNC,
    [PPW_SHMEM_PUT] = PPW_CLASS_OUTBOUND,
    [PPW_SHMEM_GET] = PPW_CLASS_INBOUND,
    [PPW_SHMEM_UPDATE] = PPW_CLASS_OUTBOUND,
    [PPW_SHMEM_FETCH] = PPW_CLASS_INBOUND,
    [PPW_SHMEM_WAIT... PPW_SHMEM_ORDER] = PPW_CLASS_PEER_SYNC,
    [PPW_SHMEM_LOCK... PPW_SHMEM_UNLOCK] = PPW_CLASS_LOCK,
    [PPW_SHMEM_ALLOCATE... PPW_SHMEM_TEAM_CONTEXT] = PPW_CLASS_MEMORY,
    [PPW_SHMEM_EXIT... PPW_SHMEM_REDUCE] = PPW_CLASS_GLOBAL_SYNC,
};

static struct {
    uint32_t pe, pes;       /* `pes` is 0 until the library has started */
    bool has_team_contexts; /* which number their PEs in their own way */
    uintptr_t program_bias, program_begin, program_end;
    uintptr_t first_allocation;
    struct ppw_mutex lock; /* guards the next; no signal handler may call a collective */
    struct ppw_map groups;
} job;

static void *find(const char *name, const uintptr_t *slot)
{
    return ppw_probe_real(name, NULL, &job, (const void *)ppw_return_address(slot));
}

/* For a program that found a function only because the recorder defines it. */
static intptr_t absent(void)
{
    return 0;
}

static void *bind(struct ppw_shmem_function *function, const char *name,
                  enum ppw_shmem_action action, const uintptr_t *slot)
{
    void *real = find(name, slot);

    ppw_process_start();
    /* Field by field, since another thread may be using the same values already. */
    function->label.name = name;
    function->label.length = strlen(name);
    function->label.kind = PPW_REGION_OPERATION;
    function->label.class = classes[action];
    if (!real)
        ppw_probe_trouble(PPW_TROUBLE_ABSENT_SHMEM);
    __atomic_store_n(&function->real, real, __ATOMIC_RELEASE);
    return real;
}

static void find_program(void)
{
    const ElfW(Phdr) *segments = (const void *)getauxval(AT_PHDR);
    size_t count = getauxval(AT_PHNUM);

    job.program_begin = (uintptr_t)segments;
    for (size_t i = 0; i < count; i++)
        if (segments[i].p_type == PT_PHDR)
            job.program_bias = (uintptr_t)segments - segments[i].p_vaddr;
        else if (segments[i].p_type == PT_LOAD)
            job.program_end = job.program_bias + segments[i].p_vaddr + segments[i].p_memsz;
}

static int ask(const char *name, const char *old_name, const uintptr_t *slot)
{
    int (*function)(void) = find(name, slot);

    function = function ? function : find(old_name, slot);
    return function ? function() : -1;
}

static void join_job(const uintptr_t *slot)
{
    int pe = ask("shmem_my_pe", "_my_pe", slot), pes = ask("shmem_n_pes", "_num_pes", slot);

    if (pe < 0 || pes <= pe)
        return;
    find_program();
    job.pe = (uint32_t)pe;
    job.pes = (uint32_t)pes;
    ppw_probe_rank(job.pe, job.pes);
    if (find("shmem_team_create_ctx", slot))
        ppw_probe_trouble(PPW_TROUBLE_NEWER_SHMEM);
}

/* Names a symmetric object alike on every PE, wherever its program and its heap were mapped. */
static uint64_t symmetric(const volatile void *object)
{
    uintptr_t address = (uintptr_t)object;

    return address - job.program_begin < job.program_end - job.program_begin
               ? (address - job.program_bias) << 1
               : (address - job.first_allocation) << 1 | 1;
}

static void note_transfer(const struct ppw_shmem_call *call, enum ppw_transfer kind, uint32_t pe)
{
    const struct ppw_shmem_work *work = &call->work;

    if (pe < job.pes && !(work->has_context && job.has_team_contexts))
        ppw_probe_transfer(&call->operation,
                           &(struct ppw_probe_transfer){
                               kind, pe, work->bytes,
                               .tag = kind == PPW_TRANSFER_GET ? 0 : symmetric(work->address) });
}

static void note_lock(const struct ppw_shmem_call *call, enum ppw_event_kind kind)
{
    ppw_probe_event(&call->operation, kind,
                    (uint64_t[]){ PPW_LOCK_GLOBAL, symmetric(call->work.address) }, 2, NULL);
}

static void note_free(const struct ppw_shmem_call *call)
{
    if (call->work.address)
        ppw_probe_event(&call->operation, PPW_EVENT_FREE,
                        (uint64_t[]){ symmetric(call->work.address) }, 1, NULL);
}

static uint32_t group_of(const struct ppw_shmem_work *set)
{
    uint64_t shape = (uint64_t)set->size << 32 | (uint32_t)set->log_stride;

    if (!set->size || (uint32_t)set->size == job.pes)
        return 0;
    ppw_mutex_lock(&job.lock);

    uint32_t group = (uint32_t)ppw_map_get(&job.groups, (uint64_t)set->start, shape);

    if (!group && (group = ppw_spaced_group(set->start, set->size, 1u << set->log_stride, NULL)))
        ppw_map_set(&job.groups, (uint64_t)set->start, shape, group);
    ppw_mutex_unlock(&job.lock);
    return group;
}

static bool is_sound(const struct ppw_shmem_work *set)
{
    return set->start >= 0 && set->size >= 0 && (unsigned)set->log_stride <= MAX_LOG_STRIDE &&
           set->start + (set->size - 1) * (INT64_C(1) << set->log_stride) < job.pes;
}

static void note_collective(const struct ppw_shmem_call *call)
{
    const struct ppw_shmem_work *work = &call->work;
    uint64_t all = work->bytes * (uint64_t)work->size;
    uint64_t kind = PPW_COLLECTIVE_ALL_TO_ALL, root = 0, sent = work->bytes, received = work->bytes;

    if (!ppw_probe_is_tracing() || !is_sound(work))
        return;
    if (work->action == PPW_SHMEM_BARRIER) {
        kind = PPW_COLLECTIVE_BARRIER;
    } else if (work->action == PPW_SHMEM_BROADCAST) {
        kind = PPW_COLLECTIVE_ONE_TO_ALL;
        root = 1 + (uint64_t)work->start + ((uint64_t)work->pe << work->log_stride);
        *(root == 1 + job.pe ? &received : &sent) = 0;
    } else if (work->action != PPW_SHMEM_REDUCE) {
        sent = work->action == PPW_SHMEM_ALLTOALL ? all : sent;
        received = work->action == PPW_SHMEM_COLLECT ? 0 : all;
    }
    ppw_probe_event(&call->operation, PPW_EVENT_COLLECTIVE,
                    (uint64_t[]){ kind, group_of(work), root, sent, received }, 5, NULL);
}

static bool is_poll(enum ppw_shmem_action action)
{
    return action == PPW_SHMEM_TEST || action == PPW_SHMEM_TRY_LOCK;
}

static void note_start(const struct ppw_shmem_call *call)
{
    enum ppw_shmem_action action = call->work.action;

    if (action == PPW_SHMEM_PUT)
        note_transfer(call, PPW_TRANSFER_PUT, (uint32_t)call->work.pe);
    else if (action == PPW_SHMEM_GET)
        note_transfer(call, PPW_TRANSFER_GET, (uint32_t)call->work.pe);
    else if (action == PPW_SHMEM_UPDATE || action == PPW_SHMEM_FETCH)
        note_transfer(call, PPW_TRANSFER_ATOMIC, (uint32_t)call->work.pe);
    else if (action == PPW_SHMEM_UNLOCK)
        note_lock(call, PPW_EVENT_RELEASE);
    else if (action == PPW_SHMEM_FREE)
        note_free(call);
    else if (action >= PPW_SHMEM_BARRIER)
        note_collective(call);
}

void *ppw_shmem_enter(struct ppw_shmem_call *call, struct ppw_shmem_function *function,
                      const char *name, const uintptr_t *slot)
{
    enum ppw_shmem_action action = call->work.action;
    void *real = __atomic_load_n(&function->real, __ATOMIC_ACQUIRE);

    if (PPW_UNLIKELY(!real) && !(real = bind(function, name, action, slot))) {
        *call = (struct ppw_shmem_call){ .work.action = PPW_SHMEM_EXIT };
        return absent;
    }
    if (action == PPW_SHMEM_INIT)
        call->created_helpers = ppw_probe_create_helpers(true);
    if (is_poll(action))
        ppw_probe_attempt(&call->operation, &function->label, slot);
    else if (ppw_probe_begin(&call->operation, &function->label, slot) == PPW_RECORDED)
        note_start(call);
    return real;
}

static void note_end(struct ppw_shmem_call *call, uintptr_t result)
{
    const struct ppw_shmem_work *work = &call->work;

    switch (work->action) {
    case PPW_SHMEM_WAIT:
    case PPW_SHMEM_TEST:
        note_transfer(call, PPW_TRANSFER_AWAIT, job.pe);
        break;
    case PPW_SHMEM_LOCK:
        ppw_probe_lock_wait(&call->operation, 0);
        note_lock(call, PPW_EVENT_ACQUIRE);
        break;
    case PPW_SHMEM_TRY_LOCK:
        note_lock(call, PPW_EVENT_ACQUIRE);
        break;
    case PPW_SHMEM_ALLOCATE:
        if (result || !work->bytes)
            note_free(call);
        if (result)
            ppw_array_allocated(&call->operation, PPW_ARRAY_SYMMETRIC, symmetric((void *)result),
                                job.pes, work->bytes);
        break;
    default:
        break;
    }
}

/* What later calls depend on is kept even while nothing is recorded. */
static void follow(const struct ppw_shmem_call *call, uintptr_t result)
{
    if (call->work.action == PPW_SHMEM_INIT) {
        ppw_probe_create_helpers(call->created_helpers);
        if (!result && !job.pes)
            join_job(call->operation.slot);
    } else if (call->work.action == PPW_SHMEM_ALLOCATE && !job.first_allocation) {
        job.first_allocation = result;
    } else if (call->work.action == PPW_SHMEM_TEAM_CONTEXT) {
        job.has_team_contexts = true;
    }
}

void ppw_shmem_leave(struct ppw_shmem_call *call, uintptr_t result)
{
    enum ppw_shmem_action action = call->work.action;

    follow(call, result);
    if (!call->operation.spool)
        return;
    if (is_poll(action)) {
        if ((action == PPW_SHMEM_TEST) == !result) /* a lock that was got gives 0 */
            return ppw_probe_count(&call->operation);
        ppw_probe_commit(&call->operation, true);
    }
    ppw_probe_returned(&call->operation);
    note_end(call, result);
    ppw_probe_end(&call->operation);
}
