/* libpshwpc's calls for C. */
#include "record/perfsuite/library.h"

#include "record/perfsuite/session.h"
#include "record/runtime/system.h"

#include <stdlib.h>

bool ppw_ps_library_is_off(void)
{
    static enum {
        UNASKED,
        ON,
        OFF
    } known;

    if (PPW_UNLIKELY(__atomic_load_n(&known, __ATOMIC_RELAXED) == UNASKED))
        __atomic_store_n(&known, ppw_ps_is_off() ? OFF : ON, __ATOMIC_RELAXED);
    return __atomic_load_n(&known, __ATOMIC_RELAXED) == OFF;
}

#define UNLESS_OFF(call) (ppw_ps_library_is_off() ? PS_SUCCESS : (call))

static int initialise(const char *prefix)
{
    if (!ppw_ps_is_under_psrun())
        return ppw_ps_init((struct ppw_ps_habits){ .follows_forks = true, .prefix = prefix });
    ppw_ps_say("conflict: psrun is measuring a program that is linked with libpshwpc and measures "
               "itself; run it without psrun");
    return PS_CONFLICT;
}

PPW_EXPORT int ps_hwpc_init(void)
{
    return UNLESS_OFF(initialise(NULL));
}

PPW_EXPORT int ps_hwpc_shutdown(void)
{
    return UNLESS_OFF(ppw_ps_shutdown());
}

PPW_EXPORT int ps_hwpc_start(void)
{
    return UNLESS_OFF(ppw_ps_start());
}

PPW_EXPORT int ps_hwpc_suspend(void)
{
    return UNLESS_OFF(ppw_ps_suspend());
}

PPW_EXPORT int ps_hwpc_read(long long *values)
{
    return UNLESS_OFF(ppw_ps_read(values));
}

PPW_EXPORT int ps_hwpc_reset(void)
{
    return UNLESS_OFF(ppw_ps_reset());
}

PPW_EXPORT int ps_hwpc_stop(const char *prefix)
{
    return UNLESS_OFF(ppw_ps_stop(ppw_ps_prefix(prefix)));
}

PPW_EXPORT int ps_hwpc_xml_write(const char *prefix)
{
    return UNLESS_OFF(ppw_ps_write(ppw_ps_prefix(prefix)));
}

PPW_EXPORT int ps_hwpc_numevents(int *count)
{
    const struct ppw_ps_setup *setup = ppw_ps_current_setup();

    if (count)
        *count = setup ? (int)setup->list.count : 0;
    return UNLESS_OFF(!setup ? PS_NOT_INITIALIZED : !count ? PS_INVALID_ARGUMENT : PS_SUCCESS);
}

PPW_EXPORT int ps_hwpc_eventnames(char ***names)
{
    static char *list[PPW_MAX_LISTED_EVENTS + 1];
    const struct ppw_ps_setup *setup = ppw_ps_current_setup();

    for (uint32_t i = 0; setup && i < setup->list.count; i++)
        list[i] = (char *)setup->list.names[i];
    if (names)
        *names = list;
    return UNLESS_OFF(!setup ? PS_NOT_INITIALIZED : !names ? PS_INVALID_ARGUMENT : PS_SUCCESS);
}

static int measure_to_exit(void)
{
    int status = initialise(ppw_ps_prefix(NULL));

    return status ? status : atexit(ppw_ps_stop_all) ? PS_NO_MEMORY : ppw_ps_start();
}

PPW_EXPORT int ps_hwpc_psrun(void)
{
    return UNLESS_OFF(measure_to_exit());
}
