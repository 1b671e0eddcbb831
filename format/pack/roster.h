/* Which recorded processes make up the run, when each lived, and how large the run is. */
#pragma once

#include "format/pack/pack.h"
#include "format/pack/spool_reader.h"

struct ppw_clocks;

struct ppw_member {
    struct ppw_host *host;
    struct ppw_spool *spool;
    struct ppw_process process; /* but for its sites */
    uint64_t end_ticks;
    uint32_t node;          /* PPW_NO_ID when each of its threads is a node */
    uint32_t thread_nodes;  /* in the run: threads that a runtime has made nodes */
    bool was_replaced;      /* by exec */
    const char *aborted_in; /* the MPI call in which it was made to exit, or NULL */
    int64_t joined_ns;      /* when its parent had waited for it, or PPW_UNKNOWN */
    int64_t cpu_ns;
    bool *working; /* for each of its threads */
};

/* Takes the spools, and returns the members in order of rank and start, with the clocks that they
 * point into. */
GPtrArray *ppw_roster_new(GPtrArray *spools, const struct ppw_pack_options *options,
                          struct ppw_clocks **clocks);

/* How many ranks the job had, or 0; and how many of them have no member. */
uint32_t ppw_roster_job_size(const GPtrArray *members);
uint32_t ppw_roster_missing_ranks(const GPtrArray *members);

/* Marks the working threads, and returns how many of them the run had at once. A missing rank
 * counts as the mean of the others. */
uint32_t ppw_roster_size(const GPtrArray *members);

int64_t ppw_member_ns(const struct ppw_member *member, uint64_t ticks);
int64_t ppw_member_duration_ns(const struct ppw_member *member, int64_t ticks);
uint32_t ppw_member_thread_node(const struct ppw_member *member,
                                const struct ppw_spool_thread *thread);
uint64_t ppw_member_thread_end(const struct ppw_member *member,
                               const struct ppw_spool_thread *thread);
/* When a worker that made no more events was left idle by the end of its team, or 0. */
uint64_t ppw_member_thread_rest(const struct ppw_member *member,
                                const struct ppw_spool_thread *thread);
