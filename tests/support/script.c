/* ppw-script: writes a .ppw file from a script on standard input. */
#include "tests/support/script.h"

#include <stdio.h>

static const char *const class_names[] = {
    "compute", "global_sync", "peer_sync", "outbound", "inbound",
    "lock",    "io",          "memory",    "recorder", NULL,
};
static const char *const region_kinds[] = {
    "function", "operation", "phase", "mark", "thread", NULL
};
static const char *const visibilities[] = { "visible", "below_main", "invisible", NULL };
static const char *const event_kinds[] = {
    "leave",      "unwind",   "suspend", "resume", "mark", "sample",         "transfer",
    "collective", "fork",     "join",    "begin",  "end",  "acquire",        "release",
    "counter",    "allocate", "free",    "io",     "loss", "counter_sample", NULL,
};

static bool recall(GHashTable *ids, const char *name, uint32_t *id)
{
    gpointer value = NULL;
    bool known = g_hash_table_lookup_extended(ids, name, NULL, &value);

    *id = GPOINTER_TO_UINT(value);
    return known;
}

static uint32_t remember(GHashTable *ids, const char *name, uint32_t id)
{
    if (!g_hash_table_insert(ids, g_strdup(name), GUINT_TO_POINTER(id)))
        script_fail("'%s' is already in use", name);
    return id;
}

static uint32_t file_named(struct script *script, const char *path)
{
    uint32_t id;

    if (recall(script->files, path, &id))
        return id;
    return remember(script->files, path, ppw_writer_add_file(script->writer, path));
}

/* Takes FILE:LINE, or NULL. Returns the file. */
static uint32_t place_of(struct script *script, const char *place, uint32_t *line)
{
    const char *colon = place ? strrchr(place, ':') : NULL;
    g_autofree char *path = colon ? g_strndup(place, colon - place) : NULL;

    if (place && !colon)
        script_fail("'%s' is not FILE:LINE", place);
    *line = colon ? script_number(colon + 1) : 0;
    return colon ? file_named(script, path) : PPW_NO_ID;
}

static uint32_t define_region(struct script *script, const char *name, GQueue *words)
{
    struct ppw_region region = {
        .name = script_option(words, "name", name),
        .class = script_choice(script_option(words, "class", "compute"), class_names),
        .kind = script_choice(script_option(words, "kind", "function"), region_kinds),
        .module = PPW_NO_ID,
        .throttled = script_number_option(words, "throttled", 0),
        .visibility = script_choice(script_option(words, "visibility", "visible"), visibilities),
    };

    region.file = place_of(script, script_option(words, "at", NULL), &region.line);
    return remember(script->regions, name, ppw_builder_add_region(script->builder, &region));
}

static uint32_t region_named(struct script *script, const char *name, enum ppw_region_kind kind)
{
    struct ppw_region region = {
        .name = name, .kind = kind, .file = PPW_NO_ID, .module = PPW_NO_ID
    };
    uint32_t id;

    if (recall(script->regions, name, &id))
        return id;
    return remember(script->regions, name, ppw_builder_add_region(script->builder, &region));
}

uint32_t script_site(struct script *script, const char *name, enum ppw_region_kind kind)
{
    const char *at = strrchr(name, '@');
    g_autofree char *region = at ? g_strndup(name, at - name) : g_strdup(name);
    struct ppw_site site;
    uint32_t id;

    if (recall(script->sites, name, &id))
        return id;
    site.region = region_named(script, region, kind);
    site.file = place_of(script, at ? at + 1 : NULL, &site.line);
    return remember(script->sites, name, ppw_builder_add_site(script->builder, &site));
}

static void end_thread(struct script *script, int64_t end_ns)
{
    if (script->track)
        ppw_track_end(g_steal_pointer(&script->track), end_ns);
}

void script_process(struct script *script, GQueue *words)
{
    struct ppw_process process = {
        .host = script_option(words, "host", "host"),
        .command = script_option(words, "command", "scripted"),
        .pid = script_number_option(words, "pid", 100 + script->process_count),
        .parent = script_number_option(words, "parent", PPW_NO_ID),
        .rank = script_number_option(words, "rank", PPW_UNKNOWN),
        .complete = script_number_option(words, "complete", 1),
    };

    end_thread(script, 0);
    ppw_builder_add_process(script->builder, &process);
    script->process_count++;
    script->thread_count = 0;
    script->rank = process.rank;
}

void script_thread(struct script *script, GQueue *words)
{
    g_autofree char *name = NULL;
    struct ppw_location location;

    end_thread(script, 0);
    if (script->process_count == 0)
        script_process(script, &(GQueue)G_QUEUE_INIT);
    location = (struct ppw_location){
        .process = script->process_count - 1,
        .thread = script->thread_count++,
        .start_ns = script_number_option(words, "start", 0),
        .cpu_ns = script_number_option(words, "cpu", PPW_UNKNOWN),
        .working = script_number_option(words, "working", 1),
    };
    location.node = script->has_many_processes ? location.process : location.thread;
    if (script->rank != PPW_UNKNOWN)
        location.node = script->rank;
    location.node = script_number_option(words, "node", location.node);
    name = g_strdup_printf("thread %u", location.thread);
    location.name = script_option(words, "name", name);
    script->track = ppw_builder_begin_track(
        script->builder, &location,
        script_site(script, script_option(words, "root", "<thread>"), PPW_REGION_THREAD));
}

void script_event(struct script *script, const struct ppw_event *event)
{
    GError *error = NULL;

    if (!ppw_track_add(script->track, event, &error))
        script_fail("%s", error->message);
}

static void run_timed(struct script *script, int64_t time_ns, GQueue *words)
{
    struct ppw_event event = { .time_ns = time_ns, .text = script_option(words, "text", NULL) };
    const char *verb = script_word(words);
    uint64_t args[PPW_EVENT_MAX_ARGS];

    if (!script->track)
        script_thread(script, &(GQueue)G_QUEUE_INIT);
    if (g_str_equal(verb, "exit")) {
        end_thread(script, time_ns);
        return;
    }
    event.kind = g_str_equal(verb, "enter") ? PPW_EVENT_ENTER : script_choice(verb, event_kinds);
    if (event.kind == PPW_EVENT_ENTER)
        event.site = script_site(script, script_word(words), PPW_REGION_FUNCTION);
    while (event.kind != PPW_EVENT_ENTER && event.kind > PPW_EVENT_SUSPEND && words->length &&
           event.arg_count < PPW_EVENT_MAX_ARGS) {
        bool is_mark = event.kind == PPW_EVENT_MARK;
        bool is_site =
            is_mark || event.kind == PPW_EVENT_RESUME ||
            (event.kind == PPW_EVENT_SAMPLE && event.arg_count >= 2) ||
            (event.kind == PPW_EVENT_COUNTER && event.arg_count >= PPW_READING_SITES) ||
            (event.kind == PPW_EVENT_COUNTER_SAMPLE && event.arg_count >= PPW_COUNTER_SAMPLE_SITES);
        const char *word = script_word(words);

        args[event.arg_count++] =
            is_site ? script_site(script, word, is_mark ? PPW_REGION_MARK : PPW_REGION_FUNCTION)
                    : script_number(word);
    }
    event.args = args;
    script_event(script, &event);
}

static void add_source(struct script *script, const char *path, GQueue *words)
{
    g_autofree char *text = NULL;
    GError *error = NULL;
    gsize size;

    if (!g_file_get_contents(script_word(words), &text, &size, &error))
        script_fail("%s", error->message);
    ppw_writer_set_snapshot(script->writer, file_named(script, path), text, size);
}

static void add_line_cost(struct script *script, const char *region, GQueue *words)
{
    struct ppw_line_cost cost = { .region = region_named(script, region, PPW_REGION_FUNCTION) };

    cost.file = place_of(script, script_word(words), &cost.line);
    cost.samples = script_number(script_word(words));
    cost.time_ns = script_number(script_word(words));
    ppw_writer_add_line_cost(script->writer, &cost);
}

static void add_group(struct script *script, const char *name, GQueue *words)
{
    g_autofree uint32_t *nodes = g_new(uint32_t, words->length);
    struct ppw_group group = { name, nodes, words->length };

    for (uint32_t i = 0; i < group.node_count; i++)
        nodes[i] = script_number(script_word(words));
    ppw_writer_add_group(script->writer, &group);
}

static void add_counter(struct script *script, const char *name, GQueue *words)
{
    static const char *const scopes[] = { "thread", "process", "host", "program", NULL };
    struct ppw_counter counter = {
        .name = name,
        .backend = script_option(words, "backend", NULL),
        .problem = script_option(words, "problem", NULL),
        .domain = script_option(words, "domain", NULL),
        .alias = script_option(words, "alias", NULL),
        .scope = script_choice(script_option(words, "scope", "thread"), scopes),
        .turn = script_number_option(words, "set", 0),
        .is_level = script_number_option(words, "level", 0),
    };

    counter.unit = script_word(words);
    ppw_builder_add_counter(script->builder, &counter);
}

static void add_lock_wait(struct script *script, const char *length, GQueue *words)
{
    const char *site = script_option(words, "at", NULL);

    if (!script->track)
        script_fail("no thread is there to wait");
    ppw_track_add_lock_wait(script->track, script_number(length),
                            script_number_option(words, "holder", PPW_NO_ID),
                            site ? script_site(script, site, PPW_REGION_OPERATION) : PPW_NO_ID);
}

static void run_definition(struct script *script, const char *verb, GQueue *words)
{
    const char *name = script_word(words);

    if (g_str_equal(verb, "fact"))
        ppw_writer_add_fact(script->writer, &(struct ppw_fact){ name, script_word(words) });
    else if (g_str_equal(verb, "notice"))
        ppw_writer_add_notice(script->writer, &(struct ppw_run_notice){ name, script_word(words) });
    else if (g_str_equal(verb, "counter"))
        add_counter(script, name, words);
    else if (g_str_equal(verb, "interval"))
        ppw_builder_set_interval(script->builder, script_number(name));
    else if (g_str_equal(verb, "source"))
        add_source(script, name, words);
    else if (g_str_equal(verb, "region"))
        define_region(script, name, words);
    else if (g_str_equal(verb, "line"))
        add_line_cost(script, name, words);
    else if (g_str_equal(verb, "waited"))
        add_lock_wait(script, name, words);
    else if (g_str_equal(verb, "group"))
        add_group(script, name, words);
    else
        script_fail("'%s' is unknown", verb);
}

static void run_statement(struct script *script)
{
    g_auto(GStrv) parsed = NULL;
    GQueue words = G_QUEUE_INIT;
    GError *error = NULL;

    if (!g_shell_parse_argv(script_statement, NULL, &parsed, &error))
        script_fail("%s", error->message);
    for (char **word = parsed + 1; *word; word++)
        g_queue_push_tail(&words, *word);
    if (g_ascii_isdigit(*parsed[0]))
        run_timed(script, script_number(parsed[0]), &words);
    else if (g_str_equal(parsed[0], "process"))
        script_process(script, &words);
    else if (g_str_equal(parsed[0], "thread"))
        script_thread(script, &words);
    else if (g_str_equal(parsed[0], "generate"))
        script_generate(script, &words);
    else
        run_definition(script, parsed[0], &words);
    if (words.length)
        script_fail("'%s' is not expected", script_word(&words));
}

static void run_script(struct script *script, char *text)
{
    g_autoptr(GPtrArray) statements = script_split(text);
    unsigned processes = 0;

    for (size_t i = 0; i < statements->len; i++)
        processes += g_str_has_prefix(statements->pdata[i], "process");
    script->has_many_processes = processes > 1;
    for (size_t i = 0; i < statements->len; i++)
        if (*(script_statement = statements->pdata[i]))
            run_statement(script);
    script_statement = "";
}

/* Static, so that its exit handler can clean up after script_fail(). */
static struct script state;

static void abandon(void)
{
    ppw_builder_free(state.builder);
    ppw_writer_free(state.writer);
}

int main(int argc, char **argv)
{
    g_autoptr(GIOChannel) input = g_io_channel_unix_new(fileno(stdin));
    GQueue words = G_QUEUE_INIT;
    g_autofree char *text = NULL;
    struct ppw_summary summary;
    GError *error = NULL;
    gsize size;

    if (argc < 2)
        script_fail("usage: ppw-script OUTPUT [chunk_events=N] [nodes=N] [wall_ns=N] < SCRIPT");
    for (int i = 2; i < argc; i++)
        g_queue_push_tail(&words, argv[i]);
    atexit(abandon);
    g_io_channel_set_encoding(input, NULL, NULL);
    if (g_io_channel_read_to_end(input, &text, &size, &error) != G_IO_STATUS_NORMAL ||
        !(state.writer = ppw_writer_new(argv[1], true, &error)))
        script_fail("%s", error->message);
    state.builder = ppw_builder_new(
        state.writer, script_number_option(&words, "chunk_events", PPW_BUILDER_CHUNK_EVENTS));
    state.files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    state.regions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    state.sites = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    run_script(&state, text);

    summary = ppw_builder_finish(state.builder);
    summary.nodes = script_number_option(&words, "nodes", summary.nodes);
    summary.wall_ns = script_number_option(&words, "wall_ns", summary.wall_ns);
    if (words.length)
        script_fail("'%s' is not expected", script_word(&words));
    ppw_writer_set_summary(state.writer, &summary);
    if (!ppw_writer_commit(state.writer, &error))
        script_fail("%s", error->message);
    return 0;
}
