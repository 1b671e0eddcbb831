# Part of the preloaded recorder only. Some of these functions take floating-point values.
noinst_LTLIBRARIES += libshmem-probe.la
libshmem_probe_la_SOURCES = record/probes/shmem/call.c record/probes/shmem/call.h \
	record/probes/shmem/entries.c
libshmem_probe_la_CFLAGS = $(AM_CFLAGS) $(filter-out -mgeneral-regs-only,$(GUEST_CFLAGS))
libppw_la_LIBADD += libshmem-probe.la
