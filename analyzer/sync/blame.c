/* A location's history is exact for its latest stretches and coarser with age. Its waits are in it
 * under the work that caused them, so blame passes along a chain of waits to where it began. */
#include "analyzer/sync/blame.h"

#include <string.h>

#define EXACT_SPELLS 64
#define SHORTEST_HISTORY 256
#define LEAST_PART 1024 /* of a stretch; smaller parts are forgotten */
#define LEAST_SHARE 32  /* of a wait; smaller ones are taken for noise */
#define PAIRS 16
#define SETS 4
#define OWN (PPW_NO_ID - 1) /* in place of a location, so that two locations' work compares */
#define MAX_ANCESTORS 4

/* Part of a stretch. The parts of one stretch stand together and have the same ends. */
struct spell {
    int64_t from_ns, to_ns, ns;
    uint64_t key; /* the location that did the work, or OWN; and the region */
};

struct meeting {
    uint64_t with;
    int64_t time_ns;
};

/* Coarsening keeps these moments apart, since most looks go back to one of them. */
enum pin {
    MET,
    WAITED,
    AWAITED,
    PINS
};

struct history {
    PPW_LIST(struct spell) spells;
    size_t limit;
    int64_t start_ns, settled_ns, pins[PINS];
    uint32_t parent, widest_size;
    struct meeting widest, latest;
    struct meeting sets[SETS];
    struct meeting pairs[PAIRS]; /* when it last waited for a location */
};

/* Sums by key, for one look at a time. */
struct ledger {
    PPW_LIST(struct sum {
        uint64_t key;
        int64_t ns;
    })
    sums;
    struct ppw_map3 places; /* only past FEW_SUMS */
};

#define FEW_SUMS 16

struct ppw_histories {
    struct history *of;
    uint32_t count;
    struct ledger ledger;
};

ppw_histories *ppw_histories_new(const struct ppw_records *records)
{
    ppw_histories *histories = g_new0(ppw_histories, 1);

    histories->count = records->location_count;
    histories->of = g_new0(struct history, histories->count);
    for (uint32_t i = 0; i < histories->count; i++) {
        histories->of[i].start_ns = histories->of[i].settled_ns = records->locations[i].start_ns;
        histories->of[i].parent = PPW_NO_ID;
        histories->of[i].limit = SHORTEST_HISTORY;
    }
    ppw_map3_init(&histories->ledger.places);
    return histories;
}

void ppw_histories_free(ppw_histories *histories)
{
    if (!histories)
        return;
    for (uint32_t i = 0; i < histories->count; i++)
        g_free(histories->of[i].spells.items);
    ppw_map3_clear(&histories->ledger.places);
    g_free(histories->ledger.sums.items);
    g_free(histories->of);
    g_free(histories);
}

static struct ppw_key3 place_key(uint64_t key)
{
    return (struct ppw_key3){ key, .kind = 1 };
}

static inline void book(struct ledger *ledger, uint64_t key, int64_t ns)
{
    for (size_t i = 0; i < MIN(ledger->sums.count, FEW_SUMS); i++)
        if (ledger->sums.items[i].key == key) {
            ledger->sums.items[i].ns += ns;
            return;
        }
    if (ledger->sums.count >= FEW_SUMS) {
        struct ppw_entry *place = ppw_map3_get(&ledger->places, place_key(key));

        if (place->value) {
            ledger->sums.items[place->value].ns += ns;
            return;
        }
        place->value = ledger->sums.count;
    }
    *PPW_APPEND(ledger->sums) = (struct sum){ key, ns };
}

static inline void close_books(struct ledger *ledger)
{
    for (size_t i = FEW_SUMS; i < ledger->sums.count; i++)
        ppw_map3_take(&ledger->places, place_key(ledger->sums.items[i].key));
    ledger->sums.count = 0;
}

static bool is_pinned(const struct history *history, int64_t time_ns)
{
    return time_ns == history->pins[MET] || time_ns == history->pins[WAITED] ||
           time_ns == history->pins[AWAITED] || time_ns == history->widest.time_ns;
}

/* Joins stretches while together they are no longer than half their age. */
static void coarsen(struct history *history, struct ledger *ledger, size_t exact)
{
    struct spell *spells = history->spells.items;
    size_t count = history->spells.count, kept = 0, at = 0;
    int64_t now_ns = spells[count - 1].to_ns;

    while (at + exact < count) {
        int64_t from_ns = spells[at].from_ns, to_ns = spells[at].to_ns;

        for (; at < count; at++) {
            const struct spell *spell = &spells[at];

            if (spell->to_ns != to_ns &&
                (at + exact >= count || 2 * (spell->to_ns - from_ns) > now_ns - spell->to_ns ||
                 is_pinned(history, to_ns)))
                break;
            to_ns = spell->to_ns;
            book(ledger, spell->key, spell->ns);
        }
        for (size_t i = 0; i < ledger->sums.count; i++)
            if (ledger->sums.items[i].ns >= (to_ns - from_ns) / LEAST_PART)
                spells[kept++] = (struct spell){ from_ns, to_ns, ledger->sums.items[i].ns,
                                                 ledger->sums.items[i].key };
        close_books(ledger);
    }
    memmove(spells + kept, spells + at, (count - at) * sizeof *spells);
    history->spells.count = kept + count - at;
    history->limit = MAX(SHORTEST_HISTORY, 3 * history->spells.count);
}

void ppw_histories_add(ppw_histories *histories, uint32_t location, int64_t from_ns, int64_t to_ns,
                       const struct ppw_work *works, uint32_t count)
{
    struct history *history = &histories->of[location];

    if (G_UNLIKELY(history->spells.count >= history->limit))
        coarsen(history, &histories->ledger, EXACT_SPELLS);
    for (uint32_t i = 0; i < count; i++)
        if (works[i].ns > (to_ns - from_ns) / LEAST_PART)
            *PPW_APPEND(history->spells) =
                (struct spell){ from_ns, to_ns, works[i].ns, ppw_pair(OWN, works[i].region) };
}

void ppw_histories_adopt(ppw_histories *histories, uint32_t location, uint32_t parent)
{
    histories->of[location].parent = parent;
}

void ppw_histories_meet(ppw_histories *histories, uint32_t location, uint64_t set, uint32_t size,
                        int64_t time_ns)
{
    struct history *history = &histories->of[location];

    history->latest = history->sets[set % SETS] = (struct meeting){ set, time_ns };
    history->pins[MET] = time_ns;
    if (size >= history->widest_size) {
        history->widest = history->latest;
        history->widest_size = size;
    }
}

void ppw_histories_settle(ppw_histories *histories, uint32_t location, int64_t time_ns)
{
    histories->of[location].settled_ns = time_ns;
}

void ppw_histories_retire(ppw_histories *histories, uint32_t location)
{
    struct history *history = &histories->of[location];

    if (history->spells.count > EXACT_SPELLS)
        coarsen(history, &histories->ledger, EXACT_SPELLS / 4);
    history->spells.capacity = history->spells.count;
    history->spells.items = g_renew(struct spell, history->spells.items, history->spells.count);
}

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
        book(&histories->ledger,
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
            book(&histories->ledger, ppw_pair(location, PPW_NO_ID), to_ns - from_ns);
            return;
        }
        location = child->parent;
        look(histories, location, location, from_ns, to_ns, 1);
    }
}

/* The largest positive sums, in order. */
static uint32_t pick(const struct ledger *ledger, uint32_t cause, struct ppw_blame *blames)
{
    uint32_t count = 0;

    for (size_t i = 0; i < ledger->sums.count; i++) {
        struct sum sum = ledger->sums.items[i];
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

uint32_t ppw_histories_blame(ppw_histories *histories, const struct ppw_dependency *dependency,
                             uint64_t set, struct ppw_blame blames[PPW_MAX_BLAMES])
{
    uint32_t cause = dependency->cause.location, count;
    struct history *waiter = &histories->of[dependency->waiter.location];
    int64_t since_ns = dependency->start_ns, until_ns = dependency->cause.time_ns;

    /* Peers do like work, so only the difference counts. A holder or a parent does its own. */
    if (dependency->kind <= PPW_DEPENDS_TEAM || dependency->kind == PPW_DEPENDS_VALUE) {
        since_ns = in_step_ns(histories, dependency, set);
        look(histories, dependency->waiter.location, OWN, since_ns, until_ns, -1);
    }
    look_at_cause(histories, cause, since_ns, until_ns);
    count = share_out(blames, pick(&histories->ledger, cause, blames), dependency->wait_ns);
    close_books(&histories->ledger);

    for (uint32_t i = 0; i < count; i++)
        *PPW_APPEND(waiter->spells) =
            (struct spell){ dependency->start_ns, until_ns, blames[i].ns,
                            ppw_pair(blames[i].location, blames[i].region) };
    waiter->pairs[cause % PAIRS] = (struct meeting){ 1 + (uint64_t)cause, until_ns };
    waiter->pins[WAITED] = histories->of[cause].pins[AWAITED] = until_ns;
    return count;
}
