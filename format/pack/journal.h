/* Turns an agent's journal into the streams of a run. It reads the file twice, and its memory
 * follows the number of streams and counters, not that of readings. */
#pragma once

#include "format/pack/roster.h"
#include "format/protocol/codec.h"
#include "format/store/writer.h"

/* What one stream read of one counter. */
struct ppw_journal_tally {
    uint32_t counter;
    int64_t rise;
};

struct ppw_journal_stream {
    struct ppw_entry_stream entry; /* whose times hold all of its readings and events */
    GArray *tallies;               /* in order of counter */
    bool has_ended;
    uint32_t home; /* see below; PPW_NO_ID until its first reading */
};

struct ppw_journal {
    char *path;
    int64_t size;       /* of the entries that are whole and sound */
    ppw_message *begin; /* its first entry */
    int64_t end_ns;
    struct ppw_entry_state ending; /* without its text; all 0 unless it `has_ended` */
    GArray *streams;               /* struct ppw_journal_stream, by id */
    GArray *counters;              /* struct ppw_entry_counter, by id */
    int64_t agent_cpu_ns, agent_memory_bytes;
    bool has_ended, is_damaged, is_folded;
    GStringChunk *texts;
};

typedef struct ppw_journal ppw_journal;

/* Takes a journal as far as it is sound. An empty one is PPW_PACK_ERROR_EMPTY.
 * `error` may not be NULL. */
ppw_journal *ppw_journal_open(const char *path, GError **error);
void ppw_journal_free(ppw_journal *journal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_journal, ppw_journal_free)

static inline const struct ppw_journal_stream *ppw_journal_stream(const ppw_journal *journal,
                                                                  uint32_t id)
{
    return &g_array_index(journal->streams, struct ppw_journal_stream, id);
}

static inline const struct ppw_entry_counter *ppw_journal_counter(const ppw_journal *journal,
                                                                  uint32_t id)
{
    return &g_array_index(journal->counters, struct ppw_entry_counter, id);
}

/* The stream that keeps a value. As the recorder has it, a process's counters and the host's
 * sensors go with the first thread, or CPU, so that one formula can use them with its counters. */
uint32_t ppw_journal_home(const ppw_journal *journal, uint32_t stream, uint32_t counter);

/* Where among the stream's tallies the counter's is, or would be. */
unsigned ppw_journal_find_tally(const struct ppw_journal_stream *stream, uint32_t counter);

/* Lends each entry in turn. Ids are in range, and times lie within the recording. */
typedef void ppw_journal_visitor(void *data, const ppw_message *entry);
bool ppw_journal_replay(const ppw_journal *journal, ppw_journal_visitor *visit, void *data,
                        GError **error);

/* Adds the streams, after all else that has an id. `members` are the recorder's processes, or NULL
 * without any, and then the journal gives the whole summary. */
bool ppw_journal_write(const ppw_journal *journal, ppw_writer *writer, const GPtrArray *members,
                       struct ppw_summary *summary, GError **error);
