noinst_LIBRARIES += liblive.a
liblive_a_SOURCES = \
	analyzer/live/machine.h analyzer/live/machine.c analyzer/live/dial.h analyzer/live/dial.c \
	analyzer/live/ssh.h analyzer/live/ssh.c analyzer/live/adb.h analyzer/live/adb.c \
	analyzer/live/connection.h analyzer/live/link.h analyzer/live/connection.c \
	analyzer/live/questions.c analyzer/live/download.h analyzer/live/download.c \
	analyzer/live/settings.h analyzer/live/settings.c analyzer/live/fields.h \
	analyzer/live/fields.c analyzer/live/commands.c analyzer/live/plan.h analyzer/live/plan.c \
	analyzer/live/readings.h analyzer/live/model.h analyzer/live/readings.c \
	analyzer/live/history.c analyzer/live/table.c analyzer/live/logs.h analyzer/live/logs.c \
	analyzer/live/monitor.h analyzer/live/follower.h analyzer/live/monitor.c \
	analyzer/live/entries.c analyzer/live/saving.c
liblive_a_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS)
LIVE_LIBS = liblive.a $(VIEWS_LIBS) $(FOREIGN_LIBS) $(PROTOCOL_LIBS) $(REQUEST_LIBS)

askpassdir = $(pkglibdir)
askpass_PROGRAMS = ppw-askpass
ppw_askpass_SOURCES = analyzer/live/askpass.c
ppw_askpass_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS)

check_PROGRAMS += tests/unit/live_test
tests_unit_live_test_SOURCES = tests/unit/live_test.c
tests_unit_live_test_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS)
tests_unit_live_test_LDADD = $(LIVE_LIBS)
