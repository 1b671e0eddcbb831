/* Replays seeded random traces, written as a recorder would, against a plain model of them. */
#include "format/store/chunk_room.h"
#include "format/wire/chunk.h"
#include "tests/unit/store_fixture.h"

#include <malloc.h>
#include <math.h>

#define MAX_EVENTS 40000
#define COLUMN_BYTES (4u << 20)
#define WORDY_MARKS 4000

struct recipe {
    int chunks, max_chunk_events;
    int climb;        /* events at the start that only enter */
    int lost_percent; /* of the chunks */
    int junk_percent; /* of the chunks get a wrong byte before they are sealed */
};

/* A process whose sites are numbered backwards, and whose clock is not the run's. */
struct model {
    GRand *random;
    uint32_t sites[FIXTURE_SITES];
    struct ppw_process process;
    uint64_t ticks;
    struct {
        uint32_t number;
        uint64_t ticks;
    } stack[MAX_EVENTS];
    size_t depth;
    uint8_t bytes[PPW_CHUNK_COLUMNS][COLUMN_BYTES], *at[PPW_CHUNK_COLUMNS];
    GString *expected;
    int events, stored_events;
};

static int pick(struct model *model, int below)
{
    return g_rand_int_range(model->random, 0, below);
}

static void put(struct model *model, int column, uint64_t number)
{
    model->at[column] = ppw_varint_put(model->at[column], number);
}

static void make_arguments(struct model *model, struct ppw_event *event, uint32_t number)
{
    bool has_site = event->kind == PPW_EVENT_RESUME || event->kind == PPW_EVENT_MARK;
    uint64_t own[PPW_EVENT_MAX_ARGS], mapped[PPW_EVENT_MAX_ARGS];
    g_autofree char *text = NULL;
    unsigned first_site = event->kind == PPW_EVENT_SAMPLE           ? 2
                          : event->kind == PPW_EVENT_COUNTER        ? PPW_READING_SITES
                          : event->kind == PPW_EVENT_COUNTER_SAMPLE ? PPW_COUNTER_SAMPLE_SITES
                                                                    : PPW_EVENT_MAX_ARGS;
    bool has_counter = event->kind == PPW_EVENT_COUNTER || event->kind == PPW_EVENT_COUNTER_SAMPLE;

    event->arg_count =
        pick(model, 20) ? (has_site || has_counter) + pick(model, 7) : PPW_EVENT_MAX_ARGS;
    for (unsigned i = 0; i < event->arg_count; i++) {
        own[i] = mapped[i] = (UINT64_MAX - pick(model, 999)) >> pick(model, 64);
        if ((has_site && i == 0) || event->kind == PPW_EVENT_INHERIT || i >= first_site)
            mapped[i] = model->sites[own[i] = (number + i) % FIXTURE_SITES];
    }
    if (pick(model, 4) == 0)
        text = g_strnfill(pick(model, 9) ? pick(model, 9) : PPW_EVENT_MAX_TEXT, 'a' + number % 26);
    model->at[PPW_CHUNK_ARGS] =
        ppw_chunk_put_args(model->at[PPW_CHUNK_ARGS], own, event->arg_count, text);
    event->site = has_site ? model->sites[number] : PPW_NO_ID;
    event->args = mapped;
    event->text = text;
    if (event->kind <= PPW_EVENT_INHERIT)
        fixture_describe_event(model->expected, event);
    event->args = NULL;
}

static void make_event(struct model *model, bool climbing)
{
    uint64_t step = pick(model, 3) ? g_rand_int(model->random) >> pick(model, 32) : 0;
    uint32_t number = pick(model, FIXTURE_SITES);
    struct ppw_event event = { .kind = pick(model, 32), .site = model->sites[number] };

    if (pick(model, 3) || event.kind == PPW_CHUNK_RISE)
        event.kind = pick(model, 5) < 2 ? PPW_EVENT_ENTER : pick(model, PPW_EVENT_SUSPEND + 1);
    if (climbing || (event.kind <= PPW_EVENT_SUSPEND && model->depth == 0))
        event.kind = PPW_EVENT_ENTER;
    model->ticks += step;
    event.time_ns = model->process.origin_ns +
                    llround((double)(int64_t)(model->ticks - model->process.origin_ticks) *
                            model->process.ns_per_tick);
    put(model, PPW_CHUNK_TIMES, step);
    put(model, PPW_CHUNK_OPS, event.kind + (event.kind == PPW_EVENT_ENTER ? number : 0));
    if (event.kind == PPW_EVENT_ENTER || event.kind == PPW_EVENT_RESUME) {
        model->stack[model->depth].number = number;
        model->stack[model->depth++].ticks = model->ticks;
    } else if (event.kind <= PPW_EVENT_SUSPEND) {
        event.site = model->sites[model->stack[--model->depth].number];
    }
    if (event.kind == PPW_EVENT_ENTER || event.kind <= PPW_EVENT_SUSPEND)
        fixture_describe_event(model->expected, &event);
    else
        make_arguments(model, &event, number);
}

static void make_chunk(struct model *model, const struct recipe *recipe, ppw_writer *writer)
{
    static uint8_t sealed[PPW_CHUNK_BOUND(PPW_CHUNK_COLUMNS * COLUMN_BYTES)];
    struct ppw_deflater *deflater = g_new0(struct ppw_deflater, 1);
    struct ppw_chunk_raw raw = { .start_ticks = model->ticks, .depth = model->depth };
    size_t described = model->expected->len;
    int spoiled = pick(model, PPW_CHUNK_COLUMNS);

    for (int i = 0; i < PPW_CHUNK_COLUMNS; i++)
        raw.columns[i].bytes = model->at[i] = model->bytes[i];
    for (size_t i = model->depth - MIN(model->depth, PPW_CHUNK_MAX_STACK); i < model->depth; i++) {
        put(model, PPW_CHUNK_STACK, model->stack[i].number);
        put(model, PPW_CHUNK_STACK, model->ticks - model->stack[i].ticks);
    }
    raw.events = pick(model, recipe->max_chunk_events);
    for (uint32_t i = 0; i < raw.events; i++)
        make_event(model, model->events++ < recipe->climb);
    raw.end_ticks = model->ticks;
    for (int i = 0; i < PPW_CHUNK_COLUMNS; i++)
        raw.columns[i].size = model->at[i] - model->bytes[i];
    if (pick(model, 100) < recipe->junk_percent && raw.columns[spoiled].size)
        model->bytes[spoiled][pick(model, (int)raw.columns[spoiled].size)] = pick(model, 256);
    if (pick(model, 100) < recipe->lost_percent) {
        g_string_truncate(model->expected, described);
    } else {
        ppw_writer_add_chunk(writer, 0, sealed, ppw_chunk_seal(&raw, deflater, sealed));
        model->stored_events += (int)raw.events;
    }
    g_free(deflater);
}

struct trace {
    ppw_reader *reader;
    char *expected;
    int stored_events;
};

static struct trace make_trace(const struct recipe *recipe, uint32_t seed)
{
    g_autofree struct model *model = g_new0(struct model, 1);
    g_autoptr(GRand) random = model->random = g_rand_new_with_seed(seed);
    ppw_writer *writer = fixture_writer();

    g_assert_cmpint(recipe->chunks * recipe->max_chunk_events, <=, MAX_EVENTS);
    for (int i = 0; i < FIXTURE_SITES; i++)
        model->sites[i] = FIXTURE_SITES - 1 - i;
    model->ticks = UINT64_C(1) << 63;
    model->process = (struct ppw_process){
        .parent = PPW_NO_ID,
        .origin_ticks = model->ticks + 5000,
        .origin_ns = 700,
        .ns_per_tick = seed % 2 ? 0.5 : 0.3712,
        .sites = model->sites,
        .site_count = FIXTURE_SITES,
    };
    model->expected = g_string_new(NULL);
    ppw_writer_add_process(writer, &model->process);
    ppw_writer_add_location(writer, &(struct ppw_location){ 0 });
    for (int i = 0; i < recipe->chunks; i++)
        make_chunk(model, recipe, writer);
    return (struct trace){ fixture_commit(writer), g_string_free(model->expected, false),
                           model->stored_events };
}

static void free_trace(struct trace *trace)
{
    ppw_reader_close(trace->reader);
    g_free(trace->expected);
}

struct replayed {
    GString *stack, *events, *recorded; /* the last without inferred events */
    GArray *times;
};

/* Replays from `open_ns`, checking the nesting, and describes it from `from_ns` on. */
static struct replayed replay(ppw_reader *reader, int64_t open_ns, int64_t from_ns, int64_t to_ns)
{
    g_autoptr(ppw_events) events = ppw_events_open(reader, 0, open_ns, to_ns, NULL);
    g_autoptr(GArray) stack = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GArray) before = NULL;
    struct replayed seen = { g_string_new(NULL), g_string_new(NULL), g_string_new(NULL),
                             g_array_new(false, false, sizeof(int64_t)) };
    const struct ppw_frame *opening;
    const struct ppw_event *batch;
    size_t depth;
    int count;

    opening = ppw_events_opening_stack(events, &depth);
    for (size_t i = 0; i < depth; i++) {
        g_assert_cmpint(opening[i].enter_ns, <, open_ns);
        g_array_append_vals(stack, &opening[i].site, 1);
    }
    while ((count = ppw_events_next(events, &batch, NULL)) > 0) {
        for (const struct ppw_event *event = batch; event < batch + count; event++) {
            if (event->time_ns >= from_ns) {
                before = before ? before : g_array_copy(stack);
                fixture_describe_event(seen.events, event);
                if (!event->inferred)
                    fixture_describe_event(seen.recorded, event);
                g_array_append_vals(seen.times, &event->time_ns, 1);
            }
            if (event->kind == PPW_EVENT_ENTER || event->kind == PPW_EVENT_RESUME) {
                g_array_append_vals(stack, &event->site, 1);
            } else if (event->kind <= PPW_EVENT_SUSPEND) {
                g_assert_true(stack->len &&
                              g_array_index(stack, uint32_t, stack->len - 1) == event->site);
                g_array_set_size(stack, stack->len - 1);
            }
        }
    }
    g_assert_cmpint(count, ==, 0);
    before = before ? before : g_array_copy(stack);
    for (size_t i = 0; i < before->len; i++)
        g_string_append_printf(seen.stack, "%u ", g_array_index(before, uint32_t, i));
    return seen;
}

static void free_replayed(struct replayed *seen)
{
    g_string_free(seen->stack, true);
    g_string_free(seen->events, true);
    g_string_free(seen->recorded, true);
    g_array_unref(seen->times);
}

static void check_windows(ppw_reader *reader, const GArray *times, uint32_t seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);

    for (int i = 0; i < 12; i++) {
        size_t first = g_rand_int_range(random, 0, (int)times->len);
        size_t span = g_rand_int_range(random, 0, 900);
        size_t last = MIN(first + span, times->len - 1), inside = 0;
        int64_t from_ns = g_array_index(times, int64_t, first) + i % 2;
        int64_t to_ns = MAX(from_ns, g_array_index(times, int64_t, last) + i / 2 % 2);
        struct replayed window = replay(reader, from_ns, from_ns, to_ns);
        struct replayed slice = replay(reader, PPW_TIME_MIN, from_ns, to_ns);

        for (size_t k = 0; k < times->len; k++)
            inside += g_array_index(times, int64_t, k) >= from_ns &&
                      g_array_index(times, int64_t, k) < to_ns;
        g_assert_cmpuint(window.times->len, ==, inside);
        g_assert_cmpstr(window.stack->str, ==, slice.stack->str);
        g_assert_cmpstr(window.events->str, ==, slice.events->str);
        free_replayed(&window);
        free_replayed(&slice);
    }
}

static void test_recipe(gconstpointer data)
{
    const struct recipe *recipe = data;

    for (uint32_t seed = 0; seed < 4; seed++) {
        struct trace trace = make_trace(recipe, seed);
        struct replayed all = replay(trace.reader, PPW_TIME_MIN, PPW_TIME_MIN, PPW_TIME_MAX);

        g_assert_cmpint(ppw_reader_verify(trace.reader, NULL), ==, trace.stored_events);
        g_assert_cmpint(strstr(all.events->str, "inferred") != NULL, ==, recipe->lost_percent > 0);
        /* After a gap in a deep stack, frames may close that no chunk has named. */
        if (!recipe->climb || !recipe->lost_percent)
            g_assert_cmpstr(all.recorded->str, ==, trace.expected);
        check_windows(trace.reader, all.times, seed);
        free_replayed(&all);
        free_trace(&trace);
    }
}

static void test_junk_with_a_good_checksum(void)
{
    int refused = 0;

    for (uint32_t seed = 0; seed < 100; seed++) {
        struct trace trace = make_trace(&(struct recipe){ 4, 30, .junk_percent = 60 }, seed);
        g_autoptr(GError) error = NULL;

        if (ppw_reader_verify(trace.reader, &error) < 0) {
            g_assert_error(error, PPW_STORE_ERROR, PPW_STORE_ERROR_DAMAGED);
            refused++;
        } else {
            struct replayed all = replay(trace.reader, PPW_TIME_MIN, PPW_TIME_MIN, PPW_TIME_MAX);

            free_replayed(&all);
        }
        free_trace(&trace);
    }
    g_assert_cmpint(refused, >, 20);
}

static gpointer replay_often(gpointer data)
{
    const struct trace *trace = data;

    for (int i = 0; i < 5; i++) {
        struct replayed all = replay(trace->reader, PPW_TIME_MIN, PPW_TIME_MIN, PPW_TIME_MAX);

        g_assert_cmpstr(all.events->str, ==, trace->expected);
        g_assert_cmpint(ppw_reader_verify(trace->reader, NULL), ==, trace->stored_events);
        free_replayed(&all);
    }
    return NULL;
}

static void test_threads(void)
{
    struct trace trace = make_trace(&(struct recipe){ 200, 20, .climb = 0 }, 1);
    GThread *threads[4];

    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        threads[i] = g_thread_new("replay", replay_often, &trace);
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        g_thread_join(threads[i]);
    free_trace(&trace);
}

/* A run whose one chunk inflates to nearly COLUMN_BYTES. */
static ppw_reader *make_wordy_run(void)
{
    static uint8_t ops[WORDY_MARKS], times[WORDY_MARKS], args[COLUMN_BYTES],
        sealed[PPW_CHUNK_BOUND(2 * COLUMN_BYTES)];
    g_autofree struct ppw_deflater *deflater = g_new0(struct ppw_deflater, 1);
    g_autofree char *text = g_strnfill(PPW_EVENT_MAX_TEXT, 'x');
    ppw_writer *writer = fixture_writer();
    uint8_t *at = args;

    memset(ops, PPW_EVENT_MARK, sizeof ops);
    for (int i = 0; i < WORDY_MARKS; i++)
        at = ppw_chunk_put_args(at, &(uint64_t){ 1 }, 1, text);

    struct ppw_chunk_raw raw = {
        .events = WORDY_MARKS,
        .columns = { { ops, sizeof ops }, { times, sizeof times }, { args, at - args } }
    };

    ppw_writer_add_process(writer, &(struct ppw_process){ .parent = PPW_NO_ID, .ns_per_tick = 1 });
    ppw_writer_add_location(writer, &(struct ppw_location){ 0 });
    ppw_writer_add_chunk(writer, 0, sealed, ppw_chunk_seal(&raw, deflater, sealed));
    return fixture_commit(writer);
}

/* A sanitizer's heap is not counted, so there only the events are checked. */
static size_t heap_bytes(void)
{
    struct mallinfo2 heap = mallinfo2();

    return heap.uordblks + heap.hblkhd;
}

static void test_cursors_share_a_budget(void)
{
    g_autoptr(ppw_reader) reader = make_wordy_run();
    g_autoptr(GPtrArray) cursors = g_ptr_array_new_with_free_func((GDestroyNotify)ppw_events_close);
    size_t before = heap_bytes();
    const struct ppw_event *batch;
    int marks = 0;

    while (cursors->len < 3 * PPW_CHUNK_ROOMS_BYTES / 2 / COLUMN_BYTES)
        g_ptr_array_add(cursors, ppw_events_open(reader, 0, PPW_TIME_MIN, PPW_TIME_MAX, NULL));
    g_assert_cmpuint(heap_bytes(), <, before + PPW_CHUNK_ROOMS_BYTES + (16 << 20));
    for (int count; (count = ppw_events_next(cursors->pdata[cursors->len - 1], &batch, NULL)) > 0;)
        for (int i = 0; i < count; i++)
            marks += strspn(batch[i].text, "x") == PPW_EVENT_MAX_TEXT;
    g_assert_cmpint(marks, ==, WORDY_MARKS);
}

static void test_chunks_that_are_set_aside(void)
{
    struct ppw_chunk_room all_the_budget = { .batch_events = 512,
                                             .capacity = PPW_CHUNK_ROOMS_BYTES };

    ppw_chunk_room_settle(&all_the_budget);
    test_recipe(&(struct recipe){ 2, 20000, .climb = 0 });
    ppw_chunk_room_clear(&all_the_budget);
}

int main(int argc, char **argv)
{
    static const struct recipe small = { 300, 6, .climb = 0 }, large = { 5, 4000, .climb = 0 },
                               gaps = { 80, 60, .lost_percent = 30 },
                               deep = { 60, 666, .climb = 4600 },
                               deep_gaps = { 60, 666, .climb = 4600, .lost_percent = 20 };

    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/events/small-chunks", &small, test_recipe);
    g_test_add_data_func("/events/large-chunks", &large, test_recipe);
    g_test_add_data_func("/events/lost-chunks", &gaps, test_recipe);
    g_test_add_data_func("/events/deep-stack", &deep, test_recipe);
    g_test_add_data_func("/events/deep-stack-with-lost-chunks", &deep_gaps, test_recipe);
    g_test_add_func("/events/junk-with-a-good-checksum", test_junk_with_a_good_checksum);
    g_test_add_func("/events/threads", test_threads);
    g_test_add_func("/events/budget", test_cursors_share_a_budget);
    g_test_add_func("/events/set-aside", test_chunks_that_are_set_aside);
    return fixture_run_tests();
}
