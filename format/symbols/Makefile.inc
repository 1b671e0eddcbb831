
noinst_LIBRARIES += libsnapshot.a
libsnapshot_a_SOURCES = format/symbols/snapshot.h format/symbols/snapshot.c \
	format/symbols/snapshot_layout.h format/symbols/snapshot_idents.h \
	format/symbols/snapshot_idents.c
libsnapshot_a_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS) $(DW_CFLAGS) $(DEFLATE_CFLAGS)
SNAPSHOT_LIBS = libsnapshot.a $(DW_LIBS) $(DEFLATE_LIBS) $(GLIB_LIBS)
