/* What the search for findings knows of a run, and its steps.
 *
 * A finding claims time of threads that no other finding does. Divided among the run's threads,
 * that is its stake: about what the run would gain if the time were put to use. */
#pragma once

#include "analyzer/sync/map.h"
#include "analyzer/sync/sync.h"
#include "analyzer/views/runs.h"

/* A finding's stake is at least this share of the run, and this long. */
#define PPW_LEAST_SHARE 0.03
#define PPW_LEAST_STAKE_NS 1000000

/* Self time by region or site. A list of them is in order of id, and leaves out the negligible. */
struct ppw_spent {
    uint32_t id;
    int64_t ns;
};

struct ppw_worker {
    bool counts;  /* its idleness is a loss: it is no helper, and does not just direct others */
    GArray *work; /* by region, outside the runtime */
    GArray *team_work;    /* the part of that which is not serial */
    GArray *calls;        /* by site, of calls that may wait for a peer */
    int64_t busy_ns;      /* all of its work */
    int64_t computing_ns; /* and that without I/O */
    int64_t active_ns;    /* its life, less start-up and a pool's idling */
    uint32_t crew;
};

/* The threads of one process. */
struct ppw_crew {
    uint32_t main;   /* a location, or PPW_NO_ID */
    GArray *members; /* uint32_t: its other working threads, by start */
    uint32_t width;  /* the most that count at once */
    bool has_teams;  /* its members work only in parallel regions, which the main thread opens */
    int64_t tail_ns; /* for which the main thread went on with its share after the members ended */
};

/* A runtime's or I/O call from one line, over the threads that count. */
struct ppw_call_sum {
    int64_t ns, calls;
    int64_t claimed_ns;    /* by findings */
    int64_t unreturned_ns; /* at most, in calls that a crash or a kill cut off */
    double idled_ns;       /* `ns`, times the threads that each call keeps from working */
    int64_t longest_ns;
    uint32_t longest_at; /* a location */
    bool by_members;     /* threads other than main ones make it */
    bool in_teams;       /* the program makes it inside a parallel region */
    bool estimated;
};

/* Waits of one kind at one site, for one function on one location. */
struct ppw_delay {
    uint32_t region, culprit; /* the region may be PPW_NO_ID */
    uint32_t site;            /* PPW_NO_ID for threads that had ended */
    enum ppw_dependency_kind kind;
    int64_t ns;
    double idled_ns;
    int64_t from_ns, to_ns; /* the longest; both 0 if it is not known */
    bool is_reported;
};

struct ppw_finding {
    const char *kind, *sentence, *evidence, *advice;
    int64_t lost_ns, stake_ns;
    bool estimated;
    uint32_t region, location; /* what it is about; either may be PPW_NO_ID */
    struct ppw_source source;
    uint32_t other_site; /* a second line to look at, or PPW_NO_ID */
    const char *other_role;
    /* Without an origin, it is the longest call of `sought_site` at its location, or of the region
     * if that is PPW_NO_ID. */
    struct ppw_moment moment;
    uint32_t sought_site;
};

#define PPW_FINDING(name)                                                                    \
    {                                                                                        \
        .kind = (name), .region = PPW_NO_ID, .location = PPW_NO_ID, .other_site = PPW_NO_ID, \
        .sought_site = PPW_NO_ID, .moment.location = -1                                      \
    }

typedef struct ppw_survey {
    const struct ppw_view_job *job;
    ppw_reader *reader;
    const struct ppw_records *records;
    struct ppw_worker *workers; /* by location */
    struct ppw_crew *crews;     /* by process */
    struct ppw_call_sum *sums;  /* by site */
    uint32_t size;              /* the threads that count at once */
    bool is_traced;             /* the delays come from a whole trace */
    PPW_LIST(struct ppw_delay) delays;
    struct ppw_map3 places;    /* of the delays; and how long who waited for each region */
    int64_t recorder_waits_ns; /* of other threads, for the recorder's own work */
    GArray *path_shares;       /* of the critical path, or NULL */
    GArray *findings;
    GStringChunk *words;
} ppw_survey;

/* survey.c */
ppw_survey *ppw_survey_new(const struct ppw_view_job *job);
void ppw_survey_free(ppw_survey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_survey, ppw_survey_free)

/* Fills in a worker from its costs. `is_serial` is by place in them, or NULL if none is. */
void ppw_survey_take(ppw_survey *survey, uint32_t location, const GArray *costs,
                     const bool *is_serial);
int64_t ppw_spent_on(const GArray *list, uint32_t id);
/* Starting a runtime up, and a pool's idling, which the serial phase accounts for. */
bool ppw_is_beyond_help(const struct ppw_region *region);
/* A parallel region or a task. */
bool ppw_is_construct(const struct ppw_region *region);
int64_t ppw_stake_of(const ppw_survey *survey, double idled_ns);
/* What waits of `ns` cost other threads than the waiters, or 0 if that is not worth a word. */
int64_t ppw_idled_beside(int64_t ns, double idled_ns);
bool ppw_is_notable(const ppw_survey *survey, int64_t stake_ns, double least_share);
/* Notes a share of a wait, and claims it from the site's sum unless it is for a lock. */
void ppw_survey_delay(ppw_survey *survey, uint32_t waiter, struct ppw_delay delay);
int64_t ppw_waited_for(const ppw_survey *survey, uint32_t waiter, uint32_t region);

/* The steps, in order. */
bool ppw_survey_crews(ppw_survey *survey, GError **error); /* finds the serial phase */
void ppw_survey_early_ends(ppw_survey *survey);
void ppw_survey_imbalance(ppw_survey *survey); /* for want of a trace */
bool ppw_survey_trace(ppw_survey *survey, const struct ppw_sync_scope *scope, GError **error);
void ppw_find_distortions(ppw_survey *survey);
void ppw_find_locks(ppw_survey *survey);
bool ppw_find_delays(ppw_survey *survey, GError **error);
bool ppw_find_costly_calls(ppw_survey *survey, GError **error);

/* words.c. What these return lasts as long as the survey. */
const char *ppw_say(ppw_survey *survey, const char *format, ...) G_GNUC_PRINTF(2, 3);
const char *ppw_say_cell(ppw_survey *survey, struct ppw_cell cell);
const char *ppw_say_time(ppw_survey *survey, int64_t ns);
const char *ppw_say_capital(ppw_survey *survey, const char *words);
/* "1 call", "2,000 calls". */
const char *ppw_say_count(ppw_survey *survey, int64_t count, const char *noun);
/* "rank", "PE", "process" or "thread". */
const char *ppw_say_noun(const ppw_survey *survey, bool of_threads);
const char *ppw_say_location(ppw_survey *survey, uint32_t id);
const char *ppw_say_name(ppw_survey *survey, uint32_t region);
/* "solve (a.c:12)". */
const char *ppw_say_region(ppw_survey *survey, uint32_t region);
const char *ppw_say_site(ppw_survey *survey, uint32_t id);
/* The function at the end of a path, or if that has no source, with the caller that has. Makes it
 * the finding's subject. */
const char *ppw_say_subject(ppw_survey *survey, uint32_t path, struct ppw_finding *finding);
/* " It is reached by main > step > solve.", or nothing for a short path. */
const char *ppw_say_callers(ppw_survey *survey, uint32_t path);
