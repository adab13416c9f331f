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
    """Validates both splits against the schema of training, with a skew limit on each feature."""
    import tensorflow_data_validation as validation
    from tensorflow_data_validation.statistics.stats_impl import generate_statistics_in_memory
    from tfx_bsl.coders.example_coder import ExamplesToRecordBatchDecoder

    def statistics(split: str) -> object:
        payloads = [example(record) for record in case.records(split)]
        return generate_statistics_in_memory(ExamplesToRecordBatchDecoder().DecodeBatch(payloads))

    train, held_out = statistics("train"), statistics("eval")
    schema = validation.infer_schema(train)
    for feature in schema.feature:
        feature.skew_comparator.infinity_norm.threshold = _SKEW
        feature.skew_comparator.jensen_shannon_divergence.threshold = _SKEW
    found = (
        validation.validate_statistics(train, schema, serving_statistics=held_out),
        validation.validate_statistics(held_out, schema),
    )
    return {
        f"{name}: {reason.short_description}"
        for anomalies in found
        for name, anomaly in anomalies.anomaly_info.items()
        for reason in anomaly.reason
    }


def deepchecks(python: str) -> Peer:
    """It runs in an environment of its own, with its calls home turned off, and only on tables."""
    quiet = {
        "DISABLE_DEEPCHECKS_ANONYMOUS_TELEMETRY": "True",
        "DISABLE_LATEST_VERSION_CHECK": "True",
    }
    script = Path(__file__).with_name("run_deepchecks.py")
    process = subprocess.Popen(
        [python, str(script)], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=os.environ | quiet
    )

    def alarms(case: Case) -> set[str] | None:
        if not case.source.is_table:
            return None
        source = case.source
        task = case.records("train"), case.records("eval"), source.label, source.has_classes
        pickle.dump(task, process.stdin)
        process.stdin.flush()
        return pickle.load(process.stdout)

    return alarms
