"""Programs that are written for PerfSuite's library."""
import re
from pathlib import Path

import pytest

from support.building import need
from support.counting import perf_event  # noqa: F401
from support.perfsuite import (LIBRARIES, SLACK, compile_c, counts, event_list, faults, only_report,
                               profile_by, reports)
from support.product import PREFIX, rows, run

# Each letter of the first argument is a step, and each call prints its status.
STEPS = r"""
#include <errno.h>
#include <perfsuite.h>
#include <pshwpc.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
int ps_hwpc_reset(void), ps_hwpc_xml_write(const char *);
APART static void hundred(void) { fault(100); }
static void *work(void *pages)
{
    if (ps_hwpc_start()) abort();
    fault((long)pages);
    if (ps_hwpc_stop("out")) abort();
    return NULL;
}
static void on_child(int number) { abort(); }
int main(int argc, char **argv)
{
    long long values[32] = { 0 };
    pthread_t threads[4];
    char **names;
    int count;
    printf("statuses");
    signal(SIGCHLD, on_child);
    for (char *step = argv[1]; *step; step++) {
        int status = -1;
        errno = EDOM;
        switch (*step) {
        case 'i': status = ps_hwpc_init(); break;
        case '(': status = ps_hwpc_start(); break;
        case ')': status = ps_hwpc_suspend(); break;
        case 'w': status = ps_hwpc_stop("out"); break;
        case 'W': status = ps_hwpc_stop("no/such/folder"); break;
        case 'x': status = ps_hwpc_shutdown(); break;
        case 'a': status = ps_hwpc_psrun(); break;
        case '0': status = ps_hwpc_reset(); break;
        case 's': status = ps_hwpc_xml_write("out"); break;
        case 'r': status = ps_hwpc_read(values); break;
        case 'p': fprintf(stderr, "%lld %lld\n", values[0], values[1]); break;
        case 'n':
            status = ps_hwpc_numevents(&count) + ps_hwpc_eventnames(&names);
            fprintf(stderr, "%s\n", names[count - 1]);
            break;
        case 'f': hundred(); break;
        case 'c': closefrom(3); break;
        case 't':
            for (long i = 0; i < 4; i++)
                pthread_create(threads + i, NULL, work, (void *)(200 * (i + 1)));
            for (int i = 0; i < 4; i++)
                pthread_join(threads[i], NULL);
            break;
        case 'k':
            signal(SIGCHLD, SIG_DFL);
            if (!fork()) { fault(700); _exit(ps_hwpc_stop("child")); }
            wait(&status);
            break;
        }
        if (status >= 0 && errno != EDOM) abort();
        if (status >= 0) printf(" %d", status);
    }
    return *ps_strerror(PS_CONFLICT) != 'c';
}
"""
STATIC = ("-lperfsuite", "-lpapi", "-lexpat")
pytestmark = pytest.mark.usefixtures("perf_event")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return compile_c(tmp_path_factory.mktemp("steps"), STEPS, "-lpshwpc_r", "-pthread",
                     "-Wl,-z,now")


def perform(program, steps, *tool, **env):
    done = run(*tool, program, steps, env=env or event_list("page-faults", "task-clock"))
    return [int(word) for word in done.stdout.split()[1:]], done.stderr


def test_counts_add_up_only_between_start_and_suspend(program):
    statuses, printed = perform(program, "if(f)rpff(ff)rpfnwx")
    first, second, name = printed.splitlines()
    first, second = (int(line.split()[0]) for line in (first, second))
    assert set(statuses) == {0} and name == "task-clock"
    assert 100 <= first <= 100 + SLACK and second == first + 200
    ((name, report),) = reports().items()
    assert name == f"out.{report.findtext('executioninfo/pid')}.xml"
    assert faults(report) == second == rows("counters", name)["page-faults"]["value"]
    assert report.find("hwpceventdata").attrib == {"class": "PAPI", "domain": "user",
                                                   "multiplexed": "no"}
    assert int(report.findtext("machineinfo/cpucount")) > 0


@pytest.mark.parametrize("links", [("-static", "-lpshwpc", *STATIC),
                                   ("-static", "-lpshwpc_r", *STATIC),
                                   ("-lpshwpc",), ("-lpshwpc", *STATIC)])
def test_documented_link_lines_work(links):
    linked = compile_c(".", STEPS, *links, "-pthread", "-Wl,--fatal-warnings")
    assert perform(linked, "i(fwx")[0] == [0] * 4
    assert 100 <= faults(only_report()) <= 100 + 2 * SLACK
    assert "conflict" in run("psrun", linked, "i", status=None).stderr


@pytest.mark.parametrize("library", ["libpshwpc.so", "libpshwpc_r.so", "libpshwpc.a"])
def test_only_perfsuites_names_are_exported(library):
    listing = run("nm", "--defined-only", "-D" if "so" in library else "-g",
                  PREFIX / "lib" / library).stdout
    names = re.findall(r"^\w+ [A-Z] (\S+)", listing, re.MULTILINE)
    assert "psf_hwpc_stop_" in names
    assert [name for name in names if not name.startswith(("ps_", "psf_"))] == []


def test_each_thread_has_its_own_counts_and_report(program):
    assert set(perform(program, "i(twx")[0]) == {0}
    found = reports()
    assert sorted(name.count(".") for name in found) == [2, 3, 3, 3, 3]
    workers = sorted(faults(report) for name, report in found.items() if name.count(".") == 3)
    assert [count - count % 200 for count in workers] == [200, 400, 600, 800]
    assert max(count % 200 for count in workers) <= SLACK


def test_forked_child_counts_from_zero_and_leaves_the_parent_counting(program):
    assert set(perform(program, "i(ffkfffw")[0]) == {0}
    assert 700 <= faults(only_report("child.*")) < 800
    assert 500 <= faults(only_report("out.*")) < 600


@pytest.mark.parametrize("steps", ["(", ")", "w", "x", "r", "ii", "i)", "iw", "ir", "i((", "i())",
                                   "i(ww", "i(w(", "i(x", "ixx", "ix(", "ixi"])
def test_call_out_of_order_is_an_error(program, steps):
    *before, last = perform(program, steps, PS_HWPC_CONFIG="null.xml")[0]
    assert last != 0 and not any(before)


def test_failed_stop_keeps_the_counts(program):
    statuses, printed = perform(program, "i(fWfw")
    assert [bool(status) for status in statuses] == [False, False, True, False]
    assert "cannot write no/such/folder." in printed
    assert 100 <= faults(only_report()) < 200


def test_no_report_replaces_another(program):
    perform(program, "i(fs0ffw")
    assert sorted(faults(report) // 100 for report in reports().values()) == [1, 2]


def test_closed_descriptors_make_the_count_an_estimate(program):
    perform(program, "i(fcrfw")
    assert rows("counters", *reports())["page-faults"]["status"] == "estimated"


@pytest.mark.parametrize("word", ["off", "No"])
def test_switched_off_all_succeeds_and_nothing_happens(program, word):
    assert perform(program, ")wi(r)wxx", PS_HWPC=word, PS_HWPC_CONFIG="none") == ([0] * 9, "")
    assert not reports()


def test_file_annotation_and_domain_come_from_the_environment(program):
    annotation = ' <b>"a" & é</b>\r\n'
    perform(program, "i(fw", PS_HWPC_FILE="other", PS_HWPC_ANNOTATION=annotation + "\x01",
            PS_HWPC_DOMAIN="ALL", **event_list("page-faults"))
    report = only_report("other.*.xml")
    assert report.findtext("executioninfo/annotation") == annotation + "\ufffd"
    assert report.find("hwpceventdata").get("domain") == "all"


def test_kernels_domain_leaves_the_programs_faults_out(program):
    perform(program, "i(fw", PS_HWPC_DOMAIN="Kernel", **event_list("page-faults"))
    report = only_report()
    assert "not permitted" in report.findtext(".//unavailable", "") or faults(report) < SLACK


def test_null_and_default_lists(program):
    null = PREFIX / "share/perfsuite/xml/pshwpc/null.xml"
    assert perform(program, "i(fw", PS_HWPC_CONFIG=str(null), PS_HWPC_FILE="null")[1] == ""
    assert perform(program, "i(fw", PS_HWPC_FILE="default")[1] == ""
    assert counts(only_report("null.*")) == {}
    assert float(only_report("null.*").findtext("executioninfo/wallclock")) > 0
    assert faults(only_report("default.*")) >= 100
    assert only_report("default.*").find(".//*[@name='PAPI_TOT_CYC']") is not None


def test_unavailable_event_is_never_zero(program):
    statuses, printed = perform(program, "i(f)rpw", **event_list("nonsense", "page-faults"))
    assert set(statuses) == {0}
    assert re.fullmatch(r"libpshwpc: nonsense is unavailable: .*\n-1 1\d\d\n", printed)
    row = rows("counters", *reports())["nonsense"]
    assert (row["value"], row["status"]) == (None, "unavailable")


@pytest.mark.parametrize("names, env, cause", [
    (["PAPI_FLOPS"], {}, "line 3: PAPI_FLOPS is a rate"),
    (["cs", "papi_ips"], {}, "line 4: PAPI_IPS is a rate"),
    (["cs", "cs"], {}, "listed twice"),
    (["cs,faults"], {}, "without commas"),
    (['"<'], {}, "line 3: not well-formed"),
    ([f"r{number}" for number in range(33)], {}, "at most 32"),
    ([], {"PS_HWPC_DOMAIN": "root"}, "user, kernel or all, not 'root'"),
    ([], {"PS_HWPC_CONFIG": "gone.xml"}, "gone.xml: No such file"),
])
def test_bad_configuration_names_its_cause(program, names, env, cause):
    statuses, printed = perform(program, "i", **{**event_list(*names), **env})
    assert statuses != [0] and cause in printed


def test_psrun_conflicts_with_the_library(program):
    statuses, printed = perform(program, "i", "psrun")
    assert statuses != [0] and "conflict: psrun" in printed


def test_whole_run_measures_itself(program):
    perform(program, "aff")
    assert 200 <= faults(only_report("a.out.*.xml")) < 300


def test_profile_covers_only_what_was_started(program):
    perform(program, "if(ff)fw", **profile_by("page-faults", 10))
    row = rows(*reports())["hundred"]
    assert row["samples"] in (19, 20, 21) and row["page-faults"] == 10 * row["samples"]


FORTRAN = """\
      program pages
      include 'fperfsuite.h'
      integer*8 values(2)
      character*30 prefix
      character, volatile :: big(65536, 300)
      save big
      prefix = 'perf'
      call PSF_hwpc_start(ierr)
      if (ierr .ne. PS_NOT_INITIALIZED) stop 1
      call PSF_hwpc_init(i1)
      call PSF_hwpc_start(i2)
      do j = 2, 300
        big(1, j) = 'x'
      end do
      call PSF_hwpc_suspend(i3)
      call PSF_hwpc_read(values, i4)
      call PSF_hwpc_stop(prefix, i5)
      call PSF_hwpc_shutdown(i6)
      if (i1 + i2 + i3 + i4 + i5 + i6 .ne. PS_SUCCESS) stop 2
      print *, values(1)
      end
"""


@pytest.mark.parametrize("source, flags", [("a.f", ["-fsecond-underscore", "-lpshwpc"]),
                                           ("a.f90", ["-static", "-lpshwpc", *STATIC])])
def test_fortran(source, flags):
    need("gfortran")
    Path(source).write_text(FORTRAN)
    run("gfortran", source, *LIBRARIES, *flags)
    printed = int(run("./a.out", env=event_list("page-faults")).stdout)
    # Huge pages would make it fewer.
    assert 0 < printed == faults(only_report("perf.[0-9]*.xml")) <= 299 + SLACK


def test_headers_serve_cxx():
    Path("a.cc").write_text('#include <perfsuite.h>\n#include <pshwpc.h>\n'
                            'int main() { return ps_hwpc_stop("x") != PS_NOT_INITIALIZED; }')
    run("g++", "-Wall", "-Werror", "a.cc", *LIBRARIES, "-lpshwpc")
    run("./a.out")


# PAPI makes no event set without hardware counters, so the program stands in for set 5.
PAPI = r"""
#include <papi.h>
#include <pshwpc.h>
int PAPI_list_events(int set, int *events, int *count)
{
    *events = PAPI_L1_DCM;
    *count = 1;
    return set == 5 ? PAPI_OK : PAPI_ENOEVST;
}
int PAPI_get_multiplex(int set) { return 1; }
int main(void)
{
    int events[] = { PAPI_TOT_CYC, PAPI_TOT_INS };
    long long values[] = { 400, 1000 };
    PAPI_library_init(PAPI_VER_CURRENT);
    return ps_hwpc_PAPI_hl_write("high", 2, events, values) || ps_hwpc_PAPI_write("low", 5, values)
           || !ps_hwpc_PAPI_write("none", 6, values);
}
"""


def test_papi_writers():
    run(compile_c(".", PAPI, "-lpshwpc", "-lpapi"))
    high, low = reports().values()
    assert counts(high) == {"PAPI_TOT_CYC": 400, "PAPI_TOT_INS": 1000}
    assert counts(low) == {"PAPI_L1_DCM": 400}
    assert low.find("hwpceventdata").get("multiplexed") == "yes"
