/* Messages with the same ends, group and tag are received in the order in which they were sent. */
#include "format/pack/messages.h"

#include "format/pack/far_spools.h"
#include "format/pack/meetings.h"
#include "format/pack/message_scan.h"
#include "format/pack/sorter.h"
#include "format/store/counts.h"
#include "format/wire/compare.h"

#include <string.h>

struct listed_end {
    struct ppw_message_end end;
    unsigned sends, receives; /* of its message */
};

struct ppw_messages {
    ppw_sorter *list;
    GArray *ends; /* of the one that is lent */
    struct ppw_message lent;
};

struct gathering {
    struct ppw_member *const *members;
    ppw_sorter *sends, *receives;
    ppw_meetings *meetings;
};

ppw_messages *ppw_messages_new(GError **failure)
{
    ppw_messages *messages = g_new0(ppw_messages, 1);

    messages->list = ppw_sorter_new(sizeof(struct listed_end), NULL, PPW_SORTER_BYTES, failure);
    messages->ends = g_array_new(false, false, sizeof(struct ppw_message_end));
    return messages;
}

void ppw_messages_free(ppw_messages *messages)
{
    ppw_sorter_free(messages->list);
    g_array_unref(messages->ends);
    g_free(messages);
}

void ppw_messages_add(ppw_messages *messages, const struct ppw_message_end *sends,
                      unsigned send_count, const struct ppw_message_end *receives,
                      unsigned receive_count)
{
    for (unsigned i = 0; i < send_count + receive_count; i++)
        ppw_sorter_add(messages->list,
                       &(struct listed_end){ i < send_count ? sends[i] : receives[i - send_count],
                                             send_count, receive_count });
}

void ppw_messages_rewind(ppw_messages *messages)
{
    ppw_sorter_rewind(messages->list);
}

const struct ppw_message *ppw_messages_next(ppw_messages *messages)
{
    GArray *ends = messages->ends;

    g_array_set_size(ends, 0);
    for (const struct listed_end *listed; (listed = ppw_sorter_next(messages->list));) {
        g_array_append_vals(ends, &listed->end, 1);
        if (ends->len == listed->sends + listed->receives) {
            messages->lent = (struct ppw_message){ (const struct ppw_message_end *)ends->data,
                                                   listed->sends, listed->receives };
            return &messages->lent;
        }
    }
    return NULL;
}

/* The order in which members are gathered must not matter. */
static int by_channel(const void *a, const void *b)
{
    const struct ppw_sighting *left = a, *right = b;
    int order = memcmp(&left->channel, &right->channel, sizeof left->channel);

    return order                             ? order
           : left->turn_ns != right->turn_ns ? PPW_COMPARE(left->turn_ns, right->turn_ns)
                                             : PPW_COMPARE(left->member, right->member);
}

static void gather(void *data, const struct ppw_sighting *sighting)
{
    struct gathering *gathering = data;

    if (sighting->kind == PPW_SIGHTED_COLLECTIVE)
        ppw_meetings_add(gathering->meetings, sighting, gathering->members[sighting->member]->host);
    else
        ppw_sorter_add(sighting->kind == PPW_SIGHTED_SEND ? gathering->sends : gathering->receives,
                       sighting);
}

static void pair_up(const struct gathering *gathering, ppw_messages *messages)
{
    ppw_sorter_rewind(gathering->sends);
    ppw_sorter_rewind(gathering->receives);

    const struct ppw_sighting *send = ppw_sorter_next(gathering->sends),
                              *receive = ppw_sorter_next(gathering->receives);

    while (send && receive) {
        int order = memcmp(&send->channel, &receive->channel, sizeof send->channel);
        struct ppw_message_end from = { gathering->members[send->member]->host, send->ns },
                               to = { gathering->members[receive->member]->host, receive->ns };

        if (!order && from.host != to.host)
            ppw_messages_add(messages, &from, 1, &to, 1);
        if (order <= 0)
            send = ppw_sorter_next(gathering->sends);
        if (order >= 0)
            receive = ppw_sorter_next(gathering->receives);
    }
}

/* Counting pairs the wrong ends when a ring has dropped the first ones. */
static bool has_whole_start(const struct ppw_member *member)
{
    const struct ppw_spool_head *head = &member->spool->head;

    return head->has_trace && head->rank >= 0 && !head->troubles[PPW_TROUBLE_RING];
}

/* A run may have a second host only for its launcher. */
static bool are_several(const GArray *hosts)
{
    const struct ppw_rank_host *all = (const struct ppw_rank_host *)hosts->data;

    for (unsigned i = 1; i < hosts->len; i++)
        if (all[i].host != all->host)
            return true;
    return false;
}

static void scan_members(struct gathering *gathering, uint32_t count, GArray *hosts,
                         GError **failure)
{
    ppw_message_scan *scan = ppw_message_scan_new(hosts, failure);
    g_autoptr(GArray) far = g_array_new(false, false, sizeof(uint32_t));

    for (uint32_t i = 0; i < count; i++) {
        const struct ppw_member *member = gathering->members[i];
        struct ppw_sighting sighting;

        if (!has_whole_start(member))
            continue;
        if (member->spool->far.all) {
            g_array_append_val(far, i);
            continue;
        }
        ppw_spool_attach(member->spool);
        ppw_message_scan_read(scan, member);
        ppw_spool_detach(member->spool);
        while (ppw_message_scan_next(scan, &sighting)) {
            sighting.member = i;
            gather(gathering, &sighting);
        }
    }
    ppw_message_scan_free(scan);
    if (far->len)
        ppw_far_spools_scan(gathering->members, far, hosts, gather, gathering);
}

ppw_messages *ppw_messages_between_hosts(const GPtrArray *members, GError **failure)
{
    struct ppw_member *const *all = (struct ppw_member *const *)members->pdata;
    g_autoptr(GArray) hosts = g_array_new(false, false, sizeof(struct ppw_rank_host));
    ppw_messages *messages = ppw_messages_new(failure);

    for (unsigned i = 0; i < members->len; i++)
        if (has_whole_start(all[i]))
            g_array_append_vals(hosts,
                                &(struct ppw_rank_host){ all[i]->process.rank, all[i]->host }, 1);
    if (!are_several(hosts))
        return messages;

    struct gathering gathering = {
        all,
        ppw_sorter_new(sizeof(struct ppw_sighting), by_channel, PPW_SORTER_BYTES, failure),
        ppw_sorter_new(sizeof(struct ppw_sighting), by_channel, PPW_SORTER_BYTES, failure),
        ppw_meetings_new(failure),
    };

    scan_members(&gathering, members->len, hosts, failure);
    pair_up(&gathering, messages);
    ppw_sorter_free(gathering.sends);
    ppw_sorter_free(gathering.receives);
    ppw_meetings_finish(gathering.meetings, messages);
    return messages;
}
