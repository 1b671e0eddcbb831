/* Formulas: arithmetic over names, which muparser evaluates. docs/counters.md has the language. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define PPW_FORMULA_MAX_LENGTH 1000 /* in bytes */
#define PPW_FORMULA_MAX_DEPTH 32    /* of parentheses */

#define PPW_FORMULA_ERROR (ppw_formula_error_quark())
GQuark ppw_formula_error_quark(void);

enum ppw_formula_error {
    PPW_FORMULA_ERROR_WRONG, /* its syntax or size, or it can be read in two ways */
    PPW_FORMULA_ERROR_NAME,  /* it has a name that the scope lacks */
};

/* The names that a formula may use. */
struct ppw_formula_scope {
    /* The place of the name's value among those for ppw_formula_value(), or -1. */
    int (*find)(void *data, const char *name);
    /* Why `find` failed, for g_free(); or NULL. The function may be NULL too. */
    char *(*explain)(void *data, const char *name);
    void *data;
};

typedef struct ppw_formula ppw_formula;

/* Without a scope any name is known, so that only the syntax is checked. A message starts with
 * "column N: ", and `column`, unless NULL, gets that N: characters count from 1. */
ppw_formula *ppw_formula_new(const char *text, const struct ppw_formula_scope *scope,
                             unsigned *column, GError **error);
void ppw_formula_free(ppw_formula *formula);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_formula, ppw_formula_free)

/* The places of the values that it reads, as ints, each once. */
const GArray *ppw_formula_inputs(const ppw_formula *formula);
/* NAN stands for unknown, in `values` and in the result. One thread at a time may call it. */
double ppw_formula_value(ppw_formula *formula, const double *values);

/* A name's value, or NAN if there is no such name. */
typedef double ppw_value_lookup(void *data, const char *name);

/* For a formula that is needed once. NAN without an error is an unknown result. */
double ppw_formula_evaluate(const char *text, ppw_value_lookup *lookup, void *data, GError **error);
