/* What the launchers of a run, on all its hosts, have to tell the packer. */
#pragma once

#include "record/launch/spool_folder.h"

struct ppw_account {
    struct ppw_pack_options options; /* it points into the rest */
    GArray *folders, *facts, *notices;
    GStringChunk *strings;
};

typedef struct ppw_account ppw_account;

/* Sorts the folders, which must outlive it. `nodes` overrides their manifests' unless 0. */
ppw_account *ppw_account_new(GPtrArray *folders, uint32_t nodes);
/* One for facts alone. */
ppw_account *ppw_account_new_empty(void);
/* Takes `value`. */
void ppw_account_add_fact(ppw_account *account, const char *key, char *value);
void ppw_account_free(ppw_account *account);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_account, ppw_account_free)

/* Puts first the folder that speaks for the run: that of a ppwrun in front of mpirun, or else of
 * the lowest rank. An original comes before its gathered copy. */
void ppw_account_sort(GPtrArray *folders);

/* A word that the folders of one run share. */
char *ppw_account_run_key(const ppw_spool_folder *folder);
