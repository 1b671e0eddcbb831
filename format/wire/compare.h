#pragma once

/* -1, 0 or 1, as a sort wants it, for numbers whose difference might not fit an int. */
#define PPW_COMPARE(left, right) (((left) > (right)) - ((left) < (right)))
