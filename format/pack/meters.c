#include "format/pack/meters.h"

#include "format/pack/notices.h"

/* A host's counter is an estimate if its process lived for less than this share of the run. */
#define WHOLE_RUN 0.98

struct history {
    bool has_counted, was_multiplexed, has_gap, was_cut_short;
};

struct ppw_meters {
    struct ppw_catalog *catalog;
    GArray *counters, *histories; /* by id */
    GStringChunk *texts;
    GHashTable *ids;     /* by what tells counters apart */
    GHashTable *readers; /* a host to the member whose readings of its counters are kept */
    GArray *lines;       /* struct ppw_path_count, with a site for the path */
    unsigned merged_lines;
    int64_t run_ns, interval_ns;
    /* Of the present member. */
    struct ppw_member *member;
    GArray *run_ids;
    GArray *shared; /* struct ppw_interval_count, of counters that belong to no thread */
    uint32_t first_id;
    struct ppw_location first;
};

static int64_t life_ns(const struct ppw_member *member)
{
    return member->process.end_ns - member->process.start_ns;
}

struct ppw_meters *ppw_meters_new(struct ppw_catalog *catalog, const GPtrArray *members)
{
    struct ppw_meters *meters = g_new(struct ppw_meters, 1);

    *meters = (struct ppw_meters){
        .catalog = catalog,
        .counters = g_array_new(false, false, sizeof(struct ppw_counter)),
        .histories = g_array_new(false, true, sizeof(struct history)),
        .texts = g_string_chunk_new(256),
        .ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .readers = g_hash_table_new(g_str_hash, g_str_equal),
        .lines = g_array_new(false, false, sizeof(struct ppw_path_count)),
        .run_ids = g_array_new(false, false, sizeof(uint32_t)),
        .shared = g_array_new(false, false, sizeof(struct ppw_interval_count)),
    };
    for (unsigned i = 0; i < members->len; i++) {
        struct ppw_member *member = members->pdata[i];
        const struct ppw_member *reader =
            g_hash_table_lookup(meters->readers, member->process.host);

        if (!reader || life_ns(member) > life_ns(reader))
            g_hash_table_insert(meters->readers, (void *)member->process.host, member);
        meters->run_ns = MAX(meters->run_ns, member->process.end_ns);
        if (member->spool->head.interval_ns <= PPW_MAX_TIME_NS / 4)
            meters->interval_ns =
                MAX(meters->interval_ns, (int64_t)member->spool->head.interval_ns);
    }
    return meters;
}

static struct ppw_counter *counter_at(const struct ppw_meters *meters, uint32_t id)
{
    return &g_array_index(meters->counters, struct ppw_counter, id);
}

static struct history *history_at(const struct ppw_meters *meters, uint32_t id)
{
    return &g_array_index(meters->histories, struct history, id);
}

static const char *keep(struct ppw_meters *meters, uint32_t string, const char *otherwise)
{
    const char *text = ppw_spool_string(meters->member->spool, string);

    return *text ? g_string_chunk_insert_const(meters->texts, text) : otherwise;
}

/* Hosts of one run may differ in what they can count. */
static uint32_t merge(struct ppw_meters *meters, const struct ppw_spool_meter *meter)
{
    bool is_supplied = meter->scope == PPW_SCOPE_PROGRAM;
    struct ppw_counter counter = {
        .name = keep(meters, meter->name, "?"),
        .unit = keep(meters, meter->unit, "count"),
        .backend = keep(meters, meter->backend, is_supplied ? "program" : NULL),
        .domain = keep(meters, meter->domain, NULL),
        .problem = keep(meters, meter->problem, NULL),
        .scope = meter->scope % PPW_SCOPE_COUNT,
        .turn = meter->turn,
        .is_level = meter->is_level != 0,
    };
    char *key = g_strdup_printf("%d%s", is_supplied ? 1 + counter.is_level : 0, counter.name);
    void *known;

    if (!g_hash_table_lookup_extended(meters->ids, key, NULL, &known)) {
        known = GUINT_TO_POINTER(ppw_writer_add_counter(meters->catalog->writer, &counter));
        g_array_append_val(meters->counters, counter);
        g_array_set_size(meters->histories, meters->counters->len);
    }
    g_hash_table_insert(meters->ids, key, known);

    struct ppw_counter *merged = counter_at(meters, GPOINTER_TO_UINT(known));

    counter.problem = merged->problem ? merged->problem : counter.problem;
    if (!merged->backend && counter.backend) {
        *merged = counter;
        ppw_writer_update_counter(meters->catalog->writer, GPOINTER_TO_UINT(known), merged);
    }
    merged->problem = counter.problem;
    return GPOINTER_TO_UINT(known);
}

void ppw_meters_begin(struct ppw_meters *meters, struct ppw_member *member)
{
    const struct ppw_spool_meter *defined = member->spool->tables[PPW_SPOOL_METERS];

    meters->member = member;
    meters->first_id = PPW_NO_ID;
    g_array_set_size(meters->run_ids, 0);
    for (size_t i = 0; i < member->spool->head.tables[PPW_SPOOL_METERS].count; i++) {
        uint32_t id = merge(meters, &defined[i]);

        g_array_append_val(meters->run_ids, id);
    }
    member->process.counters = (uint32_t *)meters->run_ids->data;
    member->process.counter_count = meters->run_ids->len;
}

/* Every process of a host reads the same energy, which must count once. */
static uint32_t run_id(const struct ppw_meters *meters, uint64_t number)
{
    if (number >= meters->run_ids->len)
        return PPW_NO_ID;

    uint32_t id = g_array_index(meters->run_ids, uint32_t, number);

    return counter_at(meters, id)->scope != PPW_SCOPE_HOST ||
                   g_hash_table_lookup(meters->readers, meters->member->process.host) ==
                       meters->member
               ? id
               : PPW_NO_ID;
}

static void note_failure(struct ppw_meters *meters, uint32_t id, int error)
{
    g_autofree char *cause =
        error ? g_strdup_printf("a thread could not open it: %s", g_strerror(error))
              : g_strdup("a thread ended before this counter had its turn");

    if (!counter_at(meters, id)->problem)
        counter_at(meters, id)->problem = g_string_chunk_insert_const(meters->texts, cause);
}

/* Sets `has_counted` for the counter if it did. One that failed on being opened again has. */
static void add_state(struct ppw_meters *meters, ppw_counts *counts, uint32_t id,
                      const struct ppw_amounts *state, bool *has_counted)
{
    int64_t enabled_ns = state->sums[0], running_ns = state->sums[1];
    struct history *history = history_at(meters, id);
    bool is_cut_short = counter_at(meters, id)->scope == PPW_SCOPE_HOST &&
                        !counter_at(meters, id)->is_level &&
                        (double)life_ns(meters->member) < WHOLE_RUN * (double)meters->run_ns;

    if (!state->most && (state->sums[2] || (enabled_ns && !running_ns))) {
        note_failure(meters, id, (int)state->sums[2]);
        return;
    }
    has_counted[id] = true;
    history->was_multiplexed |= running_ns < enabled_ns;
    history->has_gap |= state->most != 0;
    ppw_counts_set_times(counts, id, enabled_ns, running_ns, state->most || is_cut_short);
}

static bool belongs_to_no_thread(const struct ppw_counter *counter)
{
    return counter->scope == PPW_SCOPE_PROCESS || counter->scope == PPW_SCOPE_HOST;
}

/* An interval is cut to the life of the location that it is shown at. Those of a whole process are
 * shown at its first thread. */
static void add_interval(struct ppw_meters *meters, ppw_counts *counts, uint32_t id,
                         const struct ppw_location *location, const struct ppw_spool_counter *sum)
{
    const struct ppw_member *member = meters->member;
    bool is_shared = belongs_to_no_thread(counter_at(meters, id));

    if (!meters->interval_ns || sum->subkey > (uint64_t)(PPW_MAX_TIME_NS / 4 / meters->interval_ns))
        return;
    location = is_shared ? &meters->first : location;

    int64_t origin_ns = ppw_member_ns(member, member->spool->head.start.ticks);
    int64_t start_ns = origin_ns + (int64_t)sum->subkey * meters->interval_ns;
    int64_t end_ns = start_ns + meters->interval_ns;

    if (start_ns < location->end_ns && end_ns > location->start_ns) {
        start_ns = MAX(start_ns, location->start_ns);
        end_ns = MIN(end_ns, location->end_ns);
    }
    if (is_shared)
        g_array_append_vals(
            meters->shared,
            &(struct ppw_interval_count){ id, start_ns, end_ns, sum->amounts.sums[0] }, 1);
    else
        ppw_counts_add_interval(counts, id, start_ns, end_ns, sum->amounts.sums[0]);
}

static struct ppw_path_shape shape_of(const void *data, uint32_t id)
{
    const struct ppw_catalog_path *path = PPW_CATALOG_PATH((const struct ppw_catalog *)data, id);

    return (struct ppw_path_shape){ path->record.parent, path->region };
}

/* What a thread counted between its own last reading and the end of its process. */
static void add_rest(struct ppw_meters *meters, ppw_counts *counts, uint32_t id,
                     const struct ppw_location *location, const struct ppw_spool_counter *last)
{
    const struct ppw_member *member = meters->member;
    int64_t age_ns = location->end_ns - ppw_member_ns(member, member->spool->head.start.ticks);
    int64_t rest = MAX(last->amounts.sums[0], 0) - ppw_counts_charged(counts, id);

    if (rest <= 0)
        return;
    ppw_counts_charge(counts, id, last->node, rest);
    if (meters->interval_ns)
        add_interval(
            meters, counts, id, location,
            &(struct ppw_spool_counter){ .subkey = MAX(age_ns - 1, 0) / meters->interval_ns,
                                         .amounts.sums = { rest } });
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
static void merge_lines(struct ppw_meters *meters)
{
    g_autofree bool *is_level = g_new0(bool, meters->counters->len + 1);

    ppw_path_counts_merge(meters->lines, is_level);
    meters->merged_lines = meters->lines->len;
}

void ppw_meters_add_thread(struct ppw_meters *meters, uint32_t location_id,
                           const struct ppw_location *location, bool has_ended, const GArray *sums)
{
    if (!meters->run_ids->len)
        return;

    const struct ppw_spool_counter *first = (const struct ppw_spool_counter *)sums->data;
    g_autoptr(ppw_counts) counts = ppw_counts_new(meters->counters);
    g_autofree bool *has_counted = g_new0(bool, meters->counters->len);
    g_autofree bool *has_last = g_new0(bool, meters->counters->len);
    uint32_t id;

    if (meters->first_id == PPW_NO_ID) {
        meters->first_id = location_id;
        meters->first = *location;
    }
    for (const struct ppw_spool_counter *sum = first; sum != first + sums->len; sum++)
        if (sum->kind == PPW_COUNTER_METER_STATE && (id = run_id(meters, sum->key)) != PPW_NO_ID)
            add_state(meters, counts, id, &sum->amounts, has_counted);
    for (const struct ppw_spool_counter *sum = first; sum != first + sums->len; sum++) {
        if ((id = run_id(meters, sum->key)) == PPW_NO_ID ||
            (!has_counted[id] && counter_at(meters, id)->scope == PPW_SCOPE_THREAD))
            continue;
        if (sum->kind == PPW_COUNTER_METER) {
            ppw_counts_charge(counts, id, sum->node, sum->amounts.sums[0]);
            ppw_counts_add_outer(counts, id, sum->node, sum->amounts.sums[1]);
        } else if (sum->kind == PPW_COUNTER_METER_HITS) {
            ppw_counts_add_hit(counts, id, sum->node, (uint32_t)sum->subkey, sum->amounts.sums[0]);
        } else if (sum->kind == PPW_COUNTER_METER_INTERVAL) {
            add_interval(meters, counts, id, location, sum);
        } else if (sum->kind == PPW_COUNTER_METER_LINE) {
            ppw_counts_add_line_hit(counts, id, sum->node, (uint32_t)sum->subkey,
                                    sum->amounts.sums[0]);
        } else if (sum->kind == PPW_COUNTER_METER_LAST) {
            add_rest(meters, counts, id, location, sum);
            has_last[id] = true;
        }
    }
    ppw_counts_share_among_lines(counts, meters->lines);
    if (meters->lines->len > 2 * meters->merged_lines)
        merge_lines(meters);

    g_auto(ppw_location_counts) done = ppw_counts_finish(counts, shape_of, meters->catalog);

    for (unsigned i = 0; i < done.sums->len; i++) {
        struct ppw_counter_sum *sum = &g_array_index(done.sums, struct ppw_counter_sum, i);

        sum->cut_short = !has_ended && !has_last[sum->counter] &&
                         counter_at(meters, sum->counter)->scope == PPW_SCOPE_THREAD;
        history_at(meters, sum->counter)->has_counted = true;
        history_at(meters, sum->counter)->was_cut_short |= sum->cut_short;
    }
    ppw_writer_add_counts(meters->catalog->writer, location_id, &done);
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

void ppw_meters_end(struct ppw_meters *meters)
{
    meters->member->process.counters = NULL;
    if (!meters->shared->len)
        return;

    g_autoptr(ppw_counts) counts = ppw_counts_new(meters->counters);

    for (unsigned i = 0; i < meters->shared->len; i++) {
        const struct ppw_interval_count *part =
            &g_array_index(meters->shared, struct ppw_interval_count, i);

        ppw_counts_set_times(counts, part->counter, 0, 0, false);
        ppw_counts_add_interval(counts, part->counter, part->start_ns, part->end_ns, part->value);
    }

    g_auto(ppw_location_counts) done = ppw_counts_finish(counts, shape_of, meters->catalog);

    for (unsigned i = 0; i < done.intervals->len; i++)
        ppw_writer_add_interval_count(meters->catalog->writer, meters->first_id,
                                      &g_array_index(done.intervals, struct ppw_interval_count, i));
    g_array_set_size(meters->shared, 0);
}

/* Counters that share a cause share a sentence. */
static void report_problems(const struct ppw_meters *meters)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (uint32_t id = 0; id < meters->counters->len; id++) {
        const struct ppw_counter *counter = counter_at(meters, id);
        bool is_first = counter->problem != NULL;

        for (uint32_t other = 0; is_first && other < meters->counters->len; other++) {
            if (counter_at(meters, other)->problem != counter->problem)
                continue;
            if (!(is_first = other >= id))
                break;
            g_string_append_printf(text, "%s%s%s", other == id ? " Unavailable: " : ", ",
                                   counter_at(meters, other)->name,
                                   history_at(meters, other)->has_counted ? " on some threads"
                                                                          : "");
        }
        if (is_first)
            g_string_append_printf(text, " (%s).", counter->problem);
    }
    if (text->len)
        ppw_notices_add(meters->catalog->notices, "counter_unavailable", "%s", text->str + 1);
}

static void write_lines(struct ppw_meters *meters)
{
    merge_lines(meters);
    for (unsigned i = 0; i < meters->lines->len; i++) {
        const struct ppw_path_count *count =
            &g_array_index(meters->lines, struct ppw_path_count, i);
        const struct ppw_site *site = PPW_CATALOG_SITE(meters->catalog, count->path);

        ppw_writer_add_line_count(meters->catalog->writer,
                                  &(struct ppw_line_count){ site->region, site->file, site->line,
                                                            count->counter, count->self });
    }
}

void ppw_meters_finish(struct ppw_meters *meters)
{
    ppw_writer *writer = meters->catalog->writer;
    g_autofree char *interval = g_strdup_printf("%" G_GINT64_FORMAT, meters->interval_ns);
    struct history any = { 0 };

    for (uint32_t id = 0; id < meters->counters->len; id++) {
        any.was_multiplexed |= history_at(meters, id)->was_multiplexed;
        any.was_cut_short |= history_at(meters, id)->was_cut_short;
        any.has_gap |= history_at(meters, id)->has_gap;
        ppw_writer_update_counter(writer, id, counter_at(meters, id));
    }
    write_lines(meters);
    report_problems(meters);
    if (any.was_cut_short && !meters->member->spool->frozen)
        ppw_writer_add_notice(
            writer, &(struct ppw_run_notice){
                        "counters_cut_short",
                        "Some threads' counters could not be read as their process ended, so what "
                        "they counted since their last reading is missing." });
    if (any.was_multiplexed)
        ppw_writer_add_notice(
            writer, &(struct ppw_run_notice){
                        "counters_multiplexed",
                        "Some counters took turns, and are scaled up from the time that they "
                        "counted for. That says little of a function that ran only briefly." });
    if (any.has_gap)
        ppw_notices_add(meters->catalog->notices, "counters_reopened",
                        "The program closed the counters' descriptors. They were opened again, but "
                        "a few milliseconds of counts are missing.");
    if (meters->interval_ns)
        ppw_writer_add_fact(writer, &(struct ppw_fact){ PPW_FACT_INTERVAL, interval });
    g_array_unref(meters->counters);
    g_array_unref(meters->histories);
    g_string_chunk_free(meters->texts);
    g_hash_table_unref(meters->ids);
    g_hash_table_unref(meters->readers);
    g_array_unref(meters->lines);
    g_array_unref(meters->run_ids);
    g_array_unref(meters->shared);
    g_free(meters);
}
