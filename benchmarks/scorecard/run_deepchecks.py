"""Runs the two suites of deepchecks for tables on each pickled task that it is sent."""

import contextlib
import pickle
import sys
import warnings

import deepchecks
import pandas as pd
from deepchecks.tabular import Dataset, suites


def failed_conditions(train: list, held_out: list, label: str, has_classes: bool) -> set[str]:
    frames = [pd.DataFrame(records) for records in (train, held_out)]
    strings = [name for name in frames[0].select_dtypes(object) if frames[0][name].notna().any()]
    task = "multiclass" if has_classes else "regression"
    data = [Dataset(frame, label, cat_features=strings, label_type=task) for frame in frames]
    results = (
        suites.data_integrity().run(data[0], with_display=False),
        suites.train_test_validation().run(*data, with_display=False),
    )
    failed = [check for result in results for check in result.get_not_passed_checks()]
    return {check.get_header() for check in failed} | {
        f"{check.get_header()}: {name}"
        for check in failed
        for condition in getattr(check, "conditions_results", ())
        for name in frames[0]
        if repr(name) in condition.details
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    deepchecks.set_verbosity(50)
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    with contextlib.suppress(EOFError):
        while True:
            pickle.dump(failed_conditions(*pickle.load(sys.stdin.buffer)), answers)
            answers.flush()
