/* Picks the back end for a name by trying each in turn, and explains a failure. */
#include "config.h"

#include "record/counters/catalogs.h"
#include "record/counters/counting.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/prctl.h>

#define TEXT_OF(number) #number
#define TEXT(number) TEXT_OF(number)

enum ppw_counter_domain ppw_domain_parse(const char *text)
{
    return !strcasecmp(text, "user")     ? PPW_DOMAIN_USER
           : !strcasecmp(text, "kernel") ? PPW_DOMAIN_KERNEL
           : !strcasecmp(text, "all")    ? PPW_DOMAIN_ALL
                                         : 0;
}

static int try_out(const struct ppw_counter_spec *spec)
{
    static struct ppw_counter_plan plan = { .count = 1 };
    static struct ppw_counting counting;
    struct ppw_counter_reading reading;

    if (spec->source == PPW_SOURCE_PERF && ppw_perf_is_fatal())
        return EPERM;
    plan.counters[0] = *spec;
    ppw_counting_open(&counting, &plan, &(struct ppw_counting_options){ 0 });
    ppw_counting_read(&counting, &reading);
    ppw_counting_close(&counting);
    return reading.error;
}

static bool has_hardware_counters(void)
{
    struct ppw_counter_spec cycles = { .domain = PPW_DOMAIN_USER };

    ppw_generic_find(&cycles, "cycles");
    return try_out(&cycles) != ENOENT;
}

static void explain(struct ppw_counter_spec *spec, int error)
{
    char paranoia[16];

    if (spec->source != PPW_SOURCE_PERF) {
        PPW_SET_TEXT(spec->problem, "cannot read %.140s: %s", spec->parts->path, strerror(error));
    } else if (error == EACCES || error == EPERM) {
        ppw_read_line(paranoia, sizeof paranoia, "/proc/sys/kernel/perf_event_paranoid");
        PPW_SET_TEXT(spec->problem,
                     "not permitted: kernel.perf_event_paranoid is %s and must be at most %d%s",
                     paranoia, spec->domain & PPW_DOMAIN_KERNEL ? 1 : 2,
                     prctl(PR_GET_SECCOMP) > 0 ? ", and seccomp must allow perf_event_open" : "");
    } else if (error == ENOSYS) {
        PPW_SET_TEXT(spec->problem, "this kernel has no perf_event");
    } else if (error == ENOENT && !has_hardware_counters()) {
        PPW_SET_TEXT(spec->problem, "this machine has no hardware counters, as is usual in a "
                                    "virtual one");
    } else if (error == ENOENT || error == EOPNOTSUPP || error == EINVAL) {
        PPW_SET_TEXT(spec->problem, "this processor cannot count it for a thread%s",
                     spec->domain == PPW_DOMAIN_ALL ? "" : " in that domain");
    } else {
        PPW_SET_TEXT(spec->problem, "perf_event_open failed: %s", strerror(error));
    }
}

static bool is_software(const struct ppw_counter_spec *spec, uint64_t event)
{
    return spec->parts->type == PERF_TYPE_SOFTWARE && spec->parts->config[0] == event;
}

/* In the user's domain these would always read zero. */
static bool happens_in_kernel(const struct ppw_counter_spec *spec)
{
    return spec->parts->type == PERF_TYPE_TRACEPOINT ||
           is_software(spec, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
           is_software(spec, PERF_COUNT_SW_CPU_MIGRATIONS);
}

static bool is_clock(const struct ppw_counter_spec *spec)
{
    return is_software(spec, PERF_COUNT_SW_TASK_CLOCK) ||
           is_software(spec, PERF_COUNT_SW_CPU_CLOCK);
}

static bool is_in_rusage(const struct ppw_counter_spec *spec)
{
    return is_clock(spec) || is_software(spec, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
           (spec->domain != PPW_DOMAIN_KERNEL &&
            (is_software(spec, PERF_COUNT_SW_PAGE_FAULTS) ||
             is_software(spec, PERF_COUNT_SW_PAGE_FAULTS_MIN) ||
             is_software(spec, PERF_COUNT_SW_PAGE_FAULTS_MAJ)));
}

/* Of a hybrid processor's kinds of core, keeps those that can count it. False if none can. */
static bool keep_able_kinds(struct ppw_counter_spec *spec)
{
    struct ppw_counter_spec kept = *spec, kind = *spec;

    kept.part_count = 0;
    for (uint32_t i = 0; i < spec->part_count; i++) {
        kind.part_count = 0;
        for (uint32_t other = 0; other < spec->part_count; other++)
            if (spec->parts[other].pmu == spec->parts[i].pmu)
                kind.parts[kind.part_count++] = spec->parts[other];
        if (kind.part_count < spec->part_count && !try_out(&kind))
            kept.parts[kept.part_count++] = spec->parts[i];
    }
    if (kept.part_count)
        *spec = kept;
    return kept.part_count > 0;
}

static void settle(struct ppw_counter_spec *spec)
{
    bool is_perf = spec->source == PPW_SOURCE_PERF;

    if (!is_perf || happens_in_kernel(spec))
        spec->domain = PPW_DOMAIN_ALL;

    int error = try_out(spec);

    if (error && is_perf && keep_able_kinds(spec))
        error = 0;
    if (error == EINVAL && is_perf && spec->parts->pmu >= PERF_TYPE_MAX) {
        spec->domain = PPW_DOMAIN_ALL; /* some PMUs cannot tell the domains apart */
        error = try_out(spec);
    }
    if (error && is_perf && is_in_rusage(spec)) {
        spec->source = PPW_SOURCE_RUSAGE;
        spec->domain = PPW_DOMAIN_ALL;
        PPW_SET_TEXT(spec->backend, "getrusage");
    } else if (error) {
        explain(spec, error);
    }
}

/* Takes perf's :u, :k or :uk off the end of a name. */
static enum ppw_counter_domain take_domain(char *name, enum ppw_counter_domain otherwise)
{
    char *colon = strrchr(name, ':'), *slash = strrchr(name, '/');
    char *letters = slash ? slash + 1 : colon ? colon + 1 : "";

    if (!*letters || letters[strspn(letters, "uk")])
        return otherwise;

    enum ppw_counter_domain domain = (strchr(letters, 'u') ? PPW_DOMAIN_USER : 0) |
                                     (strchr(letters, 'k') ? PPW_DOMAIN_KERNEL : 0);

    *(slash ? letters : letters - 1) = '\0';
    return domain;
}

static const char *why_unknown(const char *name)
{
    if (!strncasecmp(name, "PAPI_", strlen("PAPI_")))
        return "PAPI has no such preset for this machine, and perf has no equivalent";
    if (strchr(name, ':') && islower((unsigned char)*name) && !ppw_tracefs_is_readable())
        return "no counter has that name; if it is a tracepoint, " PPW_TRACEFS_REMEDY;
#ifdef HAVE_LIBPFM
    return "no counter of this machine has that name; see ppwrun --list-counters";
#else
    return "no counter has that name, and PPW was built without libpfm4 for native events";
#endif
}

void ppw_counter_resolve(struct ppw_counter_spec *spec, const char *name,
                         enum ppw_counter_domain domain)
{
    static bool (*const lookups[])(struct ppw_counter_spec *, const char *) = {
        ppw_generic_find,    ppw_sensor_find, ppw_preset_find,
        ppw_equivalent_find, ppw_pmu_find,    ppw_native_find,
    };
    struct ppw_counter_spec blank = { .unit = "count", .backend = "perf_event" }, trial;
    char bare[PPW_COUNTER_NAME_BYTES];

    PPW_SET_TEXT(blank.name, "%s", name);
    PPW_SET_TEXT(bare, "%s", name);
    blank.domain = take_domain(bare, domain);
    *spec = blank;
    PPW_SET_TEXT(spec->backend, "none");
    PPW_SET_TEXT(spec->problem, "%s", why_unknown(bare));
    for (size_t i = 0; i < sizeof lookups / sizeof *lookups; i++) {
        trial = blank;
        if ((lookups[i] == ppw_preset_find && ppw_perf_is_fatal()) || !lookups[i](&trial, bare))
            continue;
        if (!*trial.problem)
            settle(&trial);
        *spec = trial;
        if (!*trial.problem || lookups[i] != ppw_preset_find)
            break;
    }
    if (*spec->problem)
        spec->source = PPW_SOURCE_NONE;
}

static const char *add_name(struct ppw_counter_plan *plan, const char *name,
                            enum ppw_counter_domain domain, uint32_t set)
{
    for (uint32_t i = 0; i < plan->count; i++) {
        struct ppw_counter_spec *known = &plan->counters[i];

        if (!strcmp(known->name, name)) {
            known->set = known->set == set ? set : 0; /* what several sets want counts always */
            return NULL;
        }
    }
    if (plan->count == PPW_MAX_COUNTERS)
        return "a run takes at most " TEXT(PPW_MAX_COUNTERS) " counters";

    struct ppw_counter_spec *spec = &plan->counters[plan->count++];

    ppw_counter_resolve(spec, name, domain);
    spec->set = spec->source == PPW_SOURCE_PERF ? set : 0;
    return NULL;
}

const char *ppw_plan_add(struct ppw_counter_plan *plan, const char *list,
                         enum ppw_counter_domain domain, uint32_t set)
{
    const char *refusal = NULL;
    char name[PPW_COUNTER_NAME_BYTES];
    size_t length;

    plan->is_filtered = prctl(PR_GET_SECCOMP) > 0;
    for (const char *next; !refusal && (next = ppw_list_next(&list, &length));) {
        if (length >= sizeof name)
            return "a counter's name must be shorter than " TEXT(PPW_COUNTER_NAME_BYTES) " bytes";
        PPW_SET_TEXT(name, "%.*s", (int)length, next);
        refusal = add_name(plan, name, domain, set);
    }
    return refusal;
}

void ppw_counters_each(ppw_counter_visitor *visit, void *data)
{
    ppw_generic_each(visit, data);
    ppw_sensor_each(visit, data);
    ppw_equivalent_each(visit, data);
    if (!ppw_perf_is_fatal())
        ppw_preset_each(visit, data);
    ppw_pmu_each(visit, data);
    if (has_hardware_counters())
        ppw_native_each(visit, data);
}
