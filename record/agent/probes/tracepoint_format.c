#include "record/agent/probes/tracepoint_format.h"

#include "record/agent/probes/files.h"

#include <string.h>

enum place {
    IN_PLACE,
    FROM_RECORD, /* the field holds a length and an offset from the record's start */
    FROM_FIELD,  /* or from its own end */
};

struct ppw_tracepoint_field {
    char *name;
    enum ppw_probe_field_type type;
    enum place place;
    bool is_bytes; /* an array of numbers, which is shown in hexadecimal */
    uint64_t offset, size;
};

static bool number_after(const char *line, const char *label, uint64_t *number)
{
    const char *at = strstr(line, label);

    return at && ppw_text_numbers(at + strlen(label), number, 1);
}

/* Such as "field:char prev_comm[16];	offset:8;	size:16;	signed:0;". */
static bool parse_field(char *line, struct ppw_tracepoint_field *field)
{
    char *type = strstr(line, "field:"), *end = type ? strchr(type, ';') : NULL;
    uint64_t is_signed = 0;

    if (!end || !number_after(end, "offset:", &field->offset) ||
        !number_after(end, "size:", &field->size))
        return false;
    number_after(end, "signed:", &is_signed);
    *end = '\0';

    bool is_array = strchr(type, '[') != NULL;
    char *bracket = end[-1] == ']' ? strrchr(type, '[') : NULL;

    if (bracket)
        *bracket = '\0';

    char *name = strrchr(type, ' ');

    if (!name || g_str_has_prefix(name + 1, "common_"))
        return false;
    *name++ = '\0';
    field->name = g_strdup(name);
    field->place = strstr(type, "__data_loc")  ? FROM_RECORD
                   : strstr(type, "__rel_loc") ? FROM_FIELD
                                               : IN_PLACE;
    is_array |= field->place != IN_PLACE || field->size > sizeof(uint64_t) || !field->size;
    field->is_bytes = is_array && (!strstr(type, "char") || strstr(type, "unsigned"));
    field->type = is_array            ? PPW_PROBE_TEXT
                  : strchr(type, '*') ? PPW_PROBE_ADDRESS
                  : is_signed         ? PPW_PROBE_SIGNED
                                      : PPW_PROBE_UNSIGNED;
    return true;
}

struct ppw_tracepoint *ppw_tracepoint_parse(const char *name, char *format)
{
    uint64_t id;

    if (!ppw_text_labelled(format, "ID:", &id))
        return NULL;

    struct ppw_tracepoint *tracepoint = g_new(struct ppw_tracepoint, 1);

    *tracepoint =
        (struct ppw_tracepoint){ g_strdup(name), id, 0,
                                 g_new0(struct ppw_tracepoint_field, PPW_PROBE_MAX_FIELDS) };
    while (format && tracepoint->field_count < PPW_PROBE_MAX_FIELDS)
        tracepoint->field_count +=
            parse_field(strsep(&format, "\n"), &tracepoint->fields[tracepoint->field_count]);
    return tracepoint;
}

void ppw_tracepoint_free(struct ppw_tracepoint *tracepoint)
{
    for (uint32_t i = 0; i < tracepoint->field_count; i++)
        g_free(tracepoint->fields[i].name);
    g_free(tracepoint->fields);
    g_free(tracepoint->name);
    g_free(tracepoint);
}

static uint64_t number_at(const uint8_t *bytes, uint64_t size, bool is_signed)
{
    uint64_t number = 0;

    for (uint64_t i = 0; i < size; i++)
        number = number << 8 | bytes[G_BYTE_ORDER == G_BIG_ENDIAN ? i : size - 1 - i];
    if (is_signed && size && size < sizeof number && number >> (8 * size - 1))
        number |= UINT64_MAX << 8 * size;
    return number;
}

static void write_text(char *text, size_t room, const uint8_t *bytes, size_t size, bool is_bytes)
{
    size_t length = 0;

    for (size_t i = 0; i < size && length + 2 < room; i++)
        if (is_bytes)
            length += (size_t)g_snprintf(text + length, room - length, "%02x", bytes[i]);
        else
            text[length++] = (char)bytes[i];
    text[length] = '\0';
}

uint32_t ppw_tracepoint_decode(const struct ppw_tracepoint *tracepoint, const uint8_t *record,
                               size_t size, struct ppw_tracepoint_values *values)
{
    uint32_t count = 0;

    for (uint32_t i = 0; i < tracepoint->field_count; i++) {
        const struct ppw_tracepoint_field *field = &tracepoint->fields[i];
        uint64_t offset = field->offset, length = field->size;

        if (offset > size || length > size - offset)
            continue;
        if (field->place != IN_PLACE) {
            uint32_t where = (uint32_t)number_at(record + offset, length, false);

            offset = (where & UINT16_MAX) + (field->place == FROM_FIELD ? offset + length : 0);
            length = where >> 16;
        } else if (!length) {
            length = size - offset;
        }
        if (offset > size || length > size - offset)
            continue;
        values->fields[count] =
            (struct ppw_probe_field){ field->name, field->type, 0, values->texts[count] };
        if (field->type == PPW_PROBE_TEXT)
            write_text(values->texts[count], sizeof *values->texts, record + offset, length,
                       field->is_bytes);
        else
            values->fields[count].number =
                number_at(record + offset, length, field->type == PPW_PROBE_SIGNED);
        count++;
    }
    return count;
}
