/* Reads what ppwrun put in the environment. */
#include "format/wire/settings.h"
#include "record/module/environment.h"
#include "record/runtime/process.h"

#include <string.h>
#include <unistd.h>

#define DEFAULT_TRACE_BUFFER (256u << 10)
#define MIN_COLUMN_BYTES (4u << 10)
#define MAX_COLUMN_BYTES (2u << 20)
#define DEFAULT_THROTTLE_COUNT 10000
#define DEFAULT_THROTTLE_NS 5000
#define DEFAULT_CROWDED_THROTTLE_NS 100000
#define DEFAULT_SAMPLE_HZ 997 /* prime, so as not to beat with a program's own rhythm */
#define MAX_SAMPLE_HZ 20000

static uint64_t number(const char *name, uint64_t otherwise)
{
    const char *text = ppw_environment_value(environ, name);

    return text ? ppw_text_number(&text, 10) : otherwise;
}

/* A program may overwrite its environment, as servers do to set their title. */
static const char *kept_text(const char *name)
{
    const char *text = ppw_environment_value(environ, name);
    char *copy = text ? ppw_memory_keep(strlen(text) + 1) : NULL;

    return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

void ppw_settings_read(struct ppw_settings *settings)
{
    uint64_t buffer = number(PPW_ENV_TRACE_BUFFER, DEFAULT_TRACE_BUFFER);
    uint64_t hz = number(PPW_ENV_SAMPLE_HZ, DEFAULT_SAMPLE_HZ);
    const char *clock = ppw_environment_value(environ, PPW_ENV_SAMPLE_CLOCK);
    const char *counters = ppw_environment_value(environ, PPW_ENV_COUNTERS);

    settings->spool_folder = kept_text(PPW_ENV_SPOOL);
    settings->selection = kept_text(PPW_ENV_SELECTION);
    settings->trace = number(PPW_ENV_TRACE, 0);
    settings->trace_off = number(PPW_ENV_TRACE_OFF, 0);
    settings->triggers = settings->trace ? kept_text(PPW_ENV_TRIGGERS) : NULL;
    settings->column_bytes = MIN_COLUMN_BYTES;
    while (settings->column_bytes < MAX_COLUMN_BYTES && settings->column_bytes * 4 <= buffer)
        settings->column_bytes *= 2;
    settings->trace_budget = number(PPW_ENV_TRACE_BUDGET, UINT64_MAX);
    settings->ring_ns = number(PPW_ENV_TRACE_RING, 0) * 1000000;
    settings->throttle_count = number(PPW_ENV_NO_THROTTLING, 0)
                                   ? 0
                                   : number(PPW_ENV_THROTTLE_COUNT, DEFAULT_THROTTLE_COUNT);
    settings->throttle_ns = number(PPW_ENV_THROTTLE_NS, DEFAULT_THROTTLE_NS);
    settings->crowded_throttle_ns = number(PPW_ENV_THROTTLE_NS, DEFAULT_CROWDED_THROTTLE_NS);
    settings->sample_period_ns = hz ? 1000000000 / (hz < MAX_SAMPLE_HZ ? hz : MAX_SAMPLE_HZ) : 0;
    settings->sample_by_timer = clock && strcmp(clock, "timer") == 0;
    settings->use_system_clock = number(PPW_ENV_SYSTEM_CLOCK, 0);
    settings->has_counters = counters && *counters;
    settings->interval_ns = number(PPW_ENV_INTERVAL, 0) * 1000000;
    ppw_process.pause.is_paused = number(PPW_ENV_START_PAUSED, 0);
}

void ppw_settings_read_rank(struct ppw_spool_head *head)
{
    const struct ppw_starter *starter = ppw_environment_starter(environ);

    head->rank = starter ? (int32_t)number(starter->rank, 0) : -1;
    head->world_size = starter ? (uint32_t)number(starter->size, 0) : 0;
}
