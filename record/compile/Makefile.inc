bin_PROGRAMS += ppwcc
ppwcc_SOURCES = record/compile/main.c \
	record/compile/attach.h record/compile/attach.c \
	record/compile/build.h record/compile/build.c \
	record/compile/command.h record/compile/command.c \
	record/compile/compiler.h record/compile/compiler.c \
	record/compile/elf_append.h record/compile/elf_append.c \
	record/compile/flags.h record/compile/flags.c \
	record/compile/process.h record/compile/process.c \
	record/compile/response_file.h record/compile/response_file.c \
	record/compile/scan.h record/compile/scan.c \
	record/compile/unit.h record/compile/unit.c \
	record/compile/upc.h record/compile/upc.c
ppwcc_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS) $(DEFLATE_CFLAGS)
ppwcc_LDADD = $(GLIB_LIBS) $(DEFLATE_LIBS)
# A build starts it thousands of times, and loading GIO would triple the cost of that.
ppwcc_LDFLAGS = -Wl,--as-needed

WRAPPER_NAMES = ppwc++ ppwfort ppwmpicc ppwmpic++ ppwmpifort ppwshmemcc ppwupcc

install-wrapper-names:
	$(MKDIR_P) "$(DESTDIR)$(bindir)"
	for name in $(WRAPPER_NAMES); do $(LN_S) -f ppwcc "$(DESTDIR)$(bindir)/$$name" || exit; done
uninstall-wrapper-names:
	for name in $(WRAPPER_NAMES); do rm -f "$(DESTDIR)$(bindir)/$$name"; done
install-exec-local: install-wrapper-names
uninstall-local: uninstall-wrapper-names
.PHONY: install-wrapper-names uninstall-wrapper-names
