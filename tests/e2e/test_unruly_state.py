"""Programs whose registers, errno, allocator or code the recorder must leave alone."""
from pathlib import Path

import pytest

from support.product import IS_X86, run
from support.unruly import RESTLESS, build, check, each_route, recordings, told, x86_only


@each_route
def test_errno_and_floating_point_come_through_bit_for_bit(route):
    check(route, r"""
        #include <complex.h>
        #include <fenv.h>
        #include <stdarg.h>
        FN double eight(double a, double b, double c, double d, double e, double f, double g,
                        double h) { WORK(); return a / 3 + b * c - d / 7 + e * f - g / h; }
        FN long double extended(long double x) { WORK(); return x / 3 + 1; }
        FN long double complex pair(long double x) {
            WORK();
            return __builtin_complex(x / 7, x / 9);
        }
        FN __int128 wide(long a, long b, long c, long d, long e, long f) {
            WORK();
            return (__int128)(a + b * c) << 64 | (d ^ e) + f;
        }
        FN double varying(int count, ...) {
            va_list list;
            double sum = 0;
            va_start(list, count);
            while (count--) sum += va_arg(list, double);
            return sum;
        }
        FN void exact(void) { WORK(); }
        int main(void) {
            double x = 0.1;
            long double y = 0.1L;
            unsigned long z = 1;
            fesetround(FE_UPWARD);
            TIMES(30000) {
                errno = 1 + turn % 100;
                x = eight(x, 0.3, x, 1.1, 0.2, x, 0.9, 7) + varying(2, x / 9, 0.7);
                long double complex both = pair(extended(y));
                y = __real__ both + __imag__ both + x;
                __int128 halves = wide(z, 3, turn, z >> 3, 5, 6);
                z = halves + (halves >> 64);
                MUST(errno == 1 + turn % 100);
            }
            printf("%a %La %lu %d\n", x, y, z, fegetround() == FE_UPWARD);
            feclearexcept(FE_ALL_EXCEPT);
            feenableexcept(FE_ALL_EXCEPT);
            TIMES(30000) exact();
            MUST(!fetestexcept(FE_ALL_EXCEPT));
        }""", {"main": 1, **{f"main;{name}": 30000 for name in (
            "eight", "extended", "pair", "wide", "varying", "exact")}},
          "-frounding-math", "-lm", options=RESTLESS)


@x86_only
@each_route
@pytest.mark.parametrize("feature, width", [("avx", 32), ("avx512f", 64)])
def test_vector_arguments_and_results_keep_their_upper_parts(route, feature, width):
    if feature not in Path("/proc/cpuinfo").read_text().split():
        pytest.skip(f"the processor has no {feature}")
    check(route, r"""
        typedef double vector __attribute__((vector_size(WIDTH)));
        FN vector mix(vector a, vector b, vector c, vector d, vector e, vector f, vector g,
                      vector h) { WORK(); return a / 3 + b - c / 2 + d - e + f / 5 - g + h; }
        int main(void) {
            vector x, step;
            for (int i = 0; i < WIDTH / 8; i++) x[i] = step[i] = 1.0 / (i + 3);
            TIMES(30000) x = mix(x, step, x, step * 2, step * 3, x, step * 5, step * (double)turn);
            for (int i = 0; i < WIDTH / 8; i++) printf("%a\n", x[i]);
        }""", {"main": 1, "main;mix": 30000}, f"-m{feature}", f"-DWIDTH={width}", options=RESTLESS)


@pytest.mark.parametrize("route", ["gcc", "gcc-portable"])
def test_nested_functions_keep_their_static_chain(route):
    build(route, r"""
        FN long outer(long step) {
            long sum = 0;
            FN void nested(long n) { sum += n * step; }
            TIMES(30000) nested(turn);
            return sum;
        }
        int main(void) { printf("%ld\n", outer(3)); }""")
    for recording in recordings(options=RESTLESS):
        recording.expect({"main": 1, "main;outer": 1, "main;outer;nested": 30000})


@each_route
def test_frames_of_changing_size_and_alignment(route):
    check(route, r"""
        FN void leaf(volatile char *memory) { *memory = 1; }
        FN void sized(int n) { leaf(__builtin_alloca(n)); WORK(); }
        FN void aligned(void) { _Alignas(256) char memory[256]; leaf(memory); WORK(); }
        int main(void) { TIMES(1000) { sized(1 + turn * 16); aligned(); } }
        """, {"main": 1, "main;sized": 1000, "main;sized;leaf": 1000, "main;aligned": 1000,
              "main;aligned;leaf": 1000})


@each_route
def test_an_instrumented_allocator_is_never_entered_by_a_hook(route):
    build(route, r"""
        static _Alignas(16) char arena[64 << 20];
        static size_t used;
        static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
        FN void *carve(size_t size) { void *at = arena + used; used += size + 16 & ~15; return at; }
        FN void *malloc(size_t size) {
            MUST(pthread_mutex_lock(&lock) == 0);
            void *memory = carve(size);
            pthread_mutex_unlock(&lock);
            return memory;
        }
        FN void free(void *memory) { WORK(); }
        FN void *calloc(size_t count, size_t size) { return malloc(count * size); }
        FN void *realloc(void *old, size_t size) {
            void *memory = malloc(size);
            return old ? memmove(memory, old, size) : memory;
        }
        FN void *user(void *unused) { TIMES(2000) free(strdup("text")); return NULL; }
        int main(void) {
            pthread_t threads[2];
            TIMES(2) pthread_create(&threads[turn], NULL, user, NULL);
            TIMES(2) pthread_join(threads[turn], NULL);
            puts("done");
        }""", "-fno-builtin")
    for recording in recordings(options=RESTLESS):
        # GCC's portable hooks leave out what a system header declares as built in.
        is_gcc_portable = route == "gcc-portable" or (route == "gcc" and not IS_X86)
        path = "user;carve" if is_gcc_portable else "user;malloc;carve"
        assert recording.tree[path] == 4000
        assert not recording.notices


@each_route
def test_a_program_built_with_address_sanitizer(route):
    Path("probe.c").write_text("int main(void) { return 0; }")
    if run(route.partition("-")[0], "-fsanitize=address", "probe.c", status=None).returncode:
        pytest.skip("the compiler has no AddressSanitizer runtime")
    check(route, r"""
        jmp_buf back;
        FN void leaf(char *memory) { memory[0] = 1; }
        FN void jump(void) { char local[64]; leaf(local); longjmp(back, 1); }
        FN void *worker(void *unused) {
            TIMES(20000) { char *memory = malloc(100); leaf(memory); free(memory); }
            return NULL;
        }
        int main(void) {
            pthread_t thread;
            pthread_create(&thread, NULL, worker, NULL);
            pthread_join(thread, NULL);
            if (!setjmp(back)) jump();
            BURN_MS(10);
            puts("clean");
        }""", {"main": 1, "main;jump": 1, "main;jump;leaf": 1, "worker": 1, "worker;leaf": 20000},
          "-fsanitize=address")


@x86_only
@each_route
def test_code_that_cannot_be_made_writable(route):
    build(route, r"""
        #include <sys/prctl.h>
        enum { SET_MDWE = 65, REFUSE_EXEC_GAIN = 1 };
        FN void tiny(void) { WORK(); }
        FN void after(void) { WORK(); }
        int main(int count, char **words) {
            TELL("refusal", prctl(SET_MDWE, REFUSE_EXEC_GAIN, 0, 0, 0));
            if (count > 1) execl(words[0], words[0], NULL);
            TIMES(100000) tiny();
            after();
            printf("%ld\n", sink);
        }""")
    assert run("hooked/program", "again").stdout == "100001\n"
    if told("refusal"):
        pytest.skip("the kernel has no PR_SET_MDWE")
    for recording in recordings():
        stays = recording.throttled and "portable" not in route
        recording.expect({"main": 1, "main;tiny": 100000, "main;after": 1},
                         ["hooks_stay"] if stays else [])
    for recording in recordings("again", modes=[[]]):
        assert recording.calls["after"] == (route != "clang")
        assert ("hooks_off" in recording.notices) == (route == "clang")
