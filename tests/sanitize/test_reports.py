"""Planted faults are reported, even from a process with no environment and no standard error."""
import subprocess
from pathlib import Path

import pytest

from support.product import BUILD, run
from support.sanitizers import SANITIZER

PROGRAM = """
#include <gio/gio.h>
static volatile int big = G_MAXINT, shared;
static char *volatile block;
static GMutex lock;
static GHashTable *table;
static GMainLoop *loop;
static void *locked(void *_) { g_mutex_lock(&lock); shared++; g_mutex_unlock(&lock); return 0; }
static void *bare(void *_) { shared++; return 0; }
static void *insert(void *_) { g_hash_table_add(table, &lock); return 0; }
static void *look_up(void *_) { return g_hash_table_lookup(table, &lock); }
static void both(GThreadFunc a, GThreadFunc b)
{
    GThread *other = g_thread_new("other", a, NULL);
    b(NULL);
    g_thread_join(other);
}
static void work(GTask *task, void *a, void *b, GCancellable *c)
{
    shared++;
    g_task_return_boolean(task, TRUE);
}
static void done(GObject *a, GAsyncResult *b, void *c) { shared++; g_main_loop_quit(loop); }
static void task(int meanwhile)
{
    g_autoptr(GTask) task = g_task_new(NULL, NULL, done, NULL);
    shared++;
    g_task_run_in_thread(task, work);
    if (meanwhile)
        shared++;
    g_main_loop_run(loop = g_main_loop_new(NULL, FALSE));
}
int main(void) { table = g_hash_table_new(NULL, NULL); STEPS; return 0; }
"""
PLANTED = {
    "address": {
        "both(locked, locked)": None,
        "block = g_malloc(3); block[3] = 0": "heap-buffer-overflow",
        "for (int i = 0; i < 9; i++) block = malloc(3)": "leaked",
        "big++": "signed-integer-overflow",
    },
    "thread": {
        "both(locked, locked); task(0)": None,
        "both(locked, bare)": "data race",
        "both(insert, look_up)": "data race",
        "task(1)": "data race",
    },
}[SANITIZER]


def build(source, suffix):
    Path("planted.c").write_text(source)
    program = Path(f"planted.{suffix}").absolute()
    run("make", "-C", BUILD, program)
    return program


@pytest.mark.parametrize("steps", PLANTED)
def test_a_program_of_ours(steps):
    program = build(PROGRAM.replace("STEPS", steps), "host")
    with subprocess.Popen([program], env={}, stderr=subprocess.DEVNULL) as process:
        assert process.wait() == 0
    report = BUILD / f"reports/report.{program.name}.{process.pid}"
    if PLANTED[steps]:
        summary = Path(f"{report}.summary")
        assert PLANTED[steps] in summary.read_text() and "planted.c" in report.read_text()
        report.unlink()
        summary.unlink()
    assert not report.exists()


if SANITIZER == "address":
    def test_code_inside_a_static_program():
        run(build("volatile int n = 40;\n" + "\n" * 10 + "int main(void) { n = 1 << n; }", "guest"))
        assert Path("guest").read_text().endswith(
            f"shift_out_of_bounds {Path.cwd()}/planted.c:12\n")
