pkginclude_HEADERS += record/agent/probes/include/ppw_probe.h

noinst_LIBRARIES += libagentprobes.a
libagentprobes_a_SOURCES = \
	record/agent/probes/probes.h record/agent/probes/probes.c \
	record/agent/probes/catalog.h record/agent/probes/catalog.c \
	record/agent/probes/use.h record/agent/probes/use.c \
	record/agent/probes/outlet.c \
	record/agent/probes/reporting.h \
	record/agent/probes/files.h record/agent/probes/files.c \
	record/agent/probes/family.h record/agent/probes/family.c \
	record/agent/probes/processes.h record/agent/probes/processes.c \
	record/agent/probes/devices.h record/agent/probes/devices.c \
	record/agent/probes/load.c \
	record/agent/probes/memory.c \
	record/agent/probes/network.c \
	record/agent/probes/disk.c \
	record/agent/probes/counters.c \
	record/agent/probes/counter_plan.h record/agent/probes/counter_plan.c \
	record/agent/probes/counted.h record/agent/probes/counted.c \
	record/agent/probes/threads.h record/agent/probes/threads.c \
	record/agent/probes/ledger.h record/agent/probes/ledger.c \
	record/agent/probes/rings.h record/agent/probes/rings.c \
	record/agent/probes/tracepoints.c \
	record/agent/probes/tracepoint_format.h record/agent/probes/tracepoint_format.c \
	record/agent/probes/library.h record/agent/probes/library.c \
	record/agent/probes/relay.h
libagentprobes_a_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS)
# Of the engine it takes only the half that counts, so it needs neither libpfm4 nor PAPI.
AGENT_PROBES_LIBS = libagentprobes.a libcounters.a $(REQUEST_LIBS)

probehelperdir = $(pkglibdir)
probehelper_PROGRAMS = probe-runner
probe_runner_SOURCES = record/agent/probes/runner.c
probe_runner_LDADD = -ldl

check_PROGRAMS += tests/support/probe-driver
tests_support_probe_driver_SOURCES = tests/support/probe_driver.c
tests_support_probe_driver_CFLAGS = $(libagentprobes_a_CFLAGS)
tests_support_probe_driver_LDADD = $(AGENT_PROBES_LIBS)

check_PROGRAMS += tests/unit/probe_text_test
tests_unit_probe_text_test_SOURCES = tests/unit/probe_text_test.c
tests_unit_probe_text_test_CFLAGS = $(libagentprobes_a_CFLAGS)
tests_unit_probe_text_test_LDADD = $(AGENT_PROBES_LIBS)
