"""psrun on unmodified programs, and psinv."""
import os
import re
import signal
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import pytest

from support.counting import perf_event  # noqa: F401
from support.perfsuite import compile_c, event_list, faults, only_report, profile_by, reports
from support.product import info, notices, rows, run

PLAIN = r"""
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/wait.h>
#include <time.h>
static sem_t done;
APART static void touch(long pages) { fault(pages); }
APART static void spin(void)
{
    while (clock() < CLOCKS_PER_SEC / 5)
        for (volatile int i = 0; i < 1000000; i++) {}
}
static void *work(void *stays)
{
    touch(stays ? 3000 : 2000);
    sem_post(&done);
    while (stays) pause();
    return NULL;
}
static void *end_deep(void *unused)
{
    pthread_attr_t attributes;
    void *low;
    size_t size;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &low, &size);
    *(volatile char *)__builtin_alloca((char *)&size - (char *)low - 3000) = 0;
    _exit(3);
}
int main(int argc, char **argv)
{
    pthread_t thread;
    touch(1000);
    for (char *step = argv[1]; *step; step++) {
        if (*step == 's') spin();
        if (*step == 'd' && chdir("/")) abort();
        if (*step == 'k') raise(SIGTERM);
        if (*step == '_') _exit(3);
        if (*step == 'f' && !fork()) { touch(4000); _exit(0); }
        if (*step == 'v' && !vfork()) _exit(0);
        if (*step == 'e' && !pthread_create(&thread, NULL, end_deep, NULL)) pause();
        if (*step == 't') {
            sem_init(&done, 0, 0);
            pthread_create(&thread, NULL, work, NULL);
            pthread_join(thread, NULL);
            pthread_create(&thread, NULL, work, &done);
            while (sem_wait(&done)) {}
            while (sem_wait(&done)) {}
        }
        wait(NULL);
    }
    puts("finished");
    return 3;
}
"""
pytestmark = pytest.mark.usefixtures("perf_event")


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return compile_c(tmp_path_factory.mktemp("plain"), PLAIN, "-pthread", "-Wl,-z,now",
                     name="plain")


def thousands():
    return sorted(faults(report) // 1000 for report in reports().values())


@pytest.mark.parametrize("options, steps, expected", [
    ([], "tfd", [1]), ([], "v_", [1]), (["-p"], "tf", [1, 2, 3]), (["-f"], "tfv", [1, 4]),
    (["-f", "-p"], "tf", [1, 2, 3, 4]),
])
def test_threads_and_forks_are_measured_on_request(plain, options, steps, expected):
    event_list("page-faults")
    done = run("psrun", "-c", "events.xml", *options, plain, steps, status=3)
    assert (done.stdout, done.stderr) == ("" if "_" in steps else "finished\n", "")
    assert thousands() == expected
    assert all(name.startswith("plain.") for name in reports())


def test_children_of_a_script_are_named_for_their_programs(plain):
    run("psrun", "-f", "-C", "-c", "software.xml", "sh", "-c", f"cd /; {plain} d; true")
    assert faults(only_report("plain.*")) // 1000 == 1 and faults(only_report("sh.*")) < 1000


def test_options_reach_the_report_and_its_text(plain):
    run("psrun", "-o", "it", "-a", "a note", "-d", "all", "-F", "text", plain, "d", status=3)
    assert only_report("it.*.xml").find("hwpceventdata").get("domain") == "all"
    (text,) = Path().glob("it.*.txt")
    assert re.search(r"^Annotation\.+ a note$", text.read_text(), re.MULTILINE)


def test_report_needs_little_of_the_threads_stack(plain):
    run("psrun", plain, "e", status=3)
    assert thousands() == [1]


def test_listed_signal_writes_the_report_and_still_kills(plain):
    run("psrun", "-S", "2,15", plain, "k", status=-signal.SIGTERM)
    assert thousands() == [1]


def test_profile_by_an_event_is_exact_and_names_lines(plain):
    run("psrun", "-p", plain, "t", env=profile_by("page-faults", 1), status=3)
    run("ppwprof", "import", *reports(), "--output=all.ppw")
    assert 6000 <= rows("all.ppw")["touch"]["samples"] <= 6003
    assert re.search(r"^ +600\d .* touch:\S*/a\.c:\d+$", run("psprocess", *reports()).stdout, re.M)


@pytest.mark.parametrize("config", ["itimer.xml", "papi_profile_cycles.xml"])
def test_profile_by_time_finds_the_loop(plain, config):
    run("psrun", "-c", config, plain, "s", status=3)
    profile = rows(*reports())
    assert max(profile, key=lambda name: profile[name]["samples"] or 0) == "spin"


def test_rebuilt_program_gives_no_wrong_names():
    program = compile_c(".", PLAIN, "-pthread")
    run("psrun", program, "", env=profile_by("page-faults", 10), status=3)
    Path("kept").mkdir()
    program.rename("kept/a.out")
    compile_c(".", "int main(void) { return 0; }")
    assert "touch" not in rows(*reports())
    assert "was rebuilt" in notices(*reports())["import_skipped"]
    assert " touch\n" in run("psprocess", "-e", "kept/a.out", *reports()).stdout


@pytest.mark.parametrize("option, steps, status, files", [("-r", "", 3, 2), ("-R", "k", -15, 1)])
def test_resource_report(plain, option, steps, status, files):
    run("psrun", option, plain, steps, status=status)
    ((name, report),) = reports("*-resources.*").items()
    assert len(reports()) == files and int(report.findtext("exitcode")) == abs(status)
    assert int(info(name)["resource.faults.minor"]) > 1000
    assert re.search(r"^faults minor\.+ \d{4}$", run("psprocess", name).stdout, re.MULTILINE)


@pytest.mark.parametrize("words, status, cause", [
    ([], 2, "name a program"), (["-S", "9", "true"], 2, "can be caught"),
    (["-d", "x", "true"], 1, "user, kernel or all"), (["-t", "-1", "true"], 1, "above 0"),
    (["-o", "no/x", "true"], 1, "cannot write no/x"), (["./gone"], 127, "cannot run ./gone"),
])
def test_mistakes_stop_it_before_the_run(words, status, cause):
    assert cause in run("psrun", *words, status=status).stderr
    assert not reports()


def test_psinv_describes_the_machine_and_its_events():
    machine = ElementTree.fromstring(run("psinv", "-x", "-p").stdout)
    assert int(machine.findtext("cpucount")) == os.sysconf("SC_NPROCESSORS_ONLN")
    assert int(machine.findtext("syspagesize")) * 1024 == os.sysconf("SC_PAGESIZE")
    assert machine.find("events/event[@name='page-faults']") is not None
    assert re.search(rf"^Processors\.+ {machine.findtext('cpucount')}$", run("psinv").stdout, re.M)


def test_a_thread_shorter_than_a_tick_has_its_cpu_time():
    program = compile_c(".", r"""
        #include <pthread.h>
        static void *work(void *unused) { fault(100); return NULL; }
        int main(void)
        {
            for (pthread_t thread, i = 0; i < 8; i++)
                if (pthread_create(&thread, NULL, work, NULL) || pthread_join(thread, NULL))
                    return 1;
        }""", "-pthread")
    run("psrun", "-p", program, env=event_list("page-faults"))
    seconds = [sum(float(part.text) for part in report.find(".//cputime"))
               for report in reports().values()]
    assert len(seconds) == 9 and min(seconds) > 0
