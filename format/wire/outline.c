/* Thins a chunk in one pass. Runs inside the recorded program, so it allocates nothing. */
#include "format/wire/outline.h"

#include "format/wire/chunk_read.h"

#include <string.h>

#define NS_PER_MS 1000000
#define STACK_MASK (PPW_CHUNK_MAX_STACK - 1)
#define EVENT_BYTES (3 * PPW_VARINT_MAX_BYTES)

/* An event's entry in the args column. */
struct entry {
    const uint8_t *begin, *after_first, *end;
    uint64_t shape, first;
};

/* Times are ticks from the chunk's start. */
struct thinning {
    struct ppw_outliner *room;
    uint8_t *ends[PPW_CHUNK_STACK];
    uint32_t events;
    bool has_failed;
    uint64_t ticks_per_ms, seed;

    uint64_t cell_ticks, cell_start, moment; /* the next cell, and when it is looked at */
    uint64_t written;                        /* the time of the outline's last event */
    uint64_t known;                          /* until when what it shows was certainly so */
    int64_t shown_depth;

    struct entry sample; /* that it shows, which is written once its end is settled */
    uint64_t sample_start;

    uint64_t note_cell, noted[3]; /* bits for the marks, counters and losses that the cell has */
};

/* The chunk's stack, and its extremes since the outline last showed it. */
struct depths {
    int64_t now, low, high;
};

static uint64_t scale(uint64_t value, uint64_t times, uint64_t over)
{
    return value / over * times + value % over * times / over;
}

/* Moments at even steps would beat against a loop's rhythm and show stripes that are not there. */
static void look_from(struct thinning *thinning, uint64_t time)
{
    uint64_t cell = time / thinning->cell_ticks;

    do {
        uint64_t noise = (cell + thinning->seed) * 0x9e3779b97f4a7c15u;

        noise = (noise ^ noise >> 32) * 0xd6e8feb86659fd93u;
        thinning->cell_start = cell++ * thinning->cell_ticks;
        thinning->moment = thinning->cell_start + (noise ^ noise >> 32) % thinning->cell_ticks;
    } while (thinning->moment < time);
}

static size_t used(const struct thinning *thinning, enum ppw_chunk_column column)
{
    return (size_t)(thinning->ends[column] - thinning->room->columns[column]);
}

/* Also checks that there is room for so many bytes of arguments. */
static bool put(struct thinning *thinning, uint64_t op, uint64_t time, size_t argument_bytes)
{
    uint8_t **ends = thinning->ends;

    for (int i = 0; i < PPW_CHUNK_STACK; i++)
        thinning->has_failed |=
            used(thinning, i) + argument_bytes + EVENT_BYTES > PPW_OUTLINE_COLUMN_BYTES;
    if (thinning->has_failed)
        return false;
    time = time < thinning->written ? thinning->written : time;
    ends[PPW_CHUNK_OPS] = ppw_varint_put(ends[PPW_CHUNK_OPS], op);
    ends[PPW_CHUNK_TIMES] = ppw_varint_put(ends[PPW_CHUNK_TIMES], time - thinning->written);
    thinning->written = time;
    thinning->events++;
    return true;
}

static void end_sample(struct thinning *thinning, uint64_t time)
{
    const struct entry *sample = &thinning->sample;
    uint8_t **args = &thinning->ends[PPW_CHUNK_ARGS];

    if (sample->begin && put(thinning, PPW_EVENT_SAMPLE, time, sample->end - sample->begin)) {
        uint64_t ticks = thinning->written - thinning->sample_start;

        *args = ppw_varint_put(*args, sample->shape);
        *args = ppw_varint_put(*args, scale(ticks, NS_PER_MS, thinning->ticks_per_ms));
        *args = mempcpy(*args, sample->after_first, sample->end - sample->after_first);
    }
    thinning->sample.begin = NULL;
}

/* Brings the outline to the stack that has stood since `since`, and returns the time that it gives
 * the change: the start of the cell, unless that is known to be wrong. */
static uint64_t show(struct thinning *thinning, struct depths *depths, uint64_t since)
{
    uint64_t time = thinning->cell_start > thinning->known ? thinning->cell_start : thinning->known;

    time = time < since ? time : since;
    end_sample(thinning, time);
    thinning->has_failed |= depths->low < 0 || depths->high - depths->low > STACK_MASK;
    while (thinning->shown_depth > depths->low && put(thinning, PPW_EVENT_LEAVE, time, 0))
        thinning->shown_depth--;
    while (thinning->shown_depth < depths->now &&
           put(thinning, thinning->room->stack[thinning->shown_depth & STACK_MASK], time, 0))
        thinning->shown_depth++;
    depths->low = depths->high = depths->now;
    return time;
}

/* A cell's moment lies in a stretch without events, which `sample` covers unless it is NULL. */
static void visit(struct thinning *thinning, struct depths *depths, uint64_t since, uint64_t until,
                  const struct entry *sample)
{
    thinning->sample_start = show(thinning, depths, since);
    if (sample)
        thinning->sample = *sample;
    thinning->known = until;
    look_from(thinning, until);
}

static bool take_entry(struct ppw_column_cursor *args, struct entry *entry)
{
    uint64_t value = 0;

    *entry = (struct entry){ .begin = args->at };
    if (!ppw_varint_take(args, &entry->shape) ||
        (entry->shape >= 2 && !ppw_varint_take(args, &entry->first)))
        return false;
    entry->after_first = args->at;
    for (uint64_t i = 1; i < entry->shape / 2; i++)
        if (!ppw_varint_take(args, &value))
            return false;
    if (entry->shape % 2) {
        if (!ppw_varint_take(args, &value) || value > (uint64_t)(args->end - args->at))
            return false;
        args->at += value;
    }
    entry->end = args->at;
    return true;
}

uint32_t ppw_chunk_args_in_use(const uint8_t *ops, uint32_t ops_size, const uint8_t *args,
                               uint32_t args_size)
{
    struct ppw_column_cursor events = { ops, ops + ops_size }, entries = { args, args + args_size };
    struct entry entry;

    for (uint64_t op; ppw_varint_take(&events, &op);)
        if (op > PPW_EVENT_SUSPEND && op < PPW_EVENT_ENTER && !take_entry(&entries, &entry))
            break;
    return (uint32_t)(entries.at - args);
}

static void take_sample(struct thinning *thinning, struct depths *depths, uint64_t since,
                        uint64_t time, const struct entry *sample)
{
    uint64_t period = scale(sample->first, thinning->ticks_per_ms, NS_PER_MS);
    uint64_t start = period < time - since ? time - period : since;

    if (thinning->moment < start)
        visit(thinning, depths, since, start, NULL);
    if (thinning->moment < time)
        visit(thinning, depths, start, time, sample);
}

static void take_landmark(struct thinning *thinning, struct depths *depths, uint64_t since,
                          uint64_t time, uint64_t kind, const struct entry *entry)
{
    uint64_t *noted = &thinning->noted[(kind >= PPW_EVENT_COUNTER) + (kind == PPW_EVENT_LOSS)];
    uint64_t bit = UINT64_C(1) << entry->first % 64;
    size_t size = (size_t)(entry->end - entry->begin);

    if (time / thinning->cell_ticks != thinning->note_cell) {
        thinning->note_cell = time / thinning->cell_ticks;
        memset(thinning->noted, 0, sizeof thinning->noted);
    }
    if (*noted & bit)
        return;
    *noted |= bit;
    show(thinning, depths, since); /* or the call around it could not start before it */
    if (put(thinning, kind, time, size))
        thinning->ends[PPW_CHUNK_ARGS] =
            mempcpy(thinning->ends[PPW_CHUNK_ARGS], entry->begin, size);
}

static struct ppw_column_cursor cursor_of(const struct ppw_chunk_raw *raw, int column)
{
    const uint8_t *bytes = raw->columns[column].bytes;

    return (struct ppw_column_cursor){ bytes, bytes ? bytes + raw->columns[column].size : NULL };
}

/* Whether an event is an entry or an exit is a coin toss, so no branch depends on it. */
static bool thin(struct thinning *thinning, const struct ppw_chunk_raw *raw)
{
    struct ppw_column_cursor ops = cursor_of(raw, PPW_CHUNK_OPS);
    struct ppw_column_cursor times = cursor_of(raw, PPW_CHUNK_TIMES);
    struct ppw_column_cursor args = cursor_of(raw, PPW_CHUNK_ARGS);
    uint64_t *stack = thinning->room->stack, span = raw->end_ticks - raw->start_ticks;
    uint64_t time = 0, since = 0, op, step;
    int64_t depth = raw->depth, low = depth, high = depth;
    struct depths depths;

    while (ops.at != ops.end) {
        if (!ppw_varint_take(&ops, &op) || !ppw_varint_take(&times, &step) || step > span - time)
            return false;
        time += step;

        bool has_entry = op - PPW_EVENT_RESUME < PPW_EVENT_ENTER - PPW_EVENT_RESUME;

        if (__builtin_expect(has_entry | (time > thinning->moment), 0)) {
            struct entry entry = { 0 };

            if (has_entry && !take_entry(&args, &entry))
                return false;
            depths = (struct depths){ depth, low, high };
            if (op == PPW_EVENT_RESUME) {
                op = PPW_EVENT_ENTER + (uint32_t)entry.first;
                has_entry = false;
            }
            if (!has_entry && time > thinning->moment) {
                visit(thinning, &depths, since, time, NULL);
            } else if (op == PPW_EVENT_SAMPLE && entry.shape >= 2) {
                take_sample(thinning, &depths, since, time, &entry);
                since = time;
            } else if (op == PPW_EVENT_MARK || op == PPW_EVENT_COUNTER || op == PPW_EVENT_LOSS) {
                take_landmark(thinning, &depths, since, time, op, &entry);
            }
            low = depths.low;
            high = depths.high;
            if (has_entry)
                continue;
        }
        since = time;
        stack[depth & STACK_MASK] = op;
        depth += 2 * (op >= PPW_EVENT_ENTER) - 1;
        low = depth < low ? depth : low;
        high = depth > high ? depth : high;
    }
    thinning->cell_start = span;
    depths = (struct depths){ depth, low, high };
    show(thinning, &depths, since);
    return !thinning->has_failed;
}

size_t ppw_outline_seal(const struct ppw_chunk_raw *raw, uint64_t ticks_per_ms,
                        struct ppw_outliner *outliner, struct ppw_deflater *deflater, uint8_t *out)
{
    uint32_t cells = ppw_outline_cells(raw->events);
    uint64_t span = raw->end_ticks - raw->start_ticks;
    struct ppw_chunk_raw outline = *raw;
    struct thinning thinning = {
        .room = outliner,
        .ends = { outliner->columns[0], outliner->columns[1], outliner->columns[2] },
        .ticks_per_ms = ticks_per_ms,
        .seed = raw->end_ticks,
        .shown_depth = raw->depth,
    };

    if (!cells || !ticks_per_ms || span > INT64_MAX / 2 ||
        raw->columns[PPW_CHUNK_STACK].size > PPW_CHUNK_MAX_STACK * 2 * PPW_VARINT_MAX_BYTES)
        return 0;
    thinning.cell_ticks = span / cells + 1;
    look_from(&thinning, 0);
    if (!thin(&thinning, raw))
        return 0;
    outline.events = thinning.events;
    for (int i = 0; i < PPW_CHUNK_STACK; i++) {
        outline.columns[i].bytes = outliner->columns[i];
        outline.columns[i].size = (uint32_t)used(&thinning, i);
    }
    return ppw_chunk_seal(&outline, deflater, out);
}
