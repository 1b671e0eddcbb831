noinst_LIBRARIES += libcli.a
libcli_a_SOURCES = analyzer/cli/cli.h analyzer/cli/command_line.c analyzer/cli/dump.c \
	analyzer/cli/watch.c analyzer/cli/watch.h analyzer/cli/options.c \
	analyzer/cli/inputs.h analyzer/cli/inputs.c analyzer/cli/output.c \
	analyzer/cli/convert_commands.c analyzer/cli/check.c \
	analyzer/cli/source.c analyzer/cli/sql.c analyzer/cli/workspace_command.c
libcli_a_SOURCES += analyzer/cli/monitor/monitor.h analyzer/cli/monitor/command.c \
	analyzer/cli/monitor/options.c analyzer/cli/monitor/login.c analyzer/cli/monitor/lists.c \
	analyzer/cli/monitor/follow.c analyzer/cli/monitor/keyboard.c
libcli_a_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS)
CLI_LIBS = libcli.a $(LIVE_LIBS) $(VIEWS_LIBS) $(FOREIGN_LIBS) $(WORKSPACE_LIBS)

bin_PROGRAMS += ppwprof ppwmpi
ppwprof_SOURCES = analyzer/cli/ppwprof.c
ppwprof_CFLAGS = $(libcli_a_CFLAGS)
ppwprof_LDADD = $(CLI_LIBS)
ppwmpi_SOURCES = analyzer/cli/ppwmpi.c
ppwmpi_CFLAGS = $(libcli_a_CFLAGS)
ppwmpi_LDFLAGS = $(MUSTER_FLAGS)
ppwmpi_LDADD = $(CLI_LIBS)

bin_PROGRAMS += psprocess
psprocess_SOURCES = analyzer/cli/psprocess/psprocess.h analyzer/cli/psprocess/main.c \
	analyzer/cli/psprocess/documents.c analyzer/cli/psprocess/metrics.c \
	analyzer/cli/psprocess/text.c analyzer/cli/psprocess/runs.c
psprocess_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS) $(ZLIB_CFLAGS)
psprocess_LDFLAGS = -Wl,--as-needed
psprocess_LDADD = $(WORKSPACE_LIBS) $(VIEWS_LIBS) $(FOREIGN_LIBS)
