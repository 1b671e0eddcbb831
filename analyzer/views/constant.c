/* Evaluates an expression as it reads it. */
#include "analyzer/views/constant.h"

#include <string.h>

#define MAX_NESTING 32
#define THREADS "THREADS"

struct parser {
    const char *at;
    int64_t threads;
    const char *problem; /* the first */
};

static int64_t fail(struct parser *parser, const char *problem)
{
    parser->problem = parser->problem ? parser->problem : problem;
    return 1;
}

/* The next character if it is one of `wanted`, or else 0. */
static char take(struct parser *parser, const char *wanted)
{
    parser->at += strspn(parser->at, " \t");
    return *parser->at && !parser->problem && strchr(wanted, *parser->at) ? *parser->at++ : 0;
}

static int64_t read_sum(struct parser *parser, unsigned depth);

/* NOLINTBEGIN(misc-no-recursion): MAX_NESTING bounds it. */
static int64_t read_factor(struct parser *parser, unsigned depth)
{
    if (take(parser, "(")) {
        int64_t value = depth < MAX_NESTING ? read_sum(parser, depth + 1)
                                            : fail(parser, "it is nested too deeply");

        return take(parser, ")") ? value : fail(parser, "a ) is missing");
    }
    if (!g_ascii_strncasecmp(parser->at, THREADS, strlen(THREADS))) {
        parser->at += strlen(THREADS);
        return parser->threads;
    }
    if (!g_ascii_isdigit(*parser->at))
        return fail(parser, "a whole number or " THREADS " is missing");

    int64_t value = g_ascii_strtoll(parser->at, (char **)&parser->at, 10);

    return value == INT64_MAX ? fail(parser, "it is too large") : value;
}

static int64_t read_product(struct parser *parser, unsigned depth)
{
    int64_t value = read_factor(parser, depth);

    for (char sign; (sign = take(parser, "*/%"));) {
        int64_t other = read_factor(parser, depth);

        if (sign != '*' && other == 0)
            return fail(parser, "it divides by zero");
        if (sign == '*' ? __builtin_mul_overflow(value, other, &value) : value == INT64_MIN)
            return fail(parser, "it is too large");
        if (sign != '*')
            value = sign == '/' ? value / other : value % other;
    }
    return value;
}

static int64_t read_sum(struct parser *parser, unsigned depth)
{
    int64_t value = read_product(parser, depth);

    for (char sign; (sign = take(parser, "+-"));) {
        int64_t other = read_product(parser, depth);

        if (sign == '+' ? __builtin_add_overflow(value, other, &value)
                        : __builtin_sub_overflow(value, other, &value))
            return fail(parser, "it is too large");
    }
    return value;
}
/* NOLINTEND(misc-no-recursion) */

bool ppw_evaluate_constant(const char *option, const char *text, int64_t threads, int64_t *value,
                           GError **error)
{
    struct parser parser = { text, threads, NULL };

    *value = read_sum(&parser, 0);
    if (*parser.at)
        fail(&parser, "it has more than whole numbers, " THREADS ", + - * / % and parentheses");
    return !parser.problem || ppw_view_fail(error, PPW_VIEW_ERROR_USAGE, "%s cannot be '%s': %s",
                                            option, text, parser.problem);
}
