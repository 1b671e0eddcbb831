/* A location's history is exact for its latest stretches and coarser with age. */
#include "analyzer/sync/history.h"

#include <string.h>

#define EXACT_SPELLS 64
#define SHORTEST_HISTORY 256
#define LEAST_PART 1024    /* of a stretch; smaller parts are forgotten */
#define LEAST_WAIT_PART 64 /* likewise for a cause of waits, of which there may be very many */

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
    ppw_map3_init(&histories->ledger.others);
    return histories;
}

void ppw_histories_free(ppw_histories *histories)
{
    if (!histories)
        return;
    for (uint32_t i = 0; i < histories->count; i++)
        g_free(histories->of[i].spells.items);
    ppw_map3_clear(&histories->ledger.others);
    g_free(histories->ledger.sums.items);
    g_free(histories->of);
    g_free(histories);
}

static bool is_pinned(const struct history *history, int64_t time_ns)
{
    return time_ns == history->pins[MET] || time_ns == history->pins[WAITED] ||
           time_ns == history->pins[AWAITED] || time_ns == history->widest.time_ns;
}

/* Joins stretches while together they are no longer than half their age. */
static void coarsen(struct history *history, struct ppw_ledger *ledger, size_t exact)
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
            ppw_ledger_add(ledger, spell->key, spell->ns);
        }
        for (size_t i = 0; i < ledger->sums.count; i++)
            if (ledger->sums.items[i].ns >= (ledger->sums.items[i].key >> 32 == OWN
                                                 ? (to_ns - from_ns) / LEAST_PART
                                                 : (to_ns - from_ns) / LEAST_WAIT_PART))
                spells[kept++] = (struct spell){ from_ns, to_ns, ledger->sums.items[i].ns,
                                                 ledger->sums.items[i].key };
        ppw_ledger_close(ledger);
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
