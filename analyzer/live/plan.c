/* Turns settings into a plan, and checks them before there is an agent to ask. */
#include "analyzer/live/plan.h"

#include "analyzer/live/model.h"
#include "format/request/request.h"

#include <math.h>

#define SHORTEST_PERIOD_NS 1000000
#define fail(error, ...) ppw_live_fail(error, PPW_LIVE_ERROR_SETTINGS, __VA_ARGS__)

static bool is_given(const char *text)
{
    return text && *text;
}

static struct ppw_experiment *experiment_at(const ppw_monitor_settings *settings, unsigned nth)
{
    return settings->experiments->pdata[nth];
}

static uint32_t set_of(const ppw_monitor_settings *settings, unsigned experiment)
{
    return settings->experiments->len > 1 ? experiment + 1 : 0;
}

static void add_all(GPtrArray *to, const GPtrArray *from)
{
    g_ptr_array_extend(to, (GPtrArray *)from, NULL, NULL);
}

/* The names in one set, which the array only borrows. */
static GPtrArray *counters_of_set(const ppw_monitor_settings *settings, uint32_t set)
{
    GPtrArray *names = g_ptr_array_new();

    for (unsigned i = 0; i < settings->experiments->len; i++)
        if (set_of(settings, i) == set)
            add_all(names, experiment_at(settings, i)->counters);
    if (set == 0) {
        add_all(names, settings->counters);
        add_all(names, settings->virtual_counters);
    }
    return names;
}

static uint32_t last_set(const ppw_monitor_settings *settings)
{
    return set_of(settings, settings->experiments->len - 1);
}

GArray *ppw_settings_numbering(const ppw_monitor_settings *settings)
{
    GArray *numbering = g_array_new(false, false, sizeof(struct ppw_numbered));

    for (uint32_t set = 0; set <= last_set(settings); set++) {
        g_autoptr(GPtrArray) names = counters_of_set(settings, set);
        unsigned real = names->len - (set ? 0 : settings->virtual_counters->len);

        for (unsigned i = 0; i < names->len; i++) {
            struct ppw_numbered one = { names->pdata[i], i >= real, i < real ? i : i - real, set };

            g_array_append_val(numbering, one);
        }
    }
    return numbering;
}

static const char *first_counter(const ppw_monitor_settings *settings)
{
    const GPtrArray *names = settings->experiments->len && experiment_at(settings, 0)->counters->len
                                 ? experiment_at(settings, 0)->counters
                                 : settings->counters;

    return names->len ? names->pdata[0] : NULL;
}

/* NULL if it names no counter. */
static char *counters_request(const ppw_monitor_settings *settings)
{
    g_autoptr(GPtrArray) options = g_ptr_array_new_with_free_func(g_free);

    for (uint32_t set = 0; set <= last_set(settings); set++) {
        g_autoptr(GPtrArray) names = counters_of_set(settings, set);

        if (!names->len)
            continue;
        g_ptr_array_add(names, NULL);

        g_autofree char *list = g_strjoinv(",", (char **)names->pdata);

        g_ptr_array_add(options, g_strconcat(set ? "set=" : "events=", list, NULL));
    }
    if (!options->len)
        return NULL;
    if (is_given(settings->domain))
        g_ptr_array_add(options, g_strconcat("domain=", settings->domain, NULL));
    if (settings->every && first_counter(settings))
        g_ptr_array_add(options, g_strdup_printf("every=%s:%" G_GINT64_FORMAT,
                                                 first_counter(settings), settings->every));
    return ppw_request_text(&(struct ppw_request){ .name = "counters", .options = options });
}

char **ppw_settings_requests(const ppw_monitor_settings *settings)
{
    g_autoptr(GStrvBuilder) requests = g_strv_builder_new();
    g_autofree char *counters = counters_request(settings);

    if (counters)
        g_strv_builder_add(requests, counters);
    for (unsigned i = 0; i < settings->probes->len; i++)
        g_strv_builder_add(requests, settings->probes->pdata[i]);
    return g_strv_builder_end(requests);
}

int64_t ppw_settings_budget_ppm(const ppw_monitor_settings *settings)
{
    return (int64_t)ceil(settings->cpu_budget * 1e6 - 1e-3);
}

/* Ends with NULL, and borrows the texts. */
static GPtrArray *as_list(const GPtrArray *texts, const char *last)
{
    GPtrArray *list = g_ptr_array_new();

    add_all(list, texts);
    if (last)
        g_ptr_array_add(list, (char *)last);
    g_ptr_array_add(list, NULL);
    return list;
}

/* The lists of metrics, in the order in which formulas may use each other: the experiments' first.
 */
static GArray *metrics_at(const ppw_monitor_settings *settings, unsigned nth)
{
    return nth < settings->experiments->len ? experiment_at(settings, nth)->metrics
                                            : settings->metrics;
}

static bool is_named_before(const ppw_monitor_settings *settings, unsigned list, const char *name)
{
    while (list-- > 0)
        for (unsigned i = 0; i < metrics_at(settings, list)->len; i++)
            if (g_str_equal(g_array_index(metrics_at(settings, list), struct ppw_metric, i).name,
                            name))
                return true;
    return false;
}

static uint32_t set_of_list(const ppw_monitor_settings *settings, unsigned list)
{
    return list < settings->experiments->len ? set_of(settings, list) : 0;
}

static char *column_name(const ppw_monitor_settings *settings, unsigned list, const char *name)
{
    uint32_t set = set_of_list(settings, list);

    return set && is_named_before(settings, list, name) ? g_strdup_printf("%s_set%u", name, set)
                                                        : g_strdup(name);
}

GArray *ppw_settings_all_metrics(const ppw_monitor_settings *settings)
{
    g_autoptr(GArray) numbering = ppw_settings_numbering(settings);
    GArray *all = ppw_metric_list_new();

    for (unsigned list = 0; list <= settings->experiments->len; list++)
        for (unsigned i = 0; i < metrics_at(settings, list)->len; i++) {
            const struct ppw_metric *metric =
                &g_array_index(metrics_at(settings, list), struct ppw_metric, i);
            g_autofree char *name = column_name(settings, list, metric->name);

            ppw_metric_list_add(all, name, metric->formula, true);
            g_array_index(all, struct ppw_metric, all->len - 1).numbered =
                ppw_numbering_names(numbering, set_of_list(settings, list));
        }
    return all;
}

/* As the run keeps them: where there are several experiments, each pmcN names its own. */
static char **kept_metrics(const ppw_monitor_settings *settings)
{
    g_autoptr(GStrvBuilder) texts = g_strv_builder_new();
    g_autoptr(GRegex) number = g_regex_new("(?<![\\w.])pmc\\d+\\b", G_REGEX_RAW, 0, NULL);

    for (unsigned list = 0; list <= settings->experiments->len; list++)
        for (unsigned i = 0; i < metrics_at(settings, list)->len; i++) {
            const struct ppw_metric *metric =
                &g_array_index(metrics_at(settings, list), struct ppw_metric, i);
            g_autofree char *name = column_name(settings, list, metric->name);
            g_autofree char *in_set = g_strdup_printf("set%u.\\0", set_of_list(settings, list));
            g_autofree char *formula = g_regex_replace(
                number, metric->formula, -1, 0, last_set(settings) ? in_set : "\\0", 0, NULL);
            g_autofree char *text = g_strconcat(name, "=", formula, NULL);

            g_strv_builder_add(texts, text);
        }
    return g_strv_builder_end(texts);
}

static char **kept_numbers(const ppw_monitor_settings *settings)
{
    g_autoptr(GArray) numbering = ppw_settings_numbering(settings);
    g_autoptr(GStrvBuilder) texts = g_strv_builder_new();

    for (unsigned i = 0; i < numbering->len; i++) {
        g_autofree char *text =
            ppw_numbered_text(&g_array_index(numbering, struct ppw_numbered, i));

        g_strv_builder_add(texts, text);
    }
    return g_strv_builder_end(texts);
}

ppw_message *ppw_settings_plan(const ppw_monitor_settings *settings, const char *command,
                               GError **error)
{
    static const enum ppw_storage storages[] = { [PPW_KEEP_ON_DISK] = PPW_STORAGE_DISK,
                                                 [PPW_KEEP_IN_RING] = PPW_STORAGE_RING,
                                                 [PPW_KEEP_NOWHERE] = PPW_STORAGE_CONNECTION };
    g_auto(GStrv) words = command ? ppw_split_command(command, error) : NULL;
    g_auto(GStrv) requests = ppw_settings_requests(settings);
    g_autoptr(GPtrArray) triggers = as_list(settings->triggers, NULL);
    g_autoptr(GPtrArray) options =
        as_list(settings->recorder_options, settings->trace ? "--trace" : NULL);
    g_auto(GStrv) metrics = kept_metrics(settings);
    g_auto(GStrv) numbers = kept_numbers(settings);
    bool attaches = settings->target == PPW_WATCH_PID;

    if (command && !words)
        return NULL;

    ppw_message *plan = ppw_message_copy(&(ppw_message){
        PPW_MESSAGE_START,
        .plan = { .target = attaches                            ? PPW_WATCHED_PROCESS
                            : settings->system_wide || !command ? PPW_WATCHED_SYSTEM
                                                                : PPW_WATCHED_COMMAND,
                  .command = (const char *const *)words,
                  .pid = attaches ? settings->pid : 0,
                  .folder = settings->directory,
                  .cpus = settings->cpus,
                  .interval_ns = settings->period_ns,
                  .probes = (const char *const *)requests,
                  .triggers = (const char *const *)triggers->pdata,
                  .storage = storages[settings->keeping],
                  .buffer_bytes = settings->buffer_bytes,
                  .budget_cpu_ppm = ppw_settings_budget_ppm(settings),
                  .budget_memory_bytes = settings->memory_budget,
                  .duration_ns = settings->duration_ns,
                  .recorder_options = (const char *const *)options->pdata,
                  .metrics = (const char *const *)metrics,
                  .counter_numbers = (const char *const *)numbers } });

    if (!plan)
        fail(error, "the command and the settings are too long to send");
    return plan;
}

/* Defines the chosen counters as the agent will. False if there will be others, of unknown names.
 */
static bool foresee_counters(const ppw_monitor_settings *settings, ppw_readings *readings)
{
    g_autoptr(GArray) numbering = ppw_settings_numbering(settings);

    for (uint32_t id = 0; id < numbering->len; id++)
        ppw_readings_define_counter(
            readings,
            &(struct ppw_entry_counter){ id, g_array_index(numbering, struct ppw_numbered, id).name,
                                         "count", "", .problem = "" },
            NULL);
    return numbering->len > 0 && !settings->probes->len;
}

bool ppw_settings_check_metrics(ppw_monitor_settings *settings)
{
    g_autoptr(ppw_readings) readings = ppw_readings_new(ppw_settings_all_metrics(settings));
    bool knows_names = foresee_counters(settings, readings), is_right = true;
    g_auto(ppw_live_table) tried = ppw_live_table_of(readings, NULL, false);
    struct ppw_metric *outcome = (struct ppw_metric *)tried.outcomes->data;

    for (unsigned list = 0; list <= settings->experiments->len; list++)
        for (unsigned i = 0; i < metrics_at(settings, list)->len; i++, outcome++) {
            struct ppw_metric *metric =
                &g_array_index(metrics_at(settings, list), struct ppw_metric, i);

            g_clear_error(&metric->error);
            if (knows_names || !ppw_metric_lacks_name(outcome))
                metric->error = g_steal_pointer(&outcome->error);
            metric->column = metric->error ? outcome->column : 0;
            metric->applies = !metric->error;
            is_right &= metric->applies;
        }
    return is_right;
}

bool ppw_settings_check_formulas(const ppw_monitor_settings *settings, GError **error)
{
    g_autoptr(ppw_monitor_settings) copy = ppw_settings_copy(settings);
    unsigned count = 0;

    ppw_settings_check_metrics(copy);
    for (unsigned list = 0; list <= copy->experiments->len; list++)
        for (unsigned i = 0; i < metrics_at(copy, list)->len; i++, count++) {
            const struct ppw_metric *metric =
                &g_array_index(metrics_at(copy, list), struct ppw_metric, i);

            if (metric->error)
                return fail(error, "the metric %.*s: %s", PPW_METRIC_MAX_NAME, metric->name,
                            metric->error->message);
        }
    return count || !settings->log_metrics || fail(error, "a log of metrics needs a metric");
}

static bool check_target(const ppw_monitor_settings *settings, GError **error)
{
    g_autoptr(GPtrArray) batch = NULL;
    g_auto(GStrv) words = NULL;

    switch (settings->target) {
    case PPW_WATCH_COMMAND:
        words = ppw_split_command(settings->command ? settings->command : "", error);
        return words != NULL;
    case PPW_WATCH_PID:
        if (settings->system_wide)
            return fail(error, "a process is monitored by thread, not system-wide");
        return (settings->pid > 0 && settings->pid <= INT32_MAX) ||
               fail(error, "a PID is a number from 1 up");
    case PPW_WATCH_BATCH:
        if (!is_given(settings->batch))
            return fail(error, "no file of commands is chosen");
        batch = ppw_read_batch(settings->batch, error);
        return batch != NULL;
    case PPW_WATCH_MACHINE:
        return true;
    }
    g_assert_not_reached();
}

bool ppw_settings_check(const ppw_monitor_settings *settings, GError **error)
{
    g_auto(GStrv) requests = ppw_settings_requests(settings);

    for (unsigned i = 0; settings->experiments->len > 1 && i < settings->experiments->len; i++)
        if (!experiment_at(settings, i)->counters->len)
            return fail(error, "experiment %u has no counter", i + 1);
    for (char **text = requests; *text; text++) {
        g_autoptr(GError) cause = NULL;

        ppw_request_free(ppw_request_parse(*text, &cause));
        if (cause)
            return fail(error, "the probe '%.80s': %s", *text, cause->message);
    }
    if (settings->period_ns < SHORTEST_PERIOD_NS)
        return fail(error, "the period is 0.001 seconds at least");
    if (settings->every && !first_counter(settings))
        return fail(error, "reading every N events needs a counter for the events");
    return ppw_address_check(&settings->machine, error) &&
           ppw_settings_check_formulas(settings, error) && check_target(settings, error);
}
