/* What a blocked call may be waiting for. The numbers are part of the format. */
#pragma once

#include <stdint.h>

#define PPW_AWAIT_ANY UINT32_MAX /* as a peer or a tag */

enum ppw_await {
    PPW_AWAIT_OTHER,      /* a request of which nothing more is known */
    PPW_AWAIT_SENDER,     /* a message from the peer */
    PPW_AWAIT_RECEIVER,   /* the peer's receipt of a message */
    PPW_AWAIT_COLLECTIVE, /* it has no peer or tag */
    PPW_AWAIT_KINDS
};
