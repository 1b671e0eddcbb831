/* The contract between the stubs that ppwcc links into each module and the recorder.
 * Programs outlive installations, so these structures only ever grow at their ends. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct ppw_upc_event;

struct ppw_link_recorder {
    size_t size;
    /* Jumped to with a hooked function's registers and stack, all of which they preserve. */
    void (*enter)(void);
    void (*leave)(void);
    void (*leave_keeping_flags)(void);
    /* For -finstrument-functions. `stack` is the hooked function's stack pointer, and `site` is
     * where the hook returns to. */
    void (*enter_portable)(uintptr_t function, uintptr_t caller, uintptr_t stack, uintptr_t site);
    void (*leave_portable)(uintptr_t function, uintptr_t caller, uintptr_t stack);
    /* The user's API. `slot` is the address of the return address into the user's code. Names
     * come with a length because Fortran's do not end in a zero. */
    void (*phase_begin)(const char *name, size_t length, const uintptr_t *slot);
    void (*phase_end)(const char *name, size_t length, const uintptr_t *slot);
    void (*mark)(const char *name, size_t length, const char *text, const uintptr_t *slot);
    int (*control)(int on, const uintptr_t *slot); /* returns the state before */
    unsigned (*create_event)(const char *name, const char *format);
    /* The name of such an event and its format, or NULL. */
    const char *(*event_name)(unsigned event, const char **format);
    /* For the GASP adapter. A thread starts once, with its events on, and says when that changes.
     */
    void (*upc_start)(uint32_t my_thread, uint32_t threads, const uintptr_t *slot);
    void (*upc_control)(int on, const uintptr_t *slot);
    void (*upc_event)(const struct ppw_upc_event *event, const uintptr_t *slot);
    /* The user's API again: an amount to add, or a level. */
    void (*counter)(const char *name, size_t length, int64_t amount, int is_level,
                    const uintptr_t *slot);
};

struct ppw_link_module {
    size_t size;
    uintptr_t code;                /* any address in it */
    const void *sleds, *sleds_end; /* Clang's xray_instr_map */
    /* The module's own stubs, which its sleds can reach with a 32-bit call. */
    void (*enter)(void);
    void (*leave)(void);
    void (*leave_keeping_flags)(void);
};

/* Exported by the recorder. Returns NULL when the process is not being recorded. */
const struct ppw_link_recorder *ppw_recorder_attach(const struct ppw_link_module *module);

/* In each module: its recorder, or NULL. */
extern __attribute__((visibility("hidden"))) const struct ppw_link_recorder *ppw_module_recorder;
