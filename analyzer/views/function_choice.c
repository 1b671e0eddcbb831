/* Matches what the user typed against a run's names, from strictly to loosely. */
#include "analyzer/views/function_choice.h"

#include "viz/cell_text.h"

#include <string.h>

#define CANDIDATES_NAMED 5
#define CANDIDATE_COLUMNS 120

enum strictness {
    EQUAL,
    BUT_PARAMETERS,
    WITHIN,
    STRICTNESS_COUNT
};

static bool matches(const char *name, const char *typed, enum strictness strictness)
{
    if (strictness == WITHIN)
        return strstr(name, typed) != NULL;
    return g_str_has_prefix(name, typed) && name[strlen(typed)] == (strictness == EQUAL ? 0 : '(');
}

static void fail_ambiguous(const char *typed, const GPtrArray *names, GError **error)
{
    g_autoptr(GString) list = g_string_new("");

    for (unsigned i = 0; i < MIN(names->len, CANDIDATES_NAMED); i++)
        ppw_format_name(g_string_append(list, i ? "; " : ""), names->pdata[i], CANDIDATE_COLUMNS);
    ppw_view_fail(error, PPW_VIEW_ERROR_DATA, "'%s' is part of %u functions' names: %s%s", typed,
                  names->len, list->str, names->len > CANDIDATES_NAMED ? "; ..." : "");
}

const char *ppw_job_function(const struct ppw_view_job *job, GError **error)
{
    const struct ppw_records *records = ppw_reader_records(ppw_job_reader(job));
    const char *typed = job->query->function;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

    for (enum strictness strictness = 0; strictness < STRICTNESS_COUNT && !names->len; strictness++)
        for (uint32_t i = 0; i < records->region_count; i++) {
            char *name = (char *)records->regions[i].name;

            if (matches(name, typed, strictness) && g_hash_table_add(seen, name))
                g_ptr_array_add(names, name);
        }
    if (names->len == 1)
        return names->pdata[0];
    if (names->len)
        fail_ambiguous(typed, names, error);
    else
        ppw_view_fail(error, PPW_VIEW_ERROR_DATA, "%s has no function '%s'",
                      job->input->revisions->runs->name, typed);
    return NULL;
}
