"""Nothing leaks, and nothing is lost."""

import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command_line import BIN, refused, run
from samples import arrays, save, table, write_class_folders, write_encoder

GROUPS = [f"patient-{i // 2}" for i in range(120)]


def write_everything():
    """Each command that writes, with the files that it makes."""
    rows = save("rows.npz", 120, group=GROUPS)
    images = write_class_folders("images", 2), "--encoder", write_encoder("encoder")
    commands = {
        ("m.cset", "s.csv"): ("fit", rows, "-o", "m.cset", "--suspects", "s.csv"),
        ("r.csv", "r.html"): ("predict", "m.cset", rows, "-o", "r.csv", "--report", "r.html"),
        ("r.json",): ("predict", "m.cset", rows, "-o", "r.json"),
        ("r.npz",): ("predict", "m.cset", rows, "-o", "r.npz"),
        ("f.npz",): ("embed", *images, "-o", "f.npz"),
        ("a.expert", "a.seen", "a.held-out.npz"): ("expert", "train", rows, "-o", "a.expert"),
        ("c.csv",): ("compare", rows, "--seeds", 1, "--shots", 10, "-o", "c.csv"),
    }
    for words in commands.values():
        run(*words, umask=0)
    return commands


def test_every_file_is_its_owners_alone_and_can_be_made_again():
    for names, words in write_everything().items():
        for name in names:
            assert Path(name).stat().st_mode & 0o777 == 0o600, name
            Path(name).chmod(0o644)
        run(*words)
        assert {Path(name).stat().st_mode & 0o777 for name in names} == {0o600}


def test_no_output_replaces_a_file_of_another_kind():
    write_everything()
    table().to_csv("labels.csv")
    Path("page.html").write_text("<!DOCTYPE html><p>mine")
    Path("link.csv").symlink_to("m.cset")
    os.link("rows.npz", "same.npz")
    run("fit", "rows.npz", "-o", "other.npz")
    predict = "predict", "m.cset", "rows.npz"
    for *words, output in [
        ("fit", "rows.npz", "-o", "labels.csv"),
        ("fit", "rows.npz", "-o", "a.expert"),
        ("fit", "rows.npz", "-o", "n.cset", "--suspects", "r.csv"),
        (*predict, "-o", "labels.csv"),
        (*predict, "-o", "other.npz"),
        (*predict, "-o", "f.npz"),
        (*predict, "--report", "page.html"),
        ("embed", "images", "--encoder", "encoder", "-o", "r.npz"),
        ("compare", "rows.npz", "-o", "labels.csv"),
        ("expert", "train", "rows.npz", "-o", "m.cset"),
    ]:
        refused(*words, output, saying=[output, "left as it is"])
    for words in (
        (*predict, "-o", "link.csv"),
        (*predict, "-o", "same.npz"),
        ("expert", "train", "a.held-out.npz", "-o", "a.expert"),
    ):
        refused(*words, status=2, saying=["is an input"])


def names_below(folder):
    return {path.name for path in folder.rglob("*")}


def test_a_closed_pipe_ends_predict_quietly(tmp_path):
    run("fit", save("rows.npz"), "-o", "m.cset")
    words = [BIN / "coverset", "predict", "m.cset", save("new.npz", 20_000, 1)]
    before = names_below(tmp_path)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        words, restore_signals=False, env={"TMPDIR": str(tmp_path)}, **pipes
    ) as child:
        assert child.stdout.readline().startswith(b"id,")
        child.stdout.close()
        assert child.stderr.read() == b""
    assert names_below(tmp_path) == before


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupt_while_writing_leaves_no_temporary_file(ending):
    words = [BIN / "coverset", "fit", save("rows.npz", 2500), "-o", "m.cset", "--quiet"]
    with subprocess.Popen(words, preexec_fn=lambda: signal.signal(ending, signal.SIG_DFL)) as child:
        while child.poll() is None and not list(Path().glob(".coverset-*.tmp")):
            time.sleep(0.001)
        child.send_signal(ending)
    assert names_below(Path()) == {"rows.npz", "m.cset"}
    run("inspect", "m.cset")


def test_no_array_but_the_scores_ties_a_row_to_its_label():
    """Whoever has an image can work out its novelty, sketch or features, and so find its place in
    such an array. That tells its label unless the places are in an order of their own."""
    save("rows.npz", 120, group=GROUPS)
    run("expert", "train", "rows.npz", "-o", "a.expert")
    rows = arrays(120, 1)
    save("new.npz", 120, 1, group=[f"other-{name}" for name in GROUPS])
    run("fit", "new.npz", "--experts", "a.expert", "--combine", "mean", "-o", "m.cset")
    held = np.load("m.cset")
    by_row = {name for name in held if np.shape(held[name])[:1] == (120,)}
    assert by_row == {"scores", "score_pools", "score_sharing", "novelty"}
    for column in held["novelty"], held["sketches"][:, 0], held["group_hashes"], -held["scores"]:
        assert (np.diff(column) >= 0).all()

    unit = rows["features"] / np.linalg.norm(rows["features"], axis=1, keepdims=True)
    novelty = ((unit - held["solved_centre"]) ** 2).sum(1)
    guesses = held["score_pools"][novelty.argsort().argsort()]
    assert (guesses == rows["labels"]).mean() < 1 / 3 + 3.5 * np.sqrt(2 / 9 / 120)

    first = arrays(120)
    seen = np.load("a.seen")["seen_features"]
    labels = first["labels"][(seen[:, None] == first["features"]).all(2).argmax(1)]
    assert (np.diff(labels) != 0).mean() > 2 / 3 - 3.5 * np.sqrt(2 / 9 / len(seen))
    assert all(len(x) != len(seen) for x in np.load("a.expert").values())
    for name in "m.cset", "a.seen", "a.expert":
        assert b"patient-" not in Path(name).read_bytes()
    assert "patient data" in " ".join(run("inspect", "m.cset").stdout.split())


@pytest.mark.parametrize("column", ["label", "second opinion"])
def test_results_to_which_a_person_added_a_column_are_left_alone(column):
    run("fit", save("rows.npz"), "-o", "m.cset")
    predict = ("predict", "m.cset", save("new.npz", 9, 1, labels=None), "-o", "sets.csv")
    run(*predict, "--explain", "rows.npz")
    run(*predict)
    pd.read_csv("sets.csv").assign(**{column: "mel"}).to_csv("sets.csv", index=False)
    refused(*predict, saying=["sets.csv", f"`{column}`", "left as it is"])
