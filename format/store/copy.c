/* Moves rows from a reader to a writer, and reseals the chunks whose texts change. */
#include "format/store/copy.h"

#include "format/store/reader_private.h"
#include "format/wire/chunk_read.h"

#include <inttypes.h>
#include <libdeflate.h>

struct rewriter {
    ppw_text_filter *filter;
    void *data;
    struct libdeflate_decompressor *decompressor;
    struct ppw_deflater deflater;
};

bool ppw_copy_snapshot(ppw_reader *reader, uint32_t file, ppw_writer *writer, GError **error)
{
    g_autoptr(GPtrArray) owned = g_ptr_array_new_with_free_func(g_free);
    struct ppw_packed_snapshot row = { 0 };

    if (!ppw_reader_load_row(reader, PPW_STORE_SNAPSHOTS,
                             ppw_reader_records(reader)->files[file].snapshot, &row, owned, error))
        return false;
    ppw_writer_set_packed_snapshot(writer, file, &row);
    return true;
}

bool ppw_copy_process(ppw_reader *reader, uint32_t id, struct ppw_process process,
                      ppw_writer *writer, GError **error)
{
    g_autoptr(GPtrArray) owned = g_ptr_array_new_with_free_func(g_free);

    if (!ppw_reader_load_maps(reader, id, &process, owned, error))
        return false;
    ppw_writer_add_process(writer, &process);
    return true;
}

/* Returns the new column, which is empty if the old one is damaged. */
static GByteArray *filter_texts(const struct rewriter *rewriter, struct ppw_column_cursor args)
{
    GByteArray *column = g_byte_array_sized_new(args.end - args.at);
    uint8_t entry[PPW_CHUNK_MAX_ARGS_BYTES];
    uint64_t numbers[PPW_EVENT_MAX_ARGS];
    char text[PPW_EVENT_MAX_TEXT + 1];
    unsigned count;
    bool has_text;

    while (args.at != args.end) {
        if (!ppw_chunk_take_args(&args, numbers, &count, text, &has_text))
            return g_byte_array_set_size(column, 0);
        if (has_text)
            rewriter->filter(text, rewriter->data);
        g_byte_array_append(column, entry,
                            ppw_chunk_put_args(entry, numbers, count, has_text ? text : NULL) -
                                entry);
    }
    return column;
}

/* False if the chunk is damaged. */
static bool append_chunk(struct rewriter *rewriter, const uint8_t *bytes, size_t size,
                         GByteArray *out)
{
    struct ppw_column_cursor columns[PPW_CHUNK_COLUMNS];
    struct ppw_chunk_head head;

    if (ppw_chunk_verify(bytes, size, &head) != PPW_CHUNK_OK || head.size != size)
        return false;
    if (!rewriter->filter || !head.raw_bytes[PPW_CHUNK_ARGS])
        return g_byte_array_append(out, bytes, size);

    g_autofree uint8_t *room = g_malloc(ppw_chunk_raw_size(&head));

    if (!ppw_chunk_inflate(bytes, &head, rewriter->decompressor, room, columns))
        return false;

    g_autoptr(GByteArray) args = filter_texts(rewriter, columns[PPW_CHUNK_ARGS]);
    struct ppw_chunk_raw raw = {
        head.start_ticks, head.end_ticks, head.events, head.depth, { { 0 } }
    };
    size_t start = out->len;

    if (args->len == head.raw_bytes[PPW_CHUNK_ARGS] &&
        memcmp(args->data, columns[PPW_CHUNK_ARGS].at, args->len) == 0)
        return g_byte_array_append(out, bytes, size);
    columns[PPW_CHUNK_ARGS] = (struct ppw_column_cursor){ args->data, args->data + args->len };
    for (int i = 0; i < PPW_CHUNK_COLUMNS; i++) {
        raw.columns[i].bytes = columns[i].at;
        raw.columns[i].size = columns[i].end - columns[i].at;
    }
    g_byte_array_set_size(out, start + PPW_CHUNK_BOUND(ppw_chunk_raw_size(&head)));
    g_byte_array_set_size(out,
                          start + ppw_chunk_seal(&raw, &rewriter->deflater, out->data + start));
    return args->len > 0;
}

/* Sets `row` to the chunk's, without its bytes. */
static bool copy_chunk(ppw_reader *reader, uint32_t id, struct rewriter *rewriter,
                       struct ppw_chunk_row *row, GByteArray *out, GError **error)
{
    g_autoptr(GPtrArray) owned = g_ptr_array_new_with_free_func(g_free);
    struct ppw_outline_row outline = { 0 };

    if (!ppw_reader_load_row(reader, PPW_STORE_CHUNKS, id, row, owned, error) ||
        !ppw_reader_load_row(reader, PPW_STORE_OUTLINES, id, &outline, owned, error))
        return false;
    return (append_chunk(rewriter, row->bytes, row->size, out) &&
            (!outline.is_outlined || append_chunk(rewriter, outline.bytes, outline.size, out))) ||
           ppw_reader_fail(reader, error, "chunk %u is invalid", id);
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
bool ppw_copy_chunks(ppw_reader *reader, uint32_t location, ppw_writer *writer, uint32_t copy,
                     ppw_text_filter *filter, void *data, GError **error)
{
    g_autofree struct rewriter *rewriter = g_new0(struct rewriter, 1);
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    struct ppw_chunk_row row = { .start_ns = INT64_MIN };
    int64_t id = PPW_UNKNOWN;
    bool done;

    rewriter->filter = filter;
    rewriter->data = data;
    if (!(rewriter->decompressor = libdeflate_alloc_decompressor()))
        g_error("out of memory");
    while ((done = ppw_reader_next_chunk(reader, location, row.start_ns, &id, error)) &&
           id != PPW_UNKNOWN &&
           (done = copy_chunk(reader, id, rewriter, &row, g_byte_array_set_size(bytes, 0), error)))
        ppw_writer_add_chunk(writer, copy, bytes->data, bytes->len);
    libdeflate_free_decompressor(rewriter->decompressor);
    return done;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
