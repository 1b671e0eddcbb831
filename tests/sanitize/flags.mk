# Read after the Makefile by ./dev sanitize, with SANITIZER set to address or thread.
HERE = $(abs_top_srcdir)/tests/sanitize
REPORTS = -DREPORTS='"$(abs_top_builddir)/reports/"'
UNDEFINED = -fsanitize=undefined,float-cast-overflow

# The runtimes are linked statically: a shared UBSan beside ASan ignores log_path, and a shared ASan
# refuses to start behind the libraries that tests preload. Relocating UBSan's data slows each start.
ifeq ($(SANITIZER),address)
RECOVER = -fsanitize-recover=address
HOST = -O1 -fno-omit-frame-pointer -fsanitize=address $(RECOVER) $(UNDEFINED)
HOST_LIBS = -no-pie -static-libasan -static-libubsan
GUEST = $(UNDEFINED) -include $(HERE)/guest.h $(REPORTS)
else
HOST = -O1 -fsanitize=thread
HOST_LIBS = -static-libtsan glib_order.o -Wl,@glib_order.txt $(GLIB_LIBS)
$(PROGRAMS) $(check_PROGRAMS) test-programs: glib_order.txt
ppw-agent: quiet_fork.o
ppw-agent: private HOST_LIBS += quiet_fork.o -Wl,--wrap=fork
endif

# What enters the user's process can have no sanitizer's runtime.
SANITIZE = $(HOST)
%.lo: private SANITIZE = $(GUEST)
%.la: private SANITIZE = -Wno-lto-type-mismatch # guest.h's handlers ignore their operands
$(librecorder_a_OBJECTS) $(libppw_module_a_OBJECTS): private SANITIZE = $(GUEST)
CFLAGS += $(SANITIZE)

# Each program has its options built in, since tests and ssh replace the environment.
$(PROGRAMS) $(check_PROGRAMS): %: %.options.o
$(PROGRAMS) $(check_PROGRAMS): private LIBS += $@.options.o $(HOST_LIBS)
%.options.o: $(HERE)/options.c $(HERE)/flags.mk
	$(AM_V_CC)$(MKDIR_P) $(@D) && $(CC) $(AM_CFLAGS) $(REPORTS) -DOWN='"$(OWN)"' -c $< -o $@
# The analyzer is killed and not ended, so ppwprof answers for the views that both run.
%_test.options.o: OWN = detect_leaks=1
$(addsuffix .options.o,ppw-agent ppwprof tests/support/probe-driver): OWN = detect_leaks=1
# Only the slow unwinder gets as far as the suppressed g_set_user_dirs.
$(patsubst %,tests/unit/%_test.options.o,counters workspace): \
	OWN = detect_leaks=1 fast_unwind_on_malloc=0
# Their job is to die in another's place when a third party's probe or libbabeltrace2 crashes.
probe-runner.options.o ppw-read-ctf.options.o: OWN = handle_segv=0

glib_order.o quiet_fork.o: %.o: $(HERE)/%.c
	$(AM_V_CC)$(CC) -D_GNU_SOURCE $(AM_CFLAGS) $(GLIB_CFLAGS) -O1 -g1 -c $< -o $@
glib_order.txt: glib_order.o
	$(AM_V_GEN)$(NM) $< | sed -n 's/.* T __wrap_/--wrap=/p' >$@

# A second recorder, fully instrumented, for programs that bring the sanitizer's runtime themselves.
WHOLE_SOURCES = $(libppw_la_SOURCES) tests/sanitize/recorder_memory.c
WHOLE_WRAPPED = $(addprefix ppw_memory_,map keep unmap grow)
ifeq ($(SANITIZER),thread)
WHOLE_SOURCES += tests/sanitize/recorder_threads.c
WHOLE_WRAPPED += pthread_key_create ppw_sample_signal_take ppw_signals_block ppw_signals_restore
endif
WHOLE_OBJECTS = $(patsubst %,whole/%.o,$(filter %.c %.S,$(WHOLE_SOURCES)))
WHOLE = -fsanitize=$(SANITIZER) $(RECOVER)
whole/record/probes/lookups.c.o: WHOLE = # a sanitizer calls dlsym before it is ready
# Hooks run on an unaligned stack, which a sanitizer's runtime cannot.
whole/record/probes/functions_x86_64.c.o: WHOLE += -mincoming-stack-boundary=3
$(WHOLE_OBJECTS): whole/%.o: %
	$(AM_V_CC)$(MKDIR_P) $(@D) && $(CC) $(DEFS) -I. $(AM_CPPFLAGS) $(RECORDER_CFLAGS) -O2 -g1 \
		$(WHOLE) -MMD -c $< -o $@
-include $(WHOLE_OBJECTS:.o=.d)
whole/libppw.so: $(WHOLE_OBJECTS)
	$(AM_V_CCLD)$(CC) -shared -fsanitize=$(SANITIZER) -o $@ $^ -Wl,-soname,libppw.so \
		$(filter -Wl%,$(libppw_la_LDFLAGS)) $(filter-out %.la,$(libppw_la_LIBADD)) \
		$(patsubst %,-Wl$(COMMA)--wrap=%,$(WHOLE_WRAPPED))
COMMA = ,
test-programs: whole/libppw.so

# Programs with planted faults, for test_reports.py.
%.host: %.c planted_test.options.o
	$(CC) $(GLIB_CFLAGS) -g1 $(HOST) -o $@ $^ $(HOST_LIBS) $(GLIB_LIBS)
%.guest: %.c
	$(CC) $(GUEST_CFLAGS) $(subst $(REPORTS),-DREPORTS='"./"',$(GUEST)) -c -o $@.o $<
	$(CC) -static -o $@ $@.o
test-programs: planted_test.options.o
