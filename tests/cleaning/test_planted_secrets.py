"""A mark is planted wherever a value can come from, and no redacted output has it."""

import os
import random
import re
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tfx_inspect
from tests.checks.blaming import saved
from tests.checks.faults import BOX, FAULTS, pictures, planted, rows, sequences
from tfx_inspect.cli import main

MARK = re.compile(r"zqx|77[.,]?31", re.IGNORECASE)
IDS, NAMES = "image/object/class/label", "image/object/class/text"


def marked(record):
    """Every string starts with the mark, and every amount lies near 7731."""

    def mark(name, value):
        if isinstance(value, list):
            return [mark(name, each) for each in value]
        if isinstance(value, str) and name != "price":
            return value and f"zqx{value}"
        return 7731 + value / 1000 if name in ("amount", "weight") else value

    return {name: mark(name, value) for name, value in record.items()}


def table_data(folder, rng):
    train = rows(120)
    for _, change in rng.sample(FAULTS[rows], 6):
        train = planted(train, change, {rng.randrange(120)})
    train[0] |= {"price": "zqx"} if isinstance(train[0]["price"], str) else {}
    held_out = [r | {"city": "Rome", "amount": 900.0, "label": 1} for r in rows(60, seed=1)]
    saved(folder, *([marked(r) | {"shop": "zqx"} for r in each] for each in (train, held_out)))
    (folder / "labels.txt").write_text("zqx0\nzqx1\nzqx2\n")
    return ["city", "amount", "weight", "price", "review", "words", "shop", "label"]


def detection_data(folder, rng):
    records = [r | {NAMES: f"zqx{r[IDS]}", "image/filename": "zqx.jpg"} for r in pictures(30)]
    records[3] |= {NAMES: "zqx9"}
    records[4] |= {f"{BOX}xmin": 0.7731}
    saved(folder, records)
    items = (f'item {{ id: {n} name: "zqx{n}" display_name: "zqx" }}\n' for n in (1, 2, 3))
    (folder / "label_map.pbtxt").write_text("".join(items))
    return [NAMES, "image/filename", f"{BOX}xmin"]


def token_data(folder, rng):
    records = sequences(60)
    records[2]["input_ids"][0] = 7731
    saved(folder, [record | {"label": n % 2} for n, record in enumerate(records)])
    (folder / "vocab.txt").write_text("[PAD]\n" + "".join(f"zqx{n}\n" for n in range(900)))
    (folder / "label_map.pbtxt").write_text("item { id: zqx name: zqx }")
    return ["input_ids"]


def csv_data(folder, rng):
    lines = [f"zqx{n % 3},{7731000 + n}.25,{'?' if n == 4 else 7731 + n % 2}" for n in range(40)]
    (folder / "data.csv").write_text("\n".join(["zqx sales", "shop,sum,n", *lines, "zqx,7731"]))
    return ["shop", "sum", "n"]


def without_noise(text):
    """Pictures, and numbers that come from the files' layout or are computed."""
    return re.sub(r"base64,[\w+/=\\]+|(offset|size)\W+\d+|byte \d+|pytest-\d+|\.\d{7,}", "", text)


@settings(max_examples=16)
@given(st.sampled_from([table_data, detection_data, token_data, csv_data]), st.randoms(), st.data())
@pytest.mark.slow
def test_no_output_has_a_planted_value(tmp_path_factory, make, rng, data):
    folder = tmp_path_factory.mktemp("zqx-home") / "data"
    folder.mkdir()
    hidden = make(folder, random.Random(rng.randrange(99)))
    path, name = "data/data.csv" if make is csv_data else "data", hidden[0]
    is_all = data.draw(st.booleans())
    sql = f"\"{name}\"::varchar != 'O''Neil zqx' /* zqx */ or 7731 > 0"
    flags = data.draw(st.sampled_from([[], ["--where", sql], ["--rule", f"not ({sql})"]]))
    redaction = ["--redact-all"] if is_all else ["--redact", ",".join(hidden)]
    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings(record=True) as caught:
        patch.chdir(folder.parent)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            source = tfx_inspect.load(path, on_error="skip")
            assert MARK.search(tfx_inspect.inspect(source).to_json().replace("zqx-home", ""))
        warnings.simplefilter("always")
        source = source.where(f'"{name}"::varchar not in ?', ["O'Neil", "zqx Smithers"])
        options = {"by": name, "rules": f"not ({sql})"}
        options |= {"class_names": ["zqx", "zqxb"]} if is_all and make is token_data else {}
        report = tfx_inspect.inspect(source, redact=is_all or hidden, **options)
        texts = [report.to_json(), report.to_html(), repr(report), report._repr_html_()]
        with open("printed", "w") as printed:
            patch.setattr("sys.stdout", printed)
            patch.setattr("sys.stderr", printed)
            for command in (["check", "-v", *flags], ["summary"], ["stats"]):
                assert main([command[0], path, *command[1:], *redaction]) < 2
        assert os.path.getsize("printed")
        texts += [open("printed").read(), *(str(each.message) for each in caught)]  # noqa: SIM115
    text = without_noise("\n".join(texts))
    assert not [text[max(m.start() - 60, 0) : m.end() + 20] for m in MARK.finditer(text)][:3]
