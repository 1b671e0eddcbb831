/* Takes a journal's definitions and readings, and gives each reading its stream and track. */
#include "analyzer/live/machine.h"
#include "analyzer/live/model.h"
#include "format/store/monitor_facts.h"

#include <math.h>

#define fail(error, ...) ppw_live_fail(error, PPW_LIVE_ERROR_PROTOCOL, __VA_ARGS__)

struct definition {
    enum ppw_stream_kind kind;
    uint32_t pid, number;
    char *name;
    uint32_t node, thread;
};

/* A counter in one of the journal's streams, as of its last reading. */
struct total {
    struct ppw_entry_value value;
    int64_t until_ns;
};

struct process {
    uint32_t place, threads;
};

static void free_stream(void *data)
{
    struct ppw_live_stream *stream = data;

    g_free(stream->name);
    g_ptr_array_unref(stream->tracks);
    g_array_unref(stream->counters);
    g_free(stream);
}

static void clear_definition(void *data)
{
    g_free(((struct definition *)data)->name);
}

ppw_readings *ppw_readings_new(GArray *metrics)
{
    ppw_readings *readings = g_new(ppw_readings, 1);

    *readings = (ppw_readings){
        .metrics = metrics,
        .counters = g_array_new(false, true, sizeof(struct ppw_counter)),
        .streams = g_ptr_array_new_with_free_func(free_stream),
        .notices = g_array_new(false, false, sizeof(struct ppw_notice)),
        .definitions = g_array_new(false, true, sizeof(struct definition)),
        .homes = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
        .processes = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .totals = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .texts = g_string_chunk_new(256),
    };
    g_array_set_clear_func(readings->definitions, clear_definition);
    return readings;
}

void ppw_readings_free(ppw_readings *readings)
{
    if (!readings)
        return;
    g_array_unref(readings->metrics);
    g_array_unref(readings->counters);
    g_ptr_array_unref(readings->streams);
    g_array_unref(readings->notices);
    g_clear_pointer(&readings->fresh, g_ptr_array_unref);
    g_array_unref(readings->definitions);
    g_hash_table_unref(readings->homes);
    g_hash_table_unref(readings->processes);
    g_hash_table_unref(readings->totals);
    g_string_chunk_free(readings->texts);
    g_free(readings);
}

uint32_t ppw_readings_stream_count(const ppw_readings *readings)
{
    return readings->streams->len;
}

const char *ppw_readings_stream_name(const ppw_readings *readings, uint32_t stream)
{
    return ppw_readings_stream(readings, stream)->name;
}

int64_t ppw_readings_count(const ppw_readings *readings)
{
    return readings->count;
}

static const char *keep(ppw_readings *readings, const char *text)
{
    return g_string_chunk_insert_const(readings->texts, text);
}

void ppw_readings_add_notice(ppw_readings *readings, const char *id, const char *text)
{
    if (readings->notices->len < PPW_MOST_LIVE_NOTICES)
        g_array_append_vals(readings->notices,
                            &(struct ppw_notice){ keep(readings, id), keep(readings, text) }, 1);
}

static bool is_virtual(const struct ppw_counter *counter)
{
    return !ppw_is_pmc(counter->scope, counter->backend);
}

static const char *number_counter(ppw_readings *readings, const struct ppw_counter *counter)
{
    unsigned place = 0;
    char alias[32];

    for (const struct ppw_counter *other = ppw_readings_counter(readings, 0); other < counter;
         other++)
        place += is_virtual(counter) ? *other->alias == 'v'
                                     : *other->alias == 'p' && other->turn == counter->turn;
    g_snprintf(alias, sizeof alias, "%s%u", is_virtual(counter) ? "virt" : "pmc", place);
    return keep(readings, alias);
}

bool ppw_readings_define_counter(ppw_readings *readings, const struct ppw_entry_counter *entry,
                                 GError **error)
{
    if (entry->id > readings->counters->len || entry->id >= PPW_JOURNAL_MAX_COUNTERS ||
        entry->set >= PPW_JOURNAL_MAX_COUNTERS)
        return fail(error, "counter %u is defined out of turn", entry->id);
    g_array_set_size(readings->counters, MAX(readings->counters->len, entry->id + 1));

    struct ppw_counter *counter = ppw_readings_counter(readings, entry->id);

    *counter = (struct ppw_counter){
        .name = keep(readings, entry->name),
        .unit = keep(readings, entry->unit),
        .backend = keep(readings, entry->backend),
        .problem = *entry->problem ? keep(readings, entry->problem) : NULL,
        .scope = entry->scope,
        .turn = entry->set,
        .is_level = entry->is_level,
    };
    counter->alias = number_counter(readings, counter);
    return true;
}

/* A process shares the stream of its main thread. */
static int64_t key_of(const struct definition *definition)
{
    uint32_t pid = definition->pid & INT32_MAX;

    switch (definition->kind) {
    case PPW_STREAM_THREAD:
        return (int64_t)pid << 32 | definition->number;
    case PPW_STREAM_PROCESS:
        return (int64_t)pid << 32 | pid;
    case PPW_STREAM_CPU:
        return -2 - (int64_t)definition->number;
    default:
        return -1;
    }
}

static bool is_a_thread(const struct definition *definition)
{
    return definition->kind == PPW_STREAM_THREAD && definition->number;
}

/* As the stored run will name it, which also puts the node in front if there are several. */
static char *name_of(const struct definition *definition)
{
    if (definition->kind == PPW_STREAM_HOST)
        return g_strdup("host");
    if (definition->kind == PPW_STREAM_CPU)
        return g_strdup_printf("CPU %u", definition->number);
    if (definition->kind == PPW_STREAM_PROCESS)
        return g_strdup_printf("process %u", definition->pid);
    if (!is_a_thread(definition))
        return g_strdup("other threads");
    return g_strdup_printf("thread %u (%s%stid %u)", definition->thread, definition->name,
                           *definition->name ? ", " : "", definition->number);
}

static void name_stream(struct ppw_live_stream *stream, const struct definition *definition)
{
    stream->kind = definition->kind;
    stream->number = stream->kind == PPW_STREAM_PROCESS ? definition->pid : definition->number;
    stream->node = is_a_thread(definition) ? definition->node : PPW_NO_ID;
    stream->thread = is_a_thread(definition) ? definition->thread : PPW_NO_ID;
    g_free(stream->name);
    stream->name = name_of(definition);
}

static void number_thread(ppw_readings *readings, struct definition *definition)
{
    void *key = GUINT_TO_POINTER(definition->pid);
    struct process *process = g_hash_table_lookup(readings->processes, key);

    if (!process) {
        process = g_new(struct process, 1);
        *process = (struct process){ g_hash_table_size(readings->processes), 0 };
        g_hash_table_insert(readings->processes, key, process);
    }
    definition->node = process->place;
    definition->thread = process->threads++;
}

static struct ppw_live_stream *find_home(const ppw_readings *readings,
                                         const struct definition *definition, uint32_t *place)
{
    int64_t key = key_of(definition);
    unsigned found = GPOINTER_TO_UINT(g_hash_table_lookup(readings->homes, &key));

    *place = found - 1;
    return found ? ppw_readings_stream(readings, *place) : NULL;
}

bool ppw_readings_define_stream(ppw_readings *readings, const struct ppw_entry_stream *entry,
                                GError **error)
{
    GArray *definitions = readings->definitions;
    uint32_t place;

    if (entry->id > definitions->len || entry->id >= PPW_JOURNAL_MAX_STREAMS)
        return fail(error, "stream %u is defined out of turn", entry->id);
    g_array_set_size(definitions, MAX(definitions->len, entry->id + 1));

    struct definition *definition = &g_array_index(definitions, struct definition, entry->id);

    if (!definition->name) {
        *definition = (struct definition){ entry->kind, entry->pid, .number = entry->number };
        if (is_a_thread(definition))
            number_thread(readings, definition);
    }
    g_free(definition->name);
    definition->name = g_utf8_make_valid(entry->name, -1);

    struct ppw_live_stream *stream = find_home(readings, definition, &place);

    if (stream && entry->kind == PPW_STREAM_THREAD)
        name_stream(stream, definition);
    return true;
}

/* Energy and temperature go with the first thread or CPU, where formulas can set them against its
 * counters. Streams are made by their first reading. */
static uint32_t home_of(ppw_readings *readings, const struct ppw_entry_reading *entry)
{
    struct definition definition =
        g_array_index(readings->definitions, struct definition, entry->stream);
    const char *backend = ppw_readings_counter(readings, entry->values->counter)->backend;
    uint32_t place;

    if (definition.kind == PPW_STREAM_HOST &&
        (g_str_equal(backend, "powercap") || g_str_equal(backend, "hwmon")))
        definition =
            (struct definition){ readings->is_system_wide ? PPW_STREAM_CPU : PPW_STREAM_PROCESS,
                                 .pid = readings->pid };

    struct ppw_live_stream *stream = find_home(readings, &definition, &place);
    int64_t key = key_of(&definition);

    if (!stream) {
        stream = g_new0(struct ppw_live_stream, 1);
        stream->tracks = g_ptr_array_new_with_free_func(ppw_history_free);
        stream->counters = g_array_new(false, false, sizeof(uint32_t));
        place = readings->streams->len;
        g_ptr_array_add(readings->streams, stream);
        g_hash_table_insert(readings->homes, g_memdup2(&key, sizeof key),
                            GUINT_TO_POINTER(place + 1));
    }
    if (!stream->name || (stream->kind != definition.kind && definition.kind == PPW_STREAM_THREAD))
        name_stream(stream, &definition);
    return place;
}

static void *total_key(uint32_t stream, uint32_t counter)
{
    return GUINT_TO_POINTER(stream * PPW_JOURNAL_MAX_COUNTERS + counter);
}

void ppw_readings_trim(const ppw_readings *readings, struct ppw_entry_reading *entry, GArray *kept)
{
    g_array_set_size(kept, 0);
    for (uint32_t i = 0; i < entry->value_count; i++) {
        struct ppw_entry_value value = entry->values[i];
        const struct total *held =
            g_hash_table_lookup(readings->totals, total_key(entry->stream, value.counter));

        if (held && held->until_ns >= entry->end_ns)
            continue;
        if (held && held->until_ns > entry->start_ns)
            entry->start_ns = held->until_ns;
        if (held && value.rise > 0 && value.value >= 0)
            value.rise = CLAMP(value.value - held->value.value, 0, value.rise);
        g_array_append_val(kept, value);
    }
    entry->values = (const struct ppw_entry_value *)kept->data;
    entry->value_count = kept->len;
}

/* A set's reading is of its own turn, in which it counted throughout. Only what the kernel
 * multiplexed is scaled. */
static struct ppw_counted take_value(ppw_readings *readings, const struct ppw_entry_reading *entry,
                                     const struct ppw_entry_value *value, GArray *seen)
{
    const struct ppw_counter *counter = ppw_readings_counter(readings, value->counter);
    void *key = total_key(entry->stream, value->counter);
    struct total *held = g_hash_table_lookup(readings->totals, key);

    if (!held) {
        g_hash_table_insert(readings->totals, key, held = g_new0(struct total, 1));
        g_array_append_val(seen, value->counter);
    }

    int64_t enabled_ns = value->enabled_ns - held->value.enabled_ns;
    int64_t running_ns = value->running_ns - held->value.running_ns;
    struct ppw_counted counted = { counter->is_level ? value->value : value->rise, 1, 0 };

    *held = (struct total){ *value, entry->end_ns };
    if (counter->is_level || counter->turn || running_ns >= enabled_ns - enabled_ns / 1024)
        return counted;
    if (running_ns <= 0)
        return (struct ppw_counted){ 0 };
    counted.value = llround(fmin((double)counted.value * enabled_ns / running_ns, 9e18));
    counted.marks = PPW_MARK_ESTIMATED;
    return counted;
}

static bool check_reading(const ppw_readings *readings, const struct ppw_entry_reading *entry,
                          GError **error)
{
    if (entry->stream >= readings->definitions->len)
        return fail(error, "a reading names stream %u, which is not defined", entry->stream);
    if (entry->start_ns < 0 || entry->end_ns < entry->start_ns || entry->end_ns > PPW_MAX_TIME_NS ||
        entry->value_count > PPW_JOURNAL_MAX_COUNTERS)
        return fail(error, "a reading has impossible times, or too many values");
    for (const struct ppw_entry_value *value = entry->values;
         value < entry->values + entry->value_count; value++)
        if (value->counter >= readings->counters->len ||
            (value->value | value->rise | value->enabled_ns | value->running_ns) < 0)
            return fail(error, "a reading has a value that is negative, or of no counter");
    return true;
}

static struct ppw_history_track *track_of(ppw_readings *readings, const struct ppw_live_row *row)
{
    GPtrArray *tracks = ppw_readings_stream(readings, row->stream)->tracks;

    for (unsigned i = 0; i < tracks->len; i++) {
        struct ppw_history_track *track = tracks->pdata[i];

        if (track->set == row->set && track->first_counter == row->cells->counter)
            return track;
    }
    readings->track_count++;
    g_ptr_array_add(tracks, ppw_history_new(row->set, row->cells->counter));
    return tracks->pdata[tracks->len - 1];
}

bool ppw_readings_add(ppw_readings *readings, const struct ppw_entry_reading *entry, GError **error)
{
    if (!check_reading(readings, entry, error))
        return false;
    if (!entry->value_count)
        return true;

    int64_t length_ns = entry->end_ns - entry->start_ns;
    struct ppw_live_row *row = g_malloc(sizeof *row + entry->value_count * sizeof *row->cells);

    *row = (struct ppw_live_row){
        .stream = home_of(readings, entry),
        .set = MIN(entry->set, PPW_JOURNAL_MAX_COUNTERS),
        .start_ns = entry->start_ns - readings->origin_ns,
        .end_ns = entry->end_ns - readings->origin_ns,
        .covered_ns = length_ns,
        .readings =
            entry->is_folded ? CLAMP(length_ns / MAX(readings->period_ns, 1), 1, INT32_MAX) : 1,
        .cell_count = entry->value_count,
    };
    for (uint32_t i = 0; i < entry->value_count; i++) {
        const struct ppw_counter *counter =
            ppw_readings_counter(readings, entry->values[i].counter);
        struct ppw_counted counted =
            take_value(readings, entry, &entry->values[i],
                       ppw_readings_stream(readings, row->stream)->counters);

        row->cells[i] = (struct ppw_live_cell){ entry->values[i].counter, counted, counted.value };
        row->cells[i].sum.threads *= counter->is_level ? 1 : row->readings;
        row->set = MAX(row->set, counter->turn);
    }

    struct ppw_history_track *track = track_of(readings, row);

    ppw_history_add(track, row,
                    CLAMP(PPW_ALL_HISTORY_ROWS / readings->track_count, PPW_FEWEST_HISTORY_ROWS,
                          PPW_MOST_HISTORY_ROWS));
    readings->count++;
    if (readings->fresh)
        g_ptr_array_add(readings->fresh, row);
    else
        g_free(row);
    return true;
}
