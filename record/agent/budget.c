/* Measures the agent, and picks a recording's slowdown. */
#include "record/agent/budget.h"

#include "format/wire/ticks.h"
#include "record/agent/system.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Readings that come more seldom than reviews are judged by their average. */
#define ROUNDS_TO_JUDGE 3
#define CALM_NS (3 * PPW_NS_PER_SECOND)

int64_t ppw_own_cpu_ns(void)
{
    return ppw_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
}

int64_t ppw_own_memory_bytes(void)
{
    g_auto(GStrv) pages = ppw_process_texts(getpid(), "statm");
    const char *resident = pages && *pages ? strchr(*pages, ' ') : NULL;

    return resident ? strtoll(resident, NULL, 10) * sysconf(_SC_PAGESIZE) : 0;
}

int64_t ppw_take_cpu_ns(void)
{
    static int64_t taken_ns;
    int64_t before_ns = taken_ns;

    taken_ns = ppw_own_cpu_ns();
    return taken_ns - before_ns;
}

/* It aims at two thirds of the limit, and eases off only if that too would be under two thirds. */
static enum ppw_verdict judge_cpu(struct ppw_budget *budget, int64_t share_ppm, bool may_ease)
{
    if (share_ppm > budget->cpu_ppm) {
        int64_t wanted = budget->slowdown * share_ppm * 3 / 2 / budget->cpu_ppm + 1;

        budget->slowdown = MIN(wanted, PPW_MOST_SLOWDOWN);
        return PPW_VERDICT_OVER_CPU;
    }
    if (may_ease && share_ppm * 3 < budget->cpu_ppm)
        budget->slowdown = budget->slowdown * share_ppm * 3 / 2 / budget->cpu_ppm + 1;
    return PPW_VERDICT_EASED;
}

enum ppw_verdict ppw_budget_review(struct ppw_budget *budget, int64_t now_ns, int64_t memory_bytes,
                                   int64_t *share_ppm)
{
    const uint32_t before = budget->slowdown;
    const int64_t length_ns = MAX(now_ns - budget->since_ns, 1);
    const bool is_heavy = memory_bytes > budget->memory_bytes;
    const bool has_grown = memory_bytes > budget->last_memory_bytes;
    enum ppw_verdict verdict = PPW_VERDICT_OVER_MEMORY;

    budget->last_memory_bytes = MAX(memory_bytes, budget->last_memory_bytes);
    *share_ppm = (int64_t)(1e6 * (double)budget->spent_ns / (double)length_ns);
    if (is_heavy && has_grown)
        budget->slowdown = MIN(2 * before, PPW_MOST_SLOWDOWN);
    else if (budget->rounds < ROUNDS_TO_JUDGE ||
             (*share_ppm <= budget->cpu_ppm && length_ns < CALM_NS))
        return PPW_VERDICT_NONE;
    else
        verdict = judge_cpu(budget, *share_ppm, !is_heavy);
    budget->since_ns = now_ns;
    budget->spent_ns = budget->rounds = 0;
    return budget->slowdown == before ? PPW_VERDICT_NONE : verdict;
}
