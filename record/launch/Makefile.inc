noinst_LIBRARIES += liblaunch.a
liblaunch_a_SOURCES = \
	record/launch/account.h record/launch/account.c \
	record/launch/child.h record/launch/child.c \
	record/launch/conclude.h record/launch/conclude.c \
	record/launch/counters.h record/launch/counters.c \
	record/launch/cpu_name.h record/launch/cpu_name.c \
	record/launch/disks.h record/launch/disks.c \
	record/launch/environment.h record/launch/environment.c \
	record/launch/facts.h record/launch/facts.c \
	record/launch/far_folders.h record/launch/far_folders.c \
	record/launch/job.h record/launch/job.c \
	record/launch/leftovers.h record/launch/leftovers.c \
	record/launch/manifest.h record/launch/manifest.c \
	record/launch/meeting.h record/launch/meeting.c \
	record/launch/monitored.h record/launch/monitored.c \
	record/launch/triggers.h record/launch/triggers.c \
	record/launch/options.h record/launch/options.c \
	record/launch/output.h record/launch/output.c \
	record/launch/recover.h record/launch/recover.c \
	record/launch/report.h record/launch/report.c \
	record/launch/sampling.h record/launch/sampling.c \
	record/launch/selective_file.h record/launch/selective_file.c \
	record/launch/spool_folder.h record/launch/spool_folder.c
liblaunch_a_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS)

bin_PROGRAMS += ppwrun
ppwrun_SOURCES = record/launch/main.c
ppwrun_CFLAGS = $(liblaunch_a_CFLAGS)
# Loading GIO for nothing would add to every run.
ppwrun_LDFLAGS = -Wl,--as-needed
ppwrun_LDADD = liblaunch.a $(PACK_LIBS) $(GLIB_LIBS)

launchhelperdir = $(pkglibdir)
dist_launchhelper_DATA = record/launch/openmpi-preload.conf record/launch/openmpi-output.conf
launchhelper_PROGRAMS = signal-witness select-functions spread-pack
signal_witness_SOURCES = record/launch/signal_witness.c
select_functions_SOURCES = record/launch/select_functions.c record/launch/selective_file.c \
	record/launch/report.c
select_functions_CFLAGS = $(ppwrun_CFLAGS)
select_functions_LDFLAGS = $(ppwrun_LDFLAGS)
select_functions_LDADD = $(SYMBOLS_LIBS)
spread_pack_SOURCES = record/launch/spread_pack.c
spread_pack_CFLAGS = $(ppwrun_CFLAGS)
spread_pack_LDFLAGS = $(ppwrun_LDFLAGS) $(MUSTER_FLAGS)
spread_pack_LDADD = $(ppwrun_LDADD)
