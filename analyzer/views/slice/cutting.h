/* What the parts of a slice share while it is written. */
#pragma once

#include "analyzer/views/slice/slice.h"
#include "format/store/builder.h"

struct ppw_cutting {
    ppw_reader *reader;
    const struct ppw_records *records;
    const struct ppw_slicing *slicing;
    GCancellable *cancellable;
    struct ppw_progress progress;
    ppw_writer *writer;
    ppw_builder *builder;
    bool has_window;
    int64_t from_ns, to_ns;
    /* For each of the run's ids the slice's, or PPW_NO_ID. Other ids stay as they are. */
    uint32_t *processes, *locations;
    bool lacks_nodes;
    struct ppw_disguise *disguise; /* NULL unless it is anonymous */
};

/* disguise.c. Without a disguise these return what they are given, and with one a text that lasts
 * as long as it does. */
struct ppw_disguise *ppw_disguise_new(const struct ppw_records *records);
void ppw_disguise_free(struct ppw_disguise *disguise);
const char *ppw_disguise_path(const struct ppw_disguise *disguise, const char *path);
const char *ppw_disguise_name(struct ppw_disguise *disguise, const char *name);
const char *ppw_disguise_sentence(struct ppw_disguise *disguise, const char *sentence);
const char *ppw_disguise_host(struct ppw_disguise *disguise, const char *host);
/* NULL for a fact to leave out. */
const char *ppw_disguise_fact(struct ppw_disguise *disguise, const struct ppw_fact *fact);
/* Changes an event's text in place. It never grows. */
void ppw_disguise_event_text(char *text, void *disguise);

/* The process as the slice names it. */
struct ppw_process ppw_cut_process(const struct ppw_cutting *cutting, uint32_t id);

/* Each writes the processes and locations with all that belongs to them, and gives the summary.
 * whole.c copies them as they are; window.c replays a part of their events. */
bool ppw_cut_whole(const struct ppw_cutting *cutting, struct ppw_summary *summary, GError **error);
bool ppw_cut_window(const struct ppw_cutting *cutting, struct ppw_summary *summary, GError **error);
