"""Records real LTTng traces, with a daemon that has namespaces of its own and so meets no other."""
import subprocess

import pytest

from support.product import BUILD, PREFIX, run

SERVERS = BUILD / "servers" / "usr"
ALONE = ("unshare", "--map-root-user", "--mount", "--net", "--pid", "--fork", "--kill-child")
FUNCTIONS = "LD_PRELOAD='liblttng-ust-cyg-profile.so liblttng-ust-dl.so'"
FAST_FUNCTIONS = "LD_PRELOAD=liblttng-ust-cyg-profile-fast.so"

# The daemon ends with the shell, which is the first process of its namespace.
START = """set -e
mount -t tmpfs tmpfs /run
mount -t tmpfs tmpfs /dev/shm
export LTTNG_HOME=$PWD PATH={servers}/bin:$PATH LTTNG_UST_REGISTER_TIMEOUT=-1
export LTTNG_UST_ALLOW_BLOCKING=1
lttng-sessiond --daemonize --no-kernel --consumerd64-path={consumer}
"""


def session(name, command, channel="--blocking-timeout=inf", contexts="vpid vtid procname",
            events="--all"):
    """Shell lines that trace a command into the folder `name`."""
    added = "".join(f" --type={context}" for context in contexts.split())
    return (f"lttng -n create {name} --output=$PWD/{name}\n"
            f"lttng -n enable-channel -u {channel} c\nlttng -n enable-event -u -c c {events}\n"
            + (f"lttng -n add-context -u{added}\n" if added else "")
            + f"lttng -n start\n{command}\nlttng -n destroy\n")


def lack():
    """Why no trace can be recorded and read here, or None."""
    if not (PREFIX / "lib" / "ppw" / "ppw-read-ctf").exists():
        return "PPW was built without libbabeltrace2"
    if not (SERVERS / "bin" / "lttng-sessiond").exists():
        return "./dev setup has not unpacked lttng-tools"
    if subprocess.run([*ALONE, "true"], capture_output=True).returncode:
        return "namespaces are not allowed"
    return None


def record(folder, *sessions):
    if reason := lack():
        pytest.skip(reason)
    (consumer,) = SERVERS.glob("lib/*/lttng/libexec/lttng-consumerd")
    run(*ALONE, "bash", "-c", START.format(servers=SERVERS, consumer=consumer) + "".join(sessions),
        cwd=folder)
