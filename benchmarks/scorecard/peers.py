"""What TFDV and deepchecks say of a case. Each gives the names of its alarms."""

from __future__ import annotations

import os
import pickle
import subprocess
from collections.abc import Callable
from pathlib import Path

from benchmarks.scorecard.sets import Case
from tests.writing import example

Peer = Callable[[Case], set[str] | None]

_SKEW = 0.1


def tfdv(case: Case) -> set[str]:
    from tensorflow_data_validation.statistics.stats_impl import generate_statistics_in_memory
    from tfx_bsl.coders.example_coder import ExamplesToRecordBatchDecoder

    def statistics(split: str) -> object:
        payloads = [example(record) for record in case.records(split)]
        return generate_statistics_in_memory(ExamplesToRecordBatchDecoder().DecodeBatch(payloads))

    return {": ".join(each) for each in anomalies(statistics("train"), statistics("eval"))}


def anomalies(train: object, held_out: object) -> set[tuple[str, str]]:
    """Validates both splits against the schema of training, with a skew limit on each feature."""
    import tensorflow_data_validation as validation

    schema = validation.infer_schema(train)
    for feature in schema.feature:
        feature.skew_comparator.infinity_norm.threshold = _SKEW
        feature.skew_comparator.jensen_shannon_divergence.threshold = _SKEW
    found = (
        validation.validate_statistics(train, schema, serving_statistics=held_out),
        validation.validate_statistics(held_out, schema),
    )
    return {
        (name, reason.short_description)
        for each in found
        for name, anomaly in each.anomaly_info.items()
        for reason in anomaly.reason
    }


def deepchecks(python: str) -> Peer:
    """It runs only on tables."""
    ask = deepchecks_process(python)

    def alarms(case: Case) -> set[str] | None:
        source = case.source
        if not source.is_table:
            return None
        found = ask((case.records("train"), case.records("eval"), source.label, source.has_classes))
        return {*found, *(f"{check}: {name}" for check, names in found.items() for name in names)}

    return alarms


def deepchecks_process(python: str) -> Callable[[tuple], dict[str, set[str]]]:
    """Starts it in an environment of its own, with its calls home turned off."""
    quiet = {
        "DISABLE_DEEPCHECKS_ANONYMOUS_TELEMETRY": "True",
        "DISABLE_LATEST_VERSION_CHECK": "True",
    }
    script = Path(__file__).with_name("run_deepchecks.py")
    process = subprocess.Popen(
        [python, str(script)], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=os.environ | quiet
    )

    def ask(task: tuple) -> dict[str, set[str]]:
        pickle.dump(task, process.stdin)
        process.stdin.flush()
        return pickle.load(process.stdout)

    return ask
