# The half that counts. Code inside the user's process compiles these files itself.
COUNTING_FILES = record/counters/plan.h record/counters/parts.h \
	record/counters/counting.h record/counters/counting.c record/counters/descriptors.c \
	record/counters/gauges.c record/counters/groups.c
# The half that resolves names.
COUNTER_NAME_FILES = record/counters/catalogs.h record/counters/names.h record/counters/names.c \
	record/counters/generic.c record/counters/native.c record/counters/pmus.c \
	record/counters/presets.h record/counters/presets.c \
	record/counters/seccomp.c record/counters/sensors.c record/counters/sysfs.c

noinst_LIBRARIES += libcounters.a
libcounters_a_SOURCES = $(COUNTING_FILES) $(COUNTER_NAME_FILES) record/runtime/system.c
libcounters_a_CFLAGS = $(AM_CFLAGS) -fPIC -fvisibility=hidden
COUNTERS_LIBS = libcounters.a $(PAPI_LIBS) $(PFM_LIBS)

counterhelperdir = $(pkglibdir)
counterhelper_PROGRAMS = count-names
count_names_SOURCES = record/counters/main.c
count_names_CFLAGS = $(AM_CFLAGS) $(YAJL_CFLAGS)
count_names_LDADD = $(COUNTERS_LIBS) $(YAJL_LIBS)

check_PROGRAMS += tests/unit/counters_test
tests_unit_counters_test_SOURCES = tests/unit/counters_test.c
tests_unit_counters_test_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS)
tests_unit_counters_test_LDADD = $(COUNTERS_LIBS) $(GLIB_LIBS)
