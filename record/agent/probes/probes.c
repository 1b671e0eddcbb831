/* Runs the probes of a recording: picks them, keeps their deadlines, and retunes them. */
#include "record/agent/probes/catalog.h"
#include "record/agent/probes/library.h"

#include <errno.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

#define NS_PER_S 1000000000
#define DEFAULT_PERIOD_NS (NS_PER_S / 10)

struct ppw_probes {
    struct ppw_catalog *catalog;
    struct ppw_probes_target target;
    GPtrArray *uses;    /* at most one of each probe */
    GPtrArray *choices; /* what to tell of them, once there is a sink */
    unsigned jobs;
    struct ppw_outlet outlet;
    int poller, timer;
    bool is_open, is_paused;
    uint64_t start_ns, period_ns, armed_ns;
    uint32_t slowdown;
};

static uint64_t now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

static struct ppw_use *use_at(const struct ppw_probes *probes, unsigned index)
{
    return probes->uses->pdata[index];
}

static struct ppw_use *use_of(const struct ppw_probes *probes, const struct ppw_probe *probe)
{
    for (unsigned i = 0; i < probes->uses->len; i++)
        if (use_at(probes, i)->probe == probe)
            return use_at(probes, i);
    return NULL;
}

/* The first that can serve. Says which, and why not a better one, unless it was asked for by name.
 */
static const struct ppw_probe *choose(struct ppw_probes *probes, const GPtrArray *candidates,
                                      const struct ppw_request *request, GError **error)
{
    g_autoptr(GString) causes = g_string_new(NULL);

    for (unsigned i = 0; i < candidates->len; i++) {
        const struct ppw_probe *probe = candidates->pdata[i];
        g_autoptr(GError) cause = NULL;

        if (!ppw_probe_accepts(probe, request, &probes->target, &cause)) {
            g_string_append_printf(causes, "%sthe probe %s cannot be used: %s", i ? "; " : "",
                                   probe->name, cause->message);
            continue;
        }
        if (g_ascii_strcasecmp(probe->name, request->name) && !strchr(request->name, '/'))
            g_ptr_array_add(probes->choices,
                            g_strdup_printf("For '%s', the probe %s was taken (%s)%s%s.",
                                            request->name, probe->name, probe->description,
                                            i ? ", since " : "", causes->str));
        return probe;
    }
    g_set_error_literal(error, PPW_REQUEST_ERROR, 0, causes->str);
    return NULL;
}

static bool add_request(struct ppw_probes *probes, const char *text, GError **error)
{
    g_autoptr(ppw_request) request = ppw_request_parse(text, error);
    g_autoptr(GPtrArray) candidates =
        request ? ppw_catalog_find(probes->catalog, request->name, error) : NULL;

    if (!candidates || request->is_off)
        return candidates != NULL;

    const struct ppw_probe *probe = choose(probes, candidates, request, error);

    if (!probe)
        return false;

    struct ppw_use *earlier = use_of(probes, probe);

    probes->jobs |= ppw_probe_job(probe);
    if (earlier)
        ppw_request_extend(earlier->request, request);
    else if (!ppw_probe_job(probe))
        g_ptr_array_add(probes->uses,
                        ppw_use_new(probe, g_steal_pointer(&request), &probes->target));
    return true;
}

struct ppw_probes *ppw_probes_resolve(const char *const *requests,
                                      const struct ppw_probes_target *target, GError **error)
{
    static const char *const usual[] = { "counters", NULL };
    struct ppw_probes *probes = g_new(struct ppw_probes, 1);
    bool is_fine = true;

    *probes = (struct ppw_probes){
        .catalog = ppw_catalog_new(),
        .target = *target,
        .uses = g_ptr_array_new_with_free_func((GDestroyNotify)ppw_use_free),
        .choices = g_ptr_array_new_with_free_func(g_free),
        .poller = -1,
        .timer = -1,
        .slowdown = 1,
    };
    if (!requests || !*requests)
        requests = usual;
    if (g_strv_length((char **)requests) > PPW_MAX_REQUESTS) {
        g_set_error(error, PPW_REQUEST_ERROR, 0, "a recording takes at most %d probes",
                    PPW_MAX_REQUESTS);
        is_fine = false;
    }
    for (; is_fine && *requests; requests++)
        is_fine = add_request(probes, *requests, error);
    if (!is_fine)
        g_clear_pointer(&probes, ppw_probes_close);
    return probes;
}

unsigned ppw_probes_recorder_jobs(const struct ppw_probes *probes)
{
    return probes->jobs;
}

/* Deadlines lie on one grid, so that probes of one period are read together, and none drifts. */
static void plan_next(const struct ppw_probes *probes, struct ppw_use *use, uint64_t time_ns)
{
    uint64_t period_ns = use->request->period_ns ? use->request->period_ns : probes->period_ns;

    period_ns *= probes->slowdown;
    use->host.slowdown = probes->slowdown;
    use->due_ns = time_ns + period_ns - (time_ns - probes->start_ns) % period_ns;
}

static void arm(struct ppw_probes *probes)
{
    uint64_t due_ns = 0;

    for (unsigned i = 0; !probes->is_paused && i < probes->uses->len; i++)
        if (!due_ns || use_at(probes, i)->due_ns < due_ns)
            due_ns = use_at(probes, i)->due_ns;

    struct itimerspec when = { .it_value = { (time_t)(due_ns / NS_PER_S),
                                             (long)(due_ns % NS_PER_S) } };

    if (due_ns != probes->armed_ns)
        timerfd_settime(probes->timer, TFD_TIMER_ABSTIME, &when, NULL);
    probes->armed_ns = due_ns;
}

static void plan_all(struct ppw_probes *probes)
{
    uint64_t time_ns = now_ns();

    if (!probes->is_open)
        return;
    for (unsigned i = 0; i < probes->uses->len; i++)
        plan_next(probes, use_at(probes, i), time_ns);
    arm(probes);
}

static void tell_choices(struct ppw_probes *probes)
{
    for (unsigned i = 0; i < probes->choices->len; i++)
        ppw_outlet_notice(&probes->outlet, "probe_chosen", "%s", (char *)probes->choices->pdata[i]);
    g_ptr_array_set_size(probes->choices, 0);
}

static bool refuse_use(const struct ppw_use *use, GError **error)
{
    g_set_error(error, PPW_REQUEST_ERROR, 0, "the probe %s cannot start: %s", use->probe->name,
                use->failure);
    return false;
}

static bool open_timer(struct ppw_probes *probes, GError **error)
{
    struct epoll_event wish = { .events = EPOLLIN };

    if ((probes->poller = epoll_create1(EPOLL_CLOEXEC)) >= 0 &&
        (probes->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)) >= 0 &&
        epoll_ctl(probes->poller, EPOLL_CTL_ADD, probes->timer, &wish) == 0)
        return true;
    g_set_error(error, PPW_REQUEST_ERROR, 0, "cannot make a timer: %s", g_strerror(errno));
    return false;
}

static bool start_all(struct ppw_probes *probes, GError **error)
{
    for (unsigned i = 0; i < probes->uses->len; i++) {
        struct ppw_use *use = use_at(probes, i);

        use->host.pid = probes->target.pid;
        if (!ppw_use_open(use, &probes->outlet, now_ns()))
            return refuse_use(use, error);
    }
    probes->start_ns = now_ns();
    for (unsigned i = 0; i < probes->uses->len; i++)
        if (!ppw_use_read(use_at(probes, i), PPW_PROBE_BASELINE, probes->start_ns))
            return refuse_use(use_at(probes, i), error);
    return true;
}

bool ppw_probes_open(struct ppw_probes *probes, const struct ppw_probes_target *target,
                     uint64_t period_ns, const struct ppw_probes_sink *sink, GError **error)
{
    if (!open_timer(probes, error))
        return false;
    probes->target = *target;
    probes->period_ns = period_ns ? period_ns : DEFAULT_PERIOD_NS;
    ppw_outlet_open(&probes->outlet, sink, probes->poller);
    tell_choices(probes);
    probes->is_open = start_all(probes, error);
    probes->target.is_before_exec = false;
    if (!probes->is_open) {
        g_ptr_array_set_size(probes->uses, 0);
        ppw_outlet_close(&probes->outlet, now_ns());
    }
    plan_all(probes);
    return probes->is_open;
}

int ppw_probes_descriptor(const struct ppw_probes *probes)
{
    return probes->poller;
}

/* The others go on. */
static void drop_failed(struct ppw_probes *probes)
{
    for (unsigned i = probes->uses->len; i--;) {
        const struct ppw_use *use = use_at(probes, i);

        if (!use->failure)
            continue;
        ppw_outlet_notice(&probes->outlet, "probe_failed", "The probe %s was stopped: %s.",
                          use->probe->name, use->failure);
        g_ptr_array_remove_index(probes->uses, i);
    }
}

/* Every probe is drained, since the agent's own poll has used up a perf event's readiness. */
void ppw_probes_dispatch(struct ppw_probes *probes)
{
    struct epoll_event ready[64];

    while (epoll_wait(probes->poller, ready, G_N_ELEMENTS(ready), 0) == G_N_ELEMENTS(ready))
        continue;

    uint64_t time_ns = now_ns();

    for (unsigned i = 0; i < probes->uses->len; i++) {
        struct ppw_use *use = use_at(probes, i);

        if (ppw_use_drain(use, time_ns) && !probes->is_paused && use->due_ns <= time_ns) {
            ppw_use_read(use, PPW_PROBE_PERIOD, time_ns);
            plan_next(probes, use, time_ns);
        }
    }
    drop_failed(probes);
    arm(probes);
}

static void read_one(struct ppw_use *use, enum ppw_probe_moment moment, uint64_t time_ns)
{
    if (ppw_use_drain(use, time_ns))
        ppw_use_read(use, moment, time_ns);
}

static void read_all(struct ppw_probes *probes, enum ppw_probe_moment moment)
{
    uint64_t time_ns = now_ns();

    for (unsigned i = 0; i < probes->uses->len; i++)
        read_one(use_at(probes, i), moment, time_ns);
    drop_failed(probes);
}

void ppw_probes_pause(struct ppw_probes *probes, bool is_paused)
{
    if (!probes->is_open || probes->is_paused == is_paused)
        return;
    probes->is_paused = is_paused;
    read_all(probes, is_paused ? PPW_PROBE_PAUSE : PPW_PROBE_BASELINE);
    plan_all(probes);
}

static void end_use(struct ppw_probes *probes, struct ppw_use *use)
{
    if (!probes->is_paused)
        read_one(use, PPW_PROBE_END, now_ns());
    if (!use->failure)
        g_ptr_array_remove(probes->uses, use);
}

/* It takes the request. The old use ends only once the new one is open. */
static bool start_use(struct ppw_probes *probes, const struct ppw_probe *probe,
                      struct ppw_request *request, struct ppw_use *old, GError **error)
{
    struct ppw_use *use = ppw_use_new(probe, request, &probes->target);

    use->is_discarding = true;
    if (!ppw_use_open(use, &probes->outlet, now_ns())) {
        refuse_use(use, error);
        ppw_use_free(use);
        return false;
    }
    if (old)
        end_use(probes, old);
    g_ptr_array_add(probes->uses, use);
    if (!probes->is_paused)
        read_one(use, PPW_PROBE_BASELINE, now_ns());
    return true;
}

static bool change_use(struct ppw_probes *probes, struct ppw_use *use,
                       const struct ppw_request *request, GError **error)
{
    if (request->is_off) {
        end_use(probes, use);
        return true;
    }
    if (!request->options->len) {
        ppw_request_extend(use->request, request);
        return true;
    }

    g_autoptr(ppw_request) changed = ppw_request_copy(use->request);

    ppw_request_override(changed, request);
    if (ppw_probe_accepts(use->probe, changed, &probes->target, error))
        return start_use(probes, use->probe, g_steal_pointer(&changed), use, error);
    g_prefix_error(error, "the probe %s cannot be changed so: ", use->probe->name);
    return false;
}

static bool retune(struct ppw_probes *probes, const struct ppw_request *request, GError **error)
{
    g_autoptr(GPtrArray) candidates = ppw_catalog_find(probes->catalog, request->name, error);

    if (!candidates)
        return false;
    for (unsigned i = 0; i < candidates->len; i++)
        if (use_of(probes, candidates->pdata[i]))
            return change_use(probes, use_of(probes, candidates->pdata[i]), request, error);
    if (ppw_probe_job(candidates->pdata[0]) || request->is_off) {
        g_set_error(error, PPW_REQUEST_ERROR, 0, "'%s' %s", request->name,
                    ppw_probe_job(candidates->pdata[0]) ? "is chosen as the program starts"
                                                        : "is not running");
        return false;
    }

    const struct ppw_probe *probe = choose(probes, candidates, request, error);

    return probe && start_use(probes, probe, ppw_request_copy(request), NULL, error);
}

bool ppw_probes_retune(struct ppw_probes *probes, const char *text, GError **error)
{
    g_autoptr(ppw_request) request = ppw_request_parse(text, error);

    if (!request || !retune(probes, request, error)) {
        g_ptr_array_set_size(probes->choices, 0);
        return false;
    }
    tell_choices(probes);
    ppw_outlet_notice(&probes->outlet, "probe_retuned", "Retuned after %.3f s: %s",
                      (double)(now_ns() - probes->start_ns) / NS_PER_S, text);
    drop_failed(probes);
    plan_all(probes);
    return true;
}

void ppw_probes_set_period(struct ppw_probes *probes, uint64_t period_ns)
{
    probes->period_ns = period_ns ? period_ns : DEFAULT_PERIOD_NS;
    for (unsigned i = 0; i < probes->uses->len; i++)
        use_at(probes, i)->request->period_ns = 0;
    plan_all(probes);
}

void ppw_probes_slow_down(struct ppw_probes *probes, uint32_t factor)
{
    probes->slowdown = CLAMP(factor, 1, UINT16_MAX);
    plan_all(probes);
}

void ppw_probes_helper_cost(const struct ppw_probes *probes, uint64_t *cpu_ns, uint64_t *bytes)
{
    *cpu_ns = *bytes = 0;
    for (unsigned i = 0; i < probes->uses->len; i++)
        ppw_library_add_cost(use_at(probes, i), cpu_ns, bytes);
}

void ppw_probes_close(struct ppw_probes *probes)
{
    if (!probes)
        return;
    if (probes->is_open && !probes->is_paused)
        read_all(probes, PPW_PROBE_END);
    g_ptr_array_unref(probes->uses);
    if (probes->is_open)
        ppw_outlet_close(&probes->outlet, now_ns());
    if (probes->timer >= 0)
        close(probes->timer);
    if (probes->poller >= 0)
        close(probes->poller);
    g_ptr_array_unref(probes->choices);
    ppw_catalog_free(probes->catalog);
    g_free(probes);
}
