import pytest

import tfx_inspect


def found(corpus, name, code):
    return [f for f in tfx_inspect.inspect(corpus / name).findings if f.code == code]


@pytest.mark.parametrize(
    "name",
    [
        "tfx-penguin",
        "user-sepsis-transformed",
        "od-pets",
        "tfx-cifar10",
        "tfx-mnist",
    ],
)
def test_sound_data_has_no_warning(corpus, name):
    assert [f for f in tfx_inspect.inspect(corpus / name).findings if f.at_least("warning")] == []


def test_duplicates_with_unequal_bytes(corpus):
    assert [f.count for f in found(corpus, "user-concrete-examples", "duplicates")] == [25]


def test_validation_is_all_in_training(corpus):
    (finding,) = found(corpus, "tfds-rlds-bridge", "split-overlap")
    assert (finding.split, finding.count, finding.severity) == ("val", 25, "warning")


def test_nan_and_never_filled_columns(corpus):
    (nan,) = found(corpus, "user-sepsis-examples", "non-finite")
    assert "'EtCO2' is NaN in 34,689 records" in nan.message
    unfilled = found(corpus, "user-sepsis-examples", "missing-values")
    assert {name for f in unfilled for name in f.features} == {"record_date", "record_time"}


def test_unix_time_as_float32(corpus):
    (finding,) = found(corpus, "od-serengeti-sequence", "float32-precision")
    assert finding.feature == "image/unix_time"


def test_photos_that_were_written_class_by_class(corpus):
    findings = tfx_inspect.inspect(corpus / "tfx-flowers").findings
    assert [f.code for f in findings if f.at_least("warning")] == ["unshuffled"]


def test_a_camera_that_is_blank(corpus):
    assert [f.severity for f in found(corpus, "tfds-rlds-bridge", "blank-image")] == ["warning"]
