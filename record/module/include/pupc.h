/* PPW's measurement API under its prefix for UPC. ppw_family.h lists the functions. */
#ifndef PPW_PUPC_H
#define PPW_PUPC_H

#include "ppw_family.h"

PPW_DECLARE_FAMILY(pupc)

#endif
