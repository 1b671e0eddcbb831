"""Runs commands beside a real Slurm of one host, in namespaces that end with them."""
import platform
from pathlib import Path

import pytest

from support.product import BUILD, run

SERVERS = (BUILD / "servers/usr").resolve()
PLUGINS = SERVERS / f"lib/{platform.machine()}-linux-gnu/slurm-wlm"
APART = ["unshare", "--net", "--mount", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"]
CONFIGURATION = """\
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=ALL Default=YES
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
MpiDefault=pmix
SlurmUser=root
StateSaveLocation=/run
SlurmdSpoolDir=/run
MailProg=/bin/true
PluginDir={plugins}
"""
START = """\
set -e
hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo
mount -t tmpfs none /run
mount -t tmpfs none /sys/fs/cgroup
{servers}/sbin/slurmctld-wlm -D >slurm/controller.log 2>&1 &
{servers}/sbin/slurmd-wlm -D -d {servers}/sbin/slurmstepd-wlm >slurm/node.log 2>&1 &
until [ "$(sinfo --noheader --format=%t 2>/dev/null)" = idle ]; do sleep 0.1; done
set +e
"""


def beside_slurm(script, env):
    """Runs a shell script once the node is idle."""
    if not (SERVERS / "sbin/slurmd-wlm").exists():
        pytest.skip("Slurm is not unpacked; ./dev setup does that")
    if run(*APART, "true", status=None).returncode:
        pytest.skip("namespaces are not allowed here")
    Path("slurm").mkdir()
    Path("slurm/slurm.conf").write_text(CONFIGURATION.format(plugins=PLUGINS))
    Path("slurm/cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
    return run(*APART, "sh", "-c",
               f'PATH=$PATH:{SERVERS}/bin\n{START.format(servers=SERVERS)}{script}', timeout=90,
               env={**env, "SLURM_CONF": str(Path("slurm/slurm.conf").resolve()),
                    "LD_LIBRARY_PATH": str(PLUGINS)})
