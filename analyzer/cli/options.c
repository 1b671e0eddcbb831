/* Parses ppwprof's command line and prints its help. */
#include "analyzer/cli/cli.h"

#include "analyzer/views/exporters.h"
#include "analyzer/views/options.h"
#include "analyzer/views/report.h"

#include <string.h>

#define SMALLEST_PICTURE 160
#define LARGEST_PICTURE 8192

/* Those that are no part of a query. */
enum option {
    FORMAT,
    OUTPUT,
    WORKSPACE,
    SORT,
    REVERSE,
    SEARCH,
    TOP,
    WIDTH,
    CHART,
    SIZE,
    THEME,
    MAX_EVENTS,
    AS,
    PROFILE_ONLY,
    NO_SOURCES,
    ANONYMOUS,
    EVENT,
    BINARY,
    PERIOD,
    HELP,
    VERSION,
    OPTION_COUNT
};

static const struct {
    const char *name;
    char letter;
    uint64_t group;
    const char *value, *help; /* a flag has no value */
    const char *const *choices;
} options[OPTION_COUNT] = {
    [FORMAT] = { "format", 0, OPTION_TABLE | OPTION_PAGE, "FORMAT",
                 "What to write (default: by --output, else text)", ppw_file_format_names },
    [OUTPUT] = { "output", 'o', OPTION_OUTPUT, "FILE",
                 "Write to FILE, replacing it only once all is written" },
    [WORKSPACE] = { "workspace", 0, OPTION_WORKSPACE, "W.pbw",
                    "The inputs are names of revisions in W.pbw" },
    [SORT] = { "sort", 0, OPTION_TABLE, "COLUMN",
               "Sort by a column: text upwards, numbers downwards" },
    [REVERSE] = { "reverse", 0, OPTION_TABLE, NULL, "With --sort: the other way round" },
    [SEARCH] = { "search", 0, OPTION_TABLE, "TEXT",
                 "Only rows that hold TEXT, and the paths to them" },
    [TOP] = { "top", 0, OPTION_TABLE | OPTION_PAGE, "N",
              "Text and HTML stop at N rows (default 40 and 200; 0 for all)" },
    [WIDTH] = { "width", 0, OPTION_TABLE | OPTION_PAGE, "N",
                "Text shortens names to fit N columns (0 for never)" },
    [CHART] = { "chart", 0, OPTION_CHART, "NAME",
                "Which of the view's charts to draw (default: its first)" },
    [SIZE] = { "size", 0, OPTION_CHART, "WIDTHxHEIGHT", "The size of a chart, in pixels" },
    [THEME] = { "theme", 0, OPTION_TABLE | OPTION_PAGE, "THEME",
                "The colours (default: light; HTML follows the browser)", ppw_theme_names },
    [MAX_EVENTS] = { "max-events", 0, OPTION_PAGE, "N",
                     "report: replay no longer trace (default 100000000; 0 for any)" },
    [AS] = { "as", 0, OPTION_EXPORT, "FORMAT", "export: the format to write" },
    [PROFILE_ONLY] = { "profile-only", 'p', OPTION_SLICE, NULL, "slice: leave out the trace" },
    [NO_SOURCES] = { "no-sources", 0, OPTION_SLICE, NULL, "slice: leave out the source texts" },
    [ANONYMOUS] = { "anonymous", 0, OPTION_SLICE, NULL,
                    "slice: leave out sources, hosts, folders and command lines" },
    [EVENT] = { "event", 0, OPTION_IMPORT, "NAME",
                "Of perf script text: the event to keep (default: the first)" },
    [BINARY] = { "binary", 0, OPTION_IMPORT, "PROGRAM",
                 "Of a VMS graph or CTF trace: the program that names its addresses" },
    [PERIOD] = { "period", 0, OPTION_IMPORT, "SECONDS",
                 "The time between a PMCTrack log's rows, or of one folded sample" },
    [HELP] = { "help", 'h', 0, NULL, "Show this help" },
    [VERSION] = { "version", 'V', 0, NULL, "Show the version" },
};

static const char examples[] =
    "Examples:\n"
    "  ppwprof run.ppw                                 where the time went\n"
    "  ppwprof waits --help                            the options of one view\n"
    "  ppwprof tree --callers --search=malloc run.ppw  who calls malloc\n"
    "  ppwprof --by=thread --output=p.csv run.ppw      every thread, for a spreadsheet\n"
    "  ppwprof flame --output=flame.svg run.ppw        a flame graph\n"
    "  ppwprof workspace w.pbw add v1 a-1.ppw a-2.ppw  make two runs a revision\n"
    "  ppwprof scaling w.pbw                           speedup of each revision\n"
    "  ppwprof compare --workspace=w.pbw v1 v2 --fail-above=5\n"
    "\n"
    "Exit status: 0 done, 1 unreadable input or another failure, 2 wrong usage,\n"
    "3 the gate found a regression, 4 the gate could not tell.\n";

static char *values[OPTION_COUNT];
static gboolean flags[OPTION_COUNT];

/* One for each of ppw_query_options. */
static struct given {
    char **values;
    gboolean flag;
} * given;

void print_option(const char *name, const char *value, const char *help, const char *const *choices)
{
    g_autofree char *spelling = g_strconcat(name, value ? "=" : NULL, value, NULL);
    g_autofree char *list = choices ? g_strjoinv(", ", (char **)choices) : NULL;

    printf("  --%-19s %s\n", spelling, help);
    if (list)
        printf("%24s%s of: %s\n", "", g_str_has_suffix(spelling, "...") ? "Any" : "One", list);
}

static void print_charts(void)
{
    puts("\nCharts, for --chart:");
    for (const struct ppw_view *view = ppw_views; view < ppw_views + ppw_view_count; view++) {
        g_autofree char *names = ppw_chart_names(view->charts);

        if (view->charts)
            printf("  %-18s%s\n", view->name, names);
    }
}

static void print_options(uint64_t groups)
{
    puts("\nOptions:");
    for (const struct ppw_query_option *option = ppw_query_options;
         option < ppw_query_options + ppw_query_option_count; option++)
        if (option->group & groups)
            print_option(option->name, option->value, option->help, option->names);
    for (int i = 0; i < OPTION_COUNT; i++)
        if (options[i].group & groups || groups == UINT64_MAX)
            print_option(options[i].name, options[i].value, options[i].help, options[i].choices);
}

static void print_view_help(const struct ppw_view *view)
{
    static const char *const operands[] = {
        [PPW_INPUT_ONE_RUN] = "F.ppw",
        [PPW_INPUT_REVISIONS] = "F.ppw... | W.pbw",
        [PPW_INPUT_TWO_SIDES] = "BASE.ppw NEW.ppw | --workspace=W.pbw BASE NEW",
    };
    g_autofree char *charts = ppw_chart_names(view->charts);

    printf("Usage: ppwprof %s [OPTION...] %s\n%s.\n", view->name, operands[view->input],
           view->help);
    if (view->charts)
        printf("\nCharts, for --chart: %s\n", charts);
    print_options(view->options | (OPTIONS_OF_VIEWS & ~OPTION_IMPORT));
    printf("\n'ppwprof --help' lists the other views, and 'ppwhelp --search=%s' finds this one in\n"
           "the manual.\n",
           view->name);
}

void print_help(const struct ppw_view *view)
{
    if (view) {
        print_view_help(view);
        return;
    }
    puts("Usage: ppwprof [VIEW] [OPTION...] INPUT...\n"
         "       ppwprof COMMAND OPERAND...\n"
         "Analyses runs (.ppw) and workspaces (.pbw). The default view is profile.\n\nViews:");
    for (uint32_t i = 0; i < ppw_view_count; i++)
        printf("  %-18s%s\n", ppw_views[i].name, ppw_views[i].help);
    print_charts();
    puts("\nCommands:");
    for (const struct command *command = commands; command->name; command++)
        printf("  %s %s\n              %s\n", command->name, command->operands, command->help);
    puts("\nFormats, for export --as:");
    for (const struct ppw_exporter *const *exporter = ppw_exporters; *exporter; exporter++)
        printf("  %-18s%s\n", (*exporter)->name, (*exporter)->title);
    print_options(UINT64_MAX);
    printf("\n%s", examples);
}

/* Each of these leaves its result alone if the option is absent. */
static bool parse_choice(enum option option, const char *const *names, int *choice, GError **error)
{
    return !values[option] ||
           ppw_parse_choice(options[option].name, values[option], names, choice, error);
}

static bool parse_whole(enum option option, int64_t *number, GError **error)
{
    return !values[option] ||
           ppw_parse_whole(options[option].name, values[option], 0, number, error);
}

static bool parse_period(int64_t *period_ns, GError **error)
{
    if (!values[PERIOD])
        return true;
    return ppw_parse_seconds(options[PERIOD].name, values[PERIOD], period_ns, error) &&
           (*period_ns > 0 || fail_usage(error, "--period must be more than 0"));
}

static bool parse_format(struct arguments *arguments, GError **error)
{
    const char *const *names = ppw_file_format_names;
    const char *dot = values[OUTPUT] && !values[FORMAT] ? strrchr(values[OUTPUT], '.') : NULL;
    g_autofree char *suffix = g_ascii_strdown(dot ? dot + 1 : "", -1);
    int format = 0;

    for (int i = 0; names[i]; i++)
        if (g_str_equal(names[i], suffix))
            format = i;
    if (!parse_choice(FORMAT, names, &format, error))
        return false;
    arguments->export.format = format;
    arguments->names_format = format || values[FORMAT] || g_str_equal(suffix, "txt");
    return true;
}

static bool parse_size(struct ppw_point *size, GError **error)
{
    g_auto(GStrv) sides = values[SIZE] ? g_strsplit_set(values[SIZE], "xX", -1) : NULL;
    gint64 width, height;

    if (!sides)
        return true;
    if (g_strv_length(sides) != 2 ||
        !g_ascii_string_to_signed(sides[0], 10, SMALLEST_PICTURE, LARGEST_PICTURE, &width, NULL) ||
        !g_ascii_string_to_signed(sides[1], 10, SMALLEST_PICTURE, LARGEST_PICTURE, &height, NULL))
        return fail_usage(error, "--size takes WIDTHxHEIGHT, each from %d to %d, not '%s'",
                          SMALLEST_PICTURE, LARGEST_PICTURE, values[SIZE]);
    *size = (struct ppw_point){ (double)width, (double)height };
    return true;
}

static bool parse_look(struct ppw_export *export, GError **error)
{
    int theme = PPW_THEME_LIGHT;

    if (!parse_choice(THEME, ppw_theme_names, &theme, error))
        return false;
    export->theme = theme;
    export->themed = values[THEME] != NULL;
    return parse_size(&export->size, error);
}

static bool parse_query(struct arguments *arguments, GError **error)
{
    static char *nodes;
    struct ppw_query *query = &arguments->query;

    for (uint32_t i = 0; i < ppw_query_option_count; i++) {
        /* A slice takes a list there. */
        if (given[i].values && ppw_query_options[i].group == PPW_OPTION_SIZE &&
            g_strcmp0(*arguments->words, "slice") == 0) {
            g_free(nodes);
            arguments->slicing.nodes = nodes = g_strjoinv(",", given[i].values);
            continue;
        }
        if (given[i].flag && !ppw_query_set(query, &ppw_query_options[i], NULL, error))
            return false;
        for (char **value = given[i].values; value && *value; value++)
            if (!ppw_query_set(query, &ppw_query_options[i], *value, error))
                return false;
    }
    return ppw_query_check(query, error);
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
static void add_query_entries(GOptionContext *context)
{
    g_autofree GOptionEntry *entries = g_new0(GOptionEntry, ppw_query_option_count + 1);

    for (uint32_t i = 0; given && i < ppw_query_option_count; i++)
        g_strfreev(given[i].values);
    g_free(given);
    given = g_new0(struct given, ppw_query_option_count);
    for (uint32_t i = 0; i < ppw_query_option_count; i++) {
        bool flag = ppw_query_options[i].kind == PPW_VALUE_FLAG;

        entries[i] = (GOptionEntry){
            .long_name = ppw_query_options[i].name,
            .arg = flag ? G_OPTION_ARG_NONE : G_OPTION_ARG_FILENAME_ARRAY,
            .arg_data = flag ? (void *)&given[i].flag : &given[i].values,
        };
    }
    g_option_context_add_main_entries(context, entries, NULL);
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

bool parse_arguments(int argc, char **argv, struct arguments *arguments, GError **error)
{
    static char **words;
    static char *no_words[] = { NULL };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    GOptionEntry entries[OPTION_COUNT + 2] = {
        [OPTION_COUNT] = { G_OPTION_REMAINING, .arg = G_OPTION_ARG_FILENAME_ARRAY,
                           .arg_data = &words },
    };

    /* ppwmpi takes several command lines. */
    g_clear_pointer(&words, g_strfreev);
    for (int i = 0; i < OPTION_COUNT; i++) {
        g_clear_pointer(&values[i], g_free);
        flags[i] = false;
    }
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
    add_query_entries(context);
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
        .chart = values[CHART],
        .as = values[AS],
        .slicing = { .profile_only = flags[PROFILE_ONLY],
                     .no_sources = flags[NO_SOURCES],
                     .anonymous = flags[ANONYMOUS] },
        .import = { .event = values[EVENT], .binary = values[BINARY] },
        .top = PPW_ALL,
        .width = PPW_ALL,
        .max_events = PPW_REPORT_MAX_EVENTS,
        .reverse = flags[REVERSE],
        .help = flags[HELP],
        .version = flags[VERSION],
    };
    if (flags[REVERSE] && !values[SORT])
        return fail_usage(error, "--reverse needs --sort");
    if (values[OUTPUT] && !*values[OUTPUT])
        return fail_usage(error, "--output takes a file name");
    return parse_format(arguments, error) && parse_look(&arguments->export, error) &&
           parse_query(arguments, error) && parse_whole(TOP, &arguments->top, error) &&
           parse_whole(WIDTH, &arguments->width, error) &&
           parse_whole(MAX_EVENTS, &arguments->max_events, error) &&
           parse_period(&arguments->import.period_ns, error);
}

bool check_options(const char *name, uint64_t allowed, GError **error)
{
    for (int i = 0; i < OPTION_COUNT; i++)
        if ((values[i] || flags[i]) && !(options[i].group & allowed))
            return fail_usage(error, "--%s does not apply to %s", options[i].name, name);
    for (uint32_t i = 0; i < ppw_query_option_count; i++)
        if ((given[i].values || given[i].flag) && !(ppw_query_options[i].group & allowed))
            return fail_usage(error, "--%s does not apply to %s", ppw_query_options[i].name, name);
    return true;
}
