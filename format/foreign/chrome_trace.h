/* A Chrome trace between its two passes: chrome_events.c sorts the events into threads, and
 * chrome.c makes a run of them once all names and the origin of time are known. */
#pragma once

#include "format/foreign/importer.h"
#include "format/foreign/spill.h"
#include "format/foreign/words.h"
#include "format/store/builder.h"

#define PPW_CHROME_NOTICE "notice."     /* starts the key of one, in otherData */
#define PPW_CHROME_UNFINISHED INT64_MAX /* as a span's end */
#define PPW_CHROME_ALONE UINT32_MAX     /* as the place of a span that came whole */

/* What an item's other fields hold. Its `what` is a label, unless said. */
enum ppw_chrome_item {
    PPW_CHROME_SPAN = PPW_ITEM_SPAN, /* `group` is an async id's hash, or 0 */
    PPW_CHROME_BEGIN,  /* `group`: it resumes. Async: `value` is the id, `place` the thread */
    PPW_CHROME_END,    /* `what` may be PPW_NO_ID; `group`: it suspends. Async: likewise */
    PPW_CHROME_MARK,   /* `group` is a text, or PPW_NO_ID */
    PPW_CHROME_LEVEL,  /* `what` is a counter; `value`, and `group` thousandths */
    PPW_CHROME_SAMPLE, /* `what` is a frame; in our own, `value` the period, `group` ended calls */
    PPW_CHROME_TRANSFER, /* `what` is the peer, `value` bytes, `group` the tag, `place` the kind */
};

enum ppw_chrome_loss {
    PPW_CHROME_MALFORMED,
    PPW_CHROME_SUMMARIES,
    PPW_CHROME_FLOWS,
    PPW_CHROME_OBJECTS,
    PPW_CHROME_OTHER_EVENTS,
    PPW_CHROME_ARGUMENTS,
    PPW_CHROME_VALUES,
    PPW_CHROME_SURPLUS_ENDS,
    PPW_CHROME_CROWDED,
    PPW_CHROME_STACKLESS,
    PPW_CHROME_OUTER_FRAMES,
    PPW_CHROME_TIMELESS,
    PPW_CHROME_LOSSES
};

/* A name with its region's kind and class, or a detail of such a label. */
struct ppw_chrome_label {
    uint32_t plain; /* itself, or the one that it is a detail of */
    enum ppw_region_kind kind;
    enum ppw_region_class class;
    uint32_t region, site; /* PPW_NO_ID until the second pass needs them */
};

struct ppw_chrome_frame {
    uint32_t label, parent; /* each may be PPW_NO_ID */
};

struct ppw_chrome_file {
    const char *path;
    int64_t base_ns, rank;
    /* Of all events but those at a time of 0, and of those. */
    struct {
        int64_t first_ns, last_ns;
    } bounds[2];
    int64_t parents_first, children_first; /* neighbouring spans that show the order */
    ppw_stream *async;
    int64_t shift_ns, end_ns; /* to the run's time; and its end, in its own */
};

/* Its text is the pid. */
struct ppw_chrome_process {
    uint32_t id, file;
    const char *name, *labels; /* or NULL */
    int64_t rank;
    bool is_aside; /* a device, or something that a tool made up */
    GPtrArray *threads;
};

/* Its text is the tid. */
struct ppw_chrome_thread {
    uint32_t id, process;
    const char *name;    /* or NULL */
    ppw_stream *edges;   /* begins, ends and all that has no length */
    ppw_stream *spans;   /* those that came whole */
    ppw_stream *async;   /* spans, once their ends are paired */
    ppw_stream *samples; /* another tool's */
    int64_t begins, ends;
    int64_t last_start_ns, last_end_ns; /* of its latest span */
    bool has_gaps;                      /* it is no thread that runs between its calls */
    /* What only our own export tells. */
    bool is_described, is_working;
    int64_t start_ns, end_ns;
};

struct ppw_chrome_trace {
    struct ppw_import *import;
    ppw_spill *spill;
    struct ppw_chrome_file *files;
    uint32_t file_count;
    ppw_words *labels, *frames, *processes, *threads, *texts;
    ppw_words *counters; /* the data is a bool: some value has a fraction */
    int64_t losses[PPW_CHROME_LOSSES];
    bool is_cut, has_program;
    bool tells_waits; /* as our own export may */
    /* Of the second pass. */
    ppw_builder *builder;
    uint32_t gaps_site; /* 0 until a location needs it */
    bool drops_zeros;
    int64_t unfinished, overlapping, sampled;
};

static inline struct ppw_chrome_label *ppw_chrome_label(const struct ppw_chrome_trace *trace,
                                                        uint32_t id)
{
    return ppw_words_data(trace->labels, id);
}

static inline struct ppw_chrome_thread *ppw_chrome_thread(const struct ppw_chrome_trace *trace,
                                                          uint32_t id)
{
    return ppw_words_data(trace->threads, id);
}

static inline struct ppw_chrome_process *ppw_chrome_process(const struct ppw_chrome_trace *trace,
                                                            uint32_t id)
{
    return ppw_words_data(trace->processes, id);
}

/* As our export spells them in `cat`, and in the names of transfers. */
extern const char *const ppw_chrome_classes[PPW_CLASS_COUNT];
extern const char *const ppw_chrome_transfers[PPW_TRANSFER_ATOMIC + 1];

/* The first pass. */
bool ppw_chrome_collect(struct ppw_chrome_trace *trace, uint32_t file, GError **error);

/* Turns a file's async begins and ends into their threads' spans. */
void ppw_chrome_pair_async(struct ppw_chrome_trace *trace, struct ppw_chrome_file *file);

/* Writes a thread as `location`, and what does not nest in it as further locations of the process,
 * whose numbers come from `next_number`. */
bool ppw_chrome_write_thread(struct ppw_chrome_trace *trace, struct ppw_chrome_thread *thread,
                             const struct ppw_location *location, uint32_t *next_number,
                             GError **error);

/* The locations that one stream of a thread's spans needs, so that those of each nest. */
typedef struct ppw_lanes ppw_lanes;

/* With a `suffix` for their names, the first too is a further location. */
ppw_lanes *ppw_lanes_new(struct ppw_chrome_trace *trace, const struct ppw_chrome_thread *thread,
                         const struct ppw_location *location, uint32_t *next_number,
                         const char *suffix);
/* Takes items in their order. Only a stream without spans has begins and ends, which nest. */
void ppw_lanes_add(ppw_lanes *lanes, const struct ppw_item *item);
/* Ends the locations and frees it. */
bool ppw_lanes_finish(ppw_lanes *lanes, GError **error);
