"""RLDS episodes."""

import random

import pytest

from tests.checks.blaming import blamed, findings, only, saved


def episodes(short=()):
    rng = random.Random(0)
    return [
        {
            "steps/is_first": [1] + [0] * (steps - 1),
            "steps/is_last": [0] * (steps - 1) + [1],
            "steps/is_terminal": [0] * (steps - 1) + [n % 2],
            "steps/reward": [rng.random() for _ in range(steps)],
        }
        for n, steps in enumerate(2 if n in short else rng.randrange(20, 60) for n in range(80))
    ]


def test_sound_episodes(tmp_path):
    assert findings(saved(tmp_path, episodes())) == []


def test_short_episodes(tmp_path):
    assert only(saved(tmp_path, episodes({5, 61})), "bad-episode").severity == "warning"
    assert blamed(tmp_path, "bad-episode") == {"train": [5, 61]}


@pytest.mark.parametrize(
    ("flag", "step", "value"), [("is_first", 0, 0), ("is_last", -1, 0), ("is_terminal", 3, 1)]
)
def test_a_flag_out_of_place(tmp_path, flag, step, value):
    records = episodes()
    records[9][f"steps/{flag}"][step] = value
    finding = only(saved(tmp_path, records), "bad-episode")
    assert (finding.feature, finding.clean) == (f"steps/{flag}", None)
    assert [record.index for record in finding.records] == [9]
