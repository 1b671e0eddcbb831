/* PPW's measurement API under its prefix for sequential C. ppw_family.h lists the functions. */
#ifndef PPW_CPROF_H
#define PPW_CPROF_H

#include "ppw_family.h"

PPW_DECLARE_FAMILY(cprof)

#endif
