"""Programs with signal handlers, masks and signal stacks of their own."""
import pytest

from support import counting
from support.product import IS_X86, run
from support.unruly import (
    EVERY_EVENT, PRELUDE, Recording, build, check, each_route, recordings, told, x86_only)

FAST_SAMPLES = ["--sample-rate=20000"]
STORM = r"""
    #define STORM(handler, flags, us) \
        (sigaction(SIGALRM, &(struct sigaction){ .sa_handler = handler, .sa_flags = flags }, 0), \
         setitimer(ITIMER_REAL, &(struct itimerval){ { 0, us }, { 0, us } }, NULL))
    #define CALM() signal(SIGALRM, SIG_IGN)
    #define USE_STACK(memory) MUST(sigaltstack(&(stack_t){ memory, 0, sizeof memory }, NULL) == 0)
"""
each_stack = pytest.mark.parametrize("flags", ["0", "SA_ONSTACK"])


@each_route
@each_stack
def test_handlers_at_a_high_rate_are_counted_exactly(route, flags):
    build(route, STORM + r"""
        volatile long handled, calls;
        FN void helper(void) { handled++; }
        FN void handler(int number) { helper(); WORK(); }
        FN void leaf(void) { calls++; }
        FN void branch(void) { leaf(); leaf(); }
        FN void after(void) { WORK(); }
        int main(void) {
            char stack[65536];
            USE_STACK(stack);
            STORM(handler, FLAGS, 50);
            while (handled < 1000) branch();
            CALM();
            after();
            TELL("handled", handled);
            TELL("calls", calls);
        }""", f"-DFLAGS={flags}")
    for recording in recordings(modes=[[], ["--trace"], [*EVERY_EVENT, *FAST_SAMPLES]]):
        recording.expect_calls({"handler": told("handled"), "helper": told("handled"),
                                "leaf": told("calls"), "branch": told("calls") // 2})
        assert recording.tree["main;after"] == 1
        assert not recording.notices
        for path in recording.tree:
            assert path.startswith("main")
            assert path.partition("handler")[2] in ("", ";helper")
            assert path.endswith("helper") == path.endswith("handler;helper")


@each_route
@each_stack
def test_siglongjmp_out_of_a_handler_that_interrupted_a_hook(route, flags):
    build(route, STORM + r"""
        sigjmp_buf back;
        volatile long jumps, is_armed;
        char stack[65536];
        FN void escape(void) { is_armed = 0; jumps++; siglongjmp(back, 1); }
        FN void handler(int number) { if (is_armed) escape(); WORK(); }
        FN void leaf(void) { WORK(); }
        FN void spin(void) { is_armed = 1; for (;;) leaf(); }
        FN void landed(void) { WORK(); }
        FN void after(void) { WORK(); }
        int main(void) {
            USE_STACK(stack);
            STORM(handler, FLAGS, 100);
            while (jumps < 500)
                if (sigsetjmp(back, 1)) landed(); else spin();
            CALM();
            TIMES(100) after();
        }""", f"-DFLAGS={flags}")
    for recording in recordings(modes=[[], EVERY_EVENT], cut_short="leaf"):
        recording.expect_calls({"escape": 500})
        assert [recording.tree[f"main;{name}"] for name in ("spin", "landed", "after")] == [
            500, 500, 100]
        assert not recording.notices


@each_route
def test_a_handler_that_interrupts_a_hook_may_work_long_and_exit(route):
    build(route, STORM + r"""
        FN void save(void) { WORK(); }
        FN void farewell(void) { puts("farewell"); }
        FN void handler(int number) { CALM(); TIMES(9000) save(); exit(8); }
        FN void leaf(void) { WORK(); }
        int main(void) { atexit(farewell); STORM(handler, 0, 2000); for (;;) leaf(); }""")
    for recording in recordings(status=8, modes=[EVERY_EVENT] * 5, cut_short="leaf"):
        recording.expect_calls({"handler": 1, "save": 9000, "farewell": 1})
        assert not recording.notices


@each_route
def test_a_handler_can_unwind_through_any_hook(route):
    if route == "clang" and not IS_X86:
        pytest.skip("Clang calls through the PLT despite -fno-plt")
    build(route, STORM + r"""
        #include <execinfo.h>
        void *frames[64], *outermost;
        volatile long handled;
        FN void handler(int number) {
            MUST(frames[backtrace(frames, 64) - 1] == outermost);
            handled++;
        }
        FN void leaf(void) { WORK(); }
        FN void branch(void) { leaf(); WORK(); }
        int main(void) {
            outermost = frames[backtrace(frames, 64) - 1];
            STORM(handler, 0, 100);
            while (handled < 500) branch();
            CALM();
            TELL("handled", handled);
        }""", "-O0", "-fno-plt")  # AArch64's PLT has no unwinding data
    run("hooked/program")
    for recording in recordings(modes=[[], EVERY_EVENT], options=["--trace-buffer=8K"]):
        recording.expect_calls({"handler": told("handled")})


@x86_only
@each_route
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_handler_can_unwind_from_every_instruction_of_a_call(route, level):
    build(route, r"""
        #include <execinfo.h>
        #define FLAGS(how) __asm__ volatile("pushfq; " how "; popfq" ::: "memory")
        void *frames[64], *outermost;
        volatile long steps;
        __attribute__((no_instrument_function))
        #ifdef __clang__
        __attribute__((xray_never_instrument))
        #endif
        void step(int number) {
            MUST(frames[backtrace(frames, 64) - 1] == outermost);
            steps++;
        }
        FN void leaf(void) { WORK(); }
        FN void jumper(void) { leaf(); leaf(); }
        FN void framed(int size, int is_stepping) {
            volatile char room[size];
            if (is_stepping) FLAGS("orq $0x100, (%%rsp)");
            jumper();
            FLAGS("andq $~0x100, (%%rsp)");
            room[0] = 0;
        }
        int main(int count, char **words) {
            outermost = frames[backtrace(frames, 64) - 1];
            signal(SIGTRAP, step);
            TIMES(4) framed(count, turn == 3);
            MUST(steps > 10);
        }""", level, "-fno-omit-frame-pointer")
    run("hooked/program")
    for recording in recordings(modes=[[], EVERY_EVENT], options=["--disable-sampling"]):
        recording.expect_calls({"leaf": 8})


@x86_only
def test_a_program_that_steps_itself_lives_through_the_recorders_heavy_work():
    """A first call and its counters are handled with signals blocked, when a trap is fatal."""
    build("gcc", r"""
        #include <x86intrin.h>
        volatile long steps;
        __attribute__((no_instrument_function)) void step(int number) { steps++; }
        FN void leaf(void) { WORK(); }
        FN void stepped(void) {
            __writeeflags(__readeflags() | 0x100);
            leaf();
            long before = steps;
            WORK();
            MUST(steps > before);
            __writeeflags(__readeflags() & ~0x100);
        }
        int main(void) { signal(SIGTRAP, step); stepped(); MUST(!(__readeflags() & 0x100)); }""",
          "-mno-red-zone")
    for recording in recordings(modes=[["--trace", "--counters=page-faults"]]):
        recording.expect_calls({"stepped": 1, "leaf": 1})


@x86_only
def test_a_jump_out_of_any_instruction_of_a_note_leaves_the_trace_sound():
    """A note's arguments are written before its event, and the jump may come in between."""
    program = counting.build(".", PRELUDE + r"""
        #include <ppw.h>
        #define FLAGS(how) __asm__ volatile("pushfq; " how "; popfq" ::: "memory")
        sigjmp_buf back;
        volatile long steps_left, is_done;
        __attribute__((no_instrument_function)) void step(int number) {
            if (!--steps_left) siglongjmp(back, 1);
        }
        FN void note(int is_stepping) {
            if (is_stepping) FLAGS("orq $0x100, (%%rsp)");
            ppw_counter_add("cells", 1);
            FLAGS("andq $~0x100, (%%rsp)");
            is_done = is_stepping;
        }
        FN void attempt(int is_stepping) { if (!sigsetjmp(back, 1)) note(is_stepping); WORK(); }
        int main(void) {
            signal(SIGTRAP, step);
            for (long turn = -3; !is_done; turn += turn < 0 ? 1 : 7) {
                steps_left = turn + 1;
                attempt(turn >= 0);
            }
        }""")
    counting.record(program, "--trace", "--disable-sampling", "--disable-throttling")
    assert Recording().calls["note"] > 10


@each_route
def test_a_program_survives_its_own_faults(route):
    check(route, STORM + r"""
        sigjmp_buf back;
        char stack[65536];
        FN void handler(int number) { siglongjmp(back, 1); }
        FN void fault(void) { *(volatile int *)8 = 1; WORK(); }
        FN void after(void) { WORK(); }
        int main(void) {
            USE_STACK(stack);
            sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = handler,
                                                    .sa_flags = SA_ONSTACK }, NULL);
            TIMES(200) { if (!sigsetjmp(back, 1)) fault(); after(); }
        }""", {"main": 1, "main;fault": 200, "main;fault;handler": 200, "main;after": 200})


@pytest.mark.parametrize("route", ["gcc", "clang"])
def test_sampling_interrupts_no_wait(route):
    check(route, r"""
        #include <poll.h>
        #include <sys/epoll.h>
        #include <sys/signalfd.h>
        volatile long alarms;
        FN void on_alarm(int number) { alarms++; }
        FN void busy(void) { TIMES(20000) WORK(); }
        #define ALARM() setitimer(ITIMER_REAL, &(struct itimerval){ .it_value = { 0, 50 } }, NULL)
        int main(void) {
            struct timespec brief = { 0, 1000 };
            struct signalfd_siginfo got;
            sigset_t all, none, pending;
            int number;
            sigfillset(&all);
            sigemptyset(&none);
            signal(SIGALRM, on_alarm);
            BURN_MS(15);
            TIMES(100) {
                busy(); MUST(poll(NULL, 0, turn % 10 == 0) == 0);
                busy(); MUST(nanosleep(&brief, NULL) == 0);
                busy(); MUST(ppoll(NULL, 0, &brief, &none) == 0);
            }
            sigprocmask(SIG_BLOCK, &all, NULL);
            int signals = signalfd(-1, &all, SFD_NONBLOCK);
            TIMES(100) {
                busy(); ALARM(); sigsuspend(&none); MUST(alarms == turn + 1);
                busy(); ALARM(); MUST(sigwait(&all, &number) == 0 && number == SIGALRM);
                busy(); MUST(sigtimedwait(&all, NULL, &brief) < 0 && errno == EAGAIN);
                busy(); MUST(read(signals, &got, sizeof got) < 0);
                sigpending(&pending);
                MUST(!sigismember(&pending, SIGURG));
            }
        }""", {"main": 1, "main;busy": 700, "main;on_alarm": 100}, options=FAST_SAMPLES,
          modes=[[], EVERY_EVENT])


def test_sampling_restarts_no_call_that_the_programs_signal_interrupts():
    check("gcc", r"""
        #include <sys/mman.h>
        #include <sys/uio.h>
        int ends[2];
        FN void handler(int number) { write(ends[1], "", 1); }
        #define SLEEPS(status) \
            ({ char text[256] = ""; pread(status, text, 255, 0); strstr(text, ") S") != NULL; })
        int main(void) {
            volatile int *reading = mmap(0, 4, 3, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
            int status = open("/proc/thread-self/stat", O_RDONLY), child;
            static struct iovec parts[1024]; /* keeps the kernel busy before it blocks */
            char byte;
            TIMES(1024) parts[turn] = (struct iovec){ &byte, 1 };
            pipe(ends);
            sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler }, NULL);
            if (!(child = fork())) {
                TIMES(5000) {
                    while (*reading != turn + 1 || !SLEEPS(status)) usleep(1);
                    kill(getppid(), SIGUSR1);
                }
                _exit(0);
            }
            int restarts = 0;
            TIMES(5000) {
                *reading = turn + 1;
                if (readv(ends[0], parts, 1024) == 1) restarts++; else read(ends[0], &byte, 1);
            }
            waitpid(child, NULL, 0);
            printf("%d\n", restarts);
        }""", {"main": 1, "main;handler": 5000}, modes=[[]])


SHOW = r"""
    FN void show(const char *when) {
        struct sigaction action;
        sigset_t mask;
        stack_t stack;
        pthread_sigmask(SIG_BLOCK, NULL, &mask);
        sigaltstack(NULL, &stack);
        printf("%s: stack %d %zu;", when, stack.ss_flags, stack.ss_size);
        for (int number = 1; number < 32; number++) {
            sigaction(number, NULL, &action);
            printf(" %d%c", sigismember(&mask, number),
                   action.sa_handler == SIG_DFL ? 'd' : action.sa_handler == SIG_IGN ? 'i' : 'h');
        }
        puts("");
        fflush(stdout);
    }
"""


@each_route
def test_handlers_masks_and_signal_stacks_read_back_as_they_were_left(route):
    check(route, STORM + SHOW + r"""
        char stack[65536];
        FN void *worker(void *unused) { show("thread"); return NULL; }
        int main(void) {
            sigset_t all, before;
            pthread_t thread;
            show("start");
            sigfillset(&all);
            sigprocmask(SIG_SETMASK, &all, &before);
            signal(SIGURG, SIG_IGN);
            USE_STACK(stack);
            BURN_MS(10);
            show("changed");
            pthread_create(&thread, NULL, worker, NULL);
            pthread_join(thread, NULL);
            sigprocmask(SIG_SETMASK, &before, NULL);
            MUST(signal(SIGURG, SIG_DFL) == SIG_IGN);
            sigaltstack(&(stack_t){ .ss_flags = SS_DISABLE }, NULL);
            BURN_MS(10);
            show("restored");
        }""", {"main": 1, "main;show": 3, "worker": 1, "worker;show": 1})


def test_a_mask_that_a_jump_or_a_handlers_return_restores_reads_back():
    check("gcc", SHOW + r"""
        sigjmp_buf back;
        sigset_t all;
        FN void handler(int number) { sigprocmask(SIG_BLOCK, &all, NULL); }
        int main(void) {
            sigfillset(&all);
            if (!sigsetjmp(back, 1)) {
                sigprocmask(SIG_BLOCK, &all, NULL);
                siglongjmp(back, 1);
            }
            show("jumped");
            signal(SIGUSR1, handler);
            raise(SIGUSR1);
            show("returned");
        }""", {"main": 1, "main;show": 2, "main;handler": 1})


@each_route
def test_a_program_that_uses_the_sample_signal_gets_only_its_own(route):
    check(route, r"""
        volatile long urgent;
        FN void on_urgent(int number) { urgent++; }
        FN void busy(void) { BURN_MS(15); }
        int main(void) {
            busy();
            signal(SIGURG, on_urgent);
            busy();
            TIMES(5) raise(SIGURG);
            printf("%ld\n", urgent);
        }""", {"main": 1, "main;busy": 2, "main;on_urgent": 5}, notices=["no_samples"],
          options=FAST_SAMPLES)


def test_a_program_that_waits_for_the_sample_signal_gets_it():
    check("gcc", r"""
        int main(void) {
            sigset_t all, urgent;
            sigfillset(&all);
            sigemptyset(&urgent);
            sigaddset(&urgent, SIGURG);
            sigprocmask(SIG_BLOCK, &urgent, NULL);
            sigprocmask(SIG_BLOCK, &all, NULL);
            BURN_MS(15);
            MUST(sigtimedwait(&urgent, NULL, &(struct timespec){ 0 }) < 0);
            kill(getpid(), SIGURG);
            MUST(sigtimedwait(&urgent, NULL, &(struct timespec){ 1 }) == SIGURG);
        }""", {"main": 1}, notices=["no_samples"], options=FAST_SAMPLES)


def test_samples_do_not_overrun_a_signal_stack_that_only_just_holds_its_handler():
    check("gcc", r"""
        #include <sys/auxv.h>
        char memory[65536], *const middle = memory + sizeof memory / 2;
        FN void handler(int number) { BURN_MS(15); }
        int main(void) {
            size_t size = getauxval(AT_MINSIGSTKSZ) + 1536;
            MUST(sigaltstack(&(stack_t){ middle, 0, size }, 0) == 0);
            sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler,
                                                    .sa_flags = SA_ONSTACK }, NULL);
            BURN_MS(15);
            raise(SIGUSR1);
            struct sigaction set;
            MUST(sigaction(SIGUSR1, NULL, &set) == 0 && !sigismember(&set.sa_mask, SIGURG));
            for (char *at = memory; at < middle; at++)
                MUST(!*at);
        }""", {"main": 1, "main;handler": 1}, "-Wl,-z,now", options=FAST_SAMPLES)
