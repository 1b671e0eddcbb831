/* Keeps a recording's entries, on disk or in a ring, for any number of followers. */
#include "record/agent/journal.h"

#include "format/wire/monitored.h"
#include "record/agent/fold.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#define PIECE_BYTES (64u << 10)
#define SMALLEST_RING_BYTES (64u << 10)
#define EXTENT_FILE "extent" /* holds a struct extent, if the journal's file begins with a fold */
#define AMID_FOLD 1          /* an offset from which a follower can only start again */

struct extent {
    int64_t fold_bytes;
    int64_t first_offset; /* of the oldest entry that is kept */
};

struct ppw_journal {
    char *folder;
    int file;
    struct stat opened;
    enum ppw_storage storage;
    size_t buffer_bytes;
    struct ppw_fold *fold; /* NULL once it is on disk */
    struct extent extent;
    GByteArray *memory;
    int64_t memory_offset;
    int64_t delivered; /* to the follower that has got furthest */
    int refusal;       /* an errno, while the disk takes nothing */
};

static struct ppw_journal *open_journal(const char *folder, int flags, GError **error)
{
    g_autofree char *path = g_build_filename(folder, PPW_MONITORED_JOURNAL, NULL);
    int file = open(path, O_RDWR | O_CLOEXEC | flags, 0600);

    if (file < 0) {
        ppw_agent_fail(error, errno, "cannot open %s", path);
        return NULL;
    }

    struct ppw_journal *journal = g_new0(struct ppw_journal, 1);
    journal->folder = g_strdup(folder);
    journal->file = file;
    fstat(file, &journal->opened);
    journal->memory = g_byte_array_new();
    return journal;
}

void ppw_journal_free(struct ppw_journal *journal)
{
    if (!journal)
        return;
    close(journal->file);
    ppw_fold_free(journal->fold);
    g_byte_array_unref(journal->memory);
    g_free(journal->folder);
    g_free(journal);
}

static bool fail_to_write(const struct ppw_journal *journal, int cause, GError **error)
{
    return ppw_agent_fail(error, cause, "cannot write %s/" PPW_MONITORED_JOURNAL, journal->folder);
}

/* Even a ring's first entry goes to disk, so that a later server knows what the folder was. */
struct ppw_journal *ppw_journal_new(const char *folder, enum ppw_storage storage,
                                    size_t buffer_bytes, const ppw_message *begin, GError **error)
{
    struct ppw_journal *journal = open_journal(folder, O_CREAT | O_EXCL, error);

    if (!journal)
        return NULL;
    journal->storage = storage;
    journal->buffer_bytes = buffer_bytes;
    journal->fold = storage == PPW_STORAGE_DISK ? NULL : ppw_fold_new();

    int cause = ppw_message_encode(begin, journal->memory)
                    ? ppw_write_at(journal->file, journal->memory->data, journal->memory->len, 0)
                    : E2BIG;
    if (!cause)
        return journal;
    fail_to_write(journal, cause, error);
    ppw_journal_free(journal);
    return NULL;
}

int64_t ppw_journal_end(const struct ppw_journal *journal)
{
    return journal->memory_offset + journal->memory->len;
}

bool ppw_journal_is_on_disk(const struct ppw_journal *journal)
{
    return !journal->fold && !journal->memory->len;
}

int64_t ppw_journal_written_ns(const struct ppw_journal *journal)
{
    return journal->opened.st_mtim.tv_sec * PPW_NS_PER_SECOND + journal->opened.st_mtim.tv_nsec;
}

static int64_t file_position(const struct ppw_journal *journal, int64_t offset)
{
    return offset - journal->extent.first_offset + journal->extent.fold_bytes;
}

/* The size of the whole entries at the start, up to the first that reaches `enough`. */
static size_t whole_entries(const uint8_t *bytes, size_t size, size_t enough)
{
    size_t end = 0;

    while (end < enough && size - end >= PPW_FRAME_HEAD_BYTES && bytes[end] == PPW_FRAME_MARK &&
           ppw_frame_size(bytes + end) <= size - end)
        end += ppw_frame_size(bytes + end);
    return end;
}

/* Leaves whole entries in `piece`, or none if none begins at `position`. */
static void read_piece(int file, int64_t position, int64_t end, GByteArray *piece)
{
    for (size_t wanted = PIECE_BYTES;; wanted = ppw_frame_size(piece->data)) {
        g_byte_array_set_size(piece, MIN((int64_t)wanted, end - position));

        size_t size = MAX(pread(file, piece->data, piece->len, position), 0);
        if (wanted > PIECE_BYTES || size < PIECE_BYTES || ppw_frame_size(piece->data) <= size ||
            ppw_frame_size(piece->data) > PPW_FRAME_HEAD_BYTES + PPW_FRAME_MAX_BODY_BYTES) {
            g_byte_array_set_size(piece, whole_entries(piece->data, size, size));
            return;
        }
    }
}

struct ppw_journal *ppw_journal_reopen(const char *folder,
                                       void (*visit)(const ppw_message *entry, void *data),
                                       void *data, GError **error)
{
    struct ppw_journal *journal = open_journal(folder, 0, error);
    g_autofree char *extent_path = g_build_filename(folder, EXTENT_FILE, NULL), *extent = NULL;
    g_autoptr(GByteArray) piece = g_byte_array_new();
    int64_t position = 0;
    size_t size;

    if (!journal)
        return NULL;
    do {
        read_piece(journal->file, position, INT64_MAX, piece);
        for (size_t at = 0; at < piece->len; at += ppw_frame_size(piece->data + at)) {
            struct ppw_span_of_bytes rest = { piece->data + at, piece->len - at };
            bool is_wanted = rest.bytes[1] == PPW_ENTRY_BEGIN || rest.bytes[1] == PPW_ENTRY_STATE;
            g_autoptr(ppw_message) entry = is_wanted ? ppw_message_decode(&rest, NULL) : NULL;

            if (entry)
                visit(entry, data);
        }
        position += piece->len;
    } while (piece->len);
    if (g_file_get_contents(extent_path, &extent, &size, NULL) && size == sizeof journal->extent &&
        ((struct extent *)extent)->fold_bytes <= position)
        journal->extent = *(struct extent *)extent;
    journal->memory_offset = position - file_position(journal, 0);
    journal->refusal = ftruncate(journal->file, position) == 0 ? 0 : errno;
    return journal;
}

void ppw_journal_add(struct ppw_journal *journal, const ppw_message *entry)
{
    ppw_message_encode(entry, journal->memory);
    if (journal->memory->len >= (journal->fold ? journal->buffer_bytes : PIECE_BYTES) &&
        !journal->refusal)
        ppw_journal_flush(journal);
}

void ppw_journal_notice(struct ppw_journal *journal, const char *id, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    ppw_message_encode(&(ppw_message){ PPW_ENTRY_NOTICE, .notice = { ppw_now_ns(), id, text } },
                       journal->memory);
}

static void encode_into(const ppw_message *entry, void *bytes)
{
    ppw_message_encode(entry, bytes);
}

static GByteArray *fold_as_entries(const struct ppw_journal *journal)
{
    GByteArray *bytes = g_byte_array_new();
    const struct ppw_fold_losses losses = ppw_fold_losses(journal->fold);
    g_autofree char *text = g_strdup_printf(
        "The agent's buffer no longer has the oldest %" PRId64 " readings, %" PRId64
        " events and %" PRId64 " bytes of output. Those readings are folded into one interval, so "
        "totals are exact. Keep data on disk, or give a larger buffer.",
        losses.readings, losses.events, losses.output_bytes);

    ppw_fold_each(journal->fold, encode_into, bytes);
    if (losses.readings || losses.events || losses.output_bytes)
        encode_into(
            &(ppw_message){ PPW_ENTRY_NOTICE, .notice = { ppw_now_ns(), "readings_folded", text } },
            bytes);
    return bytes;
}

static int move_to_disk(struct ppw_journal *journal)
{
    g_autoptr(GByteArray) fold = fold_as_entries(journal);
    g_autofree char *path = g_build_filename(journal->folder, EXTENT_FILE, NULL);
    const struct extent extent = { fold->len, journal->extent.first_offset };
    int cause = ppw_write_at(journal->file, fold->data, fold->len, 0);
    int file = cause ? -1 : open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

    if (!cause)
        cause = file < 0 ? errno : ppw_write_at(file, &extent, sizeof extent, 0);
    ppw_close(&file);
    if (!cause) {
        journal->extent = extent;
        g_clear_pointer(&journal->fold, ppw_fold_free);
    }
    return cause;
}

static int write_out(struct ppw_journal *journal)
{
    GByteArray *memory = journal->memory;
    int cause = ppw_write_at(journal->file, memory->data, memory->len,
                             file_position(journal, journal->memory_offset));

    if (cause)
        return cause;
    journal->memory_offset += memory->len;
    if (memory->len > 2 * PIECE_BYTES) { /* the room of a ring is given back */
        g_byte_array_unref(memory);
        journal->memory = g_byte_array_new();
    }
    g_byte_array_set_size(journal->memory, 0);
    return 0;
}

/* An eighth goes at a time, which spreads the cost of moving the rest. */
static void trim_ring(struct ppw_journal *journal)
{
    GByteArray *memory = journal->memory;
    size_t size =
        whole_entries(memory->data, memory->len, memory->len - journal->buffer_bytes / 8 * 7);

    for (struct ppw_span_of_bytes oldest = { memory->data, size };;) {
        g_autoptr(ppw_message) entry = ppw_message_decode(&oldest, NULL);

        if (!entry)
            break;
        ppw_fold_add(journal->fold, entry);
    }
    g_byte_array_remove_range(memory, 0, size);
    journal->extent.first_offset = journal->memory_offset += (int64_t)size;
}

/* The rest of the buffer is for what has been sent, and may yet be lost on its way. */
static bool has_backlog(const struct ppw_journal *journal)
{
    return journal->storage == PPW_STORAGE_CONNECTION &&
           ppw_journal_end(journal) - journal->delivered > (int64_t)journal->buffer_bytes / 4;
}

void ppw_journal_flush(struct ppw_journal *journal)
{
    if (journal->fold && has_backlog(journal)) {
        int cause = move_to_disk(journal);

        journal->storage = cause ? PPW_STORAGE_RING : PPW_STORAGE_DISK;
        ppw_journal_notice(journal, "connection_behind",
                           "No client took the data in time, so from here on it is kept %s%s.",
                           cause ? "in a ring, as the disk refuses it: " : "on the target's disk",
                           cause ? g_strerror(cause) : "");
    }
    if (journal->fold) {
        if (journal->memory->len >= journal->buffer_bytes)
            trim_ring(journal);
        return;
    }

    int cause = write_out(journal);
    if (cause && !journal->refusal)
        ppw_journal_notice(journal, "disk_full",
                           "The agent cannot write in %s: %s. Data waits in memory; when that is "
                           "full, readings are folded and events and output are dropped. Free some "
                           "space there.",
                           journal->folder, g_strerror(cause));
    journal->refusal = cause;
}

bool ppw_journal_is_choked(const struct ppw_journal *journal)
{
    return journal->refusal && journal->memory->len >= journal->buffer_bytes;
}

bool ppw_journal_settle(struct ppw_journal *journal, GError **error)
{
    int cause = journal->fold ? move_to_disk(journal) : 0;

    if (!cause)
        cause = write_out(journal);
    return !cause || fail_to_write(journal, cause, error);
}

bool ppw_journal_shrink(struct ppw_journal *journal)
{
    if (!journal->fold || journal->buffer_bytes / 2 < SMALLEST_RING_BYTES)
        return false;
    journal->buffer_bytes /= 2;
    ppw_journal_flush(journal);

    g_autoptr(GByteArray) roomy = journal->memory;
    journal->memory = g_byte_array_append(g_byte_array_new(), roomy->data, roomy->len);
    return true;
}

static bool deliver_fold(const struct ppw_journal *journal,
                         void (*deliver)(const struct ppw_journal_data *piece, void *data),
                         void *data)
{
    g_autoptr(GByteArray) fold = journal->fold ? fold_as_entries(journal) : g_byte_array_new();

    if (!journal->fold) {
        g_byte_array_set_size(fold, journal->extent.fold_bytes);
        if (pread(journal->file, fold->data, fold->len, 0) != (ssize_t)fold->len)
            return false;
    }
    for (size_t at = 0, size; at < fold->len; at += size) {
        size = whole_entries(fold->data + at, fold->len - at, PIECE_BYTES);
        if (!size)
            return false;
        deliver(&(struct ppw_journal_data){ .next_offset = at + size < fold->len
                                                               ? AMID_FOLD
                                                               : journal->extent.first_offset,
                                            .restarts = at == 0,
                                            .entries = { fold->data + at, size } },
                data);
    }
    return true;
}

bool ppw_journal_read(struct ppw_journal *journal, int64_t *offset,
                      void (*deliver)(const struct ppw_journal_data *piece, void *data), void *data,
                      GError **error)
{
    g_autoptr(GByteArray) piece = NULL;
    struct ppw_span_of_bytes entries = { NULL, 0 };

    if (*offset < journal->extent.first_offset) {
        if (*offset >= 0 && deliver_fold(journal, deliver, data)) {
            *offset = journal->extent.first_offset;
            return true;
        }
    } else if (*offset < journal->memory_offset) {
        piece = g_byte_array_new();
        read_piece(journal->file, file_position(journal, *offset),
                   file_position(journal, journal->memory_offset), piece);
        entries = (struct ppw_span_of_bytes){ piece->data, piece->len };
    } else if (*offset < ppw_journal_end(journal)) {
        entries.bytes = journal->memory->data + (*offset - journal->memory_offset);
        entries.size =
            whole_entries(entries.bytes, ppw_journal_end(journal) - *offset, PIECE_BYTES);
    }
    if (!entries.size)
        return ppw_protocol_fail(error, PPW_PROTOCOL_ERROR_INVALID,
                                 "no entry can be read at offset %" PRId64 " of the journal",
                                 *offset);
    *offset += (int64_t)entries.size;
    journal->delivered = MAX(journal->delivered, *offset);
    deliver(&(struct ppw_journal_data){ .next_offset = *offset, .entries = entries }, data);
    return true;
}
