/* What each workload gives driver.c. */
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Does work in proportion to `units` and returns a checksum of its results. */
uint64_t workload(long units, char **files);

#ifdef __cplusplus
}
#endif
