noinst_LIBRARIES += libviews.a
libviews_a_SOURCES = \
	analyzer/views/catalog.h analyzer/views/arrays.c analyzer/views/changes.c analyzer/views/changes.h \
	analyzer/views/compare.c analyzer/views/cost_rows.c analyzer/views/cost_rows.h \
	analyzer/views/grouped.c analyzer/views/grouped.h analyzer/views/locks.c \
	analyzer/views/operations.c analyzer/views/sources.c analyzer/views/sources.h \
	analyzer/views/transfers.c \
	analyzer/views/charts.c analyzer/views/constant.c analyzer/views/constant.h \
	analyzer/views/distribution.c analyzer/views/durations.c analyzer/views/flame_diff.c \
	analyzer/views/function_choice.c analyzer/views/function_choice.h analyzer/views/threads.c \
	analyzer/views/report.c analyzer/views/report.h analyzer/views/report_sources.c \
	analyzer/views/report_sources.h \
	analyzer/views/option_values.c analyzer/views/options.c analyzer/views/options.h \
	analyzer/views/line_times.c analyzer/views/line_times.h \
	analyzer/views/files.c analyzer/views/heap.c \
	analyzer/views/export_chrome.c analyzer/views/export_folded.c \
	analyzer/views/exporters.c analyzer/views/exporters.h analyzer/views/info.c \
	analyzer/views/last_calls.c analyzer/views/lines.c analyzer/views/profile.c \
	analyzer/views/registry.c analyzer/views/view.c analyzer/views/repeats.c analyzer/views/repeats.h \
	analyzer/views/runs.c analyzer/views/runs.h analyzer/views/scaling.c \
	analyzer/views/shape.c analyzer/views/shape.h analyzer/views/statistics.c \
	analyzer/views/statistics.h analyzer/views/totals.c analyzer/views/totals.h \
	analyzer/views/view.h analyzer/views/window.c analyzer/views/window.h
libviews_a_SOURCES += analyzer/views/traced.c analyzer/views/traced.h analyzer/views/wall.h \
	analyzer/views/critical_path.c analyzer/views/wait_sums.c analyzer/views/wait_sums.h \
	analyzer/views/waits.c \
	analyzer/views/whole_calls.c \
	analyzer/views/whole_calls.h
libviews_a_SOURCES += analyzer/views/slice/slice.h analyzer/views/slice/slice.c \
	analyzer/views/slice/cutting.h analyzer/views/slice/disguise.c \
	analyzer/views/slice/edge.h analyzer/views/slice/edge.c \
	analyzer/views/slice/whole.c analyzer/views/slice/window.c
libviews_a_SOURCES += analyzer/views/sql/sql.h analyzer/views/sql/sql.c \
	analyzer/views/sql/virtual.h analyzer/views/sql/virtual.c \
	analyzer/views/sql/event_table.c analyzer/views/sql/view_tables.c
libviews_a_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS) $(GIT2_CFLAGS)
VIEWS_LIBS = libviews.a $(SYNC_LIBS) $(TABLE_LIBS) $(STORE_LIBS)

# The constraint graph, and findings
libviews_a_SOURCES += \
	analyzer/views/constraints/counts.c analyzer/views/constraints/graph.c \
	analyzer/views/constraints/graph.h analyzer/views/constraints/picture.c \
	analyzer/views/constraints/picture.h analyzer/views/constraints/edges.c \
	analyzer/views/constraints/key.c analyzer/views/constraints/table.c \
	analyzer/views/constraints/stated.c \
	analyzer/views/findings/bundle.c analyzer/views/findings/bundle.h \
	analyzer/views/findings/locks.c analyzer/views/findings/calls.c analyzer/views/findings/crews.c \
	analyzer/views/findings/delays.c analyzer/views/findings/distortions.c \
	analyzer/views/findings/imbalance.c analyzer/views/findings/survey.c \
	analyzer/views/findings/survey.h analyzer/views/findings/table.c \
	analyzer/views/findings/trace.c analyzer/views/findings/words.c

# Counters
libviews_a_SOURCES += analyzer/views/counter_cells.c analyzer/views/counter_cells.h \
	analyzer/views/counter_totals.c analyzer/views/counters.c analyzer/views/series.c \
	analyzer/views/series.h analyzer/views/log_export.c \
	analyzer/views/dump.h analyzer/views/dump.c analyzer/views/event_rows.h \
	analyzer/views/event_rows.c analyzer/views/event_fields.c \
	analyzer/views/counters_across.c analyzer/views/counters_across.h \
	analyzer/views/compare_counters.c analyzer/views/compare_counters.h

# Across sizes and revisions
libviews_a_SOURCES += \
	analyzer/views/comparison.c analyzer/views/comparison.h analyzer/views/diff.c \
	analyzer/views/edits.c analyzer/views/edits.h analyzer/views/function_scaling.c \
	analyzer/views/laws.c analyzer/views/laws.h analyzer/views/lineup.c analyzer/views/lineup.h \
	analyzer/views/model.c analyzer/views/model.h analyzer/views/model_chart.c \
	analyzer/views/revision_charts.c \
	analyzer/views/source_diff.c analyzer/views/source_diff.h analyzer/views/spending.c \
	analyzer/views/spending.h analyzer/views/study.c analyzer/views/study.h \
	analyzer/views/together.c analyzer/views/together.h analyzer/views/trend.c

# The timeline and the steps
libviews_a_SOURCES += \
	analyzer/views/timeline/bands.c analyzer/views/timeline/calls.c \
	analyzer/views/timeline/calls.h analyzer/views/timeline/draw_calls.c \
	analyzer/views/timeline/draw_overlays.c analyzer/views/timeline/drawing.h \
	analyzer/views/timeline/layout.c analyzer/views/timeline/picture.c \
	analyzer/views/timeline/picture.h analyzer/views/timeline/rates.c \
	analyzer/views/timeline/mosaic.c analyzer/views/timeline/mosaic.h \
	analyzer/views/timeline/steps.c analyzer/views/timeline/steps_chart.c \
	analyzer/views/timeline/strip.c analyzer/views/timeline/strip.h \
	analyzer/views/timeline/table.c analyzer/views/timeline/ties.c \
	analyzer/views/timeline/ties.h analyzer/views/timeline/timeline.c \
	analyzer/views/timeline/timeline.h analyzer/views/timeline/view.c \
	analyzer/views/timeline/views.h

check_PROGRAMS += tests/unit/timeline_test
tests_unit_timeline_test_SOURCES = tests/unit/timeline_test.c $(STORE_FIXTURE)
tests_unit_timeline_test_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS)
tests_unit_timeline_test_LDADD = $(VIEWS_LIBS)

check_PROGRAMS += tests/unit/laws_test
tests_unit_laws_test_SOURCES = tests/unit/laws_test.c tests/unit/noise.h
tests_unit_laws_test_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS)
tests_unit_laws_test_LDADD = $(VIEWS_LIBS)

check_PROGRAMS += tests/unit/statistics_test tests/unit/table_test tests/unit/view_test
tests_unit_statistics_test_SOURCES = tests/unit/statistics_test.c
tests_unit_statistics_test_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS)
tests_unit_statistics_test_LDADD = $(VIEWS_LIBS)
tests_unit_table_test_SOURCES = tests/unit/table_test.c
tests_unit_table_test_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS)
tests_unit_table_test_LDADD = $(TABLE_LIBS)
tests_unit_view_test_SOURCES = tests/unit/view_test.c
tests_unit_view_test_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS)
tests_unit_view_test_LDADD = $(VIEWS_LIBS)

libviews_a_SOURCES += analyzer/views/shares.c analyzer/views/shares.h \
	analyzer/views/window_helpers.c analyzer/views/window_helpers.h \
	analyzer/views/window_replay.c analyzer/views/window_replay.h

# Metrics. muparser is not linked, but loaded on first use.
libviews_a_SOURCES += \
	analyzer/views/metrics/formula.c analyzer/views/metrics/formula.h \
	analyzer/views/metrics/metrics.c analyzer/views/metrics/metrics.h \
	analyzer/views/metrics/muparser.c analyzer/views/metrics/muparser.h \
	analyzer/views/metrics/names.c analyzer/views/metrics/names.h \
	analyzer/views/metrics/numbering.c analyzer/views/metrics/numbering.h \
	analyzer/views/metrics/plan.c analyzer/views/metrics/plan.h \
	analyzer/views/metrics/rows.c analyzer/views/metrics/rows.h \
	analyzer/views/metrics/standard.c analyzer/views/metrics/standard.h \
	analyzer/views/metrics/translate.c analyzer/views/metrics/translate.h
libviews_a_CFLAGS += $(MUPARSER_CFLAGS)
VIEWS_LIBS += -ldl -lm
