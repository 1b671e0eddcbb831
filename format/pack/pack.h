/* Turns folders of spools into one .ppw file. */
#pragma once

#include "format/store/records.h"
#include "format/wire/ticks.h"

#include <glib.h>

#define PPW_PACK_ERROR ppw_pack_error_quark()
GQuark ppw_pack_error_quark(void);

enum ppw_pack_error {
    PPW_PACK_ERROR_EMPTY, /* no process recorded anything */
};

/* The helpers of a crew that are to read a folder, which the packer itself need not see. */
struct ppw_pack_readers {
    GArray *ranks; /* uint32_t */
    char **spools; /* their names */
    GBytes *clock; /* what PPW_FILE_CLOCK holds */
};

/* One host's spools. */
struct ppw_pack_folder {
    const char *path, *host;
    /* Taken there before the launch, and when the program was last known to run. A process that
     * was killed is taken to have lived until `last_alive`. */
    struct ppw_clock_mark launched, last_alive;
    bool is_gathered;                       /* a copy, made as MPI ended */
    const struct ppw_pack_readers *readers; /* or NULL */
};

struct ppw_pack_options {
    const struct ppw_pack_folder *folders;
    size_t folder_count;
    const struct ppw_fact *facts; /* from the launcher: command, date, host and so on */
    size_t fact_count;
    const struct ppw_run_notice *notices;
    size_t notice_count;
    uint32_t nodes;                    /* 0 works it out */
    const char *staging_name;          /* of the file beside the output while it is being written */
    const struct ppw_journal *journal; /* an agent's readings of the run, or NULL */
    bool is_live;                      /* its processes may still be running */
    uint64_t trace_bytes; /* keep only about this much of the latest trace, or 0 for all */
};

/* The names of those in a folder. */
char **ppw_pack_list_spools(const char *folder, GError **error);

/* The spools of one run, read and named. */
typedef struct ppw_pack ppw_pack;

ppw_pack *ppw_pack_open(const struct ppw_pack_options *options, GError **error);
void ppw_pack_free(ppw_pack *pack);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_pack, ppw_pack_free)

/* The base name of the recorded program, which is not its launcher's. */
const char *ppw_pack_program(const ppw_pack *pack);
const struct ppw_summary *ppw_pack_summary(const ppw_pack *pack);
uint32_t ppw_pack_missing_ranks(const ppw_pack *pack);
/* An estimate of the recorder's share of the run's CPU time, or of its wall time if that is more.
 */
double ppw_pack_recorder_share(const ppw_pack *pack);
/* After writing: what was lost, for the launcher to say at once. */
const struct ppw_run_notice *ppw_pack_losses(const ppw_pack *pack, size_t *count);

/* `path` appears whole or not at all. Without `replace`, an existing one is G_FILE_ERROR_EXIST.
 * May be called again with another path. The spools are left as they are. */
bool ppw_pack_write(ppw_pack *pack, const char *path, bool replace, GError **error);
