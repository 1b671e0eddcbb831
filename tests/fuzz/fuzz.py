"""Runs libFuzzer on each parser, under AddressSanitizer and UndefinedBehaviorSanitizer."""
import argparse
import os
import random
import re
import resource
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat
from pathlib import Path

from fuzz.seeds import SEEDS, make_bases
from support.product import BUILD, PREFIX, ROOT

HOME = BUILD / "fuzz"
QUICK_MUTATIONS = 300
LIMITS = ["-timeout=60", "-rss_limit_mb=2048", "-malloc_limit_mb=1024", "-max_len=4096",
          "-print_final_stats=1",
          "-entropic=0", "-print_funcs=0", "-purge_allocator_interval=-1"]  # these halve the rate


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def with_mutations(name, seeds):
    """The same inputs every time, which libFuzzer's own choices are not. Spools differ from one
    recording to the next, so an edit would not hit the same field: they get none."""
    chance = random.Random(name)

    def mutated(seed):
        for _ in range(chance.randint(1, 4)):
            at = chance.randint(0, len(seed))
            new = chance.choice([chance.randbytes(chance.randint(0, 4)), b"9" * 19, b"-",
                                 seed[chance.randint(0, at):][:20]])
            seed = seed[:at] + new + seed[at + chance.choice([0, len(new)]):]
        return seed

    count = 0 if name == "spools" else QUICK_MUTATIONS
    return seeds + [mutated(chance.choice(seeds)) for _ in range(count)]


def wait_for(fuzzer, seconds):
    """Returns its status, having asked it to stop after `seconds` of CPU time. libFuzzer's own
    limit is of the wall's time, of which a busy machine gives it only a part."""
    while seconds and fuzzer.poll() is None:
        user, system = Path(f"/proc/{fuzzer.pid}/stat").read_text().split()[13:15]
        if int(user) + int(system) >= seconds * os.sysconf("SC_CLK_TCK"):
            fuzzer.send_signal(signal.SIGUSR1)
            break
        time.sleep(1)
    return fuzzer.wait()


def fuzz(name, seconds, bases):
    """Returns whether it found nothing, and what to print. Without seconds it is the quick run."""
    start = cpu_seconds()
    with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch:
        seeds, corpus = Path(scratch, "seeds"), HOME / "corpus" / name
        seeds.mkdir()
        corpus.mkdir(parents=True, exist_ok=True)
        inputs = SEEDS[name]() if seconds else with_mutations(name, SEEDS[name]())
        for number, seed in enumerate(inputs):
            (seeds / str(number)).write_bytes(seed)
        env = {"G_SLICE": "always-malloc", "UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1",
               "ASAN_OPTIONS": "quarantine_size_mb=32:allocator_release_to_os_interval_ms=-1",
               "LSAN_OPTIONS": f"suppressions={ROOT}/tests/fuzz/leaks.txt:print_suppressions=0",
               **os.environ, "PPW_FUZZ": name, "PPW_FUZZ_BASES": bases, "TMPDIR": scratch}
        command = [HOME / "tests/fuzz/ppw-fuzz", *LIMITS, f"-artifact_prefix={HOME}/{name}-",
                   corpus if seconds else "-runs=0", seeds]
        with open(Path(scratch, "log"), "w+", errors="replace") as log:
            status = wait_for(subprocess.Popen(command, cwd=scratch, env=env, stderr=log), seconds)
            log.seek(0)
            said = log.read()
    remarks = re.sub(r"(?m)^(#\d|INFO:|\tNEW_FUNC).*\n", "", said)
    if status:
        return False, f"{name}: FAILED\n{remarks}"
    runs = re.search(r"executed_units: (\d+)", said)[1]
    edges = re.findall(r"cov: (\d+)", said)[-1]
    return True, (f"{name}: {runs} inputs in {cpu_seconds() - start:.0f} s of CPU, {edges} edges"
                  + "".join(f"\n{line}" for line in re.findall(r".*runtime error.*", remarks)))


def main():
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(SEEDS)}")
    parser.add_argument("--seconds", type=int, default=0,
                        help="of CPU for each, keeping its corpus; without it, a quick seeded run")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    for name in set(arguments.names) - set(SEEDS):
        parser.error(f"there is no target {name}")
    os.environ["PATH"] = f"{PREFIX / 'bin'}{os.pathsep}{os.environ['PATH']}"
    # They stay, since an input that fails is a list of edits to them, until spools change.
    bases = HOME / "bases"
    last = bases / "runs/ring.ppw"
    if not last.exists() or last.stat().st_mtime < (ROOT / "format/wire/spool.h").stat().st_mtime:
        subprocess.run(["rm", "-rf", bases], check=True)
        bases.mkdir()
        os.chdir(bases)
        make_bases()
    is_clean = True
    with ProcessPoolExecutor(arguments.jobs) as pool:
        for passed, report in pool.map(fuzz, arguments.names or SEEDS, repeat(arguments.seconds),
                                       repeat(str(bases))):
            print(report, flush=True)
            is_clean &= passed
    return 0 if is_clean else 1


if __name__ == "__main__":
    sys.exit(main())
