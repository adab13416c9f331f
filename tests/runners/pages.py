"""What each engine's own page says of a job."""

import base64
import json
import re
from collections import Counter
from typing import NamedTuple

from google.protobuf.internal.decoder import _DecodeVarint

from scripts.clusters.processes import fetch, fetch_json


class Figures(NamedTuple):
    units: dict | None  # How many each of the engine's workers was given.
    metrics: dict


def figures_of_last_job(cluster, name):
    return {"flink": _flink, "spark": _spark, "prism": _prism}[cluster.engine](cluster, name)


def _flink(cluster, name):
    [job] = [j for j in fetch_json(f"{cluster.page}/jobs/overview")["jobs"] if j["name"] == name]
    url = f"{cluster.page}/jobs/{job['jid']}"
    [scan] = [each for each in fetch_json(url)["vertices"] if "Scan" in each["name"]]
    tasks = fetch_json(f"{url}/vertices/{scan['id']}")["subtasks"]
    [accumulator] = fetch_json(f"{url}/accumulators")["user-task-accumulators"]
    return Figures(
        {task["taskmanager-id"]: task["metrics"]["read-records"] for task in tasks},
        {
            each["labels"]["NAME"]: _DecodeVarint(base64.b64decode(each["payload"]), 0)[0]
            for each in json.loads(accumulator["value"])["metrics"]["attempted"]
            if each["labels"].get("NAMESPACE") == "tfx_inspect"
        },
    )


def _spark(cluster, name):
    def finished():
        listed = fetch_json(f"{cluster.page}/api/v1/applications?status=completed")
        return [each["id"] for each in listed if each["name"].startswith(name)]

    cluster.processes.wait_until(finished)
    url = f"{cluster.page}/api/v1/applications/{finished()[0]}/stages?details=true"
    _, scan, *_, last = sorted(fetch_json(url), key=lambda stage: stage["stageId"])
    units = Counter()
    for task in scan["tasks"].values():
        units[task["executorId"]] += task["taskMetrics"]["shuffleReadMetrics"]["recordsRead"]
    [accumulator] = last["accumulatorUpdates"]
    found = re.findall(r"user:sum_int64:v1 {[^}]*NAME=(\w+)[^}]*}: (\d+)", accumulator["value"])
    return Figures(units, {metric: int(value) for metric, value in found})


def _prism(cluster, name):
    """It has one worker for a job, and no figures for that one's threads."""
    last = max(re.findall(r"job-\d+", fetch(cluster.page)))
    found = re.findall(r"tfx_inspect\.(\w+): (\d+)", fetch(f"{cluster.page}/job/{last}"))
    return Figures(None, {metric: int(value) for metric, value in found})
