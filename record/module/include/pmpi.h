/* PPW's measurement API under its prefix for MPI. ppw_family.h lists the functions. */
#ifndef PPW_PMPI_H
#define PPW_PMPI_H

#include "ppw_family.h"

PPW_DECLARE_FAMILY(pmpi)

#endif
