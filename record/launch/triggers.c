#include "record/launch/triggers.h"

#include "format/wire/monitored.h"
#include "format/wire/settings.h"
#include "record/launch/report.h"

#include <inttypes.h>

#define MANY 1e18

/* A C++ name may hold these signs too, but does not end in a number after one. */
#define CONDITION "^(.*?)\\s*([<>@])\\s*([0-9]+\\.?[0-9]*|\\.[0-9]+)\\s*([kmgt]i?b?|[num]?s)?$"

/* Sizes go by 1,024 and times give nanoseconds, as counters have them. */
static double factor_of(const char *unit)
{
    static const char sizes[] = "kmgt";
    char first = g_ascii_tolower(*unit);

    if (!first)
        return 1;
    if (strpbrk(unit, "sS"))
        return first == 'n' ? 1 : first == 'u' ? 1e3 : first == 'm' ? 1e6 : 1e9;
    return (double)(UINT64_C(1) << 10 * (strchr(sizes, first) - sizes + 1));
}

/* Returns the trigger's line but for its first character, or NULL. */
static char *translate(const char *text)
{
    g_autoptr(GRegex) condition = g_regex_new(CONDITION, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    if (!*text || strchr(text, '\n'))
        return NULL;
    if (!g_regex_match(condition, text, 0, &match)) /* no function's name has a lone sign */
        return strchr(text, '@') ||
                       (!strstr(text, "operator") && !strchr(text, '<') != !strchr(text, '>'))
                   ? NULL
                   : g_strdup_printf("%c0 %s", PPW_TRIGGER_CALL, text);

    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    const char *name = parts[1], *unit = parts[4] ? parts[4] : "";
    enum ppw_trigger_kind kind = (unsigned char)parts[2][0];
    double number = g_ascii_strtod(parts[3], NULL) * factor_of(unit);

    if (g_str_equal(name, "time") && kind != PPW_TRIGGER_CALL) {
        if (kind != PPW_TRIGGER_ABOVE || (*unit && !strpbrk(unit, "sS")))
            return NULL;
        kind = PPW_TRIGGER_TIME;
        number *= *unit ? 1e-6 : 1e3;
    }
    if (!*name || number > MANY ||
        (kind == PPW_TRIGGER_CALL && (*unit || strchr(parts[3], '.') || number < 1)))
        return NULL;
    return g_strdup_printf("%c%" PRIu64 " %s", kind, (uint64_t)(number + 0.5), name);
}

bool ppw_triggers_add(char ***settings, bool starts, const char *text, GError **error)
{
    const char *earlier = g_environ_getenv(*settings, PPW_ENV_TRIGGERS);
    struct ppw_trigger parsed[PPW_MAX_TRIGGERS];
    g_autofree char *stripped = g_strstrip(g_strdup(text)), *line = translate(stripped);

    if (!line)
        return ppw_refuse(error,
                          "--trace-%s takes FUNCTION, FUNCTION@N, COUNTER>N, COUNTER<N or "
                          "time>SECONDS, not '%s'",
                          starts ? "start" : "stop", text);
    if (ppw_triggers_parse(earlier, parsed) == PPW_MAX_TRIGGERS)
        return ppw_refuse(error, "give at most %d triggers", PPW_MAX_TRIGGERS);

    g_autofree char *all =
        g_strconcat(earlier ? earlier : "", earlier ? "\n" : "", starts ? "+" : "-", line, NULL);

    *settings = g_environ_setenv(*settings, PPW_ENV_TRIGGERS, all, TRUE);
    if (starts)
        *settings = g_environ_setenv(*settings, PPW_ENV_TRACE_OFF, "1", TRUE);
    return true;
}

void ppw_timers_start(struct ppw_timers *timers, char **environment)
{
    unsigned count =
        ppw_triggers_parse(g_environ_getenv(environment, PPW_ENV_TRIGGERS), timers->all);

    timers->count = 0;
    timers->launched_us = g_get_monotonic_time();
    for (unsigned i = 0; i < count; i++)
        if (timers->all[i].kind == PPW_TRIGGER_TIME)
            timers->all[timers->count++] = timers->all[i];
}

int ppw_timers_fire(struct ppw_timers *timers, const char *spool_folder, int longest_ms)
{
    while (timers->count) {
        uint64_t age_ms = (uint64_t)(g_get_monotonic_time() - timers->launched_us) / 1000;
        struct ppw_trigger *next = timers->all;

        for (unsigned i = 1; i < timers->count; i++)
            next = timers->all[i].number < next->number ? &timers->all[i] : next;
        if (next->number > age_ms)
            return (int)MIN(next->number - age_ms, (uint64_t)longest_ms);
        ppw_steer_tracing(spool_folder, next->starts);
        *next = timers->all[--timers->count];
    }
    return longest_ms;
}
