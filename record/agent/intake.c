/* Takes what the probes say into a journal, and acts on the triggers that it sets off.
 *
 * While readings are switched off or the journal is choked, they are folded, and come as one long
 * interval afterwards. So they always add up to the totals. */
#include "record/agent/intake.h"

#include "format/wire/monitored.h"
#include "record/agent/fold.h"
#include "record/agent/triggers.h"

#include <inttypes.h>

struct counter {
    char *name, *problem;
    bool is_level;
    uint64_t triggers; /* a bit for each that watches it */
};

G_STATIC_ASSERT(PPW_MAX_TRIGGERS <= 64);

struct ppw_intake {
    struct ppw_journal *journal;
    GArray *triggers;
    char *spools;
    GArray *counters;
    GHashTable *streams; /* the definitions of those that last, by id */
    int64_t start_ns;
    bool is_reading;
    GPtrArray *undecided; /* this round's readings, which may yet switch readings on */
    struct ppw_fold *held;
    bool was_choked;
};

static void clear_counter(void *counter)
{
    g_free(((struct counter *)counter)->name);
    g_free(((struct counter *)counter)->problem);
}

struct ppw_intake *ppw_intake_new(struct ppw_journal *journal, GArray *triggers, const char *folder)
{
    struct ppw_intake *intake = g_new0(struct ppw_intake, 1);

    intake->journal = journal;
    intake->triggers = triggers;
    intake->start_ns = ppw_now_ns();
    intake->spools = g_build_filename(folder, PPW_MONITORED_SPOOLS, NULL);
    intake->counters = g_array_new(FALSE, TRUE, sizeof(struct counter));
    g_array_set_clear_func(intake->counters, clear_counter);
    intake->streams = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)ppw_message_free);
    intake->is_reading = !ppw_triggers_begin_off(triggers, PPW_SWITCH_READINGS);
    intake->undecided = g_ptr_array_new_with_free_func((GDestroyNotify)ppw_message_free);
    return intake;
}

static struct ppw_trigger *trigger_at(const struct ppw_intake *intake, guint index)
{
    return &g_array_index(intake->triggers, struct ppw_trigger, index);
}

static bool watches_counter(const struct ppw_trigger *trigger)
{
    return trigger->is_threshold && !trigger->is_of_time;
}

static void hold(struct ppw_intake *intake, const ppw_message *entry)
{
    if (!intake->held)
        intake->held = ppw_fold_new();
    intake->was_choked |= ppw_journal_is_choked(intake->journal);
    ppw_fold_add(intake->held, entry);
}

static void add_to_journal(const ppw_message *entry, void *journal)
{
    ppw_journal_add(journal, entry);
}

static void release_held(struct ppw_intake *intake)
{
    if (!intake->held)
        return;

    const struct ppw_fold_losses losses = ppw_fold_losses(intake->held);
    ppw_fold_each(intake->held, add_to_journal, intake->journal);
    if (intake->was_choked)
        ppw_journal_notice(intake->journal, "disk_loss",
                           "While the disk was full, %" PRId64 " readings were folded into one "
                           "interval, and %" PRId64 " events and %" PRId64
                           " bytes of output were lost. Totals are exact.",
                           losses.readings, losses.events, losses.output_bytes);
    intake->was_choked = false;
    g_clear_pointer(&intake->held, ppw_fold_free);
}

static void take(struct ppw_intake *intake, const ppw_message *entry)
{
    bool is_output = entry->type == PPW_ENTRY_OUTPUT;

    if (ppw_journal_is_choked(intake->journal) || (!intake->is_reading && !is_output)) {
        hold(intake, entry);
        return;
    }
    if (intake->is_reading)
        release_held(intake);
    ppw_journal_add(intake->journal, entry);
}

static void on_counter(void *data, uint32_t id, const struct ppw_probe_counter *counter)
{
    struct ppw_intake *intake = data;
    const struct ppw_entry_counter entry = {
        .id = id,
        .name = counter->name,
        .unit = counter->unit,
        .backend = counter->source,
        .problem = counter->problem,
        .scope = counter->owner == PPW_PROBE_HOST      ? PPW_SCOPE_HOST
                 : counter->owner == PPW_PROBE_PROCESS ? PPW_SCOPE_PROCESS
                                                       : PPW_SCOPE_THREAD,
        .set = counter->set,
        .is_level = counter->kind == PPW_PROBE_LEVEL,
    };

    g_array_set_size(intake->counters, MAX(intake->counters->len, id + 1));

    struct counter *known = &g_array_index(intake->counters, struct counter, id);
    clear_counter(known);
    *known = (struct counter){ g_strdup(entry.name), g_strdup(entry.problem), entry.is_level, 0 };
    for (guint i = 0; i < intake->triggers->len; i++)
        if (watches_counter(trigger_at(intake, i)) &&
            g_ascii_strcasecmp(trigger_at(intake, i)->name, entry.name) == 0)
            known->triggers |= UINT64_C(1) << i;
    ppw_journal_add(intake->journal, &(ppw_message){ PPW_ENTRY_COUNTER, .counter = entry });
}

static void on_stream(void *data, uint32_t id, const struct ppw_probe_stream *stream)
{
    static const enum ppw_stream_kind kinds[] = {
        [PPW_PROBE_HOST] = PPW_STREAM_HOST,
        [PPW_PROBE_CPU] = PPW_STREAM_CPU,
        [PPW_PROBE_PROCESS] = PPW_STREAM_PROCESS,
        [PPW_PROBE_THREAD] = PPW_STREAM_THREAD,
    };
    struct ppw_intake *intake = data;
    const ppw_message entry = {
        PPW_ENTRY_STREAM,
        .stream = { .id = id,
                    .kind = kinds[stream->owner],
                    .pid = MAX(stream->pid, 0),
                    .number = MAX(stream->owner == PPW_PROBE_CPU ? stream->cpu : stream->tid, 0),
                    .name = stream->name,
                    .start_ns = (int64_t)stream->start_ns },
    };

    ppw_journal_add(intake->journal, &entry);
    g_hash_table_insert(intake->streams, GUINT_TO_POINTER(id), ppw_message_copy(&entry));
}

static void on_stream_end(void *data, uint32_t id, uint64_t time_ns)
{
    struct ppw_intake *intake = data;
    ppw_message *entry = g_hash_table_lookup(intake->streams, GUINT_TO_POINTER(id));

    if (!entry)
        return;
    entry->stream.end_ns = (int64_t)time_ns;
    ppw_journal_add(intake->journal, entry);
    g_hash_table_remove(intake->streams, GUINT_TO_POINTER(id));
}

static void on_reading(void *data, const struct ppw_probes_reading *reading)
{
    struct ppw_intake *intake = data;
    struct ppw_entry_value values[PPW_PROBE_MAX_COUNTERS];
    const ppw_message entry = {
        PPW_ENTRY_READING,
        .reading = { reading->stream, (int64_t)reading->start_ns, (int64_t)reading->end_ns,
                     reading->set, values, reading->count, false },
    };

    for (uint32_t i = 0; i < reading->count; i++) {
        const struct ppw_probes_value *value = &reading->values[i];
        const struct counter *counter =
            &g_array_index(intake->counters, struct counter, value->counter);

        values[i] =
            (struct ppw_entry_value){ value->counter, (int64_t)value->value, (int64_t)value->rise,
                                      (int64_t)value->enabled_ns, (int64_t)value->running_ns };
        for (uint64_t left = counter->triggers; left; left &= left - 1)
            ppw_trigger_observe(trigger_at(intake, __builtin_ctzll(left)), reading->stream,
                                counter->is_level ? values[i].value : values[i].rise);
    }
    if (intake->is_reading)
        take(intake, &entry);
    else
        g_ptr_array_add(intake->undecided, ppw_message_copy(&entry));
}

static void on_event(void *data, uint32_t stream, uint64_t time_ns, const char *name,
                     const char *fields)
{
    take(data,
         &(ppw_message){ PPW_ENTRY_EVENT, .event = { stream, (int64_t)time_ns, name, fields } });
}

static void on_notice(void *data, const char *id, const char *text)
{
    ppw_journal_notice(((struct ppw_intake *)data)->journal, id, "%s", text);
}

struct ppw_probes_sink ppw_intake_sink(struct ppw_intake *intake)
{
    return (struct ppw_probes_sink){ intake,     on_counter, on_stream, on_stream_end,
                                     on_reading, on_event,   on_notice };
}

void ppw_intake_output(struct ppw_intake *intake, const struct ppw_entry_output *output)
{
    take(intake, &(ppw_message){ PPW_ENTRY_OUTPUT, .output = *output });
}

static bool check_trigger(const struct ppw_intake *intake, guint index, GError **error)
{
    const char *text = trigger_at(intake, index)->text;
    g_autoptr(GString) names = g_string_new(NULL);

    for (guint id = 0; id < intake->counters->len; id++) {
        const struct counter *counter = &g_array_index(intake->counters, struct counter, id);

        if (counter->triggers >> index & 1)
            return !counter->problem ||
                   ppw_protocol_fail(error, PPW_PROTOCOL_ERROR_INVALID,
                                     "trigger '%s': its counter is unavailable: %s", text,
                                     counter->problem);
        g_string_append_printf(names, "%s%s", id ? ", " : "", counter->name);
    }
    return ppw_protocol_fail(error, PPW_PROTOCOL_ERROR_INVALID,
                             "trigger '%s': no chosen probe has that counter; they have %s", text,
                             names->len ? names->str : "none");
}

bool ppw_intake_check_triggers(const struct ppw_intake *intake, GError **error)
{
    for (guint i = 0; i < intake->triggers->len; i++)
        if (watches_counter(trigger_at(intake, i)) && !check_trigger(intake, i, error))
            return false;
    return true;
}

static void fire(struct ppw_intake *intake, const struct ppw_trigger *trigger)
{
    bool is_for_readings = trigger->what == PPW_SWITCH_READINGS;
    int cause = is_for_readings ? 0 : ppw_steer_tracing(intake->spools, trigger->turns_on);

    if (is_for_readings && intake->is_reading == trigger->turns_on)
        return;
    if (is_for_readings)
        intake->is_reading = trigger->turns_on;
    ppw_journal_notice(intake->journal, "trigger",
                       "Trigger %s fired at a value of %" PRId64 ": %s%s.", trigger->text,
                       trigger->highest,
                       cause             ? "tracing could not be switched: "
                       : is_for_readings ? "readings are "
                                         : "tracing is ",
                       cause               ? g_strerror(cause)
                       : trigger->turns_on ? "on"
                                           : "off");
}

void ppw_intake_end_round(struct ppw_intake *intake)
{
    for (guint i = 0; i < intake->triggers->len; i++) {
        struct ppw_trigger *trigger = trigger_at(intake, i);

        if (trigger->is_of_time)
            ppw_trigger_observe(trigger, 0, ppw_now_ns() - intake->start_ns);
        if (ppw_trigger_fires(trigger))
            fire(intake, trigger);
    }
    for (guint i = 0; i < intake->undecided->len; i++)
        take(intake, intake->undecided->pdata[i]);
    g_ptr_array_set_size(intake->undecided, 0);
}

void ppw_intake_close(struct ppw_intake *intake)
{
    if (!intake)
        return;
    for (guint i = 0; i < intake->undecided->len; i++)
        hold(intake, intake->undecided->pdata[i]);
    release_held(intake);
    g_ptr_array_unref(intake->undecided);
    g_hash_table_unref(intake->streams);
    g_array_unref(intake->counters);
    g_free(intake->spools);
    g_free(intake);
}
