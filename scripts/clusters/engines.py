"""Each engine as a cluster of separate processes, and the Python workers that it calls on."""

from __future__ import annotations

import contextlib
import os
import sys
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from scripts.clusters.install import java_home_of, prism_program
from scripts.clusters.processes import HOST, Processes, fetch_json, free_ports, processes_in

WORKERS = 2
# Otherwise each stage of a job starts Python anew, and a stock component imports TensorFlow again.
_KEEP_WORKERS = "--environment_cache_millis=10000"

_OPENED = ("lang", "lang.invoke", "io", "net", "nio", "util", "util.concurrent")
_JAVA_FLAGS = (
    "-XX:+UseSerialGC",
    "-Djava.net.preferIPv4Stack=true",
    "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED",
    *(f"--add-opens=java.base/java.{name}=ALL-UNNAMED" for name in _OPENED),
)


@dataclass(frozen=True)
class Cluster:
    """A running engine: its Beam arguments, the address of its page, and its processes."""

    engine: str
    arguments: list[str]
    page: str
    processes: Processes


@contextlib.contextmanager
def cluster(engine: str, folder: Path) -> Iterator[Cluster]:
    """Starts an engine, whose files and logs go in `folder`."""
    with processes_in(folder) as processes:
        job_port, page_port = free_ports(2)
        start = {"flink": _flink, "spark": _spark, "prism": _prism}[engine]
        own = start(processes, job_port, page_port)
        processes.wait_for_port(job_port)
        arguments = ["--runner=PortableRunner", f"--job_endpoint={HOST}:{job_port}", *own]
        yield Cluster(engine, arguments, f"http://{HOST}:{page_port}", processes)


@contextlib.contextmanager
def worker_pool(
    folder: Path, python: str | Path = sys.executable, env: Mapping[str, str] | None = None
) -> Iterator[list[str]]:
    """Gives the Beam arguments with which an engine gets its workers from this Python."""
    with processes_in(folder) as processes:
        [port] = free_ports(1)
        path = {"PATH": f"{Path(python).parent}{os.pathsep}{os.environ['PATH']}"}
        script = Path(__file__).with_name("worker_pool.py")
        processes.start("pool", python, script, port, env={**path, **(env or {})})
        processes.wait_for_port(port)
        yield ["--environment_type=EXTERNAL", f"--environment_config={HOST}:{port}"]


def _flink(processes: Processes, job_port: int, page_port: int) -> list[str]:
    folder, [master_port] = processes.folder, free_ports(1)
    addresses = ("jobmanager.rpc.address", "jobmanager.bind-host", "taskmanager.host")
    addresses += ("taskmanager.bind-host", "rest.address", "rest.bind-address")
    settings = dict.fromkeys(addresses, HOST) | {
        "jobmanager.rpc.port": master_port,
        "rest.port": page_port,
        "io.tmp.dirs": folder,
        "web.tmpdir": folder,
        "web.refresh-interval": 200,
        "metrics.fetcher.update-interval": 200,
        "heartbeat.interval": 1000,
        # By default a batch job is never tried again.
        "restart-strategy.type": "fixed-delay",
        "restart-strategy.fixed-delay.attempts": 6,
        # Flink's start scripts would work these out.
        "taskmanager.numberOfTaskSlots": 1,
        "taskmanager.cpu.cores": 1,
        "taskmanager.memory.task.heap.size": "768m",
        "taskmanager.memory.task.off-heap.size": "0m",
        "taskmanager.memory.framework.heap.size": "128m",
        "taskmanager.memory.framework.off-heap.size": "128m",
        "taskmanager.memory.managed.size": "256m",
        "taskmanager.memory.network.min": "256m",
        "taskmanager.memory.network.max": "256m",
        "taskmanager.memory.jvm-metaspace.size": "256m",
        "taskmanager.memory.jvm-overhead.min": "192m",
        "taskmanager.memory.jvm-overhead.max": "192m",
    }
    (folder / "config.yaml").write_text("".join(f"{k}: {v}\n" for k, v in settings.items()))
    java, runtime = _java("flink", folder), "org.apache.flink.runtime"
    master = f"{runtime}.entrypoint.StandaloneSessionClusterEntrypoint"
    processes.start("master", *java, master, "--configDir", folder)
    for number in range(WORKERS):
        worker = f"{runtime}.taskexecutor.TaskManagerRunner"
        processes.start(f"worker-{number}", *java, worker, "--configDir", folder)
    server = Path(__file__).with_name("FlinkJobServer.java")
    where = f"--flink-master={HOST}:{page_port}"
    processes.start("job-server", *java, server, where, *_job_server(folder, job_port))
    overview = f"http://{HOST}:{page_port}/overview"
    processes.wait_until(lambda: fetch_json(overview)["taskmanagers"] == WORKERS)
    return [f"--parallelism={WORKERS}", _KEEP_WORKERS]


def _spark(processes: Processes, job_port: int, page_port: int) -> list[str]:
    folder, [master_port, master_page] = processes.folder, free_ports(2)
    (events := folder / "events").mkdir()
    env = {"SPARK_HOME": str(java_home_of("spark")), "SPARK_SCALA_VERSION": "2.12"}
    env |= {"SPARK_LOCAL_IP": HOST, "SPARK_LOCAL_HOSTNAME": HOST, "SPARK_LOCAL_DIRS": str(folder)}
    settings = {
        "default.parallelism": WORKERS,
        # Each job starts its executors anew, and they end before the slower compiler pays.
        "executor.extraJavaOptions": " ".join([*_JAVA_FLAGS[:2], "-XX:TieredStopAtLevel=1"]),
        "scheduler.minRegisteredResourcesRatio": 1,
        "cores.max": WORKERS,
        # A job's own page ends with it. The history server shows it afterwards.
        "eventLog.enabled": "true",
        "eventLog.dir": events,
        "history.fs.logDirectory": events,
        "history.fs.update.interval": "1s",
        "history.ui.port": page_port,
    }
    java = [*_java("spark", folder), *(f"-Dspark.{k}={v}" for k, v in settings.items())]
    deploy, url = "org.apache.spark.deploy", f"spark://{HOST}:{master_port}"
    ports = ("--port", master_port, "--webui-port", master_page)
    processes.start("master", *java, f"{deploy}.master.Master", *ports, env=env)
    processes.wait_for_port(master_port)
    for number in range(WORKERS):
        own = ("--cores", 1, "--webui-port", 0, "--work-dir", folder / f"worker-{number}")
        processes.start(f"worker-{number}", *java, f"{deploy}.worker.Worker", *own, url, env=env)
    processes.start("history", *java, f"{deploy}.history.HistoryServer", env=env)
    server = ("org.apache.beam.runners.spark.SparkJobServerDriver", f"--spark-master-url={url}")
    processes.start("job-server", *java, *server, *_job_server(folder, job_port), env=env)
    overview = f"http://{HOST}:{master_page}/json/"
    processes.wait_until(lambda: fetch_json(overview)["aliveworkers"] == WORKERS)
    return [_nothing_to_stage(folder), _KEEP_WORKERS]


def _prism(processes: Processes, job_port: int, page_port: int) -> list[str]:
    ports = (f"--job_port={job_port}", f"--web_port={page_port}")
    processes.start("master", prism_program(), *ports, "--log_kind=text")
    return []


def _java(engine: str, folder: Path) -> list[object]:
    jars = java_home_of(engine) / "jars" / "*"
    return ["java", *_JAVA_FLAGS, "-Xmx1g", f"-Djava.io.tmpdir={folder}", "-cp", jars]


def _job_server(folder: Path, port: int) -> list[str]:
    ports = (f"--job-port={port}", "--artifact-port=0", "--expansion-port=0")
    return [f"--job-host={HOST}", *ports, f"--artifacts-dir={folder / 'staged'}"]


def _nothing_to_stage(folder: Path) -> str:
    """The workers have Beam's jars already. By default each job would send them all again."""
    with zipfile.ZipFile(path := folder / "nothing.jar", "w") as jar:
        jar.writestr("nothing", "")
    return f"--files_to_stage={path}"
