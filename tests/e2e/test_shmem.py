"""OpenSHMEM: Open MPI's library, and a small one that lacks most functions."""
import re
from pathlib import Path

import pytest

from support import mpi
from support.mpi import RUN, Trace, matrix
from support.product import PREFIX, info, notices, rows, run, view
from support.shmem import RING_C

AWAIT, ALLOCATE, FREE = 8, 15, 16
GLOBAL_LOCK = 3  # libraries take mutexes of their own as they load

RING_MATRIX = {(0, 0): (1, 8), (0, 1): (2, 88), (1, 2): (3, 168), (2, 3): (4, 248),
               (3, 0): (6, 336), (1, 0): (1, 8), (2, 0): (1, 8)}
RING_CALLS = {
    "init": 4, "calloc": 4, "malloc": 4, "double_put": 10, "fence": 4, "long_p": 4,
    "long_wait_until": 4, "long_test": 4004, "set_lock": 4, "long_atomic_add": 4, "clear_lock": 6,
    "test_lock": 2, "barrier_all": 20, "broadcast64": 4, "long_sum_to_all": 4, "fcollect64": 4,
    "align": 12, "free": 12, "finalize": 4}


def library_calls():
    return {re.sub("^shmem_", "", row["name"]): row["calls"] for row in view("profile", RUN)["rows"]
            if row["calls"] and re.match("shm|start_pes|MPI_", row["name"])}


def test_a_traced_ring_has_exact_counts_sites_and_events(oshrun):
    Path("ring.c").write_text(RING_C)
    run("ppwshmemcc", "-O1", "ring.c", "-o", "ring")
    assert mpi.record(oshrun, 4, "./ring").stdout == "6 4 2 3\n"
    assert (matrix(), library_calls(), int(info(RUN)["nodes"])) == (RING_MATRIX, RING_CALLS, 4)
    assert rows("tree", RUN, key="path")["main;shmem_set_lock"]["sub_calls"] == 0
    assert {row["callsite"]: (row["name"], row["kind"], row["threads"], row["max_thread_bytes"],
                              row["allocations"]) for row in view("arrays", RUN)["rows"]} == {
        "ring.c:8": ("shmem_calloc", "symmetric", 4, 8, 1),
        "ring.c:9": ("shmem_malloc", "symmetric", 4, 800, 1),
        "ring.c:35": ("shmem_align", "symmetric", 4, 128, 3)}

    trace = Trace()
    assert {(event.node, tuple(trace.groups[event.group]), event.root - 1, event.sent)
            for event in trace.collectives if event.call == "shmem_broadcast64"} == {
        (0, (0, 2), 2, 0), (2, (0, 2), 2, 8), (1, (1, 3), 3, 0), (3, (1, 3), 3, 8)}
    flags = [event.tag for event in trace.transfers
             if event.kind == AWAIT or event.call == "shmem_long_p"]
    assert len(flags) == 12 and len(set(flags)) == 1
    locks = [(note.args[1], note.event) for note in trace.notes
             if note.event in (mpi.ACQUIRE, mpi.RELEASE) and note.args[0] == GLOBAL_LOCK]
    assert [event for _, event in locks] == [mpi.ACQUIRE, mpi.RELEASE] * 6
    assert len({lock for lock, _ in locks[:8]}) == len({lock for lock, _ in locks[8:]}) == 1
    assert len({note.args[0] for note in trace.notes if note.event == FREE}) == 1
    assert sum(note.event == ALLOCATE for note in trace.notes) == 20


def test_an_unmodified_binary_under_the_launcher(oshrun):
    Path("ring.c").write_text(RING_C)
    run("oshcc", "-O1", "ring.c", "-o", "ring")
    assert run(*oshrun, "-n", 4, "ppwrun", f"--output={RUN}", "./ring").stdout == "6 4 2 3\n"
    assert (matrix(), library_calls(), int(info(RUN)["nodes"])) == (RING_MATRIX, RING_CALLS, 4)


def accesses_in_header():
    """For each function of shmem.h that takes a PE: its name, a call, and the bytes it moves."""
    header = run("oshcc", "-E", "-P", "-x", "c", "-", input="#include <shmem.h>").stdout
    pattern = r"(\w[\w ]*?) +(shmem_\w+)\(([^()]*\*[^()]*), *int pe\);"
    for result, name, parameters in set(re.findall(pattern, header)):
        words = [word.strip() for word in parameters.split(",")]
        # Open MPI 4.1 overruns its own stack in a compare-and-swap of 32 bits.
        if re.search("_accessible|int(32)?_(atomic_compare_swap|cswap)", name):
            continue
        pointers = [word for word in words if "*" in word]
        gets = "get" in name
        arguments = [
            "context" if "shmem_ctx_t" in word
            else ("(void *)here" if (word != pointers[0]) != gets else "(void *)there")
            if "*" in word else "3" for word in words]
        bits = re.search(r"(?:put|get)(\d+|mem)", name)
        size = (str(int(bits[1].replace("mem", "8")) // 8) if bits
                else f"sizeof({pointers[0].split('*')[0]})")
        call = f"{name}({', '.join(arguments)}, 1)"
        yield (name, call if result.endswith("void") else f"sum += {call}",
               size + (" * 3" if re.search("put|get", name) else ""))


def test_every_access_that_the_header_declares_keeps_its_result_and_counts_its_bytes(oshrun):
    accesses = sorted(accesses_in_header())
    assert len(accesses) > 600
    Path("all.c").write_text(
        "#include <shmem.h>\n#include <stdio.h>\nstatic long double there[16], here[16], sum;\n"
        "int main(void) { shmem_ctx_t context; shmem_init(); shmem_ctx_create(0, &context);"
        "if (shmem_my_pe() == 0) {\n" + "".join(
            f'{call}; shmem_ctx_quiet(context); shmem_quiet();'
            f'printf("{name} %zu %Lg\\n", (size_t){size}, sum); sum = 0;\n'
            for name, call, size in accesses) + "} shmem_finalize(); }")
    run("oshcc", "-w", "all.c", "-o", "all")
    native = run(*oshrun, "-n", 2, "./all").stdout
    assert mpi.record(oshrun, 2, "./all").stdout == native
    assert {event.call: (event.peer, event.bytes) for event in Trace().transfers} == {
        line.split()[0]: (1, int(line.split()[1])) for line in native.splitlines()}


def test_every_communicating_function_of_the_library_has_an_entry_point(oshrun):
    def exported(library):
        return set(re.findall(r" [TW] (sh\w+)$", run("nm", "-D", library).stdout, re.MULTILINE))

    library = exported(run("oshcc", "-print-file-name=liboshmem.so").stdout.strip())
    local = r"shmemx|.*_$|.*_f$|.*(cache|flush|info|accessible|_pes?$|_ptr|query|_ds_|_lock_)"
    assert {name for name in library - exported(PREFIX / "lib/ppw/libppw.so")
            if not re.match(local, name)} == set()


SMALL_LIBRARY_C = r"""
#include <errno.h>
#include <string.h>
void start_pes(int unused) {}
int _my_pe(void) { return 0; }
int _num_pes(void) { return 1; }
void shmem_putmem(void *to, void *from, size_t size, int pe) { memcpy(to, from, size); errno = 7; }
void shmem_double_p(double *to, double value, int pe) { shmem_putmem(to, &value, 8, pe); }
void shmem_ctx_putmem(void *context, void *to, void *from, size_t size, int pe) {}
#ifdef TEAMS
int shmem_team_create_ctx(void *team, long options, void *context) { return 0; }
#endif
"""
USER_C = r"""
#include <errno.h>
#include <stdio.h>
void start_pes(int), shmem_double_p(double *, double, int);
void shmem_ctx_putmem(void *, void *, void *, size_t, int);
int shmem_team_create_ctx(void *, long, void *) __attribute__((weak));
int main(void)
{
    static double cell;
    start_pes(0);
    if (WANTS_TEAM && shmem_team_create_ctx)
        shmem_team_create_ctx(0, 0, 0), puts("team");
    shmem_ctx_putmem(0, &cell, &cell, 1, 0);
    shmem_double_p(&cell, 2.5, 0);
    return printf("%g %d\n", cell, errno) < 0;
}
"""
HOST_C = r"""
#include <dlfcn.h>
int main(void) { return ((int (*)(void))dlsym(dlopen("./plugin.so", RTLD_NOW), "enter"))(); }
"""


def compile_c(text, *options):
    run("cc", "-fPIC", "-x", "c", "-", "-x", "none", *options, input=text)


def test_a_library_without_pshmem_that_a_plugin_loads():
    compile_c(SMALL_LIBRARY_C, "-shared", "-o", "libsmall.so")
    compile_c(USER_C, "-shared", "-Dmain=enter", "-DWANTS_TEAM=0", "./libsmall.so", "-oplugin.so")
    compile_c(HOST_C, "-o", "host")
    assert run("ppwrun", f"--output={RUN}", "./host").stdout == "2.5 7\n"
    assert library_calls() == {"start_pes": 1, "double_p": 1, "ctx_putmem": 1}
    assert matrix() == {(0, 0): (2, 9)}


@pytest.mark.parametrize("has_teams", [False, True])
def test_a_weak_reference_finds_only_what_the_library_has(has_teams):
    compile_c(SMALL_LIBRARY_C, "-shared", "-DTEAMS" if has_teams else "-g", "-o", "libsmall.so")
    compile_c(USER_C, "-DWANTS_TEAM=1", "./libsmall.so", "-o", "user")
    assert run("ppwrun", f"--output={RUN}", "./user").stdout == "team\n" * has_teams + "2.5 7\n"
    assert matrix() == {(0, 0): (1, 8) if has_teams else (2, 9)}
    assert ("newer_shmem" in notices("transfers", RUN)) == has_teams
