/* Turns a connection's bytes into a greeting and messages. */
#include "format/protocol/codec.h"
#include "format/protocol/layouts.h"

#include <string.h>

#define MAX_VERSION_DIGITS 6

struct ppw_inbox {
    GByteArray *bytes;
    size_t taken;
    bool is_greeted;
};

ppw_inbox *ppw_inbox_new(void)
{
    ppw_inbox *inbox = g_new0(ppw_inbox, 1);

    inbox->bytes = g_byte_array_sized_new(256);
    return inbox;
}

void ppw_inbox_free(ppw_inbox *inbox)
{
    if (inbox)
        g_byte_array_unref(inbox->bytes);
    g_free(inbox);
}

void ppw_inbox_add(ppw_inbox *inbox, const void *bytes, size_t size)
{
    g_byte_array_remove_range(inbox->bytes, 0, inbox->taken);
    inbox->taken = 0;
    g_byte_array_append(inbox->bytes, bytes, size);
}

static bool take_greeting(struct ppw_span_of_bytes *rest, GError **error)
{
    const size_t start = strlen(PPW_PROTOCOL_GREETING_START);
    bool fits = memcmp(rest->bytes, PPW_PROTOCOL_GREETING_START, MIN(start, rest->size)) == 0;
    size_t end = start;
    unsigned version = 0;

    while (end < MIN(rest->size, start + MAX_VERSION_DIGITS) && g_ascii_isdigit(rest->bytes[end]))
        version = version * 10 + g_ascii_digit_value((char)rest->bytes[end++]);
    if (fits && end >= rest->size)
        return false;
    if (!fits || end == start || rest->bytes[end] != '\n') {
        g_autofree char *quoted = ppw_wire_quote(*rest);

        return ppw_protocol_fail(error, PPW_PROTOCOL_ERROR_GARBAGE,
                                 "the other end said \"%s\" in place of ppw-agent's greeting",
                                 quoted);
    }
    if (version != PPW_PROTOCOL_VERSION)
        return ppw_protocol_fail(error, PPW_PROTOCOL_ERROR_VERSION,
                                 "the other end speaks version %u of the agent's protocol, and "
                                 "this end version %u; install the same release of PPW on both",
                                 version, PPW_PROTOCOL_VERSION);
    rest->bytes += end + 1;
    rest->size -= end + 1;
    return true;
}

ppw_message *ppw_inbox_take(ppw_inbox *inbox, GError **error)
{
    struct ppw_span_of_bytes rest = { inbox->bytes->data + inbox->taken,
                                      inbox->bytes->len - inbox->taken };

    inbox->is_greeted = inbox->is_greeted || take_greeting(&rest, error);

    ppw_message *message = inbox->is_greeted ? ppw_message_decode(&rest, error) : NULL;
    inbox->taken = inbox->bytes->len - rest.size;
    return message;
}
