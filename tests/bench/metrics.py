"""What formulas add to the time of a view."""
from measuring import BUILD, Command, Plan, Table, medians, run, timer

FORMULAS = ["--metric=a=self_ns/calls", "--metric=b=((self_ns+total_ns)^2)/(calls*1e9)",
            "--metric=c=sqrt(a)-b"]


def metrics(plan: Plan) -> None:
    """`ppwprof profile` with three metrics and with none. The small run shows the cost of loading
    muparser, which a run without metrics does not pay. The target is milliseconds."""
    table = Table("Rows", "Without, ms", "With three, ms", "Added, ms", "Ratio")
    for functions in 10, 100_000 if plan.repeats > 1 else 10_000:
        run([BUILD / "tests/support/ppw-script", "m.ppw", "chunk_events=0"],
            text_in=f"generate functions={functions} seed=1 processes=1")
        plain: Command = ["ppwprof", "profile", "m.ppw"]
        without, with_three = medians(3 * plan.repeats, [timer(plain), timer([*plain, *FORMULAS])])
        table.add(f"{functions:,}", f"{1000 * without:.1f}", f"{1000 * with_three:.1f}",
                  f"{1000 * (with_three - without):.1f}", f"{with_three / without:.2f}x")
