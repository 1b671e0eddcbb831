/* Which fields each message has, and where they lie in its struct. */
#pragma once

#include "format/protocol/message.h"

enum ppw_wire_kind {
    PPW_WIRE_U32, /* and enums */
    PPW_WIRE_I64,
    PPW_WIRE_BOOL,
    PPW_WIRE_TEXT,
    PPW_WIRE_BYTES,
    PPW_WIRE_TEXTS,
    PPW_WIRE_RECORD,
    PPW_WIRE_RECORDS,
};

struct ppw_wire_field {
    const char *name;
    enum ppw_wire_kind kind;
    uint32_t offset;
    uint32_t count_offset;                /* of a list of records */
    uint32_t limit;                       /* a U32 is below it, unless it is 0 */
    const struct ppw_wire_layout *layout; /* of records */
};

#define PPW_WIRE_MAX_FIELDS 32

/* A field's tag is its place, from 1. */
struct ppw_wire_layout {
    const struct ppw_wire_field *fields;
    uint32_t count, size;
};

/* An empty one for a type without a body, or an unknown type. */
const struct ppw_wire_layout *ppw_wire_layout_of(enum ppw_message_type type);

/* The start of some garbage, escaped for an error's message. */
char *ppw_wire_quote(struct ppw_span_of_bytes garbage);
