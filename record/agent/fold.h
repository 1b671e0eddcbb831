/* What stands for entries that are not kept: their definitions, their latest notices and states,
 * and one reading for each counter of each stream, so that totals stay exact. */
#pragma once

#include "format/protocol/codec.h"

struct ppw_fold;

struct ppw_fold *ppw_fold_new(void);
void ppw_fold_free(struct ppw_fold *fold);

void ppw_fold_add(struct ppw_fold *fold, const ppw_message *entry);

/* Gives entries in an order that suits a journal. */
void ppw_fold_each(const struct ppw_fold *fold, void (*visit)(const ppw_message *entry, void *data),
                   void *data);

struct ppw_fold_losses {
    int64_t readings, events, output_bytes;
};

struct ppw_fold_losses ppw_fold_losses(const struct ppw_fold *fold);
