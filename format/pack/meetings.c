/* A group's members make its collective calls in the same order. No rank leaves a barrier before
 * all have entered, nor gets data before whoever gives it has entered. */
#include "format/pack/meetings.h"

#include "format/pack/clocks.h"
#include "format/pack/sorter.h"
#include "format/store/counts.h"
#include "format/wire/compare.h"

#include <string.h>

struct ppw_meetings {
    ppw_sorter *by_rank, *by_turn;
};

/* A rank's part in one collective. */
struct part {
    uint64_t group, turn;
    uint32_t rank, member;
    struct ppw_host *host;
    int64_t entered_ns, left_ns;
    bool gives, gets;
};

static int by_rank(const void *a, const void *b)
{
    const struct part *left = a, *right = b;

    return left->group != right->group ? PPW_COMPARE(left->group, right->group)
           : left->rank != right->rank ? PPW_COMPARE(left->rank, right->rank)
           : left->entered_ns != right->entered_ns
               ? PPW_COMPARE(left->entered_ns, right->entered_ns)
               : PPW_COMPARE(left->member, right->member);
}

static int by_turn(const void *a, const void *b)
{
    const struct part *left = a, *right = b;

    return left->group != right->group ? PPW_COMPARE(left->group, right->group)
           : left->turn != right->turn ? PPW_COMPARE(left->turn, right->turn)
                                       : strcmp(left->host->name, right->host->name);
}

ppw_meetings *ppw_meetings_new(GError **failure)
{
    ppw_meetings *meetings = g_new(ppw_meetings, 1);

    meetings->by_rank = ppw_sorter_new(sizeof(struct part), by_rank, PPW_SORTER_BYTES, failure);
    meetings->by_turn = ppw_sorter_new(sizeof(struct part), by_turn, PPW_SORTER_BYTES, failure);
    return meetings;
}

void ppw_meetings_add(ppw_meetings *meetings, const struct ppw_sighting *call,
                      struct ppw_host *host)
{
    ppw_sorter_add(meetings->by_rank,
                   &(struct part){ call->channel.group, 0, call->channel.from, call->member, host,
                                   call->turn_ns, call->ns, call->gives, call->gets });
}

static void count_turns(ppw_meetings *meetings)
{
    struct part part = { 0 };

    ppw_sorter_rewind(meetings->by_rank);
    for (const struct part *next; (next = ppw_sorter_next(meetings->by_rank));) {
        uint64_t before = next->group == part.group && next->rank == part.rank ? part.turn : 0;

        part = *next;
        part.turn = before + 1;
        ppw_sorter_add(meetings->by_turn, &part);
    }
}

/* Of each host, only the last rank to enter and the first to leave say anything. The parts are in
 * order of host. */
static void add_meeting(ppw_messages *messages, const struct part *parts, unsigned count,
                        GArray *sends, GArray *receives)
{
    g_array_set_size(sends, 0);
    g_array_set_size(receives, 0);
    for (unsigned i = 0; i < count;) {
        struct ppw_message_end send = { parts[i].host, INT64_MIN },
                               receive = { parts[i].host, INT64_MAX };

        for (; i < count && parts[i].host == send.host; i++) {
            send.ns = parts[i].gives ? MAX(send.ns, parts[i].entered_ns) : send.ns;
            receive.ns = parts[i].gets ? MIN(receive.ns, parts[i].left_ns) : receive.ns;
        }
        if (receive.ns <= send.ns) /* on one clock: these are not the same call */
            return;
        g_array_append_vals(sends, &send, send.ns != INT64_MIN);
        g_array_append_vals(receives, &receive, receive.ns != INT64_MAX);
    }
    if (sends->len && receives->len && parts[0].host != parts[count - 1].host)
        ppw_messages_add(messages, (struct ppw_message_end *)sends->data, sends->len,
                         (struct ppw_message_end *)receives->data, receives->len);
}

void ppw_meetings_finish(ppw_meetings *meetings, ppw_messages *messages)
{
    g_autoptr(GArray) parts = g_array_new(false, false, sizeof(struct part));
    g_autoptr(GArray) sends = g_array_new(false, false, sizeof(struct ppw_message_end));
    g_autoptr(GArray) receives = g_array_new(false, false, sizeof(struct ppw_message_end));

    count_turns(meetings);
    ppw_sorter_free(meetings->by_rank);
    ppw_sorter_rewind(meetings->by_turn);
    for (const struct part *next = ppw_sorter_next(meetings->by_turn); next;) {
        const struct part first = *next;

        g_array_set_size(parts, 0);
        for (; next && next->group == first.group && next->turn == first.turn;
             next = ppw_sorter_next(meetings->by_turn))
            g_array_append_vals(parts, next, 1);
        add_meeting(messages, (const struct part *)parts->data, parts->len, sends, receives);
    }
    ppw_sorter_free(meetings->by_turn);
    g_free(meetings);
}
