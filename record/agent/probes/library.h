/* A third party's probe, as a probe of the agent's that passes each call to probe-runner. */
#pragma once

#include "record/agent/probes/use.h"

/* The error is the cause alone. */
struct ppw_probe *ppw_library_load(const char *path, GError **error);
void ppw_library_free(struct ppw_probe *probe);
const char *ppw_library_path(const struct ppw_probe *probe);

/* Adds nothing for a built-in probe. */
void ppw_library_add_cost(const struct ppw_use *use, uint64_t *cpu_ns, uint64_t *bytes);
