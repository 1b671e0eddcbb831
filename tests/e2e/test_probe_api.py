"""The probe API, through a small runtime's probe that lies outside the recorder as a shim does."""
import sqlite3
import struct
from pathlib import Path

import pytest

from support.product import PREFIX, ROOT, info, rows, run, view

PROBE = r"""
#include "record/probes/probe.h"
#include <pthread.h>
#include <unistd.h>
#define LABEL(name, class) \
    static const struct ppw_label label = PPW_LABEL(name, PPW_REGION_OPERATION, class); \
    struct ppw_operation op

void toy_send(unsigned peer, unsigned long bytes, unsigned group)
{
    LABEL("toy_send", PPW_CLASS_OUTBOUND);
    ppw_probe_begin(&op, &label, PPW_RETURN_SLOT);
    ppw_probe_transfer(&op, &(struct ppw_probe_transfer){ PPW_TRANSFER_SEND, peer, bytes, group });
    ppw_probe_end(&op);
}
void toy_poll(int finds)
{
    LABEL("toy_poll", PPW_CLASS_INBOUND);
    ppw_probe_attempt(&op, &label, PPW_RETURN_SLOT);
    toy_send(0, 1, 0);
    if (!finds) {
        ppw_probe_count(&op);
        return;
    }
    ppw_probe_commit(&op, true);
    ppw_probe_transfer(&op, &(struct ppw_probe_transfer){ PPW_TRANSFER_RECEIVE, 0, 1 });
    ppw_probe_end(&op);
}
static void *spin(void *unused) { for (;;); }
void toy_init(unsigned rank, unsigned size)
{
    LABEL("toy_init", PPW_CLASS_GLOBAL_SYNC);
    pthread_t helper;
    bool before = ppw_probe_create_helpers(true);
    ppw_probe_begin(&op, &label, PPW_RETURN_SLOT);
    pthread_create(&helper, NULL, spin, NULL);
    toy_send(0, 1, 0);
    usleep(50000);
    ppw_probe_rank(rank, size);
    ppw_probe_create_helpers(before);
    ppw_probe_end(&op);
}
unsigned long toy_lock(unsigned long holder)
{
    LABEL("toy_lock", PPW_CLASS_LOCK);
    ppw_probe_begin(&op, &label, PPW_RETURN_SLOT);
    if (holder) {
        usleep(5000);
        ppw_probe_returned(&op);
        ppw_probe_lock_wait(&op, holder);
    }
    ppw_probe_end(&op);
    return ppw_probe_holder(&op);
}
void toy_region(void (*body)(void))
{
    struct ppw_label label = PPW_LABEL("region", PPW_REGION_OPERATION, PPW_CLASS_COMPUTE);
    struct ppw_operation op;
    label.runs_program = true;
    label.code = (uintptr_t)body;
    ppw_probe_begin(&op, &label, PPW_RETURN_SLOT);
    body();
    ppw_probe_end(&op);
}
"""
HEAD = r"""#include "record/probes/probe.h"
#include "toy.h"
"""
DECLARATIONS = """
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>
void toy_send(unsigned, unsigned long, unsigned), toy_poll(int), toy_init(unsigned, unsigned);
unsigned long toy_lock(unsigned long);
void toy_region(void (*)(void));
"""
RECORDER = [PREFIX / "lib/ppw/libppw.so", f"-Wl,-rpath,{PREFIX}/lib/ppw"]


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy")
    (folder / "toy.h").write_text(DECLARATIONS)
    run("gcc", "-O2", "-shared", "-fPIC", f"-I{ROOT}", "-xc", "-", "-o", folder / "libtoy.so",
        input=PROBE)
    return folder


def record(toy, source, *options, compiler="gcc", status=0):
    """The first line of `source` is line 3."""
    Path("a.c").write_text(HEAD + source.lstrip("\n"))
    run(compiler, "-g", "-D_GNU_SOURCE", f"-I{ROOT}", f"-I{toy}", "a.c", toy / "libtoy.so",
        *RECORDER, "-o", "a")
    run("ppwrun", "--output=a.ppw", *options, "./a", status=status)
    run("ppwprof", "check", "a.ppw")


def transfers(*options):
    return {(row["from"], row["to"]): (row["operations"], row["bytes"])
            for row in view("transfers", "a.ppw", *options)["rows"]}


@pytest.mark.parametrize("compiler, option", [("gcc", "--comm-stats"), ("ppwcc", "--trace"),
                                              ("ppwcc", "--line-comm-stats")])
def test_nested_calls_count_once_and_helpers_not_at_all(toy, compiler, option):
    record(toy, """
static void body(void) { toy_send(0, 7, 0); }
int main(void)
{
    toy_init(0, 1);
    for (int i = 0; i < 1000; i++)
        toy_poll(i % 100 == 0);
    toy_region(body);
}""", option, compiler=compiler)
    profile = rows("a.ppw")
    assert [profile[name]["calls"] for name in
            ("toy_init", "toy_poll", "toy_send", "region in body (a.c:3)")] == [1, 1000, 1, 1]
    assert transfers() == transfers("--line=a.c:3") == {(0, 0): (1, 7)}
    assert (info("a.ppw")["nodes"], info("a.ppw")["threads"]) == (1, 2)
    if option == "--trace":
        assert rows("a.ppw", "--from=0")["toy_poll"]["calls"] == 10


def test_counters_outlast_their_threads_and_a_kill(toy):
    record(toy, """
static void *work(void *node)
{
    ppw_probe_thread_node((long)node, 3);
    for (unsigned i = 0; i < 3000; i++)
        toy_send(i % 1000, (long)node + 1, 0);
    return node == (void *)2 ? (raise(SIGKILL), NULL) : NULL;
}
int main(void)
{
    for (long node = 0; node < 3; node++) {
        pthread_t thread;
        pthread_create(&thread, NULL, work, (void *)node);
        pthread_join(thread, NULL);
    }
}""", status=None)
    assert transfers() == {(node, peer): (3, 3 * node + 3)
                           for node in range(3) for peer in range(1000)}


def test_a_lock_wait_names_a_holder_that_started_later(toy):
    record(toy, """
static void *hold(void *unused) { return (void *)toy_lock(0); }
int main(void)
{
    pthread_t thread;
    void *holder;
    pthread_create(&thread, NULL, hold, NULL);
    pthread_join(thread, &holder);
    for (int i = 0; i < 2; i++) toy_lock((unsigned long)holder);
}""")
    row, = view("locks", "a.ppw")["rows"]
    assert [row[key] for key in ("thread", "line", "holder_thread", "holder_line", "waits")] == [
        0, 10, 1, 3, 2]
    assert row["wait_ns"] >= 9_900_000 and row["wait_ns"] > row["max_ns"] >= row["mean_ns"]


def test_members_groups_merge_whatever_their_own_numbers(toy):
    record(toy, """
#include <sys/wait.h>
int main(void)
{
    static const unsigned nodes[] = { 9, 6, 3, 0, 1, 5 };
    int rank = fork() == 0;
    ppw_probe_rank(rank, 2);
    ppw_probe_group(rank ? 7 : 8, nodes, 6, rank ? "seven" : "eight");
    toy_send(0, 1, ppw_probe_group(rank ? 8 : 7, nodes, 6, rank ? "eight" : "seven"));
    ppw_probe_group(7, nodes + rank, 1, "alone");
    wait(NULL);
}""", "--trace", "--sample-rate=1")
    store = sqlite3.connect("file:a.ppw?immutable=1", uri=True)

    def numbers(blob):
        return struct.unpack(f"<{len(blob) // 4}I", blob)

    assert [(name, numbers(nodes)) for name, nodes in
            store.execute("SELECT name, nodes FROM node_groups WHERE id")] == [
        ("eight", (9, 6, 3, 0, 1, 5)), ("seven", (9, 6, 3, 0, 1, 5)), ("alone", (9,)),
        ("alone", (6,))]
    assert [numbers(ids) for ids, in store.execute("SELECT node_groups FROM site_maps")] == [
        (0, 1, 2, 3), (0, 2, 1, 4)]


def test_the_real_function_is_found_in_a_local_library(toy):
    for name in "one", "two":
        run("gcc", "-shared", "-fPIC", "-xc", "-", "-o", f"{name}.so",
            input=f"int which(void) {{ return '{name[0]}'; }} int {name};")
    record(toy, """
int main(void)
{
    static int wrapper;
    if (ppw_probe_real("which", NULL, &wrapper, NULL) || dlerror())
        return 1;
    void *one = dlopen("./one.so", RTLD_NOW), *two = dlopen("./two.so", RTLD_NOW);
    int (*first)(void) = ppw_probe_real("which", NULL, &wrapper, NULL);
    int (*near)(void) = ppw_probe_real("which", NULL, &wrapper, dlsym(two, "two"));
    dlclose(one);
    dlclose(two);
    return first() != 'o' || near() != 't' || dlsym(RTLD_DEFAULT, "which");
}""")
