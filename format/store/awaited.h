/* What each location's last call was waiting for. A file need not have this table. */
#pragma once

#include "format/store/reader.h"
#include "format/store/writer.h"
#include "format/wire/awaited.h"

struct ppw_awaited {
    uint32_t location;
    enum ppw_await kind;
    uint32_t peer, tag;       /* PPW_NO_ID for any, and where the kind has none */
    const char *communicator; /* its name, or NULL */
    /* The same in all of a location's rows, which may be fewer than `among`. With `needs_all`, some
     * may have come about during the call. */
    uint32_t among;
    bool needs_all;
};

/* In order of location. */
void ppw_writer_add_awaited(ppw_writer *writer, const struct ppw_awaited *awaited);
/* Lends a location's rows. */
const struct ppw_awaited *ppw_reader_awaited(const ppw_reader *reader, uint32_t location,
                                             uint32_t *count);
