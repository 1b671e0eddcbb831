/* Makes a run of the records of a CTF trace. */
#pragma once

#include "format/foreign/ctf_records.h"
#include "format/foreign/importer.h"

typedef struct ppw_ctf_run ppw_ctf_run;

ppw_ctf_run *ppw_ctf_run_new(struct ppw_import *import);
void ppw_ctf_run_free(ppw_ctf_run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_ctf_run, ppw_ctf_run_free)

/* Each record goes to both, and to the first some way ahead: LTTng may tell of a binary only after
 * calls of its functions. */
void ppw_ctf_run_foresee(ppw_ctf_run *run, const struct ppw_ctf_record *record);
bool ppw_ctf_run_take(ppw_ctf_run *run, const struct ppw_ctf_record *record, GError **error);
bool ppw_ctf_run_finish(ppw_ctf_run *run, GError **error);
