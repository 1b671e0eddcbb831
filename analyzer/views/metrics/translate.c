/* Reads a formula's names, numbers and operators, and checks that they take turns. */
#include "analyzer/views/metrics/translate.h"

#include "analyzer/views/metrics/standard.h"

#include <math.h>
#include <string.h>

#define LONGEST_BARE_NAME 160
#define BLANKS " \t\r\n"

static const char *const functions[] = { "abs", "sqrt", "exp", "ln",  "log",  "log2", "log10",
                                         "min", "max",  "sum", "avg", "rint", "sign", NULL };
/* Longest first. */
static const char *const operators[] = { "**", "<=", ">=", "==", "!=", "&&", "||", "+", "-",
                                         "*",  "/",  "^",  "<",  ">",  "?",  ":",  NULL };

struct reading {
    ppw_translation *out;
    const struct ppw_formula_scope *scope;
    GError **error;
    const char *at;
    bool wants_operand;
    unsigned depth;
    const char *opened[PPW_FORMULA_MAX_DEPTH];
    bool is_call[PPW_FORMULA_MAX_DEPTH];
};

#define fail_as(code, reading, where, ...) \
    ((reading)->out->fault = (where),      \
     g_set_error((reading)->error, PPW_FORMULA_ERROR, code, __VA_ARGS__), false)
#define fail(...) fail_as(PPW_FORMULA_ERROR_WRONG, __VA_ARGS__)

static void emit(struct reading *reading, const char *token)
{
    g_string_append(reading->out->text, token);
    while (reading->out->origins->len < reading->out->text->len)
        g_array_append_val(reading->out->origins, reading->at);
}

static void emit_operand(struct reading *reading, struct ppw_operand operand, const char *end)
{
    char variable[16];

    g_snprintf(variable, sizeof variable, "v%u", reading->out->operands->len);
    g_array_append_val(reading->out->operands, operand);
    emit(reading, variable);
    reading->at = end;
    reading->wants_operand = false;
}

static int find(const struct reading *reading, const char *name)
{
    return reading->scope ? reading->scope->find(reading->scope->data, name) : 0;
}

static bool fail_unknown(struct reading *reading, const char *where, const char *name)
{
    const struct ppw_formula_scope *scope = reading->scope;
    g_autofree char *why = scope->explain ? scope->explain(scope->data, name) : NULL;

    return fail_as(PPW_FORMULA_ERROR_NAME, reading, where, "nothing here is named \"%s\"%s%s", name,
                   why ? "; " : "", why ? why : "");
}

static bool starts_number(const char *at)
{
    return g_ascii_isdigit(at[at[0] == '.']);
}

static bool is_in_word(const char *at)
{
    return *at == '_' || g_unichar_isalnum(g_utf8_get_char(at));
}

/* libpfm4 puts two colons after a PMU's name. */
static bool joins_words(const char *at)
{
    return strchr("-:.", *at) && is_in_word(at + (g_str_has_prefix(at, "::") ? 2 : 1));
}

/* Of words that hyphens, colons and dots join. A function at its end is no part of it. */
static const char *end_of_chain(const char *start)
{
    const char *at = start, *hyphen = NULL;

    for (; *at; at = g_utf8_next_char(at)) {
        char *number_end = NULL;

        if (*at == '-' && starts_number(at + 1))
            g_ascii_strtod(at + 1, &number_end); /* 1e+3 has a sign of its own */
        if (!number_end && !is_in_word(at) && !joins_words(at))
            break;
        hyphen = *at == '-' ? at : hyphen;
        at = number_end ? number_end - 1 : at;
    }
    return hyphen && at[strspn(at, BLANKS)] == '(' ? hyphen : at;
}

static bool read_part(const struct reading *reading, const char *start, const char *end,
                      struct ppw_operand *operand)
{
    g_autofree char *name = g_strndup(start, end - start);
    char *number_end;

    if (!starts_number(name)) {
        *operand = (struct ppw_operand){ find(reading, name), 0 };
        return operand->place >= 0;
    }
    *operand = (struct ppw_operand){ -1, g_ascii_strtod(name, &number_end) };
    return !*number_end && isfinite(operand->value);
}

/* The ways to read a chain from one of its bytes on. */
struct ways {
    unsigned count; /* up to 2 */
    size_t end;     /* of the first part, in one of them */
    struct ppw_operand operand;
};

static void count_ways(const struct reading *reading, const char *chain, struct ways *ways)
{
    size_t length = strlen(chain);

    ways[length + 1].count = 1;
    for (size_t start = length; start-- > 0;) {
        if (start && chain[start - 1] != '-')
            continue;
        for (size_t end = start + 1; end <= MIN(length, start + LONGEST_BARE_NAME); end++) {
            struct ppw_operand operand;

            if ((end == length || chain[end] == '-') && ways[end + 1].count &&
                read_part(reading, chain + start, chain + end, &operand))
                ways[start] =
                    (struct ways){ MIN(2, ways[start].count + ways[end + 1].count), end, operand };
        }
    }
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
/* A hyphen is part of a name or a minus. Only one choice for each may make all names known. */
static bool read_chain(struct reading *reading, const char *chain)
{
    const char *start = reading->at;
    size_t length = strlen(chain);

    /* An event that was not counted must not turn into a difference. */
    if (!reading->scope || !strchr(chain, '-') || ppw_event_equivalents(chain)) {
        int place = find(reading, chain);

        emit_operand(reading, (struct ppw_operand){ place, 0 }, start + length);
        return place >= 0 || fail_unknown(reading, start, chain);
    }

    g_autofree struct ways *ways = g_new0(struct ways, length + 2);

    count_ways(reading, chain, ways);
    if (!ways->count)
        return fail_unknown(reading, start, chain);
    if (ways->count > 1)
        return fail(reading, start,
                    "%s can be read in two ways; put a name in double quotes, or spaces around a "
                    "minus",
                    chain);
    for (size_t part = 0; part < length; part = ways[part].end + 1) {
        emit(reading, part ? "-" : "");
        emit_operand(reading, ways[part].operand, start + ways[part].end);
    }
    return true;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

static bool open_parenthesis(struct reading *reading, bool is_call)
{
    if (reading->depth == PPW_FORMULA_MAX_DEPTH)
        return fail(reading, reading->at, "parentheses may be nested %d deep at most",
                    PPW_FORMULA_MAX_DEPTH);
    reading->is_call[reading->depth] = is_call;
    reading->opened[reading->depth++] = reading->at;
    emit(reading, "(");
    reading->at++;
    return true;
}

static bool read_word(struct reading *reading)
{
    const char *end = end_of_chain(reading->at), *next = end + strspn(end, BLANKS);
    g_autofree char *word = g_strndup(reading->at, end - reading->at);

    if (*next != '(')
        return read_chain(reading, word);
    if (!g_strv_contains(functions, word)) {
        g_autofree char *all = g_strjoinv(", ", (char **)functions);

        return fail(reading, reading->at, "%s is no function; there are %s", word, all);
    }
    emit(reading, word);
    reading->at = next;
    return open_parenthesis(reading, true);
}

static bool read_quoted(struct reading *reading)
{
    const char *start = reading->at, *end = strchr(start + 1, '"');

    if (!end)
        return fail(reading, start, "this quote is never closed");

    g_autofree char *name = g_strndup(start + 1, end - start - 1);
    int place = find(reading, name);

    emit_operand(reading, (struct ppw_operand){ place, 0 }, end + 1);
    return place >= 0 || fail_unknown(reading, start, name);
}

static bool fail_expecting(struct reading *reading, const char *wanted)
{
    const char *at = reading->at;

    if (!*at)
        return fail(reading, at, "%s is missing at the end", wanted);
    return fail(reading, at, "%s must come before \"%.*s\"", wanted,
                (int)((is_in_word(at) ? end_of_chain(at) : g_utf8_next_char(at)) - at), at);
}

static bool read_operand(struct reading *reading)
{
    bool is_negative = false;

    /* muparser takes one sign at most. */
    for (; *reading->at && strchr("+-" BLANKS, *reading->at); reading->at++)
        is_negative ^= *reading->at == '-';
    emit(reading, is_negative ? "-" : "");

    const char *start = reading->at;
    char *end;

    if (starts_number(start)) {
        double value = g_ascii_strtod(start, &end);

        emit_operand(reading, (struct ppw_operand){ -1, value }, end);
        return isfinite(value) || fail(reading, start, "this number is too large");
    }
    return *start == '('       ? open_parenthesis(reading, false)
           : *start == '"'     ? read_quoted(reading)
           : is_in_word(start) ? read_word(reading)
                               : fail_expecting(reading, "a name or a number");
}

static bool read_operator(struct reading *reading)
{
    const char *at = reading->at, *const *known = operators;

    while (*known && !g_str_has_prefix(at, *known))
        known++;
    if (*at == ')' && !reading->depth)
        return fail(reading, at, "this parenthesis closes none");
    if (*at == ',' && !(reading->depth && reading->is_call[reading->depth - 1]))
        return fail(reading, at,
                    "a comma only separates a function's arguments; write 1.5 or 1000");
    if (!*known && *at != ')' && *at != ',')
        return fail_expecting(reading, "an operator");

    const char *token = *known ? *known : *at == ')' ? ")" : ",";

    emit(reading, g_str_equal(token, "**") ? "^" : token);
    reading->at += strlen(token);
    reading->depth -= *at == ')';
    reading->wants_operand = *at != ')';
    return true;
}

bool ppw_translate(ppw_translation *out, const char *formula, const struct ppw_formula_scope *scope,
                   GError **error)
{
    struct reading reading = { out, scope, error, formula, .wants_operand = true };
    size_t length = strnlen(formula, PPW_FORMULA_MAX_LENGTH + 1);
    const char *invalid;

    *out =
        (ppw_translation){ g_string_new(""), g_array_new(false, false, sizeof(struct ppw_operand)),
                           g_array_new(false, false, sizeof(const char *)), NULL };
    if (length > PPW_FORMULA_MAX_LENGTH)
        return fail(&reading, formula + PPW_FORMULA_MAX_LENGTH,
                    "a formula may have %d bytes at most", PPW_FORMULA_MAX_LENGTH);
    if (!g_utf8_validate(formula, -1, &invalid))
        return fail(&reading, invalid, "this is not UTF-8");
    for (;;) {
        reading.at += strspn(reading.at, BLANKS);
        if (!*reading.at && !reading.wants_operand)
            break;
        if (!(reading.wants_operand ? read_operand(&reading) : read_operator(&reading)))
            return false;
    }
    return !reading.depth ||
           fail(&reading, reading.opened[reading.depth - 1], "this parenthesis is never closed");
}

void ppw_translation_clear(ppw_translation *translation)
{
    g_string_free(translation->text, true);
    g_clear_pointer(&translation->operands, g_array_unref);
    g_array_unref(translation->origins);
}
