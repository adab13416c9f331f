"""Personal data is pointed out, and planted values appear nowhere in a redacted report."""

import base64
import random
import re
import uuid
from functools import partial

import pytest

import tfx_inspect
from tests.checks.blaming import findings, only, saved, sentences, table
from tests.pictures import encoded, photo
from tests.writing import write

# Test numbers that the card networks publish.
CARDS = [4111111111111111, 5555555555554444, 378282246310005, 6011111111111117, 4012888888881881]


@pytest.mark.parametrize(
    ("name", "make", "words"),
    [
        ("contact", lambda n: f"user{n}@example.org", "email addresses in 500 records"),
        ("note", lambda n: "" if n % 50 else f"Mail a.{n}@mail.example.com.", "addresses in 10 "),
        ("contact", lambda n: f"(415) 555-{n:04}", "phone numbers"),
        ("contact", lambda n: f"+44 20 7946 {n:04}", "phone numbers"),
        ("phone", lambda n: 4155550000 + n * 7, "phone numbers"),
        ("paid_with", lambda n: str(CARDS[n % 5]), "card numbers"),
        ("paid_with", lambda n: CARDS[n % 5], "card numbers in 500 records"),
        ("note", lambda n: "Paid" if n else "Card 4111 1111 1111 1111, thanks", "numbers in 1 "),
    ],
)
def test_personal_data_is_a_note_with_no_value(tmp_path, name, make, words):
    folder = saved(tmp_path, [record | {name: make(n)} for n, record in enumerate(table(500))])
    finding = only(folder, "personal-data")
    assert (finding.severity, finding.feature) == ("info", name)
    assert words in finding.message
    assert not re.search(r"@|\d{4}", finding.message)


@pytest.mark.parametrize(
    "make",
    [
        lambda rng: rng.randrange(4 * 10**15, 5 * 10**15),
        lambda rng: str(rng.randrange(10**15, 10**16)),
        lambda rng: "-".join(str(rng.randrange(1000, 9999)) for _ in range(4)),
        lambda rng: rng.randrange(16 * 10**14, 17 * 10**14),
        lambda rng: str(rng.randrange(1_600_000_000, 1_700_000_000)),
        lambda rng: f"2024-03-{rng.randrange(10, 29)}T10:{rng.randrange(10, 59)}:07.123456+01:00",
        lambda rng: f"202403{rng.randrange(10, 29)}10{rng.randrange(1000, 5959)}",
        lambda rng: str(uuid.UUID(int=rng.getrandbits(128))),
        lambda rng: f"{rng.randrange(200, 255)}.{rng.randrange(100, 255)}.100.{rng.randrange(255)}",
        lambda rng: f"+{rng.uniform(1e10, 2e10):.2f}x",
        lambda rng: f"icons/{rng.randrange(99)}@2x.png",
    ],
)
def test_ids_and_timestamps_are_not_personal(tmp_path, make):
    rng = random.Random(0)
    found = findings(saved(tmp_path, [record | {"ref": make(rng)} for record in table()]))
    assert "personal-data" not in [finding.code for finding in found]


SECRET = re.compile("zqx|7731|77,31|7,731", re.IGNORECASE)
HIDDEN = ["email", "team", "salary", "bio", "label", "label_name", "codes", "price"]


@pytest.fixture(scope="module")
def secrets(tmp_path_factory):
    """Each hidden feature has planted values, and faults whose findings would quote them."""

    def records(count, seed):
        rng = random.Random(seed)
        for n, text in enumerate(sentences(count, seed)):
            label = rng.randrange(3)
            yield {
                "email": f"zqx{n % 200}@zqx.example.org",
                "team": rng.choice(["zqxRed", "zqxBlue"] + ["zqxNew"] * seed) if n else "ZQXRED",
                "salary": 77310 + rng.randrange(9) + seed * 5 if n != 5 else 7731000000,
                "bio": f"zqxword zqxword {text}",
                "label": label if n != 9 else 7731,
                "label_name": f"zqx{label if n != 3 else 2 - label + 5}",
                "codes": [7731.5, rng.random()],
                "price": f"7731.{n}" if n != 7 else "zqx euros",
                "city": rng.choice(["Oslo", "Lima"]),
            }

    return saved(tmp_path_factory.mktemp("data"), records(600, 0), records(400, 1))


def outputs(report):
    text = "\n".join([report.to_json(), report.to_html(), repr(report), report._repr_html_()])
    return re.sub(r'"offset":\d+|tfx-[\w-]+|pytest-\d+', "", text)


def test_the_planted_values_show_unless_they_are_redacted(secrets):
    quoting = {f.code for f in findings(secrets) if SECRET.search(f.message)}
    assert len(quoting) >= 6


@pytest.mark.parametrize("redact", [HIDDEN, True])
def test_no_planted_value_is_left(secrets, redact):
    asked = {"by": "team", "rules": "email != 'zqx1@zqx.example.org'", "stratify": "team"}
    plain = tfx_inspect.inspect(secrets, **asked)
    report = tfx_inspect.inspect(secrets, redact=redact, **asked)
    assert not SECRET.findall(outputs(report))
    assert ("Oslo" in outputs(report)) == (redact is not True)
    assert sorted((f.code, f.count) for f in report.findings) == sorted(
        (f.code, f.count) for f in plain.findings
    )
    for before, after in zip(plain.contents.features, report.contents.features, strict=True):
        one, other = before.splits["train"], after.splits["train"]
        assert (one.present, one.values, one.lengths) == (
            other.present,
            other.values,
            other.lengths,
        )


def test_a_filter_and_its_errors_quote_no_value(secrets):
    report = tfx_inspect.inspect(secrets, redact=HIDDEN, where="team = 'zqxRed' or salary = 77311")
    assert not SECRET.findall(outputs(report))
    with pytest.raises(tfx_inspect.InspectError, match="without redact") as raised:
        tfx_inspect.inspect(secrets, redact=HIDDEN, rules="email::int > 0")
    assert not SECRET.search(str(raised.value))


@pytest.mark.parametrize("work", [tfx_inspect.inspect, partial(tfx_inspect.clean, dry_run=True)])
def test_nor_does_the_filter_of_a_dataset(secrets, work):
    with pytest.raises(tfx_inspect.InspectError, match="without redact") as raised:
        work(tfx_inspect.load(secrets).where("email::int > 0"), redact=HIDDEN)
    assert not SECRET.search(str(raised.value))


def test_pictures_and_what_is_drawn_on_them(tmp_path):
    boxes = {
        f"image/object/bbox/{k}": v
        for k, v in {"xmin": 0.1, "ymin": 0.1, "xmax": 0.5, "ymax": 0.5}.items()
    }
    names = {
        "image/filename": "zqx.jpg",
        "image/object/class/text": "zqx",
        "image/class/text": "zqx",
    }
    records = [{"image/encoded": encoded(photo(seed=n)), **boxes, **names} for n in range(5)]
    page = outputs(tfx_inspect.inspect(saved(tmp_path, records), redact=list(names)))
    assert "data:image/" in page
    assert not SECRET.findall(re.sub(r"base64,[\w+/=\\]+", "", page))
    assert "base64," not in tfx_inspect.inspect(tmp_path, redact=True).to_json()


def test_payloads_that_are_no_examples(tmp_path):
    write(tmp_path / "a", [b"zqx " + base64.b16encode(bytes([n])) for n in range(20)])
    (tmp_path / "b.tfrecord").write_text("zqx,zqx\nzqx,zqx\n")
    assert not SECRET.findall(outputs(tfx_inspect.inspect(tmp_path, redact=True)))


def test_a_wrong_name_or_a_stored_report_is_refused(secrets, tmp_path):
    with pytest.raises(tfx_inspect.InspectError, match="Did you mean 'email'"):
        tfx_inspect.inspect(secrets, redact="emial")
    tfx_inspect.inspect(secrets, redact="email").save(tmp_path / "report.json")
    assert tfx_inspect.inspect(tmp_path / "report.json", redact="email").contents.redacted == [
        "email"
    ]
    with pytest.raises(tfx_inspect.InspectError, match="redact cannot be applied"):
        tfx_inspect.inspect(tmp_path / "report.json", redact=True)


@pytest.mark.parametrize("literal", ["646_410", "7314.50", "7.315e5", "7314", "0 /* 7314 */"])
def test_a_redacted_rule_is_passed_again_to_flagged(tmp_path, literal):
    data = tfx_inspect.load(write(tmp_path / "a", [{"pin": -1}, {"pin": 10**7}]))
    report = tfx_inspect.inspect(data, redact=True, rules=f"pin > {literal}")
    assert literal not in report.to_json()
    with pytest.raises(tfx_inspect.InspectError, match="Pass it again"):
        data.flagged(report.findings[0])
    assert len(data.flagged(report.findings[0], rules=f"pin > {literal}")) == 1
