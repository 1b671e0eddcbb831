noinst_LIBRARIES += libsync.a
libsync_a_SOURCES = analyzer/sync/sync.h analyzer/sync/path.h analyzer/sync/progress.h \
	analyzer/sync/blame.c analyzer/sync/blame.h analyzer/sync/blocks.c \
	analyzer/sync/collectives.c analyzer/sync/feed.c analyzer/sync/feed.h analyzer/sync/ideal.c \
	analyzer/sync/index.c analyzer/sync/map.c analyzer/sync/map.h analyzer/sync/match.c \
	analyzer/sync/matcher.h analyzer/sync/messages.c analyzer/sync/names.c analyzer/sync/path.c \
	analyzer/sync/piles.c analyzer/sync/piles.h analyzer/sync/shares.c analyzer/sync/state.c \
	analyzer/sync/steps.c analyzer/sync/steps.h analyzer/sync/sweep.c analyzer/sync/sweep.h \
	analyzer/sync/history.c analyzer/sync/history.h analyzer/sync/ledger.h \
	analyzer/sync/threads.c analyzer/sync/walk.h analyzer/sync/work.c analyzer/sync/work.h
libsync_a_SOURCES += analyzer/sync/notifications.c analyzer/sync/units.c analyzer/sync/units.h
libsync_a_SOURCES += analyzer/sync/far_feed.c analyzer/sync/far_feed.h \
	analyzer/sync/shared_run.c analyzer/sync/shared_run.h
libsync_a_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS)
SYNC_LIBS = libsync.a libcrew.a

check_PROGRAMS += tests/unit/sync_test
tests_unit_sync_test_SOURCES = tests/unit/sync_test.c
tests_unit_sync_test_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS)
tests_unit_sync_test_LDADD = $(SYNC_LIBS) $(STORE_LIBS)
