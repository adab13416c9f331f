"""Fetches the engines into build/clusters: python -m scripts.clusters.install [ENGINE ...]"""

from __future__ import annotations

import importlib.metadata
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from scripts.installer import run, uv
from scripts.stacks import ROOT, SetupError

FOLDER = ROOT / "build" / "clusters"

# Each of Beam's runner libraries has its job server. Spark comes first, so that its versions of
# shared libraries win.
_JAVA_BEAM = "2.77.0"
_LIBRARIES = {
    "flink": (
        f"org.apache.beam:beam-runners-flink-1.20:{_JAVA_BEAM}",
        "org.apache.flink:flink-runtime-web:1.20.3",
        "org.slf4j:slf4j-simple:2.0.16",
    ),
    "spark": (
        "com.fasterxml.jackson.core:jackson-core:2.15.2",
        "org.apache.spark:spark-core_2.12:3.5.0",
        "org.apache.spark:spark-sql_2.12:3.5.0",
        "org.apache.spark:spark-streaming_2.12:3.5.0",
        f"org.apache.beam:beam-runners-spark-3:{_JAVA_BEAM}",
    ),
}
_FOR_JAVA = {"javac": "Java 17", "mvn": "Maven"}
_PROGRAMS = {"flink": _FOR_JAVA, "spark": _FOR_JAVA, "prism": {"go": "Go"}}
ENGINES = tuple(_PROGRAMS)


def check_programs(engines: tuple[str, ...]) -> None:
    needed = (item for engine in engines for item in _PROGRAMS[engine].items())
    if missing := {name: None for program, name in needed if not shutil.which(program)}:
        raise SetupError(
            f"Install {' and '.join(missing)}, which the PATH lacks. Flink and Spark need Java 17 "
            "and Maven (on Debian: `apt install openjdk-17-jdk-headless maven`). Prism needs Go "
            "1.21 or later."
        )


def java_home_of(engine: str) -> Path:
    """A folder with the engine and Beam's runner for it in `jars`, as SPARK_HOME has them."""

    def fetch(folder: Path) -> None:
        tags = "<dependency><groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version>"
        listed = "".join(tags.format(*each.split(":")) + "</dependency>" for each in wanted)
        (folder / "pom.xml").write_text(
            "<project><modelVersion>4.0.0</modelVersion><groupId>clusters</groupId>"
            f"<artifactId>{engine}</artifactId><version>0</version>"
            f"<dependencies>{listed}</dependencies></project>"
        )
        options = ("-DoutputDirectory=jars", "-DincludeScope=runtime")
        run("mvn", "-B", "-q", "dependency:copy-dependencies", *options, cwd=folder)

    wanted = _LIBRARIES[engine]
    return _made(engine, " ".join(wanted), fetch)


def prism_program() -> Path:
    def build(folder: Path) -> None:
        run("go", "install", module, env={**os.environ, "GOBIN": str(folder)})

    module = f"github.com/apache/beam/sdks/v2/go/cmd/prism@v{_version('apache-beam')}"
    return _made("prism", module, build) / "prism"


def other_python() -> Path:
    """A Python with only Beam and the base install, and the other major version of NumPy."""

    def create(folder: Path) -> None:
        uv("venv", "--allow-existing", "--no-project", "--python", sys.executable, folder)
        python = ("--python", folder / "bin" / "python")
        uv("pip", "install", *python, "--compile-bytecode", "-r", "pyproject.toml", *wanted)
        (next(folder.glob("lib/*/site-packages")) / "checkout.pth").write_text(str(ROOT))

    numpy = "numpy>=2" if _version("numpy").startswith("1.") else "numpy<2"
    wanted = (f"apache-beam=={_version('apache-beam')}", numpy)
    stamp = f"{sys.executable} {wanted} {(ROOT / 'pyproject.toml').read_text()}"
    return _made("other-numpy", stamp, create) / "bin" / "python"


def _made(name: str, stamp: str, make: Callable[[Path], None]) -> Path:
    """A folder that is made anew if it is unfinished, or was made with another `stamp`."""
    folder = FOLDER / name
    if not (done := folder / ".stamp").exists() or done.read_text() != stamp:
        print(f"Setting up {folder.relative_to(ROOT)} ...", file=sys.stderr)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        make(folder)
        done.write_text(stamp)
    return folder


def _version(package: str) -> str:
    return importlib.metadata.version(package)


def main(engines: tuple[str, ...]) -> None:
    try:
        check_programs(engines)
        for engine in engines:
            prism_program() if engine == "prism" else java_home_of(engine)
    except SetupError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main(tuple(sys.argv[1:]) or ENGINES)
