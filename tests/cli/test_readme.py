"""The README's commands print what it shows."""

import os
import subprocess
from pathlib import Path

from command_line import BIN, ROOT


def test_the_session_in_the_readme():
    Path("examples").symlink_to(ROOT / "examples")
    session = (ROOT / "README.md").read_text().split("```console\n")[1].split("```")[0]
    steps = session.split("$ ")[1:]
    assert len(steps) == 3
    for step in steps:
        command, *shown = step.strip().splitlines()
        path = {"PATH": f"{BIN}:{os.environ['PATH']}"}
        printed = subprocess.check_output(command, shell=True, text=True, env=os.environ | path)
        assert [line for line in shown if line != "..." and line not in printed.splitlines()] == []
