/* A helper's side: takes the leader's orders one by one, and answers each. */
#include "format/crew/crew_private.h"

#include <stdlib.h>

struct engagement {
    const struct ppw_trade *trade;
    void *state;
};

static void end_engagement(void *data)
{
    struct engagement *engagement = data;

    engagement->trade->end(engagement->state);
    g_free(engagement);
}

static bool begin_engagement(GHashTable *engagements, void *key,
                             const struct ppw_trade *const *trades, struct ppw_parcel *terms,
                             GError **error)
{
    const char *name = ppw_parcel_take_text(terms);

    while (*trades && !g_str_equal((*trades)->name, name))
        trades++;
    g_assert(*trades);

    struct engagement engagement = { *trades, (*trades)->begin(terms, error) };

    if (engagement.state)
        g_hash_table_insert(engagements, key, g_memdup2(&engagement, sizeof engagement));
    return engagement.state != NULL;
}

static GString *obey(GHashTable *engagements, const struct ppw_trade *const *trades,
                     struct ppw_order order, struct ppw_parcel *request)
{
    void *key = GUINT_TO_POINTER(order.contract);
    const struct engagement *engagement = g_hash_table_lookup(engagements, key);
    GString *answer = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    bool is_done = true;

    if (order.kind == PPW_ORDER_BEGIN)
        is_done = begin_engagement(engagements, key, trades, request, &error);
    else if (order.kind == PPW_ORDER_SERVE)
        is_done = engagement->trade->serve(engagement->state, request, answer, &error);
    else
        g_hash_table_remove(engagements, key);
    if (!is_done) {
        ppw_parcel_put_text(g_string_truncate(answer, 0), g_quark_to_string(error->domain));
        ppw_parcel_put_number(answer, error->code);
        ppw_parcel_put_text(answer, error->message);
    }
    ppw_parcel_put_number(answer, !is_done);
    return answer;
}

void ppw_crew_help(const struct ppw_link *link, const struct ppw_trade *const *trades)
{
    g_autoptr(GHashTable) engagements = g_hash_table_new_full(NULL, NULL, NULL, end_engagement);

    for (;;) {
        size_t size;
        g_autofree char *message = link->receive(0, &size);
        struct ppw_parcel request = { message, size - sizeof(struct ppw_order) };
        struct ppw_order order = *(struct ppw_order *)(message + request.left);

        if (order.kind == PPW_ORDER_DISMISS)
            return;
        ppw_link_send(link, 0, obey(engagements, trades, order, &request));
    }
}
