"""Runs the `triplekit` command from a checkout."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).resolve().parent / "common"))
    from triplekit.cli.main import main

    sys.exit(main())
