/* What probes say about the run's shape: ranks, nodes and groups. */
#include "record/probes/probe.h"

#include "record/runtime/life.h"

#include <string.h>

struct group_request {
    uint64_t identity;
    const uint32_t *nodes;
    uint32_t count;
    const char *name;
    uint32_t id;
};

static bool may_define(void)
{
    return *ppw_process.is_recording && ppw_process_is_ours();
}

static uint32_t define_text(const char *text)
{
    return text ? ppw_define_string(text, strnlen(text, PPW_EVENT_MAX_TEXT)) : PPW_SPOOL_NONE;
}

static void define_string(struct ppw_lane *lane, void *argument)
{
    struct group_request *request = argument;

    (void)lane;
    ppw_mutex_lock(&ppw_process.lock);
    request->id = define_text(request->name);
    ppw_mutex_unlock(&ppw_process.lock);
}

/* A signal handler cannot come here amid work that is aside, since signals are blocked there. */
uint32_t ppw_probe_string(const char *text)
{
    struct group_request request = { .name = text, .id = PPW_SPOOL_NONE };

    if (may_define())
        ppw_aside(NULL, define_string, &request);
    return request.id;
}

static bool define_spans(const struct group_request *request, struct ppw_spool_group *group)
{
    const uint32_t *nodes = request->nodes;

    group->first_span = (uint32_t)ppw_process.head->tables[PPW_SPOOL_SPANS].count;
    for (uint32_t at = 0; at < request->count; group->spans++) {
        struct ppw_spool_span span = { .first = nodes[at++], .count = 1 };

        span.step = at < request->count ? nodes[at] - span.first : 0;
        for (; at < request->count && nodes[at] - nodes[at - 1] == span.step; at++)
            span.count++;
        if (ppw_define(PPW_SPOOL_SPANS, &span) == PPW_SPOOL_NONE)
            return false;
    }
    return true;
}

static void define_group(struct ppw_lane *lane, void *argument)
{
    struct group_request *request = argument;
    struct ppw_spool_group group = { .identity = request->identity };

    (void)lane;
    ppw_mutex_lock(&ppw_process.lock);
    group.name = define_text(request->name);
    if (define_spans(request, &group))
        request->id = ppw_define(PPW_SPOOL_GROUPS, &group) + 1;
    ppw_mutex_unlock(&ppw_process.lock);
    if (!request->id)
        ppw_trouble(PPW_TROUBLE_DISK_PROFILE);
}

uint32_t ppw_probe_group(uint64_t identity, const uint32_t *nodes, uint32_t count, const char *name)
{
    struct group_request request = { identity, nodes, count, name, 0 };

    if (may_define())
        ppw_aside(NULL, define_group, &request);
    return request.id;
}

void ppw_probe_rank(uint32_t rank, uint32_t world_size)
{
    if (may_define()) {
        ppw_process.head->rank = (int32_t)rank;
        ppw_process.head->world_size = world_size;
        ppw_process.head->has_met_ranks = true;
    }
}

void ppw_probe_thread_node(uint32_t node, uint32_t world_size)
{
    struct ppw_lane *lane = may_define() ? ppw_lane_begin(NULL) : NULL;

    if (lane) {
        lane->thread.node = 1 + node;
        ppw_process.head->world_size = world_size;
    }
}

void ppw_probe_trouble(enum ppw_spool_trouble trouble)
{
    if (*ppw_process.is_recording)
        ppw_trouble(trouble);
}

const char *ppw_probe_spool_folder(void)
{
    return may_define() ? ppw_process.settings.spool_folder : NULL;
}

void ppw_probe_look_finished(bool is_on)
{
    if (is_on)
        ppw_process_end();
    else
        ppw_process_carry_on();
}

bool ppw_probe_create_helpers(bool is_on)
{
    struct ppw_lane *lane = ppw_lane_begin(NULL);
    bool was_on = lane && lane->creates_helpers;

    if (lane)
        lane->creates_helpers = is_on;
    return was_on;
}
