if GUI
bin_PROGRAMS += ppw
ppw_SOURCES = \
	analyzer/gui/bar_cell.c analyzer/gui/bar_cell.h \
	analyzer/gui/chart_area.c analyzer/gui/chart_area.h \
	analyzer/gui/chart_canvas.c analyzer/gui/chart_canvas.h \
	analyzer/gui/choosers.c analyzer/gui/choosers.h \
	analyzer/gui/commands.c analyzer/gui/commands.h \
	analyzer/gui/controls.c analyzer/gui/controls.h \
	analyzer/gui/cost_gutter.c analyzer/gui/cost_gutter.h \
	analyzer/gui/custom_page.c analyzer/gui/custom_page.h \
	analyzer/gui/dialogs.c analyzer/gui/dialogs.h \
	analyzer/gui/drops.c analyzer/gui/drops.h \
	analyzer/gui/export.c analyzer/gui/export.h \
	analyzer/gui/files.c analyzer/gui/files.h \
	analyzer/gui/info_panel.c analyzer/gui/info_panel.h \
	analyzer/gui/job.c analyzer/gui/job.h \
	analyzer/gui/links.c analyzer/gui/links.h \
	analyzer/gui/look.c analyzer/gui/look.h \
	analyzer/gui/main.c \
	analyzer/gui/main_window.c analyzer/gui/main_window.h \
	analyzer/gui/menus.c analyzer/gui/menus.h \
	analyzer/gui/option_control.c analyzer/gui/option_control.h \
	analyzer/gui/page_states.c analyzer/gui/page_states.h \
	analyzer/gui/recent.c analyzer/gui/recent.h \
	analyzer/gui/result.c analyzer/gui/result.h \
	analyzer/gui/revision_panel.c analyzer/gui/revision_panel.h \
	analyzer/gui/run.c analyzer/gui/run.h \
	analyzer/gui/run_export.c analyzer/gui/run_export.h \
	analyzer/gui/session.c analyzer/gui/session.h \
	analyzer/gui/shortcuts.c analyzer/gui/shortcuts.h \
	analyzer/gui/sides_picker.c analyzer/gui/sides_picker.h \
	analyzer/gui/source_panel.c analyzer/gui/source_panel.h \
	analyzer/gui/source_view.c analyzer/gui/source_view.h \
	analyzer/gui/table_columns.c analyzer/gui/table_columns.h \
	analyzer/gui/table_folding.c analyzer/gui/table_folding.h \
	analyzer/gui/table_model.c analyzer/gui/table_model.h \
	analyzer/gui/table_place.c analyzer/gui/table_place.h \
	analyzer/gui/table_tools.c analyzer/gui/table_tools.h \
	analyzer/gui/table_view.c analyzer/gui/table_view.h \
	analyzer/gui/thread_picker.c analyzer/gui/thread_picker.h \
	analyzer/gui/view_page.c analyzer/gui/view_page.h \
	analyzer/gui/view_tabs.c analyzer/gui/view_tabs.h \
	analyzer/gui/welcome.c analyzer/gui/welcome.h \
	analyzer/gui/widgets.c analyzer/gui/widgets.h
ppw_SOURCES += \
	analyzer/gui/timeline_area.c analyzer/gui/timeline_area.h analyzer/gui/timeline_loader.c \
	analyzer/gui/timeline_loader.h analyzer/gui/timeline_input.c analyzer/gui/timeline_page.c \
	analyzer/gui/timeline_advance.c
ppw_SOURCES += \
	analyzer/gui/counter_picker.c analyzer/gui/counter_picker.h \
	analyzer/gui/counter_tree.c analyzer/gui/counter_tree.h \
	analyzer/gui/form.c analyzer/gui/form.h \
	analyzer/gui/metric_lines.c analyzer/gui/metric_lines.h \
	analyzer/gui/metric_editor.c analyzer/gui/metric_editor.h
ppw_SOURCES += analyzer/gui/monitor/draft.h \
	analyzer/gui/monitor/assistant.c analyzer/gui/monitor/assistant.h \
	analyzer/gui/monitor/counters_page.c analyzer/gui/monitor/counters_page.h \
	analyzer/gui/monitor/defaults.c analyzer/gui/monitor/defaults.h \
	analyzer/gui/monitor/filing.c analyzer/gui/monitor/filing.h \
	analyzer/gui/monitor/graph.c analyzer/gui/monitor/graph.h \
	analyzer/gui/monitor/live_window.c analyzer/gui/monitor/live_window.h \
	analyzer/gui/monitor/machine_page.c analyzer/gui/monitor/machine_page.h \
	analyzer/gui/monitor/panels.c analyzer/gui/monitor/panels.h \
	analyzer/gui/monitor/probe_list.c analyzer/gui/monitor/probe_list.h \
	analyzer/gui/monitor/run_controls.c analyzer/gui/monitor/run_controls.h \
	analyzer/gui/monitor/run_page.c analyzer/gui/monitor/run_page.h \
	analyzer/gui/monitor/selectors.c analyzer/gui/monitor/selectors.h \
	analyzer/gui/monitor/style_picker.c analyzer/gui/monitor/style_picker.h \
	analyzer/gui/monitor/watcher.c analyzer/gui/monitor/watcher.h
ppw_CFLAGS = $(AM_CFLAGS) $(GTK_CFLAGS)
ppw_LDADD = $(LIVE_LIBS) $(WORKSPACE_LIBS) $(CHARTS_LIBS) $(PERFSUITE_LIBS) $(GTK_LIBS)
endif
