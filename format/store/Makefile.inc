noinst_LIBRARIES += libstore.a
libstore_a_SOURCES = format/store/records.h format/store/monitor_facts.h format/store/stated_units.h format/store/ticks.h \
	format/store/awaited.h format/store/imported.h \
	format/store/error.h format/store/error.c \
	format/store/pages.h format/store/pages.c \
	format/store/identify.h format/store/identify.c \
	format/store/schema.h format/store/schema.c \
	format/store/rows.h format/store/rows.c \
	format/store/queries.h format/store/queries.c \
	format/store/cost_order.h format/store/cost_order.c format/store/id_map.h \
	format/store/staging.h format/store/staging.c \
	format/store/output.h format/store/output.c \
	format/store/writer.h format/store/writer.c \
	format/store/reader.h format/store/reader_private.h format/store/reader.c \
	format/store/reader_loads.c \
	format/store/cost_feed.h format/store/cost_feed.c \
	format/store/scratch.h format/store/scratch.c \
	format/store/chunk_room.h format/store/chunk_room.c \
	format/store/replay.h format/store/replay.c \
	format/store/counts.h format/store/counts.c format/store/count_records.c \
	format/store/events.h format/store/events_private.h format/store/events.c \
	format/store/copy.h format/store/copy.c \
	format/store/detail.h format/store/detail.c \
	format/store/tally.h format/store/tally.c \
	format/store/temporaries.h format/store/temporaries.c \
	format/store/transfers.h format/store/transfers.c \
	format/store/sealer.h format/store/sealer.c \
	format/store/builder.h format/store/builder.c
libstore_a_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS) $(SQLITE_CFLAGS) $(DEFLATE_CFLAGS)
STORE_LIBS = libstore.a $(WIRE_LIBS) $(SQLITE_LIBS) $(GLIB_LIBS) -lm

check_PROGRAMS += tests/unit/chunk_test tests/unit/store_test tests/unit/store_damage_test \
	tests/unit/events_test
STORE_FIXTURE = tests/unit/store_fixture.h tests/unit/store_fixture.c
tests_unit_chunk_test_SOURCES = tests/unit/chunk_test.c
tests_unit_chunk_test_CFLAGS = $(libstore_a_CFLAGS)
tests_unit_chunk_test_LDADD = $(STORE_LIBS)
tests_unit_store_test_SOURCES = tests/unit/store_test.c $(STORE_FIXTURE)
tests_unit_store_test_CFLAGS = $(libstore_a_CFLAGS)
tests_unit_store_test_LDADD = $(STORE_LIBS)
tests_unit_store_damage_test_SOURCES = tests/unit/store_damage_test.c $(STORE_FIXTURE)
tests_unit_store_damage_test_CFLAGS = $(libstore_a_CFLAGS)
tests_unit_store_damage_test_LDADD = $(STORE_LIBS)
tests_unit_events_test_SOURCES = tests/unit/events_test.c $(STORE_FIXTURE)
tests_unit_events_test_CFLAGS = $(libstore_a_CFLAGS)
tests_unit_events_test_LDADD = $(STORE_LIBS)
