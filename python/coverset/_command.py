"""The `coverset` command of a wheel, which keeps the program inside the package."""

import os
import sys
from pathlib import Path


def main() -> None:
    # So that it finds this environment's coverset-export, even if that is not activated.
    os.environ["PATH"] = f"{Path(sys.argv[0]).parent}{os.pathsep}{os.environ.get('PATH', '')}"
    os.execv(Path(__file__).parent / "bin/coverset", ["coverset", *sys.argv[1:]])
