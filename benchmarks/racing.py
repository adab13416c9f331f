"""Times two contenders in turn, each run in a process of its own, and prints the figures."""

from __future__ import annotations

import json
import math
import os
import statistics
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

# A race has at least three pairs, and more while they are quick.
_FEWEST_PAIRS, _MOST_PAIRS, _QUICK_SECONDS = 3, 7, 15
# Without cached bytecode, both sides would be timed compiling their source.
QUIET = {**os.environ, "TF_CPP_MIN_LOG_LEVEL": "3", "PYTHONDONTWRITEBYTECODE": ""}
RACE_COLUMNS = ("Benchmark", "Ours", "Cores busy", "Peer", "Peer's setting", "Ratio", "Range")


class Run(NamedTuple):
    seconds: float
    cpu: float
    facts: dict[str, float]


def pairs_of(
    ours: Callable[[], Run], peers: dict[str, Callable[[], Run]]
) -> tuple[list[tuple[Run, Run]], str]:
    """Runs of ours and the peer in turn, so that a slow spell hits both. Also the best setting."""
    first, trials = ours(), {setting: peer() for setting, peer in peers.items()}
    best = min(trials, key=lambda setting: trials[setting].seconds)
    pairs = [(first, trials[best])]
    while len(pairs) < _FEWEST_PAIRS or (
        len(pairs) < _MOST_PAIRS and sum(a.seconds + b.seconds for a, b in pairs) < _QUICK_SECONDS
    ):
        pairs.append((ours(), peers[best]()))
    for mine, theirs in pairs:
        _check_agreement(mine.facts, theirs.facts)
    return pairs, best


def print_race(name: str, pairs: list[tuple[Run, Run]], setting: str) -> None:
    ours, peers = zip(*pairs, strict=True)
    cores = statistics.median(run.cpu / run.seconds for run in ours)
    ratios = [peer.seconds / mine.seconds for mine, peer in pairs]
    row(name, median_time(ours), f"{cores:.1f}", median_time(peers), setting, *spread(ratios))


def median_time(runs: tuple[Run, ...]) -> str:
    return f"{statistics.median(run.seconds for run in runs):.3g} s"


def spread(ratios: list[float]) -> tuple[str, str]:
    return f"{statistics.median(ratios):.3g}x", f"{min(ratios):.3g} to {max(ratios):.3g}"


def folder_of(name: str) -> Path:
    # A child inherits its parent's peak memory, so the data is made in another process.
    command = [sys.executable, "-m", "benchmarks.data", name]
    return Path(subprocess.check_output(command, text=True).strip())


def contend(*arguments: str) -> Run:
    command = [sys.executable, "-m", "benchmarks.contenders", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, env=QUIET)
    if done.returncode:
        sys.exit(f"{' '.join(arguments)} failed:\n{done.stderr[-3000:]}")
    return Run(**json.loads(done.stdout.splitlines()[-1]))


def _check_agreement(ours: dict[str, float], theirs: dict[str, float]) -> None:
    for fact in sorted({*ours, *theirs}):
        if not math.isclose(
            ours.get(fact, math.nan), theirs.get(fact, math.nan), rel_tol=1e-6, abs_tol=1e-9
        ):
            sys.exit(
                f"We and the peer disagree on {fact}: {ours.get(fact)} and {theirs.get(fact)}."
            )


def header(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)
