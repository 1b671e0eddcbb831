/* Parses triggers, and tells when a threshold is passed. */
#include "record/agent/triggers.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *name;
    enum ppw_switch what;
    bool turns_on;
} actions[] = {
    { "start", PPW_SWITCH_TRACING, true },
    { "stop", PPW_SWITCH_TRACING, false },
    { "start-readings", PPW_SWITCH_READINGS, true },
    { "stop-readings", PPW_SWITCH_READINGS, false },
};

static const struct {
    const char *suffix;
    double factor;
} units[] = {
    { "", 1 },       { "%", 1 },  { "K", 0x1p10 }, { "M", 0x1p20 }, { "G", 0x1p30 },
    { "T", 0x1p40 }, { "ns", 1 }, { "us", 1e3 },   { "ms", 1e6 },   { "s", 1e9 },
};

/* `bare_factor` is for a number without a suffix. */
static bool parse_value(const char *text, double bare_factor, double *value)
{
    char *suffix;
    double number = g_ascii_strtod(text, &suffix);

    if (suffix == text || !isfinite(number))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (g_ascii_strcasecmp(suffix + strspn(suffix, " "), units[i].suffix) == 0) {
            *value = number * (*suffix ? units[i].factor : bare_factor);
            return true;
        }
    return false;
}

/* A function's name may hold < and > too, as in f<2> or operator>, but no number follows the last.
 */
static const char *parse_condition(struct ppw_trigger *trigger, const char *condition)
{
    const char *sign = NULL;

    for (const char *at = condition; (at = strpbrk(at, "<>")); at++)
        sign = at;

    const char *value = sign ? sign + 1 + strspn(sign + 1, " ") : "";
    trigger->is_threshold = *value && strchr("0123456789.+-=", *value);
    trigger->is_above = sign && *sign == '>';
    trigger->name = g_strstrip(g_strndup(
        condition, trigger->is_threshold ? (size_t)(sign - condition) : strlen(condition)));
    if (!*trigger->name)
        return "it names no function or counter";
    trigger->is_of_time = trigger->is_threshold && g_ascii_strcasecmp(trigger->name, "time") == 0;
    if (trigger->is_threshold &&
        !parse_value(value, trigger->is_of_time ? 1e9 : 1, &trigger->threshold))
        return "after > or < comes a number, perhaps with K, M, G, T, ns, us, ms, s or %";
    if (!trigger->is_threshold && trigger->what == PPW_SWITCH_READINGS)
        return "readings start and stop by a threshold, such as memory>2G";
    return NULL;
}

static const char *parse(struct ppw_trigger *trigger)
{
    const char *colon = strchr(trigger->text, ':');
    g_autofree char *action = g_strstrip(g_strndup(trigger->text, strcspn(trigger->text, ":")));

    for (size_t i = 0; colon && i < G_N_ELEMENTS(actions); i++)
        if (g_ascii_strcasecmp(action, actions[i].name) == 0) {
            trigger->what = actions[i].what;
            trigger->turns_on = actions[i].turns_on;
            return parse_condition(trigger, colon + 1);
        }
    return "it must begin with start:, stop:, start-readings: or stop-readings:";
}

static void clear(void *trigger)
{
    g_free(((struct ppw_trigger *)trigger)->text);
    g_free(((struct ppw_trigger *)trigger)->name);
    g_hash_table_unref(((struct ppw_trigger *)trigger)->latest);
}

GArray *ppw_triggers_parse(const char *const *texts, GError **error)
{
    g_autoptr(GArray) triggers = g_array_new(FALSE, FALSE, sizeof(struct ppw_trigger));

    g_array_set_clear_func(triggers, clear);
    for (; *texts; texts++) {
        struct ppw_trigger trigger = { .text = g_strstrip(g_strdup(*texts)),
                                       .latest = g_hash_table_new_full(NULL, NULL, NULL, g_free) };
        const char *fault = triggers->len < PPW_MAX_TRIGGERS
                                ? parse(&trigger)
                                : "a recording takes at most " G_STRINGIFY(PPW_MAX_TRIGGERS);

        g_array_append_val(triggers, trigger);
        if (fault) {
            ppw_protocol_fail(error, PPW_PROTOCOL_ERROR_INVALID, "trigger '%s': %s", *texts, fault);
            return NULL;
        }
    }
    return g_steal_pointer(&triggers);
}

static bool has(const GArray *triggers, enum ppw_switch what, bool turns_on)
{
    for (guint i = 0; i < triggers->len; i++) {
        const struct ppw_trigger *trigger = &g_array_index(triggers, struct ppw_trigger, i);

        if (trigger->what == what && trigger->turns_on == turns_on)
            return true;
    }
    return false;
}

bool ppw_triggers_steer(const GArray *triggers, enum ppw_switch what)
{
    return has(triggers, what, true) || has(triggers, what, false);
}

bool ppw_triggers_begin_off(const GArray *triggers, enum ppw_switch what)
{
    return has(triggers, what, true);
}

struct sighting {
    int64_t value;
    uint64_t round;
};

void ppw_trigger_observe(struct ppw_trigger *trigger, uint32_t stream, int64_t value)
{
    struct sighting *latest = g_hash_table_lookup(trigger->latest, GUINT_TO_POINTER(stream));

    if (!latest) {
        latest = g_new0(struct sighting, 1);
        g_hash_table_insert(trigger->latest, GUINT_TO_POINTER(stream), latest);
    }
    trigger->oldest_round = MAX(trigger->oldest_round, latest->round);
    *latest = (struct sighting){ value, trigger->round };
    trigger->highest = trigger->is_read ? MAX(trigger->highest, value) : value;
    trigger->is_read = true;
}

static gboolean weigh_or_drop(G_GNUC_UNUSED void *stream, void *value, void *data)
{
    const struct sighting *latest = value;
    struct ppw_trigger *trigger = data;

    if (latest->round < trigger->oldest_round)
        return TRUE;
    trigger->highest = MAX(trigger->highest, latest->value);
    return FALSE;
}

bool ppw_trigger_fires(struct ppw_trigger *trigger)
{
    const bool held = trigger->held;

    if (!trigger->is_read)
        return false;
    g_hash_table_foreach_remove(trigger->latest, weigh_or_drop, trigger);
    trigger->round++;
    trigger->held = trigger->is_above ? (double)trigger->highest > trigger->threshold
                                      : (double)trigger->highest < trigger->threshold;
    trigger->is_read = false;
    return trigger->held && !held;
}
