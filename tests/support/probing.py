"""Runs the agent's probes through probe-driver, on a program that does known amounts of work."""
import collections
import functools
import os
import re
import subprocess
import tempfile
import types
from pathlib import Path

import pytest

from support.product import BUILD, run

DRIVER = BUILD / "tests/support/probe-driver"
# Root without capabilities is an ordinary user to perf_event, and can still read the build.
CAP_SETPCAP = 1 << 8
HELD = int(re.search(r"CapEff:\s*(\w+)", Path("/proc/self/status").read_text())[1], 16)
UNPRIVILEGED = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if HELD & CAP_SETPCAP else []

# Its arguments are steps. `wait` says "waiting" and reads a byte from descriptor $GATE. Each thread
# or child that it starts says what getrusage() has for it.
WORKER = r"""
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
static char block[65536], **rest;
static void fault(long pages) {
    char *memory = mmap(0, pages * getpagesize(), 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, pages * getpagesize(), MADV_NOHUGEPAGE);
    for (long i = 0; i < pages; i++) memory[i * getpagesize()] = 1;
}
static long cpu_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}
static void tell(void) {
    struct rusage usage;
    char line[96];
    for (int rehearsal = 1; rehearsal >= 0; rehearsal--) { /* which takes the faults of telling */
        getrusage(RUSAGE_THREAD, &usage);
        int size = sprintf(line, "thread %d %ld %ld %ld\n", gettid(), usage.ru_minflt, cpu_ns(),
                           usage.ru_nvcsw + usage.ru_nivcsw);
        write(1, line, rehearsal ? 0 : size);
    }
}
static void *work(void *n) { prctl(PR_SET_NAME, "brief"); fault((long)n); tell(); return 0; }
static void *replace(void *pages) { fault((long)pages); execv("/proc/self/exe", rest); return 0; }
static void *steps(void *words);
static void send_bytes(long bytes) {
    struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
    int self = socket(AF_INET, SOCK_DGRAM, 0);
    bind(self, (void *)&address, sizeof address);
    getsockname(self, (void *)&address, &(socklen_t){ sizeof address });
    for (; bytes; bytes -= 1000)
        if (sendto(self, block, 1000, 0, (void *)&address, sizeof address) != 1000 ||
            recv(self, block, 1000, 0) != 1000) exit(1);
}
static void *steps(void *words) {
    pthread_t threads[64];
    int count = 0;
    for (char **step = words; *step; step++) {
        long n = strchr(*step, '=') ? atol(strchr(*step, '=') + 1) : 0;
#define IS(name) !strncmp(*step, name, strlen(name))
        if (IS("fault")) fault(n);
        if (IS("thread")) pthread_create(&threads[count++], 0, work, (void *)n);
        if (IS("join")) while (count) pthread_join(threads[--count], 0);
        if (IS("storm")) while (n--)
            pthread_create(threads, 0, work, (void *)3), pthread_join(*threads, 0);
        if (IS("child") && !fork()) work((void *)n), _exit(0);
        if (IS("reap")) while (wait(0) > 0) {}
        if (IS("fork") && fork()) return wait(0), (void *)0;
        if (IS("hand"))
            return pthread_create(threads, 0, steps, step + 1), pthread_join(*threads, 0), NULL;
        if (IS("exec")) rest = step, pthread_create(threads, 0, replace, (void *)n), pause();
        if (IS("spin")) for (long end = cpu_ns() + n * 1000000; cpu_ns() < end;) {}
        if (IS("nap")) while (n--) usleep(100);
        if (IS("pin")) {
            cpu_set_t set = { 0 };
            CPU_SET(n, &set);
            sched_setaffinity(0, sizeof set, &set);
        }
        if (IS("write")) for (int file = creat("written", 0600); n; n -= sizeof block)
            write(file, block, sizeof block), fsync(file);
        if (IS("send")) send_bytes(n);
        if (IS("tell")) tell();
        if (IS("wait")) write(1, "waiting\n", 8), read(atoi(getenv("GATE")), block, 1);
    }
    return 0;
}
int main(int argc, char **argv) { steps(argv + 1); }
"""

Stream = collections.namedtuple("Stream", "owner pid number name")
Counter = collections.namedtuple("Counter", "unit source set problem")
Value = collections.namedtuple("Value", "value rise enabled_ns running_ns")
Reading = collections.namedtuple("Reading", "stream set start_ns end_ns values")
Usage = collections.namedtuple("Usage", "faults cpu_ns switches")


@functools.cache
def worker_folder():
    folder = tempfile.TemporaryDirectory()
    run("gcc", "-w", "-O1", "-xc", "-", "-pthread", "-Wl,-z,now",
        "-o", f"{folder.name}/worker", input=WORKER)
    return folder


def worker(steps):
    return [f"{worker_folder().name}/worker", *steps.split()]


def in_namespace(script, *flags):
    """A prefix that runs the script and then the command in a mount namespace of their own."""
    prefix = ["unshare", "--mount", *flags, "sh", "-c", f'{script} && exec "$@"', "sh"]
    if run(*prefix, "true", status=None).returncode:
        pytest.skip(f"cannot do this in a namespace here: {script}")
    return prefix


def paranoia():
    return int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())


def refusal(*arguments, prefix=(), env=None):
    return run(*prefix, DRIVER, *arguments, status=1, stdin=subprocess.DEVNULL, env=env).stderr


def listing(prefix=(), env=None):
    lines = run(*prefix, DRIVER, "--list", env=env).stdout.splitlines()
    return {name: types.SimpleNamespace(description=description, problem=problem, library=library)
            for _, name, description, _, problem, library in (line.split("\t") for line in lines)}


class Probing:
    """One run of the driver, which a test steps through."""

    def __init__(self, *requests, steps=None, options=(), prefix=(), env=None):
        self.gate = os.pipe()
        command = [*prefix, DRIVER, *options, *(f"--probe={request}" for request in requests)]
        self.driver = subprocess.Popen(
            ["timeout", "100", *command, *(["--", *worker(steps)] if steps else [])], text=True,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
            pass_fds=self.gate[:1], env={**os.environ, "GATE": str(self.gate[0]), **(env or {})})
        self.names, self.counters, self.streams, self.told = [], {}, {}, {}
        self.readings, self.events, self.notices = [], [], []
        self.pid, self.jobs = map(int, self.until("open"))

    def take(self):
        line = self.driver.stdout.readline()
        kind, *fields = line.rstrip("\n").split("\t")
        if kind == "counter":
            self.names.append(fields[1])
            self.counters[fields[1]] = Counter(fields[2], fields[3], int(fields[4]), fields[5])
        elif kind == "stream":
            self.streams[int(fields[0])] = Stream(fields[1], *map(int, fields[2:4]), fields[4])
        elif kind == "reading":
            values = [list(map(int, field.split())) for field in fields[4:]]
            self.readings.append(Reading(*map(int, fields[:4]), {
                self.names[counter]: Value(*numbers) for counter, *numbers in values}))
        elif kind == "event":
            self.events.append((int(fields[0]), int(fields[1]), *fields[2:]))
        elif kind == "notice":
            self.notices.append(fields[1])
        return kind, fields

    def until(self, wanted):
        while (line := self.take())[0] != wanted:
            assert line[0], self.driver.stderr.read()
        return line[1]

    def until_read(self, counter, times=1):
        """Waits for readings of a counter that are taken from now on."""
        self.send("slow 1")
        while times:
            self.until("reading")
            times -= counter in self.readings[-1].values

    def send(self, line):
        """Returns the error, or ""."""
        print(line, file=self.driver.stdin, flush=True)
        return self.until("done")[0]

    def hear(self, line):
        if line.startswith("thread "):
            tid, *usage = map(int, line.split()[1:])
            self.told[tid] = Usage(*usage)

    def until_waiting(self):
        while (line := self.driver.stderr.readline()) != "waiting\n":
            assert line
            self.hear(line)

    def go_on(self):
        os.write(self.gate[1], b"x")

    def finish(self, stop=False):
        """Also checks what holds for all readings: they follow on, and add up to the totals."""
        if stop:
            print("stop", file=self.driver.stdin, flush=True)
        else:
            self.go_on()
        while self.take()[0]:
            pass
        for end in self.gate:
            os.close(end)
        for line in self.driver.communicate()[1].splitlines():
            self.hear(line)
        assert self.driver.returncode == 0
        sums, ends = collections.Counter(), collections.Counter()
        for reading in self.readings:
            assert reading.start_ns < reading.end_ns >= ends[reading.stream]
            ends[reading.stream] = reading.end_ns
            for name, value in reading.values.items():
                sums[reading.stream, name] += value.rise
                assert sums[reading.stream, name] in (0, value.value)
        return self

    def of(self, counter, **stream):
        return [reading for reading in self.readings if counter in reading.values and all(
            getattr(self.streams[reading.stream], key) == value for key, value in stream.items())]

    def total(self, counter, **stream):
        return sum(reading.values[counter].rise for reading in self.of(counter, **stream))
