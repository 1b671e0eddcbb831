/* Prints the parts of a text report that psprocess and psinv share. */
#include "format/perfsuite/text.h"

#include <string.h>

void ppw_ps_print_plain(FILE *file, const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        unsigned length = ppw_xml_character_length(at);

        if (!length || ppw_xml_is_high_control(at))
            fputc('?', file);
        else
            fwrite(at, 1, length, file);
        at += length ? length : 1;
    }
}

static void repeat(FILE *file, char character, long count)
{
    while (count-- > 0)
        fputc(character, file);
}

void ppw_ps_print_heading(FILE *file, const char *title)
{
    fprintf(file, "\n%s\n", title);
    repeat(file, '=', PPW_PS_LINE_WIDTH);
    fputc('\n', file);
}

void ppw_ps_print_line(FILE *file, const char *label, const char *value)
{
    if (!value)
        return;
    ppw_ps_print_plain(file, label);
    fputs("...", file);
    repeat(file, '.', PPW_PS_LINE_WIDTH - 4 - (long)(strlen(label) + strlen(value)));
    fputc(' ', file);
    ppw_ps_print_plain(file, value);
    fputc('\n', file);
}

/* `facts` holds pairs of a path and a label, and ends with NULL. */
static void print_facts(FILE *file, const ppw_xml *element, const char *const *facts)
{
    const char *level = ppw_xml_get(element, "level"), *type = ppw_xml_get(element, "type");
    char label[128];

    for (; *facts; facts += 2) {
        const ppw_xml *fact = ppw_xml_find(element, facts[0]);
        const char *units = ppw_xml_get(fact, "units");
        int length =
            level && type ? snprintf(label, sizeof label, "Level %.8s %.20s ", level, type) : 0;

        snprintf(label + length, sizeof label - (size_t)length, units ? "%s (%.8s)" : "%s",
                 facts[1], units);
        ppw_ps_print_line(file, label, fact ? fact->text : NULL);
    }
}

static void print_each(FILE *file, const char *title, const ppw_xml *first,
                       const char *const *facts)
{
    if (first)
        ppw_ps_print_heading(file, title);
    for (const ppw_xml *element = first; element; element = ppw_xml_next_alike(element))
        print_facts(file, element, facts);
}

void ppw_ps_print_machine(FILE *file, const ppw_xml *machine)
{
    /* clang-format off */
    static const char *const system[] = {
        "hostname", "Node name",
        "os", "Operating system",
        "cpucount", "Processors",
        "cpuinfo/vendor", "Vendor",
        "cpuinfo/brand", "Brand",
        "cpuinfo/cpuidinfo", "CPUID",
        "cpuinfo/revision", "Revision",
        "cpuinfo/clockspeed", "Clock speed",
        "memoryinfo", "Memory",
        "syspagesize", "Page size",
        NULL };
    static const char *const cache[] = {
        "size", "size",
        "linesize", "line size",
        "associativity", "associativity",
        NULL };
    static const char *const tlb[] = {
        "entries", "entries",
        "associativity", "associativity",
        NULL };
    /* clang-format on */

    print_each(file, "Processor and System Information", machine, system);
    print_each(file, "Cache Information", ppw_xml_find(machine, "cpuinfo/cacheinfo/cache"), cache);
    print_each(file, "TLB Information", ppw_xml_find(machine, "cpuinfo/tlbinfo/tlb"), tlb);
}
