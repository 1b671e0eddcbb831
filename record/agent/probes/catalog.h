/* The probes that this machine has, and the choice among them. */
#pragma once

#include "record/agent/probes/use.h"

/* Folders of libraries, with colons between. They come before the installed one. */
#define PPW_ENV_PROBE_PATH "PPW_PROBE_PATH"

extern const struct ppw_probe ppw_counters_probe, ppw_load_probe, ppw_cpu_time_probe,
    ppw_memory_probe, ppw_network_probe, ppw_disk_probe, ppw_tracepoints_probe;

struct ppw_catalog;

struct ppw_catalog *ppw_catalog_new(void);
void ppw_catalog_free(struct ppw_catalog *catalog);

/* The probes that a request may mean, best first; or NULL. They last as long as the catalog. */
GPtrArray *ppw_catalog_find(struct ppw_catalog *catalog, const char *name, GError **error);
/* Checks a request's options, and that the probe can serve the target. The error is the cause. */
bool ppw_probe_accepts(const struct ppw_probe *probe, const struct ppw_request *request,
                       const struct ppw_probes_target *target, GError **error);
/* 0 for a probe that takes readings. */
enum ppw_recorder_job ppw_probe_job(const struct ppw_probe *probe);
