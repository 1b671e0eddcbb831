/* Teams, tasks, threads and locks. */
#include "format/foreign/otf2/reading.h"

#define SHORTEST_LOCK_WAIT_NS 1000
#define JOINING_SHARE \
    0.75 /* of the time with children, above which a thread does not work itself */

/* From this use of a team on, it was opened under these sites. */
struct opening {
    uint32_t from;
    GBytes *sites;
};

struct team {
    uint64_t id;
    size_t tasks; /* those of outer teams */
    bool is_opener;
};

struct task {
    uint64_t id;
    size_t depth; /* of the stack below it */
    bool has_ended;
};

struct ppw_otf2_threads {
    /* A fork does not name its team, so a second stream runs ahead to the team's begin. */
    ppw_otf2_stream *scout;
    ppw_otf2_record *ahead;
    GHashTable *uses; /* by team */
    GArray *teams;    /* struct team, innermost last */
    GArray *forks;    /* uint64_t: the teams that it has yet to join, or 0 */
    bool is_forking, is_resting;
    bool has_object; /* the last call with a deed named its lock */
    size_t rest_depth;
    GBytes *inherited;
    GArray *tasks;         /* struct task, innermost last */
    GHashTable *running;   /* their ids */
    GHashTable *suspended; /* by task: an array of its frames */
    uint32_t alive, most_alive;
    int64_t first_start_ns, last_join_ns, joining_ns;
    bool is_in_teams;
};

#define LAST(array, type) (&g_array_index(array, type, (array)->len - 1))

static struct ppw_otf2_threads *threads_of(struct ppw_otf2_lane *lane)
{
    if (!lane->threads) {
        lane->threads = g_new(struct ppw_otf2_threads, 1);
        *lane->threads = (struct ppw_otf2_threads){
            .uses = ppw_otf2_table_new(NULL),
            .teams = g_array_new(false, false, sizeof(struct team)),
            .forks = g_array_new(false, false, sizeof(uint64_t)),
            .tasks = g_array_new(false, false, sizeof(struct task)),
            .running = ppw_otf2_table_new(NULL),
            .suspended = ppw_otf2_table_new((GDestroyNotify)g_array_unref),
        };
    }
    return lane->threads;
}

bool ppw_otf2_end_threads(struct ppw_otf2_lane *lane)
{
    g_autofree struct ppw_otf2_threads *threads = lane->threads;

    if (!threads)
        return true;
    g_clear_pointer(&threads->scout, ppw_otf2_stream_close);
    g_hash_table_unref(threads->uses);
    g_array_unref(threads->teams);
    g_array_unref(threads->forks);
    g_array_unref(threads->tasks);
    g_hash_table_unref(threads->running);
    g_hash_table_unref(threads->suspended);
    lane->crew->most_alive += threads->most_alive;
    return threads->is_in_teams || !threads->most_alive || !threads->joining_ns ||
           (double)threads->joining_ns <
               JOINING_SHARE * (double)(threads->last_join_ns - threads->first_start_ns);
}

/* Every member counts the uses of a team alike. */
static uint64_t next_id(const struct ppw_otf2_threads *threads, OTF2_CommRef team)
{
    return ppw_otf2_pair(team, ppw_otf2_find_number(threads->uses, team) + 1);
}

static void clear_opening(void *opening)
{
    g_bytes_unref(((struct opening *)opening)->sites);
}

/* A path that is too long for an event keeps its inner end. */
static void note_opening(struct ppw_otf2_lane *lane, uint64_t id)
{
    GArray *openings = ppw_otf2_find(lane->crew->openers, id >> 32);
    GBytes *inherited = lane->threads->inherited;
    uint64_t sites[PPW_EVENT_MAX_ARGS];
    size_t first = PPW_EVENT_MAX_ARGS, size = 0;
    const uint64_t *above = inherited ? g_bytes_get_data(inherited, &size) : NULL;

    for (size_t i = lane->depth; i && first;)
        sites[--first] = lane->stack[--i].site;
    for (size_t i = size / sizeof *sites; i && first;)
        sites[--first] = above[--i];
    if (!openings) {
        openings = ppw_otf2_keep(lane->crew->openers, id >> 32,
                                 g_array_new(false, false, sizeof(struct opening)));
        g_array_set_clear_func(openings, clear_opening);
    }

    g_autoptr(GBytes) path =
        g_bytes_new(sites + first, (PPW_EVENT_MAX_ARGS - first) * sizeof *sites);

    if (!openings->len || !g_bytes_equal(LAST(openings, struct opening)->sites, path))
        g_array_append_vals(openings, &(struct opening){ (uint32_t)id, g_steal_pointer(&path) }, 1);
}

static GBytes *opening_of(const struct ppw_otf2_lane *lane, uint64_t id)
{
    const GArray *openings = ppw_otf2_find(lane->crew->openers, id >> 32);
    unsigned begun = 0;

    for (unsigned end = openings ? openings->len : 0; begun < end;) {
        unsigned middle = begun + (end - begun) / 2;

        if (g_array_index(openings, struct opening, middle).from <= (uint32_t)id)
            begun = middle + 1;
        else
            end = middle;
    }
    return begun ? g_array_index(openings, struct opening, begun - 1).sites : NULL;
}

static void fork_team(struct ppw_otf2_lane *lane, struct ppw_otf2_threads *threads)
{
    uint64_t id = 0;

    if (!threads->scout)
        threads->scout = ppw_otf2_stream_open(lane->run->archive, lane->location->id,
                                              PPW_OTF2_KIND(FORK) | PPW_OTF2_KIND(JOIN) |
                                                  PPW_OTF2_KIND(TEAM_BEGIN));
    while (!threads->ahead || threads->ahead->kind != PPW_OTF2_FORK)
        if (!(threads->ahead = ppw_otf2_stream_step(threads->scout)))
            break;
    threads->ahead = ppw_otf2_stream_step(threads->scout);
    threads->is_forking = threads->ahead && threads->ahead->kind == PPW_OTF2_TEAM_BEGIN;
    if (threads->is_forking) {
        id = next_id(threads, threads->ahead->ref);
        PPW_OTF2_EMIT(lane, PPW_EVENT_FORK, PPW_SUBJECT_TEAM, id);
        if (!lane->run->archive->is_own)
            note_opening(lane, id);
    } else {
        ppw_otf2_skip(lane->run, "forks and joins without a team");
    }
    g_array_append_val(threads->forks, id);
}

static void join_team(struct ppw_otf2_lane *lane, struct ppw_otf2_threads *threads)
{
    GArray *forks = threads->forks;
    uint64_t id = forks->len ? g_array_index(forks, uint64_t, --forks->len) : 0;

    if (id)
        PPW_OTF2_EMIT(lane, PPW_EVENT_JOIN, PPW_SUBJECT_TEAM, id);
    else
        ppw_otf2_skip(lane->run, "forks and joins without a team");
}

/* OTF2 has nothing for a worker between teams, which would then seem to compute. */
static void end_rest(struct ppw_otf2_lane *lane)
{
    if (lane->threads->is_resting)
        ppw_otf2_fill(lane, "omp idle", PPW_CLASS_GLOBAL_SYNC, 0);
    lane->threads->is_resting = false;
    lane->idle_depth = 0;
}

static void begin_team(struct ppw_otf2_lane *lane, struct ppw_otf2_threads *threads,
                       OTF2_CommRef defined)
{
    struct team team = { next_id(threads, defined), threads->tasks->len, threads->is_forking };
    bool is_worker = !team.is_opener && !threads->teams->len;

    ppw_otf2_keep_number(threads->uses, defined, (uint32_t)team.id);
    threads->is_forking = false;
    threads->is_in_teams = true;
    g_array_append_val(threads->teams, team);
    end_rest(lane);
    PPW_OTF2_EMIT(lane, PPW_EVENT_BEGIN, PPW_SUBJECT_TEAM, team.id);
    if (!is_worker)
        return;
    threads->rest_depth = lane->depth;
    if (!lane->depth && (threads->inherited = opening_of(lane, team.id))) {
        size_t size;
        const uint64_t *sites = g_bytes_get_data(threads->inherited, &size);

        ppw_otf2_emit(lane, PPW_EVENT_INHERIT, sites, size / sizeof *sites, NULL);
    }
}

static void end_team(struct ppw_otf2_lane *lane, struct ppw_otf2_threads *threads)
{
    if (!threads->teams->len) {
        ppw_otf2_skip(lane->run, "ends of teams and tasks that had not begun");
        return;
    }

    struct team team = g_array_index(threads->teams, struct team, --threads->teams->len);

    PPW_OTF2_EMIT(lane, PPW_EVENT_END, PPW_SUBJECT_TEAM, team.id);
    if (!team.is_opener && !threads->teams->len && !lane->run->archive->is_own) {
        threads->is_resting = true;
        lane->idle_depth = threads->rest_depth;
    }
}

static void end_task(struct ppw_otf2_lane *lane, struct task *task)
{
    if (!task->has_ended)
        PPW_OTF2_EMIT(lane, PPW_EVENT_END, PPW_SUBJECT_TASK, task->id);
    task->has_ended = true;
}

/* Each task has a stack of its own. Here a task's frames lie on those of the one it displaced. */
static void drop_task(struct ppw_otf2_lane *lane, struct ppw_otf2_threads *threads)
{
    struct task task = g_array_index(threads->tasks, struct task, --threads->tasks->len);
    size_t count = lane->depth - MIN(task.depth, lane->depth);

    ppw_otf2_take_number(threads->running, task.id);
    if (!task.has_ended)
        ppw_otf2_keep(threads->suspended, task.id,
                      g_array_append_vals(g_array_new(false, false, sizeof *lane->stack),
                                          count ? lane->stack + task.depth : NULL, count));
    while (count--)
        ppw_otf2_pop(lane, PPW_EVENT_SUSPEND);
}

static void switch_task(struct ppw_otf2_lane *lane, struct ppw_otf2_threads *threads, uint64_t id)
{
    size_t outer = threads->teams->len ? LAST(threads->teams, struct team)->tasks : 0;

    if (!id || ppw_otf2_find(threads->running, id)) {
        while (threads->tasks->len > outer && LAST(threads->tasks, struct task)->id != id)
            drop_task(lane, threads);
        return;
    }

    const GArray *frames = ppw_otf2_find(threads->suspended, id);

    ppw_otf2_keep_number(threads->running, id, 1);
    g_array_append_vals(threads->tasks, &(struct task){ id, lane->depth, false }, 1);
    if (!frames)
        PPW_OTF2_EMIT(lane, PPW_EVENT_BEGIN, PPW_SUBJECT_TASK, id);
    for (unsigned i = 0; frames && i < frames->len; i++) {
        const struct ppw_otf2_frame *frame = &g_array_index(frames, struct ppw_otf2_frame, i);

        ppw_otf2_push(lane, frame->callee, frame->site, PPW_EVENT_RESUME);
    }
    g_hash_table_remove(threads->suspended, GSIZE_TO_POINTER(id));
}

static void take_task(struct ppw_otf2_lane *lane, struct ppw_otf2_threads *threads,
                      ppw_otf2_record *record)
{
    bool is_switch = record->kind == PPW_OTF2_TASK_SWITCH;

    if (record->kind == PPW_OTF2_TASK_CREATE) {
        PPW_OTF2_EMIT(lane, PPW_EVENT_FORK, PPW_SUBJECT_TASK, record->id);
    } else if (lane->run->archive->is_own) {
        if (!record->variant)
            PPW_OTF2_EMIT(lane, is_switch ? PPW_EVENT_BEGIN : PPW_EVENT_END, PPW_SUBJECT_TASK,
                          record->id);
    } else if (is_switch) {
        switch_task(lane, threads, record->id);
    } else if (threads->tasks->len && LAST(threads->tasks, struct task)->id == record->id) {
        end_task(lane, LAST(threads->tasks, struct task));
        drop_task(lane, threads);
    } else if (record->id) {
        ppw_otf2_skip(lane->run, "ends of teams and tasks that had not begun");
    }
}

static void take_life(struct ppw_otf2_lane *lane, ppw_otf2_record *record)
{
    /* A detached thread's end has no number. */
    if (record->id != OTF2_UNDEFINED_UINT64)
        PPW_OTF2_EMIT(lane, record->op, PPW_SUBJECT_THREAD, record->id);
}

static void take_lock(struct ppw_otf2_lane *lane, enum ppw_event_kind kind, uint32_t variant,
                      uint64_t lock)
{
    PPW_OTF2_EMIT(lane, kind, MIN(variant, PPW_LOCK_CONDITION), lock);
}

/* The trace does not say that a lock was held, but a free one is taken faster than this. */
static void note_lock_wait(struct ppw_otf2_lane *lane)
{
    const struct ppw_otf2_frame *frame = lane->depth ? &lane->stack[lane->depth - 1] : NULL;

    if (frame && frame->callee->class == PPW_CLASS_LOCK &&
        lane->now_ns - frame->enter_ns > SHORTEST_LOCK_WAIT_NS)
        ppw_track_add_lock_wait(lane->track, lane->now_ns - frame->enter_ns, PPW_NO_ID, PPW_NO_ID);
}

void ppw_otf2_take_thread(struct ppw_otf2_lane *lane, ppw_otf2_record *record)
{
    struct ppw_otf2_threads *threads = threads_of(lane);

    if (record->kind == PPW_OTF2_FORK) {
        fork_team(lane, threads);
    } else if (record->kind == PPW_OTF2_JOIN) {
        join_team(lane, threads);
    } else if (record->kind == PPW_OTF2_TEAM_BEGIN) {
        begin_team(lane, threads, record->ref);
    } else if (record->kind == PPW_OTF2_TEAM_END) {
        end_team(lane, threads);
    } else if (record->kind == PPW_OTF2_THREAD) {
        take_life(lane, record);
    } else if (record->kind == PPW_OTF2_LOCK) {
        take_lock(lane, record->op, record->variant, record->id);
        if (record->op == PPW_EVENT_ACQUIRE)
            note_lock_wait(lane);
    } else {
        take_task(lane, threads, record);
    }
}

void ppw_otf2_after_enter(struct ppw_otf2_lane *lane, ppw_otf2_record *record)
{
    struct ppw_otf2_threads *threads = threads_of(lane);
    enum ppw_otf2_deed deed = ppw_otf2_deed_at(lane);

    threads->has_object = record->key != 0;
    if (deed == PPW_OTF2_MEETS_TEAM) {
        PPW_OTF2_EMIT(lane, PPW_EVENT_COLLECTIVE, PPW_COLLECTIVE_TEAM_BARRIER);
    } else if (deed == PPW_OTF2_MEETS_THREADS && record->key) {
        PPW_OTF2_EMIT(lane, PPW_EVENT_COLLECTIVE, PPW_COLLECTIVE_THREAD_BARRIER, 0, 0, 0, 0,
                      record->key);
    } else if ((deed == PPW_OTF2_LOCKS || deed == PPW_OTF2_UNLOCKS) && record->key) {
        take_lock(lane, deed == PPW_OTF2_LOCKS ? PPW_EVENT_ACQUIRE : PPW_EVENT_RELEASE,
                  PPW_LOCK_EXCLUSIVE, record->key);
    } else if (deed == PPW_OTF2_STARTS_THREAD) {
        if (!threads->most_alive)
            threads->first_start_ns = lane->now_ns;
        lane->crew->born++;
        threads->alive++;
        threads->most_alive = MAX(threads->most_alive, threads->alive);
    }
}

void ppw_otf2_before_leave(struct ppw_otf2_lane *lane)
{
    struct ppw_otf2_threads *threads = threads_of(lane);
    enum ppw_otf2_deed deed = ppw_otf2_deed_at(lane);

    if (lane->depth <= lane->idle_depth)
        end_rest(lane);
    if (deed == PPW_OTF2_JOINS_THREAD) {
        threads->alive -= threads->alive > 0;
        threads->last_join_ns = lane->now_ns;
        threads->joining_ns += lane->now_ns - lane->stack[lane->depth - 1].enter_ns;
    } else if (deed == PPW_OTF2_LOCKS && threads->has_object) {
        note_lock_wait(lane);
    } else if (deed == PPW_OTF2_RUNS_TASK && threads->tasks->len &&
               LAST(threads->tasks, struct task)->depth + 1 == lane->depth) {
        /* Its record follows, when the barrier around it would seem to have gone on. */
        end_task(lane, LAST(threads->tasks, struct task));
    }
}
