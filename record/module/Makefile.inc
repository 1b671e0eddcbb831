# Linked into every module that ppwcc builds. Hooks may call it, so it leaves vector registers be.
archive_LIBRARIES += libppw-module.a
libppw_module_a_SOURCES = record/module/link.h record/module/environment.h \
	record/module/api.c record/module/hooks.c record/module/restart.c
libppw_module_a_CFLAGS = $(AM_CFLAGS) $(GUEST_CFLAGS) -g0
libppw_module_a_CCASFLAGS = -g0
if X86_64
libppw_module_a_SOURCES += record/module/hooks_x86_64.S record/module/registers_x86_64.h \
	record/module/code_patch.h
endif

# For code inside the user's process: no calls that the source does not show, and no hooks even
# when ppwcc is the compiler.
GUEST_CFLAGS = -fPIC -fvisibility=hidden -fno-builtin -fno-stack-protector -fno-lto \
	-fasynchronous-unwind-tables -U_FORTIFY_SOURCE $(GUEST_COMPILER_CFLAGS)

pkginclude_HEADERS = record/module/include/ppw.h record/module/include/ppw_family.h \
	record/module/include/cprof.h record/module/include/pmpi.h \
	record/module/include/pshmem.h record/module/include/pupc.h

# The GASP adapter is installed as source, for ppwupcc to compile against a UPC compiler's headers.
nobase_dist_pkgdata_DATA = record/module/link.h record/module/upc_event.h \
	record/module/gasp/adapter.c record/module/gasp/tags.h \
	record/module/gasp/upcalls.h record/module/gasp/upcalls.upc

# Preloaded beside the recorder. It runs before every other library's constructor, so that none
# runs twice in a rank that it restarts.
pkglib_LTLIBRARIES += libppw-restart.la
libppw_restart_la_SOURCES = record/module/restart.c
libppw_restart_la_CFLAGS = $(AM_CFLAGS) $(GUEST_CFLAGS) -DPPW_PRELOADED
libppw_restart_la_LDFLAGS = -module -avoid-version -shared -Wl,-z,now -Wl,-z,initfirst
