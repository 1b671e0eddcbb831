/* What the last launcher on a host does with its spool folder. */
#pragma once

#include "record/launch/spool_folder.h"

/* For ranks and hosts that have yet to start when the others are done. */
#define PPW_LATE_RANK_PATIENCE_MS 3000

/* Saves the run, or hands this host's part to the host that will. `was_killed` says that the job
 * is being ended from outside, so that other hosts will deliver soon or never. False if data that
 * should have been saved was not. */
bool ppw_conclude(ppw_spool_folder *folder, bool was_killed, bool quiet);
