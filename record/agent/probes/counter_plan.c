/* Turns options into a plan. A helper resolves the names, which keeps PAPI out of the agent. */
#include "record/agent/probes/counter_plan.h"

#include "record/agent/probes/files.h"
#include "record/agent/probes/reporting.h"
#include "record/agent/probes/rings.h"
#include "record/counters/names.h"

#include <errno.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>

#define USUAL_BY_THREAD "task-clock,page-faults"
#define USUAL_BY_CPU "context-switches,page-faults"
#define USUAL_IF_THERE "instructions,cycles"
#define USUAL_COUNT 2
#define MAX_EVERY (UINT64_C(1) << 46)

/* The counter's name, or NULL. */
static char *parse_every(const char *text, uint64_t *number)
{
    const char *colon = strrchr(text, ':');
    guint64 parsed = 0;

    if (!colon || colon == text ||
        !g_ascii_string_to_unsigned(colon + 1, 10, 1, MAX_EVERY, &parsed, NULL))
        return NULL;
    *number = parsed;
    return g_strndup(text, (size_t)(colon - text));
}

static const char *domain_of(struct ppw_probe_host *host)
{
    const char *domain = host->option(host, "domain", 0);

    return domain ? domain : "user";
}

static int check_names(struct ppw_probe_host *host, const char *every)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *events = ppw_option_list(host, "events"), *sets = ppw_option_list(host, "set");
    g_autofree char *all = g_strjoin(",", events, sets, every, NULL);
    size_t length;

    for (const char *list = all, *name; (name = ppw_list_next(&list, &length));) {
        if (length >= PPW_COUNTER_NAME_BYTES)
            return host->fail(host, "a counter's name must be shorter than %d bytes",
                              PPW_COUNTER_NAME_BYTES);
        g_hash_table_add(names, g_strndup(name, length));
    }
    if (g_hash_table_size(names) > PPW_MAX_COUNTERS || host->option(host, "set", PPW_MAX_COUNTERS))
        return host->fail(host, "it takes at most %d counters", PPW_MAX_COUNTERS);
    return 0;
}

int ppw_counter_options_check(struct ppw_probe_host *host)
{
    const char *every = host->option(host, "every", 0), *domain = domain_of(host);
    uint64_t number;
    g_autofree char *name = every ? parse_every(every, &number) : NULL;

    if (every && (!name || host->option(host, "every", 1)))
        return host->fail(host, "`every` takes one counter and a whole number, such as "
                                "every=instructions:100000000");
    if (g_ascii_strcasecmp(domain, "user") && g_ascii_strcasecmp(domain, "kernel") &&
        g_ascii_strcasecmp(domain, "all"))
        return host->fail(host, "`domain` takes user, kernel or all, not '%s'", domain);
    return check_names(host, name);
}

static int resolve(struct ppw_census *census, const char *always)
{
    struct ppw_probe_host *host = census->host;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autoptr(GError) error = NULL;
    int output;
    GPid helper;

    g_strv_builder_add_many(builder, PPW_COUNTERS_HELPER, "plan", "-", domain_of(host), always,
                            NULL);
    while (host->option(host, "set", census->set_count))
        g_strv_builder_add(builder, host->option(host, "set", census->set_count++));

    g_auto(GStrv) command = g_strv_builder_end(builder);

    if (!g_spawn_async_with_pipes(NULL, command, NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL,
                                  &helper, NULL, &output, NULL, &error))
        return host->fail(host, "%s", error->message);

    FILE *file = fdopen(output, "r");
    bool is_read = file && fread(&census->plan, sizeof census->plan, 1, file) == 1;

    if (file)
        fclose(file);
    while (waitpid(helper, NULL, 0) < 0 && errno == EINTR)
        continue;
    return is_read ? 0 : host->fail(host, PPW_COUNTERS_HELPER " failed");
}

static void rule_out(struct ppw_counter_spec *spec, const char *problem)
{
    spec->source = PPW_SOURCE_NONE;
    g_strlcpy(spec->problem, problem, sizeof spec->problem);
}

/* The helper resolved it for a thread that counts itself. */
static void adapt(const struct ppw_probe_host *host, struct ppw_counter_spec *spec)
{
    if (spec->source == PPW_SOURCE_MEMORY && !host->pid)
        rule_out(spec, "it belongs to a process; the probe `memory` has the host's");
    if (ppw_stand_in_for(spec) && host->is_system_wide)
        rule_out(spec, "by CPU it needs kernel.perf_event_paranoid at 0 or less, or CAP_PERFMON");
    if (ppw_stand_in_for(spec))
        g_snprintf(spec->backend, sizeof spec->backend, "/proc/TID/%s", ppw_stand_in_for(spec));
}

static void add_counter(struct ppw_probe_host *host, const struct ppw_counter_spec *spec)
{
    enum ppw_probe_owner owner = spec->source == PPW_SOURCE_MEMORY     ? PPW_PROBE_PROCESS
                                 : ppw_source_is_virtual(spec->source) ? PPW_PROBE_HOST
                                 : host->is_system_wide                ? PPW_PROBE_CPU
                                                                       : PPW_PROBE_THREAD;
    bool is_level = ppw_source_is_level(spec->source);

    host->add_counter(
        host, &(struct ppw_probe_counter){ .name = spec->name,
                                           .unit = spec->unit,
                                           .kind = is_level ? PPW_PROBE_LEVEL : PPW_PROBE_TOTAL,
                                           .owner = owner,
                                           .source = spec->backend,
                                           .set = spec->set,
                                           .problem = *spec->problem ? spec->problem : NULL });
}

/* The engine rotates up to the last set that has a counter. */
static void count_sets(struct ppw_census *census)
{
    census->set_count = 0;
    for (uint32_t i = 0; i < census->plan.count; i++)
        census->set_count = MAX(census->set_count, census->plan.counters[i].set);
    census->set = MIN(census->set_count, 1);
}

static int plan_sampling(struct ppw_census *census, uint64_t every)
{
    const struct ppw_counter_spec *spec = census->plan.counters;

    if (spec->source != PPW_SOURCE_PERF || spec->is_derived)
        return census->host->fail(census->host, "readings cannot go by %s: %s", spec->name,
                                  *spec->problem ? spec->problem
                                                 : "it is not one event that perf_event permits");
    census->sampling = (struct perf_event_attr){ .sample_period = every,
                                                 .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_READ,
                                                 .use_clockid = true,
                                                 .clockid = CLOCK_MONOTONIC };
    return 0;
}

static int refuse_if_empty(const struct ppw_census *census)
{
    const struct ppw_counter_spec *first = census->plan.counters;

    for (uint32_t i = 0; i < census->plan.count; i++)
        if (first[i].source != PPW_SOURCE_NONE)
            return 0;
    return census->plan.count ? census->host->fail(census->host, "cannot count %s: %s", first->name,
                                                   first->problem)
                              : census->host->fail(census->host, "it was given no counter's name");
}

int ppw_census_plan(struct ppw_census *census, const char *fixed, uint64_t *every)
{
    struct ppw_probe_host *host = census->host;
    const char *every_text = host->option(host, "every", 0);
    bool is_usual = !fixed && !host->option(host, "events", 0) && !host->option(host, "set", 0);
    g_autofree char *first = every_text ? parse_every(every_text, every) : g_strdup("");
    g_autofree char *events = fixed ? g_strdup(fixed) : ppw_option_list(host, "events");
    g_autofree char *always = g_strjoin(",", first,
                                        !is_usual              ? events
                                        : host->is_system_wide ? USUAL_BY_CPU
                                                               : USUAL_BY_THREAD,
                                        is_usual && !every_text ? USUAL_IF_THERE : NULL, NULL);

    if (resolve(census, always))
        return -1;
    while (is_usual && !every_text && census->plan.count > USUAL_COUNT &&
           census->plan.counters[census->plan.count - 1].source == PPW_SOURCE_NONE)
        census->plan.count--;
    for (uint32_t i = 0; i < census->plan.count; i++)
        adapt(host, &census->plan.counters[i]);
    count_sets(census);
    if (refuse_if_empty(census) || (every_text && plan_sampling(census, *every)))
        return -1;
    for (uint32_t i = 0; i < census->plan.count; i++)
        add_counter(host, &census->plan.counters[i]);
    return 0;
}
