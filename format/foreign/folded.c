/* Reads folded stacks: frames from the root, joined by semicolons, and then a weight. */
#include "format/foreign/stacks.h"
#include "format/foreign/text.h"

#define PLACES 3
#define ONE 1000 /* at that many places */

struct folding {
    struct ppw_import *import;
    ppw_stacks *stacks;
    bool has_two_weights, has_fraction, has_stack;
    bool is_austin, is_austin_timed;
    GString
        *title; /* the first line's one frame, if that reads like words and starts no other stack */
};

static ppw_span trimmed(ppw_span span)
{
    while (span.size && g_ascii_isspace(span.text[span.size - 1]))
        span.size--;
    for (; span.size && g_ascii_isspace(*span.text); span.size--)
        span.text++;
    return span;
}

static bool is_remark(ppw_span line)
{
    return !line.size || ppw_span_is(line, "#") || ppw_span_starts(line, "# ") ||
           ppw_span_starts(line, "// ");
}

/* Takes the last word off a trimmed line, if that is a weight and not all of it. */
static bool take_weight(ppw_span *line, int64_t *weight)
{
    size_t start = line->size;

    while (start && !g_ascii_isspace(line->text[start - 1]))
        start--;
    if (!start || line->text[start] == '-' ||
        !ppw_span_decimal((ppw_span){ line->text + start, line->size - start }, PLACES, weight))
        return false;
    *line = trimmed((ppw_span){ line->text, start });
    return true;
}

/* Rust's array types, such as [T; 4], are often left with their semicolon. */
static const char *find_separator(ppw_span frames)
{
    int brackets = 0;

    for (const char *at = frames.text, *end = at + frames.size; at < end; at++) {
        brackets += (*at == '[') - (*at == ']');
        if (*at == ';' && !(brackets > 0 && at + 1 < end && at[1] == ' '))
            return at;
    }
    return NULL;
}

static ppw_span take_frame(ppw_span *frames)
{
    const char *stop = find_separator(*frames);
    ppw_span frame = { frames->text, stop ? (size_t)(stop - frames->text) : frames->size };

    *frames = (ppw_span){ frame.text + frame.size + !!stop, frames->size - frame.size - !!stop };
    return frame;
}

/* Austin starts a stack with P and a pid, and T and a thread, perhaps after an interpreter. */
static uint32_t take_thread(const struct folding *folding, ppw_span *frames)
{
    ppw_span rest = *frames, process = take_frame(&rest), thread = take_frame(&rest);
    int64_t pid;

    if (!folding->is_austin || !ppw_span_starts(process, "P") || !ppw_span_starts(thread, "T") ||
        !ppw_span_decimal((ppw_span){ process.text + 1, process.size - 1 }, 0, &pid))
        return ppw_stacks_thread(folding->stacks, PPW_UNKNOWN, 0, (ppw_span){ 0 });
    *frames = rest;
    return ppw_stacks_thread(folding->stacks, pid, (int64_t)ppw_span_hash(thread, 0), thread);
}

/* _[k] and its like only choose a colour in a flame graph. */
static ppw_span without_annotation(ppw_span frame)
{
    const char *end = frame.text + frame.size;

    if (frame.size > 4 && end[-1] == ']' && end[-3] == '[' && end[-4] == '_' &&
        strchr("kjiw", end[-2]))
        frame.size -= 4;
    return frame;
}

/* "Results of run 3" reads as a stack too. */
static void watch_for_title(struct folding *folding, ppw_span frames)
{
    if (!folding->has_stack && !find_separator(frames) && memchr(frames.text, ' ', frames.size) &&
        !memchr(frames.text, '(', frames.size))
        g_string_append_len(folding->title, frames.text, (gssize)frames.size);
    else if (folding->title->len && ppw_span_is(take_frame(&frames), folding->title->str))
        g_string_truncate(folding->title, 0);
}

static const char *add_line(struct folding *folding, ppw_span line)
{
    int64_t amounts[PPW_STACK_AMOUNTS] = { 0 };
    uint32_t stack = PPW_STACK_ROOT, depth = 0;

    if (!take_weight(&line, &amounts[PPW_STACK_WEIGHT]) ||
        (folding->has_two_weights && !take_weight(&line, &amounts[PPW_STACK_EARLIER]))) {
        ppw_skip(folding->import->skipped, 1, "lines that end with no weight");
        return NULL;
    }

    watch_for_title(folding, line);

    uint32_t thread = take_thread(folding, &line);

    while (line.size || stack == PPW_STACK_ROOT) {
        ppw_span name = without_annotation(take_frame(&line));

        if (++depth > PPW_STACK_MAX_DEPTH)
            return "a stack has more than " G_STRINGIFY(PPW_STACK_MAX_DEPTH) " frames";
        stack = ppw_stacks_call(folding->stacks, stack,
                                ppw_stacks_function(folding->stacks,
                                                    name.size ? name : PPW_SPAN("[unknown]"),
                                                    (ppw_span){ 0 }));
    }
    amounts[PPW_STACK_SAMPLES] = amounts[PPW_STACK_WEIGHT];
    folding->has_fraction |= amounts[PPW_STACK_WEIGHT] % ONE || amounts[PPW_STACK_EARLIER] % ONE;
    folding->has_stack = true;
    return ppw_stacks_add(folding->stacks, thread, stack, PPW_NO_TIME, amounts)
               ? NULL
               : "the weights add up to more than 2 x 10^15";
}

/* A name may end with a number, so a file is differential only if all its stacks have two. */
static bool has_two_weights(const char *path)
{
    g_autoptr(ppw_lines) lines = ppw_lines_open(path, NULL);
    struct ppw_line line;
    int64_t weight;

    while (lines && ppw_lines_next(lines, &line)) {
        ppw_span rest = trimmed((ppw_span){ line.text, line.size });

        if (!is_remark(rest) && take_weight(&rest, &weight) && !take_weight(&rest, &weight))
            return false;
    }
    return true;
}

static bool read_file(struct folding *folding, const char *path, GError **error)
{
    g_autoptr(ppw_lines) lines = ppw_lines_open(path, error);
    struct ppw_line line;

    if (!lines)
        return false;
    ppw_stacks_begin_file(folding->stacks);
    folding->is_austin = folding->is_austin_timed = false;
    folding->has_two_weights = has_two_weights(path);
    while (ppw_lines_next(lines, &line)) {
        ppw_span text = trimmed((ppw_span){ line.text, line.size });
        const char *fault = NULL;

        if (!is_remark(text))
            fault = add_line(folding, text);
        else if (ppw_span_starts(text, "# austin:"))
            folding->is_austin = true;
        else if (ppw_span_is(text, "# mode: wall") || ppw_span_is(text, "# mode: cpu"))
            folding->is_austin_timed = folding->is_austin;
        if (fault)
            return ppw_lines_fail(lines, error, "%s", fault);
    }
    return ppw_lines_finish(lines, error);
}

static bool read_folded(struct ppw_import *import, GError **error)
{
    g_autoptr(ppw_stacks) stacks = ppw_stacks_new(import);
    g_autoptr(GString) title = g_string_new(NULL);
    struct folding folding = { import, .stacks = stacks, .title = title };
    bool is_microseconds = true, has_earlier = false;

    for (const char *const *path = import->paths; *path; path++) {
        if (!read_file(&folding, *path, error))
            return false;
        is_microseconds &= folding.is_austin_timed;
        has_earlier |= folding.has_two_weights;
    }
    if (!folding.has_stack)
        return ppw_store_fail(error, PPW_STORE_ERROR_DAMAGED, *import->paths, "it holds no stack");

    int64_t weight_ns = is_microseconds ? 1000 : import->options->period_ns;
    int64_t divisor = folding.has_fraction && !weight_ns ? 1 : ONE;

    ppw_import_add_notice(import->writer, title->len, "title_or_stack",
                          "The first line ends in a number, so it counts as a stack. If it is a "
                          "title, put '# ' before it.");
    ppw_import_add_notice(import->writer, folding.has_fraction, "fractional_weights",
                          "Weights have fractions, so each stack's samples are rounded.");
    ppw_import_add_notice(
        import->writer, has_earlier, "two_weights",
        "Each stack has two weights. The first is weight_before, and samples are the second.");
    return ppw_stacks_write(stacks,
                            &(struct ppw_stack_measure){ "weight",
                                                         divisor == 1 ? PPW_THOUSANDTHS : "count",
                                                         { ONE, divisor, divisor },
                                                         weight_ns,
                                                         .has_earlier = has_earlier },
                            error);
}

/* Semicolons in prose and programs have a blank after them. */
static bool has_callers(ppw_span frames)
{
    for (size_t i = 1; i + 1 < frames.size; i++)
        if (frames.text[i] == ';' && !g_ascii_isspace(frames.text[i + 1]))
            return true;
    return false;
}

/* Any list of names and numbers looks like stacks of one frame, so those need the file's name. */
static bool recognise(const char *path, const char *head, size_t size)
{
    const char *end = head + size;
    unsigned stacks = 0, others = 0;
    bool is_likely = g_str_has_suffix(path, ".folded") || g_str_has_suffix(path, ".folded.gz");
    int64_t weight;

    if (strlen(head) < size)
        return false;
    for (const char *at = head, *stop; at < end; at = stop + 1) {
        stop = at + strcspn(at, "\n");

        ppw_span line = trimmed((ppw_span){ at, stop - at });

        if (is_remark(line) || (stop == end && size > PPW_HEAD_BYTES / 2 && at > head))
            continue;
        if (take_weight(&line, &weight)) {
            stacks++;
            is_likely |= has_callers(line);
        } else {
            others++;
        }
    }
    return is_likely && stacks > others;
}

const struct ppw_importer ppw_folded_importer = { "folded stacks", recognise, read_folded };
