"""What `import tfx_inspect` does, with TFX and without it."""

import importlib.util
import subprocess
import sys

import pytest


def run(script):
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    return ended.stdout


def test_the_import_loads_nothing_heavy():
    loaded = run("import sys, tfx_inspect; dir(tfx_inspect); print(*sys.modules)").split()
    assert not {"tfx", "tensorflow", "apache_beam", "numpy"} & set(loaded)


def test_without_tfx_the_component_says_what_to_install():
    printed = run("""if True:
        import sys
        sys.modules["tfx"] = None
        from tfx_inspect import *
        print(load.__name__)
        try:
            from tfx_inspect import ExampleInspector
        except ImportError as error:
            print(error)
    """)
    assert printed.startswith("load\nExampleInspector needs TFX")
    assert 'pip install ".[tfx]"' in printed


@pytest.mark.skipif(not importlib.util.find_spec("tfx"), reason="needs TFX")
def test_views_are_registered_when_tfx_came_first():
    """The quick start notebook has the other order."""
    printed = run("""if True:
        from tfx.orchestration.experimental.interactive import visualizations
        import tfx_inspect
        print(*sorted(visualizations.get_registry().visualizations))
    """)
    assert printed.split() == [
        "ExampleStatistics",
        "Examples",
        "InferenceResult",
        "tfx_inspect.InspectionReport",
        "tfx_inspect.RejectedExamples",
    ]


@pytest.mark.skipif(not importlib.util.find_spec("tfx"), reason="needs TFX")
def test_the_import_hook_goes_once_it_has_fired():
    printed = run("""if True:
        import sys, tfx_inspect
        def hooks():
            return sum(type(hook).__module__.startswith("tfx_inspect") for hook in sys.meta_path)
        print(hooks())
        from tfx.orchestration.experimental.interactive import visualizations
        print(hooks())
        from tfx.orchestration.experimental.interactive import interactive_context
        print(hooks())
    """)
    assert printed.split() == ["2", "1", "0"]
