/* Keeps stacks as a tree, and samples by thread. */
#include "format/foreign/stacks_private.h"

#define SAMPLE_ITEM 1

ppw_stacks *ppw_stacks_new(struct ppw_import *import)
{
    ppw_stacks *stacks = g_new(ppw_stacks, 1);

    *stacks = (ppw_stacks){ .import = import,
                            .spill = ppw_spill_new(),
                            .functions = ppw_words_new(sizeof(uint32_t)),
                            .modules = ppw_words_new(0),
                            .stacks = ppw_words_new(sizeof(struct stack)),
                            .processes = ppw_words_new(0),
                            .threads = ppw_words_new(sizeof(struct thread)),
                            .files = g_array_new(false, false, sizeof(struct bounds)) };
    ppw_words_add(stacks->functions, 1, PPW_SPAN(PPW_IMPORT_ROOT_REGION.name), NULL);
    *(uint32_t *)ppw_words_data(stacks->functions, 0) = PPW_NO_ID;
    ppw_words_add(stacks->stacks, UINT64_MAX, NO_TEXT, NULL);
    return stacks;
}

void ppw_stacks_free(ppw_stacks *stacks)
{
    for (uint32_t id = 0; id < ppw_words_count(stacks->threads); id++) {
        g_free(thread_at(stacks, id)->name);
        ppw_words_free(thread_at(stacks, id)->sums);
    }
    ppw_builder_free(stacks->builder);
    ppw_spill_free(stacks->spill);
    ppw_words_free(stacks->functions);
    ppw_words_free(stacks->modules);
    ppw_words_free(stacks->stacks);
    ppw_words_free(stacks->processes);
    ppw_words_free(stacks->threads);
    g_array_unref(stacks->files);
    g_free(stacks);
}

uint32_t ppw_stacks_function(ppw_stacks *stacks, ppw_span name, ppw_span module)
{
    bool is_new;
    uint32_t id = ppw_words_add(stacks->functions, 0, name, &is_new);

    if (is_new)
        *(uint32_t *)ppw_words_data(stacks->functions, id) =
            module.text ? ppw_words_add(stacks->modules, 0, module, NULL) : PPW_NO_ID;
    return id;
}

uint32_t ppw_stacks_call(ppw_stacks *stacks, uint32_t stack, uint32_t function)
{
    bool is_new;
    uint32_t id = ppw_words_add(stacks->stacks, (uint64_t)stack << 32 | function, NO_TEXT, &is_new);

    if (is_new) {
        *stack_at(stacks, id) =
            (struct stack){ stack, function, stack_at(stacks, stack)->depth + 1 };
        stacks->most_depth = MAX(stacks->most_depth, stack_at(stacks, id)->depth);
    }
    return id;
}

void ppw_stacks_begin_file(ppw_stacks *stacks)
{
    g_array_append_vals(stacks->files, &(struct bounds){ INT64_MAX, 0 }, 1);
}

static ppw_span bytes_of(const int64_t *number)
{
    return (ppw_span){ (const char *)number, sizeof *number };
}

uint32_t ppw_stacks_thread(ppw_stacks *stacks, int64_t pid, int64_t key, ppw_span name)
{
    bool is_new;
    uint32_t file = stacks->files->len - 1;
    uint32_t process = ppw_words_add(stacks->processes, file, bytes_of(&pid), NULL);
    uint32_t id = ppw_words_add(stacks->threads, process, bytes_of(&key), &is_new);
    struct thread *thread = thread_at(stacks, id);

    if (is_new)
        *thread = (struct thread){ file, process, key, .timed = ppw_stream_new(stacks->spill),
                                   .sums = ppw_words_new(PPW_STACK_AMOUNTS * sizeof(int64_t)) };
    if (is_new || !ppw_span_is(name, thread->name)) {
        g_free(thread->name);
        thread->name = g_strndup(name.text ? name.text : "", name.size);
    }
    return id;
}

bool ppw_stacks_add(ppw_stacks *stacks, uint32_t id, uint32_t stack, int64_t time_ns,
                    const int64_t amounts[PPW_STACK_AMOUNTS])
{
    struct thread *thread = thread_at(stacks, id);
    struct bounds *bounds = &g_array_index(stacks->files, struct bounds, thread->file);

    for (int i = 0; i < PPW_STACK_AMOUNTS; i++)
        if ((stacks->totals[i] += amounts[i]) >= PPW_MAX_TIME_NS)
            return false;
    thread->samples += amounts[PPW_STACK_SAMPLES];
    stacks->most_weight = MAX(stacks->most_weight, amounts[PPW_STACK_WEIGHT]);
    *(time_ns == PPW_NO_TIME ? &stacks->has_untimed : &stacks->has_timed) = true;
    if (time_ns == PPW_NO_TIME) {
        add_to_sums(thread, stack, amounts);
        return true;
    }
    bounds->first_ns = MIN(bounds->first_ns, time_ns);
    bounds->last_ns = MAX(bounds->last_ns, time_ns);
    ppw_stream_add(thread->timed, &(struct ppw_item){ time_ns, amounts[PPW_STACK_WEIGHT], stack,
                                                      .kind = SAMPLE_ITEM });
    return true;
}
