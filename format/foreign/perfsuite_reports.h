/* PerfSuite's reports of every kind, checked and with their samples named. */
#pragma once

#include "format/perfsuite/xml.h"

#include <glib.h>
#include <stdint.h>

#define PPW_PS_CACHE_LEVELS 3

extern const char *const ppw_ps_roots[]; /* ends with NULL */

enum ppw_ps_kind {
    PPW_PS_COUNTS,
    PPW_PS_PROFILE,
    PPW_PS_RESOURCES,
};

struct ppw_ps_event {
    const char *name, *unit;
    const char *problem; /* why it has no value, or NULL */
    int64_t value;
    int64_t enabled_ns, running_ns; /* 0 unless it is known to have taken turns */
    bool is_estimated;
};

/* What is unknown is "??", or line 0. */
struct ppw_ps_hit {
    const char *module, *file, *function;
    uint32_t line;
    int64_t samples;
};

/* What one thread measured. An unknown text is NULL, and an unknown double NAN. */
struct ppw_ps_report {
    enum ppw_ps_kind kind;
    const char *path;
    const ppw_xml *element, *execution, *machine; /* the last two may be NULL */
    const char *host, *command, *annotation;
    int64_t pid, thread;
    double wall_seconds, cpu_seconds, mhz;
    double line_bytes[PPW_PS_CACHE_LEVELS]; /* of the caches that hold data */
    const char *class, *version, *domain;

    GArray *events; /* struct ppw_ps_event */
    bool is_multiplexed;

    GArray *hits; /* struct ppw_ps_hit, one for each place, in order of its fields */
    const char *event;
    int64_t period, samples;
};

typedef struct ppw_ps_reports {
    GArray *reports;        /* struct ppw_ps_report */
    const char *executable; /* the caller's: stands in for the module of that name */
    GTree *skipped;
    GPtrArray *trees;
    GHashTable *symbols;
} ppw_ps_reports;

/* `skipped` is as in importer.h. */
ppw_ps_reports *ppw_ps_reports_new(GTree *skipped);
void ppw_ps_reports_free(ppw_ps_reports *all);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_ps_reports, ppw_ps_reports_free)

/* Adds the reports of a file, of which there is at least one. The path must outlast them. */
bool ppw_ps_reports_load(ppw_ps_reports *all, const char *path, GError **error);
/* The same for a document, which it takes. */
bool ppw_ps_reports_adopt(ppw_ps_reports *all, ppw_xml *root, const char *path, GError **error);

#define PPW_PS_REPORT(all, index) (&g_array_index((all)->reports, struct ppw_ps_report, index))
#define PPW_PS_UNKNOWN "??"

/* Sorts hits and joins those of one place. */
void ppw_ps_hits_merge(GArray *hits);
