/* Parses ppwprof's command line and prints its help. */
#include "analyzer/cli/cli.h"

#include <math.h>
#include <string.h>

#define LATEST_SECONDS 9e9 /* nanoseconds must fit 63 bits */

enum option {
    FORMAT,
    OUTPUT,
    BY,
    AGGREGATE,
    NODE,
    THREAD,
    FROM,
    TO,
    CALLERS,
    GROUP,
    OPERATION,
    MIN_SIZE,
    MAX_SIZE,
    LINE,
    WORKSPACE,
    FAIL_ABOVE,
    SORT,
    SEARCH,
    TOP,
    WIDTH,
    HELP,
    VERSION,
    OPTION_COUNT
};

static const struct {
    const char *name;
    char letter;
    unsigned group;
    const char *value, *help; /* a flag has no value */
} options[OPTION_COUNT] = {
    [FORMAT] = { "format", 0, OPTION_TABLE, "FORMAT",
                 "text, csv or json (default: by the --output name, else text)" },
    [OUTPUT] = { "output", 'o', OPTION_OUTPUT, "FILE",
                 "Write to FILE, replacing it only once all is written" },
    [BY] = { "by", 0, PPW_OPTION_BY, "GROUP",
             "A row for each function (default), callsite or thread" },
    [AGGREGATE] = { "aggregate", 0, PPW_OPTION_AGGREGATE, "HOW",
                    "Combine threads by sum (default), mean, min or max" },
    [NODE] = { "node", 0, PPW_OPTION_LOCATION, "N",
               "Only node N: a rank or process, else a thread" },
    [THREAD] = { "thread", 0, PPW_OPTION_LOCATION, "N",
                 "Only thread N of each process; 0 is the main thread" },
    [FROM] = { "from", 0, PPW_OPTION_WINDOW, "SECONDS",
               "Only the part of a trace after this time" },
    [TO] = { "to", 0, PPW_OPTION_WINDOW, "SECONDS", "Only the part of a trace before this time" },
    [CALLERS] = { "callers", 0, PPW_OPTION_CALLERS, NULL,
                  "tree: show each function with its callers below it" },
    [GROUP] = { "group", 0, PPW_OPTION_KEYS, "KEY,...",
                "transfers, locks: rows by pair, line, operation, size" },
    [OPERATION] = { "operation", 0, PPW_OPTION_TRANSFERS, "KIND",
                    "transfers: only send, put, get or atomic" },
    [MIN_SIZE] = { "min-size", 0, PPW_OPTION_TRANSFERS, "BYTES",
                   "transfers: only from this size up, such as 64K" },
    [MAX_SIZE] = { "max-size", 0, PPW_OPTION_TRANSFERS, "BYTES",
                   "transfers: only up to this size" },
    [LINE] = { "line", 0, PPW_OPTION_TRANSFERS, "FILE[:LINE]", "transfers: only calls from there" },
    [WORKSPACE] = { "workspace", 0, OPTION_WORKSPACE, "W.pbw",
                    "The inputs are names of revisions in W.pbw" },
    [FAIL_ABOVE] = { "fail-above", 0, PPW_OPTION_GATE, "PERCENT",
                     "compare: exit with 3 if run time grew by more" },
    [SORT] = { "sort", 0, OPTION_TABLE, "COLUMN",
               "Sort by a column: text upwards, numbers downwards" },
    [SEARCH] = { "search", 0, OPTION_TABLE, "TEXT",
                 "Only rows that hold TEXT, and the paths to them" },
    [TOP] = { "top", 0, OPTION_TABLE, "N", "Text stops at N rows (default 40; 0 for all)" },
    [WIDTH] = { "width", 0, OPTION_TABLE, "N",
                "Text shortens names to fit N columns (0 for never)" },
    [HELP] = { "help", 'h', 0, NULL, "Show this help" },
    [VERSION] = { "version", 'V', 0, NULL, "Show the version" },
};

static const char examples[] =
    "Examples:\n"
    "  ppwprof run.ppw                                 where the time went\n"
    "  ppwprof tree --callers --search=malloc run.ppw  who calls malloc\n"
    "  ppwprof --by=thread --output=p.csv run.ppw      every thread, for a spreadsheet\n"
    "  ppwprof workspace w.pbw add v1 a-1.ppw a-2.ppw  make two runs a revision\n"
    "  ppwprof scaling w.pbw                           speedup of each revision\n"
    "  ppwprof compare --workspace=w.pbw v1 v2 --fail-above=5\n"
    "\n"
    "Exit status: 0 done, 1 unreadable input or another failure, 2 wrong usage,\n"
    "3 the gate found a regression, 4 the gate could not tell.\n";

static char *values[OPTION_COUNT];
static gboolean flags[OPTION_COUNT];

void print_help(void)
{
    puts("Usage: ppwprof [VIEW] [OPTION...] INPUT...\n"
         "       ppwprof COMMAND OPERAND...\n"
         "Analyses runs (.ppw) and workspaces (.pbw). The default view is profile.\n\nViews:");
    for (uint32_t i = 0; i < ppw_view_count; i++)
        printf("  %-12s%s\n", ppw_views[i].name, ppw_views[i].help);
    puts("\nCommands:");
    for (const struct command *command = commands; command->name; command++)
        printf("  %s %s\n              %s\n", command->name, command->operands, command->help);
    puts("\nOptions:");
    for (int i = 0; i < OPTION_COUNT; i++) {
        g_autofree char *spelling =
            g_strconcat(options[i].name, options[i].value ? "=" : NULL, options[i].value, NULL);

        printf("  --%-20s%s\n", spelling, options[i].help);
    }
    printf("\n%s", examples);
}

static bool find_choice(enum option option, const char *word, const char *const *names, int *choice,
                        GError **error)
{
    g_autofree char *all = NULL;

    for (*choice = 0; names[*choice]; ++*choice)
        if (g_ascii_strcasecmp(names[*choice], word) == 0)
            return true;
    all = g_strjoinv(", ", (char **)names);
    return fail_usage(error, "--%s takes one of %s, not '%s'", options[option].name, all, word);
}

/* Each of these leaves its result alone if the option is absent. */
static bool parse_choice(enum option option, const char *const *names, int *choice, GError **error)
{
    return !values[option] || find_choice(option, values[option], names, choice, error);
}

static bool parse_keys(unsigned *keys, GError **error)
{
    g_auto(GStrv) words = values[GROUP] ? g_strsplit(values[GROUP], ",", -1) : NULL;
    int key;

    for (char **word = words; word && *word; word++) {
        if (!find_choice(GROUP, g_strstrip(*word), ppw_key_names, &key, error))
            return false;
        *keys |= 1u << key;
    }
    return !words || *keys || find_choice(GROUP, "", ppw_key_names, &key, error);
}

static bool parse_size(enum option option, int64_t *bytes, GError **error)
{
    if (!values[option])
        return true;

    static const char units[] = "KMG";
    g_autofree char *digits = g_ascii_strup(values[option], -1);
    char *last = digits + MAX(strlen(digits), 1) - 1;
    const char *unit = *last ? strchr(units, *last) : NULL;
    int shift = unit ? 10 * (int)(unit - units + 1) : 0;

    if (unit)
        *last = '\0';
    if (!g_ascii_string_to_signed(digits, 10, 0, INT64_MAX >> shift, bytes, NULL))
        return fail_usage(error, "--%s takes a number of bytes, perhaps with K, M or G, not '%s'",
                          options[option].name, values[option]);
    *bytes <<= shift;
    return true;
}

static bool parse_line(struct ppw_query *query, GError **error)
{
    char *colon = values[LINE] ? strrchr(values[LINE], ':') : NULL;

    if (colon && g_ascii_string_to_signed(colon + 1, 10, 1, G_MAXUINT32, &query->line, NULL))
        *colon = '\0';
    query->file = values[LINE];
    return !query->file || query->file[strspn(query->file, "0123456789")] ||
           fail_usage(error, "--line takes a file's name, then perhaps a colon and a line");
}

static bool parse_filters(struct ppw_query *query, GError **error)
{
    int operation = PPW_ALL;

    if (!parse_choice(OPERATION, ppw_operation_names, &operation, error) ||
        !parse_size(MIN_SIZE, &query->min_bytes, error) ||
        !parse_size(MAX_SIZE, &query->max_bytes, error) || !parse_line(query, error))
        return false;
    query->operation = operation;
    return query->max_bytes == PPW_ALL || query->min_bytes <= query->max_bytes ||
           fail_usage(error, "--min-size is larger than --max-size");
}

static bool parse_whole(enum option option, int64_t *number, GError **error)
{
    return !values[option] ||
           g_ascii_string_to_signed(values[option], 10, 0, G_MAXINT32, number, NULL) ||
           fail_usage(error, "--%s takes a whole number from 0 up, not '%s'", options[option].name,
                      values[option]);
}

static bool parse_real(enum option option, const char *unit, double *number, GError **error)
{
    char *end;

    if (!values[option])
        return true;
    *number = g_ascii_strtod(values[option], &end);
    return (end > values[option] && (!*end || g_str_equal(end, unit)) && *number >= 0 &&
            *number <= LATEST_SECONDS) ||
           fail_usage(error, "--%s takes %s, a number from 0 up, not '%s'", options[option].name,
                      options[option].value, values[option]);
}

static bool parse_time(enum option option, int64_t *ns, GError **error)
{
    double seconds = -1;

    if (!parse_real(option, "s", &seconds, error))
        return false;
    if (seconds >= 0)
        *ns = llround(seconds * 1e9);
    return true;
}

static bool parse_format(struct arguments *arguments, GError **error)
{
    static const char *const names[] = { "text", "csv", "json", NULL };
    static const char *const pictures[] = { "html", "svg", "png", "pdf", NULL };
    static ppw_write_function *const writers[] = { ppw_write_text, ppw_write_csv, ppw_write_json };
    const char *dot = values[OUTPUT] && !values[FORMAT] ? strrchr(values[OUTPUT], '.') : NULL;
    g_autofree char *suffix = g_ascii_strdown(dot ? dot + 1 : "", -1);
    int format = 0;

    if (g_strv_contains(pictures, suffix))
        return fail_usage(error, "%s cannot be written as %s: the formats are text, csv and json",
                          values[OUTPUT], suffix);
    for (int i = 0; names[i]; i++)
        if (g_str_equal(names[i], suffix))
            format = i;
    if (!parse_choice(FORMAT, names, &format, error))
        return false;
    arguments->write = writers[format];
    return true;
}

static bool parse_query(struct ppw_query *query, GError **error)
{
    int by = PPW_BY_FUNCTION, aggregate = PPW_AGGREGATE_SUM;
    double percent = -1;

    if (!parse_choice(BY, ppw_grouping_names, &by, error) ||
        !parse_choice(AGGREGATE, ppw_aggregate_names, &aggregate, error) ||
        !parse_whole(NODE, &query->node, error) || !parse_whole(THREAD, &query->thread, error) ||
        !parse_time(FROM, &query->from_ns, error) || !parse_time(TO, &query->to_ns, error) ||
        !parse_real(FAIL_ABOVE, "%", &percent, error) || !parse_keys(&query->keys, error) ||
        !parse_filters(query, error))
        return false;
    query->by = by;
    query->aggregate = aggregate;
    query->callers = flags[CALLERS];
    query->fail_above = percent / 100;
    return by != PPW_BY_THREAD || !values[AGGREGATE] ||
           fail_usage(error, "--by=thread keeps threads apart, so --aggregate has none to combine");
}

bool parse_arguments(int argc, char **argv, struct arguments *arguments, GError **error)
{
    static char **words;
    static char *no_words[] = { NULL };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    GOptionEntry entries[OPTION_COUNT + 2] = {
        [OPTION_COUNT] = { G_OPTION_REMAINING, .arg = G_OPTION_ARG_FILENAME_ARRAY,
                           .arg_data = &words },
    };

    /* As file names, values keep their bytes whatever the locale. */
    for (int i = 0; i < OPTION_COUNT; i++)
        entries[i] = (GOptionEntry){
            .long_name = options[i].name,
            .short_name = options[i].letter,
            .arg = options[i].value ? G_OPTION_ARG_FILENAME : G_OPTION_ARG_NONE,
            .arg_data = options[i].value ? (void *)&values[i] : &flags[i],
        };
    g_option_context_set_help_enabled(context, false);
    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, &argc, &argv, error))
        return false;
    *arguments = (struct arguments){
        .words = words ? words : no_words,
        .word_count = words ? g_strv_length(words) : 0,
        .query = PPW_QUERY_INIT,
        .output = values[OUTPUT],
        .workspace = values[WORKSPACE],
        .sort = values[SORT],
        .search = values[SEARCH],
        .top = PPW_ALL,
        .width = PPW_ALL,
        .help = flags[HELP],
        .version = flags[VERSION],
    };
    if (values[OUTPUT] && !*values[OUTPUT])
        return fail_usage(error, "--output takes a file name");
    return parse_format(arguments, error) && parse_query(&arguments->query, error) &&
           parse_whole(TOP, &arguments->top, error) && parse_whole(WIDTH, &arguments->width, error);
}

bool check_options(const char *name, unsigned allowed, GError **error)
{
    for (int i = 0; i < OPTION_COUNT; i++)
        if ((values[i] || flags[i]) && !(options[i].group & allowed))
            return fail_usage(error, "--%s does not apply to %s", options[i].name, name);
    return true;
}
