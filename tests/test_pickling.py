"""What goes between the executor and the workers must load under another NumPy."""

import io
import pickle

import pytest
from hypothesis import given
from hypothesis.extra import numpy as arrays

import tfx_inspect
from tests.report.html.data import photos, trips, write_splits
from tests.writing import write
from tfx_inspect.passes.driver import Pass
from tfx_inspect.util.pickling import pickled


def loaded(data):
    """The value, and the modules outside the package that it needs."""
    names = set()

    class Noting(pickle.Unpickler):
        def find_class(self, module, name):
            names.add(module)
            return super().find_class(module, name)

    return Noting(io.BytesIO(data)).load(), {n for n in names if not n.startswith("tfx_inspect")}


DTYPES = arrays.scalar_dtypes() | arrays.byte_string_dtypes() | arrays.unicode_string_dtypes()


@given(arrays.arrays(DTYPES, arrays.array_shapes(min_dims=0, min_side=0)))
def test_arrays_and_scalars_come_back_as_they_were(array):
    views = (array, array.T, array[::2] if array.ndim else array, array.astype(object))
    for view in (*views, *array.ravel()[:1]):
        copy, modules = loaded(pickled(view))
        assert modules <= {"numpy", "_operator", "datetime", "builtins"}
        assert (type(copy), copy.shape, repr(copy)) == (type(view), view.shape, repr(view))
        assert copy.flags.writeable == view.flags.writeable
    assert loaded(pickled(array.T))[0].flags.f_contiguous


@pytest.mark.parametrize("make", ["trips", "photos"])
def test_a_pass_and_its_summaries_name_no_private_module(make, tmp_path, monkeypatch):
    modules, summarise = set(), Pass.summarise

    def by_pickle(work, *arguments):
        work, needed = loaded(pickled(work.for_workers()))
        summary, more = loaded(pickled(summarise(work, *arguments)))
        modules.update(needed, more)
        return summary

    is_table = make == "trips"
    source = write_splits(tmp_path, trips()) if is_table else write(tmp_path / "a", photos())
    options = {"by": "payment", "where": "fare > 1", "stratify": "payment"} if is_table else {}
    expected = tfx_inspect.inspect(source, **options).to_json()
    monkeypatch.setattr(Pass, "summarise", by_pickle)
    assert tfx_inspect.inspect(source, **options).to_json() == expected
    assert modules <= {
        "numpy",
        "_operator",
        "builtins",
        "collections",
        "functools",
        "types",
        "pyarrow.lib",
    }
    assert "numpy" in modules
