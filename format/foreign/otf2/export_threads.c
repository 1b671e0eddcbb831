/* Writes teams, tasks, threads and locks. */
#include "format/foreign/otf2/writing.h"

#include "format/store/counts.h"
#include "format/wire/compare.h"

/* Teams share their sets of members. A set is a smaller one and one more location. */
struct set {
    uint32_t smaller, location;
};

struct task {
    uint64_t team; /* its id plus 1, or 0 */
    uint32_t creator, generation;
};

struct lock {
    uint32_t id;
    OTF2_Paradigm paradigm; /* unknown until its first record */
    GArray *times;          /* int64_t: those of its acquisitions */
};

struct ppw_otf2_census {
    struct ppw_otf2_writing *run;
    const GArray *locations;
    GArray *sets;        /* the first is the empty one */
    GHashTable *set_ids; /* by their two parts */
    GHashTable *teams;   /* by id: its opener plus 1, and its set */
    GHashTable *parties; /* by those two */
    GHashTable *tasks, *locks;
    struct ppw_otf2_party *threads;
};

static uint32_t set_with(struct ppw_otf2_census *census, uint32_t smaller, uint32_t location)
{
    uint64_t key = ppw_otf2_pair(smaller, location),
             id = ppw_otf2_find_number(census->set_ids, key);

    if (smaller && g_array_index(census->sets, struct set, smaller).location == location)
        return smaller;
    if (!id) {
        id = ppw_otf2_keep_number(census->set_ids, key, census->sets->len);
        g_array_append_vals(census->sets, &(struct set){ smaller, location }, 1);
    }
    return id;
}

static struct task *task_of(struct ppw_otf2_census *census, uint64_t id, const GArray *teams,
                            uint32_t location)
{
    struct task *task = ppw_otf2_find(census->tasks, id);

    if (!task) {
        task = ppw_otf2_keep(census->tasks, id, g_new(struct task, 1));
        *task = (struct task){ teams->len ? g_array_index(teams, uint64_t, teams->len - 1) + 1 : 0,
                               location, g_hash_table_size(census->tasks) };
    }
    return task;
}

static void free_lock(void *lock)
{
    g_array_unref(((struct lock *)lock)->times);
    g_free(lock);
}

static struct lock *lock_of(struct ppw_otf2_census *census, uint64_t object)
{
    struct lock *lock = ppw_otf2_find(census->locks, object);

    if (!lock) {
        lock = ppw_otf2_keep(census->locks, object, g_new(struct lock, 1));
        *lock = (struct lock){ g_hash_table_size(census->locks), OTF2_PARADIGM_UNKNOWN,
                               g_array_new(false, false, sizeof(int64_t)) };
    }
    return lock;
}

/* Keeps a stack of the teams or tasks that have begun. */
static void follow(GArray *ids, const struct ppw_event *event)
{
    if (event->kind == PPW_EVENT_BEGIN)
        g_array_append_vals(ids, &(uint64_t){ ppw_event_arg(event, 1) }, 1);
    else if (event->kind == PPW_EVENT_END && ids->len)
        ids->len--;
}

static void count(struct ppw_otf2_census *census, uint32_t location, GArray *teams,
                  const struct ppw_event *event)
{
    uint64_t subject = ppw_event_arg(event, 0), id = ppw_event_arg(event, 1);

    if (event->kind == PPW_EVENT_ACQUIRE) {
        if (subject != PPW_LOCK_GLOBAL)
            g_array_append_vals(lock_of(census, id)->times, &event->time_ns, 1);
    } else if (subject == PPW_SUBJECT_TASK && event->kind == PPW_EVENT_FORK) {
        task_of(census, id, teams, location);
    } else if (subject == PPW_SUBJECT_TEAM) {
        uint64_t team = ppw_otf2_find_number(census->teams, id);
        uint32_t opener = event->kind == PPW_EVENT_FORK ? location + 1 : team >> 32;

        if (event->kind == PPW_EVENT_FORK || event->kind == PPW_EVENT_BEGIN)
            ppw_otf2_keep_number(census->teams, id,
                                 ppw_otf2_pair(opener, set_with(census, (uint32_t)team, location)));
        follow(teams, event);
    }
}

static bool count_location(struct ppw_otf2_census *census, uint32_t location, GError **error)
{
    g_autoptr(ppw_events) events =
        ppw_events_open(census->run->reader, location, PPW_TIME_MIN, PPW_TIME_MAX, error);
    g_autoptr(GArray) teams = g_array_new(false, false, sizeof(uint64_t));
    const struct ppw_event *batch;
    int size = -1;

    while (events && (size = ppw_events_next(events, &batch, error)) > 0)
        for (int i = 0; i < size; i++)
            if (batch[i].kind >= PPW_EVENT_FORK && batch[i].kind <= PPW_EVENT_ACQUIRE)
                count(census, location, teams, &batch[i]);
    return size == 0;
}

static int by_time(const void *a, const void *b)
{
    return PPW_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static void sort_times(G_GNUC_UNUSED void *object, void *lock, G_GNUC_UNUSED void *unused)
{
    g_array_sort(((struct lock *)lock)->times, by_time);
}

struct ppw_otf2_census *ppw_otf2_census_new(struct ppw_otf2_writing *run, const GArray *locations,
                                            GError **error)
{
    struct ppw_otf2_census *census = g_new(struct ppw_otf2_census, 1);

    *census = (struct ppw_otf2_census){
        .run = run,
        .locations = locations,
        .sets = g_array_set_size(g_array_new(false, true, sizeof(struct set)), 1),
        .set_ids = ppw_otf2_table_new(NULL),
        .teams = ppw_otf2_table_new(NULL),
        .parties = ppw_otf2_table_new(NULL),
        .tasks = ppw_otf2_table_new(g_free),
        .locks = ppw_otf2_table_new(free_lock),
    };
    for (unsigned i = 0; i < locations->len; i++)
        if (!count_location(census, g_array_index(locations, uint64_t, i), error)) {
            ppw_otf2_census_free(census);
            return NULL;
        }
    g_hash_table_foreach(census->locks, sort_times, NULL);
    return census;
}

void ppw_otf2_census_free(struct ppw_otf2_census *census)
{
    g_array_unref(census->sets);
    g_hash_table_unref(census->set_ids);
    g_hash_table_unref(census->teams);
    g_hash_table_unref(census->parties);
    g_hash_table_unref(census->tasks);
    g_hash_table_unref(census->locks);
    g_free(census);
}

/* Its opener is its first member. Outside any team, a thread is a team of its own. */
static struct ppw_otf2_party *team_of(struct ppw_otf2_census *census, const uint64_t *id,
                                      uint32_t location)
{
    uint64_t team = id ? ppw_otf2_find_number(census->teams, *id) : 0;

    if (!team)
        team = ppw_otf2_pair(location + 1, set_with(census, 0, location));

    struct ppw_otf2_party *party = ppw_otf2_find(census->parties, team);

    if (party)
        return party;

    GArray *members = g_array_new(false, false, sizeof(uint64_t));
    uint64_t opener = (team >> 32) - 1;

    for (uint32_t at = (uint32_t)team; at;) {
        struct set set = g_array_index(census->sets, struct set, at);

        if (set.location != opener)
            g_array_prepend_vals(members, &(uint64_t){ set.location }, 1);
        at = set.smaller;
    }
    if (team >> 32)
        g_array_prepend_val(members, opener);
    party = ppw_otf2_add_party(census->run, OTF2_PARADIGM_OPENMP, "Thread team", members);
    return ppw_otf2_keep(census->parties, team, party);
}

static void put_team(struct ppw_otf2_pen *pen, const struct ppw_event *event, uint64_t id)
{
    const struct ppw_otf2_party *team = team_of(pen->run->census, &id, pen->location);

    if (event->kind == PPW_EVENT_FORK)
        OTF2_EvtWriter_ThreadFork(PPW_OTF2_AT(pen), OTF2_PARADIGM_OPENMP, team->members->len);
    else if (event->kind == PPW_EVENT_JOIN)
        OTF2_EvtWriter_ThreadJoin(PPW_OTF2_AT(pen), OTF2_PARADIGM_OPENMP);
    else if (event->kind == PPW_EVENT_BEGIN)
        OTF2_EvtWriter_ThreadTeamBegin(PPW_OTF2_AT(pen), team->id);
    else
        OTF2_EvtWriter_ThreadTeamEnd(PPW_OTF2_AT(pen), team->id);
    follow(pen->teams, event);
}

/* Without an id, it is the thread's implicit task. */
static void put_task_record(const struct ppw_otf2_pen *pen, const uint64_t *id,
                            typeof(OTF2_EvtWriter_ThreadTaskSwitch) *write)
{
    struct ppw_otf2_census *census = pen->run->census;
    const GArray *teams = pen->teams;
    struct task task =
        id ? *task_of(census, *id, teams, pen->location)
           : (struct task){ teams->len ? g_array_index(teams, uint64_t, teams->len - 1) + 1 : 0,
                            pen->location, 0 };
    const struct ppw_otf2_party *team =
        team_of(census, task.team ? &(uint64_t){ task.team - 1 } : NULL, task.creator);

    write(PPW_OTF2_AT(pen), team->id, ppw_otf2_find_number(team->ranks, task.creator) - 1,
          task.generation);
}

static void put_task(struct ppw_otf2_pen *pen, const struct ppw_event *event, uint64_t id)
{
    GArray *tasks = pen->tasks;

    follow(tasks, event);
    if (event->kind == PPW_EVENT_FORK) {
        put_task_record(pen, &id, OTF2_EvtWriter_ThreadTaskCreate);
    } else if (event->kind == PPW_EVENT_BEGIN) {
        put_task_record(pen, &id, OTF2_EvtWriter_ThreadTaskSwitch);
    } else if (event->kind == PPW_EVENT_END) {
        put_task_record(pen, &id, OTF2_EvtWriter_ThreadTaskComplete);
        ppw_otf2_attach(pen, PPW_OTF2_VARIANT, true);
        put_task_record(pen, tasks->len ? &g_array_index(tasks, uint64_t, tasks->len - 1) : NULL,
                        OTF2_EvtWriter_ThreadTaskSwitch);
    } else {
        ppw_skip(pen->run->skipped, 1, "joins of single tasks");
    }
}

static void put_thread(const struct ppw_otf2_pen *pen, const struct ppw_event *event, uint64_t id)
{
    static typeof(OTF2_EvtWriter_ThreadCreate) *const writers[] = {
        [PPW_EVENT_FORK] = OTF2_EvtWriter_ThreadCreate,
        [PPW_EVENT_JOIN] = OTF2_EvtWriter_ThreadWait,
        [PPW_EVENT_BEGIN] = OTF2_EvtWriter_ThreadBegin,
        [PPW_EVENT_END] = OTF2_EvtWriter_ThreadEnd,
    };
    struct ppw_otf2_census *census = pen->run->census;

    if (!census->threads)
        census->threads = ppw_otf2_add_party(pen->run, OTF2_PARADIGM_PTHREAD, "Threads",
                                             g_array_copy((GArray *)census->locations));
    writers[event->kind](PPW_OTF2_AT(pen), census->threads->id, id);
}

void ppw_otf2_put_subject(struct ppw_otf2_pen *pen, const struct ppw_event *event)
{
    uint64_t subject = ppw_event_arg(event, 0), id = ppw_event_arg(event, 1);

    if (subject == PPW_SUBJECT_TEAM)
        put_team(pen, event, id);
    else if (subject == PPW_SUBJECT_TASK)
        put_task(pen, event, id);
    else if (subject == PPW_SUBJECT_THREAD)
        put_thread(pen, event, id);
    else if (subject == PPW_SUBJECT_PROCESS && event->kind <= PPW_EVENT_JOIN)
        ppw_otf2_put_note(
            pen, event->kind == PPW_EVENT_FORK ? PPW_OTF2_PROCESS_FORK : PPW_OTF2_PROCESS_JOIN, id);
    else
        ppw_skip(pen->run->skipped, 1, "events of other kinds");
}

static uint32_t acquisitions_before(const struct lock *lock, int64_t time_ns)
{
    unsigned before = 0;

    for (unsigned end = lock->times->len; before < end;) {
        unsigned middle = before + (end - before) / 2;

        if (g_array_index(lock->times, int64_t, middle) < time_ns)
            before = middle + 1;
        else
            end = middle;
    }
    return before;
}

void ppw_otf2_put_lock(struct ppw_otf2_pen *pen, const struct ppw_event *event)
{
    struct lock *lock = lock_of(pen->run->census, ppw_event_arg(event, 1));
    uint64_t order = ppw_otf2_find_number(pen->orders, lock->id);

    if (!lock->paradigm)
        lock->paradigm =
            strstr(ppw_otf2_call(pen)->name, "omp") ? OTF2_PARADIGM_OPENMP : OTF2_PARADIGM_PTHREAD;
    ppw_otf2_attach(pen, PPW_OTF2_VARIANT, ppw_event_arg(event, 0));
    if (event->kind == PPW_EVENT_RELEASE) {
        OTF2_EvtWriter_ThreadReleaseLock(PPW_OTF2_AT(pen), lock->paradigm, lock->id, order);
        return;
    }

    /* Free locks are taken without reading the clock, so several may share a time. */
    uint64_t earlier = acquisitions_before(lock, event->time_ns);

    order = ppw_otf2_keep_number(pen->orders, lock->id, MAX(earlier, order) + 1);
    OTF2_EvtWriter_ThreadAcquireLock(PPW_OTF2_AT(pen), lock->paradigm, lock->id, order);
}
