/* Leaves word in the spool of what a call is about to wait for, in case it never returns. */
#pragma once

#include "record/probes/mpi/requests.h"

/* For a blocking call's sends and receives, all of which it needs. */
void ppw_mpi_await_work(const struct ppw_mpi_call *call, const struct ppw_mpi_work *works,
                        unsigned count);
void ppw_mpi_await_requests(const struct ppw_mpi_call *call, const MPI_Request *handles, int count);
