"""What only AArch64 has: its registers, signed return addresses, and code with no unwinding data.
`./dev aarch64` runs these on x86-64."""
from pathlib import Path

import pytest

from support.building import COMPILERS, ppwcc, record, write
from support.product import IS_EMULATED, IS_X86, rows, run, view
from support.unruly import PRELUDE, RESTLESS, SIGNED, build, check, recordings

pytestmark = pytest.mark.skipif(IS_X86, reason="needs AArch64")
each_compiler = pytest.mark.parametrize("compiler", COMPILERS)
SVE = "-march=armv8.2-a+sve"


def need_sve():
    if not IS_EMULATED and "sve" not in Path("/proc/cpuinfo").read_text().split():
        pytest.skip("the processor has no SVE")


def sampled_paths():
    return {row["path"]: row["samples"] for row in view("tree", "run.ppw")["rows"]
            if row["samples"]}


@each_compiler
def test_vectors_and_large_results_come_through(compiler):
    check(compiler, r"""
        typedef double vector __attribute__((vector_size(16)));
        typedef struct { vector parts[4]; } four;
        typedef struct { long words[9]; } large;
        FN four mix(four a, four b) { TIMES(4) a.parts[turn] += b.parts[3 - turn] / 3; return a; }
        FN large fill(long a, long b, long c, long d, long e, long f, long g, long h, long i) {
            return (large){ { b, c, d, e, f, g, h, i, a * 3 + i } };
        }
        /* Its callers keep whole vectors in registers that an ordinary function may change. */
        FN __attribute__((aarch64_vector_pcs)) vector keeping(vector x) { WORK(); return x / 7; }
        int main(void) {
            four x = { { { 1, 2 }, { 3, 4 }, { 5, 6 }, { 7, 8 } } }, step = x;
            large y = { { 1, 2, 3, 4, 5, 6, 7, 8, 9 } };
            vector a = { 1, 2 }, b = { 3, 5 }, c = { 7, 11 };
            TIMES(12000) {
                long *w = y.words;
                x = mix(x, step);
                y = fill(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8] % 1000003);
                a += keeping(b), b += keeping(c) / a, c += keeping(a) / b;
            }
            TIMES(4) printf("%a %a %ld\n", x.parts[turn][0], x.parts[turn][1], y.words[2 * turn]);
            printf("%a %a %a\n", a[1], b[1], c[1]);
        }""", {"main": 1, "main;mix": 12000, "main;fill": 12000, "main;keeping": 36000},
          options=RESTLESS, modes=[["--trace"]])


@each_compiler
def test_scalable_vectors_and_predicates_come_through(compiler):
    need_sve()
    check(compiler, r"""
        #include <arm_sve.h>
        FN svint64_t mix(svbool_t some, svint64_t a, svint64_t b) { return svadd_m(some, a, b); }
        int main(void) {
            svint64_t x = svindex_s64(1, 3), step = svindex_s64(5, 7);
            TIMES(12000) x = mix(svwhilelt_b64(0L, turn % 40), x, step);
            printf("%ld\n", svaddv(svptrue_b64(), x));
        }""", {"main": 1, "main;mix": 12000}, SVE, options=RESTLESS, modes=[["--trace"]])


def test_samples_find_the_callers_of_a_function_with_vectors_on_its_stack():
    need_sve()
    write({"a.c": PRELUDE + r"""
        #include <arm_sve.h>
        FN void spill(void) { volatile svint64_t x = svdup_s64(1); TIMES(100000) x = x; }
        FN void middle(void) { spill(); WORK(); }
        int main(void) { while (NOW_US(CLOCK_THREAD_CPUTIME_ID) < 200000) middle(); }"""})
    run("gcc", "-O2", SVE, "a.c")
    record()
    assert {path for path in sampled_paths() if path.endswith("spill")} == {"main;middle;spill"}


@each_compiler
def test_a_library_keeps_its_branch_protection(compiler):
    """Without the C library's start files, which have none on Debian 12."""
    build(compiler, """volatile int seven = 7;
                       FN int inner(void) { return seven; }
                       int outer(void) { return inner() + 1; }""",
          SIGNED, "-shared", "-fPIC", "-nostartfiles", "-Wl,-soname,libsafe.so", name="libsafe.so")
    assert "feature: BTI" in run("readelf", "--notes", "hooked/libsafe.so").stdout
    check(compiler, "int outer(void); int main(void) { return outer(); }",
          {"main": 1, "main;outer": 1, "main;outer;inner": 1}, SIGNED, "plain/libsafe.so",
          "-Wl,-rpath,$ORIGIN", status=8, modes=[[]])


def test_signed_return_addresses_give_call_sites():
    write({"a.cc": "#include <vector>\n"
                   "int main() { (new std::vector<long>)->resize(12345); }\n"})
    ppwcc("gcc", "-O0", SIGNED, "a.cc", wrapper="ppwc++")
    record("./a.out", "--heap")
    site = rows("allocations", "run.ppw")["main"]
    assert (site["line"], site["allocations"], site["bytes"]) == (2, 2, 24 + 12345 * 8)


def test_samples_in_a_signal_handler_unwind_to_what_it_interrupted():
    build("gcc", r"""
        #define UNTIMED FN __attribute__((no_instrument_function))
        UNTIMED void handler(int number) { BURN_MS(100); }
        FN void outer(void) { raise(SIGUSR1); WORK(); }
        int main(void) { signal(SIGUSR1, handler); outer(); }""", SIGNED)
    for _ in recordings(modes=[[]]):
        assert [path for path in sampled_paths() if path.endswith("handler")] == [
            "main;outer;handler"]


def test_samples_in_a_plt_stub_find_its_callers():
    """A stub like the linker's, which leads to itself for a while."""
    write({"a.c": PRELUDE + r"""
        void stub(void), (*volatile slot)(void) = stub;
        __asm__(".text; .p2align 4; .type stub, %function; stub: adrp x16, slot\n"
                "ldr x17, [x16, :lo12:slot]; add x16, x16, :lo12:slot; br x17; .size stub, 16");
        FN void far(int number) { slot = (void (*)(void))far; }
        FN void near(void) { stub(); WORK(); }
        int main(void) {
            signal(SIGPROF, far);
            setitimer(ITIMER_PROF, &(struct itimerval){ .it_value = { 0, 100000 } }, NULL);
            near();
            return 0;
        }"""})
    run("gcc", "-O2", "a.c")
    record()
    assert {path for path in sampled_paths() if "stub" in path} == {"main;near;stub"}


def test_a_sample_interrupts_no_call_that_has_not_begun():
    """Both signals come from one tick, and at times just as the call is about to be made."""
    check("gcc", r"""
        __attribute__((no_instrument_function)) void handler(int number) {}
        int main(void) {
            sigaction(SIGPROF, &(struct sigaction){ .sa_handler = handler }, NULL);
            setitimer(ITIMER_PROF, &(struct itimerval){ { 0, 1000 }, { 0, 1000 } }, NULL);
            while (NOW_US(CLOCK_THREAD_CPUTIME_ID) < 400000)
                TIMES(1000) MUST(fcntl(1, F_GETFL) >= 0);
        }""", {"main": 1}, modes=[[]])


@pytest.mark.skipif(not IS_EMULATED, reason="only an emulator can choose the size of a page")
def test_pages_of_64_kb():
    """Linked statically, since with such pages qemu-user maps shared libraries over each other."""
    check("gcc", r"""
        FN void down(int n) { if (n) down(n - 1); WORK(); }
        FN void *worker(void *unused) { down(3000); BURN_MS(10); return NULL; }
        int main(void) {
            pthread_t thread;
            MUST(getpagesize() == 65536);
            TIMES(3) { pthread_create(&thread, NULL, worker, NULL); pthread_join(thread, NULL); }
        }""", {"main": 1, "worker": 3, "worker;down": 3, "worker;down;down": 9000}, "-static",
          modes=[["--trace", "--trace-buffer=8K"]], launcher=["env", "QEMU_PAGESIZE=65536"])
