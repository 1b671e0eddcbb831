"""What the recorder brings into a user's process."""
import re
from pathlib import Path

from support.product import PREFIX, run

LIBRARY = PREFIX / "lib/ppw/libppw.so"


def symbols(*options):
    listing = run("nm", "-D", *options, LIBRARY).stdout
    names = {line.split()[-1].split("@")[0] for line in listing.splitlines()}
    return {name for name in names if not name.endswith("_ppw_reals")}  # listed, but hidden


def test_it_needs_only_the_c_library():
    needed = re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "-d", LIBRARY).stdout)
    assert needed and all(re.match(r"libc\.|libdl\.|libpthread\.|ld-", name) for name in needed)


def test_it_exports_its_entry_point_its_wrappers_and_the_probe_api_only():
    wrapped = set(re.findall(r"--wrap=(.*)", (PREFIX / "lib/ppw/static-link.txt").read_text()))
    headers = Path(__file__).parents[2].glob("record/probes/*.h")
    header = "".join(path.read_text() for path in headers)
    api = set(re.findall(r"PPW_EXPORT[^(]*\b(ppw_probe_\w+)\(", header))
    families = ("P?MPI_|mpi_|sh(mem|malloc|realloc|free)|start_pes|GOMP_|GLIBC_|OMP_|PPW$|ompt?_|"
                "__kmpc_doacross_|VERSION$")
    others = {name for name in symbols("--defined-only") if not re.match(families, name)}
    assert others == wrapped | api | {"ppw_recorder_attach", "dlclose", "dlsym"}


def test_it_calls_no_stdio_and_never_ends_the_program():
    assert not symbols("--undefined-only") & {
        "printf", "fprintf", "snprintf", "puts", "fopen", "exit", "abort", "dl_iterate_phdr"}
