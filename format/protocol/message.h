/* The messages between ppw-agent and its clients, as docs/protocol.md describes them.
 *
 * In a decoded message no text and no list of texts is NULL, and every enum is in its range. In one
 * to be encoded, NULL stands for empty. Lists of texts end in NULL. Texts are bytes, which need not
 * be UTF-8. Every number here is part of the protocol. */
#pragma once

#include "format/protocol/journal.h"

/* Each request gets one reply with its id: the one named here, or PPW_MESSAGE_ERROR. */
enum ppw_message_type {
    PPW_MESSAGE_DESCRIBE = 1,   /* -> MACHINE */
    PPW_MESSAGE_LIST_COUNTERS,  /* request: domain -> COUNTERS */
    PPW_MESSAGE_LIST_PROCESSES, /* -> PROCESSES */
    PPW_MESSAGE_LIST,           /* -> RECORDINGS */
    PPW_MESSAGE_START,          /* plan -> RECORDINGS, of one. The client follows it from 0 */
    PPW_MESSAGE_FOLLOW,         /* request: recording, offset -> OK, then DATA */
    PPW_MESSAGE_UNFOLLOW,       /* request: recording -> OK */
    PPW_MESSAGE_PAUSE,          /* request: recording, outlasts_client -> OK */
    PPW_MESSAGE_RESUME,         /* request: recording -> OK */
    PPW_MESSAGE_STOP,           /* request: recording -> OK. Ends a program that it started */
    PPW_MESSAGE_RETUNE,         /* retune -> OK */
    PPW_MESSAGE_SNAPSHOT,       /* request: recording -> FILE */
    PPW_MESSAGE_FETCH,          /* request: recording, offset, is_snapshot -> FILE */
    PPW_MESSAGE_FORGET,         /* request: recording -> OK. Deletes one that has ended */

    PPW_MESSAGE_OK = 32,
    PPW_MESSAGE_ERROR, /* with id 0, the agent is about to close the connection */
    PPW_MESSAGE_MACHINE,
    PPW_MESSAGE_COUNTERS,
    PPW_MESSAGE_PROCESSES,
    PPW_MESSAGE_RECORDINGS,
    PPW_MESSAGE_FILE,
    PPW_MESSAGE_DATA, /* has id 0 */

    PPW_ENTRY_BEGIN = 64,
    PPW_ENTRY_STREAM,
    PPW_ENTRY_COUNTER,
    PPW_ENTRY_READING,
    PPW_ENTRY_EVENT,
    PPW_ENTRY_STATE,
    PPW_ENTRY_NOTICE,
    PPW_ENTRY_RATE,
    PPW_ENTRY_OUTPUT,
    PPW_ENTRY_USAGE,
};

enum ppw_storage {
    PPW_STORAGE_DISK,
    PPW_STORAGE_RING,       /* the latest `buffer_bytes`, in memory */
    PPW_STORAGE_CONNECTION, /* nothing stays on the target that its followers have been sent */
    PPW_STORAGE_COUNT
};

/* What to record. Zero or empty picks the default. */
struct ppw_agent_plan {
    enum ppw_watched target;
    const char *const *command;
    uint32_t pid;
    const char *folder;
    const char *const *environment; /* NAME=VALUE, added to the connection's own */
    const char *cpus;               /* binds the program: "0,2-3" or "0x5" */
    int64_t interval_ns;            /* 1 s */
    const char *const *probes;      /* requests, as format/request/request.h has them */
    const char *const *triggers;    /* each "ACTION:CONDITION", as docs/agent.md has them */
    enum ppw_storage storage;
    int64_t buffer_bytes;
    int64_t budget_cpu_ppm; /* millionths of a core */
    int64_t budget_memory_bytes;
    int64_t duration_ns;                 /* stop after this long */
    const char *const *recorder_options; /* ppwrun's, such as --trace; they imply `functions` */
    /* Only kept with the run: each "NAME=FORMULA", and each "set1.pmc0=NAME" or "virt0=NAME". */
    const char *const *metrics, *const *counter_numbers;
};

struct ppw_agent_request {
    uint32_t recording;
    int64_t offset;
    bool is_snapshot;     /* fetch this connection's latest snapshot, and not the final file */
    bool outlasts_client; /* or else a pause ends when its client leaves */
    const char *domain;   /* "user", which is the default, "kernel" or "all" */
};

/* Zero or empty leaves a thing as it is. */
struct ppw_retune {
    uint32_t recording;
    int64_t interval_ns;
    const char *const *probes; /* each retunes or adds its probe; "period=off" ends it */
    int64_t budget_cpu_ppm, budget_memory_bytes;
};

/* The codes of PPW_PROTOCOL_ERROR too. */
enum ppw_protocol_error {
    PPW_PROTOCOL_ERROR_FAILED,
    PPW_PROTOCOL_ERROR_GARBAGE,
    PPW_PROTOCOL_ERROR_VERSION,
    PPW_PROTOCOL_ERROR_UNKNOWN, /* request */
    PPW_PROTOCOL_ERROR_INVALID, /* a bad plan, probe or offset */
    PPW_PROTOCOL_ERROR_NO_RECORDING,
    PPW_PROTOCOL_ERROR_STATE,      /* not while the recording is as it is */
    PPW_PROTOCOL_ERROR_NO_PROGRAM, /* no such command or process */
    PPW_PROTOCOL_ERROR_DENIED,
    PPW_PROTOCOL_ERROR_DISK,
    PPW_PROTOCOL_ERROR_COUNT
};

struct ppw_refusal {
    enum ppw_protocol_error code;
    const char *text;
};

struct ppw_probe_offer {
    const char *name, *description, *needs;
    const char *options, *answers; /* with commas between */
    const char *problem;           /* why it cannot be used here, or empty */
    const char *library;           /* empty if it is built in */
};

struct ppw_machine_facts {
    const char *agent_version;
    uint32_t agent_pid;
    const char *host, *architecture, *cpu, *kernel;
    uint32_t cpus;
    int64_t memory_bytes;
    const struct ppw_probe_offer *probes;
    uint32_t probe_count;
    int64_t agent_cpu_ns, agent_memory_bytes;
    uint32_t hardware_counters; /* registers a CPU; 0 for none, or not known */
};

/* A sub-event is named "EVENT:SUB". */
struct ppw_counter_offer {
    const char *name, *description, *backend;
    const char *problem; /* why it cannot be counted here, or empty */
    bool is_virtual;
};

struct ppw_counter_offers {
    const struct ppw_counter_offer *items;
    uint32_t count;
};

struct ppw_process_offer {
    uint32_t pid;
    const char *const *command;
};

struct ppw_process_offers {
    const struct ppw_process_offer *items;
    uint32_t count;
};

struct ppw_recording_info {
    uint32_t id;
    struct ppw_entry_begin begin;
    struct ppw_entry_state state;
    enum ppw_storage storage;
    int64_t journal_bytes;
    uint32_t followers;
};

struct ppw_recording_infos {
    const struct ppw_recording_info *items;
    uint32_t count;
};

#define PPW_FILE_PIECE_BYTES (256u << 10)

/* A piece of a .ppw file. The reply to PPW_MESSAGE_SNAPSHOT is the first. */
struct ppw_file_piece {
    int64_t file_bytes, offset;
    struct ppw_span_of_bytes data;
};

struct ppw_journal_data {
    uint32_t recording;
    int64_t next_offset; /* where to follow from after a dropped connection */
    /* The entries asked for are no longer kept. These restate the recording from its beginning,
     * with their readings folded: drop what you hold of it, and go on from here. */
    bool restarts;
    struct ppw_span_of_bytes entries; /* whole ones: see ppw_message_decode() */
};

struct ppw_message {
    enum ppw_message_type type; /* may be one of a later release, which has no body */
    uint32_t id;
    union {
        struct ppw_agent_plan plan;
        struct ppw_agent_request request;
        struct ppw_retune retune;

        struct ppw_refusal error;
        struct ppw_machine_facts machine;
        struct ppw_counter_offers counters;
        struct ppw_process_offers processes;
        struct ppw_recording_infos recordings;
        struct ppw_file_piece file;
        struct ppw_journal_data data;

        struct ppw_entry_begin begin;
        struct ppw_entry_stream stream;
        struct ppw_entry_counter counter;
        struct ppw_entry_reading reading;
        struct ppw_entry_event event;
        struct ppw_entry_state state;
        struct ppw_entry_notice notice;
        struct ppw_entry_rate rate;
        struct ppw_entry_output output;
        struct ppw_entry_usage usage;
    };
};
