/* What the parts of the exporter share. Regions, counters, processes and locations keep their ids.
 * A failure of libotf2 leaves a complaint, which is looked for after each batch of events. */
#pragma once

#include "format/foreign/importer.h"
#include "format/foreign/otf2/library.h"
#include "format/store/events.h"

/* A communicator, or a set of threads. */
struct ppw_otf2_party {
    OTF2_CommRef id;
    OTF2_Paradigm paradigm;
    const char *name;
    GArray *members;   /* uint64_t: nodes or locations; NULL for all nodes */
    GHashTable *ranks; /* by member, plus 1 */
    OTF2_RmaWinRef window;
};

/* What is written of a location. */
struct ppw_otf2_span {
    int64_t start_ns, end_ns;
    uint32_t root_region;
    uint64_t records;
};

struct ppw_otf2_writing {
    ppw_reader *reader;
    const struct ppw_records *records;
    GTree *skipped;
    OTF2_Archive *archive;
    OTF2_GlobalDefWriter *definitions;
    OTF2_AttributeList *attributes; /* of the next record, which empties it */
    struct ppw_otf2_span *spans;    /* by location */
    int64_t origin_ns;
    OTF2_Paradigm paradigm; /* by which the nodes communicate */
    uint32_t world_size;
    /* These give ids plus 1. The first two are by text. */
    GHashTable *strings, *handles, *places, *steps, *contexts, *parameters;
    GPtrArray *parties, *windows; /* struct ppw_otf2_party */
    GHashTable *groups;           /* the parties of the run's groups */
    /* Of the present process: */
    struct ppw_otf2_census *census;
    GHashTable *requests; /* those of collectives and one-sided transfers under way */
    GHashTable *files;    /* handles plus 1, by the id in its events */
};

struct ppw_otf2_open_call {
    uint32_t site;
    uint32_t caller; /* the context that it was called from, plus 1; 0 until a sample needs it */
};

/* What the record that ends a collective or a one-sided transfer must repeat. */
struct ppw_otf2_request {
    struct ppw_otf2_party *party;
    bool is_transfer, has_neighbours;
    OTF2_CollectiveOp op;
    uint32_t root;
    uint64_t sent, received, operation;
};

/* One location while it is written. */
struct ppw_otf2_pen {
    struct ppw_otf2_writing *run;
    uint32_t location, address, root_region;
    OTF2_EvtWriter *out;
    OTF2_TimeStamp now, before; /* of the event at hand, and of the one before */
    GArray *stack;              /* struct ppw_otf2_open_call */
    GArray *teams, *tasks;      /* uint64_t ids, innermost last */
    GHashTable *orders;         /* by lock: that of its last acquisition here */
    uint64_t operations;
    bool is_in_gap;
    bool has_collective; /* whose end is still to be written */
    struct ppw_otf2_request collective;
};

/* export.c: makes FOLDER/NAME.otf2, FOLDER/NAME.def and FOLDER/NAME/. */
bool ppw_otf2_write(ppw_reader *reader, const char *folder, const char *name, GTree *skipped,
                    GError **error);

/* export_definitions.c: each writes the definition as it is first used. */
OTF2_StringRef ppw_otf2_put_string(struct ppw_otf2_writing *run, const char *text);
/* The line of a site's call; undefined if it is not known. */
OTF2_SourceCodeLocationRef ppw_otf2_put_place(struct ppw_otf2_writing *run, uint32_t site);
/* `callee` is the site that the region calls there, or PPW_NO_ID. */
OTF2_CallingContextRef ppw_otf2_put_context(struct ppw_otf2_writing *run,
                                            OTF2_CallingContextRef parent, uint32_t region,
                                            uint32_t callee);
OTF2_ParameterRef ppw_otf2_put_mark(struct ppw_otf2_writing *run, uint32_t region);
OTF2_IoHandleRef ppw_otf2_put_handle(struct ppw_otf2_writing *run, const char *path);
/* Takes `members`. These are written last, by ppw_otf2_put_parties(). */
struct ppw_otf2_party *ppw_otf2_add_party(struct ppw_otf2_writing *run, OTF2_Paradigm paradigm,
                                          const char *name, GArray *members);
void ppw_otf2_put_regions(struct ppw_otf2_writing *run);
void ppw_otf2_put_counters(struct ppw_otf2_writing *run);
/* `world` has a location for each node. */
void ppw_otf2_put_parties(struct ppw_otf2_writing *run, const uint64_t *world);

/* export_events.c */
bool ppw_otf2_put_events(struct ppw_otf2_writing *run, uint32_t location, OTF2_EvtWriter *out,
                         GError **error);
/* Adds an attribute to the next record, unless the value is 0. */
void ppw_otf2_attach(const struct ppw_otf2_pen *pen, enum ppw_otf2_attribute attribute,
                     uint64_t value);
void ppw_otf2_put_note(const struct ppw_otf2_pen *pen, enum ppw_otf2_note note, uint64_t value);
/* The innermost open call, or the root. */
const struct ppw_region *ppw_otf2_call(const struct ppw_otf2_pen *pen);

/* The arguments that every record starts with. */
#define PPW_OTF2_AT(pen) (pen)->out, (pen)->run->attributes, (pen)->now

/* export_messages.c */
uint32_t ppw_otf2_address(const struct ppw_records *records, uint32_t location);
/* Widens the world to have that node, unless it is far beyond those of the run. */
bool ppw_otf2_admit(struct ppw_otf2_writing *run, uint64_t node);
/* For one of the run's groups, or NULL. */
struct ppw_otf2_party *ppw_otf2_party_of(struct ppw_otf2_writing *run, uint64_t id);
void ppw_otf2_put_transfer(struct ppw_otf2_pen *pen, const struct ppw_event *event);
void ppw_otf2_put_collective(struct ppw_otf2_pen *pen, const struct ppw_event *event);
void ppw_otf2_end_collective(struct ppw_otf2_pen *pen);
void ppw_otf2_put_global_lock(struct ppw_otf2_pen *pen, const struct ppw_event *event);

/* export_threads.c. OTF2 wants a team's members and the order of a lock's acquisitions, which no
 * one location tells. So a census of its process comes first. */
struct ppw_otf2_census *ppw_otf2_census_new(struct ppw_otf2_writing *run, const GArray *locations,
                                            GError **error);
void ppw_otf2_census_free(struct ppw_otf2_census *census);
void ppw_otf2_put_subject(struct ppw_otf2_pen *pen, const struct ppw_event *event);
void ppw_otf2_put_lock(struct ppw_otf2_pen *pen, const struct ppw_event *event);
