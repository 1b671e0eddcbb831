/* Writes a journal's readings as intervals, sums and events, and the rest as marks and notices. */
#include "format/pack/journal.h"

#include "format/pack/notices.h"
#include "format/pack/stream_events.h"
#include "format/pack/stream_places.h"
#include "format/store/monitor_facts.h"

#include <inttypes.h>

/* The marks have them all. */
#define NOTICES_OF_A_KIND 3
#define MOST_NOTICES 64

/* One counter of one stream, so far. */
struct tally {
    struct ppw_interval_count held; /* the latest, which one that ends no later joins */
    struct ppw_counter_sum sum;
    int64_t raw;
    bool has_reading;
};

struct writing {
    const ppw_journal *journal;
    ppw_writer *writer;
    int64_t shift_ns;
    struct ppw_stream_ids first;
    GArray *locations;
    GPtrArray *tallies; /* for each stream, an array like its own `tallies` */
    ppw_stream_events *events;
    GHashTable *mark_sites, *notice_counts;
    GArray *notices;
    struct ppw_entry_rate rate;
    uint32_t slowest;
    bool is_paused, was_paused, has_loss, has_turns, was_scaled;
};

static void add_event(struct writing *writing, uint32_t stream, int64_t time_ns,
                      enum ppw_event_kind kind, const uint64_t *args, unsigned count,
                      const char *text)
{
    ppw_stream_events_add(writing->events, stream, (uint64_t)time_ns, kind, args, count, text);
    g_array_index(writing->locations, struct ppw_location, stream).events++;
}

static uint32_t add_site(ppw_writer *writer, const char *name, enum ppw_region_kind kind)
{
    const struct ppw_region region = {
        .name = name, .kind = kind, .file = PPW_NO_ID, .module = PPW_NO_ID
    };

    return ppw_writer_add_site(
        writer, &(struct ppw_site){ ppw_writer_add_region(writer, &region), PPW_NO_ID, 0 });
}

static void add_mark(struct writing *writing, uint32_t stream, int64_t time_ns, const char *name,
                     const char *text)
{
    void *site;

    if (!g_hash_table_lookup_extended(writing->mark_sites, name, NULL, &site)) {
        site = GUINT_TO_POINTER(add_site(writing->writer, name, PPW_REGION_MARK));
        g_hash_table_insert(writing->mark_sites, g_strdup(name), site);
    }
    add_event(writing, stream, time_ns, PPW_EVENT_MARK, &(uint64_t){ GPOINTER_TO_UINT(site) }, 1,
              *text ? text : NULL);
}

static void add_agents_mark(struct writing *writing, int64_t time_ns, const char *name,
                            const char *text)
{
    add_mark(writing, writing->journal->streams->len, MIN(time_ns, writing->journal->end_ns), name,
             text);
}

static void release(const struct writing *writing, uint32_t stream, const struct tally *tally)
{
    ppw_writer_add_interval_count(writing->writer, writing->first.location + stream, &tally->held);
}

/* A counter that shared the hardware is scaled up to its interval. One of an experiment has its
 * turn's own count, and says nothing of the other turns. */
static int64_t amount_of(const struct ppw_entry_counter *counter, struct tally *tally,
                         const struct ppw_entry_value *value)
{
    int64_t enabled_ns = value->enabled_ns - tally->sum.enabled_ns;
    int64_t running_ns = value->running_ns - tally->sum.running_ns;

    if (counter->is_level)
        return MAX(value->value, 0);
    if (counter->set || running_ns >= enabled_ns - enabled_ns / 1024 || running_ns < 0)
        return value->rise;
    tally->sum.estimated = true;
    return running_ns ? (int64_t)MIN((__int128)value->rise * enabled_ns / running_ns, INT64_MAX)
                      : 0;
}

static void add_value(struct writing *writing, const struct ppw_entry_reading *reading,
                      const struct ppw_entry_value *value)
{
    uint32_t home = ppw_journal_home(writing->journal, reading->stream, value->counter);
    const struct ppw_journal_stream *stream = ppw_journal_stream(writing->journal, home);
    const struct ppw_entry_counter *counter = ppw_journal_counter(writing->journal, value->counter);
    struct tally *tally = (struct tally *)writing->tallies->pdata[home] +
                          ppw_journal_find_tally(stream, value->counter);
    uint32_t id = writing->first.counter + value->counter;
    struct ppw_interval_count interval = { id, reading->start_ns + writing->shift_ns,
                                           reading->end_ns + writing->shift_ns,
                                           amount_of(counter, tally, value) };

    /* A rate needs a reading on either side. */
    if (!tally->has_reading && !counter->is_level)
        add_event(writing, home, reading->start_ns, PPW_EVENT_COUNTER, &(uint64_t){ id }, 1, NULL);
    if (tally->has_reading && interval.end_ns <= tally->held.end_ns) {
        tally->held.value = ppw_counts_join(counter->is_level, tally->held.value, interval.value);
    } else {
        if (tally->has_reading)
            release(writing, home, tally);
        tally->held = interval;
    }
    tally->has_reading = true;
    tally->raw = ppw_counts_join(false, tally->raw, value->rise);
    tally->sum.counter = id;
    tally->sum.value = ppw_counts_join(counter->is_level, tally->sum.value, interval.value);
    tally->sum.enabled_ns = value->enabled_ns;
    tally->sum.running_ns = value->running_ns;

    const uint64_t args[] = { id, (uint64_t)(counter->is_level ? interval.value : tally->raw),
                              (uint64_t)value->enabled_ns, (uint64_t)value->running_ns,
                              (uint64_t)value->rise };

    add_event(writing, home, reading->end_ns, PPW_EVENT_COUNTER, args,
              counter->is_level ? PPW_READING_VALUE + 1 : G_N_ELEMENTS(args), NULL);
}

static void add_notice(struct writing *writing, const struct ppw_entry_notice *notice)
{
    unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(writing->notice_counts, notice->id)) + 1;

    add_agents_mark(writing, notice->time_ns, notice->id, notice->text);
    writing->has_loss |= strstr(notice->id, "lost") || g_str_equal(notice->id, "probe_failed");
    if (writing->notices->len >= MOST_NOTICES)
        return;
    g_hash_table_insert(writing->notice_counts, g_strdup(notice->id), GUINT_TO_POINTER(count));
    if (count <= NOTICES_OF_A_KIND + 1)
        ppw_notices_add(writing->notices, g_intern_string(notice->id), "%s",
                        count <= NOTICES_OF_A_KIND
                            ? notice->text
                            : "More of this kind are marks, which `ppwprof dump` lists.");
}

static void add_rate(struct writing *writing, const struct ppw_entry_rate *rate)
{
    char text[96];

    if (rate->interval_ns == writing->rate.interval_ns && rate->slowdown == writing->rate.slowdown)
        return;
    g_snprintf(text, sizeof text, "interval_ns=%" PRId64 " slowdown=%u", rate->interval_ns,
               rate->slowdown);
    add_agents_mark(writing, rate->time_ns, "rate", text);
    writing->rate = *rate;
    writing->slowest = MAX(writing->slowest, rate->slowdown);
}

static void add_state(struct writing *writing, const struct ppw_entry_state *state)
{
    bool is_paused = state->state == PPW_RECORDING_PAUSED;

    if (state->state < PPW_RECORDING_PACKING && is_paused != writing->is_paused)
        add_agents_mark(writing, state->time_ns, is_paused ? "paused" : "resumed", state->text);
    writing->is_paused = is_paused;
    writing->was_paused |= is_paused;
}

static void add_entry(void *data, const ppw_message *entry)
{
    struct writing *writing = data;

    for (uint32_t i = 0; entry->type == PPW_ENTRY_READING && i < entry->reading.value_count; i++)
        add_value(writing, &entry->reading, &entry->reading.values[i]);
    if (entry->type == PPW_ENTRY_EVENT)
        add_mark(writing, entry->event.stream, entry->event.time_ns, entry->event.name,
                 entry->event.fields);
    else if (entry->type == PPW_ENTRY_NOTICE)
        add_notice(writing, &entry->notice);
    else if (entry->type == PPW_ENTRY_RATE)
        add_rate(writing, &entry->rate);
    else if (entry->type == PPW_ENTRY_STATE)
        add_state(writing, &entry->state);
}

static bool is_of_hardware(const struct ppw_entry_counter *counter)
{
    return ppw_is_pmc(counter->scope, counter->backend);
}

/* pmcN by its place in its set, or virtN among all the others. */
static char *alias_of(const ppw_journal *journal, uint32_t id)
{
    const struct ppw_entry_counter *counter = ppw_journal_counter(journal, id);
    bool is_pmc = is_of_hardware(counter);
    unsigned place = 0;

    for (const struct ppw_entry_counter *other = ppw_journal_counter(journal, 0); other < counter;
         other++)
        place += is_of_hardware(other) == is_pmc && (!is_pmc || other->set == counter->set);
    return g_strdup_printf("%s%u", is_pmc ? "pmc" : "virt", place);
}

static void write_counters(struct writing *writing)
{
    for (uint32_t i = 0; i < writing->journal->counters->len; i++) {
        const struct ppw_entry_counter *entry = ppw_journal_counter(writing->journal, i);
        g_autofree char *alias = alias_of(writing->journal, i);
        const struct ppw_counter counter = {
            .alias = alias,
            .name = entry->name,
            .unit = *entry->unit ? entry->unit : "count",
            .backend = *entry->backend ? entry->backend : NULL,
            .problem = *entry->problem ? entry->problem : NULL,
            .scope = entry->scope,
            .turn = entry->set,
            .is_level = entry->is_level,
        };
        uint32_t id = ppw_writer_add_counter(writing->writer, &counter);

        writing->first.counter = MIN(writing->first.counter, id);
        if (counter.problem && writing->notices->len < MOST_NOTICES)
            ppw_notices_add(writing->notices, "counter_unavailable", "Unavailable: %s (%s).",
                            counter.name, counter.problem);
    }
}

static void write_sums(struct writing *writing, uint32_t stream)
{
    const GArray *known = ppw_journal_stream(writing->journal, stream)->tallies;
    const struct tally *tallies = writing->tallies->pdata[stream];
    g_auto(ppw_location_counts) counts = {
        g_array_new(false, false, sizeof(struct ppw_counter_sum)),
        g_array_new(false, false, sizeof(struct ppw_path_count)),
        g_array_new(false, false, sizeof(struct ppw_interval_count)),
    };
    int64_t sets_enabled_ns = 0; /* an experiment's last reading may be some turns old */

    for (unsigned i = 0; i < known->len; i++)
        if (ppw_journal_counter(writing->journal,
                                g_array_index(known, struct ppw_journal_tally, i).counter)
                ->set)
            sets_enabled_ns = MAX(sets_enabled_ns, tallies[i].sum.enabled_ns);
    for (unsigned i = 0; i < known->len && tallies[i].has_reading; i++) {
        struct ppw_counter_sum sum = tallies[i].sum;
        const struct ppw_entry_counter *counter =
            ppw_journal_counter(writing->journal, sum.counter - writing->first.counter);

        sum.enabled_ns = counter->set ? sets_enabled_ns : sum.enabled_ns;

        bool is_partial = sum.running_ns < sum.enabled_ns - sum.enabled_ns / 1024;

        release(writing, stream, &tallies[i]);
        sum.cut_short = counter->set && is_partial;
        if (!is_partial || !sum.running_ns)
            sum.enabled_ns = sum.running_ns = 0;
        writing->has_turns |= sum.cut_short;
        writing->was_scaled |= sum.estimated;
        g_array_append_val(counts.sums, sum);
    }
    ppw_writer_add_counts(writing->writer, writing->first.location + stream, &counts);
}

static void write_notices(const struct writing *writing, int64_t late)
{
    const ppw_journal *journal = writing->journal;
    GArray *notices = writing->notices;

    if (journal->is_damaged)
        ppw_notices_add(notices, "damaged_journal",
                        "The agent's journal is damaged after byte %" PRId64
                        ", and the rest is missing.",
                        journal->size);
    else if (!journal->has_ended)
        ppw_notices_add(notices, "recovered",
                        "The agent did not end this recording, so it stops at its last reading.");
    if (journal->is_folded)
        ppw_notices_add(notices, "readings_folded",
                        "Older readings were not kept, and stand as their sums over long "
                        "intervals. Totals are whole.");
    if (writing->slowest > 1)
        ppw_notices_add(notices, "rate_lowered",
                        "To keep within its budget, the agent made its periods up to %u times "
                        "longer and kept fewer events. Totals are whole.",
                        writing->slowest);
    if (writing->was_paused)
        ppw_notices_add(notices, "monitor_paused",
                        "The recording was paused. That time is in the run's, but in no reading.");
    if (writing->has_turns)
        ppw_notices_add(notices, "experiments",
                        "Experiments took turns. Their counters have values, and totals, for "
                        "their own turns only. What is worked out for a whole run scales them up.");
    if (writing->was_scaled)
        ppw_notices_add(notices, "counters_multiplexed",
                        "Some counters shared the hardware, and are scaled up to each interval.");
    if (late)
        ppw_notices_add(notices, "late_events",
                        "Some events reached the journal so late that they have a later time than "
                        "their own (events: %" PRId64 ").",
                        late);
    for (unsigned i = 0; i < notices->len; i++)
        ppw_writer_add_notice(writing->writer, &g_array_index(notices, struct ppw_run_notice, i));
}

static void add_fact(ppw_writer *writer, const char *key, int64_t number)
{
    char value[32];

    g_snprintf(value, sizeof value, "%" PRId64, number);
    if (number > 0)
        ppw_writer_add_fact(writer, &(struct ppw_fact){ key, value });
}

static void add_facts(ppw_writer *writer, const char *key, const char *const *values)
{
    for (; *values; values++)
        ppw_writer_add_fact(writer, &(struct ppw_fact){ key, *values });
}

static int64_t find_shift(const ppw_journal *journal, const GPtrArray *members)
{
    if (!members)
        return -journal->begin->begin.monotonic_ns;

    const struct ppw_member *member = members->pdata[0];
    const struct ppw_spool_head *head = &member->spool->head;

    return ppw_member_ns(member,
                         head->ticks_are_ns ? (uint64_t)head->start.ns : head->start.ticks) -
           head->start.ns;
}

static void begin(struct writing *writing, const GPtrArray *members)
{
    const ppw_journal *journal = writing->journal;
    ppw_writer *writer = writing->writer;
    uint32_t root = ppw_writer_add_path(
        writer, &(struct ppw_path){ PPW_NO_ID, add_site(writer, "(readings)", PPW_REGION_THREAD) });

    write_counters(writing);
    writing->first.location = ppw_stream_places_write(journal, writer, members, writing->shift_ns,
                                                      writing->locations, &writing->first.process);
    writing->events = ppw_stream_events_new(writer, writing->first.location);
    for (uint32_t id = 0; id < writing->locations->len; id++) {
        struct ppw_location *location = &g_array_index(writing->locations, struct ppw_location, id);

        location->last_path = root;
        ppw_stream_events_add_stream(writing->events,
                                     (uint64_t)(location->start_ns - writing->shift_ns));
    }
    for (uint32_t id = 0; id < journal->streams->len; id++)
        g_ptr_array_add(writing->tallies,
                        g_new0(struct tally, ppw_journal_stream(journal, id)->tallies->len + 1));
}

bool ppw_journal_write(const ppw_journal *journal, ppw_writer *writer, const GPtrArray *members,
                       struct ppw_summary *summary, GError **error)
{
    const struct ppw_entry_begin *start = &journal->begin->begin;
    g_autoptr(GArray) locations = g_array_new(false, false, sizeof(struct ppw_location));
    g_autoptr(GPtrArray) tallies = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) sites = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) notices = ppw_notices_new();
    struct writing writing = {
        .journal = journal,
        .writer = writer,
        .shift_ns = find_shift(journal, members),
        .first.counter = PPW_NO_ID,
        .locations = locations,
        .tallies = tallies,
        .mark_sites = sites,
        .notice_counts = counts,
        .notices = notices,
        .rate = { .interval_ns = start->interval_ns, .slowdown = 1 },
    };

    if (!members)
        *summary = (struct ppw_summary){ .wall_ns = journal->end_ns - start->monotonic_ns,
                                         .nodes = ppw_stream_places_size(journal),
                                         .complete = true };
    begin(&writing, members);

    bool is_read = ppw_journal_replay(journal, add_entry, &writing, error);

    for (uint32_t id = 0; id < locations->len; id++) {
        struct ppw_location *location = &g_array_index(locations, struct ppw_location, id);

        if (id < journal->streams->len)
            write_sums(&writing, id);
        ppw_writer_update_location(writer, writing.first.location + id, location);
        summary->events += location->events;
        g_free((char *)location->name);
    }
    write_notices(&writing, ppw_stream_events_finish(writing.events));
    ppw_writer_set_streams(writer, &writing.first);
    add_fact(writer, "reading_interval_ns", start->interval_ns);
    add_facts(writer, PPW_FACT_METRIC, start->metrics);
    add_facts(writer, PPW_FACT_COUNTER_NUMBER, start->counter_numbers);
    add_fact(writer, "agent_cpu_ns", journal->agent_cpu_ns);
    add_fact(writer, "agent_memory_bytes", journal->agent_memory_bytes);
    summary->complete &= journal->has_ended && !journal->is_damaged && !writing.has_loss;
    return is_read;
}
