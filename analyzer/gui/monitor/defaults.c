/* The usual counters, as far as a machine has them. */
#include "analyzer/gui/monitor/defaults.h"

#define USUAL_PERIOD_NS 100000000
#define USUAL_METRIC "cpu_percent"
#define USUAL_FORMULA "100 * task-clock / interval_ns"

static const char *const usual_counters[] = { "task-clock", "page-faults", "instructions", "cycles",
                                              NULL };
static const char *const usual_virtual_counters[] = { "memory", NULL };
static const char *const machine_probes[] = { "load", "memory", "network", "disk", NULL };

ppw_monitor_settings *ppw_defaults_new(void)
{
    ppw_monitor_settings *settings = ppw_settings_new();

    settings->period_ns = USUAL_PERIOD_NS;
    return settings;
}

static void add_offered(GPtrArray *chosen, const char *const *wanted, const GArray *offers)
{
    for (; *wanted; wanted++)
        for (unsigned i = 0; i < offers->len; i++) {
            const struct ppw_offer *offer = &g_array_index(offers, struct ppw_offer, i);

            if (g_str_equal(offer->name, *wanted) && !offer->problem) {
                g_ptr_array_add(chosen, g_strdup(*wanted));
                break;
            }
        }
}

void ppw_defaults_complete(ppw_monitor_settings *settings,
                           const struct ppw_description *description)
{
    if (settings->experiments->len)
        return;

    struct ppw_experiment *experiment = ppw_settings_add_experiment(settings);

    if (settings->counters->len || settings->virtual_counters->len || settings->probes->len)
        return;
    add_offered(experiment->counters, usual_counters, description->counters);
    add_offered(settings->virtual_counters, usual_virtual_counters, description->counters);
    if (g_ptr_array_find_with_equal_func(experiment->counters, "task-clock", g_str_equal, NULL))
        ppw_metric_list_add(experiment->metrics, USUAL_METRIC, USUAL_FORMULA, false);
}

static bool are_among(const GPtrArray *names, const char *const *usual)
{
    for (unsigned i = 0; i < names->len; i++)
        if (!g_strv_contains(usual, names->pdata[i]))
            return false;
    return true;
}

static bool is_first_choice(const ppw_monitor_settings *settings)
{
    const struct ppw_experiment *only =
        settings->experiments->len == 1 ? settings->experiments->pdata[0] : NULL;

    return only && only->metrics->len == 1 && !settings->metrics->len &&
           g_str_equal(g_array_index(only->metrics, struct ppw_metric, 0).formula, USUAL_FORMULA) &&
           are_among(only->counters, usual_counters) && !settings->counters->len &&
           are_among(settings->virtual_counters, usual_virtual_counters) &&
           !settings->probes->len && !settings->log_metrics && !settings->every;
}

ppw_monitor_settings *ppw_defaults_finish(const ppw_monitor_settings *draft,
                                          const struct ppw_description *description)
{
    ppw_monitor_settings *settings = ppw_settings_copy(draft);

    for (unsigned i = settings->experiments->len; i--;) {
        const struct ppw_experiment *experiment = settings->experiments->pdata[i];

        if (!experiment->counters->len && !experiment->metrics->len)
            g_ptr_array_remove_index(settings->experiments, i);
    }
    /* An idle CPU's clock runs too, and counting by CPU takes a privilege that few users have. */
    if (description && (settings->system_wide || settings->target == PPW_WATCH_MACHINE) &&
        is_first_choice(settings)) {
        g_ptr_array_set_size(settings->experiments, 0);
        g_ptr_array_set_size(settings->virtual_counters, 0);
        add_offered(settings->probes, machine_probes, description->probes);
    }
    return settings;
}
