/* psinv: describes this machine, and the events that it can count. */
#include "config.h"

#include "format/perfsuite/event_list.h"
#include "format/perfsuite/text.h"
#include "record/counters/names.h"
#include "record/perfsuite/machine.h"

#include <getopt.h>
#include <string.h>
#include <sys/utsname.h>

static const char usage[] =
    "Usage: psinv [OPTION...]\n"
    "Describes this machine's processor, caches and memory.\n\n"
    "  -p, --papi     Also list the events that an event list can name here\n"
    "  -x, --xml      Write XML\n"
    "  -h, --help     Show this help\n"
    "  -V, --version  Show the version\n"
    "\nExamples:\n"
    "  psinv -p                what can be counted here\n"
    "  psinv -x >machine.xml   keep the description\n";

static void add_event(const char *name, const char *description, void *events)
{
    struct ppw_counter_spec spec;

    ppw_counter_resolve(&spec, name, PPW_DOMAIN_USER);
    if (spec.source == PPW_SOURCE_NONE || ppw_source_is_virtual(spec.source))
        return;

    ppw_xml *event = ppw_xml_add_text(events, "event", "%s", description);

    ppw_xml_set(event, "name", name);
    ppw_xml_set(event, "type", ppw_event_type(name));
    ppw_xml_set(event, "derived", spec.is_derived ? "yes" : "no");
}

static void print_events(const ppw_xml *events, const char *type, const char *title)
{
    bool has_any = false;

    ppw_ps_print_heading(stdout, title);
    PPW_XML_EACH(event, events, "event")
    {
        if (strcmp(ppw_xml_get(event, "type"), type) != 0)
            continue;
        printf("%-28s %s\n", ppw_xml_get(event, "name"), event->text);
        has_any = true;
    }
    if (!has_any)
        puts("None here. ppwrun --list-counters=WORD gives the causes.");
}

int main(int argc, char **argv)
{
    static const struct option options[] = {
        { "papi", no_argument, NULL, 'p' },
        { "xml", no_argument, NULL, 'x' },
        { "help", no_argument, NULL, 'h' },
        { "version", no_argument, NULL, 'V' },
        { 0 },
    };
    bool lists_events = false, writes_xml = false, is_wrong = false;
    struct utsname system = { 0 };

    for (int letter; (letter = getopt_long(argc, argv, "pxhV", options, NULL)) > 0;) {
        if (letter == 'h' || letter == 'V')
            return fputs(letter == 'h' ? usage : "psinv (" PACKAGE_NAME ") " PACKAGE_VERSION "\n",
                         stdout) < 0;
        lists_events |= letter == 'p';
        writes_xml |= letter == 'x';
        is_wrong |= letter == '?';
    }
    if (is_wrong || optind < argc) {
        fputs(usage, stderr);
        return 2;
    }

    ppw_xml *machine = ppw_ps_describe_machine();

    uname(&system);
    ppw_xml_add_text(machine, "hostname", "%s", system.nodename);
    ppw_xml_add_text(machine, "os", "%s %s %s", system.sysname, system.release, system.machine);

    ppw_xml *events = lists_events ? ppw_xml_add(machine, "events") : NULL;

    if (events)
        ppw_counters_each(add_event, events);

    const char *document = ppw_xml_format(machine, PPW_XML_INDENT);

    if (document && writes_xml)
        fputs(document, stdout);
    else
        ppw_ps_print_machine(stdout, machine);
    if (events && !writes_xml) {
        print_events(events, "preset", "PAPI Standard Events");
        print_events(events, "native", "Native Events");
    }
    ppw_xml_free(machine);
    return !document || fflush(stdout) != 0;
}
