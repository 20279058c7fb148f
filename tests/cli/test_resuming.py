"""`embed` encodes only what it has not encoded before."""

import fcntl
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from command_line import BIN, refused, run
from PIL import Image
from samples import SIDE, write_class_folders, write_encoder

EMBED = ("embed", "images", "--encoder", "encoder", "-o", "out.npz")
JOURNAL = Path("out.npz.partial")
RECORD_BYTES = 16 + 4 * 3 * SIDE * SIDE


@pytest.fixture(autouse=True)
def _images_and_encoder():
    write_class_folders("images")
    write_encoder("encoder")


def assert_as_if_fresh(*options):
    run(*EMBED[:-1], "fresh.npz", *options)
    assert Path("out.npz").read_bytes() == Path("fresh.npz").read_bytes()
    assert not JOURNAL.exists()
    Path("fresh.npz").unlink()


def test_only_new_and_changed_images_are_encoded():
    assert "reused" not in run(*EMBED).stdout
    changed = Path("images/mel/3.png")
    before = changed.stat()
    Image.new("RGB", (16, 14), "red").save(changed)
    os.utime(changed, ns=(before.st_atime_ns, before.st_mtime_ns))
    Image.new("RGB", (16, 14), "blue").save("images/nv/new.png")
    Path("images/bcc/0.png").rename("images/nv/moved.png")
    Path("images/bcc/1.png").unlink()
    assert "Encoded 2, and reused 28" in run(*EMBED).stdout
    assert_as_if_fresh()


def test_altered_copies_are_reused_too():
    run(*EMBED, "--augment", 12)
    assert "Encoded 3, and reused 36" in run(*EMBED, "--augment", 13).stdout
    assert_as_if_fresh("--augment", 13)


@pytest.mark.parametrize("change", [{"weights": "b" * 64}, {"filter": "bilinear"}])
def test_nothing_is_reused_from_another_encoder(change):
    run(*EMBED)
    shutil.rmtree("encoder")
    write_encoder("encoder", **change)
    assert "reused" not in run(*EMBED).stdout


def test_edited_features_are_not_reused():
    run(*EMBED)
    stored = dict(np.load("out.npz"))
    stored["features"][4] *= 2
    np.savez("out.npz", **stored)
    assert "Encoded 1, and reused 29" in run(*EMBED).stdout
    assert_as_if_fresh()


def test_a_killed_run_resumes_even_from_a_torn_journal():
    for i in range(40):
        Image.new("RGB", (1500, 1500), (i, 0, 0)).save(f"images/nv/large-{i}.jpg")
    with subprocess.Popen([BIN / "coverset", *EMBED, "--threads", "1"]) as process:
        while not JOURNAL.exists() or JOURNAL.stat().st_size < 10 * RECORD_BYTES:
            assert process.poll() is None
        process.kill()
    assert not Path("out.npz").exists()
    assert JOURNAL.stat().st_mode & 0o077 == 0
    content = bytearray(JOURNAL.read_bytes()[: 10 * RECORD_BYTES - 5])
    content[100] ^= 1
    JOURNAL.write_bytes(content)
    assert "Encoded 62, and reused 8" in run(*EMBED).stdout
    assert_as_if_fresh()


def test_two_runs_do_not_share_an_output():
    with JOURNAL.open("w") as journal:
        fcntl.flock(journal, fcntl.LOCK_EX)
        refused(*EMBED, saying=["out.npz", "another run of embed"])
