/* What the launchers, the MPI probe and the packer agree on when a job spans hosts.
 *
 * Each host has a spool folder of its own. A finished one is delivered into the run's meeting
 * folder, which lies beside the output, and counts as delivered once its manifest is there. */
#pragma once

#include "format/wire/ticks.h"

/* "HOST,SETTING,...": the host on which PPW_SPOOL holds, which is empty after --bash, and then
 * URI-escaped NAME=VALUE pairs. Open MPI sends variables with this prefix to other hosts. */
#define PPW_ENV_RUN "OMPI_PPW_RUN"
/* ppwrun's option for a rank that was started on another host than the run's own ppwrun. */
#define PPW_REMOTE_OPTION "remote-rank"

#define PPW_SPOOL_FOLDER_PREFIX ".ppw-spool-"

/* Files in a spool folder. */
#define PPW_FILE_MANIFEST "manifest"
#define PPW_FILE_MEETING "meeting"   /* holds the meeting folder's path */
#define PPW_FILE_CUT_OFF "cut-off"   /* this host cannot reach that folder */
#define PPW_FILE_SENT "sent"         /* a copy has arrived there over MPI */
#define PPW_FILE_GATHERED "gathered" /* this is such a copy */
#define PPW_FILE_LATER "later"       /* the spools stay on their hosts until ppwmpi packs them */
#define PPW_FILE_CLOCK "clock"       /* holds struct ppw_clock_exchange, in order of time */

/* The quickest of some round trips to the host whose clock the run keeps. */
struct ppw_clock_exchange {
    struct ppw_clock_mark asked, answered, heard; /* the second is the other host's */
    char reference[72];                           /* that host's name */
};
