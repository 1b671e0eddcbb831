/* Reads the text of `perf script`: the samples of one event, each with its stack. */
#include "format/foreign/perf_lines.h"
#include "format/foreign/stacks.h"
#include "format/foreign/text.h"
#include "format/symbols/names.h"

#define UNKNOWN "[unknown]"
#define MOST_EVENTS_NAMED 64

/* What a frame's text stands for: more than one function where a JIT inlined. */
struct symbol {
    uint32_t first, count; /* in `functions`, innermost first */
};

struct sample {
    bool is_open, is_kept, has_frames;
    bool has_paused; /* a blank line has followed a frame. It ends a sample, unless rows are spaced
                      */
    uint32_t thread;
    int64_t time_ns, period;
};

struct script {
    struct ppw_import *import;
    ppw_stacks *stacks;
    ppw_words *symbols;
    ppw_words *events; /* the data is how many samples it has */
    GArray *functions; /* uint32_t */
    char *event;       /* the one to keep; NULL until the first is seen */
    struct sample sample;
    GArray *frames; /* uint32_t: the sample's functions, innermost first */
    int64_t kept, with_period, strays;
};

static void add_function(struct script *script, ppw_span name, ppw_span module)
{
    uint32_t function = ppw_stacks_function(script->stacks, name, module);

    g_array_append_val(script->functions, function);
}

/* Java's agents write Lpackage/Class;::method, and callees that were inlined after a "->". */
static void add_java_functions(struct script *script, const char *symbol, ppw_span module)
{
    g_auto(GStrv) names = g_strsplit(symbol, "->", -1);

    for (unsigned i = g_strv_length(names); i-- > 0;) {
        g_autoptr(GString) name = g_string_new(names[i]);

        if ((g_string_replace(name, ";::", "::", 1) || g_string_replace(name, ";.", ".", 1)) &&
            *name->str == 'L')
            g_string_erase(name, 0, 1);
        add_function(script, name->len ? PPW_SPAN(name->str) : PPW_SPAN(UNKNOWN), module);
    }
}

static void name_frame(struct script *script, const struct ppw_perf_frame *frame, bool is_unknown)
{
    bool has_module = frame->module.size && !ppw_span_is(frame->module, "inlined") &&
                      !ppw_span_is(frame->module, UNKNOWN);
    ppw_span module = has_module ? frame->module : (ppw_span){ 0 };
    g_autofree char *text = is_unknown ? g_strndup(module.text, module.size)
                                       : g_strndup(frame->symbol.text, frame->symbol.size);
    g_autofree char *name = NULL;

    if (is_unknown) {
        g_autofree char *base = g_path_get_basename(text ? text : UNKNOWN);

        name = *base == '[' ? g_strdup(base) : g_strdup_printf("[%s]", base);
    } else if (strstr(text, ";::") || strstr(text, ";.") ||
               (ppw_span_ends(module, ".map") && strstr(text, "->") &&
                !strstr(text, "operator->"))) {
        add_java_functions(script, text, module);
        return;
    } else {
        bool is_mangled = g_str_has_prefix(text, "_Z") || g_str_has_prefix(text, "_R");

        name = is_mangled ? ppw_name_readable(text) : g_strdup(text);
    }
    add_function(script, PPW_SPAN(name), module);
}

static void add_frame(struct script *script, const struct ppw_perf_frame *frame)
{
    bool is_new, is_unknown = !frame->symbol.size || ppw_span_is(frame->symbol, UNKNOWN);
    struct symbol *symbol = ppw_words_data(
        script->symbols, ppw_words_add(script->symbols, is_unknown,
                                       is_unknown ? frame->module : frame->symbol, &is_new));

    if (is_new) {
        symbol->first = script->functions->len;
        name_frame(script, frame, is_unknown);
        symbol->count = script->functions->len - symbol->first;
    }
    g_array_append_vals(script->frames, &g_array_index(script->functions, uint32_t, symbol->first),
                        symbol->count);
}

static bool end_sample(struct script *script)
{
    struct sample sample = script->sample;
    uint32_t stack = PPW_STACK_ROOT;

    script->sample = (struct sample){ 0 };
    if (!sample.is_kept)
        return true;
    if (!script->frames->len)
        add_frame(script, &(struct ppw_perf_frame){ 0 });
    for (unsigned i = script->frames->len; i-- > 0;)
        stack = ppw_stacks_call(script->stacks, stack, g_array_index(script->frames, uint32_t, i));
    g_array_set_size(script->frames, 0);
    script->kept++;
    script->with_period += sample.period >= 0;
    return ppw_stacks_add(script->stacks, sample.thread, stack, sample.time_ns,
                          (int64_t[PPW_STACK_AMOUNTS]){ 1, sample.period < 0 ? 1 : sample.period });
}

static void count_event(struct script *script, ppw_span event)
{
    bool has_room = ppw_words_count(script->events) < MOST_EVENTS_NAMED ||
                    ppw_words_find(script->events, 0, event) != PPW_NO_ID;
    uint32_t id = ppw_words_add(script->events, 0, has_room ? event : PPW_SPAN("others"), NULL);

    ++*(int64_t *)ppw_words_data(script->events, id);
}

static void begin_sample(struct script *script, const struct ppw_perf_head *head)
{
    ppw_span event = head->event.text ? head->event : PPW_SPAN("");
    struct ppw_perf_frame frame;

    script->sample.is_open = true;
    if (ppw_span_starts(head->rest, "PERF_RECORD_")) {
        ppw_skip(script->import->skipped, 1, "%s",
                 ppw_span_starts(head->rest, "PERF_RECORD_LOST") ? "records of lost samples"
                                                                 : "records that are no samples");
        return;
    }
    if (!script->event)
        script->event = g_strndup(event.text, event.size);
    if (!ppw_span_is(event, script->event)) {
        count_event(script, event);
        return;
    }

    /* Every processor's idle task has the id 0. */
    int64_t key = head->tid > 0    ? head->tid
                  : head->tid == 0 ? -1 - head->cpu
                                   : (int64_t)ppw_span_hash(head->command, 0);

    script->sample = (struct sample){
        .is_open = true,
        .is_kept = true,
        .thread = ppw_stacks_thread(script->stacks, head->pid, key, head->command),
        .time_ns = head->time_ns < 0 ? PPW_NO_TIME : head->time_ns,
        .period = head->period,
    };
    if (ppw_perf_read_own_frame(head->rest, &frame))
        add_frame(script, &frame);
}

/* `words` is the line after its indent. A padded command may start with '#' too. */
static bool is_remark(const char *line, const char *words)
{
    return *words == '#' && (words == line || g_ascii_isspace(words[1]) || !words[1]);
}

static void read_remark(struct script *script, const char *line)
{
    static const char *const keys[][2] = { { "# hostname : ", "host" },
                                           { "# cpudesc : ", "cpu" },
                                           { "# os release : ", "kernel" },
                                           { "# cmdline : ", "command" } };

    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (g_str_has_prefix(line, keys[i][0])) {
            g_autofree char *value = g_strstrip(g_strdup(line + strlen(keys[i][0])));

            ppw_writer_add_fact(script->import->writer, &(struct ppw_fact){ keys[i][1], value });
        }
}

/* False if the periods overflow. */
static bool read_line(struct script *script, const struct ppw_line *line, bool keeps_facts)
{
    ppw_span text = { line->text, line->size };
    struct ppw_perf_head head;
    struct ppw_perf_frame frame;
    const char *words = line->text + strspn(line->text, " \t");

    if (is_remark(line->text, words)) {
        if (keeps_facts && !script->kept && !script->sample.is_open)
            read_remark(script, words);
    } else if (*line->text != '\t' && ppw_perf_read_head(text, &head)) {
        if (!end_sample(script))
            return false;
        begin_sample(script, &head);
    } else if (script->sample.is_open && (!script->sample.has_paused || words > line->text) &&
               ppw_perf_read_frame(text, &frame)) {
        /* What came on the first line was then an address of data, or a tracepoint's text. */
        if (!script->sample.has_frames)
            g_array_set_size(script->frames, 0);
        script->sample.has_frames = true;
        if (script->sample.is_kept)
            add_frame(script, &frame);
    } else if (*words) {
        script->strays++;
        return !script->sample.has_paused || end_sample(script);
    } else {
        script->sample.has_paused = script->sample.has_frames;
    }
    return true;
}

static bool read_file(struct script *script, const char *path, bool keeps_facts, GError **error)
{
    g_autoptr(ppw_lines) lines = ppw_lines_open(path, error);
    struct ppw_line line;
    bool fits = true;

    if (!lines)
        return false;
    ppw_stacks_begin_file(script->stacks);
    while (fits && ppw_lines_next(lines, &line)) {
        fits = read_line(script, &line, keeps_facts);
        if (script->frames->len > PPW_STACK_MAX_DEPTH)
            return ppw_lines_fail(lines, error, "a stack has more than %d frames",
                                  PPW_STACK_MAX_DEPTH);
    }
    if (!fits || !end_sample(script))
        return ppw_lines_fail(lines, error, "the periods add up to more than 2^61");
    return ppw_lines_finish(lines, error);
}

/* The length of an event's name without modifiers such as :u or :ppp, or terms such as /freq=9/. */
static size_t base_size(const char *event)
{
    const char *colon = strrchr(event, ':'), *slash = strchr(event, '/');

    if (slash && slash[strcspn(slash + 1, "=/") + 1] == '=' && !g_str_has_prefix(slash, "/event="))
        return slash - event;
    return colon && !colon[1 + strspn(colon + 1, "ukhpPGHISDWeb")] ? (size_t)(colon - event)
                                                                   : strlen(event);
}

/* Finds the event that --event means, as the files spell it. */
static char *choose_event(const struct ppw_import *import, GError **error)
{
    const char *wanted = import->options->event;
    g_autoptr(ppw_words) events = ppw_words_new(0);
    g_autoptr(GString) names = g_string_new(NULL);
    struct ppw_perf_head head;
    struct ppw_line line;

    for (const char *const *path = import->paths; *path; path++) {
        g_autoptr(ppw_lines) lines = ppw_lines_open(*path, error);

        if (!lines)
            return NULL;
        while (ppw_words_count(events) < 1000 && ppw_lines_next(lines, &line)) {
            if (strchr("#\t", *line.text) ||
                !ppw_perf_read_head((ppw_span){ line.text, line.size }, &head) || !head.event.text)
                continue;
            if (ppw_span_is(head.event, wanted))
                return g_strdup(wanted);
            ppw_words_add(events, 0, head.event, NULL);
        }
    }
    for (uint32_t id = 0; id < ppw_words_count(events); id++) {
        const char *event = ppw_words_text(events, id);

        if (ppw_span_is((ppw_span){ event, base_size(event) }, wanted))
            return g_strdup(event);
        if (id < MOST_EVENTS_NAMED)
            g_string_append_printf(names, "%s%s", id ? ", " : "", event);
    }
    g_set_error(error, PPW_STORE_ERROR, PPW_STORE_ERROR_INVALID,
                "%s has no samples of %s. Its events: %s", *import->paths, wanted,
                names->len ? names->str : "none is named");
    return NULL;
}

static bool write_run(struct script *script, GError **error)
{
    struct ppw_import *import = script->import;

    if (!script->kept)
        return ppw_store_fail(error, PPW_STORE_ERROR_DAMAGED, *import->paths, "it holds no sample");
    if (script->with_period && script->with_period < script->kept)
        return ppw_store_fail(error, PPW_STORE_ERROR_DAMAGED, *import->paths,
                              "only some of the samples have a period, so they do not add up");

    g_autofree char *name = g_strndup(script->event, base_size(script->event));
    bool is_clock = g_str_equal(name, "cpu-clock") || g_str_equal(name, "task-clock");
    struct ppw_stack_measure measure = { script->with_period && *name ? name : "weight",
                                         "count",
                                         { 1, 1, 1 },
                                         .weight_ns = script->with_period
                                                          ? is_clock
                                                          : import->options->period_ns,
                                         .has_commands = true };

    ppw_import_add_fact(import->writer, "sampled_event", script->event);
    for (uint32_t id = 0; id < ppw_words_count(script->events); id++)
        ppw_skip(import->skipped, *(int64_t *)ppw_words_data(script->events, id), "samples of %s",
                 ppw_words_text(script->events, id));
    if (script->strays)
        ppw_skip(import->skipped, script->strays, "lines that are neither a sample nor a frame");
    return ppw_stacks_write(script->stacks, &measure, error);
}

static bool read_script(struct ppw_import *import, GError **error)
{
    g_autoptr(ppw_stacks) stacks = ppw_stacks_new(import);
    g_autoptr(ppw_words) symbols = ppw_words_new(sizeof(struct symbol));
    g_autoptr(ppw_words) events = ppw_words_new(sizeof(int64_t));
    g_autoptr(GArray) functions = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(uint32_t));
    struct script script = { import, stacks, symbols, events, functions, .frames = frames };
    bool done = !import->options->event || (script.event = choose_event(import, error));

    for (const char *const *path = import->paths; done && *path; path++)
        done = read_file(&script, *path, path == import->paths, error);
    done = done && write_run(&script, error);
    g_free(script.event);
    return done;
}

/* Logs have lines with a name, a number and a colon too. So a sample must go on with a frame, or
 * else have all of a thread, a time and an event. */
static bool recognise(G_GNUC_UNUSED const char *path, const char *text, size_t size)
{
    unsigned samples = 0, others = 0;
    struct ppw_perf_head head;
    struct ppw_perf_frame frame;
    bool follows_head = false;

    for (const char *at = text; at < text + size && samples + others < 32; at++) {
        ppw_span line = { at, strcspn(at, "\n") };
        const char *words = at + strspn(at, " \t");
        bool is_head = *at != '\t' && ppw_perf_read_head(line, &head);

        at += line.size;
        if (words == at || is_remark(line.text, words))
            continue;
        if (is_head) {
            samples += (ppw_perf_read_frame(head.rest, &frame) && frame.module.text) ||
                       (head.tid >= 0 && head.time_ns >= 0 && head.event.text &&
                        (head.period >= 0 || memchr(head.event.text, ':', head.event.size)));
        } else if (ppw_perf_read_frame(line, &frame)) {
            samples += follows_head && (frame.module.text || *line.text == '\t');
        } else {
            others += !samples;
        }
        follows_head = is_head;
    }
    return samples && others < 8;
}

const struct ppw_importer ppw_perf_script_importer = { "perf script text", recognise, read_script };
