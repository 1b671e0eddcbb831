/* Reads a frame into a message that lies in one allocation. */
#include "format/protocol/codec.h"
#include "format/protocol/layouts.h"
#include "format/wire/chunk_read.h"

#include <string.h>

#define QUOTED_BYTES 80

/* A frame is walked twice: without `room` to check and measure it, then to fill the message. */
struct decoder {
    char *room;
    size_t used, items;
    const char *fault; /* the name of a field */
};

struct wire_value {
    uint64_t tag;
    bool has_bytes;
    int64_t number;
    struct ppw_column_cursor bytes;
};

GQuark ppw_protocol_error_quark(void)
{
    return g_quark_from_static_string("ppw_protocol_error");
}

bool ppw_protocol_fail(GError **error, enum ppw_protocol_error code, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(PPW_PROTOCOL_ERROR, code, format, arguments));
    va_end(arguments);
    return false;
}

/* Zeroed space, or NULL while measuring. */
static void *reserve(struct decoder *decoder, size_t size)
{
    void *space = decoder->room ? decoder->room + decoder->used : NULL;

    decoder->used += (size + 7) & ~(size_t)7;
    return space;
}

static bool take_value(struct ppw_column_cursor *body, struct wire_value *value)
{
    uint64_t key, number;

    if (!ppw_varint_take(body, &key) || !ppw_varint_take(body, &number))
        return false;
    *value = (struct wire_value){
        key / 2, key % 2, (int64_t)(number >> 1 ^ -(number & 1)), { body->at, body->at }
    };
    if (!value->has_bytes)
        return true;
    if (number > (size_t)(body->end - body->at))
        return false;
    value->bytes.end = body->at += number;
    return true;
}

static bool is_list(const struct ppw_wire_field *field)
{
    return field->kind == PPW_WIRE_TEXTS || field->kind == PPW_WIRE_RECORDS;
}

static bool suits(const struct ppw_wire_field *field, const struct wire_value *value)
{
    switch (field->kind) {
    case PPW_WIRE_U32:
        return !value->has_bytes && value->number >= 0 &&
               value->number <= (field->limit ? field->limit - 1 : UINT32_MAX);
    case PPW_WIRE_I64:
    case PPW_WIRE_BOOL:
        return !value->has_bytes;
    case PPW_WIRE_TEXT:
    case PPW_WIRE_TEXTS:
        return value->has_bytes && !memchr(value->bytes.at, 0, value->bytes.end - value->bytes.at);
    default:
        return value->has_bytes;
    }
}

/* Counts how often each field comes. */
static bool survey(struct decoder *decoder, const struct ppw_wire_layout *layout,
                   struct ppw_column_cursor body, uint32_t *counts)
{
    for (struct wire_value value; body.at != body.end;) {
        if (!take_value(&body, &value))
            return false;
        if (value.tag - 1 >= layout->count)
            continue;

        const struct ppw_wire_field *field = &layout->fields[value.tag - 1];
        bool is_extra =
            is_list(field) ? ++decoder->items > PPW_MESSAGE_MAX_ITEMS : counts[value.tag - 1] > 0;
        counts[value.tag - 1]++;
        if (is_extra || !suits(field, &value)) {
            decoder->fault = field->name;
            return false;
        }
    }
    return true;
}

static bool take_fields(struct decoder *decoder, const struct ppw_wire_layout *layout,
                        struct ppw_column_cursor body, char *record);

static void prepare_field(struct decoder *decoder, const struct ppw_wire_field *field,
                          uint32_t count, char *record)
{
    void *member = record ? record + field->offset : NULL;

    if (is_list(field)) {
        void *items = reserve(decoder, field->layout ? (size_t)count * field->layout->size
                                                     : (count + 1) * sizeof(char *));
        if (record)
            *(void **)member = items;
        if (record && field->layout)
            *(uint32_t *)(record + field->count_offset) = count;
    } else if (field->kind == PPW_WIRE_RECORD && !count) {
        take_fields(decoder, field->layout, (struct ppw_column_cursor){ NULL, NULL }, member);
    } else if (record && (field->kind == PPW_WIRE_TEXT || field->kind == PPW_WIRE_BYTES)) {
        *(const char **)member = "";
    }
}

/* `index` is its place in a list. */
static bool take_field(struct decoder *decoder, const struct ppw_wire_field *field,
                       const struct wire_value *value, size_t index, char *record)
{
    void *member = record ? record + field->offset : NULL;
    size_t size = value->bytes.end - value->bytes.at;

    if (field->layout) {
        if (record && is_list(field))
            member = *(char **)member + index * field->layout->size;
        return take_fields(decoder, field->layout, value->bytes, member);
    }

    void *copy = value->has_bytes ? reserve(decoder, size + 1) : NULL;
    if (!record)
        return true;
    if (copy)
        memcpy(copy, value->bytes.at, size);
    if (field->kind == PPW_WIRE_U32)
        *(uint32_t *)member = value->number;
    else if (field->kind == PPW_WIRE_I64)
        *(int64_t *)member = value->number;
    else if (field->kind == PPW_WIRE_BOOL)
        *(bool *)member = value->number;
    else if (field->kind == PPW_WIRE_TEXT)
        *(char **)member = copy;
    else if (field->kind == PPW_WIRE_TEXTS)
        (*(char ***)member)[index] = copy;
    else
        *(struct ppw_span_of_bytes *)member = (struct ppw_span_of_bytes){ copy, size };
    return true;
}

static bool take_fields(struct decoder *decoder, const struct ppw_wire_layout *layout,
                        struct ppw_column_cursor body, char *record)
{
    uint32_t counts[PPW_WIRE_MAX_FIELDS] = { 0 }, taken[PPW_WIRE_MAX_FIELDS] = { 0 };

    if (!survey(decoder, layout, body, counts))
        return false;
    for (uint32_t i = 0; i < layout->count; i++)
        prepare_field(decoder, &layout->fields[i], counts[i], record);
    for (struct wire_value value; body.at != body.end && take_value(&body, &value);) {
        uint64_t i = value.tag - 1;

        if (i < layout->count &&
            !take_field(decoder, &layout->fields[i], &value, taken[i]++, record))
            return false;
    }
    return true;
}

static uint32_t read_u32(const uint8_t *bytes)
{
    uint32_t number;

    memcpy(&number, bytes, sizeof number);
    return GUINT32_FROM_LE(number);
}

size_t ppw_frame_size(const uint8_t *head)
{
    return PPW_FRAME_HEAD_BYTES + (size_t)read_u32(head + 2);
}

char *ppw_wire_quote(struct ppw_span_of_bytes garbage)
{
    g_autofree char *text = g_strndup((const char *)garbage.bytes, MIN(garbage.size, QUOTED_BYTES));

    return g_strescape(text, NULL);
}

ppw_message *ppw_message_decode(struct ppw_span_of_bytes *rest, GError **error)
{
    const uint8_t *head = rest->bytes;

    if (rest->size && head[0] != PPW_FRAME_MARK) {
        g_autofree char *quoted = ppw_wire_quote(*rest);

        ppw_protocol_fail(error, PPW_PROTOCOL_ERROR_GARBAGE,
                          "garbage where a message should begin: \"%s\"", quoted);
        return NULL;
    }
    if (rest->size < PPW_FRAME_HEAD_BYTES)
        return NULL;

    size_t size = ppw_frame_size(head);
    if (size - PPW_FRAME_HEAD_BYTES > PPW_FRAME_MAX_BODY_BYTES) {
        ppw_protocol_fail(error, PPW_PROTOCOL_ERROR_GARBAGE,
                          "a message claims %zu bytes, and the limit is %u",
                          size - PPW_FRAME_HEAD_BYTES, PPW_FRAME_MAX_BODY_BYTES);
        return NULL;
    }
    if (rest->size < size)
        return NULL;

    const struct ppw_wire_layout *layout = ppw_wire_layout_of(head[1]);
    const struct ppw_column_cursor body = { head + PPW_FRAME_HEAD_BYTES, head + size };
    struct decoder measuring = { .used = sizeof(ppw_message), .fault = "length" };
    if (!take_fields(&measuring, layout, body, NULL)) {
        ppw_protocol_fail(error, PPW_PROTOCOL_ERROR_GARBAGE,
                          "a message of type %u is damaged: bad %s", head[1], measuring.fault);
        return NULL;
    }

    ppw_message *message = g_malloc0(measuring.used);
    struct decoder filling = { .room = (char *)message, .used = sizeof *message };
    message->type = head[1];
    message->id = read_u32(head + 6);
    take_fields(&filling, layout, body, (char *)&message->plan);
    rest->bytes += size;
    rest->size -= size;
    return message;
}

void ppw_message_free(ppw_message *message)
{
    g_free(message);
}
