noinst_LIBRARIES += libprotocol.a
libprotocol_a_SOURCES = format/protocol/journal.h format/protocol/message.h \
	format/protocol/codec.h format/protocol/encode.c format/protocol/decode.c \
	format/protocol/inbox.c format/protocol/layouts.h format/protocol/layouts.c
libprotocol_a_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS)
PROTOCOL_LIBS = libprotocol.a $(GLIB_LIBS)

check_PROGRAMS += tests/unit/protocol_test
tests_unit_protocol_test_CFLAGS = $(libprotocol_a_CFLAGS)
tests_unit_protocol_test_LDADD = $(PROTOCOL_LIBS)
