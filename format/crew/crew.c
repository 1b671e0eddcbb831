/* The leader's side: a queue of errands for each helper, whose answers come in that order. */
#include "format/crew/crew_private.h"

#include <stdlib.h>

struct ppw_errand {
    GList link; /* in its helper's queue, until it is answered */
    uint32_t helper;
    char *message;
    struct ppw_parcel answer;
    GError *error;
    bool is_unwanted;
};

struct ppw_contract {
    uint32_t number;
};

static struct {
    const struct ppw_link *link;
    GPtrArray *hosts;
    GMutex lock; /* over the link, the rest, and errands until they are answered */
    GQueue *queues;
    uint32_t contracts;
} crew;

void ppw_crew_lead(const struct ppw_link *link, GPtrArray *hosts)
{
    crew.link = link;
    crew.hosts = hosts;
    crew.queues = g_new0(GQueue, hosts->len);
}

uint32_t ppw_crew_helpers(void)
{
    return crew.hosts ? crew.hosts->len - 1 : 0;
}

const char *ppw_crew_host(uint32_t rank)
{
    return crew.hosts ? crew.hosts->pdata[rank] : g_get_host_name();
}

static ppw_errand *give_order(uint32_t helper, GString *message, struct ppw_order order)
{
    ppw_errand *errand = g_new(ppw_errand, 1);

    *errand = (ppw_errand){ .link.data = errand, .helper = helper };
    PPW_PARCEL_PUT(message, order);
    g_mutex_lock(&crew.lock);
    g_queue_push_tail_link(&crew.queues[helper], &errand->link);
    ppw_link_send(crew.link, helper, message);
    g_mutex_unlock(&crew.lock);
    return errand;
}

static void destroy(ppw_errand *errand)
{
    g_clear_error(&errand->error);
    free(errand->message);
    g_free(errand);
}

static GError *read_error(struct ppw_parcel *answer, uint32_t helper)
{
    GQuark domain = g_quark_from_string(ppw_parcel_take_text(answer));
    int code = (int)ppw_parcel_take_number(answer);

    return g_error_new(domain, code, "rank %u on %s: %s", helper, ppw_crew_host(helper),
                       ppw_parcel_take_text(answer));
}

/* With the lock. */
static void take_answer(uint32_t helper)
{
    ppw_errand *errand = g_queue_pop_head_link(&crew.queues[helper])->data;
    struct ppw_parcel *answer = &errand->answer;

    answer->at = errand->message = crew.link->receive((int)helper, &answer->left);
    answer->left -= sizeof(uint64_t);
    if (*(uint64_t *)(answer->at + answer->left))
        errand->error = read_error(answer, helper);
    if (errand->is_unwanted)
        destroy(errand);
}

struct ppw_parcel *ppw_errand_await(ppw_errand *errand, GError **error)
{
    g_mutex_lock(&crew.lock);
    while (!errand->message)
        take_answer(errand->helper);
    g_mutex_unlock(&crew.lock);
    if (!errand->error)
        return &errand->answer;
    g_propagate_error(error, g_error_copy(errand->error));
    return NULL;
}

void ppw_errand_free(ppw_errand *errand)
{
    if (!errand)
        return;
    g_mutex_lock(&crew.lock);
    errand->is_unwanted = true;
    if (errand->message)
        destroy(errand);
    g_mutex_unlock(&crew.lock);
}

ppw_errand *ppw_contract_ask(ppw_contract *contract, uint32_t helper, GString *request)
{
    return give_order(helper, request, (struct ppw_order){ PPW_ORDER_SERVE, contract->number });
}

ppw_contract *ppw_contract_open(const struct ppw_trade *trade, GString *terms, GError **error)
{
    g_autoptr(GPtrArray) errands = g_ptr_array_new_with_free_func((GDestroyNotify)ppw_errand_free);
    ppw_contract *contract = g_new(ppw_contract, 1);

    contract->number = g_atomic_int_add(&crew.contracts, 1);
    for (uint32_t helper = 1; helper <= ppw_crew_helpers(); helper++) {
        GString *message = g_string_new(NULL);

        ppw_parcel_put_text(message, trade->name);
        if (terms)
            ppw_parcel_put(message, terms->str, terms->len);
        g_ptr_array_add(
            errands,
            give_order(helper, message, (struct ppw_order){ PPW_ORDER_BEGIN, contract->number }));
    }
    if (terms)
        g_string_free(terms, true);
    for (unsigned i = 0; contract && i < errands->len; i++)
        if (!ppw_errand_await(errands->pdata[i], error))
            g_clear_pointer(&contract, ppw_contract_close);
    return contract;
}

void ppw_contract_close(ppw_contract *contract)
{
    for (uint32_t helper = 1; contract && helper <= ppw_crew_helpers(); helper++)
        ppw_errand_free(give_order(helper, g_string_new(NULL),
                                   (struct ppw_order){ PPW_ORDER_END, contract->number }));
    g_free(contract);
}

void ppw_crew_dismiss(void)
{
    for (uint32_t helper = 1; helper <= ppw_crew_helpers(); helper++)
        while (crew.queues[helper].length)
            take_answer(helper);
    for (uint32_t helper = 1; helper <= ppw_crew_helpers(); helper++) {
        GString *message = g_string_new(NULL);

        PPW_PARCEL_PUT(message, (struct ppw_order){ .kind = PPW_ORDER_DISMISS });
        ppw_link_send(crew.link, helper, message);
    }
    g_clear_pointer(&crew.hosts, g_ptr_array_unref);
    g_clear_pointer(&crew.queues, g_free);
}
