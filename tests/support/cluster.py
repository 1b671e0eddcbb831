"""Makes hosts out of namespaces: each has its own network, name, local disk and clock."""
import contextlib
import os
import shlex
import subprocess
from pathlib import Path

import pytest

from support.building import need
from support.product import run
from support.sanitizers import SANITIZER

HOSTS = ["alpha", "beta", "gamma"]

# Stands in for ssh: options, a host, and a command for a shell with a fresh environment.
AGENT = """\
#!/bin/sh
while [ "${{1#-}}" != "$1" ]; do shift; done
holder=$(cat {folder}/"$1".pid) || exit 255
shift
exec env -i PATH="$PATH" HOME=/ nsenter -t "$holder" -n -m -u -T sh -c "$*"
"""


class Cluster:
    """`local` is a different folder on each host. disk(HOST) shows that host's from outside."""

    def __init__(self, folder):
        self.folder, self.local, self.agent = folder, folder / "local", folder / "agent"

    def disk(self, host):
        return self.folder / host

    def command(self, host, *words, env=None):
        settings = [f"{name}={value}" for name, value in (env or {}).items()]
        line = shlex.join(["env", "-C", str(Path.cwd()), *settings, *map(str, words)])
        return [self.agent, host, f"exec {line}"]

    def run(self, host, *words, env=None, **options):
        return run(*self.command(host, *words, env=env), timeout=90, **options)

    def mpirun(self, mpi, **ranks):
        """The launcher's words for so many ranks on each host."""
        hosts = ",".join(f"{host}:{count}" for host, count in ranks.items())
        if mpi == "mpich":  # over TCP, MPICH 4.0 on UCX often hangs in MPI_Finalize by itself
            # ./dev sanitize sets this too, but the agent clears the environment.
            unhooked = ["-genv", "UCX_MEM_EVENTS", "no"] if SANITIZER == "thread" else []
            return ["mpirun.mpich", "-launcher", "ssh", "-launcher-exec", self.agent, *unhooked,
                    "-genv", "UCX_TLS", "self,sm", "-hosts", hosts]
        settings = {"plm_rsh_agent": self.agent, "plm_rsh_no_tree_spawn": 1, "pml": "ob1",
                    "btl": "self,tcp", "mpi_yield_when_idle": 1, "odls_base_sigkill_timeout": 0,
                    "rtc": "^hwloc"}
        return ["mpirun.openmpi", "--allow-run-as-root", "--bind-to", "none", "--host", hosts,
                *(word for pair in settings.items() for word in ("--mca", *pair))]


def start_host(stack, cluster, number, network):
    """Its monotonic clock is 1,000 seconds ahead of the one before."""
    host = HOSTS[number]
    cluster.disk(host).mkdir()
    script = ('hostname "$0" && mount --bind "$1" "$2" && mount --bind "$3" /etc/hosts && '
              "echo $$ && exec cat")
    holder = stack.enter_context(subprocess.Popen(
        ["ip", "netns", "exec", network, "unshare", "--mount", "--uts", "--time", "--fork",
         f"--monotonic={1000 * number}", "sh", "-c", script, host, cluster.disk(host),
         cluster.local, cluster.folder / "hosts"],
        stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True))
    pid = holder.stdout.readline()
    if not pid:
        pytest.skip(f"namespaces are not allowed here: {holder.stderr.read().strip()}")
    (cluster.folder / f"{host}.pid").write_text(pid)


def make_network(stack, name):
    made = run("ip", "netns", "add", name, status=None)
    if made.returncode:
        pytest.skip(f"network namespaces are not allowed here: {made.stderr.strip()}")
    stack.callback(run, "ip", "netns", "delete", name)
    return name


@contextlib.contextmanager
def cluster_in(folder):
    """The hosts are joined by a switch in a namespace of its own, and reach nothing else."""
    need("ip", "unshare", "nsenter")
    cluster = Cluster(folder)
    cluster.local.mkdir()
    cluster.agent.write_text(AGENT.format(folder=shlex.quote(str(folder))))
    cluster.agent.chmod(0o755)
    (folder / "hosts").write_text("127.0.0.1 localhost\n" + "".join(
        f"10.77.0.{number + 1} {host}\n" for number, host in enumerate(HOSTS)))
    with contextlib.ExitStack() as stack:
        switch = make_network(stack, f"ppw-{os.getpid()}-switch")
        run("ip", "-n", switch, "link", "add", "switch", "up", "type", "bridge")
        for number, host in enumerate(HOSTS):
            network = make_network(stack, f"ppw-{os.getpid()}-{host}")
            run("ip", "-n", switch, "link", "add", host, "up", "master", "switch", "type", "veth",
                "peer", "name", "eth0", "netns", network)
            run("ip", "-n", network, "-batch", "-", input="link set lo up\nlink set eth0 up\n"
                f"address add 10.77.0.{number + 1}/24 dev eth0\n")
            start_host(stack, cluster, number, network)
        yield cluster
