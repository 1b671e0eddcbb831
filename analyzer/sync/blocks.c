/* A receive takes its turn when it is posted, but only its end says which message it got. So a
 * block holds its last steps back until their receives have been read. */
#include "analyzer/sync/steps.h"

#define SHORTEST_FAR_PROBE 64 /* steps after which a probe is taken to have found nothing */

void ppw_block_pass_on(const struct ppw_block *block, struct ppw_block *next)
{
    size_t acts = 0, works = 0;

    next->steps.count = next->acts.count = next->works.count = next->ready = 0;
    next->events = 0;
    for (size_t i = block->ready; i < block->steps.count; i++) {
        *PPW_APPEND(next->steps) = block->steps.items[i];
        acts += block->steps.items[i].acts;
        works += block->steps.items[i].works;
    }
    for (size_t i = block->acts.count - acts; i < block->acts.count; i++)
        *PPW_APPEND(next->acts) = block->acts.items[i];
    for (size_t i = block->works.count - works; i < block->works.count; i++)
        *PPW_APPEND(next->works) = block->works.items[i];
}

void ppw_block_clear(struct ppw_block *block)
{
    g_free(block->steps.items);
    g_free(block->acts.items);
    g_free(block->works.items);
    *block = (struct ppw_block){ 0 };
}

static void learn(struct ppw_act *act, const struct ppw_act *from)
{
    act->peer = from->peer;
    act->group = from->group;
    act->key = from->key;
}

static struct ppw_key3 request_key(const struct ppw_act *act)
{
    return (struct ppw_key3){ act->request, .kind = 1 };
}

/* Backwards, so that each post finds the next end of its request. */
void ppw_block_look_ahead(struct ppw_block *block, bool gives_up)
{
    size_t count = block->steps.count, at = block->acts.count;
    size_t patient_from = gives_up ? (count + 1) / 2 : 0;
    const struct ppw_act *receive = NULL;
    struct ppw_map3 ends;

    ppw_map3_init(&ends);
    block->ready = block->is_last ? count : count - 1; /* a begin or join may yet add to the last */
    for (size_t i = count; i-- > 0;)
        for (uint32_t left = block->steps.items[i].acts; left > 0; left--) {
            struct ppw_act *act = &block->acts.items[--at];
            bool is_open = false;

            if (act->kind == PPW_ACT_RECEIVE && !act->request) {
                receive = act;
            } else if (act->kind >= PPW_ACT_RECEIVE && act->kind <= PPW_ACT_CANCEL) {
                ppw_map3_get(&ends, request_key(act))->value = at + 1;
            } else if (act->kind == PPW_ACT_POST) {
                uint32_t end = ppw_map3_take(&ends, request_key(act));

                if (end && block->acts.items[end - 1].kind == PPW_ACT_RECEIVE)
                    learn(act, &block->acts.items[end - 1]);
                else if (end)
                    act->kind = PPW_ACT_NOTHING;
                is_open = !end;
                receive = act;
            } else if (act->kind == PPW_ACT_SEND && act->request) {
                uint32_t end = ppw_map3_take(&ends, request_key(act));

                if (end && block->acts.items[end - 1].kind == PPW_ACT_CANCEL)
                    act->kind = PPW_ACT_NOTHING;
            } else if (act->kind == PPW_ACT_PROBE) {
                if (receive)
                    learn(act, receive);
                is_open = act->peer == PPW_NO_ID && count - i < SHORTEST_FAR_PROBE;
            }
            if (is_open && !block->is_last && i >= patient_from)
                block->ready = MIN(block->ready, i);
        }
    ppw_map3_clear(&ends);
}
