/* Follows a location's stack through its events and cuts it into steps. */
#include "analyzer/sync/steps.h"

#include "analyzer/sync/sync.h"

#define TICK_EVENTS (1 << 16) /* of work, at most, in one step */
#define BLOCK_TICKS 4
#define WORKS_A_STEP 8
#define BOTH_ENDS (PPW_STEP_SIGNALS | PPW_STEP_NEEDS)

struct frame {
    uint32_t site, region;
    uint32_t call; /* the depth of the call that it is or is part of; 0 for work */
};

struct ppw_decoder {
    const struct ppw_decoding *decoding;
    const struct ppw_location *location;
    ppw_events *events;
    const struct ppw_event *next, *end;
    PPW_LIST(struct frame) stack; /* from the thread's root */
    struct ppw_claims claims;
    struct ppw_block *block;
    struct ppw_work_sums *sums;

    int64_t from_ns, now_ns, cut_ns;
    struct ppw_step step; /* the call under way */
    size_t first_act;
    /* A begin or join at this time is what the last call waited for. */
    int64_t adjoining_ns;
    /* Since the last step, if that is a call that came to nothing and no function has been called.
     */
    struct {
        bool is_open;
        unsigned samples, hits; /* all, and those in the same call */
    } polling;
    unsigned events_to_tick, ticks;
    bool is_new, has_stopped;
};

static struct ppw_descent *trace_descents(const struct ppw_records *records)
{
    struct ppw_descent *descents = g_new0(struct ppw_descent, records->process_count);

    for (uint32_t i = 0; i < records->process_count; i++) {
        uint32_t parent = records->processes[i].parent;
        bool is_heir =
            parent < i && records->processes[i].start_ns >= records->processes[parent].end_ns;

        descents[i].founder = is_heir ? descents[parent].founder : i;
        if (is_heir)
            descents[parent].has_heir = true;
    }
    return descents;
}

void ppw_decoding_init(struct ppw_decoding *decoding, ppw_reader *reader, GCancellable *cancellable)
{
    const struct ppw_records *records = ppw_reader_records(reader);
    size_t locations = MAX(records->location_count, 1);

    *decoding = (struct ppw_decoding){
        .reader = reader,
        .records = records,
        .cancellable = cancellable,
        .roles = g_new(struct ppw_site_role, records->site_count),
        .descents = trace_descents(records),
        .cuts = { PPW_TIME_MAX, PPW_TIME_MAX },
        .block_steps = CLAMP((1 << 18) / locations, 16, 2048),
        .most_acts = CLAMP((1 << 21) / locations, 1 << 12, 1 << 18),
    };
    for (uint32_t i = 0; i < records->site_count; i++) {
        const struct ppw_region *region = &records->regions[records->sites[i].region];

        decoding->roles[i] = (struct ppw_site_role){ records->sites[i].region, region->class,
                                                     region->class == PPW_CLASS_INBOUND &&
                                                         g_str_has_suffix(region->name, "robe"),
                                                     ppw_rim_of(region) != PPW_RIM_NONE };
    }
}

void ppw_decoding_clear(struct ppw_decoding *decoding)
{
    g_free(decoding->roles);
    g_free(decoding->descents);
}

static inline struct frame *top(const ppw_decoder *decoder)
{
    return &decoder->stack.items[decoder->stack.count - 1];
}

static inline void pass_time(ppw_decoder *decoder, int64_t time_ns)
{
    if (decoder->decoding->wants_work)
        ppw_work_add(decoder->sums, top(decoder)->region, time_ns - decoder->now_ns);
    decoder->now_ns = time_ns;
}

static inline void begin_step(ppw_decoder *decoder, uint32_t site, uint8_t class, uint8_t flags)
{
    decoder->step = (struct ppw_step){ .start_ns = decoder->now_ns,
                                       .site = site,
                                       .depth = top(decoder)->call,
                                       .flags = flags,
                                       .class = class };
    decoder->first_act = decoder->block->acts.count;
}

static inline void begin_call(ppw_decoder *decoder, uint8_t flags)
{
    uint32_t site = decoder->stack.items[top(decoder)->call].site;
    const struct ppw_site_role *role = &decoder->decoding->roles[site];

    begin_step(decoder, site, role->class, flags | (role->is_probe ? PPW_STEP_PROBE : 0));
}

/* Of a loop's polls the trace has the first, and the one that succeeds with no length. If samples
 * say that the loop did little else, all of it is one call. */
static bool ends_polling(const ppw_decoder *decoder, int64_t time_ns)
{
    const struct ppw_block *block = decoder->block;

    return decoder->step.start_ns == time_ns && decoder->polling.hits &&
           4 * decoder->polling.hits >= 3 * decoder->polling.samples &&
           block->steps.items[block->steps.count - 1].site == decoder->step.site;
}

static void lengthen_poll(ppw_decoder *decoder, int64_t time_ns)
{
    struct ppw_block *block = decoder->block;
    struct ppw_step *poll = &block->steps.items[block->steps.count - 1];
    size_t works = block->works.count;

    ppw_work_flush(decoder->sums, &decoder->claims, &block->works);
    block->works.count = works;
    decoder->claims.count = 0;
    poll->end_ns = time_ns;
    poll->acts += block->acts.count - decoder->first_act;
    poll->flags |= decoder->step.flags;
    decoder->polling.is_open = false;
}

static inline void end_step(ppw_decoder *decoder, int64_t time_ns, uint8_t flags)
{
    struct ppw_block *block = decoder->block;
    struct ppw_step *step = &decoder->step;
    bool is_idle = block->acts.count == decoder->first_act;

    decoder->now_ns = time_ns;
    if (is_idle && step->class >= PPW_CLASS_IO) { /* it is work like any other */
        if (decoder->decoding->wants_work)
            ppw_work_add(decoder->sums, decoder->decoding->roles[step->site].region,
                         time_ns - MAX(step->start_ns, decoder->from_ns));
        if (step->class == PPW_CLASS_RECORDER && step->start_ns == decoder->adjoining_ns)
            decoder->adjoining_ns = time_ns;
        return;
    }
    if (G_UNLIKELY(decoder->polling.is_open) && ends_polling(decoder, time_ns)) {
        lengthen_poll(decoder, time_ns);
        return;
    }
    decoder->polling.is_open = is_idle && step->depth && !flags;
    decoder->polling.samples = decoder->polling.hits = 0;
    if (is_idle && step->flags & PPW_STEP_PROBE)
        *PPW_APPEND(block->acts) = (struct ppw_act){ .kind = PPW_ACT_PROBE, .peer = PPW_NO_ID };

    uint32_t works =
        decoder->sums->count ? ppw_work_flush(decoder->sums, &decoder->claims, &block->works) : 0;

    /* Field by field: a wide copy of what was just written in parts would stall. */
    *PPW_APPEND(block->steps) = (struct ppw_step){ step->start_ns,
                                                   time_ns,
                                                   step->site,
                                                   step->depth,
                                                   block->acts.count - decoder->first_act,
                                                   works,
                                                   step->flags | flags,
                                                   step->class };
    decoder->adjoining_ns = step->depth ? time_ns : PPW_TIME_MIN;
    decoder->events_to_tick = TICK_EVENTS;
}

static void tick(ppw_decoder *decoder, int64_t time_ns)
{
    pass_time(decoder, time_ns);
    begin_step(decoder, PPW_NO_ID, PPW_CLASS_COMPUTE, PPW_STEP_TICK);
    end_step(decoder, time_ns, 0);
    decoder->ticks++;
}

/* The last act is outside any call. */
static void place_bare_act(ppw_decoder *decoder, int64_t time_ns, uint8_t flags)
{
    struct ppw_block *block = decoder->block;
    uint8_t kind = block->acts.items[block->acts.count - 1].kind;

    pass_time(decoder, time_ns);
    if (time_ns == decoder->adjoining_ns && (kind == PPW_ACT_BEGIN || kind == PPW_ACT_JOIN)) {
        block->steps.items[block->steps.count - 1].acts++;
        block->steps.items[block->steps.count - 1].flags |= flags;
        return;
    }
    begin_step(decoder, top(decoder)->site, PPW_CLASS_COMPUTE,
               kind == PPW_ACT_BREAK ? PPW_STEP_TICK : 0);
    decoder->first_act--;
    end_step(decoder, time_ns, flags);
}

static inline void place_act(ppw_decoder *decoder, int64_t time_ns, uint8_t flags)
{
    if (top(decoder)->call)
        decoder->step.flags |= flags;
    else
        place_bare_act(decoder, time_ns, flags);
}

static void add_act(ppw_decoder *decoder, int64_t time_ns, struct ppw_act act, uint8_t flags)
{
    *PPW_APPEND(decoder->block->acts) = act;
    place_act(decoder, time_ns, flags);
}

static inline uint32_t small(uint64_t number)
{
    return MIN(number, PPW_NO_ID);
}

static inline void take_transfer(ppw_decoder *decoder, const struct ppw_event *event)
{
    static const uint8_t kinds[] = {
        [PPW_TRANSFER_SEND] = PPW_ACT_SEND,         [PPW_TRANSFER_RECEIVE] = PPW_ACT_RECEIVE,
        [PPW_TRANSFER_PUT] = PPW_ACT_WRITE,         [PPW_TRANSFER_ATOMIC] = PPW_ACT_WRITE,
        [PPW_TRANSFER_POST] = PPW_ACT_POST,         [PPW_TRANSFER_CANCEL] = PPW_ACT_CANCEL,
        [PPW_TRANSFER_COMPLETE] = PPW_ACT_COMPLETE, [PPW_TRANSFER_AWAIT] = PPW_ACT_AWAIT,
        [PPW_TRANSFER_NOTIFY] = PPW_ACT_NOTIFY,     [PPW_TRANSFER_EXPECT] = PPW_ACT_EXPECT,
        [PPW_TRANSFER_HEED] = PPW_ACT_HEED,
    };
    uint64_t kind = ppw_event_arg(event, PPW_TRANSFER_ARG_KIND);
    uint64_t request = ppw_event_arg(event, PPW_TRANSFER_ARG_REQUEST);
    uint8_t act = kind < G_N_ELEMENTS(kinds) ? kinds[kind] : PPW_ACT_NOTHING;
    bool only_starts = act == PPW_ACT_WRITE || (request && act <= PPW_ACT_POST);
    bool only_ends = request && act >= PPW_ACT_RECEIVE && act <= PPW_ACT_CANCEL;

    if (act == PPW_ACT_NOTHING)
        return;
    *PPW_APPEND(decoder->block->acts) = (struct ppw_act){
        .key = ppw_event_arg(event, PPW_TRANSFER_ARG_TAG),
        .request = request,
        .bytes = (int64_t)MIN(ppw_event_arg(event, PPW_TRANSFER_ARG_BYTES), INT64_MAX),
        .peer =
            act == PPW_ACT_POST ? PPW_NO_ID : small(ppw_event_arg(event, PPW_TRANSFER_ARG_PEER)),
        .group = small(ppw_event_arg(event, PPW_TRANSFER_ARG_GROUP)),
        .kind = act,
    };
    place_act(decoder, event->time_ns,
              only_starts ? PPW_STEP_SIGNALS
              : only_ends ? PPW_STEP_NEEDS
                          : BOTH_ENDS);
}

static void take_sample(ppw_decoder *decoder, const struct ppw_event *sample)
{
    const struct ppw_records *records = decoder->decoding->records;
    const struct frame *live =
        top(decoder) - MIN(ppw_event_arg(sample, 1), decoder->stack.count - 1);
    uint32_t hit = ppw_sampled_region(records, sample, live->region);

    pass_time(decoder, sample->time_ns);
    decoder->polling.samples++;
    decoder->polling.hits += records->regions[hit].class != PPW_CLASS_COMPUTE;
    if (decoder->decoding->wants_work)
        ppw_work_claim(decoder->sums, &decoder->claims, top(decoder)->region, hit,
                       ppw_event_arg(sample, 0));
}

static void take_other(ppw_decoder *decoder, const struct ppw_event *event)
{
    static const uint8_t kinds[] = {
        [PPW_EVENT_FORK] = PPW_ACT_FORK,       [PPW_EVENT_JOIN] = PPW_ACT_JOIN,
        [PPW_EVENT_BEGIN] = PPW_ACT_BEGIN,     [PPW_EVENT_END] = PPW_ACT_END,
        [PPW_EVENT_ACQUIRE] = PPW_ACT_ACQUIRE, [PPW_EVENT_RELEASE] = PPW_ACT_RELEASE,
    };
    uint64_t first = ppw_event_arg(event, 0), second = ppw_event_arg(event, 1);
    struct ppw_act act = { .key = second, .detail = MIN(first, UINT8_MAX) };

    if (event->kind == PPW_EVENT_SAMPLE && !top(decoder)->call) {
        take_sample(decoder, event);
    } else if (event->kind == PPW_EVENT_COLLECTIVE) {
        act.kind = PPW_ACT_COLLECTIVE;
        act.group = small(second);
        act.peer = small(ppw_event_arg(event, 2) - 1);
        act.request = ppw_event_arg(event, 5);
    } else if (event->kind == PPW_EVENT_LOSS && first != PPW_LOSS_REENTRY) {
        act.kind = PPW_ACT_BREAK;
        decoder->has_stopped = true;
    } else if (event->kind < G_N_ELEMENTS(kinds)) {
        act.kind = kinds[event->kind];
    }
    if (act.kind != PPW_ACT_NOTHING)
        add_act(decoder, event->time_ns, act,
                act.kind == PPW_ACT_BEGIN || act.kind == PPW_ACT_JOIN ? PPW_STEP_NEEDS
                : act.kind == PPW_ACT_RELEASE                         ? PPW_STEP_SIGNALS
                                                                      : BOTH_ENDS);
}

static inline void push(ppw_decoder *decoder, uint32_t site, uint32_t outer_call)
{
    const struct ppw_site_role *role = &decoder->decoding->roles[site];
    uint32_t call = outer_call ? outer_call : (uint32_t)decoder->stack.count;

    *PPW_APPEND(decoder->stack) =
        (struct frame){ site, role->region, role->class == PPW_CLASS_COMPUTE ? 0 : call };
}

static inline void enter(ppw_decoder *decoder, const struct ppw_event *event)
{
    uint32_t outer_call = top(decoder)->call;

    if (!outer_call)
        pass_time(decoder, event->time_ns);
    push(decoder, event->site, outer_call);
    decoder->polling.is_open &= top(decoder)->call != 0;
    if (outer_call && !top(decoder)->call)
        end_step(decoder, event->time_ns, PPW_STEP_SPLIT);
    else if (!outer_call && top(decoder)->call)
        begin_call(decoder, 0);
}

static inline void leave(ppw_decoder *decoder, int64_t time_ns, bool has_returned)
{
    uint32_t call = top(decoder)->call;

    if (!call)
        pass_time(decoder, time_ns);
    decoder->stack.count--;
    if (call == decoder->stack.count)
        end_step(decoder, time_ns, has_returned ? 0 : PPW_STEP_UNWOUND);
    else if (!call && top(decoder)->call)
        begin_call(decoder, PPW_STEP_RESUMED);
}

static void pass_cuts(ppw_decoder *decoder, int64_t time_ns)
{
    const int64_t *cuts = decoder->decoding->cuts;

    for (int i = 0; i < 2; i++)
        if (cuts[i] > decoder->now_ns && cuts[i] <= time_ns && !top(decoder)->call)
            tick(decoder, cuts[i]);
    decoder->cut_ns = time_ns < cuts[0] ? cuts[0] : time_ns < cuts[1] ? cuts[1] : PPW_TIME_MAX;
}

/* A process has no events for its own start and end. */
static void add_own_act(ppw_decoder *decoder, enum ppw_act_kind kind, uint64_t pid)
{
    if (decoder->location->thread == 0)
        add_act(decoder, decoder->now_ns,
                (struct ppw_act){ .key = pid, .kind = kind, .detail = PPW_SUBJECT_PROCESS },
                BOTH_ENDS);
}

static void begin_process(ppw_decoder *decoder)
{
    const struct ppw_process *process =
        &decoder->decoding->records->processes[decoder->location->process];

    if (process->parent != PPW_NO_ID)
        add_own_act(decoder, PPW_ACT_BEGIN, process->pid);
}

/* An heir ends in its founder's name. */
static void end_process(ppw_decoder *decoder)
{
    const struct ppw_descent *descent = &decoder->decoding->descents[decoder->location->process];
    const struct ppw_process *founder = &decoder->decoding->records->processes[descent->founder];

    if (descent->has_heir)
        add_own_act(decoder, PPW_ACT_FORK, 0);
    if (founder->parent != PPW_NO_ID)
        add_own_act(decoder, PPW_ACT_END, founder->pid);
}

static void finish(ppw_decoder *decoder)
{
    int64_t end_ns = decoder->now_ns;

    if (!decoder->has_stopped)
        end_ns = MAX(end_ns, decoder->location->end_ns);
    pass_cuts(decoder, end_ns);
    while (decoder->stack.count > 1)
        leave(decoder, end_ns, false);
    tick(decoder, end_ns);
    end_process(decoder);
    decoder->block->is_last = true;
}

static inline void take(ppw_decoder *decoder, const struct ppw_event *event)
{
    if (G_UNLIKELY(event->time_ns >= decoder->cut_ns))
        pass_cuts(decoder, event->time_ns);
    if (G_UNLIKELY(event->inferred) && !decoder->has_stopped)
        add_act(decoder, event->time_ns, (struct ppw_act){ .kind = PPW_ACT_BREAK }, BOTH_ENDS);
    decoder->has_stopped = event->inferred;
    if (event->kind == PPW_EVENT_ENTER || event->kind == PPW_EVENT_RESUME)
        enter(decoder, event);
    else if (event->kind <= PPW_EVENT_SUSPEND)
        leave(decoder, event->time_ns, event->kind == PPW_EVENT_LEAVE);
    else if (event->kind == PPW_EVENT_TRANSFER)
        take_transfer(decoder, event);
    else
        take_other(decoder, event);
}

/* Stops just after a step, when the thread's sums hold nothing of this location. */
static bool decode(ppw_decoder *decoder, size_t steps, GError **error)
{
    struct ppw_block *block = decoder->block;
    size_t works = block->works.count + WORKS_A_STEP * decoder->decoding->block_steps;

    for (decoder->ticks = 0;;) {
        while (decoder->next != decoder->end) {
            const struct ppw_event *event = decoder->next++;
            size_t before = block->steps.count;

            take(decoder, event);
            if (G_UNLIKELY(decoder->events_to_tick-- == 0)) {
                decoder->events_to_tick = 0;
                if (!top(decoder)->call && event->time_ns > decoder->adjoining_ns)
                    tick(decoder, event->time_ns);
            }
            if (block->steps.count != before &&
                (block->steps.count >= steps || block->works.count >= works ||
                 decoder->ticks >= BLOCK_TICKS) &&
                !decoder->sums->count && !top(decoder)->call)
                return true;
        }
        if (g_cancellable_set_error_if_cancelled(decoder->decoding->cancellable, error))
            return false;

        int count = ppw_events_next(decoder->events, &decoder->next, error);

        if (count == 0)
            finish(decoder);
        if (count <= 0)
            return count == 0;
        decoder->end = decoder->next + count;
        block->events += count;
    }
}

bool ppw_decoder_fill(ppw_decoder *decoder, struct ppw_block *block, struct ppw_work_sums *sums,
                      GError **error)
{
    const struct ppw_decoding *decoding = decoder->decoding;

    decoder->block = block;
    decoder->sums = sums;
    if (decoder->is_new && decoder->from_ns <= decoder->location->start_ns)
        begin_process(decoder);
    decoder->is_new = false;
    do {
        size_t count = block->steps.count;

        if (!decode(decoder, count + MAX(count / 2, decoding->block_steps), error))
            return false;
        ppw_block_look_ahead(block,
                             MAX(block->steps.count, block->acts.count) >= decoding->most_acts ||
                                 block->works.count >= WORKS_A_STEP * decoding->most_acts);
    } while (!block->is_last && block->ready * 4 < block->steps.count);
    return true;
}

static void push_root(ppw_decoder *decoder)
{
    const struct ppw_records *records = decoder->decoding->records;
    uint32_t path = decoder->location->last_path;
    struct frame root = { PPW_NO_ID, 0, 0 };

    while (path != PPW_NO_ID && records->paths[path].parent != PPW_NO_ID)
        path = records->paths[path].parent;
    if (path != PPW_NO_ID)
        root.region = records->sites[records->paths[path].site].region;
    *PPW_APPEND(decoder->stack) = root;
}

ppw_decoder *ppw_decoder_new(const struct ppw_decoding *decoding, uint32_t location,
                             int64_t from_ns, GError **error)
{
    ppw_decoder *decoder = g_new(ppw_decoder, 1);
    size_t depth;

    *decoder = (ppw_decoder){
        .decoding = decoding,
        .location = &decoding->records->locations[location],
        .from_ns = from_ns,
        .now_ns = from_ns,
        .cut_ns = decoding->cuts[0],
        .adjoining_ns = PPW_TIME_MIN,
        .events_to_tick = TICK_EVENTS,
        .is_new = true,
    };
    push_root(decoder);
    decoder->events = ppw_events_open(decoding->reader, location, from_ns, PPW_TIME_MAX, error);
    if (!decoder->events) {
        ppw_decoder_free(decoder);
        return NULL;
    }

    const struct ppw_frame *opening = ppw_events_opening_stack(decoder->events, &depth);

    for (size_t i = 0; i < depth; i++)
        push(decoder, opening[i].site, top(decoder)->call);
    if (top(decoder)->call) { /* it started too early to count, but may take a begin with it */
        uint32_t site = decoder->stack.items[top(decoder)->call].site;

        decoder->step = (struct ppw_step){ .start_ns = from_ns - 1,
                                           .site = site,
                                           .depth = top(decoder)->call,
                                           .class = decoding->roles[site].class };
    }
    return decoder;
}

void ppw_decoder_free(ppw_decoder *decoder)
{
    if (!decoder)
        return;
    ppw_events_close(decoder->events);
    g_free(decoder->stack.items);
    g_free(decoder);
}
