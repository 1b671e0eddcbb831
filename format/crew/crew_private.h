/* What the leader and its helpers say to each other. */
#pragma once

#include "format/crew/crew.h"

/* Ends each message of the leader's. All but a dismissal get one answer. */
struct ppw_order {
    enum {
        PPW_ORDER_BEGIN, /* after the trade's name and the terms */
        PPW_ORDER_SERVE,
        PPW_ORDER_END,
        PPW_ORDER_DISMISS,
    } kind;
    uint32_t contract;
};

/* An answer ends with a number. If that is not 0, the rest is an error's domain, code and text. */

static inline void ppw_link_send(const struct ppw_link *link, uint32_t to, GString *message)
{
    size_t size = message->len;

    link->send((int)to, g_string_free(message, false), size);
}

/* Takes `hosts`, which has a name for each rank. */
void ppw_crew_lead(const struct ppw_link *link, GPtrArray *hosts);
/* Waits for all that has been asked, and sends the helpers home. */
void ppw_crew_dismiss(void);

/* Returns once dismissed. `trades` ends with NULL. */
void ppw_crew_help(const struct ppw_link *link, const struct ppw_trade *const *trades);
