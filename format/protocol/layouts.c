/* The fields of every message. A new one goes at the end of its list, since its place is its tag.
 */
#include "format/protocol/layouts.h"

#include <glib.h>

#define FIELD(kind, member, ...)                                             \
    {                                                                        \
#member, PPW_WIRE_##kind, offsetof(struct THIS, member), __VA_ARGS__ \
    }
#define PLAIN(kind, member) FIELD(kind, member, 0, 0, NULL)
#define BELOW(member, limit) FIELD(U32, member, 0, limit, NULL)
#define RECORD(member, layout) FIELD(RECORD, member, 0, 0, &(layout))
#define RECORDS(member, count, layout) \
    FIELD(RECORDS, member, offsetof(struct THIS, count), 0, &(layout))
#define LAYOUT(name, ...)                                                                    \
    static const struct ppw_wire_field name##_fields[] = { __VA_ARGS__ };                    \
    G_STATIC_ASSERT(G_N_ELEMENTS(name##_fields) <= PPW_WIRE_MAX_FIELDS);                     \
    static const struct ppw_wire_layout name = { name##_fields, G_N_ELEMENTS(name##_fields), \
                                                 sizeof(struct THIS) }

#define THIS ppw_entry_begin
LAYOUT(entry_begin, BELOW(target, PPW_WATCHED_COUNT), PLAIN(TEXTS, command), PLAIN(U32, pid),
       PLAIN(TEXT, host), PLAIN(TEXT, architecture), PLAIN(TEXT, cpu), PLAIN(TEXT, kernel),
       PLAIN(I64, realtime_ns), PLAIN(I64, monotonic_ns), PLAIN(I64, interval_ns),
       PLAIN(BOOL, has_recorder), PLAIN(TEXTS, metrics), PLAIN(TEXTS, counter_numbers));
#undef THIS

#define THIS ppw_entry_stream
LAYOUT(entry_stream, BELOW(id, PPW_JOURNAL_MAX_STREAMS), BELOW(kind, PPW_STREAM_KIND_COUNT),
       PLAIN(U32, pid), PLAIN(U32, number), PLAIN(TEXT, name), PLAIN(I64, start_ns),
       PLAIN(I64, end_ns));
#undef THIS

#define THIS ppw_entry_counter
LAYOUT(entry_counter, BELOW(id, PPW_JOURNAL_MAX_COUNTERS), PLAIN(TEXT, name), PLAIN(TEXT, unit),
       PLAIN(TEXT, backend), PLAIN(TEXT, problem), BELOW(scope, PPW_SCOPE_COUNT), PLAIN(U32, set),
       PLAIN(BOOL, is_level));
#undef THIS

#define THIS ppw_entry_value
LAYOUT(entry_value, BELOW(counter, PPW_JOURNAL_MAX_COUNTERS), PLAIN(I64, value), PLAIN(I64, rise),
       PLAIN(I64, enabled_ns), PLAIN(I64, running_ns));
#undef THIS

#define THIS ppw_entry_reading
LAYOUT(entry_reading, BELOW(stream, PPW_JOURNAL_MAX_STREAMS), PLAIN(I64, start_ns),
       PLAIN(I64, end_ns), PLAIN(U32, set), RECORDS(values, value_count, entry_value),
       PLAIN(BOOL, is_folded));
#undef THIS

#define THIS ppw_entry_event
LAYOUT(entry_event, BELOW(stream, PPW_JOURNAL_MAX_STREAMS), PLAIN(I64, time_ns), PLAIN(TEXT, name),
       PLAIN(TEXT, fields));
#undef THIS

#define THIS ppw_entry_state
LAYOUT(entry_state, PLAIN(I64, time_ns), BELOW(state, PPW_RECORDING_STATE_COUNT),
       BELOW(ending, PPW_ENDING_COUNT), PLAIN(U32, code), PLAIN(TEXT, text),
       PLAIN(I64, file_bytes));
#undef THIS

#define THIS ppw_entry_notice
LAYOUT(entry_notice, PLAIN(I64, time_ns), PLAIN(TEXT, id), PLAIN(TEXT, text));
#undef THIS

#define THIS ppw_entry_rate
LAYOUT(entry_rate, PLAIN(I64, time_ns), PLAIN(I64, interval_ns), PLAIN(U32, slowdown));
#undef THIS

#define THIS ppw_entry_output
LAYOUT(entry_output, PLAIN(I64, time_ns), PLAIN(U32, descriptor), PLAIN(BYTES, data));
#undef THIS

#define THIS ppw_entry_usage
LAYOUT(entry_usage, PLAIN(I64, time_ns), PLAIN(I64, cpu_ns), PLAIN(I64, cpu_ppm),
       PLAIN(I64, memory_bytes));
#undef THIS

#define THIS ppw_agent_plan
LAYOUT(plan, BELOW(target, PPW_WATCHED_COUNT), PLAIN(TEXTS, command), PLAIN(U32, pid),
       PLAIN(TEXT, folder), PLAIN(TEXTS, environment), PLAIN(TEXT, cpus), PLAIN(I64, interval_ns),
       PLAIN(TEXTS, probes), PLAIN(TEXTS, triggers), BELOW(storage, PPW_STORAGE_COUNT),
       PLAIN(I64, buffer_bytes), PLAIN(I64, budget_cpu_ppm), PLAIN(I64, budget_memory_bytes),
       PLAIN(I64, duration_ns), PLAIN(TEXTS, recorder_options), PLAIN(TEXTS, metrics),
       PLAIN(TEXTS, counter_numbers));
#undef THIS

#define THIS ppw_agent_request
LAYOUT(request, PLAIN(U32, recording), PLAIN(I64, offset), PLAIN(BOOL, is_snapshot),
       PLAIN(BOOL, outlasts_client), PLAIN(TEXT, domain));
#undef THIS

#define THIS ppw_retune
LAYOUT(retune, PLAIN(U32, recording), PLAIN(I64, interval_ns), PLAIN(TEXTS, probes),
       PLAIN(I64, budget_cpu_ppm), PLAIN(I64, budget_memory_bytes));
#undef THIS

#define THIS ppw_refusal
LAYOUT(refusal, BELOW(code, PPW_PROTOCOL_ERROR_COUNT), PLAIN(TEXT, text));
#undef THIS

#define THIS ppw_probe_offer
LAYOUT(probe_offer, PLAIN(TEXT, name), PLAIN(TEXT, description), PLAIN(TEXT, needs),
       PLAIN(TEXT, options), PLAIN(TEXT, answers), PLAIN(TEXT, problem), PLAIN(TEXT, library));
#undef THIS

#define THIS ppw_machine_facts
LAYOUT(machine, PLAIN(TEXT, agent_version), PLAIN(U32, agent_pid), PLAIN(TEXT, host),
       PLAIN(TEXT, architecture), PLAIN(TEXT, cpu), PLAIN(TEXT, kernel), PLAIN(U32, cpus),
       PLAIN(I64, memory_bytes), RECORDS(probes, probe_count, probe_offer),
       PLAIN(I64, agent_cpu_ns), PLAIN(I64, agent_memory_bytes), PLAIN(U32, hardware_counters));
#undef THIS

#define THIS ppw_counter_offer
LAYOUT(counter_offer, PLAIN(TEXT, name), PLAIN(TEXT, description), PLAIN(TEXT, backend),
       PLAIN(TEXT, problem), PLAIN(BOOL, is_virtual));
#undef THIS

#define THIS ppw_counter_offers
LAYOUT(counter_offers, RECORDS(items, count, counter_offer));
#undef THIS

#define THIS ppw_process_offer
LAYOUT(process_offer, PLAIN(U32, pid), PLAIN(TEXTS, command));
#undef THIS

#define THIS ppw_process_offers
LAYOUT(process_offers, RECORDS(items, count, process_offer));
#undef THIS

#define THIS ppw_recording_info
LAYOUT(recording_info, PLAIN(U32, id), RECORD(begin, entry_begin), RECORD(state, entry_state),
       BELOW(storage, PPW_STORAGE_COUNT), PLAIN(I64, journal_bytes), PLAIN(U32, followers));
#undef THIS

#define THIS ppw_recording_infos
LAYOUT(recording_infos, RECORDS(items, count, recording_info));
#undef THIS

#define THIS ppw_file_piece
LAYOUT(file_piece, PLAIN(I64, file_bytes), PLAIN(I64, offset), PLAIN(BYTES, data));
#undef THIS

#define THIS ppw_journal_data
LAYOUT(journal_data, PLAIN(U32, recording), PLAIN(I64, next_offset), PLAIN(BOOL, restarts),
       PLAIN(BYTES, entries));
#undef THIS

const struct ppw_wire_layout *ppw_wire_layout_of(enum ppw_message_type type)
{
    static const struct ppw_wire_layout empty;
    static const struct ppw_wire_layout *const layouts[] = {
        [PPW_MESSAGE_LIST_COUNTERS] = &request,
        [PPW_MESSAGE_FOLLOW] = &request,
        [PPW_MESSAGE_UNFOLLOW] = &request,
        [PPW_MESSAGE_PAUSE] = &request,
        [PPW_MESSAGE_RESUME] = &request,
        [PPW_MESSAGE_STOP] = &request,
        [PPW_MESSAGE_SNAPSHOT] = &request,
        [PPW_MESSAGE_FETCH] = &request,
        [PPW_MESSAGE_FORGET] = &request,
        [PPW_MESSAGE_START] = &plan,
        [PPW_MESSAGE_RETUNE] = &retune,
        [PPW_MESSAGE_ERROR] = &refusal,
        [PPW_MESSAGE_MACHINE] = &machine,
        [PPW_MESSAGE_COUNTERS] = &counter_offers,
        [PPW_MESSAGE_PROCESSES] = &process_offers,
        [PPW_MESSAGE_RECORDINGS] = &recording_infos,
        [PPW_MESSAGE_FILE] = &file_piece,
        [PPW_MESSAGE_DATA] = &journal_data,
        [PPW_ENTRY_BEGIN] = &entry_begin,
        [PPW_ENTRY_STREAM] = &entry_stream,
        [PPW_ENTRY_COUNTER] = &entry_counter,
        [PPW_ENTRY_READING] = &entry_reading,
        [PPW_ENTRY_EVENT] = &entry_event,
        [PPW_ENTRY_STATE] = &entry_state,
        [PPW_ENTRY_NOTICE] = &entry_notice,
        [PPW_ENTRY_RATE] = &entry_rate,
        [PPW_ENTRY_OUTPUT] = &entry_output,
        [PPW_ENTRY_USAGE] = &entry_usage,
    };

    return type < G_N_ELEMENTS(layouts) && layouts[type] ? layouts[type] : &empty;
}
