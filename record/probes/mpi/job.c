/* What the ranks of a job do together as MPI starts and ends. */
#include "record/probes/mpi/shim.h"

void ppw_mpi_after_init(void)
{
}

void ppw_mpi_before_finalize(void)
{
}
