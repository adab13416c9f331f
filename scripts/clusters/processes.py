"""Starts servers, waits for them, and stops them with all their children."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import socket
import subprocess
import time
import urllib.request
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

HOST = "127.0.0.1"
_PATIENCE = 120  # Seconds.


class Processes:
    """Processes that run in `folder`, each with a log there."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.running: dict[str, subprocess.Popen[bytes]] = {}
        self._started: dict[str, tuple[tuple[object, ...], Mapping[str, str] | None]] = {}

    def start(self, name: str, *command: object, env: Mapping[str, str] | None = None) -> None:
        self._started[name] = command, env
        with open(self.folder / f"{name}.log", "ab") as log:
            self.running[name] = subprocess.Popen(
                list(map(str, command)),
                cwd=self.folder,
                env={**os.environ, **(env or {})},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def stop(self, name: str) -> None:
        process = self.running.pop(name)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def restart(self, name: str) -> None:
        """Kills a process with no warning, and starts it again."""
        command, env = self._started[name]
        self.stop(name)
        self.start(name, *command, env=env)

    def wait_until(self, is_ready: Callable[[], object]) -> None:
        deadline = time.monotonic() + _PATIENCE
        while time.monotonic() < deadline:
            for name, process in self.running.items():
                if process.poll() is not None:
                    log = (self.folder / f"{name}.log").read_text()
                    raise RuntimeError(f"{name} ended:\n{log[-3000:]}")
            with contextlib.suppress(OSError):
                if is_ready():
                    return
            time.sleep(0.2)
        raise RuntimeError(f"A server did not start. The logs are in {self.folder}.")

    def wait_for_port(self, port: int) -> None:
        self.wait_until(lambda: socket.create_connection((HOST, port)).close() is None)


@contextlib.contextmanager
def processes_in(folder: Path) -> Iterator[Processes]:
    folder.mkdir(parents=True, exist_ok=True)
    processes = Processes(folder)
    try:
        yield processes
    finally:
        for name in list(processes.running):
            processes.stop(name)


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as held:
        servers = [held.enter_context(socket.create_server((HOST, 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in servers]


def fetch(url: str) -> str:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(url, timeout=30) as answer:
        return answer.read().decode()


def fetch_json(url: str) -> Any:
    return json.loads(fetch(url))
