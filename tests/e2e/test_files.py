"""ppwrun --io and the files view, on programs with known answers."""
import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from support import mpi
from support.product import BUILD, rows, run, view
from support.resources import by_tag, record, tag_of

IO_CLASS = 6
HEAD = """#define _GNU_SOURCE
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/sendfile.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wchar.h>
char bytes[10000];
volatile size_t ten = 10;
volatile int reading = O_RDONLY;
#define MAKE(name) open(name, O_RDWR | O_CREAT | O_TRUNC, 0640)
"""


def files(*columns):
    columns = columns or ("bytes_read", "bytes_written")
    return {name.replace(f"{Path.cwd()}/", ""): tuple(row[id] for id in columns)
            for name, row in rows("files", "p.ppw").items()}


def calls():
    return {(row["name"], tag_of(row["callsite"])): row["calls"]
            for row in view("profile", "p.ppw", "--by=callsite")["rows"]}


@pytest.mark.parametrize("compiler, flags", [
    ("ppwcc", []), ("gcc", ["-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64"])])
def test_descriptors_that_are_duplicated_closed_and_reused(compiler, flags):
    record(HEAD + """int main(void) {
        int a = MAKE("a");
        for (volatile int i = 0; i < 5; i++)
            write(a, bytes, 100); // @writes
        int twin = dup(a);
        pwrite(twin, bytes, 7, 0);
        close(a);
        int b = MAKE("b");
        writev(b, (struct iovec[]){ { bytes, 1 }, { bytes, 2 } }, 2);
        dup2(b, twin);
        write(twin, bytes, 30);
        fsync(b);
        closefrom(3);
        int again = open("a", reading);
        read(again, bytes, ten); // @reads
        pread(again, bytes, ten, 495);
        sendfile(MAKE("copy"), again, NULL, 40);
        unlink("b");
        if (b != a || again != a || write(again, bytes, 1) != -1 || errno != EBADF) return 1;
        if (open("none", reading) != -1 || errno != ENOENT || read(99, bytes, 1) != -1) return 2;
        errno = EDOM;
        return close(again) || errno != EDOM;
    }""", "--io", compiler=compiler, flags=flags)
    assert files("bytes_read", "bytes_written", "reads", "writes", "opens", "operations") == {
        "a": (55, 507, 3, 7, 2, 14), "b": (0, 33, 0, 2, 1, 4), "copy": (0, 40, 0, 1, 1, 2)}
    assert Path("a").stat().st_mode & 0o777 == 0o640
    assert calls().items() >= {("write", "writes"): 5, ("read", "reads"): 1}.items()
    with closing(sqlite3.connect("p.ppw")) as store:
        classes = store.execute("SELECT class FROM regions WHERE name IN ('read', 'write', 'open')")
        assert classes.fetchall() == [(IO_CLASS,)] * 3


@pytest.mark.parametrize("compiler", ["ppwcc", "gcc"])
def test_stdio_down_to_inlined_calls_and_the_flush_at_exit(compiler):
    done = record(HEAD + r"""int main(void) {
        FILE *out = fopen("text", "w");
        for (int i = 0; i < 20000; i++)
            putc_unlocked('7', out);
        fprintf(out, " %d\n", 12345);
        fflush(out); // @flush
        freopen("second", "w", out);
        fwrite(bytes, 3, 5, out);
        fclose(out); // @close
        FILE *in = fopen("text", "r");
        while (fscanf(in, "%9999s", bytes) == 1);
        fclose(in);
        fputws(L"wide", fopen("wide", "w"));
        printf("%s\n", bytes);
    }""", "--io", "--heap", compiler=compiler, flags=["-D_FORTIFY_SOURCE=2"])
    assert done.stdout == "12345\n"
    assert files() == {"text": (20007, 20007), "second": (0, 15), "wide": (0, 4),
                       "(standard output)": (0, 6)}
    assert calls().items() >= {("stdio write", "flush"): 1, ("stdio write", "close"): 1,
                               ("fclose", "close"): 1}.items()
    assert view("leaks", "p.ppw")["rows"] == []


@pytest.mark.parametrize("compiler, name, source", [
    ("ppwc++", "p.cc", """#include <fstream>
        int main() { std::string word; {
            std::ofstream out("data");
            for (int i = 0; i < 5000; i++) out << "12345" << std::endl; // @put
        } for (std::ifstream in("data"); in >> word;); }"""),
    ("ppwfort", "p.f90", """program p
        open(10, file='data')
        do i = 1, 5000
            write(10, '(i5)') 12345
            flush(10) ! @put
        end do
        close(10)
        open(10, file='data')
        do i = 1, 5000
            read(10, *) n
        end do
        end""")], ids=["c++", "fortran"])
def test_other_languages_streams(compiler, name, source):
    record(source, "--io", compiler=compiler, name=name)
    assert files("bytes_read", "bytes_written", "opens")["data"] == (30000, 30000, 2)
    assert calls()["write", "put"] == 5000


def test_pipes_and_sockets_have_names_and_a_wait_has_its_time():
    done = record(HEAD + r"""int main(void) {
        int ends[2];
        pipe(ends);
        if (!fork()) { usleep(100000); write(ends[1], bytes, 11); _exit(0); }
        read(ends[0], bytes, 100); // @waits
        wait(0);
        close(ends[0]); close(ends[1]);
        struct sockaddr_in at = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
        socklen_t size = sizeof at;
        int server = socket(AF_INET, SOCK_DGRAM, 0), client = socket(AF_INET, SOCK_DGRAM, 0);
        bind(server, (void *)&at, size);
        getsockname(server, (void *)&at, &size);
        connect(client, (void *)&at, size);
        send(client, bytes, 9, 0);
        recv(server, bytes, 100, MSG_PEEK);
        recvfrom(server, bytes, 100, 0, 0, 0);
        write(eventfd(0, 0), bytes, 8);
        fprintf(stderr, "%05d", ntohs(at.sin_port));
    }""", "--io")
    port, found = int(done.stderr[:5]), files()
    pipe = next(name for name in found if re.fullmatch(r"\(pipe \d+\)", name))
    assert found == {pipe: (11, 11), f"(socket to 127.0.0.1:{port})": (0, 9), "(eventfd)": (0, 8),
                     f"(socket at 127.0.0.1:{port})": (9, 0), "(standard error)": (0, 5)}
    waited, callsite = files("read_ns", "callsite")[pipe]
    assert waited > 50e6 and tag_of(callsite) == "waits"
    assert rows("profile", "p.ppw")["read"]["total_ns"] == pytest.approx(waited, rel=0.01)


def test_a_trace_has_an_event_in_each_call():
    record(HEAD + """int main(void) { int a = MAKE("a"), b = MAKE("b");
        write(a, bytes, 3); write(b, bytes, 4); pread(a, bytes, ten, 1); }""", "--io", "--trace")
    listing = run(BUILD / "tests/support/list-notes", "p.ppw").stdout.splitlines()
    events = [tuple(note[3:7]) for note in map(json.loads, listing) if note[0] == mpi.IO]
    a, b = events[0][1], events[1][1]
    assert a != b and events == [("open", a, 0, 0), ("open", b, 0, 0), ("write", a, 0, 3),
                                 ("write", b, 0, 4), ("pread", a, 2, 0)]


def test_a_reopened_stream_and_a_small_child():
    record(HEAD + """int main(void) {
        FILE *stream = fopen("old", "w");
        fputs("four", stream);
        fputs("seven..", freopen("new", "w", stream));
        fclose(stream);
        return system("dd if=new of=copy status=none");
    }""", "--io")
    found = files("opens", "bytes_written", "bytes_read")
    assert [found[name] for name in ("old", "new", "copy")] == [(1, 4, 0), (2, 7, 7), (1, 7, 0)]


def test_mpi_keeps_its_own_traffic_and_memory_to_itself(mpirun):
    Path("p.c").write_text("#include <mpi.h>\n" + HEAD + """void *volatile kept;
        int main(void) {
            int rank;
            MPI_File file;
            MPI_Init(0, 0); // @start
            MPI_Comm_rank(MPI_COMM_WORLD, &rank);
            kept = malloc(100 + rank); // @lost
            MPI_File_open(MPI_COMM_WORLD, "shared", MPI_MODE_CREATE | MPI_MODE_WRONLY,
                          MPI_INFO_NULL, &file);
            MPI_File_write_at(file, rank * 1000, bytes, 1000, MPI_BYTE, MPI_STATUS_IGNORE);
            MPI_File_close(&file);
            return MPI_Finalize();
        }""")
    run("ppwmpicc", "-O1", "p.c", "-o", "p")
    run("ppwrun", "--heap", "--io", "--output=p.ppw", *mpirun, "-n", 2, "./p")
    assert files()["shared"] == (0, 2000)
    assert not [name for name in files() if name.startswith(("/proc/", "/sys/", "/etc/"))]
    assert not [name for name, row in rows("profile", "p.ppw").items()
                if row["calls"] and re.match("pthread_.*lock", name)]
    assert "start" not in {tag_of(callsite) for callsite, in files("callsite").values()}
    assert by_tag("leaks", "blocks", "bytes") == {"lost": (2, 201)}
    assert by_tag("leaks", "bytes", options=["--node=1"]) == {"lost": (101,)}
