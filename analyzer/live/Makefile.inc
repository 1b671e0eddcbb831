noinst_LIBRARIES += liblive.a
liblive_a_SOURCES = analyzer/live/machine.h analyzer/live/machine.c analyzer/live/connection.h \
	analyzer/live/settings.h analyzer/live/readings.h analyzer/live/monitor.h
liblive_a_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS)
LIVE_LIBS = liblive.a $(VIEWS_LIBS) $(FOREIGN_LIBS)
