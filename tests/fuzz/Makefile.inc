# Only ./dev fuzz builds it, with Clang and its sanitizers.
EXTRA_PROGRAMS = tests/fuzz/ppw-fuzz
tests_fuzz_ppw_fuzz_SOURCES = tests/fuzz/fuzz.h tests/fuzz/main.c tests/fuzz/input.c \
	tests/fuzz/use.c tests/fuzz/spools.c tests/fuzz/store.c tests/fuzz/traces.c \
	record/launch/selective_file.c record/launch/report.c
# The findings have a function of that name too.
tests_fuzz_ppw_fuzz_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS) -Dppw_say=ppwrun_say
tests_fuzz_ppw_fuzz_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_ppw_fuzz_LDADD = $(PACK_LIBS) $(ppwprof_LDADD) $(PROTOCOL_LIBS) $(REQUEST_LIBS)

fuzzer: $(filter viz/%,$(BUILT_SOURCES))
	$(MAKE) $(AM_MAKEFLAGS) tests/fuzz/ppw-fuzz
.PHONY: fuzzer
