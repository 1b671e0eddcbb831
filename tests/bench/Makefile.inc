check_PROGRAMS += tests/bench/replay
tests_bench_replay_SOURCES = tests/bench/replay.c
tests_bench_replay_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS)
tests_bench_replay_LDADD = $(STORE_LIBS)
