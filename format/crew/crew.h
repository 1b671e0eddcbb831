/* The ranks of a program that runs under mpirun. Rank 0 leads: it runs the program's usual code,
 * which hands errands to the others, its helpers. A program on its own has none.
 *
 * A helper does its errands in the order of their asking, and never speaks unasked. So an error is
 * just an answer, and the leader alone reports it and ends the job. */
#pragma once

#include "format/crew/parcel.h"

/* One kind of work, as a rank does it. */
struct ppw_trade {
    const char *name;
    /* Returns the state of a contract, or NULL with an error. The terms are only lent. */
    void *(*begin)(struct ppw_parcel *terms, GError **error);
    bool (*serve)(void *state, struct ppw_parcel *request, GString *answer, GError **error);
    void (*end)(void *state);
};

/* The helpers are ranks 1 to this. */
uint32_t ppw_crew_helpers(void);
const char *ppw_crew_host(uint32_t rank);

/* Any of the leader's threads may hold contracts and errands. */
typedef struct ppw_contract ppw_contract;
typedef struct ppw_errand ppw_errand;

/* Begins the trade on every helper. Takes `terms`, which may be NULL. */
ppw_contract *ppw_contract_open(const struct ppw_trade *trade, GString *terms, GError **error);
/* Its errands are still done, and may still be awaited. */
void ppw_contract_close(ppw_contract *contract);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_contract, ppw_contract_close)

/* Takes `request`, and does not wait. */
ppw_errand *ppw_contract_ask(ppw_contract *contract, uint32_t helper, GString *request);
/* Lends the answer while the errand lasts. An error's message names the rank and its host. */
struct ppw_parcel *ppw_errand_await(ppw_errand *errand, GError **error);
/* It need not have been awaited, and is done all the same. */
void ppw_errand_free(ppw_errand *errand);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_errand, ppw_errand_free)

/* A new request that begins with a number, such as which of the trade's errands it is. */
static inline GString *ppw_request_new(uint64_t number)
{
    GString *request = g_string_new(NULL);

    ppw_parcel_put_number(request, number);
    return request;
}
