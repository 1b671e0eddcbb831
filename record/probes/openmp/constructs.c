#include "record/probes/openmp/constructs.h"

#include "record/probes/operation.h"
#include "record/runtime/events.h"
#include "record/runtime/stack.h"
#include "record/runtime/worker.h"

#include <string.h>

#define CALL(text, class) PPW_LABEL(text, PPW_REGION_OPERATION, PPW_CLASS_##class)
#define BODY(text)                                                                \
    {                                                                             \
        .name = (text), .length = sizeof(text) - 1, .kind = PPW_REGION_OPERATION, \
        .class = PPW_CLASS_COMPUTE, .runs_program = true                          \
    }
#define HERE ((uintptr_t)PPW_RETURN_SLOT)
#define ID_THREAD_SHIFT 40

const struct ppw_label ppw_omp_barrier = CALL("omp barrier", GLOBAL_SYNC);
const struct ppw_label ppw_omp_copyprivate = CALL("omp copyprivate", GLOBAL_SYNC);
const struct ppw_label ppw_omp_taskwait = CALL("omp taskwait", PEER_SYNC);
const struct ppw_label ppw_omp_taskgroup = CALL("omp end taskgroup", PEER_SYNC);
const struct ppw_label ppw_omp_critical = CALL("omp critical", LOCK);
const struct ppw_label ppw_omp_end_critical = CALL("omp end critical", LOCK);
const struct ppw_label ppw_omp_atomic = CALL("omp atomic", LOCK);
const struct ppw_label ppw_omp_end_atomic = CALL("omp end atomic", LOCK);
const struct ppw_label ppw_omp_ordered = CALL("omp ordered", LOCK);
const struct ppw_label ppw_omp_end_ordered = CALL("omp end ordered", LOCK);
const struct ppw_label ppw_omp_set_lock = CALL("omp_set_lock", LOCK);
const struct ppw_label ppw_omp_test_lock = CALL("omp_test_lock", LOCK);
const struct ppw_label ppw_omp_unset_lock = CALL("omp_unset_lock", LOCK);
const struct ppw_label ppw_omp_set_nest_lock = CALL("omp_set_nest_lock", LOCK);
const struct ppw_label ppw_omp_test_nest_lock = CALL("omp_test_nest_lock", LOCK);
const struct ppw_label ppw_omp_unset_nest_lock = CALL("omp_unset_nest_lock", LOCK);
const struct ppw_label ppw_omp_parallel = BODY("omp parallel");
const struct ppw_label ppw_omp_parallel_for = BODY("omp parallel for");
const struct ppw_label ppw_omp_parallel_sections = BODY("omp parallel sections");
const struct ppw_label ppw_omp_teams = BODY("omp teams");
const struct ppw_label ppw_omp_for = BODY("omp for");
const struct ppw_label ppw_omp_sections = BODY("omp sections");
const struct ppw_label ppw_omp_task = BODY("omp task");

static const struct ppw_label sink_label = CALL("omp ordered depend", PEER_SYNC);
static const struct ppw_label source_label = CALL("omp ordered depend(source)", PEER_SYNC);
static const struct ppw_label fork_label = CALL("omp fork", PEER_SYNC);
static const struct ppw_label closing_label = CALL("omp implicit barrier", GLOBAL_SYNC);

static void note(struct ppw_lane *lane, enum ppw_event_kind kind, uint64_t what, uint64_t id,
                 uint64_t size)
{
    const uint64_t args[] = { what, id, size };

    if (lane->ops)
        ppw_lane_note(lane, kind, args, size ? 3 : id ? 2 : 1, NULL, 0);
}

static uint64_t new_id(struct ppw_lane *lane)
{
    return (uint64_t)lane->thread.number << ID_THREAD_SHIFT | ++lane->teams.ids;
}

static uintptr_t key_at(const struct ppw_lane *lane, uint32_t depth)
{
    return lane->nodes[lane->frames[depth].node].key;
}

/* A construct that lasts from one call into the runtime to another is kept as a phase is. */
static bool is_loose(const struct ppw_lane *lane, uint32_t depth)
{
    return lane->frames[depth].flags & PPW_FRAME_PHASE &&
           ppw_frame_tally(lane, depth)->callee->label.runs_program;
}

/* Unlike the user's phases, loose constructs end with what they are in. */
static void close_inside(struct ppw_lane *lane, uint32_t depth, uint64_t now)
{
    for (uint32_t inner = lane->thread.depth; inner > depth; inner--)
        if (is_loose(lane, inner))
            ppw_stack_remove(lane, inner, PPW_EVENT_UNWIND, false, now);
    ppw_stack_cut(lane, depth, now);
}

static void close_frame(struct ppw_lane *lane, uint32_t depth, enum ppw_event_kind how,
                        uint64_t now)
{
    close_inside(lane, depth, now);
    if (lane->frames[depth].flags & PPW_FRAME_PHASE)
        ppw_stack_remove(lane, depth, how, false, now);
    else
        ppw_stack_return(lane, depth, now);
}

/* Opens a frame for a part of the same call as the frame at `depth`. */
static void enter_part(struct ppw_lane *lane, uint32_t depth, const struct ppw_label *label,
                       uint64_t now)
{
    const struct ppw_spool_frame *frame = &lane->frames[depth];
    /* GCC's call of the runtime has the line of some neighbour, and may serve several regions. */
    uintptr_t code = ppw_frame_tally(lane, depth)->callee->label.code;

    if (!(frame->flags & PPW_FRAME_PHASE))
        ppw_stack_enter(
            lane,
            &(struct ppw_call){ .key = (uintptr_t)label,
                                .caller = code ? code + 1 : lane->nodes[frame->node].caller,
                                .stack = frame->stack,
                                .return_address = frame->return_address,
                                .label = label,
                                .flags = frame->flags },
            now);
}

static bool enter_body(struct ppw_lane *lane, const struct ppw_label *label, uintptr_t code,
                       struct ppw_call call, uint64_t now)
{
    struct ppw_label named = *label;

    named.code = code;
    call.key = ppw_label_key(&named);
    call.label = &named;
    return ppw_stack_enter(lane, &call, now);
}

static struct ppw_lane *claim(uintptr_t stack)
{
    struct ppw_lane *lane = ppw_lane_try(stack);

    return PPW_LIKELY(lane) ? lane : ppw_lane_open(stack);
}

/* The innermost construct that runs the program's code, or NULL. */
static const struct ppw_label *construct_around(const struct ppw_lane *lane)
{
    for (uint32_t depth = lane->thread.depth; depth; depth--)
        if (ppw_frame_tally(lane, depth)->callee->label.runs_program)
            return &ppw_frame_tally(lane, depth)->callee->label;
    return NULL;
}

/* A body that ends by opening a region jumps to the runtime, which leaves no trace of the place.
 * The region is then named by the construct around it, and by how deep it lies in that. */
static void name_by_place(const struct ppw_lane *lane, uintptr_t caller,
                          const struct ppw_label **label, uintptr_t *code)
{
    static const struct ppw_label nested[] = { BODY("omp parallel nested"),
                                               BODY("omp parallel nested twice"),
                                               BODY("omp parallel nested deeper") };
    const struct ppw_label *outer =
        ppw_locks_is_runtime_code(caller) ? construct_around(lane) : NULL;

    *code = outer ? outer->code : caller - 1;
    if (!outer)
        return;
    *label = nested;
    for (size_t i = 0; i < PPW_LENGTH(nested); i++)
        if (outer->length == nested[i].length &&
            !memcmp(outer->name, nested[i].name, outer->length))
            *label = &nested[i + (i + 1 < PPW_LENGTH(nested))];
}

void ppw_team_fork(struct ppw_team *team, const struct ppw_label *label, uintptr_t code,
                   const uintptr_t *slot, bool outlives_call)
{
    struct ppw_lane *lane = ppw_operation_open(slot), *own = ppw_lane_peek();

    *team = (struct ppw_team){ .root = own ? own->teams.root : NULL };
    if (own)
        own->teams.is_forking = true;
    if (!lane)
        return;

    struct ppw_call call = ppw_operation_call(lane, 0, NULL, slot);
    uint64_t now = ppw_ticks();

    if (!code)
        name_by_place(lane, call.caller, &label, &code);
    if (outlives_call) {
        call.flags = PPW_FRAME_PHASE;
        call.return_address = (uintptr_t)team;
    }
    if (enter_body(lane, label, code, call, now)) {
        team->lineage = ppw_lineage_of(lane, ppw_lane_top(lane)->node);
        team->key = key_at(lane, lane->thread.depth);
        team->mark = call.return_address;
        team->id = new_id(lane);
        note(lane, PPW_EVENT_FORK, PPW_SUBJECT_TEAM, team->id, 0);
        enter_part(lane, lane->thread.depth, &fork_label, now);
    }
    ppw_lane_close(lane);
}

/* Claims the lane if it has the team's frame, and gives that frame's depth. */
static struct ppw_lane *claim_team(const struct ppw_team *team, uint32_t *depth)
{
    struct ppw_lane *lane = team->key ? claim(HERE) : NULL;

    if (!lane)
        return NULL;
    for (*depth = lane->thread.depth; *depth; --*depth)
        if (lane->frames[*depth].return_address == team->mark && key_at(lane, *depth) == team->key)
            return lane;
    ppw_lane_close(lane);
    return NULL;
}

/* A forked child must leave its parent's lanes alone. */
static bool is_ours(const struct ppw_team *team)
{
    const struct ppw_lane *own = ppw_lane_peek();

    return own && team->root == own->teams.root;
}

static void count_workers(struct ppw_lane *root, uint32_t more)
{
    uint32_t size = 1 + __atomic_add_fetch(&root->teams.workers, more, __ATOMIC_RELAXED);
    uint32_t most = __atomic_load_n(&root->thread.team_size, __ATOMIC_RELAXED);

    while (size > most && !__atomic_compare_exchange_n(&root->thread.team_size, &most, size, true,
                                                       __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
}

void ppw_team_opener_begins(struct ppw_team *team, uint32_t size)
{
    struct ppw_lane *lane = ppw_lane_peek();
    uint32_t depth;

    team->size = size;
    if (lane)
        lane->teams.is_forking = false;
    if (size > 1 && is_ours(team))
        count_workers(team->root, size - 1);
    if (!(lane = claim_team(team, &depth)))
        return;
    if (depth < lane->thread.depth)
        ppw_stack_remove(lane, depth + 1, PPW_EVENT_LEAVE, false, ppw_ticks());
    note(lane, PPW_EVENT_BEGIN, PPW_SUBJECT_TEAM, team->id, 0);
    ppw_lane_close(lane);
}

static void arrive(struct ppw_lane *lane, uint32_t depth, uint64_t id)
{
    uint64_t now = ppw_ticks();

    close_inside(lane, depth, now);
    enter_part(lane, depth, &closing_label, now);
    note(lane, PPW_EVENT_COLLECTIVE, PPW_COLLECTIVE_TEAM_BARRIER, 0, 0);
    note(lane, PPW_EVENT_END, PPW_SUBJECT_TEAM, id, 0);
}

void ppw_team_opener_arrives(const struct ppw_team *team)
{
    uint32_t depth;
    struct ppw_lane *lane = team->size > 1 ? claim_team(team, &depth) : NULL;

    if (lane) {
        arrive(lane, depth, team->id);
        ppw_lane_close(lane);
    }
}

void ppw_team_join(const struct ppw_team *team)
{
    uint32_t depth;
    struct ppw_lane *lane = claim_team(team, &depth);
    uint64_t now = ppw_ticks();

    if (team->size > 1 && is_ours(team)) {
        ppw_workers_release(team->seats, now);
        __atomic_sub_fetch(&team->root->teams.workers, team->size - 1, __ATOMIC_RELAXED);
    }
    if (!lane)
        return;
    if (depth < lane->thread.depth && key_at(lane, depth + 1) == (uintptr_t)&closing_label) {
        close_inside(lane, depth + 1, now);
        ppw_stack_remove(lane, depth + 1, PPW_EVENT_LEAVE, false, now);
    } else {
        close_inside(lane, depth, now);
        if (lane->ops)
            ppw_lane_note(lane, PPW_EVENT_END, (uint64_t[]){ PPW_SUBJECT_TEAM, team->id }, 2, NULL,
                          now);
    }
    note(lane, PPW_EVENT_JOIN, PPW_SUBJECT_TEAM, team->id, team->size);
    close_frame(lane, depth, PPW_EVENT_LEAVE, now);
    ppw_lane_close(lane);
}

void ppw_team_worker_starts(void)
{
    struct ppw_lane *lane = claim(HERE);

    if (lane) {
        ppw_worker_rest(lane, 0);
        ppw_lane_close(lane);
    } else if ((lane = ppw_lane_peek()) && lane->is_paused) {
        ppw_worker_pass_in_pause(lane, true);
    }
}

/* A path that is too long for an event keeps its inner end. */
static void note_inherited(struct ppw_lane *lane, uint32_t id, uint64_t now)
{
    uint64_t sites[PPW_EVENT_MAX_ARGS];
    unsigned first = PPW_EVENT_MAX_ARGS;

    while (first && (id = lane->nodes[id].parent))
        sites[--first] = lane->nodes[id].site;
    ppw_lane_note(lane, PPW_EVENT_INHERIT, sites + first, PPW_EVENT_MAX_ARGS - first, NULL, now);
}

static void enter_as_worker(struct ppw_lane *lane, const struct ppw_team *team, uint64_t now)
{
    uint32_t id = team->lineage ? ppw_lineage_node(lane, team->lineage) : 0;
    struct ppw_call call = ppw_worker_call(lane, NULL);

    ppw_worker_leave_all(lane, now);
    if (!id)
        return;
    if (lane->ops)
        note_inherited(lane, id, now);
    lane->nodes[id].calls++;
    ppw_open_frame(lane, id, lane->nodes[id].op,
                   (struct ppw_spool_frame){ .stack = call.stack,
                                             .return_address = call.return_address,
                                             .enter_ticks = now,
                                             .flags = call.flags });
    ppw_trace_check(lane);
    note(lane, PPW_EVENT_BEGIN, PPW_SUBJECT_TEAM, team->id, 0);
}

void ppw_team_worker_begins(struct ppw_team *team)
{
    struct ppw_lane *lane = claim(HERE), *own = ppw_lane_peek();

    if (!own || !team->root)
        goto done;
    own->thread.has_worked = true;
    own->teams.root = team->root;
    own->teams.seat_id = team->id;
    if (lane) {
        uint64_t now = ppw_ticks();

        ppw_worker_catch_up(lane, now);
        enter_as_worker(lane, team, now);
    } else if (own->is_paused) {
        ppw_worker_pass_in_pause(own, false);
    }
    ppw_worker_take_seat(own, &team->seats);
done:
    if (lane)
        ppw_lane_close(lane);
}

void ppw_team_worker_arrives(void)
{
    struct ppw_lane *lane = claim(HERE);

    if (!lane) {
        if ((lane = ppw_lane_peek()) && lane->is_paused)
            ppw_worker_pass_in_pause(lane, true);
        return;
    }
    if (lane->thread.depth && lane->frames[1].stack == ppw_worker_call(lane, NULL).stack &&
        ppw_frame_tally(lane, 1)->callee->label.runs_program)
        arrive(lane, 1, lane->teams.seat_id);
    else
        ppw_worker_rest(lane, ppw_ticks());
    ppw_lane_close(lane);
}

void ppw_share_begin(const struct ppw_label *label, uintptr_t code, const uintptr_t *slot)
{
    struct ppw_lane *lane = ppw_operation_open(slot);

    if (lane) {
        enter_body(lane, label, code,
                   (struct ppw_call){ .caller = code + 1, .flags = PPW_FRAME_PHASE }, ppw_ticks());
        ppw_lane_close(lane);
    }
}

/* The innermost loose construct with that mark, if no frame but phases lies inside it; or 0. A
 * loop, whose mark is 0, is not sought beyond the present team or task. */
static uint32_t find_loose(const struct ppw_lane *lane, uintptr_t mark)
{
    for (uint32_t depth = lane->thread.depth; lane->frames[depth].flags & PPW_FRAME_PHASE; depth--)
        if (is_loose(lane, depth) && (!mark || lane->frames[depth].return_address == mark))
            return lane->frames[depth].return_address == mark ? depth : 0;
    return 0;
}

void ppw_share_end(const uintptr_t *slot)
{
    struct ppw_lane *lane = ppw_operation_open(slot);

    if (!lane)
        return;

    uint32_t depth = find_loose(lane, 0);

    if (depth)
        close_frame(lane, depth, PPW_EVENT_LEAVE, ppw_ticks());
    ppw_lane_close(lane);
}

void ppw_wait_begin(const struct ppw_label *label, const uintptr_t *slot)
{
    struct ppw_operation operation;

    ppw_probe_begin(&operation, label, slot);
    if (label == &ppw_omp_barrier && ppw_process.settings.trace)
        ppw_probe_event(&operation, PPW_EVENT_COLLECTIVE,
                        &(uint64_t){ PPW_COLLECTIVE_TEAM_BARRIER }, 1, NULL);
}

/* The innermost frame that is no phase. */
static uint32_t firm_depth(const struct ppw_lane *lane)
{
    uint32_t depth = lane->thread.depth;

    while (lane->frames[depth].flags & PPW_FRAME_PHASE)
        depth--;
    return depth;
}

/* Claims the lane, with the frames closed that lay deeper than `slot`. */
static struct ppw_lane *claim_at(const uintptr_t *slot)
{
    struct ppw_lane *lane = claim((uintptr_t)slot);

    if (lane) {
        uint32_t live = ppw_stack_live_depth(lane, (uintptr_t)slot);

        if (live < lane->thread.depth)
            ppw_stack_cut(lane, live, ppw_ticks());
    }
    return lane;
}

void ppw_wait_end(const struct ppw_label *label, const uintptr_t *slot)
{
    struct ppw_lane *lane = claim_at(slot);

    if (!lane)
        return;
    if (key_at(lane, firm_depth(lane)) == (uintptr_t)label)
        close_frame(lane, firm_depth(lane), PPW_EVENT_LEAVE, ppw_ticks());
    ppw_lane_close(lane);
}

void ppw_sink_begin(const uintptr_t *slot)
{
    ppw_wait_begin(&sink_label, slot);
}

/* A trace has all iterations as one condition: a wait is for the last that ended during it. */
void ppw_sink_end(const uintptr_t *slot)
{
    const uint64_t args[] = { PPW_LOCK_CONDITION, (uintptr_t)&sink_label };

    if (ppw_process.settings.trace)
        ppw_probe_event(NULL, PPW_EVENT_ACQUIRE, args, PPW_LENGTH(args), NULL);
    ppw_wait_end(&sink_label, slot);
}

void ppw_source_reached(const uintptr_t *slot)
{
    ppw_lock_release(&source_label, &sink_label, PPW_LOCK_CONDITION, slot);
}

uint64_t ppw_task_id(void)
{
    struct ppw_lane *lane = ppw_lane_peek();

    return lane && ppw_process.settings.trace ? new_id(lane) : 0;
}

void ppw_task_created(uint64_t id)
{
    const uint64_t args[] = { PPW_SUBJECT_TASK, id, 1 };

    if (ppw_process.settings.trace)
        ppw_probe_event(NULL, PPW_EVENT_FORK, args, PPW_LENGTH(args), NULL);
}

void ppw_task_begin(const struct ppw_task *task, const uintptr_t *slot)
{
    struct ppw_lane *lane = ppw_operation_open(slot);
    struct ppw_call call = { .caller = task->caller,
                             .stack = (uintptr_t)slot,
                             .return_address =
                                 task->outlives_call ? task->id : ppw_return_address(slot),
                             .flags = task->outlives_call ? PPW_FRAME_PHASE : 0,
                             .is_resumed = task->is_resumed };

    if (!lane)
        return;

    const struct ppw_label *outer = task->code ? NULL : construct_around(lane);

    if (enter_body(lane, &ppw_omp_task, outer ? outer->code : task->code, call, ppw_ticks()) &&
        !task->is_resumed)
        note(lane, PPW_EVENT_BEGIN, PPW_SUBJECT_TASK, task->id, 0);
    ppw_lane_close(lane);
}

/* The innermost task that outlives its call, other than `skipped`; or 0. */
static uint32_t innermost_task(const struct ppw_lane *lane, uint64_t skipped)
{
    uint32_t depth = lane->thread.depth;

    while (depth && !(is_loose(lane, depth) && lane->frames[depth].return_address &&
                      lane->frames[depth].return_address != skipped))
        depth--;
    return depth;
}

/* An untied task hands back from inside its body, which then only returns. */
static void leave_body(struct ppw_lane *lane, uint64_t id)
{
    uint32_t depth = innermost_task(lane, 0);

    while (depth && lane->frames[depth].return_address == id && firm_depth(lane) > depth)
        ppw_stack_return(lane, firm_depth(lane), ppw_ticks());
}

void ppw_task_end(const struct ppw_task *task, bool is_finished, const uintptr_t *slot)
{
    struct ppw_lane *lane = claim_at(slot);

    if (!lane)
        return;
    if (!is_finished)
        leave_body(lane, task->id);

    uint32_t depth = task->outlives_call ? find_loose(lane, task->id) : firm_depth(lane);

    if (depth && (task->outlives_call || lane->frames[depth].stack == (uintptr_t)slot)) {
        const uint64_t args[] = { PPW_SUBJECT_TASK, task->id };
        uint64_t now = ppw_ticks();

        if (is_finished && lane->ops)
            ppw_lane_note(lane, PPW_EVENT_END, args, PPW_LENGTH(args), NULL, now);
        close_frame(lane, depth, is_finished ? PPW_EVENT_LEAVE : PPW_EVENT_SUSPEND, now);
    }
    ppw_lane_close(lane);
}

bool ppw_task_is_host(uint64_t id, uint64_t inner)
{
    struct ppw_lane *lane = claim(HERE);
    uint32_t depth = lane ? innermost_task(lane, inner) : 0;
    bool is_host = depth && lane->frames[depth].return_address == id;

    if (lane)
        ppw_lane_close(lane);
    return is_host;
}
