/* ppw-agent: monitors programs for `ppw` and `ppwprof monitor`, or describes its machine. */
#include "config.h"

#include "record/agent/helper.h"
#include "record/agent/machine.h"
#include "record/agent/relay.h"
#include "record/agent/server.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define EXIT_USAGE 2

/* Names come from libraries and from the machine, and may hold what a terminal would obey. */
static void print_field(const char *label, const char *text)
{
    g_autofree char *shown = g_utf8_make_valid(text, -1);

    for (char *at = shown; *at; at++)
        if (g_ascii_iscntrl(*at))
            *at = '?';
    if (*shown)
        printf("%-*s%s\n", *label ? 18 : 0, label, shown);
}

static void print_names(const char *label, GPtrArray *names)
{
    g_ptr_array_add(names, NULL);

    g_autofree char *list = g_strjoinv(", ", (char **)names->pdata);
    print_field(label, *list ? list : "none");
    g_ptr_array_unref(names);
}

static void print_counters(const char *label, const struct ppw_counter_offers *counters,
                           bool are_virtual)
{
    GPtrArray *names = g_ptr_array_new();

    for (uint32_t i = 0; i < counters->count; i++)
        if (counters->items[i].is_virtual == are_virtual && !*counters->items[i].problem)
            g_ptr_array_add(names, (char *)counters->items[i].name);
    print_names(label, names);
}

static bool describe(GError **error)
{
    g_auto(GStrv) command = ppw_counters_command("", error);
    g_auto(GStrv) texts = ppw_helper_run((const char **)command, NULL, error);

    if (!texts)
        return false;

    g_autoptr(ppw_message) counters = ppw_machine_counters(texts);
    g_autoptr(ppw_message) description = ppw_machine_describe();
    if (!counters || !description)
        return ppw_agent_fail(error, E2BIG, "cannot describe this machine");

    const struct ppw_machine_facts *machine = &description->machine;
    g_autofree char *cpus = g_strdup_printf("%u", machine->cpus);
    g_autofree char *registers = g_strdup_printf("%u", machine->hardware_counters);
    g_autofree char *memory = g_strdup_printf("%.1f GiB", (double)machine->memory_bytes / 0x1p30);
    GPtrArray *probes = g_ptr_array_new();
    print_field("Host", machine->host);
    print_field("Kernel", machine->kernel);
    print_field("Architecture", machine->architecture);
    print_field("CPU", machine->cpu);
    print_field("CPUs", cpus);
    print_field("Memory", memory);
    print_field("Counter registers", registers);
    print_counters("Counters", &counters->counters, false);
    print_counters("Virtual counters", &counters->counters, true);
    for (uint32_t i = 0; i < machine->probe_count; i++)
        if (!*machine->probes[i].problem)
            g_ptr_array_add(probes, (char *)machine->probes[i].name);
    print_names("Probes", probes);
    return true;
}

static void print_probe(const struct ppw_probe_listing *probe, G_GNUC_UNUSED void *data)
{
    print_field("", probe->name);
    print_field("  Gives", probe->description);
    print_field("  Answers", probe->answers);
    print_field("  Options", probe->options);
    print_field("  Needs", probe->needs);
    print_field("  Library", probe->library);
    print_field("  Unavailable", probe->problem);
}

static bool serve(GError **error)
{
    struct ppw_home home;
    bool is_listening = ppw_home_open(&home, error) && ppw_home_listen(&home, error);

    if (is_listening) {
        printf("%s/" PPW_HOME_SOCKET "\n", home.path);
        fflush(stdout);
        ppw_serve(&home, true);
    } else if (!*error) {
        ppw_protocol_fail(error, PPW_PROTOCOL_ERROR_STATE, "a server already runs in %s",
                          home.path);
    }
    ppw_home_close(&home);
    return is_listening;
}

struct choices {
    gboolean describes, lists_probes, serves, prints_version;
};

static bool parse_options(struct choices *choices, char **arguments, GError **error)
{
    const GOptionEntry entries[] = {
        { "describe", 0, 0, G_OPTION_ARG_NONE, &choices->describes,
          "Print this machine's architecture, CPU, counters and probes", NULL },
        { "list-probes", 0, 0, G_OPTION_ARG_NONE, &choices->lists_probes,
          "Print each probe, its options, and why it cannot be used here", NULL },
        { "serve", 0, 0, G_OPTION_ARG_NONE, &choices->serves,
          "Print the socket's path, and serve on it until terminated", NULL },
        { "version", 0, 0, G_OPTION_ARG_NONE, &choices->prints_version,
          "Print the versions of the agent and its protocol", NULL },
        { 0 },
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_auto(GStrv) rest = g_strdupv(arguments);

    g_option_context_set_summary(context,
                                 "Monitors programs on this machine for ppw and ppwprof monitor,\n"
                                 "which start it. With no option, it speaks their protocol on its\n"
                                 "standard streams. It opens no network port.");
    g_option_context_set_description(
        context, "Environment:\n"
                 "  " PPW_ENV_AGENT_DIR "   The folder for its socket and its recordings\n"
                 "\nExamples:\n"
                 "  ppw-agent --describe                   what this machine can count\n"
                 "  ssh node7 ppw-agent --list-probes      the probes of another\n"
                 "  ppwprof monitor --ssh=node7 ./solver   start it there, and watch");
    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse_strv(context, &rest, error))
        return false;

    int count =
        choices->describes + choices->lists_probes + choices->serves + choices->prints_version;
    const char *fault = rest[1]     ? "it takes no command; ppwprof monitor does"
                        : count > 1 ? "it takes one option at a time"
                        : !count && (isatty(STDIN_FILENO) || isatty(STDOUT_FILENO))
                            ? "its protocol is for ppw and ppwprof monitor, and not for a terminal"
                            : NULL;
    return !fault || ppw_protocol_fail(error, PPW_PROTOCOL_ERROR_INVALID, "%s", fault);
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    struct choices choices = { 0 };

    ppw_fill_standard_streams();
    if (argv[1])
        setlocale(LC_CTYPE, ""); /* for GLib's --help */
    if (!parse_options(&choices, argv, &error)) {
        fprintf(stderr, "ppw-agent: %s (see ppw-agent --help)\n", error->message);
        return EXIT_USAGE;
    }
    if (choices.prints_version)
        printf("ppw-agent (" PACKAGE_NAME ") " PACKAGE_VERSION ", protocol %d\n",
               PPW_PROTOCOL_VERSION);
    else if (choices.lists_probes)
        ppw_probes_list(print_probe, NULL);
    else if (choices.describes)
        describe(&error);
    else if (choices.serves)
        serve(&error);
    else
        ppw_relay(&error);
    if (!error && fflush(stdout) != 0)
        ppw_agent_fail(&error, errno, "cannot write to the standard output");
    if (error)
        fprintf(stderr, "ppw-agent: %s\n", error->message);
    return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
