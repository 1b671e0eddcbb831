/* Meets the program's modules as they come and go, and starts the probes. */
#include "record/probes/functions.h"
#include "record/probes/interpose.h"
#include "record/probes/lookups.h"
#include "record/probes/meters.h"
#include "record/probes/openmp/gomp.h"
#include "record/probes/phases.h"
#include "record/probes/samples.h"
#include "record/probes/upc.h"
#include "record/runtime/life.h"
#include "record/runtime/selection.h"
#include "record/runtime/triggers.h"

static const struct ppw_link_recorder recorder = {
    .size = sizeof recorder,
#ifdef __x86_64__
    .enter = ppw_hot_enter,
    .leave = ppw_hot_leave,
    .leave_keeping_flags = ppw_hook_leave_keeping_flags,
#endif
    .enter_portable = ppw_portable_enter,
    .leave_portable = ppw_portable_leave,
    .phase_begin = ppw_user_phase_begin,
    .phase_end = ppw_user_phase_end,
    .mark = ppw_user_mark,
    .control = ppw_user_control,
    .create_event = ppw_user_create_event,
    .event_name = ppw_user_event_name,
    .upc_start = ppw_upc_start,
    .upc_control = ppw_upc_control,
    .upc_event = ppw_upc_record,
    .counter = ppw_user_counter,
};

static void welcome(struct ppw_lane *lane, void *argument)
{
    const struct ppw_link_module *stubs = argument;

    (void)lane;
    ppw_mutex_lock(&ppw_process.lock);
    ppw_modules_check();

    const struct ppw_module *module = ppw_module_at(stubs->code);

    if (module && module->id != PPW_SPOOL_NONE)
        ((struct ppw_spool_module *)ppw_definition(PPW_SPOOL_MODULES, module->id))
            ->is_instrumented = true;
    if (module && (ppw_process.settings.selection || ppw_triggers_name_functions()))
        ppw_selection_load(module);
    ppw_process.head->is_instrumented = true;
#ifdef __x86_64__
    if (!ppw_sleds_enable(stubs))
        ppw_trouble(PPW_TROUBLE_NO_SLEDS);
#endif
    ppw_mutex_unlock(&ppw_process.lock);
}

#ifdef PPW_STATIC
#define ppw_recorder_attach ppw_static_attach
#endif

PPW_EXPORT const struct ppw_link_recorder *ppw_recorder_attach(const struct ppw_link_module *module)
{
    if (!ppw_process_start())
        return NULL;
    ppw_aside(ppw_current_lane, welcome, (void *)module);
    return &recorder;
}

#ifndef PPW_STATIC
static void check_modules(struct ppw_lane *lane, void *unused)
{
    (void)lane;
    (void)unused;
    ppw_mutex_lock(&ppw_process.lock);
    ppw_modules_check();
    ppw_mutex_unlock(&ppw_process.lock);
}

/* dlopen is left alone: it searches by who calls it. */
PPW_INTERPOSE(int, dlclose, (void *handle))
{
    int result = PPW_REAL(dlclose)(handle);

    ppw_gomp_forget();
    if (*ppw_process.is_recording)
        ppw_aside(ppw_current_lane, check_modules, NULL);
    return result;
}
#endif

void ppw_probes_start(void)
{
    ppw_reals_find_all();
#ifndef PPW_STATIC
    ppw_lookups_clear_weak();
#endif
    ppw_samples_start();
    ppw_meters_start();
}

void ppw_probes_thread_begin(struct ppw_lane *lane)
{
    ppw_samples_thread_begin(lane);
}

void ppw_probes_thread_end(struct ppw_lane *lane)
{
    ppw_samples_thread_end(lane);
}

void ppw_probes_thread_ready(struct ppw_lane *lane)
{
    ppw_meters_thread_begin(lane);
}

void ppw_probes_thread_retire(struct ppw_lane *lane)
{
    ppw_meters_thread_end(lane);
}
