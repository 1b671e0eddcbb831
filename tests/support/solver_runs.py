"""Scripted runs of a small solver, whose numbers the window's tests know."""
from pathlib import Path

from support.product import run
from support.scripted import scripted

SOURCE = """\
void relax(void) { /* the hot loop */ }
void solve(void)
{
    relax(); /* first sweep */
    relax(); /* second sweep */
}
int main(void)
{
    solve();
    report();
}
"""
MS = 1_000_000


def solver(path, sweep_ms=40, nodes=1, extra=""):
    """Self times: relax 2.5 sweeps, main 10 ms, solve 5 ms, report 1 ms. report has no snapshot."""
    first, second = (10 + sweep_ms) * MS, (10 + sweep_ms * 5 // 2) * MS
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    return scripted(path, f"""
        fact program solver; fact ident '$Id: solver 1.7 $'
        region main at=solver.c:7; region solve at=solver.c:2; region relax at=solver.c:1
        region report at=lib/report.c:3
        0 enter main; {10 * MS} enter solve@solver.c:9
        {10 * MS} enter relax@solver.c:4; {first} leave
        {first} enter relax@solver.c:5; {second} leave; {second + 5 * MS} leave
        {second + 5 * MS} enter report@solver.c:10; {second + 6 * MS} leave; {second + 6 * MS} leave
        {extra}""", sources={"solver.c": SOURCE}, nodes=nodes)


def two_revisions(folder="."):
    """A workspace whose revision "after" halves the sweeps of "before", at 1 and 2 nodes."""
    workspace = Path(folder, "w.pbw")
    for name, sweep_ms in ("before", 80), ("after", 40):
        runs = [solver(f"{folder}/runs/{name}-{nodes}.ppw", sweep_ms // nodes, nodes)
                for nodes in (1, 2)]
        run("ppwprof", "workspace", workspace, "add", name, *runs)
    return workspace
