/* What stacks.c gathers and stacks_write.c writes. */
#pragma once

#include "format/foreign/spill.h"
#include "format/foreign/stacks.h"
#include "format/store/builder.h"

#define NO_TEXT ((ppw_span){ 0 })

struct stack {
    uint32_t caller, function, depth;
};

struct thread {
    uint32_t file, process;
    int64_t key;
    char *name;
    ppw_stream *timed; /* a sample's `what` is its stack, and its `value` its weight */
    ppw_words *sums;   /* by stack: its amounts */
    int64_t samples;
};

struct bounds {
    int64_t first_ns, last_ns;
};

struct ppw_stacks {
    struct ppw_import *import;
    ppw_builder *builder;
    ppw_spill *spill;
    ppw_words *functions; /* ids are those of the regions and sites; the data is the module */
    ppw_words *modules, *stacks, *processes, *threads;
    GArray *files; /* struct bounds */
    int64_t totals[PPW_STACK_AMOUNTS], most_weight;
    uint32_t most_depth;
    bool has_timed, has_untimed;
    const struct ppw_stack_measure *measure;
};

static inline struct stack *stack_at(const ppw_stacks *stacks, uint32_t id)
{
    return ppw_words_data(stacks->stacks, id);
}

static inline struct thread *thread_at(const ppw_stacks *stacks, uint32_t id)
{
    return ppw_words_data(stacks->threads, id);
}

static inline void add_to_sums(struct thread *thread, uint32_t stack, const int64_t *amounts)
{
    int64_t *sums = ppw_words_data(thread->sums, ppw_words_add(thread->sums, stack, NO_TEXT, NULL));

    for (int i = 0; i < PPW_STACK_AMOUNTS; i++)
        sums[i] += amounts[i];
}
