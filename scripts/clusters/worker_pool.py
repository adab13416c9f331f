"""Beam's pool of Python workers, on loopback: python worker_pool.py PORT"""

from __future__ import annotations

import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc
from apache_beam.portability.api import beam_fn_api_pb2, beam_fn_api_pb2_grpc
from apache_beam.runners.worker.worker_pool_main import BeamFnExternalWorkerPoolServicer


class SharedPool(BeamFnExternalWorkerPoolServicer):
    """One pool for all of an engine's workers, where a real cluster has one on each machine."""

    def StopWorker(self, request: Any, context: Any) -> Any:
        """They all use the same ids, so each process is left to end with its connection."""
        return beam_fn_api_pb2.StopWorkerResponse()


if __name__ == "__main__":
    server = grpc.server(ThreadPoolExecutor())
    pool = SharedPool(use_process=True)
    beam_fn_api_pb2_grpc.add_BeamFnExternalWorkerPoolServicer_to_server(pool, server)
    server.add_insecure_port(f"127.0.0.1:{sys.argv[1]}")
    server.start()
    server.wait_for_termination()
