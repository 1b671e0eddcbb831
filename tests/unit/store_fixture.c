/* Sample files for the store's tests, and their contents as text for comparing. */
#include "tests/unit/store_fixture.h"

#include "format/store/detail.h"

#include <glib/gstdio.h>
#include <inttypes.h>

int fixture_run_tests(void)
{
    g_autofree char *folder = g_dir_make_tmp("ppw-test-XXXXXX", NULL);
    int status;

    g_assert_cmpint(g_chdir(folder), ==, 0);
    status = g_test_run();
    g_unlink(RUN_PATH);
    g_assert_cmpint(g_rmdir(folder), ==, 0); /* no temporary file was left */
    return status;
}

ppw_writer *fixture_writer(void)
{
    ppw_writer *writer = ppw_writer_new(RUN_PATH, true, NULL);

    g_assert_nonnull(writer);
    ppw_writer_set_summary(writer, &(struct ppw_summary){ 900, 12, 2, true, false });
    for (uint32_t i = 0; i < FIXTURE_SITES; i++) {
        struct ppw_region region = { .name = "f", .file = PPW_NO_ID, .module = PPW_NO_ID };

        region.kind = i ? PPW_REGION_FUNCTION : PPW_REGION_THREAD;
        ppw_writer_add_region(writer, &region);
        ppw_writer_add_site(writer, &(struct ppw_site){ i, PPW_NO_ID, 0 });
    }
    ppw_writer_add_path(writer, &(struct ppw_path){ PPW_NO_ID, 0 });
    return writer;
}

ppw_reader *fixture_commit(ppw_writer *writer)
{
    GError *error = NULL;
    ppw_reader *reader;

    ppw_writer_commit(writer, &error);
    g_assert_no_error(error);
    ppw_writer_free(writer);
    reader = ppw_reader_open(RUN_PATH, &error);
    g_assert_no_error(error);
    return reader;
}

static void add_sample_tracks(ppw_writer *writer)
{
    g_autoptr(ppw_builder) builder = ppw_builder_new(writer, 3);
    struct ppw_process process = { "host", "./a -n 2", 77, PPW_NO_ID, 5, .complete = true };
    struct ppw_summary summary;

    ppw_builder_add_site(builder, &(struct ppw_site){ 0, PPW_NO_ID, 0 });
    ppw_builder_add_site(builder, &(struct ppw_site){ 1, 0, 9 });
    ppw_builder_add_process(builder, &process);
    for (uint32_t thread = 0; thread < 2; thread++) {
        struct ppw_location location = { 0, thread, thread, "worker", .cpu_ns = PPW_UNKNOWN };
        ppw_track *track = ppw_builder_begin_track(builder, &location, 0);

        for (int64_t i = 1; i <= 4; i++) {
            struct ppw_event event = { .time_ns = i * (10 + thread), .site = 1 };

            event.kind = i % 2 ? PPW_EVENT_ENTER : PPW_EVENT_LEAVE;
            g_assert_true(ppw_track_add(track, &event, NULL));
        }
    }
    summary = ppw_builder_finish(builder);
    ppw_writer_set_summary(writer, &summary);
}

void fixture_write_sample(void)
{
    ppw_writer *writer = ppw_writer_new(RUN_PATH, true, NULL);
    struct ppw_region root = { "<thread>", 0,     PPW_REGION_THREAD, PPW_NO_ID, 0, PPW_NO_ID,
                               0,          false, PPW_VISIBLE };
    struct ppw_region save = { "save",     PPW_CLASS_IO, PPW_REGION_FUNCTION, 0, 3, 0,
                               UINT64_MAX, true,         PPW_VISIBLE };

    ppw_writer_add_fact(writer, &(struct ppw_fact){ "program", "caf\xe9'); --" });
    ppw_writer_add_notice(writer, &(struct ppw_run_notice){ "lost", "Some were lost." });
    ppw_writer_add_module(writer, &(struct ppw_module){ "/bin/a", NULL });
    ppw_writer_set_snapshot(writer, ppw_writer_add_file(writer, "/a.c"), "int a;\r\n", 8);
    ppw_writer_add_file(writer, "/b.h");
    ppw_writer_add_region(writer, &root);
    ppw_writer_add_region(writer, &save);
    ppw_writer_add_group(writer, &(struct ppw_group){ "odd", (uint32_t[]){ 1, 3 }, 2 });
    ppw_writer_add_counter(writer, &(struct ppw_counter){ .name = "cycles", .unit = "count" });
    ppw_writer_add_line_cost(writer, &(struct ppw_line_cost){ 1, 0, 4, 2, 500 });
    add_sample_tracks(writer);
    ppw_reader_close(fixture_commit(writer));
}

#define SAY(...) g_string_append_printf(text, __VA_ARGS__)
#define D " %" PRId64

void fixture_describe_event(GString *text, const struct ppw_event *event)
{
    SAY("event" D " %d %d", event->time_ns, event->kind, (int)event->site);
    for (unsigned i = 0; i < event->arg_count; i++)
        SAY(" %" PRIu64, event->args[i]);
    if (event->text)
        SAY(" '%s'", event->text);
    SAY(event->inferred ? " inferred\n" : "\n");
}

static void describe_costs(GString *text, const struct ppw_cost *costs, size_t count)
{
    for (const struct ppw_cost *it = costs; it != costs + count; it++)
        SAY("cost %u" D D D D D D D " %d\n", it->path, it->self_ns, it->total_ns, it->outer_ns,
            it->min_ns, it->max_ns, it->calls, it->samples, it->estimated);
}

static void describe_records(GString *text, const struct ppw_records *all)
{
    SAY("summary" D D " %u %d %d\n", all->summary.wall_ns, all->summary.events, all->summary.nodes,
        all->summary.has_trace, all->summary.complete);
    for (const struct ppw_fact *it = all->facts; it != all->facts + all->fact_count; it++)
        SAY("fact %s %s\n", it->key, it->value);
    for (const struct ppw_run_notice *it = all->notices; it != all->notices + all->notice_count;
         it++)
        SAY("notice %s %s\n", it->id, it->text);
    for (const struct ppw_module *it = all->modules; it != all->modules + all->module_count; it++)
        SAY("module %s %s\n", it->path, it->build_id ? it->build_id : "none");
    for (const struct ppw_file *it = all->files; it != all->files + all->file_count; it++)
        SAY("file %s %d\n", it->path, it->has_snapshot);
    for (const struct ppw_region *it = all->regions; it != all->regions + all->region_count; it++)
        SAY("region %s %d %d %d %u %d %" PRIx64 " %d\n", it->name, it->class, it->kind,
            (int)it->file, it->line, (int)it->module, it->address, it->throttled);
    for (const struct ppw_site *it = all->sites; it != all->sites + all->site_count; it++)
        SAY("site %u %d %u\n", it->region, (int)it->file, it->line);
    for (const struct ppw_path *it = all->paths; it != all->paths + all->path_count; it++)
        SAY("path %d %u\n", (int)it->parent, it->site);
    for (const struct ppw_process *it = all->processes; it != all->processes + all->process_count;
         it++)
        SAY("process %s %s" D " %d %d" D D " %d\n", it->host, it->command, it->pid, (int)it->parent,
            it->rank, it->start_ns, it->end_ns, it->complete);
    for (const struct ppw_location *it = all->locations; it != all->locations + all->location_count;
         it++)
        SAY("location %u %u %u %s" D D D D " %d %u\n", it->process, it->thread, it->node, it->name,
            it->start_ns, it->end_ns, it->cpu_ns, it->events, it->working, it->last_path);
    for (const struct ppw_group *it = all->groups; it != all->groups + all->group_count; it++) {
        SAY("group %s", it->name);
        for (uint32_t i = 0; i < it->node_count; i++)
            SAY(" %u", it->nodes[i]);
        SAY("\n");
    }
    for (const struct ppw_counter *it = all->counters; it != all->counters + all->counter_count;
         it++)
        SAY("counter %s %s\n", it->name, it->unit);
    for (const struct ppw_line_cost *it = all->line_costs;
         it != all->line_costs + all->line_cost_count; it++)
        SAY("line %u %u %u" D D "\n", it->region, it->file, it->line, it->samples, it->time_ns);
    describe_costs(text, all->total_costs, all->total_cost_count);
}

static bool describe_location(GString *text, ppw_reader *reader, uint32_t location, GError **error)
{
    g_autoptr(GArray) costs = ppw_reader_load_costs(reader, location, error);
    g_autoptr(GArray) counts = costs ? ppw_reader_load_counts(reader, location, error) : NULL;
    g_autoptr(ppw_events) events = NULL;
    const struct ppw_event *batch;
    int count;

    if (!counts || !(events = ppw_events_open(reader, location, PPW_TIME_MIN, PPW_TIME_MAX, error)))
        return false;
    describe_costs(text, (const struct ppw_cost *)costs->data, costs->len);
    while ((count = ppw_events_next(events, &batch, error)) > 0)
        for (int i = 0; i < count; i++)
            fixture_describe_event(text, &batch[i]);
    return count == 0;
}

char *fixture_describe_file(const char *path, GError **error)
{
    g_autoptr(ppw_reader) reader = ppw_reader_open(path, error);
    g_autoptr(GString) text = g_string_new(NULL);
    const struct ppw_records *records;

    if (!reader)
        return NULL;
    records = ppw_reader_records(reader);
    describe_records(text, records);
    for (uint32_t i = 0; i < records->file_count; i++) {
        g_autoptr(GBytes) source = NULL;

        if (!records->files[i].has_snapshot)
            continue;
        if (!(source = ppw_reader_load_snapshot(reader, i, error)))
            return NULL;
        SAY("source %s", (const char *)g_bytes_get_data(source, NULL));
    }
    for (uint32_t i = 0; i < records->location_count; i++)
        if (!describe_location(text, reader, i, error))
            return NULL;

    g_autoptr(ppw_detail) outlines = ppw_detail_open(reader, error);

    return outlines ? g_strdup(text->str) : NULL;
}
