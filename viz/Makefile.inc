# Tables and layouts need no cairo, which keeps ppwprof quick to start.
noinst_LIBRARIES += libtable.a
libtable_a_SOURCES = viz/table.h viz/table.c viz/cell_text.h viz/cell_text.c viz/order.h \
	viz/order.c viz/writer.h viz/write_text.c viz/write_data.c \
	viz/ink.h viz/ink.c viz/scene.h viz/scene.c viz/scene_text.c viz/chart.h viz/chart.c \
	viz/chart_parts.h viz/chart_parts.c viz/chart_lines.c viz/chart_bars.c
libtable_a_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS)
TABLE_LIBS = libtable.a $(GLIB_LIBS) -lm

noinst_LIBRARIES += libcharts.a
libcharts_a_SOURCES = viz/paint_cairo.h viz/paint_cairo.c
libcharts_a_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS) $(CAIRO_CFLAGS)
CHARTS_LIBS = libcharts.a $(TABLE_LIBS) $(CAIRO_LIBS)

check_PROGRAMS += tests/unit/chart_test
tests_unit_chart_test_SOURCES = tests/unit/chart_test.c
tests_unit_chart_test_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS) $(CAIRO_CFLAGS)
tests_unit_chart_test_LDADD = $(CHARTS_LIBS)
