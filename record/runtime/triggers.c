#include "record/runtime/triggers.h"

#include "format/wire/triggers.h"
#include "record/runtime/events.h"

#include <limits.h>
#include <string.h>

static struct ppw_trigger triggers[PPW_MAX_TRIGGERS];
static unsigned count;

static struct state {
    uint64_t calls;
    uint32_t meter;
    bool is_past; /* its threshold, so that it fires once for each crossing */
} states[PPW_MAX_TRIGGERS];

static void obey_earlier_order(void)
{
    static char path[PATH_MAX];
    struct {
        struct ppw_steering order;
        char end;
    } file;

    path[0] = '\0';
    ppw_text_append(path, sizeof path, ppw_process.settings.spool_folder);
    ppw_text_append(path, sizeof path, "/" PPW_FILE_STEERING);
    if (ppw_file_read(path, (char *)&file, sizeof file) == sizeof file.order)
        ppw_spool_obey(ppw_process.head, &file.order);
}

void ppw_triggers_start(void)
{
    const char *text = ppw_process.settings.triggers;

    count = ppw_triggers_parse(text, triggers);
    for (unsigned i = 0; i < count; i++)
        states[i] = (struct state){ .meter = PPW_SPOOL_NONE };
    if (count)
        ppw_process.head->triggers = 1 + ppw_define_string(text, strlen(text));
    obey_earlier_order();
}

bool ppw_triggers_name_functions(void)
{
    for (unsigned i = 0; i < count; i++)
        if (triggers[i].kind == PPW_TRIGGER_CALL)
            return true;
    return false;
}

static bool finds(unsigned index, const char *name, size_t length)
{
    if (length != triggers[index].length || memcmp(name, triggers[index].name, length) != 0)
        return false;
    __atomic_or_fetch(&ppw_process.head->triggers_found, 1u << index, __ATOMIC_RELAXED);
    return true;
}

uint16_t ppw_triggers_naming(const struct ppw_label *label)
{
    uint16_t named = 0;

    if (label->class == PPW_CLASS_RECORDER || label->kind >= PPW_REGION_MARK)
        return 0;
    for (unsigned i = 0; i < count; i++)
        if (triggers[i].kind == PPW_TRIGGER_CALL && finds(i, label->name, label->length))
            named |= 1u << i;
    return named;
}

void ppw_triggers_meet_meter(uint32_t id)
{
    const struct ppw_spool_meter *meter = ppw_definition(PPW_SPOOL_METERS, id);

    for (unsigned i = 0; i < count && meter->name != PPW_SPOOL_NONE; i++) {
        const char *name = ppw_definition(PPW_SPOOL_STRINGS, meter->name);

        if ((triggers[i].kind == PPW_TRIGGER_ABOVE || triggers[i].kind == PPW_TRIGGER_BELOW) &&
            finds(i, name, strlen(name)))
            states[i].meter = id;
    }
}

static void note_firing(unsigned index)
{
    uint16_t *fired = &ppw_process.head->triggers_fired;

    if (!(__atomic_load_n(fired, __ATOMIC_RELAXED) >> index & 1))
        __atomic_or_fetch(fired, 1u << index, __ATOMIC_RELAXED);
}

/* False if tracing was so already. */
static bool switch_tracing(bool is_on, uint64_t now)
{
    if ((__atomic_load_n(&ppw_process.head->tracing, __ATOMIC_RELAXED) & 1) == is_on)
        return false;
    ppw_spool_switch_tracing(ppw_process.head, now, is_on);
    ppw_lanes_alert(PPW_DETOUR_TRACING);
    return true;
}

static void follow(struct ppw_lane *lane, void *unused)
{
    (void)unused;
    __atomic_and_fetch(&lane->detour, ~PPW_DETOUR_TRACING, __ATOMIC_SEQ_CST);
    ppw_trace_follow(lane);
}

void ppw_triggers_call(struct ppw_lane *lane, uint16_t named, uint64_t now)
{
    const struct ppw_trigger *last = NULL;

    for (unsigned i = 0; i < count; i++)
        if (named >> i & 1 &&
            (!triggers[i].number ||
             __atomic_add_fetch(&states[i].calls, 1, __ATOMIC_RELAXED) == triggers[i].number)) {
            note_firing(i);
            last = &triggers[i];
        }
    if (last && (switch_tracing(last->starts, now) || PPW_LOAD(lane->detour) & PPW_DETOUR_TRACING))
        ppw_aside(lane, follow, NULL);
}

void ppw_triggers_reading(uint32_t meter, bool is_level, uint64_t value)
{
    for (unsigned i = 0; i < count; i++) {
        bool is_past = triggers[i].kind == PPW_TRIGGER_ABOVE ? value > triggers[i].number
                                                             : value < triggers[i].number;

        /* Another thread's total is no way back under the threshold. */
        if (states[i].meter != meter || (!is_past && !is_level))
            continue;
        if (!__atomic_exchange_n(&states[i].is_past, is_past, __ATOMIC_RELAXED) && is_past) {
            note_firing(i);
            switch_tracing(triggers[i].starts, ppw_ticks());
        }
    }
}
