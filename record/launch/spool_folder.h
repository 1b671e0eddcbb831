/* The hidden folder that holds a run until it is packed, and who is still using it.
 *
 *   NAME.spool    one for each process, which holds a shared lock on it while it lives
 *   manifest      each launcher holds a shared lock on it while it lives
 *   running       and on this while its program runs
 *   launcher-N    rank N's heartbeat and, at the end, its program's status
 *
 * format/wire/hosts.h lists the rest. The kernel drops a lock however its holder dies, so no state
 * here can go stale. Only one host ever uses a live folder. */
#pragma once

#include "format/wire/hosts.h"
#include "record/launch/job.h"
#include "record/launch/manifest.h"

#define PPW_STATUS_UNKNOWN (-1)
#define PPW_FILE_OUTLIVED "outlived" /* a process was still alive after the program had ended */
#define PPW_FILE_SETTLED "settled"   /* a launcher has done with the folder what could be done */
#define PPW_FILE_WRITTEN "written"   /* holds the path of a file that lacks late ranks */

/* A job's script may call ppwrun several times, and one rank may be this many calls ahead. */
#define PPW_MAX_ROUNDS 64

struct ppw_spool_folder {
    char *path; /* absolute */
    ppw_manifest *manifest;
    bool created; /* by this launcher */
    bool is_on_network;
    int directory, manifest_lock, running_lock, heartbeat;
    struct ppw_pack_readers readers; /* all NULL without a crew */
    struct {
        uint32_t helper, number; /* the first is 0 unless this is a stand-in: far_folders.h */
    } far;
};

typedef struct ppw_spool_folder ppw_spool_folder;

/* What the launchers have reported. */
struct ppw_survey {
    uint32_t joined, finished;
    int status; /* from waitpid(): the first failure, or 0 if all ended well, or unknown */
    uint32_t lowest_rank, failed_rank;
    int64_t failed_us; /* since 1970, by that host's calendar */
    struct ppw_clock_mark last_alive;
};

/* Makes a folder in `parent` with that manifest, or joins the one that the job has made. */
ppw_spool_folder *ppw_spool_folder_enter(const char *parent, const struct ppw_job *job,
                                         const ppw_manifest *manifest, GError **error);
/* Opens a folder as an onlooker. */
ppw_spool_folder *ppw_spool_folder_open(const char *path, GError **error);
/* One with no file open. Takes `manifest`. */
ppw_spool_folder *ppw_spool_folder_stand_in(const char *path, ppw_manifest *manifest);
void ppw_spool_folder_close(ppw_spool_folder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_spool_folder, ppw_spool_folder_close)

/* An array that closes its folders. */
GPtrArray *ppw_spool_folders_new(void);

/* What follows the prefix in the name of a folder that we have entered. */
const char *ppw_spool_folder_name(const ppw_spool_folder *folder);

/* Small files in the folder. One that cannot be written is simply absent, and reads as NULL. */
void ppw_spool_folder_note(const ppw_spool_folder *folder, const char *name, const char *text);
char *ppw_spool_folder_read(const ppw_spool_folder *folder, const char *name);
bool ppw_spool_folder_has(const ppw_spool_folder *folder, const char *name);

/* Notes that processes live on, though the launchers have reported their programs' ends. */
void ppw_spool_folder_extend_life(const ppw_spool_folder *folder);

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
void ppw_remove_flat_folder(const char *path);
