/* What is in flight between locations, as a sweep passes their steps in order of time. */
#pragma once

#include "analyzer/sync/blame.h"
#include "analyzer/sync/steps.h"

/* A message, a collective, or something that a location may wait for. Known by its place among the
 * ties, 0 being none. Making a tie moves the others. */
struct ppw_tie {
    /* A send and its post; a last arrival and the root's. Their location is PPW_NO_ID until then.
     */
    struct ppw_sync_point points[2];
    union {
        struct {
            int64_t bytes;
            uint64_t tag;
            /* The call that received it, if that ended before the send. */
            struct ppw_sync_point received;
            int64_t received_from_ns;
            uint32_t peer;
            bool is_ignorant; /* a post that has not taken its turn */
            bool is_cancelled;
        } message;
        struct ppw_gathering {
            struct ppw_key3 key;
            uint32_t size; /* 0 for threads */
            uint32_t arrived, root;
            uint8_t kind;
            bool is_open, is_mixed;
        } collective;
        uint32_t place; /* of an arrival at a scan */
    };
    uint32_t next, holders;
};

enum ppw_tie_key {
    PPW_KEY_CHANNEL = 1,
    PPW_KEY_REQUEST,
    PPW_KEY_SPLIT,
    PPW_KEY_TURN, /* a node's count of a group's collectives */
    PPW_KEY_COLLECTIVE,
    PPW_KEY_BARRIER,
    PPW_KEY_WATCH,
    PPW_KEY_FORK,
    PPW_KEY_END,
    PPW_KEY_OUTER_TEAM,
    PPW_KEY_NOTIFICATION,
};

/* What a call has begun and finishes itself. */
enum ppw_hold {
    PPW_HOLD_SEND,
    PPW_HOLD_RECEIVE,
    PPW_HOLD_COLLECTIVE,
    PPW_HOLDS
};

struct ppw_party {
    uint32_t node, process;
    uint32_t address; /* the node that its messages come from */
    uint32_t held[PPW_HOLDS];
    uint32_t barrier;   /* of its team, while it runs tasks there */
    uint32_t last_poll; /* the site of the call before, if that came to nothing */
    bool is_left_out;   /* lost events hide what its step waits for */
    uint64_t team;      /* 1 more than the innermost one's id */
    int64_t done_ns;    /* the end of its last step */
    int64_t busy_ns;    /* the end of its last work, or of a call that returned */
};

struct ppw_node_state {
    uint32_t awaiting; /* calls that wait for a value */
    bool is_broken;
};

struct ppw_process_state {
    uint32_t last_task; /* a tie with the latest end of a task */
    uint32_t relay;     /* a tie for its indirect children: see threads.c */
    bool is_indirect;   /* no fork named its pid */
    bool is_broken;
};

/* All that changes as a sweep goes, but for histories and replays. */
struct ppw_match_state {
    struct ppw_map3 map;
    PPW_LIST(struct ppw_tie) ties;
    uint32_t free_tie;
    struct ppw_party *parties;
    struct ppw_node_state *nodes;
    struct ppw_process_state *processes;
    uint32_t broken_nodes;
    uint32_t ignorant_posts; /* posts that do not know their message yet */
};

/* A replay runs beside the sweep, with some of the time taken out. */
struct ppw_replay_plan {
    uint32_t location; /* or PPW_NO_ID for all */
    uint32_t region; /* or, in the first, PPW_NO_ID for all calls that communicate or synchronise */
};

/* For the parts of the engine that build on a sweep. Each may be NULL. */
struct ppw_match_hooks {
    /* A stretch of work, or of a call after its wait. */
    void (*busy)(void *data, uint32_t location, int64_t from_ns, int64_t to_ns,
                 const struct ppw_work *works, uint32_t count);
    /* A location waited from `start_ns` for the cause, or owes its start to it. */
    void (*held_up)(void *data, uint32_t location, int64_t start_ns, struct ppw_sync_point cause);
    void *data;
};

#define PPW_RECENT_CHANNELS 1024
#define PPW_MAX_REPLAYS 64

struct ppw_matcher {
    const struct ppw_decoding *decoding;
    const struct ppw_records *records;
    struct ppw_sync_visitor visitor;
    struct ppw_match_hooks hooks;
    int64_t from_ns, to_ns;
    int64_t whole_ns; /* from when a ring has kept every location's events */
    uint32_t node_count, world_size;
    struct ppw_match_state state;
    struct ppw_sync_report report;
    bool has_cut_ends; /* it is a slice of time, beyond which a message may have its other end */
    ppw_histories *histories; /* or NULL */
    int64_t early_messages;   /* with one end before to_ns and the other still to come */
    uint32_t *group_checks;   /* by group: 1 + broken_nodes when it was last whole, or PPW_NO_ID */
    struct ppw_recent_post {
        size_t hash;
        int64_t posted_ns;
    } recent[PPW_RECENT_CHANNELS];

    const struct ppw_replay_plan *replays;
    uint32_t replay_count;
    /* Replays are to give the most that can be gained. So where the order of locks, or the choice
     * of a thread for some work, could come out otherwise, they take the best case. */
    bool may_reorder;
    uint64_t *replays_by_region; /* a bit for each that takes it out */
    double *gains;               /* by location and replay: how much earlier it is there */
    double *clocks;              /* by tie, point and replay: when that happens there */
    double *ready;               /* by replay: when the step in hand can end, but for a lock */
    double *unlocked;            /* and when that is released */
    size_t clock_capacity;

    /* The step in hand. */
    uint32_t location;
    struct ppw_party *party;
    const struct ppw_step *step;
    PPW_LIST(struct ppw_dependency) found;
    struct ppw_meeting {
        uint64_t set; /* or 0 */
        uint32_t size;
        int64_t time_ns; /* or PPW_TIME_MIN if the collective does not bring all together */
    } meeting;
    bool is_born;  /* the location starts with it */
    bool is_dealt; /* another location could have taken the work that follows */
    bool is_unresolved, has_ready;
};

/* state.c */
bool ppw_matcher_init(struct ppw_matcher *matcher, const struct ppw_decoding *decoding,
                      int64_t *first_ns, GError **error);
void ppw_matcher_clear(struct ppw_matcher *matcher);
/* Returns the copy's size. */
size_t ppw_match_state_copy(const struct ppw_matcher *matcher, const struct ppw_match_state *from,
                            struct ppw_match_state *to);
void ppw_match_state_clear(struct ppw_match_state *state);
void ppw_matcher_break(struct ppw_matcher *matcher, int64_t time_ns);
bool ppw_group_is_broken(struct ppw_matcher *matcher, uint32_t group);
void ppw_ties_grow(struct ppw_matcher *matcher);

/* match.c. Each is for the step in hand. */
void ppw_match_start(struct ppw_matcher *matcher, const struct ppw_act *acts,
                     const struct ppw_work *works);
/* 0 if all its causes have come. Otherwise the larger, the surer it is that it needs another. */
uint32_t ppw_match_lack(struct ppw_matcher *matcher, const struct ppw_act *acts);
void ppw_match_end(struct ppw_matcher *matcher, const struct ppw_act *acts);
/* The step depends on a point of a tie. Returns NULL if that is its own location's. */
struct ppw_dependency *ppw_depend(struct ppw_matcher *matcher, enum ppw_dependency_kind kind,
                                  uint32_t tie, int point);
void ppw_depend_in_replays(struct ppw_matcher *matcher, uint32_t tie, int point);
void ppw_visit_dependency(struct ppw_matcher *matcher, const struct ppw_dependency *dependency);

/* messages.c */
void ppw_message_send(struct ppw_matcher *matcher, const struct ppw_act *act);
/* Brings in what a party will soon look up for an act, if that is of a message. */
void ppw_message_prefetch(const struct ppw_matcher *matcher, const struct ppw_party *party,
                          const struct ppw_act *act);
void ppw_message_post(struct ppw_matcher *matcher, const struct ppw_act *act);
bool ppw_message_is_sent(const struct ppw_matcher *matcher, const struct ppw_act *receive);
void ppw_message_receive(struct ppw_matcher *matcher, const struct ppw_act *act);
void ppw_message_probe(struct ppw_matcher *matcher, const struct ppw_act *act);
void ppw_message_complete(struct ppw_matcher *matcher, uint32_t id, bool is_cancelled);
void ppw_messages_list_unmatched(struct ppw_matcher *matcher);

/* collectives.c */
void ppw_collective_arrive(struct ppw_matcher *matcher, const struct ppw_act *act);
uint32_t ppw_collective_lack(struct ppw_matcher *matcher, uint32_t id);
void ppw_collective_depart(struct ppw_matcher *matcher, uint32_t id);
uint64_t ppw_team_set(const struct ppw_party *party);

/* notifications.c */
void ppw_notification_give(struct ppw_matcher *matcher, const struct ppw_act *act);
/* The tie of the word that the act is for, or 0 if that has not been given. */
uint32_t ppw_notification_due(const struct ppw_matcher *matcher, const struct ppw_act *act);
void ppw_notification_heed(struct ppw_matcher *matcher, const struct ppw_act *act);

/* threads.c */
void ppw_watch_begin(struct ppw_matcher *matcher, const struct ppw_act *act);
void ppw_watch_signal(struct ppw_matcher *matcher, const struct ppw_act *act);
void ppw_watch_end(struct ppw_matcher *matcher, const struct ppw_act *act,
                   const struct ppw_act *acts);
void ppw_subject_signal(struct ppw_matcher *matcher, const struct ppw_act *act);
bool ppw_subject_is_due(const struct ppw_matcher *matcher, const struct ppw_act *act);
void ppw_subject_begin(struct ppw_matcher *matcher, const struct ppw_act *act);
void ppw_subject_join(struct ppw_matcher *matcher, const struct ppw_act *act);
void ppw_tasks_await(struct ppw_matcher *matcher);

static inline struct ppw_tie *ppw_tie(const struct ppw_matcher *matcher, uint32_t tie)
{
    return &matcher->state.ties.items[tie];
}

static inline double *ppw_tie_clocks(const struct ppw_matcher *matcher, uint32_t tie, int point)
{
    return matcher->clocks + (2 * (size_t)tie + point) * matcher->replay_count;
}

static inline uint32_t ppw_tie_new(struct ppw_matcher *matcher)
{
    if (G_UNLIKELY(!matcher->state.free_tie))
        ppw_ties_grow(matcher);

    uint32_t id = matcher->state.free_tie;
    struct ppw_tie *tie = ppw_tie(matcher, id);

    matcher->state.free_tie = tie->next;
    tie->points[0] = tie->points[1] = (struct ppw_sync_point){ PPW_NO_ID, PPW_NO_ID, PPW_TIME_MIN };
    tie->next = 0;
    tie->holders = 1;
    return id;
}

static inline void ppw_tie_release(struct ppw_matcher *matcher, uint32_t id)
{
    struct ppw_tie *tie = ppw_tie(matcher, id);

    if (--tie->holders == 0) {
        tie->next = matcher->state.free_tie;
        matcher->state.free_tie = id;
    }
}

static inline bool ppw_tie_has(const struct ppw_matcher *matcher, uint32_t tie, int point)
{
    return ppw_tie(matcher, tie)->points[point].location != PPW_NO_ID;
}

/* Sets a point to the start of the step in hand. In replays it is the latest of all that were. */
static inline void ppw_tie_mark(struct ppw_matcher *matcher, uint32_t tie, int point)
{
    if (matcher->replay_count) {
        const double *gains = matcher->gains + (size_t)matcher->location * matcher->replay_count;
        double *clocks = ppw_tie_clocks(matcher, tie, point);
        double now = (double)matcher->step->start_ns;
        bool is_first = !ppw_tie_has(matcher, tie, point);

        for (uint32_t i = 0; i < matcher->replay_count; i++)
            clocks[i] = is_first ? now - gains[i] : MAX(clocks[i], now - gains[i]);
    }
    ppw_tie(matcher, tie)->points[point] =
        (struct ppw_sync_point){ matcher->location, matcher->step->site, matcher->step->start_ns };
}

static inline bool ppw_tie_is_late(const struct ppw_matcher *matcher, uint32_t tie, int point)
{
    return ppw_tie(matcher, tie)->points[point].time_ns > matcher->step->start_ns;
}

/* A node that the run lacks counts as broken. */
static inline bool ppw_node_is_broken(const struct ppw_matcher *matcher, uint32_t node)
{
    return node >= matcher->node_count || matcher->state.nodes[node].is_broken;
}

static inline struct ppw_key3 ppw_request_key(const struct ppw_matcher *matcher, uint64_t request)
{
    return (struct ppw_key3){ request, 0, matcher->party->node, PPW_KEY_REQUEST };
}

/* Gives the caller's hold on a tie to a request, or to the call itself if there is none. */
static inline void ppw_tie_hand_over(struct ppw_matcher *matcher, uint32_t tie, uint64_t request,
                                     enum ppw_hold hold)
{
    uint32_t *place = &matcher->party->held[hold];

    if (request) {
        struct ppw_entry *entry =
            ppw_map3_get(&matcher->state.map, ppw_request_key(matcher, request));

        entry->more = hold;
        place = &entry->value;
    }
    if (*place)
        ppw_tie_release(matcher, *place);
    *place = tie;
}

/* Only a message's span reaches back to its cause. */
static inline int64_t ppw_dependency_from_ns(const struct ppw_dependency *dependency)
{
    return dependency->kind == PPW_DEPENDS_MESSAGE
               ? MIN(dependency->start_ns, dependency->cause.time_ns)
               : dependency->start_ns;
}
