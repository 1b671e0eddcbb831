/* Turns cells into text for people: scaled units, visible control characters, shortened names. */
#include "viz/cell_text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define ELLIPSIS "..."
#define ELLIPSIS_WIDTH 3
#define DEEPEST_BRACKETS_TRIED 3
#define SHORTEST_WITH_END 12 /* columns; in fewer, a name keeps only its start */

/* Writes backwards from `end`, and returns the start. */
static char *put_digits(char *end, uint64_t number, int least)
{
    for (; number || least > 0; number /= 10, least--)
        *--end = (char)('0' + number % 10);
    return end;
}

/* A window runs in the user's locale, and must still show what the terminal shows. */
static void append_fixed(GString *out, double value, int decimals)
{
    static const char *const formats[] = { "%.0f", "%.1f", "%.2f" };
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    unsigned scale = decimals == 2 ? 100 : decimals == 1 ? 10 : 1;
    double scaled = value * scale;

    /* printf is slow, and needed only where the product's rounding could tip a half. */
    if (signbit(value) || !(scaled < 1e9) || fabs(scaled - floor(scaled) - 0.5) < 1e-6) {
        g_string_append(out, g_ascii_formatd(digits, sizeof digits, formats[decimals], value));
        return;
    }

    uint32_t rounded = (uint32_t)lround(scaled);
    char *end = digits + sizeof digits, *start = put_digits(end, rounded % scale, decimals);

    if (decimals)
        *--start = '.';
    start = put_digits(start, rounded / scale, 1);
    g_string_append_len(out, start, end - start);
}

void ppw_format_duration(GString *out, int64_t ns)
{
    static const char *const units[] = { " ns", " us", " ms", " s" };
    double value = (double)ns;
    size_t unit = 0;

    for (; fabs(value) >= 999.5 && unit + 1 < G_N_ELEMENTS(units); unit++)
        value /= 1000;
    append_fixed(out, value, unit == 0 || fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2);
    g_string_append(out, units[unit]);
}

static void append_count(GString *out, int64_t count)
{
    char digits[32], *end = digits + sizeof digits, *start = end;
    uint64_t left = count < 0 ? -(uint64_t)count : (uint64_t)count;

    for (; left >= 1000; left /= 1000) {
        start = put_digits(start, left % 1000, 3);
        *--start = ',';
    }
    start = put_digits(start, left, 1);
    if (count < 0)
        *--start = '-';
    g_string_append_len(out, start, end - start);
}

static size_t printable_length(const char *text)
{
    const char *at = text;

    while (*at >= ' ' && *at <= '~')
        at++;
    return (size_t)(at - text);
}

/* Besides the controls, what breaks a line or turns the direction of its neighbours around. */
static bool disturbs_display(gunichar c)
{
    return g_unichar_iscntrl(c) || (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

void ppw_format_text_keeping(GString *out, const char *text, const char *kept)
{
    size_t printable = printable_length(text);

    g_string_append_len(out, text, (gssize)printable);
    if (!text[printable])
        return;

    g_autofree char *valid = g_utf8_make_valid(text + printable, -1);
    const char *plain = valid;

    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        if (g_ascii_isprint(*at) || strchr(kept, *at))
            continue;

        gunichar c = g_utf8_get_char(at);

        if (disturbs_display(c)) {
            g_string_append_len(out, plain, at - plain);
            g_string_append_printf(out, c < 0x80 ? "\\x%02x" : "\\u%04x", c);
            plain = g_utf8_next_char(at);
        }
    }
    g_string_append(out, plain);
}

void ppw_format_text(GString *out, const char *text)
{
    ppw_format_text_keeping(out, text, "");
}

static unsigned character_width(const char *at)
{
    if (g_ascii_isprint(*at))
        return 1;

    gunichar c = g_utf8_get_char(at);

    return g_unichar_iszerowidth(c) ? 0 : 1 + g_unichar_iswide(c);
}

unsigned ppw_text_width(const char *text)
{
    unsigned width = printable_length(text);

    for (text += width; *text; text = g_utf8_next_char(text))
        width += character_width(text);
    return width;
}

/* The length of what starts here and stays whole although it has brackets, else 1. */
static size_t unbracketed_length(const char *at)
{
    if (*at == 'o' && g_str_has_prefix(at, "operator"))
        return strlen("operator") + strspn(at + strlen("operator"), "<>=-");
    if (*at == '(' && at[1] == ')')
        return 2;
    return 1;
}

/* Copies `name`, with an ellipsis for the contents of brackets nested deeper than `kept`. */
static void collapse_brackets(GString *out, const char *name, unsigned kept)
{
    unsigned depth = 0;

    g_string_truncate(out, 0);
    for (size_t length; *name; name += length) {
        /* A name that starts with a parenthesis, such as "(recording)", has no parameters there. */
        length = *name == '(' && !out->len ? strcspn(name, ")") : unbracketed_length(name);

        bool opens = length == 1 && strchr("<(", *name);

        if (depth > 0 && strchr(">)", *name))
            depth--;
        if (depth <= kept)
            g_string_append_len(out, name, length);
        if (opens && depth++ == kept)
            g_string_append(out, ELLIPSIS);
    }
}

/* Where the qualified name starts in a text such as "v2: lib::f". */
static size_t start_of_scopes(const char *text)
{
    const char *scope = strstr(text, "::"), *start = scope ? scope : text;

    if (start > text && start[-1] == ')')
        return 0; /* "(anonymous namespace)::" */
    while (start > text && !strchr(" ;", start[-1]))
        start--;
    return start - text;
}

/* Of a name whose brackets are collapsed: drops outer scopes, and then parameters and template
 * arguments, until it fits. */
static void drop_qualifiers(GString *name, unsigned width)
{
    static const char *const extras[] = { " const", "(" ELLIPSIS ")", "<" ELLIPSIS ">", "()" };

    for (size_t i = 0; i <= G_N_ELEMENTS(extras) && ppw_text_width(name->str) > width; i++) {
        const char *start = name->str + start_of_scopes(name->str), *kept = start, *scope;
        unsigned left = ppw_text_width(name->str);

        /* The class's name is worth more than any brackets. */
        while (left > width && (scope = strstr(kept, "::")) &&
               (i == G_N_ELEMENTS(extras) || strstr(scope + 2, "::")))
            for (; kept < scope + 2; kept = g_utf8_next_char(kept))
                left -= character_width(kept);
        g_string_erase(name, start - name->str, kept - start);
        if (left > width && i < G_N_ELEMENTS(extras))
            g_string_replace(name, extras[i], "", 0);
    }
}

/* The end of a qualified name says most, so it keeps two thirds. */
static void append_without_middle(GString *out, const char *text, unsigned width)
{
    unsigned room = MAX(width, ELLIPSIS_WIDTH) - ELLIPSIS_WIDTH, used = 0;
    unsigned left = ppw_text_width(text);
    const char *at = text;
    unsigned start = width < SHORTEST_WITH_END ? room : room / 3;

    for (; *at && used + character_width(at) <= start; at = g_utf8_next_char(at))
        used += character_width(at);
    g_string_append_len(out, text, at - text);
    g_string_append_len(out, ELLIPSIS, MIN(width, ELLIPSIS_WIDTH));
    for (left -= used; used + left > room; at = g_utf8_next_char(at))
        left -= character_width(at);
    g_string_append(out, at);
}

void ppw_format_name(GString *out, const char *name, unsigned width)
{
    size_t start = out->len;

    ppw_format_text(out, name);
    if (ppw_text_width(out->str + start) <= width)
        return;

    g_autoptr(GString) shorter = g_string_new(NULL);

    for (int kept = DEEPEST_BRACKETS_TRIED; kept >= 0; kept--) {
        collapse_brackets(shorter, out->str + start, kept);
        if (ppw_text_width(shorter->str) <= width)
            break;
    }
    drop_qualifiers(shorter, width);
    g_string_truncate(out, start);
    if (ppw_text_width(shorter->str) <= width)
        g_string_append(out, shorter->str);
    else
        append_without_middle(out, shorter->str, width);
}

/* A metric may be of any size, and must not show as 0.00 or as three hundred digits. */
static void append_number(GString *out, double number)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];

    if (number == 0 || (fabs(number) >= 0.1 && fabs(number) < 1e15))
        append_fixed(out, number, 2);
    else
        g_string_append(out, g_ascii_formatd(digits, sizeof digits, "%#.2g", number));
}

void ppw_format_cell(GString *out, const struct ppw_cell *cell)
{
    if (cell->type != PPW_TYPE_NULL && cell->marks & PPW_MARK_LOWER_BOUND)
        g_string_append(out, ">=");
    if (cell->type != PPW_TYPE_NULL && cell->marks & PPW_MARK_ESTIMATED)
        g_string_append(out, ppw_cell_number(cell) < 0 ? "~ " : "~"); /* apart from a minus */
    switch (cell->type) {
    case PPW_TYPE_TEXT:
        ppw_format_text(out, cell->text);
        break;
    case PPW_TYPE_COUNT:
        append_count(out, cell->integer);
        break;
    case PPW_TYPE_DURATION:
        ppw_format_duration(out, cell->integer);
        break;
    case PPW_TYPE_RATIO:
        append_fixed(out, cell->real * 100, 1);
        g_string_append_c(out, '%');
        break;
    case PPW_TYPE_NUMBER:
        if (fabs(cell->real) >= 999.995 && fabs(cell->real) < 0x1p62)
            append_count(out, llround(cell->real));
        else
            append_number(out, cell->real);
        break;
    case PPW_TYPE_FLAG:
        g_string_append(out, cell->integer ? "yes" : "no");
        break;
    default:
        g_string_append_c(out, '-');
    }
}

void ppw_format_table_cell(GString *out, const struct ppw_table *table, uint32_t row,
                           uint32_t column)
{
    g_autoptr(GString) path = NULL;
    struct ppw_cell cell = ppw_table_value(table, row, column, &path);

    ppw_format_cell(out, &cell);
}

void ppw_format_raw_number(GString *out, const struct ppw_cell *cell)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];

    if (cell->type == PPW_TYPE_FLAG) {
        g_string_append(out, cell->integer ? "true" : "false");
    } else if (cell->type == PPW_TYPE_COUNT || cell->type == PPW_TYPE_DURATION) {
        g_snprintf(digits, sizeof digits, "%" PRId64, cell->integer);
        g_string_append(out, digits);
    } else {
        g_string_append(out, g_ascii_formatd(digits, sizeof digits, "%.15g", cell->real));
    }
}
