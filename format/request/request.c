/* Reads and writes requests for probes. */
#include "format/request/request.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define SHORTEST_PERIOD_S 0.0001
#define LONGEST_PERIOD_S 86400
#define BOM "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"
#define IN_NAMES G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-"
#define PLAIN IN_NAMES "+.,:/=*@%"

GQuark ppw_request_error_quark(void)
{
    return g_quark_from_static_string("ppw_request_error");
}

#define REFUSE(error, ...) (g_set_error(error, PPW_REQUEST_ERROR, 0, __VA_ARGS__), false)

static bool take_period(struct ppw_request *request, const char *text, GError **error)
{
    char *unit = NULL;
    double seconds = g_ascii_strtod(text, &unit);

    request->is_off = !g_ascii_strcasecmp(text, "off");
    if (request->is_off)
        return true;
    if (!g_ascii_strcasecmp(unit, "ms"))
        seconds /= 1000;
    else if (*unit && g_ascii_strcasecmp(unit, "s") != 0)
        seconds = 0;
    if (!(seconds >= SHORTEST_PERIOD_S && seconds <= LONGEST_PERIOD_S))
        return REFUSE(error,
                      "period takes seconds from 0.0001 to %d, such as 0.5 or 20ms, not '%s'",
                      LONGEST_PERIOD_S, text);
    request->period_ns = (uint64_t)(seconds * 1e9 + 0.5);
    return true;
}

static bool take_option(struct ppw_request *request, const char *word, GError **error)
{
    const char *equals = strchr(word, '=');

    if (!equals || equals == word || equals != word + strspn(word, IN_NAMES) || !equals[1])
        return REFUSE(error, "'%s' is no option: write NAME=VALUE, without blanks", word);

    g_autofree char *name = g_ascii_strdown(word, equals - word);

    if (g_str_equal(name, "period"))
        return take_period(request, equals + 1, error);
    g_ptr_array_add(request->options, g_strconcat(name, equals, NULL));
    return true;
}

/* A name may be one quoted word or several. */
static char *name_of(char **words, size_t count)
{
    g_autoptr(GString) name = g_string_new(NULL);

    if (count == 1 && strchr(*words, '/'))
        return g_strdup(*words);
    for (size_t i = 0; i < count; i++) {
        g_auto(GStrv) parts = g_strsplit_set(words[i], " \t", -1);

        for (char **part = parts; *part; part++)
            if (**part)
                g_string_append_printf(name, "%s%s", name->len ? " " : "", *part);
    }
    return g_ascii_strdown(name->str, -1);
}

static bool check_text(const char *text, GError **error)
{
    if (strlen(text) > PPW_REQUEST_MAX_BYTES)
        return REFUSE(error, "a request may have at most %d bytes", PPW_REQUEST_MAX_BYTES);
    if (!g_utf8_validate(text, -1, NULL))
        return REFUSE(error, "a request must be UTF-8 text");
    for (const char *at = text; *at; at++)
        if (g_ascii_iscntrl(*at) && *at != '\t')
            return REFUSE(error, "a request is one line, without control characters");
    return true;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
struct ppw_request *ppw_request_parse(const char *text, GError **error)
{
    g_autoptr(ppw_request) request = g_new0(struct ppw_request, 1);
    g_autoptr(GError) cause = NULL;
    g_auto(GStrv) words = NULL;
    size_t count = 0;

    request->options = g_ptr_array_new_with_free_func(g_free);
    if (!check_text(text, error))
        return NULL;
    if (!g_shell_parse_argv(text, NULL, &words, &cause) &&
        cause->code != G_SHELL_ERROR_EMPTY_STRING) {
        g_set_error(error, PPW_REQUEST_ERROR, 0, "'%s' ends inside quotes or in a backslash", text);
        return NULL;
    }
    while (words && words[count] && strcspn(words[count], "=") >= strcspn(words[count], "/"))
        count++;
    request->name = name_of(words, count);
    if (!*request->name) {
        g_set_error(error, PPW_REQUEST_ERROR, 0, "'%s' does not begin with a probe's name", text);
        return NULL;
    }
    for (; words && words[count]; count++)
        if (!take_option(request, words[count], error))
            return NULL;
    return g_steal_pointer(&request);
}

void ppw_request_free(struct ppw_request *request)
{
    if (!request)
        return;
    g_free(request->name);
    g_ptr_array_unref(request->options);
    g_free(request);
}

struct ppw_request *ppw_request_copy(const struct ppw_request *request)
{
    struct ppw_request *copy = g_memdup2(request, sizeof *request);

    copy->name = g_strdup(request->name);
    copy->options = g_ptr_array_new_with_free_func(g_free);
    ppw_request_extend(copy, request);
    return copy;
}

void ppw_request_extend(struct ppw_request *request, const struct ppw_request *more)
{
    for (unsigned i = 0; i < more->options->len; i++)
        g_ptr_array_add(request->options, g_strdup(more->options->pdata[i]));
    if (more->period_ns)
        request->period_ns = more->period_ns;
}

void ppw_request_override(struct ppw_request *request, const struct ppw_request *changes)
{
    for (unsigned i = request->options->len; i--;) {
        const char *option = request->options->pdata[i];
        g_autofree char *name = g_strndup(option, strcspn(option, "="));

        if (ppw_request_option(changes, name, 0))
            g_ptr_array_remove_index(request->options, i);
    }
    ppw_request_extend(request, changes);
}

const char *ppw_request_option(const struct ppw_request *request, const char *name, unsigned nth)
{
    size_t length = strlen(name);

    for (unsigned i = 0; i < request->options->len; i++) {
        const char *option = request->options->pdata[i];

        if (!strncmp(option, name, length) && option[length] == '=' && !nth--)
            return option + length + 1;
    }
    return NULL;
}

static void append_word(GString *text, const char *word, const char *plain)
{
    g_autofree char *quoted = word[strspn(word, plain)] ? g_shell_quote(word) : NULL;

    g_string_append_printf(text, "%s%s", text->len ? " " : "", quoted ? quoted : word);
}

char *ppw_request_text(const struct ppw_request *request)
{
    GString *text = g_string_new(NULL);
    char seconds[G_ASCII_DTOSTR_BUF_SIZE];

    append_word(text, request->name, strchr(request->name, '/') ? PLAIN : PLAIN " ");
    for (unsigned i = 0; i < request->options->len; i++)
        append_word(text, request->options->pdata[i], PLAIN);
    g_ascii_formatd(seconds, sizeof seconds, "%.14g", (double)request->period_ns / 1e9);
    if (request->is_off || request->period_ns)
        g_string_append_printf(text, " period=%s", request->is_off ? "off" : seconds);
    return g_string_free(text, false);
}

static bool add_line(GPtrArray *requests, char *line, GError **error)
{
    if (!*g_strstrip(line) || *line == '#')
        return true;
    if (requests->len == PPW_MAX_REQUESTS)
        return REFUSE(error, "a recording takes at most %d probes", PPW_MAX_REQUESTS);

    g_autoptr(ppw_request) request = ppw_request_parse(line, error);

    if (request)
        g_ptr_array_add(requests, ppw_request_text(request));
    return request != NULL;
}

static bool add_lines(GPtrArray *requests, const char *bytes, size_t size, GError **error)
{
    if (size > PPW_REQUEST_MAX_FILE_BYTES)
        return REFUSE(error, "a file of probes may have at most 1 MB");
    if (size && memchr(bytes, 0, size))
        return REFUSE(error, "it has zero bytes, as UTF-16 does; save it as UTF-8");

    g_autofree char *text = g_strndup(size ? bytes : "", size);
    char *line = text + (g_str_has_prefix(text, BOM) ? strlen(BOM) : 0);

    for (char *at = text; (at = strstr(at, NO_BREAK_SPACE));)
        memset(at, ' ', strlen(NO_BREAK_SPACE));
    for (unsigned number = 1; *line; number++) {
        char *end = line + strcspn(line, "\r\n");
        char *next = end + (*end != 0) + (end[0] == '\r' && end[1] == '\n');

        *end = '\0';
        if (!add_line(requests, line, error)) {
            g_prefix_error(error, "line %u: ", number);
            return false;
        }
        line = next;
    }
    return requests->len || REFUSE(error, "it names no probe");
}

char **ppw_requests_parse(const char *bytes, size_t size, GError **error)
{
    g_autoptr(GPtrArray) requests = g_ptr_array_new_with_free_func(g_free);

    if (!add_lines(requests, bytes, size, error))
        return NULL;
    g_ptr_array_add(requests, NULL);
    return (char **)g_ptr_array_free(g_steal_pointer(&requests), false);
}

char **ppw_requests_load(const char *path, GError **error)
{
    g_autofree char *bytes = g_malloc(PPW_REQUEST_MAX_FILE_BYTES + 1);
    FILE *file = fopen(path, "re");
    size_t size = file ? fread(bytes, 1, PPW_REQUEST_MAX_FILE_BYTES + 1, file) : 0;
    char **requests = NULL;

    if (!file || ferror(file))
        g_set_error_literal(error, PPW_REQUEST_ERROR, 0, g_strerror(errno));
    else
        requests = ppw_requests_parse(bytes, size, error);
    if (file)
        fclose(file);
    if (!requests)
        g_prefix_error(error, "%s: ", path);
    return requests;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
