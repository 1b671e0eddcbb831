/* What blame.c reads and history.c keeps of each location. */
#pragma once

#include "analyzer/sync/blame.h"
#include "analyzer/sync/ledger.h"

#define PAIRS 16
#define SETS 4
#define PRECEDENTS 8
#define OWN (PPW_NO_ID - 1) /* in place of a location, so that two locations' work compares */

/* Part of a stretch. The parts of one stretch stand together and have the same ends. */
struct spell {
    int64_t from_ns, to_ns, ns;
    uint64_t key; /* the location that did the work, or OWN; and the region */
};

struct meeting {
    uint64_t with;
    int64_t time_ns;
};

/* Coarsening keeps these moments apart, since most looks go back to one of them. */
enum pin {
    MET,
    WAITED,
    AWAITED,
    PINS
};

/* The shares of the last short wait that was looked into, which stand for those that follow. */
struct precedent {
    uint32_t site, cause;
    int64_t left_ns; /* that it may still stand for */
    uint32_t count;
    struct share {
        uint32_t location, region;
        uint32_t upto; /* its share and those before, in 65,536ths */
    } shares[PPW_MAX_BLAMES];
};

struct history {
    PPW_LIST(struct spell) spells;
    size_t limit;
    int64_t waited_ns, short_waits, pins[PINS];
    int64_t start_ns, settled_ns;
    uint32_t parent, widest_size;
    struct meeting widest, latest;
    struct meeting sets[SETS];
    struct meeting pairs[PAIRS]; /* when it last waited for a location */
    struct precedent precedents[PRECEDENTS];
};

struct ppw_histories {
    struct history *of;
    uint32_t count;
    uint32_t dice;
    struct ppw_ledger ledger;
};
