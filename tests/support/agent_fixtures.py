"""Fixtures that leave no agent and no program behind, and a program that does as it is told."""
import os
import subprocess
from pathlib import Path

import pytest

from support.agent_client import Client, end_server

# After each line from the FIFO `orders`, it runs that line and says "done".
OBEDIENT = ["sh", "-c", 'exec 3<>orders; echo done; while read -r order <&3; do eval "$order"; '
            'echo done; done']


@pytest.fixture
def connect():
    clients = []

    def connect_one(*arguments, **options):
        clients.append(Client(*arguments, **options))
        return clients[-1]

    yield connect_one
    end_server()
    for client in clients:
        client.close()


@pytest.fixture
def client(connect):
    return connect()


@pytest.fixture
def bystander():
    """A process to attach to, which ends with status 7 when its input does."""
    with subprocess.Popen(["sh", "-c", "echo; read x; exit 7"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield process
        process.kill()


def start_obedient(client, **plan):
    os.mkfifo("orders")
    started = client.start(*OBEDIENT, **plan)
    client.until(lambda: b"done\n" in started.journal.output())
    return started


def tell(line):
    Path("orders").write_text(line + "\n")


def order(client, started, line):
    before = started.journal.output().count(b"done\n")
    tell(line)
    client.until(lambda: started.journal.output().count(b"done\n") > before)


def await_readings(client, journal, count):
    wanted = len(journal.of("READING")) + count
    client.until(lambda: len(journal.of("READING")) >= wanted)
