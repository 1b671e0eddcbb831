"""Programs that fork, exec, load plugins and play with their descriptors."""
import pytest

from support.product import info
from support.unruly import Recording, build, check, each_route, recordings

REAP = r"""
    #define REAP(child) ({ int s_; MUST(waitpid(child, &s_, 0) > 0); WEXITSTATUS(s_); })
    FN void leaf(void) { WORK(); }
"""


@each_route
def test_a_forked_child_records_only_its_own_calls(route):
    build(route, REAP + r"""
        FN void in_child(void) { TIMES(7) leaf(); }
        FN int split(void) { int child = fork(); WORK(); return child; }
        int main(void) {
            TIMES(100) leaf();
            int child = split();
            if (!child) { in_child(); exit(5); }
            printf("%d\n", REAP(child));
            TIMES(10) leaf();
        }""")
    for recording in recordings():
        assert not recording.notices
        assert Recording("run.ppw", "--node=0").tree == {
            "main": 1, "main;leaf": 110, "main;split": 1}
        assert Recording("run.ppw", "--node=1").tree == {"in_child": 1, "in_child;leaf": 7}
        assert any(row["path"] == "main;in_child;leaf" for row in recording.rows)


@each_route
def test_many_threads_fork_at_once(route):
    build(route, REAP + r"""
        FN void hot(void) { WORK(); }
        FN void *in_thread(void *unused) { return NULL; }
        FN void in_child(void) {
            pthread_t thread;
            TIMES(3) leaf();
            pthread_create(&thread, NULL, in_thread, NULL);
            pthread_join(thread, NULL);
        }
        FN void *forker(void *unused) {
            TIMES(8) {
                TIMES(1000) hot();
                int child = fork();
                if (!child) { in_child(); _exit(9); }
                MUST(REAP(child) == 9);
            }
            return NULL;
        }
        int main(void) {
            pthread_t threads[4];
            TIMES(4) pthread_create(&threads[turn], NULL, forker, NULL);
            TIMES(4) pthread_join(threads[turn], NULL);
        }""")
    for recording in recordings():
        recording.expect({"main": 1, "forker": 4, "forker;hot": 32000, "forker;in_child": 32,
                          "forker;in_child;leaf": 96, "in_thread": 32})
        assert info("run.ppw")["processes"] == 33


@each_route
def test_children_that_share_or_copy_memory_unannounced_record_nothing(route):
    check(route, REAP + r"""
        #include <sys/syscall.h>
        FN void in_child(void) { leaf(); WORK(); }
        FN int borrow(int execs) {
            int child = vfork();
            if (!child) { in_child(); if (execs) execlp("true", "true", NULL); _exit(3); }
            leaf();
            return REAP(child);
        }
        int main(void) {
            TIMES(10) printf("%d\n", borrow(turn % 2));
            fflush(stdout);
            int child = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
            if (!child) { in_child(); exit(4); }
            printf("%d\n", REAP(child));
        }""", {"main": 1, "main;borrow": 10, "main;borrow;leaf": 10})


@each_route
def test_exec_keeps_both_images_and_a_failed_exec_carries_on(route):
    check(route, REAP + r"""
        FN void replace(char *path) { execl(path, path, "again", NULL); printf("%d\n", errno); }
        FN void second(void) { TIMES(5) leaf(); }
        int main(int count, char **words) {
            if (count > 1) { second(); return 6; }
            BURN_MS(10);
            replace("/no/such/program");
            TIMES(3) leaf();
            fflush(stdout);
            replace(words[0]);
        }""", {"main": 2, "main;replace": 2, "main;leaf": 3, "main;second": 1,
               "main;second;leaf": 5}, status=6)


@pytest.mark.parametrize("environment", ["environ", "(char*[]){0}"])
def test_exec_of_another_program_is_an_orderly_end(environment):
    check("gcc", REAP + r"""
        int main(void) {
            int child = fork();
            leaf();
            if (child) REAP(child);
            execve("/bin/echo", (char *[]){ "echo", "replaced", NULL }, ENVIRONMENT);
        }""", {"main": 1, "main;leaf": 2}, f"-DENVIRONMENT={environment}")


@pytest.mark.parametrize("linking", ["-pie", "-static"])
def test_each_form_of_exec_passes_its_words_and_variables_on(linking):
    check("gcc", REAP + r"""
        #define TRY(call) if (!vfork()) { call; _exit(1); } MUST(REAP(-1) == 0)
        int main(void) {
            char *script = "echo $0 $1 $COLOUR", *variables[] = { "COLOUR=red", NULL };
            char *words[] = { "sh", "-c", script, "a", "b", NULL };
            TRY(execl("/bin/sh", "sh", "-c", script, "l", NULL));
            TRY(execlp("sh", "sh", "-c", script, "l", "p", NULL));
            TRY(execle("/bin/sh", "sh", "-c", script, "l", "e", NULL, variables));
            TRY(execv("/bin/sh", words));
            TRY(execvp("sh", words));
            TRY(execvpe("sh", words, variables));
            TRY(fexecve(open("/bin/sh", O_RDONLY), words, variables));
        }""", {"main": 1}, linking, env={"COLOUR": "tan"})


def test_a_crash_after_a_failed_exec_is_no_orderly_end():
    check("gcc", 'int main(void) { execl("/no/such", "such", NULL); raise(SIGKILL); }',
          {"main": 1}, notices=["unfinished"], status=-9)


@each_route
def test_system_popen_and_posix_spawn(route):
    check(route, REAP + r"""
        #include <spawn.h>
        FN void spawned(void) { puts("spawned"); }
        int main(int count, char **words) {
            char line[4096];
            pid_t child;
            if (count > 1) { spawned(); return 2; }
            snprintf(line, sizeof line, "%s child", words[0]);
            MUST(WEXITSTATUS(system(line)) == 2);
            leaf();
            FILE *pipe = popen(line, "r");
            MUST(fgets(line, sizeof line, pipe) && WEXITSTATUS(pclose(pipe)) == 2);
            leaf();
            MUST(!posix_spawn(&child, words[0], 0, 0, (char *[]){ words[0], "child", 0 }, environ));
            MUST(REAP(child) == 2);
            MUST(posix_spawn(&child, "/no/such", NULL, NULL, words, environ) == ENOENT);
            leaf();
        }""", {"main": 4, "main;leaf": 3, "main;spawned": 3, "main;system": 1,
               "main;popen": 1, "main;pclose": 1, "main;posix_spawn": 2})


@each_route
def test_a_daemon_is_recorded_after_its_parent_has_gone(route):
    check(route, REAP + r"""
        FN void serve(void) { usleep(20000); leaf(); puts("served"); }
        int main(void) { leaf(); MUST(daemon(0, 1) == 0); serve(); WORK(); }
        """, {"main": 1, "main;leaf": 1, "main;serve": 1, "main;serve;leaf": 1})


@each_route
def test_plugins_that_reuse_an_address_keep_their_names(route):
    for name in "red", "tan":
        build(route, f"""
            FN int {name}_hot(int n) {{ WORK(); return n + 1; }}
            FN int {name}(int n) {{ int sum = 0; TIMES(n) sum = {name}_hot(sum); return sum; }}
            """, "-shared", "-fPIC", name=f"lib{name}.so")
    check(route, r"""
        #include <dlfcn.h>
        FN void *use(const char *library, const char *name, int count) {
            void *plugin = dlopen(library, RTLD_NOW);
            MUST(plugin);
            int (*function)(int) = dlsym(plugin, name);
            printf("%d\n", function(count));
            MUST(dlclose(plugin) == 0 && !dlerror());
            return function;
        }
        int main(void) {
            int reused = 0;
            TIMES(5) reused += use("libred.so", "red", 30000) == use("$ORIGIN/libtan.so", "tan", 7);
            MUST(reused);
        }""", {"main": 1, "main;use": 10, "main;use;red": 5, "main;use;red;red_hot": 150000,
               "main;use;tan": 5, "main;use;tan;tan_hot": 35}, "-Wl,-rpath,$ORIGIN")


@each_route
def test_threads_load_and_unload_a_plugin_at_once(route):
    build(route, "FN int plugin(int n) { WORK(); return n + 1; }", "-shared", "-fPIC",
          name="libplugin.so")
    check(route, r"""
        #include <dlfcn.h>
        FN void *loader(void *unused) {
            TIMES(60) {
                void *library = dlopen("$ORIGIN/libplugin.so", RTLD_LAZY);
                MUST(((int (*)(int))dlsym(library, "plugin"))(1) == 2);
                dlclose(library);
            }
            return NULL;
        }
        int main(void) {
            pthread_t threads[4];
            TIMES(4) pthread_create(&threads[turn], NULL, loader, NULL);
            TIMES(4) pthread_join(threads[turn], NULL);
        }""", {"main": 1, "loader": 4, "loader;plugin": 240}, options=["--sample-rate=20000"])


# Each use takes new room in the spool: a thread, a deeper stack and, when tracing, chunks.
NEEDS_THE_SPOOL = r"""
    #include <sys/stat.h>
    #include <sys/syscall.h>
    FN void down(int n) { if (n) down(n - 1); WORK(); }
    FN void *worker(void *depth) { down((long)depth); return NULL; }
    FN void use(long depth) {
        pthread_t thread;
        pthread_create(&thread, NULL, worker, (void *)depth);
        pthread_join(thread, NULL);
    }
"""


@each_route
def test_closing_and_replacing_every_descriptor(route):
    check(route, NEEDS_THE_SPOOL + r"""
        int main(void) {
            struct stat status;
            syscall(SYS_close_range, 3, ~0u, 0);
            use(500);
            int file = open("mine", O_RDWR | O_CREAT | O_TRUNC, 0600), count = 0;
            for (int number = file + 1; dup2(file, number) == number; number++) count++;
            use(2000);
            for (int number = file; number <= file + count; number++)
                MUST(fstat(number, &status) == 0 && status.st_size == 0 && close(number) == 0);
            printf("%d %d %ld\n", file, count, sysconf(_SC_OPEN_MAX));
            use(5000);
        }""", {"main": 1, "main;use": 3, "worker": 3, "worker;down": 3, "worker;down;down": 7500},
          launcher=["prlimit", "--nofile=256:"])


def test_the_program_gets_every_descriptor_number_in_turn():
    check("gcc", NEEDS_THE_SPOOL + r"""
        int main(void) {
            use(10);
            BURN_MS(15);
            for (int number; (number = open("/dev/null", O_RDONLY)) >= 0;) printf("%d ", number);
            use(500);
        }""", {"main": 1, "main;use": 2, "worker": 2, "worker;down": 2, "worker;down;down": 510},
          launcher=["prlimit", "--nofile=1024:"])
