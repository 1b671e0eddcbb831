include_HEADERS += record/perfsuite/include/perfsuite.h record/perfsuite/include/pshwpc.h
# Its source has another name, since it is not C.
nodist_include_HEADERS = fperfsuite.h
fperfsuite.h: record/perfsuite/include/fperfsuite.inc
	$(AM_V_GEN)cp $< $@
EXTRA_DIST += record/perfsuite/include/fperfsuite.inc

eventlistdir = $(datadir)/perfsuite/xml/pshwpc
dist_eventlist_DATA = record/perfsuite/xml/default.xml record/perfsuite/xml/itimer.xml \
	record/perfsuite/xml/null.xml record/perfsuite/xml/papi_profile_cycles.xml \
	record/perfsuite/xml/software.xml
# The names under which PerfSuite ships its defaults.
eventlist_DATA = papi2_p6.xml papi2_itanium.xml
$(eventlist_DATA): record/perfsuite/xml/default.xml
	$(AM_V_GEN)cp $< $@

# What libpshwpc and psrun share, and the calls that only the library has.
HWPC_CFLAGS = $(AM_CFLAGS) $(EXPAT_CFLAGS) -fvisibility=hidden
noinst_LTLIBRARIES += libhwpc-core.la libhwpc-calls.la
libhwpc_core_la_SOURCES = $(PERFSUITE_FILES) $(COUNTING_FILES) \
	record/runtime/map.c record/runtime/system.c record/perfsuite/helper.c \
	record/perfsuite/machine.h record/perfsuite/machine.c \
	record/perfsuite/report.h record/perfsuite/report.c \
	record/perfsuite/sampler.h record/perfsuite/sampler.c \
	record/perfsuite/session.h record/perfsuite/session.c \
	record/perfsuite/setup.h record/perfsuite/setup.c
libhwpc_core_la_CFLAGS = $(HWPC_CFLAGS)
libhwpc_core_la_LIBADD = $(EXPAT_LIBS) -lpthread
libhwpc_calls_la_SOURCES = record/perfsuite/library.h record/perfsuite/library.c \
	record/perfsuite/fortran.c record/perfsuite/papi.c record/perfsuite/status.c
libhwpc_calls_la_CFLAGS = $(HWPC_CFLAGS)
libhwpc_calls_la_LIBADD = libhwpc-core.la

# Both libraries are safe for threads. A thread's end calls into them, so they are never unloaded.
HWPC_LDFLAGS = -version-info 1 -Wl,-z,now -Wl,-z,nodelete -Wl,-Bsymbolic-functions
lib_LTLIBRARIES = libpshwpc.la libpshwpc_r.la libperfsuite.la
libpshwpc_la_SOURCES =
libpshwpc_la_LIBADD = libhwpc-calls.la
libpshwpc_la_LDFLAGS = $(HWPC_LDFLAGS)
libpshwpc_r_la_SOURCES =
libpshwpc_r_la_LIBADD = libhwpc-calls.la
libpshwpc_r_la_LDFLAGS = $(HWPC_LDFLAGS)
libperfsuite_la_SOURCES = record/perfsuite/status.c
libperfsuite_la_CFLAGS = $(HWPC_CFLAGS)
libperfsuite_la_LDFLAGS = -version-info 1

# The archives hold one object, with nothing global but PerfSuite's names.
# Seeing its pthread_key_create, a static libgfortran calls these through weak references.
GFORTRAN_THREAD_CALLS = cond_broadcast cond_destroy cond_init cond_signal cond_wait create \
	getspecific join key_delete mutex_destroy mutex_init mutex_lock mutex_trylock mutex_unlock \
	rwlock_destroy rwlock_init rwlock_rdlock rwlock_trywrlock rwlock_unlock rwlock_wrlock self
hwpcarchivedir = $(libdir)
hwpcarchive_DATA = libpshwpc.a libpshwpc_r.a libperfsuite.a
libpshwpc.a libpshwpc_r.a: libhwpc-calls.la
	$(AM_V_GEN)$(CC) -r -nostdlib -o $(@:.a=.o) -Wl,--whole-archive .libs/libhwpc-calls.a \
		$(GFORTRAN_THREAD_CALLS:%=-Wl,-u,pthread_%) && \
	$(OBJCOPY) --strip-debug --localize-hidden $(@:.a=.o) && \
	rm -f $@ && $(AR) crs $@ $(@:.a=.o) && rm $(@:.a=.o)
libperfsuite.a: libperfsuite.la
	$(AM_V_GEN)rm -f $@ && $(AR) crs $@ record/perfsuite/.libs/libperfsuite_la-status.o
CLEANFILES += fperfsuite.h $(eventlist_DATA) $(hwpcarchive_DATA)

pkglib_LTLIBRARIES += libppw-psrun.la
libppw_psrun_la_SOURCES = record/perfsuite/preload.c
libppw_psrun_la_CFLAGS = $(HWPC_CFLAGS)
libppw_psrun_la_LIBADD = libhwpc-core.la -ldl
libppw_psrun_la_LDFLAGS = -module -avoid-version -shared -Wl,-z,now -Wl,-z,defs

bin_PROGRAMS += psrun psinv
psrun_SOURCES = record/perfsuite/psrun.c record/perfsuite/resources.h record/perfsuite/resources.c
psrun_LDADD = libhwpc-core.la
psinv_SOURCES = record/perfsuite/psinv.c record/perfsuite/machine.h record/perfsuite/machine.c
psinv_LDADD = $(PERFSUITE_LIBS) $(COUNTERS_LIBS)

check_PROGRAMS += tests/unit/hwpc_report_test
tests_unit_hwpc_report_test_SOURCES = tests/unit/hwpc_report_test.c
tests_unit_hwpc_report_test_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS)
tests_unit_hwpc_report_test_LDADD = libhwpc-core.la $(GLIB_LIBS)
