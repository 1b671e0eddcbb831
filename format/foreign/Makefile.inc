noinst_LIBRARIES += libforeign.a
libforeign_a_SOURCES = format/foreign/foreign.h format/foreign/foreign.c \
	format/foreign/importer.h format/foreign/importer.c \
	format/foreign/lines.h format/foreign/lines.c format/foreign/text.h format/foreign/text.c \
	format/foreign/pmclog.h format/foreign/pmclog.c format/foreign/pmctrack.c \
	format/foreign/pmctrack_heading.h format/foreign/pmctrack_heading.c \
	format/foreign/pmctrack_run.h format/foreign/pmctrack_run.c \
	format/foreign/pmctrack_sums.h format/foreign/pmctrack_sums.c \
	format/foreign/places.h format/foreign/places.c \
	format/foreign/vms.c format/foreign/vms_graph.h format/foreign/vms_graph.c \
	format/foreign/vms_schedule.c \
	format/foreign/ctf.c format/foreign/ctf_records.h \
	format/foreign/ctf_run.h format/foreign/ctf_run.c \
	format/foreign/ctf_space.h format/foreign/ctf_space.c \
	format/foreign/exporter.h \
	format/foreign/spill.h format/foreign/spill.c format/foreign/words.h format/foreign/words.c \
	format/foreign/stacks.h format/foreign/stacks.c format/foreign/stacks_private.h \
	format/foreign/stacks_write.c format/foreign/folded.c \
	format/foreign/perf_lines.h format/foreign/perf_lines.c format/foreign/perf_script.c \
	format/foreign/chrome_json.h format/foreign/chrome_json.c format/foreign/chrome_trace.h \
	format/foreign/chrome_events.c format/foreign/chrome_pairs.c format/foreign/chrome_lanes.c \
	format/foreign/chrome.c format/foreign/chrome_export.h format/foreign/chrome_export.c \
	format/foreign/otf2.h format/foreign/otf2.c format/foreign/otf2_export.c \
	format/foreign/perfsuite.c \
	format/foreign/perfsuite_reports.h format/foreign/perfsuite_reports.c
libforeign_a_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS) $(ZLIB_CFLAGS) $(YAJL_CFLAGS)
FOREIGN_LIBS = libforeign.a $(PERFSUITE_LIBS) $(SYMBOLS_LIBS) $(STORE_LIBS) $(ZLIB_LIBS) $(YAJL_LIBS)

if HAVE_BABELTRACE
ctfreaderdir = $(pkglibdir)
ctfreader_PROGRAMS = ppw-read-ctf
ppw_read_ctf_SOURCES = format/foreign/ctf_main.c format/foreign/ctf_records.h \
	format/foreign/ctf_messages.h format/foreign/ctf_messages.c \
	format/foreign/ctf_fields.h format/foreign/ctf_fields.c
ppw_read_ctf_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS) $(BABELTRACE_CFLAGS)
ppw_read_ctf_LDADD = $(BABELTRACE_LIBS) $(GLIB_LIBS)
endif

check_PROGRAMS += tests/unit/text_test
tests_unit_text_test_SOURCES = tests/unit/text_test.c
tests_unit_text_test_CFLAGS = $(libforeign_a_CFLAGS)
tests_unit_text_test_LDADD = $(FOREIGN_LIBS)

if OTF2
otf2helperdir = $(pkglibdir)
otf2helper_PROGRAMS = ppw-otf2
ppw_otf2_SOURCES = \
	format/foreign/otf2/ahead.c format/foreign/otf2/ahead.h \
	format/foreign/otf2/archive.c format/foreign/otf2/archive.h \
	format/foreign/otf2/circles.c format/foreign/otf2/contexts.c \
	format/foreign/otf2/export.c format/foreign/otf2/export_definitions.c \
	format/foreign/otf2/export_events.c format/foreign/otf2/export_messages.c \
	format/foreign/otf2/export_threads.c format/foreign/otf2/files.c \
	format/foreign/otf2/import.c format/foreign/otf2/lane.c \
	format/foreign/otf2/layout.c format/foreign/otf2/library.c \
	format/foreign/otf2/library.h format/foreign/otf2/main.c \
	format/foreign/otf2/messages.c format/foreign/otf2/metrics.c \
	format/foreign/otf2/reading.h format/foreign/otf2/regions.c \
	format/foreign/otf2/stream.c format/foreign/otf2/stream.h \
	format/foreign/otf2/threads.c format/foreign/otf2/writing.h
ppw_otf2_CFLAGS = $(libforeign_a_CFLAGS) $(OTF2_CFLAGS)
ppw_otf2_LDADD = $(FOREIGN_LIBS) $(OTF2_LIBS)
endif
