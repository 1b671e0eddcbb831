/* Reads and writes PerfSuite's event lists. */
#include "format/perfsuite/event_list.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t\r\n"
#define COUNTING_ROOT "ps_hwpc_eventlist"
#define PROFILING_ROOT "ps_hwpc_profile"
#define EVENT "ps_hwpc_event"

const char *ppw_event_type(const char *name)
{
    return !strncasecmp(name, "PAPI_", strlen("PAPI_")) ? "preset"
           : !strcasecmp(name, PPW_TIMER_EVENT)         ? "timer"
                                                        : "native";
}

uint64_t ppw_threshold_parse(const char *text)
{
    char *end;
    unsigned long long number = strtoull(text, &end, 10);

    return end[strspn(end, BLANKS)] || number > INT64_MAX ? 0 : number;
}

bool ppw_event_list_add(struct ppw_event_list *list, const char *name,
                        struct ppw_xml_problem *problem)
{
    char trimmed[sizeof *list->names] = "";
    size_t length = strlen(name += strspn(name, BLANKS));

    while (length && strchr(BLANKS, name[length - 1]))
        length--;
    if (!length || length >= sizeof trimmed)
        return ppw_xml_fail(problem, "an event needs a name of 1 to %zu bytes", sizeof trimmed - 1);
    memcpy(trimmed, name, length);
    for (char *at = trimmed; *at && !strcmp(ppw_event_type(trimmed), "preset") && *at != ':'; at++)
        *at = (char)(*at >= 'a' && *at <= 'z' ? *at - 'a' + 'A' : *at);
    if (!strcmp(trimmed, "PAPI_FLOPS") || !strcmp(trimmed, "PAPI_IPS"))
        return ppw_xml_fail(problem,
                            "%s is a rate, not an event; count %s and PAPI_TOT_CYC, and psprocess "
                            "works it out",
                            trimmed, strcmp(trimmed, "PAPI_IPS") ? "PAPI_FP_INS" : "PAPI_TOT_INS");
    for (uint32_t i = 0; i < list->count; i++)
        if (!strcasecmp(list->names[i], trimmed))
            return ppw_xml_fail(problem, "%s is listed twice", trimmed);
    if (list->count == PPW_MAX_LISTED_EVENTS)
        return ppw_xml_fail(problem, "a list takes at most %d events", PPW_MAX_LISTED_EVENTS);
    memcpy(list->names[list->count++], trimmed, sizeof trimmed);
    return true;
}

static bool take_event(struct ppw_event_list *list, const ppw_xml *event,
                       struct ppw_xml_problem *problem)
{
    const char *name = ppw_xml_get(event, "name"), *threshold = ppw_xml_get(event, "threshold");

    if (strcmp(event->name, EVENT) != 0)
        return ppw_xml_fail(problem, "<%s> is not <" EVENT ">", event->name);
    if (event->first)
        return ppw_xml_fail(problem, "<" EVENT "> must be empty");
    if (list->is_profile && list->count)
        return ppw_xml_fail(problem, "a profile takes one event");
    if (threshold && !(list->threshold = ppw_threshold_parse(threshold)))
        return ppw_xml_fail(problem, "the threshold '%s' is no whole number above 0", threshold);
    return ppw_event_list_add(list, name ? name : "", problem);
}

bool ppw_event_list_set_domain(struct ppw_event_list *list, const char *domain)
{
    static const char *const domains[] = { "user", "kernel", "all" };

    *list->domain = '\0';
    for (size_t i = 0; i < sizeof domains / sizeof *domains; i++)
        if (!strcasecmp(domain, domains[i]))
            snprintf(list->domain, sizeof list->domain, "%s", domains[i]);
    return *list->domain;
}

static bool take_root(struct ppw_event_list *list, const ppw_xml *root,
                      struct ppw_xml_problem *problem)
{
    const char *domain = ppw_xml_get(root, "domain"), *class = ppw_xml_get(root, "class");
    struct ppw_xml_problem cause;

    list->is_profile = !strcmp(root->name, PROFILING_ROOT);
    if (!list->is_profile && strcmp(root->name, COUNTING_ROOT) != 0)
        return ppw_xml_fail(problem,
                            "its root is <%s>, not <" COUNTING_ROOT "> or <" PROFILING_ROOT ">",
                            root->name);
    if (domain && !ppw_event_list_set_domain(list, domain))
        return ppw_xml_fail(problem, "the domain '%s' is not user, kernel or all", domain);
    for (const ppw_xml *event = root->first; event; event = event->next)
        if (!take_event(list, event, &cause))
            return ppw_xml_fail(problem, "line %u: %s", event->line, cause.text);
    if (class && !strcasecmp(class, "null")) {
        *list = (struct ppw_event_list){ 0 };
    } else if (list->is_profile && class &&
               (!strcasecmp(class, "itimer") || !strcasecmp(class, "profil"))) {
        list->count = 0;
        return ppw_event_list_add(list, PPW_TIMER_EVENT, problem);
    }
    return !list->is_profile || list->count || ppw_xml_fail(problem, "a profile needs an event");
}

static long read_piece(void *file, void *buffer, size_t size, struct ppw_xml_problem *problem)
{
    size_t got = fread(buffer, 1, size, file);

    if (!ferror(file))
        return (long)got;
    ppw_xml_fail(problem, "%s", strerror(errno));
    return -1;
}

bool ppw_event_list_read(struct ppw_event_list *list, const char *path,
                         struct ppw_xml_problem *problem)
{
    FILE *file = fopen(path, "re");

    *list = (struct ppw_event_list){ 0 };
    if (!file)
        return ppw_xml_fail(problem, "%s", strerror(errno));

    ppw_xml *root = ppw_xml_parse(read_piece, file, problem);
    bool is_read = root && take_root(list, root, problem);

    ppw_xml_free(root);
    fclose(file);
    return is_read;
}

char *ppw_event_list_format(const struct ppw_event_list *list)
{
    ppw_xml *root = ppw_xml_new(list->is_profile ? PROFILING_ROOT : COUNTING_ROOT);
    char threshold[24];

    snprintf(threshold, sizeof threshold, "%" PRIu64, list->threshold);
    ppw_xml_set(root, "class", list->count ? "PAPI" : "null");
    ppw_xml_set(root, "domain", *list->domain ? list->domain : NULL);
    for (uint32_t i = 0; i < list->count; i++) {
        ppw_xml *event = ppw_xml_add(root, EVENT);

        ppw_xml_set(event, "type", ppw_event_type(list->names[i]));
        ppw_xml_set(event, "name", list->names[i]);
        ppw_xml_set(event, "threshold", list->is_profile && list->threshold ? threshold : NULL);
    }

    const char *text = ppw_xml_format(root, PPW_XML_INDENT);
    char *copy = text ? strdup(text) : NULL;

    ppw_xml_free(root);
    return copy;
}
