"""Beam's flags for storage, such as `--s3_endpoint_url`, for whichever driver does the reading."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

from apache_beam.io.filesystems import FileSystems
from apache_beam.options.pipeline_options import PipelineOptions, S3Options

from tfx_inspect.storage import remote

_STORAGE_FLAGS = ("--s3_", "--hdfs_", "--azure_", "--blob_")


def apply_storage_flags(arguments: Sequence[str]) -> None:
    """Makes this process read as the arguments say. Local runners tell their workers nothing."""
    if not any(argument.startswith(_STORAGE_FLAGS) for argument in arguments):
        return
    options = PipelineOptions(list(arguments))
    FileSystems.set_options(options)
    remote.driver_options["s3"] = _s3fs_options(options.view_as(S3Options))


@contextlib.contextmanager
def storage_flags(arguments: Sequence[str]) -> Iterator[None]:
    """As `apply_storage_flags`, for one run. The next may be given other credentials, or none."""
    before = dict(remote.driver_options)
    if arguments:  # Planning reads files before any pipeline exists.
        FileSystems.set_options(PipelineOptions(list(arguments)))
    apply_storage_flags(arguments)
    try:
        yield
    finally:
        remote.driver_options.clear()
        remote.driver_options.update(before)


def _s3fs_options(flags: Any) -> dict[str, Any]:
    client = {
        "endpoint_url": flags.s3_endpoint_url,
        "region_name": flags.s3_region_name,
        "api_version": flags.s3_api_version,
        "verify": flags.s3_verify,
    }
    options = {
        "key": flags.s3_access_key_id,
        "secret": flags.s3_secret_access_key,
        "token": flags.s3_session_token,
        "use_ssl": False if flags.s3_disable_ssl else None,
        "client_kwargs": {name: value for name, value in client.items() if value} or None,
    }
    return {name: value for name, value in options.items() if value is not None}
