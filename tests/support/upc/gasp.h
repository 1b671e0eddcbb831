/* For tests: the functions that a GASP 1.5 tool defines. */
#pragma once

#include <stdarg.h>

typedef struct _gasp_context_S *gasp_context_t;
typedef enum {
    GASP_MODEL_UPC,
    GASP_MODEL_TITANIUM
} gasp_model_t;
typedef enum {
    GASP_START,
    GASP_END,
    GASP_ATOMIC
} gasp_evttype_t;

gasp_context_t gasp_init(gasp_model_t model, int *argc, char ***argv);
int gasp_control(gasp_context_t context, int on);
unsigned gasp_create_event(gasp_context_t context, const char *name, const char *format);
void gasp_event_notify(gasp_context_t context, unsigned tag, gasp_evttype_t type, const char *file,
                       int line, int column, ...);
void gasp_event_notifyVA(gasp_context_t context, unsigned tag, gasp_evttype_t type,
                         const char *file, int line, int column, va_list arguments);
