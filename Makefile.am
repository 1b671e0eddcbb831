# One non-recursive build. Each folder adds to these lists in its Makefile.inc.
ACLOCAL_AMFLAGS = -I m4
AM_CPPFLAGS = -I$(top_srcdir) -D_GNU_SOURCE -DPPW_BINDIR='"$(bindir)"' \
	-DPPW_PKGLIBDIR='"$(pkglibdir)"' -DPPW_INCLUDEDIR='"$(includedir)"' \
	-DPPW_PKGDATADIR='"$(pkgdatadir)"' -DPPW_DATADIR='"$(datadir)"'
AM_CFLAGS = -std=gnu11 -Wall -Wextra $(WERROR)
ARFLAGS = cr
AR_FLAGS = cr

bin_PROGRAMS =
check_PROGRAMS =
noinst_LIBRARIES =
noinst_LTLIBRARIES =
pkglib_LTLIBRARIES =
include_HEADERS =
# Archives that ppwcc links into users' programs.
archivedir = $(pkglibdir)
archive_LIBRARIES =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = dev packages.txt setup.cfg .clang-format .clang-tidy debian/changelog debian/control \
	debian/ppw.links debian/rules debian/source/format

include format/wire/Makefile.inc
include format/protocol/Makefile.inc
include format/crew/Makefile.inc
include format/store/Makefile.inc
include format/symbols/Makefile.inc
include format/pack/Makefile.inc
include format/perfsuite/Makefile.inc
include format/request/Makefile.inc
include format/foreign/Makefile.inc
include record/module/Makefile.inc
include record/counters/Makefile.inc
include record/runtime/Makefile.inc
include record/probes/Makefile.inc
include record/probes/mpi/Makefile.inc
include record/probes/shmem/Makefile.inc
include record/compile/Makefile.inc
include record/launch/Makefile.inc
include record/agent/probes/Makefile.inc
include record/agent/Makefile.inc
include record/perfsuite/Makefile.inc
include workspace/Makefile.inc
include viz/Makefile.inc
include analyzer/sync/Makefile.inc
include analyzer/views/Makefile.inc
include analyzer/live/Makefile.inc
include analyzer/cli/Makefile.inc
include analyzer/gui/Makefile.inc
include packaging/Makefile.inc
include tests/Makefile.inc
include tests/support/Makefile.inc
include tests/bench/Makefile.inc
include tests/fuzz/Makefile.inc

test-programs: $(check_PROGRAMS)
.PHONY: test-programs

# What clang-tidy needs to parse any of our C files. Libraries' headers count as system headers.
lint-flags:
	@echo -std=gnu11 -I$(abs_top_srcdir) -I$(abs_top_builddir) \
		-I$(abs_top_srcdir)/record/module/include \
		-I$(abs_top_srcdir)/record/agent/probes/include \
		-isystem $(abs_top_srcdir)/tests/support/upc \
		-isystem $(abs_top_srcdir)/tests/support/upc/berkeley \
		$(filter -D%,$(AM_CPPFLAGS)) $(OPENMPI_CFLAGS) \
		$(patsubst -I%,-isystem %,$(GLIB_CFLAGS) $(XML_CFLAGS) $(RSVG_CFLAGS) $(CAIRO_CFLAGS) $(GTK_CFLAGS))
.PHONY: lint-flags
