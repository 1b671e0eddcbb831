/* PPW's measurement API under its prefix for UPC. ppw_family.h lists the functions.
 * A UPC compiler has a header of this name too, whose functions reach PPW through GASP. */
#ifndef PPW_PUPC_H
#define PPW_PUPC_H

#ifdef __GNUC__
#pragma GCC system_header
#endif

#if defined __UPC__ && defined __PPW__
#include_next <pupc.h>
#else
#include "ppw_family.h"

PPW_DECLARE_FAMILY(pupc)
#endif

#endif
