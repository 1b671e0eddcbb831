/* What the selective file and the triggers say of one module's functions. The recorder cannot read
 * names, so it has the program `select-functions` write an array of these. */
#pragma once

#include <stdint.h>

#define PPW_SELECTOR PPW_PKGLIBDIR "/select-functions"
/* Its parent process takes this name, by which an agent knows that neither is the program's. */
#define PPW_SELECTOR_PARENT "ppw-selecting"

enum ppw_verdict {
    PPW_VERDICT_NONE,
    PPW_VERDICT_EXCLUDE,
    PPW_VERDICT_INCLUDE,
};

struct ppw_selected {
    uint64_t address; /* the function's first byte, in the module's own addresses */
    uint32_t verdict;
    uint32_t triggers; /* a bit for each that names it */
};
