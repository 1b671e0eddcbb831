/* Turns a formula into muparser's own dialect. */
#pragma once

#include "analyzer/views/metrics/formula.h"

/* A name, or with a `place` of -1 a number. */
struct ppw_operand {
    int place;
    double value;
};

typedef struct ppw_translation {
    /* The nth operand is the variable "vN". It has no digits of its own for a locale to misread. */
    GString *text;
    GArray *operands;  /* struct ppw_operand */
    GArray *origins;   /* for each byte of the text, a pointer to where its token starts */
    const char *fault; /* where the formula is wrong, after a failure */
} ppw_translation;

/* It needs clearing even after a failure. A message has no column yet. */
bool ppw_translate(ppw_translation *out, const char *formula, const struct ppw_formula_scope *scope,
                   GError **error);
void ppw_translation_clear(ppw_translation *translation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ppw_translation, ppw_translation_clear)
