/* Holds mosaics, outlines and searches of seeded random traces against a plain list of their calls.
 */
#include "analyzer/views/timeline/calls.h"
#include "analyzer/views/timeline/mosaic.h"
#include "format/wire/chunk_read.h"
#include "format/wire/outline.h"
#include "tests/unit/store_fixture.h"

#define FUNCTIONS 12
#define RARE (FUNCTIONS + 1) /* sites; 0 is the root */
#define SAMPLED (FUNCTIONS + 2)
#define MARK (FUNCTIONS + 3)
#define SITES (FUNCTIONS + 4)
#define MAX_DEPTH 9

struct call {
    uint32_t site, depth;
    int64_t from_ns, to_ns;
};

struct model {
    GRand *random;
    ppw_track *track;
    int64_t now_ns;
    int events_left;
    GArray *calls;     /* in order of entry, samples included */
    GArray *stretches; /* struct call: the innermost from each event to the next */
    GArray *marks;     /* their times */
    ppw_reader *reader;
    struct ppw_timeline *timeline;
};

static int pick(struct model *model, int below)
{
    return g_rand_int_range(model->random, 0, below);
}

static void emit(struct model *model, struct ppw_event event)
{
    event.time_ns = model->now_ns;
    model->events_left--;
    g_assert_true(ppw_track_add(model->track, &event, NULL));
}

static void spend(struct model *model, uint32_t site, uint32_t depth, int64_t ns)
{
    struct call stretch = { site, depth, model->now_ns, model->now_ns + ns };

    g_array_append_val(model->stretches, stretch);
    model->now_ns += ns;
}

static void linger(struct model *model, uint32_t site, uint32_t depth)
{
    int kind = pick(model, 3000);

    spend(model, site, depth, kind < 300 ? 0 : pick(model, 400));
    if (kind == 300) {
        emit(model, (struct ppw_event){
                        .kind = PPW_EVENT_MARK, .args = &(uint64_t){ MARK }, .arg_count = 1 });
        g_array_append_val(model->marks, model->now_ns);
    } else if (kind > 2980) {
        uint64_t args[] = { 1 + pick(model, kind == 2999 ? 300000 : 2000), 0, SAMPLED };
        struct call sample = { SAMPLED, depth + 1, model->now_ns,
                               model->now_ns + (int64_t)args[0] };

        g_array_append_val(model->calls, sample);
        spend(model, SAMPLED, depth + 1, (int64_t)args[0]);
        emit(model, (struct ppw_event){ .kind = PPW_EVENT_SAMPLE, .args = args, .arg_count = 3 });
    }
}

/* A rare call is long either by lying idle or by making very many calls. */
static void make_call(struct model *model, uint32_t depth)
{
    bool is_rare = pick(model, 2500) == 0;
    struct call call = { is_rare ? RARE : 1 + pick(model, FUNCTIONS), depth, model->now_ns, 0 };
    unsigned place = g_array_append_val(model->calls, call)->len - 1;
    int callees = is_rare ? pick(model, 2) * pick(model, 600) : pick(model, 5) / 2;

    emit(model, (struct ppw_event){ .kind = PPW_EVENT_ENTER, .site = call.site });
    spend(model, call.site, depth, is_rare && !callees ? pick(model, 500000) : 0);
    for (int i = 0; i < callees && depth < MAX_DEPTH && model->events_left > 0; i++) {
        linger(model, call.site, depth);
        make_call(model, depth + 1);
    }
    linger(model, call.site, depth);
    emit(model, (struct ppw_event){ .kind = pick(model, 50) ? PPW_EVENT_LEAVE : PPW_EVENT_UNWIND });
    g_array_index(model->calls, struct call, place).to_ns = model->now_ns;
}

static ppw_builder *start_run(ppw_writer *writer, uint32_t chunk_events)
{
    ppw_builder *builder = ppw_builder_new(writer, chunk_events);

    for (uint32_t site = 0; site < SITES; site++) {
        g_autofree char *name = g_strdup_printf("f%u", site);
        struct ppw_region region = { name,
                                     .kind = site == MARK ? PPW_REGION_MARK
                                             : site       ? PPW_REGION_FUNCTION
                                                          : PPW_REGION_THREAD,
                                     .file = PPW_NO_ID, .module = PPW_NO_ID };

        ppw_builder_add_site(
            builder, &(struct ppw_site){ ppw_builder_add_region(builder, &region), PPW_NO_ID, 0 });
    }
    ppw_builder_add_process(builder,
                            &(struct ppw_process){ "host", "command", .parent = PPW_NO_ID,
                                                   .rank = PPW_UNKNOWN, .complete = true });
    return builder;
}

static void open_run(struct model *model, ppw_writer *writer)
{
    model->reader = fixture_commit(writer);
    g_assert_cmpint(ppw_reader_verify(model->reader, NULL), >, 0);
    model->timeline = ppw_timeline_open(model->reader, NULL, NULL);
    g_assert_nonnull(model->timeline);
}

static void finish_run(struct model *model, ppw_writer *writer, ppw_builder *builder)
{
    struct ppw_summary summary = ppw_builder_finish(builder);

    ppw_writer_set_summary(writer, &summary);
    ppw_builder_free(builder);
    open_run(model, writer);
}

static struct model make_model(unsigned seed, int events, uint32_t chunk_events)
{
    ppw_writer *writer = ppw_writer_new(RUN_PATH, true, NULL);
    ppw_builder *builder = start_run(writer, chunk_events);
    struct model model = {
        .random = g_rand_new_with_seed(seed),
        .track = ppw_builder_begin_track(builder, &(struct ppw_location){ .name = "" }, 0),
        .events_left = events,
        .calls = g_array_new(false, false, sizeof(struct call)),
        .stretches = g_array_new(false, false, sizeof(struct call)),
        .marks = g_array_new(false, false, sizeof(int64_t)),
    };

    while (model.events_left > 0) {
        linger(&model, 0, 0);
        make_call(&model, 1);
    }
    finish_run(&model, writer, builder);
    return model;
}

static void close_run(struct model *model)
{
    ppw_timeline_close(model->timeline);
    ppw_reader_close(model->reader);
}

static void free_model(struct model *model)
{
    close_run(model);
    g_rand_free(model->random);
    g_array_unref(model->calls);
    g_array_unref(model->stretches);
    g_array_unref(model->marks);
}

static void add_time(int64_t *times, const struct ppw_mosaic_plan *plan, uint32_t row,
                     const struct call *call)
{
    for (int64_t column = MAX((call->from_ns - plan->from_ns) / plan->column_ns, 0);
         column < plan->columns && plan->from_ns + column * plan->column_ns < call->to_ns;
         column++) {
        int64_t start_ns = plan->from_ns + column * plan->column_ns;

        times[((int64_t)row * plan->columns + column) * SITES + call->site] +=
            MAX(MIN(call->to_ns, start_ns + plan->column_ns) - MAX(call->from_ns, start_ns), 0);
    }
}

/* By row, column and site. */
static int64_t *true_times(const struct model *model, const struct ppw_mosaic_plan *plan)
{
    int64_t *times = g_new0(int64_t, (size_t)plan->rows * plan->columns * SITES);

    for (unsigned i = 0; i < model->calls->len; i++) {
        const struct call *call = &g_array_index(model->calls, struct call, i);

        if (call->depth < plan->rows)
            add_time(times, plan, call->depth - 1, call);
    }
    for (unsigned i = 0; i < model->stretches->len; i++) {
        const struct call *stretch = &g_array_index(model->stretches, struct call, i);

        if (stretch->depth == 0 || stretch->depth >= plan->rows)
            add_time(times, plan, stretch->depth ? plan->rows - 1 : 0, stretch);
    }
    return times;
}

static struct ppw_mosaic *make_mosaic(const struct model *model, const struct ppw_mosaic_plan *plan)
{
    g_autoptr(GError) error = NULL;
    struct ppw_mosaic *mosaic = ppw_mosaic_new(model->timeline, plan, NULL, &error);

    g_assert_no_error(error);
    return mosaic;
}

static void check_dominance(const struct model *model, const struct ppw_mosaic_plan *plan)
{
    struct ppw_mosaic *mosaic = make_mosaic(model, plan);
    g_autofree int64_t *times = true_times(model, plan);

    g_assert_cmpint(mosaic->plan.grain_ns, ==, 0);
    for (size_t cell = 0; cell < (size_t)plan->rows * plan->columns; cell++) {
        ppw_pixel pixel = mosaic->pixels[cell];
        int64_t most_ns = 0, sum_ns = 0;

        for (int site = 0; site < SITES; site++) {
            most_ns = MAX(most_ns, times[cell * SITES + site]);
            sum_ns += times[cell * SITES + site];
        }
        g_assert_cmpint(pixel ? times[cell * SITES + ppw_pixel_site(pixel)] : 0, ==, most_ns);
        g_assert_true(!pixel == !most_ns);
        g_assert_true(!pixel || !(pixel & PPW_PIXEL_SPARSE) == (2 * sum_ns >= plan->column_ns));
        g_assert_true(!(pixel & PPW_PIXEL_SAMPLED) == (!pixel || ppw_pixel_site(pixel) != SAMPLED));
    }
    ppw_mosaic_free(mosaic);
}

static void test_exact_mosaics_show_what_dominates(void)
{
    static const uint32_t chunk_events[] = { 7, 500, 5000 };

    for (unsigned seed = 0; seed < 6; seed++) {
        struct model model = make_model(seed, 12000, chunk_events[seed % 3]);

        for (int i = 0; i < 12; i++) {
            struct ppw_mosaic_plan plan = { .columns = 1 + pick(&model, 300),
                                            .lane_count = 1,
                                            .rows = 1 + pick(&model, MAX_DEPTH + 2) };

            plan.column_ns = 1 + (model.now_ns / plan.columns >> pick(&model, 14));
            plan.from_ns = pick(&model, (int)model.now_ns) - plan.column_ns * plan.columns / 2;
            check_dominance(&model, &plan);
        }
        free_model(&model);
    }
}

/* As a recorder leaves a run whose events come too fast: without outlines. */
static void strip_outlines(struct model *model)
{
    g_autoptr(GError) error = NULL;
    ppw_writer *writer = fixture_writer();
    g_autofree struct ppw_deflater *deflater = g_new0(struct ppw_deflater, 1);
    g_autoptr(ppw_events) events =
        ppw_events_open(model->reader, 0, PPW_TIME_MIN, PPW_TIME_MAX, &error);
    g_autofree uint8_t *room = g_malloc(16u << 20);
    uint8_t *starts[] = { room, room + (1 << 20), room + (2 << 20), room + (3 << 20) }, *ends[4];
    struct ppw_chunk_raw raw = { 0 };
    struct ppw_frame stack[MAX_DEPTH];
    const struct ppw_event *batch;
    uint32_t depth = 0;

    ppw_writer_add_process(writer, &(struct ppw_process){ "host", "command", .parent = PPW_NO_ID,
                                                          .rank = PPW_UNKNOWN, .ns_per_tick = 1 });
    ppw_writer_add_location(writer, &(struct ppw_location){ .name = "", .end_ns = model->now_ns });
    memcpy(ends, starts, sizeof ends);
    for (int count = 1; count > 0;) {
        count = ppw_events_next(events, &batch, &error);
        for (const struct ppw_event *event = batch; event < batch + count; event++, raw.events++) {
            bool enters = event->kind == PPW_EVENT_ENTER;

            ends[0] = ppw_varint_put(ends[0], event->kind + (enters ? event->site : 0));
            ends[1] = ppw_varint_put(ends[1], event->time_ns - raw.end_ticks);
            raw.end_ticks = event->time_ns;
            if (enters)
                stack[depth++] = (struct ppw_frame){ event->site, event->time_ns };
            else if (event->kind <= PPW_EVENT_SUSPEND)
                depth--;
            else
                ends[2] = ppw_chunk_put_args(ends[2], event->args, event->arg_count, NULL);
        }
        if (count > 0 && raw.events < 6000)
            continue;
        for (int i = 0; i < PPW_CHUNK_COLUMNS; ends[i] = starts[i], i++) {
            raw.columns[i].bytes = starts[i];
            raw.columns[i].size = ends[i] - starts[i];
        }
        ppw_writer_add_chunk(writer, 0, room + (4 << 20),
                             ppw_chunk_seal(&raw, deflater, room + (4 << 20)));
        raw = (struct ppw_chunk_raw){ raw.end_ticks, raw.end_ticks, .depth = depth };
        for (uint32_t i = 0; i < depth; i++)
            ends[3] = ppw_varint_put(ppw_varint_put(ends[3], stack[i].site),
                                     raw.start_ticks - stack[i].enter_ns);
    }
    g_assert_no_error(error);
    g_clear_pointer(&events, ppw_events_close);
    close_run(model);
    open_run(model, writer);
}

/* Or it would look like more of the call before. */
static bool begins_near(const struct ppw_mosaic *mosaic, const struct call *call, int64_t margin_ns)
{
    const ppw_pixel *row = ppw_mosaic_row(mosaic, 0, call->depth - 1);
    int64_t column = (call->from_ns + margin_ns) / mosaic->plan.column_ns;

    while (column > 0 && row[column] == row[column - 1] && !(row[column] & PPW_PIXEL_BEGINS))
        column--;
    return column * mosaic->plan.column_ns >= call->from_ns - margin_ns;
}

/* Returns how many calls were long enough to be promised. */
static int check_long_calls(const struct model *model, int64_t grain_ns)
{
    struct ppw_mosaic_plan plan = {
        0, model->now_ns / 4000 + 1, 4000, 0, 1, MAX_DEPTH + 2, .grain_ns = grain_ns
    };
    struct ppw_mosaic *mosaic = make_mosaic(model, &plan);
    int64_t margin_ns = 2 * mosaic->plan.grain_ns + plan.column_ns;
    int promised = 0;

    g_assert_cmpint(mosaic->plan.grain_ns, >, 0);
    g_assert_cmpint(mosaic->plan.grain_ns, <=, grain_ns);
    for (unsigned i = 0; i < model->calls->len; i++) {
        const struct call *call = &g_array_index(model->calls, struct call, i);

        if (call->to_ns - call->from_ns <= 2 * margin_ns)
            continue;
        promised++;
        g_assert_true(call->site == SAMPLED || begins_near(mosaic, call, margin_ns));
        for (int64_t ns = call->from_ns + margin_ns; ns < call->to_ns - margin_ns;
             ns += plan.column_ns)
            g_assert_cmpuint(
                ppw_pixel_site(ppw_mosaic_row(mosaic, 0, call->depth - 1)[ns / plan.column_ns]), ==,
                call->site);
    }
    ppw_mosaic_free(mosaic);
    return promised;
}

static void check_marks(const struct model *model, int64_t grain_ns)
{
    struct ppw_mosaic_plan plan = {
        0, model->now_ns / 4000 + 1, 4000, 0, 1, 1, .grain_ns = grain_ns
    };
    struct ppw_mosaic *mosaic = make_mosaic(model, &plan);

    for (unsigned i = 0; i < model->marks->len; i++) {
        int64_t nearest_ns = INT64_MAX;

        for (unsigned j = 0; j < mosaic->landmarks->len; j++)
            nearest_ns =
                MIN(nearest_ns,
                    llabs(g_array_index(mosaic->landmarks, struct ppw_item, j).time.from_ns -
                          g_array_index(model->marks, int64_t, i)));
        g_assert_cmpint(nearest_ns, <=, mosaic->plan.grain_ns + plan.column_ns);
    }
    ppw_mosaic_free(mosaic);
}

static void test_outlines_keep_long_calls_and_marks(void)
{
    int promised = 0;

    for (unsigned seed = 0; seed < 4; seed++) {
        struct model model = make_model(seed, 100000, 60000);
        int64_t grain_ns = model.now_ns / 100;

        promised += check_long_calls(&model, grain_ns);
        check_marks(&model, grain_ns);
        strip_outlines(&model);
        check_long_calls(&model, model.now_ns); /* from opening stacks alone */
        promised += check_long_calls(&model, grain_ns);
        check_marks(&model, grain_ns);
        free_model(&model);
    }
    g_assert_cmpint(promised, >, 8);
}

static void test_opening_stacks_tell_calls_apart(void)
{
    ppw_writer *writer = ppw_writer_new(RUN_PATH, true, NULL);
    ppw_builder *builder = start_run(writer, 10);
    struct model model = {
        .track = ppw_builder_begin_track(builder, &(struct ppw_location){ .name = "" }, 0),
    };
    int beginnings = 0;

    for (int call = 0; call < 20; call++) {
        emit(&model, (struct ppw_event){ .kind = PPW_EVENT_ENTER, .site = 1 });
        for (int i = 0; i < 102; i++, model.now_ns += 10)
            emit(&model, (struct ppw_event){ .kind = i % 2 ? PPW_EVENT_LEAVE : PPW_EVENT_ENTER,
                                             .site = 2 });
        emit(&model, (struct ppw_event){ .kind = PPW_EVENT_LEAVE });
    }
    finish_run(&model, writer, builder);

    struct ppw_mosaic_plan plan = { 0, 102, 200, 0, 1, 3, .grain_ns = 200 };
    struct ppw_mosaic *mosaic = make_mosaic(&model, &plan);

    for (const ppw_pixel *pixel = mosaic->pixels + 1; pixel < mosaic->pixels + plan.columns;
         pixel++)
        beginnings += ppw_pixel_site(*pixel) == 1 &&
                      (*pixel & PPW_PIXEL_BEGINS || ppw_pixel_site(pixel[-1]) != 1);
    g_assert_cmpint(mosaic->plan.grain_ns, >, 0);
    g_assert_cmpint(beginnings, ==, 20);
    ppw_mosaic_free(mosaic);
    close_run(&model);
}

/* A function that runs in rhythm with the cells must not be taken for all or for none. */
static void test_outlines_are_fair_to_short_calls(void)
{
    ppw_writer *writer = ppw_writer_new(RUN_PATH, true, NULL);
    ppw_builder *builder = start_run(writer, PPW_BUILDER_CHUNK_EVENTS);
    struct model model = {
        .track = ppw_builder_begin_track(builder, &(struct ppw_location){ .name = "" }, 0),
    };
    int cells[SITES] = { 0 };

    for (int i = 0; i < 4 * PPW_BUILDER_CHUNK_EVENTS; i++) {
        emit(&model, (struct ppw_event){ .kind = PPW_EVENT_ENTER, .site = 1 + i % 2 });
        model.now_ns += i % 2 ? 100 : 300;
        emit(&model, (struct ppw_event){ .kind = PPW_EVENT_LEAVE });
    }
    finish_run(&model, writer, builder);

    struct ppw_mosaic_plan plan = {
        0, model.now_ns / 4096, 4096, 0, 1, 1, .grain_ns = model.now_ns / 1000
    };
    struct ppw_mosaic *mosaic = make_mosaic(&model, &plan);

    g_assert_cmpint(mosaic->plan.grain_ns, >, 0);
    for (uint32_t column = 0; column < plan.columns; column++)
        cells[ppw_pixel_site(mosaic->pixels[column])]++;
    g_assert_cmpfloat_with_epsilon(cells[1] / 4096.0, 0.75, 0.05);
    g_assert_cmpfloat_with_epsilon(cells[2] / 4096.0, 0.25, 0.05);
    ppw_mosaic_free(mosaic);
    close_run(&model);
}

static void check_search(const struct model *model, bool backwards)
{
    bool matches[SITES] = { [RARE] = true };
    struct ppw_call_place call = PPW_NO_CALL;
    unsigned count = model->calls->len;

    call.time.from_ns = backwards ? model->now_ns : 0;
    for (unsigned i = 0; i <= count; i++) {
        const struct call *next =
            i == count ? NULL
                       : &g_array_index(model->calls, struct call, backwards ? count - 1 - i : i);
        struct ppw_call_place from = call;

        if (next && next->site != RARE)
            continue;
        g_assert_true(
            ppw_timeline_find(model->timeline, matches, &from, backwards, &call, NULL, NULL));
        g_assert_cmpuint(call.location, ==, next ? 0 : PPW_NO_ID);
        g_assert_true(!next || (call.time.from_ns == next->from_ns &&
                                call.time.to_ns == next->to_ns && call.depth == next->depth));
    }
}

static void test_single_calls_are_exact(void)
{
    for (unsigned seed = 0; seed < 4; seed++) {
        struct model model = make_model(seed, 30000, seed % 2 ? 4500 : 40);

        for (unsigned i = 0; i < model.calls->len; i++) {
            const struct call *call = &g_array_index(model.calls, struct call, i);
            int64_t length_ns = call->to_ns - call->from_ns;
            struct ppw_call_place found;

            if (call->site == SAMPLED || !length_ns || (length_ns < 20000 && pick(&model, 200)))
                continue;
            g_assert_true(ppw_timeline_call_at(model.timeline, 0,
                                               call->from_ns + pick(&model, (int)length_ns),
                                               call->depth, false, &found, NULL));
            g_assert_cmpuint(found.site, ==, call->site);
            g_assert_cmpint(found.time.from_ns, ==, call->from_ns);
            g_assert_cmpint(found.time.to_ns, ==, call->to_ns);
        }
        check_search(&model, false);
        check_search(&model, true);
        free_model(&model);
    }
}

static void test_a_straggler_outlasts_banding(void)
{
    ppw_writer *writer = ppw_writer_new(RUN_PATH, true, NULL);
    ppw_builder *builder = start_run(writer, PPW_BUILDER_CHUNK_EVENTS);
    struct model model = { 0 };

    for (uint32_t thread = 0; thread < 64; thread++) {
        model.track = ppw_builder_begin_track(
            builder, &(struct ppw_location){ .thread = thread, .name = "" }, 0);
        for (model.now_ns = 0; model.now_ns < 1000;) {
            bool straggles = thread == 21 && model.now_ns == 500;

            emit(&model, (struct ppw_event){ .kind = PPW_EVENT_ENTER,
                                             .site = straggles ? RARE : 1 + (thread % 8 == 3) });
            model.now_ns += straggles ? 40 : 10;
            emit(&model, (struct ppw_event){ .kind = PPW_EVENT_LEAVE });
        }
    }
    finish_run(&model, writer, builder);

    struct ppw_mosaic *mosaic =
        make_mosaic(&model, &(struct ppw_mosaic_plan){ 0, 10, 100, 0, 64, .rows = 1 });
    struct ppw_mosaic *banded = ppw_mosaic_band(model.timeline, mosaic, 8);

    for (uint32_t lane = 0; lane < 64; lane += 8)
        for (uint32_t column = 0; column < 100; column++)
            g_assert_cmpuint(ppw_pixel_site(ppw_mosaic_row(banded, lane, 0)[column]), ==,
                             lane == 16 && column >= 50 && column < 54 ? RARE : 1);
    ppw_mosaic_free(mosaic);
    ppw_mosaic_free(banded);
    close_run(&model);
}

/* Outlines are also made of chunks from a file, which may hold anything. */
static void test_outlining_junk(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree struct ppw_outliner *outliner = g_new(struct ppw_outliner, 1);
    g_autofree struct ppw_deflater *deflater = g_new0(struct ppw_deflater, 1);
    g_autofree uint8_t *sealed = g_malloc(PPW_OUTLINE_BOUND);
    uint8_t bytes[PPW_CHUNK_STACK][6000];
    int made = 0;

    for (int round = 0; round < 200; round++) {
        struct ppw_chunk_raw raw = { 0, 1000000, 6000, .depth = g_rand_int_range(random, 0, 3000) };
        struct ppw_chunk_head head;

        for (int column = 0; column < PPW_CHUNK_STACK; column++) {
            for (size_t i = 0; i < sizeof bytes[column]; i++)
                bytes[column][i] =
                    g_rand_int_range(random, 0, 200) < round % 20
                        ? g_rand_int(random) >> g_rand_int_range(random, 24, 30)
                        : (column == PPW_CHUNK_ARGS ? 2 : 40) * g_rand_boolean(random);
            raw.columns[column].bytes = bytes[column];
            raw.columns[column].size = sizeof bytes[column];
        }

        size_t size = ppw_outline_seal(&raw, 1000000, outliner, deflater, sealed);

        g_assert_true(size == 0 || ppw_chunk_verify(sealed, size, &head) == PPW_CHUNK_OK);
        made += size > 0;
    }
    g_assert_cmpint(made, >, 0);
    g_assert_cmpint(made, <, 200);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/timeline/exact-mosaics", test_exact_mosaics_show_what_dominates);
    g_test_add_func("/timeline/long-calls", test_outlines_keep_long_calls_and_marks);
    g_test_add_func("/timeline/opening-stacks", test_opening_stacks_tell_calls_apart);
    g_test_add_func("/timeline/short-calls", test_outlines_are_fair_to_short_calls);
    g_test_add_func("/timeline/single-calls", test_single_calls_are_exact);
    g_test_add_func("/timeline/straggler", test_a_straggler_outlasts_banding);
    g_test_add_func("/timeline/junk", test_outlining_junk);
    return fixture_run_tests();
}
