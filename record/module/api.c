/* The functions of include/ppw.h and include/ppw_family.h, and their Fortran spellings.
 * Each module has a hidden copy, which forwards to the recorder if there is one. */
#include "record/module/link.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define API __attribute__((visibility("hidden"), noinline))

/* Where the return address into the user's code lies, while this function's frame stands. */
#define SLOT ((const uintptr_t *)__builtin_frame_address(0) + 1)
#define KEEPING_FRAME(call)   \
    do {                      \
        call;                 \
        __asm__ volatile(""); \
    } while (0)

enum {
    DESCRIPTION_MAX_BYTES = 256
};

enum action {
    BEGIN,
    END,
    MARK,
};

static void record(enum action action, const char *name, size_t length, const char *text,
                   const uintptr_t *slot)
{
    if (action == BEGIN)
        ppw_module_recorder->phase_begin(name, length, slot);
    else if (action == END)
        ppw_module_recorder->phase_end(name, length, slot);
    else
        ppw_module_recorder->mark(name, length, text, slot);
}

static void record_c(enum action action, const char *name, const uintptr_t *slot)
{
    if (ppw_module_recorder && name)
        record(action, name, strlen(name), NULL, slot);
}

/* Fortran pads a name with blanks, and code that is used to calling C ends it with a zero. */
static size_t trimmed(const char *name, size_t length)
{
    length = strnlen(name, length);
    while (length > 0 && name[length - 1] == ' ')
        length--;
    return length;
}

static void record_fortran(enum action action, const char *name, size_t length,
                           const uintptr_t *slot)
{
    if (ppw_module_recorder)
        record(action, name, trimmed(name, length), NULL, slot);
}

static int control(int on, const uintptr_t *slot)
{
    static int unrecorded_state = 1;

    if (ppw_module_recorder)
        return ppw_module_recorder->control(on != 0, slot);
    return __atomic_exchange_n(&unrecorded_state, on != 0, __ATOMIC_RELAXED);
}

static const char *event_name(unsigned event, const char **format)
{
    *format = NULL;
    return ppw_module_recorder ? ppw_module_recorder->event_name(event, format) : NULL;
}

#define DEFINE_NAMED(function, action)                             \
    API void function(const char *name)                            \
    {                                                              \
        KEEPING_FRAME(record_c(action, name, SLOT));               \
    }                                                              \
    API void function##_(const char *name, size_t length)          \
    {                                                              \
        KEEPING_FRAME(record_fortran(action, name, length, SLOT)); \
    }

DEFINE_NAMED(ppw_phase_begin, BEGIN)
DEFINE_NAMED(ppw_phase_end, END)
DEFINE_NAMED(ppw_mark, MARK)

#define DEFINE_COUNTER(function, is_level)                                                   \
    API void function(const char *name, long amount)                                         \
    {                                                                                        \
        if (ppw_module_recorder && name)                                                     \
            KEEPING_FRAME(                                                                   \
                ppw_module_recorder->counter(name, strlen(name), amount, is_level, SLOT));   \
    }                                                                                        \
    API void function##_(const char *name, const int64_t *amount, size_t length)             \
    {                                                                                        \
        if (ppw_module_recorder)                                                             \
            KEEPING_FRAME(ppw_module_recorder->counter(name, trimmed(name, length), *amount, \
                                                       is_level, SLOT));                     \
    }

DEFINE_COUNTER(ppw_counter_add, 0)
DEFINE_COUNTER(ppw_counter_set, 1)

#define DEFINE_SWITCH(function, on)       \
    API void function(void)               \
    {                                     \
        KEEPING_FRAME(control(on, SLOT)); \
    }                                     \
    API void function##_(void) __attribute__((alias(#function)));

DEFINE_SWITCH(ppw_pause, 0)
DEFINE_SWITCH(ppw_resume, 1)

API int ppw_control(int on)
{
    int before;

    KEEPING_FRAME(before = control(on, SLOT));
    return before;
}

API unsigned ppw_create_event(const char *name, const char *format)
{
    static unsigned unrecorded_events;

    if (ppw_module_recorder)
        return ppw_module_recorder->create_event(name ? name : "event", format);
    return __atomic_add_fetch(&unrecorded_events, 1, __ATOMIC_RELAXED);
}

/* Programs often leave the format's arguments out of these two, so they are never read. */
#define DEFINE_BRACKET(function, action)                                   \
    API void function(unsigned event, ...)                                 \
    {                                                                      \
        const char *format;                                                \
                                                                           \
        KEEPING_FRAME(record_c(action, event_name(event, &format), SLOT)); \
    }

DEFINE_BRACKET(ppw_event_start, BEGIN)
DEFINE_BRACKET(ppw_event_end, END)

/* The stubs are built without vector registers, but a double arrives in one. */
#ifdef __x86_64__
#define TAKES_DOUBLES __attribute__((target("sse2")))
#else
#define TAKES_DOUBLES
#endif

API TAKES_DOUBLES void ppw_event_atomic(unsigned event, ...)
{
    const char *format, *name = event_name(event, &format);
    char text[DESCRIPTION_MAX_BYTES] = "";

    if (!name)
        return;
    if (format) {
        int host_errno = errno;
        va_list arguments;

        va_start(arguments, event);
        vsnprintf(text, sizeof text, format, arguments);
        va_end(arguments);
        errno = host_errno;
    }
    KEEPING_FRAME(record(MARK, name, strlen(name), *text ? text : NULL, SLOT));
}
