/* The leader's side: asks for what the packer will want some turns ahead, within a budget. */
#include "format/pack/far_spools.h"

#include "format/pack/costs.h"
#include "format/pack/far_errands.h"
#include "format/pack/message_scan.h"

#define TURNS_AHEAD_A_HELPER 128
#define BYTES_AHEAD (128 << 20)

struct turn {
    const struct ppw_member *member;
    const struct ppw_spool_thread *thread; /* or NULL */
};

/* What has been asked for a turn. */
struct asked {
    struct turn turn;
    struct ppw_extent extents[PPW_LEDGER_EXTENTS];
    ppw_errand *reads[PPW_LEDGER_EXTENTS], *piece; /* each may be NULL */
    uint64_t bytes;
};

struct opening {
    ppw_errand *errand;
    uint32_t helper;
};

/* A helper's share of a scan. */
struct scanner {
    GQueue members;     /* their numbers; it is at the first */
    ppw_errand *errand; /* NULL when it is done */
};

struct ppw_far_spools {
    ppw_contract *contract;
    GError *error;
    GQueue openings;
    GArray *turns;
    unsigned next_turn; /* to ask for */
    GQueue asked;
    struct asked *current; /* or NULL */
    uint64_t bytes_ahead;
};

ppw_far_spools *ppw_far_spools_new(const struct ppw_pack_options *options, GError **error)
{
    ppw_far_spools far = { .contract = ppw_contract_open(&ppw_spools_trade, NULL, error) };
    size_t dealt = 0;

    if (!far.contract)
        return NULL;
    far.turns = g_array_new(false, false, sizeof(struct turn));
    for (size_t i = 0; i < options->folder_count; i++) {
        const struct ppw_pack_readers *readers = options->folders[i].readers;

        for (size_t nth = 0; readers && readers->spools[nth]; nth++) {
            g_autofree char *path =
                g_build_filename(options->folders[i].path, readers->spools[nth], NULL);
            struct opening *opening = g_new(struct opening, 1);
            GString *request = ppw_request_new(PPW_ERRAND_OPEN);

            ppw_parcel_put_text(request, path);
            opening->helper =
                g_array_index(readers->ranks, uint32_t, dealt++ % readers->ranks->len);
            opening->errand = ppw_contract_ask(far.contract, opening->helper, request);
            g_queue_push_tail(&far.openings, opening);
        }
    }
    return g_memdup2(&far, sizeof far);
}

static void free_opening(void *opening)
{
    ppw_errand_free(((struct opening *)opening)->errand);
    g_free(opening);
}

static void free_asked(void *data)
{
    struct asked *asked = data;

    for (int i = 0; i < PPW_LEDGER_EXTENTS; i++)
        ppw_errand_free(asked->reads[i]);
    ppw_errand_free(asked->piece);
    g_free(asked);
}

void ppw_far_spools_free(ppw_far_spools *far)
{
    if (!far)
        return;
    g_queue_clear_full(&far->openings, free_opening);
    g_queue_clear_full(&far->asked, free_asked);
    g_clear_pointer(&far->current, free_asked);
    ppw_contract_close(far->contract);
    g_array_unref(far->turns);
    g_clear_error(&far->error);
    g_free(far);
}

bool ppw_far_spools_check(const ppw_far_spools *far, GError **error)
{
    if (far && far->error)
        g_propagate_error(error, g_error_copy(far->error));
    return !far || !far->error;
}

/* After a failure nothing more is waited for. */
static struct ppw_parcel *await(ppw_far_spools *far, ppw_errand *errand)
{
    return far->error ? NULL : ppw_errand_await(errand, &far->error);
}

static struct ppw_spool *read_stand_in(struct ppw_parcel *answer)
{
    uint32_t number = ppw_parcel_take_number(answer);
    struct ppw_spool *spool = g_memdup2(ppw_parcel_take(answer, sizeof *spool), sizeof *spool);

    spool->far.number = number;
    spool->threads =
        ppw_parcel_take_array(answer, g_array_new(false, false, sizeof(struct ppw_spool_thread)));
    for (int i = 0; i < PPW_SPOOL_TABLES; i++) {
        size_t size = spool->head.tables[i].count * ppw_spool_record_bytes(i);

        spool->tables[i] = i == PPW_SPOOL_SITES
                               ? NULL
                               : memcpy(g_malloc0(size + 1), ppw_parcel_take(answer, size), size);
    }
    return spool;
}

struct ppw_spool *ppw_far_spools_take(ppw_far_spools *far, const char *path)
{
    struct opening *opening = g_queue_pop_head(&far->openings);
    struct ppw_parcel *answer = await(far, opening->errand);
    struct ppw_spool *spool = answer && answer->left ? read_stand_in(answer) : NULL;

    if (spool) {
        spool->path = g_strdup(path);
        spool->far.all = far;
        spool->far.helper = opening->helper;
    }
    free_opening(opening);
    return spool;
}

static ppw_errand *ask(const struct ppw_spool *spool, enum ppw_spool_errand errand,
                       const void *record, size_t size, uint64_t thread)
{
    GString *request = ppw_request_new(errand);

    ppw_parcel_put_number(request, spool->far.number);
    ppw_parcel_put(request, record, size);
    ppw_parcel_put_number(request, thread);
    return ppw_contract_ask(spool->far.all->contract, spool->far.helper, request);
}

static ppw_errand *ask_for_piece(struct turn turn)
{
    const struct ppw_spool *spool = turn.member->spool;

    return ask(spool, PPW_ERRAND_CHUNKS, turn.member, sizeof *turn.member,
               turn.thread - ppw_spool_thread(spool, 0));
}

bool ppw_far_spool_read(struct ppw_spool *spool, struct ppw_extent extent, void *bytes)
{
    ppw_far_spools *far = spool->far.all;
    const struct asked *current = far->current;
    ppw_errand *errand = NULL;

    if (!extent.size || far->error)
        return !extent.size;
    for (int i = 0; current && current->turn.member->spool == spool && i < PPW_LEDGER_EXTENTS; i++)
        if (memcmp(&current->extents[i], &extent, sizeof extent) == 0)
            errand = current->reads[i];

    g_autoptr(ppw_errand) unforeseen =
        errand ? NULL : ask(spool, PPW_ERRAND_READ, &extent, sizeof extent, 0);
    const struct ppw_parcel *answer = await(far, errand ? errand : unforeseen);

    if (answer && answer->left)
        memcpy(bytes, answer->at, extent.size);
    return answer && answer->left;
}

static struct ppw_trace_piece take_piece_end(struct ppw_parcel *answer, struct ppw_spool *spool)
{
    answer->left -= sizeof(struct ppw_trace_piece);

    struct ppw_trace_piece piece = *(struct ppw_trace_piece *)(answer->at + answer->left);

    spool->is_damaged |= piece.is_damaged;
    return piece;
}

/* Returns whether it has any work left. */
static bool ask_for_sightings(struct scanner *scanner, struct ppw_member *const *members)
{
    if (!scanner->members.length)
        return false;

    const struct ppw_member *member = members[GPOINTER_TO_UINT(scanner->members.head->data)];

    scanner->errand = ask(member->spool, PPW_ERRAND_SCAN, member, sizeof *member, 0);
    return true;
}

void ppw_far_spools_scan(struct ppw_member *const *members, const GArray *chosen, GArray *hosts,
                         void (*take)(void *data, const struct ppw_sighting *sighting), void *data)
{
    const uint32_t *numbers = (const uint32_t *)chosen->data;
    ppw_far_spools *far = members[numbers[0]]->spool->far.all;
    struct scanner *scanners = g_new0(struct scanner, ppw_crew_helpers() + 1);
    GQueue busy = G_QUEUE_INIT;

    for (unsigned i = 0; i < chosen->len; i++)
        g_queue_push_tail(&scanners[members[numbers[i]]->spool->far.helper].members,
                          GUINT_TO_POINTER(numbers[i]));
    for (uint32_t helper = 1; helper <= ppw_crew_helpers(); helper++) {
        GString *request = ppw_request_new(PPW_ERRAND_HOSTS);

        ppw_parcel_put_array(request, hosts);
        ppw_errand_free(ppw_contract_ask(far->contract, helper, request));
        if (ask_for_sightings(&scanners[helper], members))
            g_queue_push_tail(&busy, &scanners[helper]);
    }
    for (struct scanner *scanner; (scanner = g_queue_pop_head(&busy));) {
        g_autoptr(ppw_errand) errand = g_steal_pointer(&scanner->errand);
        struct ppw_parcel *answer = await(far, errand);
        uint32_t number = GPOINTER_TO_UINT(g_queue_peek_head(&scanner->members));

        if (!answer) {
            g_queue_clear(&scanner->members);
            continue;
        }
        if (take_piece_end(answer, members[number]->spool).is_last)
            g_queue_pop_head(&scanner->members);
        if (ask_for_sightings(scanner, members))
            g_queue_push_tail(&busy, scanner);
        while (answer->left) {
            struct ppw_sighting sighting = PPW_PARCEL_TAKE(answer, struct ppw_sighting);

            sighting.member = number;
            take(data, &sighting);
        }
    }
    g_free(scanners);
}

void ppw_far_spool_announce(const struct ppw_member *member, const struct ppw_spool_thread *thread)
{
    g_array_append_vals(member->spool->far.all->turns, &(struct turn){ member, thread }, 1);
}

static struct asked *ask_for_turn(struct turn turn)
{
    const struct ppw_spool *spool = turn.member->spool;
    const struct ppw_spool_array *sites = &spool->head.tables[PPW_SPOOL_SITES];
    struct asked *asked = g_new0(struct asked, 1);

    asked->turn = turn;
    if (turn.thread)
        ppw_ledger_extents(turn.thread, asked->extents);
    else
        asked->extents[0] =
            (struct ppw_extent){ sites->offset, sites->count * sizeof(struct ppw_spool_site) };
    for (int i = 0; i < PPW_LEDGER_EXTENTS; i++) {
        const struct ppw_extent *extent = &asked->extents[i];

        if (!extent->size || extent->size > spool->size)
            continue;
        asked->reads[i] = ask(spool, PPW_ERRAND_READ, extent, sizeof *extent, 0);
        asked->bytes += extent->size;
    }
    if (turn.thread && (turn.thread->last_chunk || turn.thread->columns[PPW_CHUNK_OPS])) {
        asked->piece = ask_for_piece(turn);
        asked->bytes += MIN(spool->size, PPW_PIECE_BYTES);
    }
    return asked;
}

void ppw_far_spool_take_turn(struct ppw_spool *spool)
{
    ppw_far_spools *far = spool->far.all;

    g_clear_pointer(&far->current, free_asked);
    while (!far->error && far->next_turn < far->turns->len && far->bytes_ahead < BYTES_AHEAD &&
           far->asked.length < TURNS_AHEAD_A_HELPER * ppw_crew_helpers()) {
        struct asked *asked =
            ask_for_turn(g_array_index(far->turns, struct turn, far->next_turn++));

        far->bytes_ahead += asked->bytes;
        g_queue_push_tail(&far->asked, asked);
    }
    if ((far->current = g_queue_pop_head(&far->asked)))
        far->bytes_ahead -= far->current->bytes;
}

uint32_t ppw_far_spool_visit_chunks(struct ppw_spool *spool,
                                    const struct ppw_chunk_visitor *visitor)
{
    ppw_far_spools *far = spool->far.all;
    struct asked *current = far->current;
    struct ppw_trace_piece piece = { 0 };

    while (!far->error && current->piece) {
        g_autoptr(ppw_errand) errand = g_steal_pointer(&current->piece);
        struct ppw_parcel *answer = await(far, errand);

        if (!answer)
            break;
        piece = take_piece_end(answer, spool);
        if (!piece.is_last)
            current->piece = ask_for_piece(current->turn);
        while (answer->left) {
            size_t size;
            const uint8_t *chunk = ppw_parcel_take_bytes(answer, &size);

            visitor->take(visitor->data, chunk, size);
        }
    }
    return piece.added;
}
