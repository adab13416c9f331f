"""Each fault is planted in one record among thousands, and its address must come back."""

import math
import random

import pytest

import tfx_inspect
from tests.writing import example, frame, write

COUNT, AT = 3000, 2345


def clean(count=COUNT, seed=0):
    rng = random.Random(seed)
    return [
        {
            "amount": rng.gauss(50, 10),
            "age": rng.randrange(18, 90),
            "city": rng.choice(["Oslo", "Lima", "Pune"]),
            "user_id": float(rng.randrange(1 << 23)),
            "vector": [rng.random() for _ in range(20)],
            "label": rng.randrange(2),
        }
        for _ in range(count)
    ]


def inspect(tmp_path, records, **options):
    return tfx_inspect.inspect(write(tmp_path / "data.tfrecord", records), **options)


def only(report, code):
    assert [finding.code for finding in report.findings] == [code]
    return report.findings[0]


def test_clean_data_is_silent(tmp_path):
    write(tmp_path / "train" / "a", clean())
    write(tmp_path / "eval" / "a", clean(1000, seed=1))
    assert tfx_inspect.inspect(tmp_path, key_features="vector").findings == []


@pytest.mark.parametrize(
    ("change", "code", "severity", "words"),
    [
        ({"age": "31"}, "mixed-kinds", "error", "int64 in 2,999 records, but bytes in 1"),
        ({"vector": [0.5] * 19}, "odd-length", "error", "20 values in 2,999 records, but 19 in 1"),
        ({"vector": float}, "odd-length", "error", "but 0 in 1"),
        ({"age": [20, 30]}, "odd-length", "warning", "but 2 in 1"),
        ({"age": None}, "missing-values", "info", "no value in 1 record"),
        ({"age": int}, "missing-values", "info", "no value in 1 record"),
        ({"amount": math.nan}, "non-finite", "warning", "is NaN in 1 record"),
        ({"vector": [0.5] * 19 + [math.inf]}, "non-finite", "warning", "is infinite in 1"),
        ({"city": "?"}, "missing-marker", "warning", "is '?' in 1 record"),
        ({"city": "NA"}, "missing-marker", "warning", "is 'NA'"),
        ({"age": -9999}, "missing-marker", "warning", "is -9999 in 1 record"),
        ({"amount": -9999.0}, "missing-marker", "warning", "is -9999 in 1 record"),
        ({"amount": 99999.0}, "missing-marker", "warning", "is 99999 in 1 record"),
        ({"user_id": 2.0**24 + 2}, "float32-precision", "warning", "ids as float32"),
    ],
)
def test_one_odd_record(tmp_path, change, code, severity, words):
    records = clean()
    records[AT] |= change
    report = inspect(tmp_path, records, sample_size=3)
    finding = only(report, code)
    assert (finding.severity, finding.split, finding.count) == (severity, "all", 1)
    assert finding.feature == next(iter(change))
    assert words in finding.message
    offset = sum(len(frame(example(record))) for record in records[:AT])
    where = {"file": str(tmp_path / "data.tfrecord"), "index": AT, "offset": offset, "line": None}
    assert finding.to_dict()["records"] == [where]
    assert AT in [row.address.index for row in report.contents.rows]


@pytest.mark.parametrize("at", [0, AT])
def test_an_absent_key(tmp_path, at):
    records = clean()
    del records[at]["age"]
    assert only(inspect(tmp_path, records), "missing-values").records[0].index == at


def test_duplicates_go_by_content_and_count_extra_copies(tmp_path):
    records = clean()
    records[AT] = records[AT + 1] = dict(reversed(records[7].items()))
    finding = only(inspect(tmp_path, records), "duplicates")
    assert (finding.severity, finding.count, finding.approximate) == ("info", 2, False)
    assert [record.index for record in finding.records] == [7, AT]


def test_a_copy_is_no_coincidence_beside_a_unique_feature(tmp_path):
    records = [{"n": number, "flag": number % 2} for number in range(COUNT)]
    assert only(inspect(tmp_path, records + records[5:9]), "duplicates").severity == "warning"
    assert "So few" in only(inspect(tmp_path, [*records, records[5]]), "duplicates").message


def test_coarse_rows_coincide_harmlessly(tmp_path):
    rng = random.Random(0)
    for split in ("train", "eval"):
        rows = [{"a": rng.randrange(30), "b": rng.randrange(30)} for _ in range(COUNT)]
        write(tmp_path / split / "data", rows)
    found = {(finding.code, finding.severity) for finding in tfx_inspect.inspect(tmp_path).findings}
    assert found == {("duplicates", "info"), ("split-overlap", "info")}


def test_numbers_as_text_names_the_cause(tmp_path):
    records = [record | {"price": f"{record['amount']:.2f}"} for record in clean()]
    records[AT]["price"] = "12 EUR"
    finding = only(inspect(tmp_path, records), "numbers-as-text")
    assert "'12 EUR'" in finding.message
    assert [record.index for record in finding.records] == [AT]


def test_a_repeated_header(tmp_path):
    records = [
        {"age": str(r["age"]), "price": str(r["amount"]), "city": r["city"]} for r in clean()
    ]
    records[AT] = {name: name for name in records[0]}
    assert only(inspect(tmp_path, records), "header-as-record").records[0].index == AT


@pytest.mark.parametrize(
    "lookalike",
    [
        lambda rng: {"zip": f"{rng.randrange(99999):05}"},
        lambda rng: {"country": rng.choice(["NA", "US", "DE"])},
        lambda rng: {"word": rng.choice(["word", "other", "None", "unknown"])},
        lambda rng: {"revenue": rng.uniform(1e6, 2e9)},
        lambda rng: {"score": rng.randrange(-999, 1000)},
        lambda rng: {"pin": rng.randrange(9990, 10000)},
        lambda rng: {"plan": rng.choice([0, 9, 49, 99, 999])},
        lambda rng: {"plan": rng.choice([19.9, 49.9, 199.9, 999.9])},
        lambda rng: {"tokens": rng.choices(["what", "is", "it", "?"], k=rng.randrange(1, 9))},
        lambda rng: {"tags": rng.choices(range(9), k=rng.randrange(4)) or int},
        lambda rng: {"a;b": rng.random(), "two words": rng.random(), "it's": rng.random()},
    ],
)
def test_lookalikes_are_silent(tmp_path, lookalike):
    rng = random.Random(0)
    assert inspect(tmp_path, [record | lookalike(rng) for record in clean()]).findings == []


@pytest.mark.parametrize(
    "values", [[9, 49, 99, 99999], [9, 49, 99, -999], [9, 50, 99, 999], [9.99, 49.99, 99.99, 999.0]]
)
def test_a_marker_among_prices(tmp_path, values):
    rng = random.Random(0)
    records = [record | {"plan": rng.choice(values)} for record in clean()]
    finding = only(inspect(tmp_path, records), "missing-marker")
    assert finding.count == sum(record["plan"] == values[-1] for record in records)


def test_suspect_names_are_one_finding(tmp_path):
    names = ['"a"', "\ufeffb", "c ", ""]
    records = [dict.fromkeys(names, record["amount"]) for record in clean(100)]
    finding = only(inspect(tmp_path, records), "suspect-name")
    assert (finding.count, sorted(finding.features)) == (4, sorted(names))


def test_wrong_delimiter(tmp_path):
    records = [{"age;amount": f"{r['age']};{r['amount']}"} for r in clean(100)]
    assert only(inspect(tmp_path, records), "wrong-delimiter").severity == "error"


def test_constant(tmp_path):
    finding = only(inspect(tmp_path, [r | {"version": "v1"} for r in clean()]), "constant")
    assert (finding.feature, finding.severity) == ("version", "info")


def test_label_imbalance_needs_a_label(tmp_path):
    records = [r | {"fraud": int(at == AT)} for at, r in enumerate(clean())]
    assert inspect(tmp_path, records).findings == []
    finding = only(inspect(tmp_path, records, label="fraud"), "label-imbalance")
    assert (finding.severity, finding.records[0].index) == ("warning", AT)


def test_many_features_are_grouped_and_can_be_ignored_one_by_one(tmp_path):
    records = [{f"f{n}": record["vector"][n] for n in range(20)} for record in clean()]
    records[AT] = dict.fromkeys(records[0], math.nan)
    finding = only(inspect(tmp_path, records), "non-finite")
    assert (finding.feature, len(finding.features), len(finding.records)) == (None, 20, 1)
    assert "f3" not in inspect(tmp_path, records, ignore=["non-finite:f3"]).findings[0].features
    assert len(inspect(tmp_path, records, ignore=[("non-finite", "f3")]).findings[0].features) == 19
    assert inspect(tmp_path, records, ignore="non-finite").findings == []


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"ignore": "nonfinite"}, "Did you mean 'non-finite'"),
        ({"label": "lable"}, "Did you mean 'label'"),
        ({"key_features": ["userid"]}, "Did you mean 'user_id'"),
        ({"sample_size": -1}, "sample_size must be a whole number of 0 or more"),
        ({"seed": 0.5}, "seed must be a whole number"),
        ({"spec": {"age": "int"}}, "must be a tf.io.FixedLenFeature"),
    ],
)
def test_wrong_options_name_the_fix(tmp_path, options, words):
    with pytest.raises(tfx_inspect.InspectError, match=words):
        inspect(tmp_path, clean(10), **options)


class TestSplits:
    def inspect(self, tmp_path, train, other, **options):
        write(tmp_path / "train" / "data", train)
        write(tmp_path / "eval" / "data", other, "gzip")
        return tfx_inspect.inspect(tmp_path, **options)

    def test_a_whole_record_in_both(self, tmp_path):
        train, other = clean(), clean(1000, seed=1)
        other[123] = train[AT]
        finding = only(self.inspect(tmp_path, train, other), "split-overlap")
        assert (finding.split, finding.count, finding.records[0].index) == ("eval", 1, 123)
        assert finding.records[0].file.endswith("eval/data")

    def test_a_text_in_both_beside_other_values(self, tmp_path):
        rng = random.Random(0)
        words = ["".join(rng.choices("abcdefgh", k=5)) for _ in range(500)]
        train, other = (
            [r | {"review": " ".join(rng.choices(words, k=12))} for r in clean(1000, seed)]
            for seed in (0, 1)
        )
        train[0]["review"] = other[0]["review"] = "No comment."
        assert self.inspect(tmp_path, train, other).findings == []
        other[123] |= {"review": train[456]["review"], "label": train[456]["label"]}
        finding = only(self.inspect(tmp_path, train, other), "split-overlap")
        assert (finding.feature, finding.count, finding.records[0].index) == ("review", 1, 123)

    def test_a_key_in_both(self, tmp_path):
        train = [r | {"customer": f"c{at // 3}"} for at, r in enumerate(clean())]
        other = [r | {"customer": f"d{at // 3}"} for at, r in enumerate(clean(1000, 1))]
        other[5]["customer"] = other[9]["customer"] = "c7"
        assert self.inspect(tmp_path, train, other).findings == []
        report = self.inspect(tmp_path, train, other, key_features="customer")
        assert [record.index for record in only(report, "split-overlap").records] == [5, 9]

    def test_kinds_differ_between_splits(self, tmp_path):
        other = [r | {"age": float(r["age"])} for r in clean(1000, 1)]
        finding = only(self.inspect(tmp_path, clean(), other), "mixed-kinds")
        assert (finding.split, finding.count) == ("eval", 1000)

    def test_a_feature_that_one_split_lacks(self, tmp_path):
        other = [{k: v for k, v in r.items() if k != "age"} for r in clean(1000, 1)]
        assert only(self.inspect(tmp_path, clean(), other), "missing-values").split == "eval"

    @pytest.mark.parametrize(("count", "codes"), [(1000, ["split-drift"]), (12, [])])
    def test_drift_allows_for_sample_size(self, tmp_path, count, codes):
        other = [r | {"amount": r["amount"] + 7} for r in clean(count, 1)]
        assert [f.code for f in self.inspect(tmp_path, clean(), other).findings] == codes

    def test_categories_shift(self, tmp_path):
        other = [r | {"city": "Oslo"} if at % 2 else r for at, r in enumerate(clean(1000, 1))]
        assert "'Oslo'" in only(self.inspect(tmp_path, clean(), other), "split-drift").message

    @pytest.mark.parametrize("change", [{"city": "Olso"}, {"label": 2}])
    def test_a_category_that_training_lacks(self, tmp_path, change):
        other = clean(1000, 1)
        other[123] |= change
        finding = only(self.inspect(tmp_path, clean(), other), "split-drift")
        assert (finding.count, finding.records[0].index) == (1, 123)

    def test_a_long_tail_of_categories_is_no_drift(self, tmp_path):
        rng = random.Random(0)
        train, other = (
            [r | {"shop": f"s{int(rng.paretovariate(0.7))}"} for r in clean(seed=seed)]
            for seed in (0, 1)
        )
        assert self.inspect(tmp_path, train, other).findings == []

    def test_an_empty_split(self, tmp_path):
        assert only(self.inspect(tmp_path, clean(), []), "empty-split").split == "eval"


class TestFiles:
    def test_corrupt_record(self, tmp_path):
        frames = [bytearray(frame(example(record))) for record in clean()]
        frames[AT][20] ^= 1
        (tmp_path / "data").write_bytes(b"".join(frames))
        report = tfx_inspect.inspect(tmp_path / "data")
        (record,) = only(report, "corrupt-record").records
        assert (record.index, record.offset) == (AT, sum(map(len, frames[:AT])))
        assert report.splits == {"all": COUNT - 1}

    def test_truncated_file(self, tmp_path):
        path = write(tmp_path / "Split-eval" / "data", clean())
        path.write_bytes(path.read_bytes()[:-9])
        finding = only(tfx_inspect.inspect(path), "truncated-file")
        assert finding.records[0].index == COUNT - 1
        assert finding.message.startswith("Split-eval/data, record 2,999")

    def test_one_payload_that_is_no_example(self, tmp_path):
        records = clean()
        records[AT] = b"just some text"
        finding = only(inspect(tmp_path, records), "not-example")
        assert (finding.severity, finding.records[0].index) == ("error", AT)

    def test_a_file_of_other_payloads(self, tmp_path):
        report = inspect(tmp_path, [f"line {n}".encode() for n in range(50)])
        assert "plain text" in only(report, "not-example").message
        assert (report.splits, report.contents.features) == ({"all": 50}, [])

    def test_missing_shard(self, tmp_path):
        for number in (0, 2):
            write(tmp_path / f"data-0000{number}-of-00003", clean(100, number))
        finding = only(tfx_inspect.inspect(tmp_path), "missing-shard")
        assert "data-00001-of-00003" in finding.message

    @pytest.mark.parametrize(("name", "severity"), [("b.tfrecord", "error"), ("notes", "warning")])
    def test_not_tfrecord(self, tmp_path, name, severity):
        write(tmp_path / "a.tfrecord", clean(100))
        (tmp_path / name).write_text("version https://git-lfs.github.com/spec/v1\n")
        finding = only(tfx_inspect.inspect(tmp_path), "not-tfrecord")
        assert finding.severity == severity
        assert "Git LFS" in finding.message

    @pytest.mark.parametrize(("name", "severity"), [("b.gz", "error"), ("b", "warning")])
    def test_a_shard_of_no_bytes(self, tmp_path, name, severity):
        write(tmp_path / "a", clean(100))
        (tmp_path / name).touch()
        assert only(tfx_inspect.inspect(tmp_path), "truncated-file").severity == severity
        assert tfx_inspect.verify(tmp_path).ok == (severity == "warning")

    def test_examples_with_no_features(self, tmp_path):
        first = inspect(tmp_path, [{}] * 5).findings[0]
        assert (first.code, first.severity, first.count) == ("missing-values", "error", 5)


class TestBoxesWithNoImage:
    def records(self, scale):
        rng = random.Random(0)
        sides = {"xmin": 0.1, "ymin": 0.1, "xmax": 0.6, "ymax": 0.6}
        return [
            {"filename": f"{n}.jpg"} | {k: (v + rng.random() / 3) * scale for k, v in sides.items()}
            for n in range(COUNT)
        ]

    @pytest.mark.parametrize(
        ("scale", "change", "words"),
        [
            (1, {"xmax": 0.0}, "ends before it starts"),
            (1, {"ymax": 300.0}, "far outside"),
            (1, {"ymax": math.nan}, "NaN or infinite"),
            (500, {"xmin": 0.1, "ymin": 0.1, "xmax": 0.5, "ymax": 0.5}, "among boxes in pixels"),
        ],
    )
    def test_one_bad_box(self, tmp_path, scale, change, words):
        records = self.records(scale)
        assert inspect(tmp_path, records).findings == []
        records[AT] |= change
        finding = only(inspect(tmp_path, records, ignore="non-finite"), "bad-box")
        assert words in finding.message
        assert [record.index for record in finding.records] == [AT]

    def test_map_bounds_are_not_boxes(self, tmp_path):
        records = [{k: v for k, v in r.items() if k != "filename"} for r in self.records(-90)]
        assert inspect(tmp_path, records).findings == []
