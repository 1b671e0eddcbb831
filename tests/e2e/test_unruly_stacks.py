"""Programs that leave frames without returning, switch stacks, or go very deep."""
import pytest

from support.unruly import (
    EVERY_EVENT, MS, ROUTES, build, check, each_route, makes_tail_calls, recordings)


@each_route
def test_longjmp_closes_the_frames_that_it_skips(route):
    build(route, r"""
        jmp_buf back;
        FN void jump(void) { WORK(); longjmp(back, 1); }
        FN void middle(void) { jump(); WORK(); }
        FN void after(void) { WORK(); }
        FN void wide(long a, long b, long c, long d, long e, long f, long g, long h) { sink = h; }
        FN void catcher(void) { if (!setjmp(back)) middle(); }
        int main(void) {
            TIMES(100) { if (!setjmp(back)) middle(); after(); }
            TIMES(100) { if (!setjmp(back)) middle(); wide(1, 2, 3, 4, 5, 6, 7, 8); }
            TIMES(100) if (!setjmp(back)) middle();
            TIMES(100) catcher();
            if (!setjmp(back)) middle();
            usleep(150000);
            return 3;
        }""")
    for recording in recordings(status=3):
        recording.expect({
            "main": 1, "main;middle": 301, "main;middle;jump": 301, "main;after": 100,
            "main;wide": 100, "main;catcher": 100, "main;catcher;middle": 100,
            "main;catcher;middle;jump": 100})
        assert recording.total_ns("middle") < 100 * MS < recording.total_ns("main")


@pytest.mark.parametrize("route", [*ROUTES, "clang-portable"])
def test_exceptions_give_one_tree_under_every_compiler(route):
    check(route, r"""
        extern "C" {
        FN void release(void) { WORK(); }
        FN void thrower(int n) { WORK(); if (n >= 0) throw n; }
        FN void guarded(int n) {
            struct guard { __attribute__((always_inline, no_instrument_function))
                           ~guard() { release(); } } held;
            thrower(n);
        }
        FN void note(void) { WORK(); }
        FN void rethrower(int n) { try { guarded(n); } catch (...) { note(); throw; } }
        FN void after(void) { WORK(); }
        }
        int main() {
            long sum = 0;
            TIMES(200) { try { rethrower(turn); } catch (int n) { sum += n; } after(); }
            TIMES(200) try { thrower(turn); } catch (int n) { sum += n; }
            printf("%ld\n", sum);
        }""", {
        "main": 1, "main;rethrower": 200, "main;rethrower;guarded": 200, "main;thrower": 200,
        "main;rethrower;guarded;thrower": 200, "main;rethrower;guarded;release": 200,
        "main;rethrower;note": 200, "main;after": 200}, suffix=".cc")


FIBERS = r"""
    #include <ucontext.h>
    #define MAKE(context, stack, function, link) \
        (getcontext(context), (context)->uc_stack = (stack_t){ stack, 0, sizeof stack }, \
         (context)->uc_link = link, makecontext(context, function, 0))
    FN void leaf(void) { WORK(); }
"""


@each_route
@pytest.mark.parametrize("storage", ["static", "auto"])
def test_a_suspended_fiber_is_charged_nothing(route, storage):
    build(route, FIBERS + r"""
        ucontext_t home, fibers[2];
        FN void yield(int self) { swapcontext(&fibers[self], &home); leaf(); }
        FN void first(void) { TIMES(10) yield(0); }
        FN void second(void) { TIMES(10) yield(1); }
        FN void resume(int which) { swapcontext(&home, &fibers[which]); WORK(); }
        FN void rest(void) { usleep(10000); WORK(); }
        int main(void) {
            STORAGE char one[65536], other[65536];
            MAKE(&fibers[0], one, first, &home);
            MAKE(&fibers[1], other, second, &home);
            TIMES(11) { resume(0); resume(1); rest(); }
        }""", f"-DSTORAGE={storage}")
    for recording in recordings():
        tree = {"main": 1, "main;resume": 22, "main;rest": 11}
        for fiber in "main;resume;first", "main;resume;second":
            tree |= {fiber: 1, f"{fiber};yield": 10, f"{fiber};yield;leaf": 10}
        recording.expect(tree)
        assert recording.total_ns("yield") < recording.total_ns("rest") / 2


@each_route
def test_fibers_pass_control_among_themselves_and_leave_by_setcontext(route):
    check(route, FIBERS + r"""
        ucontext_t home, a, b;
        char one[65536], other[65536];
        FN void ping(void) { TIMES(50) { leaf(); swapcontext(&a, &b); } setcontext(&home); }
        FN void pong(void) { for (;;) { leaf(); swapcontext(&b, &a); } }
        FN void after(void) { WORK(); }
        int main(void) {
            MAKE(&a, one, ping, NULL);
            MAKE(&b, other, pong, NULL);
            swapcontext(&home, &a);
            after();
        }""", {"main": 1, "main;ping": 1, "main;pong": 1, "main;ping;leaf": 50,
               "main;pong;leaf": 50, "main;after": 1})


@each_route
def test_a_fiber_moves_between_threads(route):
    check(route, FIBERS + r"""
        ucontext_t home, fiber;
        char stack[65536];
        FN void inner(void) { TIMES(20) { leaf(); swapcontext(&fiber, &home); } }
        FN void body(void) { inner(); leaf(); }
        FN void *carrier(void *unused) { swapcontext(&home, &fiber); leaf(); return NULL; }
        int main(void) {
            pthread_t thread;
            MAKE(&fiber, stack, body, &home);
            TIMES(21) { pthread_create(&thread, NULL, carrier, NULL); pthread_join(thread, NULL); }
        }""", {"main": 1, "carrier": 21, "carrier;leaf": 21, "carrier;body": 1,
               "carrier;body;inner": 1, "carrier;body;inner;leaf": 20, "carrier;body;leaf": 1})


@each_route
def test_a_hand_written_stack_switch_keeps_the_counts(route):
    build(route, r"""
        void hop(void **from, void *to);
        #ifdef __aarch64__
        #define FIRST_WORD 8178
        #define RETURN_WORD 8189
        __asm__(".text; hop: sub sp, sp, 96\n"
                ".irp r, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30\n"
                "str x\\r, [sp, 8 * (\\r - 19)]; .endr; mov x2, sp; str x2, [x0]; mov sp, x1\n"
                ".irp r, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30\n"
                "ldr x\\r, [sp, 8 * (\\r - 19)]; .endr; add sp, sp, 96; ret");
        #else
        #define FIRST_WORD 8184
        #define RETURN_WORD 8190
        __asm__(".text; hop: .irp r, rbp, rbx, r12, r13, r14, r15; push %\\r; .endr\n"
                "mov %rsp, (%rdi); mov %rsi, %rsp\n"
                ".irp r, r15, r14, r13, r12, rbx, rbp; pop %\\r; .endr; ret");
        #endif
        void *home, *away;
        _Alignas(16) void *stack[8192];
        FN void leaf(void) { WORK(); }
        FN void yield(void) { hop(&away, home); WORK(); }
        FN void body(void) { for (;;) { leaf(); yield(); } }
        FN void resume(void) { hop(&home, away); WORK(); }
        FN void after(void) { WORK(); }
        int main(void) {
            stack[RETURN_WORD] = body;
            away = &stack[FIRST_WORD];
            TIMES(500) { resume(); after(); }
            printf("%ld\n", sink);
        }""")
    for recording in recordings():
        assert recording.calls == {"main": 1, "body": 1, "leaf": 500, "yield": 500,
                                   "resume": 500, "after": 500}
        assert recording.tree["main;after"] == recording.tree["main;resume"] == 500
        assert recording.notices == {"stack_switch"}


@each_route
def test_recursion_a_million_deep(route):
    build(route, r"""
        FN void bottom(void) { BURN_MS(10); }
        FN void down(long n) { if (n) down(n - 1); else bottom(); WORK(); }
        FN void after(void) { WORK(); }
        FN void *deep(void *unused) { down(999999); after(); return NULL; }
        int main(void) {
            pthread_t thread;
            pthread_attr_t large;
            pthread_attr_init(&large);
            pthread_attr_setstacksize(&large, 256 << 20);
            MUST(pthread_create(&thread, &large, deep, NULL) == 0);
            pthread_join(thread, NULL);
        }""")
    for recording in recordings(modes=[[], EVERY_EVENT]):
        recording.expect({"main": 1, "deep": 1, "deep;down": 1, "deep;down;down": 999999,
                          "deep;down;bottom": 1, "deep;after": 1})


@each_route
def test_the_main_stack_may_grow_past_its_first_limit(route):
    check(route, r"""
        jmp_buf back;
        FN void jump(void) { longjmp(back, 1); }
        FN void after(void) { WORK(); }
        FN void down(long n) {
            volatile char room[16384];
            room[n] = 0;
            if (n) down(n - 1); else { if (!setjmp(back)) jump(); after(); }
            WORK();
        }
        int main(void) {
            struct rlimit limit;
            getrlimit(RLIMIT_STACK, &limit);
            limit.rlim_cur = 32 << 20;
            MUST(setrlimit(RLIMIT_STACK, &limit) == 0);
            down(1000);
        }""", {"main": 1, "main;down": 1, "main;down;down": 1000, "main;down;jump": 1,
               "main;down;after": 1}, launcher=["prlimit", "--stack=2000000:"])


@makes_tail_calls
@pytest.mark.parametrize("route", ["gcc", "clang"])
def test_a_loop_of_tail_calls_takes_no_room(route):
    build(route, r"""
        long odd(long);
        FN long even(long n) { WORK(); return n ? odd(n - 1) : 1; }
        long (*volatile next)(long) = even;
        FN long odd(long n) { WORK(); return n ? next(n - 1) : 0; }
        FN void after(void) { WORK(); }
        int main(void) {
            struct rusage before, since;
            getrusage(RUSAGE_SELF, &before);
            printf("%ld\n", even(1000000));
            after();
            getrusage(RUSAGE_SELF, &since);
            MUST(since.ru_maxrss - before.ru_maxrss < 8000);
        }""")
    for recording in recordings():
        recording.expect_calls({"even": 500001, "odd": 500000})
        assert recording.tree["main;after"] == 1
        assert max(path.count(";") for path in recording.tree) <= 3


@each_route
def test_exit_from_depth_runs_and_records_the_handlers(route):
    check(route, r"""
        FN void farewell(void) { puts("farewell"); }
        FN void inner(void) { exit(7); }
        FN void outer(void) { inner(); WORK(); }
        int main(void) { atexit(farewell); outer(); WORK(); }
        """, {"main": 1, "main;outer": 1, "main;outer;inner": 1, "main;outer;inner;farewell": 1},
          status=7)


@each_route
def test_constructors_and_destructors_of_program_and_library(route):
    build(route, r"""
        FN __attribute__((constructor)) void library_first(void) { puts("library first"); }
        FN __attribute__((destructor)) void library_last(void) { puts("library last"); }
        FN void library(void) { WORK(); }
        """, "-shared", "-fPIC", "-Wl,-soname,libends.so", name="libends.so")
    check(route, r"""
        void library(void);
        FN __attribute__((constructor(101))) void first(void) { puts("first"); }
        FN __attribute__((destructor(101))) void last(void) { puts("last"); }
        int main(void) { library(); WORK(); }
        """, {"library_first": 1, "first": 1, "main": 1, "main;library": 1, "last": 1,
              "library_last": 1}, "plain/libends.so", "-Wl,-rpath,$ORIGIN")
