# One shim for each MPI that configure found, from the same files.
MPI_SHIM_FILES = record/probes/mpi/shim.h
MPI_SHIM_FILES += record/probes/mpi/job.c
MPI_SHIM_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden
MPI_SHIM_LDFLAGS = -module -avoid-version -shared -Wl,-z,now

if OPENMPI
pkglib_LTLIBRARIES += libppw-openmpi.la
libppw_openmpi_la_SOURCES = $(MPI_SHIM_FILES)
libppw_openmpi_la_CFLAGS = $(MPI_SHIM_CFLAGS) $(OPENMPI_CFLAGS)
libppw_openmpi_la_LDFLAGS = $(MPI_SHIM_LDFLAGS)
libppw_openmpi_la_LIBADD = $(OPENMPI_LIBS)
endif

if MPICH
pkglib_LTLIBRARIES += libppw-mpich.la
libppw_mpich_la_SOURCES = $(MPI_SHIM_FILES)
libppw_mpich_la_CFLAGS = $(MPI_SHIM_CFLAGS) $(MPICH_CFLAGS)
libppw_mpich_la_LDFLAGS = $(MPI_SHIM_LDFLAGS)
libppw_mpich_la_LIBADD = $(MPICH_LIBS)
endif
