/* A location's waits are in its history under the work that caused them, so blame passes along a
 * chain of waits to where it began. */
#include "analyzer/sync/history.h"

#define LEAST_SHARE 32 /* of a wait; smaller ones are taken for noise */
#define MAX_ANCESTORS 4
/* A wait is short if it is under both this time and this part of its location's waits so far. */
#define SHORT_WAIT_NS 100000
#define SHORT_WAIT_PART 512

static int64_t met_ns(const struct history *history, uint64_t set)
{
    const struct meeting *meeting =
        history->widest.with == set ? &history->widest : &history->sets[set % SETS];

    return set && meeting->with == set ? meeting->time_ns : PPW_TIME_MIN;
}

static int64_t waited_ns(const struct history *history, uint32_t location)
{
    const struct meeting *meeting = &history->pairs[location % PAIRS];

    return meeting->with == 1 + (uint64_t)location ? meeting->time_ns : PPW_TIME_MIN;
}

/* The last moment before the wait at which the two were in step. */
static int64_t in_step_ns(const ppw_histories *histories, const struct ppw_dependency *dependency,
                          uint64_t set)
{
    const struct history *waiter = &histories->of[dependency->waiter.location];
    const struct history *cause = &histories->of[dependency->cause.location];
    const int64_t moments[] = {
        MIN(waiter->settled_ns, cause->settled_ns),
        waited_ns(waiter, dependency->cause.location),
        waited_ns(cause, dependency->waiter.location),
        met_ns(waiter, set),
        MIN(waiter->latest.time_ns, met_ns(cause, waiter->latest.with)),
        MIN(waiter->widest.time_ns, met_ns(cause, waiter->widest.with)),
    };
    int64_t since_ns = MIN(waiter->start_ns, dependency->start_ns);

    for (size_t i = 0; i < G_N_ELEMENTS(moments); i++)
        if (moments[i] > since_ns && moments[i] <= dependency->start_ns)
            since_ns = moments[i];
    return since_ns;
}

/* Books a location's time between two moments, times `sign`. Its own work goes under `owner`. */
static inline void look(ppw_histories *histories, uint32_t location, uint32_t owner,
                        int64_t from_ns, int64_t to_ns, int sign)
{
    const struct history *history = &histories->of[location];

    for (size_t i = history->spells.count; i-- > 0 && history->spells.items[i].to_ns > from_ns;) {
        const struct spell *spell = &history->spells.items[i];
        int64_t length_ns = spell->to_ns - spell->from_ns, ns = spell->ns;
        int64_t inside_ns = MIN(spell->to_ns, to_ns) - MAX(spell->from_ns, from_ns);

        if (inside_ns <= 0)
            continue;
        if (inside_ns < length_ns)
            ns = (int64_t)((double)ns * (double)inside_ns / (double)length_ns);
        ppw_ledger_add(&histories->ledger,
                       spell->key >> 32 == OWN ? ppw_pair(owner, (uint32_t)spell->key) : spell->key,
                       sign * ns);
    }
}

static void look_at_cause(ppw_histories *histories, uint32_t location, int64_t from_ns,
                          int64_t to_ns)
{
    look(histories, location, OWN, from_ns, to_ns, 1);
    for (int age = 0; age < MAX_ANCESTORS && histories->of[location].start_ns > from_ns; age++) {
        const struct history *child = &histories->of[location];

        to_ns = MIN(to_ns, child->start_ns);
        if (child->parent == PPW_NO_ID) {
            ppw_ledger_add(&histories->ledger, ppw_pair(location, PPW_NO_ID), to_ns - from_ns);
            return;
        }
        location = child->parent;
        look(histories, location, location, from_ns, to_ns, 1);
    }
}

/* The largest positive sums, in order. */
static uint32_t pick(const struct ppw_ledger *ledger, uint32_t cause, struct ppw_blame *blames)
{
    uint32_t count = 0;

    for (size_t i = 0; i < ledger->sums.count; i++) {
        struct ppw_sum sum = ledger->sums.items[i];
        uint32_t at = count, owner = sum.key >> 32;

        if (sum.ns <= 0 || (count == PPW_MAX_BLAMES && sum.ns <= blames[--at].ns))
            continue;
        count += count < PPW_MAX_BLAMES;
        for (; at > 0 && blames[at - 1].ns < sum.ns; at--)
            blames[at] = blames[at - 1];
        blames[at] = (struct ppw_blame){ owner == OWN ? cause : owner, (uint32_t)sum.key, sum.ns };
    }
    while (count > 1 && blames[count - 1].ns < blames[0].ns / LEAST_SHARE)
        count--;
    if (count == 0)
        blames[count++] = (struct ppw_blame){ cause, PPW_NO_ID, 1 };
    return count;
}

static uint32_t share_out(struct ppw_blame *blames, uint32_t count, int64_t wait_ns)
{
    int64_t left_ns = wait_ns;
    double total_ns = 0;

    for (uint32_t i = 0; i < count; i++)
        total_ns += (double)blames[i].ns;
    for (uint32_t i = 1; i < count; i++)
        left_ns -= blames[i].ns = (int64_t)((double)blames[i].ns * (double)wait_ns / total_ns);
    blames[0].ns = left_ns;
    while (blames[count - 1].ns == 0)
        count--;
    return count;
}

static uint32_t look_into(ppw_histories *histories, const struct ppw_dependency *dependency,
                          uint64_t set, struct ppw_blame *blames)
{
    uint32_t cause = dependency->cause.location, count;
    int64_t since_ns = dependency->start_ns, until_ns = dependency->cause.time_ns;

    /* Peers do like work, so only the difference counts. A holder or a parent does its own. */
    if (dependency->kind <= PPW_DEPENDS_TEAM || dependency->kind == PPW_DEPENDS_VALUE) {
        since_ns = in_step_ns(histories, dependency, set);
        look(histories, dependency->waiter.location, OWN, since_ns, until_ns, -1);
    }
    look_at_cause(histories, cause, since_ns, until_ns);
    count = share_out(blames, pick(&histories->ledger, cause, blames), dependency->wait_ns);
    ppw_ledger_close(&histories->ledger);
    return count;
}

/* Of short waits at one site for one location, one is looked into for each `short_ns` that they add
 * up to. That picks them in proportion to their lengths, so the sums are right on average. */
static uint32_t follow_precedent(ppw_histories *histories, const struct ppw_dependency *dependency,
                                 uint64_t set, int64_t short_ns, struct ppw_blame *blames)
{
    uint32_t site = dependency->waiter.site, cause = dependency->cause.location, at = 0;
    struct precedent *precedent =
        &histories->of[dependency->waiter.location].precedents[(3 * site + cause) % PRECEDENTS];
    bool is_same = precedent->count && precedent->site == site && precedent->cause == cause;

    if (!is_same || (precedent->left_ns -= dependency->wait_ns) < 0) {
        int64_t sum_ns = 0;

        precedent->left_ns = short_ns + (is_same ? precedent->left_ns : 0);
        precedent->site = site;
        precedent->cause = cause;
        precedent->count = look_into(histories, dependency, set, blames);
        for (uint32_t i = 0; i < precedent->count; i++)
            precedent->shares[i] =
                (struct share){ blames[i].location, blames[i].region,
                                ((sum_ns += blames[i].ns) << 16) / dependency->wait_ns };
    }
    histories->dice = histories->dice * 1664525 + 1013904223;
    for (uint32_t i = 0; i + 1 < precedent->count; i++)
        at += histories->dice >> 16 >= precedent->shares[i].upto;
    blames[0] = (struct ppw_blame){ precedent->shares[at].location, precedent->shares[at].region,
                                    dependency->wait_ns };
    return 1;
}

uint32_t ppw_histories_blame(ppw_histories *histories, const struct ppw_dependency *dependency,
                             uint64_t set, struct ppw_blame blames[PPW_MAX_BLAMES])
{
    uint32_t cause = dependency->cause.location;
    struct history *waiter = &histories->of[dependency->waiter.location];
    int64_t until_ns = dependency->cause.time_ns;
    int64_t short_ns = MIN(SHORT_WAIT_NS, waiter->waited_ns / SHORT_WAIT_PART);
    uint32_t count = dependency->wait_ns < short_ns && ++waiter->short_waits > SHORT_WAIT_PART
                         ? follow_precedent(histories, dependency, set, short_ns, blames)
                         : look_into(histories, dependency, set, blames);

    for (uint32_t i = 0; i < count; i++)
        *PPW_APPEND(waiter->spells) =
            (struct spell){ dependency->start_ns, until_ns, blames[i].ns,
                            ppw_pair(blames[i].location, blames[i].region) };
    waiter->waited_ns += dependency->wait_ns;
    waiter->pins[WAITED] = until_ns;
    waiter->pairs[cause % PAIRS] = (struct meeting){ 1 + (uint64_t)cause, until_ns };
    histories->of[cause].pins[AWAITED] = until_ns;
    return count;
}
