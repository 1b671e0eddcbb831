/* A kernel tracepoint's description in tracefs, and the fields of its records. */
#pragma once

#include "record/agent/probes/include/ppw_probe.h"

#include <stdbool.h>

struct ppw_tracepoint {
    char *name;
    uint64_t id;
    uint32_t field_count;
    struct ppw_tracepoint_field *fields;
};

/* A record's fields, and room for their texts. */
struct ppw_tracepoint_values {
    struct ppw_probe_field fields[PPW_PROBE_MAX_FIELDS];
    char texts[PPW_PROBE_MAX_FIELDS][256];
};

/* Parses the text of a `format` file, which it cuts up. NULL if that has no id. Fields past the
 * limit, and those that all tracepoints have, are left out. */
struct ppw_tracepoint *ppw_tracepoint_parse(const char *name, char *format);
void ppw_tracepoint_free(struct ppw_tracepoint *tracepoint);

/* Returns the number of fields. One that lies outside the record is left out. */
uint32_t ppw_tracepoint_decode(const struct ppw_tracepoint *tracepoint, const uint8_t *record,
                               size_t size, struct ppw_tracepoint_values *values);
