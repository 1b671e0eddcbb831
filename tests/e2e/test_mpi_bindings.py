"""However a program reaches MPI, it works as before and each call counts once."""
import os
import re
import sys
from pathlib import Path

import pytest

from support.mpi import RUN, Trace, matrix, mpi_calls, record
from support.product import PREFIX, info, notices, run, view

RING_C = """\
#include <mpi.h>
#include <stdio.h>
int ENTRY(void)
{
    int rank, data[3] = { 1, 2, 3 };
    MPI_Request request;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Irecv(data + 2, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &request);
    MPI_Send(data, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD);
    MPI_Waitall(1, &request, MPI_STATUSES_IGNORE);
    MPI_Waitall(0, &request, MPI_STATUSES_IGNORE);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, data, 1, MPI_INT, MPI_COMM_WORLD);
    MPI_Finalize();
    return data[0] + data[1] + data[2] - 4;
}
"""
RING_FORTRAN = """\
program ring
  {use}
  implicit none
  {include}
  integer :: rank, error, data(2), got
  {request} :: requests(1)
  data = (/ 1, 2 /)
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Irecv(got, 1, MPI_INTEGER, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, requests(1), error)
  call MPI_Send(data, 1, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, error)
  call MPI_Waitall(1, requests, MPI_STATUSES_IGNORE, error)
  call MPI_Waitall(0, requests, MPI_STATUSES_IGNORE, error)
  call MPI_Allgather(MPI_IN_PLACE, 0, MPI_INTEGER, data, 1, MPI_INTEGER, MPI_COMM_WORLD, error)
  call MPI_File_delete('absent', MPI_INFO_NULL, error)
  if (error == 0 .or. sum(data) /= 3) stop 1
  call MPI_Finalize(error)
end program
"""
SOURCES = {
    "c": ("ppwmpicc", "ring.c", RING_C),
    "c++": ("ppwmpic++", "ring.cc", RING_C),
    "mpif.h": ("ppwmpifort", "ring.f90",
               RING_FORTRAN.format(use="", include="include 'mpif.h'", request="integer")),
    "mpi": ("ppwmpifort", "ring.f90",
            RING_FORTRAN.format(use="use mpi", include="", request="integer")),
    "mpi_f08": ("ppwmpifort", "ring.f90",
                RING_FORTRAN.format(use="use mpi_f08", include="", request="type(MPI_Request)")),
}
RING_CALLS = {"Init": 2, "Irecv": 2, "Send": 2, "Waitall": 4, "Allgather": 2, "Finalize": 2}


def compile_c(compiler, text, *options):
    run(compiler, "-O1", "-w", "-x", "c", "-", "-x", "none", *options, input=text)


def assert_ring(**more):
    assert mpi_calls() == dict(RING_CALLS, **more)
    assert matrix() == {(0, 1): (1, 4), (1, 0): (1, 4)}
    trace = Trace()
    assert len(trace.messages()) == 2
    assert [(event.sent, event.received) for event in trace.collectives
            if event.call == "MPI_Allgather"] == [(4, 8)] * 2
    assert info(RUN)["nodes"] == 2


@pytest.mark.parametrize("language", SOURCES)
def test_each_language_counts_a_call_once_at_its_line(mpirun, language):
    wrapper, name, text = SOURCES[language]
    Path(name).write_text(text)
    run(wrapper, "-O2", "-DENTRY=main", name, "-o", "ring")
    record(mpirun, 2, "./ring")
    assert_ring(**{"File_delete": 2} if "fort" in wrapper else {})
    sites = {(row["name"], row["callsite"].rsplit("/")[-1])
             for row in view("profile", RUN, "--by=callsite")["rows"]
             if row["name"].startswith("MPI_") and row["calls"]}
    assert all(site.startswith(f"{name}:") for _, site in sites)
    # gfortran gives no line of its own to a call with one argument.
    assert {site for site in sites if site[0] not in ("MPI_Init", "MPI_Finalize")} == {
        (found[1], f"{name}:{number}") for number, line in enumerate(text.splitlines(), 1)
        if (found := re.search(r"(MPI_(Irecv|Send|Waitall|Allgather|File_delete))\(", line))}


def test_an_unmodified_program_with_ppwrun_inside_mpirun(mpirun):
    compile_c(os.environ["PPW_MPICC"], RING_C, "-DENTRY=main", "-o", "ring")
    run(*mpirun, "-n", 2, "ppwrun", "--trace", f"--output={RUN}", "./ring")
    assert_ring()


HOST = """\
#include <dlfcn.h>
int main(int argc, char **argv)
{
    int status = 0;
    while (*++argv)
        status |= ((int (*)(void))dlsym(dlopen(*argv, RTLD_NOW | RTLD_LOCAL), "enter"))();
    return status;
}
"""
# As sequential builds of MPI libraries have it.
STUB = """\
int MPI_Init(void *count, void *words) { return 0; }
int MPI_Send(int *data, int count, int type, int to, int tag, int communicator) { return *data; }
void mpi_barrier_(int *communicator, int *error) { *error = 5; }
"""
STUB_USER = """\
int ENTRY(void)
{
    int seven = 7, error;
    mpi_barrier_(&seven, &error);
    return MPI_Init(0, 0) || MPI_Send(&seven, 1, 2, 3, 4, 5) != 7 || error != 5;
}
"""


def test_mpi_in_a_plugin_beside_a_plugin_with_a_stub(mpirun):
    compile_c("gcc", HOST, "-o", "host")
    compile_c(os.environ["PPW_MPICC"], RING_C, "-DENTRY=enter", "-shared", "-fPIC", "-o", "ring.so")
    compile_c("gcc", STUB + STUB_USER, "-DENTRY=enter", "-shared", "-fPIC", "-o", "stub.so")
    record(mpirun, 2, "./host", "./stub.so", "./ring.so", "./stub.so")
    assert_ring()


LAYER = """\
#include <mpi.h>
#include <stdio.h>
int MPI_Send(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm)
{
    int result = PMPI_Send(data, count, type, to, tag, comm);
    puts("layer");
    return result;
}
int MPI_Init(int *count, char ***words) { return PMPI_Init(count, words); }
"""


@pytest.mark.parametrize("place", ["executable", "library"])
def test_a_program_with_its_own_profiling_layer(mpirun, place):
    mpicc = os.environ["PPW_MPICC"]
    compile_c(mpicc, LAYER, "-fPIC", "-c" if place == "executable" else "-shared", "-o", "layer")
    compile_c(mpicc, RING_C, "-DENTRY=main", "./layer", "-o", "ring")
    assert record(mpirun, 2, "./ring").stdout.count("layer") == 2
    assert_ring()


def test_an_unknown_mpi_runs_and_gets_a_notice():
    compile_c("gcc", STUB, "-shared", "-fPIC", "-Wl,-soname,./libmpi.so.99", "-o", "libmpi.so.99")
    compile_c("gcc", STUB_USER, "-DENTRY=main", "./libmpi.so.99", "-o", "program")
    run("ppwrun", f"--output={RUN}", "./program")
    assert "unknown_mpi" in notices("profile", RUN)
    assert mpi_calls() == {}


def test_a_process_without_mpi_loads_none_of_it():
    maps = run("ppwrun", f"--output={RUN}", "cat", "/proc/self/maps").stdout
    assert str(PREFIX / "lib/ppw/libppw.so") in maps
    assert not re.search(r"/lib[^/]*mpi[^/]*$", maps, re.MULTILINE)


def test_functions_taken_from_a_handle_are_recorded(mpirun):
    library = "libmpich.so.12" if "mpich" in mpirun[0] else "libmpi.so.40"
    record(mpirun, 2, sys.executable, "-Sc",
           f"import ctypes; mpi = ctypes.CDLL('{library}'); mpi.MPI_Init(0, 0); mpi.MPI_Finalize()")
    assert mpi_calls() == {"Init": 2, "Finalize": 2}


ASKS = """\
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
extern int MPI_Init() __attribute__((weak));
int (*volatile in_data)() = MPI_Init;
int main(void)
{
    printf("%d %d %d ", !MPI_Init, !in_data, !dlsym(RTLD_DEFAULT, "MPI_Send"));
    printf("%d ", !dlerror());
    printf("%d %d\\n", !dlsym(RTLD_NEXT, "mpi_barrier_"), !dlsym(dlopen(0, RTLD_NOW), "MPI_Init"));
}
"""


def test_a_program_finds_mpi_only_if_it_has_one():
    compile_c("gcc", STUB, "-shared", "-fPIC", "-o", "stub.so")
    for libraries, answer in ([], "1 1 1 0 1 1\n"), (["./stub.so"], "0 0 0 1 0 0\n"):
        compile_c("gcc", ASKS, "-Wl,--no-as-needed", *libraries, "-o", "asks")
        assert run("./asks").stdout == run("ppwrun", f"--output={RUN}", "./asks").stdout == answer


@pytest.mark.parametrize("mpirun", ["mpich"], indirect=True)
def test_finding_the_real_functions_is_not_the_programs_work(mpirun):
    run("ppwmpicc", "-O1", "-Wl,-z,now", "-x", "c", "-", "-o", "ring", "-DENTRY=main",
        input=RING_C)
    run("ppwrun", "--sample-rate=20000", f"--output={RUN}", *mpirun, "-n", 2, "./ring")
    assert not [row["path"] for row in view("tree", RUN)["rows"]
                if re.match(r"main;_*dl", row["path"])]
