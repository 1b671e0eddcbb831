"""Servers on loopback for monitoring from afar: the real sshd, and a stand-in for adb's."""
import contextlib
import getpass
import os
import re
import socket
import socketserver
import struct
import subprocess
import threading
from pathlib import Path

import pytest

from support.building import need
from support.probing import in_namespace
from support.product import BUILD, PREFIX, run

SSHD = (BUILD / "servers/usr/sbin/sshd").resolve()
PASSWORD = "pass 'w$rd\" é"
HASH = ("$6$rounds=1000$ppwtests$iIkLIt2SMjwDQ25dUQNcvZ9UyBeQsKLp3xkIe29K8wP87/MuZlPIvDVdfyHHa3Kp"
        "5GRVF/UhBKDQW6k.oqloy1")


def without_network():
    """There, only loopback is up, nothing listens, and no name server is asked."""
    Path("nsswitch.conf").write_text("passwd: files\ngroup: files\nhosts: files\n")
    return in_namespace("ip link set lo up && mount --bind nsswitch.conf /etc/nsswitch.conf",
                        "--net", *(["--map-root-user"] if os.geteuid() else []))


def make_key(name, passphrase=""):
    run("ssh-keygen", "-q", "-t", "ed25519", "-a", "1", "-N", passphrase, "-f", f"./{name}")
    return Path(f"{name}.pub").read_text()


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), None)
        self.port = self.server_address[1]
        self.links = []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def finish_request(self, link, _):
        self.links.append(link)
        with contextlib.suppress(OSError, EOFError):
            self.talk(link)

    def cut(self):
        """Drops every connection, as a failing network would."""
        while self.links:
            with contextlib.suppress(OSError):
                self.links.pop().shutdown(socket.SHUT_RDWR)

    def __exit__(self, *_):
        self.shutdown()
        self.cut()
        self.server_close()


class Sshd(Server):
    """It runs sshd for each connection, as inetd does. Logging in prints a banner and noise."""

    def __init__(self):
        need("ssh", "ssh-keygen")
        if not SSHD.exists():
            pytest.skip("sshd is not unpacked; run ./dev setup")
        self.folder, self.user, self.prefix = Path.cwd(), getpass.getuser(), []
        self.host_key = make_key("host-key")
        Path("authorized").write_text(make_key("a 100% key"))
        Path("banner").write_text("Permission denied (to some). Connection refused (by others).\n")
        if os.geteuid() == 0:
            self.make_accounts()
        self.configure()
        # It tries to switch off what must stay on.
        Path("ssh_config").write_text(
            f"UserKnownHostsFile {self.folder}/known_hosts\nGlobalKnownHostsFile /dev/null\n"
            "IdentityAgent none\nIdentityFile none\nKexAlgorithms curve25519-sha256\n"
            "StrictHostKeyChecking no\nRequestTTY force\nLogLevel QUIET\n")
        super().__init__()
        self.address = [f"--ssh={self.user}@127.0.0.1", f"--port={self.port}",
                        "--ssh-config=ssh_config"]
        self.options = [*self.address, "--key=a 100% key"]
        Path("known_hosts").write_text(f"[127.0.0.1]:{self.port} {self.host_key}")

    def make_accounts(self):
        """As root, sshd wants an account and a folder that this machine need not have."""
        Path("passwd").write_text(f"{self.user}:x:0:0::{self.folder}:/bin/sh\n"
                                  "sshd:x:65534:65534::/run/sshd:/bin/false\n")
        Path("shadow").write_text(f"{self.user}:{HASH}:::::::\n")
        self.prefix = in_namespace("mount --bind passwd /etc/passwd && mount --bind shadow "
                                   "/etc/shadow && mount -t tmpfs none /run && mkdir /run/sshd")

    def configure(self, host_key="host-key", passwords="no"):
        if passwords == "yes" and not self.prefix:
            pytest.skip("only root can give sshd a password to check")
        login = f"cd {self.folder}; printf 'ppw-agent \\376noise'; echo more >&2"
        Path("sshd_config").write_text(f"""
            HostKey {self.folder}/{host_key}
            AuthorizedKeysFile {self.folder}/authorized
            Banner {self.folder}/banner
            PasswordAuthentication {passwords}
            KbdInteractiveAuthentication no
            PermitRootLogin yes
            PermitUserRC no
            StrictModes no
            SetEnv PPW_AGENT_DIR={os.environ['PPW_AGENT_DIR']} PATH={PREFIX}/bin:/usr/bin:/bin
            ForceCommand {login}; eval "$SSH_ORIGINAL_COMMAND"
            """)

    def talk(self, link):
        subprocess.run([*self.prefix, SSHD, "-i", "-f", self.folder / "sshd_config", "-E",
                        self.folder / "sshd.log"], stdin=link, stdout=link, cwd=self.folder)


class AdbServer(Server):
    """Speaks the host's side of adb's protocol. Its devices' shell is this machine's."""
    PACKET = struct.Struct("<BI")
    STDIN, STDOUT, STDERR, EXIT = range(4)

    def __init__(self):
        need("adb")
        self.version = int(re.search(r"version 1\.0\.(\d+)", run("adb", "version").stdout)[1])
        self.devices, self.features, self.requests = ["one"], "shell_v2", []
        super().__init__()
        self.options = ["--adb=localhost", f"--port={self.port}"]

    @staticmethod
    def receive(link, size):
        data = link.recv(size, socket.MSG_WAITALL) if size else b""
        if len(data) < size:
            raise EOFError
        return data

    def refusal(self, request):
        serial = re.match(r"host(?:-serial:(.*):features|:t\w+:(?:serial:)?(?!any$)(.*))", request)
        if serial:
            name = serial[1] or serial[2]
            return None if name in self.devices else f"device '{name}' not found"
        return {0: "no devices/emulators found", 1: None}.get(len(self.devices),
                                                              "more than one device/emulator")

    def talk(self, link):
        while True:
            request = self.receive(link, int(self.receive(link, 4), 16)).decode()
            self.requests.append(request)
            if request.startswith("shell,v2,"):
                return self.shell(link, request.partition("raw:")[2])
            refusal = request != "host:version" and self.refusal(request)
            if refusal or request == "host:version" or request.endswith(":features"):
                text = refusal or (self.features if "features" in request
                                   else f"{self.version:04x}")
                status = "FAIL" if refusal else "OKAY"
                return link.sendall(f"{status}{len(text):04x}{text}".encode())
            link.sendall(b"OKAY" + bytes(8 * request.startswith("host:tport")))

    def shell(self, link, command):
        link.sendall(b"OKAY")
        with subprocess.Popen(["sh", "-c", command], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              stderr=subprocess.PIPE, bufsize=0) as shell:
            threading.Thread(target=self.pass_input, args=[link, shell.stdin], daemon=True).start()
            for kind, pipe in ((self.STDOUT, shell.stdout), (self.STDERR, shell.stderr)):
                while data := pipe.read(1 << 16):
                    link.sendall(self.PACKET.pack(kind, len(data)) + data)
            link.sendall(self.PACKET.pack(self.EXIT, 1) + bytes([shell.wait() & 255]))

    def pass_input(self, link, pipe):
        with contextlib.suppress(OSError, EOFError, ValueError), pipe:
            while True:
                kind, size = self.PACKET.unpack(self.receive(link, self.PACKET.size))
                if kind != self.STDIN:
                    return
                pipe.write(self.receive(link, size))
