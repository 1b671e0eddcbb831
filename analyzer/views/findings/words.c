/* The phrases that findings are made of. */
#include "analyzer/views/findings/survey.h"
#include "format/symbols/symbols.h"
#include "viz/cell_text.h"

#include <string.h>

#define NAME_COLUMNS 60
#define MOST_CALLERS 4

const char *ppw_say(ppw_survey *survey, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *words = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_string_chunk_insert(survey->words, words);
}

const char *ppw_say_cell(ppw_survey *survey, struct ppw_cell cell)
{
    g_autoptr(GString) text = g_string_new(NULL);

    ppw_format_cell(text, &cell);
    return ppw_say(survey, "%s", text->str);
}

const char *ppw_say_time(ppw_survey *survey, int64_t ns)
{
    return ppw_say_cell(survey, ppw_duration(ns));
}

const char *ppw_say_capital(ppw_survey *survey, const char *words)
{
    return ppw_say(survey, "%c%s", g_ascii_toupper(*words), words + 1);
}

const char *ppw_say_count(ppw_survey *survey, int64_t count, const char *noun)
{
    return ppw_say(survey, "%s %s%s", ppw_say_cell(survey, ppw_count(count)), noun,
                   count == 1                    ? ""
                   : g_str_has_suffix(noun, "s") ? "es"
                                                 : "s");
}

const char *ppw_say_noun(const ppw_survey *survey, bool of_threads)
{
    const struct ppw_records *records = survey->records;

    if (of_threads || records->process_count == 1)
        return "thread";
    for (uint32_t i = 0; i < records->region_count; i++)
        if (ppw_is_runtime_call(&records->regions[i]) &&
            g_str_has_prefix(records->regions[i].name, "shmem_"))
            return "PE";
    for (uint32_t i = 0; i < records->process_count; i++)
        if (records->processes[i].rank >= 0)
            return "rank";
    return "process";
}

const char *ppw_say_location(ppw_survey *survey, uint32_t id)
{
    const struct ppw_location *location = &survey->records->locations[id];
    const char *node = ppw_say(survey, "%s %u", ppw_say_noun(survey, false), location->node);

    return survey->records->process_count > 1 && location->thread
               ? ppw_say(survey, "thread %u of %s", location->thread, node)
               : node;
}

const char *ppw_say_name(ppw_survey *survey, uint32_t region)
{
    g_autoptr(GString) text = g_string_new(NULL);

    if (survey->records->regions[region].kind == PPW_REGION_THREAD)
        return "code outside the recorded functions";
    ppw_format_name(text, survey->records->regions[region].name, NAME_COLUMNS);
    return ppw_say(survey, "%s", text->str);
}

/* OpenMP's constructs have their lines in their names. */
static const char *with_place(ppw_survey *survey, const char *name, struct ppw_source source)
{
    if (!source.origin || !source.line)
        return name;

    const char *place = ppw_say(
        survey, "(%s:%u)", ppw_path_tail(survey->records->files[source.file].path, 1), source.line);

    return g_str_has_suffix(name, place) ? name : ppw_say(survey, "%s %s", name, place);
}

static struct ppw_source definition_of(const ppw_survey *survey, uint32_t region)
{
    return ppw_source_at(survey->reader, survey->records->regions[region].file,
                         survey->records->regions[region].line);
}

const char *ppw_say_region(ppw_survey *survey, uint32_t region)
{
    return with_place(survey, ppw_say_name(survey, region), definition_of(survey, region));
}

const char *ppw_say_site(ppw_survey *survey, uint32_t id)
{
    const struct ppw_site *site = &survey->records->sites[id];

    return with_place(survey, ppw_say_name(survey, site->region),
                      ppw_site_source(survey->reader, site));
}

/* A library may have line numbers and yet no text to show. */
static bool is_shown(const struct ppw_records *records, uint32_t file, bool needs_text)
{
    return file != PPW_NO_ID && (!needs_text || records->files[file].has_snapshot);
}

static uint32_t nearest_source(const struct ppw_records *records, uint32_t path, bool needs_text)
{
    while (path != PPW_NO_ID &&
           !is_shown(records, ppw_path_region(records, path)->file, needs_text) &&
           !is_shown(records, records->sites[records->paths[path].site].file, needs_text))
        path = records->paths[path].parent;
    return path;
}

const char *ppw_say_subject(ppw_survey *survey, uint32_t path, struct ppw_finding *finding)
{
    const struct ppw_records *records = survey->records;
    uint32_t shown = nearest_source(records, path, true);
    bool needs_text = shown != PPW_NO_ID;

    finding->region = ppw_path_region_id(records, path);
    if (!needs_text && (shown = nearest_source(records, path, false)) == PPW_NO_ID)
        return ppw_say_name(survey, finding->region);

    const struct ppw_site *site = &records->sites[records->paths[shown].site];
    bool is_own = is_shown(records, records->regions[site->region].file, needs_text);
    const char *place;

    finding->source =
        is_own ? definition_of(survey, site->region) : ppw_site_source(survey->reader, site);
    place = with_place(survey, ppw_say_name(survey, site->region), finding->source);
    return shown == path
               ? place
               : ppw_say(survey, "%s under %s", ppw_say_name(survey, finding->region), place);
}

static bool is_of_system_header(const struct ppw_records *records, uint32_t path)
{
    uint32_t file = ppw_path_region(records, path)->file;

    return file != PPW_NO_ID && ppw_is_system_header(records->files[file].path);
}

const char *ppw_say_callers(ppw_survey *survey, uint32_t path)
{
    const struct ppw_records *records = survey->records;
    const char *names = NULL;
    unsigned count = 0;

    for (; records->paths[path].parent != PPW_NO_ID && count <= MOST_CALLERS;
         path = records->paths[path].parent) {
        if (count && is_of_system_header(records, path))
            continue;

        const char *name = count++ == MOST_CALLERS
                               ? "..."
                               : ppw_say_name(survey, ppw_path_region_id(records, path));

        names = names ? ppw_say(survey, "%s > %s", name, names) : name;
    }
    return count > 2 ? ppw_say(survey, " Its main call path is %s.", names) : "";
}
