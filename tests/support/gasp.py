"""Builds and records stand-ins for UPC programs: C that raises GASP's events."""
import shutil
from pathlib import Path

from support.mpi import RUN
from support.product import ROOT, run

STAND_INS = ROOT / "tests/support/upc"
# Runs upc_main() on THREADS threads, in as many processes as its argument says.
RUNTIME = r"""
#include <errno.h>
#include <gasp.h>
#include <gasp_upc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#include <upc.h>
#define RAISE(type, ...) raise_event(type, __FILE__, __LINE__, __VA_ARGS__, 0)
#define raise_event(type, file, line, tag, ...) \
    gasp_event_notify(context, tag, type, file, line, 0, __VA_ARGS__)
#define CALL(...) (RAISE(GASP_START, __VA_ARGS__), RAISE(GASP_END, __VA_ARGS__))
#define ON(thread) (&(void *){ (void *)((size_t)((thread) % THREADS) << 48 | 4096) })
#define N (size_t)
__thread int MYTHREAD;
int THREADS = 4;
static __thread gasp_context_t context;
static void upc_main(void);
static void *start(void *number)
{
    MYTHREAD = (long)number;
    context = gasp_init(GASP_MODEL_UPC, NULL, NULL);
    upc_main();
    CALL(GASP_UPC_COLLECTIVE_EXIT, 0);
    return NULL;
}
int main(int argc, char **argv)
{
    int processes = argc > 1 ? atoi(argv[1]) : 1, each = THREADS / processes;
    for (int p = 0; p < processes; p++) {
        pthread_t threads[4];
        if (processes > 1 && fork())
            continue;
        for (long t = 0; t < each; t++) /* in another order than their numbers */
            each == 1 ? (void)start((void *)(long)(THREADS - 1 - p))
                      : (void)pthread_create(&threads[t], 0, start, (char *)3 - p * each - t);
        for (int t = 0; t < each && each > 1; t++)
            pthread_join(threads[t], NULL);
        return 0;
    }
    while (wait(NULL) > 0)
        continue;
}
"""


def build(style, body, *options, status=0):
    Path("include").mkdir()
    Path("src").mkdir()
    for header in ("gasp.h", "upc.h", f"{style}/gasp_upc.h"):
        shutil.copy(STAND_INS / header, "include")
    compiler = Path("gupc" if style == "gnu" else "upcc").absolute()
    compiler.symlink_to(STAND_INS / "compiler.py")
    Path("src/app.upc").write_text(
        f"#ifndef INSTRUMENTED\n#error\n#endif{RUNTIME}static void upc_main(void) {{{body}}}\n")
    Path("scratch").mkdir()
    env = {"PPW_UPCC": str(compiler), "TMPDIR": str(Path("scratch").absolute())}
    run("ppwupcc", *options, "-c", "src/app.upc", env=env)
    if status:
        Path("include/gasp_upc.h").unlink()
    done = run("ppwupcc", *options, "app.o", "-o", "app", env=env, status=status)
    assert not list(Path("scratch").iterdir())
    return done


def record(*arguments):
    done = run("ppwrun", "--trace", f"--output={RUN}", "./app", *arguments)
    run("ppwprof", "check", RUN)
    return done.stdout
