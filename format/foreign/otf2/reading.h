/* What the parts of the importer share. It reads one location after another. */
#pragma once

#include "format/foreign/importer.h"
#include "format/foreign/otf2/stream.h"
#include "format/store/builder.h"

#define PPW_OTF2_RECENT 512
#define PPW_OTF2_BARRIERS 256

/* What a call of a region does that no record says. */
enum ppw_otf2_deed {
    PPW_OTF2_NO_DEED,
    PPW_OTF2_MEETS_TEAM,
    PPW_OTF2_MEETS_THREADS, /* these three need the object's address */
    PPW_OTF2_LOCKS,
    PPW_OTF2_UNLOCKS,
    PPW_OTF2_STARTS_THREAD,
    PPW_OTF2_JOINS_THREAD,
    PPW_OTF2_RUNS_TASK,
    PPW_OTF2_MEETS_NEIGHBOURS,
    PPW_OTF2_STARTS_UP,
    PPW_OTF2_POSTS_WINDOW,
    PPW_OTF2_STARTS_ACCESS,
    PPW_OTF2_ENDS_ACCESS,
    PPW_OTF2_AWAITS_WINDOW,
};

/* A region of the run. Definitions that say the same share one. */
struct ppw_otf2_callee {
    uint32_t region;
    enum ppw_region_class class;
    enum ppw_otf2_deed deed;
    uint32_t open;        /* its frames at the present location */
    uint32_t place, site; /* those last used */
};

struct ppw_otf2_frame {
    struct ppw_otf2_callee *callee;
    uint32_t site;
    bool is_filler; /* only a calling context named it */
    int64_t enter_ns;
};

/* The locations that make one process of the run. */
struct ppw_otf2_crew {
    OTF2_LocationGroupRef definition;
    uint32_t process;
    int32_t rank;
    GPtrArray *locations; /* those with events; threads come first */
    uint32_t threads, barriers;
    bool is_complete, is_running;
    uint32_t working, born, most_alive; /* threads; those that were created, and how many at once */
    GHashTable *openers;                /* by team: the calls that opened it, each time */
};

struct ppw_otf2_reading {
    struct ppw_import *import;
    ppw_otf2_archive *archive;
    ppw_builder *builder;
    GError *error;
    uint64_t origin_ticks, ns_a_tick; /* the latter times 2^shift */
    unsigned shift;
    GPtrArray *crews;
    uint32_t world_size, locations_read;
    double records_declared, records_read;
    uint64_t stored_events, members; /* in all files, and of the communicators used so far */
    bool has_world_group, has_file_io;
    char *program, *command;

    GHashTable *callees, *files, *meters; /* by text */
    GHashTable *sites, *circles;
    struct {
        uint32_t id;
        struct ppw_otf2_callee *callee;
    } recent[PPW_OTF2_RECENT];
    struct {
        uint64_t key;
        struct ppw_otf2_meter *meter;
    } recent_meters[PPW_OTF2_RECENT];

    GHashTable *skips; /* counts by the address of a text */
    int64_t open_receives, unwound, never_left, backwards, damaged, lacking_definitions;
    char *first_damage;
    struct ppw_otf2_barrier {
        uint32_t ranks;
        int64_t last_in_ns, first_out_ns;
    } barriers[PPW_OTF2_BARRIERS]; /* the first ones of all ranks, which test their clocks */
};

/* One location while it is read. */
struct ppw_otf2_lane {
    struct ppw_otf2_reading *run;
    struct ppw_otf2_crew *crew;
    const struct ppw_otf2_location *location;
    ppw_track *track;
    uint32_t id;
    int64_t now_ns;   /* of the record at hand */
    int64_t event_ns; /* of the last event that the track got */
    struct ppw_otf2_frame *stack;
    size_t depth, room;
    size_t idle_depth; /* of a worker between teams; else 0 */
    int64_t off_ns, flush_ns, flush_end_ns, sample_ns;
    struct ppw_otf2_messages *messages;
    struct ppw_otf2_threads *threads;
    struct ppw_otf2_files *files;
};

typedef const struct ppw_otf2_record ppw_otf2_record;

/* import.c */
bool ppw_otf2_read(struct ppw_import *import, GError **error);
void ppw_otf2_note_damage(struct ppw_otf2_reading *run, const struct ppw_otf2_location *location,
                          const char *problem);

/* lane.c */
/* A failure goes to the run's `error`. */
void ppw_otf2_read_location(struct ppw_otf2_reading *run, struct ppw_otf2_crew *crew,
                            uint32_t thread);
int64_t ppw_otf2_ns(const struct ppw_otf2_reading *run, uint64_t ticks);
/* `what` must outlive the import. */
void ppw_otf2_skip(struct ppw_otf2_reading *run, const char *what);
void ppw_otf2_emit(struct ppw_otf2_lane *lane, enum ppw_event_kind kind, const uint64_t *args,
                   size_t count, const char *text);
#define PPW_OTF2_EMIT(lane, kind, ...)                           \
    ppw_otf2_emit(lane, kind, (const uint64_t[]){ __VA_ARGS__ }, \
                  sizeof((const uint64_t[]){ __VA_ARGS__ }) / sizeof(uint64_t), NULL)
void ppw_otf2_push(struct ppw_otf2_lane *lane, struct ppw_otf2_callee *callee, uint32_t site,
                   enum ppw_event_kind how);
void ppw_otf2_pop(struct ppw_otf2_lane *lane, enum ppw_event_kind how);
/* Gives the time since `from_ns`, or the last event if that is later, to a frame that is no call.
 */
void ppw_otf2_fill(struct ppw_otf2_lane *lane, const char *name, enum ppw_region_class class,
                   int64_t from_ns);

static inline enum ppw_otf2_deed ppw_otf2_deed_at(const struct ppw_otf2_lane *lane)
{
    return lane->depth ? lane->stack[lane->depth - 1].callee->deed : PPW_OTF2_NO_DEED;
}

/* layout.c */
bool ppw_otf2_lay_out(struct ppw_otf2_reading *run, GError **error);
struct ppw_process ppw_otf2_describe_process(const struct ppw_otf2_reading *run,
                                             const struct ppw_otf2_crew *crew);
struct ppw_location ppw_otf2_describe_location(const struct ppw_otf2_reading *run,
                                               const struct ppw_otf2_crew *crew, uint32_t index);

/* regions.c */
struct ppw_otf2_callee *ppw_otf2_find_callee(struct ppw_otf2_reading *run, OTF2_RegionRef id);
struct ppw_otf2_callee *ppw_otf2_named_callee(struct ppw_otf2_reading *run, const char *name,
                                              enum ppw_region_class class,
                                              enum ppw_region_kind kind);
/* A place is the id of a source code location plus 1, or 0. */
uint32_t ppw_otf2_find_site(struct ppw_otf2_reading *run, struct ppw_otf2_callee *callee,
                            uint32_t place);
uint32_t ppw_otf2_file_at(struct ppw_otf2_reading *run, uint32_t place, uint32_t *line);

static inline struct ppw_otf2_callee *ppw_otf2_callee(struct ppw_otf2_reading *run,
                                                      OTF2_RegionRef id)
{
    typeof(*run->recent) *recent = &run->recent[id % PPW_OTF2_RECENT];

    if (G_UNLIKELY(recent->id != id || !recent->callee))
        *recent = (typeof(*recent)){ id, ppw_otf2_find_callee(run, id) };
    return recent->callee;
}

static inline uint32_t ppw_otf2_site(struct ppw_otf2_reading *run, struct ppw_otf2_callee *callee,
                                     uint32_t place)
{
    return G_LIKELY(callee->place == place && callee->site != PPW_NO_ID)
               ? callee->site
               : ppw_otf2_find_site(run, callee, place);
}

/* contexts.c */
/* Writes the sites of a context and its parents, outermost first, and returns how many. It stops
 * at `most`, or before a frame of `until`. */
size_t ppw_otf2_context_sites(struct ppw_otf2_reading *run, OTF2_CallingContextRef id,
                              const struct ppw_otf2_callee *until, size_t most, uint64_t *sites,
                              struct ppw_otf2_callee **callees);
/* Opens the frames that lead to it. Returns its region and site. */
struct ppw_otf2_callee *ppw_otf2_approach(struct ppw_otf2_lane *lane, OTF2_CallingContextRef id,
                                          uint32_t *site);
void ppw_otf2_take_sample(struct ppw_otf2_lane *lane, ppw_otf2_record *record);
void ppw_otf2_take_parameter(struct ppw_otf2_lane *lane, ppw_otf2_record *record);
void ppw_otf2_write_lines(struct ppw_otf2_reading *run);

/* messages.c */
void ppw_otf2_take_message(struct ppw_otf2_lane *lane, ppw_otf2_record *record);
void ppw_otf2_end_messages(struct ppw_otf2_lane *lane);

/* circles.c: a communicator in world ranks. */
struct ppw_otf2_circle {
    uint32_t group; /* the run's */
    bool is_self, has_world_ranks;
    uint32_t count, first_side; /* the latter is less than the count in an intercommunicator */
    uint32_t last_own;          /* 1 more than the node whose side was last sought, */
    bool is_on_first_side;      /* and the answer */
    uint32_t nodes[];
};

/* NULL if it is not defined. */
struct ppw_otf2_circle *ppw_otf2_circle(struct ppw_otf2_reading *run, OTF2_CommRef id);
/* These are PPW_NO_ID for a rank that there is not. */
uint32_t ppw_otf2_peer(const struct ppw_otf2_lane *lane, struct ppw_otf2_circle *circle,
                       uint32_t rank);
uint32_t ppw_otf2_member(const struct ppw_otf2_reading *run, const struct ppw_otf2_group *group,
                         uint32_t index);

/* threads.c */
void ppw_otf2_take_thread(struct ppw_otf2_lane *lane, ppw_otf2_record *record);
/* Just after the entry, and just before the exit, of a region with a deed or at a noted depth. */
void ppw_otf2_after_enter(struct ppw_otf2_lane *lane, ppw_otf2_record *record);
void ppw_otf2_before_leave(struct ppw_otf2_lane *lane);
/* Returns whether it worked, rather than only started and joined others. */
bool ppw_otf2_end_threads(struct ppw_otf2_lane *lane);

/* files.c */
void ppw_otf2_take_io(struct ppw_otf2_lane *lane, ppw_otf2_record *record);
void ppw_otf2_end_files(struct ppw_otf2_lane *lane);

/* metrics.c */
/* Looks at a location's values for what the definitions do not tell. */
void ppw_otf2_survey_metrics(struct ppw_otf2_reading *run,
                             const struct ppw_otf2_location *location);
bool ppw_otf2_needs_metric_survey(const ppw_otf2_archive *archive);
void ppw_otf2_choose_interval(struct ppw_otf2_reading *run);
void ppw_otf2_take_metric(struct ppw_otf2_lane *lane, ppw_otf2_record *record);
void ppw_otf2_take_counter_sample(struct ppw_otf2_lane *lane, ppw_otf2_record *record);
