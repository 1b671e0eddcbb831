#include "record/probes/phases.h"

#include "record/probes/operation.h"
#include "record/runtime/events.h"
#include "record/runtime/pause.h"
#include "record/runtime/stack.h"
#include "record/runtime/tree.h"

#include <string.h>

#define MAX_NAME_BYTES 1024
#define MAX_USER_EVENTS 65536

struct user_event {
    const char *name, *format;
};

static struct user_event *user_events; /* event N is at N - 1 */
static uint32_t user_event_count;

static struct ppw_label label_of(const char *name, size_t length, enum ppw_region_kind kind)
{
    return (struct ppw_label){ .name = name,
                               .length = length < MAX_NAME_BYTES ? length : MAX_NAME_BYTES,
                               .kind = kind };
}

/* No address has the top bit. */
static uintptr_t key_of(const struct ppw_label *label)
{
    return (ppw_text_hash(label->name, label->length) + label->kind) | UINT64_C(1) << 63;
}

/* A function that ends in a call of the API has now returned. */
static void finish(struct ppw_lane *lane, const uintptr_t *slot)
{
    uint32_t depth = ppw_stack_settle_on(lane, (uintptr_t)slot, lane->thread.last_ticks);

    if (depth)
        ppw_stack_return(lane, depth, lane->thread.last_ticks);
    ppw_lane_close(lane);
}

void ppw_user_phase_begin(const char *name, size_t length, const uintptr_t *slot)
{
    struct ppw_lane *lane = ppw_operation_open(slot);
    struct ppw_label label = label_of(name, length, PPW_REGION_PHASE);

    if (!lane)
        return;

    struct ppw_call call = ppw_operation_call(lane, key_of(&label), &label, slot);

    call.flags = PPW_FRAME_PHASE;
    ppw_stack_enter(lane, &call, ppw_ticks());
    finish(lane, slot);
}

/* A phase that ends during a pause must not come back with the other frames. */
static void end_while_paused(uintptr_t key)
{
    struct ppw_lane *lane = ppw_lane_peek();

    for (uint32_t i = lane && lane->is_paused ? lane->parked_by_pause : 0; i-- > 0;)
        if (lane->parked[i].key == key) {
            lane->parked[i].key = 0;
            return;
        }
}

void ppw_user_phase_end(const char *name, size_t length, const uintptr_t *slot)
{
    struct ppw_lane *lane = ppw_operation_open(slot);
    struct ppw_label label = label_of(name, length, PPW_REGION_PHASE);
    uintptr_t key = key_of(&label);

    if (!lane) {
        end_while_paused(key);
        return;
    }

    uint32_t depth = lane->thread.depth;

    while (depth && lane->nodes[lane->frames[depth].node].key != key)
        depth--;
    if (depth)
        ppw_stack_remove(lane, depth, PPW_EVENT_LEAVE, false, ppw_ticks());
    else if (!lane->pause_seen_ticks) /* else it may have begun during a pause */
        ppw_trouble(PPW_TROUBLE_PHASE);
    finish(lane, slot);
}

void ppw_user_mark(const char *name, size_t length, const char *text, const uintptr_t *slot)
{
    struct ppw_lane *lane = ppw_operation_open(slot);
    struct ppw_label label = label_of(name, length, PPW_REGION_MARK);

    if (!lane)
        return;

    struct ppw_call call = ppw_operation_call(lane, key_of(&label), &label, slot);
    uint64_t now = ppw_ticks();
    uint32_t id = ppw_tree_node(lane, &call, now);

    if (id) {
        uint64_t site = lane->nodes[id].site;

        lane->nodes[id].calls++;
        lane->nodes[id].min = 0;
        ppw_lane_note(lane, PPW_EVENT_MARK, &site, 1, text, now);
    }
    finish(lane, slot);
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
