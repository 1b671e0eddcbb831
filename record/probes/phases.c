#include "record/probes/phases.h"

#include "record/probes/brackets.h"
#include "record/probes/operation.h"
#include "record/runtime/pause.h"

#include <string.h>

#define MAX_NAME_BYTES 1024
#define MAX_USER_EVENTS 65536

struct user_event {
    const char *name, *format;
};

static struct user_event *user_events; /* event N is at N - 1 */
static uint32_t user_event_count;

void ppw_user_phase_begin(const char *name, size_t length, const uintptr_t *slot)
{
    struct ppw_bracket phase = ppw_bracket_named(name, length, PPW_REGION_PHASE, slot);

    ppw_bracket_open(&phase);
}

void ppw_user_phase_end(const char *name, size_t length, const uintptr_t *slot)
{
    struct ppw_bracket phase = ppw_bracket_named(name, length, PPW_REGION_PHASE, slot);

    if (!ppw_bracket_close(&phase, ppw_ticks()))
        ppw_trouble(PPW_TROUBLE_PHASE);
}

void ppw_user_mark(const char *name, size_t length, const char *text, const uintptr_t *slot)
{
    struct ppw_bracket mark = ppw_bracket_named(name, length, PPW_REGION_MARK, slot);

    ppw_bracket_mark(&mark, text);
}

int ppw_user_control(int on, const uintptr_t *slot)
{
    ppw_operation_begin(NULL, slot);
    ppw_operation_end(slot);
    return ppw_pause_control(on, (uintptr_t)slot + 1);
}

static const char *keep_text(const char *text)
{
    size_t length = text ? strnlen(text, MAX_NAME_BYTES) : 0;
    char *copy = text ? ppw_memory_keep(length + 1) : NULL;

    return copy ? memcpy(copy, text, length) : NULL;
}

static bool is_same_text(const char *kept, const char *text)
{
    return kept && text ? strncmp(kept, text, MAX_NAME_BYTES) == 0 : kept == text;
}

/* An event that is created again, as by each thread, keeps its number. */
unsigned ppw_user_create_event(const char *name, const char *format)
{
    uint64_t mask = ppw_signals_block();
    unsigned event = 0;

    ppw_mutex_lock(&ppw_process.lock);
    if (!user_events)
        user_events = ppw_memory_map(MAX_USER_EVENTS * sizeof *user_events);
    for (uint32_t i = 0; user_events && i < user_event_count && !event; i++)
        if (is_same_text(user_events[i].name, name) && is_same_text(user_events[i].format, format))
            event = i + 1;
    if (!event && user_events && user_event_count < MAX_USER_EVENTS) {
        user_events[user_event_count] = (struct user_event){ keep_text(name), keep_text(format) };
        event = __atomic_add_fetch(&user_event_count, 1, __ATOMIC_RELEASE);
    }
    ppw_mutex_unlock(&ppw_process.lock);
    ppw_signals_restore(mask);
    return event;
}

const char *ppw_user_event_name(unsigned event, const char **format)
{
    if (event - 1 >= __atomic_load_n(&user_event_count, __ATOMIC_ACQUIRE))
        return NULL;
    *format = user_events[event - 1].format;
    return user_events[event - 1].name;
}
