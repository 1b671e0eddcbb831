/* The tool's side of GASP 1.5. ppwupcc compiles it against the UPC compiler's own headers each time
 * that it links a program. PPW_KEEP_LOCAL says whether a thread's accesses to its own part of the
 * shared memory are recorded. */
#include "record/module/gasp/tags.h"
#include "record/module/gasp/upcalls.h"
#include "record/module/link.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef PPW_KEEP_LOCAL
#define PPW_KEEP_LOCAL 0
#endif

#if defined GASP_UPC_NB_TRIVIAL
#define COMPLETE_HANDLE GASP_UPC_NB_TRIVIAL
#elif defined GASP_NB_TRIVIAL
#define COMPLETE_HANDLE GASP_NB_TRIVIAL
#else
#define COMPLETE_HANDLE NULL
#endif

/* That of a transfer which has none of its own, and ends with all others like it. */
#ifdef GASP_UPC_NBI_TRIVIAL
#define IMPLICIT_HANDLE GASP_UPC_NBI_TRIVIAL
#else
#define IMPLICIT_HANDLE NULL
#endif

#define SLOT ((const uintptr_t *)__builtin_frame_address(0) + 1)
#define DESCRIPTION_MAX_BYTES 256
/* The last tag of the range stands for all the events that did not fit. */
#define USER_TAGS ((unsigned)(GASP_UPC_USEREVT_END) - (unsigned)(GASP_UPC_USEREVT_START))

/* One for each UPC thread. */
struct _gasp_context_S {
    const struct ppw_link_recorder *recorder; /* NULL when there is nothing to record into */
    uint32_t my_thread, threads;
    bool is_on, is_in_upcall;
    unsigned unrecorded_events;

    unsigned depth;   /* calls into the runtime that have started and not ended */
    bool is_recorded; /* the outermost of them, */
    struct ppw_upc_event call;
};

/* Draws in the stub that obeys PPW_OUTPUT, with no linker option to get past the UPC compiler. */
extern char ppw_module_restart[];
__attribute__((used)) static const char *const restart = ppw_module_restart;

gasp_context_t gasp_init(gasp_model_t model, int *argc, char ***argv)
{
    const struct ppw_link_recorder *recorder = ppw_module_recorder;
    int program_errno = errno, my_thread, threads;
    gasp_context_t context = calloc(1, sizeof *context);

    (void)argc;
    (void)argv;
    errno = program_errno;
    if (!context)
        return NULL;
    context->is_on = true;
    if (model != GASP_MODEL_UPC || !recorder ||
        recorder->size <= offsetof(struct ppw_link_recorder, upc_event))
        return context;
    ppw_upcall_identify(&my_thread, &threads);
    context->my_thread = (uint32_t)my_thread;
    context->threads = (uint32_t)threads;
    context->recorder = recorder;
    recorder->upc_start(context->my_thread, context->threads, SLOT);
    return context;
}

int gasp_control(gasp_context_t context, int on)
{
    bool was_on = !context || context->is_on;

    if (context && was_on != (on != 0)) {
        context->is_on = on;
        if (context->recorder)
            context->recorder->upc_control(on, SLOT);
    }
    return was_on;
}

unsigned gasp_create_event(gasp_context_t context, const char *name, const char *format)
{
    unsigned event = 0;

    if (context)
        event = context->recorder ? context->recorder->create_event(name ? name : "event", format)
                                  : ++context->unrecorded_events;
    return (GASP_UPC_USEREVT_START) + (event - 1 < USER_TAGS ? event - 1 : USER_TAGS);
}

static struct ppw_upc_pointer locate(gasp_context_t context, const void *pointer)
{
    size_t thread = 0, offset = 0;

    context->is_in_upcall = true;

    bool is_set = pointer && ppw_upcall_locate(pointer, &thread, &offset);

    context->is_in_upcall = false;
    return (struct ppw_upc_pointer){ offset, (uint32_t)thread, is_set };
}

static void read_arguments(gasp_context_t context, struct ppw_upc_event *event, const char *letters,
                           va_list arguments)
{
    for (; *letters && (*letters != '+' || event->moment != PPW_UPC_START); letters++) {
        if (*letters == 'i' || *letters == 'r') {
            int number = va_arg(arguments, int);

            event->has_succeeded |= *letters == 'r' && number;
        } else if (*letters == 'n' || *letters == 'b' || *letters == 'e') {
            *(*letters == 'n'   ? &event->bytes
              : *letters == 'b' ? &event->blocks
                                : &event->element_bytes) = va_arg(arguments, size_t);
        } else if (*letters != '+') {
            void *pointer = va_arg(arguments, void *);

            if (*letters == 'T' || *letters == 'S')
                *(*letters == 'T' ? &event->target : &event->source) = locate(context, pointer);
            else if (*letters == 'N' || *letters == 'Y')
                *(*letters == 'N' ? &event->name : &event->text) = pointer;
            else if (*letters == 'h' && pointer != COMPLETE_HANDLE)
                event->handle = pointer == IMPLICIT_HANDLE ? 0 : (uintptr_t)pointer;
        }
    }
}

/* Programs often leave the format's arguments out of a start and an end, so those are not read. */
static void notify_user(gasp_context_t context, struct ppw_upc_event *event, unsigned number,
                        va_list arguments, const uintptr_t *slot)
{
    const char *format = NULL;
    char text[DESCRIPTION_MAX_BYTES];

    event->action = PPW_UPC_USER;
    event->name = number == USER_TAGS ? "(other user events)"
                                      : context->recorder->event_name(number + 1, &format);
    if (!event->name || (!context->is_on && event->moment != PPW_UPC_END))
        return;
    if (event->moment == PPW_UPC_INSTANT && format) {
        int program_errno = errno;

        event->text = vsnprintf(text, sizeof text, format, arguments) > 0 ? text : NULL;
        errno = program_errno;
    }
    context->recorder->upc_event(event, slot);
}

/* Returns whether the access is to be recorded. */
static bool tell_local_apart(struct ppw_upc_event *event)
{
    bool is_get = event->action == PPW_UPC_GET;

    if ((!is_get && event->action != PPW_UPC_PUT) ||
        (is_get ? event->source : event->target).thread != event->my_thread)
        return true;
    event->action = is_get ? PPW_UPC_GET_LOCAL : PPW_UPC_PUT_LOCAL;
    return PPW_KEEP_LOCAL;
}

/* A runtime raises events for its own calls too, such as the barrier within an allocation. */
static void notify_call(gasp_context_t context, const struct ppw_upc_event *event,
                        const char *letters, va_list arguments, const uintptr_t *slot)
{
    struct ppw_upc_event *call = &context->call;

    if (event->moment == PPW_UPC_START) {
        if (context->depth++ || !(context->is_recorded = context->is_on))
            return;
        *call = *event;
        read_arguments(context, call, letters, arguments);
        context->is_recorded = tell_local_apart(call);
    } else {
        if (!context->depth || --context->depth)
            return;
        call->moment = PPW_UPC_END;
        if (context->is_recorded && strchr(letters, '+'))
            read_arguments(context, call, letters, arguments);
    }
    if (context->is_recorded)
        context->recorder->upc_event(call, slot);
}

static void notify(gasp_context_t context, unsigned tag, gasp_evttype_t type, const char *file,
                   int line, va_list arguments, const uintptr_t *slot)
{
    if (!context || !context->recorder || context->is_in_upcall)
        return;

    struct meaning meaning = meaning_of(tag);
    struct ppw_upc_event event = { .action = meaning.action,
                                   .moment = type == GASP_START ? PPW_UPC_START
                                             : type == GASP_END ? PPW_UPC_END
                                                                : PPW_UPC_INSTANT,
                                   .my_thread = context->my_thread,
                                   .threads = context->threads,
                                   .file = file,
                                   .line = line > 0 ? (uint32_t)line : 0 };
    bool is_program = meaning.action <= PPW_UPC_FORALL;

    if (!meaning.arguments) {
        if (tag - (GASP_UPC_USEREVT_START) <= USER_TAGS)
            notify_user(context, &event, tag - (GASP_UPC_USEREVT_START), arguments, slot);
    } else if (!is_program && event.moment != PPW_UPC_INSTANT) {
        notify_call(context, &event, meaning.arguments, arguments, slot);
    } else if (is_program ? !context->depth : context->is_on) {
        read_arguments(context, &event, meaning.arguments, arguments);
        context->recorder->upc_event(&event, slot);
    }
}

void gasp_event_notifyVA(gasp_context_t context, unsigned tag, gasp_evttype_t type,
                         const char *file, int line, int column, va_list arguments)
{
    (void)column;
    notify(context, tag, type, file, line, arguments, SLOT);
    __asm__ volatile(""); /* the frame stands while the recorder looks at it */
}

void gasp_event_notify(gasp_context_t context, unsigned tag, gasp_evttype_t type, const char *file,
                       int line, int column, ...)
{
    va_list arguments;

    va_start(arguments, column);
    notify(context, tag, type, file, line, arguments, SLOT);
    va_end(arguments);
}
