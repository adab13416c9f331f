"""Made-up daily spans, with quiet weekends, slow growth, a date, a weekday and a counter."""

import numpy as np
import pandas as pd

import tfx_inspect


def day(number, size=1200):
    random, is_weekend = np.random.default_rng(number), number % 7 > 4
    size = round(size * (0.6 if is_weekend else 1) * 1.005**number * random.uniform(0.97, 1.03))
    return pd.DataFrame(
        {
            "stamp": str(np.datetime64("2024-01-01") + np.timedelta64(number, "D")),
            "weekday": number % 7,
            "tick": number * 1500 + np.arange(size),
            "fare": random.lognormal(2.6 if is_weekend else 2, 0.5, size).round(2),
            "miles": random.gamma(2, 20, size).round(2),
            "city": random.choice(["Oslo", "Lima", "Pune"], size, p=[0.5, 0.3, 0.2]),
            "label": (random.random(size) < 0.2).astype(int),
        }
    )


def saved(frame, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    frame.to_parquet(path, index=False)
    return path


def changes(source, baseline, **options):
    """The findings of `baseline-drift`, by their feature."""
    report = tfx_inspect.inspect(source, baseline=baseline, **options)
    found = (finding for finding in report.findings if finding.code == "baseline-drift")
    return {name: finding for finding in found for name in finding.features or [None]}
