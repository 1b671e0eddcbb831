/* Tells the fields of `perf script` apart by their shapes, as names may hold anything. */
#include "format/foreign/perf_lines.h"

#define MOST_COMMAND_BYTES 64
#define PERIOD_COLUMNS 10
#define ADDRESS_COLUMNS 16

static inline bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static ppw_span trimmed(const char *at, const char *end)
{
    while (at < end && is_blank(*at))
        at++;
    while (at < end && is_blank(end[-1]))
        end--;
    return (ppw_span){ at, end - at };
}

static ppw_span word_after(ppw_span word, const char *end)
{
    const char *at = word.text + word.size, *stop;

    while (at < end && is_blank(*at))
        at++;
    for (stop = at; stop < end && !is_blank(*stop);)
        stop++;
    return (ppw_span){ at, stop - at };
}

static bool read_integer(const char *at, size_t size, int64_t *number)
{
    for (size_t i = size && *at == '-'; i < size; i++)
        if (!g_ascii_isdigit(at[i]))
            return false;
    return ppw_span_decimal((ppw_span){ at, size }, 0, number);
}

static bool read_ids(ppw_span word, struct ppw_perf_head *head)
{
    const char *slash = memchr(word.text, '/', word.size);
    size_t skipped = slash ? slash + 1 - word.text : 0;
    int64_t pid = -1;

    if ((slash && !read_integer(word.text, skipped - 1, &pid)) ||
        !read_integer(word.text + skipped, word.size - skipped, &head->tid))
        return false;
    head->pid = pid;
    return true;
}

static bool read_time(ppw_span word, int64_t *time_ns)
{
    return ppw_span_ends(word, ":") && g_ascii_isdigit(*word.text) &&
           memchr(word.text, '.', word.size) &&
           ppw_span_decimal((ppw_span){ word.text, word.size - 1 }, 9, time_ns);
}

/* What -F +misc adds. */
static bool is_mode(ppw_span word)
{
    for (size_t i = 0; i < word.size; i++)
        if (!strchr("KUHGgMESp", word.text[i]))
            return false;
    return word.size;
}

/* Takes `word` for the first after the command. */
static bool read_fields(ppw_span word, const char *end, struct ppw_perf_head *head)
{
    const char *taken = word.text; /* the end of the last field */
    int64_t time_ns, period;

    *head = (struct ppw_perf_head){ .pid = -1, .tid = -1, .cpu = -1, .time_ns = -1, .period = -1 };

    bool has_ids = read_ids(word, head);

    if (has_ids)
        word = word_after((ppw_span){ taken += word.size, 0 }, end);
    if (ppw_span_starts(word, "[") && ppw_span_ends(word, "]") &&
        read_integer(word.text + 1, word.size - 2, &head->cpu))
        word = word_after((ppw_span){ taken = word.text + word.size, 0 }, end);
    if (has_ids && is_mode(word))
        word = word_after(word, end);
    if (read_time(word, &head->time_ns))
        word = word_after((ppw_span){ taken = word.text + word.size, 0 }, end);
    if (!has_ids && head->time_ns < 0)
        return false;
    /* Only its padding tells a period from an address, or from the id after a command that ends
     * with a number. */
    if (read_integer(word.text, word.size, &period) && period >= 0) {
        ppw_span next = word_after(word, end);
        size_t columns = word.text + word.size - taken - 1;

        if (ppw_span_ends(next, ":") ? head->time_ns >= 0 || columns >= PERIOD_COLUMNS
                                     : columns == PERIOD_COLUMNS) {
            head->period = period;
            taken = word.text + word.size;
            word = next;
        }
    }
    if (word.size > 1 && ppw_span_ends(word, ":") && !read_time(word, &time_ns) &&
        !ppw_span_starts(word, "PERF_RECORD_")) {
        head->event = (ppw_span){ word.text, word.size - 1 };
        taken = word.text + word.size;
    }
    head->rest = trimmed(taken, end);
    /* With neither, only the blank that perf puts after each field tells it from other text. */
    return head->event.text || head->time_ns >= 0 || (!head->rest.size && taken < end);
}

bool ppw_perf_read_head(ppw_span line, struct ppw_perf_head *head)
{
    const char *end = line.text + line.size;
    ppw_span first = word_after((ppw_span){ line.text, 0 }, end);

    for (ppw_span word = first; word.size && word.text - first.text <= MOST_COMMAND_BYTES;
         word = word_after(word, end))
        if (read_fields(word, end, head)) {
            head->command = trimmed(first.text, word.text);
            return true;
        }
    return false;
}

/* The parenthesis that the last one closes, or NULL. A path may hold pairs: "(deleted)". */
static const char *find_opening(const char *start, const char *end)
{
    const char *opening = memrchr(start, '(', end - start);

    if (!opening || !memchr(opening, ')', end - 1 - opening))
        return opening;
    for (size_t depth = 0; end-- > start;)
        if ((depth += (*end == ')') - (*end == '(')) == 0)
            return end;
    return opening;
}

bool ppw_perf_read_frame(ppw_span line, struct ppw_perf_frame *frame)
{
    line = trimmed(line.text, line.text + line.size);

    const char *at = line.text, *end = at + line.size, *opening, *offset;

    while (at < end && g_ascii_isxdigit(*at))
        at++;
    if (at == line.text || (at < end && !is_blank(*at)))
        return false;
    frame->module = (ppw_span){ 0 };
    if (end[-1] == ')' && (opening = find_opening(at, end)) && is_blank(opening[-1])) {
        frame->module = (ppw_span){ opening + 1, end - opening - 2 };
        end = opening;
    }
    frame->symbol = trimmed(at, end);
    at = frame->symbol.text;
    for (offset = at + frame->symbol.size; offset > at && g_ascii_isxdigit(offset[-1]);)
        offset--;
    if (ppw_span_ends((ppw_span){ at, offset - at }, "+0x"))
        frame->symbol.size = offset - at - strlen("+0x");
    return true;
}

static bool is_address(ppw_span word)
{
    for (size_t i = 0; i < word.size; i++)
        if (!g_ascii_isxdigit(word.text[i]))
            return false;
    return true;
}

bool ppw_perf_read_own_frame(ppw_span rest, struct ppw_perf_frame *frame)
{
    const char *end = rest.text + rest.size;

    if (!ppw_perf_read_frame(rest, frame))
        return false;
    if (!memchr(frame->symbol.text, ' ', frame->symbol.size))
        return true;
    /* A name may have blanks too, but not an address's padding. */
    for (ppw_span last = word_after((ppw_span){ rest.text, 0 }, end), word;
         (word = word_after(last, end)).size; last = word)
        if (word.text + word.size - (last.text + last.size) > ADDRESS_COLUMNS &&
            word.size <= ADDRESS_COLUMNS && is_address(word))
            return ppw_perf_read_frame((ppw_span){ word.text, end - word.text }, frame);
    return true;
}
