/* Looks a formula's name up: a counter, a column, pmcN or virtN, an equivalent, or a fact. */
#include "analyzer/views/metrics/names.h"

#include "analyzer/views/counter_cells.h"
#include "analyzer/views/metrics/standard.h"

#include <string.h>

#define NO_COLUMNS                   \
    {                                \
        PPW_NO_COLUMN, PPW_NO_COLUMN \
    }

/* The time that a row's counts were made in: the first of these that the table has. */
static const char *const time_columns[] = { "self_ns", "interval_ns", "work_ns", "wall_ns",
                                            "total_ns" };

static const struct {
    const char *name, *fact;
} facts[] = {
    { "MHZ", "cpu_mhz" },
    { "L1CACHELINE", "l1_line_bytes" },
    { "L2CACHELINE", "l2_line_bytes" },
    { "L3CACHELINE", "l3_line_bytes" },
};

ppw_names ppw_names_of(const struct ppw_table *table, ppw_reader *reader)
{
    return (ppw_names){ table,
                        reader,
                        0,
                        g_array_new(false, false, sizeof(struct ppw_term)),
                        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                        NULL,
                        ppw_numbering_of_run(reader) };
}

void ppw_names_clear(ppw_names *names)
{
    g_array_unref(names->terms);
    g_array_unref(names->numbering);
    g_hash_table_unref(names->metrics);
}

static const struct ppw_records *records_of(const ppw_names *names)
{
    static const struct ppw_records none;

    return names->reader ? ppw_reader_records_with_streams(names->reader) : &none;
}

static uint32_t own_column(const ppw_names *names, const char *id)
{
    uint32_t column = ppw_table_find_column(names->table, id);

    return column < ppw_table_early_column_count(names->table) ? column : PPW_NO_COLUMN;
}

bool ppw_names_is_taken(const ppw_names *names, const char *id)
{
    return own_column(names, id) != PPW_NO_COLUMN || g_hash_table_contains(names->metrics, id);
}

void ppw_names_add_metric(ppw_names *names, const char *id, struct ppw_term term)
{
    g_hash_table_insert(names->metrics, g_strdup(id), g_memdup2(&term, sizeof term));
}

static bool take_counter(const ppw_names *names, const struct ppw_counter *counter,
                         struct ppw_term *term)
{
    *term = (struct ppw_term){ { ppw_find_counter_column(names->table, counter, false),
                                 ppw_find_counter_column(names->table, counter, true) },
                               1,
                               counter,
                               .is_counted = true };
    return term->columns[PPW_EXTENT_SELF] != PPW_NO_COLUMN;
}

static bool holds_numbers(const ppw_names *names, uint32_t column)
{
    enum ppw_type type = ppw_table_column(names->table, column)->type;

    return type != PPW_TYPE_TEXT && type != PPW_TYPE_PATH;
}

static bool find_column(const ppw_names *names, const char *id, struct ppw_term *term)
{
    const struct ppw_records *records = records_of(names);
    uint32_t column = own_column(names, id);

    if (column == PPW_NO_COLUMN || !holds_numbers(names, column))
        return false;
    for (uint32_t i = 0; i < records->counter_count; i++)
        if (take_counter(names, &records->counters[i], term) &&
            term->columns[PPW_EXTENT_SELF] == column)
            return true;
    *term = (struct ppw_term){ { column, g_str_equal(id, "self_ns") ? own_column(names, "total_ns")
                                         : g_str_equal(id, "calls") ? column
                                                                    : PPW_NO_COLUMN },
                               .scale = 1 };
    return true;
}

/* pmcN or virtN: an imported counter's own, else by its place in its set or among the virtual. */
static char *numbered_name(const struct ppw_records *records, uint32_t id)
{
    const struct ppw_counter *counter = &records->counters[id];
    bool is_virtual = counter->scope != PPW_SCOPE_THREAD;
    unsigned place = 0;

    if (counter->alias)
        return g_strdup(counter->alias);
    for (const struct ppw_counter *other = records->counters;
         other < records->counters + records->counter_count; other++) {
        if (other->alias)
            return NULL;
        place += other < counter && (other->scope != PPW_SCOPE_THREAD) == is_virtual &&
                 (is_virtual || other->turn == counter->turn);
    }
    return g_strdup_printf("%s%u", is_virtual ? "virt" : "pmc", place);
}

static bool is_logged(const ppw_names *names)
{
    return names->reader && ppw_reader_fact(names->reader, PPW_FACT_LOGGED_TIMES);
}

/* The recorder may have one of the same name as the agent's, which is meant. */
static bool find_counter(const ppw_names *names, const char *name, struct ppw_term *term)
{
    const struct ppw_records *records = records_of(names);
    uint32_t first = records->has_streams ? records->first_stream.counter : 0;

    for (uint32_t id = first; name && id < records->counter_count; id++)
        if (g_str_equal(records->counters[id].name, name))
            return take_counter(names, &records->counters[id], term);
    return false;
}

static bool find_numbered(const ppw_names *names, const char *name, struct ppw_term *term)
{
    const struct ppw_records *records = records_of(names);

    if (!strstr(name, "pmc") && !g_str_has_prefix(name, "virt"))
        return false;
    if (names->numbered)
        return find_counter(names, g_hash_table_lookup(names->numbered, name), term);
    if (names->numbering->len) {
        g_autoptr(GHashTable) kept = ppw_numbering_names(names->numbering, names->set);
        bool is_found = find_counter(names, g_hash_table_lookup(kept, name), term);

        term->is_of_set = g_str_has_prefix(name, "pmc");
        return is_found;
    }
    for (uint32_t id = 0; id < records->counter_count; id++) {
        const struct ppw_counter *counter = &records->counters[id];
        g_autofree char *plain = numbered_name(records, id);
        g_autofree char *full = plain ? g_strdup_printf("set%u.%s", counter->turn, plain) : NULL;
        /* What a log counted in all its experiments goes with each. */
        bool is_of_set = g_str_has_prefix(name, "pmc") && (counter->turn || !is_logged(names));

        if ((!g_strcmp0(name, full) ||
             (!g_strcmp0(name, plain) && (!is_of_set || counter->turn == names->set))) &&
            take_counter(names, counter, term)) {
            term->is_of_set = is_of_set;
            return true;
        }
    }
    return false;
}

/* Whether the counter is this event, in whatever domain. */
static bool counts_event(const struct ppw_counter *counter, const char *event)
{
    static const char *const domains[] = { "", ":u", ":k", ":uk", ":ku", NULL };

    return g_str_has_prefix(counter->name, event) &&
           g_strv_contains(domains, counter->name + strlen(event));
}

/* An equivalent must have counted, and be the only one of its name. */
static bool find_equivalent(const ppw_names *names, const char *name, struct ppw_term *term)
{
    const struct ppw_records *records = records_of(names);
    const char *const alone[] = { name, NULL }, *const *events = ppw_event_equivalents(name);

    for (events = events ? events : alone; *events; events++) {
        const struct ppw_counter *found = NULL;
        unsigned count = 0;

        for (uint32_t id = 0; id < records->counter_count; id++)
            if (counts_event(&records->counters[id], *events) && ppw_has_counted(records, id)) {
                found = &records->counters[id];
                count++;
            }
        if (count == 1)
            return take_counter(names, found, term);
    }
    return false;
}

static bool find_fact(const ppw_names *names, const char *name, struct ppw_term *term)
{
    const char *text = NULL;

    for (size_t i = 0; names->reader && i < G_N_ELEMENTS(facts); i++)
        if (g_str_equal(name, facts[i].name))
            text = ppw_reader_fact(names->reader, facts[i].fact);
    *term = (struct ppw_term){ NO_COLUMNS, .scale = text ? g_ascii_strtod(text, NULL) : 0 };
    return term->scale > 0;
}

static bool find_seconds(const ppw_names *names, const char *name, struct ppw_term *term)
{
    struct ppw_term megahertz;
    bool found = false;

    if (g_str_equal(name, "WALLSECS")) {
        for (size_t i = 0; !found && i < G_N_ELEMENTS(time_columns); i++)
            found = find_column(names, time_columns[i], term);
    } else if (g_str_equal(name, "CPUSECS")) {
        found =
            find_equivalent(names, "task-clock", term) || find_equivalent(names, "cpu-clock", term);
        if (!found && find_fact(names, "MHZ", &megahertz) &&
            find_equivalent(names, "cycles", term)) {
            term->scale = 1e-6 / megahertz.scale;
            return true;
        }
    }
    term->scale = 1e-9;
    return found;
}

static int find(void *data, const char *name)
{
    ppw_names *names = data;
    const struct ppw_term *metric = g_hash_table_lookup(names->metrics, name);
    /* A log's own column mixes its experiments. */
    bool is_mixed = is_logged(names) && g_regex_match_simple("^pmc\\d+$", name, G_REGEX_RAW, 0);
    struct ppw_term term;

    if (metric)
        term = *metric;
    else if ((is_mixed || !find_column(names, name, &term)) && !find_numbered(names, name, &term) &&
             !find_equivalent(names, name, &term) && !find_fact(names, name, &term) &&
             !find_seconds(names, name, &term))
        return -1;
    return (int)g_array_append_val(names->terms, term)->len - 1;
}

static void list_name(GString *list, const char *name)
{
    static const char bare[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-:.";
    const char *quote = name[strspn(name, bare)] || !g_ascii_isalpha(*name) ? "\"" : "";

    g_string_append_printf(list, "%s%s%s%s", list->len ? ", " : "", quote, name, quote);
}

static void list_numbers(GString *list, const ppw_names *names, const struct ppw_counter *counter)
{
    const struct ppw_records *records = records_of(names);
    g_autofree char *number =
        names->numbering->len ? NULL : numbered_name(records, counter - records->counters);

    if (number && counter->turn)
        g_string_append_printf(list, " (set%u.%s)", counter->turn, number);
    else if (number)
        g_string_append_printf(list, " (%s)", number);
    for (unsigned i = 0; i < names->numbering->len; i++) {
        const struct ppw_numbered *one = &g_array_index(names->numbering, struct ppw_numbered, i);
        g_autofree char *text = ppw_numbered_text(one);

        if (g_str_equal(one->name, counter->name))
            g_string_append_printf(list, " (%.*s)", (int)strcspn(text, "="), text);
    }
}

char *ppw_names_list(const ppw_names *names)
{
    GString *list = g_string_new("");
    GList *metrics = g_list_sort(g_hash_table_get_keys(names->metrics), (GCompareFunc)strcmp);

    for (uint32_t column = 0; column < ppw_table_early_column_count(names->table); column++) {
        const char *id = ppw_table_column(names->table, column)->id;
        struct ppw_term term;

        if (!find_column(names, id, &term))
            continue;
        list_name(list, id);
        if (term.counter)
            list_numbers(list, names, term.counter);
    }
    for (const GList *metric = metrics; metric; metric = metric->next)
        list_name(list, metric->data);
    g_list_free(metrics);
    return g_string_free(list, false);
}

static char *explain(void *data, const char *name)
{
    const ppw_names *names = data;

    return own_column(names, name) != PPW_NO_COLUMN ? g_strdup("the column of that name holds text")
                                                    : NULL;
}

struct ppw_formula_scope ppw_names_scope(ppw_names *names)
{
    return (struct ppw_formula_scope){ find, explain, names };
}
