noinst_LIBRARIES += libsync.a
libsync_a_SOURCES = analyzer/sync/names.c analyzer/sync/path.h analyzer/sync/progress.h \
	analyzer/sync/sync.h
libsync_a_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS)
SYNC_LIBS = libsync.a
