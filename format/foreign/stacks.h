/* Makes a run of sampled call stacks: with a trace if each has a time, or else a profile alone. */
#pragma once

#include "format/foreign/importer.h"
#include "format/foreign/words.h"

#define PPW_STACK_ROOT 0 /* the stack of no frames */
#define PPW_STACK_MAX_DEPTH 16384
#define PPW_NO_TIME INT64_MIN

enum ppw_stack_amount {
    PPW_STACK_SAMPLES,
    PPW_STACK_WEIGHT,
    PPW_STACK_EARLIER, /* the weight that a differential file compares with */
    PPW_STACK_AMOUNTS
};

/* What the amounts mean. Each is first divided by its divisor. */
struct ppw_stack_measure {
    const char *name, *unit; /* of the weight's counter, which is kept unless the weight is time */
    int64_t divisors[PPW_STACK_AMOUNTS];
    int64_t weight_ns; /* the time that a weight of 1 stands for, or 0 */
    bool has_earlier;
    bool has_commands; /* a thread's name is that of its program */
};

typedef struct ppw_stacks ppw_stacks;

ppw_stacks *ppw_stacks_new(struct ppw_import *import);
void ppw_stacks_free(ppw_stacks *stacks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_stacks, ppw_stacks_free)

/* Functions of one name are one, and keep the first one's module, which may have no text. */
uint32_t ppw_stacks_function(ppw_stacks *stacks, ppw_span name, ppw_span module);
/* The stack with one more frame. */
uint32_t ppw_stacks_call(ppw_stacks *stacks, uint32_t stack, uint32_t function);

/* What follows comes from another file, with its own processes and clock. */
void ppw_stacks_begin_file(ppw_stacks *stacks);
/* `pid` may be PPW_UNKNOWN, and `key` tells the threads of a process apart. A thread keeps the last
 * name that it was given. */
uint32_t ppw_stacks_thread(ppw_stacks *stacks, int64_t pid, int64_t key, ppw_span name);
/* Amounts are not negative. With a time, it is one sample. False if their sums grow too large. */
bool ppw_stacks_add(ppw_stacks *stacks, uint32_t thread, uint32_t stack, int64_t time_ns,
                    const int64_t amounts[PPW_STACK_AMOUNTS]);

/* Writes all records, the summary too. At least one stack has been added. */
bool ppw_stacks_write(ppw_stacks *stacks, const struct ppw_stack_measure *measure, GError **error);
