/* What reading and writing share: libotf2's errors, and PPW's additions to the format. */
#pragma once

#include "format/store/error.h"

#include <otf2/otf2.h>

/* An archive whose creator starts so says in full what others leave to be inferred. */
#define PPW_OTF2_CREATOR "PPW "
#define PPW_OTF2_PREFIX "PPW::"
#define PPW_OTF2_FACT PPW_OTF2_PREFIX "fact::"
#define PPW_OTF2_NOTICE PPW_OTF2_PREFIX "notice::"
/* The descriptions of its regions and metrics. */
#define PPW_OTF2_REGION_FORMAT "class %u, kind %u, visibility %u, throttled %u"
#define PPW_OTF2_METRIC_FORMAT "scope %u"

/* An export's attribute ids. */
enum ppw_otf2_attribute {
    PPW_OTF2_PLACE,   /* the line of a call */
    PPW_OTF2_CONTEXT, /* frames that are not on the stack */
    PPW_OTF2_VARIANT, /* tells apart the events that share a record */
    PPW_OTF2_KEY,     /* the address, tag or period that the record lacks */
    PPW_OTF2_ATTRIBUTES,
    PPW_OTF2_PID = PPW_OTF2_ATTRIBUTES,
};

extern const char *const ppw_otf2_attribute_names[PPW_OTF2_ATTRIBUTES];

/* The variant of a leave that only balances a call which never ended. */
#define PPW_OTF2_STILL_OPEN 3

/* An export's first parameter ids: events that OTF2 has no record for. */
enum ppw_otf2_note {
    PPW_OTF2_THREAD_BARRIER,
    PPW_OTF2_TEAM_BARRIER,
    PPW_OTF2_PROCESS_FORK,
    PPW_OTF2_PROCESS_JOIN,
    PPW_OTF2_INHERIT,
    PPW_OTF2_LOSS,
    /* The value is a pair of the counter and the number of sites, the key the weight, and the
     * variant has the unread frames above the 16 bits of those that had ended. */
    PPW_OTF2_COUNTER_SAMPLE,
    PPW_OTF2_NOTES
};

/* What a property of an export belongs to. */
enum ppw_otf2_owner {
    PPW_OTF2_OF_RUN,
    PPW_OTF2_OF_PROCESS,
    PPW_OTF2_OF_LOCATION
};

/* Keeps libotf2 from printing. */
void ppw_otf2_catch_errors(void);
bool ppw_otf2_has_complaint(void);
/* Its first complaint since the last call, or NULL. It lasts until the next complaint. */
const char *ppw_otf2_take_complaint(void);
/* Sets `error` to "PATH cannot be ACTION: complaint", and is false. */
bool ppw_otf2_fail(GError **error, const char *path, const char *action);

/* OTF2's ids are sparse. These tables have them as their keys. */
static inline void *ppw_otf2_find(GHashTable *table, uint64_t id)
{
    return g_hash_table_lookup(table, GSIZE_TO_POINTER(id));
}

static inline void *ppw_otf2_keep(GHashTable *table, uint64_t id, void *value)
{
    g_hash_table_insert(table, GSIZE_TO_POINTER(id), value);
    return value;
}

/* For a table of numbers, where a missing one is 0. */
static inline uint64_t ppw_otf2_find_number(GHashTable *table, uint64_t id)
{
    return GPOINTER_TO_SIZE(ppw_otf2_find(table, id));
}

static inline uint64_t ppw_otf2_keep_number(GHashTable *table, uint64_t id, uint64_t number)
{
    ppw_otf2_keep(table, id, GSIZE_TO_POINTER(number));
    return number;
}

static inline uint64_t ppw_otf2_take_number(GHashTable *table, uint64_t id)
{
    void *number = NULL;

    g_hash_table_steal_extended(table, GSIZE_TO_POINTER(id), NULL, &number);
    return GPOINTER_TO_SIZE(number);
}

static inline uint64_t ppw_otf2_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

/* `free_value` may be NULL. */
GHashTable *ppw_otf2_table_new(GDestroyNotify free_value);
