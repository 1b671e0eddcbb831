#include "record/agent/probes/threads.h"

#include "format/wire/selection.h"
#include "record/agent/probes/family.h"
#include "record/agent/probes/files.h"
#include "record/agent/probes/ledger.h"

#include <errno.h>
#include <string.h>

#define ENTRY_PATIENCE_NS 1000000000
#define ATTACH_ROUNDS 4

struct thread {
    int32_t pid, tid;
    char name[PPW_TASK_NAME_BYTES];
    bool is_founder; /* it was there before, so its own events miss nothing and no entry comes */
    bool is_unannounced, is_recorders; /* neither has a stream */
    uint64_t start_ns, ended_ns;
    unsigned survey; /* the last that saw it */
    struct ppw_counted counted;
    struct ppw_account account;
};

struct ppw_threads {
    struct ppw_census *census;
    struct ppw_probe_host *host;
    struct ppw_family *family;
    struct ppw_ledger ledger;
    GHashTable *by_tid;
    GPtrArray *all;
    /* New processes, in order, until they show whether they are helpers of the recorder. */
    GQueue unannounced;
    unsigned survey;
    bool has_lost;      /* records, since the last survey */
    bool has_remainder; /* the ledger's total holds counts that no thread was given */
    int refusal;        /* the errno of the latest founder that could not be counted */
    uint64_t sums[PPW_MAX_COUNTERS], sums_ns[PPW_MAX_COUNTERS]; /* of those that are finished */
    struct ppw_counted others;
};

static struct thread *find(const struct ppw_threads *threads, int32_t tid)
{
    return g_hash_table_lookup(threads->by_tid, GINT_TO_POINTER(tid));
}

static void open_stream(struct ppw_threads *threads, struct thread *thread)
{
    thread->counted.stream = threads->host->open_stream(
        threads->host, &(struct ppw_probe_stream){ .owner = PPW_PROBE_THREAD,
                                                   .pid = thread->pid,
                                                   .tid = thread->tid,
                                                   .name = thread->name,
                                                   .start_ns = thread->start_ns });
}

/* Those before it too, since the order of streams gives processes their numbers. */
static void announce(struct ppw_threads *threads, const struct thread *last)
{
    while (last && last->is_unannounced) {
        struct thread *thread = g_queue_pop_head(&threads->unannounced);

        thread->is_unannounced = false;
        open_stream(threads, thread);
    }
}

/* `start_ns` is 0 unless its fork was seen. */
static struct thread *add(struct ppw_threads *threads, int32_t pid, int32_t tid, const char *name,
                          uint64_t start_ns)
{
    struct thread *thread = g_new0(struct thread, 1);

    thread->pid = pid;
    thread->tid = tid;
    thread->survey = threads->survey;
    ppw_task_name_take(thread->name, name ? name : ppw_file_text("/proc/%d/comm", tid));
    thread->start_ns = start_ns;
    thread->counted.stream = -1;
    thread->is_recorders = g_str_equal(thread->name, PPW_SELECTOR_PARENT);
    thread->is_unannounced = start_ns && pid == tid && !thread->is_recorders;
    if (thread->is_unannounced)
        g_queue_push_tail(&threads->unannounced, thread);
    else if (!thread->is_recorders)
        open_stream(threads, thread);
    g_hash_table_insert(threads->by_tid, GINT_TO_POINTER(tid), thread);
    g_ptr_array_add(threads->all, thread);
    return thread;
}

static void tell_of_latecomers(struct ppw_threads *threads)
{
    struct ppw_census *census = threads->census;

    for (uint32_t i = 0; i < census->plan.count; i++)
        if (census->plan.counters[i].source == PPW_SOURCE_PERF &&
            !(threads->ledger.kept >> i & 1) && ppw_census_should_tell(census, PPW_TOLD_LATE))
            threads->host->notice(threads->host,
                                  "a new thread's %s counts only from when the agent finds the "
                                  "thread, so totals may be a little low.",
                                  census->plan.counters[i].name);
}

static void count(struct ppw_threads *threads, struct thread *thread)
{
    struct ppw_counting_options options = {
        .tid = thread->tid, .starts_on_exec = thread->is_founder && threads->census->awaits_exec
    };
    int error = ppw_counted_open(&thread->counted, threads->census, options, thread->pid,
                                 !thread->is_founder);

    if (!thread->is_founder)
        tell_of_latecomers(threads);
    if (thread->is_founder && thread->pid == threads->host->pid && error != ESRCH && error)
        threads->refusal = error;
    else if (error && error != ESRCH && ppw_census_should_tell(threads->census, PPW_TOLD_UNOPENED))
        threads->host->notice(threads->host, "cannot open all the counters of thread %d: %s.",
                              thread->tid, g_strerror(error));
}

static void open_others(struct ppw_threads *threads)
{
    if (threads->others.stream < 0)
        threads->others.stream = threads->host->open_stream(
            threads->host, &(struct ppw_probe_stream){ .owner = PPW_PROBE_THREAD,
                                                       .pid = threads->host->pid,
                                                       .name = "other threads" });
}

static void add_to_sums(struct ppw_threads *threads, const struct thread *thread)
{
    const struct ppw_counted *counted = &thread->counted;

    for (uint32_t i = 0; i < threads->census->plan.count; i++) {
        struct ppw_probe_value *other = &threads->others.values[i];

        threads->sums[i] += counted->reported[i];
        threads->sums_ns[i] += counted->values[i].running_ns;
        if (counted->stream >= 0 || thread->is_recorders)
            continue;
        open_others(threads);
        threads->others.known |= counted->known;
        other->value += counted->reported[i];
        other->enabled_ns += counted->values[i].enabled_ns;
        other->running_ns += counted->values[i].running_ns;
    }
}

static void free_thread(void *thread)
{
    ppw_counted_close(&((struct thread *)thread)->counted);
    g_free(thread);
}

static bool is_settled(const struct ppw_threads *threads, const struct thread *thread)
{
    return thread->is_founder || !threads->ledger.kept ||
           thread->account.entries >= threads->ledger.entries;
}

static void tell_of_stand_ins(struct ppw_threads *threads)
{
    struct ppw_census *census = threads->census;

    for (uint32_t i = 0; i < census->plan.count; i++)
        if (ppw_stand_in_for(&census->plan.counters[i]) &&
            ppw_census_should_tell(census, PPW_TOLD_CUT))
            threads->host->notice(threads->host,
                                  "%s comes from /proc, which forgets a thread as it ends, so the "
                                  "last part of an interval may be missing.",
                                  census->plan.counters[i].name);
}

static void finish(struct ppw_threads *threads, struct thread *thread)
{
    struct ppw_counted *counted = &thread->counted;

    announce(threads, thread);
    ppw_counted_drain(counted, threads->census);
    ppw_counted_read(counted, threads->census);
    ppw_ledger_complete(&threads->ledger, &thread->account, counted);
    ppw_counted_report(counted, threads->census, threads->census->set, thread->ended_ns, true);
    add_to_sums(threads, thread);
    if (thread->ended_ns && (thread->tid != threads->host->pid || !threads->host->is_before_exec))
        tell_of_stand_ins(threads);
    threads->has_remainder |= !is_settled(threads, thread);
    threads->host->close_stream(threads->host, counted->stream);
    g_hash_table_remove(threads->by_tid, GINT_TO_POINTER(thread->tid));
    g_ptr_array_remove_fast(threads->all, thread);
}

static void take_fork(struct ppw_threads *threads, const struct ppw_task_record *task,
                      uint64_t time_ns)
{
    struct thread *namesake = find(threads, task->tid);

    if (namesake && !namesake->ended_ns)
        return;
    if (namesake)
        finish(threads, namesake);

    const struct thread *parent = find(threads, task->parent_tid);

    announce(threads, parent);

    struct thread *thread =
        add(threads, task->pid, task->tid, parent ? parent->name : NULL, time_ns);

    /* To save work it may wait for the next survey, as the ledger serves one that ends before. */
    if (!threads->ledger.kept ||
        (threads->host->slowdown == 1 && (thread->counted.stream >= 0 || thread->is_unannounced)))
        count(threads, thread);
}

static void rename_thread(struct ppw_threads *threads, struct thread *thread, const char *name)
{
    if (thread->is_recorders)
        return;
    ppw_task_name_take(thread->name, name);
    threads->host->rename_stream(threads->host, thread->counted.stream, thread->name);
    if (!g_str_equal(thread->name, PPW_SELECTOR_PARENT))
        return;
    g_queue_remove(&threads->unannounced, thread);
    threads->host->close_stream(threads->host, thread->counted.stream);
    thread->counted.stream = -1;
    thread->is_unannounced = false;
    thread->is_recorders = true;
}

/* The kernel starts the events at exec, even if a pause came before. */
static void take_first_exec(struct ppw_threads *threads, struct thread *founder)
{
    threads->census->awaits_exec = false;
    if (threads->census->is_running || !founder)
        return;
    threads->ledger.is_running = founder->counted.counting->is_started = true;
    ppw_ledger_follow(&threads->ledger);
    ppw_counted_follow(&founder->counted, threads->census);
}

/* A thread that calls exec outlives the others of its process, and takes the first one's id. */
static void take_exec(struct ppw_threads *threads, int32_t pid)
{
    struct thread *first = find(threads, pid);

    if (threads->census->awaits_exec)
        take_first_exec(threads, find(threads, threads->host->pid));
    if (first && !first->ended_ns)
        return;
    if (first)
        finish(threads, first);
    for (unsigned i = 0; i < threads->all->len; i++) {
        struct thread *thread = threads->all->pdata[i];

        if (thread->pid == pid && !thread->ended_ns) {
            g_hash_table_remove(threads->by_tid, GINT_TO_POINTER(thread->tid));
            g_hash_table_insert(threads->by_tid, GINT_TO_POINTER(thread->tid = pid), thread);
            return;
        }
    }
}

static void take_record(const struct ppw_record *record, void *data)
{
    struct ppw_threads *threads = data;
    const struct ppw_name_record *named = record->body;
    uint32_t type = record->header->type;
    struct thread *thread = find(threads, record->tid);

    threads->has_lost |= type == PERF_RECORD_LOST;
    if (type == PERF_RECORD_FORK)
        take_fork(threads, record->body, record->time_ns);
    if (type == PERF_RECORD_COMM && record->header->misc & PERF_RECORD_MISC_COMM_EXEC)
        take_exec(threads, named->pid);
    if (type == PERF_RECORD_COMM && find(threads, named->tid))
        rename_thread(threads, find(threads, named->tid), named->name);
    if (type != PERF_RECORD_EXIT && type != PERF_RECORD_READ)
        return;
    if (!thread)
        return;
    if (type == PERF_RECORD_READ && record->size >= sizeof(struct ppw_ledger_entry))
        ppw_ledger_enter(&threads->ledger, record, &thread->account);
    if (!thread->ended_ns)
        thread->ended_ns = record->time_ns;
    if (is_settled(threads, thread))
        finish(threads, thread);
}

void ppw_threads_drain(struct ppw_threads *threads)
{
    threads->has_lost |= !ppw_rings_drain(&threads->ledger.rings, take_record, threads);
    threads->has_remainder |= threads->has_lost;
    if (threads->has_lost && ppw_census_should_tell(threads->census, PPW_TOLD_LOST))
        threads->host->notice(threads->host,
                              "threads came and went faster than they could be followed. What "
                              "they counted goes to \"other threads\" at the end.");
}

static void take_sighting(const struct ppw_relative *relative, void *data)
{
    struct ppw_threads *threads = data;
    struct thread *thread = find(threads, relative->tid);

    if (!thread) {
        count(threads, add(threads, relative->pid, relative->tid, NULL, 0));
        return;
    }
    thread->survey = threads->survey;
    if (!threads->ledger.has_watch)
        rename_thread(threads, thread, ppw_file_text("/proc/%d/comm", thread->tid));
}

static bool has_gone(const struct ppw_threads *threads, const struct thread *thread)
{
    char path[32];

    g_snprintf(path, sizeof path, "/proc/%d", thread->tid);
    return thread->survey != threads->survey && !g_file_test(path, G_FILE_TEST_EXISTS);
}

void ppw_threads_survey(struct ppw_threads *threads)
{
    uint64_t now_ns = threads->host->now_ns;
    bool looks = threads->has_lost || !threads->ledger.has_watch;

    threads->census->awaits_exec &= !looks;
    threads->has_lost = false;
    threads->survey++;
    if (looks)
        ppw_family_visit(threads->family, take_sighting, threads);
    for (unsigned i = threads->all->len; i--;) {
        struct thread *thread = threads->all->pdata[i];

        if (!thread->ended_ns && looks && has_gone(threads, thread))
            thread->ended_ns = now_ns;
        if (!thread->ended_ns && !thread->counted.counting)
            count(threads, thread);
        if (thread->ended_ns &&
            (is_settled(threads, thread) || now_ns - thread->ended_ns > ENTRY_PATIENCE_NS))
            finish(threads, thread);
    }
}

/* True if there was one. The founder's own events come first: with one that is not inherited, the
 * kernel never hands the founder's events to a child in exchange for the child's. */
static bool add_founders(struct ppw_threads *threads, const GArray *relatives)
{
    unsigned before = threads->all->len;

    for (unsigned i = 0; i < relatives->len; i++) {
        const struct ppw_relative *relative = &g_array_index(relatives, struct ppw_relative, i);

        if (find(threads, relative->tid))
            continue;

        struct thread *thread = add(threads, relative->pid, relative->tid, NULL, 0);

        thread->is_founder = true;
        count(threads, thread);
        ppw_ledger_add(&threads->ledger, thread->tid);
    }
    return threads->all->len > before;
}

/* Threads that begin meanwhile are announced if their parent was covered, and else found next. */
static void attach(struct ppw_threads *threads)
{
    g_autoptr(GArray) relatives = ppw_family_list(threads->family);

    ppw_ledger_open(&threads->ledger, threads->census, relatives->len);
    for (unsigned round = 0; round < ATTACH_ROUNDS && add_founders(threads, relatives); round++) {
        g_array_unref(relatives);
        relatives = ppw_family_list(threads->family);
        threads->host->now_ns = (uint64_t)g_get_monotonic_time() * 1000;
        ppw_threads_drain(threads);
    }
}

struct ppw_threads *ppw_threads_new(struct ppw_census *census, int *status)
{
    struct ppw_threads *threads = g_new0(struct ppw_threads, 1);
    struct ppw_probe_host *host = census->host;

    threads->census = census;
    threads->host = host;
    threads->family = ppw_family_new(host->pid);
    threads->by_tid = g_hash_table_new(NULL, NULL);
    threads->all = g_ptr_array_new_with_free_func(free_thread);
    threads->others.stream = -1;
    attach(threads);
    *status = 0;
    if (!threads->all->len)
        *status = host->fail(host, "there is no process %d", host->pid);
    else if (threads->refusal == EACCES || threads->refusal == EPERM)
        *status = host->fail(host,
                             "not permitted to count process %d: it is another user's, or may not "
                             "be traced. Run the agent as its user, or as root",
                             host->pid);
    else if (threads->refusal)
        host->notice(host, "cannot open all the counters of process %d: %s.", host->pid,
                     g_strerror(threads->refusal));
    return threads;
}

void ppw_threads_free(struct ppw_threads *threads)
{
    ppw_ledger_close(&threads->ledger);
    ppw_family_free(threads->family);
    g_queue_clear(&threads->unannounced);
    g_hash_table_unref(threads->by_tid);
    g_ptr_array_unref(threads->all);
    g_free(threads);
}

void ppw_threads_follow(struct ppw_threads *threads)
{
    ppw_ledger_follow(&threads->ledger);
}

void ppw_threads_each(struct ppw_threads *threads,
                      void (*visit)(struct ppw_counted *counted, void *data), void *data)
{
    announce(threads, g_queue_peek_tail(&threads->unannounced));
    for (unsigned i = 0; i < threads->all->len; i++) {
        struct thread *thread = threads->all->pdata[i];

        if (!thread->ended_ns)
            visit(&thread->counted, data);
    }
    if (threads->others.stream >= 0)
        visit(&threads->others, data);
}

/* It is the first moments of threads that still run, and threads whose records were lost. */
static void give_remainder(struct ppw_threads *threads)
{
    struct ppw_account total = { 0 };
    bool is_any = false;

    ppw_ledger_total(&threads->ledger, &total);
    for (uint32_t i = 0; i < threads->census->plan.count; i++) {
        const struct ppw_probe_value *other = &threads->others.values[i];

        is_any |= total.values[i] > (int64_t)threads->sums[i];
        total.values[i] =
            MAX(total.values[i] - (int64_t)threads->sums[i], 0) + (int64_t)other->value;
        total.running_ns[i] += other->running_ns - MIN(threads->sums_ns[i], total.running_ns[i]);
    }
    if (!is_any)
        return;
    open_others(threads);
    ppw_ledger_complete(&threads->ledger, &total, &threads->others);
}

void ppw_threads_finish(struct ppw_threads *threads)
{
    while (threads->all->len)
        finish(threads, threads->all->pdata[0]);
    if (threads->has_remainder && threads->ledger.kept)
        give_remainder(threads);
    if (threads->others.stream >= 0)
        ppw_counted_report(&threads->others, threads->census, threads->census->set, 0, true);
}
