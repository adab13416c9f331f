"""Runs the scorecard and prints Markdown tables. Each miss and false alarm goes to stderr."""

from __future__ import annotations

import argparse
import random
import sys
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path

from benchmarks.scorecard import content_faults, label_faults, peers, value_faults  # noqa: F401
from benchmarks.scorecard.judging import inspected, miss
from benchmarks.scorecard.planting import FAULTS
from benchmarks.scorecard.printing import Scores, print_table
from benchmarks.scorecard.sets import SETS, Set, twin

_US, _TWINS = "tfx-inspect", "Twins with a false warning"
_CODES = {fault.code for fault in FAULTS.values()}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scorecard", description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder with the sets that sets.py reads")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--faults", nargs="*", choices=FAULTS, default=list(FAULTS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    parser.add_argument("--twins", type=int, default=10, help="for each set and seed")
    parser.add_argument("--tfdv", action="store_true", help="compare with TFDV")
    parser.add_argument("--deepchecks", metavar="PYTHON", help="a Python that has it, to compare")
    options = parser.parse_args()
    others: dict[str, peers.Peer] = {"TFDV": peers.tfdv} if options.tfdv else {}
    others |= {"deepchecks": peers.deepchecks(options.deepchecks)} if options.deepchecks else {}
    scores: Scores = defaultdict(lambda: defaultdict(Counter))
    for name in options.sets:
        source = SETS[name](options.corpus)
        for seed in options.seeds:
            _score_twins(
                scores, name, source, range(1000 * seed, 1000 * seed + options.twins), others
            )
            _score_faults(scores, name, source, 1000 * seed, options.faults, others)
    tools = [_US, *others]
    print_table("Planted fault", [*sorted(_CODES & set(scores)), "All", _TWINS], tools, scores)
    print_table("Set", options.sets, tools, scores)


def _score_twins(
    scores: Scores, name: str, source: Set, seeds: range, others: Mapping[str, peers.Peer]
) -> None:
    """A warning of any code that is planted counts as false, even if the set has the fault."""
    for seed in seeds:
        case = twin(source, seed)
        with inspected(case) as (_, findings):
            raised = [finding for finding in findings if finding.at_least("warning")]
        false = [finding for finding in raised if finding.code in _CODES]
        scores[_TWINS][_US][bool(false)] += 1
        for finding in false:
            print(f"alarm: {name} {seed} {finding.code}: {finding.message}", file=sys.stderr)
        for tool, peer in others.items():
            if (alarms := peer(case)) is not None:
                scores[_TWINS][tool][bool(alarms)] += 1


def _score_faults(
    scores: Scores,
    name: str,
    source: Set,
    seed: int,
    faults: list[str],
    others: Mapping[str, peers.Peer],
) -> None:
    """A peer is credited for any alarm that it does not raise on the twin."""
    usual = {tool: peer(twin(source, seed)) for tool, peer in others.items()}
    for title in faults:
        fault = FAULTS[title]
        for number, strength in enumerate(fault.strengths):
            case = twin(source, seed)
            planted = fault.plant(case, random.Random(f"{seed} {title} {number}"), strength)
            if planted is None:
                continue
            if missed := miss(case, fault.code, planted):
                where = f"{name} {seed} {title} {strength} {planted.feature}"
                print(f"miss: {where}: {missed}", file=sys.stderr)
            found = {_US: not missed}
            found |= {t: bool(others[t](case) - own) for t, own in usual.items() if own is not None}
            for row in (fault.code, name, "All"):
                for tool, is_found in found.items():
                    scores[row][tool][is_found] += 1


if __name__ == "__main__":
    main()
