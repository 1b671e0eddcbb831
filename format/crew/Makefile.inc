noinst_LIBRARIES += libcrew.a
libcrew_a_SOURCES = format/crew/crew.h format/crew/crew.c format/crew/crew_private.h \
	format/crew/helper.c format/crew/link.h format/crew/muster.h format/crew/muster.c \
	format/crew/parcel.h
libcrew_a_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS)
# For a program that calls ppw_crew_muster().
MUSTER_FLAGS = -Wl,--build-id -ldl

CREW_MODULE_FLAGS = -module -avoid-version -shared
if OPENMPI
pkglib_LTLIBRARIES += crew-openmpi.la
crew_openmpi_la_SOURCES = format/crew/mpi_link.c
crew_openmpi_la_CFLAGS = $(AM_CFLAGS) $(OPENMPI_CFLAGS)
crew_openmpi_la_LDFLAGS = $(CREW_MODULE_FLAGS)
crew_openmpi_la_LIBADD = $(OPENMPI_LIBS)
endif

if MPICH
pkglib_LTLIBRARIES += crew-mpich.la
crew_mpich_la_SOURCES = format/crew/mpi_link.c
crew_mpich_la_CFLAGS = $(AM_CFLAGS) $(MPICH_CFLAGS)
crew_mpich_la_LDFLAGS = $(CREW_MODULE_FLAGS)
crew_mpich_la_LIBADD = $(MPICH_LIBS)
endif
