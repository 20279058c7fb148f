"""Runs the built programs, as a user would."""

import csv
import io
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BIN = ROOT / os.environ.get("COVERSET_BUILD", "build") / "bin"
IS_SANITIZED = BIN.parent.name == "build-sanitized"


def run(*words, status=0, program=BIN / "coverset", **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    result = subprocess.run([program, *map(str, words)], text=True, errors="replace", **options)
    assert result.returncode == status, result.stderr
    return result


def refused(*words, saying, status=1, **options):
    """The command fails with these words, prints no result, and leaves its folder as it was."""
    before = {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}
    result = run(*words, status=status, **options)
    for text in saying:
        assert text in result.stderr, result.stderr
    assert not result.stdout
    assert {path: path.read_bytes() for path in Path().iterdir() if path.is_file()} == before
    return result


def on_odd_machine(kind):
    """The environment for a command. tests/odd_machine.cpp lists the kinds."""
    return os.environ | {"LD_PRELOAD": str(ROOT / "build/bin/odd_machine.so"), "ODD_MACHINE": kind}


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def shared_data(name):
    path = ROOT.parent / "shared/data" / name
    if not path.exists():
        pytest.skip(f"needs the real data in ../shared/data/{name}")
    return path
