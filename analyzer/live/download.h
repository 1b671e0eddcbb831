/* Fetches a recording's file or snapshot into a staging file, several pieces at a time. */
#pragma once

#include "analyzer/live/link.h"
#include "format/store/staging.h"

/* The owner sets the first part, and the rest starts as zero. */
struct ppw_download {
    ppw_connection *connection;
    uint32_t recording;
    bool is_snapshot; /* it has one made first */
    struct ppw_staging *staging;
    void (*done)(void *data, const GError *error);
    void *data;

    int64_t size, asked, received;
};

/* After a lost connection, calling it again goes on with a file from where it was. */
void ppw_download_run(struct ppw_download *download);
void ppw_download_cancel(struct ppw_download *download);
