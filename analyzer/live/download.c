/* Keeps a window of requests ahead, so that a distant machine's file comes at the link's speed. */
#include "analyzer/live/download.h"

#define WINDOW_BYTES (8 * PPW_FILE_PIECE_BYTES)

static ppw_reply_function take_piece;

static void ask(struct ppw_download *download, enum ppw_message_type type)
{
    ppw_link_ask(download->connection,
                 (ppw_message){ type, .request = { download->recording, download->asked,
                                                   .is_snapshot = download->is_snapshot } },
                 PPW_MESSAGE_FILE, take_piece, download);
    download->asked += PPW_FILE_PIECE_BYTES;
}

void ppw_download_cancel(struct ppw_download *download)
{
    if (download->connection)
        ppw_link_disown(download->connection, download);
}

static bool store(struct ppw_download *download, const struct ppw_file_piece *piece, GError **error)
{
    if (piece->offset != download->received || !piece->data.size ||
        (download->received && piece->file_bytes != download->size) ||
        piece->file_bytes < piece->offset + (int64_t)piece->data.size)
        return ppw_live_fail(error, PPW_LIVE_ERROR_PROTOCOL,
                             "the agent sent a piece that is not the next of the file");
    download->size = piece->file_bytes;
    download->received += (int64_t)piece->data.size;
    return ppw_staging_write(download->staging, piece->data.bytes, piece->data.size, error);
}

static void take_piece(void *data, const ppw_message *reply, const GError *refusal)
{
    struct ppw_download *download = data;
    g_autoptr(GError) error = refusal ? g_error_copy(refusal) : NULL;

    if (error || !store(download, &reply->file, &error) || download->received == download->size) {
        ppw_download_cancel(download);
        download->done(download->data, error);
        return;
    }
    /* A short piece puts those that were asked for after it out of step. */
    if (reply->file.data.size != PPW_FILE_PIECE_BYTES) {
        ppw_download_cancel(download);
        download->asked = download->received;
    }
    while (download->asked < MIN(download->size, download->received + WINDOW_BYTES))
        ask(download, PPW_MESSAGE_FETCH);
}

void ppw_download_run(struct ppw_download *download)
{
    download->asked = download->received;
    ask(download, download->is_snapshot ? PPW_MESSAGE_SNAPSHOT : PPW_MESSAGE_FETCH);
}
