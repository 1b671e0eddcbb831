/* The formulas of PAPI's derived presets. */
#pragma once

#include "record/counters/plan.h"

/* The weight of each event in a formula such as "N0|N1|2|*|+|". False unless it is a weighted sum,
 * which alone can be split among call paths. */
bool ppw_postfix_weights(const char *formula, int32_t weights[PPW_MAX_COUNTER_PARTS]);
