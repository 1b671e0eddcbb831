/* Seeded properties of the protocol's codec, over messages that its own layouts generate. */
#include "format/protocol/codec.h"
#include "format/protocol/layouts.h"

#include <string.h>

#define SEED 8
#define ROUNDS 40

struct maker {
    GRand *random;
    GPtrArray *blocks;
};

static void *block(struct maker *maker, size_t size)
{
    g_ptr_array_add(maker->blocks, g_malloc0(size + 1));
    return maker->blocks->pdata[maker->blocks->len - 1];
}

static uint32_t below(struct maker *maker, uint32_t limit)
{
    return g_rand_int(maker->random) % limit;
}

static char *noise(struct maker *maker, size_t size, uint32_t least)
{
    char *bytes = block(maker, size);

    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)(least + below(maker, 256 - least));
    return bytes;
}

/* Lengths fall on both sides of where they take a second byte. */
static char *text(struct maker *maker)
{
    return noise(maker, below(maker, 4) ? below(maker, 4) : below(maker, 200), 1);
}

static int64_t number(struct maker *maker)
{
    const int64_t edges[] = { 0, -1, 63, 64, INT64_MIN, INT64_MAX };
    uint64_t bits = (uint64_t)g_rand_int(maker->random) << 32 | g_rand_int(maker->random);

    return below(maker, 2) ? edges[below(maker, G_N_ELEMENTS(edges))]
                           : (int64_t)(bits >> below(maker, 64));
}

static void fill(struct maker *maker, const struct ppw_wire_layout *layout, char *record)
{
    for (uint32_t i = 0; i < layout->count; i++) {
        const struct ppw_wire_field *field = &layout->fields[i];
        void *member = record + field->offset;
        uint32_t count = below(maker, 4);

        if (field->kind == PPW_WIRE_U32) {
            *(uint32_t *)member = field->limit ? below(maker, field->limit) : number(maker);
        } else if (field->kind == PPW_WIRE_I64) {
            *(int64_t *)member = number(maker);
        } else if (field->kind == PPW_WIRE_BOOL) {
            *(bool *)member = below(maker, 2);
        } else if (field->kind == PPW_WIRE_TEXT) {
            *(char **)member = text(maker);
        } else if (field->kind == PPW_WIRE_BYTES) {
            *(struct ppw_span_of_bytes *)member =
                (struct ppw_span_of_bytes){ (uint8_t *)noise(maker, count, 0), count };
        } else if (field->kind == PPW_WIRE_TEXTS) {
            char **texts = *(char ***)member = block(maker, (count + 1) * sizeof *texts);

            while (count--)
                texts[count] = text(maker);
        } else if (field->kind == PPW_WIRE_RECORD) {
            fill(maker, field->layout, member);
        } else {
            char *items = *(char **)member = block(maker, (size_t)count * field->layout->size);

            *(uint32_t *)(record + field->count_offset) = count;
            while (count--)
                fill(maker, field->layout, items + (size_t)count * field->layout->size);
        }
    }
}

static void assert_same(const struct ppw_wire_layout *layout, const char *first, const char *second)
{
    for (uint32_t i = 0; i < layout->count; i++) {
        const struct ppw_wire_field *field = &layout->fields[i];
        const void *a = first + field->offset, *b = second + field->offset;
        const struct ppw_span_of_bytes *span_a = a, *span_b = b;

        if (field->kind == PPW_WIRE_TEXT) {
            g_assert_nonnull(*(char *const *)b);
            g_assert_cmpstr(*(char *const *)a, ==, *(char *const *)b);
        } else if (field->kind == PPW_WIRE_BYTES) {
            g_assert_cmpmem(span_a->bytes, span_a->size, span_b->bytes, span_b->size);
        } else if (field->kind == PPW_WIRE_TEXTS) {
            g_assert_true(g_strv_equal(*(const char **const *)a, *(const char **const *)b));
        } else if (field->kind == PPW_WIRE_RECORD) {
            assert_same(field->layout, a, b);
        } else if (field->kind == PPW_WIRE_RECORDS) {
            size_t count = *(const uint32_t *)(first + field->count_offset);

            g_assert_cmpuint(count, ==, *(const uint32_t *)(second + field->count_offset));
            for (size_t at = 0; at < count * field->layout->size; at += field->layout->size)
                assert_same(field->layout, *(char *const *)a + at, *(char *const *)b + at);
        } else {
            size_t size = field->kind == PPW_WIRE_I64 ? 8 : field->kind == PPW_WIRE_U32 ? 4 : 1;

            g_assert_cmpmem(a, size, b, size);
        }
    }
}

static void assert_same_message(const ppw_message *first, const ppw_message *second)
{
    g_assert_nonnull(second);
    g_assert_cmpint(first->type, ==, second->type);
    g_assert_cmpuint(first->id, ==, second->id);
    assert_same(ppw_wire_layout_of(first->type), (const char *)&first->plan,
                (const char *)&second->plan);
}

typedef void property(struct maker *maker, const ppw_message *message, const GByteArray *frame);

static void for_all_messages(const void *data)
{
    property *check = *(property *const *)data;
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);

    for (uint32_t i = 0; i < ROUNDS * (PPW_ENTRY_USAGE + 2); i++) {
        g_autoptr(GPtrArray) blocks = g_ptr_array_new_with_free_func(g_free);
        g_autoptr(GByteArray) frame = g_byte_array_new();
        struct maker maker = { random, blocks };
        ppw_message message = { .type = i / ROUNDS, .id = g_rand_int(random) };

        fill(&maker, ppw_wire_layout_of(message.type), (char *)&message.plan);
        g_assert_true(ppw_message_encode(&message, frame));
        check(&maker, &message, frame);
    }
}

static void arrives_whole_in_any_pieces(struct maker *maker, const ppw_message *message,
                                        const GByteArray *frame)
{
    g_autoptr(ppw_inbox) inbox = ppw_inbox_new();
    g_autoptr(GString) stream = g_string_new(PPW_PROTOCOL_GREETING);
    g_autoptr(GError) error = NULL;

    g_string_append_len(stream, (const char *)frame->data, frame->len);
    for (size_t at = 0, size; at < stream->len; at += size) {
        g_assert_null(ppw_inbox_take(inbox, &error));
        g_assert_no_error(error);
        size = 1 + below(maker, MIN(stream->len - at, 30));
        ppw_inbox_add(inbox, stream->str + at, size);
    }

    g_autoptr(ppw_message) taken = ppw_inbox_take(inbox, &error);
    assert_same_message(message, taken);
    g_assert_null(ppw_inbox_take(inbox, &error));
}

static void outlives_a_later_field(G_GNUC_UNUSED struct maker *maker, const ppw_message *message,
                                   const GByteArray *frame)
{
    const uint8_t later[] = { 2 * 60, 5, 2 * 61 + 1, 2, 0, 0 };
    g_autoptr(GByteArray) grown = g_byte_array_append(g_byte_array_new(), frame->data, frame->len);
    const uint32_t size = GUINT32_TO_LE(frame->len - PPW_FRAME_HEAD_BYTES + sizeof later);

    g_byte_array_append(grown, later, sizeof later);
    memcpy(grown->data + 2, &size, sizeof size);

    g_autoptr(ppw_message) taken =
        ppw_message_decode(&(struct ppw_span_of_bytes){ grown->data, grown->len }, NULL);
    assert_same_message(message, taken);
}

static void damage_is_refused_or_gives_a_sound_message(struct maker *maker,
                                                       G_GNUC_UNUSED const ppw_message *message,
                                                       const GByteArray *frame)
{
    for (int i = 0; i < 30; i++) {
        g_autofree uint8_t *bytes = g_memdup2(frame->data, frame->len);
        struct ppw_span_of_bytes rest = { bytes, frame->len };
        g_autoptr(GError) error = NULL;

        bytes[below(maker, frame->len)] = below(maker, 256);

        g_autoptr(ppw_message) taken = ppw_message_decode(&rest, &error);
        g_autoptr(ppw_message) copy = taken ? ppw_message_copy(taken) : NULL;
        if (taken)
            assert_same_message(taken, copy);
        else if (error)
            g_assert_error(error, PPW_PROTOCOL_ERROR, PPW_PROTOCOL_ERROR_GARBAGE);
        else
            g_assert_cmpuint(ppw_frame_size(bytes), >, frame->len);
    }
}

static void test_limits(void)
{
    struct ppw_entry_value *values = g_new0(struct ppw_entry_value, PPW_MESSAGE_MAX_ITEMS + 1);
    uint8_t *bytes = g_malloc0(PPW_FRAME_MAX_BODY_BYTES);
    ppw_message reading = { PPW_ENTRY_READING,
                            .reading = { .values = values, .value_count = PPW_MESSAGE_MAX_ITEMS } };
    const ppw_message output = { PPW_ENTRY_OUTPUT,
                                 .output.data = { bytes, PPW_FRAME_MAX_BODY_BYTES } };
    g_autoptr(ppw_message) longest = ppw_message_copy(&reading);
    g_autoptr(GByteArray) frame = g_byte_array_new();

    assert_same_message(&reading, longest);
    reading.reading.value_count++;
    g_assert_false(ppw_message_encode(&reading, frame));
    g_assert_false(ppw_message_encode(&output, frame));
    g_assert_cmpuint(frame->len, ==, 0);
    g_free(values);
    g_free(bytes);
}

int main(int argc, char **argv)
{
    static property *const pieces = arrives_whole_in_any_pieces;
    static property *const later = outlives_a_later_field;
    static property *const damage = damage_is_refused_or_gives_a_sound_message;

    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/protocol/pieces", &pieces, for_all_messages);
    g_test_add_data_func("/protocol/later-fields", &later, for_all_messages);
    g_test_add_data_func("/protocol/damage", &damage, for_all_messages);
    g_test_add_func("/protocol/limits", test_limits);
    return g_test_run();
}
