/* Spells a monitor's numbers for its counters, and reads them back from a run. */
#include "analyzer/views/metrics/numbering.h"

#include "format/store/monitor_facts.h"

static char *full_number(const struct ppw_numbered *numbered)
{
    return numbered->is_virtual ? g_strdup_printf("virt%u", numbered->number)
                                : g_strdup_printf("set%u.pmc%u", numbered->set, numbered->number);
}

char *ppw_numbered_text(const struct ppw_numbered *numbered)
{
    g_autofree char *number = full_number(numbered);

    return g_strconcat(number, "=", numbered->name, NULL);
}

static unsigned number_in(const GMatchInfo *match, int group)
{
    g_autofree char *digits = g_match_info_fetch(match, group);

    return (unsigned)g_ascii_strtoull(digits, NULL, 10);
}

void ppw_numbering_add(GArray *numbering, const char *text)
{
    g_autoptr(GRegex) form =
        g_regex_new("^(?:set(\\d{1,2})\\.pmc|virt)(\\d{1,3})=", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    if (numbering->len >= PPW_MAX_COUNTER_NUMBERS || !g_regex_match(form, text, 0, &match))
        return;

    const struct ppw_numbered one = { strchr(text, '=') + 1, *text == 'v', number_in(match, 2),
                                      number_in(match, 1) };

    g_array_append_val(numbering, one);
}

GArray *ppw_numbering_of_run(const ppw_reader *reader)
{
    const struct ppw_records *records = reader ? ppw_reader_records(reader) : NULL;
    GArray *numbering = g_array_new(false, false, sizeof(struct ppw_numbered));

    for (uint32_t i = 0; records && i < records->fact_count; i++)
        if (g_str_equal(records->facts[i].key, PPW_FACT_COUNTER_NUMBER))
            ppw_numbering_add(numbering, records->facts[i].value);
    return numbering;
}

GHashTable *ppw_numbering_names(const GArray *numbering, uint32_t set)
{
    GHashTable *names =
        numbering->len ? g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free) : NULL;

    for (unsigned i = 0; i < numbering->len; i++) {
        const struct ppw_numbered *one = &g_array_index(numbering, struct ppw_numbered, i);

        g_hash_table_insert(names, full_number(one), g_strdup(one->name));
        if (!one->is_virtual && one->set == set)
            g_hash_table_insert(names, g_strdup_printf("pmc%u", one->number), g_strdup(one->name));
    }
    return names;
}
