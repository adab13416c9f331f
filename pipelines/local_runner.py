"""How the examples run: on this machine, with everything in one output folder."""

from pathlib import Path

from tfx import v1 as tfx

BEAM_ARGUMENTS = [
    # Beam's default runner tries to download Prism.
    "--runner=apache_beam.runners.portability.fn_api_runner.FnApiRunner",
    "--sdk_container_image=unused",  # Without one, TFX builds a package of itself for workers.
]


def run(name: str, components: list, output: str) -> None:
    root = Path(output).absolute()
    database = str(root / "metadata.sqlite")
    config = tfx.orchestration.metadata.sqlite_metadata_connection_config(database)
    pipeline = tfx.dsl.Pipeline(
        pipeline_name=name,
        pipeline_root=str(root),
        components=components,
        metadata_connection_config=config,
        beam_pipeline_args=BEAM_ARGUMENTS,
    )
    tfx.orchestration.LocalDagRunner().run(pipeline)
