/* Metrics as counters, whose values are whole numbers and not negative. */
#include "format/foreign/otf2/reading.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define SURVEYED_EVENTS 65536 /* of a thread; a location that has only metrics is read whole */
#define FRACTION_DIGITS 3
#define MOST_INTERVALS 1000

struct ppw_otf2_meter {
    uint32_t counter;
    bool is_level, is_step; /* the latter: each value is a change, not a running total */
    bool is_scaled;
    long double scale;
    /* Of the location that read it last: */
    uint32_t lane;
    long double sum;
    uint64_t latest;
};

static struct ppw_otf2_member *member_of(const ppw_otf2_archive *archive, ppw_otf2_record *record,
                                         OTF2_MetricScope *scope)
{
    const struct ppw_otf2_metric *metric =
        ppw_otf2_definition(archive, PPW_OTF2_METRICS, record->ref);

    *scope = metric ? metric->scope : OTF2_SCOPE_LOCATION;
    if (metric && metric->class != record->ref)
        metric = ppw_otf2_definition(archive, PPW_OTF2_METRICS, metric->class);
    return metric && record->peer < metric->count
               ? ppw_otf2_definition(archive, PPW_OTF2_MEMBERS, metric->members[record->peer])
               : NULL;
}

static long double value_of(ppw_otf2_record *record)
{
    OTF2_MetricValue value = { .unsigned_int = record->id };

    return record->op == OTF2_TYPE_DOUBLE  ? (long double)value.floating_point
           : record->op == OTF2_TYPE_INT64 ? (long double)value.signed_int
                                           : (long double)value.unsigned_int;
}

static bool is_absolute(const struct ppw_otf2_member *member)
{
    return (member->mode & OTF2_METRIC_VALUE_MASK) == OTF2_METRIC_VALUE_ABSOLUTE;
}

static bool is_step(const struct ppw_otf2_member *member)
{
    return (member->mode & OTF2_METRIC_VALUE_MASK) == OTF2_METRIC_VALUE_RELATIVE ||
           member->mode == OTF2_METRIC_ACCUMULATED_LAST ||
           member->mode == OTF2_METRIC_ACCUMULATED_NEXT;
}

static gboolean is_in_doubt(G_GNUC_UNUSED void *id, void *data, G_GNUC_UNUSED void *unused)
{
    const struct ppw_otf2_member *member = data;

    return member->value_type == OTF2_TYPE_DOUBLE ||
           (member->type != OTF2_METRIC_TYPE_PAPI && !is_absolute(member));
}

bool ppw_otf2_needs_metric_survey(const ppw_otf2_archive *archive)
{
    return !archive->is_own &&
           g_hash_table_find(archive->tables[PPW_OTF2_MEMBERS], is_in_doubt, NULL);
}

/* Plugins call readings of power and frequency accumulated too. A total does not fall. */
void ppw_otf2_survey_metrics(struct ppw_otf2_reading *run, const struct ppw_otf2_location *location)
{
    g_autoptr(ppw_otf2_stream) stream =
        ppw_otf2_stream_open(run->archive, location->id, PPW_OTF2_ALL_KINDS);
    g_autoptr(GHashTable) latest = ppw_otf2_table_new(g_free);
    uint64_t left = location->type == OTF2_LOCATION_TYPE_METRIC ? UINT64_MAX : SURVEYED_EVENTS;
    OTF2_MetricScope scope;

    for (ppw_otf2_record *record; left-- && (record = ppw_otf2_stream_step(stream));) {
        struct ppw_otf2_member *member =
            record->kind == PPW_OTF2_METRIC ? member_of(run->archive, record, &scope) : NULL;

        if (!member)
            continue;

        uint64_t key = ppw_otf2_pair(record->ref, record->peer);
        long double value = value_of(record), *before = ppw_otf2_find(latest, key);

        if (!before)
            before = ppw_otf2_keep(latest, key, g_new0(long double, 1));
        member->falls |= value < (is_step(member) ? 0 : *before);
        member->has_fractions |= value != floorl(value);
        *before = value;
    }
}

static gboolean is_asynchronous(G_GNUC_UNUSED void *id, void *metric, G_GNUC_UNUSED void *unused)
{
    return ((const struct ppw_otf2_metric *)metric)->is_asynchronous;
}

void ppw_otf2_choose_interval(struct ppw_otf2_reading *run)
{
    const ppw_otf2_archive *archive = run->archive;
    double length_ns = (double)archive->length_ticks * 1e9 / (double)archive->ticks_a_second;
    int64_t interval_ns = 1;

    if (archive->is_own ||
        !g_hash_table_find(archive->tables[PPW_OTF2_METRICS], is_asynchronous, NULL))
        return;
    while ((double)interval_ns * MOST_INTERVALS < MIN(length_ns, (double)PPW_BUILDER_MAX_NS))
        interval_ns *= 10;
    ppw_builder_set_interval(run->builder, archive->length_ticks ? interval_ns : 1000000000);
}

/* Times become nanoseconds. What is finer than its unit gets a finer one. */
static char *unit_of(const ppw_otf2_archive *archive, const struct ppw_otf2_member *member,
                     long double *scale)
{
    static const char *const seconds[] = { "s", "sec", "second", "seconds", NULL };
    const char *unit = ppw_otf2_string(archive, member->unit);
    int base = member->base == OTF2_BASE_BINARY ? 2 : 10;
    int exponent = (int)CLAMP(member->exponent, -64, 64);

    *scale = powl(base, exponent);
    unit = g_str_equal(unit, "#") ? "" : unit;
    if (!archive->is_own && g_strv_contains(seconds, unit)) {
        *scale *= 1e9L;
        return g_strdup("ns");
    }

    int digits = (int)ceill(
        log10l((member->has_fractions ? powl(10, FRACTION_DIGITS) : 1) / *scale) - 1e-9L);

    if (digits <= 0)
        return g_strdup(unit);
    *scale *= powl(10, digits);
    return g_strchomp(g_strdup_printf("1e-%d %s", digits, unit));
}

static struct ppw_otf2_meter *new_meter(struct ppw_otf2_reading *run,
                                        const struct ppw_otf2_member *member,
                                        OTF2_MetricScope scope)
{
    struct ppw_otf2_meter *meter = g_new0(struct ppw_otf2_meter, 1);
    g_autofree char *unit = unit_of(run->archive, member, &meter->scale);
    const char *name = ppw_otf2_string(run->archive, member->name);
    struct ppw_counter counter = {
        .name = *name ? name : "(unnamed)",
        .unit = unit,
        .backend = member->type == OTF2_METRIC_TYPE_PAPI ? "PAPI" : "OTF2",
        .scope = scope == OTF2_SCOPE_SYSTEM_TREE_NODE    ? PPW_SCOPE_HOST
                 : scope != OTF2_SCOPE_LOCATION          ? PPW_SCOPE_PROCESS
                 : member->type == OTF2_METRIC_TYPE_USER ? PPW_SCOPE_PROGRAM
                                                         : PPW_SCOPE_THREAD,
        .is_level = is_absolute(member) || member->falls,
    };
    unsigned own_scope;

    if (run->archive->is_own &&
        /* NOLINTNEXTLINE(cert-err34-c): the range is checked. */
        sscanf(ppw_otf2_string(run->archive, member->description), PPW_OTF2_METRIC_FORMAT,
               &own_scope) == 1 &&
        own_scope < PPW_SCOPE_COUNT)
        counter.scope = own_scope;
    meter->counter = ppw_builder_add_counter(run->builder, &counter);
    meter->is_level = counter.is_level;
    meter->is_step = is_step(member);
    meter->is_scaled = meter->scale != 1;
    return meter;
}

/* Processes may each define a member of their own for the same thing. */
static struct ppw_otf2_meter *meter_of(struct ppw_otf2_reading *run, struct ppw_otf2_member *member,
                                       OTF2_MetricScope scope)
{
    if (G_LIKELY(member->meter))
        return member->meter;

    g_autofree char *key = g_strdup_printf(
        "%d %d %d %d %" PRId64 " %u %s", member->mode, member->falls, member->has_fractions,
        member->base, member->exponent, member->unit, ppw_otf2_string(run->archive, member->name));

    if (!(member->meter = g_hash_table_lookup(run->meters, key))) {
        member->meter = new_meter(run, member, scope);
        g_hash_table_insert(run->meters, g_steal_pointer(&key), member->meter);
    }
    return member->meter;
}

static struct ppw_otf2_meter *find_meter(struct ppw_otf2_reading *run, ppw_otf2_record *record)
{
    uint64_t key = ppw_otf2_pair(record->ref, record->peer);
    typeof(*run->recent_meters) *recent =
        &run->recent_meters[(record->ref * 17 + record->peer) % PPW_OTF2_RECENT];

    if (G_UNLIKELY(!recent->meter || recent->key != key)) {
        OTF2_MetricScope scope;
        struct ppw_otf2_member *member = member_of(run->archive, record, &scope);

        *recent = (typeof(*recent)){ key, member ? meter_of(run, member, scope) : NULL };
    }
    return recent->meter;
}

void ppw_otf2_take_metric(struct ppw_otf2_lane *lane, ppw_otf2_record *record)
{
    struct ppw_otf2_meter *meter = find_meter(lane->run, record);

    if (!meter) {
        ppw_otf2_skip(lane->run, "values of undefined metrics");
        return;
    }

    uint64_t args[PPW_EVENT_MAX_ARGS], value = record->id;
    size_t count = PPW_READING_VALUE + 1;

    if (meter->lane != lane->id) {
        meter->lane = lane->id;
        meter->sum = 0;
        meter->latest = 0;
    }
    if (record->op != OTF2_TYPE_UINT64 || meter->is_step || meter->is_scaled) {
        long double exact = value_of(record);

        if (meter->is_step && isfinite(exact))
            exact = meter->sum += exact;
        exact *= meter->scale;
        value =
            exact >= 0 && exact < (long double)INT64_MAX ? (uint64_t)llroundl(exact) : UINT64_MAX;
    }
    if (value > INT64_MAX) {
        ppw_otf2_skip(lane->run, "metric values below zero or out of range");
        return;
    }
    if (!meter->is_level && value < meter->latest)
        ppw_otf2_skip(lane->run, "falls of running totals");
    args[PPW_READING_COUNTER] = meter->counter;
    args[PPW_READING_VALUE] = value;
    if (record->variant || record->context) {
        args[PPW_READING_ENABLED_NS] = args[PPW_READING_RUNNING_NS] = 0;
        args[PPW_READING_RISE] = meter->is_level ? 0 : value - MIN(meter->latest, value);
        args[PPW_READING_FRAMES_OUT] = record->variant;
        count = PPW_READING_SITES +
                ppw_otf2_context_sites(lane->run, record->context - 1, NULL,
                                       MIN(record->key, PPW_EVENT_MAX_ARGS - PPW_READING_SITES),
                                       args + PPW_READING_SITES, NULL);
    }
    meter->latest = value;
    ppw_otf2_emit(lane, PPW_EVENT_COUNTER, args, count, NULL);
}

void ppw_otf2_take_counter_sample(struct ppw_otf2_lane *lane, ppw_otf2_record *record)
{
    const struct ppw_otf2_meter *meter =
        find_meter(lane->run, &(ppw_otf2_record){ .ref = record->id >> 32 });

    if (!meter) {
        ppw_otf2_skip(lane->run, "values of undefined metrics");
        return;
    }

    uint64_t args[PPW_EVENT_MAX_ARGS] = { meter->counter, record->key, record->variant >> 16,
                                          record->variant & UINT16_MAX };
    size_t most = MIN((uint32_t)record->id, PPW_EVENT_MAX_ARGS - PPW_COUNTER_SAMPLE_SITES);
    size_t sites = ppw_otf2_context_sites(lane->run, record->context - 1, NULL, most,
                                          args + PPW_COUNTER_SAMPLE_SITES, NULL);

    ppw_otf2_emit(lane, PPW_EVENT_COUNTER_SAMPLE, args, PPW_COUNTER_SAMPLE_SITES + sites, NULL);
}
