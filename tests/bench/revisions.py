"""How long the views across runs take on large workspaces."""
from pathlib import Path

from measuring import BUILD, Command, Plan, Table, medians, run, timer

SIZES = (1, 2, 4, 8, 16)
VIEWS = (["scaling"], ["function-scaling"], ["function-scaling", "--paths"], ["model"], ["trend"],
         ["compare", "--workspace=w.pbw", "v0", "v1"],
         ["compare", "--paths", "--workspace=w.pbw", "v0", "v1"],
         ["diff", "--workspace=w.pbw", "v0", "v1"])


def fill_workspace(revisions: int, repeats: int, functions: int, with_ranks: bool) -> None:
    Path("w.pbw").unlink(missing_ok=True)
    for revision in range(revisions):
        names = [f"{revision}-{size}-{repeat}.ppw" for size in SIZES for repeat in range(repeats)]
        for seed, name in enumerate(names, revision * len(names)):
            size = SIZES[seed % len(names) // repeats]
            run([BUILD / "tests/support/ppw-script", name, "chunk_events=0", f"nodes={size}"],
                text_in=f"generate functions={functions} seed={seed} "
                        f"processes={size if with_ranks else 1}")
        run(["ppwprof", "workspace", "w.pbw", "add", f"v{revision}", *names])


def revisions(plan: Plan) -> None:
    """Each view on two workspaces of five sizes: 200 runs of 1,000 functions on 1 to 16 ranks, and
    10 runs of 100,000 functions. The floor is `ppwprof info`, which opens every run and no more."""
    scale = 1 if plan.repeats > 1 else 10
    table = Table("Workspace                  ", "View                    ", "Seconds", "To floor")
    for count, repeats, functions, with_ranks in (8, 5, 1000, True), (2, 1, 100_000, False):
        fill_workspace(count, repeats, functions // scale, with_ranks)
        commands: list[Command] = [
            ["ppwprof", *words, *([] if "v0" in words else ["w.pbw"])]
            for words in (["info"], *VIEWS)]
        seconds = medians(min(plan.repeats, 3), [timer(command) for command in commands])
        for words, taken in zip((["info"], *VIEWS), seconds):
            table.add(f"{count * repeats * len(SIZES)} runs, {functions // scale:,} functions",
                      " ".join(word for word in words[:2] if "workspace" not in word),
                      f"{taken:.2f}", f"{taken / seconds[0]:.1f}x")
