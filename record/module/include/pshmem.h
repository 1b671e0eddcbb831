/* PPW's measurement API under its prefix for SHMEM. ppw_family.h lists the functions.
 * OpenSHMEM's profiling header has the same name, so this one includes it where it exists. */
#ifndef PPW_PSHMEM_H
#define PPW_PSHMEM_H

#ifdef __GNUC__
#pragma GCC system_header
#endif

#ifdef __has_include_next
#if __has_include_next(<pshmem.h>)
#include_next <pshmem.h>
#endif
#endif

#include "ppw_family.h"

PPW_DECLARE_FAMILY(pshmem)

#endif
