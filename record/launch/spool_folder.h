/* The hidden folder that holds a run until it is packed, and who is still using it.
 *
 *   NAME.spool    one for each process, which holds a shared lock on it while it lives
 *   manifest      each launcher holds a shared lock on it while it lives
 *   running       and on this while its program runs
 *   launcher-N    rank N's heartbeat and, at the end, its program's status
 *
 * The kernel drops a lock however its holder dies, so no state here can go stale. */
#pragma once

#include "record/launch/job.h"
#include "record/launch/manifest.h"

#define PPW_SPOOL_FOLDER_PREFIX ".ppw-spool-"
#define PPW_STATUS_UNKNOWN (-1)

struct ppw_spool_folder {
    char *path; /* absolute */
    ppw_manifest *manifest;
    bool created; /* by this launcher */
    int directory, manifest_lock, running_lock, heartbeat;
};

typedef struct ppw_spool_folder ppw_spool_folder;

/* What the launchers have reported. */
struct ppw_survey {
    uint32_t joined, finished;
    int status; /* from waitpid(): the first failure, or 0 if all ended well, or unknown */
    struct ppw_clock_mark last_alive;
};

/* Makes a folder in `parent` with that manifest, or joins the one that the job has made. */
ppw_spool_folder *ppw_spool_folder_enter(const char *parent, const struct ppw_job *job,
                                         const ppw_manifest *manifest, GError **error);
/* Opens a folder as an onlooker. */
ppw_spool_folder *ppw_spool_folder_open(const char *path, GError **error);
void ppw_spool_folder_close(ppw_spool_folder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_spool_folder, ppw_spool_folder_close)

/* Notes that the program lives, or with a known `status` that it has just ended. */
void ppw_spool_folder_beat(const ppw_spool_folder *folder, int status);

/* Whether this launcher, whose program has ended, is the last and so must pack. Waits up to
 * `patience_ms` for ranks that have yet to start. */
bool ppw_spool_folder_leave(ppw_spool_folder *folder, int patience_ms);

/* For an onlooker: takes a folder that no launcher is using. False if one is and `wait` is not
 * set, or if the folder has been removed meanwhile. */
bool ppw_spool_folder_claim(ppw_spool_folder *folder, bool wait);

struct ppw_survey ppw_spool_folder_survey(const ppw_spool_folder *folder);

/* Whether a recorded process is still alive after waiting up to `patience_ms` for all to end. */
bool ppw_spool_folder_is_live(const ppw_spool_folder *folder, int patience_ms);

void ppw_spool_folder_remove(ppw_spool_folder *folder);
