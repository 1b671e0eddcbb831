"""Seeded random nests of OpenMP constructs, against the program's own counts and event order."""
from collections import Counter, defaultdict

import pytest

from support.building import need, ppwcc
from support.mpi import ACQUIRE, BEGIN, END, FORK, JOIN, RELEASE, TASK, TEAM, notes
from support.product import run
from support.threaded import Profile, expect_trace_like_profile, write_program

SEEDS = range(1, 7)
SKEW_NS = 2000  # between two processors' readings of the clock
# A team's threads draw the same numbers, so they meet at the same loops and barriers.
PROGRAM = r"""
#include <omp.h>
enum { PARALLEL, TASK, TASKWAIT, CRITICAL, LOCK, LOOP, TASKGROUP, ORDERED, KINDS };
long counts[KINDS];
omp_lock_t lock;
#define COUNT(kind) __atomic_add_fetch(&counts[kind], 1, __ATOMIC_RELAXED)
FN void act(unsigned seed, int depth, int is_whole_team) {
    TIMES(depth ? 4 : 0) {
        unsigned next = rand_r(&seed);
        switch (rand_r(&seed) % (is_whole_team ? 11 : 7)) {
        case 0: case 1:
            #pragma omp parallel num_threads(1 + next % 3)
            { COUNT(PARALLEL); act(next, depth - 1, omp_get_num_threads() > 1); STAY(); }
            break;
        case 2:
            #pragma omp task if(next % 4)
            { COUNT(TASK); act(next, depth - 1, 0); STAY(); }
            break;
        case 3:
            COUNT(TASKWAIT);
            #pragma omp taskwait
            break;
        case 4:
            #pragma omp critical
            COUNT(CRITICAL);
            break;
        case 5:
            omp_set_lock(&lock); COUNT(LOCK); omp_unset_lock(&lock);
            break;
        case 6:
            #pragma omp taskgroup
            { COUNT(TASKGROUP); act(next, depth - 1, 0); }
            break;
        case 7:
            COUNT(LOOP);
            #pragma omp for schedule(dynamic) nowait
            for (int i = 0; i < 2; i++) act(next + i, depth - 1, 0);
            break;
        case 8:
            COUNT(LOOP);
            #pragma omp for schedule(dynamic) ordered
            for (int i = 0; i < 3; i++) {
                #pragma omp ordered
                COUNT(ORDERED);
            }
            break;
        case 9:
            #pragma omp single
            act(next, depth - 1, 0);
            break;
        default:
            STAY();
            #pragma omp barrier
        }
    }
}
int main(int argc, char **argv) {
    omp_init_lock(&lock);
    omp_set_max_active_levels(2);
    #pragma omp parallel num_threads(2)
    { COUNT(PARALLEL); TIMES(3) act(atoi(argv[1]) * 7919 + turn, 3, 1); }
    TIMES(KINDS) printf("%ld ", counts[turn]);
}
"""
ROWS = ["omp parallel", "omp task in", "omp taskwait", "omp critical", "omp_set_lock", "omp for in",
        "omp end taskgroup", "omp ordered"]


def expect_teams_in_order(events):
    teams = defaultdict(lambda: defaultdict(list))
    for note in events:
        if FORK <= note.event <= END and note.args[0] == TEAM:
            teams[note.args[1]][note.event].append(note)
    for team in teams.values():
        [fork], [join] = team[FORK], team[JOIN]
        members = sorted(note.node for note in team[BEGIN])
        assert len(set(members)) == len(members) == join.args[2] and fork.node == join.node
        assert sorted(note.node for note in team[END]) == members and fork.node in members
        assert all(fork.ns - SKEW_NS <= note.ns <= join.ns + SKEW_NS
                   for note in team[BEGIN] + team[END])
    return sum(len(team[BEGIN]) for team in teams.values())


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_random_nests_of_constructs(compiler):
    need(compiler)
    write_program(PROGRAM)
    ppwcc(compiler, "-O2", "-fopenmp", "a.c")
    seen = Counter()
    for seed in SEEDS:
        done = run("ppwrun", "--trace", "--output=run.ppw", "./a.out", seed,
                   env={"OMP_WAIT_POLICY": "passive"})
        counts, profile, events = dict(zip(ROWS, map(int, done.stdout.split()))), Profile(), notes()
        assert {name: profile.calls(name) for name in ROWS} == counts, seed
        assert expect_teams_in_order(events) == counts["omp parallel"], seed
        forked, begun, ended = (
            Counter(note.args[1] for note in events if (note.event, note.args[0]) == (kind, TASK))
            for kind in (FORK, BEGIN, END))
        assert forked == begun == ended and forked.total() == counts["omp task in"], seed
        taken, released = (
            Counter((note.node, note.args[1]) for note in events if note.event == kind)
            for kind in (ACQUIRE, RELEASE))
        assert taken == released, seed
        expect_trace_like_profile()
        seen.update(counts)
    assert min(seen.values()) > 0
