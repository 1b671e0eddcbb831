/* Parses the command line. Most options only set one of the recorder's variables. */
#include "record/launch/options.h"

#include "format/crew/crew.h"
#include "format/wire/hosts.h"
#include "format/wire/settings.h"
#include "record/launch/counters.h"
#include "record/launch/environment.h"
#include "record/launch/report.h"
#include "record/launch/selective_file.h"
#include "record/launch/triggers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum unit {
    SWITCH,
    COUNT,
    BYTES,
    MICROSECONDS_AS_NS,
    SECONDS_AS_MS
};

struct setting {
    const char *option, *variable;
    enum unit unit;
    uint64_t least, most; /* of the variable; a switch sets it to `least` */
    const char *argument, *expected, *help;
};

#define MANY (UINT64_C(1) << 53) /* a double holds every count up to here */

static const struct setting settings[] = {
    { "trace", PPW_ENV_TRACE, SWITCH, 1, .help = "Keep every event as well as the profile" },
    { "profile", PPW_ENV_TRACE, SWITCH, 0, .help = "Keep only the profile (the default)" },
    { "trace-buffer", PPW_ENV_TRACE_BUFFER, BYTES, 1, 1 << 30, "SIZE",
      "a size up to 1G, such as 512K", "Buffer this much for each thread" },
    { "trace-budget", PPW_ENV_TRACE_BUDGET, BYTES, 1, MANY, "SIZE", "a size such as 500M",
      "Trace until this much is on disk; the profile goes on" },
    { "trace-ring", PPW_ENV_TRACE_RING, SECONDS_AS_MS, 1, INT32_MAX, "SECONDS",
      "a number of seconds above 0", "Trace, keeping only the last seconds" },
    { "trace-off", PPW_ENV_TRACE_OFF, SWITCH, 1,
      .help = "Trace, but only once an agent starts it" },
    { "disable-throttling", PPW_ENV_NO_THROTTLING, SWITCH, 1, .help = "Time every call" },
    { "throttling-count", PPW_ENV_THROTTLE_COUNT, COUNT, 1, MANY, "N", "a whole number above 0",
      "Throttle no function before this many calls" },
    { "throttling-duration", PPW_ENV_THROTTLE_NS, MICROSECONDS_AS_NS, 0, MANY, "MICROSECONDS",
      "a number of microseconds", "Throttle only functions whose mean call is shorter" },
    { "sample-rate", PPW_ENV_SAMPLE_HZ, COUNT, 1, 20000, "HZ", "a whole number from 1 to 20000",
      "Take this many samples a second of CPU time" },
    { "disable-sampling", PPW_ENV_SAMPLE_HZ, SWITCH, 0, .help = "Take no samples" },
    { "interval", PPW_ENV_INTERVAL, SECONDS_AS_MS, 1, INT32_MAX, "SECONDS",
      "a number of seconds from 0.001 up", "Also keep the counters for each interval this long" },
    { "heap", PPW_ENV_HEAP, SWITCH, 1, .help = "Record allocations, their peak and leaks" },
    { "io", PPW_ENV_IO, SWITCH, 1, .help = "Record bytes and time by file" },
    { "pack-later", PPW_ENV_PACK_LATER, SWITCH, 1,
      .help = "Leave the spools where they are, for ppwmpi pack" },
    { "start-paused", PPW_ENV_START_PAUSED, SWITCH, 1,
      .help = "Record nothing until the program resumes recording" },
};

static const struct setting nodes_setting = {
    "nodes", PPW_ENV_NODES, COUNT, 1, INT32_MAX, .expected = "a whole number above 0",
};

/* What K, M, G or T stands for, with or without a B or iB after it; 0 for other text. */
static double size_factor(const char *suffix)
{
    static const char prefixes[] = "kmgt";
    g_autofree char *lower = g_ascii_strdown(suffix, -1);
    const char *prefix = *lower ? strchr(prefixes, *lower) : NULL;
    const char *rest = prefix ? lower + 1 + g_str_equal(lower + 1, "ib") : lower;

    if (*rest && !g_str_equal(rest, "b"))
        return 0;
    return prefix ? (double)(UINT64_C(1) << 10 * (prefix - prefixes + 1)) : 1;
}

static bool parse_value(const struct setting *setting, const char *text, uint64_t *value,
                        GError **error)
{
    size_t digits = strspn(text, setting->unit == COUNT ? G_CSET_DIGITS : G_CSET_DIGITS ".");
    g_autofree char *number = g_strndup(text, digits);
    double factor = setting->unit == BYTES   ? size_factor(text + digits)
                    : text[digits]           ? 0
                    : setting->unit == COUNT ? 1
                                             : 1000;
    char *end;
    double scaled = g_ascii_strtod(number, &end) * factor + 0.5;

    if (!digits || *end || !factor || scaled < (double)setting->least ||
        scaled >= (double)setting->most + 1)
        return ppw_refuse(error, "--%s takes %s, not '%s'", setting->option, setting->expected,
                          text);
    *value = (uint64_t)scaled;
    return true;
}

static gboolean take_setting(const char *option, const char *text, void *data, GError **error)
{
    ppw_options *options = data;
    const struct setting *setting = settings;

    while (!g_str_equal(setting->option, option + strlen("--")))
        setting++;

    uint64_t value = setting->least;
    if (setting->unit != SWITCH && !parse_value(setting, text, &value, error))
        return false;

    g_autofree char *decimal = g_strdup_printf("%" PRIu64, value);
    const char *earlier = g_environ_getenv(options->settings, setting->variable);
    if (earlier && g_str_equal(setting->variable, PPW_ENV_TRACE) && !g_str_equal(earlier, decimal))
        return ppw_refuse(error, "give either --trace or --profile");
    options->settings = g_environ_setenv(options->settings, setting->variable, decimal, TRUE);
    return true;
}

static gboolean take_nodes(G_GNUC_UNUSED const char *option, const char *text, void *data,
                           GError **error)
{
    uint64_t nodes = 0;

    if (!parse_value(&nodes_setting, text, &nodes, error))
        return false;
    ((ppw_options *)data)->nodes = nodes;
    return true;
}

/* Read now, so that a mistake in it stops the run before it starts. */
static gboolean take_selective_file(G_GNUC_UNUSED const char *option, const char *path, void *data,
                                    GError **error)
{
    ppw_options *options = data;
    g_autoptr(GPtrArray) rules = ppw_selective_file_read(path, error);
    g_autofree char *absolute = rules ? realpath(path, NULL) : NULL;

    if (absolute)
        options->settings = g_environ_setenv(options->settings, PPW_ENV_SELECTION, absolute, TRUE);
    return absolute || (rules && ppw_refuse_errno(error, "cannot find %s again", path));
}

/* Both options may be repeated. The counters that always count stay ahead of the sets. */
static gboolean take_counters(const char *option, const char *names, void *data, GError **error)
{
    ppw_options *options = data;
    const char *earlier = g_environ_getenv(options->settings, PPW_ENV_COUNTERS);
    g_autoptr(GString) lists = g_string_new(earlier);

    if (!*names || strstr(names, PPW_COUNTER_SET_SEPARATOR))
        return ppw_refuse(error, "%s takes names separated by commas, not '%s'", option, names);
    if (g_str_equal(option, "--counter-set")) {
        g_string_append_printf(lists, PPW_COUNTER_SET_SEPARATOR "%s", names);
    } else {
        gssize end = (gssize)strcspn(lists->str, PPW_COUNTER_SET_SEPARATOR);

        g_string_insert(g_string_insert(lists, end, names), end, end ? "," : "");
    }
    options->settings = g_environ_setenv(options->settings, PPW_ENV_COUNTERS, lists->str, TRUE);
    return true;
}

static gboolean take_domain(G_GNUC_UNUSED const char *option, const char *domain, void *data,
                            G_GNUC_UNUSED GError **error)
{
    ppw_options *options = data;

    options->settings = g_environ_setenv(options->settings, PPW_ENV_COUNTER_DOMAIN, domain, TRUE);
    return true;
}

static gboolean take_action(const char *option, const char *text, void *data, GError **error)
{
    ppw_options *options = data;

    if (options->action != PPW_ACTION_RECORD)
        return ppw_refuse(
            error, "give only one of --recover, --list-counters, --bash, --tcsh and --version");
    options->action = g_str_equal(option, "--recover")         ? PPW_ACTION_RECOVER
                      : g_str_equal(option, "--list-counters") ? PPW_ACTION_LIST_COUNTERS
                      : g_str_equal(option, "--bash")          ? PPW_ACTION_PRINT_BASH
                      : g_str_equal(option, "--tcsh")          ? PPW_ACTION_PRINT_TCSH
                                                               : PPW_ACTION_PRINT_VERSION;
    options->recover = g_strdupv((char *[]){ (char *)text, NULL });
    return true;
}

static gboolean take_trigger(const char *option, const char *text, void *data, GError **error)
{
    return ppw_triggers_add(&((ppw_options *)data)->settings, g_str_equal(option, "--trace-start"),
                            text, error);
}

static gboolean take_monitored(const char *option, const char *folder, void *data, GError **error)
{
    ppw_options *options = data;

    if (options->action != PPW_ACTION_RECORD || !*folder)
        return ppw_refuse(error, "%s takes a folder, and goes with no other action", option);
    options->action = g_str_equal(option, "--pack") ? PPW_ACTION_PACK : PPW_ACTION_PREPARE;
    options->monitored = g_strdup(folder);
    return true;
}

/* Each of these ways to merge gave the same file, and ours gives it too. */
static gboolean take_trace_handling(const char *option, const char *text, G_GNUC_UNUSED void *data,
                                    GError **error)
{
    static const char *const modes[] = { "centralized", "distributed", "reduced", NULL };

    return g_strv_contains(modes, text) ||
           ppw_refuse(error, "%s takes centralized, distributed or reduced, not '%s'", option,
                      text);
}

/* Sets the variables that a launcher may not have brought to this host. */
static gboolean take_run(G_GNUC_UNUSED const char *option, const char *run,
                         G_GNUC_UNUSED void *data, G_GNUC_UNUSED GError **error)
{
    g_auto(GStrv) items = g_strsplit(run, ",", -1);

    for (guint i = 1; i < g_strv_length(items); i++) {
        g_autofree char *setting = g_uri_unescape_string(items[i], NULL);
        g_auto(GStrv) pair = g_strsplit(setting ? setting : "", "=", 2);

        if (g_strv_length(pair) == 2 && g_str_has_prefix(pair[0], "PPW_"))
            g_setenv(pair[0], pair[1], *run != ',');
    }
    return true;
}

static const char closing_help[] =
    "Examples:\n"
    "  ppwrun ./solver                               write solver-1.ppw\n"
    "  ppwrun --trace mpirun -n 4 ./solver           every event of four ranks, in one file\n"
    "  ppwrun --counters=task-clock --heap ./solver  count, and follow allocations\n"
    "  ppwrun --recover=run.ppw                      save what a killed run left\n"
    "\n"
    "Exit status: That of the program. 'ppwhelp recording' lists the exceptions.";

static GOptionContext *new_context(ppw_options *options, char **argv0)
{
    static gboolean always_on; /* transfers are counted in every run */
    const int bare = G_OPTION_FLAG_NO_ARG, hidden = G_OPTION_FLAG_HIDDEN;
    const int bytes = G_OPTION_FLAG_FILENAME; /* no conversion from the locale */
    const GOptionEntry first[] = {
        { "output", 'o', 0, G_OPTION_ARG_FILENAME, &options->output,
          "Write this file, not PROGRAM-NODES.ppw", "F.ppw" },
        { "nodes", 0, bytes, G_OPTION_ARG_CALLBACK, take_nodes, "The run's size in scaling views",
          "N" },
        { 0 },
    };
    const GOptionEntry last[] = {
        { "trace-start", 0, bytes, G_OPTION_ARG_CALLBACK, take_trigger,
          "Trace from FUNCTION, FUNCTION@N, COUNTER>N or time>SECONDS", "WHEN" },
        { "trace-stop", 0, bytes, G_OPTION_ARG_CALLBACK, take_trigger,
          "Trace until then; the profile goes on", "WHEN" },
        { "counters", 0, bytes, G_OPTION_ARG_CALLBACK, take_counters,
          "Count these: perf, libpfm4 or PAPI names, energy, memory", "A,B" },
        { "papi-metrics", 0, hidden | bytes, G_OPTION_ARG_CALLBACK, take_counters, "", "" },
        { "counter-set", 0, bytes, G_OPTION_ARG_CALLBACK, take_counters,
          "Count these in turn with the other sets", "A,B" },
        { "counter-domain", 0, bytes, G_OPTION_ARG_CALLBACK, take_domain,
          "Where to count (default: user). One of: user, kernel, all", "DOMAIN" },
        { "list-counters", 0, bytes | G_OPTION_FLAG_OPTIONAL_ARG, G_OPTION_ARG_CALLBACK,
          take_action, "List what this machine can count, or why it cannot", "WORD" },
        { "selective-file", 0, bytes, G_OPTION_ARG_CALLBACK, take_selective_file,
          "Leave out, or never throttle, the functions listed here", "FILE" },
        { "disable", 0, 0, G_OPTION_ARG_NONE, &options->disabled,
          "Run the program and record nothing", NULL },
        { "spool-dir", 0, 0, G_OPTION_ARG_FILENAME, &options->spool_dir,
          "Spool here during the run, not beside the output", "FOLDER" },
        { "recover", 0, bytes | G_OPTION_FLAG_OPTIONAL_ARG, G_OPTION_ARG_CALLBACK, take_action,
          "Pack what a killed run left behind", "F.ppw" },
        { "snapshot", 0, 0, G_OPTION_ARG_NONE, &options->snapshot,
          "Save the run that is recording here, as it stands", NULL },
        { "pack", 0, bytes, G_OPTION_ARG_CALLBACK, take_monitored,
          "Save an agent's recording, or take the snapshot there", "FOLDER" },
        { "journal", 0, hidden, G_OPTION_ARG_FILENAME, &options->journal, "", "" },
        { "prepare", 0, hidden | bytes, G_OPTION_ARG_CALLBACK, take_monitored, "", "" },
        { "quiet", 'q', 0, G_OPTION_ARG_NONE, &options->quiet, "Speak only of losses and errors",
          NULL },
        { "argv0", 0, 0, G_OPTION_ARG_FILENAME, argv0, "Give the program this argv[0]; implies -q",
          "NAME" },
        { "bash", 0, bare, G_OPTION_ARG_CALLBACK, take_action,
          "Print the settings for bash and run nothing", NULL },
        { "tcsh", 0, bare, G_OPTION_ARG_CALLBACK, take_action, "The same for tcsh", NULL },
        { "version", 0, bare, G_OPTION_ARG_CALLBACK, take_action, "Print the version", NULL },
        { "trace-handling", 0, hidden | bytes, G_OPTION_ARG_CALLBACK, take_trace_handling, "", "" },
        { "comm-stats", 0, hidden, G_OPTION_ARG_NONE, &always_on, "", NULL },
        { "line-comm-stats", 0, hidden, G_OPTION_ARG_NONE, &always_on, "", NULL },
        { PPW_REMOTE_OPTION, 0, hidden | bytes, G_OPTION_ARG_CALLBACK, take_run, "", "" },
        { PPW_NESTED_OPTION, 0, hidden, G_OPTION_ARG_NONE, &options->nested, "", NULL },
        { 0 },
    };
    GOptionContext *context = g_option_context_new("[LAUNCHER...] PROGRAM [ARGUMENT...]");
    GOptionGroup *group = g_option_group_new("ppwrun", "", "", options, NULL);

    g_option_group_add_entries(group, first);
    for (const struct setting *s = settings; s < settings + G_N_ELEMENTS(settings); s++) {
        const GOptionEntry entry[] = {
            { s->option, 0, s->unit == SWITCH ? bare : bytes, G_OPTION_ARG_CALLBACK, take_setting,
              s->help, s->argument },
            { 0 },
        };

        g_option_group_add_entries(group, entry);
    }
    g_option_group_add_entries(group, last);
    g_option_context_set_main_group(context, group);
    g_option_context_set_summary(context, "Runs a program and records it into one .ppw file.");
    g_option_context_set_description(context, closing_help);
    g_option_context_set_strict_posix(context, TRUE);
    return context;
}

static char *default_from(const char *variable)
{
    const char *value = g_getenv(variable);

    return value && *value ? g_strdup(value) : NULL;
}

static bool apply_defaults(ppw_options *options, GError **error)
{
    g_autofree char *nodes = default_from(PPW_ENV_NODES);

    if (options->action == PPW_ACTION_RECOVER)
        return true;
    if (options->action == PPW_ACTION_PACK)
        return options->output || ppw_refuse(error, "--pack and --snapshot need --output=F.ppw");

    g_auto(GStrv) environment = ppw_environment_with_settings(options);

    if (!ppw_counters_check(environment, error))
        return false;
    if (!options->spool_dir)
        options->spool_dir = default_from(PPW_ENV_SPOOL_DIR);
    if (!options->output)
        options->output = default_from(PPW_ENV_OUTPUT);
    if (!options->nodes && nodes && !take_nodes(NULL, nodes, options, error)) {
        g_prefix_error(error, PPW_ENV_NODES ": ");
        return false;
    }
    if (options->action == PPW_ACTION_PREPARE) {
        struct ppw_timers timers;

        ppw_timers_start(&timers, environment);
        if (timers.count)
            return ppw_refuse(error, "a trigger of time needs ppwrun to run the program");
    }
    if (!g_environ_getenv(options->settings, PPW_ENV_TRACE_BUDGET) &&
        !g_environ_getenv(options->settings, PPW_ENV_TRIGGERS) &&
        !g_environ_getenv(options->settings, PPW_ENV_TRACE_OFF) &&
        !g_environ_getenv(options->settings, PPW_ENV_TRACE_RING))
        return true;
    if (g_strcmp0(g_environ_getenv(options->settings, PPW_ENV_TRACE), "0") == 0)
        return ppw_refuse(error,
                          "--profile keeps no trace for a budget, a ring or a trigger to limit");
    options->settings = g_environ_setenv(options->settings, PPW_ENV_TRACE, "1", TRUE);
    return true;
}

static bool take_more_folders(ppw_options *options, char **words, GError **error)
{
    g_autoptr(GStrvBuilder) targets = g_strv_builder_new();

    g_strv_builder_addv(targets, (const char **)options->recover);
    for (; *words; words++) {
        if (!ppw_crew_helpers() && !g_file_test(*words, G_FILE_TEST_IS_DIR)) /* or on their hosts */
            return ppw_refuse(error,
                              "--recover takes one file or several folders, and runs no "
                              "program: %s is no folder",
                              *words);
        g_strv_builder_add(targets, *words);
    }
    g_strfreev(options->recover);
    options->recover = g_strv_builder_end(targets);
    return true;
}

static bool take_command(ppw_options *options, char **words, const char *argv0, GError **error)
{
    words += g_strcmp0(words[0], "--") == 0;
    if (options->action == PPW_ACTION_RECOVER)
        return take_more_folders(options, words, error);
    if (options->snapshot && options->action == PPW_ACTION_RECORD)
        take_monitored("--pack", ".", options, NULL);
    if (options->action == PPW_ACTION_PACK && words[0])
        return ppw_refuse(error, "--pack and --snapshot run no program");
    if (options->action != PPW_ACTION_RECORD && options->action != PPW_ACTION_PREPARE)
        return true;
    if (!words[0])
        return ppw_refuse(error, "name a program to run");
    if (options->disabled)
        options->action = PPW_ACTION_RUN_PLAIN;
    options->program = g_strdup(words[0]);
    options->arguments = g_strdupv(words);
    if (argv0) {
        g_free(options->arguments[0]);
        options->arguments[0] = g_strdup(argv0);
        options->quiet = TRUE;
    }
    return true;
}

ppw_options *ppw_options_parse(char **argv, GError **error)
{
    g_autoptr(ppw_options) options = g_new0(ppw_options, 1);
    g_autofree char *argv0 = NULL;
    g_autoptr(GOptionContext) context = new_context(options, &argv0);
    g_auto(GStrv) words = g_strdupv(argv);

    options->settings = g_new0(char *, 1);
    /* With no program to come, options may follow the folders. */
    if (argv[0] && argv[1] && g_str_has_prefix(argv[1], "--recover"))
        g_option_context_set_strict_posix(context, FALSE);
    if (!g_option_context_parse_strv(context, &words, error) ||
        !take_command(options, words + 1, argv0, error) || !apply_defaults(options, error))
        return NULL;
    if ((options->output && !*options->output) || (options->spool_dir && !*options->spool_dir)) {
        ppw_refuse(error, "--output and --spool-dir take a path, not an empty word");
        return NULL;
    }
    return g_steal_pointer(&options);
}

void ppw_options_free(ppw_options *options)
{
    if (!options)
        return;
    g_free(options->program);
    g_strfreev(options->arguments);
    g_free(options->output);
    g_free(options->spool_dir);
    g_free(options->monitored);
    g_free(options->journal);
    g_strfreev(options->recover);
    g_strfreev(options->settings);
    g_free(options);
}

void ppw_options_forget_enclosing_run(void)
{
    g_unsetenv(PPW_ENV_RUN);
    g_unsetenv(PPW_ENV_SPOOL);
    g_unsetenv(PPW_ENV_SELECTION);
    g_unsetenv(PPW_ENV_TRIGGERS);
    g_unsetenv(PPW_ENV_COUNTERS);
    g_unsetenv(PPW_ENV_COUNTER_DOMAIN);
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        g_unsetenv(settings[i].variable);
}
