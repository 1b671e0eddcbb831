/* Connects one module's hooks to the recorder, if the process has one. */
#include "format/wire/settings.h"
#include "record/module/environment.h"
#include "record/module/link.h"

#include <dlfcn.h>

#define HIDDEN __attribute__((visibility("hidden")))

/* Weak, so that a module links without the C library, or with one that keeps dlsym apart. */
#pragma weak dlsym
extern char **environ __attribute__((weak));

/* Only static executables, which nothing can be preloaded into, define this. */
extern
    __attribute__((weak, visibility("default"))) __typeof__(ppw_recorder_attach) ppw_static_attach;

const struct ppw_link_recorder *ppw_module_recorder;

static void attach_module(void);

#ifdef __x86_64__
#include "record/module/code_patch.h"
#include "record/module/registers_x86_64.h"

/* Hook calls that cost about as much as patching one site. */
#define CALLS_A_PATCH 1024

HIDDEN void __fentry__(void), __return__(void), __return_keeping_flags__(void);
HIDDEN void ppw_module_idle_hook(void), ppw_module_idle_return(void);
HIDDEN void ppw_module_shed(const uintptr_t *saved);
extern HIDDEN __attribute__((weak)) const char __start_xray_instr_map[], __stop_xray_instr_map[];

HIDDEN void (*ppw_module_enter)(void), (*ppw_module_leave)(void);
HIDDEN void (*ppw_module_leave_keeping_flags)(void);
HIDDEN int ppw_module_idle_countdown = CALLS_A_PATCH;

void ppw_module_shed(const uintptr_t *saved)
{
    static bool patching;

    ppw_module_idle_countdown = CALLS_A_PATCH;
    if (__atomic_test_and_set(&patching, __ATOMIC_ACQUIRE))
        return;
    if (!ppw_code_silence_call(saved[PPW_SAVED_REGISTERS]))
        ppw_module_enter = ppw_module_leave = ppw_module_idle_return;
    __atomic_clear(&patching, __ATOMIC_RELEASE);
}

static const struct ppw_link_module module = {
    .size = sizeof module,
    .code = (uintptr_t)attach_module,
    .sleds = __start_xray_instr_map,
    .sleds_end = __stop_xray_instr_map,
    .enter = __fentry__,
    .leave = __return__,
    .leave_keeping_flags = __return_keeping_flags__,
};

static void route_hooks(const struct ppw_link_recorder *recorder)
{
    ppw_module_leave_keeping_flags = recorder ? recorder->leave_keeping_flags : NULL;
    ppw_module_leave = recorder ? recorder->leave : ppw_module_idle_hook;
    ppw_module_enter = recorder ? recorder->enter : ppw_module_idle_hook;
}
#else
static const struct ppw_link_module module = { .size = sizeof module,
                                               .code = (uintptr_t)attach_module };

static void route_hooks(const struct ppw_link_recorder *recorder)
{
    (void)recorder;
}
#endif

static void attach_module(void)
{
    __typeof__(ppw_recorder_attach) *attach = ppw_static_attach;

    if (!attach && dlsym && &environ && ppw_environment_value(environ, PPW_ENV_SPOOL))
        attach = dlsym(RTLD_DEFAULT, "ppw_recorder_attach");
    ppw_module_recorder = attach ? attach(&module) : NULL;
    route_hooks(ppw_module_recorder);
}

/* Ahead of every priority that a program may give its own constructors. */
__attribute__((used,
               section(".init_array.00050"))) static void (*attach_first)(void) = attach_module;

HIDDEN __attribute__((weak)) void __cyg_profile_func_enter(void *function, void *caller);
HIDDEN __attribute__((weak)) void __cyg_profile_func_exit(void *function, void *caller);

void __cyg_profile_func_enter(void *function, void *caller)
{
    if (ppw_module_recorder)
        ppw_module_recorder->enter_portable((uintptr_t)function, (uintptr_t)caller,
                                            (uintptr_t)__builtin_dwarf_cfa(),
                                            (uintptr_t)__builtin_return_address(0));
}

void __cyg_profile_func_exit(void *function, void *caller)
{
    if (ppw_module_recorder)
        ppw_module_recorder->leave_portable((uintptr_t)function, (uintptr_t)caller,
                                            (uintptr_t)__builtin_dwarf_cfa());
}
