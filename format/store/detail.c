/* Chooses for each chunk the cheapest form that is fine enough, and supplies it to a cursor. */
#include "format/store/detail.h"

#include "format/store/events_private.h"
#include "format/store/reader_private.h"
#include "format/wire/chunk_read.h"
#include "format/wire/outline.h"

#include <libdeflate.h>

/* Processor time, roughly. Only the proportions matter much. */
#define PIECE_NS 10000
#define CELL_NS 80
#define OUTLINE_EVENT_NS 5
#define SKIP_EVENT_NS 6
#define USE_EVENT_NS 10

enum form {
    OPENING, /* the opening stack stands for the whole chunk */
    OUTLINE,
    NEW_OUTLINE,
    WHOLE
};

struct piece {
    struct ppw_outline_row row;
    uint32_t chunk, depth;
    GBytes *made; /* set once: the outline made here, empty if the chunk can have none */
};

struct ppw_detail {
    ppw_reader *reader;
    GPtrArray *owned;
    GArray *pieces;   /* by location and time */
    uint32_t *firsts; /* each location's first piece, and then their count */
};

struct supply {
    ppw_detail *detail;
    struct piece *next, *end;
    struct ppw_stretch window;
    int64_t grain_ns;
};

static struct piece *first_piece(const ppw_detail *detail, uint32_t location)
{
    return &g_array_index(detail->pieces, struct piece, detail->firsts[location]);
}

static struct piece *end_piece(const ppw_detail *detail, uint32_t location)
{
    return first_piece(detail, location + 1);
}

static int compare_pieces(const void *a, const void *b)
{
    const struct piece *left = a, *right = b;

    if (left->row.location != right->row.location)
        return left->row.location < right->row.location ? -1 : 1;
    return left->chunk < right->chunk ? -1 : 1;
}

static bool index_pieces(ppw_detail *detail, const GArray *rows, GError **error)
{
    uint32_t locations = ppw_reader_records_with_streams(detail->reader)->location_count;

    detail->firsts = g_new0(uint32_t, locations + 1);
    for (uint32_t i = 0; i < rows->len; i++) {
        struct piece piece = { .row = g_array_index(rows, struct ppw_outline_row, i), .chunk = i };
        struct ppw_chunk_head head;

        if (piece.row.end_ns < piece.row.start_ns ||
            ppw_chunk_read_head(piece.row.bytes, piece.row.size, &head) != PPW_CHUNK_OK)
            return ppw_reader_fail(detail->reader, error, "outline %u is invalid", i);
        piece.depth = head.depth;
        g_array_append_val(detail->pieces, piece);
        detail->firsts[piece.row.location + 1]++;
    }
    g_array_sort(detail->pieces, compare_pieces);
    for (uint32_t i = 0; i < locations; i++) {
        detail->firsts[i + 1] += detail->firsts[i];
        for (struct piece *piece = first_piece(detail, i); piece + 1 < end_piece(detail, i);
             piece++)
            if (piece[1].row.start_ns < piece->row.end_ns)
                return ppw_reader_fail(detail->reader, error, "outline %u is out of order",
                                       piece[1].chunk);
    }
    return true;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
ppw_detail *ppw_detail_open(ppw_reader *reader, GError **error)
{
    g_autoptr(ppw_detail) detail = g_new0(ppw_detail, 1);
    g_autoptr(GArray) rows = NULL;

    detail->reader = reader;
    detail->owned = g_ptr_array_new_with_free_func(g_free);
    detail->pieces = g_array_sized_new(false, false, sizeof(struct piece), 1);
    if (!(rows = ppw_reader_load_table(reader, PPW_STORE_OUTLINES, detail->owned, error)) ||
        !index_pieces(detail, rows, error))
        return NULL;
    return g_steal_pointer(&detail);
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

void ppw_detail_close(ppw_detail *detail)
{
    if (!detail)
        return;
    for (unsigned i = 0; i < detail->pieces->len; i++)
        g_bytes_unref(g_array_index(detail->pieces, struct piece, i).made);
    g_array_unref(detail->pieces);
    g_ptr_array_unref(detail->owned);
    g_free(detail->firsts);
    g_free(detail);
}

int64_t ppw_detail_event_count(const ppw_detail *detail)
{
    int64_t count = 0;

    for (unsigned i = 0; i < detail->pieces->len; i++)
        count += g_array_index(detail->pieces, struct piece, i).row.chunk_events;
    return count;
}

/* The first piece that starts at `time_ns` or later. */
static struct piece *piece_from(const ppw_detail *detail, uint32_t location, int64_t time_ns)
{
    struct piece *low = first_piece(detail, location), *high = end_piece(detail, location);

    while (low < high) {
        struct piece *middle = low + (high - low) / 2;

        if (middle->row.start_ns < time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Where a replay up to `time_ns` starts: at a piece that names its whole stack. */
static struct piece *piece_before(const ppw_detail *detail, uint32_t location, int64_t time_ns)
{
    struct piece *piece = piece_from(detail, location, time_ns);

    while (piece > first_piece(detail, location) && (--piece)->depth > PPW_CHUNK_MAX_STACK)
        continue;
    return piece;
}

bool ppw_detail_chunk_near(const ppw_detail *detail, uint32_t location, int64_t time_ns,
                           bool backwards, struct ppw_stretch *chunk)
{
    const struct piece *first = first_piece(detail, location), *end = end_piece(detail, location);
    const struct piece *piece = piece_from(detail, location, time_ns);

    if (backwards && piece == first)
        return false;
    if (backwards || (piece > first && piece[-1].row.end_ns > time_ns))
        piece--;
    while (!backwards && piece < end && piece->row.end_ns <= time_ns)
        piece++;
    if (piece < end)
        *chunk = (struct ppw_stretch){ piece->row.start_ns, piece->row.end_ns };
    return piece < end;
}

static int64_t grain_of(const struct piece *piece, enum form form)
{
    uint32_t cells = form == OPENING ? 1 : ppw_outline_cells(piece->row.chunk_events);

    return form == WHOLE ? 0 : (piece->row.end_ns - piece->row.start_ns) / MAX(cells, 1) + 1;
}

static enum form choose_form(const struct supply *supply, struct piece *piece)
{
    GBytes *made = g_atomic_pointer_get(&piece->made);
    bool is_outlined = piece->row.is_outlined || (made && g_bytes_get_size(made));
    enum form stored = is_outlined ? OUTLINE : OPENING;
    bool is_short = !ppw_outline_cells(piece->row.chunk_events);

    /* A replay can bridge only between stacks that chunks name in full. And how a trace ends, which
     * may be in a loss, is in no later opening stack. */
    if (piece->depth > PPW_CHUNK_MAX_STACK ||
        (piece + 1 < supply->end ? piece[1].depth > PPW_CHUNK_MAX_STACK : is_short))
        return WHOLE;
    if (piece->row.end_ns < supply->window.from_ns || piece->row.start_ns >= supply->window.to_ns ||
        grain_of(piece, stored) <= supply->grain_ns)
        return stored;
    return !is_outlined && !made && !is_short && grain_of(piece, OUTLINE) <= supply->grain_ns
               ? NEW_OUTLINE
               : WHOLE;
}

static struct supply plan(const ppw_detail *detail, uint32_t location, int64_t from_ns,
                          struct ppw_stretch window, int64_t grain_ns)
{
    return (struct supply){ (ppw_detail *)detail, piece_before(detail, location, from_ns),
                            end_piece(detail, location), window, grain_ns };
}

void ppw_detail_estimate(const ppw_detail *detail, uint32_t location, struct ppw_stretch window,
                         int64_t grain_ns, struct ppw_effort *effort)
{
    struct supply supply = plan(detail, location, window.from_ns, window, grain_ns);

    for (struct piece *piece = supply.next;
         piece < supply.end && piece->row.start_ns < window.to_ns; piece++) {
        const struct ppw_outline_row *row = &piece->row;
        int64_t shared_ns = MIN(row->end_ns, window.to_ns) - MAX(row->start_ns, window.from_ns);
        double share = ((double)shared_ns + 1) / ((double)(row->end_ns - row->start_ns) + 1);
        enum form form = choose_form(&supply, piece);

        if (shared_ns < 0)
            continue;
        effort->events += row->chunk_events;
        effort->grain_ns = MAX(effort->grain_ns, grain_of(piece, form));
        effort->work_ns += PIECE_NS;
        if (form == WHOLE)
            effort->work_ns +=
                (int64_t)(row->chunk_events * (SKIP_EVENT_NS + USE_EVENT_NS * share));
        if (form == NEW_OUTLINE)
            effort->work_ns += (int64_t)row->chunk_events * OUTLINE_EVENT_NS;
        if (form == OUTLINE || form == NEW_OUTLINE)
            effort->work_ns += (int64_t)ppw_outline_cells(row->chunk_events) * CELL_NS;
    }
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
/* Empty where there can be none. If that is for damage, the replay of the chunk reports it. */
static GBytes *make_outline(const struct ppw_chunk_row *row, double ns_per_tick)
{
    struct workspace {
        struct ppw_outliner outliner;
        struct ppw_deflater deflater;
        uint8_t sealed[PPW_OUTLINE_BOUND];
    };
    struct ppw_column_cursor columns[PPW_CHUNK_COLUMNS];
    struct ppw_chunk_head head;
    size_t size = 0;

    if (ppw_chunk_verify(row->bytes, row->size, &head) != PPW_CHUNK_OK || ns_per_tick < 1e-6)
        return g_bytes_new(NULL, 0);

    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    g_autofree struct workspace *space = g_new(struct workspace, 1);
    g_autofree uint8_t *room = g_malloc(ppw_chunk_raw_size(&head) + 1);
    struct ppw_chunk_raw raw = { .start_ticks = head.start_ticks,
                                 .end_ticks = head.end_ticks,
                                 .events = head.events,
                                 .depth = head.depth };

    if (!decompressor)
        g_error("out of memory");
    if (ppw_chunk_inflate(row->bytes, &head, decompressor, room, columns)) {
        for (int i = 0; i < PPW_CHUNK_COLUMNS; i++) {
            raw.columns[i].bytes = columns[i].at;
            raw.columns[i].size = head.raw_bytes[i];
        }
        size = ppw_outline_seal(&raw, (uint64_t)(1e6 / ns_per_tick), &space->outliner,
                                &space->deflater, space->sealed);
    }
    libdeflate_free_decompressor(decompressor);
    return g_bytes_new(space->sealed, size);
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

static int supply_next(void *data, uint32_t *id, struct ppw_chunk_row *row, GPtrArray *owned,
                       GError **error)
{
    struct supply *supply = data;
    const struct ppw_records *records = ppw_reader_records_with_streams(supply->detail->reader);
    struct ppw_chunk_head head;

    if (supply->next == supply->end)
        return 0;

    struct piece *piece = supply->next++;
    enum form form = choose_form(supply, piece);

    *id = piece->chunk;
    if ((form == WHOLE || form == NEW_OUTLINE) &&
        !ppw_reader_load_row(supply->detail->reader, PPW_STORE_CHUNKS, *id, row, owned, error))
        return -1;
    if (form == NEW_OUTLINE) {
        uint32_t process = records->locations[piece->row.location].process;
        GBytes *made = make_outline(row, records->processes[process].ns_per_tick);

        form = g_bytes_get_size(made) ? OUTLINE : WHOLE;
        if (!g_atomic_pointer_compare_and_exchange(&piece->made, NULL, made))
            g_bytes_unref(made);
    }
    if (form == WHOLE)
        return 1;

    size_t size = piece->row.size;
    const uint8_t *bytes = form == OPENING || piece->row.is_outlined
                               ? piece->row.bytes
                               : g_bytes_get_data(g_atomic_pointer_get(&piece->made), &size);

    ppw_chunk_read_head(bytes, size, &head);
    *row = (struct ppw_chunk_row){ piece->row.location, head.events,       head.depth, size,
                                   piece->row.start_ns, piece->row.end_ns, bytes };
    return 1;
}

ppw_events *ppw_detail_events(ppw_detail *detail, uint32_t location, int64_t from_ns,
                              struct ppw_stretch window, int64_t grain_ns, GError **error)
{
    struct supply supply = plan(detail, location, from_ns, window, grain_ns);

    return ppw_events_open_supplied(detail->reader, location, from_ns, supply_next,
                                    g_memdup2(&supply, sizeof supply), error);
}

static void add_gap(GArray *gaps, int64_t from_ns, int64_t to_ns)
{
    if (from_ns < to_ns)
        g_array_append_vals(gaps, &(struct ppw_stretch){ from_ns, to_ns }, 1);
}

GArray *ppw_detail_gaps(ppw_detail *detail, uint32_t location, GError **error)
{
    const struct ppw_records *records = ppw_reader_records_with_streams(detail->reader);
    const struct ppw_location *life = &records->locations[location];
    const struct piece *piece = first_piece(detail, location), *end = end_piece(detail, location);
    g_autoptr(GArray) gaps = g_array_new(false, false, sizeof(struct ppw_stretch));
    int64_t covered_ns = life->start_ns;
    bool has_stopped = piece == end && life->events > 0;

    for (; piece < end; covered_ns = piece++->row.end_ns)
        add_gap(gaps, covered_ns, piece->row.start_ns);
    if (records->summary.complete) /* as a run is whose ring dropped its start */
        return g_steal_pointer(&gaps);
    if (end > first_piece(detail, location) && covered_ns < life->end_ns) {
        g_autoptr(ppw_events) events =
            ppw_detail_events(detail, location, covered_ns,
                              (struct ppw_stretch){ covered_ns, covered_ns + 1 }, 0, error);
        const struct ppw_event *batch;
        int count = -1;

        while (events && (count = ppw_events_next(events, &batch, error)) > 0)
            has_stopped = batch[count - 1].kind == PPW_EVENT_LOSS;
        if (count < 0)
            return NULL;
    }
    if (has_stopped)
        add_gap(gaps, covered_ns, life->end_ns);
    return g_steal_pointer(&gaps);
}

/* Follows a frame through the window. `end_ns` stays as it is unless the frame closes there. */
static bool find_end(ppw_detail *detail, uint32_t location, struct ppw_stretch window, size_t frame,
                     int64_t *end_ns, GError **error)
{
    g_autoptr(ppw_events) events =
        ppw_events_open(detail->reader, location, window.from_ns, window.to_ns, error);
    const struct ppw_event *batch;
    size_t depth = 0;
    int count = -1;

    if (events)
        ppw_events_opening_stack(events, &depth);
    while (events && (count = ppw_events_next(events, &batch, error)) > 0)
        for (const struct ppw_event *event = batch; event < batch + count; event++) {
            depth += event->kind == PPW_EVENT_ENTER || event->kind == PPW_EVENT_RESUME;
            if (event->kind <= PPW_EVENT_SUSPEND && depth-- == frame) {
                *end_ns = event->time_ns;
                return true;
            }
        }
    return count == 0;
}

/* Whether a frame that was entered by `time_ns` is still open as a later piece starts. */
static int lasts_into(ppw_detail *detail, uint32_t location, struct piece *piece, int64_t time_ns,
                      size_t frame, GError **error)
{
    int64_t start_ns = piece->row.start_ns;
    struct supply supply = { detail, piece, end_piece(detail, location), { 0, 0 }, INT64_MAX };
    const struct ppw_frame *stack;
    size_t depth;

    if (piece->depth > PPW_CHUNK_MAX_STACK)
        supply.next = piece_before(detail, location, start_ns);

    g_autoptr(ppw_events) events =
        ppw_events_open_supplied(detail->reader, location, start_ns + 1, supply_next,
                                 g_memdup2(&supply, sizeof supply), error);

    if (!events)
        return -1;
    stack = ppw_events_opening_stack(events, &depth);
    return depth >= frame && stack[frame - 1].enter_ns <= time_ns;
}

bool ppw_detail_call_end(ppw_detail *detail, uint32_t location, int64_t time_ns, size_t depth,
                         int64_t *end_ns, GError **error)
{
    struct piece *later = piece_from(detail, location, time_ns + 1), *low = later;
    struct piece *high = end_piece(detail, location);

    *end_ns = ppw_reader_records_with_streams(detail->reader)->locations[location].end_ns;
    while (low < high) {
        struct piece *middle = low + (high - low) / 2;
        int lasts = lasts_into(detail, location, middle, time_ns, depth, error);

        if (lasts < 0)
            return false;
        if (lasts)
            low = middle + 1;
        else
            high = middle;
    }
    return find_end(
        detail, location,
        (struct ppw_stretch){ low > later ? low[-1].row.start_ns : time_ns + 1, PPW_TIME_MAX },
        depth, end_ns, error);
}
