"""Everything that imports TFX, Beam or TFDV. Importing this package itself loads none of them."""

# Beam's own default tries to download Prism. This runner has no short name before Beam 2.66.
LOCAL_RUNNER = "--runner=apache_beam.runners.portability.fn_api_runner.FnApiRunner"
