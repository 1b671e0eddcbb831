noinst_LIBRARIES += libwire.a
libwire_a_SOURCES = format/wire/event.h format/wire/hosts.h format/wire/monitored.h format/wire/steer.c \
	format/wire/awaited.h format/wire/compare.h format/wire/triggers.h \
	format/wire/settings.h format/wire/chunk.h \
	format/wire/deflate.h format/wire/deflate.c format/wire/huffman.h format/wire/huffman.c \
	format/wire/chunk_seal.c format/wire/chunk_read.h format/wire/chunk_read.c \
	format/wire/outline.h format/wire/outline.c
libwire_a_CFLAGS = $(AM_CFLAGS) $(DEFLATE_CFLAGS)
WIRE_LIBS = libwire.a $(DEFLATE_LIBS)

check_PROGRAMS += tests/unit/deflate_test
tests_unit_deflate_test_CFLAGS = $(libwire_a_CFLAGS) $(GLIB_CFLAGS)
tests_unit_deflate_test_LDADD = $(WIRE_LIBS) $(GLIB_LIBS)
