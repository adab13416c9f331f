"""Runs the two suites of deepchecks for tables on each pickled task that it is sent."""

import contextlib
import pickle
import sys
import warnings

import deepchecks
import pandas as pd
from deepchecks.tabular import Dataset, suites


def failed_conditions(
    train: list | dict, held_out: list | None, label: str, has_classes: bool
) -> dict[str, set[str]]:
    """The checks that fail, each with the columns that it names."""
    frames = [pd.DataFrame(records) for records in (train, held_out) if records]
    inputs = frames[0].drop(columns=label).select_dtypes(object)
    strings = [name for name in inputs if inputs[name].notna().any()]
    task = "multiclass" if has_classes else "regression"
    data = [Dataset(frame, label, cat_features=strings, label_type=task) for frame in frames]
    results = [suites.data_integrity().run(data[0], with_display=False)]
    if held_out:
        results.append(suites.train_test_validation().run(*data, with_display=False))
    found: dict[str, set[str]] = {}
    for check in (check for result in results for check in result.get_not_passed_checks()):
        details = " ".join(each.details for each in getattr(check, "conditions_results", ()))
        named = {name for name in frames[0] if repr(name) in details}
        found.setdefault(check.get_header(), set()).update(named)
    return found


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    deepchecks.set_verbosity(50)
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    with contextlib.suppress(EOFError):
        while True:
            pickle.dump(failed_conditions(*pickle.load(sys.stdin.buffer)), answers)
            answers.flush()
