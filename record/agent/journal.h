/* Keeps a recording's entries, on disk or in a ring, for any number of followers.
 *
 * An offset counts all bytes that were ever added. From the oldest on, a journal is a fold of what
 * it no longer has, a part in its file, and a part in memory; any of them may be empty. */
#pragma once

#include "record/agent/system.h"

struct ppw_journal;

struct ppw_journal *ppw_journal_new(const char *folder, enum ppw_storage storage,
                                    size_t buffer_bytes, const ppw_message *begin, GError **error);
/* One that an earlier server left, cut after its last whole entry. `visit` gets its BEGIN and STATE
 * entries. */
struct ppw_journal *ppw_journal_reopen(const char *folder,
                                       void (*visit)(const ppw_message *entry, void *data),
                                       void *data, GError **error);
void ppw_journal_free(struct ppw_journal *journal);

void ppw_journal_add(struct ppw_journal *journal, const ppw_message *entry);
void ppw_journal_notice(struct ppw_journal *journal, const char *id, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* Writes out what was added, or trims the ring. What a full disk refuses waits in memory. */
void ppw_journal_flush(struct ppw_journal *journal);
/* So much waits that nothing should be added that can be spared. */
bool ppw_journal_is_choked(const struct ppw_journal *journal);
/* Puts all of it into its file, now and from now on. */
bool ppw_journal_settle(struct ppw_journal *journal, GError **error);
/* Halves a ring. False if there is none, or it is as small as can be. */
bool ppw_journal_shrink(struct ppw_journal *journal);

int64_t ppw_journal_end(const struct ppw_journal *journal);
bool ppw_journal_is_on_disk(const struct ppw_journal *journal);
/* Of one that was reopened: when it was last written to, by CLOCK_REALTIME. */
int64_t ppw_journal_written_ns(const struct ppw_journal *journal);

/* Gives what comes next after `*offset`, in one piece or a few, and moves the offset on. It fails
 * at an offset where no entry begins. */
bool ppw_journal_read(struct ppw_journal *journal, int64_t *offset,
                      void (*deliver)(const struct ppw_journal_data *piece, void *data), void *data,
                      GError **error);
