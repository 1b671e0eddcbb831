/* The constant expressions of a UPC declaration. Formulas will not do: here division truncates. */
#pragma once

#include "analyzer/views/runs.h"

/* Whole numbers, THREADS, + - * / % and parentheses. A failure's message starts with `option`. */
bool ppw_evaluate_constant(const char *option, const char *text, int64_t threads, int64_t *value,
                           GError **error);
