/* Reads the records of VMS's LoopGraph and Counters files. */
#include "format/foreign/vms_graph.h"

#include "format/foreign/importer.h"
#include "format/foreign/text.h"

#define MOST_FIELDS 9
#define MOST_KINDS_NAMED 64
#define SPACES " \t\""

enum {
    STAMP = PPW_VMS_POINTS,
    UNUSED
};

static const struct {
    const char *name;
    int point;
} event_types[] = {
    { "Work_start", PPW_VMS_WORK },
    { "Work_end", PPW_VMS_WORK + 1 },
    { "AppResponderInvocation_start", PPW_VMS_RESPONDER },
    { "AppResponder_start", PPW_VMS_RESPONDER },
    { "AppResponder_end", PPW_VMS_RESPONDER + 1 },
    { "AssignerInvocation_start", PPW_VMS_ASSIGNER },
    { "NextAssigner_start", PPW_VMS_ASSIGNER },
    { "Assigner_start", PPW_VMS_ASSIGNER },
    { "Assigner_end", PPW_VMS_ASSIGNER + 1 },
    { "Timestamp_start", STAMP },
    { "Timestamp_end", STAMP },
    { "HwResponderInvocation_start", UNUSED },
};

ppw_vms_graph ppw_vms_graph_new(GTree *skipped)
{
    return (ppw_vms_graph){ skipped,
                            g_array_new(false, false, sizeof(struct ppw_vms_unit)),
                            g_array_new(false, false, sizeof(struct ppw_vms_edge)),
                            g_hash_table_new(NULL, NULL),
                            .first_stamp = INT64_MAX,
                            .order = g_array_new(false, false, sizeof(uint32_t)) };
}

void ppw_vms_graph_clear(ppw_vms_graph *graph)
{
    g_array_unref(graph->units);
    g_array_unref(graph->edges);
    g_hash_table_unref(graph->places);
    g_array_unref(graph->order);
}

enum ppw_vms_file ppw_vms_identify(const char *head)
{
    const GRegexCompileFlags flags = G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_CASELESS;

#define BLANK "[" SPACES "]*+"
#define NEXT BLANK "[,;\t]?" BLANK
    return g_regex_match_simple("^" BLANK "unit(" NEXT "-?\\d++){2}" NEXT "(0x|\\(nil\\))", head,
                                flags, 0)
               ? PPW_VMS_GRAPH
           : g_regex_match_simple("^" BLANK "event" NEXT "[a-z]++_(start|end)(" NEXT "-?\\d++){5}",
                                  head, flags, 0)
               ? PPW_VMS_COUNTERS
               : PPW_VMS_NEITHER;
}

/* A bijection that spreads both numbers over the low bits, which are all that the hash takes. */
static void *key_of(int64_t owner, int64_t number)
{
    uint64_t key = ((uint64_t)(uint32_t)owner << 32 | (uint32_t)number) * 0x9e3779b97f4a7c15;

    return GSIZE_TO_POINTER(key ^ key >> 32);
}

struct ppw_vms_unit *ppw_vms_graph_find(const ppw_vms_graph *graph, int64_t owner, int64_t number)
{
    unsigned place = GPOINTER_TO_UINT(g_hash_table_lookup(graph->places, key_of(owner, number)));

    return place ? PPW_VMS_UNIT(graph, place - 1) : NULL;
}

static bool parse_whole(const char *text, int64_t *value)
{
    bool is_negative = *text == '-';

    return ppw_parse_count(text + is_negative, value) && (*value *= is_negative ? -1 : 1, true);
}

/* Of two fields. It lasts until the next call. */
static struct ppw_vms_unit *unit_of(ppw_vms_graph *graph, char *const *fields)
{
    int64_t owner, number;

    if (!parse_whole(fields[0], &owner) || owner != (int32_t)owner ||
        !parse_whole(fields[1], &number) || number != (int32_t)number)
        return NULL;

    struct ppw_vms_unit *unit = ppw_vms_graph_find(graph, owner, number);

    if (unit)
        return unit;
    g_array_append_vals(
        graph->units, &(struct ppw_vms_unit){ (int32_t)owner, (int32_t)number, .core = PPW_NO_ID },
        1);
    g_hash_table_insert(graph->places, key_of(owner, number), GUINT_TO_POINTER(graph->units->len));
    return PPW_VMS_UNIT(graph, graph->units->len - 1);
}

/* unit, VP, N, ADDRESS, and a number of unknown meaning */
static bool take_unit(ppw_vms_graph *graph, char **fields, unsigned count)
{
    struct ppw_vms_unit *unit = count >= 4 ? unit_of(graph, fields + 1) : NULL;

    return unit &&
           (g_str_equal(fields[3], "(nil)") ||
            (g_ascii_strncasecmp(fields[3], "0x", 2) == 0 &&
             g_ascii_string_to_unsigned(fields[3] + 2, 16, 0, UINT64_MAX, &unit->address, NULL)));
}

/* KIND, VP, N, VP, N */
static bool take_edge(ppw_vms_graph *graph, enum ppw_stated_edge kind, char **fields,
                      unsigned count)
{
    uint32_t ends[2];

    for (size_t i = 0; i < 2; i++) {
        const struct ppw_vms_unit *unit = count == 5 ? unit_of(graph, fields + 1 + 2 * i) : NULL;

        if (!unit)
            return false;
        ends[i] = unit - PPW_VMS_UNIT(graph, 0);
    }
    g_array_append_vals(graph->edges, &(struct ppw_vms_edge){ ends[0], ends[1], kind, false }, 1);
    return true;
}

/* event, TYPE, VP, N, CYCLES, INSTRUCTIONS, CORE, and perhaps cache misses before or after that */
static bool take_event(ppw_vms_graph *graph, int point, char **fields, unsigned count)
{
    struct ppw_vms_reading reading = { .last[1] = PPW_UNKNOWN };

    if (count < 7 || count > 8 || !ppw_parse_count(fields[4], &reading.cycles) ||
        !ppw_parse_count(fields[5], &reading.instructions) ||
        !ppw_parse_count(fields[6], &reading.last[0]) ||
        (count == 8 && !ppw_parse_count(fields[7], &reading.last[1])))
        return false;
    if (point == STAMP) {
        graph->first_stamp = MIN(graph->first_stamp, reading.cycles);
        graph->last_stamp = MAX(graph->last_stamp, reading.cycles);
        return true;
    }

    struct ppw_vms_unit *unit = unit_of(graph, fields + 2);

    if (!unit)
        return false;

    bool is_again = unit->seen & 1U << point;

    /* A phase starts with the earliest of its kinds of start. */
    if (is_again && point >= PPW_VMS_WORK)
        ppw_skip(graph->skipped, 1, "repeated readings of a unit's work");
    else if (!is_again || (reading.cycles > unit->readings[point].cycles) == point % 2)
        unit->readings[point] = reading;
    unit->seen |= 1U << point;
    graph->has_misses |= count == 8;
    return true;
}

/* A spreadsheet may have padded the line with empty fields. */
static unsigned split(char *line, char *fields[MOST_FIELDS])
{
    unsigned count = 0;

    for (;;) {
        while (*line == ' ' || *line == '\t' || *line == '"')
            line++;
        if (!*line || count == MOST_FIELDS)
            break;

        char *end = line + strcspn(line, ",;\t"), *next = end + (*end != '\0');

        while (end > line && (end[-1] == ' ' || end[-1] == '"'))
            end--;
        *end = '\0';
        fields[count++] = line;
        line = next;
    }
    while (count && !*fields[count - 1])
        count--;
    return count;
}

static void skip_unknown(ppw_vms_graph *graph, const char *what, const char *name)
{
    g_autofree char *shown = g_utf8_make_valid(name, (gssize)strnlen(name, 40));

    if (g_tree_nnodes(graph->skipped) < MOST_KINDS_NAMED)
        ppw_skip(graph->skipped, 1, "unknown '%s' %s", shown, what);
    else
        ppw_skip(graph->skipped, 1, "other unknown %s", what);
}

/* False for a known kind of record whose fields are wrong. */
static bool take_record(ppw_vms_graph *graph, char **fields, unsigned count)
{
    if (count > 1 && !g_ascii_strcasecmp(*fields, "event")) {
        for (size_t i = 0; i < G_N_ELEMENTS(event_types); i++) {
            if (g_ascii_strcasecmp(fields[1], event_types[i].name) != 0)
                continue;
            if (event_types[i].point != UNUSED)
                return take_event(graph, event_types[i].point, fields, count);
            ppw_skip(graph->skipped, 1, "%s events, which end no phase", event_types[i].name);
            return true;
        }
        skip_unknown(graph, "events", fields[1]);
        return true;
    }
    if (!g_ascii_strcasecmp(*fields, "unit"))
        return take_unit(graph, fields, count);
    for (enum ppw_stated_edge kind = 0; kind < PPW_STATED_EDGES; kind++)
        if (!g_ascii_strcasecmp(*fields, ppw_stated_edge_name(kind)))
            return take_edge(graph, kind, fields, count);
    skip_unknown(graph, "records", *fields);
    return true;
}

bool ppw_vms_graph_read(ppw_vms_graph *graph, const char *path, GError **error)
{
    g_autoptr(ppw_lines) lines = ppw_lines_open(path, error);
    struct ppw_line line;

    while (lines && ppw_lines_next(lines, &line)) {
        char *fields[MOST_FIELDS];
        unsigned count = split(line.text, fields);

        if (count && **fields == '#')
            ppw_skip(graph->skipped, 1, "comments");
        else if (count && !take_record(graph, fields, count))
            ppw_skip(graph->skipped, 1, "'%s' records with unknown fields", *fields);
        if (MAX(graph->units->len, graph->edges->len / 8) > PPW_VMS_MAX_UNITS)
            return ppw_lines_fail(lines, error,
                                  "a graph may have %d units at most, and 8 times as many edges",
                                  PPW_VMS_MAX_UNITS);
    }
    return lines && ppw_lines_finish(lines, error);
}
