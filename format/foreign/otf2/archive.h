/* An archive's global definitions, as written. They may come in any order and name ids that none
 * has, so each reference is looked up as it is used. */
#pragma once

#include "format/foreign/otf2/library.h"

/* Fields below a blank line start zeroed, and are the importer's. */

struct ppw_otf2_host {
    OTF2_StringRef name;
};

struct ppw_otf2_process {
    OTF2_StringRef name;
    OTF2_SystemTreeNodeRef host;
    OTF2_LocationGroupRef creator;

    struct ppw_otf2_crew *crew;
};

struct ppw_otf2_location {
    OTF2_LocationRef id;
    OTF2_StringRef name;
    OTF2_LocationType type;
    OTF2_LocationGroupRef process;
    uint64_t declared_events;

    bool has_events, is_lost, has_address;
    uint32_t address; /* the world rank by which others reach it */
    uint64_t first_ticks, pid;
};

struct ppw_otf2_region {
    OTF2_StringRef name, description, file;
    OTF2_RegionRole role;
    OTF2_Paradigm paradigm;
    OTF2_RegionFlag flags;
    uint32_t line;

    struct ppw_otf2_callee *callee;
};

struct ppw_otf2_group {
    OTF2_GroupType type;
    OTF2_Paradigm paradigm;
    OTF2_GroupFlag flags;
    uint32_t count;
    uint64_t members[];
};

struct ppw_otf2_comm {
    OTF2_StringRef name;
    OTF2_GroupRef group, other_group; /* the second is an intercommunicator's */
};

struct ppw_otf2_member {
    OTF2_StringRef name, description, unit;
    OTF2_MetricType type;
    OTF2_MetricMode mode;
    OTF2_Type value_type;
    OTF2_Base base;
    int64_t exponent;

    bool falls, has_fractions;
    struct ppw_otf2_meter *meter;
};

/* A class, or an instance of one. */
struct ppw_otf2_metric {
    OTF2_MetricRef class;
    OTF2_MetricScope scope;
    bool is_asynchronous;
    uint8_t count;
    OTF2_MetricMemberRef members[];
};

struct ppw_otf2_place {
    OTF2_StringRef file;
    uint32_t line;
};

struct ppw_otf2_context {
    OTF2_RegionRef region;
    OTF2_SourceCodeLocationRef place; /* within the region */
    OTF2_CallingContextRef parent;

    int64_t samples, sampled_ns;
};

struct ppw_otf2_handle {
    OTF2_StringRef name;
    OTF2_IoFileRef file;
};

struct ppw_otf2_property {
    OTF2_StringRef name, value;
};

enum ppw_otf2_table {
    /* The values are the structs of the same name: */
    PPW_OTF2_STRINGS,
    PPW_OTF2_HOSTS,
    PPW_OTF2_PROCESSES,
    PPW_OTF2_LOCATIONS,
    PPW_OTF2_REGIONS,
    PPW_OTF2_GROUPS,
    PPW_OTF2_WORLDS, /* groups of locations, by paradigm */
    PPW_OTF2_COMMS,
    PPW_OTF2_MEMBERS,
    PPW_OTF2_METRICS,
    PPW_OTF2_PLACES,
    PPW_OTF2_CONTEXTS,
    PPW_OTF2_HANDLES,
    /* A uint32_t: */
    PPW_OTF2_WINDOWS,    /* its communicator */
    PPW_OTF2_PARAMETERS, /* its name */
    PPW_OTF2_FILES,      /* its name */
    PPW_OTF2_MEANINGS,   /* an attribute's enum ppw_otf2_attribute */
    PPW_OTF2_PERIODS,    /* an int64_t: the nanoseconds between a timer's samples */
    PPW_OTF2_TABLES
};

typedef struct ppw_otf2_archive {
    char *anchor;
    char *folder; /* of the locations' files; NULL if they are not plain files */
    char *creator;
    bool is_own;
    uint64_t chunk_bytes;
    uint64_t ticks_a_second, offset_ticks, length_ticks, date_ns;
    int64_t unknown_definitions;
    GHashTable *tables[PPW_OTF2_TABLES];
    GPtrArray *locations; /* in order of id */
    GArray *texts;        /* struct ppw_otf2_property: those of the system tree */
    GHashTable *properties;
} ppw_otf2_archive;

ppw_otf2_archive *ppw_otf2_archive_open(const char *anchor, GError **error);
void ppw_otf2_archive_free(ppw_otf2_archive *archive);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_otf2_archive, ppw_otf2_archive_free)

/* A reader for one process to use, or NULL. */
OTF2_Reader *ppw_otf2_reader_open(const char *anchor);

/* NULL if there is none. */
static inline void *ppw_otf2_definition(const ppw_otf2_archive *archive, enum ppw_otf2_table table,
                                        uint64_t id)
{
    return ppw_otf2_find(archive->tables[table], id);
}

/* From a table of uint32_t; undefined if there is none. */
uint32_t ppw_otf2_reference(const ppw_otf2_archive *archive, enum ppw_otf2_table table,
                            uint64_t id);
/* Empty if it is not defined. */
const char *ppw_otf2_string(const ppw_otf2_archive *archive, OTF2_StringRef id);
/* A number that an export has given, without the prefix of its name. The run's id is 0. */
int64_t ppw_otf2_property(const ppw_otf2_archive *archive, enum ppw_otf2_owner owner, uint64_t id,
                          const char *name, int64_t otherwise);

enum ppw_otf2_file_state {
    PPW_OTF2_WHOLE,
    PPW_OTF2_MISSING,
    PPW_OTF2_CUT_SHORT
};

/* libotf2 reads on past the end of a truncated file, in whatever its buffer held. So this looks
 * first. `amount` bounds the records that are safe to read: with `chunk_bytes` it is the events in
 * whole chunks, and otherwise the size. */
enum ppw_otf2_file_state ppw_otf2_inspect(const char *path, uint64_t chunk_bytes, uint64_t *amount);
