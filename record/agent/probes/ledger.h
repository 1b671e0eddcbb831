/* What the kernel tells of the threads that a thread starts, and of those that they start.
 *
 * A thread's own events can be opened only once it runs, so they miss its first moments. Inherited
 * events miss nothing, but tell one thread's count only as it ends. The ledger is those: its final
 * figures complete the readings. */
#pragma once

#include "record/agent/probes/counted.h"
#include "record/agent/probes/rings.h"

struct ppw_ledger {
    struct ppw_census *census;
    struct ppw_rings rings; /* they also get the records of forks, exits and names */
    bool has_watch;         /* each new thread is announced */
    ppw_counter_mask kept;  /* the counters that it has */
    unsigned entries;       /* how many come for each thread that ends */
    uint32_t set;           /* as the events are switched now */
    bool is_running;
};

/* One thread's entries so far. */
struct ppw_account {
    unsigned entries;
    int64_t values[PPW_MAX_COUNTERS];
    uint64_t running_ns[PPW_MAX_COUNTERS];
};

/* `threads` is how many it will have to be opened for. */
void ppw_ledger_open(struct ppw_ledger *ledger, struct ppw_census *census, unsigned threads);
void ppw_ledger_add(struct ppw_ledger *ledger, int32_t tid);
void ppw_ledger_close(struct ppw_ledger *ledger);

/* Follows the census's `is_running` and `set`. */
void ppw_ledger_follow(struct ppw_ledger *ledger);

/* The body of a PERF_RECORD_READ. */
struct ppw_ledger_entry {
    int32_t pid, tid;
    uint64_t value, running_ns;
};

void ppw_ledger_enter(const struct ppw_ledger *ledger, const struct ppw_record *record,
                      struct ppw_account *account);
/* What all the threads have counted, living or not. */
void ppw_ledger_total(const struct ppw_ledger *ledger, struct ppw_account *account);
/* Raises a thread's values to what its account says. */
void ppw_ledger_complete(const struct ppw_ledger *ledger, const struct ppw_account *account,
                         struct ppw_counted *counted);
