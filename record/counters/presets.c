/* PAPI's presets. PAPI says which native events make one up, and the engine counts those. */
#include "config.h"

#include "record/counters/catalogs.h"
#include "record/counters/presets.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define MAX_OPERANDS 16

/* A sum of the events, each times a weight, and a constant in the last place. */
struct linear {
    int64_t weights[PPW_MAX_COUNTER_PARTS + 1];
    bool has_events;
};

static bool operate(struct linear *left, const struct linear *right, char operation)
{
    const struct linear before = *left;

    if (operation == '*' ? before.has_events && right->has_events : !strchr("+-", operation))
        return false;
    for (int i = 0; i <= PPW_MAX_COUNTER_PARTS; i++) {
        int64_t a = before.weights[i], b = right->weights[i];

        if (operation != '*')
            left->weights[i] = operation == '+' ? a + b : a - b;
        else
            left->weights[i] = before.has_events ? a * right->weights[PPW_MAX_COUNTER_PARTS]
                                                 : b * before.weights[PPW_MAX_COUNTER_PARTS];
    }
    left->has_events |= right->has_events;
    return true;
}

bool ppw_postfix_weights(const char *formula, int32_t weights[PPW_MAX_COUNTER_PARTS])
{
    struct linear stack[MAX_OPERANDS];
    unsigned depth = 0;

    for (const char *at = formula; *at; at += strcspn(at, "|"), at += *at == '|') {
        bool is_event = *at == 'N';
        long number = strtol(at + is_event, NULL, 10);

        if (!is_event && !isdigit((unsigned char)*at)) {
            if (depth < 2 || !operate(&stack[depth - 2], &stack[depth - 1], *at))
                return false;
            depth--;
            continue;
        }
        if (depth == MAX_OPERANDS || (is_event && (number < 0 || number >= PPW_MAX_COUNTER_PARTS)))
            return false;
        stack[depth] = (struct linear){ .has_events = is_event };
        stack[depth++].weights[is_event ? number : PPW_MAX_COUNTER_PARTS] = is_event ? 1 : number;
    }
    for (int i = 0; depth == 1 && i < PPW_MAX_COUNTER_PARTS; i++)
        weights[i] = (int32_t)stack->weights[i];
    return depth == 1 && !stack->weights[PPW_MAX_COUNTER_PARTS];
}

#ifdef HAVE_LIBPAPI
#include <papi.h>

static bool is_ready(void)
{
    return PAPI_is_initialized() || PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT;
}

static bool weigh_terms(const PAPI_event_info_t *info, int32_t weights[PPW_MAX_COUNTER_PARTS])
{
    bool is_sum = !strcmp(info->derived, "DERIVED_ADD");
    bool is_difference = !strcmp(info->derived, "DERIVED_SUB");

    if (!strcmp(info->derived, "DERIVED_POSTFIX") || !strcmp(info->derived, "DERIVED_INFIX"))
        return ppw_postfix_weights(info->postfix, weights);
    for (int i = 0; i < PPW_MAX_COUNTER_PARTS; i++)
        weights[i] = !i || is_sum ? 1 : -is_difference;
    return is_sum || is_difference || info->count == 1;
}

bool ppw_preset_find(struct ppw_counter_spec *spec, const char *name)
{
    static PAPI_event_info_t info;
    int32_t weights[PPW_MAX_COUNTER_PARTS];
    int code = 0;

    if (strncasecmp(name, "PAPI_", strlen("PAPI_")) != 0 || !is_ready() ||
        PAPI_event_name_to_code(name, &code) != PAPI_OK ||
        PAPI_get_event_info(code, &info) != PAPI_OK || !info.count ||
        info.count > PPW_MAX_COUNTER_PARTS || !weigh_terms(&info, weights))
        return false;

    enum ppw_counter_domain domain = spec->domain;

    for (uint32_t term = 0; term < info.count; term++) {
        uint32_t part = spec->part_count;

        if (!ppw_native_find(spec, info.name[term]))
            return false;
        for (; part < spec->part_count; part++) {
            spec->parts[part].term = term;
            spec->parts[part].weight = weights[term];
        }
    }
    spec->domain = domain;
    spec->is_derived = info.count > 1;
    PPW_SET_TEXT(spec->backend, "PAPI");
    return true;
}

void ppw_preset_each(ppw_counter_visitor *visit, void *data)
{
    static PAPI_event_info_t info;
    int code = PAPI_PRESET_MASK;

    for (bool more = is_ready() && PAPI_enum_event(&code, PAPI_ENUM_FIRST) == PAPI_OK; more;
         more = PAPI_enum_event(&code, PAPI_PRESET_ENUM_AVAIL) == PAPI_OK)
        if (PAPI_get_event_info(code, &info) == PAPI_OK && info.count &&
            !ppw_has_equivalent(info.symbol))
            visit(info.symbol, info.long_descr, data);
}
#else
bool ppw_preset_find(struct ppw_counter_spec *spec, const char *name)
{
    (void)spec;
    (void)name;
    return false;
}

void ppw_preset_each(ppw_counter_visitor *visit, void *data)
{
    (void)visit;
    (void)data;
}
#endif
