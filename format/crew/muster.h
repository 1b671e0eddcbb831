/* Makes a crew of the ranks that a launcher has started. */
#pragma once

#include "format/crew/crew.h"

#define PPW_ENV_MPI "PPW_MPI" /* openmpi or mpich, where the launcher does not tell */

/* Returns true on the leader, which then does the work, and with no launcher. A helper serves the
 * trades, which end with NULL, and gets false once dismissed. False with an error says that the job
 * cannot go on, and that this rank is the one to say so. */
bool ppw_crew_muster(const struct ppw_trade *const *trades, GError **error);
/* The last call of every rank, whatever the outcome. */
void ppw_crew_disband(void);
