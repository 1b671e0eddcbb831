check_PROGRAMS += tests/bench/replay
tests_bench_replay_SOURCES = tests/bench/replay.c
tests_bench_replay_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS)
tests_bench_replay_LDADD = $(STORE_LIBS)

check_PROGRAMS += tests/bench/exchange
tests_bench_exchange_SOURCES = tests/bench/exchange.c
tests_bench_exchange_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS)
tests_bench_exchange_LDADD = $(STORE_LIBS)

check_PROGRAMS += tests/bench/long-trace
tests_bench_long_trace_SOURCES = tests/bench/long_trace.c
tests_bench_long_trace_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS)
tests_bench_long_trace_LDADD = $(STORE_LIBS)

if OTF2
check_PROGRAMS += tests/bench/otf2-trace
tests_bench_otf2_trace_SOURCES = tests/bench/otf2_trace.c
tests_bench_otf2_trace_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS) $(OTF2_CFLAGS)
tests_bench_otf2_trace_LDADD = $(GLIB_LIBS) $(OTF2_LIBS)
endif
