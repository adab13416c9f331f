"""Runs a cluster until Ctrl-C, and prints how to use it: python -m scripts.clusters ENGINE"""

from __future__ import annotations

import argparse
import contextlib
import signal
import tempfile
from pathlib import Path

from scripts.clusters import install
from scripts.clusters.engines import cluster, worker_pool


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine", choices=install.ENGINES)
    engine = parser.parse_args().engine
    install.main((engine,))
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    with (
        contextlib.suppress(KeyboardInterrupt),
        tempfile.TemporaryDirectory() as folder,
        cluster(engine, Path(folder)) as running,
        worker_pool(Path(folder)) as workers,
    ):
        print(f"Its page is at {running.page}, and its logs are in {folder}. Ctrl-C stops it.")
        print(f"beam_pipeline_args={[*running.arguments, *workers]}", flush=True)
        while True:
            signal.pause()


main()
