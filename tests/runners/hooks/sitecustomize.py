"""Makes faults in Beam's workers, which load this file as they start.

The folder in the variable FAULTS has a file for each fault that is wanted. The worker that takes
`NAME` renames it to `NAME-done`, so each happens once. `log` gets a line for each event.
"""

import contextlib
import errno
import functools
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tfx_inspect.cleaning import regrouping
from tfx_inspect.component import job
from tfx_inspect.storage import reading

FOLDER = Path(os.environ["FAULTS"])


def takes(fault):
    with contextlib.suppress(FileNotFoundError):
        return (FOLDER / fault).rename(FOLDER / f"{fault}-done")


def log(event):
    with open(FOLDER / "log", "a") as stream:
        print(event, file=stream)


def opening(path, mode):
    if "Split-" in path:
        log(f"read {os.getpid()}-{threading.get_ident()}")
        log(f"opened {path}")
        if (FOLDER / "slow").exists():
            time.sleep(0.3)
        if takes("outage") or (FOLDER / "lasting-outage").exists():
            raise OSError(errno.EIO, os.strerror(errno.EIO))
        if takes("refusal"):
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    return open(path, mode)


@contextlib.contextmanager
def new_shard(path, new_file=regrouping.new_file):
    with new_file(path) as stream:
        yield stream
        stream.flush()  # A draft is now on the disk.
        if takes("kill"):
            os.kill(os.getpid(), signal.SIGKILL)
        if takes("hang"):
            time.sleep(600)
        if meeting := getattr(twins, "meeting", None):
            meeting.wait(30)
            log("twins met")


twins = threading.local()


def twice_at_once(step):
    """As when a runner starts a second try of a slow step, and keeps the output of one."""

    def one_try(meeting, *arguments):
        twins.meeting = meeting
        return list(step(*arguments))

    @functools.wraps(step)
    def both(element, *rest):
        if not (FOLDER / "twins").exists():
            return step(element, *rest)
        if isinstance(element, tuple):
            element = element[0], list(element[1])
        meeting = threading.Barrier(2)
        with ThreadPoolExecutor(2) as pool:
            tries = [pool.submit(one_try, meeting, element, *rest) for _ in range(2)]
        return [each.result() for each in tries][1]

    return both


reading.open, regrouping.new_file = opening, new_shard
job._summarise, job._merge = twice_at_once(job._summarise), twice_at_once(job._merge)
