"""Runs the commands of docs/guides/hospitals.md, each site in a folder of its own."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
from command_line import BIN, ROOT, rows_of
from samples import write_class_folders, write_encoder

SITES = ["north", "south", "east"]


def test_the_guide():
    for seed, site in enumerate(SITES):
        write_class_folders(f"{site}/images", each=60, seed=seed)
        write_class_folders(f"{site}/new", each=30, seed=10 + seed)
        paths = sorted(path.relative_to(site) for path in Path(site).glob("images/*/*"))
        lines = [f"{path},{path.parent.name},patient{i}\n" for i, path in enumerate(paths)]
        Path(site, "labelled.csv").write_text("path,label,group\n" + "".join(lines))
    environment = os.environ | {
        "PATH": f"{BIN}:{os.environ['PATH']}",
        "ENCODER": str(write_encoder("encoder").resolve()),
    }

    guide = (ROOT / "docs/guides/hospitals.md").read_text()
    blocks = re.findall(r"In `(\w+)/`:\n\n```sh\n(.*?)```", guide, re.DOTALL)
    assert len(blocks) == guide.count("```sh")
    for site, commands in blocks:
        result = subprocess.run(
            ["bash", "-ec", commands], cwd=site, env=environment, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stderr
        assert "void" not in result.stderr

    for site in SITES:
        assert {path.name for path in Path(site).glob("*.expert")} == {
            "north.expert",
            "south.expert",
        }
        rows = rows_of(Path(site, "sets.csv").read_text())
        covered = [row["id"].split("/")[0] in row["set"].split("|") for row in rows]
        # About 36 rows calibrate, and 90 test.
        assert np.mean(covered) > 0.9 - 3.5 * np.sqrt(0.09 / 36 + 0.09 / 90)
        assert np.mean([int(row["size"]) for row in rows]) < 2.5
        assert b"patient" not in Path(site, "north.expert").read_bytes()
