noinst_LIBRARIES += libforeign.a
libforeign_a_SOURCES = format/foreign/foreign.h format/foreign/foreign.c \
	format/foreign/importer.h format/foreign/importer.c \
	format/foreign/text.h format/foreign/text.c \
	format/foreign/pmclog.h format/foreign/pmclog.c format/foreign/pmctrack.c \
	format/foreign/pmctrack_heading.h format/foreign/pmctrack_heading.c \
	format/foreign/pmctrack_run.h format/foreign/pmctrack_run.c \
	format/foreign/pmctrack_sums.h format/foreign/pmctrack_sums.c \
	format/foreign/exporter.h \
	format/foreign/perfsuite.c \
	format/foreign/perfsuite_reports.h format/foreign/perfsuite_reports.c
libforeign_a_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS) $(ZLIB_CFLAGS)
FOREIGN_LIBS = libforeign.a $(PERFSUITE_LIBS) $(SYMBOLS_LIBS) $(STORE_LIBS) $(ZLIB_LIBS)

check_PROGRAMS += tests/unit/text_test
tests_unit_text_test_SOURCES = tests/unit/text_test.c
tests_unit_text_test_CFLAGS = $(libforeign_a_CFLAGS)
tests_unit_text_test_LDADD = $(FOREIGN_LIBS)
