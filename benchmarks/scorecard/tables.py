"""Scores the warnings on real tables. Each miss and false alarm goes to stderr."""

from __future__ import annotations

import argparse
import csv
import shlex
import subprocess
import sys
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

import msgspec
import pandas as pd

import tfx_inspect
from benchmarks.scorecard import peers
from benchmarks.scorecard.printing import Scores, print_table

# A kind of fault and the columns that are named. Any kind of bad value is `_VALUE`.
Alarm = tuple[str, frozenset[str]]
Tool = Callable[[Path, str], set[Alarm]]

_US, _VALUE = "tfx-inspect", "value"
_FOUND, _RIGHT = "Known faults found", "Warnings that are right"
_HARMFUL, _GUESSED = "Remedies that lose good rows", "Labels guessed with no option"
_WRONG = "Labels guessed wrongly"
# Our codes and the checks of deepchecks, by the kind of fault in whole records that they find.
_KINDS = {
    "leak": {"label-leak", "Feature Label Correlation", "Identifier Label Correlation"},
    "duplicates": {"duplicates", "near-duplicates", "Data Duplicates"},
    "label-conflict": {"label-conflict", "Conflicting Labels"},
    "sorted": {"unshuffled"},
    "variants": {"category-variants", "String Mismatch"},
    "other": {"label-imbalance", "Feature-Feature Correlation"},
}


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.scorecard.tables", description=__doc__
    )
    parser.add_argument("folder", type=Path, help="it has TABLES.tsv, and a CSV file for each line")
    parser.add_argument("--tfdv", action="store_true", help="compare with TFDV")
    parser.add_argument("--deepchecks", metavar="PYTHON", help="a Python that has it, to compare")
    options = parser.parse_args()
    warnings.simplefilter("ignore", tfx_inspect.InspectWarning)
    tools: dict[str, Tool] = {_US: _ours, "TFDV": _tfdv} if options.tfdv else {_US: _ours}
    tools |= {"deepchecks": _deepchecks(options.deepchecks)} if options.deepchecks else {}
    scores: Scores = defaultdict(lambda: defaultdict(Counter))
    with open(options.folder / "TABLES.tsv", encoding="utf-8") as file:
        for line in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            path = options.folder / f"{line['name']}.csv"
            for name, tool in tools.items():
                _score_alarms(scores, name, line, tool(path, line["label"]))
            _score_remedies(scores, line, path)
            guess = tfx_inspect.inspect(path).contents.label
            scores[_GUESSED][_US][guess == line["label"]] += 1
            scores[_WRONG][_US][guess not in (None, line["label"])] += 1
    print_table("", [_FOUND, _RIGHT, _HARMFUL, _GUESSED, _WRONG], list(tools), scores)


def _score_alarms(scores: Scores, tool: str, line: dict[str, str], alarms: set[Alarm]) -> None:
    must, may = (list(filter(None, line[key].split(";"))) for key in ("must_warn", "may_warn"))
    for fault in must:
        is_found = any(_matches(fault, alarm) for alarm in alarms)
        scores[_FOUND][tool][is_found] += 1
        if not is_found:
            print(f"miss: {tool} {line['name']} {fault}", file=sys.stderr)
    for alarm in alarms:
        is_right = any(_matches(fault, alarm) for fault in must + may)
        scores[_RIGHT][tool][is_right] += 1
        if not is_right:
            print(f"alarm: {tool} {line['name']} {alarm[0]} {sorted(alarm[1])}", file=sys.stderr)


def _matches(fault: str, alarm: Alarm) -> bool:
    kind, column = fault.split(":", 1)
    is_kind = kind == "any" or _kind_of(alarm[0]) == (kind if kind in _KINDS else _VALUE)
    return is_kind and (column == "*" or column in alarm[1])


def _kind_of(check: str) -> str:
    return next((kind for kind, checks in _KINDS.items() if check in checks), _VALUE)


def _score_remedies(scores: Scores, line: dict[str, str], path: Path) -> None:
    """Runs each printed line, which may drop no more rows than the table is known to spare."""
    allowed = 0 if line["keep_rows"] == "all" else int(line["keep_rows"].split()[0])
    findings = tfx_inspect.inspect(path, label=line["label"]).findings
    for remedy in {finding.clean for finding in findings if finding.clean}:
        command = [sys.executable, "-m", "tfx_inspect", *shlex.split(remedy)[1:]]
        done = subprocess.run([*command, "--dry-run", "--json"], capture_output=True, check=True)
        dropped = sum(msgspec.json.decode(done.stdout)["dropped"].values())
        scores[_HARMFUL][_US][dropped > allowed] += 1


def _ours(path: Path, label: str) -> set[Alarm]:
    findings = tfx_inspect.inspect(path, label=label).findings
    return {(f.code, frozenset(f.features)) for f in findings if f.at_least("warning")}


def _tfdv(path: Path, label: str) -> set[Alarm]:
    """Two random thirds of the rows give the schema, as in a pipeline with CsvExampleGen."""
    import tensorflow_data_validation as validation

    frame = _read(path)
    train = frame.sample(frac=2 / 3, random_state=0)
    splits = train, frame.drop(train.index)
    found = peers.anomalies(*map(validation.generate_statistics_from_dataframe, splits))
    return {(reason, frozenset([name])) for name, reason in found}


def _deepchecks(python: str) -> Tool:
    ask = peers.deepchecks_process(python)

    def alarms(path: Path, label: str) -> set[Alarm]:
        frame = _read(path)
        has_classes = frame[label].dtype == object or frame[label].nunique() <= 10
        found = ask((frame.to_dict("list"), None, label, bool(has_classes)))
        return {(check, frozenset(columns)) for check, columns in found.items()}

    return alarms


def _read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, sep=None, engine="python", encoding="utf-8-sig")


if __name__ == "__main__":
    main()
