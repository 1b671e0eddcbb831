/* The agent's own cost, and by how much a recording must slow down to stay within its budget. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define PPW_MOST_SLOWDOWN 4096

int64_t ppw_own_cpu_ns(void);
int64_t ppw_own_memory_bytes(void);
/* The processor time since the last call. Whatever wakes the server calls this when it has done, so
 * a recording pays for its wake-ups, and not for a download or another recording. */
int64_t ppw_take_cpu_ns(void);

struct ppw_budget {
    int64_t cpu_ppm, memory_bytes; /* the limits */
    uint32_t slowdown;
    int64_t since_ns, spent_ns, rounds; /* of the stretch that is to be judged next */
    int64_t last_memory_bytes;
};

enum ppw_verdict {
    PPW_VERDICT_NONE,
    PPW_VERDICT_OVER_CPU, /* these three have changed `slowdown` */
    PPW_VERDICT_OVER_MEMORY,
    PPW_VERDICT_EASED,
};

/* Call it about once a second. `share_ppm` is what the recording cost in the stretch. */
enum ppw_verdict ppw_budget_review(struct ppw_budget *budget, int64_t now_ns, int64_t memory_bytes,
                                   int64_t *share_ppm);
