"""Progress and interrupts, in a real Jupyter kernel."""

import pytest

from tests.writing import write

pytest.importorskip("tfx")
manager = pytest.importorskip("jupyter_client.manager")

# Reading is slowed to a minute, which is what a large file would do.
SET_UP = """
import time
from tfx import v1 as tfx
from tfx.orchestration.experimental.interactive.interactive_context import InteractiveContext
import tfx_inspect
from tfx_inspect.component import LOCAL_RUNNER
from tfx_inspect.passes.driver import Pass
from tfx_inspect.util import progress

def slowly(work, unit, report):
    for _ in range(1200):
        report(1)
        time.sleep(0.05)

Pass.summarise, progress._SHOW_AFTER_SECONDS = slowly, 0
context = InteractiveContext(pipeline_root="root")
examples = tfx.types.standard_artifacts.Examples
source = tfx.dsl.Importer("data", examples, properties={"split_names": '["train", "eval"]'})
context.run(source)
"""


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kernel")
    for split in ("train", "eval"):
        write(folder / f"data/Split-{split}/data", [{"n": 1}])
    process, client = manager.start_new_kernel(cwd=str(folder))
    assert client.execute_interactive(SET_UP, output_hook=len)["content"]["status"] == "ok"
    yield process, client, folder
    client.stop_channels()
    process.shutdown_kernel(now=True)


@pytest.mark.parametrize(
    "beam",
    ["[]", "[LOCAL_RUNNER]", "['--direct_running_mode=multi_threading', '--direct_num_workers=2']"],
)
@pytest.mark.slow
def test_progress_shows_and_an_interrupt_is_plain(kernel, beam):
    process, client, folder = kernel
    bars, printed = [], []

    def watch(message):
        printed.append(message["content"].get("text", ""))
        if "<progress" in message["content"].get("data", {}).get("text/html", ""):
            bars.append(message)
            if len(bars) == 2:
                process.interrupt_kernel()

    inspector = "tfx_inspect.ExampleInspector(source.outputs['result'])"
    code = f"context.run({inspector}, beam_pipeline_args={beam})"
    reply = client.execute_interactive(code, output_hook=watch, timeout=40, stop_on_error=False)

    assert (reply["content"]["ename"], reply["content"]["evalue"]) == ("KeyboardInterrupt", "")
    assert "apache_beam" not in "".join(reply["content"]["traceback"])
    assert "Traceback" not in "".join(printed)
    assert not list(folder.glob("root/**/.*scratch"))
