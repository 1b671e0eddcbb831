noinst_LIBRARIES += libwire.a
libwire_a_SOURCES = format/wire/event.h format/wire/settings.h format/wire/chunk.h \
	format/wire/chunk_seal.c format/wire/chunk_read.h format/wire/chunk_read.c
libwire_a_CFLAGS = $(AM_CFLAGS) $(DEFLATE_CFLAGS)
WIRE_LIBS = libwire.a $(DEFLATE_LIBS)
