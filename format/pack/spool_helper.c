/* Reads spools for a packer on another rank, with the code that it would use itself. */
#include "format/pack/chunks.h"
#include "format/pack/far_errands.h"
#include "format/pack/far_spools.h"
#include "format/pack/message_scan.h"

#include <errno.h>
#include <unistd.h>

struct reader {
    GPtrArray *spools;
    struct ppw_spool *attached; /* or NULL */
    ppw_message_scan *scan;     /* or NULL */
    bool is_amid_scan;
    GError *failure;   /* of the scan */
    GHashTable *walks; /* by thread, between two pieces */
    struct ppw_deflater deflater;
};

static void free_walk(void *walk)
{
    ppw_chunk_walk_clear(walk);
    g_free(walk);
}

static void *begin_reading(G_GNUC_UNUSED struct ppw_parcel *terms, G_GNUC_UNUSED GError **error)
{
    struct reader *reader = g_new0(struct reader, 1);

    reader->spools = g_ptr_array_new_with_free_func((GDestroyNotify)ppw_spool_free);
    reader->walks = g_hash_table_new_full(NULL, NULL, NULL, free_walk);
    return reader;
}

static void end_reading(void *state)
{
    struct reader *reader = state;

    g_hash_table_unref(reader->walks);
    g_clear_pointer(&reader->scan, ppw_message_scan_free);
    g_clear_error(&reader->failure);
    g_ptr_array_unref(reader->spools);
    g_free(reader);
}

static bool open_spool(struct reader *reader, const char *path, GString *answer, GError **error)
{
    if (access(path, R_OK) != 0)
        return ppw_store_fail_errno(error, path, "read", errno);

    struct ppw_spool *spool = ppw_spool_open(path, false);

    if (!spool)
        return true;
    ppw_parcel_put_number(answer, reader->spools->len);
    g_ptr_array_add(reader->spools, spool);
    PPW_PARCEL_PUT(answer, *spool);
    ppw_parcel_put_array(answer, spool->threads);
    for (int i = 0; i < PPW_SPOOL_TABLES; i++)
        if (i != PPW_SPOOL_SITES)
            ppw_parcel_put(answer, spool->tables[i],
                           spool->head.tables[i].count * ppw_spool_record_bytes(i));
    return true;
}

static struct ppw_spool *attach(struct reader *reader, uint64_t number, GError **error)
{
    struct ppw_spool *spool = reader->spools->pdata[number];

    spool->is_damaged = false;
    if (spool == reader->attached)
        return spool;
    g_clear_pointer(&reader->attached, ppw_spool_detach);
    if (ppw_spool_attach(spool))
        return reader->attached = spool;
    ppw_store_fail_errno(error, spool->path, "read", errno);
    return NULL;
}

static void read_extent(struct ppw_spool *spool, struct ppw_extent extent, GString *answer)
{
    g_autofree void *bytes = ppw_spool_read(spool, extent.offset, extent.size, 1, 0);

    if (bytes)
        ppw_parcel_put(answer, bytes, extent.size);
}

/* Its pointers are the leader's. Only the host's is used, and only to stand for that host. */
static struct ppw_member take_member(struct ppw_parcel *request, struct ppw_spool *spool)
{
    struct ppw_member member = PPW_PARCEL_TAKE(request, struct ppw_member);

    member.spool = spool;
    member.process.shift_count = 0;
    return member;
}

static void put_chunk(void *answer, const uint8_t *chunk, size_t size)
{
    ppw_parcel_put_bytes(answer, chunk, size);
}

static void read_piece(struct reader *reader, const struct ppw_member *member,
                       struct ppw_spool_thread *thread, GString *answer)
{
    struct ppw_chunk_walk *walk = g_hash_table_lookup(reader->walks, thread);
    struct ppw_trace_piece piece = { 0 };

    if (!walk) {
        g_hash_table_insert(reader->walks, thread, walk = g_new(struct ppw_chunk_walk, 1));
        ppw_chunk_walk_init(walk, member->spool, thread);
    }
    while (!piece.is_last && answer->len < PPW_PIECE_BYTES)
        piece.is_last = !ppw_chunk_walk_step(walk, member, &reader->deflater,
                                             &(struct ppw_chunk_visitor){ put_chunk, answer });
    piece.added = walk->added;
    piece.is_damaged = member->spool->is_damaged;
    PPW_PARCEL_PUT(answer, piece);
    if (piece.is_last)
        g_hash_table_remove(reader->walks, thread);
}

static bool scan_piece(struct reader *reader, const struct ppw_member *member, GString *answer,
                       GError **error)
{
    struct ppw_sighting sighting;

    if (!reader->is_amid_scan)
        ppw_message_scan_read(reader->scan, member);
    while (answer->len < PPW_PIECE_BYTES &&
           (reader->is_amid_scan = ppw_message_scan_next(reader->scan, &sighting)))
        PPW_PARCEL_PUT(answer, sighting);

    struct ppw_trace_piece piece = { 0, !reader->is_amid_scan, member->spool->is_damaged };

    PPW_PARCEL_PUT(answer, piece);
    if (reader->failure)
        g_propagate_error(error, g_error_copy(reader->failure));
    return !reader->failure;
}

static bool serve(void *state, struct ppw_parcel *request, GString *answer, GError **error)
{
    struct reader *reader = state;
    enum ppw_spool_errand errand = ppw_parcel_take_number(request);

    if (errand == PPW_ERRAND_OPEN)
        return open_spool(reader, ppw_parcel_take_text(request), answer, error);
    if (errand == PPW_ERRAND_HOSTS) {
        g_autoptr(GArray) hosts = g_array_new(false, false, sizeof(struct ppw_rank_host));

        g_clear_pointer(&reader->scan, ppw_message_scan_free);
        reader->scan =
            ppw_message_scan_new(ppw_parcel_take_array(request, hosts), &reader->failure);
        reader->is_amid_scan = false;
        return true;
    }

    struct ppw_spool *spool = attach(reader, ppw_parcel_take_number(request), error);

    if (!spool)
        return false;
    if (errand == PPW_ERRAND_READ) {
        read_extent(spool, PPW_PARCEL_TAKE(request, struct ppw_extent), answer);
        return true;
    }

    struct ppw_member member = take_member(request, spool);

    if (errand == PPW_ERRAND_SCAN)
        return scan_piece(reader, &member, answer, error);
    read_piece(reader, &member, ppw_spool_thread(spool, ppw_parcel_take_number(request)), answer);
    return true;
}

const struct ppw_trade ppw_spools_trade = { "spools", begin_reading, serve, end_reading };
