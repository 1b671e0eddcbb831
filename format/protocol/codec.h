/* Messages to bytes and back, trusting none of the bytes. Both ends and the journal use it. */
#pragma once

#include "format/protocol/message.h"

#include <glib.h>

#define PPW_PROTOCOL_VERSION 1
/* What each end sends first, without waiting for the other's. */
#define PPW_PROTOCOL_GREETING_START "ppw-agent protocol "
#define PPW_PROTOCOL_GREETING PPW_PROTOCOL_GREETING_START G_STRINGIFY(PPW_PROTOCOL_VERSION) "\n"

#define PPW_FRAME_MARK 0xfe /* which no UTF-8 text holds */
#define PPW_FRAME_HEAD_BYTES 10
#define PPW_FRAME_MAX_BODY_BYTES (8u << 20)
#define PPW_MESSAGE_MAX_ITEMS (1u << 18) /* in all of its lists together */

#define PPW_PROTOCOL_ERROR ppw_protocol_error_quark()
GQuark ppw_protocol_error_quark(void);

/* Sets an error of that domain and returns false. */
bool ppw_protocol_fail(GError **error, enum ppw_protocol_error code, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

typedef struct ppw_message ppw_message;

/* Appends a frame. False, with `out` as it was, if the message is past the limits above. */
bool ppw_message_encode(const ppw_message *message, GByteArray *out);

/* Decodes the frame at the start of `rest` and steps over it. The message owns all that it points
 * to. NULL without an error means that `rest` holds less than a frame. */
ppw_message *ppw_message_decode(struct ppw_span_of_bytes *rest, GError **error);
/* A copy that owns all it points to, as a decoded message does; NULL if it is past the limits. */
ppw_message *ppw_message_copy(const ppw_message *message);
void ppw_message_free(ppw_message *message);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_message, ppw_message_free)

/* The whole size of a frame that is known to be sound, from its head. */
size_t ppw_frame_size(const uint8_t *head);

/* Collects what arrives on a connection, checks the greeting, and yields messages. */
typedef struct ppw_inbox ppw_inbox;

ppw_inbox *ppw_inbox_new(void);
void ppw_inbox_free(ppw_inbox *inbox);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_inbox, ppw_inbox_free)

void ppw_inbox_add(ppw_inbox *inbox, const void *bytes, size_t size);
/* NULL without an error means that more must arrive. After an error, close the connection. */
ppw_message *ppw_inbox_take(ppw_inbox *inbox, GError **error);
