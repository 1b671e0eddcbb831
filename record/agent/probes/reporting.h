/* Shorthand for the built-in probes whose counters are a fixed list. */
#pragma once

#include "record/agent/probes/include/ppw_probe.h"

#include <glib.h>

/* Returns the number of the first. */
static inline int32_t ppw_add_counters(struct ppw_probe_host *host,
                                       const struct ppw_probe_counter *counters, unsigned count)
{
    int32_t first = host->add_counter(host, counters);

    for (unsigned i = 1; i < count; i++)
        host->add_counter(host, &counters[i]);
    return first;
}

/* Reports values of the counters from `first` on. */
static inline void ppw_report_row(struct ppw_probe_host *host, int32_t stream, int32_t first,
                                  const uint64_t *numbers, uint32_t count)
{
    struct ppw_probe_value values[PPW_PROBE_MAX_COUNTERS];

    for (uint32_t i = 0; i < count; i++)
        values[i] = (struct ppw_probe_value){ .counter = first + (int32_t)i, .value = numbers[i] };
    host->report(host,
                 &(struct ppw_probe_reading){ .stream = stream, .count = count, .values = values });
}

static inline int32_t ppw_open_host_stream(struct ppw_probe_host *host)
{
    return host->open_stream(host, &(struct ppw_probe_stream){ .owner = PPW_PROBE_HOST });
}

/* All the values of an option, with commas between. */
static inline char *ppw_option_list(struct ppw_probe_host *host, const char *name)
{
    GString *list = g_string_new(NULL);
    const char *value;

    for (uint32_t i = 0; (value = host->option(host, name, i)); i++)
        g_string_append_printf(list, "%s%s", i ? "," : "", value);
    return g_string_free(list, false);
}
