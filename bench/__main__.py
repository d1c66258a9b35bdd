"""The entry point. `python -m bench --help` lists the options."""

import sys

from bench.cli import main

sys.exit(main())
