"""A scripted run with transfers, lock waits and several classes of time, all known by hand."""
from support.scripted import scripted

SOURCE = "".join(f"line {number}\n" for number in range(1, 10))
SCRIPT = """
    region send class=outbound kind=operation; region recv class=inbound kind=operation
    region get class=inbound kind=operation; region lock class=lock kind=operation
    process rank=0
    0 enter main
    10 enter send@/src/ring.c:2; 10 transfer 0 1 100; 20 leave
    20 enter send@/src/ring.c:2; 20 transfer 0 1 120; 30 leave
    30 enter send@/src/ring.c:3; 30 transfer 0 1 4096; 40 leave
    40 enter send@/src/ring.c:3; 40 transfer 0 0 0; 50 leave
    50 enter lock@/src/ring.c:6; waited 30 holder=1 at=lock@/src/ring.c:8; 80 leave
    80 enter lock@/src/ring.c:6; waited 10 holder=1 at=lock@/src/ring.c:8; 90 leave
    100 leave
    thread
    0 enter work; 0 enter lock@/src/ring.c:8; waited 5; 5 leave; 100 leave
    thread working=0
    1000 exit
    process rank=1
    0 enter main
    0 enter recv@/src/ring.c:4; 40 transfer 1 0 100; 40 transfer 1 0 120; 40 leave
    40 enter get@/src/other.c:2; 40 transfer 3 0 8; 50 leave
    100 leave
"""


def exchanges(path="a.ppw", **options):
    return scripted(path, SCRIPT, sources={"/src/ring.c": SOURCE}, **options)
