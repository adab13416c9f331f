import math
import random
from collections import Counter

import numpy as np
import pytest

import tfx_inspect
from tests.writing import write
from tfx_inspect.findings.measuring import scan_source
from tfx_inspect.options.declarations import Options
from tfx_inspect.passes import units
from tfx_inspect.sources.resolve import resolve


def test_the_sample_is_uniform_across_shards_of_unequal_size(tmp_path, monkeypatch):
    monkeypatch.setattr(units, "UNIT_FILES", 1)
    bounds = [0, 4, 40, 200]
    for start, stop in zip(bounds, bounds[1:], strict=False):
        write(tmp_path / f"from-{start:03}", [{"n": n} for n in range(start, stop)])
    source, seeds, picks = resolve(tmp_path), 200, Counter()
    for seed in range(seeds):
        sample = scan_source(source, Options(sample_size=20, seed=seed)).splits["all"].sample
        assert len(sample.items) == 20
        picks.update(item.payload for item in sample.items)
    expected = seeds * 20 / 200
    chi_square = sum((times - expected) ** 2 / expected for times in picks.values())
    assert len(picks) == 200
    assert 130 < chi_square < 245  # 199 degrees of freedom, less a tenth for no replacement.


def test_results_do_not_depend_on_how_files_are_grouped(tmp_path, monkeypatch):
    rng = random.Random(0)
    for number in range(70):
        records = [
            {"x": rng.randrange(500), "s": rng.choice("abc"), "u": rng.random()} for _ in range(20)
        ]
        records[3] |= {"late": 1.5, "u": math.nan} if number > 60 else {}
        write(tmp_path / f"{number:02}", records)
    together = tfx_inspect.inspect(tmp_path).contents
    monkeypatch.setattr(units, "UNIT_FILES", 1)
    apart = tfx_inspect.inspect(tmp_path).contents
    assert (apart.rows, apart.findings) == (together.rows, together.findings)
    for one, other in zip(apart.features, together.features, strict=True):
        mine, theirs = one.splits["all"], other.splits["all"]
        assert (mine.present, mine.absent, mine.bars) == (
            theirs.present,
            theirs.absent,
            theirs.bars,
        )
        assert mine.frequencies == theirs.frequencies
    assert [f.splits["all"].absent for f in apart.features if f.name == "late"] == [1400 - 9]


def test_the_sample_of_large_records_stays_within_its_budget(tmp_path):
    rng = random.Random(0)
    path = write(tmp_path / "data", [{"blob": rng.randbytes(3_000_000)} for _ in range(14)])
    report = tfx_inspect.inspect(path)
    assert report.contents.splits[0].sampled == 10
    assert any("stops at 10 records" in note for note in report.contents.notes)
    assert len(report.to_html()) < 5_000_000


def test_roles_and_text_statistics(tmp_path):
    rng = random.Random(0)
    words = [f"w{n}x" for n in range(300)]
    texts = {
        "train": [" ".join(rng.choices(words[:200], k=rng.randrange(5, 30))) for _ in range(400)],
        "test": [" ".join(rng.choices(words, k=10)).upper() for _ in range(100)],
    }
    for split, reviews in texts.items():
        records = [
            {
                "review": review,
                "firm": rng.choice(["Blue Ribbon Taxi Association", "Yellow Cab of the North"]),
                "uuid": rng.randbytes(16).hex(),
                "digest": rng.randbytes(32),
                "when": f"2020-01-{rng.randrange(1, 9):02} 10:00:00",
                "chinese": "".join(rng.choices("我们的天气很好今明昨", k=20)),
            }
            for review in reviews
        ]
        write(tmp_path / split / "data", records)
    features = {f.name: f for f in tfx_inspect.inspect(tmp_path).contents.features}
    assert {name: feature.role for name, feature in features.items()} == {
        "review": "text",
        "chinese": "text",
        "uuid": "identifier",
        "digest": "binary",
        "firm": "category",
        "when": "category",
    }
    train, test = (Counter(" ".join(texts[split]).lower().split()) for split in texts)
    stats = features["review"].splits["train"].text
    assert stats.vocabulary.distinct == len(train)
    assert stats.vocabulary.top[0][1] == train.most_common(1)[0][1]
    assert stats.tokens.mean == pytest.approx(train.total() / 400)
    assert stats.characters.maximum == max(map(len, texts["train"]))
    top_ten = sum(times for _, times in train.most_common(10)) / train.total()
    assert dict(stats.coverage)[10] == pytest.approx(top_ten, abs=1e-6)
    unseen = sum(times for word, times in test.items() if word not in train) / test.total()
    assert features["review"].splits["test"].text.unseen_in_training == pytest.approx(unseen)


@pytest.mark.parametrize(
    "values",
    [
        [*np.random.default_rng(0).normal(size=500).astype("f4").tolist(), 1e9, -1e9],
        list(range(2**62, 2**62 + 40)),
        [-(2**63), 2**63 - 1, *range(20)],
        [n * 1e-42 for n in range(40)],
        [3e38, -3e38, *map(float, range(20))],
        [0] * 500 + list(range(20)),
    ],
)
def test_charts_count_every_value_once(tmp_path, values):
    (feature,) = tfx_inspect.inspect(
        write(tmp_path / "a", [{"x": v} for v in values])
    ).contents.features
    bars, edges = feature.splits["all"].bars, feature.chart.edges
    stored = np.array(values, "f4" if isinstance(values[0], float) else "i8")
    stored = np.array([float(str(value)) for value in stored])
    assert bars.counts == np.histogram(stored, edges)[0].tolist()
    assert (bars.below, bars.above) == (np.sum(stored < edges[0]), np.sum(stored > edges[-1]))
    assert edges == sorted(set(edges))
