/* Reads the environment and the event list, and has the events' names resolved. */
#include "record/perfsuite/setup.h"

#include "record/counters/names.h"
#include "record/runtime/system.h"

#include <errno.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define TIMER_MICROSECONDS 10000
#define HARDWARE_THRESHOLD 1000000

const char *ppw_ps_speaker = "libpshwpc";

void ppw_ps_say(const char *format, ...)
{
    char line[1024];
    size_t length = (size_t)snprintf(line, sizeof line, "%s: ", ppw_ps_speaker);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(line + length, sizeof line - length, format, arguments);
    va_end(arguments);
    for (; line[length]; length++)
        if ((unsigned char)line[length] < ' ')
            line[length] = '?';
    line[length] = '\n';
    PPW_SYSCALL(SYS_write, STDERR_FILENO, line, length + 1);
}

const char *ppw_ps_variable(const char *name)
{
    const char *value = getenv(name);

    return value && *value ? value : NULL;
}

bool ppw_ps_is_off(void)
{
    const char *value = getenv(PS_ENV_SWITCH);

    return value && (!strcasecmp(value, "off") || !strcasecmp(value, "no"));
}

bool ppw_ps_is_under_psrun(void)
{
    const char *pid = ppw_ps_variable(PSRUN_ENV_PID);

    return pid && (!strcmp(pid, "0") || strtol(pid, NULL, 10) == getpid());
}

static bool read_list(struct ppw_event_list *list)
{
    const char *name = ppw_ps_variable(PS_ENV_CONFIG);
    struct ppw_xml_problem problem;
    char shipped[PATH_MAX];

    snprintf(shipped, sizeof shipped, PPW_EVENT_LISTS "/%s", name ? name : "default.xml");
    if (!name || (!strchr(name, '/') && access(name, F_OK) != 0 && access(shipped, F_OK) == 0))
        name = shipped;
    if (ppw_event_list_read(list, name, &problem))
        return true;
    ppw_ps_say("%s: %s", name, problem.text);
    return false;
}

static bool read_variables(struct ppw_ps_setup *setup)
{
    const char *domain = ppw_ps_variable(PS_ENV_DOMAIN), *format = ppw_ps_variable(PS_ENV_FORMAT);
    const char *threshold = ppw_ps_variable(PS_ENV_THRESHOLD);
    struct ppw_event_list *list = &setup->list;

    setup->wants_text = format && !strcasecmp(format, "text");
    if ((domain || !*list->domain) && !ppw_event_list_set_domain(list, domain ? domain : "user"))
        ppw_ps_say(PS_ENV_DOMAIN " takes user, kernel or all, not '%s'", domain);
    else if (threshold && !(list->threshold = ppw_threshold_parse(threshold)))
        ppw_ps_say(PS_ENV_THRESHOLD " takes a whole number above 0, not '%s'", threshold);
    else if (format && !setup->wants_text && strcasecmp(format, "xml") != 0)
        ppw_ps_say(PS_ENV_FORMAT " takes xml or text, not '%s'", format);
    else
        return true;
    return false;
}

/* In another process, so that this one needs no libpfm4 and keeps PAPI to itself. */
static bool resolve(struct ppw_ps_setup *setup)
{
    const struct ppw_event_list *list = &setup->list;
    char names[sizeof list->names + 1] = "", *end = names;
    int file = memfd_create("plan", MFD_CLOEXEC);

    for (uint32_t i = 0; i < list->count; i++)
        end = stpcpy(stpcpy(end, list->names[i]), ",");

    const char *command[] = { (PPW_COUNTERS_HELPER), "plan", "-", list->domain, names, NULL };
    bool has_plan = file >= 0 && ppw_ps_run_helper(command, file) &&
                    pread(file, &setup->plan, sizeof setup->plan, 0) == sizeof setup->plan;

    if (file >= 0)
        close(file);
    if (!has_plan)
        ppw_ps_say("cannot run " PPW_COUNTERS_HELPER ", which looks the events up");
    else if (setup->plan.count != list->count)
        ppw_ps_say("each <ps_hwpc_event> takes one name, without commas");
    return has_plan && setup->plan.count == list->count;
}

static void rule_out(struct ppw_counter_spec *spec, const char *problem)
{
    spec->source = PPW_SOURCE_NONE;
    snprintf(spec->problem, sizeof spec->problem, "%s", problem);
}

static void use_timer(struct ppw_ps_setup *setup, uint64_t microseconds)
{
    strcpy(setup->list.names[0], PPW_TIMER_EVENT); /* NOLINT(*.strcpy): a constant */
    setup->list.threshold = microseconds ? microseconds : TIMER_MICROSECONDS;
    setup->plan.count = 0;
}

static void settle_profile(struct ppw_ps_setup *setup, bool warns)
{
    struct ppw_counter_spec *spec = setup->plan.counters;
    uint64_t *threshold = &setup->list.threshold;

    for (uint32_t i = 0; spec->source != PPW_SOURCE_NONE && i < spec->part_count; i++)
        if (spec->parts[i].weight != 1)
            rule_out(spec, "it is a difference or a multiple of events");
    if (spec->source == PPW_SOURCE_RUSAGE && strcmp(spec->unit, "ns") != 0)
        rule_out(spec, "perf_event is not permitted");
    if (spec->source == PPW_SOURCE_NONE) {
        if (warns)
            ppw_ps_say("cannot profile by %s (%s); profiling by CPU time", spec->name,
                       spec->problem);
        use_timer(setup, 0);
    } else if (!strcmp(spec->unit, "ns")) {
        use_timer(setup, (*threshold + 999) / 1000);
    } else if (!*threshold) {
        *threshold = spec->parts->type == PERF_TYPE_SOFTWARE ? 1 : HARDWARE_THRESHOLD;
    }
}

bool ppw_ps_setup_load(struct ppw_ps_setup *setup, bool warns)
{
    const struct ppw_event_list *list = &setup->list;

    setup->plan.count = 0;
    if (!read_list(&setup->list) || !read_variables(setup))
        return false;
    if (list->is_profile && !strcasecmp(list->names[0], PPW_TIMER_EVENT)) {
        use_timer(setup, list->threshold);
        return true;
    }
    if (list->count && !resolve(setup))
        return false;
    for (uint32_t i = 0; i < setup->plan.count; i++) {
        struct ppw_counter_spec *spec = &setup->plan.counters[i];

        if (ppw_source_is_virtual(spec->source))
            rule_out(spec, "it belongs to no thread; ppwrun --counters takes it");
        /* The default list asks for more than most machines have. */
        if (spec->source == PPW_SOURCE_NONE && warns && !list->is_profile &&
            ppw_ps_variable(PS_ENV_CONFIG))
            ppw_ps_say("%s is unavailable: %s", spec->name, spec->problem);
    }
    if (list->is_profile)
        settle_profile(setup, warns);
    return true;
}
