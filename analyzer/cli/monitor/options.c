/* Parses the command line of `ppwprof monitor`: the settings' fields, and options of its own. */
#include "analyzer/views/options.h"
#include "analyzer/cli/monitor/monitor.h"
#include "analyzer/live/fields.h"

#define USUAL_RETRIES 5
#define AT(member) offsetof(job, member)
#define NOWHERE SIZE_MAX

static const struct own_option {
    const char *name, *value, *help;
    enum ppw_value_kind kind;
    size_t offset;
    enum task task;
    char letter;
    const char *heading;
} own_options[] = {
    { "settings", "FILE", "Start from saved settings", PPW_VALUE_TEXT, NOWHERE,
      .heading = "Settings and logging in" },
    { "save-settings", "FILE", "Save them, and run nothing", PPW_VALUE_TEXT, AT(settings_file),
      .task = TASK_SAVE_SETTINGS },
    { "password-fd", "N", "Read a password or passphrase from this descriptor, and do not ask",
      PPW_VALUE_WHOLE, .offset = AT(password_fd) },
    { "host-key", "SHA256:...", "Accept this key of a host that has none on record", PPW_VALUE_TEXT,
      .offset = AT(host_key) },
    { "retries", "N", "Attempts to connect again after a loss (default 5)", PPW_VALUE_WHOLE,
      .offset = AT(retries) },

    { "format", "FORMAT", "What to print (default: text)", PPW_VALUE_CHOICE, AT(format),
      .heading = "Results" },
    { "output", "F.ppw", "Save the run as F (default: PROGRAM.ppw, numbered)", PPW_VALUE_TEXT,
      AT(output), .letter = 'o' },
    { "workspace", "W.pbw", "Add the run to this workspace", PPW_VALUE_TEXT,
      .offset = AT(workspace) },
    { "revision", "NAME", "To this revision (default: the last)", PPW_VALUE_TEXT,
      .offset = AT(revision) },
    { "profile", "SECONDS", "Show an instrumented program's profile this often, and no readings",
      PPW_VALUE_SECONDS, .offset = AT(profile_ns) },
    { "top", "N", "A profile or list in text stops at N rows", PPW_VALUE_WHOLE, .offset = AT(top) },
    { "quiet", NULL, "Show no readings", PPW_VALUE_FLAG, AT(is_quiet), .letter = 'q' },

    { "detach", NULL, "Start it, print its number, and leave it to the agent", PPW_VALUE_FLAG,
      AT(detaches), .heading = "The agent's recordings" },
    { "list", NULL, "List them", PPW_VALUE_FLAG, NOWHERE, .task = TASK_LIST },
    { "join", "N", "Follow one from its start, and save it when it ends", PPW_VALUE_WHOLE,
      AT(recording), .task = TASK_JOIN },
    { "pause", "N", "Pause one and its program", PPW_VALUE_WHOLE, AT(recording),
      .task = TASK_PAUSE },
    { "resume", "N", "Resume them", PPW_VALUE_WHOLE, AT(recording), .task = TASK_RESUME },
    { "retune", "N", "Give one the --interval, probes and budgets named", PPW_VALUE_WHOLE,
      AT(recording), .task = TASK_RETUNE },
    { "stop", "N", "End one, and its program unless that was attached to", PPW_VALUE_WHOLE,
      AT(recording), .task = TASK_STOP },
    { "forget", "N", "Delete one that has ended", PPW_VALUE_WHOLE, AT(recording),
      .task = TASK_FORGET },

    { "describe", NULL, "Its processor, system and agent", PPW_VALUE_FLAG, NOWHERE, TASK_DESCRIBE,
      .heading = "What the machine has" },
    { "list-counters", NULL, "What it can count", PPW_VALUE_FLAG, NOWHERE,
      .task = TASK_LIST_COUNTERS },
    { "list-probes", NULL, "Its probes", PPW_VALUE_FLAG, NOWHERE, .task = TASK_LIST_PROBES },
    { "list-processes", NULL, "What can be attached to", PPW_VALUE_FLAG, NOWHERE,
      .task = TASK_LIST_PROCESSES },
    { "search", "TEXT", "Only rows of a list or profile that hold TEXT", PPW_VALUE_TEXT,
      .offset = AT(search) },
    { "help", NULL, "Show this help", PPW_VALUE_FLAG, NOWHERE, TASK_HELP, .letter = 'h' },
    { 0 },
};

static const char *const format_names[] = { "text", "csv", "json", NULL };

static const char closing_help[] =
    "\nKeys: space pauses and resumes, + and - halve and double the period, f shows the profile,\n"
    "n goes to a batch's next command, d detaches, q and Ctrl-C stop and save.\n"
    "\nExamples:\n"
    "  ppwprof monitor -T 0.2 -c instructions,cycles -m ipc=pmc0/pmc1 ./solver\n"
    "  ppwprof monitor --ssh=me@node7 --pid=4711 --probe='CPU load' --format=csv\n"
    "  ppwprof monitor --profile=2 ./instrumented\n"
    "\nExit status: 0 done, 1 a failure, 2 wrong usage.\n";

static void print_entry(const char *heading, char letter, const char *name, const char *value,
                        const char *help, const char *const *choices)
{
    g_autofree char *lettered = letter ? g_strdup_printf("%s (-%c)", help, letter) : g_strdup(help);

    if (heading)
        printf("\n%s:\n", heading);
    if (help)
        print_option(name, value, lettered, choices);
}

void print_monitor_help(void)
{
    puts("Usage: ppwprof monitor [OPTION...] [--] [COMMAND [ARGUMENT...]]\n"
         "Shows readings as they are taken, and saves them as a run.");
    for (const struct ppw_setting_field *field = ppw_setting_fields; field->name; field++)
        print_entry(field->heading, field->letter, field->name, field->value, field->help,
                    field->names);
    for (const struct own_option *option = own_options; option->name; option++)
        print_entry(option->heading, option->letter, option->name, option->value, option->help,
                    option->kind == PPW_VALUE_CHOICE ? format_names : NULL);
    fputs(closing_help, stdout);
}

/* An option as it was typed. They are applied in order, after the settings' file. */
struct given {
    const struct ppw_setting_field *field;
    const struct own_option *option;
    const char *value;
};

static bool is_spelt(const char *spelling, const char *name, char letter)
{
    return spelling[1] == '-' ? g_str_equal(spelling + 2, name) : spelling[1] == letter;
}

static gboolean collect(const char *spelling, const char *value, void *data, GError **error)
{
    struct given given = { .value = g_intern_string(value) };

    for (const struct ppw_setting_field *field = ppw_setting_fields; field->name; field++)
        if (is_spelt(spelling, field->name, field->letter))
            given.field = field;
    for (const struct own_option *option = own_options; option->name; option++)
        if (is_spelt(spelling, option->name, option->letter))
            given.option = option;
    g_array_append_val((GArray *)data, given);
    return !value || *value || fail_usage(error, "%s takes a value", spelling);
}

/* As file names, values keep their bytes whatever the locale. */
static void add_entry(GOptionGroup *group, const char *name, char letter, const char *value)
{
    const GOptionEntry entries[2] = { { name, letter,
                                        value ? G_OPTION_FLAG_FILENAME : G_OPTION_FLAG_NO_ARG,
                                        G_OPTION_ARG_CALLBACK, .arg_data = collect } };

    g_option_group_add_entries(group, entries);
}

static bool collect_all(int *argc, char ***argv, GArray *all, GError **error)
{
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    GOptionGroup *group = g_option_group_new("", "", "", all, NULL);

    for (const struct ppw_setting_field *field = ppw_setting_fields; field->name; field++)
        if (field->help)
            add_entry(group, field->name, field->letter, field->value);
    for (const struct own_option *option = own_options; option->name; option++)
        add_entry(group, option->name, option->letter, option->value);
    g_option_context_set_main_group(context, group);
    g_option_context_set_help_enabled(context, false);
    g_option_context_set_strict_posix(context, true);
    return g_option_context_parse(context, argc, argv, error);
}

static bool apply_own(job *parsed, const struct own_option *option, const char *value,
                      GError **error)
{
    const struct ppw_query_option form = { option->name, option->value, .kind = option->kind,
                                           .size = sizeof(int), .names = format_names };

    if (option->task && parsed->task && parsed->task != option->task)
        return fail_usage(error, "--%s does not go with another such task", option->name);
    parsed->task = option->task ? option->task : parsed->task;
    return option->offset == NOWHERE ||
           ppw_parse_value(&form, value, (char *)parsed + option->offset, error);
}

static bool load_settings(job *parsed, const GArray *all, GError **error)
{
    for (unsigned i = 0; i < all->len; i++) {
        const struct given *given = &g_array_index(all, struct given, i);

        if (given->option != own_options)
            continue;
        if (parsed->settings)
            return fail_usage(error, "--settings may be given once");
        if (!(parsed->settings = ppw_settings_load(given->value, error)))
            return false;
    }
    parsed->settings = parsed->settings ? parsed->settings : ppw_settings_new();
    return true;
}

static bool has_target(const ppw_monitor_settings *settings)
{
    return settings->target != PPW_WATCH_COMMAND || settings->command;
}

static bool apply_all(job *parsed, const GArray *all, char **command, GError **error)
{
    struct ppw_settings_edit edit = { parsed->settings, NULL };
    g_autofree char *joined = ppw_join_words((const char *const *)command);
    unsigned targets = *command != NULL;

    for (unsigned i = 0; i < all->len; i++) {
        const struct given *given = &g_array_index(all, struct given, i);
        const void *member = given->field ? ppw_field_in(parsed->settings, given->field) : NULL;

        targets += member == &parsed->settings->pid || member == &parsed->settings->batch;
        parsed->has_period |= member == &parsed->settings->period_ns;
        if (given->field ? !ppw_settings_set(&edit, given->field, given->value, error)
                         : !apply_own(parsed, given->option, given->value, error))
            return false;
    }
    if (targets > 1)
        return fail_usage(error, "give one of a command, --pid and --batch");
    if (targets && parsed->task > TASK_SAVE_SETTINGS)
        return fail_usage(error, "a command, --pid or --batch is only for a new run");
    if (*command)
        return ppw_settings_set(&edit, ppw_setting_field_find("command"), joined, error);
    if (parsed->settings->system_wide && !has_target(parsed->settings))
        parsed->settings->target = PPW_WATCH_MACHINE;
    return true;
}

static bool check_job(const job *parsed, GError **error)
{
    const ppw_monitor_settings *settings = parsed->settings;
    const struct ppw_address *machine = &settings->machine;
    bool follows = parsed->task == TASK_JOIN || (parsed->task == TASK_RUN && !parsed->detaches);

    if (parsed->task == TASK_HELP)
        return true;
    if (parsed->task == TASK_RUN && !has_target(settings))
        return fail_usage(error, "monitor needs a command, --pid, --batch or --system-wide");
    if (parsed->detaches && (parsed->task != TASK_RUN || settings->target == PPW_WATCH_BATCH))
        return fail_usage(error, "--detach is for one new run");
    if (!follows && (parsed->output || parsed->workspace || parsed->profile_ns))
        return fail_usage(error, "--output, --workspace and --profile are for a run that is "
                                 "followed to its end, as with --join");
    if (parsed->output && g_regex_match_simple("\\.(csv|json|txt|log|html|svg|png|pdf|pbw)$",
                                               parsed->output, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return fail_usage(error,
                          "--output names the run, such as F.ppw; rows go to standard output");
    if (parsed->revision && !parsed->workspace)
        return fail_usage(error, "--revision needs --workspace");
    if (parsed->profile_ns && parsed->task == TASK_RUN && settings->target != PPW_WATCH_COMMAND &&
        settings->target != PPW_WATCH_BATCH)
        return fail_usage(error, "--profile needs a command, which is then run under the recorder");
    if (parsed->task == TASK_RUN)
        return ppw_settings_check(settings, error);
    return ppw_address_check(machine, error);
}

/* An option that the transport would pass over may mean that the wrong machine is monitored. */
static bool check_transport(const job *parsed, const GArray *all, GError **error)
{
    const struct ppw_address *machine = &parsed->settings->machine;

    for (unsigned i = 0; i < all->len; i++) {
        const struct ppw_setting_field *field = g_array_index(all, struct given, i).field;
        const void *member = field ? ppw_field_in(parsed->settings, field) : NULL;
        bool is_of_ssh =
            member == &machine->user || member == &machine->key || member == &machine->ssh_config;

        if (is_of_ssh && machine->transport != PPW_TRANSPORT_SSH)
            return fail_usage(error, "--%s needs --ssh", field->name);
        if (member == &machine->device && machine->transport != PPW_TRANSPORT_ADB)
            return fail_usage(error, "--device needs --adb");
        if (member == &machine->port && machine->transport == PPW_TRANSPORT_LOCAL)
            return fail_usage(error, "--port needs --ssh or --adb");
    }
    return true;
}

bool parse_job(int argc, char **argv, job *parsed, GError **error)
{
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct given));

    *parsed = (job){ .password_fd = -1, .top = PPW_ALL, .retries = USUAL_RETRIES };
    if (!collect_all(&argc, &argv, all, error) || !load_settings(parsed, all, error))
        return false;
    argv[argc] = NULL;
    argv += 1 + (argv[1] && g_str_equal(argv[1], "--"));
    return apply_all(parsed, all, argv, error) && check_transport(parsed, all, error) &&
           check_job(parsed, error);
}

void clear_job(job *parsed)
{
    ppw_settings_free(parsed->settings);
}
