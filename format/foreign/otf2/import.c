/* Reads an archive into a run, and says what it had to mend. */
#include "format/foreign/otf2/reading.h"

#include <inttypes.h>

void ppw_otf2_note_damage(struct ppw_otf2_reading *run, const struct ppw_otf2_location *location,
                          const char *problem)
{
    if (!run->damaged++)
        run->first_damage = g_strdup_printf("at location %" PRIu64 ", %s", location->id, problem);
}

static void take_own_texts(struct ppw_otf2_reading *run)
{
    const ppw_otf2_archive *archive = run->archive;

    for (unsigned i = 0; i < archive->texts->len; i++) {
        struct ppw_otf2_property text = g_array_index(archive->texts, struct ppw_otf2_property, i);
        const char *name = ppw_otf2_string(archive, text.name);
        const char *value = ppw_otf2_string(archive, text.value);
        int64_t interval_ns;

        if (g_str_equal(name, PPW_OTF2_FACT PPW_FACT_INTERVAL)) {
            if (g_ascii_string_to_signed(value, 10, 1, PPW_BUILDER_MAX_NS, &interval_ns, NULL))
                ppw_builder_set_interval(run->builder, interval_ns);
        } else if (g_str_has_prefix(name, PPW_OTF2_FACT)) {
            ppw_import_add_fact(run->import->writer, name + strlen(PPW_OTF2_FACT), value);
        } else if (g_str_has_prefix(name, PPW_OTF2_NOTICE)) {
            ppw_writer_add_notice(run->import->writer, &(struct ppw_run_notice){
                                                           name + strlen(PPW_OTF2_NOTICE), value });
        }
    }
}

static void write_facts(const struct ppw_otf2_reading *run)
{
    const ppw_otf2_archive *archive = run->archive;
    g_autoptr(GDateTime) date =
        g_date_time_new_from_unix_utc((int64_t)(archive->date_ns / 1000000000));
    g_autofree char *day = archive->date_ns ? g_date_time_format_iso8601(date) : NULL;

    ppw_import_add_fact(run->import->writer, "program", run->program);
    ppw_import_add_fact(run->import->writer, "command", run->command);
    ppw_import_add_fact(run->import->writer, "date", day);
    ppw_import_add_fact(run->import->writer, "creator", archive->creator);
    if (run->has_file_io)
        ppw_import_add_fact(run->import->writer, PPW_FACT_FILE_IO, "recorded");
}

static G_GNUC_PRINTF(4, 5) void notify(const struct ppw_otf2_reading *run, bool is_due,
                                       const char *id, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);

    g_autofree char *text = g_strdup_vprintf(format, arguments);

    va_end(arguments);
    ppw_import_add_notice(run->import->writer, is_due, id, text);
}

static void count_skips(void *what, void *count, void *skipped)
{
    ppw_skip(skipped, (int64_t)GPOINTER_TO_SIZE(count), "%s", (const char *)what);
}

static int64_t worst_skew_ns(const struct ppw_otf2_reading *run)
{
    int64_t worst_ns = 0;

    for (size_t i = 0; i < PPW_OTF2_BARRIERS; i++)
        if (run->barriers[i].ranks == run->world_size)
            worst_ns = MAX(worst_ns, run->barriers[i].last_in_ns - run->barriers[i].first_out_ns);
    return worst_ns;
}

static void write_notices(const struct ppw_otf2_reading *run, int64_t unfinished)
{
    notify(run, run->damaged, "import_damaged",
           "The archive is damaged or partial: %s. Locations that lack some or all of their "
           "events: %" PRId64 ". Totals are too low.",
           run->first_damage ? run->first_damage : "", run->damaged);
    notify(run, run->lacking_definitions, "import_unmapped",
           "Locations without the file of local definitions that others have: %" PRId64
           ". Their names and clocks may be wrong.",
           run->lacking_definitions);
    notify(run, worst_skew_ns(run) && !run->archive->is_own, "import_clock_skew",
           "A rank leaves a barrier %.3f us before another enters it, so their clocks differ by at "
           "least that. Waits may be wrong by as much.",
           (double)worst_skew_ns(run) / 1000);
    notify(run, unfinished, "import_unfinished",
           "Processes whose program begins but never ends: %" PRId64 ".", unfinished);
    notify(run, run->unwound || run->never_left, "import_unbalanced",
           "Regions were entered and never left. Ended with a region around them: %" PRId64
           "; with their thread's last record: %" PRId64 ". Their times may be too high.",
           run->unwound, run->never_left);
    notify(run, run->backwards, "import_reordered",
           "Records stamped before the one that they follow, and given its time: %" PRId64 ".",
           run->backwards);
    notify(run, run->open_receives > 0 && !run->archive->is_own, "import_open_receives",
           "Non-blocking receives whose end is not in the archive: %" PRId64
           ". Their waits are unknown, and other receives may be paired with their sends.",
           run->open_receives);
    if (run->archive->unknown_definitions)
        ppw_skip(run->import->skipped, run->archive->unknown_definitions,
                 "definitions of a later OTF2");
    g_hash_table_foreach(run->skips, count_skips, run->import->skipped);
}

/* Threads that were created one after another count once. */
static uint32_t size_of(const struct ppw_otf2_crew *crew)
{
    uint32_t born = crew->most_alive ? MIN(crew->born, crew->working) : 0;

    return MAX(crew->working - born + MIN(born, crew->most_alive), 1);
}

static void finish(struct ppw_otf2_reading *run)
{
    const ppw_otf2_archive *archive = run->archive;
    int64_t nodes = 0, unfinished = 0;

    for (unsigned i = 0; i < run->crews->len; i++) {
        const struct ppw_otf2_crew *crew = run->crews->pdata[i];

        nodes += size_of(crew);
        unfinished += crew->is_running && crew->is_complete;
        if (crew->is_running || !crew->is_complete)
            ppw_builder_set_incomplete(run->builder, crew->process);
    }

    struct ppw_summary summary = ppw_builder_finish(run->builder);
    int64_t wall_ns = ppw_otf2_property(archive, PPW_OTF2_OF_RUN, 0, "wall_ns", summary.wall_ns);

    if (run->world_size > run->crews->len) /* as if the missing ranks were like the others */
        nodes = nodes * run->world_size / MAX(run->crews->len, 1);
    nodes = ppw_otf2_property(archive, PPW_OTF2_OF_RUN, 0, "nodes", nodes);
    summary.nodes = CLAMP(nodes, 0, INT32_MAX);
    summary.wall_ns = CLAMP(wall_ns, 0, PPW_BUILDER_MAX_NS);
    summary.complete &=
        !run->damaged && ppw_otf2_property(archive, PPW_OTF2_OF_RUN, 0, "complete", true);
    ppw_writer_set_summary(run->import->writer, &summary);
    ppw_otf2_write_lines(run);
    if (!archive->is_own)
        write_facts(run);
    write_notices(run, unfinished);
}

static bool read_all(struct ppw_otf2_reading *run, GError **error)
{
    if (!ppw_otf2_lay_out(run, error))
        return false;
    take_own_texts(run);
    ppw_otf2_choose_interval(run);
    for (unsigned i = 0; i < run->crews->len; i++) {
        struct ppw_otf2_crew *crew = run->crews->pdata[i];
        struct ppw_process process = ppw_otf2_describe_process(run, crew);

        ppw_builder_add_process(run->builder, &process);
        for (unsigned j = 0; j < crew->locations->len; j++)
            run->records_declared +=
                (double)((struct ppw_otf2_location *)crew->locations->pdata[j])->declared_events;
    }
    for (unsigned i = 0; i < run->crews->len; i++) {
        struct ppw_otf2_crew *crew = run->crews->pdata[i];

        for (unsigned j = 0; j < crew->locations->len; j++) {
            const struct ppw_otf2_location *location = crew->locations->pdata[j];

            ppw_otf2_read_location(run, crew, j);
            if (run->error) {
                g_propagate_prefixed_error(error, run->error,
                                           "%s cannot be read: at location %" PRIu64 ", ",
                                           run->archive->anchor, location->id);
                return false;
            }
        }
        g_hash_table_remove_all(crew->openers);
    }
    finish(run);
    return true;
}

static void free_crew(void *data)
{
    struct ppw_otf2_crew *crew = data;

    g_ptr_array_unref(crew->locations);
    g_hash_table_unref(crew->openers);
    g_free(crew);
}

bool ppw_otf2_read(struct ppw_import *import, GError **error)
{
    g_autoptr(ppw_otf2_archive) archive = ppw_otf2_archive_open(import->paths[0], error);

    if (!archive)
        return false;

    g_autoptr(ppw_builder) builder = ppw_builder_new(import->writer, PPW_BUILDER_CHUNK_EVENTS);
    struct ppw_otf2_reading run = {
        .import = import,
        .archive = archive,
        .builder = builder,
        .crews = g_ptr_array_new_with_free_func(free_crew),
        .callees = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .meters = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .files = g_hash_table_new(g_str_hash, g_str_equal),
        .sites = ppw_otf2_table_new(NULL),
        .circles = ppw_otf2_table_new(g_free),
        .skips = ppw_otf2_table_new(NULL),
    };
    bool is_read = read_all(&run, error);

    g_ptr_array_unref(run.crews);
    g_hash_table_unref(run.callees);
    g_hash_table_unref(run.meters);
    g_hash_table_unref(run.files);
    g_hash_table_unref(run.sites);
    g_hash_table_unref(run.circles);
    g_hash_table_unref(run.skips);
    g_free(run.program);
    g_free(run.command);
    g_free(run.first_damage);
    return is_read;
}
