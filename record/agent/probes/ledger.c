#include "record/agent/probes/ledger.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define WATCH_TAG (PPW_MAX_COUNTERS * PPW_MAX_COUNTER_PARTS)
#define WATCH_RING_BYTES 65536
#define ENTRY_RING_BYTES 32768
/* Each is a descriptor, and each new thread inherits those of one thread. */
#define MAX_EVENTS 8192
/* A hardware event in the ledger takes a second register. */
#define MAX_HARDWARE_EVENTS 2

static bool is_hardware(const struct ppw_counter_spec *spec)
{
    return spec->source == PPW_SOURCE_PERF && spec->parts->pmu != PERF_TYPE_SOFTWARE;
}

static bool has_spare_registers(const struct ppw_census *census)
{
    unsigned events[PPW_MAX_COUNTERS + 1] = { 0 }, most = 0;

    for (uint32_t i = 0; i < census->plan.count; i++) {
        const struct ppw_counter_spec *spec = &census->plan.counters[i];

        if (is_hardware(spec))
            events[spec->set] += spec->parts[spec->part_count - 1].term + 1;
        if (spec->set)
            most = MAX(most, events[spec->set]);
    }
    return events[0] + most <= MAX_HARDWARE_EVENTS;
}

void ppw_ledger_open(struct ppw_ledger *ledger, struct ppw_census *census, unsigned threads)
{
    bool takes_hardware = has_spare_registers(census), uses_perf = false;
    unsigned parts = 1;

    *ledger = (struct ppw_ledger){ .census = census,
                                   .set = census->set,
                                   .is_running = census->awaits_exec };
    ppw_rings_open(&ledger->rings, census->host);
    for (uint32_t i = 0; i < census->plan.count; i++) {
        const struct ppw_counter_spec *spec = &census->plan.counters[i];

        uses_perf |= spec->source == PPW_SOURCE_PERF;
        if (spec->source != PPW_SOURCE_PERF || (is_hardware(spec) && !takes_hardware))
            continue;
        ledger->kept |= (ppw_counter_mask)1 << i;
        parts += spec->part_count;
    }
    ledger->has_watch = uses_perf && threads * ledger->rings.cpus->len <= MAX_EVENTS;
    if (!ledger->has_watch || threads * ledger->rings.cpus->len * parts > MAX_EVENTS)
        ledger->kept = 0;
}

static int add_watch(struct ppw_ledger *ledger, int32_t tid)
{
    const struct perf_event_attr watch = { .type = PERF_TYPE_SOFTWARE,
                                           .config = PERF_COUNT_SW_DUMMY,
                                           .exclude_kernel = true,
                                           .exclude_hv = true,
                                           .task = true,
                                           .comm = true,
                                           .comm_exec = true,
                                           .watermark = true,
                                           .wakeup_watermark = 1 };

    return ppw_rings_add(&ledger->rings, &watch, tid, WATCH_TAG, WATCH_RING_BYTES);
}

/* Each part has rings of its own, since the kernel writes the entries from whichever CPU a thread
 * ends on, and keeps only those of one event apart. */
static int add_part(struct ppw_ledger *ledger, int32_t tid, uint32_t counter, uint32_t index)
{
    const struct ppw_counter_spec *spec = &ledger->census->plan.counters[counter];
    bool has_turn = !spec->set || spec->set == ledger->set;
    struct perf_event_attr event = { .inherit_stat = true,
                                     .read_format = PERF_FORMAT_TOTAL_TIME_RUNNING,
                                     .disabled = true,
                                     .enable_on_exec = ledger->census->awaits_exec && has_turn };

    ppw_part_attributes(spec, &spec->parts[index], &event);
    return ppw_rings_add(&ledger->rings, &event, tid, counter * PPW_MAX_COUNTER_PARTS + index,
                         ENTRY_RING_BYTES);
}

void ppw_ledger_add(struct ppw_ledger *ledger, int32_t tid)
{
    const struct ppw_counter_plan *plan = &ledger->census->plan;
    int error = ledger->has_watch ? add_watch(ledger, tid) : 0;
    unsigned before = ledger->rings.events->len;

    ledger->has_watch &= !error || error == ESRCH;
    for (uint32_t i = 0; i < plan->count; i++)
        for (uint32_t part = 0; ledger->kept >> i & 1 && part < plan->counters[i].part_count;
             part++)
            error = error ? error : add_part(ledger, tid, i, part);
    if (!error)
        ledger->entries = ledger->rings.events->len - before;
    else if (error != ESRCH)
        ledger->kept = 0;
}

void ppw_ledger_close(struct ppw_ledger *ledger)
{
    ppw_rings_close(&ledger->rings);
}

static void switch_events(const struct ppw_ledger *ledger, bool to_on)
{
    const struct ppw_census *census = ledger->census;

    for (unsigned i = 0; ledger->kept && i < ledger->rings.events->len; i++) {
        struct ppw_ring_event event = g_array_index(ledger->rings.events, struct ppw_ring_event, i);

        if (event.tag == WATCH_TAG)
            continue;

        uint32_t set = census->plan.counters[event.tag / PPW_MAX_COUNTER_PARTS].set;
        bool is_on = census->is_running && (!set || set == census->set);

        if (is_on == to_on && is_on != (ledger->is_running && (!set || set == ledger->set)))
            ioctl(event.descriptor, is_on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
    }
}

void ppw_ledger_follow(struct ppw_ledger *ledger)
{
    const struct ppw_census *census = ledger->census;

    if (ledger->is_running == census->is_running && ledger->set == census->set)
        return;
    switch_events(ledger, false);
    switch_events(ledger, true);
    ledger->is_running = census->is_running;
    ledger->set = census->set;
}

static void credit(const struct ppw_ledger *ledger, unsigned tag, uint64_t value,
                   uint64_t running_ns, struct ppw_account *account)
{
    unsigned counter = tag / PPW_MAX_COUNTER_PARTS;
    const struct ppw_counter_part *part =
        &ledger->census->plan.counters[counter].parts[tag % PPW_MAX_COUNTER_PARTS];

    account->entries++;
    account->values[counter] += (int64_t)value * part->weight;
    account->running_ns[counter] += part->term ? 0 : running_ns;
}

void ppw_ledger_enter(const struct ppw_ledger *ledger, const struct ppw_record *record,
                      struct ppw_account *account)
{
    const struct ppw_ledger_entry *entry = record->body;

    if (record->tag != WATCH_TAG)
        credit(ledger, record->tag, entry->value, entry->running_ns, account);
}

void ppw_ledger_total(const struct ppw_ledger *ledger, struct ppw_account *account)
{
    uint64_t numbers[2];

    for (unsigned i = 0; i < ledger->rings.events->len; i++) {
        struct ppw_ring_event event = g_array_index(ledger->rings.events, struct ppw_ring_event, i);

        if (event.tag != WATCH_TAG && read(event.descriptor, numbers, sizeof numbers) > 0)
            credit(ledger, event.tag, numbers[0], numbers[1], account);
    }
}

/* The time for which any of the sets had its turn. */
static uint64_t rotation_ns(const struct ppw_ledger *ledger, const struct ppw_account *account)
{
    const struct ppw_counter_plan *plan = &ledger->census->plan;
    uint64_t turns_ns[PPW_MAX_COUNTERS + 1] = { 0 }, all_ns = 0;

    for (uint32_t i = 0; i < plan->count; i++)
        turns_ns[plan->counters[i].set] =
            MAX(turns_ns[plan->counters[i].set], account->running_ns[i]);
    for (uint32_t set = 1; set <= ledger->census->set_count; set++)
        all_ns += turns_ns[set];
    return all_ns;
}

void ppw_ledger_complete(const struct ppw_ledger *ledger, const struct ppw_account *account,
                         struct ppw_counted *counted)
{
    uint64_t turns_ns = rotation_ns(ledger, account);

    for (uint32_t i = 0; i < ledger->census->plan.count; i++) {
        struct ppw_probe_value *value = &counted->values[i];
        bool takes_turns = ledger->census->plan.counters[i].set;

        if (!(ledger->kept >> i & 1) || account->values[i] < (int64_t)value->value ||
            (takes_turns && !account->running_ns[i]))
            continue;

        uint64_t missed_ns =
            account->running_ns[i] - MIN(account->running_ns[i], value->running_ns);

        counted->known |= (ppw_counter_mask)1 << i;
        value->value = (uint64_t)account->values[i];
        value->running_ns += missed_ns;
        value->enabled_ns = MAX(value->enabled_ns + missed_ns, takes_turns ? turns_ns : 0);
    }
}
