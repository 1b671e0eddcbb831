# Tables and layouts need no cairo, which keeps ppwprof quick to start.
noinst_LIBRARIES += libtable.a
libtable_a_SOURCES = viz/table.h viz/table.c viz/cell_text.h viz/cell_text.c viz/order.h \
	viz/order.c viz/writer.h viz/write_text.c viz/write_data.c viz/pieces.h viz/pieces.c \
	viz/row_writer.h \
	viz/ink.h viz/ink.c viz/scene.h viz/scene.c viz/scene_text.c viz/chart.h viz/chart.c \
	viz/chart_parts.h viz/chart_parts.c viz/chart_data.h viz/chart_data.c viz/axis.h viz/axis.c \
	viz/chart_lines.c viz/chart_bars.c viz/chart_columns.c viz/chart_pie.c \
	viz/chart_heat.c viz/chart_flame.c viz/chart_layout.h viz/chart_layout.c \
	viz/export.h viz/export.c viz/png.h viz/png.c viz/write_svg.h viz/write_svg.c \
	viz/write_html.h viz/write_html.c viz/style.h viz/style.c
libtable_a_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS) $(DEFLATE_CFLAGS)
TABLE_LIBS = libtable.a $(GLIB_LIBS) $(DEFLATE_LIBS) -lm

# A page's style and script go into the programs as C strings.
EXTRA_DIST += viz/page.css viz/page.js
BUILT_SOURCES += viz/page.css.inc viz/page.js.inc
CLEANFILES += viz/page.css.inc viz/page.js.inc
QUOTE_FOR_C = $(AM_V_GEN)$(MKDIR_P) $(@D) && $(SED) 's/[\\"]/\\&/g; s/.*/"&\\n"/'
viz/page.css.inc: viz/page.css
	$(QUOTE_FOR_C) $(srcdir)/viz/page.css >$@
viz/page.js.inc: viz/page.js
	$(QUOTE_FOR_C) $(srcdir)/viz/page.js >$@

rendererdir = $(pkglibdir)
renderer_PROGRAMS = ppw-render
ppw_render_SOURCES = viz/render_main.c
ppw_render_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS) $(RSVG_CFLAGS)
ppw_render_LDADD = $(RSVG_LIBS) $(GLIB_LIBS) -lm

noinst_LIBRARIES += libcharts.a
libcharts_a_SOURCES = viz/paint_cairo.h viz/paint_cairo.c
libcharts_a_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS) $(CAIRO_CFLAGS)
CHARTS_LIBS = libcharts.a $(TABLE_LIBS) $(CAIRO_LIBS)

check_PROGRAMS += tests/unit/chart_test
tests_unit_chart_test_SOURCES = tests/unit/chart_test.c
tests_unit_chart_test_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS) $(CAIRO_CFLAGS)
tests_unit_chart_test_LDADD = $(CHARTS_LIBS)
