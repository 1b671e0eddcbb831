# The entry points, which are in the preloaded recorder only.
libppw_la_SOURCES += record/probes/mpi/binding.c record/probes/mpi/call.h \
	record/probes/mpi/entries.c record/probes/mpi/forward.c record/probes/mpi/gate.c \
	record/probes/mpi/gate.h record/probes/mpi/polls.h \
	record/probes/mpi/table.h record/probes/mpi/words.h

# One shim for each MPI that configure found, from the same files.
MPI_SHIM_FILES = record/probes/mpi/shim.c record/probes/mpi/shim.h record/probes/mpi/handlers.h \
	record/probes/mpi/collectives.c record/probes/mpi/communicators.c \
	record/probes/mpi/communicators.h record/probes/mpi/completion.c \
	record/probes/mpi/files.c record/probes/mpi/forward.c \
	record/probes/mpi/handles.c record/probes/mpi/handles.h record/probes/mpi/messages.c \
	record/probes/mpi/requests.c record/probes/mpi/requests.h record/probes/mpi/windows.c
MPI_SHIM_FILES += record/probes/mpi/gather.c record/probes/mpi/job.c record/probes/mpi/job.h \
	record/probes/mpi/roll_call.c record/probes/mpi/waiting.c record/probes/mpi/waiting.h
MPI_SHIM_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden -fno-plt -fno-tree-vectorize $(LTO_CFLAGS)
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
