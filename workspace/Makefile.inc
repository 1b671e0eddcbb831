noinst_LIBRARIES += libworkspace.a
libworkspace_a_SOURCES = workspace/workspace.h workspace/workspace.c workspace/model.h \
	workspace/element.h workspace/element.c workspace/layout.c workspace/metrics.c \
	workspace/file.c workspace/parse.h workspace/parse.c workspace/paths.h workspace/paths.c
libworkspace_a_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS) $(XML_CFLAGS)
WORKSPACE_LIBS = libworkspace.a $(XML_LIBS) $(GLIB_LIBS)

check_PROGRAMS += tests/unit/workspace_test
tests_unit_workspace_test_SOURCES = tests/unit/workspace_test.c
tests_unit_workspace_test_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS)
tests_unit_workspace_test_LDADD = $(WORKSPACE_LIBS)
