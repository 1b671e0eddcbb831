"""ppwrun --heap, and the views allocations and leaks, on programs with known answers."""
import random
import signal
from pathlib import Path

import pytest

from support.product import info, notices, run, view
from support.resources import by_tag, record

HEAD = """#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <locale.h>
#include <malloc.h>
#include <pthread.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
static void *use(const void *p) { __asm__ volatile("" : "+r"(p) :: "memory"); return (void *)p; }
"""

FAMILY = HEAD + r"""
int main(void)
{
    volatile size_t huge = -1;
    void *p;
    char *text;

    for (volatile int i = 0; i < 1000; i++)
        free(use(malloc(100))); // @brief
    use(calloc(7, 11)); // @calloc
    use(aligned_alloc(64, 128)); // @aligned
    use(memalign(32, 33)); // @memalign
    use(valloc(34)); // @valloc
    if (posix_memalign(&p, 256, 35) || (size_t)use(p) % 256) // @posix
        return 1;
    p = use(malloc(10)); // @small
    p = use(realloc(p, 100000)); // @grown
    errno = 0;
    if (realloc(p, huge) || errno != ENOMEM || use(malloc(huge)) || reallocarray(p, huge, huge))
        return 2;
    use(realloc(use(reallocarray(use(0), 3, 5)), 0)); // @emptied
    use(strdup(use("twelve bytes"))); // @strdup
    free(use(strndup(use("twelve bytes"), 3))); // @strndup
    if (asprintf(&text, "%d", 12345) < 0) // @asprintf
        return 3;

    time_t now = time(0);
    setlocale(LC_ALL, "C.UTF-8");
    printf("%d %d\n", !localtime(&now), !getpwuid(getuid()));
    dlopen("libm.so.6", RTLD_NOW);
    dlopen("no-such-library", RTLD_NOW);
    use(strerror(12345));
    return 0;
}
"""
FAMILY_LEAKS = {"calloc": (1, 77), "aligned": (1, 128), "memalign": (1, 33), "valloc": (1, 34),
                "posix": (1, 35), "grown": (1, 100000), "strdup": (1, 13), "asprintf": (1, 6)}


def leaks(*options):
    return by_tag("leaks", "blocks", "bytes", options=options)


def allocations():
    return by_tag("allocations", "allocations", "bytes", "peak_bytes")


def allocator(name):
    found = list(Path("/usr/lib").glob(f"*/lib{name}.so.?"))
    return found[0] if found else pytest.skip(f"lib{name} is not installed")


@pytest.mark.parametrize("compiler, flags", [
    ("ppwcc", []), ("gcc", ["-D_FORTIFY_SOURCE=2"]), ("clang", ["-no-pie", "-fno-pic"])])
def test_the_malloc_family(compiler, flags):
    assert record(FAMILY, "--heap", compiler=compiler, flags=flags).stdout == run("./p").stdout
    assert leaks() == FAMILY_LEAKS
    assert allocations().items() >= {
        "brief": (1000, 100000, 100), "small": (1, 10, 10), "grown": (1, 100000, 100000),
        "emptied": (1, 15, 15), "strndup": (1, 4, 4)}.items()
    through = by_tag("leaks", "allocator", "status", "name")
    assert through["calloc"] == ("calloc", "leaked", "main")
    assert "strdup" in through["strdup"][0]


CXX = HEAD + r"""
#include <iostream>
#include <map>
#include <string>
#include <thread>
#include <vector>
struct alignas(256) Wide { char bytes[512]; };
std::vector<char> freed_at_exit(5000);
int main()
{
    volatile size_t huge = size_t(1) << 60;
    std::ios::sync_with_stdio(false);
    use(new long); // @one
    use(new char[300]); // @array
    use(new Wide); // @wide
    use(new (std::nothrow) char[17]); // @nothrow
    delete[] (Wide *)use(new Wide[2]); // @deleted
    try {
        use(new char[huge]);
    } catch (const std::bad_alloc &) {
        use(malloc(21)); // @after
    }
    auto *numbers = (std::vector<int> *)use(new std::vector<int>); // @vector
    for (volatile int i = 0; i < 100; i = i + 1)
        numbers->push_back(+i); // @growth
    auto *text = (std::string *)use(new std::string); // @string
    text->append(1000, 'x'); // @text
    std::map<int, int> map;
    for (volatile int i = 0; i < 10; i = i + 1)
        map[+i] = 1; // @nodes
    std::thread([] {
        use(new char[55]); // @lambda
    }).join();
    std::cout << map.size() << std::endl;
}
"""


@pytest.mark.parametrize("compiler, level, preloaded", [
    ("ppwc++", "-O0", None), ("g++", "-O2", "jemalloc"), ("clang++", "-O2", "tcmalloc_minimal")])
def test_new_and_containers_belong_to_the_programs_lines(compiler, level, preloaded):
    done = record(CXX, "--heap", compiler=compiler, name="p.cc", flags=[level, "-std=c++17"],
                  env={"LD_PRELOAD": str(allocator(preloaded))} if preloaded else None)
    assert done.stdout == "10\n"
    assert leaks() == {
        "one": (1, 8), "array": (1, 300), "wide": (1, 512), "nothrow": (1, 17), "after": (1, 21),
        "vector": (1, 24), "growth": (1, 512), "string": (1, 32), "text": (1, 1001),
        "lambda": (1, 55)}
    assert allocations().items() >= {
        "deleted": (1, 1024, 1024), "growth": (8, 1020, 768), "nodes": (10, 400, 400)}.items()
    if level == "-O0":
        assert by_tag("leaks", "allocator")["growth"] == ("std::vector::push_back",)


@pytest.mark.parametrize("seed", [1, 2])
def test_random_calls_agree_with_a_model(seed):
    chance, sites, slots = random.Random(seed), 5, 3000
    steps = [(chance.randrange(sites + 2), chance.randrange(slots), chance.randrange(1, 5000))
             for _ in range(20000)]
    held, live, peak, at_peak = {}, [0] * sites, 0, None
    count, total, own_peak = [0] * sites, [0] * sites, [0] * sites
    for site, slot, size in steps:
        old_site, old_size = held.pop(slot, (0, 0))
        live[old_site] -= old_size
        if site < sites:
            held[slot] = site, size
            live[site] += size
            count[site] += 1
            total[site] += size
            own_peak[site] = max(own_peak[site], live[site])
            if sum(live) > peak:
                peak, at_peak = sum(live), live[:]
    cases = "".join(f"case {site}: *p = realloc(*p, s[2]); break; // @s{site}\n"
                    for site in range(sites))
    table = ",".join("{%d,%d,%d}" % step for step in steps)
    record(HEAD + f"""int steps[][3] = {{ {table} }}; void *slots[{slots}];
        int main(void) {{
            for (int i = 0; i < {len(steps)}; i++) {{
                int *s = steps[i]; void **p = &slots[s[1]];
                switch (s[0]) {{\n{cases} default: free(*p); *p = 0; }}
            }} }}""", "--heap", flags=["-O0"])
    tags = [f"s{site}" for site in range(sites)]
    found = by_tag("allocations", "allocations", "bytes", "peak_bytes", "bytes_at_peak")
    assert [found[tag] for tag in tags] == list(zip(count, total, own_peak, at_peak))
    assert by_tag("leaks", "bytes") == {tag: (size,) for tag, size in zip(tags, live)}
    assert info("p.ppw")["heap_peak_bytes"] == peak


def test_the_peak_of_a_line_with_several_calls_is_a_lower_bound():
    record(HEAD + """int main(void) {
        free(use(malloc(300))); free(use(malloc(200))); // @twice
        free(use(malloc(9000))); // @once
        }""", "--heap")
    assert by_tag("allocations", "peak_bytes", "peak_is_lower_bound") == {
        "twice": (300, True), "once": (9000, False)}


def test_threads_free_each_others_blocks_while_the_process_forks():
    record(HEAD + """
    void *shared;
    void *work(void *unused) {
        for (int i = 0; i < 50000; i++) {
            void *mine = malloc(24); // @passed
            free(__atomic_exchange_n(&shared, mine, __ATOMIC_ACQ_REL));
        }
        return 0;
    }
    int main(void) {
        pthread_t threads[4];
        void *inherited = use(malloc(1000)); // @parent
        for (int i = 0; i < 4; i++) pthread_create(&threads[i], 0, work, 0);
        for (volatile int i = 0; i < 6; i++)
            if (!fork()) {
                free(inherited);
                use(malloc(7)); // @child
                puts("a buffer of the library's");
                if (i % 3 == 0) exit(0);
                if (i % 3 == 1) _exit(0);
                execl("/bin/true", "true", NULL);
            }
        while (wait(0) > 0);
        for (int i = 0; i < 4; i++) pthread_join(threads[i], 0);
    }""", "--heap")
    assert leaks() == {"passed": (1, 24), "parent": (1, 1000), "child": (4, 28)}
    assert allocations()["passed"][:2] == (200000, 4800000)
    assert allocations()["child"] == (6, 42, 7)
    assert leaks("--node=0") == {"passed": (1, 24), "parent": (1, 1000)}


def test_a_killed_programs_blocks_are_live_and_no_leaks():
    done = record(HEAD + "int main(void) {\nuse(malloc(64)); // @held\nraise(SIGKILL); }",
                  "--heap", status=None)
    assert done.returncode in (-signal.SIGKILL, 128 + signal.SIGKILL)
    assert by_tag("leaks", "bytes", "status") == {"held": (64, "live")}
    assert "not leaks" in notices("leaks", "p.ppw")["live_not_leaked"]


OWN_MALLOC = """#include <stddef.h>
#include <string.h>
static _Alignas(16) char arena[1 << 22]; size_t used;
void *malloc(size_t size) { void *p = arena + used; used += (size + 31) & ~15; return p; }
void *calloc(size_t count, size_t size) { return malloc(count * size); }
void *realloc(void *p, size_t n) { return p ? memmove(malloc(n), p, n) : malloc(n); }
void free(void *p) {}
"""
USES_OWN_MALLOC = HEAD + """extern size_t used;
int main(void) { size_t before = used;
use(calloc(4, 10)); // @lost
return used == before; }"""


def test_an_allocator_in_the_executable_is_left_alone_and_named():
    Path("own.c").write_text(OWN_MALLOC)
    record(USES_OWN_MALLOC, "--heap", flags=["own.c", "-fno-builtin"])
    for name in "leaks", "allocations":
        assert set(notices(name, "p.ppw")) == {"own_allocator"}
        assert view(name, "p.ppw")["rows"] == []


def test_an_allocator_in_a_library_still_serves_and_counts_once():
    Path("own.c").write_text(OWN_MALLOC)
    run("gcc", "-shared", "-fPIC", "-fno-builtin", "own.c", "-o", "libown.so")
    record(USES_OWN_MALLOC, "--heap", flags=["./libown.so", "-fno-builtin"])
    assert leaks() == {"lost": (1, 40)}
    assert allocations()["lost"] == (1, 40, 40)


def test_a_librarys_constructor_and_an_unloaded_cxx_plugin():
    Path("early.c").write_text(HEAD + """void *late;
        __attribute__((constructor)) void early(void) { late = malloc(6);
        use(malloc(5)); // @early
        }
        __attribute__((destructor)) void tidy(void) { free(late); }""")
    Path("plugin.cc").write_text("""char *volatile p; extern "C" void go() {
        p = new char[9]; // @plugin
        p = new char[3]; delete[] p; }""")
    run("gcc", "-g", "-shared", "-fPIC", "early.c", "-o", "libearly.so")
    run("g++", "-g", "-shared", "-fPIC", "plugin.cc", "-o", "plugin.so")
    record(HEAD + """int main(void) { for (volatile int i = 0; i < 2; i++) {
        void *plugin = dlopen("./plugin.so", RTLD_LAZY | RTLD_LOCAL);
        ((void (*)(void))dlsym(plugin, "go"))();
        dlclose(plugin); } }""", "--heap", flags=["-Wl,--no-as-needed", "./libearly.so"])
    assert leaks() == {"early": (1, 5), "plugin": (2, 18)}


def test_fortran_and_openmp_runtimes_leak_nothing_of_the_programs():
    record("""program p
        real(8), pointer :: a(:)
        allocate(a(100)) ! @array
        !$omp parallel num_threads(2)
        a(1) = 1
        !$omp end parallel
        print *, a(1)
        end""", "--heap", compiler="ppwfort", name="p.f90", flags=["-fopenmp"])
    assert leaks() == {"array": (1, 800)}


def test_without_the_options_nothing_is_touched_and_the_views_name_them():
    done = record(HEAD + r"""int main(void) {
        const char *names[] = { "malloc", "free", "write", "fopen" };
        for (int i = 0; i < 4; i++) {
            Dl_info home;
            dladdr(dlsym(RTLD_DEFAULT, names[i]), &home);
            puts(basename(home.dli_fname));
        } }""")
    assert set(done.stdout.split()) == {"libc.so.6"}
    for name, option in ("leaks", "--heap"), ("allocations", "--heap"), ("files", "--io"):
        assert f"ppwrun {option}" in run("ppwprof", name, "p.ppw").stdout
        assert view(name, "p.ppw")["rows"] == []


def test_a_program_with_address_sanitizer_runs_on():
    record(HEAD + "int main(void) {\nfree(use(malloc(5))); // @brief\n}", "--heap", "--io",
           compiler="gcc", flags=["-fsanitize=address"], env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert allocations()["brief"] == (1, 5, 5)
