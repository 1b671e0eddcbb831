/* What ppw-read-ctf hands to the importer: blocks, each a uint32_t size and then whole records, in
 * order of time. A record's text follows it, with a NUL, padded to the record's alignment. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define PPW_CTF_BLOCK_BYTES (256 << 10)
#define PPW_CTF_MAX_TEXT 4096
#define PPW_CTF_UNKNOWN (-1)

enum ppw_ctf_kind {
    PPW_CTF_ENTRY,        /* first: the function; second: where it returns to, or 0 */
    PPW_CTF_EXIT,         /* first: the function, or 0 */
    PPW_CTF_MARK,         /* first: its class; text: its fields */
    PPW_CTF_CLASS,        /* the next one, from 0; text: its name */
    PPW_CTF_HOST,         /* likewise */
    PPW_CTF_DATE,         /* text: when the trace was made */
    PPW_CTF_THREAD,       /* before its first event; text: its name */
    PPW_CTF_LOAD,         /* first: the base; second: the size; text: the path */
    PPW_CTF_BUILD_ID,     /* first: the base; text: in hexadecimal */
    PPW_CTF_UNLOAD,       /* first: the base */
    PPW_CTF_LOST_EVENTS,  /* first: how many, or 0 if unknown */
    PPW_CTF_LOST_PACKETS, /* likewise */
};

enum ppw_ctf_flag {
    PPW_CTF_FIXED = 1 << 0,     /* what is loaded is not position-independent */
    PPW_CTF_SHORTENED = 1 << 1, /* a mark's text */
    PPW_CTF_CONTEXTS = 1 << 2,  /* a function's event has more context than its thread */
};

struct ppw_ctf_record {
    int64_t time_ns;
    uint64_t first, second;
    int32_t pid, tid, cpu; /* each may be PPW_CTF_UNKNOWN */
    uint32_t host;
    uint16_t text_size; /* without its NUL */
    uint8_t kind, flags;
    char text[4];
};

static inline size_t ppw_ctf_record_size(const struct ppw_ctf_record *record)
{
    return (offsetof(struct ppw_ctf_record, text) + record->text_size + 8) & ~(size_t)7;
}

/* Among a process's. Without its id, a thread is taken to be a CPU. */
static inline int64_t ppw_ctf_thread_key(const struct ppw_ctf_record *record)
{
    return record->tid != PPW_CTF_UNKNOWN ? (uint32_t)record->tid : -2 - (int64_t)record->cpu;
}
