/* What passes between the agent and probe-runner, the process that holds a third party's probe.
 *
 *     probe-runner LIBRARY PID IS_BEFORE_EXEC IS_SYSTEM_WIDE [OPTION=VALUE]...
 *
 * Each message is a packet, cut after what it uses. The runner begins with PPW_RELAY_PROBE. It
 * answers each call with what the probe reports and then PPW_RELAY_DONE, or with PPW_RELAY_FAILED.
 */
#pragma once

#include "record/agent/probes/include/ppw_probe.h"

#define PPW_RELAY_RUNNER PPW_PKGLIBDIR "/probe-runner"
#define PPW_RELAY_DESCRIPTOR 3

#define PPW_RELAY_NAME (PPW_PROBE_MAX_NAME + 1)
#define PPW_RELAY_TEXT (PPW_PROBE_MAX_TEXT + 1)
#define PPW_RELAY_MAX_STREAMS 4096

enum ppw_relay_step {
    PPW_RELAY_CHECK,
    PPW_RELAY_OPEN,
    PPW_RELAY_READ,
    PPW_RELAY_CLOSE,
};

struct ppw_relay_call {
    enum ppw_relay_step step;
    enum ppw_probe_moment moment;
    uint32_t slowdown;
    uint64_t now_ns;
};

enum ppw_relay_kind {
    PPW_RELAY_PROBE,
    PPW_RELAY_DONE,
    PPW_RELAY_FAILED,
    PPW_RELAY_NOTICE,
    PPW_RELAY_COUNTER,
    PPW_RELAY_STREAM,
    PPW_RELAY_RENAME,
    PPW_RELAY_STREAM_END,
    PPW_RELAY_READING,
    PPW_RELAY_EVENT,
};

struct ppw_relay_message {
    enum ppw_relay_kind kind;
    int32_t stream; /* by the runner's numbers */
    uint32_t count, set;
    uint64_t time_ns;
    char name[PPW_RELAY_NAME];
    union {
        char text[PPW_RELAY_TEXT];
        struct {
            int32_t rank;
            char description[PPW_RELAY_TEXT], needs[PPW_RELAY_TEXT];
            char options[PPW_RELAY_TEXT], answers[PPW_RELAY_TEXT];
        } probe;
        struct {
            enum ppw_probe_kind kind;
            enum ppw_probe_owner owner;
            char unit[PPW_RELAY_NAME], source[PPW_RELAY_NAME], problem[PPW_RELAY_TEXT];
        } counter;
        struct {
            enum ppw_probe_owner owner;
            int32_t cpu, pid, tid;
        } identity;
        struct ppw_probe_value values[PPW_PROBE_MAX_COUNTERS];
        struct ppw_relay_field {
            enum ppw_probe_field_type type;
            uint64_t number;
            char name[PPW_RELAY_NAME], text[PPW_RELAY_TEXT];
        } fields[PPW_PROBE_MAX_FIELDS];
    };
};
