noinst_LIBRARIES += libstore.a
libstore_a_SOURCES = format/store/records.h format/store/error.h format/store/error.c \
	format/store/writer.h format/store/reader.h format/store/events.h
libstore_a_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS) $(SQLITE_CFLAGS) $(DEFLATE_CFLAGS)
STORE_LIBS = libstore.a $(WIRE_LIBS) $(SQLITE_LIBS) $(GLIB_LIBS) -lm
