"""Which tests `./dev aarch64` runs under qemu-user, and which of them that cannot run."""
import os
import zlib
from collections import defaultdict
from fnmatch import fnmatchcase

import pytest

RECORDERS_FILES = """
    aarch64 api calls files futex heap mpi_collectives mpi_messages openmp ppwrun_signals
    probe_api programs pthreads recorder_library snapshots throttling triggers unruly_* wrapper
""".split()
UNIT_TESTS = "chunk deflate counters hwpc_report probe_text protocol".split()

# By what qemu-user lacks: the tests, with their parameters, that need it.
SKIPPED = {
    "refuses a child with no exit signal, which is how functions are found by name": [
        "the_selective_file_excludes", "the_selective_file_knows", "the_trace_runs_from_one_entry",
        "conditions[[]", "a_trigger_is_never_throttled", "a_deep_stack_is_restated",
        "other_threads_and_forked_children_follow", "triggers_that_do_nothing"],
    "runs vfork as fork, and ignores MADV_WIPEONFORK": [
        "children_that_share_or_copy_memory", "system_popen_and_posix_spawn"],
    "deadlocks when threads fork at once": ["many_threads_fork_at_once"],
    "has no robust mutexes": ["errors_and_cancellation_are_unchanged"],
    "renumbers the real-time signals": ["a_handled_signal_arrives_exactly_once"],
    "does not reuse an unloaded library's address": ["plugins_that_reuse_an_address"],
    "makes a launcher as busy as its program": ["a_launcher_is_no_part"],
    "gives no AT_MINSIGSTKSZ": ["samples_do_not_overrun_a_signal_stack"],
    "grows with each thread that has ended": ["thousands_of_brief_threads"],
}


def is_the_recorders(item):
    if item.path.name == "test_programs.py":
        return item.callspec.id.removesuffix("_test") in UNIT_TESTS
    return any(fnmatchcase(item.path.name, f"test_{name}.py") for name in RECORDERS_FILES)


def one_case_of_each(items):
    """The same on every run, and spread over the compilers. Cases that skip cost nothing."""
    cases = defaultdict(list)
    for item in items:
        if not item.get_closest_marker("skip"):
            is_whole = item.path.name in ("test_aarch64.py", "test_programs.py")
            cases[item.name if is_whole else item.originalname].append(item)
    chosen = {found[zlib.crc32(name.encode()) % len(found)] for name, found in cases.items()}
    return [item for item in items if item in chosen or item.get_closest_marker("skip")]


def choose(config, items):
    """Files that are named on the command line may be any, and -k runs every case that matches."""
    if config.args_source != config.ArgsSource.ARGS:
        items[:] = filter(is_the_recorders, items)
    for item in items:
        if "openmpi" in item.name:
            item.add_marker(pytest.mark.skip(reason="only MPICH is unpacked for AArch64"))
        for reason, patterns in SKIPPED.items():
            if any(fnmatchcase(item.name, f"test_{pattern}*") for pattern in patterns):
                item.add_marker(pytest.mark.skip(reason=f"qemu-user {reason}"))
    if not config.option.keyword and not os.environ.get("PPW_TEST_LONG"):
        items[:] = one_case_of_each(items)
