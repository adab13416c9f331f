"""`python -m tfx_inspect` is the `tfx-inspect` command."""

import sys

from tfx_inspect.cli import main

if __name__ == "__main__":
    sys.exit(main())
