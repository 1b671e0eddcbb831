"""A scripted run of ranks that take steps, with one slow step."""
from support.scripted import scripted

SOURCE = "".join(f"line {number}\n" for number in range(1, 20))
STEP_NS, DELAY_NS, STEPS, SLOW_STEP, SLOW_RANK = 1000, 2000, 10, 7, 2


def stepping(path="steps.ppw", ranks=4):
    """A step is 600 ns of `solve` and then a barrier. In step 7, rank 2 spends 2,000 ns more in
    `stall`. Then rank 0 sends to rank 1, which has been waiting for 400 ns. The run takes 13 µs."""
    lines = ["region main at=app.c:1", "region step kind=phase at=app.c:2",
             "region solve at=app.c:9",
             "region MPI_Barrier class=global_sync kind=operation",
             "region MPI_Send class=outbound kind=operation",
             "region MPI_Recv class=inbound kind=operation"]
    for rank in range(ranks):
        lines += [f"process rank={rank}", "0 enter main"]
        now = 0
        for step in range(1, STEPS + 1):
            delay = DELAY_NS if step == SLOW_STEP else 0
            arrival, end = now + 600, now + STEP_NS + delay
            lines += [f"{now} enter step@app.c:2", f"{now} enter solve@app.c:3", f"{arrival} leave"]
            if delay and rank == SLOW_RANK:
                lines += [f"{arrival} enter stall@app.c:4", f"{arrival + delay} leave"]
                arrival += delay
            lines += [f"{arrival} enter MPI_Barrier@app.c:5", f"{end} collective 0 0 0 0 0",
                      f"{end} leave", f"{end} leave"]
            now = end
        if rank == 0:
            lines += [f"{now + 500} enter MPI_Send@app.c:6", f"{now + 500} transfer 0 1 64 0 7",
                      f"{now + 600} leave"]
        if rank == 1:
            lines += [f"{now + 100} enter MPI_Recv@app.c:7", f"{now + 800} transfer 1 0 64 0 7",
                      f"{now + 800} leave"]
        lines.append(f"{now + 1000} leave")
    return scripted(path, "\n".join(lines), sources={"app.c": SOURCE}, chunk_events=16)
