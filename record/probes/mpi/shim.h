/* What the files of a shim share. A shim is the part of the MPI probe that is compiled against one
 * MPI's header, and it is loaded only into a process that uses that MPI.
 *
 * It reaches the recorder through what libppw.so exports. It calls MPI by the PMPI_ names, and only
 * from within one of the program's calls, so nothing that it does is recorded as the program's. */
#pragma once

#include <mpi.h>

/* On the thread that started MPI, as soon as that has succeeded. */
void ppw_mpi_after_init(void);
