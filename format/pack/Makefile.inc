noinst_LIBRARIES += libpack.a
libpack_a_SOURCES = format/pack/pack.h format/pack/pack.c \
	format/pack/catalog.h format/pack/catalog.c format/pack/chunks.h format/pack/chunks.c \
	format/pack/costs.h format/pack/costs.c format/pack/notices.h format/pack/notices.c \
	format/pack/exchanges.h format/pack/exchanges.c \
	format/pack/arrays.h format/pack/arrays.c format/pack/named_files.h format/pack/named_files.c \
	format/pack/clocks.h format/pack/clocks.c \
	format/pack/job_report.h format/pack/job_report.c \
	format/pack/message_order.h format/pack/message_order.c \
	format/pack/meetings.h format/pack/meetings.c \
	format/pack/messages.h format/pack/messages.c \
	format/pack/message_scan.h format/pack/message_scan.c \
	format/pack/message_walk.h format/pack/message_walk.c \
	format/pack/sorter.h format/pack/sorter.c \
	format/pack/meters.h format/pack/meters.c \
	format/pack/provenance.h format/pack/provenance.c \
	format/pack/resources.h format/pack/resources.c \
	format/pack/roster.h format/pack/roster.c format/pack/run_size.c \
	format/pack/runtimes.h format/pack/runtimes.c \
	format/pack/spool_reader.h format/pack/spool_reader.c \
	format/pack/running_threads.h format/pack/running_threads.c \
	format/pack/journal.h format/pack/journal.c format/pack/journal_write.c \
	format/pack/stream_events.h format/pack/stream_events.c \
	format/pack/stream_places.h format/pack/stream_places.c \
	format/pack/totals.h format/pack/totals.c
libpack_a_SOURCES += format/pack/far_errands.h format/pack/far_spools.h format/pack/far_spools.c \
	format/pack/spool_helper.c
libpack_a_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS) $(DEFLATE_CFLAGS)
PACK_LIBS = libpack.a libcrew.a $(PROTOCOL_LIBS) $(SYMBOLS_LIBS) $(STORE_LIBS)

check_PROGRAMS += tests/unit/clock_repair_test tests/unit/sorter_test
tests_unit_sorter_test_SOURCES = tests/unit/sorter_test.c
tests_unit_sorter_test_CFLAGS = $(libpack_a_CFLAGS)
tests_unit_sorter_test_LDADD = $(PACK_LIBS)
tests_unit_clock_repair_test_SOURCES = tests/unit/clock_repair_test.c
tests_unit_clock_repair_test_CFLAGS = $(libpack_a_CFLAGS)
tests_unit_clock_repair_test_LDADD = $(PACK_LIBS)
