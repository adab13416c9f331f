"""Builds the optional C extension. Everything else is in pyproject.toml."""

from glob import glob

from setuptools import Extension, setup

setup(
    ext_modules=[
        Extension(
            "tfx_inspect.records._native",
            sources=sorted(glob("tfx_inspect/records/native/*.c")),
            depends=sorted(glob("tfx_inspect/records/native/*.h")),
            define_macros=[("Py_LIMITED_API", "0x030A0000")],
            py_limited_api=True,
            # With no compiler the install still succeeds, and Python does the decoding.
            optional=True,
        )
    ],
    options={"bdist_wheel": {"py_limited_api": "cp310"}},
)
