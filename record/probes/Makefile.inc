RECORDER_FILES = $(RUNTIME_FILES) record/probes/attach.c record/probes/attempt.h \
	record/probes/blocking.c \
	record/probes/children.c record/probes/children.h record/probes/exec.c \
	record/probes/fibers.c record/probes/futex.c \
	record/probes/library_code.c record/probes/library_code.h \
	record/probes/origin.c record/probes/origin.h \
	record/probes/brackets.c record/probes/brackets.h record/probes/pgas.h \
	record/probes/upc.c record/probes/upc.h \
	record/probes/functions.h record/probes/functions_portable.c \
	record/probes/interpose.c record/probes/interpose.h \
	record/probes/locks.c record/probes/locks.h record/probes/pthread_locks.c \
	record/probes/openmp/constructs.c record/probes/openmp/constructs.h \
	record/probes/openmp/gomp.c record/probes/openmp/gomp.h record/probes/openmp/gomp_tasks.c \
	record/probes/operation.c record/probes/operation.h \
	record/probes/phases.c record/probes/phases.h record/probes/processes.c \
	record/probes/probe.c record/probes/probe.h record/probes/probe_definitions.c \
	record/probes/sample_event.c record/probes/sample_event.h \
	record/probes/sample_signal.c record/probes/sample_waits.c \
	record/probes/samples.c record/probes/samples.h \
	record/probes/threads.c
RECORDER_FILES += $(COUNTING_FILES) record/probes/meters.c record/probes/meters.h \
	record/probes/meter_frames.c record/probes/meter_notes.c record/probes/meter_samples.c \
	record/probes/meter_supplied.c record/probes/meter_virtual.c
if X86_64
RECORDER_FILES += record/probes/functions_x86_64.c record/probes/hooks_x86_64.S \
	record/probes/hot_x86_64.S record/probes/hot_layout.h record/probes/hot_layout.c \
	record/probes/jump_x86_64.c record/probes/sleds_x86_64.c
else
RECORDER_FILES += record/runtime/bare_frames_aarch64.c
endif
RECORDER_CFLAGS = $(AM_CFLAGS) $(GUEST_CFLAGS) $(DEFLATE_CFLAGS)

# What ppwrun preloads. It has its own hidden libdeflate, so the program's cannot stand in for it,
# and it binds at once, since lazy binding would run amid a hook.
pkglib_LTLIBRARIES += libppw.la
libppw_la_SOURCES = $(RECORDER_FILES) $(ON_REQUEST_FILES)
libppw_la_SOURCES += record/probes/dynamic_section.h record/probes/lookup.S \
	record/probes/lookups.c record/probes/lookups.h
libppw_la_SOURCES += record/probes/openmp/gomp_library.c \
	record/probes/openmp/ompt.c record/probes/openmp/ompt.h record/probes/openmp/ompt_entry.c \
	record/probes/openmp/ompt_sink.c
EXTRA_libppw_la_DEPENDENCIES = record/probes/libppw.map
EXTRA_DIST += record/probes/libppw.map
libppw_la_CFLAGS = $(RECORDER_CFLAGS)
libppw_la_LDFLAGS = -module -avoid-version -shared -Wl,-z,now -Wl,-z,defs \
	-Wl,--exclude-libs,libdeflate.a \
	-Wl,--version-script=$(srcdir)/record/probes/libppw.map
libppw_la_LIBADD = $(DEFLATE_LIBS:-ldeflate=-l:libdeflate.a) -ldl -lpthread

# --heap and --io each preload a library of wrappers, which call these parts of the recorder.
ON_REQUEST_FILES = record/probes/on_request.h \
	record/probes/file_names.c record/probes/file_names.h record/probes/files.c \
	record/probes/heap.c record/probes/heap_blocks.c record/probes/heap_blocks.h \
	record/probes/heap_kept.c
# Naming the recorder's file, and not libppw.la, spares a second link at installation.
WRAPPERS_LDFLAGS = -module -avoid-version -shared -Wl,-z,now -Wl,-z,defs \
	-Wl,--no-as-needed,.libs/libppw.so -Wl,-rpath,'$$ORIGIN'
pkglib_LTLIBRARIES += libppw-heap.la libppw-io.la
libppw_heap_la_SOURCES = record/probes/heap_wrappers.c record/probes/wrapper_library.c
libppw_heap_la_CFLAGS = $(RECORDER_CFLAGS)
libppw_heap_la_LDFLAGS = $(WRAPPERS_LDFLAGS)
libppw_heap_la_LIBADD = -ldl -lpthread
EXTRA_libppw_heap_la_DEPENDENCIES = libppw.la
libppw_io_la_SOURCES = record/probes/io_call.h record/probes/io_stdio.c \
	record/probes/io_wrappers.c record/probes/wrapper_library.c
libppw_io_la_CFLAGS = $(RECORDER_CFLAGS)
libppw_io_la_LDFLAGS = $(WRAPPERS_LDFLAGS)
libppw_io_la_LIBADD = -ldl
EXTRA_libppw_io_la_DEPENDENCIES = libppw.la

# The recorder for static executables, as one object with nothing global but its entry points.
noinst_LIBRARIES += librecorder.a
librecorder_a_SOURCES = $(RECORDER_FILES)
librecorder_a_CFLAGS = $(RECORDER_CFLAGS) -DPPW_STATIC
librecorder_a_CCASFLAGS = $(AM_CCASFLAGS)
archive_DATA = libppw-static.a static-link.txt static-link-openmp.txt
CLEANFILES += $(archive_DATA) ppw-static.o

libppw-static.a: librecorder.a
	$(AM_V_GEN)$(CC) -r -nostdlib -o ppw-static.o -Wl,--whole-archive librecorder.a \
		-Wl,--no-whole-archive $(DEFLATE_LIBS:-ldeflate=-l:libdeflate.a) && \
	$(OBJCOPY) --strip-debug --wildcard -G ppw_static_attach -G '__wrap_*' ppw-static.o && \
	rm -f $@ && $(AR) crs $@ ppw-static.o

static-link.txt: libppw-static.a
	$(AM_V_GEN){ echo --eh-frame-hdr; $(NM) $< | \
		sed -En '/_(GOMP|omp)_/d; s/.* T __wrap_/--wrap=/p'; } >$@

# The recorder refers to libgomp only weakly, which would draw nothing from its archive.
static-link-openmp.txt: libppw-static.a
	$(AM_V_GEN)$(NM) $< | sed -En -e 's/.* w __real_((GOMP|omp)_)/--undefined=\1/p' \
		-e 's/.* T __wrap_((GOMP|omp)_)/--wrap=\1/p' >$@
