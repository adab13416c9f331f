"""Runs CsvExampleGen and ExampleInspector as a local pipeline.

The pipeline has a process of its own. TensorFlow's C++ code writes straight to the terminal, can
abort, and shares the command line with absl, so nothing less contains it.
"""

from __future__ import annotations

import contextlib
import fcntl
import fnmatch
import hashlib
import importlib.util
import os
import pickle
import subprocess
import sys
import traceback
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

from tfx_inspect.component import LOCAL_RUNNER
from tfx_inspect.csv_input.prepare import PreparedCsv
from tfx_inspect.csv_input.sources import has_pattern_syntax
from tfx_inspect.errors import INSTALL_TFX, InspectError
from tfx_inspect.sources.metadata import REPORT_TYPE, latest_artifacts

ROOT_NAME, DATABASE_NAME, LOG_NAME = "pipeline", "metadata.sqlite", "pipeline.log"

_MARKER = ".tfx-inspect"
_BEAM_ARGUMENTS = [
    LOCAL_RUNNER,
    "--sdk_container_image=unused",  # Without one, TFX builds a package of itself for workers.
]
# The search path is replaced first, so that nothing is imported from the working folder.
_START = (
    f"import sys; sys.path[:] = sys.argv[1:]; del sys.argv[1:]; import {__name__} as m; m._main()"
)


def run_local(
    prepared: PreparedCsv, output_dir: str | os.PathLike[str], **inspector_options: Any
) -> str:
    """Runs the pipeline, and returns the folder of its report artifact.

    It writes pipeline/, metadata.sqlite and pipeline.log in `output_dir`, and prints nothing.
    Each run adds to the metadata of those before it, and replaces the log.
    """
    if importlib.util.find_spec("tfx") is None:
        raise InspectError(f"Running a pipeline needs TFX. {INSTALL_TFX}")
    if "://" in os.fspath(output_dir):
        raise InspectError(f"A local pipeline cannot write to {output_dir}. Choose a local folder.")
    folder = Path(output_dir).expanduser().resolve()
    if folder.is_file():
        raise InspectError(f"Cannot write in {folder}, which is a file. Choose a folder.")
    prepared = _kept_apart(prepared, folder)
    with _claimed(folder) as log:
        root = _plain_name(folder / ROOT_NAME)
        child = subprocess.run(
            [sys.executable, "-c", _START, *map(os.path.abspath, sys.path)],
            input=pickle.dumps((prepared, root, inspector_options)),
            stdout=subprocess.PIPE,
            stderr=log,
            cwd=folder,
        )
        if child.returncode != 0:
            cause = child.stdout.decode(errors="replace") or _silent_end(child.returncode)
            cause = cause.replace(root, str(folder / ROOT_NAME))
            raise InspectError(f"The pipeline failed: {cause}\nIts log is {folder / LOG_NAME}")
        return latest_artifacts(folder / DATABASE_NAME, "ExampleInspector", [REPORT_TYPE])[0].uri


def _kept_apart(prepared: PreparedCsv, folder: Path) -> PreparedCsv:
    """The input, with a pattern that leaves out what the run writes."""
    ours = [folder / name for name in (ROOT_NAME, DATABASE_NAME, LOG_NAME)]
    for file in prepared.files:
        if any(file.resolve().is_relative_to(path) for path in ours):
            raise InspectError(f"The run would write over its input {file}. Use another folder.")
    base = prepared.folder.resolve()
    inside = [path.relative_to(base).parts for path in ours if path.is_relative_to(base)]
    [pattern] = prepared.patterns
    suffixes = {file.suffix for file in prepared.files}
    narrowed = pattern + suffixes.pop() if len(suffixes) == 1 and pattern[-1] == "*" else pattern
    for choice in (pattern, narrowed):
        steps = choice.split("/")
        # The root holds folders alone for two levels, which a last step with a suffix skips.
        written = [(*parts, "folder", "folder")[: len(steps)] for parts in inside]
        if not any(all(map(fnmatch.fnmatchcase, parts, steps)) for parts in written):
            return replace(prepared, folder=prepared.folder.absolute(), patterns=(choice,))
    raise InspectError(
        f"TFX would take the run's own files in {folder} for input, since it reads "
        f"{base / pattern}. Choose an output folder outside {base}."
    )


@contextlib.contextmanager
def _claimed(folder: Path) -> Iterator[BinaryIO]:
    """The empty log, once the names that a run writes are known to be free or an earlier run's."""
    marker = folder / ROOT_NAME / _MARKER
    with contextlib.ExitStack() as stack:
        try:
            for name in () if marker.exists() else (ROOT_NAME, DATABASE_NAME, LOG_NAME):
                if os.path.lexists(folder / name):
                    raise InspectError(
                        f"{folder / name} is not from an earlier run, or part of that run was "
                        "deleted. Move it away, or choose another output folder."
                    )
            marker.parent.mkdir(parents=True, exist_ok=True)
            marker.touch()
            log = stack.enter_context(open(folder / LOG_NAME, "ab"))
            fcntl.flock(log, fcntl.LOCK_EX | fcntl.LOCK_NB)
            log.truncate(0)
        except BlockingIOError:
            raise InspectError(f"Another run is using {folder}. Wait, or use another.") from None
        except OSError as error:
            raise InspectError(f"Cannot write in {folder}: {error.strerror or error}.") from error
        yield log


def _plain_name(root: Path) -> str:
    """Beam takes brackets and the like for a pattern, so such a folder is reached by a link.

    The link stays, since the report names its files by it.
    """
    if not has_pattern_syntax(str(root)):
        return str(root)
    links = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "tfx-inspect", "links")
    link = links.expanduser().absolute() / hashlib.sha256(bytes(root)).hexdigest()[:24] / root.name
    with contextlib.suppress(OSError):
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(root)
    if link.resolve() != root.resolve() or has_pattern_syntax(str(link)):
        raise InspectError(
            f"TFX reads part of {root.parent} as a pattern, and no link to it could be made in "
            f"{links}. Choose a folder whose path has none of [ ] {{ }} * ? ^ $ |."
        )
    return str(link)


def _silent_end(code: int) -> str:
    if code < 0:
        return f"its process was killed by signal {-code}, perhaps for lack of memory."
    return f"its process ended with status {code}."


def _main() -> None:
    """The pipeline's process. Standard output carries the cause of a failure, and nothing else."""
    with os.fdopen(os.dup(1), "w", encoding="utf-8", errors="backslashreplace") as answer:
        os.dup2(2, 1)
        try:
            _run_pipeline(*pickle.load(sys.stdin.buffer))
        except Exception as error:
            traceback.print_exc()
            answer.write(_cause(error))
            sys.exit(1)


def _cause(error: Exception) -> str:
    if isinstance(error, InspectError):
        return str(error)
    # Beam puts a worker's whole traceback in the message.
    lines = [line for line in str(error).splitlines() if line.strip()] or [""]
    return lines[-1][:1000] if lines[1:] else f"{type(error).__name__}: {lines[0][:1000]}"


def _run_pipeline(prepared: PreparedCsv, root: str, options: dict[str, Any]) -> None:
    from absl import logging
    from tfx.orchestration.local.local_dag_runner import LocalDagRunner
    from tfx.orchestration.metadata import sqlite_metadata_connection_config
    from tfx.orchestration.pipeline import Pipeline

    from tfx_inspect.component.csv_gen import example_gen_for
    from tfx_inspect.component.inspector import ExampleInspector

    logging.set_verbosity(logging.INFO)
    example_gen = example_gen_for(prepared)
    inspector = ExampleInspector(examples=example_gen.outputs["examples"], **options)
    pipeline = Pipeline(
        pipeline_name="tfx-inspect",
        pipeline_root=root,
        components=[example_gen, inspector],
        metadata_connection_config=sqlite_metadata_connection_config(f"./{DATABASE_NAME}"),
        beam_pipeline_args=[*_BEAM_ARGUMENTS],
    )
    LocalDagRunner().run(pipeline)
