/* The folder beside the output in which the hosts of a job bring their spool folders together.
 *
 *   PART.due    a host has started; holds its name and its spool folder's path
 *   PART/       that folder, delivered
 *   packing/    a host is writing the file
 *   packed-N/   the file has been written from N ranks
 *
 * Hosts agree through exclusive creation and renaming alone, never a lock or a shared mapping. */
#pragma once

#include "record/launch/spool_folder.h"

#define PPW_MEETING_PREFIX ".ppw-hosts-"

/* By the launcher that made the folder: notes the run's meeting folder in it. A host of a job that
 * spans several also announces itself there, or notes that it is cut off. `front` is the name of
 * the folder of a ppwrun that stands in front of mpirun on another host, or NULL. */
void ppw_meeting_announce(ppw_spool_folder *folder, const struct ppw_job *job, const char *front);

/* Puts the folder there, in place of an earlier copy. Unless it `stays`, it is no longer ours. */
bool ppw_meeting_deliver(ppw_spool_folder *folder, const char *meeting, bool stays, GError **error);
/* Takes back the announcement of a folder that went elsewhere. */
void ppw_meeting_withdraw(const ppw_spool_folder *folder, const char *meeting);

struct ppw_attendance {
    GPtrArray *delivered;   /* paths */
    GPtrArray *outstanding; /* the paths of the other announced folders, on their hosts */
    GString *whereabouts;   /* the same for people: "HOST:PATH HOST:PATH" */
};

typedef struct ppw_attendance ppw_attendance;

/* NULL if no host has come. */
ppw_attendance *ppw_meeting_attendance(const char *meeting);
void ppw_attendance_free(ppw_attendance *attendance);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_attendance, ppw_attendance_free)

/* True for one host at a time, until it calls the second. */
bool ppw_meeting_take_turn(const char *meeting);
void ppw_meeting_end_turn(const char *meeting);
/* True only the first time for a number of ranks. */
bool ppw_meeting_is_first_with(const char *meeting, unsigned ranks);

/* Removes what is left once the parts have gone. */
void ppw_meeting_remove(const char *meeting);
