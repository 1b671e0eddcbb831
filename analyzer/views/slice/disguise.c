/* Takes hosts, folders and command lines out of a run that is to be shared. */
#include "analyzer/views/slice/cutting.h"
#include "format/store/imported.h"

#include "format/store/monitor_facts.h"

#include <string.h>

/* Those that analyses need. Any other, also a later release's, may tell of the machine or user. */
static const char *const kept_facts[] = {
    "clock",
    "clock_alignment",
    "cpu_mhz",
    "compiler",
    "exit_status",
    PPW_FACT_FILE_IO,
    "hosts",
    "imported_from",
    "openmp",
    "processors",
    "allowed_processors",
    "sampling",
    "signal",
    PPW_FACT_SLICE_NODES,
    PPW_FACT_WORLD_SIZE,
    PPW_FACT_SAMPLED,
    PPW_FACT_NAMED_THREADS,
    PPW_FACT_LOGGED_TIMES,
    PPW_FACT_WAITS_UNKNOWN,
    NULL,
};

struct ppw_disguise {
    GStringChunk *texts;
    GHashTable *hosts; /* name to alias */
    GRegex *folders, *words;
};

struct ppw_disguise *ppw_disguise_new(const struct ppw_records *records)
{
    struct ppw_disguise *disguise = g_new(struct ppw_disguise, 1);

    *disguise = (struct ppw_disguise){
        .texts = g_string_chunk_new(4096),
        .hosts = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
        /* Up to the last slash, since a folder's name may hold anything. */
        .folders = g_regex_new("(?<![[:alnum:]])[.~]*/.*/", G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL),
        .words = g_regex_new("[\\w-]+(\\.[\\w-]+)*", G_REGEX_RAW, 0, NULL),
    };
    for (uint32_t i = 0; i < records->process_count; i++)
        ppw_disguise_host(disguise, records->processes[i].host);
    return disguise;
}

void ppw_disguise_free(struct ppw_disguise *disguise)
{
    if (!disguise)
        return;
    g_string_chunk_free(disguise->texts);
    g_hash_table_unref(disguise->hosts);
    g_regex_unref(disguise->folders);
    g_regex_unref(disguise->words);
    g_free(disguise);
}

const char *ppw_disguise_path(const struct ppw_disguise *disguise, const char *path)
{
    const char *slash = disguise ? strrchr(path, '/') : NULL;

    return slash ? slash + 1 : path;
}

const char *ppw_disguise_host(struct ppw_disguise *disguise, const char *host)
{
    if (!disguise || !*host)
        return host;
    if (!g_hash_table_contains(disguise->hosts, host))
        g_hash_table_insert(disguise->hosts, (char *)host,
                            g_strdup_printf("host%u", g_hash_table_size(disguise->hosts) + 1));
    return g_hash_table_lookup(disguise->hosts, host);
}

static char *without_folders(const struct ppw_disguise *disguise, const char *text)
{
    char *shorter = g_regex_replace_literal(disguise->folders, text, -1, 0, "", 0, NULL);

    return shorter ? shorter : g_strdup(ppw_disguise_path(disguise, text));
}

const char *ppw_disguise_name(struct ppw_disguise *disguise, const char *name)
{
    if (!disguise || !name || !strchr(name, '/'))
        return name;

    g_autofree char *shorter = without_folders(disguise, name);

    return g_string_chunk_insert(disguise->texts, shorter);
}

static gboolean append_word(const GMatchInfo *match, GString *result, void *hosts)
{
    g_autofree char *word = g_match_info_fetch(match, 0);
    const char *alias = g_hash_table_lookup(hosts, word);

    g_string_append(result, alias ? alias : word);
    return false;
}

const char *ppw_disguise_sentence(struct ppw_disguise *disguise, const char *sentence)
{
    if (!disguise || !sentence)
        return sentence;

    g_autofree char *text =
        g_regex_replace_eval(disguise->words, ppw_disguise_name(disguise, sentence), -1, 0, 0,
                             append_word, disguise->hosts, NULL);

    return g_string_chunk_insert(disguise->texts, text ? text : "");
}

const char *ppw_disguise_fact(struct ppw_disguise *disguise, const struct ppw_fact *fact)
{
    bool is_amount = g_str_has_suffix(fact->key, "_ns") || g_str_has_suffix(fact->key, "_bytes");

    if (!disguise)
        return fact->value;
    if (g_str_equal(fact->key, "host"))
        return ppw_disguise_host(disguise, fact->value);
    if (g_str_equal(fact->key, "program"))
        return ppw_disguise_path(disguise, fact->value);
    if (g_str_equal(fact->key, PPW_FACT_COUNTER_NUMBER))
        return ppw_disguise_name(disguise, fact->value);
    if (is_amount ? g_ascii_string_to_signed(fact->value, 10, 0, G_MAXINT64, NULL, NULL)
                  : g_strv_contains(kept_facts, fact->key))
        return ppw_disguise_sentence(disguise, fact->value);
    return NULL;
}

void ppw_disguise_event_text(char *text, void *disguise)
{
    if (!strchr(text, '/'))
        return;

    g_autofree char *shorter = without_folders(disguise, text);

    g_strlcpy(text, shorter, strlen(text) + 1);
}
