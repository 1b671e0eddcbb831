/* Packs runs whose launchers were killed. */
#pragma once

#include "record/launch/options.h"
#include "record/launch/spool_folder.h"

/* Does ppwrun --recover, and says how that went. */
bool ppw_recover(const ppw_options *options);

/* When a rank fails, mpirun kills the other launchers outright. This leaves a process outside
 * their process groups, asleep until the last has gone, which packs the folder if none of them did.
 */
void ppw_recover_when_abandoned(ppw_spool_folder *folder, bool quiet);
