/* The processor's name, for ppwrun and the agent. */
#pragma once

/* `machine` is uname's, and stands in where there is no name. For g_free(). */
char *ppw_cpu_name(const char *machine);
