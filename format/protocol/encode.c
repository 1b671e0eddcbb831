/* Writes a message as a frame. */
#include "format/protocol/codec.h"
#include "format/protocol/layouts.h"
#include "format/wire/chunk.h"

#include <string.h>

struct encoder {
    GByteArray *out;
    size_t end; /* that `out` may not pass */
    size_t items;
    bool is_over;
};

static void put(struct encoder *encoder, const void *bytes, size_t size)
{
    encoder->is_over |= encoder->out->len + size > encoder->end;
    if (!encoder->is_over)
        g_byte_array_append(encoder->out, bytes, size);
}

static void put_key(struct encoder *encoder, uint32_t tag, bool has_bytes, uint64_t value)
{
    uint8_t bytes[2 * PPW_VARINT_MAX_BYTES];

    put(encoder, bytes, ppw_varint_put(ppw_varint_put(bytes, tag * 2 + has_bytes), value) - bytes);
}

static void put_number(struct encoder *encoder, uint32_t tag, int64_t number)
{
    if (number)
        put_key(encoder, tag, false, (uint64_t)number << 1 ^ (number < 0 ? UINT64_MAX : 0));
}

static void put_bytes(struct encoder *encoder, uint32_t tag, const void *bytes, size_t size)
{
    put_key(encoder, tag, true, size);
    put(encoder, bytes, size);
}

static void put_fields(struct encoder *encoder, const struct ppw_wire_layout *layout,
                       const char *record);

/* Most records are short, so one byte is left for the length, and a longer one makes room. */
static void put_record(struct encoder *encoder, uint32_t tag, const struct ppw_wire_layout *layout,
                       const char *record)
{
    GByteArray *out = encoder->out;
    uint8_t length[PPW_VARINT_MAX_BYTES];

    put_key(encoder, tag, true, 0);
    size_t start = out->len;
    put_fields(encoder, layout, record);
    size_t size = out->len - start, length_bytes = ppw_varint_put(length, size) - length;
    put(encoder, length, length_bytes - 1);
    if (encoder->is_over)
        return;
    memmove(out->data + start + length_bytes - 1, out->data + start, size);
    memcpy(out->data + start - 1, length, length_bytes);
}

static void put_field(struct encoder *encoder, uint32_t tag, const struct ppw_wire_field *field,
                      const char *record)
{
    const void *member = record + field->offset;

    switch (field->kind) {
    case PPW_WIRE_U32:
        put_number(encoder, tag, *(const uint32_t *)member);
        break;
    case PPW_WIRE_I64:
        put_number(encoder, tag, *(const int64_t *)member);
        break;
    case PPW_WIRE_BOOL:
        put_number(encoder, tag, *(const bool *)member);
        break;
    case PPW_WIRE_TEXT: {
        const char *text = *(const char *const *)member;

        if (text && *text)
            put_bytes(encoder, tag, text, strlen(text));
        break;
    }
    case PPW_WIRE_BYTES: {
        const struct ppw_span_of_bytes *span = member;

        if (span->size)
            put_bytes(encoder, tag, span->bytes, span->size);
        break;
    }
    case PPW_WIRE_TEXTS:
        for (const char *const *text = *(const char *const *const *)member; text && *text; text++) {
            put_bytes(encoder, tag, *text, strlen(*text));
            encoder->items++;
        }
        break;
    case PPW_WIRE_RECORD:
        put_record(encoder, tag, field->layout, member);
        break;
    case PPW_WIRE_RECORDS: {
        size_t count = *(const uint32_t *)(record + field->count_offset);

        for (size_t i = 0; i < count; i++)
            put_record(encoder, tag, field->layout,
                       *(const char *const *)member + i * field->layout->size);
        encoder->items += count;
        break;
    }
    }
}

static void put_fields(struct encoder *encoder, const struct ppw_wire_layout *layout,
                       const char *record)
{
    for (uint32_t i = 0; i < layout->count; i++)
        put_field(encoder, i + 1, &layout->fields[i], record);
}

bool ppw_message_encode(const ppw_message *message, GByteArray *out)
{
    size_t start = out->len, body = start + PPW_FRAME_HEAD_BYTES;
    struct encoder encoder = { .out = out, .end = body + PPW_FRAME_MAX_BODY_BYTES };

    g_byte_array_set_size(out, body);
    put_fields(&encoder, ppw_wire_layout_of(message->type), (const char *)&message->plan);
    if (encoder.is_over || encoder.items > PPW_MESSAGE_MAX_ITEMS) {
        g_byte_array_set_size(out, start);
        return false;
    }

    const uint32_t numbers[] = { GUINT32_TO_LE(out->len - body), GUINT32_TO_LE(message->id) };
    out->data[start] = PPW_FRAME_MARK;
    out->data[start + 1] = message->type;
    memcpy(out->data + start + 2, numbers, sizeof numbers);
    return true;
}

ppw_message *ppw_message_copy(const ppw_message *message)
{
    g_autoptr(GByteArray) frame = g_byte_array_new();

    if (!ppw_message_encode(message, frame))
        return NULL;
    return ppw_message_decode(&(struct ppw_span_of_bytes){ frame->data, frame->len }, NULL);
}
