/* Names a region that is not a function. */
#pragma once

#include "format/wire/event.h"

#include <stdbool.h>
#include <stddef.h>

struct ppw_label {
    const char *name;
    size_t length;
    enum ppw_region_kind kind;
    enum ppw_region_class class;
    /* The program's own code runs inside, as in a parallel region or a task. So it is never
     * nested, and nor are the calls in it. */
    bool runs_program;
    /* If not 0, each address has its own region: "NAME in FUNCTION (FILE:LINE)". */
    uintptr_t code;
};

#define PPW_LABEL(text, its_kind, its_class)                                                 \
    {                                                                                        \
        .name = (text), .length = sizeof(text) - 1, .kind = (its_kind), .class = (its_class) \
    }
