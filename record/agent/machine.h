/* What this machine is and has, as the replies that say so. Each is NULL if it is too large. */
#pragma once

#include "record/agent/system.h"

/* Only what is quick to find: no probes and no registers. */
ppw_message *ppw_machine_identify(void);
ppw_message *ppw_machine_describe(void);
ppw_message *ppw_machine_processes(void);

/* The helper's command that lists the counters of a domain, which is "" for the default. */
char **ppw_counters_command(const char *domain, GError **error);
/* From what it printed. */
ppw_message *ppw_machine_counters(char **texts);
